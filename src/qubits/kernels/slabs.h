/* Between a state and a slab of it (slabs.h). A group is a member of the batch. */
#ifndef QUBITS_KERNELS_SLABS_H
#define QUBITS_KERNELS_SLABS_H

#include "qubits/kernels/route.h"
#include "runtime/kernel.h"

typedef struct slab_args {
    view state, slab; /* both from member to member */
    route way;
    int64_t widened; /* the slab is in double precision, whatever the state's */
} slab_args;

#ifdef RITZ_BUILD
#include "runtime/crew.h"

RITZ_INLINE bool slab_gather(const slab_args *a, int64_t member, span steps, tally *sums)
{
    (void)sums;
    const scalar *__restrict__ psi = column(a->state, member);
    UNROLL_SOME
    FOR_EACH(i, steps) {
        const stop s = stop_at(a->way, i);
        if (REAL_BYTES == 4 && a->widened)
            ((ritz_complex *)a->slab.data)[member * a->slab.stride + s.slot] = from_scalar(psi[s.row]);
        else
            column(a->slab, member)[s.slot] = psi[s.row];
    }
    return true;
}
KERNEL(slab_gather, slab_args, 1);

RITZ_INLINE bool slab_scatter(const slab_args *a, int64_t member, span steps, tally *sums)
{
    (void)sums;
    const scalar *__restrict__ slab = column(a->slab, member);
    UNROLL_SOME
    FOR_EACH(i, steps) {
        const stop s = stop_at(a->way, i);
        column(a->state, member)[s.row] = slab[s.slot];
    }
    return true;
}
KERNEL(slab_scatter, slab_args, 1);

#endif
#endif

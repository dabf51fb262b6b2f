/* A diagonal gate whose entries are in memory. */
#ifndef QUBITS_KERNELS_WIDE_H
#define QUBITS_KERNELS_WIDE_H

#include "qubits/kernels/route.h"
#include "runtime/kernel.h"

typedef struct wide_diagonal_args {
    view state;
    const void *entries;
    route way; /* whose first steps are consecutive rows, unless a pack is one number */
} wide_diagonal_args;

#ifdef RITZ_BUILD
#include "runtime/element.h"

RITZ_INLINE bool wide_diagonal(const wide_diagonal_args *a, int64_t member, span steps, tally *sums)
{
    (void)sums;
    scalar *psi = column(a->state, member);
    const scalar *entries = (const scalar *)a->entries;
    int64_t of_lane[LANES] = {0};
    for (int l = 1; l < LANES; l++) of_lane[l] = stop_at(a->way, l).slot;
    FOR_EACH(i, steps) {
        const stop s = stop_at(a->way, i);
        scalar picked[LANES];
        for (int l = 0; l < LANES; l++) picked[l] = entries[s.slot + of_lane[l]];
        const pack factors = LANES > 1 ? load(picked, 0) : spread(picked[0]);
        store(psi, s.row, mul(factors, load(psi, s.row)));
    }
    return true;
}
KERNEL(wide_diagonal, wide_diagonal_args, 1);

#endif
#endif

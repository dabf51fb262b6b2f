/* Fields between the caller's order and that of the slabs (transforms.h). A group is a spin. */
#ifndef PLANEWAVE_HAMILTONIAN_KERNELS_FIELDS_H
#define PLANEWAVE_HAMILTONIAN_KERNELS_FIELDS_H

#include "runtime/kernel.h"

typedef struct field_args {
    double *plain;
    view in_slabs; /* a column for each share and each spin */
    int64_t n1, n2, n3, lanes;
    int64_t shares, spins;
    double factor;
} field_args;

#ifdef RITZ_BUILD
#include "runtime/element.h"

/* Of entry i in slabs; negative for the lanes past the last plane. */
RITZ_INLINE int64_t plain_index(const field_args *a, int64_t spin, int64_t i)
{
    const uint32_t width = (uint32_t)a->lanes, n1 = (uint32_t)a->n1, n2 = (uint32_t)a->n2;
    const uint32_t point = (uint32_t)i / width, line = point / n1, i3 = line / n2 * width + (uint32_t)i % width;
    return i3 < a->n3 ? ((spin * n1 + point % n1) * n2 + line % n2) * a->n3 + i3 : -1;
}

RITZ_INLINE bool field_to_slabs(const field_args *a, int64_t spin, span rows, tally *sums)
{
    (void)sums;
    FOR_EACH(i, rows) {
        const int64_t from = plain_index(a, spin, i);
        column(a->in_slabs, spin)[i] = from < 0 ? 0 : (real)(a->factor * a->plain[from]);
    }
    return true;
}
KERNEL(field_to_slabs, field_args, 1);

RITZ_INLINE bool field_from_slabs(const field_args *a, int64_t spin, span rows, tally *sums)
{
    (void)sums;
    FOR_EACH(i, rows) {
        const int64_t to = plain_index(a, spin, i);
        double sum = 0;
        for (int64_t share = 0; share < a->shares; share++) sum += column(a->in_slabs, share * a->spins + spin)[i];
        if (to >= 0) a->plain[to] = a->factor * sum;
    }
    return true;
}
KERNEL(field_from_slabs, field_args, 1);

#endif
#endif

/* A linear combination of a basis, for kernels that go on to use it. */
#ifndef LINALG_KERNELS_COMBINATION_H
#define LINALG_KERNELS_COMBINATION_H

#include "runtime/element.h"

/* A CPU prefetches only so many streams, so it adds this many columns in a sweep. A GPU adds them all at once. */
enum { COLUMNS_PER_SWEEP = 8 };

/* Rows i.. of the sum of c_j basis_j over first <= j < end. */
RITZ_INLINE pack combination(view basis, const scalar *c, int64_t first, int64_t end, int64_t i)
{
    pack sum = zero();
    int64_t j = first;
    for (; j + COLUMNS_PER_SWEEP <= end; j += COLUMNS_PER_SWEEP) {
        UNROLL
        for (int u = 0; u < COLUMNS_PER_SWEEP; u++) sum = mad(spread(c[j + u]), load(column(basis, j + u), i), sum);
    }
    UNROLL
    for (int u = 0; u < COLUMNS_PER_SWEEP - 1; u++)
        if (j + u < end) sum = mad(spread(c[j + u]), load(column(basis, j + u), i), sum);
    return sum;
}

/* y += factor (basis c) over all but the last sweep's columns, which the caller fuses with its own work. Returns the
 * first of those. */
RITZ_INLINE int64_t add_leading_sweeps(real factor, view basis, const scalar *c, int64_t count, scalar *y, span rows)
{
    int64_t j = 0;
    for (; !ON_GPU && j + COLUMNS_PER_SWEEP < count; j += COLUMNS_PER_SWEEP)
        FOR_EACH(i, rows) store(y, i, mad_real(factor, combination(basis, c, j, j + COLUMNS_PER_SWEEP, i), load(y, i)));
    return j;
}

#endif

/* Batches of matrices as kernels see them. */
#ifndef LINALG_KERNELS_BATCH_H
#define LINALG_KERNELS_BATCH_H

#include "runtime/crew.h"

/* Matrix p starts p * step scalars after the first. */
typedef struct views {
    view first;
    int64_t step;
} views;

/* What the factorisation of a Gram matrix can find. */
enum { GRAM_NOT_FINITE = 1, GRAM_NEGATIVE = 2, GRAM_DROPPED = 4 };

#ifdef RITZ_BUILD

RITZ_INLINE scalar *column_in(views v, int64_t p, int64_t j)
{
    return column(v.first, j) + p * v.step;
}

RITZ_INLINE double real_entry(views v, int64_t p, int64_t i, int64_t j)
{
    return from_scalar(column_in(v, p, j)[i]).re;
}

#if LANES == 1
RITZ_INLINE double squared(pack x)
{
    tally sum = 0;
    add_square(&sum, x);
    return sum;
}

/* x' y, in every thread of a team */
RITZ_INLINE pack team_dot(const scalar *x, const scalar *y, int n)
{
    tally sums[PARTS] = {0};
    IN_TEAM(i, 0, n) add_dot(sums, load(x, i), load(y, i));
    for (int s = 0; s < PARTS; s++) sums[s] = team_sum(sums[s]);
    return spread_number(dot_from(sums));
}
#endif

#endif
#endif

/* Checking eigenvectors and handing them over. A real basis holds a conjugate pair's x + i y as the columns x and y. */
#ifndef SOLVERS_EIGEN_KERNELS_EIGENPAIRS_H
#define SOLVERS_EIGEN_KERNELS_EIGENPAIRS_H

#include "runtime/kernel.h"

#include <ritz/block.h>

typedef struct pair_plan {
    ritz_complex value; /* of column j */
    int64_t source;     /* the column that goes to place j of the result */
} pair_plan;

typedef struct eigenpair_args {
    const pair_plan *plans;
    view x, y;     /* y is A x for the check, and the result for the others */
    view bx;       /* B x, or x again */
    double *norms; /* |A x - value B x| and |x|, for each column */
} eigenpair_args;

#ifdef RITZ_BUILD
#include "runtime/element.h"

RITZ_INLINE int64_t partner_of(const eigenpair_args *a, int64_t j)
{
    const double im = a->plans[j].value.im;
    return im > 0 ? j + 1 : im < 0 ? j - 1 : j;
}

/* Both parts of A (x + i y) - (a + i b)(x + i y) have the form A own - re(value) own + im(value) partner. */
RITZ_INLINE bool eigenpair_residual(const eigenpair_args *a, int64_t j, span rows, tally *sums)
{
    const ritz_complex value = a->plans[j].value;
    const scalar *x = column(a->x, j);
    FOR_EACH(i, rows) {
        pack r = sub(load(column(a->y, j), i), mul(spread_number(value), load(column(a->bx, j), i)));
        if (PARTS == 1) r = mad_real((real)value.im, load(column(a->bx, partner_of(a, j)), i), r);
        add_norm(sums, r);
        add_square(sums + NORM_SUMS, load(x, i));
    }
    return true;
}

RITZ_INLINE void eigenpair_residual_finish(const eigenpair_args *a, int64_t j, const double *sums)
{
    a->norms[2 * j] = norm_from(sums);
    a->norms[2 * j + 1] = sqrt(sums[NORM_SUMS]);
}
SUMMING_KERNEL(eigenpair_residual, eigenpair_args, 1, NORM_SUMS + 1);

RITZ_INLINE bool eigenpair_copy(const eigenpair_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    const scalar *x = column(a->x, a->plans[j].source);
    FOR_EACH(i, rows) store(column(a->y, j), i, load(x, i));
    return true;
}
KERNEL(eigenpair_copy, eigenpair_args, 1);

#if PARTS == 2
/* From a real basis to complex vectors. */
RITZ_INLINE bool eigenpair_unpack(const eigenpair_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    const int64_t own = a->plans[j].source, partner = partner_of(a, own);
    const real *re = real_column(a->x, own < partner ? own : partner),
               *im = real_column(a->x, own < partner ? partner : own);
    const real sign = own < partner ? 1 : own > partner ? -1 : 0;
    FOR_EACH(i, rows) store(column(a->y, j), i, from_parts(load_lanes(re + i), sign * load_lanes(im + i)));
    return true;
}
KERNEL(eigenpair_unpack, eigenpair_args, 1);
#endif

#endif
#endif

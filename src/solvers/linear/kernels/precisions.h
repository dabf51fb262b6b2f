/* The two ways across, in mixed precision. The kernels are those of the iteration's format. */
#ifndef SOLVERS_LINEAR_KERNELS_PRECISIONS_H
#define SOLVERS_LINEAR_KERNELS_PRECISIONS_H

#include "solvers/linear/kernels/vectors.h"

typedef struct crossing_args {
    system_state state;
    exact_view exact; /* r on the way in, and x on the way out */
    view r, x;
} crossing_args;

#ifdef RITZ_BUILD

/* r = the true residual at unit length, and x = 0. A column that has ended gets r = 0. */
RITZ_INLINE bool system_narrow(const crossing_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    const system_column *c = &a->state.columns[j];
    const bool iterating = c->stage == ITERATING;
    const double first = c->r_norm < 0x1p-600 ? 0x1p600 : 1, second = 1 / (first * c->r_norm);
    FOR_EACH(i, rows) {
        store(column(a->r, j), i, iterating ? load_exact(&a->exact, j, i, first, second) : zero());
        store_unrounded(column(a->x, j), i, zero());
    }
    return true;
}
KERNEL(system_narrow, crossing_args, 1);

/* The exact x gains r_norm x. */
RITZ_INLINE bool system_widen(const crossing_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    const system_column *c = &a->state.columns[j];
    if (sits_out(c)) return false;
    const double r_norm = c->r_norm;
    FOR_EACH(i, rows) add_to_exact(&a->exact, j, i, r_norm, load_unrounded(column(a->x, j), i));
    return true;
}
KERNEL(system_widen, crossing_args, 1);

#endif
#endif

/* The true residual of a linear system, which alone decides how a column ends.
 *
 * A method iterates on the correction, from the residual scaled to unit length, so none of its sums can overflow or
 * underflow on account of the units of b. */
#ifndef SOLVERS_LINEAR_KERNELS_SYSTEMS_H
#define SOLVERS_LINEAR_KERNELS_SYSTEMS_H

#include "runtime/kernel.h"

#include <ritz/status.h>

typedef enum column_stage {
    ITERATING,
    STOPPED, /* by the method, and waiting for its check */
    SETTLED
} column_stage;

typedef struct system_column {
    double b_norm, r_norm; /* the true residual when it was last checked */
    double estimate, goal; /* of the residual, as fractions of r_norm */
    int64_t iterations, max_iterations, restarts;
    int32_t stage, status;
} system_column;

typedef struct system_state {
    system_column *columns;
    int32_t *finished; /* the same as stage != ITERATING, as operators take it */
} system_state;

/* r = b - product */
typedef struct check_args {
    system_state state;
    view b, product, r; /* without a product, x is zero */
    double rtol;
    int64_t max_iterations, is_first, cancelled;
} check_args;

/* Scales r to unit length, and zeroes x where the solve starts from zero. */
typedef struct rescale_args {
    system_state state;
    view r, x;
    int64_t is_first, has_guess;
} rescale_args;

#ifdef RITZ_BUILD
#include "runtime/element.h"

RITZ_INLINE void stop_column(const system_state *s, int64_t j, ritz_status status)
{
    s->columns[j].status = status;
    s->columns[j].stage = STOPPED;
    s->finished[j] = 1;
}

/* A method's last word on an iteration. */
RITZ_INLINE void count_iteration(const system_state *s, int64_t j, double estimate)
{
    system_column *c = &s->columns[j];
    const int64_t iterations = c->iterations + 1, most = c->max_iterations;
    const double goal = c->goal;
    c->iterations = iterations;
    c->estimate = estimate;
    if (estimate <= goal)
        stop_column(s, j, RITZ_OK);
    else if (iterations >= most)
        stop_column(s, j, RITZ_ITERATION_LIMIT);
}

RITZ_INLINE bool system_check(const check_args *a, int64_t j, span rows, tally *sums)
{
    if (!a->is_first && a->state.columns[j].stage == SETTLED) return false;
    FOR_EACH(i, rows) {
        const pack b = load(column(a->b, j), i), r = a->product.data ? sub(b, load(column(a->product, j), i)) : b;
        store(column(a->r, j), i, r);
        add_norm(sums, r);
        if (a->is_first) add_norm(sums + NORM_SUMS, b);
    }
    return true;
}

/* How the column ends with this true residual; false if it should go on. */
RITZ_INLINE bool has_ended(const check_args *a, system_column *c, double r_norm)
{
    if (!is_finite(r_norm) || !is_finite(c->b_norm))
        c->status = RITZ_NOT_FINITE;
    else if (c->status != RITZ_NOT_FINITE && r_norm <= a->rtol * c->b_norm)
        c->status = RITZ_OK;
    else if (c->status != RITZ_OK)
        return true;
    else if (a->cancelled)
        c->status = RITZ_CANCELLED;
    else if (c->iterations >= c->max_iterations)
        c->status = RITZ_ITERATION_LIMIT;
    else if (!a->is_first && r_norm > 0.9 * c->r_norm)
        c->status = RITZ_STAGNATED;
    else
        return false;
    return true;
}

RITZ_INLINE void system_check_finish(const check_args *a, int64_t j, const double *sums)
{
    system_column c = {0, 0, 0, 0, 0, a->max_iterations, -1, ITERATING, RITZ_OK};
    if (a->is_first)
        c.b_norm = norm_from(sums + NORM_SUMS);
    else
        c = a->state.columns[j];
    const double r_norm = c.b_norm == 0 && is_finite(norm_from(sums)) ? 0 : norm_from(sums); /* x = 0 solves b = 0 */
    const bool ended = has_ended(a, &c, r_norm);

    /* After a miss, aim lower. Below epsilon the recurrence says nothing about the true residual. */
    if (!ended) c.goal = fmax((a->is_first ? 1 : 0.25) * a->rtol * (c.b_norm / r_norm), EPSILON);
    c.r_norm = r_norm;
    c.estimate = 1;
    c.restarts += !ended;
    c.stage = ended ? SETTLED : ITERATING;
    a->state.columns[j] = c;
    a->state.finished[j] = ended;
}
SUMMING_KERNEL(system_check, check_args, 1, 2 * NORM_SUMS);

/* A column that has ended gets r = 0, so that operators never see what ended it. */
RITZ_INLINE bool system_rescale(const rescale_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    const system_column *c = &a->state.columns[j];
    const bool iterating = c->stage == ITERATING, from_zero = a->is_first && (!a->has_guess || c->b_norm == 0);
    const divisor norm = divisor_of(iterating ? c->r_norm : 1);
    scalar *r = column(a->r, j), *x = column(a->x, j);
    FOR_EACH(i, rows) {
        store(r, i, iterating ? divide(load(r, i), norm) : zero());
        if (from_zero) store(x, i, zero());
    }
    return true;
}
KERNEL(system_rescale, rescale_args, 1);

#endif
#endif

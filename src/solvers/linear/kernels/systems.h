/* What happens between two passes: the true residual, which alone decides how a column ends, and the care of x. */
#ifndef SOLVERS_LINEAR_KERNELS_SYSTEMS_H
#define SOLVERS_LINEAR_KERNELS_SYSTEMS_H

#include "solvers/linear/kernels/column.h"

/* r = b - product */
typedef struct check_args {
    system_state state;
    check_rules rules;
    view b, product, r; /* without a product, x is zero */
} check_args;

typedef struct rescale_args {
    system_state state;
    view r;
} rescale_args;

typedef struct keep_args {
    system_state state;
    view x, best; /* best may be none */
    int64_t is_first, has_guess;
} keep_args;

/* x += correction */
typedef struct correct_args {
    system_state state;
    view x, correction;
} correct_args;

#ifdef RITZ_BUILD

RITZ_INLINE void write_residual(const check_args *a, int64_t j, span rows, tally *sums)
{
    FOR_EACH(i, rows) {
        const pack b = load(column(a->b, j), i), r = a->product.data ? sub(b, load(column(a->product, j), i)) : b;
        store(column(a->r, j), i, r);
        add_norm(sums, r);
        if (a->rules.is_first) add_norm(sums + NORM_SUMS, b);
    }
}

RITZ_INLINE bool system_check(const check_args *a, int64_t j, span rows, tally *sums)
{
    if (!is_checked(&a->state, &a->rules, j)) return false;
    write_residual(a, j, rows, sums);
    return true;
}

RITZ_INLINE void system_check_finish(const check_args *a, int64_t j, const double *sums)
{
    const system_column *c = &a->state.columns[j];
    const double b_norm = a->rules.is_first ? norm_from(sums + NORM_SUMS) : c->b_norm;
    const double r_norm = b_norm == 0 && is_finite(norm_from(sums)) ? 0 : norm_from(sums); /* x = 0 solves b = 0 */
    const finding f = {b_norm, r_norm, a->rules.is_first ? 1 : r_norm / c->r_norm, r_norm <= a->rules.rtol * b_norm};
    judge_column(&a->state, &a->rules, j, f);
}
SUMMING_KERNEL(system_check, check_args, 1, 2 * NORM_SUMS);

/* The residual to deflate. It clears the flags of the columns that are to be deflated, until the check that follows. */
RITZ_INLINE bool system_select(const check_args *a, int64_t j, span rows, tally *sums)
{
    if (!is_checked(&a->state, &a->rules, j)) return false;
    write_residual(a, j, rows, sums);
    return true;
}

RITZ_INLINE void system_select_finish(const check_args *a, int64_t j, const double *sums)
{
    system_column *c = &a->state.columns[j];
    const double r_norm = norm_from(sums);
    const bool on_course = a->rules.is_first || (c->stage != STOPPED && c->status == RITZ_OK &&
                                                 c->deflation != DEFLATION_HARMS && confirms(c, r_norm / c->r_norm));
    const bool deflates = on_course && is_finite(r_norm);
    a->state.finished[j] = !deflates;
    if (deflates) c->deflation = JUST_DEFLATED;
}
SUMMING_KERNEL(system_select, check_args, 1, 2 * NORM_SUMS);

/* Scales r to unit length. A column that has ended gets r = 0, so that operators never see what ended it. */
RITZ_INLINE bool system_rescale(const rescale_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    const system_column *c = &a->state.columns[j];
    const bool iterating = c->stage == ITERATING;
    const divisor norm = divisor_of(iterating ? c->r_norm : 1);
    scalar *r = column(a->r, j);
    FOR_EACH(i, rows) store(r, i, iterating ? divide(load(r, i), norm) : zero());
    return true;
}
KERNEL(system_rescale, rescale_args, 1);

/* Zeroes x where the solve starts from zero, and saves it where it is the best so far. */
RITZ_INLINE bool system_keep(const keep_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    const system_column *c = &a->state.columns[j];
    const bool from_zero = a->is_first && (!a->has_guess || c->b_norm == 0);
    scalar *x = column(a->x, j);
    if (from_zero)
        FOR_EACH(i, rows) store(x, i, zero());
    if (a->best.data && c->stage == ITERATING && c->r_norm == c->best)
        FOR_EACH(i, rows) store(column(a->best, j), i, from_zero ? zero() : load(x, i));
    return true;
}
KERNEL(system_keep, keep_args, 1);

RITZ_INLINE bool system_revert(const keep_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    if (!a->state.columns[j].reverts) return false;
    FOR_EACH(i, rows) store(column(a->x, j), i, load(column(a->best, j), i));
    return true;
}
KERNEL(system_revert, keep_args, 1);

RITZ_INLINE bool system_correct(const correct_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    if (sits_out(&a->state.columns[j])) return false;
    scalar *x = column(a->x, j);
    FOR_EACH(i, rows) store(x, i, add(load(column(a->correction, j), i), load(x, i)));
    return true;
}
KERNEL(system_correct, correct_args, 1);

RITZ_INLINE bool system_resume(const system_state *s, int64_t j, span rows, tally *sums)
{
    (void)sums;
    if (!leads(rows) || s->columns[j].stage != DEFERRED) return true;
    s->columns[j].stage = ITERATING;
    s->finished[j] = 0;
    return true;
}
KERNEL(system_resume, system_state, 1);

#endif
#endif

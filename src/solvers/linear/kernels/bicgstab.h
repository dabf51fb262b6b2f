/* The vector and scalar halves of a BiCGStab iteration. s takes the place of r. y = M p and z = M s, or p and s. */
#ifndef SOLVERS_LINEAR_KERNELS_BICGSTAB_H
#define SOLVERS_LINEAR_KERNELS_BICGSTAB_H

#include "solvers/linear/kernels/vectors.h"

#include <ritz/block.h>

typedef struct bicgstab_column {
    ritz_complex rho, sigma; /* shadow' r and shadow' v */
    ritz_complex alpha, omega, beta;
} bicgstab_column;

typedef struct bicgstab_args {
    system_state state;
    bicgstab_column *columns;
    view x, r, p, v, t, y, z;
    view shadow; /* one vector for all columns */
} bicgstab_args;

#ifdef RITZ_BUILD
#include "solvers/linear/kernels/numbers.h"

/* p = r, or the p of before a reliable update; rho = shadow' r */
RITZ_INLINE bool bicgstab_start(const bicgstab_args *a, int64_t j, span rows, tally *sums)
{
    const real carry = a->state.finished[j] ? 0 : (real)a->state.columns[j].carry;
    scalar *p = column(a->p, j);
    FOR_EACH(i, rows) {
        const pack r = load(column(a->r, j), i);
        store(p, i, carry != 0 ? scale(carry, load(p, i)) : r);
        add_dot(sums, load_unrounded(column(a->shadow, 0), i), r);
    }
    return true;
}

RITZ_INLINE void bicgstab_start_finish(const bicgstab_args *a, int64_t j, const double *sums)
{
    a->columns[j].rho = dot_from(sums);
}
SUMMING_KERNEL(bicgstab_start, bicgstab_args, 1, PARTS);

/* alpha = rho / shadow' v */
RITZ_INLINE bool bicgstab_pivot(const bicgstab_args *a, int64_t j, span rows, tally *sums)
{
    if (a->state.finished[j]) return false;
    FOR_EACH(i, rows) {
        const pack v = load(column(a->v, j), i);
        add_square(sums, v);
        add_dot(sums + 1, load_unrounded(column(a->shadow, 0), i), v);
    }
    return true;
}

/* A step so long that r drowns in its rounding error counts as a division by zero. */
RITZ_INLINE void bicgstab_pivot_finish(const bicgstab_args *a, int64_t j, const double *sums)
{
    const ritz_complex sigma = dot_from(sums + 1), alpha = quotient(a->columns[j].rho, sigma);
    const double longest = fmin(a->state.columns[j].estimate, 1.0) / (16 * EPSILON);
    a->columns[j].sigma = sigma;
    a->columns[j].alpha = alpha;
    if (!is_finite(sums[0]))
        stop_column(&a->state, j, RITZ_NOT_FINITE);
    else if (!(magnitude(alpha) * sqrt(sums[0]) < longest) || !is_finite((real)magnitude(alpha)))
        restart_column(&a->state, j, RITZ_BREAKDOWN);
}
SUMMING_KERNEL(bicgstab_pivot, bicgstab_args, 1, 1 + PARTS);

/* s = r - alpha v */
RITZ_INLINE bool bicgstab_descend(const bicgstab_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    if (a->state.finished[j]) return false;
    const pack alpha = spread_number(scaled(-1, a->columns[j].alpha));
    scalar *r = column(a->r, j);
    FOR_EACH(i, rows) store(r, i, mad(alpha, load(column(a->v, j), i), load(r, i)));
    return true;
}
KERNEL(bicgstab_descend, bicgstab_args, 1);

enum { SUM_SS, SUM_TT, SUM_TS, SUM_SHADOW_S = SUM_TS + PARTS, SUM_SHADOW_T = SUM_TS + 2 * PARTS };

/* omega = t's / t't, and the next rho and beta, which the turn then has at hand. */
RITZ_INLINE bool bicgstab_weigh(const bicgstab_args *a, int64_t j, span rows, tally *sums)
{
    if (a->state.finished[j]) return false;
    FOR_EACH(i, rows) {
        const pack s = load(column(a->r, j), i), t = load(column(a->t, j), i),
                   shadow = load_unrounded(column(a->shadow, 0), i);
        add_square(sums + SUM_SS, s);
        add_square(sums + SUM_TT, t);
        add_dot(sums + SUM_TS, t, s);
        add_dot(sums + SUM_SHADOW_S, shadow, s);
        add_dot(sums + SUM_SHADOW_T, shadow, t);
    }
    return true;
}

/* Where s and t are nearly orthogonal, the minimising omega is small and the next rho loses its digits. So the cosine
 * is kept from falling far: Sleijpen and van der Vorst (1995). Their 0.7 slows definite problems down. */
RITZ_INLINE ritz_complex steady_omega(ritz_complex ts, double s_norm, double t_norm)
{
    const double least_cosine = 0.25, size = magnitude(ts);
    const ritz_complex direction = size > 0 ? scaled(1 / size, ts) : number(1, 0);
    return scaled(fmax(size / t_norm, least_cosine * s_norm) / t_norm, direction);
}

RITZ_INLINE void bicgstab_weigh_finish(const bicgstab_args *a, int64_t j, const double *sums)
{
    bicgstab_column *c = &a->columns[j];
    const double s_norm = sqrt(sums[SUM_SS]), t_norm = sqrt(sums[SUM_TT]);
    if (!is_finite(t_norm)) {
        stop_column(&a->state, j, RITZ_NOT_FINITE);
        return;
    }
    const ritz_complex omega = steady_omega(dot_from(sums + SUM_TS), s_norm, t_norm);
    const ritz_complex rho = minus(dot_from(sums + SUM_SHADOW_S), times(omega, dot_from(sums + SUM_SHADOW_T)));
    const ritz_complex beta = quotient(rho, times(c->sigma, omega)); /* (rho / the rho before) (alpha / omega) */
    const bool usable = is_finite((real)magnitude(omega)) && magnitude(beta) < 1 / (EPSILON * EPSILON);
    c->omega = usable ? omega : number(0, 0);
    c->beta = usable ? beta : number(0, 0);
    c->rho = rho;
}
SUMMING_KERNEL(bicgstab_weigh, bicgstab_args, 1, 2 + 3 * PARTS);

/* x += alpha y + omega z, r = s - omega t, p = r + beta (p - omega v) */
RITZ_INLINE bool bicgstab_turn(const bicgstab_args *a, int64_t j, span rows, tally *sums)
{
    if (a->state.finished[j]) return false;
    const bicgstab_column c = a->columns[j];
    const double unit = a->state.columns[j].unit;
    const pack of_y = spread_number(scaled(unit, c.alpha)), of_z = spread_number(scaled(unit, c.omega));
    const pack omega = spread_number(scaled(-1, c.omega)), beta = spread_number(c.beta);
    const bool preconditioned = a->y.data != a->p.data;
    scalar *x = column(a->x, j), *r = column(a->r, j), *p = column(a->p, j);
    FOR_EACH(i, rows) {
        const pack s = load(r, i), old_p = load(p, i), next_r = mad(omega, load(column(a->t, j), i), s);
        const pack next_p = mad(beta, mad(omega, load(column(a->v, j), i), old_p), next_r);
        const pack y = preconditioned ? load(column(a->y, j), i) : old_p;
        const pack z = preconditioned ? load(column(a->z, j), i) : s;
        store_unrounded(x, i, add(load_unrounded(x, i), mad(of_y, y, mul(of_z, z))));
        store(r, i, next_r);
        store(p, i, next_p);
        add_square(sums, next_r);
        add_square(sums + 1, next_p);
    }
    return true;
}

RITZ_INLINE void bicgstab_turn_finish(const bicgstab_args *a, int64_t j, const double *sums)
{
    system_column *c = &a->state.columns[j];
    count_step(&a->state, j, sqrt(sums[0]), magnitude(a->columns[j].alpha) + magnitude(a->columns[j].omega));
    const bool is_lost = squared(a->columns[j].omega) == 0 || !(sqrt(sums[0] + sums[1]) < 1 / EPSILON);
    if (c->stage != STOPPED && is_lost) restart_column(&a->state, j, RITZ_BREAKDOWN);
    /* Even under a fixed budget, an x worse than the start gets the check that takes it back. */
    if (c->stage == STOPPED && c->estimate > 1) c->stage = PAUSED;
}
SUMMING_KERNEL(bicgstab_turn, bicgstab_args, 1, 2);

#endif
#endif

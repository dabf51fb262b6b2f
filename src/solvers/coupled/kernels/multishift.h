/* The vector and scalar halves of a multi-shift CG iteration.
 *
 * Plain CG runs on the seed, the system with the smallest shift, from b scaled to unit length. The residual of a system
 * whose shift is greater by delta is zeta r, and its direction is zeta p for a p of its own. With gamma = 1 / alpha,
 *
 *     theta = gamma / (gamma + t),    x += zeta / (gamma + t) p,    zeta *= theta,
 *     p = r + beta theta p,           t = delta + beta theta t,     and t = delta at first.
 *
 * Every term is positive, so nothing cancels. Nothing is divided by zeta and no vector is scaled by it, so it may
 * underflow; the system has then converged. System j * shifts + s is that of column j and shift s. */
#ifndef SOLVERS_COUPLED_KERNELS_MULTISHIFT_H
#define SOLVERS_COUPLED_KERNELS_MULTISHIFT_H

#include "runtime/crew.h"

#include <ritz/block.h>

enum { UNDECIDED = -1 }; /* in place of a status */

/* It stops last, since no zeta is above its own of 1. */
typedef struct seed_system {
    double b_norm, rho; /* |b|, r'r */
    int64_t iterations, status;
} seed_system;

typedef struct shifted_system {
    double zeta, t;
    double step, beta; /* of the next turn */
    double residual;   /* as a fraction of |b|: the recurrence's until the check, then the true one */
    int64_t iterations, status;
} shifted_system;

typedef struct multishift_args {
    seed_system *seeds;
    shifted_system *systems;
    int32_t *finished;       /* for each column, as operators take it */
    ritz_complex *curvature; /* p'q, where the operator's epilogue leaves it */
    const double *shifts;
    int64_t shift_count, seed; /* shifts[seed] is the smallest */
    view b, r, q;              /* a column for each of b's */
    view x, p;                 /* a column for each system */
    double goal;
    int64_t max_iterations;
} multishift_args;

#ifdef RITZ_BUILD

RITZ_INLINE int64_t column_for(const multishift_args *a, int64_t system)
{
    return (uint32_t)system / (uint32_t)a->shift_count;
}

RITZ_INLINE void set_seed(const multishift_args *a, int64_t j, seed_system seed)
{
    team_sync(); /* all have read it */
    if (team_rank() > 0) return;
    a->seeds[j] = seed;
    a->finished[j] = seed.status != UNDECIDED;
}

RITZ_INLINE bool multishift_measure(const multishift_args *a, int64_t j, span rows, tally *sums)
{
    FOR_EACH(i, rows) add_norm(sums, load(column(a->b, j), i));
    return true;
}

RITZ_INLINE void multishift_measure_finish(const multishift_args *a, int64_t j, const double *sums)
{
    const double b_norm = norm_from(sums), residual = b_norm == 0 ? 0 : 1;
    const int64_t status = !is_finite(b_norm) ? RITZ_NOT_FINITE : residual <= a->goal ? RITZ_OK : (int)UNDECIDED;
    IN_TEAM(s, 0, a->shift_count) {
        const shifted_system first = {1, a->shifts[s] - a->shifts[a->seed], 0, 0, residual, 0, status};
        a->systems[j * a->shift_count + s] = first;
    }
    const seed_system seed = {b_norm, residual, 0, status};
    set_seed(a, j, seed);
}
TEAM_KERNEL(multishift_measure, multishift_args, 1, NORM_SUMS);

/* x = 0, p = r = b / |b|. A column that has ended gets zeros, so that the operator never sees what ended it. */
RITZ_INLINE bool multishift_start(const multishift_args *a, int64_t system, span rows, tally *sums)
{
    (void)sums;
    const int64_t j = column_for(a, system);
    const bool iterating = !a->finished[j], is_seed = system == j * a->shift_count + a->seed;
    const divisor norm = divisor_of(iterating ? a->seeds[j].b_norm : 1);
    FOR_EACH(i, rows) {
        const pack r = iterating ? divide(load(column(a->b, j), i), norm) : zero();
        store(column(a->x, system), i, zero());
        store(column(a->p, system), i, r);
        if (is_seed) store(column(a->r, j), i, r);
    }
    return true;
}
KERNEL(multishift_start, multishift_args, 1);

RITZ_INLINE bool is_step_length(double alpha)
{
    return alpha > 0 && is_finite((real)alpha);
}

/* alpha = rho / p'q, r -= alpha q */
RITZ_INLINE bool multishift_descend(const multishift_args *a, int64_t j, span rows, tally *sums)
{
    if (a->finished[j]) { /* each x took its last step in the turn after the stop */
        for (int64_t s = 0; leads(rows) && s < a->shift_count; s++) a->systems[j * a->shift_count + s].step = 0;
        return false;
    }
    const double alpha = a->seeds[j].rho / a->curvature[j].re;
    if (!is_step_length(alpha)) return true;

    const scalar *q = column(a->q, j);
    scalar *r = column(a->r, j);
    FOR_EACH(i, rows) {
        const pack next = mad_real((real)-alpha, load(q, i), load(r, i));
        store(r, i, next);
        add_square(sums, next);
    }
    return true;
}

RITZ_INLINE int64_t status_after(const multishift_args *a, int64_t iterations, double residual)
{
    return residual <= a->goal ? RITZ_OK : iterations >= a->max_iterations ? RITZ_ITERATION_LIMIT : (int)UNDECIDED;
}

RITZ_INLINE void multishift_descend_finish(const multishift_args *a, int64_t j, const double *sums)
{
    seed_system seed = a->seeds[j];
    const double curvature = a->curvature[j].re, gamma = curvature / seed.rho;
    const double beta = sums[0] / seed.rho, r_norm = sqrt(sums[0]);
    /* If A is positive definite, the residual grows by at most the root of its condition number. */
    const bool moves = is_step_length(seed.rho / curvature) && r_norm < 1 / EPSILON;
    const int64_t failure = is_finite(curvature) ? RITZ_INDEFINITE : RITZ_NOT_FINITE;

    IN_TEAM(s, 0, a->shift_count) {
        shifted_system c = a->systems[j * a->shift_count + s];
        c.step = 0;
        if (c.status == UNDECIDED && !moves) c.status = failure;
        if (c.status == UNDECIDED) {
            const double theta = gamma / (gamma + c.t);
            c.step = c.zeta / (gamma + c.t) * seed.b_norm;
            c.zeta *= theta;
            c.beta = beta * theta;
            c.t = a->shifts[s] - a->shifts[a->seed] + c.beta * c.t;
            c.residual = c.zeta * r_norm;
            c.status = status_after(a, ++c.iterations, c.residual);
        }
        a->systems[j * a->shift_count + s] = c;
    }
    if (moves) seed.rho = sums[0];
    seed.status = moves ? status_after(a, ++seed.iterations, r_norm) : failure;
    set_seed(a, j, seed);
}
TEAM_KERNEL(multishift_descend, multishift_args, 1, 1);

/* x += step p, p = r + beta p. A column's systems run side by side, and share r through the cache. */
RITZ_INLINE bool multishift_turn(const multishift_args *a, int64_t system, span rows, tally *sums)
{
    (void)sums;
    const shifted_system *c = &a->systems[system];
    const real step = (real)c->step, beta = (real)c->beta;
    const scalar *r = column(a->r, column_for(a, system));
    scalar *x = column(a->x, system), *p = column(a->p, system);
    if (c->status == UNDECIDED) {
        FOR_EACH(i, rows) {
            const pack direction = load(p, i), next = mad_real(beta, direction, load(r, i));
            store(x, i, mad_real(step, direction, load(x, i)));
            store(p, i, next);
        }
    } else if (step != 0) {
        FOR_EACH(i, rows) store(x, i, mad_real(step, load(p, i), load(x, i)));
    }
    return true;
}
KERNEL(multishift_turn, multishift_args, 1);

/* |b - A x - shift x|, where p holds A x. */
RITZ_INLINE bool multishift_check(const multishift_args *a, int64_t system, span rows, tally *sums)
{
    const int64_t j = column_for(a, system);
    const real shift = (real)a->shifts[system - j * a->shift_count];
    FOR_EACH(i, rows) {
        const pack product = mad_real(shift, load(column(a->x, system), i), load(column(a->p, system), i));
        add_norm(sums, sub(load(column(a->b, j), i), product));
    }
    return true;
}

RITZ_INLINE void multishift_check_finish(const multishift_args *a, int64_t system, const double *sums)
{
    const double r_norm = norm_from(sums), b_norm = a->seeds[column_for(a, system)].b_norm;
    a->systems[system].residual = b_norm == 0 ? r_norm : r_norm / b_norm;
}
SUMMING_KERNEL(multishift_check, multishift_args, 1, NORM_SUMS);

#endif
#endif

/* Residuals: their norms, the columns that they lock, the decision to stop, and the next block of them. */
#ifndef SOLVERS_LOBPCG_KERNELS_RESIDUALS_H
#define SOLVERS_LOBPCG_KERNELS_RESIDUALS_H

#include "solvers/lobpcg/kernels/state.h"

/* Without B, bx is x. */
typedef struct residual_args {
    lobpcg_state state;
    views x, ax, bx;
    views h; /* its diagonal holds the Rayleigh quotients */
} residual_args;

typedef struct select_args {
    lobpcg_state state;
    int64_t stepped;   /* or else X is a new start */
    int64_t refreshed; /* H was made anew for this step */
} select_args;

/* r = the residuals of the first width active columns, at unit length. They will be columns place on of the basis. */
typedef struct gather_args {
    residual_args of;
    views r, x; /* x is none, or receives the vectors that they belong to */
    double *values;
    int32_t *finished;
    int64_t width, place;
} gather_args;

#ifdef RITZ_BUILD

RITZ_INLINE bool has_mass(const residual_args *a)
{
    return a->bx.first.data != a->x.first.data;
}

RITZ_INLINE bool lobpcg_measure(const residual_args *a, int64_t group, span rows, tally *sums)
{
    const int64_t p = (uint32_t)group / (uint32_t)a->state.m, j = group - p * a->state.m;
    const real value = (real)real_entry(a->h, p, j, j);
    const scalar *x = column_in(a->x, p, j), *ax = column_in(a->ax, p, j), *bx = column_in(a->bx, p, j);
    FOR_EACH(i, rows) add_norm(sums, mad_real(-value, load(bx, i), load(ax, i)));
    if (!has_mass(a)) return true;
    FOR_EACH(i, rows) {
        add_square(sums + NORM_SUMS, load(x, i));
        add_square(sums + NORM_SUMS + 1, load(bx, i));
    }
    return true;
}

RITZ_INLINE void lobpcg_measure_finish(const residual_args *a, int64_t group, const double *sums)
{
    const int64_t p = (uint32_t)group / (uint32_t)a->state.m, j = group - p * a->state.m;
    const lobpcg_problem *problem = &a->state.problems[p];
    lobpcg_pair pair = {real_entry(a->h, p, j, j), 0, 0, 0, norm_from(sums)};
    double size = problem->norm_A;
    pair.residual = pair.norm;
    if (has_mass(a) && sums[NORM_SUMS + 1] != 0) {
        const double x_norm = sqrt(sums[NORM_SUMS]), bx_norm = sqrt(sums[NORM_SUMS + 1]);
        pair.residual /= bx_norm;
        size = (size + fabs(pair.value) * problem->norm_B) * (x_norm / bx_norm);
    }
    if (j < problem->width && dead_of(&a->state, p)[j]) pair.residual = DBL_MAX; /* zero is no eigenvector */
    pair.noise = 64 * EPSILON * fmax(size, fmax(problem->norm_H, fabs(pair.value)));
    pair.goal = fmax(fmax(problem->rtol * fabs(pair.value), problem->atol), problem->noise_is_enough * pair.noise);
    a->state.pairs[group] = pair;
}
SUMMING_KERNEL(lobpcg_measure, residual_args, 1, NORM_SUMS + 2);

/* A vector whose residual is this fraction of its distance from the wanted values has at most that part in any better
 * eigenvector, though every step of a search has favoured such a part. */
RITZ_INLINE double goal_of(const lobpcg_problem *problem, const lobpcg_pair *pairs, int64_t j)
{
    const double settled = 1e-4, goal = problem->aim * pairs[j].goal;
    if (!problem->searching || j < problem->wanted) return goal;
    return fmax(fmax(goal, pairs[j].noise), settled * fabs(pairs[j].value - pairs[problem->wanted - 1].value));
}

/* Of the columns that must converge. */
typedef struct KERNEL_SYMBOL(standing) {
    double worst, excess; /* the largest residual over its goal, and the largest ratio to a goal */
    double above_noise;   /* how many of those over their goals rounding cannot explain */
    double trace, noise;
    double dead, not_finite;
} standing;

RITZ_INLINE standing standing_of(const lobpcg_state *s, int64_t p, const lobpcg_problem *problem)
{
    const lobpcg_pair *pairs = s->pairs + p * s->m;
    standing now = {0, 0, 0, 0, 0, 0, 0};
    IN_TEAM(j, 0, problem->width) {
        const double residual = pairs[j].residual, goal = goal_of(problem, pairs, j);
        now.dead += dead_of(s, p)[j];
        now.not_finite += !is_finite(residual);
        if (j >= problem->wanted && !problem->searching) continue;
        now.trace += s->sign * pairs[j].value, now.noise += pairs[j].noise;
        if (residual <= goal) continue;
        now.worst = fmax(now.worst, residual), now.excess = fmax(now.excess, residual / goal);
        now.above_noise += residual > pairs[j].noise;
    }
    const standing all = {team_max(now.worst), team_max(now.excess), team_sum(now.above_noise), team_sum(now.trace),
                          team_sum(now.noise), team_sum(now.dead),   team_sum(now.not_finite)};
    return all;
}

/* Residuals do not fall steadily, and rise for long while the values move on to better ones. Only fresh values show
 * that: in between, the method also descends along whatever error H has gathered, which the refresh reveals. */
RITZ_INLINE bool has_stalled(const select_args *a, lobpcg_problem *problem, standing now)
{
    const double error = now.noise + 8 * fabs(now.trace - problem->trace);
    const bool moved = !a->stepped || (a->refreshed && now.trace < problem->best_trace - error);
    problem->trace = now.trace;
    if (moved) problem->best_trace = now.trace;
    if (moved || now.worst < 0.9 * problem->best_residual) {
        problem->best_residual = now.worst;
        problem->best_iteration = problem->iterations;
    }
    const int64_t patience =
        now.above_noise > 0 ? 2 * REFRESH_INTERVAL + problem->iterations / 6 : 10 + problem->iterations / 16;
    return problem->iterations - problem->best_iteration > patience;
}

/* Where a value has more copies than X has room for, rounding breeds another in P. Once its residual is under the root
 * of epsilon, Rayleigh-Ritz cannot tell it from those in X and mixes it in: residuals rise while the values stay.
 * Raising the values of P and W a little keeps it out. That would slow the descent across smaller gaps, so it waits for
 * the sign. */
RITZ_INLINE void watch_for_ghosts(const select_args *a, lobpcg_problem *problem, standing now)
{
    if (!a->stepped) problem->damping = 0;
    if (!a->stepped || now.worst < problem->least_residual || now.trace < problem->least_trace - now.noise) {
        problem->least_residual = now.worst;
        problem->least_trace = now.trace;
    } else if (now.worst > 100 * problem->least_residual && problem->least_residual < sqrt(EPSILON) * problem->norm_H) {
        problem->damping = 1e-3;
    }
}

RITZ_INLINE lobpcg_stage next_stage(const select_args *a, lobpcg_problem *problem, standing now)
{
    if (now.not_finite > 0) problem->findings |= GRAM_NOT_FINITE;
    if (problem->findings) return BROKEN;
    if (now.dead > 0) return DEFICIENT;
    problem->iterations += a->stepped || problem->complete;
    if (problem->complete || (a->stepped && now.worst == 0)) return MET_GOALS;
    if (problem->iterations >= problem->max_iterations) return SPENT;
    watch_for_ghosts(a, problem, now);
    return has_stalled(a, problem, now) ? STALLED : RUNNING;
}

RITZ_INLINE bool lobpcg_select(const select_args *a, int64_t p, span rows, tally *sums)
{
    (void)a, (void)p, (void)rows, (void)sums;
    return true;
}

/* After a start no column is locked, so that each takes a step. */
RITZ_INLINE void lobpcg_select_finish(const select_args *a, int64_t p, const double *sums)
{
    (void)sums;
    const lobpcg_state *s = &a->state;
    lobpcg_problem problem = s->problems[p];
    if (problem.stage != RUNNING) return;
    const standing now = standing_of(s, p, &problem);
    if (team_rank() > 0) return;

    problem.dropped = a->stepped && problem.findings & GRAM_DROPPED;
    problem.findings &= ~GRAM_DROPPED;
    problem.stage = next_stage(a, &problem, now);
    problem.excess = now.excess;
    problem.active = 0;
    const lobpcg_pair *pairs = s->pairs + p * s->m;
    for (int32_t j = 0; j < problem.width && problem.stage == RUNNING; j++)
        if (!a->stepped || pairs[j].residual > goal_of(&problem, pairs, j)) s->active[p * s->m + problem.active++] = j;
    problem.near_noise = false;
    for (int64_t i = 0; i < problem.active; i++) {
        const lobpcg_pair *pair = pairs + s->active[p * s->m + i];
        problem.near_noise |= pair->residual < 1e3 * pair->noise;
    }
    s->problems[p] = problem;
}
TEAM_KERNEL(lobpcg_select, select_args, 1, 1);

RITZ_INLINE bool lobpcg_gather(const gather_args *a, int64_t group, span rows, tally *sums)
{
    (void)sums;
    const lobpcg_state *s = &a->of.state;
    const int64_t p = (uint32_t)group / (uint32_t)a->width, slot = group - p * a->width;
    const bool listed = slot < s->problems[p].active;
    const int64_t j = listed ? s->active[p * s->m + slot] : 0;
    const lobpcg_pair pair = s->pairs[p * s->m + j];
    const bool live = listed && pair.norm > 0;
    const divisor norm = divisor_of(live ? pair.norm : 1);
    const scalar *ax = column_in(a->of.ax, p, j), *bx = column_in(a->of.bx, p, j);
    scalar *r = column_in(a->r, p, slot);
    FOR_EACH(i, rows) store(r, i, live ? divide(mad_real((real)-pair.value, load(bx, i), load(ax, i)), norm) : zero());
    if (a->x.first.data)
        FOR_EACH(i, rows) store(column_in(a->x, p, slot), i, load(column_in(a->of.x, p, j), i));
    if (!leads(rows)) return true;
    a->values[group] = live ? pair.value : 0;
    a->finished[group] = dead_of(s, p)[a->place + slot] = !live;
    return true;
}
KERNEL(lobpcg_gather, gather_args, 1);

#endif
#endif

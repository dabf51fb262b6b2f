/* One step of Lanczos or Arnoldi, after w = A v_j has been written where v_(j+1) will be.
 *
 * Each method first removes what it knows w to hold, and decides how many columns w must be projected on once more.
 * basis_project then makes g = V'w for those, and krylov_extend finishes v_(j+1) = (w - V g) / beta. */
#ifndef SOLVERS_KERNELS_STEPS_H
#define SOLVERS_KERNELS_STEPS_H

#include "solvers/kernels/sequence.h"

typedef struct reset_args {
    krylov_state *states;
    int32_t *finished;
    krylov_state state;
    const int32_t *finished_before;
} reset_args;

#ifdef RITZ_BUILD
#include "linalg/kernels/combination.h"

RITZ_INLINE bool krylov_reset(const reset_args *a, int64_t p, span rows, tally *sums)
{
    (void)sums;
    if (!leads(rows)) return true;
    a->states[p] = a->state;
    a->finished[p] = a->finished_before && a->finished_before[p] ? -1 : 0;
    return true;
}
KERNEL(krylov_reset, reset_args, 1);

/* w -= alpha v_j + beta v_(j-1) */
RITZ_INLINE bool lanczos_recur(const step_args *a, int64_t p, span rows, tally *sums)
{
    const real alpha = (real)a->dots[p].re, beta = a->j ? (real)record(a, p, a->j - 1)->beta : 0;
    if (a->finished[p]) return false;
    const scalar *v = column(basis_of(a, p), a->j), *previous = column(basis_of(a, p), a->j ? a->j - 1 : 0);
    scalar *w = column(basis_of(a, p), a->j + 1);
    FOR_EACH(i, rows) {
        const pack next = mad_real(-alpha, load(v, i), mad_real(-beta, load(previous, i), load(w, i)));
        store(w, i, next);
        add_square(sums, next);
    }
    return true;
}

/* The overlaps of the Lanczos vectors obey the same recurrence as the vectors, fed by rounding; Simon (1984):
 *
 *     beta_j w(j+1, i) = beta_i w(j, i+1) + (alpha_i - alpha_j) w(j, i) + beta_(i-1) w(j, i-1) - beta_(j-1) w(j-1, i).
 *
 * For i = j - 1 the two terms with w = 1 cancel, so w(j, j) is kept as 0. A locked vector is a row with no betas, fed
 * by its residual. Returns the right-hand side. */
RITZ_INLINE double overlap_recurrence(const step_args *a, int64_t p, int64_t i, double alpha, double beta_before)
{
    const int64_t j = a->j;
    const int now = (int)(j % 2), before = 1 - now;
    if (i == j) return -beta_before * (j ? record(a, p, j - 1)->omega[now] : 0);
    double sum = (record(a, p, i)->alpha - alpha) * record(a, p, i)->omega[now];
    if (i > 0) sum += record(a, p, i - 1)->beta * record(a, p, i - 1)->omega[now];
    if (i < j - 1)
        sum += record(a, p, i)->beta * record(a, p, i + 1)->omega[now] - beta_before * record(a, p, i)->omega[before];
    return sum;
}

RITZ_INLINE void lanczos_recur_finish(const step_args *a, int64_t p, const double *sums)
{
    const krylov_state s = a->states[p];
    const int64_t j = a->j;
    const int next = (int)((j + 1) % 2);
    const double alpha = a->dots[p].re, length = sqrt(sums[0]), beta_before = j ? record(a, p, j - 1)->beta : 0;
    const double norm = fmax(s.norm, sqrt(alpha * alpha + beta_before * beta_before + sums[0]));
    /* One projection on a basis that is itself only nearly orthogonal leaves a little behind. */
    const double rounding = (EPSILON + (j ? record(a, p, j - 1)->overlap * s.most_overlap : 0)) * norm;

    double on_locked = 0, on_others = 0;
    for (int64_t i = team_rank(); i <= j; i += TEAM) {
        const double sum = overlap_recurrence(a, p, i, alpha, beta_before);
        const double omega = (sum + copysign(rounding + (i < s.locked ? s.locked_error : 0), sum)) / length;
        record(a, p, i)->omega[next] = omega;
        on_locked = fmax(on_locked, i < s.locked ? fabs(omega) : 0);
        on_others = fmax(on_others, i < s.locked ? 0 : fabs(omega));
    }
    on_locked = team_max(on_locked);
    on_others = team_max(on_others);

    /* v_j carries the same loss into the next step, so that is projected too. */
    const int64_t lost = on_others >= s.most_overlap ? j + 1 : on_locked >= s.most_overlap ? s.locked : 0;
    const int64_t projected = lost > s.owed ? lost : s.owed;
    for (int64_t i = team_rank(); i < projected; i += TEAM) record(a, p, i)->omega[next] = EPSILON;
    if (team_rank() != 0) return;
    a->states[p].norm = norm;
    a->states[p].owed = lost > s.owed ? (lost > s.locked ? lost + 1 : lost) : 0;
    record(a, p, a->j)->alpha = alpha;
    record(a, p, a->j)->length = length;
    record(a, p, a->j)->projected = projected;
}
TEAM_KERNEL(lanczos_recur, step_args, 1, 1);

RITZ_INLINE double square_of(scalar s)
{
    const ritz_complex z = from_scalar(s);
    return z.re * z.re + z.im * z.im;
}

RITZ_INLINE double team_square(const scalar *c, int64_t count)
{
    double sum = 0;
    for (int64_t i = team_rank(); i < count; i += TEAM) sum += square_of(c[i]);
    return team_sum(sum);
}

/* w -= V h */
RITZ_INLINE bool arnoldi_subtract(const step_args *a, int64_t p, span rows, tally *sums)
{
    if (a->finished[p]) return false;
    const scalar *h = column_of_h(a, p);
    scalar *w = column(basis_of(a, p), a->j + 1);
    const int64_t rest = add_leading_sweeps(-1, basis_of(a, p), h, a->j + 1, w, rows);
    FOR_EACH(i, rows) {
        const pack next = sub(load(w, i), combination(basis_of(a, p), h, rest, a->j + 1, i));
        store(w, i, next);
        add_square(sums, next);
    }
    return true;
}

RITZ_INLINE void arnoldi_subtract_finish(const step_args *a, int64_t p, const double *sums)
{
    const double removed = team_square(column_of_h(a, p), a->j + 1);
    if (team_rank() != 0) return;
    a->states[p].norm = fmax(a->states[p].norm, sqrt(removed + sums[0]));
    record(a, p, a->j)->length = sqrt(sums[0]);
    record(a, p, a->j)->projected = sqrt(sums[0]) < a->states[p].reproject_below * sqrt(removed) ? a->j + 1 : 0;
}
TEAM_KERNEL(arnoldi_subtract, step_args, 1, 1);

/* While g is small, beta^2 = |w|^2 - |g|^2 is accurate and needs no further sum. After a stop, zeros fill the columns,
 * so that the operator calls already queued get finite input. */
RITZ_INLINE bool krylov_extend(const step_args *a, int64_t p, span rows, tally *sums)
{
    (void)sums;
    const double length = record(a, p, a->j)->length, norm = a->states[p].norm;
    const int32_t finished = a->finished[p]; /* the leader may set it meanwhile, but only to j + 1 */
    const bool skipped = finished && finished <= a->j;
    const int64_t count = skipped ? 0 : record(a, p, a->j)->projected;
    const scalar *g = column(a->g, p);
    const double removed = sqrt(team_square(g, count)), beta = sqrt((length - removed) * (length + removed));
    const double smallest = fmax(VANISHED * EPSILON * norm, 0x1p-480); /* whose square is still accurate */
    const step_outcome outcome = !is_finite(length) || !is_finite(norm)        ? MET_NOT_FINITE
                                 : length > smallest && removed < 0.5 * length ? EXTENDED
                                                                               : CANCELLED_OUT;
    scalar *w = column(basis_of(a, p), a->j + 1);
    if (skipped || outcome == MET_NOT_FINITE) {
        FOR_EACH(i, rows) store(w, i, zero());
    } else {
        const divisor by = divisor_of(outcome == EXTENDED ? beta : 1);
        const int64_t rest = add_leading_sweeps(-1, basis_of(a, p), g, count, w, rows);
        if (count)
            FOR_EACH(i, rows) store(w, i, divide(sub(load(w, i), combination(basis_of(a, p), g, rest, count, i)), by));
        else
            FOR_EACH(i, rows) store(w, i, divide(load(w, i), by));
    }
    if (leads(rows) && !skipped) {
        record(a, p, a->j)->beta = beta;
        record(a, p, a->j)->overlap = removed / beta;
        record(a, p, a->j)->outcome = outcome;
        if (outcome != EXTENDED) a->finished[p] = (int32_t)a->j + 1;
    }
    return true;
}
KERNEL(krylov_extend, step_args, 1);

#endif
#endif

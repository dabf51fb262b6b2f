/* One step of Lanczos or Arnoldi, after w = A v_j has been written to column j + 1 of the basis V.
 *
 * Each method first removes what it knows w to hold, and decides how many columns w must be projected on once more.
 * basis_project then makes g = V'w for those, and krylov_extend finishes v_(j+1) = (w - V g) / beta. */
#ifndef SOLVERS_KERNELS_KRYLOV_H
#define SOLVERS_KERNELS_KRYLOV_H

#include "runtime/kernel.h"

#include <ritz/block.h>

typedef enum step_outcome {
    EXTENDED,
    CANCELLED_OUT, /* w all but vanished; it is left unscaled, for the host to decide */
    MET_NOT_FINITE
} step_outcome;

/* What step j leaves for later steps and for the host. Arnoldi's column of H follows it in memory. */
typedef struct krylov_step {
    double alpha, beta;
    double length;     /* |w| before the last projection */
    double overlap;    /* |g| / beta */
    double omega[2];   /* Lanczos: estimates of v_j' v_k, for the latest even and the latest odd k */
    int64_t projected; /* columns in the last projection */
    int64_t outcome;
} krylov_step;

typedef struct krylov_state {
    ritz_complex dot;    /* v_j' A v_j, from the operator's epilogue */
    double norm;         /* a lower bound on |A| */
    double locked_error; /* a bound on the residuals of the locked vectors */
    double most_overlap; /* that a Lanczos vector may have with an earlier one */
    int64_t locked;
    int64_t owed;     /* columns that the next step must project on, whatever its estimates */
    int32_t finished; /* zero, or one more than the step that stopped the run */
    int32_t unused;
} krylov_state;

typedef struct krylov_args {
    view basis;
    int64_t j;
    krylov_state *state;
    krylov_step *step; /* number j */
    const void *g;
} krylov_args;

/* Below this many epsilon |A|, what is left of w is rounding error. */
enum { VANISHED = 8 };

#ifdef RITZ_BUILD
#include "linalg/kernels/combination.h"

/* w -= alpha v_j + beta v_(j-1) */
RITZ_INLINE bool lanczos_recur(const krylov_args *a, int64_t group, span rows, tally *sums)
{
    (void)group;
    const real alpha = (real)a->state->dot.re, beta = a->j ? (real)a->step[-1].beta : 0;
    if (a->state->finished) return false;
    const scalar *v = column(a->basis, a->j), *previous = column(a->basis, a->j ? a->j - 1 : 0);
    scalar *w = column(a->basis, a->j + 1);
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
RITZ_INLINE double overlap_recurrence(const krylov_step *t, int64_t i, int64_t j, double alpha, double beta_before)
{
    const int now = (int)(j % 2), before = 1 - now;
    if (i == j) return -beta_before * (j ? t[j - 1].omega[now] : 0);
    double sum = (t[i].alpha - alpha) * t[i].omega[now];
    if (i > 0) sum += t[i - 1].beta * t[i - 1].omega[now];
    if (i < j - 1) sum += t[i].beta * t[i + 1].omega[now] - beta_before * t[i].omega[before];
    return sum;
}

RITZ_INLINE void lanczos_recur_finish(const krylov_args *a, int64_t group, const double *sums)
{
    (void)group;
    const krylov_state s = *a->state;
    const int64_t j = a->j;
    const int next = (int)((j + 1) % 2);
    krylov_step *t = a->step - j;
    const double alpha = s.dot.re, length = sqrt(sums[0]), beta_before = j ? t[j - 1].beta : 0;
    const double norm = fmax(s.norm, sqrt(alpha * alpha + beta_before * beta_before + sums[0]));
    /* One projection on a basis that is itself only nearly orthogonal leaves a little behind. */
    const double rounding = (EPSILON + (j ? t[j - 1].overlap * s.most_overlap : 0)) * norm;

    double on_locked = 0, on_others = 0;
    for (int64_t i = team_rank(); i <= j; i += TEAM) {
        const double sum = overlap_recurrence(t, i, j, alpha, beta_before);
        const double omega = (sum + copysign(rounding + (i < s.locked ? s.locked_error : 0), sum)) / length;
        t[i].omega[next] = omega;
        on_locked = fmax(on_locked, i < s.locked ? fabs(omega) : 0);
        on_others = fmax(on_others, i < s.locked ? 0 : fabs(omega));
    }
    on_locked = team_max(on_locked);
    on_others = team_max(on_others);

    /* v_j carries the same loss into the next step, so that is projected too. */
    const int64_t lost = on_others >= s.most_overlap ? j + 1 : on_locked >= s.most_overlap ? s.locked : 0;
    const int64_t projected = lost > s.owed ? lost : s.owed;
    for (int64_t i = team_rank(); i < projected; i += TEAM) t[i].omega[next] = EPSILON;
    if (team_rank() != 0) return;
    a->state->norm = norm;
    a->state->owed = lost > s.owed ? (lost > s.locked ? lost + 1 : lost) : 0;
    a->step->alpha = alpha;
    a->step->length = length;
    a->step->projected = projected;
}
TEAM_KERNEL(lanczos_recur, krylov_args, 1, 1);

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
RITZ_INLINE bool arnoldi_subtract(const krylov_args *a, int64_t group, span rows, tally *sums)
{
    (void)group;
    if (a->state->finished) return false;
    const scalar *h = (const scalar *)(a->step + 1);
    scalar *w = column(a->basis, a->j + 1);
    const int64_t rest = add_leading_sweeps(-1, a->basis, h, a->j + 1, w, rows);
    FOR_EACH(i, rows) {
        const pack next = sub(load(w, i), combination(a->basis, h, rest, a->j + 1, i));
        store(w, i, next);
        add_square(sums, next);
    }
    return true;
}

/* Project again if the first pass took more than it left: Daniel, Gragg, Kaufman and Stewart (1976). */
RITZ_INLINE void arnoldi_subtract_finish(const krylov_args *a, int64_t group, const double *sums)
{
    (void)group;
    const double removed = team_square((const scalar *)(a->step + 1), a->j + 1);
    if (team_rank() != 0) return;
    a->state->norm = fmax(a->state->norm, sqrt(removed + sums[0]));
    a->step->length = sqrt(sums[0]);
    a->step->projected = removed > sums[0] ? a->j + 1 : 0;
}
TEAM_KERNEL(arnoldi_subtract, krylov_args, 1, 1);

/* While g is small, beta^2 = |w|^2 - |g|^2 is accurate and needs no further sum. After a stop, zeros fill the columns,
 * so that the operator calls already queued get finite input. */
RITZ_INLINE bool krylov_extend(const krylov_args *a, int64_t group, span rows, tally *sums)
{
    (void)group, (void)sums;
    const double length = a->step->length, norm = a->state->norm;
    const int32_t finished = a->state->finished; /* the leader may set it meanwhile, but only to j + 1 */
    const bool skipped = finished && finished <= a->j;
    const int64_t count = skipped ? 0 : a->step->projected;
    const scalar *g = (const scalar *)a->g;
    const double removed = sqrt(team_square(g, count)), beta = sqrt((length - removed) * (length + removed));
    const double smallest = fmax(VANISHED * EPSILON * norm, 0x1p-480); /* whose square is still accurate */
    const step_outcome outcome = !is_finite(length) || !is_finite(norm)        ? MET_NOT_FINITE
                                 : length > smallest && removed < 0.5 * length ? EXTENDED
                                                                               : CANCELLED_OUT;
    scalar *w = column(a->basis, a->j + 1);
    if (skipped || outcome == MET_NOT_FINITE) {
        FOR_EACH(i, rows) store(w, i, zero());
    } else {
        const divisor by = divisor_of(outcome == EXTENDED ? beta : 1);
        const int64_t rest = add_leading_sweeps(-1, a->basis, g, count, w, rows);
        if (count)
            FOR_EACH(i, rows) store(w, i, divide(sub(load(w, i), combination(a->basis, g, rest, count, i)), by));
        else
            FOR_EACH(i, rows) store(w, i, divide(load(w, i), by));
    }
    if (leads(rows) && !skipped) {
        a->step->beta = beta;
        a->step->overlap = removed / beta;
        a->step->outcome = outcome;
        if (outcome != EXTENDED) a->state->finished = (int32_t)a->j + 1;
    }
    return true;
}
KERNEL(krylov_extend, krylov_args, 1);

#endif
#endif

/* The vector and scalar halves of an LSMR iteration on B = [A; damping I] M. u is not normalised in memory. z = M v or
 * v itself, so h and h_bar are directions for x. */
#ifndef SOLVERS_LINEAR_KERNELS_LSMR_H
#define SOLVERS_LINEAR_KERNELS_LSMR_H

#include "solvers/linear/kernels/column.h"

/* h = z - of_h h, h_bar = h - of_h_bar h_bar, x += length h_bar */
typedef struct lsmr_move {
    double of_h, of_h_bar, length;
    int64_t is_due;
} lsmr_move;

typedef struct lsmr_column {
    double u_norm, alpha, beta;
    double alpha_bar, rho, rho_bar, c_bar, s_bar, theta, zeta, zeta_bar;
    double beta_dd, beta_d, rho_d, tau_tilde, theta_tilde; /* for |r| */
    double slope;                                          /* |B'r| / |r| at the last check */
    double slope_goal;                                     /* as a fraction of |B| */
    lsmr_move move;
} lsmr_column;

typedef struct lsmr_args {
    system_state state;
    lsmr_column *columns;
    view x, u, p, q, v, z, h, h_bar;
} lsmr_args;

typedef struct lsmr_check_args {
    system_state state;
    check_rules rules;
    lsmr_column *columns;
    const double *b_norms, *misfits, *r_norms; /* |b|, |b - Ax|, and that with the damping's rows */
    view r, q;
} lsmr_check_args;

#ifdef RITZ_BUILD
#include "solvers/linear/kernels/numbers.h"

/* u = r / |r|, or zero where an operator should not see it */
RITZ_INLINE bool lsmr_rescale(const lsmr_check_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    const bool usable = a->r_norms[j] > 0 && is_finite(a->r_norms[j]);
    const divisor norm = divisor_of(usable ? a->r_norms[j] : 1);
    scalar *r = column(a->r, j);
    FOR_EACH(i, rows) store(r, i, usable ? divide(load(r, i), norm) : zero());
    return true;
}
KERNEL(lsmr_rescale, lsmr_check_args, 1);

/* q = B'u */
RITZ_INLINE bool lsmr_check(const lsmr_check_args *a, int64_t j, span rows, tally *sums)
{
    if (!is_checked(&a->state, &a->rules, j)) return false;
    FOR_EACH(i, rows) add_norm(sums, load(column(a->q, j), i));
    return true;
}

RITZ_INLINE void lsmr_check_finish(const lsmr_check_args *a, int64_t j, const double *sums)
{
    system_column *c = &a->state.columns[j];
    lsmr_column *m = &a->columns[j];
    const bool is_first = a->rules.is_first, is_trusted = !is_first && a->rules.fixed_budget && c->stage == STOPPED;
    const double slope = norm_from(sums), b_norm = a->b_norms[j], rtol = a->rules.rtol;
    const double r_norm = !is_finite(slope) ? slope : b_norm == 0 && is_finite(a->r_norms[j]) ? 0 : a->r_norms[j];
    const finding f = {b_norm, r_norm, is_first ? 1 : r_norm / c->r_norm * fmin(1.0, slope / m->slope),
                       r_norm <= rtol * b_norm || slope <= (is_first ? 0 : rtol * c->a_norm)};
    judge_column(&a->state, &a->rules, j, f);
    if (c->stage == SETTLED && !is_trusted && r_norm > 0) c->estimate = a->misfits[j] / r_norm;
    c->a_norm = fmax(c->a_norm, slope);

    memset(m, 0, sizeof *m);
    m->u_norm = m->rho = m->rho_bar = m->c_bar = m->beta_dd = m->rho_d = 1;
    m->slope = m->alpha = m->alpha_bar = m->zeta_bar = slope;
    m->slope_goal = fmax(aim(c, rtol), EPSILON);
}
SUMMING_KERNEL(lsmr_check, lsmr_check_args, 1, NORM_SUMS);

/* v = q / alpha */
RITZ_INLINE bool lsmr_start(const lsmr_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    const bool iterating = !a->state.finished[j];
    const divisor alpha = divisor_of(iterating ? a->columns[j].alpha : 1);
    FOR_EACH(i, rows) {
        store(column(a->v, j), i, iterating ? divide(load(column(a->q, j), i), alpha) : zero());
        store(column(a->h, j), i, zero());
        store(column(a->h_bar, j), i, zero());
    }
    return true;
}
KERNEL(lsmr_start, lsmr_args, 1);

/* beta u = p - alpha u. It is stored divided by about |B|, so that it stays near unit length. */
RITZ_INLINE bool lsmr_left(const lsmr_args *a, int64_t j, span rows, tally *sums)
{
    if (a->state.finished[j]) {
        if (leads(rows)) a->columns[j].move.is_due = false; /* x took it in the turn after the stop */
        return false;
    }
    const double per_norm = 1 / a->state.columns[j].a_norm;
    const real of_p = (real)per_norm, of_u = (real)(-a->columns[j].alpha * per_norm / a->columns[j].u_norm);
    scalar *u = column(a->u, j);
    FOR_EACH(i, rows) {
        const pack next = mad_real(of_p, load(column(a->p, j), i), scale(of_u, load(u, i)));
        store(u, i, next);
        add_square(sums, next);
    }
    return true;
}

RITZ_INLINE void lsmr_left_finish(const lsmr_args *a, int64_t j, const double *sums)
{
    lsmr_column *m = &a->columns[j];
    m->u_norm = sqrt(sums[0]);
    m->beta = m->u_norm * a->state.columns[j].a_norm;
    m->move.is_due = false;
    if (!is_finite(sums[0])) stop_column(&a->state, j, RITZ_NOT_FINITE);
}
SUMMING_KERNEL(lsmr_left, lsmr_args, 1, 1);

/* alpha v = q - beta v, which is left in q */
RITZ_INLINE bool lsmr_right(const lsmr_args *a, int64_t j, span rows, tally *sums)
{
    if (a->state.finished[j]) return false;
    const double u_norm = a->columns[j].u_norm;
    const real of_q = u_norm > 0 ? (real)(1 / u_norm) : 0, of_v = (real)-a->columns[j].beta;
    scalar *q = column(a->q, j);
    FOR_EACH(i, rows) {
        const pack next = mad_real(of_q, load(q, i), scale(of_v, load(column(a->v, j), i)));
        store(q, i, next);
        add_square(sums, next);
    }
    return true;
}

/* The two rotations that reduce the bidiagonal matrix, and the third, which gives |r|. Returns that. */
RITZ_INLINE double rotate_bidiagonal(lsmr_column *m, double alpha, double unit)
{
    const lsmr_column old = *m;
    lsmr_column next = old;
    next.alpha = alpha;
    next.rho = hypotenuse(old.alpha_bar, old.beta);
    const double c = old.alpha_bar / next.rho, s = old.beta / next.rho;
    next.theta = s * alpha;
    next.alpha_bar = c * alpha;

    const double theta_bar = old.s_bar * next.rho;
    next.rho_bar = hypotenuse(old.c_bar * next.rho, next.theta);
    next.c_bar = old.c_bar * next.rho / next.rho_bar;
    next.s_bar = next.theta / next.rho_bar;
    next.zeta = next.c_bar * old.zeta_bar;
    next.zeta_bar = -next.s_bar * old.zeta_bar;
    const lsmr_move move = {old.theta / old.rho, theta_bar / old.rho * (next.rho / old.rho_bar),
                            unit * (next.zeta / next.rho / next.rho_bar), true};
    next.move = move;

    const double rho_tilde = hypotenuse(old.rho_d, theta_bar);
    const double c_tilde = old.rho_d / rho_tilde, s_tilde = theta_bar / rho_tilde;
    next.beta_dd = -s * old.beta_dd;
    next.beta_d = c_tilde * c * old.beta_dd - s_tilde * old.beta_d;
    next.rho_d = c_tilde * next.rho_bar;
    next.theta_tilde = s_tilde * next.rho_bar;
    next.tau_tilde = (old.zeta - old.theta_tilde * old.tau_tilde) / rho_tilde;
    const double tau_d = (next.zeta - next.theta_tilde * next.tau_tilde) / next.rho_d;
    *m = next;
    return hypotenuse(next.beta_d - tau_d, next.beta_dd);
}

RITZ_INLINE void lsmr_right_finish(const lsmr_args *a, int64_t j, const double *sums)
{
    system_column *c = &a->state.columns[j];
    lsmr_column *m = &a->columns[j];
    const double alpha = sqrt(sums[0]);
    if (!is_finite(alpha)) {
        stop_column(&a->state, j, RITZ_NOT_FINITE);
        return;
    }
    const double a_norm = fmax(c->a_norm, hypotenuse(fmax(m->alpha, alpha), m->beta));
    const double estimate = rotate_bidiagonal(m, alpha, c->unit);
    c->a_norm = a_norm;
    c->a_inverse_norm =
        fmax(c->a_inverse_norm, 1 / (m->c_bar * m->rho_bar)); /* the last pivot of a triangular factor */
    count_iteration(&a->state, j, estimate);
    if (fabs(m->zeta_bar) <= m->slope_goal * a_norm * estimate) stop_column(&a->state, j, RITZ_OK); /* |B'r| */
}
SUMMING_KERNEL(lsmr_right, lsmr_args, 1, 1);

/* The move, and v = q / alpha */
RITZ_INLINE bool lsmr_turn(const lsmr_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    const lsmr_move move = a->columns[j].move;
    if (!move.is_due) return false;
    const real per_alpha = a->state.finished[j] ? 0 : (real)(1 / a->columns[j].alpha);
    scalar *x = column(a->x, j), *h = column(a->h, j), *h_bar = column(a->h_bar, j);
    FOR_EACH(i, rows) {
        const pack next_h = mad_real((real)-move.of_h, load(h, i), load(column(a->z, j), i));
        const pack next_h_bar = mad_real((real)-move.of_h_bar, load(h_bar, i), next_h);
        const pack next_v = scale(per_alpha, load(column(a->q, j), i));
        store(x, i, mad_real((real)move.length, next_h_bar, load(x, i)));
        store(h, i, next_h);
        store(h_bar, i, next_h_bar);
        store(column(a->v, j), i, next_v);
    }
    return true;
}
KERNEL(lsmr_turn, lsmr_args, 1);

#endif
#endif

/* The vector and scalar halves of a MINRES iteration.
 *
 * The Lanczos vector is v = u / norm, and z = M u or u itself. Nothing is ever normalised in memory, and x takes its
 * step one iteration late, when the vector that it needs is being read anyway. So an iteration is one pass. */
#ifndef SOLVERS_LINEAR_KERNELS_MINRES_H
#define SOLVERS_LINEAR_KERNELS_MINRES_H

#include "solvers/linear/kernels/column.h"

#include <ritz/block.h>

/* d = of_z z + of_last d_last + of_older d_older, x += length d */
typedef struct minres_move {
    double of_z, of_last, of_older, length;
    int64_t is_due;
} minres_move;

typedef struct minres_column {
    double norm, norm_before; /* of u and of the u before, in M's inner product */
    double beta;
    double c, s, delta_bar, epsilon, phi_bar;
    double last_square, older_square, overlap; /* the Gram matrix of the last two d */
    minres_move move;
} minres_column;

typedef struct minres_args {
    system_state state;
    minres_column *columns;
    ritz_complex *curvature, *square; /* z'q and u'z, where the operators' epilogues leave them */
    view x, r, q, u;
    view u_other, z_other; /* the one before, and then the next */
    view d_last, d_other;
    int64_t preconditioned, only_moves;
} minres_args;

#ifdef RITZ_BUILD
#include "solvers/linear/kernels/numbers.h"

RITZ_INLINE ritz_status verdict_on(double square)
{
    return is_finite(square) ? RITZ_INDEFINITE : RITZ_NOT_FINITE;
}

RITZ_INLINE bool minres_start(const minres_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    FOR_EACH(i, rows) {
        if (a->preconditioned) store(column(a->u, j), i, load(column(a->r, j), i));
        store(column(a->u_other, j), i, zero());
        store(column(a->d_last, j), i, zero());
        store(column(a->d_other, j), i, zero());
    }
    if (!leads(rows)) return true;
    minres_column *m = &a->columns[j];
    memset(m, 0, sizeof *m);
    if (a->state.finished[j]) return true;
    const double square = a->preconditioned ? a->square[j].re : 1;
    if (!(square > 0 && is_finite(square))) stop_column(&a->state, j, verdict_on(square));
    m->norm = m->norm_before = m->phi_bar = sqrt(square);
    m->c = -1;
    return true;
}
KERNEL(minres_start, minres_args, 1);

RITZ_INLINE double alpha_of(const minres_args *a, int64_t j)
{
    return a->curvature[j].re / (a->columns[j].norm * a->columns[j].norm);
}

/* The next u is divided by about |A|, so that it stays near unit length. */
RITZ_INLINE double shrinkage(const minres_args *a, int64_t j)
{
    const double size = fmax(a->state.columns[j].a_norm, fabs(alpha_of(a, j)));
    return size > 0 ? size : 1;
}

typedef struct minres_turn {
    minres_column next;
    double a_norm;
    double of_u; /* r = s^2 r + of_u u */
    bool is_singular;
} minres_turn;

/* The next column of the QR factorisation of the tridiagonal matrix, given the norm of the next u.
 *
 * If A is singular and b outside its range, |Ar| falls to about the root of epsilon, and from there on rounding drives
 * x along the null space. So the first pass stops there. A later one goes on until |d| |A| says that no digit is left.
 */
RITZ_INLINE minres_turn rotate_column(const minres_args *a, int64_t j, double norm)
{
    const minres_column m = a->columns[j];
    const system_column *c = &a->state.columns[j];
    const double alpha = alpha_of(a, j), shrunk_by = shrinkage(a, j), beta = norm * shrunk_by;
    const double delta = m.c * m.delta_bar + m.s * alpha, gamma_bar = m.s * m.delta_bar - m.c * alpha;
    const double per_gamma = 1 / hypotenuse(gamma_bar, beta), of_last = -delta * per_gamma;
    const double of_older = -m.epsilon * per_gamma;

    minres_turn t;
    t.next.norm = norm;
    t.next.norm_before = m.norm;
    t.next.beta = beta;
    t.next.c = gamma_bar * per_gamma;
    t.next.s = beta * per_gamma;
    t.next.delta_bar = -m.c * beta;
    t.next.epsilon = m.s * beta;
    t.next.phi_bar = t.next.s * m.phi_bar;
    t.next.overlap = of_last * m.last_square + of_older * m.overlap;
    t.next.older_square = m.last_square;
    t.next.last_square =
        per_gamma * per_gamma + of_last * t.next.overlap + of_older * (of_last * m.overlap + of_older * m.older_square);
    const minres_move move = {per_gamma / m.norm, of_last, of_older, t.next.c * m.phi_bar * c->unit, true};
    t.next.move = move;
    t.of_u = -t.next.c * m.phi_bar * shrunk_by * per_gamma;

    const double a_square = fmax(c->a_norm * c->a_norm, alpha * alpha + m.beta * m.beta + beta * beta);
    const double slope_square = gamma_bar * gamma_bar + t.next.delta_bar * t.next.delta_bar; /* |Ar|^2 / |r|^2 */
    t.a_norm = sqrt(a_square);
    t.is_singular = !(t.next.last_square * a_square < 0.01 / (EPSILON * EPSILON)) ||
                    (!c->setbacks && slope_square <= 16 * EPSILON * a_square);
    return t;
}

RITZ_INLINE void commit_turn(const minres_args *a, int64_t j, const minres_turn *t, double estimate)
{
    a->state.columns[j].a_norm = t->a_norm;
    if (t->is_singular) {
        restart_column(&a->state, j, RITZ_STAGNATED);
    } else {
        a->columns[j] = t->next;
        count_iteration(&a->state, j, estimate);
    }
}

RITZ_INLINE void take_move(const minres_args *a, const minres_move *move, int64_t j, int64_t i, pack z)
{
    scalar *x = column(a->x, j), *d = column(a->d_other, j);
    const pack last = load(column(a->d_last, j), i), old_x = load(x, i);
    const pack next =
        mad_real((real)move->of_z, z, mad_real((real)move->of_last, last, scale((real)move->of_older, load(d, i))));
    store(d, i, next);
    store(x, i, mad_real((real)move->length, next, old_x));
}

RITZ_INLINE bool is_stepping(const minres_args *a, int64_t j)
{
    return !a->only_moves && !a->state.finished[j];
}

/* The last iteration's move, and the next u = A v - alpha v - beta v_before. */
RITZ_INLINE bool minres_step(const minres_args *a, int64_t j, span rows, tally *sums)
{
    const minres_column m = a->columns[j];
    const scalar *z = column(a->z_other, j);
    if (!is_stepping(a, j) || !is_finite(alpha_of(a, j))) {
        if (m.move.is_due)
            FOR_EACH(i, rows) take_move(a, &m.move, j, i, load(z, i));
        return m.move.is_due || is_stepping(a, j);
    }
    const double shrunk_by = shrinkage(a, j), of_q = 1 / (m.norm * shrunk_by);
    const real of_u = (real)(-alpha_of(a, j) * of_q), of_before = (real)(-m.beta / (m.norm_before * shrunk_by));
    const scalar *q = column(a->q, j), *u = column(a->u, j);
    scalar *other = column(a->u_other, j);
    FOR_EACH(i, rows) {
        const pack before = load(other, i);
        const pack next = mad_real((real)of_q, load(q, i), mad_real(of_u, load(u, i), scale(of_before, before)));
        if (m.move.is_due) take_move(a, &m.move, j, i, a->preconditioned ? load(z, i) : before);
        store(other, i, next);
        add_square(sums, next);
    }
    return true;
}

RITZ_INLINE void minres_step_finish(const minres_args *a, int64_t j, const double *sums)
{
    a->columns[j].move.is_due = false;
    if (!is_stepping(a, j)) return;
    if (!is_finite(alpha_of(a, j)) || !is_finite(sums[0])) {
        stop_column(&a->state, j, RITZ_NOT_FINITE);
    } else if (!a->preconditioned) {
        const minres_turn t = rotate_column(a, j, sqrt(sums[0]));
        commit_turn(a, j, &t, t.next.phi_bar);
    }
}
SUMMING_KERNEL(minres_step, minres_args, 1, 1);

/* With a preconditioner, phi_bar measures r in M's norm. The tolerance is for the plain one, so r itself is kept. */
RITZ_INLINE bool minres_residual(const minres_args *a, int64_t j, span rows, tally *sums)
{
    if (a->state.finished[j]) return false;
    if (!(a->square[j].re >= 0 && is_finite(a->square[j].re))) return true;
    const minres_turn t = rotate_column(a, j, sqrt(a->square[j].re));
    if (t.is_singular) return true;
    const real of_r = (real)(t.next.s * t.next.s), of_u = (real)t.of_u;
    scalar *r = column(a->r, j);
    FOR_EACH(i, rows) {
        const pack next = mad_real(of_u, load(column(a->u_other, j), i), scale(of_r, load(r, i)));
        store(r, i, next);
        add_square(sums, next);
    }
    return true;
}

RITZ_INLINE void minres_residual_finish(const minres_args *a, int64_t j, const double *sums)
{
    const double square = a->square[j].re;
    if (!is_finite(square) || square < 0 || (square == 0 && sqrt(sums[0]) > a->state.columns[j].goal)) {
        stop_column(&a->state, j, verdict_on(square));
    } else {
        const minres_turn t = rotate_column(a, j, sqrt(square));
        commit_turn(a, j, &t, sqrt(sums[0]));
    }
}
SUMMING_KERNEL(minres_residual, minres_args, 1, 1);

#endif
#endif

/* The small least-squares problem of GMRES, min |e_1 - H y|, by Givens rotations. A team works on each column.
 *
 * Rotating each new column of H would be a chain of dependent steps as long as the basis. But the residual needs only
 * the column's last entry, which is its inner product with the last row of Q'. So that row is kept, and the columns are
 * rotated side by side when the cycle ends. */
#ifndef SOLVERS_LINEAR_KERNELS_GMRES_H
#define SOLVERS_LINEAR_KERNELS_GMRES_H

#include "solvers/kernels/sequence.h"
#include "solvers/linear/kernels/column.h"

/* Step i's rotation [conj(c) s; -s c], and entry i of each vector that has one for a step. */
typedef struct gmres_entry {
    ritz_complex c;
    double s, per_gamma; /* gamma is the diagonal of R */
    double before;       /* the residual before the step */
    double after;
    ritz_complex q, y;
} gmres_entry;

typedef struct gmres_args {
    system_state state;
    step_args basis;
    gmres_entry *entries; /* cycle + 1 for each column */
    int64_t *steps;       /* that each column has taken in this cycle, and in the end those that it uses */
    view y;
    int64_t cycle, steps_queued;
} gmres_args;

/* Steps between the moments at which a column may turn to two passes of Gram-Schmidt. They are fixed, so that the bits
 * do not depend on the length of a chunk. */
enum { GMRES_REVIEW_INTERVAL = 10 };

#ifdef RITZ_BUILD
#include "solvers/linear/kernels/numbers.h"

RITZ_INLINE gmres_entry *entries_of(const gmres_args *a, int64_t p)
{
    return a->entries + p * (a->cycle + 1);
}

RITZ_INLINE scalar *h_of(const gmres_args *a, int64_t p, int64_t j)
{
    return (scalar *)(record(&a->basis, p, j) + 1);
}

RITZ_INLINE bool gmres_start(const gmres_args *a, int64_t p, span rows, tally *sums)
{
    (void)sums;
    if (!leads(rows)) return true;
    a->steps[p] = 0;
    entries_of(a, p)->q = number(1, 0);
    return true;
}
KERNEL(gmres_start, gmres_args, 1);

/* Takes in step j. Each thread of the team has the column's state in own, and leaves the same there. */
RITZ_INLINE void take_in_step(const gmres_args *a, int64_t p, int64_t j, const system_state *own)
{
    const krylov_step step = *record(&a->basis, p, j);
    const scalar *h = h_of(a, p, j);
    gmres_entry *e = entries_of(a, p);
    ritz_complex last = number(0, 0);
    double square = 0;
    for (int64_t i = team_rank(); i <= j; i += TEAM) {
        last = plus(last, times(e[i].q, from_scalar(h[i])));
        square += squared(from_scalar(h[i]));
    }
    last = number(team_sum(last.re), team_sum(last.im));

    system_column *column = own->columns;
    const double beta = step.outcome == EXTENDED ? step.beta : step.length, before = column->estimate;
    const double gamma = sqrt(squared(last) + beta * beta), per_gamma = 1 / gamma, s = beta * per_gamma;
    column->a_norm = fmax(column->a_norm, sqrt(team_sum(square) + beta * beta));
    if (step.outcome == MET_NOT_FINITE) {
        stop_column(own, 0, RITZ_NOT_FINITE);
        return;
    }
    if (!(gamma > EPSILON * column->a_norm)) {
        restart_column(own, 0, RITZ_STAGNATED);
        return;
    }
    count_iteration(own, 0, s * before);
    if (step.outcome != EXTENDED && column->stage == ITERATING) restart_column(own, 0, RITZ_STAGNATED);

    for (int64_t i = team_rank(); i <= j; i += TEAM) e[i].q = scaled(-s, e[i].q);
    if (team_rank() == 0) {
        e[j].c = e[j + 1].q = scaled(per_gamma, last);
        e[j].s = s;
        e[j].per_gamma = per_gamma;
        e[j].before = before;
        e[j].after = s * before;
        a->steps[p] = j + 1;
    }
    team_sync();
}

RITZ_INLINE bool gmres_review(const gmres_args *a, int64_t p, span rows, tally *sums)
{
    (void)rows, (void)sums;
    return !a->state.finished[p];
}

/* One pass of Gram-Schmidt loses orthogonality as epsilon / residual^2, which would stall the cycle at the root of
 * epsilon. So a second pass takes over well before that. */
RITZ_INLINE void gmres_review_finish(const gmres_args *a, int64_t p, const double *sums)
{
    (void)sums;
    system_column column = a->state.columns[p];
    int32_t finished = 0;
    const system_state own = {&column, &finished};
    const int64_t first = a->steps[p];
    team_sync();
    for (int64_t j = first; !finished && j < a->steps_queued; j++) take_in_step(a, p, j, &own);
    if (team_rank() != 0) return;
    a->state.columns[p] = column;
    a->state.finished[p] = finished;
    if (finished)
        a->basis.finished[p] = (int32_t)a->steps_queued;
    else if (a->steps_queued % GMRES_REVIEW_INTERVAL == 0 && column.estimate * column.estimate < sqrt(EPSILON))
        a->basis.states[p].reproject_below = 1;
}
TEAM_KERNEL(gmres_review, gmres_args, 1, 1);

/* Turns the first k columns of H into the part of R above the diagonal. */
RITZ_INLINE void rotate_columns(const gmres_args *a, int64_t p, int64_t k)
{
    const gmres_entry *e = entries_of(a, p);
    for (int64_t j = team_rank(); j < k; j += TEAM) {
        scalar *h = h_of(a, p, j);
        ritz_complex upper = from_scalar(h[0]);
        for (int64_t i = 0; i < j; i++) {
            const ritz_complex lower = from_scalar(h[i + 1]), c = e[i].c;
            const double s = e[i].s;
            h[i] = as_scalar(plus(times(conjugated(c), upper), scaled(s, lower)));
            upper = minus(times(c, lower), scaled(s, upper));
        }
    }
    team_sync();
}

/* Solves R y = Q' e_1 for the first k steps, and returns |y|. */
RITZ_INLINE double substitute_back(const gmres_args *a, int64_t p, int64_t k)
{
    gmres_entry *e = entries_of(a, p);
    for (int64_t i = team_rank(); i < k; i += TEAM)
        e[i].y = scaled(i % 2 ? -e[i].before : e[i].before, conjugated(e[i].c));
    team_sync();
    const double unit = a->state.columns[p].unit;
    double square = 0;
    for (int64_t j = k - 1; j >= 0; j--) {
        const ritz_complex y = scaled(e[j].per_gamma, e[j].y);
        const scalar *r = h_of(a, p, j);
        for (int64_t i = team_rank(); i < j; i += TEAM) e[i].y = minus(e[i].y, times(from_scalar(r[i]), y));
        if (team_rank() == 0) column(a->y, p)[j] = as_scalar(scaled(unit, y));
        square += squared(y);
        team_sync();
    }
    return sqrt(square);
}

RITZ_INLINE bool gmres_solve(const gmres_args *a, int64_t p, span rows, tally *sums)
{
    (void)rows, (void)sums;
    return a->steps[p] > 0;
}

/* If A is singular, the last steps gain nothing and make y huge. They are left out while the rounding error of the
 * update, epsilon |A| |y|, outweighs what they gain. */
RITZ_INLINE void gmres_solve_finish(const gmres_args *a, int64_t p, const double *sums)
{
    (void)sums;
    const gmres_entry *e = entries_of(a, p);
    const double a_norm = a->state.columns[p].a_norm;
    int64_t k = a->steps[p];
    rotate_columns(a, p, k);
    bool is_singular = false;
    for (int64_t tail = 1; k > 0; k -= tail, tail = tail < 1 + k / 8 ? 2 * tail : 1 + k / 8) {
        const double noise = EPSILON * a_norm * substitute_back(a, p, k);
        const double with = e[k - 1].after, without = e[k - tail].before;
        if (noise < 0.1 && (with < 0.5 * without || noise <= without - with)) break;
        is_singular |= !(noise < 1e-3);
    }
    team_sync();
    if (team_rank() != 0 || k == a->steps[p]) return;
    a->state.columns[p].estimate = k ? e[k - 1].after : 1;
    a->steps[p] = k;
    if (is_singular && a->state.columns[p].status == RITZ_OK) restart_column(&a->state, p, RITZ_STAGNATED);
}
TEAM_KERNEL(gmres_solve, gmres_args, 1, 1);

#endif
#endif

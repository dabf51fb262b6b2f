/* The tall and the small halves of a block CG iteration.
 *
 * The residuals are W U C, where Q = W U is orthonormal in the preconditioner's inner product and is never stored. Z is
 * the preconditioned W, or W itself. A column of W, Z, S or T is a direction; one of X or C is a system. */
#ifndef SOLVERS_COUPLED_KERNELS_BLOCK_CG_H
#define SOLVERS_COUPLED_KERNELS_BLOCK_CG_H

#include "solvers/coupled/kernels/square.h"
#include "solvers/linear/kernels/column.h"

/* What the tall kernels are to work on. An empty set makes them sit out. */
typedef struct block_sets {
    column_set systems; /* that are iterating */
    column_set rough;   /* directions that the start has yet to make orthonormal */
    column_set live;    /* directions of the next iteration */
    column_set stepped; /* directions along which X has yet to move */
    column_set turning; /* directions that S has yet to get */
} block_sets;

/* Three passes of Cholesky QR make any block orthonormal: Fukaya et al. (2020). */
enum { STARTING_PASSES = 3 };

enum { SQUARES_IN_ROOM = 3 };

typedef struct block_cg_args {
    system_state state;
    block_sets *sets;
    int32_t *settled, *idle;                 /* the complements of rough and of live, as operators take them */
    ritz_complex *gram, *plain_gram, *C;     /* S'T or W'Z; and W'W, which is gram itself without a preconditioner */
    void *U, *descent, *step, *zeta_adjoint; /* in the vectors' type; descent is -xi, and step is xi C in units of x */
    view x, w, z, s, t;
    int64_t n, k, pass;
    int64_t by_warps; /* the updates have THREADS_FOR_A_ROW threads for each row */
    workroom room;    /* SQUARES_IN_ROOM k square rows */
} block_cg_args;

#ifdef RITZ_BUILD

/* W = W U - T xi, or at a start W U alone */
RITZ_INLINE bool block_cg_descend(const block_cg_args *a, int64_t group, span rows, tally *sums)
{
    (void)group, (void)sums;
    const column_set stepped = a->sets->stepped, directions = stepped | a->sets->rough;
    const update of_w = {a->w,
                         directions,
                         false,
                         {{a->t, stepped, (scalar *)a->descent, FULL}, {a->w, directions, (scalar *)a->U, UPPER}}};
    if (directions) run_updates(&of_w, 1, a->n, (int)a->k, a->by_warps, rows);
    return true;
}
KERNEL(block_cg_descend, block_cg_args, WIDEST);

/* X += S xi C, then S = Z U + S zeta'. Updating X here saves reading S twice. */
RITZ_INLINE bool block_cg_turn(const block_cg_args *a, int64_t group, span rows, tally *sums)
{
    (void)group, (void)sums;
    const column_set stepped = a->sets->stepped, turning = a->sets->turning;
    const term nothing = {a->s, 0, (scalar *)a->step, FULL};
    const update of_x_and_s[] = {
        {a->x, stepped ? a->sets->systems : 0, true, {{a->s, stepped, (scalar *)a->step, FULL}, nothing}},
        {a->s,
         turning,
         false,
         {{a->z, turning, (scalar *)a->U, UPPER}, {a->s, stepped, (scalar *)a->zeta_adjoint, LOWER}}}};
    if (stepped | turning) run_updates(of_x_and_s, 2, a->n, (int)a->k, a->by_warps, rows);
    return true;
}
KERNEL(block_cg_turn, block_cg_args, WIDEST);

#if LANES == 1

RITZ_INLINE bool is_preconditioned(const block_cg_args *a)
{
    return a->z.data != a->w.data;
}

/* Two matrices to work in, and a copy of C. */
typedef struct KERNEL_SYMBOL(squares) {
    square_row *g, *u, *C;
} squares;

/* C is there once the crew has next synchronised. */
RITZ_INLINE squares squares_in(const block_cg_args *a, void *room)
{
    square_row *rows = (square_row *)room;
    const squares m = {rows, rows + a->k, rows + 2 * a->k};
    FOR_EACH_ENTRY(i, j, a->k, a->k) m.C[i][j] = a->C[i * WIDEST + j];
    return m;
}

/* Tells the tall kernels and the operators what comes next. */
RITZ_INLINE void announce(const block_cg_args *a, block_sets next)
{
    crew_sync(); /* all have read the sets */
    if (crew_rank() == 0) *a->sets = next;
    BY_CREW(j, 0, a->k) {
        a->settled[j] = !holds(next.rough, j);
        a->idle[j] = !holds(next.live, j);
    }
}

/* Stops every system where it stands. */
RITZ_INLINE void give_up(const block_cg_args *a, column_set systems, ritz_status status)
{
    const block_sets nothing = {0, 0, 0, 0, 0};
    BY_CREW(j, 0, a->k)
        if (holds(systems, j)) stop_column(&a->state, j, status);
    announce(a, nothing);
}

/* Rounds entry (i, j) to the vectors' type. False if that overflows. */
RITZ_INLINE bool set_weight(void *weights, int i, int j, ritz_complex z)
{
    ((scalar *)weights)[i * WIDEST + j] = as_scalar(z);
    return is_finite((real)z.re) && is_finite((real)z.im);
}

/* C = I for the systems that are iterating, and zero weights, so that those beyond column k stay so. */
RITZ_INLINE void block_cg_reset(const block_cg_args *a, int64_t group, void *room)
{
    (void)group, (void)room;
    block_sets first = {0, 0, 0, 0, 0};
    for (int j = 0; j < a->k; j++) first.systems |= (column_set)!a->state.finished[j] << j;
    first.rough = first.systems;
    void *const weights[] = {a->U, a->descent, a->step, a->zeta_adjoint};
    FOR_EACH_ENTRY(i, j, a->k, WIDEST) {
        a->C[i * WIDEST + j] = number(i == j && holds(first.systems, j), 0);
        UNROLL
        for (int m = 0; m < 4; m++) set_weight(weights[m], i, j, number(0, 0));
    }
    announce(a, first);
}
CREW_KERNEL(block_cg_reset, block_cg_args);

/* xi = the inverse of S'T. Lifting a pivot changes A by no more than its product's rounding does. */
RITZ_INLINE void block_cg_step(const block_cg_args *a, int64_t group, void *room)
{
    (void)group;
    const squares m = squares_in(a, room);
    const int k = (int)a->k;
    block_sets sets = *a->sets;
    sets.stepped = sets.live;
    sets.turning = 0;
    if (!sets.live) {
        announce(a, sets);
        return;
    }
    if (!load_hermitian(m.g, a->gram, k, sets.live)) {
        give_up(a, sets.systems, RITZ_NOT_FINITE);
        return;
    }

    const pivoting rule = {4 * EPSILON, 0, true};
    const verdict v = factor(m.g, m.u, k, sets.live, rule);
    bool usable = v.kept == sets.live && !v.is_indefinite;
    FOR_EACH_ENTRY(i, j, k, k) {
        ritz_complex xi = {0, 0};
        for (int l = i > j ? i : j; l < k; l++) xi = times_plus(m.u[i][l], conjugated(m.u[j][l]), xi);
        m.g[i][j] = xi;
        usable &= set_weight(a->descent, i, j, scaled(-1, xi));
    }
    if (crew_count(!usable)) {
        give_up(a, sets.systems, RITZ_INDEFINITE);
        return;
    }
    FOR_EACH_ENTRY(i, j, k, k)
        if (holds(sets.systems, j))
            set_weight(a->step, i, j, scaled(a->state.columns[j].unit, product_entry(m.g, m.C, k, i, j)));
    announce(a, sets);
}
CREW_KERNEL(block_cg_step, block_cg_args);

/* Factors g = W'Z as zeta' zeta, and lets U be the inverse of zeta and C become zeta C, of which u gets a copy. */
RITZ_INLINE verdict change_basis(const block_cg_args *a, squares m, column_set set, double negligible, bool lifts)
{
    /* Far enough above the errors of the sums, of rounding W U, and of the preconditioner, for Q to be orthonormal. */
    const double noise = 1024 * DBL_EPSILON + 1e4 * EPSILON * EPSILON + (is_preconditioned(a) ? 32 * EPSILON : 0);
    const int k = (int)a->k;
    const pivoting rule = {noise, negligible, lifts};
    const verdict v = factor(m.g, m.u, k, set, rule);
    FOR_EACH_ENTRY(i, j, k, k) {
        set_weight(a->U, i, j, m.u[i][j]);
        set_weight(a->zeta_adjoint, i, j, conjugated(m.g[j][i]));
        a->C[i * WIDEST + j] = m.u[i][j] = product_entry(m.g, m.C, k, i, j);
    }
    crew_sync();
    return v;
}

/* The directions that some system needs in order to reach its goal. Dropping the others costs nothing at a start; later
 * it would break the recurrence. */
RITZ_INLINE column_set needed_directions(const block_cg_args *a, block_sets sets)
{
    column_set needed = 0;
    for (int i = 0; i < a->k; i++) {
        if (!holds(sets.rough, i)) continue;
        bool matters = false;
        BY_CREW(j, 0, a->k) {
            const double least = fmax(a->state.columns[j].goal / 256, 8 * EPSILON);
            matters |= squared(a->C[i * WIDEST + j]) * a->plain_gram[i * WIDEST + i].re > least * least;
        }
        if (crew_count(matters)) needed |= (column_set)1 << i;
    }
    return needed;
}

/* One pass of Cholesky QR. All but the last lift what they cannot resolve, for the next pass to look at. */
RITZ_INLINE void block_cg_settle(const block_cg_args *a, int64_t group, void *room)
{
    (void)group;
    const squares m = squares_in(a, room);
    block_sets sets = *a->sets;
    sets.turning = 0;
    if (sets.rough) {
        const bool is_last = a->pass == STARTING_PASSES - 1;
        const column_set set = a->pass > 0 ? needed_directions(a, sets) : sets.rough;
        const bool finite = load_hermitian(m.g, a->gram, (int)a->k, set);
        const verdict none = {0, false, false}, v = finite ? change_basis(a, m, set, 0, !is_last) : none;
        if (!v.kept || v.is_indefinite) {
            give_up(a, sets.systems, finite ? RITZ_INDEFINITE : RITZ_NOT_FINITE);
            return;
        }
        const bool is_orthonormal = is_last || !v.is_weak;
        sets.rough = is_orthonormal ? 0 : v.kept;
        sets.live = sets.turning = is_orthonormal ? v.kept : 0;
    }
    announce(a, sets);
}
CREW_KERNEL(block_cg_settle, block_cg_args);

/* Where the length of residual j is kept. */
RITZ_INLINE double *length_of(squares m, int j)
{
    return spare(m.C, j);
}

/* The lengths of the columns of W C, from W'W. */
RITZ_INLINE void measure_residuals(const block_cg_args *a, squares m, column_set set)
{
    const int k = (int)a->k;
    (void)load_hermitian(m.g, a->plain_gram, k, set);
    FOR_EACH_ENTRY(i, j, k, k) m.u[i][j] = times(conjugated(m.C[i][j]), product_entry(m.g, m.C, k, i, j));
    crew_sync();
    BY_CREW(j, 0, k) {
        double sum = 0;
        for (int i = 0; i < k; i++) sum += m.u[i][j].re;
        *length_of(m, j) = sqrt(fabs(sum));
    }
}

/* A system that is done still lends its direction to the others, so all halt together, to stop or for a true residual
 * to go on from. True if they have. */
RITZ_INLINE bool count_block_iteration(const block_cg_args *a, block_sets sets, squares m, bool is_spent)
{
    bool goes_on = false, at_limit = false;
    BY_CREW(j, 0, a->k) {
        system_column *c = &a->state.columns[j];
        if (!holds(sets.systems, j)) continue;
        c->estimate = *length_of(m, j);
        c->spared += !holds(sets.stepped, j);
        goes_on |= c->estimate > fmax(c->goal, c->pause);
        at_limit |= ++c->iterations >= c->max_iterations;
    }
    at_limit = crew_count(at_limit);
    if (crew_count(goes_on) && !at_limit && !is_spent) return false;
    BY_CREW(j, 0, a->k) {
        const bool is_done = *length_of(m, j) <= a->state.columns[j].goal;
        if (holds(sets.systems, j))
            halt_column(&a->state, j, is_done || at_limit ? STOPPED : PAUSED,
                        at_limit && !is_done ? RITZ_ITERATION_LIMIT : RITZ_OK);
    }
    return true;
}

/* The new basis of the residuals, and their lengths. Q had unit columns, so a W of the size of rounding is dropped. */
RITZ_INLINE void block_cg_rebase(const block_cg_args *a, int64_t group, void *room)
{
    (void)group;
    block_sets sets = *a->sets;
    if (!sets.live) return;
    const squares m = squares_in(a, room);
    const int k = (int)a->k;
    if (is_preconditioned(a)) measure_residuals(a, m, sets.live);
    if (!load_hermitian(m.g, a->gram, k, sets.live)) {
        give_up(a, sets.systems, RITZ_NOT_FINITE);
        return;
    }

    const verdict v = change_basis(a, m, sets.live, 256 * EPSILON * EPSILON, false);
    bool diverged = false; /* if A is positive definite, a residual grows by at most the root of its condition number */
    BY_CREW(j, 0, k) {
        double sum = 0;
        for (int i = 0; i < k; i++) sum += squared(m.u[i][j]);
        if (!is_preconditioned(a)) *length_of(m, j) = sqrt(sum);
        diverged |= !(*length_of(m, j) < 1 / EPSILON);
    }
    if (crew_count(diverged) || v.is_indefinite) {
        give_up(a, sets.systems, RITZ_INDEFINITE);
        return;
    }
    sets.live = sets.turning = count_block_iteration(a, sets, m, !v.kept) ? 0 : v.kept;
    announce(a, sets);
}
CREW_KERNEL(block_cg_rebase, block_cg_args);

#endif
#endif
#endif

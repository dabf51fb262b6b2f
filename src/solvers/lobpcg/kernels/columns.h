/* Bringing columns into the basis and out of it. Group p * width + j is column j of problem p. */
#ifndef SOLVERS_LOBPCG_KERNELS_COLUMNS_H
#define SOLVERS_LOBPCG_KERNELS_COLUMNS_H

#include "solvers/lobpcg/kernels/state.h"

enum { GIVEN_COLUMNS = -1, ALL_COLUMNS = -2 };

/* to = from, but zero in the rows past a problem's own and in the columns not in use. They may be the same. */
typedef struct move_args {
    lobpcg_state state;
    views from, to;
    int64_t width;
    int64_t place;     /* the first column of the basis that they stand for, or one of the two above */
    int32_t *finished; /* or NULL: set for each column not in use */
} move_args;

/* Scales columns of the basis, from place on, to unit length. */
typedef struct mend_args {
    lobpcg_state state;
    views v;
    views random; /* or none: what replaces the columns of X that are zero */
    int64_t width, place, count;
    const double *norms; /* that of column j of problem p is number j * count + p */
    int64_t finding;     /* for a column that is not finite, which becomes zero */
} mend_args;

/* Counts the products with width columns from place on, and learns the operators' sizes from the first. */
typedef struct gauge_args {
    lobpcg_state state;
    views v, av, bv;
    int64_t width, place;
} gauge_args;

#ifdef RITZ_BUILD

RITZ_INLINE pack load_within(const scalar *x, int64_t i, int64_t rows)
{
    if (i + LANES <= rows) return load(x, i);
    pack part = zero();
    for (int l = 0; l < LANES && i + l < rows; l++) set_scalar(&part, l, x[i + l]);
    return part;
}

RITZ_INLINE bool lobpcg_move(const move_args *a, int64_t group, span rows, tally *sums)
{
    (void)sums;
    const int64_t p = (uint32_t)group / (uint32_t)a->width, j = group - p * a->width;
    const lobpcg_problem *problem = &a->state.problems[p];
    const bool in_use = a->place == GIVEN_COLUMNS ? j < problem->given
                                                  : a->place == ALL_COLUMNS || !dead_of(&a->state, p)[a->place + j];
    const int64_t kept = in_use ? problem->rows : 0;
    const scalar *from = column_in(a->from, p, j);
    scalar *to = column_in(a->to, p, j);
    if (a->finished && leads(rows)) a->finished[group] = !in_use;
    if (from == to && kept >= rows.end) return true;
    FOR_EACH(i, rows)
        if (from != to || i + LANES > kept) store(to, i, load_within(from, i, kept));
    return true;
}
KERNEL(lobpcg_move, move_args, 1);

RITZ_INLINE bool lobpcg_mend(const mend_args *a, int64_t group, span rows, tally *sums)
{
    (void)sums;
    const int64_t p = (uint32_t)group / (uint32_t)a->width, j = group - p * a->width;
    lobpcg_problem *problem = &a->state.problems[p];
    const double norm = a->norms[j * a->count + p];
    const bool usable = norm > 0 && is_finite(norm);
    const bool renewed =
        a->random.first.data && j < problem->width && (!usable || (problem->renew && j + 1 == problem->width));
    scalar *v = column_in(a->v, p, j);
    if (renewed) {
        const int64_t own_rows = problem->rows;
        const real unit = (real)(1 / sqrt((double)own_rows));
        FOR_EACH(i, rows) store(v, i, scale(unit, load_within(column_in(a->random, p, j), i, own_rows)));
    } else {
        const divisor length = divisor_of(usable ? norm : 1);
        FOR_EACH(i, rows) store(v, i, usable ? divide(load(v, i), length) : zero());
    }
    if (!leads(rows)) return true;
    dead_of(&a->state, p)[a->place + j] = !usable && !renewed;
    if (j > 0) return true;
    for (int64_t k = 0; k < a->width; k++)
        if (!is_finite(a->norms[k * a->count + p])) problem->findings |= a->finding;
    return true;
}
KERNEL(lobpcg_mend, mend_args, 1);

RITZ_INLINE bool lobpcg_gauge(const gauge_args *a, int64_t p, span rows, tally *sums)
{
    FOR_EACH(i, rows) {
        add_norm(sums, load(column_in(a->v, p, 0), i));
        add_norm(sums + NORM_SUMS, load(column_in(a->av, p, 0), i));
        add_norm(sums + 2 * NORM_SUMS, load(column_in(a->bv, p, 0), i));
    }
    return true;
}

RITZ_INLINE void lobpcg_gauge_finish(const gauge_args *a, int64_t p, const double *sums)
{
    double live = 0;
    IN_TEAM(j, 0, a->width) live += !dead_of(&a->state, p)[a->place + j];
    live = team_sum(live);
    lobpcg_problem *problem = &a->state.problems[p];
    const double norm = norm_from(sums);
    if (team_rank() > 0) return;
    problem->applications += (int64_t)live;
    if (!(norm > 0)) return;
    problem->norm_A = fmax(problem->norm_A, norm_from(sums + NORM_SUMS) / norm);
    problem->norm_B = fmax(problem->norm_B, norm_from(sums + 2 * NORM_SUMS) / norm);
}
TEAM_KERNEL(lobpcg_gauge, gauge_args, 1, 3 * NORM_SUMS);

#endif
#endif

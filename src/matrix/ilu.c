/* Incomplete factors without fill: Meijerink and van der Vorst (1977), with the shift of Manteuffel (1980) where
 * Cholesky breaks down. The rows are sorted by colour first, so that a whole colour is solved at once. */
#include "matrix/substitution.h"

#include <ritz/precondition.h>

#include <float.h>
#include <math.h>

enum { MOST_LEVELS = 10000 }; /* in the given order; each is two operators and two launches */

/* The first place from at on whose column is at least j, or end. */
static int64_t find_column(const sparse_rows *m, int64_t at, int64_t end, int64_t j)
{
    while (at < end) {
        const int64_t middle = at + (end - at) / 2;
        if (m->column[middle] < j)
            at = middle + 1;
        else
            end = middle;
    }
    return at;
}

static int64_t diagonal_place(const sparse_rows *m, int64_t i)
{
    return find_column(m, m->start[i], m->start[i + 1], i);
}

static double complex diagonal_entry(const sparse_rows *m, int64_t i)
{
    const int64_t at = diagonal_place(m, i);
    return at < m->start[i + 1] && m->column[at] == i ? value_at(m, at) : 0;
}

/* A row with a zero on the diagonal, such as a constraint, gets its pivot from the rows that the caller put first.
 * If all rows wait so, the colours are the levels of the given order, and the factors are that order's. */
static colouring colour_matrix(ritz_context *ctx, sparse_rows m, bool keep_order)
{
    bool *waits = pool_take(ctx, HOST_MEMORY, m.rows, sizeof *waits);
    for (int64_t i = 0; waits && i < m.rows; i++) waits[i] = keep_order || diagonal_entry(&m, i) == 0;
    const graph g = graph_of(ctx, m);
    const colouring colours = colour_rows(ctx, g, waits);
    pool_give(ctx, g.neighbour);
    (void)REQUIRE(ctx, !keep_order || colours.count <= MOST_LEVELS,
                  "the given order takes %" PRId64
                  " levels, more than %d: order by colour, or invert a narrow band exactly",
                  colours.count, MOST_LEVELS);
    return colours;
}

/* The adjoint of P m P', with a place for every diagonal entry. */
static sparse_rows reordered_adjoint(ritz_context *ctx, sparse_rows m, const colouring *c)
{
    if (failed(ctx)) return (sparse_rows){0};
    const sparse_rows unsorted = take_rows(ctx, m.values.type, m.rows, m.rows, m.start[m.rows] + m.rows);
    for (int64_t k = 0, count = 0; k < unsorted.rows; unsorted.start[++k] = count) {
        const int64_t i = c->order[k];
        unsorted.column[count] = k;
        set_entry(unsorted.values, count++, 0, diagonal_entry(&m, i));
        for (int64_t at = m.start[i]; at < m.start[i + 1]; at++) {
            if (m.column[at] == i) continue;
            unsorted.column[count] = c->place[m.column[at]];
            set_entry(unsorted.values, count++, 0, value_at(&m, at));
        }
    }
    const sparse_rows sorted = adjoint_rows(ctx, unsorted);
    give_rows(ctx, unsorted);
    return sorted;
}

typedef struct stretch {
    int64_t at, end;
} stretch;

/* target -= factor source, in the columns that both have. Searching skips most of a long row. */
static void subtract_within_pattern(const sparse_rows *m, stretch target, double complex factor, stretch source)
{
    while (target.at < target.end && source.at < source.end) {
        const int64_t here = m->column[target.at], there = m->column[source.at];
        if (here < there) {
            target.at = find_column(m, target.at + 1, target.end, there);
        } else if (there < here) {
            source.at = find_column(m, source.at + 1, source.end, here);
        } else {
            set_entry(m->values, target.at, 0, value_at(m, target.at) - factor * value_at(m, source.at++));
            target.at++;
        }
    }
}

typedef struct elimination {
    sparse_rows lu;
    ritz_block inverse_pivots;
    int64_t *diagonal; /* its place in each row */
    bool hermitian, definite;
    double largest; /* that A's type holds */
} elimination;

/* Makes row i of L, D and U from the rows before. False if its pivot is of no use. */
static bool eliminate_row(const elimination *e, int64_t i, double shift)
{
    const sparse_rows *m = &e->lu;
    const double complex given = (1 + shift) * value_at(m, e->diagonal[i]);
    set_entry(m->values, e->diagonal[i], 0, given);
    for (int64_t at = m->start[i]; at < e->diagonal[i]; at++) {
        const int64_t k = m->column[at];
        subtract_within_pattern(m, (stretch){at + 1, m->start[i + 1]}, value_at(m, at) * entry(e->inverse_pivots, k, 0),
                                (stretch){e->diagonal[k] + 1, m->start[k + 1]});
    }
    const double complex pivot = value_at(m, e->diagonal[i]), inverse = e->hermitian ? 1 / creal(pivot) : 1 / pivot;
    set_entry(e->inverse_pivots, i, 0, inverse);
    if (!(cabs(inverse) <= e->largest) || inverse == 0) return false;
    return e->definite ? creal(pivot) > sqrt(DBL_EPSILON) * creal(given) : cabs(pivot) > DBL_EPSILON * cabs(given);
}

/* Returns the first row whose pivot is of no use, or the number of rows. */
static int64_t eliminate(const ritz_context *ctx, const elimination *e, const colouring *c, double shift)
{
    int64_t first_bad = e->lu.rows;
    for (int64_t k = 0; k < c->count && first_bad == e->lu.rows; k++) {
        const int64_t first = c->start[k], end = c->start[k + 1];
#pragma omp parallel for num_threads(ctx->device.threads) if (end - first > 4096) reduction(min : first_bad)
        for (int64_t i = first; i < end; i++)
            if (!eliminate_row(e, i, shift)) first_bad = min64(first_bad, i);
    }
    return first_bad;
}

static elimination begin_elimination(const ritz_operator *A, sparse_rows m)
{
    elimination e = {.lu = m,
                     .inverse_pivots = take_small(A->ctx, A->type, m.rows, 1),
                     .diagonal = take_indices(A->ctx, m.rows),
                     .hermitian = A->hermitian,
                     .definite = A->hermitian,
                     .largest = ritz_type_real(A->type) == RITZ_F64 ? DBL_MAX : FLT_MAX};
    for (int64_t i = 0; e.diagonal && i < m.rows; i++) {
        e.diagonal[i] = diagonal_place(&m, i);
        e.definite &= creal(value_at(&m, e.diagonal[i])) > 0;
    }
    return e;
}

/* Replaces m with its factors, and returns D^-1. */
static ritz_block factorise(const ritz_operator *A, sparse_rows m, const colouring *c)
{
    ritz_context *ctx = A->ctx;
    const elimination e = begin_elimination(A, m);
    const ritz_block given = take_small(ctx, A->type, e.definite ? m.values.rows : 0, 1);
    if (failed(ctx)) return (ritz_block){0};
    small_copy(m.values, given);

    int64_t bad = eliminate(ctx, &e, c, 0);
    double shift = 0x1p-10;
    while (e.definite && bad < m.rows && isfinite(shift)) { /* it ends once the diagonal dominates */
        small_copy(given, m.values);
        bad = eliminate(ctx, &e, c, shift);
        shift *= shift < 4 ? 2 : shift;
    }
    if (bad < m.rows)
        fail(ctx, RITZ_INVALID_ARGUMENT,
             "the pivot is zero, or too small to invert, in row %" PRId64 " (counting from 0)", c->order[bad]);
    pool_give(ctx, given.data);
    return e.inverse_pivots;
}

static ritz_operator *new_ilu(ritz_context *ctx, const ritz_operator *A, ritz_ilu_order order)
{
    const bool keep_order =
        order == RITZ_ILU_AUTO ? !ctx->device.is_gpu && A->rows <= MOST_LEVELS : order == RITZ_ILU_GIVEN;
    const sparse_rows given = entries_of(A);
    triangles t = {.colours = colour_matrix(ctx, given, keep_order)};
    const sparse_rows reordered = reordered_adjoint(ctx, given, &t.colours);
    give_rows(ctx, given);
    t.lower = A->hermitian ? reordered : adjoint_rows(ctx, reordered);
    if (!A->hermitian) give_rows(ctx, reordered);
    t.inverse_pivots = factorise(A, t.lower, &t.colours);
    t.upper = A->hermitian ? adjoint_rows(ctx, t.lower) : t.lower; /* U = L' exactly, whatever rounding did */
    return new_substitution(A, &t);
}

ritz_status ritz_operator_ilu(ritz_operator *A, ritz_ilu_order order, ritz_operator **result)
{
    if (!A) return refuse_operator(result);
    ritz_context *ctx = A->ctx;
    const bool fit = begin_operator(ctx, "operator_ilu", result) && check_square(A) &&
                     REQUIRE(ctx, (unsigned)order <= RITZ_ILU_GIVEN, "the order %d is unknown", (int)order) &&
                     REQUIRE(ctx, A->rows <= INT32_MAX, "A has 2^31 rows or more");
    return end_operator(ctx, fit ? new_ilu(ctx, A, order) : NULL, result);
}

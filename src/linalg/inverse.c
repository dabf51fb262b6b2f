/* P R A C P' = L U with row exchanges, where the diagonal R and C balance A and P orders it into a band. A positive
 * definite band gets L L' instead, in a third of the memory and a quarter of the operations. */
#include "linalg/inverse.h"

#include "linalg/ordering.h"

#include <lapacke.h>
#include <math.h>
#include <string.h>

typedef struct band_shape {
    int64_t n, below, above;
    int64_t *place; /* of each row and column */
} band_shape;

typedef struct factors {
    band_shape band;
    ritz_block lu;
    lapack_int *pivots;
    double *row_scale, *col_scale;
    bool cholesky, adjoint;
} factors;

/* Exchanging rows widens U by the diagonals below. */
static int64_t stored_rows(const band_shape *b)
{
    return min64(2 * b->below + b->above + 1, b->n);
}

static bool is_full(const band_shape *b)
{
    return stored_rows(b) == b->n;
}

static double operations(const band_shape *b)
{
    const double n = (double)b->n;
    return is_full(b) ? 2 * n * n * n / 3 : 2 * n * (double)b->below * (double)(b->below + b->above);
}

static band_shape band_in(const sparse_rows *m, int64_t *place)
{
    band_shape b = {.n = m->rows, .place = place};
    for (int64_t i = 0; i < m->rows; i++)
        for (int64_t at = m->start[i]; at < m->start[i + 1]; at++) {
            b.below = max64(b.below, place[i] - place[m->column[at]]);
            b.above = max64(b.above, place[m->column[at]] - place[i]);
        }
    return b;
}

/* The given order, unless a narrower one is found. */
static band_shape find_band(ritz_context *ctx, sparse_rows m)
{
    int64_t *place = take_indices(ctx, m.rows);
    if (failed(ctx)) return (band_shape){0};
    for (int64_t i = 0; i < m.rows; i++) place[i] = i;
    band_shape best = band_in(&m, place);
    if (m.start[m.rows] / m.rows > stored_rows(&best) / 2) return best;

    const pool_mark scope = pool_open_scope(ctx);
    int64_t *other = places_in(ctx, narrow_band_order(ctx, graph_of(ctx, m)), m.rows);
    const band_shape ordered = other ? band_in(&m, other) : best;
    if (stored_rows(&ordered) < stored_rows(&best)) {
        for (int64_t i = 0; i < m.rows; i++) place[i] = other[i];
        best = band_in(&m, place);
    }
    pool_close_scope(ctx, scope);
    return best;
}

/* Of the largest entry in row i of R A C; zero for an empty row. */
static int exponent_of_row(const factors *f, const sparse_rows *m, int64_t i)
{
    double largest = 0;
    for (int64_t at = m->start[i]; at < m->start[i + 1]; at++) {
        const double complex a = f->row_scale[i] * value_at(m, at) * f->col_scale[m->column[at]];
        largest = fmax(largest, fmax(fabs(creal(a)), fabs(cimag(a))));
    }
    return largest > 0 ? ilogb(largest) : 0;
}

/* Brings each row's largest entry near 1, by powers of two so that nothing is rounded. Only R decides the pivots, but
 * the rows of a Hermitian matrix owe half their scale to its columns, so there C = R, by the sweeps of Ruiz (2001). */
static void balance(const factors *f, const sparse_rows *m, bool hermitian)
{
    const size_t bytes = (size_t)m->rows * sizeof(double);
    for (int64_t i = 0; i < m->rows; i++) f->row_scale[i] = f->col_scale[i] = 1;
    for (int sweep = 0; sweep < 12; sweep++) { /* each halves the exponents */
        for (int64_t i = 0; i < m->rows; i++)
            f->row_scale[i] = fmin(ldexp(f->row_scale[i], -exponent_of_row(f, m, i) / (hermitian ? 2 : 1)), 0x1p1000);
        if (!hermitian || memcmp(f->col_scale, f->row_scale, bytes) == 0) return;
        memcpy(f->col_scale, f->row_scale, bytes);
    }
}

static ritz_block take_on_host(ritz_context *ctx, ritz_type type, int64_t rows, int64_t cols)
{
    return (ritz_block){pool_take(ctx, HOST_MEMORY, cols, (size_t)rows * ritz_type_size(type)), rows, cols, rows, type};
}

/* In LAPACK's layouts. */
static ritz_block band_of(ritz_context *ctx, const factors *f, const sparse_rows *m)
{
    const band_shape *b = &f->band;
    const ritz_block band = take_on_host(ctx, m->values.type, f->cholesky ? b->below + 1 : stored_rows(b), b->n);
    if (failed(ctx)) return band;
    small_clear(band);
    for (int64_t i = 0; i < m->rows; i++)
        for (int64_t at = m->start[i]; at < m->start[i + 1]; at++) {
            const int64_t j = m->column[at], col = b->place[j], depth = b->place[i] - col;
            const int64_t diagonal = f->cholesky ? 0 : is_full(b) ? col : b->below + b->above;
            if (diagonal + depth >= 0)
                set_entry(band, diagonal + depth, col, f->row_scale[i] * value_at(m, at) * f->col_scale[j]);
        }
    return band;
}

/* False unless the pivots are well above rounding. Square roots hide a zero that LU would find exactly. */
static bool factorise_definite(ritz_context *ctx, const factors *f)
{
    if (failed(ctx)) return false;
    const int n = (int)f->band.n, kl = (int)f->band.below;
    const blas_frame threads = begin_lapack(ctx, kl);
    const int info = f->lu.type == RITZ_F64 ? LAPACKE_dpbtrf_work(LAPACK_COL_MAJOR, 'L', n, kl, f->lu.data, kl + 1)
                                            : LAPACKE_zpbtrf_work(LAPACK_COL_MAJOR, 'L', n, kl, f->lu.data, kl + 1);
    end_lapack(ctx, threads, "pbtrf", info < 0 ? info : 0);
    for (int64_t j = 0; j < n && !info; j++)
        if (!(creal(entry(f->lu, 0, j)) > 1e-6)) return false;
    return !info;
}

/* Returns the place of the first zero pivot, counting from 1; or zero. */
static int factorise(ritz_context *ctx, const factors *f)
{
    const int n = (int)f->band.n, kl = (int)f->band.below, ku = (int)f->band.above, ld = (int)f->lu.stride;
    const blas_frame threads = begin_lapack(ctx, is_full(&f->band) ? n : kl);
    int info;
    if (is_full(&f->band))
        info = f->lu.type == RITZ_F64 ? LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, n, n, f->lu.data, ld, f->pivots)
                                      : LAPACKE_zgetrf_work(LAPACK_COL_MAJOR, n, n, f->lu.data, ld, f->pivots);
    else
        info = f->lu.type == RITZ_F64 ? LAPACKE_dgbtrf_work(LAPACK_COL_MAJOR, n, n, kl, ku, f->lu.data, ld, f->pivots)
                                      : LAPACKE_zgbtrf_work(LAPACK_COL_MAJOR, n, n, kl, ku, f->lu.data, ld, f->pivots);
    end_lapack(ctx, threads, "gbtrf", info < 0 ? info : 0);
    return info > 0 ? info : 0;
}

/* These routines fail only for bad arguments. */
static void substitute(const factors *f, ritz_block x)
{
    const int n = (int)x.rows, k = (int)x.cols, kl = (int)f->band.below, ku = (int)f->band.above,
              ld = (int)f->lu.stride;
    const char op = f->adjoint ? 'C' : 'N';
    if (f->cholesky && x.type == RITZ_F64)
        LAPACKE_dpbtrs_work(LAPACK_COL_MAJOR, 'L', n, kl, k, f->lu.data, ld, x.data, n);
    else if (f->cholesky)
        LAPACKE_zpbtrs_work(LAPACK_COL_MAJOR, 'L', n, kl, k, f->lu.data, ld, x.data, n);
    else if (is_full(&f->band) && x.type == RITZ_F64)
        LAPACKE_dgetrs_work(LAPACK_COL_MAJOR, op, n, k, f->lu.data, ld, f->pivots, x.data, n);
    else if (is_full(&f->band))
        LAPACKE_zgetrs_work(LAPACK_COL_MAJOR, op, n, k, f->lu.data, ld, f->pivots, x.data, n);
    else if (x.type == RITZ_F64)
        LAPACKE_dgbtrs_work(LAPACK_COL_MAJOR, op, n, kl, ku, k, f->lu.data, ld, f->pivots, x.data, n);
    else
        LAPACKE_zgbtrs_work(LAPACK_COL_MAJOR, op, n, kl, ku, k, f->lu.data, ld, f->pivots, x.data, n);
}

/* b is replaced by the solution; x is workspace. */
static void solve(const factors *f, ritz_block b, ritz_block x)
{
    const double *before = f->adjoint ? f->col_scale : f->row_scale, *after = f->adjoint ? f->row_scale : f->col_scale;
    const int64_t *place = f->band.place;
    for (int64_t j = 0; j < b.cols; j++)
        for (int64_t i = 0; i < b.rows; i++) set_entry(x, place[i], j, before[i] * entry(b, i, j));
    substitute(f, x);
    for (int64_t j = 0; j < b.cols; j++)
        for (int64_t i = 0; i < b.rows; i++) set_entry(b, i, j, after[i] * entry(x, place[i], j));
}

/* LAPACK takes a band through one column at a time on one thread, so here the threads share out the columns. */
static void apply_inverse(const ritz_operator *A, ritz_block in, ritz_block out, const epilogue *then)
{
    (void)then;
    ritz_context *ctx = A->ctx;
    const factors *f = A->state;
    const ritz_block b = take_on_host(ctx, in.type, in.rows, in.cols),
                     x = take_on_host(ctx, f->lu.type, in.rows, in.cols);
    download_block(ctx, in, b);
    if (failed(ctx)) return;
    const blas_frame threads = begin_lapack(ctx, is_full(&f->band) ? in.rows : 1);
    if (is_full(&f->band)) {
        solve(f, b, x);
    } else {
#pragma omp parallel for num_threads(ctx->device.threads) if (in.cols > 1 && A->bytes > 1e5)
        for (int64_t j = 0; j < in.cols; j++) solve(f, column_of(b, j), column_of(x, j));
    }
    end_lapack(ctx, threads, "gbtrs", 0);
    upload_block(ctx, b, out);
}

static size_t inverse_workspace(const ritz_operator *A, ritz_type type, int64_t cols)
{
    const ritz_type solved_in = ((const factors *)A->state)->lu.type;
    return bytes_mad(1, pool_cost(A->ctx, HOST_MEMORY, cols, (size_t)A->rows * ritz_type_size(type)),
                     pool_cost(A->ctx, HOST_MEMORY, cols, (size_t)A->rows * ritz_type_size(solved_in)));
}

static ritz_operator *inverse_relative(const ritz_operator *A, relation kind)
{
    ritz_operator *relative = new_relative(A, kind, sizeof(factors));
    if (relative) ((factors *)relative->state)->adjoint ^= kind == ADJOINT;
    return relative;
}

static const operator_methods methods = {
    .apply = apply_inverse, .memory = inverse_workspace, .relative = inverse_relative};

bool can_invert(const ritz_operator *A)
{
    return A->rows == A->cols && A->rows <= INT32_MAX && knows_entries(A);
}

bool inverse_is_affordable(const ritz_operator *A)
{
    ritz_context *ctx = A->ctx;
    if (failed(ctx) || !can_invert(A)) return false;
    const pool *memory = &ctx->pool;
    const double room =
        0.5 * (double)(ctx->device.is_gpu ? memory->host_cap - memory->in_use[ON_HOST] : pool_room(ctx));
    const double n = (double)A->rows, parts = ritz_type_is_complex(A->type) ? 2 : 1;
    /* The entries, their transpose and their graph; a dozen vectors; and the pool's smallest pieces. */
    const double listing = (double)count_entries(A) * (32 + 16 * parts) + 96 * n + 32768;
    if (listing > room) return false;

    const pool_mark scope = pool_open_scope(ctx);
    const band_shape band = find_band(ctx, entries_of(A));
    pool_close_scope(ctx, scope);
    return !failed(ctx) && listing + 8 * parts * n * (double)stored_rows(&band) <= room &&
           parts * parts * operations(&band) <= 1e12;
}

static void refuse_singular(ritz_context *ctx, const band_shape *band, int64_t place)
{
    int64_t column = 0;
    while (band->place[column] != place) column++;
    fail(ctx, RITZ_INVALID_ARGUMENT,
         "A is singular: column %" PRId64 " (counting from 0) is zero, or depends on others", column);
}

/* False for a zero pivot. */
static bool make_factors(ritz_operator *inverse, sparse_rows m, bool may_be_singular)
{
    ritz_context *ctx = inverse->ctx;
    factors *f = inverse->state;
    f->band = find_band(ctx, m);
    own(inverse, f->band.place);
    f->pivots = own(inverse, pool_take(ctx, HOST_MEMORY, m.rows, sizeof *f->pivots));
    f->row_scale = own(inverse, pool_take(ctx, HOST_MEMORY, m.rows, sizeof *f->row_scale));
    f->col_scale = own(inverse, pool_take(ctx, HOST_MEMORY, m.rows, sizeof *f->col_scale));
    if (!f->band.place || failed(ctx)) return true;

    balance(f, &m, inverse->hermitian);
    f->cholesky = inverse->hermitian && !is_full(&f->band);
    if (f->cholesky) {
        f->lu = band_of(ctx, f, &m);
        f->cholesky = factorise_definite(ctx, f);
    }
    if (!f->cholesky) {
        pool_give(ctx, f->lu.data);
        f->lu = band_of(ctx, f, &m);
    }
    own(inverse, f->lu.data);
    inverse->bytes = (double)f->lu.rows * (double)f->lu.cols * (double)ritz_type_size(f->lu.type);
    const int zero_pivot = f->cholesky || failed(ctx) ? 0 : factorise(ctx, f);
    if (zero_pivot && !may_be_singular) refuse_singular(ctx, &f->band, zero_pivot - 1);
    return !zero_pivot;
}

ritz_operator *new_inverse(ritz_context *ctx, const ritz_operator *A, bool *singular)
{
    if (singular) *singular = false;
    if (!check_square(A) || !check_entries(A) || !REQUIRE(ctx, can_invert(A), "A has more rows than LAPACK can count"))
        return NULL;
    ritz_operator *inverse = new_operator(ctx,
                                          (ritz_operator){.methods = &methods,
                                                          .type = A->type,
                                                          .rows = A->rows,
                                                          .cols = A->rows,
                                                          .hermitian = A->hermitian,
                                                          .calls_back = true, /* the device's model misses the host */
                                                          .launches = 2,
                                                          .size = 1 / A->size,
                                                          .lacks[TWIN] = !has_twin(A)},
                                          sizeof(factors));
    const pool_mark scope = pool_open_scope(ctx);
    const bool regular = !inverse || make_factors(inverse, entries_of(A), singular != NULL);
    pool_close_scope(ctx, scope);
    if (singular) *singular = !regular;
    if (regular && !failed(ctx)) return inverse;
    let_go(inverse);
    return NULL;
}

ritz_status ritz_operator_inverse(ritz_operator *A, ritz_operator **result)
{
    if (!A) return refuse_operator(result);
    const bool fit = begin_operator(A->ctx, "operator_inverse", result);
    return end_operator(A->ctx, fit ? new_inverse(A->ctx, A, NULL) : NULL, result);
}

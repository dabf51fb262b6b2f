/* Matrices on the host: their memory, their conversions, and the operators made from them. */
#include "matrix/files/host_matrix.h"

#include <ritz/matrix.h>

#include <float.h>
#include <math.h>

ritz_matrix take_dense_matrix(ritz_context *ctx, ritz_type type, int64_t rows, int64_t cols)
{
    void *values = pool_take(ctx, HOST_MEMORY, cols, bytes_mad(rows, ritz_type_size(type), 0));
    return (ritz_matrix){.type = type, .rows = rows, .cols = cols, .values = values};
}

ritz_matrix take_sparse_matrix(ritz_context *ctx, ritz_type type, int64_t rows, int64_t cols, int64_t entries)
{
    ritz_matrix m = {.type = type, .rows = rows, .cols = cols};
    m.row_start = pool_take(ctx, HOST_MEMORY, rows + 1, sizeof *m.row_start);
    m.columns = pool_take(ctx, HOST_MEMORY, entries, sizeof *m.columns);
    m.values = pool_take(ctx, HOST_MEMORY, entries, ritz_type_size(type));
    return m;
}

ritz_matrix keep_matrix(ritz_context *ctx, ritz_matrix m)
{
    pool_keep(ctx, m.row_start);
    pool_keep(ctx, m.columns);
    pool_keep(ctx, m.values);
    return m;
}

void give_matrix(ritz_context *ctx, ritz_matrix m)
{
    pool_give(ctx, m.row_start);
    pool_give(ctx, m.columns);
    pool_give(ctx, m.values);
}

ritz_matrix dense_copy(ritz_context *ctx, const ritz_matrix *sparse)
{
    const ritz_matrix dense = take_dense_matrix(ctx, sparse->type, sparse->rows, sparse->cols);
    if (failed(ctx)) return dense;
    for (int64_t k = 0; k < stored_values(&dense); k++) set_value(&dense, k, (ritz_complex){0, 0});
    for (int64_t i = 0; i < sparse->rows; i++)
        for (int64_t k = sparse->row_start[i]; k < sparse->row_start[i + 1]; k++)
            add_value(&dense, i + sparse->columns[k] * dense.rows, get_value(sparse, k));
    return dense;
}

static bool is_scalar_type(ritz_type type)
{
    return type == RITZ_F64 || type == RITZ_C128 || type == RITZ_F32 || type == RITZ_C64;
}

static bool rows_follow_each_other(const ritz_matrix *m)
{
    for (int64_t i = 0; i < m->rows; i++)
        if (m->row_start[i + 1] < m->row_start[i]) return false;
    return m->row_start[0] == 0;
}

static bool columns_are_in_range(const ritz_matrix *m)
{
    for (int64_t k = 0; k < stored_values(m); k++)
        if (!m->columns || m->columns[k] < 0 || m->columns[k] >= m->cols) return false;
    return true;
}

bool check_host_matrix(ritz_context *ctx, const ritz_matrix *m)
{
    return REQUIRE(ctx, m, "the matrix is NULL") &&
           REQUIRE(ctx, is_scalar_type(m->type), "the matrix has the unknown type %d", (int)m->type) &&
           REQUIRE(ctx, m->rows > 0 && m->cols > 0 && (m->row_start || m->rows <= INT64_MAX / m->cols),
                   "a matrix cannot be %" PRId64 " x %" PRId64, m->rows, m->cols) &&
           REQUIRE(ctx, m->values || stored_values(m) == 0, "the matrix has no values") &&
           REQUIRE(ctx, !m->row_start || rows_follow_each_other(m), "row_start must begin at 0 and never fall") &&
           REQUIRE(ctx, !m->row_start || columns_are_in_range(m), "columns must lie from 0 to %" PRId64, m->cols - 1);
}

static entry_position position_of(const ritz_matrix *m, int64_t k)
{
    if (!m->row_start) return (entry_position){k % m->rows + 1, k / m->rows + 1};
    int64_t row = 1;
    while (m->row_start[row] <= k) row++;
    return (entry_position){row, m->columns[k] + 1};
}

entry_position first_not_finite(const ritz_matrix *m)
{
    for (int64_t k = 0; k < stored_values(m); k++) {
        const ritz_complex z = get_value(m, k);
        if (!isfinite(z.re) || !isfinite(z.im)) return position_of(m, k);
    }
    return (entry_position){0, 0};
}

/* Small entries may underflow beside large ones, but where all are that small the matrix would lose its digits. */
static void check_fits(ritz_context *ctx, const ritz_matrix *m, ritz_type type)
{
    const bool narrows = ritz_type_epsilon(type) > ritz_type_epsilon(m->type), real = !ritz_type_is_complex(type);
    bool any_nonzero = false, any_normal = false;
    for (int64_t k = 0; k < stored_values(m) && !failed(ctx); k++) {
        const ritz_complex z = get_value(m, k);
        const double size = fmax(fabs(z.re), fabs(z.im));
        const bool imaginary = real && z.im != 0, overflows = narrows && isinf((float)size);
        any_nonzero |= size > 0;
        any_normal |= size >= FLT_MIN;
        if (!imaginary && !overflows) continue;
        const entry_position at = position_of(m, k);
        fail(ctx, imaginary ? RITZ_INVALID_ARGUMENT : RITZ_NOT_FINITE, ENTRY_AT " %s", at.row, at.column,
             imaginary ? "has an imaginary part, where real numbers are needed" : "is too large for single precision");
    }
    if (narrows && any_nonzero && !any_normal)
        fail(ctx, RITZ_INVALID_ARGUMENT, "every entry is too small for single precision");
}

static void change_type(ritz_context *ctx, ritz_matrix *m, ritz_type type)
{
    check_fits(ctx, m, type);
    const ritz_matrix converted = take_dense_matrix(ctx, type, stored_values(m), 1);
    if (failed(ctx)) return;
    for (int64_t k = 0; k < converted.rows; k++) set_value(&converted, k, get_value(m, k));
    pool_give(ctx, m->values);
    m->values = pool_keep(ctx, converted.values);
    m->type = type;
}

ritz_status ritz_matrix_convert(ritz_context *ctx, ritz_matrix *matrix, ritz_type type)
{
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    begin_call(ctx, "convert");
    if (REQUIRE(ctx, is_scalar_type(type), "%d is not a type", (int)type) && check_host_matrix(ctx, matrix) &&
        type != matrix->type)
        change_type(ctx, matrix, type);
    return end_call(ctx);
}

static void make_dense(ritz_context *ctx, ritz_matrix *m)
{
    const ritz_matrix dense = dense_copy(ctx, m);
    if (failed(ctx)) return;
    give_matrix(ctx, *m);
    *m = keep_matrix(ctx, dense);
}

ritz_status ritz_matrix_densify(ritz_context *ctx, ritz_matrix *matrix)
{
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    begin_call(ctx, "densify");
    if (check_host_matrix(ctx, matrix) && matrix->row_start) make_dense(ctx, matrix);
    return end_call(ctx);
}

void ritz_matrix_destroy(ritz_context *ctx, ritz_matrix *matrix)
{
    if (!ctx || !matrix) return;
    begin_call(ctx, NULL);
    give_matrix(ctx, *matrix);
    *matrix = (ritz_matrix){0};
    end_call(ctx);
}

ritz_status ritz_operator_matrix(ritz_context *ctx, const ritz_matrix *matrix, ritz_operator **A)
{
    if (!matrix) return ritz_operator_csr(ctx, NULL, A);
    const ritz_matrix m = *matrix;
    if (!m.row_start) return ritz_operator_dense(ctx, (ritz_block){m.values, m.rows, m.cols, m.rows, m.type}, A);
    return ritz_operator_csr(ctx, &(ritz_csr){m.type, m.rows, m.cols, m.row_start, m.columns, m.values, false}, A);
}

/* Dense matrices, alone or as the blocks of a block diagonal. */
#include "matrix/dense.h"

#include "linalg/columnwise.h"
#include "linalg/entries.h"
#include "matrix/kernels/dense.h"
#include "runtime/feed.h"

#include <ritz/matrix.h>

#include <math.h>

enum {
    WIDEST_PACK = 16,
    FEW_COLUMNS = 3,  /* with more, BLAS is faster than reading the strips again from cache */
    MANY_STRIPS = 128 /* enough to share among threads without cutting them */
};

typedef struct dense_state {
    ritz_block transposed; /* none if the parts hold the entries */
    strip *strips;
    int64_t strip_count, widest;
} dense_state;

static ritz_block transposed_of(const ritz_operator *A)
{
    return ((const dense_state *)A->state)->transposed;
}

static int64_t block_count(const ritz_operator *A)
{
    return max64(A->part_count, 1);
}

static const ritz_operator *block_at(const ritz_operator *A, int64_t i)
{
    return A->part_count ? A->parts[i] : A;
}

/* Past this, a launch for each block would cost more than the products. */
static bool suits_blas(const ritz_operator *A, int64_t columns)
{
    const device *d = &A->ctx->device;
    const double rereading = A->bytes * (double)columns / d->bytes_per_second;
    return columns > FEW_COLUMNS && (block_count(A) == 1 || rereading > 4 * d->launch_seconds * (double)block_count(A));
}

void apply_dense(const ritz_operator *A, ritz_block in, ritz_block out, const epilogue *then)
{
    const dense_state *s = A->state;
    if (!suits_blas(A, in.cols) && s->strip_count * in.cols <= INT32_MAX) {
        const extent strips = {.format = ritz_type_name(A->type),
                               .rows = s->widest,
                               .columns = s->strip_count * in.cols,
                               .depth = STRIP_ROWS,
                               .uncut = s->strip_count >= MANY_STRIPS};
        RUN(A->ctx, dense_strip, strips, &(strip_args){s->strips, view_of(in), view_of(out), in.cols, then->finished});
        return;
    }
    for (int64_t i = 0, row = 0, col = 0; i < block_count(A); i++) {
        const ritz_operator *block = block_at(A, i);
        run_product(A->ctx, &(matrix_product){.type = A->type,
                                              .transpose = 'T',
                                              .m = block->rows,
                                              .n = in.cols,
                                              .k = block->cols,
                                              .alpha = 1,
                                              .a = view_of(transposed_of(block)),
                                              .b = view_of(ritz_rows(in, col, block->cols)),
                                              .c = view_of(ritz_rows(out, row, block->rows)),
                                              .count = 1});
        row += block->rows;
        col += block->cols;
    }
}

static void dense_diagonal(const ritz_operator *A, ritz_block d)
{
    const ritz_block t = transposed_of(A);
    RUN(A->ctx, dense_transpose, over(d), &(transpose_args){{t.data, t.stride + 1}, view_of(d)});
}

static ritz_block transposed_on_host(const ritz_operator *A)
{
    ritz_block t = transposed_of(A);
    t.data = (void *)host_view(A->ctx, t.data, t.stride * t.cols, ritz_type_size(t.type));
    return t;
}

static void dense_entries(const ritz_operator *A, entry_sink sink)
{
    const ritz_block t = transposed_on_host(A);
    for (int64_t i = 0; i < A->rows && !failed(A->ctx); i++)
        for (int64_t j = 0; j < A->cols; j++) put_entry(&sink, i, j, entry(t, j, i));
}

static ritz_operator *new_dense(ritz_context *ctx, ritz_block entries);

static ritz_operator *dense_relative(const ritz_operator *A, relation kind)
{
    const ritz_type type = relative_type(A, kind);
    const int64_t rows = kind == ADJOINT ? A->cols : A->rows, cols = kind == ADJOINT ? A->rows : A->cols;
    const ritz_block t = transposed_on_host(A);
    const ritz_block m = {pool_take(A->ctx, HOST_MEMORY, rows * cols, ritz_type_size(type)), rows, cols, rows, type};
    if (failed(A->ctx)) return NULL;
    for (int64_t j = 0; j < cols; j++)
        for (int64_t i = 0; i < rows; i++) set_entry(m, i, j, kind == ADJOINT ? conj(entry(t, i, j)) : entry(t, j, i));
    return new_dense(A->ctx, m);
}

static const operator_methods dense_methods = {
    .apply = apply_dense, .diagonal = dense_diagonal, .entries = dense_entries, .relative = dense_relative};

bool is_dense(const ritz_operator *A)
{
    return A->methods == &dense_methods;
}

static void cut_into_strips(ritz_operator *A)
{
    dense_state *s = A->state;
    for (int64_t i = 0; i < block_count(A); i++) s->strip_count += ceil_div(block_at(A, i)->rows, STRIP_ROWS);
    strip *strips = pool_take(A->ctx, HOST_MEMORY, s->strip_count, sizeof *strips), *next = strips;
    if (!strips) return;
    for (int64_t i = 0, row = 0, col = 0; i < block_count(A); i++) {
        const ritz_operator *block = block_at(A, i);
        for (int64_t r = 0; r < block->rows; r += STRIP_ROWS)
            *next++ = (strip){view_of(column_of(transposed_of(block), r)), min64(STRIP_ROWS, block->rows - r),
                              block->cols, row + r, col};
        s->widest = max64(s->widest, block->cols);
        row += block->rows;
        col += block->cols;
    }
    s->strips = own(A, device_copy(A->ctx, strips, s->strip_count, sizeof *strips));
}

ritz_operator *join_dense(ritz_context *ctx, ritz_operator description)
{
    description.launches = 1;
    ritz_operator *A = new_operator(ctx, description, sizeof(dense_state));
    if (A) cut_into_strips(A);
    return A;
}

/* Through a panel on the device, which takes entries from either memory and in any alignment. */
static void store_transposed(ritz_operator *A, ritz_block entries)
{
    ritz_context *ctx = A->ctx;
    const ritz_block padded = take_block(ctx, A->type, ceil_div(A->cols, WIDEST_PACK) * WIDEST_PACK, A->rows);
    const ritz_block t = ((dense_state *)A->state)->transposed = ritz_rows(padded, 0, A->cols);
    own(A, t.data);
    fill(ctx, 0, ritz_rows(padded, t.rows, padded.rows - t.rows));

    const int64_t fitting = (int64_t)(ctx->device.cache_bytes / ritz_type_size(A->type)) / A->rows;
    const ritz_block panel = take_block(ctx, A->type, A->rows, min64(A->cols, max64(WIDEST_PACK, fitting)));
    for (int64_t col = 0; col < A->cols && !failed(ctx); col += panel.cols) {
        const int64_t count = min64(panel.cols, A->cols - col);
        const ritz_block band = ritz_rows(t, col, count);
        upload_block(ctx, ritz_columns(entries, col, count), ritz_columns(panel, 0, count));
        RUN(ctx, dense_transpose, over(band), &(transpose_args){view_of(panel), view_of(band)});
    }
    pool_give(ctx, panel.data);
}

static void inspect_entries(ritz_operator *A)
{
    ritz_context *ctx = A->ctx;
    extent rows = over(transposed_of(A));
    rows.uncut = A->rows >= MANY_STRIPS;
    double *on_device = pool_take(ctx, DEVICE_MEMORY, A->rows, 2 * sizeof(double));
    double *norms = pool_take(ctx, HOST_MEMORY, A->rows, 2 * sizeof(double));
    RUN(ctx, dense_asymmetry, rows, &(asymmetry_args){view_of(transposed_of(A)), on_device, A->rows == A->cols});
    fetch(ctx, norms, on_device, (size_t)A->rows * 2 * sizeof(double));

    double size = 0, asymmetry = 0;
    for (int64_t i = 0; i < A->rows && !failed(ctx); i++) {
        if (!isfinite(norms[2 * i])) fail(ctx, RITZ_NOT_FINITE, "row %" PRId64 " holds NaN or Inf", i);
        size = hypot(size, norms[2 * i]);
        asymmetry =
            norms[2 * i + 1] > row_asymmetry(A->type) * norms[2 * i] ? INFINITY : hypot(asymmetry, norms[2 * i + 1]);
        A->lacks[TWIN] |= !suits_single(norms[2 * i]);
    }
    if (size > 0) A->size = size / sqrt((double)A->rows);
    A->hermitian = A->rows == A->cols && asymmetry <= ROUNDING_ASYMMETRY * ritz_type_epsilon(A->type) * size;
}

static ritz_operator *new_dense(ritz_context *ctx, ritz_block entries)
{
    const double bytes = (double)entries.rows * (double)entries.cols * (double)ritz_type_size(entries.type);
    ritz_operator *A = new_operator(ctx,
                                    (ritz_operator){.methods = &dense_methods,
                                                    .type = entries.type,
                                                    .rows = entries.rows,
                                                    .cols = entries.cols,
                                                    .capturable = true,
                                                    .bytes = bytes,
                                                    .launches = 1},
                                    sizeof(dense_state));
    if (!A) return NULL;
    store_transposed(A, entries);
    inspect_entries(A);
    cut_into_strips(A);
    return A;
}

ritz_status ritz_operator_dense(ritz_context *ctx, ritz_block entries, ritz_operator **result)
{
    if (!ctx) return refuse_operator(result);
    const bool fit = begin_operator(ctx, "operator_dense", result) && check_layout(ctx, "the matrix", &entries);
    return end_operator(ctx, fit ? new_dense(ctx, entries) : NULL, result);
}

ritz_status ritz_operator_dense_view(ritz_context *ctx, ritz_block entries, bool transposed, ritz_operator **result)
{
    if (!ctx) return refuse_operator(result);
    const bool fit = begin_operator(ctx, "operator_dense_view", result) && check_block(ctx, "the matrix", &entries);
    if (fit && transposed) {
        const ritz_block t = take_block(ctx, entries.type, entries.cols, entries.rows);
        RUN(ctx, dense_transpose, over(t), &(transpose_args){view_of(entries), view_of(t)});
        entries = t;
    }
    return end_operator(ctx, fit ? new_dense(ctx, entries) : NULL, result);
}

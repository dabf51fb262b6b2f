/* Dense matrices, alone or as the blocks of a block diagonal. A copy is stored by rows, and a view as it lies. */
#include "matrix/dense.h"

#include "linalg/columnwise.h"
#include "linalg/convert.h"
#include "linalg/entries.h"
#include "linalg/kernels/slices.h"
#include "matrix/kernels/dense.h"
#include "runtime/feed.h"

#include <ritz/matrix.h>

#include <math.h>

enum {
    WIDEST_PACK = 16,
    FEW_COLUMNS = 3,   /* with more, BLAS is faster than reading the strips again from cache */
    MANY_STRIPS = 128, /* enough to share among threads without cutting them */
    NARROWEST_PANEL = 64,
    PANEL_THREADS = 1 << 18, /* rows of all the panels together, which fill a GPU */
    FLATTEST = 64            /* columns for each row; beyond that, panels are too short to fill it */
};

typedef struct dense_layout {
    ritz_block stored; /* none if the parts hold the entries */
    bool by_rows;      /* the matrix is the transpose of stored */
    bool conjugated;
    bool is_view;
} dense_layout;

typedef struct dense_state {
    dense_layout layout;
    strip *strips; /* if it is stored by rows */
    int64_t strip_count, widest;
} dense_state;

static dense_layout layout_of(const ritz_operator *A)
{
    return ((const dense_state *)A->state)->layout;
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
    const dense_state *s = A->state;
    if (s->strips ? s->strip_count * columns > INT32_MAX : A->cols / FLATTEST > A->rows) return true;
    const double rereading = A->bytes * (double)columns / d->bytes_per_second;
    return columns > FEW_COLUMNS && (block_count(A) == 1 || rereading > 4 * d->launch_seconds * (double)block_count(A));
}

static void apply_by_blas(const ritz_operator *A, ritz_block in, ritz_block out)
{
    for (int64_t i = 0, row = 0, col = 0; i < block_count(A); i++) {
        const ritz_operator *block = block_at(A, i);
        run_product(A->ctx, &(matrix_product){.type = A->type,
                                              .transpose = layout_of(block).by_rows ? 'T' : 'N',
                                              .m = block->rows,
                                              .n = in.cols,
                                              .k = block->cols,
                                              .alpha = 1,
                                              .a = view_of(layout_of(block).stored),
                                              .b = view_of(ritz_rows(in, col, block->cols)),
                                              .c = view_of(ritz_rows(out, row, block->rows)),
                                              .count = 1});
        row += block->rows;
        col += block->cols;
    }
}

static void apply_by_strips(const ritz_operator *A, ritz_block in, ritz_block out, const int32_t *finished)
{
    const dense_state *s = A->state;
    const extent strips = {.format = ritz_type_name(A->type),
                           .rows = s->widest,
                           .columns = s->strip_count * in.cols,
                           .depth = STRIP_ROWS,
                           .uncut = s->strip_count >= MANY_STRIPS};
    RUN(A->ctx, dense_strip, strips, &(strip_args){s->strips, view_of(in), view_of(out), in.cols, finished});
}

static int64_t panel_width(const ritz_operator *A)
{
    return ceil_div(ceil_div(A->cols, ceil_div(PANEL_THREADS, A->rows)), NARROWEST_PANEL) * NARROWEST_PANEL;
}

static int64_t panel_count(const ritz_operator *A)
{
    return ceil_div(A->cols, panel_width(A));
}

static void apply_by_panels(const ritz_operator *A, ritz_block in, ritz_block out)
{
    ritz_context *ctx = A->ctx;
    const int64_t width = panel_width(A), panels = panel_count(A);
    const ritz_block partial = panels > 1 ? take_block(ctx, A->type, A->rows, panels * in.cols) : out;
    extent rows = over_deep(partial, width);
    rows.uncut = !ctx->device.is_gpu && panels >= 32; /* whole columns suit the prefetcher */
    RUN(ctx, dense_panel, rows,
        &(panel_args){view_of(layout_of(A).stored), view_of(in), view_of(partial), A->cols, width, panels});
    if (panels > 1)
        RUN(ctx, batch_sum_slices, over_deep(out, panels),
            &(sum_slices_args){{view_of(partial), partial.stride}, {view_of(out), out.stride}, 1, panels});
}

void apply_dense(const ritz_operator *A, ritz_block in, ritz_block out, const epilogue *then)
{
    if (suits_blas(A, in.cols))
        apply_by_blas(A, in, out);
    else if (((const dense_state *)A->state)->strips)
        apply_by_strips(A, in, out, then->finished);
    else
        apply_by_panels(A, in, out);
}

static ritz_block conjugate_into(ritz_context *ctx, ritz_block x, ritz_block y)
{
    RUN(ctx, dense_conjugate, over(x), &(transpose_args){view_of(x), view_of(y)});
    return y;
}

/* conj(M) x = conj(M conj(x)), which BLAS has no other way to form. */
static void apply_matrix(const ritz_operator *A, ritz_block in, ritz_block out, const epilogue *then)
{
    if (!layout_of(A).conjugated) {
        apply_dense(A, in, out, then);
        return;
    }
    const epilogue every_column = plainly(NULL);
    apply_dense(A, conjugate_into(A->ctx, in, take_block(A->ctx, in.type, in.rows, in.cols)), out, &every_column);
    conjugate_into(A->ctx, out, out);
}

static size_t dense_memory(const ritz_operator *A, ritz_type type, int64_t cols)
{
    const dense_layout l = layout_of(A);
    const bool has_partial = !l.by_rows && panel_count(A) > 1;
    return bytes_mad(l.conjugated, block_memory(A->ctx, type, A->cols, cols),
                     has_partial ? block_memory(A->ctx, type, A->rows, panel_count(A) * min64(cols, FEW_COLUMNS)) : 0);
}

static void dense_diagonal(const ritz_operator *A, ritz_block d)
{
    const dense_layout l = layout_of(A);
    RUN(A->ctx, dense_transpose, over(d), &(transpose_args){{l.stored.data, l.stored.stride + 1}, view_of(d)});
    if (l.conjugated) conjugate_into(A->ctx, d, d);
}

static void dense_entries(const ritz_operator *A, entry_sink sink)
{
    const dense_layout l = layout_of(A);
    ritz_block m = l.stored;
    m.data = (void *)host_view(A->ctx, m.data, m.stride * (m.cols - 1) + m.rows, ritz_type_size(m.type));
    for (int64_t j = 0; j < m.cols && !failed(A->ctx); j++)
        for (int64_t i = 0; i < m.rows; i++)
            put_entry(&sink, l.by_rows ? j : i, l.by_rows ? i : j,
                      l.conjugated ? conj(entry(m, i, j)) : entry(m, i, j));
}

static ritz_operator *dense_relative(const ritz_operator *A, relation kind);

static const operator_methods dense_methods = {.apply = apply_matrix,
                                               .diagonal = dense_diagonal,
                                               .memory = dense_memory,
                                               .entries = dense_entries,
                                               .relative = dense_relative};

bool is_dense(const ritz_operator *A)
{
    return A->methods == &dense_methods && layout_of(A).by_rows && !layout_of(A).conjugated;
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
            *next++ = (strip){view_of(column_of(layout_of(block).stored, r)), min64(STRIP_ROWS, block->rows - r),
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

/* Norms of rows tell whether the entries are finite and suit floats, and, if it compares, whether A is Hermitian. */
static void inspect_entries(ritz_operator *A, bool compares)
{
    ritz_context *ctx = A->ctx;
    const dense_layout l = layout_of(A);
    /* The CPU's parts are short enough for neighbouring rows to share what they read across the layout. */
    const extent rows = {.format = ritz_type_name(A->type),
                         .rows = A->cols,
                         .columns = A->rows,
                         .uncut = ctx->device.is_gpu && A->rows >= MANY_STRIPS};
    double *on_device = pool_take(ctx, DEVICE_MEMORY, A->rows, 2 * sizeof(double));
    double *norms = pool_take(ctx, HOST_MEMORY, A->rows, 2 * sizeof(double));
    RUN(ctx, dense_asymmetry, rows, &(asymmetry_args){view_of(l.stored), l.by_rows, on_device, compares});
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
    A->hermitian = compares && asymmetry <= ROUNDING_ASYMMETRY * ritz_type_epsilon(A->type) * size;
}

/* Unless it is borrowed, the operator comes to own the stored block. */
static ritz_operator *new_dense(ritz_context *ctx, dense_layout l, bool borrowed)
{
    const ritz_block m = l.stored;
    ritz_operator *A =
        new_operator(ctx,
                     (ritz_operator){.methods = &dense_methods,
                                     .type = m.type,
                                     .rows = l.by_rows ? m.cols : m.rows,
                                     .cols = l.by_rows ? m.rows : m.cols,
                                     .capturable = true,
                                     .bytes = (double)m.rows * (double)m.cols * (double)ritz_type_size(m.type),
                                     .launches = 1 + !l.by_rows + 2 * l.conjugated},
                     sizeof(dense_state));
    if (!A) return NULL;
    ((dense_state *)A->state)->layout = l;
    if (!borrowed) own(A, m.data);
    if (l.by_rows) cut_into_strips(A);
    return A;
}

static ritz_operator *inspected(ritz_operator *A, bool may_be_hermitian)
{
    if (A) inspect_entries(A, may_be_hermitian && A->rows == A->cols);
    return A;
}

/* Each column starts on a whole pack. */
static ritz_block take_storage(ritz_context *ctx, ritz_type type, int64_t rows, int64_t cols)
{
    return ritz_rows(take_block(ctx, type, ceil_div(rows, WIDEST_PACK) * WIDEST_PACK, cols), 0, rows);
}

/* The transpose, through a buffer on the device, which takes entries from either memory and in any alignment. */
static dense_layout copy_by_rows(ritz_context *ctx, ritz_block entries)
{
    if (!entries.rows || !entries.cols) return (dense_layout){.stored = entries};
    const ritz_block t = take_storage(ctx, entries.type, entries.cols, entries.rows);
    const int64_t fitting = (int64_t)(ctx->device.cache_bytes / ritz_type_size(t.type)) / entries.rows;
    const ritz_block buffer = take_block(ctx, t.type, entries.rows, min64(entries.cols, max64(WIDEST_PACK, fitting)));
    for (int64_t col = 0; col < entries.cols && !failed(ctx); col += buffer.cols) {
        const int64_t count = min64(buffer.cols, entries.cols - col);
        const ritz_block band = ritz_rows(t, col, count);
        upload_block(ctx, ritz_columns(entries, col, count), ritz_columns(buffer, 0, count));
        RUN(ctx, dense_transpose, over(band), &(transpose_args){view_of(buffer), view_of(band)});
    }
    pool_give(ctx, buffer.data);
    return (dense_layout){.stored = t, .by_rows = true};
}

/* That of a view reads the same entries the other way. That of a copy is stored by rows again, so that it can join
 * others in a block diagonal. */
static ritz_operator *dense_adjoint(const ritz_operator *A)
{
    dense_layout l = layout_of(A);
    const bool is_complex = ritz_type_is_complex(A->type);
    if (l.is_view) {
        l.by_rows = !l.by_rows;
        l.conjugated = is_complex && !l.conjugated;
    } else {
        l = copy_by_rows(A->ctx, l.stored);
        if (is_complex) conjugate_into(A->ctx, l.stored, l.stored);
    }
    return inspected(new_dense(A->ctx, l, l.is_view), false);
}

static ritz_operator *dense_twin(const ritz_operator *A)
{
    dense_layout l = layout_of(A);
    l.stored = take_storage(A->ctx, single_type(A->type), l.stored.rows, l.stored.cols);
    convert(A->ctx, layout_of(A).stored, l.stored);
    ritz_operator *twin = new_dense(A->ctx, l, false);
    if (twin) twin->size = A->size;
    return twin;
}

static ritz_operator *dense_relative(const ritz_operator *A, relation kind)
{
    return kind == ADJOINT ? dense_adjoint(A) : dense_twin(A);
}

ritz_status ritz_operator_dense(ritz_context *ctx, ritz_block entries, ritz_operator **result)
{
    if (!ctx) return refuse_operator(result);
    const bool fit = begin_operator(ctx, "operator_dense", result) && check_layout(ctx, "the matrix", &entries);
    return end_operator(ctx, fit ? inspected(new_dense(ctx, copy_by_rows(ctx, entries), false), true) : NULL, result);
}

ritz_status ritz_operator_dense_view(ritz_context *ctx, ritz_block entries, bool transposed, ritz_operator **result)
{
    if (!ctx) return refuse_operator(result);
    const bool fit = begin_operator(ctx, "operator_dense_view", result) && check_block(ctx, "the matrix", &entries);
    const dense_layout l = {.stored = entries, .by_rows = transposed, .is_view = true};
    return end_operator(ctx, fit ? inspected(new_dense(ctx, l, true), true) : NULL, result);
}

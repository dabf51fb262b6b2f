#include "support/device.h"

typedef struct owned_block {
    ritz_context *ctx;
    ritz_block block;
} owned_block;

static void release_block(void *thing)
{
    const owned_block *owned = thing;
    ritz_block_destroy(owned->ctx, owned->block);
}

ritz_block new_block(fixture *f, ritz_type type, int64_t rows, int64_t cols)
{
    owned_block *owned = scratch(1, sizeof *owned);
    owned->ctx = f->ctx;
    EXPECT_OK(ritz_block_create(f->ctx, type, rows, cols, &owned->block));
    own(owned, release_block);
    return owned->block;
}

ritz_block upload(fixture *f, matrix a)
{
    const ritz_block x = new_block(f, a.type, a.rows, a.cols);
    EXPECT_OK(ritz_upload(f->ctx, packed(a), x));
    return x;
}

static ritz_status try_download(ritz_context *ctx, ritz_block x, matrix *a)
{
    void *array = scratch(x.rows * x.cols, ritz_type_size(x.type));
    const ritz_status status = ritz_download(ctx, x, array);
    *a = unpacked(x.type, x.rows, x.cols, array);
    return status;
}

matrix download(fixture *f, ritz_block x)
{
    matrix a;
    EXPECT_OK(try_download(f->ctx, x, &a));
    return a;
}

/* Each frame has its own value, so that copying one onto another shows too. */
window upload_window(fixture *f, matrix a, int64_t margin)
{
    const int64_t side = margin > 0;
    const double frame = (double)random_integer(1 << 22, 1 << 23);
    const matrix framed = filled(a.type, a.rows + 2 * margin, a.cols + 2 * side, frame);
    paste(a, framed, margin, side);
    const ritz_block whole = upload(f, framed);
    return (window){ritz_columns(ritz_rows(whole, margin, a.rows), side, a.cols), whole, margin, frame};
}

matrix download_window(fixture *f, window w)
{
    const matrix framed = download(f, w.whole);
    if (w.margin == 0) return framed;

    const matrix a = filled(framed.type, w.view.rows, w.view.cols, 0);
    for (int64_t j = -1; j <= a.cols; j++)
        for (int64_t i = -w.margin; i < a.rows + w.margin; i++) {
            const number value = AT(framed, i + w.margin, j + 1);
            if (i >= 0 && i < a.rows && j >= 0 && j < a.cols)
                AT(a, i, j) = value;
            else
                EXPECT(value == w.frame);
        }
    return a;
}

static void release_operator(void *A)
{
    ritz_operator_destroy(A);
}

ritz_operator *own_operator(ritz_status status, ritz_operator **A)
{
    EXPECT_OK(status);
    return own(*A, release_operator);
}

ritz_operator *dense_operator(fixture *f, matrix a)
{
    ritz_operator *A;
    return own_operator(ritz_operator_dense(f->ctx, (ritz_block){packed(a), a.rows, a.cols, 0, a.type}, &A), &A);
}

ritz_operator *csr_operator(fixture *f, sparse a)
{
    const ritz_csr entries = to_csr(a, false);
    ritz_operator *A;
    return own_operator(ritz_operator_csr(f->ctx, &entries, &A), &A);
}

static const void *upload_array(fixture *f, const void *host, ritz_type type, int64_t count)
{
    if (!host) return NULL;
    const ritz_block x = new_block(f, type, count, 1);
    EXPECT_OK(ritz_upload(f->ctx, host, x));
    return x.data;
}

ritz_csr upload_csr(fixture *f, ritz_csr host, int64_t count)
{
    const ritz_type as_wide = host.int32_indices ? RITZ_F32 : RITZ_F64;
    ritz_csr m = host;
    m.row_start = upload_array(f, host.row_start, as_wide, host.rows < 0 ? 0 : host.rows + 1);
    m.columns = upload_array(f, host.columns, as_wide, count);
    m.values = upload_array(f, host.values, host.type, count);
    return m;
}

ritz_operator *dense_view(fixture *f, matrix a, bool transposed, int64_t margin)
{
    const matrix stored = transposed ? filled(a.type, a.cols, a.rows, 0) : a;
    for (int64_t j = 0; transposed && j < a.cols; j++)
        for (int64_t i = 0; i < a.rows; i++) AT(stored, j, i) = AT(a, i, j);
    ritz_operator *A;
    return own_operator(ritz_operator_dense_view(f->ctx, upload_window(f, stored, margin).view, transposed, &A), &A);
}

ritz_operator *csr_view(fixture *f, sparse a, bool int32_indices)
{
    const ritz_csr entries = upload_csr(f, to_csr(a, int32_indices), a.count);
    ritz_operator *A;
    return own_operator(ritz_operator_csr_view(f->ctx, &entries, &A), &A);
}

ritz_operator *shift_of(ritz_operator *A, number sigma)
{
    ritz_operator *C;
    return own_operator(ritz_operator_shift(A, to_ritz(sigma), &C), &C);
}

ritz_operator *sum_of(number alpha, ritz_operator *A, number beta, ritz_operator *B)
{
    ritz_operator *C;
    return own_operator(ritz_operator_sum(to_ritz(alpha), A, to_ritz(beta), B, &C), &C);
}

ritz_operator *product_of(ritz_operator *A, ritz_operator *B)
{
    ritz_operator *C;
    return own_operator(ritz_operator_product(A, B, &C), &C);
}

ritz_operator *block_diagonal_of(ritz_operator *const *parts, int64_t count)
{
    ritz_operator *A;
    return own_operator(ritz_operator_block_diagonal(parts, count, &A), &A);
}

ritz_operator *jacobi_of(ritz_operator *A)
{
    ritz_operator *M;
    return own_operator(ritz_operator_jacobi(A, &M), &M);
}

matrix applied(fixture *f, ritz_operator *A, matrix x, int64_t margin)
{
    const window in = upload_window(f, x, margin);
    const window out = upload_window(f, filled(x.type, ritz_operator_describe(A).rows, x.cols, NAN), 3 * margin);
    EXPECT_OK(ritz_apply(A, in.view, out.view));
    EXPECT(same_bits(download_window(f, in), x));
    return download_window(f, out);
}

/* The entries of x have random signs, so rounding errors stay far below the worst case, which grows with a row's
 * length. */
void expect_applies_as(fixture *f, ritz_operator *A, sparse a)
{
    const ritz_operator_info info = ritz_operator_describe(A);
    EXPECT_EQUAL(info.rows, a.rows);
    EXPECT_EQUAL(info.cols, a.cols);
    const double tolerance = 16 * f->eps * largest_row_sum(a);

    static const struct {
        int64_t cols, margin;
    } layouts[] = {{1, 0}, {1, 1}, {2, 0}, {5, 1}, {17, 0}};
    const ritz_type types[] = {ritz_type_complex(info.type), info.type};
    for (int t = 0; t < (types[0] == types[1] ? 1 : 2); t++)
        for (int64_t l = 0; l < COUNT(layouts); l++) {
            label("%" PRId64 " x %" PRId64 " operator, %" PRId64 " columns of %s, margin %" PRId64, a.rows, a.cols,
                  layouts[l].cols, ritz_type_name(types[t]), layouts[l].margin);
            const size_t mark = ownership_mark();
            const matrix x = random_matrix(types[t], a.cols, layouts[l].cols);
            EXPECT_CLOSE(applied(f, A, x, layouts[l].margin), sparse_product(a, x), tolerance);
            release_since(mark);
        }
}

/* The part of a probe's work that is done on the host. */
static ritz_status inspect(probe *p, ritz_block in, ritz_block out)
{
    matrix x, y;
    ritz_status status = try_download(p->ctx, in, &x);
    if (status == RITZ_OK) status = try_download(p->ctx, out, &y);
    if (status != RITZ_OK) return status;

    p->saw_non_finite |= !all_finite(x);
    for (int64_t j = 0; j < y.cols; j++) {
        const double noise = p->noise * column_norm(x, j);
        for (int64_t i = 0; noise > 0 && i < y.rows; i++) AT(y, i, j) += noise * random_number(y.type);
        if (p->first_nan_call && p->calls >= p->first_nan_call) AT(y, 17, j) = NAN;
    }
    return ritz_upload(p->ctx, packed(y), out);
}

static int apply_probe(void *user, ritz_block in, ritz_block out, const ritz_apply_info *info)
{
    (void)info;
    probe *p = user;
    p->calls++;
    p->columns += in.cols;
    if (p->first_failed_call && p->calls >= p->first_failed_call) return -1;

    ritz_status status = ritz_apply(p->inner, in, out);
    if (status == RITZ_OK && (p->watchful || p->noise > 0 || p->first_nan_call)) {
        const size_t mark = ownership_mark();
        status = inspect(p, in, out);
        release_since(mark);
    }
    return (int)status;
}

ritz_operator *probe_operator(fixture *f, probe *p)
{
    const ritz_operator_info inner = ritz_operator_describe(p->inner);
    const ritz_callback callback = {.apply = apply_probe,
                                    .user = p,
                                    .type = inner.type,
                                    .rows = inner.rows,
                                    .cols = inner.cols,
                                    .hermitian = inner.hermitian,
                                    .capturable = p->capturable};
    p->ctx = f->ctx;
    ritz_operator *A;
    return own_operator(ritz_operator_callback(f->ctx, &callback, &A), &A);
}

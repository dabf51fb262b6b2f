#include "linalg/factorizations.h"

#include <lapacke.h>

ritz_block small_adjoint(ritz_context *ctx, ritz_block m)
{
    const ritz_block adjoint = take_small(ctx, m.type, m.cols, m.rows);
    for (int64_t j = 0; j < m.cols && !failed(ctx); j++)
        for (int64_t i = 0; i < m.rows; i++) set_entry(adjoint, j, i, conj(entry(m, i, j)));
    return adjoint;
}

small_svd singular_triplets(ritz_context *ctx, ritz_block m)
{
    const int64_t count = min64(m.rows, m.cols);
    small_svd svd = {.left = take_small(ctx, m.type, m.rows, count),
                     .values = take_small(ctx, RITZ_F64, count, 1).data};
    const ritz_block rows = take_small(ctx, m.type, count, m.cols);
    if (failed(ctx)) return svd;
    const int height = (int)m.rows, width = (int)m.cols, ld = (int)m.stride;
    const blas_frame threads = begin_lapack(ctx, count);
    const int info = m.type == RITZ_F64 ? LAPACKE_dgesdd(LAPACK_COL_MAJOR, 'S', height, width, m.data, ld, svd.values,
                                                         svd.left.data, height, rows.data, (int)count)
                                        : LAPACKE_zgesdd(LAPACK_COL_MAJOR, 'S', height, width, m.data, ld, svd.values,
                                                         svd.left.data, height, rows.data, (int)count);
    end_lapack(ctx, threads, "gesdd", info);
    svd.right = small_adjoint(ctx, rows);
    pool_give(ctx, rows.data);
    return svd;
}

bool definite_eigenpairs(ritz_context *ctx, ritz_block a, ritz_block b, double *values)
{
    if (failed(ctx)) return true;
    mirror_upper_triangle(a);
    mirror_upper_triangle(b);
    const int n = (int)a.rows, lda = (int)a.stride, ldb = (int)b.stride;
    const blas_frame threads = begin_lapack(ctx, n);
    const int info = a.type == RITZ_F64
                         ? LAPACKE_dsygvd(LAPACK_COL_MAJOR, 1, 'V', 'L', n, a.data, lda, b.data, ldb, values)
                         : LAPACKE_zhegvd(LAPACK_COL_MAJOR, 1, 'V', 'L', n, a.data, lda, b.data, ldb, values);
    end_lapack(ctx, threads, "hegvd", info > n ? 0 : info);
    return info <= n;
}

ritz_block small_qr(ritz_context *ctx, ritz_block m)
{
    const ritz_block r = take_small(ctx, m.type, m.rows, m.cols);
    void *tau = take_small(ctx, m.type, m.cols, 1).data;
    if (failed(ctx)) return r;
    const int n = (int)m.rows, ld = (int)m.stride;
    const blas_frame threads = begin_lapack(ctx, n);
    const bool real = m.type == RITZ_F64;
    int info = real ? LAPACKE_dgeqrf(LAPACK_COL_MAJOR, n, n, m.data, ld, tau)
                    : LAPACKE_zgeqrf(LAPACK_COL_MAJOR, n, n, m.data, ld, tau);
    for (int64_t j = 0; j < n; j++) small_copy(column_of(m, j), ritz_rows(column_of(r, j), 0, j + 1));
    if (!info)
        info = real ? LAPACKE_dorgqr(LAPACK_COL_MAJOR, n, n, n, m.data, ld, tau)
                    : LAPACKE_zungqr(LAPACK_COL_MAJOR, n, n, n, m.data, ld, tau);
    end_lapack(ctx, threads, "geqrf", info);
    return r;
}

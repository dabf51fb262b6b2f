#include "linalg/small.h"

#include "runtime/feed.h"

#include <lapacke.h>
#include <math.h>

#include <string.h>

static ritz_type in_double(ritz_type type)
{
    return ritz_type_is_complex(type) ? RITZ_C128 : RITZ_F64;
}

/* Sizes change from step to step; in powers of two, a few pieces of the pool serve them all. */
static int64_t room_for(ritz_type type, int64_t rows, int64_t cols)
{
    const size_t bytes = bytes_mad(bytes_mad((size_t)rows, (size_t)cols, 0), ritz_type_size(type), 0);
    size_t room = 4096;
    while (room < bytes && room < (size_t)1 << 20) room *= 2;
    return (int64_t)(room < bytes ? bytes : room);
}

static ritz_block take_packed(ritz_context *ctx, memory_kind kind, ritz_type type, int64_t rows, int64_t cols)
{
    return (ritz_block){pool_take(ctx, kind, room_for(type, rows, cols), 1), rows, cols, max64(rows, 1), type};
}

ritz_block take_small(ritz_context *ctx, ritz_type type, int64_t rows, int64_t cols)
{
    const ritz_block m = take_packed(ctx, HOST_MEMORY, in_double(type), rows, cols);
    if (m.data) small_clear(m);
    return m;
}

size_t small_memory(const ritz_context *ctx, ritz_type type, int64_t rows, int64_t cols)
{
    return pool_cost(ctx, DEVICE_MEMORY, room_for(in_double(type), rows, cols), 1);
}

void small_copy(ritz_block x, ritz_block y)
{
    for (int64_t j = 0; j < y.cols; j++)
        for (int64_t i = 0; i < y.rows; i++) set_entry(y, i, j, entry(x, i, j));
}

void small_clear(ritz_block m)
{
    for (int64_t j = 0; j < m.cols; j++) memset(column_of(m, j).data, 0, (size_t)m.rows * ritz_type_size(m.type));
}

bool small_is_finite(ritz_block m)
{
    for (int64_t j = 0; j < m.cols; j++)
        for (int64_t i = 0; i < m.rows; i++)
            if (!isfinite(creal(entry(m, i, j))) || !isfinite(cimag(entry(m, i, j)))) return false;
    return true;
}

ritz_block small_to_device(ritz_context *ctx, ritz_block m, ritz_type type)
{
    const ritz_block on_device = take_packed(ctx, DEVICE_MEMORY, type, m.rows, m.cols);
    const ritz_block staged = take_packed(ctx, HOST_MEMORY, type, m.rows, m.cols);
    if (!failed(ctx)) small_copy(m, staged);
    upload_block(ctx, staged, on_device);
    pool_give(ctx, staged.data);
    return on_device;
}

ritz_block take_small_on_device(ritz_context *ctx, ritz_type type, int64_t rows, int64_t cols)
{
    return take_packed(ctx, DEVICE_MEMORY, type, rows, cols);
}

ritz_block small_from_device(ritz_context *ctx, ritz_block m)
{
    const ritz_block on_host = take_small(ctx, m.type, m.rows, m.cols);
    const ritz_block staged = take_packed(ctx, HOST_MEMORY, m.type, m.rows, m.cols);
    const size_t bytes = (size_t)(m.rows * m.cols) * ritz_type_size(m.type);
    if (m.stride == m.rows && bytes % sizeof(uint64_t) == 0)
        fetch(ctx, staged.data, m.data, bytes);
    else
        download_block(ctx, m, staged);
    if (!failed(ctx)) small_copy(staged, on_host);
    pool_give(ctx, staged.data);
    return on_host;
}

static int threads_for(const ritz_context *ctx, int64_t order)
{
    return order < 256 ? 1 : ctx->device.threads;
}

ritz_block small_product(ritz_context *ctx, ritz_block a, ritz_block b)
{
    const ritz_block c = take_small(ctx, a.type, a.rows, b.cols);
    if (!failed(ctx))
        cpu_multiply(&(device){.threads = threads_for(ctx, a.rows)}, &(matrix_product){.type = a.type,
                                                                                       .transpose = 'N',
                                                                                       .m = c.rows,
                                                                                       .n = c.cols,
                                                                                       .k = a.cols,
                                                                                       .alpha = 1,
                                                                                       .a = view_of(a),
                                                                                       .b = view_of(b),
                                                                                       .c = view_of(c),
                                                                                       .count = 1});
    return c;
}

blas_frame begin_lapack(const ritz_context *ctx, int64_t order)
{
    return begin_blas(threads_for(ctx, order), 1);
}

void end_lapack(ritz_context *ctx, blas_frame threads, const char *routine, int info)
{
    end_blas(threads);
    if (info == LAPACK_WORK_MEMORY_ERROR) fail(ctx, RITZ_OUT_OF_MEMORY, "out of memory on the host, in %s", routine);
    if (info) fail(ctx, RITZ_LAPACK_FAILED, "LAPACK's %s failed with info = %d", routine, info);
}

void mirror_upper_triangle(ritz_block m)
{
    for (int64_t j = 0; j < m.cols; j++)
        for (int64_t i = 0; i < j; i++) set_entry(m, j, i, conj(entry(m, i, j)));
}

void hermitian_eigenpairs(ritz_context *ctx, ritz_block m, double *values)
{
    if (failed(ctx)) return;
    mirror_upper_triangle(m);
    const int n = (int)m.rows, ld = (int)m.stride;
    const blas_frame threads = begin_lapack(ctx, n);
    const int info = m.type == RITZ_F64 ? LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', n, m.data, ld, values)
                                        : LAPACKE_zheevd(LAPACK_COL_MAJOR, 'V', 'L', n, m.data, ld, values);
    end_lapack(ctx, threads, "heevd", info);
}

void tridiagonal_eigenpairs(ritz_context *ctx, double *diagonal, double *beside, int64_t first, double *values,
                            ritz_block vectors)
{
    int *unconverged = pool_take(ctx, HOST_MEMORY, room_for(RITZ_F32, vectors.rows, 1), 1);
    if (failed(ctx)) return;
    const int n = (int)vectors.rows, ld = (int)vectors.stride;
    const blas_frame threads = begin_lapack(ctx, n);
    if (vectors.cols == n) {
        end_lapack(ctx, threads, "stevd", LAPACKE_dstevd(LAPACK_COL_MAJOR, 'V', n, diagonal, beside, vectors.data, ld));
        memcpy(values, diagonal, (size_t)n * sizeof *values);
    } else {
        int found = 0;
        end_lapack(ctx, threads, "stevx",
                   LAPACKE_dstevx(LAPACK_COL_MAJOR, 'V', 'I', n, diagonal, beside, 0, 0, (int)first + 1,
                                  (int)(first + vectors.cols), 0, &found, values, vectors.data, ld, unconverged));
    }
}

void tridiagonalize(ritz_context *ctx, ritz_block m, double *diagonal, double *beside)
{
    double *reflectors = take_small(ctx, RITZ_F64, m.rows, 1).data;
    if (failed(ctx)) return;
    const int n = (int)m.rows, ld = (int)m.stride;
    const blas_frame threads = begin_lapack(ctx, n);
    int info = LAPACKE_dsytrd(LAPACK_COL_MAJOR, 'U', n, m.data, ld, diagonal, beside, reflectors);
    if (!info) info = LAPACKE_dorgtr(LAPACK_COL_MAJOR, 'U', n, m.data, ld, reflectors);
    end_lapack(ctx, threads, "sytrd", info);
}

/* The block Jacobi preconditioner: the inverses of the diagonal blocks, kept as one sparse matrix. */
#include "matrix/sparse.h"

#include <ritz/precondition.h>

#include <lapacke.h>
#include <math.h>

/* Rows first.. of a matrix with full diagonal blocks, as the transpose of their block. */
static ritz_block transposed_block(const sparse_rows *blocks, int64_t first)
{
    const int64_t n = blocks->start[first + 1] - blocks->start[first];
    return (ritz_block){ritz_rows(blocks->values, blocks->start[first], n * n).data, n, n, n, blocks->values.type};
}

static sparse_rows diagonal_blocks(ritz_context *ctx, sparse_rows m, int64_t size)
{
    if (failed(ctx)) return (sparse_rows){0};
    const int64_t n = m.rows, rest = n % size;
    const sparse_rows blocks = take_rows(ctx, m.values.type, n, n, (n - rest) * size + rest * rest);
    if (failed(ctx)) return blocks;
    small_clear(blocks.values);
    for (int64_t i = 0; i < n; i++) {
        const int64_t first = i - i % size, width = min64(size, n - first), start = blocks.start[i];
        blocks.start[i + 1] = start + width;
        for (int64_t k = 0; k < width; k++) blocks.column[start + k] = first + k;
        for (int64_t at = m.start[i]; at < m.start[i + 1]; at++)
            if (m.column[at] >= first && m.column[at] < first + width)
                set_entry(blocks.values, start + m.column[at] - first, 0, value_at(&m, at));
    }
    return blocks;
}

/* False if a is singular. work has a's size. */
static bool invert(ritz_block a, lapack_int *pivots, ritz_block work)
{
    const int n = (int)a.rows, room = (int)min64(a.rows * a.rows, INT32_MAX);
    if (a.type == RITZ_F64)
        return !LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, n, n, a.data, n, pivots) &&
               !LAPACKE_dgetri_work(LAPACK_COL_MAJOR, n, a.data, n, pivots, work.data, room);
    return !LAPACKE_zgetrf_work(LAPACK_COL_MAJOR, n, n, a.data, n, pivots) &&
           !LAPACKE_zgetri_work(LAPACK_COL_MAJOR, n, a.data, n, pivots, work.data, room);
}

/* Inverting leaves an asymmetry that grows with the condition number. */
static void make_hermitian(ritz_block a)
{
    for (int64_t j = 0; j < a.cols; j++)
        for (int64_t i = 0; i <= j; i++) {
            const double complex mean = 0.5 * entry(a, i, j) + 0.5 * conj(entry(a, j, i));
            set_entry(a, i, j, mean);
            set_entry(a, j, i, conj(mean));
        }
}

static ritz_operator *new_block_jacobi(ritz_context *ctx, const ritz_operator *A, int64_t size)
{
    const sparse_rows m = entries_of(A), blocks = diagonal_blocks(ctx, m, size);
    give_rows(ctx, m);
    const ritz_block work = take_small(ctx, A->type, size, size);
    lapack_int *pivots = pool_take(ctx, HOST_MEMORY, size, sizeof *pivots);
    if (failed(ctx)) return NULL;

    const blas_frame threads = begin_lapack(ctx, size);
    for (int64_t first = 0; first < A->rows; first += size) {
        const ritz_block a = transposed_block(&blocks, first);
        if (!REQUIRE(ctx, invert(a, pivots, work) && small_is_finite(a),
                     "the block of rows %" PRId64 " to %" PRId64 " (counting from 0) is singular", first,
                     first + a.rows - 1))
            break;
        if (A->hermitian) make_hermitian(a);
    }
    end_lapack(ctx, threads, "getri", 0);
    return sparse_from_rows(ctx, blocks, A->type);
}

ritz_status ritz_operator_block_jacobi(ritz_operator *A, int64_t block_size, ritz_operator **result)
{
    if (!A) return refuse_operator(result);
    ritz_context *ctx = A->ctx;
    const bool fit = begin_operator(ctx, "operator_block_jacobi", result) && check_square(A) &&
                     REQUIRE(ctx, block_size > 0, "block_size is %" PRId64 ", but must be positive", block_size);
    return end_operator(ctx, fit ? new_block_jacobi(ctx, A, min64(block_size, A->rows)) : NULL, result);
}

#include "solvers/linear/deflation.h"

#include "linalg/small.h"

#include <lapacke.h>

/* The pseudo-inverse, which leaves out the null vectors of A and the vectors that depend on others. Destroys E. */
static ritz_block pseudo_inverse(ritz_context *ctx, ritz_block E, double epsilon)
{
    const int k = (int)E.rows, ld = (int)E.stride;
    const ritz_block inverse = take_small(ctx, E.type, k, k), values = take_small(ctx, RITZ_F64, k, 1);
    if (!failed(ctx) && !small_is_finite(E))
        fail(ctx, RITZ_NOT_FINITE, "the product of A and the deflation vectors holds NaN or Inf");
    if (failed(ctx)) return inverse;
    for (int i = 0; i < k; i++) set_entry(inverse, i, i, 1);

    const double cut = 8 * epsilon;
    const int ld_inverse = (int)inverse.stride;
    const blas_frame threads = begin_lapack(ctx, k);
    int rank;
    const int info =
        E.type == RITZ_F64
            ? LAPACKE_dgelss(LAPACK_COL_MAJOR, k, k, k, E.data, ld, inverse.data, ld_inverse, values.data, cut, &rank)
            : LAPACKE_zgelss(LAPACK_COL_MAJOR, k, k, k, E.data, ld, inverse.data, ld_inverse, values.data, cut, &rank);
    end_lapack(ctx, threads, "gelss", info);
    return inverse;
}

deflation prepare_deflation(ritz_context *ctx, const linear_system *s, ritz_block W)
{
    const int64_t k = W.cols;
    const deflation d = {k, W, take_block(ctx, W.type, W.rows, k)};
    const pool_mark scope = pool_open_scope(ctx);
    const ritz_block E = take_small_on_device(ctx, W.type, k, k);
    apply_A(s, W, d.Z, NULL);
    phase(ctx, "deflation");
    inner_products(ctx, W, d.Z, E);
    const ritz_block inverse = pseudo_inverse(ctx, small_from_device(ctx, E), ritz_type_epsilon(W.type));
    multiply(ctx, 1, W, small_to_device(ctx, inverse, W.type), 0, d.Z);
    pool_close_scope(ctx, scope);
    return d;
}

size_t deflation_memory(const ritz_operator *A, ritz_type type, int64_t count)
{
    if (count <= 0) return 0;
    const ritz_context *ctx = A->ctx;
    const size_t passing =
        bytes_mad(1, apply_memory(A, type, count, false), products_memory(ctx, type, A->rows, count));
    return bytes_mad(1, block_memory(ctx, type, A->rows, count),
                     bytes_mad(8, small_memory(ctx, type, count, count), passing));
}

size_t deflate_memory(const ritz_context *ctx, ritz_type type, int64_t count, int64_t cols)
{
    return count > 0 ? block_memory(ctx, type, count, cols) : 0;
}

void deflate(ritz_context *ctx, const deflation *by, const linear_system *s)
{
    const pool_mark scope = pool_open_scope(ctx);
    const view c = view_of(take_block(ctx, s->x.type, by->count, s->x.cols));
    bases of = {.first = view_of(by->W), .vectors = s->x.cols, .count = by->count, .finished = s->state.finished};
    phase(ctx, "deflation");
    project_each(ctx, of, s->r, c, (view){0}); /* c = W' r */
    of.first = view_of(by->Z);
    combine_each(ctx, 1, of, c, 1, s->x); /* x += Z c */
    pool_close_scope(ctx, scope);
}

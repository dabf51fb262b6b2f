/* The Jacobi preconditioner: a sparse matrix with one diagonal, which the sparse kernel reads without indices. */
#include "linalg/small.h"
#include "matrix/sparse.h"

#include <ritz/precondition.h>

#include <math.h>

static ritz_operator *new_jacobi(ritz_context *ctx, const ritz_operator *A)
{
    const ritz_block on_device = take_block(ctx, A->type, A->rows, 1);
    write_diagonal(A, on_device);
    const ritz_block d = small_from_device(ctx, on_device);
    const ritz_block inverse = {pool_take(ctx, HOST_MEMORY, A->rows, ritz_type_size(A->type)), .type = A->type};
    int64_t *counting = pool_take(ctx, HOST_MEMORY, A->rows + 1, sizeof *counting);
    if (failed(ctx)) return NULL;

    for (int64_t i = 0; i < A->rows; i++) {
        set_entry(inverse, i, 0, 1 / (A->hermitian ? creal(entry(d, i, 0)) : entry(d, i, 0)));
        if (!REQUIRE(ctx, isfinite(cabs(entry(inverse, i, 0))),
                     "the diagonal is zero, or too small to invert, in row %" PRId64 " (counting from 0)", i))
            return NULL;
        counting[i] = i;
    }
    counting[A->rows] = A->rows;
    return new_sparse(ctx, &(ritz_csr){A->type, A->rows, A->rows, counting, counting, inverse.data, false});
}

ritz_status ritz_operator_jacobi(ritz_operator *A, ritz_operator **result)
{
    if (!A) return refuse_operator(result);
    ritz_context *ctx = A->ctx;
    const bool fit = begin_operator(ctx, "operator_jacobi", result) && check_square(A);
    return end_operator(ctx, fit ? new_jacobi(ctx, A) : NULL, result);
}

#ifndef MATRIX_SPARSE_H
#define MATRIX_SPARSE_H

#include "linalg/entries.h"
#include "matrix/kernels/sparse.h"

#include <ritz/matrix.h>

/* NULL, or an operator to destroy, once the call has failed. */
ritz_operator *new_sparse(ritz_context *ctx, const ritz_csr *m);
ritz_operator *sparse_from_rows(ritz_context *ctx, sparse_rows m, ritz_type type);

/* For a matrix whose gathers are scattered: whether x is too large for the nearest cache, and is read often enough. */
static inline bool repays_weaving(int64_t cols, int64_t count)
{
    return cols > 16 * (int64_t)FAR_COLUMNS && count / 3 >= cols;
}

/* The vectors of a product, with the input woven if the matrix is scattered; and what that takes from the pool. */
sparse_operands operands_of(ritz_context *ctx, bool scattered, ritz_block in, ritz_block out, const epilogue *then);
size_t operands_memory(const ritz_operator *A, bool scattered, ritz_type type, int64_t cols);

#endif

/* Operators made from stored entries. Each copies what it is given, refuses NaN and Inf, and finds from the entries
 * whether it is Hermitian, up to rounding. */
#ifndef RITZ_MATRIX_H
#define RITZ_MATRIX_H

#include <ritz/operator.h>

/* The entries may lie on the host or on the context's device. */
RITZ_API ritz_status ritz_operator_dense(ritz_context *ctx, ritz_block entries, ritz_operator **A);

/* Compressed sparse rows on the host, counted from zero. A row's entries may come in any order, and repeats add up. */
typedef struct ritz_csr {
    ritz_type type;
    int64_t rows, cols;
    const void *row_start; /* rows + 1 indices */
    const void *columns;   /* row_start[rows] indices */
    const void *values;    /* row_start[rows] scalars */
    bool int32_indices;    /* the indices are int32_t, not int64_t */
} ritz_csr;

RITZ_API ritz_status ritz_operator_csr(ritz_context *ctx, const ritz_csr *entries, ritz_operator **A);

/* diag(parts[0], ..., parts[count - 1]), for any operators of one precision. Dense parts run in a single launch. */
RITZ_API ritz_status ritz_operator_block_diagonal(ritz_operator *const *parts, int64_t count, ritz_operator **A);

#endif

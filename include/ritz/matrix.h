/* Operators made from stored entries. Each refuses NaN and Inf, and finds from the entries whether it is Hermitian, up
 * to rounding. All but the views copy what they are given. */
#ifndef RITZ_MATRIX_H
#define RITZ_MATRIX_H

#include <ritz/operator.h>

/* The entries may lie on the host or on the context's device. */
RITZ_API ritz_status ritz_operator_dense(ritz_context *ctx, ritz_block entries, ritz_operator **A);

/* Compressed sparse rows, counted from zero. A row's entries may come in any order, and repeats add up. */
typedef struct ritz_csr {
    ritz_type type;
    int64_t rows, cols;
    const void *row_start; /* rows + 1 indices */
    const void *columns;   /* row_start[rows] indices */
    const void *values;    /* row_start[rows] scalars */
    bool int32_indices;    /* the indices are int32_t, not int64_t */
} ritz_csr;

/* The three arrays lie on the host. */
RITZ_API ritz_status ritz_operator_csr(ritz_context *ctx, const ritz_csr *entries, ritz_operator **A);

/* Views read the caller's entries where they lie, on the context's device. Those must stay alive and unchanged while A,
 * or any operator made from it, is in use or has work queued. With transposed, A is the plain transpose of entries, as
 * for an array in C's order. The adjoint of a sparse view, unless that is Hermitian, is a copy made on the device on
 * first use. */
RITZ_API ritz_status ritz_operator_dense_view(ritz_context *ctx, ritz_block entries, bool transposed,
                                              ritz_operator **A);
RITZ_API ritz_status ritz_operator_csr_view(ritz_context *ctx, const ritz_csr *entries, ritz_operator **A);

/* diag(parts[0], ..., parts[count - 1]), for any operators of one precision. Dense parts run in a single launch. */
RITZ_API ritz_status ritz_operator_block_diagonal(ritz_operator *const *parts, int64_t count, ritz_operator **A);

#endif

/* Linear operators: the caller's own function, and combinations of other operators. Matrices are in matrix.h.
 *
 * An operator belongs to one context. A combination keeps its parts alive, so they may be destroyed at once. A real
 * operator also applies to complex blocks of its precision. On failure a constructor sets its result to NULL. */
#ifndef RITZ_OPERATOR_H
#define RITZ_OPERATOR_H

#include <ritz/block.h>

typedef struct ritz_operator ritz_operator;

typedef struct ritz_apply_info {
    /* The cudaStream_t to queue on, which can differ from call to call; NULL on the CPU. */
    void *stream;
    /* NULL, or one flag a column in device memory. A column whose flag is nonzero may be skipped. */
    const int32_t *finished;
} ritz_apply_info;

/* Writes, or queues the work that writes, out = A in, for every column; both strides are set. Any result but zero ends
 * the solve with RITZ_CALLBACK_FAILED. On a GPU a few calls can come after convergence, always with finite input. The
 * function may call Ritz on the same context, solvers included. */
typedef int ritz_apply_function(void *user, ritz_block in, ritz_block out, const ritz_apply_info *info);

typedef struct ritz_callback {
    ritz_apply_function *apply;
    void *user;
    ritz_type type; /* of the blocks that apply receives */
    int64_t rows;
    int64_t cols; /* default: rows */
    bool hermitian;
    /* A promise that apply only queues work on info->stream, and the same work whenever it gets the same blocks. Ritz
     * then records it in a CUDA graph and stops calling it; see ritz_operator_changed. */
    bool capturable;
    /* Optional: out = A' in, the conjugate transpose, for least squares, singular values and left eigenvectors. */
    ritz_apply_function *apply_adjoint;
    /* Optional: apply for blocks in single precision, for mixed-precision solves. Both get the same user, and make the
     * same promise if capturable is set. */
    ritz_apply_function *apply_single;
} ritz_callback;

RITZ_API ritz_status ritz_operator_callback(ritz_context *ctx, const ritz_callback *callback, ritz_operator **A);

/* A + sigma I. A complex sigma makes a real A complex. */
RITZ_API ritz_status ritz_operator_shift(ritz_operator *A, ritz_complex sigma, ritz_operator **shifted);

/* alpha A. A complex alpha makes a real A complex. */
RITZ_API ritz_status ritz_operator_scale(ritz_operator *A, ritz_complex alpha, ritz_operator **scaled);

/* alpha A + beta B, for A and B of one shape and precision. */
RITZ_API ritz_status ritz_operator_sum(ritz_complex alpha, ritz_operator *A, ritz_complex beta, ritz_operator *B,
                                       ritz_operator **sum);

/* A B, which applies B first. The product of an operator and its adjoint is Hermitian. */
RITZ_API ritz_status ritz_operator_product(ritz_operator *A, ritz_operator *B, ritz_operator **product);

/* A', the conjugate transpose, which keeps A alive and is destroyed like any other operator. It is A itself if that is
 * Hermitian. A matrix stores its entries a second time, once for all who ask. A callback needs apply_adjoint. */
RITZ_API ritz_status ritz_operator_adjoint(ritz_operator *A, ritz_operator **adjoint);

/* The inverse of a square matrix, or of a shift, sum or block diagonal of matrices, by factors in double precision
 * on the host. A sparse matrix is first ordered into a band; with w diagonals on each side, LU factors hold 3 w n
 * numbers and take 4 w^2 n operations. A zero pivot is refused. Applying it waits for the device. */
RITZ_API ritz_status ritz_operator_inverse(ritz_operator *A, ritz_operator **inverse);

/* NULL is allowed. */
RITZ_API void ritz_operator_destroy(ritz_operator *A);

typedef struct ritz_operator_info {
    ritz_type type;
    int64_t rows, cols;
    bool hermitian;
} ritz_operator_info;

RITZ_API ritz_operator_info ritz_operator_describe(const ritz_operator *A);

/* Overrides what Ritz found or inferred, as for a product B' C B. Combinations made earlier keep their own setting. */
RITZ_API ritz_status ritz_operator_set_hermitian(ritz_operator *A, bool hermitian);

/* Says that a capturable callback would now queue other work, such as a kernel with new arguments, so that graphs which
 * recorded it are not replayed. New contents at the same device addresses need no notice. */
RITZ_API void ritz_operator_changed(ritz_operator *A);

/* Queues out = A in. The blocks must not overlap. */
RITZ_API ritz_status ritz_apply(ritz_operator *A, ritz_block in, ritz_block out);

#endif

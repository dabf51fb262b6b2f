/* Preconditioners: ordinary operators M that approximate the inverse of a square A, and are Hermitian if A is. Each is
 * built once, on the host, and then applied on the device to whole blocks. The exact inverse is in operator.h. */
#ifndef RITZ_PRECONDITION_H
#define RITZ_PRECONDITION_H

#include <ritz/operator.h>

/* Divides by A's diagonal. Matrices know theirs, and so do their shifts, sums and block diagonals. A zero on the
 * diagonal is refused. */
RITZ_API ritz_status ritz_operator_jacobi(ritz_operator *A, ritz_operator **M);

/* Multiplies by the inverses of the blocks along A's diagonal, of block_size rows each; the last may be short. A is a
 * matrix, or a shift, sum or block diagonal of matrices. A singular block is refused. */
RITZ_API ritz_status ritz_operator_block_jacobi(ritz_operator *A, int64_t block_size, ritz_operator **M);

/* The polynomial p(A) of this degree, from 1 to 256, for which 1 - lambda p(lambda) is least on [low, high]. A is any
 * Hermitian positive definite operator, which M keeps alive and applies degree times. An end that is zero is estimated
 * by 50 Lanczos steps. M is positive definite if its degree is even, or if A's eigenvalues are under low + high. */
RITZ_API ritz_status ritz_operator_chebyshev(ritz_operator *A, int64_t degree, double low, double high,
                                             ritz_operator **M);

/* The order in which rows are eliminated. Those that do not depend on each other form a level, which is one launch. */
typedef enum ritz_ilu_order {
    RITZ_ILU_AUTO = 0, /* the given order on the CPU, up to 10,000 rows; otherwise by colour */
    RITZ_ILU_COLOURED, /* a few large levels, but more iterations */
    RITZ_ILU_GIVEN     /* as A's rows come; refused if that takes over 10,000 levels */
} ritz_ilu_order;

/* Incomplete factors with the nonzero pattern of A, which is a matrix, or a shift, sum or block diagonal of matrices.
 * If A is Hermitian with a positive diagonal this is IC(0), of A with its diagonal enlarged where that is needed, and M
 * is always positive definite. Otherwise it is ILU(0), and a zero pivot is refused. */
RITZ_API ritz_status ritz_operator_ilu(ritz_operator *A, ritz_ilu_order order, ritz_operator **M);

#endif

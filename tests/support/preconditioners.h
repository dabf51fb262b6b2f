/* Operators made from others, owned by the harness. */
#ifndef SUPPORT_PRECONDITIONERS_H
#define SUPPORT_PRECONDITIONERS_H

#include "support/device.h"

static inline ritz_operator *adjoint_operator(ritz_operator *A)
{
    ritz_operator *adjoint;
    return own_operator(ritz_operator_adjoint(A, &adjoint), &adjoint);
}

static inline ritz_operator *inverse_operator(ritz_operator *A)
{
    ritz_operator *inverse;
    return own_operator(ritz_operator_inverse(A, &inverse), &inverse);
}

static inline ritz_operator *block_jacobi_of(ritz_operator *A, int64_t block_size)
{
    ritz_operator *M;
    return own_operator(ritz_operator_block_jacobi(A, block_size, &M), &M);
}

static inline ritz_operator *chebyshev_of(ritz_operator *A, int64_t degree, double low, double high)
{
    ritz_operator *M;
    return own_operator(ritz_operator_chebyshev(A, degree, low, high, &M), &M);
}

static inline ritz_operator *ilu_of(ritz_operator *A, ritz_ilu_order order)
{
    ritz_operator *M;
    return own_operator(ritz_operator_ilu(A, order, &M), &M);
}

#endif

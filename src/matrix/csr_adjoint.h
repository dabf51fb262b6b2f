#ifndef MATRIX_CSR_ADJOINT_H
#define MATRIX_CSR_ADJOINT_H

#include "linalg/block.h"
#include "matrix/kernels/csr_arrays.h"

static inline size_t index_size(const csr_arrays *m)
{
    return m->wide ? sizeof(int64_t) : sizeof(int32_t);
}

/* The conjugate transpose of checked arrays, made on the device, in the current scope. */
csr_arrays adjoint_arrays(ritz_context *ctx, ritz_type type, csr_arrays m);

#endif

/* Reading and checking the caller's compressed sparse rows. */
#ifndef MATRIX_CSR_H
#define MATRIX_CSR_H

#include "linalg/small.h"
#include "matrix/kernels/sparse.h"

#include <ritz/matrix.h>

static inline int64_t csr_index(const ritz_csr *m, const void *indices, int64_t i)
{
    return m->int32_indices ? ((const int32_t *)indices)[i] : ((const int64_t *)indices)[i];
}

static inline int64_t csr_row_start(const ritz_csr *m, int64_t row)
{
    return csr_index(m, m->row_start, row);
}

static inline int64_t csr_column(const ritz_csr *m, int64_t at)
{
    return csr_index(m, m->columns, at);
}

static inline double complex csr_value(const ritz_csr *m, int64_t at)
{
    return entry((ritz_block){.data = (void *)m->values, .type = m->type}, at, 0);
}

/* Relative to |A|, for an estimate of |A - A'| that has itself been rounded in sums of this many terms. */
double asymmetry_allowed(ritz_type type, int64_t terms);

typedef struct csr_summary {
    value_kind kind;
    bool hermitian;
    double largest;    /* of the real and imaginary parts */
    bool has_tiny_row; /* that single precision would lose */
} csr_summary;

/* Fails the call, naming the first entry at fault, unless the indices are in range and the values finite. */
csr_summary inspect_csr(ritz_context *ctx, const ritz_csr *m);

#endif

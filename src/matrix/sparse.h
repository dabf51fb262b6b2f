#ifndef MATRIX_SPARSE_H
#define MATRIX_SPARSE_H

#include "linalg/entries.h"

#include <ritz/matrix.h>

/* NULL, or an operator to destroy, once the call has failed. */
ritz_operator *new_sparse(ritz_context *ctx, const ritz_csr *m);
ritz_operator *sparse_from_rows(ritz_context *ctx, sparse_rows m, ritz_type type);

#endif

/* What the block diagonal needs from dense operators, to apply many in one launch. */
#ifndef MATRIX_DENSE_H
#define MATRIX_DENSE_H

#include "linalg/operator.h"

bool is_dense(const ritz_operator *A);

/* The block diagonal of dense parts of one type, which the description lists; and its product. */
ritz_operator *join_dense(ritz_context *ctx, ritz_operator description);
void apply_dense(const ritz_operator *A, ritz_block in, ritz_block out, const epilogue *then);

#endif

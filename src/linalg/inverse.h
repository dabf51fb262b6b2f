/* The inverse of a matrix, by a factorisation on the host. */
#ifndef LINALG_INVERSE_H
#define LINALG_INVERSE_H

#include "linalg/operator.h"

/* A is square and knows its entries. */
bool can_invert(const ritz_operator *A);

/* Whether A can be inverted in about 1e12 operations and half the host memory that is left. It orders the matrix to
 * find out, and a no does not fail the call. */
bool inverse_is_affordable(const ritz_operator *A);

/* An operator to let_go, which does not depend on A; or NULL. A zero pivot fails the call, unless singular is given:
 * that is then set instead. Nearly singular matrices are inverted, as inverse iteration needs. */
ritz_operator *new_inverse(ritz_context *ctx, const ritz_operator *A, bool *singular);

#endif

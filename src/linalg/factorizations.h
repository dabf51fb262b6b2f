/* More factorisations of the small matrices of small.h. Results are taken in the current scope. */
#ifndef LINALG_FACTORIZATIONS_H
#define LINALG_FACTORIZATIONS_H

#include "linalg/small.h"

ritz_block small_adjoint(ritz_context *ctx, ritz_block m);

/* m = left diag(values) right', with as many values, descending, as m's shorter side. */
typedef struct small_svd {
    ritz_block left, right;
    double *values;
} small_svd;

/* Destroys m. */
small_svd singular_triplets(ritz_context *ctx, ritz_block m);

/* Eigenvalues, ascending, of a x = lambda b x, whose b-orthonormal eigenvectors replace a. False, with the call still
 * sound, if b is not positive definite. Destroys b. */
bool definite_eigenpairs(ritz_context *ctx, ritz_block a, ritz_block b, double *values);

/* Replaces a square m = q r with q, and returns r. */
ritz_block small_qr(ritz_context *ctx, ritz_block m);

#endif

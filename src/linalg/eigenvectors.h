/* The lowest eigenvectors of a batch of small Hermitian matrices, which never leave the device. */
#ifndef LINALG_EIGENVECTORS_H
#define LINALG_EIGENVECTORS_H

#include "linalg/batch.h"

/* Workspace for matrices of up to some order, and up to some number of their vectors. */
typedef struct eigensolver {
    eigenproblems library;
    batch vectors; /* twice over */
    double *numbers;
    void *spill;
} eigensolver;

eigensolver take_eigensolver(ritz_context *ctx, ritz_type type, int64_t order, int64_t wanted, int64_t count);
size_t eigensolver_memory(ritz_context *ctx, ritz_type type, int64_t order, int64_t wanted, int64_t count);

/* Where to write matrices of this order: both triangles, finite, and scaled so that the largest entry is near 1. */
batch eigensolver_input(const eigensolver *s, int64_t order);

/* Returns orthonormal vectors in ascending order of their values, and destroys the input. *failures becomes NULL, or a
 * flag on the device for each matrix. */
batch lowest_eigenvectors(ritz_context *ctx, const eigensolver *s, int64_t order, int64_t wanted,
                          const int32_t **failures);

/* Whether that may be recorded in a graph. */
bool eigensolver_is_capturable(const ritz_context *ctx, ritz_type type, int64_t order);

#endif

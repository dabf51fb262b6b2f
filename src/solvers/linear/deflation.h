/* Deflation by approximate eigenvectors W: x += W (L' A W)^+ L' r, at the start and before every later pass.
 *
 * Each method gets the projection that lowers what it minimises, so that poor vectors can do no harm: L = W for the
 * energy norm of CG (Erhel and Guyomarc'h 2000), and L = A W for the residual. */
#ifndef SOLVERS_LINEAR_DEFLATION_H
#define SOLVERS_LINEAR_DEFLATION_H

#include "solvers/linear/systems.h"

typedef struct deflation {
    int64_t count;
    ritz_block L, Z; /* Z = W (L' A W)^+ */
} deflation;

/* In the current scope. s needs only its operator and shift. */
deflation prepare_deflation(ritz_context *ctx, const linear_system *s, ritz_block W, bool by_energy);

/* What prepare_deflation takes; and what deflate takes for this many columns. */
size_t deflation_memory(const ritz_operator *A, ritz_type type, int64_t count);
size_t deflate_memory(const ritz_context *ctx, ritz_type type, int64_t count, int64_t cols);

/* For the columns whose flags are clear, from their residuals in s->r. */
void deflate(ritz_context *ctx, const deflation *by, const linear_system *s);

#endif

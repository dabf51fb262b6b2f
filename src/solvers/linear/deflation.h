/* Deflation by approximate eigenvectors W: x += W (W' A W)^+ W' r, at the start and before every later pass. Erhel and
 * Guyomarc'h (2000); Stathopoulos and Orginos (2010).
 *
 * The projection that minimises |r| would suit MINRES and GMRES better in name, but A W is mostly the error of W, where
 * W' A W has only its square. This one can raise |r|; a column that gains nothing from a pass is deflated no more. */
#ifndef SOLVERS_LINEAR_DEFLATION_H
#define SOLVERS_LINEAR_DEFLATION_H

#include "solvers/linear/systems.h"

typedef struct deflation {
    int64_t count;
    ritz_block W, Z; /* Z = W (W' A W)^+ */
} deflation;

/* In the current scope. s needs only its operator and shift. */
deflation prepare_deflation(ritz_context *ctx, const linear_system *s, ritz_block W);

/* What prepare_deflation takes; and what deflate takes for this many columns. */
size_t deflation_memory(const ritz_operator *A, ritz_type type, int64_t count);
size_t deflate_memory(const ritz_context *ctx, ritz_type type, int64_t count, int64_t cols);

/* For the columns whose flags are clear, from their residuals in s->r. */
void deflate(ritz_context *ctx, const deflation *by, const linear_system *s);

#endif

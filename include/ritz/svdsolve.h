/* A few singular triplets of any operator that has an adjoint: A v = sigma u, A'u = sigma v. */
#ifndef RITZ_SVDSOLVE_H
#define RITZ_SVDSOLVE_H

#include <ritz/solver.h>

typedef struct ritz_svdsolve_options {
    bool smallest; /* of the min(rows, cols) singular values. Default: the largest */
    /* Converged when |Av - sigma u| and |A'u - sigma v| together are at most max(rtol sigma, 64 epsilon |A|).
     * Default: epsilon^(2/3). */
    double rtol;
    int64_t max_iterations; /* each applies A and its adjoint. Default: as for ritz_eigsolve */
    int64_t basis_size;     /* on each side. Default: max(40, 2 k + 24), growing or shrinking as for ritz_eigsolve */
    uint64_t seed;
    bool fixed_budget; /* as for ritz_eigsolve, but the residuals are true ones */
    ritz_monitor *monitor;
    void *monitor_user;
    ritz_block start; /* one column of A's type, like v, or like u if A is wide. Default: random */
} ritz_svdsolve_options;

/* Where the k triplets go, the wanted end first. Only values is required. */
typedef struct ritz_singular_triplets {
    double *values;
    double *residuals;
    ritz_block left, right; /* orthonormal u and v, of A's type */
    int64_t count;          /* set to the number returned; under k only if the solve stopped before it had k */
} ritz_singular_triplets;

/* Golub-Kahan-Lanczos with thick restarts, for 1 <= k <= min(rows, cols); repeated values come with their multiplicity.
 * The largest are first sought without a left basis, as Lanczos on A'A, where that is accurate enough; the monitor then
 * sees that problem's residuals. The triplets are complete on return. options and report may be NULL. */
RITZ_API ritz_status ritz_svdsolve(ritz_operator *A, int64_t k, ritz_singular_triplets *triplets,
                                   const ritz_svdsolve_options *options, ritz_report *report);

/* As ritz_eigsolve_memory, and without the adjoint, which a matrix builds on first use and keeps. */
RITZ_API size_t ritz_svdsolve_memory(const ritz_operator *A, int64_t k, const ritz_svdsolve_options *options);

#endif

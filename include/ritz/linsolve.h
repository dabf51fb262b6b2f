/* Linear systems A x = b, for a block of right-hand sides. */
#ifndef RITZ_LINSOLVE_H
#define RITZ_LINSOLVE_H

#include <ritz/solver.h>

/* How one right-hand side ended. */
typedef struct ritz_column_report {
    ritz_status status;
    int64_t iterations;
    double residual; /* |b - Ax| / |b| */
} ritz_column_report;

typedef struct ritz_linsolve_options {
    double rtol;                   /* converged when |b - Ax| <= rtol |b|. Default: sqrt(epsilon) */
    int64_t max_iterations;        /* for each column. Default: 10 n, and at least 1000 */
    ritz_operator *preconditioner; /* approximates the inverse of A; Hermitian positive definite */
    bool initial_guess;            /* start from x, not from zero */
    /* For inner solves: stop at max_iterations or at the tolerance, skip the final check, and return RITZ_OK either
     * way. The residuals reported are then the recurrence's estimates. */
    bool fixed_budget;
    ritz_monitor *monitor; /* called after each iteration, with the columns being solved together */
    void *monitor_user;
    ritz_column_report *columns; /* NULL, or room for b.cols reports */
} ritz_linsolve_options;

/* Conjugate gradients, for Hermitian positive definite A. Each column has its own scalars and its own ending; the
 * status is that of the first column that did not converge. Columns are solved together, in as few batches as memory
 * allows. x is complete on return. options and report may be NULL. */
RITZ_API ritz_status ritz_cg(ritz_operator *A, ritz_block b, ritz_block x, const ritz_linsolve_options *options,
                             ritz_report *report);

/* An upper bound on the bytes of device memory that ritz_cg takes to solve cols columns of this type in one batch. */
RITZ_API size_t ritz_cg_memory(const ritz_operator *A, ritz_type type, int64_t cols,
                               const ritz_linsolve_options *options);

#endif

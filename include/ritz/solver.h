/* What every solver shares: its report and its monitor. */
#ifndef RITZ_SOLVER_H
#define RITZ_SOLVER_H

#include <ritz/operator.h>

typedef struct ritz_report {
    ritz_status status;   /* what the call returned */
    int64_t iterations;   /* Krylov steps; for many right-hand sides, those of the slowest */
    int64_t applications; /* columns that the operator multiplied, checks included, steps queued past a stop not */
    int64_t restarts;
    int64_t converged; /* columns or pairs that passed the check */
    double residual;   /* the largest true residual: |b - Ax| / |b|, or |Ax - lambda x| with |x| = 1 */
    int64_t batches;   /* that the caps split the right-hand sides into; 0 from a solver that has none */
} ritz_report;

typedef struct ritz_progress {
    int64_t iteration;
    int64_t count;
    const double *residuals; /* count estimates, in the report's units, valid during the call */
    const double *values;    /* from LOBPCG, the count eigenvalues so far, likewise; otherwise NULL */
    ritz_block x;            /* from a linear solve with monitor_x, the iterates, to read only; otherwise empty */
    double norm, condition; /* from LSMR, lower bounds on those of A with its damping and preconditioner; otherwise 0 */
} ritz_progress;

/* Any result but zero ends the solve with RITZ_CANCELLED. */
typedef int ritz_monitor(void *user, const ritz_progress *progress);

#endif

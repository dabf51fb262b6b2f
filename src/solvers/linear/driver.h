/* The driver's own state. systems.c takes a call apart into batches, and passes.c solves one. */
#ifndef SOLVERS_LINEAR_DRIVER_H
#define SOLVERS_LINEAR_DRIVER_H

#include "runtime/feed.h"
#include "solvers/linear/deflation.h"

typedef struct driver {
    ritz_context *ctx;
    const system_method *method;
    ritz_linsolve_options o; /* with the defaults filled in */
    bool mixed, carries_direction;
    linear_system s;              /* what the method sees */
    linear_system exact;          /* what the checks see: the same, unless the precision is mixed */
    const ritz_operator *compact; /* A on vectors in 16 bits, with which a batch begins; or NULL */
    deflation deflation;
    ritz_block b, best;

    feed records;
    int64_t stale;          /* the records before this one were posted before the last check */
    int64_t most_left;      /* a bound on the iterations that any column may yet take */
    int64_t told;           /* the sum of the columns' iterations, when the monitor was last called */
    system_column *columns; /* the host's copy, as of the end of the batch */
    double *residuals;
    bool cancelled;

    ritz_report outcome;
    ritz_column_report first_miss;
    int64_t first_missed;
} driver;

static inline double relative_residual(const system_column *c)
{
    return c->r_norm == 0 ? 0 : c->estimate * (c->r_norm / c->b_norm);
}

static inline size_t record_bytes(int64_t cols)
{
    return (size_t)cols * sizeof(system_column);
}

void solve_batch(driver *d);

#endif

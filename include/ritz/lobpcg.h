/* A block of eigenpairs at one end of a Hermitian problem, A x = lambda B x, with a preconditioner. */
#ifndef RITZ_LOBPCG_H
#define RITZ_LOBPCG_H

#include <ritz/eigsolve.h>

/* A preconditioner that depends on the current pairs. It writes, or queues the work that writes, out = M r, where
 * column j of r is the residual, scaled to unit length, of column j of x and values[j]. values is in device memory.
 * Otherwise it is called as a ritz_apply_function is. */
typedef int ritz_lobpcg_preconditioner(void *user, ritz_block x, const double *values, ritz_block r, ritz_block out,
                                       const ritz_apply_info *info);

typedef struct ritz_lobpcg_options {
    ritz_which which; /* smallest or largest */
    ritz_operator *B; /* Hermitian and positive definite. Default: the identity */
    int64_t wanted;   /* how many of the first columns must converge; the others speed them up. Default: all */

    /* A pair has converged when its residual, |Ax - lambda Bx| / |Bx|, is at most max(rtol |lambda|, atol). If neither
     * is given, rtol is epsilon^(2/3) and atol is 64 epsilon |A|. */
    double rtol, atol;
    int64_t max_iterations; /* default: 10 n, and at least 1000 */

    /* At most one of these: something like the inverse of A, shifted to be definite. Its scale does not matter. */
    ritz_operator *preconditioner;
    ritz_lobpcg_preconditioner *precondition;
    void *precondition_user;

    /* Independent columns, to which the vectors are kept B-orthogonal. Default: none */
    ritz_block constraints;

    /* Start from x, whose zero or dependent columns are replaced by random ones. Default: a random start */
    bool warm_start;
    /* Skip the search for better values that a warm start is orthogonal to. */
    bool trust_start;
    uint64_t seed;

    /* For inner solves: stop at max_iterations or at the tolerance, skip the final check and the search, and return
     * RITZ_OK either way. The residuals reported are then the recurrence's. */
    bool fixed_budget;
    ritz_monitor *monitor; /* called after each iteration, with a residual for each column of x */
    void *monitor_user;
    bool sampled_monitor; /* let a GPU run an iteration ahead of the monitor, as it does without one */
} ritz_lobpcg_options;

/* As many pairs as x has columns, the wanted end first. x receives B-orthonormal vectors, and may be complex though A
 * is real. values and residuals are on the host, one for each column. residuals, options and report may be NULL. */
RITZ_API ritz_status ritz_lobpcg(ritz_operator *A, ritz_block x, double *values, double *residuals,
                                 const ritz_lobpcg_options *options, ritz_report *report);

/* One problem of a batch. */
typedef struct ritz_lobpcg_problem {
    int64_t rows;   /* default: all of x's. The rest are zero in what operators get, and ignored in what they give */
    int64_t width;  /* columns of its group in use; the rest come back zero. Default: all */
    int64_t wanted; /* default: that of the options, up to width */

    /* Set by the solve. */
    ritz_status status;
    int64_t iterations;
} ritz_lobpcg_problem;

/* Solves count independent problems with the launches of one. x, the constraints, and every block that A, B or a
 * preconditioner receives consist of count equal groups of columns, one for each problem in order. The width of a
 * group, cols / count, varies from call to call. problems may be NULL. The status is that of the first problem that
 * did not converge, if any. */
RITZ_API ritz_status ritz_lobpcg_batch(ritz_operator *A, int64_t count, ritz_lobpcg_problem *problems, ritz_block x,
                                       double *values, double *residuals, const ritz_lobpcg_options *options,
                                       ritz_report *report);

/* An upper bound on the bytes of device memory that a solve takes, for an x of this type with cols columns in all. For
 * ritz_lobpcg, count is 1 and problems is NULL. */
RITZ_API size_t ritz_lobpcg_memory(const ritz_operator *A, int64_t count, const ritz_lobpcg_problem *problems,
                                   ritz_type type, int64_t cols, const ritz_lobpcg_options *options);

#endif

/* Linear systems (A + shift I) x = b and least squares, for a block of right-hand sides.
 *
 * Each column has its own scalars and its own ending; the status is that of the first column that did not converge.
 * Columns are solved together, in as few batches as the caps on memory and on right-hand sides allow. x is complete on
 * return. options and report may be NULL. */
#ifndef RITZ_LINSOLVE_H
#define RITZ_LINSOLVE_H

#include <ritz/solver.h>

typedef enum ritz_linsolve_method {
    RITZ_METHOD_AUTO = 0,
    RITZ_METHOD_CG,
    RITZ_METHOD_MINRES,
    RITZ_METHOD_BICGSTAB,
    RITZ_METHOD_GMRES,
    RITZ_METHOD_LSMR
} ritz_linsolve_method;

/* How one right-hand side ended. */
typedef struct ritz_column_report {
    ritz_status status;
    int64_t iterations;
    double residual; /* |b - Ax| / |b| */
} ritz_column_report;

typedef struct ritz_linsolve_options {
    double rtol;            /* converged when |b - Ax| <= rtol |b|. Default: sqrt(epsilon) */
    int64_t max_iterations; /* for each column. Default: 10 n, and at least 1000 */
    /* Approximates the inverse of A + shift I. CG and MINRES need it Hermitian positive definite. The others apply it
     * on the right, so that they see the true residual. */
    ritz_operator *preconditioner;
    bool initial_guess; /* start from x, not from zero */
    /* For inner solves: stop at max_iterations or at the tolerance, skip the final check, and return RITZ_OK either
     * way. The residuals reported are then the recurrence's estimates. */
    bool fixed_budget;
    ritz_monitor *monitor; /* called after each iteration, with the columns being solved together */
    void *monitor_user;
    ritz_column_report *columns; /* NULL, or room for b.cols reports, which are written as each batch ends */

    ritz_complex shift; /* for a square A. It must be real for CG and MINRES, and if b is real */
    /* Iterate in single precision, on the twins of A and, if it has one, the preconditioner, to the same tolerance. Not
     * for LSMR. */
    bool mixed_precision;
    /* Eigenvectors of A, or approximations, of b's type. The part of x that they span is found directly.
     * Not for LSMR. */
    ritz_block deflation;

    ritz_linsolve_method method; /* ritz_linsolve only */
    bool positive_definite;      /* ritz_linsolve only: a promise about a Hermitian A + shift I */
    int64_t restart;             /* GMRES: the iterations between restarts. Default: 30 */
    bool flexible;               /* GMRES: the preconditioner may change from call to call, as an inner solve does */
    double damping;              /* LSMR: minimise |b - Ax|^2 + damping^2 |x|^2 */

    /* Call the monitor only when the host learns of progress anyway. On a GPU that is every few iterations, up to ten,
     * and the solve runs as fast as without a monitor. */
    bool sampled_monitor;
    /* Show the monitor each iterate, for which the host waits. Not for GMRES, multi-shift CG or mixed precision. */
    bool monitor_x;
    /* Mixed precision, with the iteration's vectors stored in 16 bits; it implies mixed_precision. For CG and BiCGStab
     * on Wilson-type and Möbius operators, without a preconditioner. Where it proves too coarse, a column goes on in
     * single precision. */
    bool half_precision;
} ritz_linsolve_options;

/* Solves by the method that ritz_linsolve_choice names. */
RITZ_API ritz_status ritz_linsolve(ritz_operator *A, ritz_block b, ritz_block x, const ritz_linsolve_options *options,
                                   ritz_report *report);

/* options->method unless that is auto. Then LSMR if A is rectangular or there is damping. If A + shift I and the
 * preconditioner are Hermitian, and flexible is not set: CG with positive_definite, else MINRES. Otherwise GMRES. */
RITZ_API ritz_linsolve_method ritz_linsolve_choice(const ritz_operator *A, const ritz_linsolve_options *options);

/* "auto", "cg", "minres", "bicgstab", "gmres" or "lsmr"; "unknown" for anything else. */
RITZ_API const char *ritz_linsolve_method_name(ritz_linsolve_method method);

/* Conjugate gradients, for Hermitian positive definite A. */
RITZ_API ritz_status ritz_cg(ritz_operator *A, ritz_block b, ritz_block x, const ritz_linsolve_options *options,
                             ritz_report *report);

/* MINRES, for any Hermitian A. */
RITZ_API ritz_status ritz_minres(ritz_operator *A, ritz_block b, ritz_block x, const ritz_linsolve_options *options,
                                 ritz_report *report);

/* BiCGStab, for any square A. An iteration applies A twice. */
RITZ_API ritz_status ritz_bicgstab(ritz_operator *A, ritz_block b, ritz_block x, const ritz_linsolve_options *options,
                                   ritz_report *report);

/* Restarted GMRES, for any square A. */
RITZ_API ritz_status ritz_gmres(ritz_operator *A, ritz_block b, ritz_block x, const ritz_linsolve_options *options,
                                ritz_report *report);

/* LSMR, for any A that has an adjoint; x has as many rows as A has columns. With r = b - Ax, a column also converges
 * when |A'r| <= rtol |A| |r|, where A includes the damping and the preconditioner. From zero, and without a
 * preconditioner, it finds the solution of least norm. */
RITZ_API ritz_status ritz_lsmr(ritz_operator *A, ritz_block b, ritz_block x, const ritz_linsolve_options *options,
                               ritz_report *report);

/* Upper bounds on the bytes of device memory that a solve of cols columns of this type takes, in one batch. For the
 * other methods, set options->method. They build the twin or the adjoint that the solve needs, which then belongs to A,
 * and return SIZE_MAX if that fails. */
RITZ_API size_t ritz_linsolve_memory(const ritz_operator *A, ritz_type type, int64_t cols,
                                     const ritz_linsolve_options *options);
RITZ_API size_t ritz_cg_memory(const ritz_operator *A, ritz_type type, int64_t cols,
                               const ritz_linsolve_options *options);

#endif

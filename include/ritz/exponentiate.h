/* The action of the exponential of a square operator, exp(tA) v, and of the functions
 *
 *     phi_0(z) = exp(z),    phi_(p+1)(z) = (phi_p(z) - 1 / p!) / z.
 *
 * The status and the report are final on return. y may still be queued on the context's stream, as after ritz_apply. */
#ifndef RITZ_EXPONENTIATE_H
#define RITZ_EXPONENTIATE_H

#include <ritz/linsolve.h>

enum { RITZ_MAX_PHI = 16 };

typedef struct ritz_exponentiate_options {
    /* For the estimated error of each result, over its norm. Rounding adds about epsilon |t| |A|. The estimate includes
     * that, and may exceed rtol for that reason: up to sqrt(epsilon) the status is RITZ_OK, beyond it RITZ_STAGNATED.
     * Default: epsilon^(2/3) */
    double rtol;
    int phi; /* apply phi_p for this p, from 0 to RITZ_MAX_PHI */
    /* Krylov steps on the way from zero to the furthest time of a ray. The last basis then serves for all that is left
     * of the way. Default: 1,000,000 */
    int64_t max_iterations;
    /* The most steps in a substep; at least 2. Default: 60 if A is Hermitian, else 30; fewer if memory is short. */
    int64_t basis_size;
    bool fixed_budget;     /* for inner solves: stop at max_iterations or at the tolerance, and return RITZ_OK */
    ritz_monitor *monitor; /* called after each step, with rough errors of stopping there, for the columns of a batch */
    void *monitor_user;
    ritz_column_report *columns; /* NULL, or room for v.cols reports, whose residuals are the error estimates */
} ritz_exponentiate_options;

/* y = exp(tA) v, by Lanczos if A is Hermitian, else by Arnoldi. y has the shape and precision of v, and is complex if
 * any of A, t and v is. It may be v itself. Each column has its own substeps and ending; the status is that of the
 * first that missed the tolerance. The report's residual is the largest error estimate, and its restarts count the
 * substeps after the first. A result that overflows ends the call with RITZ_NOT_FINITE. options and report may be NULL.
 */
RITZ_API ritz_status ritz_exponentiate(ritz_operator *A, ritz_complex t, ritz_block v, ritz_block y,
                                       const ritz_exponentiate_options *options, ritz_report *report);

/* The same for count times, in any order. Column i * v.cols + j of y is the result for times[i] and column j of v.
 * Times on one ray from zero share their bases, so they take no more steps than the furthest. */
RITZ_API ritz_status ritz_exponentiate_times(ritz_operator *A, const ritz_complex *times, int64_t count, ritz_block v,
                                             ritz_block y, const ritz_exponentiate_options *options,
                                             ritz_report *report);

/* y = the sum of t^p phi_p(tA) v_p over the columns p of v, which solves y' = Ay + v_1 + t v_2 + t^2 / 2! v_3 + ...
 * from y(0) = v_0. y is one column, and may be a column of v. The tolerance holds for each term; phi must be zero. */
RITZ_API ritz_status ritz_exponentiate_sum(ritz_operator *A, ritz_complex t, ritz_block v, ritz_block y,
                                           const ritz_exponentiate_options *options, ritz_report *report);

/* An upper bound on the bytes of device memory that these take for cols columns in one batch, at count times, for a y
 * of this type. The sum takes a block of v's shape more. */
RITZ_API size_t ritz_exponentiate_memory(const ritz_operator *A, ritz_type type, int64_t cols, int64_t count,
                                         const ritz_exponentiate_options *options);

#endif

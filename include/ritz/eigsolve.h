/* A few eigenpairs of a square operator, A x = lambda x. */
#ifndef RITZ_EIGSOLVE_H
#define RITZ_EIGSOLVE_H

#include <ritz/solver.h>

typedef enum ritz_which {
    RITZ_SMALLEST = 0, /* by value, or by real part */
    RITZ_LARGEST = 1,
    RITZ_LARGEST_MAGNITUDE = 2,
    /* Values inside a complex spectrum can hide from a Krylov space, so for an operator that is not Hermitian this
     * needs basis_size = n, which is the default up to n = 1024. */
    RITZ_SMALLEST_MAGNITUDE = 3,
    RITZ_LARGEST_IMAGINARY = 4, /* by signed imaginary part; not for Hermitian operators */
    RITZ_SMALLEST_IMAGINARY = 5,
    RITZ_SMALLEST_REAL = RITZ_SMALLEST,
    RITZ_LARGEST_REAL = RITZ_LARGEST
} ritz_which;

typedef struct ritz_eigsolve_options {
    ritz_which which;
    double rtol; /* converged when |Ax - lambda x| <= max(rtol |lambda|, 64 epsilon |A|). Default: epsilon^(2/3) */
    int64_t max_iterations; /* Krylov steps in all. Default: 10 n + 100 k, and at least 100,000 */
    /* The most basis vectors. Default: max(80, 2 k + 40) if Hermitian, else max(40, 2 k + 24); fewer if memory is
     * short. */
    int64_t basis_size;
    ritz_block start; /* one column. Default: random */
    uint64_t seed;    /* of the random vectors */
    /* For inner solves: stop at max_iterations or at the tolerance, skip the final check and the search for missed
     * values, and return RITZ_OK either way. The residuals reported are then the recurrence's estimates. */
    bool fixed_budget;
    ritz_monitor *monitor; /* called at each test for convergence, with the pairs being sought */
    void *monitor_user;
} ritz_eigsolve_options;

/* Where the pairs go, the wanted end first. Only values is required. */
typedef struct ritz_eigenpairs {
    ritz_complex *values;
    double *residuals; /* |Ax - lambda x| */
    /* Unit vectors, orthonormal if A is Hermitian. Of A's precision, and complex unless A is real and Hermitian. */
    ritz_block vectors;
    /* How many pairs the three can hold. Default: k. With room for k + 1, a real operator's conjugate pair is returned
     * whole where k would split it. */
    int64_t room;
    /* Set to the number of pairs returned; under k only if the solve stopped before it had k vectors. */
    int64_t count;
} ritz_eigenpairs;

/* The k pairs at one end of the spectrum, 1 <= k <= n, repeated values with their multiplicity. Thick-restart Lanczos
 * if A is Hermitian, else Krylov-Schur. The pairs are complete on return. options and report may be NULL. */
RITZ_API ritz_status ritz_eigsolve(ritz_operator *A, int64_t k, ritz_eigenpairs *pairs,
                                   const ritz_eigsolve_options *options, ritz_report *report);

/* An upper bound on the bytes of device memory that this call of ritz_eigsolve would take now. */
RITZ_API size_t ritz_eigsolve_memory(const ritz_operator *A, int64_t k, const ritz_eigsolve_options *options);

#endif

/* A few eigenpairs of a square operator, A x = lambda x, or of a Hermitian pair, A x = lambda B x. */
#ifndef RITZ_EIGSOLVE_H
#define RITZ_EIGSOLVE_H

#include <ritz/linsolve.h>

typedef enum ritz_which {
    RITZ_SMALLEST = 0, /* by value, or by real part */
    RITZ_LARGEST = 1,
    RITZ_LARGEST_MAGNITUDE = 2,
    RITZ_SMALLEST_MAGNITUDE = 3, /* plain Lanczos if A is Hermitian and there is no B; otherwise nearest to zero */
    RITZ_LARGEST_IMAGINARY = 4,  /* by signed imaginary part; not for Hermitian operators */
    RITZ_SMALLEST_IMAGINARY = 5,
    RITZ_NEAREST = 6, /* to target, by shift-invert */
    RITZ_SMALLEST_REAL = RITZ_SMALLEST,
    RITZ_LARGEST_REAL = RITZ_LARGEST
} ritz_which;

typedef struct ritz_eigsolve_options {
    ritz_which which;
    /* Converged when |Ax - lambda x| <= max(rtol |lambda|, 64 epsilon |A|) for a unit x. With B, read |lambda| |B| for
     * |lambda|, and add that to |A|. Default: epsilon^(2/3). */
    double rtol;
    int64_t max_iterations; /* Krylov vectors made in all. Default: 10 n + 100 k, and at least 100,000 */
    /* The most basis vectors. Default: max(80, 2 k + 40) for Lanczos, else max(40, 2 k + 24); fewer if memory is short.
     * A default basis that proves slow on a problem of a few thousand rows is replaced by one that spans it. */
    int64_t basis_size;
    ritz_block start; /* one column, or up to block_size. Default: random */
    uint64_t seed;    /* of the random vectors */
    /* For inner solves: stop at max_iterations or at the tolerance, skip the final check and the search for missed
     * values, and return RITZ_OK either way. The residuals reported may then be the recurrence's estimates. */
    bool fixed_budget;
    ritz_monitor *monitor; /* called at each test for convergence, with the pairs being sought */
    void *monitor_user;

    ritz_complex target; /* for RITZ_NEAREST */
    ritz_operator *mass; /* B: Hermitian positive definite, for a Hermitian A */
    /* The inverse of A - target B for RITZ_NEAREST, else of B. Default: a factorisation if the entries are known and it
     * fits; otherwise, or if inner is given, ritz_linsolve with those options. */
    ritz_operator *inverse;
    const ritz_linsolve_options *inner;

    /* These two are for a Hermitian A without B, and not for RITZ_NEAREST. */
    int64_t block_size;       /* block Lanczos, which applies A to this many vectors at once */
    int64_t chebyshev_degree; /* iterate on a polynomial of A of about this degree; smallest or largest only */
} ritz_eigsolve_options;

/* Where the pairs go, the wanted end first. Only values is required. */
typedef struct ritz_eigenpairs {
    ritz_complex *values;
    double *residuals; /* |Ax - lambda B x| / |x| */
    /* Unit vectors, orthonormal if A is Hermitian; with B, orthonormal in its inner product. Of A's precision, and
     * complex unless the problem is real and Hermitian. */
    ritz_block vectors;
    /* How many pairs there is room for. Default: k. With room for k + 1, a real operator's conjugate pair is returned
     * whole where k would split it. */
    int64_t room;
    /* Set to the number of pairs returned; under k only if the solve stopped before it had k vectors. */
    int64_t count;

    /* Y with Y'A = diag(values) Y' and Y'X = I, shaped like vectors, which must be given too. A needs an adjoint. The
     * norm of a column is the condition number of its eigenvalue. With B, Y is X. */
    ritz_block left_vectors;

    /* The partial Schur form A Q = Q R, not with B: orthonormal Q, and R on the host with a stride of
     * schur_vectors.cols. They are real if A, the start and the target are, and R then has a 2 x 2 block for each
     * conjugate pair. Q needs k columns; if it is real and A is not Hermitian, k + 1, or 2 k by imaginary part; never
     * more than n. */
    ritz_block schur_vectors;
    ritz_complex *schur_form;
    int64_t schur_count; /* set to the order of R */
} ritz_eigenpairs;

/* The k pairs at one end of the spectrum, or near a target, 1 <= k <= n, repeated values with their multiplicity.
 * Thick-restart Lanczos if A is Hermitian, else Krylov-Schur. The pairs are complete on return. options and report may
 * be NULL. */
RITZ_API ritz_status ritz_eigsolve(ritz_operator *A, int64_t k, ritz_eigenpairs *pairs,
                                   const ritz_eigsolve_options *options, ritz_report *report);

/* An upper bound on the bytes of device memory that this call of ritz_eigsolve needs now, without its inverse, its left
 * vectors, or the larger basis that it may take if there is room. */
RITZ_API size_t ritz_eigsolve_memory(const ritz_operator *A, int64_t k, const ritz_eigsolve_options *options);

#endif

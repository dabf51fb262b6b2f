/* The Krylov decomposition behind ritz_eigsolve and ritz_svdsolve.
 *
 * The basis V starts with the locked vectors, which span an invariant subspace to the tolerance. The active ones
 * follow, and with A projected off the locked ones they satisfy
 *
 *     A V_active = V_active H + beta v e',
 *
 * where v is column size of V and e picks the last active column. A is the operator iterated on, which may be a
 * transform of the caller's. */
#ifndef SOLVERS_EIGEN_KRYLOV_H
#define SOLVERS_EIGEN_KRYLOV_H

#include "runtime/feed.h"
#include "solvers/eigen/ranking.h"
#include "solvers/eigen/transform.h"
#include "solvers/solver.h"
#include "solvers/steps.h"

/* No residual is asked to be below this many epsilon |A|. */
enum { RESIDUAL_FLOOR = 64 };

typedef struct krylov krylov;

typedef struct krylov_method {
    void (*queue_step)(const krylov *kr, int64_t j);
    /* Takes in the records of step size, with end_step. False if no step can follow it. */
    bool (*absorb)(krylov *kr, const krylov_step *step);
    /* Finds the Ritz values, and ranks at least count of them, with their estimates and vectors. Those not ranked
     * follow unordered, unless nothing is locked and the spectrum has one wanted side. Takes its results from the pool.
     */
    void (*analyse)(krylov *kr, int64_t count);
    double (*analysis_seconds)(const krylov *kr, int64_t count);
    /* Shrinks the active part to the first keep ranked vectors; with go_on, so that steps can continue from there.
     * False if the basis proved too far from orthogonal. */
    bool (*compress)(krylov *kr, int64_t keep, bool go_on);
} krylov_method;

extern const krylov_method lanczos, arnoldi, golub_kahan;

struct krylov {
    ritz_context *ctx;
    const ritz_operator *A;
    const krylov_method *method;
    transform problem;
    ritz_eigsolve_options o;
    ranking rank;
    int64_t k;
    int64_t needed; /* columns that k values can take, with their conjugates */

    /* A Rayleigh-Ritz step on the locked vectors, in the caller's problem. It removes the coupling between those of
     * different sequences, sorts them, and drops those that are no longer among the k best. */
    void (*settle)(krylov *kr);
    /* Hands the settled pairs to the caller, and puts their true residuals in estimates and the report. Returns the
     * largest ratio of a residual to its tolerance. */
    double (*deliver)(krylov *kr);
    void *result;
    int64_t delivered;

    ritz_block V;
    int64_t capacity; /* the most that size can be */
    int64_t cycle;    /* the size at which to restart */
    int64_t locked, size;
    int64_t resumed_at; /* the size when steps last resumed */
    double beta;
    double norm;         /* a lower bound on |A| */
    double locked_error; /* a bound on the locked vectors' residuals */
    double log_betas;    /* the sum of log beta since the start vector */
    bool always_project; /* Lanczos's overlap estimates have failed for this operator */
    bool lost_orthogonality;

    /* Golub-Kahan's left basis. u_j is its column j + 1, so that step j makes it as it makes column j + 1 of V. */
    ritz_block U;
    const ritz_operator *adjoint;

    /* On the host. These go by column of V: the locked ones, then the active Ritz pairs. */
    double complex *values;
    double *estimates;
    double complex *answers; /* the caller's eigenvalues; values itself unless there is a transform */
    int64_t ranked;
    ritz_block S, T;    /* the ranked vectors in the active basis; Arnoldi's Schur form, or the left singular vectors */
    ritz_block H;       /* the projection, unless it is tridiagonal; its locked corner is a Schur form */
    krylov_step *steps; /* Lanczos's alphas and betas */

    /* On the device. */
    sequences sequence, left_sequence;
    double *last_norm;

    feed records;
    int64_t queued, chunk_steps;
    uint64_t draws;
    int64_t sequences;
    ritz_report outcome;
};

static inline int64_t active_count(const krylov *kr)
{
    return kr->size - kr->locked;
}

static inline double epsilon_of(const krylov *kr)
{
    return ritz_type_epsilon(kr->V.type);
}

/* Whether each locked vector is an eigenvector by itself, and not only together with those before it. */
static inline bool locks_eigenvectors(const krylov *kr)
{
    return kr->problem.hermitian && !kr->problem.B;
}

/* The residual allowed in the caller's problem, for its eigenvalue. */
double answer_tolerance(const krylov *kr, double complex answer);

/* For a value of the iterated operator: the residual that achieves that, and the difference of scores that is a tie. */
double tolerance_for(const krylov *kr, double complex value);
double tie_for(const krylov *kr, double complex value);

double norm_of_problem(const krylov *kr);

/* Adds the true residual of column j to the report, and returns its ratio to the tolerance. */
double report_residual(krylov *kr, int64_t j);

/* Both need A, method and capacity, and the shapes and types of V and U. */
void take_krylov(krylov *kr);
size_t krylov_memory(const krylov *kr);

int64_t cycle_after_restart(const krylov *kr);
double seconds_per_step(const krylov *kr);
int64_t products_per_step(const krylov *kr);

/* out = A x for the caller's operator or its like, counted in the report. */
void apply_counted(krylov *kr, const ritz_operator *A, ritz_block x, ritz_block out);
void refuse_not_finite(ritz_context *ctx);

/* Makes column j of a basis orthonormal to those before it, and leaves in last_norm the norm that it then divided by.
 */
void orthonormalize_column(krylov *kr, ritz_block basis, int64_t j);
void randomize_columns(krylov *kr, ritz_block x);

/* Empties the active part, and makes a start vector of what is in column locked of V. */
void start_from_column(krylov *kr);

/* Steps run between these two. advance adds one chunk of them to the decomposition, and returns false if no more can
 * follow: the basis is full, the budget is spent, the call has failed, or v had to be mended. beta is then zero if the
 * active part is invariant. */
void resume_steps(krylov *kr);
bool advance(krylov *kr);
void pause_steps(krylov *kr);

void queue_plain_step(const krylov *kr, int64_t j);

/* For a method's absorb. mend_column finishes a vector that a step left unscaled, and returns its norm, or zero if
 * nothing but rounding was left. end_step adds the step to the decomposition, given the norm of A v without beta's
 * part; it returns whether the step had extended the basis itself. */
double mend_column(krylov *kr, ritz_block basis, int64_t j);
bool end_step(krylov *kr, const krylov_step *step, double rest);

/* Columns from first on of a basis = its columns from source on, times the host's matrix s. */
void recombine(krylov *kr, ritz_block basis, int64_t source, ritz_block s, int64_t first);

#endif

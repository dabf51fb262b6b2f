/* The Krylov decomposition behind ritz_eigsolve.
 *
 * The basis V starts with the locked vectors, which span an invariant subspace to the tolerance. The active ones
 * follow, and with A projected off the locked ones they satisfy
 *
 *     A V_active = V_active H + beta v e',
 *
 * where v is column size of V and e picks the last active column. */
#ifndef SOLVERS_EIGEN_KRYLOV_H
#define SOLVERS_EIGEN_KRYLOV_H

#include "runtime/feed.h"
#include "solvers/eigen/ranking.h"
#include "solvers/solver.h"
#include "solvers/steps.h"

/* No residual is asked to be below this many epsilon |A|. */
enum { RESIDUAL_FLOOR = 64 };

typedef struct krylov krylov;

typedef struct krylov_method {
    /* Takes in the record of step size, and returns the norm of A v without beta's part. */
    double (*absorb)(krylov *kr, const krylov_step *step);
    /* Finds the Ritz values, and ranks at least count of them, with their estimates and vectors. Those not ranked
     * follow unordered, unless nothing is locked. Takes its results from the pool. */
    void (*analyse)(krylov *kr, int64_t count);
    double (*analysis_seconds)(const krylov *kr, int64_t count);
    /* Shrinks the active part to the first keep ranked vectors; with go_on, so that steps can continue from there.
     * False if the basis proved too far from orthogonal. */
    bool (*compress)(krylov *kr, int64_t keep, bool go_on);
} krylov_method;

extern const krylov_method lanczos, arnoldi;

struct krylov {
    ritz_context *ctx;
    const ritz_operator *A;
    const krylov_method *method;
    ritz_eigsolve_options o;
    ranking rank;
    int64_t k;
    int64_t needed; /* columns that k values can take, with their conjugates */

    ritz_block V;
    int64_t capacity; /* the most that size can be */
    int64_t locked, size;
    double beta;
    double norm;         /* a lower bound on |A| */
    double locked_error; /* a bound on the locked vectors' residuals */
    double log_betas;    /* the sum of log beta since the start vector */
    bool always_project; /* Lanczos's estimates have failed for this operator */

    /* On the host. values and estimates go by column of V: the locked ones, then the active Ritz pairs. */
    double complex *values;
    double *estimates;
    int64_t ranked;
    double rival;       /* the best score that an unranked end of the spectrum could yet reach */
    ritz_block S, T;    /* the ranked Ritz or Schur vectors in the active basis; Arnoldi's Schur form */
    ritz_block H;       /* Arnoldi's projection; its locked corner is a Schur form */
    krylov_step *steps; /* Lanczos's alphas and betas */

    /* On the device. */
    sequences sequence;
    double *last_norm;

    feed records;
    int64_t queued, chunk_steps;
    uint64_t draws;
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

static inline double tolerance_for(const krylov *kr, double complex value)
{
    return __builtin_fmax(kr->o.rtol * cabs(value), RESIDUAL_FLOOR * epsilon_of(kr) * kr->norm);
}

/* Both need A, method and capacity, and the shape and type of V. */
void take_krylov(krylov *kr);
size_t krylov_memory(const krylov *kr);

double seconds_per_step(const krylov *kr);

/* Makes column j orthonormal to those before it, and leaves in last_norm the norm that it then divided by. */
void orthonormalize_column(krylov *kr, int64_t j);

/* Empties the active part, and makes a start vector of what is in column locked of V, or of a fresh random one. */
void start_from_column(krylov *kr);
void start_at_random(krylov *kr);

/* Steps run between these two. advance adds one chunk of them to the decomposition, and returns false if no more can
 * follow: the basis is full, the budget is spent, the call has failed, or v had to be mended. beta is then zero if the
 * active part is invariant. */
void resume_steps(krylov *kr);
bool advance(krylov *kr);
void pause_steps(krylov *kr);

/* Columns from first on of V = columns from source on, times the host's matrix s. */
void recombine(krylov *kr, int64_t source, ritz_block s, int64_t first);

#endif

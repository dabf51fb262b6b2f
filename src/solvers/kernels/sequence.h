/* What Lanczos and Arnoldi sequences keep on the device, for their own kernels and for those of solvers. */
#ifndef SOLVERS_KERNELS_SEQUENCE_H
#define SOLVERS_KERNELS_SEQUENCE_H

#include "runtime/kernel.h"

#include <ritz/block.h>

typedef enum step_outcome {
    EXTENDED,
    CANCELLED_OUT, /* w all but vanished; it is left unscaled, for the host to decide */
    MET_NOT_FINITE
} step_outcome;

/* What step j leaves for later steps and for the host. Arnoldi's column of H follows it in memory. */
typedef struct krylov_step {
    double alpha, beta;
    double length;     /* |w| before the last projection */
    double overlap;    /* |g| / beta; in an exponential's Lanczos step, which has no g, the imaginary part of alpha */
    double omega[2];   /* Lanczos: estimates of v_j' v_k, for the latest even and the latest odd k */
    int64_t projected; /* columns in the last projection */
    int64_t outcome;
} krylov_step;

typedef struct krylov_state {
    double norm; /* a lower bound on |A| */

    /* Lanczos */
    double most_overlap; /* that a vector may have with an earlier one: up to the root of epsilon, or 0 for none */
    int64_t locked;      /* leading vectors that are eigenvectors, whose records hold their values as alpha */
    double locked_error; /* a bound on their residuals */
    int64_t owed;        /* columns that the next step must project on, whatever its estimates */

    /* Arnoldi projects again if the first pass left less than this times what it took. 1 keeps V orthonormal to
     * rounding: Daniel, Gragg, Kaufman and Stewart (1976). */
    double reproject_below;
} krylov_state;

typedef struct step_args {
    view V;
    int64_t count, j;
    char *records;
    int64_t step_bytes;
    krylov_state *states;
    ritz_complex *dots; /* v_j' A v_j, from the operator's epilogue */
    int32_t *finished;
    view g;
} step_args;

/* Below this many epsilon |A|, what is left of w is rounding error. */
enum { VANISHED = 8 };

#ifdef RITZ_BUILD
#include "runtime/element.h"

RITZ_INLINE view basis_of(const step_args *a, int64_t p)
{
    const view basis = {column(a->V, p), a->count * a->V.stride};
    return basis;
}

RITZ_INLINE krylov_step *record(const step_args *a, int64_t p, int64_t j)
{
    return (krylov_step *)(a->records + (j * a->count + p) * a->step_bytes);
}

RITZ_INLINE scalar *column_of_h(const step_args *a, int64_t p)
{
    return (scalar *)(record(a, p, a->j) + 1);
}

#endif
#endif

/* What the device knows of each problem of a batch. */
#ifndef SOLVERS_LOBPCG_KERNELS_STATE_H
#define SOLVERS_LOBPCG_KERNELS_STATE_H

#include "linalg/kernels/batch.h"

/* AY and H follow Y by recurrence. Their errors, and Y's loss of orthogonality, are cleared this often. */
enum { REFRESH_INTERVAL = 64 };

/* Beside those of a Gram matrix. */
enum { BAD_INPUT = 8, BAD_PRECONDITIONER = 16, NO_EIGENVECTORS = 32 };

typedef enum lobpcg_stage {
    RUNNING,
    MET_GOALS, /* by the recurrence */
    STALLED,
    SPENT,
    DEFICIENT, /* a column of X was dropped */
    BROKEN     /* the findings tell why */
} lobpcg_stage;

typedef struct lobpcg_problem {
    /* Set by the host. */
    int64_t rows, wanted;
    int64_t given, width; /* the caller's columns of X, and all of them */
    int64_t complete;     /* X spans the whole space */
    int64_t searching;    /* the columns past the wanted ones must settle too */
    int64_t renew;        /* the last column is to start afresh */
    int64_t max_iterations;
    double rtol, atol, noise_is_enough;
    double aim; /* the recurrence goes on to this fraction of the goals */

    int64_t stage, findings, dropped;
    int64_t near_noise; /* an active residual is so small that lost orthogonality could make up much of it */
    int64_t iterations, applications, active;
    double norm_A, norm_B, norm_H; /* estimates from below */
    double excess;                 /* the largest ratio of a residual to its goal */
    double trace, best_residual, best_trace;
    int64_t best_iteration;
    double least_residual, least_trace, damping;
} lobpcg_problem;

typedef struct lobpcg_pair {
    double value, residual, goal;
    double noise; /* a residual that rounding errors could explain */
    double norm;  /* of A x - value B x */
} lobpcg_pair;

typedef struct lobpcg_state {
    lobpcg_problem *problems;
    lobpcg_pair *pairs; /* m for each problem */
    int32_t *active;    /* m for each problem: the columns of X that are not locked */
    int32_t *dead;      /* dead_step for each problem: set where a column of the basis is zero, and so left out */
    int64_t m, dead_step;
    double sign; /* -1 where the largest values are wanted */
} lobpcg_state;

#ifdef RITZ_BUILD
RITZ_INLINE int32_t *dead_of(const lobpcg_state *s, int64_t p)
{
    return s->dead + p * s->dead_step;
}
#endif

#endif

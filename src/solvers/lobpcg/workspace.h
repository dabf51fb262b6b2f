/* What a solve of LOBPCG is asked, and the memory in which it works. */
#ifndef SOLVERS_LOBPCG_WORKSPACE_H
#define SOLVERS_LOBPCG_WORKSPACE_H

#include "linalg/eigenvectors.h"
#include "linalg/operator.h"
#include "runtime/feed.h"
#include "solvers/lobpcg/kernels/state.h"

#include <ritz/lobpcg.h>

/* Y = [X P W] with its products. X has m columns, and P and W up to m each. All the stacks have one layout, so that
 * they can trade places. */
typedef struct basis {
    batch Y, AY, BY; /* without B, BY is Y */
    batch spare;
    int64_t directions; /* the columns of P */
} basis;

/* The host's notes on a problem, from one check to the next. */
typedef struct verdict {
    ritz_status status;
    int strikes;     /* checks in a row that failed without gaining */
    double residual; /* the worst at the last one that failed */
} verdict;

typedef struct lobpcg {
    ritz_context *ctx;
    const ritz_operator *A;
    ritz_lobpcg_options o;
    ritz_type type;
    int64_t count, given;   /* problems, and the caller's columns for each */
    int64_t m, most_active; /* columns of X, and of P or W: none if X spans the whole space in every problem */
    int64_t constraints;    /* for each problem */
    int64_t slices, height; /* of the tall stacks, whose rows are padded for slicing */

    /* On the device */
    basis basis;
    batch Q, BQ;         /* the constraints, made orthonormal */
    batch H, Z, HZ;      /* Y' A Y, the coefficients of the next [X P] in Y, and their product */
    batch G, removed, T; /* of a Cholesky pass */
    batch pending;       /* the T of the columns that were appended implicitly */
    batch partial;       /* of sliced products */
    void *cholesky_spill;
    double *numbers;    /* one for each column: its norm, or the value that a preconditioner sees */
    int32_t *finished;  /* for the operators */
    lobpcg_state state; /* its problems and pairs lie together, and make up a record */
    eigensolver eigensolver;
    feed records;

    /* On the host */
    lobpcg_problem *problems; /* and pairs, as of the last record that held them */
    lobpcg_pair *pairs;
    verdict *verdicts;
    double *values_before;      /* m for each problem, from when its search began */
    double *residuals, *values; /* for the monitor */
    double *constraint_norms;
    int64_t restarts;
    bool cancelled;
} lobpcg;

static inline size_t problems_bytes(const lobpcg *s)
{
    return (size_t)s->count * sizeof(lobpcg_problem);
}

static inline size_t record_bytes(const lobpcg *s)
{
    return problems_bytes(s) + (size_t)(s->count * s->m) * sizeof(lobpcg_pair);
}

static inline size_t cholesky_room(const lobpcg *s, int64_t order)
{
    return room_bytes((size_t)(order * (order + 1)) * ritz_type_size(s->type));
}

static inline bool searches(const lobpcg *s)
{
    return s->o.warm_start && !s->o.trust_start && !s->o.fixed_budget;
}

/* A warm inner solve is short, and in double precision can spare a third of the digits of its orthogonality. */
static inline bool may_append_implicitly(const lobpcg *s)
{
    return s->o.fixed_budget && s->o.warm_start && !s->o.B && !s->constraints && s->m == s->most_active &&
           ritz_type_real(s->type) == RITZ_F64;
}

/* Problem p of a request, with its defaults filled in. */
lobpcg_problem problem_of(const lobpcg *s, const ritz_lobpcg_problem *problems, int64_t p);

/* Sets the sizes that follow from a checked request. Takes no memory. */
void plan_workspace(lobpcg *s, const ritz_lobpcg_problem *problems);

void take_workspace(lobpcg *s);
size_t workspace_memory(lobpcg s);

#endif

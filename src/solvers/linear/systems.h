/* What every method for A x = b shares: checks, batches, running ahead, the true residual, and reports. */
#ifndef SOLVERS_LINEAR_SYSTEMS_H
#define SOLVERS_LINEAR_SYSTEMS_H

#include "linalg/operator.h"
#include "runtime/feed.h"
#include "solvers/linear/kernels/systems.h"

#include <ritz/linsolve.h>

/* One batch of columns, as a method sees it. */
typedef struct linear_system {
    const ritz_operator *A, *M; /* M is the preconditioner, or NULL */
    ritz_complex shift;
    system_state state;
    ritz_block x;
    ritz_block r;       /* at a start, the true residual scaled to unit length */
    ritz_block vectors; /* the method's own, side by side; a check overwrites the first */
    void *scalars;      /* the method's own, on the device */
} linear_system;

typedef struct system_method {
    const char *name;
    bool needs_hermitian;
    int vectors;          /* for each column, beside r */
    size_t scalar_bytes;  /* for each column */
    int launches, passes; /* of an iteration, beside the operators' */
    void (*start)(ritz_context *ctx, const linear_system *s);
    void (*iterate)(ritz_context *ctx, const linear_system *s);
} system_method;

static inline ritz_block system_vector(const linear_system *s, int64_t i)
{
    return ritz_columns(s->vectors, i * s->x.cols, s->x.cols);
}

/* Makes a product with A one with A + shift I. */
static inline epilogue shifted(const linear_system *s, ritz_block in, epilogue then)
{
    if (s->shift.re == 0 && s->shift.im == 0) return then;
    then.weight = s->shift;
    then.addend = view_of(in);
    return then;
}

extern const system_method cg_method;

ritz_status solve_system(const system_method *method, const ritz_operator *A, ritz_block b, ritz_block x,
                         const ritz_linsolve_options *options, ritz_report *report);

size_t system_memory(const system_method *method, const ritz_operator *A, ritz_type type, int64_t cols,
                     const ritz_linsolve_options *options);

#endif

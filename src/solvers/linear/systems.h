/* Between the methods for A x = b and the driver that they share, which does the checks, the batches, running ahead,
 * the true residual, mixed precision, deflation and the reports. */
#ifndef SOLVERS_LINEAR_SYSTEMS_H
#define SOLVERS_LINEAR_SYSTEMS_H

#include "solvers/linear/kernels/systems.h"
#include "solvers/solver.h"
#include "solvers/steps.h"

#include <ritz/linsolve.h>

/* One batch of columns, as a method sees it. In mixed precision these are the twins, and x is a correction. */
typedef struct linear_system {
    const ritz_operator *A, *M;                 /* M is the preconditioner, or NULL */
    const ritz_operator *A_adjoint, *M_adjoint; /* for least squares */
    ritz_complex shift;
    double damping;
    double update_at; /* the fall of the residual after which it is replaced by the true one; zero for never */
    int64_t cycle;    /* the most steps in a pass */
    bool flexible;
    bool shows_x;    /* after every step; otherwise the x of a cancelled solve may lack its last */
    bool is_compact; /* r and the vectors are in A's storage format; x and the shared vectors are left unrounded */

    system_state state;
    ritz_block x;
    ritz_block r;         /* at a start, the true residual scaled to unit length */
    ritz_block vectors;   /* the method's own, side by side after r; a check overwrites the first */
    ritz_block x_vectors; /* more of them, with the rows of x */
    ritz_block shared;    /* by all columns */
    sequences basis;      /* over r and vectors */
    void *scalars;        /* the method's own, on the device */

    ritz_block exact_in, exact_out; /* room in double precision, for a preconditioner that has no twin */
} linear_system;

typedef struct system_needs {
    int64_t vectors, x_vectors; /* for each column */
    int64_t shared;
    size_t scalar_bytes;      /* for each column */
    int64_t launches, passes; /* of an iteration, beside the operators' */
} system_needs;

/* Its functions do nothing but queue work. Steps are counted from the start of the pass. */
typedef struct system_method {
    const char *name;
    bool needs_hermitian, needs_definite, least_squares;
    bool keeps_basis;
    bool keeps_best;    /* if it does not converge, it returns the x with the least true residual */
    bool resumes;       /* its start can carry the search direction over from the last pass */
    bool takes_storage; /* its kernels run over_vectors, and are among those that a storage format compiles */
    int products;       /* with A or its adjoint, in an iteration */
    int widest;         /* the most columns in a batch, or zero for any number */
    system_needs (*needs)(const linear_system *s);
    void (*start)(ritz_context *ctx, const linear_system *s);
    void (*iterate)(ritz_context *ctx, const linear_system *s, int64_t step);

    /* Optional: before the host is sent the columns' state; to bring x up to date at the end of a pass; and in place of
     * the driver's check, which includes scaling r. A method without a basis may be concluded after any step. */
    void (*end_chunk)(ritz_context *ctx, const linear_system *s, int64_t steps);
    void (*conclude)(ritz_context *ctx, const linear_system *s, int64_t steps);
    void (*check)(ritz_context *ctx, const linear_system *s, ritz_block b, check_rules rules, bool from_zero);
} system_method;

extern const system_method cg_method, minres_method, bicgstab_method, gmres_method, lsmr_method;

static inline ritz_block system_vector(const linear_system *s, int64_t i)
{
    return ritz_columns(s->vectors, i * s->x.cols, s->x.cols);
}

/* Every entry of a vector, in whatever format, for a kernel that reads about depth scalars for each. */
extent over_vectors(const linear_system *s, int64_t depth);

/* out = (A + shift I) in, and out = M in, for the columns that are iterating; dots = in' out unless that is NULL. */
void apply_A(const linear_system *s, ritz_block in, ritz_block out, ritz_complex *dots);
void apply_M(const linear_system *s, ritz_block in, ritz_block out, ritz_complex *dots);
void apply_half_of_A(const linear_system *s, ritz_block in, ritz_block out, half_product *half);

ritz_status solve_system(const system_method *method, const ritz_operator *A, ritz_block b, ritz_block x,
                         const ritz_linsolve_options *options, ritz_report *report);

size_t system_memory(const system_method *method, const ritz_operator *A, ritz_type type, int64_t cols,
                     const ritz_linsolve_options *options);

#endif

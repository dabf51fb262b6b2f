/* MINRES for Hermitian A, every column at once. Paige and Saunders (1975). */
#include "solvers/linear/kernels/minres.h"
#include "solvers/linear/systems.h"

/* Each of u, d and z has two places, which it takes in turn. Without a preconditioner r is the first u, and z is u. */
enum { Q, D_EVEN, D_ODD, U_ODD, U_EVEN, Z_EVEN, Z_ODD, VECTORS };

static ritz_block u_of(const linear_system *s, int64_t step)
{
    return step % 2 ? system_vector(s, U_ODD) : s->M ? system_vector(s, U_EVEN) : s->r;
}

static ritz_block z_of(const linear_system *s, int64_t step)
{
    return s->M ? system_vector(s, Z_EVEN + step % 2) : u_of(s, step);
}

static minres_args args_of(const linear_system *s, int64_t step)
{
    ritz_complex *dots = s->scalars;
    const int64_t k = s->x.cols;
    return (minres_args){.state = s->state,
                         .columns = (minres_column *)(dots + 2 * k),
                         .curvature = dots,
                         .square = dots + k,
                         .x = view_of(s->x),
                         .r = view_of(s->r),
                         .q = view_of(system_vector(s, Q)),
                         .u = view_of(u_of(s, step)),
                         .u_other = view_of(u_of(s, step + 1)),
                         .z_other = view_of(z_of(s, step + 1)),
                         .d_last = view_of(system_vector(s, D_EVEN + step % 2)),
                         .d_other = view_of(system_vector(s, D_ODD - step % 2)),
                         .preconditioned = s->M != NULL};
}

static void start(ritz_context *ctx, const linear_system *s)
{
    const minres_args a = args_of(s, 0);
    if (s->M) apply_M(s, s->r, z_of(s, 0), a.square); /* z = M r, r'z */
    RUN(ctx, minres_start, over(s->x), &a);           /* u = r */
}

static void iterate(ritz_context *ctx, const linear_system *s, int64_t step)
{
    const minres_args a = args_of(s, step);
    apply_A(s, z_of(s, step), system_vector(s, Q), a.curvature); /* q = A z, z'q */
    RUN(ctx, minres_step, over_deep(s->x, 9), &a);               /* the last move of x, and the next u */
    if (!s->M) return;
    apply_M(s, u_of(s, step + 1), z_of(s, step + 1), a.square); /* z = M u, u'z */
    RUN(ctx, minres_residual, over(s->x), &a);                  /* r = s^2 r - phi_bar c v */
}

static void conclude(ritz_context *ctx, const linear_system *s, int64_t steps)
{
    minres_args a = args_of(s, steps);
    a.only_moves = true;
    RUN(ctx, minres_step, over_deep(s->x, 6), &a);
}

static system_needs needs(const linear_system *s)
{
    return (system_needs){.vectors = s->M ? VECTORS : U_EVEN,
                          .scalar_bytes = 2 * sizeof(ritz_complex) + sizeof(minres_column),
                          .launches = s->M ? 2 : 1,
                          .passes = s->M ? 13 : 9};
}

const system_method minres_method = {.name = "minres",
                                     .needs_hermitian = true,
                                     .keeps_best = true,
                                     .products = 1,
                                     .needs = needs,
                                     .start = start,
                                     .iterate = iterate,
                                     .conclude = conclude};

ritz_status ritz_minres(ritz_operator *A, ritz_block b, ritz_block x, const ritz_linsolve_options *options,
                        ritz_report *report)
{
    return solve_system(&minres_method, A, b, x, options, report);
}

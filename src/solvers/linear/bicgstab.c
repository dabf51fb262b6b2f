/* BiCGStab for any square A, preconditioned on the right, every column at once. van der Vorst (1992).
 *
 * The shadow residual is random, since r itself breaks down on skew matrices and on point sources. All columns share
 * it. */
#include "solvers/linear/kernels/bicgstab.h"
#include "linalg/columnwise.h"
#include "solvers/linear/systems.h"

enum { V, T, P, Y, Z, VECTORS };

static ritz_block y_of(const linear_system *s)
{
    return system_vector(s, s->M ? Y : P);
}

static ritz_block z_of(const linear_system *s)
{
    return s->M ? system_vector(s, Z) : s->r;
}

static bicgstab_args args_of(const linear_system *s)
{
    return (bicgstab_args){.state = s->state,
                           .columns = s->scalars,
                           .x = view_of(s->x),
                           .r = view_of(s->r),
                           .p = view_of(system_vector(s, P)),
                           .v = view_of(system_vector(s, V)),
                           .t = view_of(system_vector(s, T)),
                           .y = view_of(y_of(s)),
                           .z = view_of(z_of(s)),
                           .shadow = view_of(s->shared)};
}

static void start(ritz_context *ctx, const linear_system *s)
{
    const uint64_t seed = 1992; /* not the first few, from which a caller is likely to have drawn b */
    const bicgstab_args a = args_of(s);
    randomize(ctx, seed, 1, s->shared);
    RUN(ctx, bicgstab_start, over_vectors(s, 0), &a); /* p = r, rho = shadow' r */
}

static void iterate(ritz_context *ctx, const linear_system *s, int64_t step)
{
    (void)step;
    const bicgstab_args a = args_of(s);
    if (s->M) apply_M(s, system_vector(s, P), y_of(s), NULL); /* y = M p */
    apply_A(s, y_of(s), system_vector(s, V), NULL);           /* v = A y */
    RUN(ctx, bicgstab_pivot, over_vectors(s, 0), &a);         /* alpha = rho / shadow' v */
    RUN(ctx, bicgstab_descend, over_vectors(s, 0), &a);       /* s = r - alpha v */
    if (s->M) apply_M(s, s->r, z_of(s), NULL);                /* z = M s */
    apply_A(s, z_of(s), system_vector(s, T), NULL);           /* t = A z */
    RUN(ctx, bicgstab_weigh, over_vectors(s, 0), &a);         /* omega = t's / t't, rho, beta */
    RUN(ctx, bicgstab_turn, over_vectors(s, 8), &a);          /* x, r and p */
}

static system_needs needs(const linear_system *s)
{
    return (system_needs){.vectors = s->M ? VECTORS : Y,
                          .shared = 1,
                          .scalar_bytes = sizeof(bicgstab_column),
                          .launches = 4,
                          .passes = 16};
}

const system_method bicgstab_method = {.name = "bicgstab",
                                       .keeps_best = true,
                                       .resumes = true,
                                       .takes_storage = true,
                                       .products = 2,
                                       .needs = needs,
                                       .start = start,
                                       .iterate = iterate};

ritz_status ritz_bicgstab(ritz_operator *A, ritz_block b, ritz_block x, const ritz_linsolve_options *options,
                          ritz_report *report)
{
    return solve_system(&bicgstab_method, A, b, x, options, report);
}

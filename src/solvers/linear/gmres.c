/* Restarted GMRES for any square A, preconditioned on the right, every column at once. Saad and Schultz (1986). The
 * flexible form keeps each preconditioned vector, so that M may change: Saad (1993). */
#include "solvers/linear/kernels/gmres.h"
#include "solvers/linear/systems.h"

static bool keeps_directions(const linear_system *s)
{
    return s->M && s->flexible;
}

/* r is the first vector of the basis. These come after its last. */
static ritz_block z_of(const linear_system *s, int64_t step)
{
    return system_vector(s, s->cycle + (keeps_directions(s) ? step : 0));
}

static gmres_args args_of(const linear_system *s, int64_t steps_queued)
{
    const int64_t k = s->x.cols;
    gmres_entry *entries = s->scalars;
    ritz_complex *y = (ritz_complex *)(entries + k * (s->cycle + 1));
    return (gmres_args){.state = s->state,
                        .basis = s->basis.on_device,
                        .entries = entries,
                        .steps = (int64_t *)(y + k * s->cycle),
                        .y = {y, s->cycle},
                        .cycle = s->cycle,
                        .steps_queued = steps_queued};
}

static extent each_column(const linear_system *s)
{
    return over(ritz_rows(s->x, 0, 1));
}

/* A second pass of Gram-Schmidt only where the first cancels badly: the true residual of the next restart repairs what
 * one pass loses, and the review turns to two before the loss can stall the cycle. */
static void start(ritz_context *ctx, const linear_system *s)
{
    const gmres_args a = args_of(s, 0);
    reset_sequences(&s->basis, (krylov_state){.reproject_below = 0.25}, s->state.finished);
    RUN(ctx, gmres_start, each_column(s), &a);
}

static void review(ritz_context *ctx, const linear_system *s, int64_t steps)
{
    const gmres_args a = args_of(s, steps);
    phase(ctx, "small dense");
    RUN(ctx, gmres_review, each_column(s), &a);
}

static void iterate(ritz_context *ctx, const linear_system *s, int64_t step)
{
    const ritz_block v = vectors_of_step(&s->basis, step), z = s->M ? z_of(s, step) : v;
    if (s->M) apply_M(s, v, z, NULL);                          /* z = M v */
    apply_A(s, z, vectors_of_step(&s->basis, step + 1), NULL); /* w = A z */
    queue_orthogonalisation(&s->basis, step);                  /* h = V'w, and the next v */
    if ((step + 1) % GMRES_REVIEW_INTERVAL == 0) review(ctx, s, step + 1);
}

static void end_chunk(ritz_context *ctx, const linear_system *s, int64_t steps)
{
    if (steps % GMRES_REVIEW_INTERVAL) review(ctx, s, steps);
}

static void conclude(ritz_context *ctx, const linear_system *s, int64_t steps)
{
    const gmres_args a = args_of(s, steps);
    phase(ctx, "small dense");
    RUN(ctx, gmres_solve, each_column(s), &a); /* y = R^-1 Q' e_1 */
    phase(ctx, "vector updates");
    bases used = bases_of(&s->basis, steps);
    used.fewer = a.steps;
    used.fewer_step = 1;
    if (keeps_directions(s)) used.first.data = z_of(s, 0).data;
    if (!s->M || keeps_directions(s)) {
        combine_each(ctx, 1, used, a.y, 1, s->x); /* x += V y, or Z y */
        return;
    }
    linear_system all = *s;
    all.state.finished = NULL;
    combine_each(ctx, 1, used, a.y, 0, z_of(s, 0));
    apply_M(&all, z_of(s, 0), s->r, NULL);
    RUN(ctx, system_correct, over(s->x), &(correct_args){s->state, view_of(s->x), view_of(s->r)}); /* M V y */
}

static system_needs needs(const linear_system *s)
{
    const size_t per_step = sizeof(gmres_entry) + sizeof(ritz_complex);
    return (system_needs){.vectors = s->cycle + (keeps_directions(s) ? s->cycle : s->M != NULL),
                          .scalar_bytes = (size_t)(s->cycle + 1) * per_step,
                          .launches = 4,
                          .passes = s->cycle + 7};
}

const system_method gmres_method = {.name = "gmres",
                                    .keeps_best = true,
                                    .keeps_basis = true,
                                    .products = 1,
                                    .needs = needs,
                                    .start = start,
                                    .iterate = iterate,
                                    .end_chunk = end_chunk,
                                    .conclude = conclude};

ritz_status ritz_gmres(ritz_operator *A, ritz_block b, ritz_block x, const ritz_linsolve_options *options,
                       ritz_report *report)
{
    return solve_system(&gmres_method, A, b, x, options, report);
}

/* Conjugate gradients for Hermitian positive definite A, every column at once. Hestenes and Stiefel (1952). */
#include "solvers/linear/kernels/cg.h"
#include "solvers/linear/systems.h"

typedef struct cg_work {
    ritz_block p, q, z;
    cg_args args;
} cg_work;

static bool goes_by_halves(const linear_system *s)
{
    return s->A->most_terms && s->shift.re == 0;
}

/* Halves leave the turn as the only pass, and spare the vector that pairs take. */
static bool goes_in_pairs(const linear_system *s)
{
    return goes_by_halves(s) && !s->M && !s->shows_x;
}

static cg_work work_of(const linear_system *s, int64_t step)
{
    const bool in_pairs = goes_in_pairs(s), is_odd = in_pairs && step % 2;
    const ritz_block q = system_vector(s, 0), z = s->M ? q : s->r; /* q is spent when z is made */
    const ritz_block p = system_vector(s, 1 + is_odd), other_p = in_pairs ? system_vector(s, 2 - is_odd) : p;
    ritz_complex *dots = s->scalars;
    const int64_t k = s->x.cols;
    return (cg_work){p,
                     q,
                     z,
                     {s->state, (cg_column *)(dots + 2 * k), dots, dots + k, view_of(s->x), view_of(s->r), view_of(z),
                      view_of(p), view_of(q), view_of(other_p), is_odd}};
}

static void start(ritz_context *ctx, const linear_system *s)
{
    const cg_work w = work_of(s, 0);
    if (s->M) apply_M(s, s->r, w.z, w.args.rho);                             /* z = M r, rho = r'z */
    if (s->update_at > 0) RUN(ctx, cg_overlap, over_vectors(s, 0), &w.args); /* r'p */
    RUN(ctx, cg_start, over_vectors(s, 0), &w.args);                         /* p = z, or z + beta p */
}

/* A few thousand terms are added sooner by one block of threads than by several. */
static extent over_terms(const linear_system *s, const half_product *half)
{
    return (extent){.format = over_vectors(s, 0).format,
                    .rows = half->count,
                    .columns = s->x.cols,
                    .most_parts = ceil_div(half->count, 2048),
                    .one_lane = true};
}

/* For A = B'B, the descent takes no pass of its own, and A p is never stored. */
static void descend_by_halves(ritz_context *ctx, const linear_system *s, const cg_work *w)
{
    double *steps = (double *)(w->args.columns + s->x.cols);
    half_product half = {.finished = s->state.finished, .terms = steps + s->x.cols};
    apply_half_of_A(s, w->p, w->q, &half); /* q = B p */
    cg_terms_args args = {w->args, steps, {half.terms, half.count}};
    RUN(ctx, cg_measure, over_terms(s, &half), &args); /* alpha = rho / q'q */
    half.steps = steps;
    apply_half_of_A(s, w->q, s->r, &half); /* r -= alpha B'q */
    args.terms.stride = half.count;
    RUN(ctx, cg_descended, over_terms(s, &half), &args);
}

static void descend(ritz_context *ctx, const linear_system *s, const cg_work *w)
{
    apply_A(s, w->p, w->q, w->args.curvature);          /* q = A p, p'q */
    RUN(ctx, cg_descend, over_vectors(s, 0), &w->args); /* alpha = rho / p'q, r -= alpha q */
}

static void iterate(ritz_context *ctx, const linear_system *s, int64_t step)
{
    const cg_work w = work_of(s, step);
    (goes_by_halves(s) ? descend_by_halves : descend)(ctx, s, &w);
    if (s->M) apply_M(s, s->r, w.z, w.args.rho); /* z = M r, rho = r'z */
    if (goes_in_pairs(s))
        RUN(ctx, cg_turn_in_pairs, over_vectors(s, 5), &w.args);
    else
        RUN(ctx, cg_turn, over_vectors(s, 5), &w.args); /* x += alpha p, p = z + beta p */
}

static system_needs needs(const linear_system *s)
{
    const size_t for_halves = goes_by_halves(s) ? (size_t)(1 + s->A->most_terms) * sizeof(double) : 0;
    return (system_needs){.vectors = 2 + goes_in_pairs(s),
                          .scalar_bytes = 2 * sizeof(ritz_complex) + sizeof(cg_column) + for_halves,
                          .launches = 2,
                          .passes = for_halves ? 6 : 8};
}

const system_method cg_method = {.name = "cg",
                                 .needs_hermitian = true,
                                 .needs_definite = true,
                                 .resumes = true,
                                 .takes_storage = true,
                                 .products = 1,
                                 .needs = needs,
                                 .start = start,
                                 .iterate = iterate};

ritz_status ritz_cg(ritz_operator *A, ritz_block b, ritz_block x, const ritz_linsolve_options *options,
                    ritz_report *report)
{
    return solve_system(&cg_method, A, b, x, options, report);
}

size_t ritz_cg_memory(const ritz_operator *A, ritz_type type, int64_t cols, const ritz_linsolve_options *options)
{
    return system_memory(&cg_method, A, type, cols, options);
}

/* LSMR for least squares, every column at once. Fong and Saunders (2011).
 *
 * The paper folds the damping into its rotations, which damps the correction that the method finds. With a guess, a
 * restart or a preconditioner that is not x, so here the damping is rows of the operator: B = [A; damping I] M. */
#include "solvers/linear/kernels/lsmr.h"
#include "linalg/columnwise.h"
#include "solvers/linear/systems.h"

enum { Q, V, H, H_BAR, Z, UNPRECONDITIONED_Q, VECTORS };

static ritz_block like_x(const linear_system *s, int64_t i)
{
    return ritz_columns(s->x_vectors, i * s->x.cols, s->x.cols);
}

static ritz_block rows_of_A(const linear_system *s, ritz_block u)
{
    return ritz_rows(u, 0, s->A->rows);
}

static ritz_block rows_of_damping(const linear_system *s, ritz_block u)
{
    return ritz_rows(u, s->A->rows, s->A->cols);
}

static lsmr_args args_of(const linear_system *s)
{
    return (lsmr_args){.state = s->state,
                       .columns = s->scalars,
                       .x = view_of(s->x),
                       .u = view_of(s->r),
                       .p = view_of(system_vector(s, 0)),
                       .q = view_of(like_x(s, Q)),
                       .v = view_of(like_x(s, V)),
                       .z = view_of(like_x(s, s->M ? Z : V)),
                       .h = view_of(like_x(s, H)),
                       .h_bar = view_of(like_x(s, H_BAR))};
}

/* out = [A; damping I] in */
static void apply_stacked(ritz_context *ctx, const linear_system *s, ritz_block in, ritz_block out)
{
    apply_A(s, in, rows_of_A(s, out), NULL);
    const epilogue damp = {.scale = {s->damping, 0}, .finished = s->state.finished};
    if (s->damping > 0) run_epilogue(ctx, in, in, rows_of_damping(s, out), &damp);
}

/* q = B'u */
static void apply_adjoint(ritz_context *ctx, const linear_system *s)
{
    const ritz_block u = rows_of_A(s, s->r), q = like_x(s, s->M ? UNPRECONDITIONED_Q : Q);
    const epilogue damp = {{1, 0}, {s->damping, 0}, view_of(rows_of_damping(s, s->r)), .finished = s->state.finished};
    const bool is_shifted = s->shift.re != 0 || s->shift.im != 0;
    epilogue then = s->damping > 0 ? damp : plainly(s->state.finished);
    if (is_shifted) then = (epilogue){{1, 0}, {s->shift.re, -s->shift.im}, view_of(u), .finished = then.finished};
    phase(ctx, "operator");
    apply(s->A_adjoint, u, q, then);
    if (is_shifted && s->damping > 0) run_epilogue(ctx, q, q, q, &damp);
    if (s->M) {
        phase(ctx, "preconditioner");
        apply(s->M_adjoint, q, like_x(s, Q), plainly(s->state.finished));
    }
    phase(ctx, "vector updates");
}

/* r = [b; 0] - [A; damping I] x */
static void write_residual(ritz_context *ctx, const linear_system *s, ritz_block b, bool from_zero)
{
    const ritz_block r = rows_of_A(s, s->r);
    if (from_zero) {
        copy(ctx, b, r);
        if (s->damping > 0) fill(ctx, 0, rows_of_damping(s, s->r));
        return;
    }
    apply_A(s, s->x, r, NULL);
    run_epilogue(ctx, r, r, r, &(epilogue){.scale = {-1, 0}, .weight = {1, 0}, .addend = view_of(b)});
    if (s->damping > 0) run_epilogue(ctx, s->x, s->x, rows_of_damping(s, s->r), &(epilogue){.scale = {-s->damping, 0}});
}

/* Both tests are on the true residual. It leaves u = r / |r| and q = B'u, from which a pass starts. */
static void check(ritz_context *ctx, const linear_system *s, ritz_block b, check_rules rules, bool from_zero)
{
    const int64_t k = s->x.cols;
    lsmr_column *columns = s->scalars;
    double *b_norms = (double *)(columns + k), *misfits = b_norms + k, *r_norms = misfits + (s->damping > 0 ? k : 0);
    const lsmr_check_args a = {s->state, rules,   columns,       b_norms,
                               misfits,  r_norms, view_of(s->r), view_of(like_x(s, Q))};
    linear_system all = *s;
    all.state.finished = NULL;

    if (rules.is_first) column_norms(ctx, b, b_norms);
    write_residual(ctx, &all, b, from_zero);
    column_norms(ctx, rows_of_A(s, s->r), misfits);
    if (s->damping > 0) column_norms(ctx, s->r, r_norms);
    RUN(ctx, lsmr_rescale, over(s->r), &a);
    apply_adjoint(ctx, &all);
    RUN(ctx, lsmr_check, over(s->x), &a);
}

static void start(ritz_context *ctx, const linear_system *s)
{
    const lsmr_args a = args_of(s);
    RUN(ctx, lsmr_start, over(s->x), &a); /* v = q / alpha */
}

static void iterate(ritz_context *ctx, const linear_system *s, int64_t step)
{
    (void)step;
    const lsmr_args a = args_of(s);
    if (s->M) apply_M(s, like_x(s, V), like_x(s, Z), NULL);              /* z = M v */
    apply_stacked(ctx, s, like_x(s, s->M ? Z : V), system_vector(s, 0)); /* p = B v */
    RUN(ctx, lsmr_left, over(s->r), &a);                                 /* beta u = p - alpha u */
    apply_adjoint(ctx, s);                                               /* q = B'u */
    RUN(ctx, lsmr_right, over(s->x), &a);                                /* alpha v = q - beta v, the rotations */
    RUN(ctx, lsmr_turn, over_deep(s->x, 9), &a);                         /* h, h_bar, x and v */
}

static system_needs needs(const linear_system *s)
{
    return (system_needs){.vectors = 1,
                          .x_vectors = s->M ? VECTORS : Z,
                          .scalar_bytes = sizeof(lsmr_column) + 3 * sizeof(double),
                          .launches = 3,
                          .passes = 15};
}

const system_method lsmr_method = {.name = "lsmr",
                                   .least_squares = true,
                                   .products = 2,
                                   .needs = needs,
                                   .check = check,
                                   .start = start,
                                   .iterate = iterate};

ritz_status ritz_lsmr(ritz_operator *A, ritz_block b, ritz_block x, const ritz_linsolve_options *options,
                      ritz_report *report)
{
    return solve_system(&lsmr_method, A, b, x, options, report);
}

/* One batch of M x = b, by defect correction: Wilkinson (1963). A solver sees only the even sites, and CG only the
 * normal equations, whose residual says little about that of M. So each pass starts from the true residual on all
 * sites, and solves for a correction as precisely as that still needs. Most batches take one pass or two. */
#include "lattice/solve.h"
#include "linalg/columnwise.h"

#include <ritz/coupled.h>

#include <math.h>
#include <string.h>

/* BiCGStab is up to twice as fast as CG, but beyond the critical kappa a hundred times slower. So where the library
 * chose it, it has to gain a digit in this many iterations. */
enum { BICGSTAB_TRIAL = 250 };

typedef struct batch {
    dirac_solver *s;
    ritz_context *ctx;
    ritz_block b, x, rhs;
    int64_t first;
    bool from_zero;

    /* For each column. One that is still being solved has the status UNDER_WAY. */
    ritz_column_report *columns, *of_pass;
    double *b_norms, *norms, *rhs_norms;
    ritz_complex *weights, *zeros;

    int64_t under_way, iterations; /* of the slowest of those */
    double residual;               /* and their largest */
    double margin;                 /* by which a pass aims below the tolerance */
    double tolerance;              /* of the pass */
    bool could_be_tighter;
} batch;

static const ritz_status UNDER_WAY = RITZ_ITERATION_LIMIT;

/* Whether the solver's residual is that of M, rather than M' times it. */
static bool sees_true_residual(const dirac_solver *s)
{
    return !solves_normal_form(s->method) || s->D->is_hermitian ||
           (s->D->keeps_parities && s->sites == RITZ_EVEN_SITES);
}

/* A little more work spares most batches a second pass. The flavour that a doublet's source does not have is far the
 * smaller, and is given a digit more. */
static double first_margin(const dirac_solver *s)
{
    return (sees_true_residual(s) ? 0.5 : 0.2) * (s->D->p.action == RITZ_DOUBLET ? 0.1 : 1);
}

static ritz_block true_residual(batch *t)
{
    if (t->from_zero) return t->b;
    const ritz_block r = take_block(t->ctx, t->b.type, t->b.rows, t->b.cols);
    phase(t->ctx, "operator");
    apply(t->s->whole, t->x, r, (epilogue){.scale = {-1, 0}, .weight = {1, 0}, .addend = view_of(t->b)});
    t->s->outcome.applications += r.cols;
    return r;
}

static void measure_columns(const batch *t, const char *name, ritz_block x, double *norms)
{
    if (failed(t->ctx) || !succeeded(t->ctx, ritz_norms(t->ctx, x, norms))) return;
    for (int64_t j = 0; j < x.cols; j++)
        if (!isfinite(norms[j]))
            fail(t->ctx, RITZ_NOT_FINITE, "column %" PRId64 " of %s holds NaN or Inf", t->first + j, name);
}

static double relative(const batch *t, int64_t j)
{
    return t->norms[j] == 0 ? 0 : t->norms[j] / t->b_norms[j];
}

static bool is_under_way(const batch *t, int64_t j)
{
    return t->columns[j].status == UNDER_WAY && t->columns[j].iterations < t->s->o.max_iterations;
}

typedef enum verdict { HEADWAY, TOO_COARSE, STUCK } verdict;

/* A pass that met a loose tolerance and gained little has shown only that it was too loose. */
static verdict verdict_on(const batch *t, int64_t j)
{
    const bool ended_well = t->of_pass[j].status == RITZ_OK;
    if (relative(t, j) <= fmax(t->s->o.rtol, (ended_well ? 0.5 : 0.1) * t->columns[j].residual)) return HEADWAY;
    return ended_well && t->could_be_tighter ? TOO_COARSE : STUCK;
}

/* Decides how to go on after a pass, and ends the columns for which there is no way. */
static void judge_pass(batch *t)
{
    verdict worst = HEADWAY;
    for (int64_t j = 0; j < t->b.cols; j++) {
        t->columns[j].iterations += t->of_pass[j].iterations;
        if (is_under_way(t, j) && verdict_on(t, j) > worst) worst = verdict_on(t, j);
    }
    if (worst == TOO_COARSE) t->margin *= 0.01;
    if (worst != STUCK || t->s->cancelled) return;
    if (fall_back(t->s)) {
        t->margin = first_margin(t->s);
        return;
    }
    for (int64_t j = 0; j < t->b.cols; j++) {
        const ritz_status status = t->of_pass[j].status;
        if (is_under_way(t, j) && verdict_on(t, j) == STUCK)
            t->columns[j].status = status == RITZ_BREAKDOWN || status == RITZ_INDEFINITE ? status : RITZ_STAGNATED;
    }
}

static void take_stock(batch *t)
{
    t->under_way = t->iterations = 0;
    t->residual = 0;
    for (int64_t j = 0; j < t->b.cols; j++) {
        ritz_column_report *c = &t->columns[j];
        c->residual = relative(t, j);
        if (c->residual <= t->s->o.rtol)
            c->status = RITZ_OK;
        else if (c->status == RITZ_OK || c->status == UNDER_WAY)
            c->status = t->s->cancelled ? RITZ_CANCELLED : UNDER_WAY;
        if (!is_under_way(t, j)) continue;
        t->under_way++;
        t->iterations = max64(t->iterations, c->iterations);
        t->residual = fmax(t->residual, c->residual);
    }
}

/* rhs = M' r. Returns the most that a column shrank by, since its rounding error did not. If M is singular, that error
 * is soon all there is, and a solve for it would add a huge null vector. */
static double apply_adjoint(batch *t, ritz_block r)
{
    apply(adjoint_of(t->s->matrix), r, t->rhs, plainly(NULL));
    measure_columns(t, "the normal equations", t->rhs, t->rhs_norms);
    double most = 1;
    for (int64_t j = 0; j < r.cols; j++)
        if (t->norms[j] > 0) most = fmax(most, t->norms[j] / t->rhs_norms[j]);
    return most;
}

/* The right-hand side and the tolerance of the next pass. A column that has ended gets zero, and so costs no work. */
static void pose_correction(batch *t, ritz_block r)
{
    ritz_context *ctx = t->ctx;
    const dirac_solver *s = t->s;
    const bool takes_adjoint = !sees_true_residual(s);
    /* The normal form of a staggered action is its Schur complement times the site term. */
    const double weight = solves_normal_form(s->method) && s->D->keeps_parities && !takes_adjoint ? s->D->diagonal : 1;
    const ritz_block reduced = takes_adjoint ? take_block(ctx, r.type, t->rhs.rows, r.cols) : t->rhs;
    phase(ctx, "operator");
    if (s->sites == RITZ_EVEN_SITES) reduce_to_parity(s->D, EVEN, r, reduced);
    for (int64_t j = 0; j < r.cols; j++) t->weights[j].re = is_under_way(t, j) ? weight : 0;
    const ritz_block unweighted = s->sites == RITZ_EVEN_SITES ? reduced : r;
    if (failed(ctx) || !succeeded(ctx, ritz_update(ctx, t->weights, unweighted, t->zeros, reduced, t->norms))) return;

    double needed = 0.5;
    for (int64_t j = 0; j < r.cols; j++)
        if (t->norms[j] > 0) needed = fmin(needed, s->o.rtol * fabs(weight) * (t->b_norms[j] / t->norms[j]));
    const double noise = 16 * ritz_type_epsilon(r.type) * (takes_adjoint ? apply_adjoint(t, reduced) : 1);
    t->tolerance = fmax(t->margin * needed, fmin(noise, 0.5));
    t->could_be_tighter = t->margin * needed > fmax(noise, 1e-5);
}

/* True if there is another pass to make. */
static bool check(batch *t, bool follows_pass)
{
    const pool_mark scope = pool_open_scope(t->ctx);
    const ritz_block r = true_residual(t);
    if (t->from_zero)
        memcpy(t->norms, t->b_norms, (size_t)r.cols * sizeof *t->norms);
    else
        measure_columns(t, follows_pass ? "the solution" : "the initial guess", r, t->norms);
    if (failed(t->ctx)) return false;
    if (follows_pass) judge_pass(t);
    take_stock(t);
    if (t->under_way) pose_correction(t, r);
    pool_close_scope(t->ctx, scope);
    return t->under_way && !failed(t->ctx);
}

/* Carries the count of iterations and the scale of the residuals over from the passes before. */
static int tell_monitor(void *user, const ritz_progress *of_pass)
{
    const batch *t = user;
    for (int64_t j = 0; j < of_pass->count; j++) t->norms[j] = t->residual * of_pass->residuals[j];
    const ritz_progress progress = {
        .iteration = t->iterations + of_pass->iteration, .count = of_pass->count, .residuals = t->norms};
    t->s->cancelled = t->s->o.monitor(t->s->o.monitor_user, &progress) != 0;
    return t->s->cancelled;
}

static void solve_correction(batch *t, ritz_block correction)
{
    dirac_solver *s = t->s;
    ritz_linsolve_options o = inner_options(s);
    o.rtol = t->tolerance;
    o.max_iterations = s->o.max_iterations - t->iterations;
    if (!s->o.method && s->method == RITZ_DIRAC_BICGSTAB) o.max_iterations = min64(o.max_iterations, BICGSTAB_TRIAL);
    o.monitor = s->o.monitor ? tell_monitor : NULL;
    o.monitor_user = t;
    o.columns = t->of_pass;
    if (failed(t->ctx)) return;
    ritz_report report;
    (s->method == RITZ_DIRAC_BLOCK_CG ? ritz_block_cg : ritz_linsolve)(iterated_form(s), t->rhs, correction, &o,
                                                                       &report);
    if (!ritz_status_has_answer(report.status)) succeeded(t->ctx, report.status);
    s->outcome.applications += report.applications;
}

static void correct(batch *t)
{
    ritz_context *ctx = t->ctx;
    const pool_mark scope = pool_open_scope(ctx);
    const ritz_block iterated = ritz_rows(t->x, 0, t->rhs.rows);
    const ritz_block correction =
        t->from_zero ? iterated : take_block(ctx, iterated.type, iterated.rows, iterated.cols);
    solve_correction(t, correction);
    phase(ctx, "operator");
    if (!t->from_zero)
        run_epilogue(ctx, correction, correction, iterated,
                     &(epilogue){.scale = {1, 0}, .weight = {1, 0}, .addend = view_of(iterated)});
    pool_close_scope(ctx, scope);
    if (t->s->sites == RITZ_EVEN_SITES) complete_from_parity(t->s->D, EVEN, t->b, t->x);
    t->from_zero = false;
}

static void report_batch(const batch *t, int64_t passes)
{
    dirac_solver *s = t->s;
    ritz_report *all = &s->outcome;
    for (int64_t j = 0; j < t->b.cols; j++) {
        const ritz_column_report c = t->columns[j];
        if (s->o.columns) s->o.columns[t->first + j] = c;
        all->converged += c.status == RITZ_OK;
        all->iterations = max64(all->iterations, c.iterations);
        all->residual = fmax(all->residual, c.residual);
        if (c.status == RITZ_OK || s->first_miss.status != RITZ_OK) continue;
        s->first_miss = c;
        s->first_missed = t->first + j;
    }
    all->restarts = max64(all->restarts, passes - 1);
    all->batches++;
}

/* The solution for a column of zeros is zero, whatever the guess. */
static void clear_trivial_guesses(const batch *t)
{
    for (int64_t j = 0; j < t->b.cols; j++) t->weights[j].re = t->b_norms[j] > 0;
    succeeded(t->ctx, ritz_update(t->ctx, t->weights, t->x, t->zeros, t->x, NULL));
}

void solve_columns(dirac_solver *s, ritz_block b, ritz_block x, int64_t first)
{
    ritz_context *ctx = s->D->ctx;
    const pool_mark scope = pool_open_scope(ctx);
    batch t = {.s = s, .ctx = ctx, .b = b, .x = x, .first = first, .from_zero = !s->o.initial_guess};
    t.margin = first_margin(s);
    t.rhs = take_block(ctx, b.type, s->matrix->rows, b.cols);
    t.columns = pool_take_zeros(ctx, b.cols, sizeof *t.columns);
    t.of_pass = pool_take_zeros(ctx, b.cols, sizeof *t.of_pass);
    t.b_norms = pool_take_zeros(ctx, b.cols, sizeof *t.b_norms);
    t.norms = pool_take_zeros(ctx, b.cols, sizeof *t.norms);
    t.rhs_norms = pool_take_zeros(ctx, b.cols, sizeof *t.rhs_norms);
    t.weights = pool_take_zeros(ctx, b.cols, sizeof *t.weights);
    t.zeros = pool_take_zeros(ctx, b.cols, sizeof *t.zeros);
    measure_columns(&t, "the right-hand side", b, t.b_norms);
    if (failed(ctx)) return;
    if (!t.from_zero) clear_trivial_guesses(&t);

    int64_t passes = 0;
    for (; check(&t, passes > 0); passes++) correct(&t);
    if (t.from_zero) {
        fill(ctx, 0, x);
        wait_for_device(ctx);
    }
    if (failed(ctx)) return;
    report_batch(&t, passes);
    pool_close_scope(ctx, scope);
}

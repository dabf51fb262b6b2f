/* ritz_lobpcg and its relatives: the checks of a request, and the report. */
#include "solvers/lobpcg/solve.h"
#include "solvers/solver.h"

#include <math.h>
#include <stdio.h>

/* Small matrices are indexed with ints, and have up to three times as many rows. */
enum { MOST_COLUMNS = 15000 };

/* A real callback would get a complex block's parts side by side, which are not the groups that it expects. */
static bool check_grouping(const lobpcg *s, const char *name, const ritz_operator *M)
{
    return REQUIRE(s->ctx, s->count == 1 || !M->calls_back || M->type == s->type,
                   "%s is a callback for %s, but the batch is %s", name, ritz_type_name(M->type),
                   ritz_type_name(s->type));
}

static bool check_partner(const lobpcg *s, const char *name, const ritz_operator *M)
{
    ritz_context *ctx = s->ctx;
    return !M || (REQUIRE(ctx, M->ctx == ctx, "%s belongs to another context", name) &&
                  REQUIRE(ctx, M->rows == s->A->rows && M->cols == M->rows,
                          "%s is %" PRId64 " x %" PRId64 ", but A has %" PRId64 " rows", name, M->rows, M->cols,
                          s->A->rows) &&
                  REQUIRE(ctx, M->type == s->type || M->type == ritz_type_real(s->type), "%s is %s, but x is %s", name,
                          ritz_type_name(M->type), ritz_type_name(s->type)) &&
                  check_grouping(s, name, M));
}

static bool check_options(const lobpcg *s)
{
    ritz_context *ctx = s->ctx;
    const ritz_lobpcg_options *o = &s->o;
    return check_square(s->A) && REQUIRE(ctx, s->A->hermitian, "A is not Hermitian, or not declared so") &&
           check_grouping(s, "A", s->A) && check_partner(s, "B", o->B) &&
           REQUIRE(ctx, !o->B || o->B->hermitian, "B is not Hermitian, or not declared so") &&
           check_partner(s, "the preconditioner", o->preconditioner) &&
           REQUIRE(ctx, !o->preconditioner || !o->precondition,
                   "there is a preconditioner both as an operator and as a function") &&
           REQUIRE(ctx, o->which == RITZ_SMALLEST || o->which == RITZ_LARGEST, "which must be smallest or largest") &&
           REQUIRE(ctx, o->atol >= 0 && isfinite(o->atol), "atol is %g, but must be positive and finite", o->atol) &&
           check_stopping(ctx, o->rtol, o->max_iterations);
}

static bool check_groups(const lobpcg *s, const char *name, int64_t cols, int64_t least)
{
    return REQUIRE(s->ctx, cols % s->count == 0, "the %" PRId64 " columns of %s do not make %" PRId64 " equal groups",
                   cols, name, s->count) &&
           REQUIRE(s->ctx, cols / s->count >= least && cols / s->count <= MOST_COLUMNS && cols <= INT32_MAX / 16,
                   "there are %" PRId64 " columns of %s for each problem, but there must be from %" PRId64 " to %d",
                   cols / s->count, name, least, MOST_COLUMNS);
}

static bool check_problem(const lobpcg *s, const ritz_lobpcg_problem *problems, int64_t p)
{
    ritz_context *ctx = s->ctx;
    const ritz_lobpcg_problem asked = problems ? problems[p] : (ritz_lobpcg_problem){0};
    if (!REQUIRE(ctx, asked.rows >= 0 && asked.rows <= s->A->rows && asked.width >= 0 && asked.width <= s->given,
                 "problem %" PRId64 " is %" PRId64 " x %" PRId64 ", but its group of x is %" PRId64 " x %" PRId64, p,
                 asked.rows, asked.width, s->A->rows, s->given))
        return false;
    const lobpcg_problem q = problem_of(s, problems, p);
    return REQUIRE(ctx, q.wanted >= 1 && q.wanted <= q.given && s->o.wanted >= 0 && s->o.wanted <= s->given,
                   "wanted is %" PRId64 ", but must be from 1 to %" PRId64, asked.wanted ? asked.wanted : s->o.wanted,
                   q.given) &&
           REQUIRE(ctx, q.given + s->constraints <= q.rows,
                   "%" PRId64 " vectors and %" PRId64 " constraints do not fit in %" PRId64 " rows", q.given,
                   s->constraints, q.rows);
}

/* Checks all but the blocks themselves, and takes no memory. */
static bool plan(lobpcg *s, const ritz_lobpcg_problem *problems, int64_t cols)
{
    if (!REQUIRE(s->ctx, s->count >= 1, "count is %" PRId64 ", but must be positive", s->count) || !check_options(s) ||
        !check_groups(s, "x", cols, 1) || !check_groups(s, "the constraints", s->o.constraints.cols, 0))
        return false;
    s->given = cols / s->count;
    s->constraints = s->o.constraints.cols / s->count;
    for (int64_t p = 0; p < s->count; p++)
        if (!check_problem(s, problems, p)) return false;
    plan_workspace(s, problems);
    return true;
}

static bool check_blocks(lobpcg *s, ritz_block *x)
{
    ritz_block *q = &s->o.constraints;
    return check_operand(s->A, "x", x, s->A->rows) &&
           (!q->cols || (check_block(s->ctx, "the block of constraints", q) &&
                         check_shape(s->ctx, "the block of constraints", *q, x->type, x->rows, q->cols) &&
                         check_apart(s->ctx, "x and the constraints", *x, *q)));
}

/* The Rayleigh quotients of a repeated value can be out of order by a rounding error. */
static ritz_report write_pairs(const lobpcg *s, int64_t p, double *values, double *residuals)
{
    const lobpcg_problem *problem = &s->problems[p];
    ritz_report own = {.iterations = problem->iterations, .applications = problem->applications};
    for (int64_t j = 0, at = p * s->given; j < s->given; j++, at++) {
        const lobpcg_pair pair = j < problem->given ? s->pairs[p * s->m + j] : (lobpcg_pair){0};
        const bool disordered = j > 0 && j < problem->given && s->state.sign * (pair.value - values[at - 1]) < 0;
        values[at] = disordered ? values[at - 1] : pair.value;
        if (residuals) residuals[at] = pair.residual;
        if (j >= problem->wanted) continue;
        own.converged += pair.residual <= pair.goal;
        own.residual = fmax(own.residual, pair.residual);
    }
    return own;
}

static void explain(const lobpcg *s, int64_t p, ritz_report of_problem)
{
    const ritz_status ending = s->verdicts[p].status;
    const char *why = ending == RITZ_ITERATION_LIMIT ? "reached the limit"
                      : ending == RITZ_CANCELLED     ? "was cancelled"
                                                     : "stagnated";
    char which[32] = "";
    if (s->count > 1) snprintf(which, sizeof which, "problem %" PRId64 " ", p);
    fail(s->ctx, ending,
         "%s%s after %" PRId64 " iterations, with %" PRId64 " of %" PRId64
         " pairs converged and residuals up to %.3g%s",
         which, why, of_problem.iterations, of_problem.converged, s->problems[p].wanted, of_problem.residual,
         of_problem.converged == s->problems[p].wanted ? ", but before it could rule out better values" : "");
}

static ritz_report conclude(const lobpcg *s, ritz_lobpcg_problem *problems, double *values, double *residuals)
{
    ritz_report outcome = {.restarts = s->restarts, .batches = 1};
    for (int64_t p = 0; p < s->count; p++) {
        const ritz_report own = write_pairs(s, p, values, residuals);
        outcome.iterations = max64(outcome.iterations, own.iterations);
        outcome.applications += own.applications;
        outcome.converged += own.converged;
        outcome.residual = fmax(outcome.residual, own.residual);
        if (problems) problems[p].status = s->verdicts[p].status, problems[p].iterations = own.iterations;
        if (s->verdicts[p].status != RITZ_OK) explain(s, p, own);
    }
    return outcome;
}

static lobpcg request(const ritz_operator *A, int64_t count, ritz_type type, const ritz_lobpcg_options *options)
{
    return (lobpcg){
        .ctx = A->ctx, .A = A, .o = options ? *options : (ritz_lobpcg_options){0}, .type = type, .count = count};
}

ritz_status ritz_lobpcg_batch(ritz_operator *A, int64_t count, ritz_lobpcg_problem *problems, ritz_block x,
                              double *values, double *residuals, const ritz_lobpcg_options *options,
                              ritz_report *report)
{
    if (!A) return end_solve(NULL, (ritz_report){0}, report);
    ritz_context *ctx = A->ctx;
    begin_call(ctx, "lobpcg");
    lobpcg s = request(A, count, x.type, options);
    ritz_report outcome = {0};
    if (REQUIRE(ctx, values, "there is no room for the values") && check_blocks(&s, &x) && plan(&s, problems, x.cols)) {
        solve_lobpcg(&s, problems, x);
        for (int64_t p = 0; problems && p < count; p++) problems[p].status = ctx->status, problems[p].iterations = 0;
        if (!failed(ctx)) outcome = conclude(&s, problems, values, residuals);
    }
    return end_solve(ctx, outcome, report);
}

ritz_status ritz_lobpcg(ritz_operator *A, ritz_block x, double *values, double *residuals,
                        const ritz_lobpcg_options *options, ritz_report *report)
{
    return ritz_lobpcg_batch(A, 1, NULL, x, values, residuals, options, report);
}

size_t ritz_lobpcg_memory(const ritz_operator *A, int64_t count, const ritz_lobpcg_problem *problems, ritz_type type,
                          int64_t cols, const ritz_lobpcg_options *options)
{
    if (!A) return 0;
    begin_call(A->ctx, "lobpcg_memory");
    lobpcg s = request(A, count, type, options);
    const size_t bytes = check_type(A->ctx, "x", type) && plan(&s, problems, cols) ? workspace_memory(s) : 0;
    return end_call(A->ctx) == RITZ_OK ? bytes : 0;
}

/* Rounds of iterations, each ended by a check of the true residuals.
 *
 * A warm start can be orthogonal to a wanted vector, and by symmetry stay so. So once it has converged, one more column
 * starts at random and descends until it has settled above the wanted values. If those moved, another one follows. */
#include "solvers/lobpcg/solve.h"

#include "linalg/columnwise.h"
#include "solvers/lobpcg/iteration.h"

#include <math.h>

/* Random columns are independent at the first try, unless B is singular. */
enum { MOST_DEFICIENT_STARTS = 6, MOST_STRIKES = 2 };

static void upload_problems(const lobpcg *s)
{
    upload(s->ctx, s->state.problems, s->problems, problems_bytes(s));
}

static void fail_on_findings(const lobpcg *s, const char *input)
{
    for (const lobpcg_problem *p = s->problems; p < s->problems + s->count && !failed(s->ctx); p++) {
        if (p->findings & BAD_INPUT) fail(s->ctx, RITZ_NOT_FINITE, "there is NaN or Inf in %s", input);
        if (p->findings & BAD_PRECONDITIONER) fail(s->ctx, RITZ_NOT_FINITE, "the preconditioner gave NaN or Inf");
        if (p->findings & GRAM_NOT_FINITE)
            fail(s->ctx, RITZ_NOT_FINITE, "an operator gave NaN or Inf after %" PRId64 " iterations", p->iterations);
        (void)REQUIRE(s->ctx, !(p->findings & GRAM_NEGATIVE),
                      "B is not positive definite: x'Bx is negative for some x");
        if (p->findings & NO_EIGENVECTORS) fail(s->ctx, RITZ_LAPACK_FAILED, "a small eigenproblem did not converge");
    }
}

static void check_constraints(const lobpcg *s)
{
    ritz_context *ctx = s->ctx;
    load_constraints(s);
    column_norms(ctx, unstacked(s->Q), s->numbers);
    fetch(ctx, s->constraint_norms, s->numbers, (size_t)(s->count * s->constraints) * sizeof *s->numbers);
    fetch(ctx, s->problems, s->state.problems, problems_bytes(s));
    fail_on_findings(s, "the constraints");
    for (int64_t i = 0; i < s->count * s->constraints && !failed(ctx); i++)
        (void)REQUIRE(ctx, s->constraint_norms[i] > 0,
                      "column %" PRId64 " of the constraints is zero, or depends on those before it",
                      i % s->count * s->constraints + i / s->count);
}

/* Starts again those problems that lost a column of X. */
static bool resume_deficient(const lobpcg *s, int64_t *starts)
{
    bool any = false;
    for (lobpcg_problem *p = s->problems; p < s->problems + s->count; p++) {
        any |= p->stage == DEFICIENT;
        if (p->stage == DEFICIENT) p->stage = RUNNING;
    }
    return any && REQUIRE(s->ctx, ++*starts < MOST_DEFICIENT_STARTS,
                          "B is not positive definite: it is singular to working precision");
}

/* The largest residual among the wanted pairs that miss their goals; zero if none does. */
static double worst_miss(const lobpcg *s, int64_t p)
{
    double worst = 0;
    for (const lobpcg_pair *pair = s->pairs + p * s->m; pair < s->pairs + p * s->m + s->problems[p].wanted; pair++) {
        if (!isfinite(pair->residual)) fail(s->ctx, RITZ_NOT_FINITE, "an operator gave NaN or Inf in the final check");
        if (pair->residual > pair->goal) worst = fmax(worst, pair->residual);
    }
    return worst;
}

static bool nothing_is_missing(const lobpcg *s, int64_t p)
{
    const lobpcg_problem *problem = &s->problems[p];
    if (!searches(s) || problem->complete) return true;
    if (!problem->searching || problem->stage == RUNNING || problem->stage == SPENT) return false;
    for (int64_t i = p * s->m; i < p * s->m + problem->wanted; i++)
        if (fabs(s->values_before[i] - s->pairs[i].value) > fmax(s->pairs[i].goal, s->pairs[i].noise)) return false;
    return true;
}

static void begin_search(const lobpcg *s, int64_t p)
{
    s->problems[p].searching = s->problems[p].renew = true;
    s->verdicts[p] = (verdict){.residual = INFINITY};
    for (int64_t i = p * s->m; i < (p + 1) * s->m; i++) s->values_before[i] = s->pairs[i].value;
}

/* Gives problem p its status, or returns true if it is to go on. Even a stall gets one new start, without P. */
static bool judge(const lobpcg *s, int64_t p)
{
    lobpcg_problem *problem = &s->problems[p];
    verdict *v = &s->verdicts[p];
    const double miss = worst_miss(s, p);
    if (miss > 0 && v->status != RITZ_STAGNATED) {
        v->strikes = miss < v->residual / 2 ? 0 : problem->stage == STALLED ? MOST_STRIKES : v->strikes + 1;
        v->residual = miss;
    }

    if (miss == 0 && nothing_is_missing(s, p))
        v->status = RITZ_OK;
    else if (v->strikes >= MOST_STRIKES)
        v->status = RITZ_STAGNATED;
    else if (problem->iterations >= problem->max_iterations)
        v->status = RITZ_ITERATION_LIMIT;
    else
        v->status = RITZ_CANCELLED; /* unless it goes on */
    if (v->status != RITZ_CANCELLED || s->cancelled) return false;

    if (miss == 0)
        begin_search(s, p);
    else if (problem->stage == MET_GOALS)
        problem->aim /= 2;
    problem->stage = RUNNING;
    return true;
}

/* Returns true if any problem is to go on. */
static bool check(const lobpcg *s)
{
    if (!s->o.fixed_budget) measure_anew(s);
    fetch(s->ctx, s->problems, s->state.problems, record_bytes(s));
    fail_on_findings(s, "the start");
    bool goes_on = false;
    for (int64_t p = 0; p < s->count && !failed(s->ctx); p++) {
        s->problems[p].renew = false;
        if (s->o.fixed_budget)
            s->verdicts[p].status = s->problems[p].stage == RUNNING ? RITZ_CANCELLED : RITZ_OK;
        else
            goes_on |= judge(s, p);
    }
    return goes_on && !failed(s->ctx);
}

void solve_lobpcg(lobpcg *s, const ritz_lobpcg_problem *problems, ritz_block x)
{
    ritz_context *ctx = s->ctx;
    take_workspace(s);
    if (failed(ctx)) return;
    for (int64_t p = 0; p < s->count; p++) {
        s->problems[p] = problem_of(s, problems, p);
        s->verdicts[p] = (verdict){.residual = INFINITY};
    }
    upload_problems(s);
    if (s->constraints) check_constraints(s);

    phase(ctx, "vector updates");
    if (s->o.warm_start)
        move_columns(s, in_groups(x, s->count), batch_columns(s->basis.Y, 0, s->m), GIVEN_COLUMNS);
    else
        fill(ctx, 0, unstacked(batch_columns(s->basis.Y, 0, s->m)));

    for (int64_t deficient_starts = 0;; s->restarts++) {
        start_from_x(s, (uint64_t)s->restarts);
        iterate_until_stopped(s);
        fail_on_findings(s, "the start");
        if (failed(ctx) || !(resume_deficient(s, &deficient_starts) || check(s))) break;
        upload_problems(s);
    }
    phase(ctx, "vector updates");
    move_columns(s, s->basis.Y, in_groups(x, s->count), GIVEN_COLUMNS);
    wait_for_device(ctx);
}

/* One sequence sees one copy of an eigenvalue, and one from the caller's start may never leave its symmetry sector. So
 * what a sequence found is locked, and the rest of the space is searched from fresh random vectors. */
#include "solvers/eigen/search.h"

#include "linalg/columnwise.h"
#include "solvers/eigen/plan.h"

#include <math.h>

typedef enum origin { RANDOM_START, CALLERS_START, COLUMN_OF_V } origin;

void copy_start(krylov *kr)
{
    ritz_context *ctx = kr->ctx;
    const ritz_block start = ritz_columns(kr->V, 0, kr->o.start.cols);
    const ritz_block on_device = take_small_on_device(ctx, RITZ_F64, start.cols, 1);
    phase(ctx, "vector updates");
    copy(ctx, kr->o.start, start);
    normalize(ctx, start, on_device.data);
    const double *norms = small_from_device(ctx, on_device).data;
    for (int64_t j = 0; j < start.cols && !failed(ctx); j++) {
        if (!isfinite(norms[j])) fail(ctx, RITZ_NOT_FINITE, "the start vector holds NaN or Inf");
        (void)REQUIRE(ctx, norms[j] > 0, "the start vector is zero");
    }
}

/* An operator that is noisier than rounding defeats Lanczos's overlap estimates. It gets full projections from then on.
 */
static sequence_result run_sequence(krylov *kr, origin from, suspicion suspect)
{
    for (;;) {
        if (from == RANDOM_START) randomize_columns(kr, column_of(kr->V, kr->locked));
        if (from == CALLERS_START) copy_start(kr);
        start_from_column(kr);
        const sequence_result result = converge(kr, from == RANDOM_START ? suspect : NOTHING);
        if (!kr->lost_orthogonality) return result;
        if (kr->always_project)
            fail(kr->ctx, RITZ_NOT_FINITE, "the basis lost its orthogonality to underflow or overflow");
        kr->always_project = true;
        kr->lost_orthogonality = false;
    }
}

/* A random sequence whose best value is no better than the k-th shows that the rest of the space holds nothing better.
 */
static bool nothing_is_missing(const krylov *kr, sequence_result last)
{
    if (last.saw_everything || (last.saw_all_distinct && !last.added)) return true;
    if (kr->locked < kr->k) return false;
    if (kr->o.fixed_budget) return true;
    const double kth = kth_score(kr->rank, kr->values, kr->locked, kr->k);
    return last.saw_all_distinct && pair_score(kr->rank, last.best) <= kth + tie_for(kr, last.best);
}

static ritz_status find_wanted(krylov *kr, origin from)
{
    const bool by_blocks = kr->o.block_size > 1 && from != COLUMN_OF_V;
    sequence_result last = by_blocks ? converge_block(kr) : run_sequence(kr, from, ANYTHING);
    bool settled = kr->problem.kind == NO_TRANSFORM && last.added == kr->locked;
    for (suspicion suspect = ANYTHING; !failed(kr->ctx);) {
        const bool complete = last.ending == RITZ_OK && nothing_is_missing(kr, last);
        const bool over = complete || last.ending != RITZ_OK || kr->outcome.iterations >= kr->o.max_iterations;
        /* Locked values that have been outranked stay until they crowd the basis. */
        if (!settled && (over || kr->locked > kr->needed + (kr->capacity - kr->needed) / 4)) {
            kr->settle(kr);
            settled = true;
        }
        if (over) return complete || last.ending != RITZ_OK ? last.ending : RITZ_ITERATION_LIMIT;
        if (last.saw_all_distinct) suspect = ONLY_COPIES;
        last = run_sequence(kr, RANDOM_START, suspect);
        settled &= !last.added;
    }
    return RITZ_OK;
}

static void swap_columns(krylov *kr, ritz_block basis, int64_t i, int64_t last)
{
    if (i == last || !basis.data) return;
    copy(kr->ctx, column_of(basis, i), column_of(basis, last + 1));
    copy(kr->ctx, column_of(basis, last), column_of(basis, i));
    copy(kr->ctx, column_of(basis, last + 1), column_of(basis, last));
}

/* Rounding builds up over many restarts, unseen by the estimates. A short sequence from each such vector removes it. */
static ritz_status refine_each(krylov *kr)
{
    double least = INFINITY;
    for (int64_t i = 0; i < kr->locked; i++) {
        least = fmin(least, answer_tolerance(kr, kr->answers[i]));
        kr->locked_error = fmax(kr->locked_error, kr->estimates[i]);
    }

    ritz_status ending = RITZ_OK;
    for (int64_t i = kr->locked - 1; i >= 0 && ending == RITZ_OK && !failed(kr->ctx); i--) {
        if (kr->estimates[i] <= least) continue;
        const int64_t last = --kr->locked;
        swap_columns(kr, kr->V, i, last);
        swap_columns(kr, kr->U, i + 1, last + 1);
        kr->values[i] = kr->values[last];
        ending = run_sequence(kr, COLUMN_OF_V, NOTHING).ending;
        if (kr->locked > kr->k) break; /* it turned up a better value, which needs the spare columns to settle */
    }
    kr->settle(kr);
    return ending;
}

/* Schur vectors are invariant only together with those before them, so all from the first bad one on start again. */
static ritz_status refine_trailing(krylov *kr)
{
    int64_t good = 0;
    while (good < kr->locked && kr->estimates[good] <= answer_tolerance(kr, kr->answers[good])) good++;
    if (good == kr->locked) good = 0; /* only the Schur vectors missed */
    const ritz_block ones = take_small(kr->ctx, kr->V.type, kr->locked - good, 1);
    for (int64_t i = 0; i < ones.rows && !failed(kr->ctx); i++) set_entry(ones, i, 0, 1);
    recombine(kr, kr->V, good, ones, good);
    pool_give(kr->ctx, ones.data);
    kr->locked = good;
    return find_wanted(kr, COLUMN_OF_V);
}

static ritz_status solve_and_check(krylov *kr)
{
    int moves = 0;
    ritz_status ending = find_wanted(kr, kr->o.start.data ? CALLERS_START : RANDOM_START);
    for (double before = INFINITY; !failed(kr->ctx);) {
        const double worst = kr->deliver(kr);

        if ((ending != RITZ_OK && ending != RITZ_STAGNATED) || worst <= 1 || kr->o.fixed_budget) break;
        if (kr->outcome.iterations >= kr->o.max_iterations) return RITZ_ITERATION_LIMIT;
        if (moves++ < 2 && move_pole(kr)) {
            kr->locked = 0;
            ending = find_wanted(kr, RANDOM_START);
            continue;
        }
        if (ending == RITZ_STAGNATED || worst > before / 2) return RITZ_STAGNATED;
        before = worst;
        ending = locks_eigenvectors(kr) ? refine_each(kr) : refine_trailing(kr);
    }
    return ending;
}

static ritz_status attempt(krylov *kr, int64_t max_iterations)
{
    const int64_t callers_limit = kr->o.max_iterations;
    const pool_mark scope = pool_open_scope(kr->ctx);
    kr->o.max_iterations = max_iterations;
    kr->locked = 0;
    take_krylov(kr);
    const ritz_status ending = solve_and_check(kr);
    kr->o.max_iterations = callers_limit;
    pool_close_scope(kr->ctx, scope);
    return ending;
}

void explain_ending(const krylov *kr, ritz_status ending)
{
    if (ending == RITZ_OK || (kr->o.fixed_budget && ending != RITZ_CANCELLED)) return;
    const char *why = ending == RITZ_ITERATION_LIMIT ? "reached the limit"
                      : ending == RITZ_CANCELLED     ? "was cancelled"
                                                     : "stagnated";
    const bool may_crowd = ending != RITZ_CANCELLED && kr->problem.kind != SHIFT_INVERT && kr->method != &golub_kahan;
    const bool all_pass = kr->outcome.converged == kr->delivered && kr->delivered >= kr->k;
    fail(kr->ctx, ending,
         "%s after %" PRId64 " iterations, with %" PRId64 " of %" PRId64 " pairs converged and residuals up to %.3g%s",
         why, kr->outcome.iterations, kr->outcome.converged, max64(kr->k, kr->delivered), kr->outcome.residual,
         all_pass    ? ", but before it could rule out better values"
         : may_crowd ? "; if the values crowd at this end, ask for those nearest to a target"
                     : "");
}

void solve_planned(krylov *kr)
{
    open_transform(kr);
    const int64_t patience = steps_before_spanning(kr);
    ritz_status ending = attempt(kr, patience);
    if (!failed(kr->ctx) && patience < kr->o.max_iterations &&
        (ending == RITZ_ITERATION_LIMIT || ending == RITZ_STAGNATED)) {
        span_everything(kr);
        ending = attempt(kr, kr->o.max_iterations);
    }
    explain_ending(kr, ending);
    close_transform(&kr->problem);
}

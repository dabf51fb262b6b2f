/* One batch of columns, from its first true residual to its last. The recurrence drifts, so only the true residual may
 * end the solve; restarts, reliable updates and deflation all hang on that same check. */
#include "linalg/columnwise.h"
#include "linalg/convert.h"
#include "solvers/linear/driver.h"
#include "solvers/linear/kernels/precisions.h"

#include <math.h>

extent over_vectors(const linear_system *s, int64_t depth)
{
    if (!s->is_compact) return over_deep(s->x, depth);
    extent where = s->A->storage.kernels;
    where.columns = s->x.cols;
    where.depth *= max64(depth, 3);
    return where;
}

void apply_A(const linear_system *s, ritz_block in, ritz_block out, ritz_complex *dots)
{
    epilogue then = {.scale = {1, 0}, .weight = s->shift, .dots = dots, .finished = s->state.finished};
    if (s->shift.re != 0 || s->shift.im != 0) then.addend = view_of(in);
    phase(s->A->ctx, "operator");
    apply(s->A, in, out, then);
    phase(s->A->ctx, "vector updates");
}

void apply_half_of_A(const linear_system *s, ritz_block in, ritz_block out, half_product *half)
{
    phase(s->A->ctx, "operator");
    if (!failed(s->A->ctx)) s->A->methods->apply_half(s->A, in, out, half);
    phase(s->A->ctx, "vector updates");
}

void apply_M(const linear_system *s, ritz_block in, ritz_block out, ritz_complex *dots)
{
    ritz_context *ctx = s->A->ctx;
    const epilogue then = {.scale = {1, 0}, .dots = dots, .finished = s->state.finished};
    phase(ctx, "preconditioner");
    if (same_precision(s->M->type, in.type)) {
        apply(s->M, in, out, then);
    } else {
        convert(ctx, in, s->exact_in);
        apply(s->M, s->exact_in, s->exact_out, then);
        convert(ctx, s->exact_out, out);
    }
    phase(ctx, "vector updates");
}

static bool has_start(const driver *d)
{
    return d->o.initial_guess || d->deflation.count;
}

static check_args residual_args(driver *d, check_rules rules, bool from_zero)
{
    linear_system all = d->exact;
    all.state.finished = NULL;
    const ritz_block product = from_zero ? (ritz_block){0} : system_vector(&all, 0);
    if (!from_zero) apply_A(&all, all.x, product, NULL);
    d->outcome.applications += from_zero ? 0 : all.x.cols;
    return (check_args){d->exact.state, rules, view_of(d->b), view_of(product), view_of(all.r)};
}

/* The rounding unit of the iteration's vectors, over the share of the residual that drift may come to. With a
 * preconditioner the steps say nothing of |A|, and deflation has errors of its own. */
static double drift_rate(const driver *d)
{
    if (!d->mixed || !d->carries_direction || d->s.M || d->deflation.count) return 0;
    return d->s.is_compact ? 2e-4 : 5e-5;
}

static void check_residual(driver *d, bool is_first)
{
    ritz_context *ctx = d->ctx;
    const linear_system *s = &d->exact;
    const bool from_zero = is_first && !d->o.initial_guess;
    const check_rules rules = {.rtol = d->o.rtol,
                               .update_at = d->s.update_at,
                               .drift_rate = drift_rate(d),
                               .rows = s->x.rows,
                               .max_iterations = d->o.max_iterations,
                               .is_first = is_first,
                               .cancelled = d->cancelled,
                               .fixed_budget = d->o.fixed_budget,
                               .keeps_best = d->method->keeps_best,
                               .mixed = d->mixed,
                               .is_compact = d->s.is_compact,
                               .carries_direction = d->carries_direction};
    phase(ctx, "vector updates");
    d->stale = d->records.queued;
    if (d->method->check) {
        d->method->check(ctx, s, d->b, rules, from_zero);
        d->outcome.applications += (d->method->products - from_zero) * s->x.cols;
        return;
    }
    if (d->deflation.count) {
        if (from_zero) fill(ctx, 0, s->x);
        const check_args before = residual_args(d, rules, from_zero);
        RUN(ctx, system_select, over(s->r), &before);
        deflate(ctx, &d->deflation, s);
    }
    const check_args args = residual_args(d, rules, is_first && !has_start(d));
    RUN(ctx, system_check, over(s->r), &args);
}

static keep_args keep_args_of(const driver *d, bool is_first)
{
    return (keep_args){d->s.state, view_of(d->exact.x), view_of(d->best), is_first, has_start(d)};
}

static crossing_args crossing_of(const driver *d, ritz_block exact)
{
    const exact_view outer = {view_of(exact), exact.type != single_type(exact.type), d->s.A->storage.layout};
    return (crossing_args){d->s.state, outer, view_of(d->s.r), view_of(d->s.x)};
}

static void start_pass(driver *d, bool is_first)
{
    ritz_context *ctx = d->ctx;
    const keep_args keep = keep_args_of(d, is_first);
    if (is_first || d->best.data) RUN(ctx, system_keep, over(d->exact.x), &keep);
    if (d->mixed) {
        const crossing_args inward = crossing_of(d, d->exact.r);
        RUN(ctx, system_narrow, over_vectors(&d->s, 4), &inward);
    } else if (!d->method->check) {
        RUN(ctx, system_rescale, over(d->exact.r), &(rescale_args){d->s.state, view_of(d->exact.r)});
    }
    d->method->start(ctx, &d->s);
}

static void end_pass(driver *d, int64_t steps)
{
    if (d->method->conclude) d->method->conclude(d->ctx, &d->s, steps);
    if (!d->mixed) return;
    const crossing_args outward = crossing_of(d, d->exact.x);
    RUN(d->ctx, system_widen, over_vectors(&d->s, 5), &outward);
}

/* What a record says of the batch. */
typedef struct census {
    int64_t in_stage[SETTLED + 1];
    int64_t most_left; /* iterations, for a column that does not sit out; zero if one has failed */
    bool reverts;
} census;

static census take_census(const driver *d, const system_column *columns)
{
    census count = {0};
    for (int64_t j = 0; j < d->s.x.cols && !failed(d->ctx); j++) {
        const system_column *c = &columns[j];
        if (c->status == RITZ_NOT_FINITE) return (census){0};
        count.in_stage[c->stage]++;
        count.reverts |= c->reverts;
        if (c->stage < DEFERRED) count.most_left = max64(count.most_left, c->max_iterations - c->iterations);
    }
    return count;
}

static void tell_monitor(driver *d, const system_column *columns)
{
    ritz_progress progress = {.count = d->s.x.cols, .residuals = d->residuals};
    if (d->o.monitor_x) progress.x = d->s.x;
    int64_t total = 0;
    for (int64_t j = 0; j < progress.count; j++) {
        d->residuals[j] = relative_residual(&columns[j]);
        progress.iteration = max64(progress.iteration, columns[j].iterations);
        total += columns[j].iterations;
        if (!d->method->least_squares) continue;
        progress.norm = fmax(progress.norm, columns[j].a_norm);
        progress.condition = fmax(progress.condition, columns[j].a_norm * columns[j].a_inverse_norm);
    }
    if (total > d->told) d->cancelled = d->o.monitor(d->o.monitor_user, &progress) != 0;
    d->told = total;
}

typedef struct iterations {
    const driver *d;
    int64_t first, end;
} iterations;

static void queue_iterations(ritz_context *ctx, const void *data)
{
    const iterations *chunk_of = data;
    const driver *d = chunk_of->d;
    for (int64_t step = chunk_of->first; step < chunk_of->end; step++) d->method->iterate(ctx, &d->s, step);
    if (d->method->end_chunk) d->method->end_chunk(ctx, &d->s, chunk_of->end);
    if (d->o.monitor_x && d->method->conclude) d->method->conclude(ctx, &d->s, chunk_of->end);
}

static int64_t iterations_per_chunk(const driver *d)
{
    const linear_system *s = &d->s;
    if (monitors_each_iteration(&d->o)) return 1;
    const system_needs needs = d->method->needs(s);
    double seconds = iteration_seconds(s->A, s->x.type, needs.launches, (double)needs.passes);
    seconds += (d->method->products - 1) * iteration_seconds(s->A, s->x.type, 0, 0);
    if (s->M) seconds += d->method->products * iteration_seconds(s->M, s->x.type, 0, 0);
    return chunk_length(d->ctx, seconds, min64(longest_chunk(s->A), longest_chunk(s->M ? s->M : s->A)));
}

typedef struct pass {
    int64_t steps;     /* queued */
    bool has_a_sequel; /* as far as the host knows, so that it need not wait to learn what the check finds */
} pass;

/* Records may still be on their way on return: the check is queued behind them, so the device never waits. */
static pass iterate_until_stopped(driver *d)
{
    ritz_context *ctx = d->ctx;
    const linear_system *s = &d->s;
    const int64_t length = iterations_per_chunk(d), most = min64(d->most_left, s->cycle);
    const bool replayable = s->A->capturable && (!s->M || s->M->capturable);
    int64_t steps = 0;
    while (steps < most || (monitors_each_iteration(&d->o) && !feed_is_empty(&d->records))) {
        if (steps < most && feed_has_room(ctx, &d->records) && (!d->o.monitor_x || feed_is_empty(&d->records))) {
            const iterations next = {d, steps, steps + min64(length, most - steps)};
            feed_queue(ctx, &d->records,
                       (chunk){queue_iterations, &next, replayable, s->state.columns, record_bytes(s->x.cols)});
            steps = next.end;
            continue;
        }
        const bool is_stale = d->records.read < d->stale;
        const system_column *columns = feed_read(ctx, &d->records);
        if (!columns) return (pass){steps, false};
        if (d->o.monitor) tell_monitor(d, columns);
        const census count = take_census(d, columns);
        d->most_left = count.most_left;
        if (d->cancelled || !count.most_left) return (pass){steps, false};
        if (!is_stale && !count.in_stage[ITERATING]) return (pass){steps, count.in_stage[PAUSED] > 0};
    }
    return (pass){steps, steps == s->cycle};
}

static census fetch_columns(driver *d)
{
    fetch(d->ctx, d->columns, d->s.state.columns, record_bytes(d->s.x.cols));
    feed_reset(&d->records);
    d->stale = 0;
    return take_census(d, d->columns);
}

/* Checks, unless the budget is fixed and every column has stopped, and waits for the outcome. */
static census take_stock(driver *d)
{
    if (d->o.fixed_budget) {
        census count = fetch_columns(d);
        count.most_left = 0;
        if (!count.in_stage[ITERATING] && !count.in_stage[PAUSED]) return count;
    }
    check_residual(d, false);
    return fetch_columns(d);
}

/* From a check to the one after which every column sits out. */
static census run_passes(driver *d, bool is_first)
{
    census count = {.most_left = d->cancelled ? 0 : d->o.max_iterations};
    int64_t unqueued = d->most_left = count.most_left;
    do {
        start_pass(d, is_first);
        const pass last = iterate_until_stopped(d);
        end_pass(d, last.steps);
        is_first = false;
        unqueued -= last.steps;
        if (last.has_a_sequel && unqueued > 0) {
            check_residual(d, is_first);
        } else {
            count = take_stock(d);
            unqueued = d->most_left = count.most_left;
        }
    } while (d->most_left > 0 && !failed(d->ctx));
    return count;
}

/* The same workspace, in 16 bits. */
static linear_system compacted(const driver *d)
{
    linear_system s = d->s;
    s.A = d->compact;
    s.is_compact = true;
    s.r.rows = s.vectors.rows = s.A->rows;
    return s;
}

void solve_batch(driver *d)
{
    const linear_system plain = d->s;
    if (d->compact) d->s = compacted(d);
    d->told = 0;
    check_residual(d, true);
    census count = run_passes(d, true);
    d->s = plain;
    if (count.in_stage[DEFERRED]) { /* their true residuals are still there */
        RUN(d->ctx, system_resume, over(ritz_rows(d->s.x, 0, 1)), &d->s.state);
        count = run_passes(d, false);
    }

    if (!count.reverts) return;
    const keep_args keep = keep_args_of(d, false);
    RUN(d->ctx, system_revert, over(d->exact.x), &keep);
    wait_for_device(d->ctx);
}

#include "solvers/linear/systems.h"

#include "linalg/columnwise.h"
#include "solvers/solver.h"

#include <math.h>

typedef struct driver {
    ritz_context *ctx;
    const system_method *method;
    ritz_linsolve_options o;
    linear_system s;
    ritz_block b;
    feed records;
    system_column *columns; /* the host's copy, as of the last check */
    double *residuals;
    bool cancelled;
    ritz_report outcome;
    ritz_column_report first_miss;
    int64_t first_missed;
} driver;

static double relative_residual(const system_column *c)
{
    return c->r_norm == 0 ? 0 : c->estimate * (c->r_norm / c->b_norm);
}

static size_t record_bytes(int64_t cols)
{
    return (size_t)cols * sizeof(system_column);
}

static void check_residual(driver *d, bool is_first)
{
    const linear_system *s = &d->s;
    const ritz_block product = is_first && !d->o.initial_guess ? (ritz_block){0} : system_vector(s, 0);
    if (product.data) {
        phase(d->ctx, "operator");
        apply(s->A, s->x, product, shifted(s, s->x, plainly(NULL)));
        d->outcome.applications += s->x.cols;
    }
    phase(d->ctx, "vector updates");
    RUN(d->ctx, system_check, over(s->r),
        &(check_args){s->state, view_of(d->b), view_of(product), view_of(s->r), d->o.rtol, d->o.max_iterations,
                      is_first, d->cancelled});
}

/* Iterations that the furthest column from its limit may yet take; zero if none is iterating, or one has failed. */
static int64_t iterations_left(const system_column *columns, int64_t count)
{
    int64_t left = 0;
    for (const system_column *c = columns; c < columns + count; c++) {
        if (c->status == RITZ_NOT_FINITE) return 0;
        if (c->stage == ITERATING) left = max64(left, c->max_iterations - c->iterations);
    }
    return left;
}

static void tell_monitor(driver *d, const system_column *columns, int64_t *told)
{
    ritz_progress progress = {.count = d->s.x.cols, .residuals = d->residuals};
    int64_t total = 0;
    for (int64_t j = 0; j < progress.count; j++) {
        d->residuals[j] = relative_residual(&columns[j]);
        progress.iteration = max64(progress.iteration, columns[j].iterations);
        total += columns[j].iterations;
    }
    if (total > *told) d->cancelled = d->o.monitor(d->o.monitor_user, &progress) != 0;
    *told = total;
}

typedef struct iterations {
    const driver *d;
    int64_t count;
} iterations;

static void queue_iterations(ritz_context *ctx, const void *data)
{
    const iterations *chunk_of = data;
    for (int64_t i = 0; i < chunk_of->count; i++) chunk_of->d->method->iterate(ctx, &chunk_of->d->s);
}

static int64_t iterations_per_chunk(const driver *d)
{
    const linear_system *s = &d->s;
    if (d->o.monitor) return 1;
    double seconds = iteration_seconds(s->A, s->x.type, d->method->launches, d->method->passes);
    if (s->M) seconds += iteration_seconds(s->M, s->x.type, 0, 0);
    return chunk_length(d->ctx, seconds, min64(longest_chunk(s->A), longest_chunk(s->M ? s->M : s->A)));
}

/* Records may still be on their way on return: the check is queued behind them, so the device never waits. */
static void iterate_until_stopped(driver *d, int64_t left)
{
    ritz_context *ctx = d->ctx;
    const linear_system *s = &d->s;
    const int64_t length = iterations_per_chunk(d);
    const bool replayable = s->A->capturable && (!s->M || s->M->capturable);
    for (int64_t told = 0; left > 0 || (d->o.monitor && !feed_is_empty(&d->records));) {
        if (left > 0 && feed_has_room(ctx, &d->records)) {
            const iterations next = {d, min64(length, left)};
            feed_queue(ctx, &d->records,
                       (chunk){queue_iterations, &next, replayable, s->state.columns, record_bytes(s->x.cols)});
            left -= next.count;
            continue;
        }
        const system_column *columns = feed_read(ctx, &d->records);
        if (columns && d->o.monitor) tell_monitor(d, columns, &told);
        if (!columns || d->cancelled || !iterations_left(columns, s->x.cols)) return;
    }
}

/* The recurrence drifts, so only the true residual may end the solve. */
static void solve_batch(driver *d)
{
    ritz_context *ctx = d->ctx;
    const linear_system *s = &d->s;
    int64_t left = d->cancelled ? 0 : d->o.max_iterations;
    bool is_first = true;
    check_residual(d, is_first);
    do {
        RUN(ctx, system_rescale, over(s->r),
            &(rescale_args){s->state, view_of(s->r), view_of(s->x), is_first, d->o.initial_guess});
        d->method->start(ctx, s);
        iterate_until_stopped(d, left);
        is_first = false;
        if (!d->o.fixed_budget) check_residual(d, is_first);
        fetch(ctx, d->columns, s->state.columns, record_bytes(s->x.cols));
        feed_reset(&d->records);
        left = failed(ctx) || d->cancelled ? 0 : iterations_left(d->columns, s->x.cols);
    } while (left > 0);
}

static void report_batch(driver *d, int64_t first)
{
    for (int64_t j = 0; j < d->s.x.cols && !failed(d->ctx); j++) {
        const system_column *c = &d->columns[j];
        ritz_column_report r = {(ritz_status)c->status, c->iterations, relative_residual(c)};
        if (c->stage == ITERATING) r.status = RITZ_CANCELLED;
        d->outcome.converged += r.status == RITZ_OK;
        if (d->o.fixed_budget && r.status == RITZ_ITERATION_LIMIT) r.status = RITZ_OK;

        if (d->o.columns) d->o.columns[first + j] = r;
        d->outcome.iterations = max64(d->outcome.iterations, r.iterations);
        d->outcome.restarts = max64(d->outcome.restarts, c->restarts);
        d->outcome.applications += r.iterations;
        d->outcome.residual = fmax(d->outcome.residual, r.residual);
        if (r.status != RITZ_OK && d->first_miss.status == RITZ_OK) {
            d->first_miss = r;
            d->first_missed = first + j;
        }
        if (r.status != RITZ_NOT_FINITE) continue;
        if (isfinite(c->b_norm))
            fail(d->ctx, r.status,
                 "column %" PRId64 " met NaN or Inf after %" PRId64 " iterations: an operator gave a "
                 "value that is not finite, or x overflowed",
                 first + j, r.iterations);
        else
            fail(d->ctx, r.status, "column %" PRId64 " of b holds NaN or Inf", first + j);
    }
}

static void explain_miss(const driver *d)
{
    const ritz_column_report r = d->first_miss;
    if (r.status == RITZ_OK) return;
    const char *why = r.status == RITZ_ITERATION_LIMIT ? "reached the limit"
                      : r.status == RITZ_CANCELLED     ? "was cancelled"
                      : r.status == RITZ_STAGNATED     ? "stagnated"
                      : d->s.M                         ? "found A or the preconditioner not positive definite"
                                                       : "found A not positive definite";
    fail(d->ctx, r.status,
         "column %" PRId64 " %s after %" PRId64 " iterations, with a residual of %.3g where %.3g is asked",
         d->first_missed, why, r.iterations, r.residual, d->o.rtol);
}

size_t system_memory(const system_method *method, const ritz_operator *A, ritz_type type, int64_t cols,
                     const ritz_linsolve_options *options)
{
    if (!A || cols <= 0) return 0;
    if (cols > INT32_MAX) return SIZE_MAX;
    const ritz_context *ctx = A->ctx;
    const ritz_operator *M = options ? options->preconditioner : NULL;
    const size_t of_A = apply_memory(A, type, cols, false), of_M = M ? apply_memory(M, type, cols, false) : 0;
    const size_t small = pool_cost(ctx, DEVICE_MEMORY, cols, method->scalar_bytes) +
                         4 * pool_cost(ctx, DEVICE_MEMORY, cols, sizeof(system_column)) +
                         feed_memory(ctx, record_bytes(cols));
    return bytes_mad(1, block_memory(ctx, type, A->rows, (method->vectors + 1) * cols),
                     bytes_mad(1, of_A > of_M ? of_A : of_M, small));
}

/* Equal batches, as few as fit. If not even one column does, the pool will say so. */
static int64_t batch_width(const driver *d, ritz_block x)
{
    int64_t fits = 1;
    const int64_t most = min64(x.cols, d->ctx->max_rhs);
    for (int64_t too_many = most + 1, trial = most; too_many - fits > 1; trial = (fits + too_many) / 2) {
        if (system_memory(d->method, d->s.A, x.type, trial, &d->o) <= pool_room(d->ctx))
            fits = trial;
        else
            too_many = trial;
    }
    return ceil_div(x.cols, ceil_div(x.cols, fits));
}

/* Before any operator sees it. */
static void check_guess(driver *d, int64_t first)
{
    double *norms = d->s.scalars;
    column_norms(d->ctx, d->s.x, norms);
    fetch(d->ctx, d->residuals, norms, (size_t)d->s.x.cols * sizeof *norms);
    for (int64_t j = 0; j < d->s.x.cols && !failed(d->ctx); j++)
        if (!isfinite(d->residuals[j]))
            fail(d->ctx, RITZ_NOT_FINITE, "column %" PRId64 " of the initial guess holds NaN or Inf", first + j);
}

static void solve_in_batches(driver *d, ritz_block b, ritz_block x)
{
    ritz_context *ctx = d->ctx;
    const int64_t width = batch_width(d, x);
    const ritz_block work = take_block(ctx, x.type, x.rows, (d->method->vectors + 1) * width);
    d->s.scalars = pool_take(ctx, DEVICE_MEMORY, width, d->method->scalar_bytes);
    d->s.state.columns = pool_take(ctx, DEVICE_MEMORY, width, sizeof(system_column));
    d->s.state.finished = pool_take(ctx, DEVICE_MEMORY, width, sizeof(int32_t));
    d->columns = pool_take(ctx, HOST_MEMORY, width, sizeof *d->columns);
    d->residuals = pool_take(ctx, HOST_MEMORY, width, sizeof *d->residuals);
    d->records = open_feed(ctx, record_bytes(width));

    for (int64_t first = 0; first < x.cols && !failed(ctx); first += width) {
        const int64_t count = min64(width, x.cols - first);
        d->b = ritz_columns(b, first, count);
        d->s.x = ritz_columns(x, first, count);
        d->s.r = ritz_columns(work, 0, count);
        d->s.vectors = ritz_columns(work, count, d->method->vectors * count);
        if (d->o.initial_guess) check_guess(d, first);
        solve_batch(d);
        report_batch(d, first);
        d->outcome.batches++;
    }
    explain_miss(d);
}

static bool check_preconditioner(const ritz_operator *A, const ritz_operator *M, ritz_type type, bool needs_hermitian)
{
    ritz_context *ctx = A->ctx;
    return REQUIRE(ctx, M->ctx == ctx, "the preconditioner belongs to another context") &&
           REQUIRE(ctx, M->rows == A->rows && M->cols == A->rows,
                   "the preconditioner is %" PRId64 " x %" PRId64 ", but A has %" PRId64 " rows", M->rows, M->cols,
                   A->rows) &&
           REQUIRE(ctx, M->type == type || M->type == ritz_type_real(type), "the preconditioner is %s, but b is %s",
                   ritz_type_name(M->type), ritz_type_name(type)) &&
           REQUIRE(ctx, M->hermitian || !needs_hermitian, "the preconditioner is not Hermitian, or not declared so");
}

ritz_status solve_system(const system_method *method, const ritz_operator *A, ritz_block b, ritz_block x,
                         const ritz_linsolve_options *options, ritz_report *report)
{
    if (!A) return end_solve(NULL, (ritz_report){0}, report);
    ritz_context *ctx = A->ctx;
    begin_call(ctx, method->name);
    driver d = {.ctx = ctx, .method = method, .o = options ? *options : (ritz_linsolve_options){0}};
    d.s = (linear_system){.A = A, .M = d.o.preconditioner, .shift = d.o.shift};
    if (check_square(A) &&
        REQUIRE(ctx, A->hermitian || !method->needs_hermitian, "A is not Hermitian, or not declared so") &&
        check_operand(A, "b", &b, A->rows) && check_operand(A, "x", &x, A->rows) &&
        check_shape(ctx, "x", x, b.type, b.rows, b.cols) && check_apart(ctx, "b and x", b, x) &&
        (!d.s.M || check_preconditioner(A, d.s.M, b.type, method->needs_hermitian)) &&
        check_stopping(ctx, d.o.rtol, d.o.max_iterations) && b.cols > 0) {
        if (d.o.rtol == 0) d.o.rtol = sqrt(ritz_type_epsilon(b.type));
        if (d.o.max_iterations == 0) d.o.max_iterations = max64(10 * A->rows, 1000);
        solve_in_batches(&d, b, x);
    }
    return end_solve(ctx, d.outcome, report);
}

/* Conjugate gradients for many shifts of one operator, every column and shift at once. Jegerlehner (1996), with the
 * recurrence for the shifted scalars of van den Eshof and Sleijpen (2004).
 *
 * Once a residual is replaced by the true one it is no multiple of the others, so this method cannot restart. It runs
 * once, and plain CG takes over each system that fails its check. */
#include "solvers/coupled/kernels/multishift.h"
#include "runtime/feed.h"
#include "solvers/solver.h"

#include <ritz/coupled.h>

#include <math.h>
#include <stdio.h>

/* Some columns of b with some of the shifts. It has all the shifts or one column, so its systems are consecutive. */
typedef struct batch {
    int64_t first_column, columns, first_shift, shifts;
} batch;

typedef struct multishift {
    ritz_context *ctx;
    ritz_operator *A;
    ritz_linsolve_options o;
    ritz_block b, x;
    int64_t count;
    double *shifts; /* on the host, with the options' shift added */
    bool cancelled;
    ritz_report outcome;
    ritz_column_report first_miss;
    int64_t first_missed;
} multishift;

/* Iterating */

typedef struct shared_work {
    const ritz_operator *A;
    ritz_block b, r, q, x, p, seed_p;
    double seed_shift;
    multishift_args args;
    int64_t chunk_length;
} shared_work;

/* Every count-th column of x, from first on. */
static ritz_block every(ritz_block x, int64_t count, int64_t first)
{
    ritz_block some = ritz_columns(x, first, x.cols / count);
    some.stride *= count;
    return some;
}

static int64_t smallest(const double *shifts, int64_t count)
{
    int64_t least = 0;
    for (int64_t s = 1; s < count; s++)
        if (shifts[s] < shifts[least]) least = s;
    return least;
}

static int64_t first_system(const multishift *m, batch of)
{
    return of.first_column * m->count + of.first_shift;
}

static shared_work take_work(const multishift *m, batch of)
{
    ritz_context *ctx = m->ctx;
    const int64_t k = of.columns, systems = k * of.shifts, seed = smallest(m->shifts + of.first_shift, of.shifts);
    const ritz_block vectors = take_block(ctx, m->b.type, m->b.rows, 2 * k + systems);
    if (failed(ctx)) return (shared_work){0};
    shared_work w = {.A = m->A,
                     .b = ritz_columns(m->b, of.first_column, k),
                     .r = ritz_columns(vectors, 0, k),
                     .q = ritz_columns(vectors, k, k),
                     .x = ritz_columns(m->x, first_system(m, of), systems),
                     .p = ritz_columns(vectors, 2 * k, systems),
                     .seed_shift = m->shifts[of.first_shift + seed]};
    w.seed_p = every(w.p, of.shifts, seed);
    w.args = (multishift_args){.shift_count = of.shifts,
                               .seed = seed,
                               .b = view_of(w.b),
                               .r = view_of(w.r),
                               .q = view_of(w.q),
                               .x = view_of(w.x),
                               .p = view_of(w.p),
                               .goal = fmax(m->o.rtol, ritz_type_epsilon(m->b.type)),
                               .max_iterations = m->o.max_iterations};
    w.args.seeds = pool_take(ctx, DEVICE_MEMORY, k, sizeof(seed_system));
    w.args.systems = pool_take(ctx, DEVICE_MEMORY, systems, sizeof(shifted_system));
    w.args.finished = pool_take(ctx, DEVICE_MEMORY, k, sizeof(int32_t));
    w.args.curvature = pool_take(ctx, DEVICE_MEMORY, k, sizeof(ritz_complex));
    w.args.shifts = device_copy(ctx, m->shifts + of.first_shift, of.shifts, sizeof(double));
    return w;
}

static void iterate(ritz_context *ctx, const void *data)
{
    const shared_work *w = data;
    const epilogue shift_and_dot = {.scale = {1, 0},
                                    .weight = {w->seed_shift, 0},
                                    .addend = w->seed_shift != 0 ? view_of(w->seed_p) : (view){0},
                                    .dots = w->args.curvature,
                                    .finished = w->args.finished};
    for (int64_t i = 0; i < w->chunk_length; i++) {
        phase(ctx, "operator");
        apply(w->A, w->seed_p, w->q, shift_and_dot); /* q = (A + shift I) p, p'q */
        phase(ctx, "vector updates");
        RUN(ctx, multishift_descend, over(w->r), &w->args);      /* r -= alpha q, and every shift's scalars */
        RUN(ctx, multishift_turn, over_deep(w->p, 5), &w->args); /* x += step p, p = r + beta p */
    }
}

/* Whether a column is iterating and none has failed. */
static bool goes_on(const seed_system *seeds, int64_t count)
{
    bool iterating = false;
    for (int64_t j = 0; j < count; j++) {
        if (seeds[j].status == RITZ_NOT_FINITE) return false;
        iterating |= seeds[j].status == UNDECIDED;
    }
    return iterating;
}

static void tell_monitor(multishift *m, const seed_system *seeds, ritz_progress *told, double *residuals)
{
    const int64_t before = told->iteration;
    for (int64_t j = 0; j < told->count; j++) {
        residuals[j] = sqrt(seeds[j].rho);
        told->iteration = max64(told->iteration, seeds[j].iterations);
    }
    if (told->iteration > before) m->cancelled = m->o.monitor(m->o.monitor_user, told) != 0;
}

static void iterate_until_stopped(multishift *m, shared_work *w)
{
    ritz_context *ctx = m->ctx;
    const int64_t k = w->b.cols;
    const double seconds = iteration_seconds(m->A, w->b.type, 2, 4 + 4 * (double)w->args.shift_count);
    const int64_t length = monitors_each_iteration(&m->o) ? 1 : chunk_length(ctx, seconds, longest_chunk(m->A));
    const size_t record_bytes = (size_t)k * sizeof(seed_system);
    double *residuals = pool_take(ctx, HOST_MEMORY, k, sizeof *residuals);
    ritz_progress told = {.count = k, .residuals = residuals};
    feed records = open_feed(ctx, record_bytes);
    for (int64_t left = m->o.max_iterations; !m->cancelled && (left > 0 || !feed_is_empty(&records));) {
        if (left > 0 && feed_has_room(ctx, &records)) {
            left -= w->chunk_length = min64(length, left);
            feed_queue(ctx, &records, (chunk){iterate, w, m->A->capturable, w->args.seeds, record_bytes});
            continue;
        }
        const seed_system *seeds = feed_read(ctx, &records);
        if (seeds && m->o.monitor) tell_monitor(m, seeds, &told, residuals);
        if (!seeds || !goes_on(seeds, k)) return;
    }
}

static void check_residuals(multishift *m, const shared_work *w)
{
    ritz_context *ctx = m->ctx;
    phase(ctx, "operator");
    for (int64_t first = 0, width = 0; first < w->x.cols; first += width) {
        width = min64(ctx->max_rhs, w->x.cols - first);
        apply(m->A, ritz_columns(w->x, first, width), ritz_columns(w->p, first, width), plainly(NULL));
    }
    m->outcome.applications += w->x.cols;
    phase(ctx, "vector updates");
    RUN(ctx, multishift_check, over(w->x), &w->args);
}

/* The shared iteration, from x = 0, and its check. The workspace is given back, for plain CG to use. */
static void solve_together(multishift *m, batch of, shifted_system *systems)
{
    ritz_context *ctx = m->ctx;
    const pool_mark scope = pool_open_scope(ctx);
    shared_work w = take_work(m, of);
    if (failed(ctx)) return;
    phase(ctx, "vector updates");
    RUN(ctx, multishift_measure, over(w.b), &w.args);
    RUN(ctx, multishift_start, over(w.x), &w.args);
    iterate_until_stopped(m, &w);
    if (!m->o.fixed_budget) check_residuals(m, &w);
    fetch(ctx, systems, w.args.systems, (size_t)w.x.cols * sizeof *systems);
    if (failed(ctx)) return;
    for (int64_t j = 0; j < of.columns; j++) m->outcome.applications += systems[j * of.shifts + w.args.seed].iterations;
    pool_close_scope(ctx, scope);
}

/* Endings */

static void fail_on_non_finite(const multishift *m, batch of, const shifted_system *systems)
{
    for (int64_t i = 0; i < of.columns * of.shifts && !failed(m->ctx); i++)
        if (systems[i].status == RITZ_NOT_FINITE || !isfinite(systems[i].residual))
            fail(m->ctx, RITZ_NOT_FINITE,
                 "column %" PRId64 " met NaN or Inf after %" PRId64 " iterations: b or a product holds a value that is "
                 "not finite, or x overflowed",
                 of.first_column + i / of.shifts, systems[i].iterations);
}

/* How a checked system ends, or UNDECIDED if plain CG should take it over. An indefinite seed says nothing about a
 * greater shift. */
static int64_t ending(const multishift *m, shifted_system c, bool is_seed)
{
    if (c.residual <= m->o.rtol) return RITZ_OK;
    if (c.status == RITZ_INDEFINITE && is_seed) return RITZ_INDEFINITE;
    if (c.iterations >= m->o.max_iterations) return RITZ_ITERATION_LIMIT;
    return m->cancelled ? RITZ_CANCELLED : UNDECIDED;
}

/* Plain CG on a batch of one shift, whose records lie step apart, with the iterations that all have left. */
static void refine(multishift *m, batch of, shifted_system *systems, int64_t step)
{
    ritz_context *ctx = m->ctx;
    const pool_mark scope = pool_open_scope(ctx);
    ritz_linsolve_options o = m->o;
    o.shift.re = m->shifts[of.first_shift];
    o.initial_guess = true;
    o.columns = pool_take(ctx, HOST_MEMORY, of.columns, sizeof *o.columns);
    if (failed(ctx)) return;
    for (int64_t j = 0; j < of.columns; j++)
        o.max_iterations = min64(o.max_iterations, m->o.max_iterations - systems[j * step].iterations);

    const ritz_block x =
        every(ritz_columns(m->x, of.first_column * m->count, of.columns * m->count), m->count, of.first_shift);
    ritz_report report;
    if (!ritz_status_has_answer(ritz_cg(m->A, ritz_columns(m->b, of.first_column, of.columns), x, &o, &report))) {
        char cause[sizeof ctx->message];
        snprintf(cause, sizeof cause, "%s", ctx->message);
        fail(ctx, report.status, "refining shift %" PRId64 " from column %" PRId64 " on: %s", of.first_shift,
             of.first_column, cause);
        return;
    }
    for (int64_t j = 0; j < of.columns; j++) {
        shifted_system *c = &systems[j * step];
        c->iterations += o.columns[j].iterations;
        c->residual = o.columns[j].residual;
        c->status = o.columns[j].status;
        m->cancelled |= c->status == RITZ_CANCELLED;
    }
    m->outcome.applications += report.applications;
    m->outcome.restarts = max64(m->outcome.restarts, 1 + report.restarts);
    pool_close_scope(ctx, scope);
}

/* Neighbouring columns that failed their checks at one shift are refined together. */
static void settle(multishift *m, batch of, shifted_system *systems)
{
    const double *shifts = m->shifts + of.first_shift, seed_shift = shifts[smallest(shifts, of.shifts)];
    for (int64_t s = 0; s < of.shifts; s++) {
        for (int64_t j = 0; j < of.columns && !failed(m->ctx); j++) {
            const int64_t first = j;
            for (; j < of.columns; j++) {
                shifted_system *c = &systems[j * of.shifts + s];
                c->status = ending(m, *c, shifts[s] == seed_shift);
                if (c->status != UNDECIDED) break;
            }
            if (j > first)
                refine(m, (batch){of.first_column + first, j - first, of.first_shift + s, 1},
                       systems + first * of.shifts + s, of.shifts);
        }
    }
}

static void report_batch(multishift *m, batch of, const shifted_system *systems)
{
    for (int64_t i = 0, first = first_system(m, of); i < of.columns * of.shifts; i++) {
        const shifted_system *c = &systems[i];
        ritz_column_report r = {c->status == UNDECIDED ? RITZ_CANCELLED : (ritz_status)c->status, c->iterations,
                                c->residual};
        m->outcome.converged += r.status == RITZ_OK;
        if (m->o.fixed_budget && r.status == RITZ_ITERATION_LIMIT) r.status = RITZ_OK;
        if (m->o.columns) m->o.columns[first + i] = r;
        m->outcome.iterations = max64(m->outcome.iterations, r.iterations);
        m->outcome.residual = fmax(m->outcome.residual, r.residual);
        if (r.status != RITZ_OK && m->first_miss.status == RITZ_OK) {
            m->first_miss = r;
            m->first_missed = first + i;
        }
    }
    m->outcome.batches++;
}

static void solve_batch(multishift *m, batch of)
{
    const pool_mark scope = pool_open_scope(m->ctx);
    shifted_system *systems = pool_take(m->ctx, HOST_MEMORY, of.columns * of.shifts, sizeof *systems);
    solve_together(m, of, systems);
    fail_on_non_finite(m, of, systems);
    if (!m->o.fixed_budget) settle(m, of, systems);
    if (failed(m->ctx)) return;
    report_batch(m, of, systems);
    pool_close_scope(m->ctx, scope);
}

/* Batches */

static size_t batch_memory(const ritz_operator *A, ritz_type type, int64_t k, int64_t shifts)
{
    if (k > INT32_MAX / shifts) return SIZE_MAX;
    const ritz_context *ctx = A->ctx;
    const int64_t systems = k * shifts;
    const size_t records = 3 * pool_cost(ctx, DEVICE_MEMORY, systems, sizeof(shifted_system)) +
                           5 * pool_cost(ctx, DEVICE_MEMORY, k, sizeof(seed_system)) +
                           feed_memory(ctx, (size_t)k * sizeof(seed_system));
    const size_t together = bytes_mad(1, block_memory(ctx, type, A->rows, 2 * k + systems),
                                      apply_memory(A, type, min64(systems, ctx->max_rhs), false));
    const size_t alone = ritz_cg_memory(A, type, k, NULL);
    return bytes_mad(1, together > alone ? together : alone, records);
}

/* The largest batch that fits, with columns given up before shifts. If none does, the pool will say so. */
static batch largest_batch(const multishift *m)
{
    const size_t room = pool_room(m->ctx);
    const bool whole_columns = batch_memory(m->A, m->b.type, 1, m->count) <= room;
    const int64_t all = whole_columns ? m->b.cols : m->count, most = whole_columns ? min64(all, m->ctx->max_rhs) : all;
    int64_t fits = 1;
    for (int64_t too_many = most + 1, trial = most; too_many - fits > 1; trial = (fits + too_many) / 2) {
        if (batch_memory(m->A, m->b.type, whole_columns ? trial : 1, whole_columns ? m->count : trial) <= room)
            fits = trial;
        else
            too_many = trial;
    }
    const int64_t equal = ceil_div(all, ceil_div(all, fits));
    return whole_columns ? (batch){.columns = equal, .shifts = m->count} : (batch){.columns = 1, .shifts = equal};
}

static void solve_in_batches(multishift *m)
{
    const batch most = largest_batch(m);
    for (int64_t j = 0; j < m->b.cols && !failed(m->ctx); j += most.columns)
        for (int64_t s = 0; s < m->count && !failed(m->ctx); s += most.shifts)
            solve_batch(m, (batch){j, min64(most.columns, m->b.cols - j), s, min64(most.shifts, m->count - s)});

    const ritz_column_report r = m->first_miss;
    if (r.status != RITZ_OK)
        fail(m->ctx, r.status,
             "shift %" PRId64 " of column %" PRId64 " ended as %s after %" PRId64 " iterations, with a residual of "
             "%.3g where %.3g is asked",
             m->first_missed % m->count, m->first_missed / m->count, ritz_status_name(r.status), r.iterations,
             r.residual, m->o.rtol);
}

/* The interface */

static bool check_options(ritz_context *ctx, const ritz_linsolve_options *o)
{
    return REQUIRE(ctx, !o->preconditioner, "a preconditioner would leave the shifts no Krylov space to share") &&
           REQUIRE(ctx, !o->initial_guess, "an initial guess would leave the shifts no Krylov space to share") &&
           REQUIRE(ctx,
                   !o->mixed_precision && !o->half_precision && !o->deflation.cols && o->damping == 0 && !o->flexible,
                   "this method has no mixed precision, deflation, damping or flexible form") &&
           REQUIRE(ctx, o->shift.im == 0, "the shift must be real") && check_stopping(ctx, o->rtol, o->max_iterations);
}

static bool take_shifts(multishift *m, const double *shifts)
{
    m->shifts = pool_take(m->ctx, HOST_MEMORY, m->count, sizeof *shifts);
    for (int64_t s = 0; s < m->count && !failed(m->ctx); s++) {
        const double shift = m->shifts[s] = shifts[s] + m->o.shift.re;
        (void)REQUIRE(m->ctx, isfinite(ritz_type_real(m->b.type) == RITZ_F32 ? (float)shift : shift),
                      "shift %" PRId64 " is %g, which is not finite in %s", s, shift, ritz_type_name(m->b.type));
    }
    return !failed(m->ctx);
}

ritz_status ritz_multishift_cg(ritz_operator *A, const double *shifts, int64_t count, ritz_block b, ritz_block x,
                               const ritz_linsolve_options *options, ritz_report *report)
{
    if (!A) return end_solve(NULL, (ritz_report){0}, report);
    ritz_context *ctx = A->ctx;
    begin_call(ctx, "multishift_cg");
    multishift m = {
        .ctx = ctx, .A = A, .o = options ? *options : (ritz_linsolve_options){0}, .b = b, .x = x, .count = count};
    if (check_square(A) && REQUIRE(ctx, A->hermitian, "A is not Hermitian, or not declared so") &&
        check_operand(A, "b", &m.b, A->rows) && check_operand(A, "x", &m.x, A->rows) &&
        REQUIRE(ctx, count >= 0 && count <= INT64_MAX / max64(b.cols, 1), "there cannot be %" PRId64 " shifts",
                count) &&
        REQUIRE(ctx, shifts || !count, "shifts is NULL") &&
        check_shape(ctx, "x", m.x, b.type, b.rows, b.cols * count) && check_apart(ctx, "b and x", m.b, m.x) &&
        check_options(ctx, &m.o) && x.cols > 0 && take_shifts(&m, shifts)) {
        if (m.o.rtol == 0) m.o.rtol = sqrt(ritz_type_epsilon(b.type));
        if (m.o.max_iterations == 0) m.o.max_iterations = max64(10 * A->rows, 1000);
        solve_in_batches(&m);
    }
    return end_solve(ctx, m.outcome, report);
}

size_t ritz_multishift_cg_memory(const ritz_operator *A, int64_t count, ritz_type type, int64_t cols,
                                 const ritz_linsolve_options *options)
{
    (void)options;
    if (!A || count <= 0 || cols <= 0) return 0;
    return bytes_mad(1, batch_memory(A, type, min64(cols, A->ctx->max_rhs), count),
                     pool_cost(A->ctx, HOST_MEMORY, count, sizeof(double)));
}

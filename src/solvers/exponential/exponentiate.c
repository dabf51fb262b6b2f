/* The public calls: checks, batches, rays and reports. course.c has the method. */
#include "solvers/exponential/march.h"

#include "linalg/columnwise.h"
#include "solvers/solver.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { SMALLEST_BASIS = 6, LARGEST_BASIS = 4096 };

/* Steps resolve |A| from 1e-144 to 1e150. Whatever lies below that has no effect over the longest time, and whatever
 * lies within it none over the shortest. */
static const double SHORTEST_TIME = 1e-200, LONGEST_TIME = 1e120;

typedef struct request {
    const ritz_operator *A;
    const ritz_complex *times;
    int64_t count;
    ritz_block v, y;
    ritz_exponentiate_options o;
    bool phi_rises;
} request;

typedef struct driver {
    request r;
    march m;
    stop *stops;
    bool *served; /* for each time */
    ritz_column_report *reports;
    int64_t *substeps;
    ritz_report outcome;
    ritz_column_report first_miss;
    int64_t first_missed;
} driver;

/* Memory */

static march_shape shape_of(const ritz_operator *A, ritz_type type, int64_t width, int64_t count,
                            const ritz_exponentiate_options *o)
{
    const int64_t wanted = o->basis_size > 0 ? min64(o->basis_size, LARGEST_BASIS) : A->hermitian ? 60 : 30;
    return (march_shape){type, width, min64(wanted, A->rows), count, o->phi, .in_place = count == 1};
}

static size_t driver_memory(const ritz_operator *A, march_shape shape)
{
    const size_t small = 2 * pool_cost(A->ctx, HOST_MEMORY, shape.stops, sizeof(stop)) +
                         2 * pool_cost(A->ctx, HOST_MEMORY, shape.width, sizeof(ritz_column_report)) +
                         3 * small_memory(A->ctx, shape.type, RITZ_MAX_PHI + 1, 1);
    return bytes_mad(1, march_memory(A, shape), small);
}

size_t ritz_exponentiate_memory(const ritz_operator *A, ritz_type type, int64_t cols, int64_t count,
                                const ritz_exponentiate_options *options)
{
    if (!A || cols <= 0 || count <= 0) return 0;
    if (cols > INT32_MAX || count > INT32_MAX) return SIZE_MAX;
    march_shape shape = shape_of(A, type, cols, count, options ? options : &(ritz_exponentiate_options){0});
    if (count == 1 || shape.phi) shape.phi = RITZ_MAX_PHI; /* which covers the sum */
    return driver_memory(A, shape);
}

/* Equal batches, as few as fit. Only if not even one column does is the basis cut, since that changes the results. */
static march_shape fit_shape(const request *r)
{
    const size_t room = pool_room(r->A->ctx);
    march_shape shape = shape_of(r->A, r->y.type, min64(r->v.cols, r->A->ctx->max_rhs), r->count, &r->o);
    shape.in_place = r->v.data == r->y.data;
    if (r->phi_rises) shape.phi = (int)r->v.cols - 1;
    int64_t fits = 1;
    for (int64_t too_many = shape.width + 1; too_many - fits > 1; shape.width = (fits + too_many) / 2)
        *(driver_memory(r->A, shape) <= room ? &fits : &too_many) = shape.width;
    shape.width = ceil_div(r->v.cols, ceil_div(r->v.cols, fits));
    while (shape.capacity > SMALLEST_BASIS && driver_memory(r->A, shape) > room) shape.capacity--;
    return shape;
}

/* Rays */

static double complex time_of(const request *r, int64_t i)
{
    return r->times[i].re + I * r->times[i].im;
}

static ritz_block results_at(const driver *d, int64_t i, int64_t cols)
{
    return ritz_columns(d->r.y, i * d->r.v.cols + d->m.n.first_column, cols);
}

static int nearer(const void *a, const void *b)
{
    const stop *x = a, *y = b;
    return x->s != y->s ? (x->s > y->s) - (x->s < y->s) : (x->y.data > y->y.data) - (x->y.data < y->y.data);
}

/* The times from first on that lie in its direction, up to rounding. */
static ray gather_ray(driver *d, int64_t first, int64_t cols)
{
    ray along = {time_of(&d->r, first) / cabs(time_of(&d->r, first)), d->stops, 0};
    for (int64_t i = first; i < d->r.count; i++) {
        const double s = cabs(time_of(&d->r, i));
        if (d->served[i] || cabs(time_of(&d->r, i) / s - along.direction) > 4 * DBL_EPSILON) continue;
        d->stops[along.count++] = (stop){s, results_at(d, i, cols)};
        d->served[i] = true;
    }
    qsort(d->stops, (size_t)along.count, sizeof *d->stops, nearer);
    return along;
}

/* phi_p(0) = 1 / p! */
static void write_time_zero(const driver *d, ritz_block v, ritz_block y)
{
    ritz_context *ctx = d->m.ctx;
    epilogue divided = plainly(NULL);
    for (int k = 2; k <= d->r.o.phi; k++) divided.scale.re /= k;
    phase(ctx, "vector updates");
    if (v.data != y.data) copy(ctx, v, y);
    run_epilogue(ctx, y, y, y, &divided);
}

/* Where no basis is started, which would find it. */
static void check_finite(driver *d, ritz_block x, const char *complaint)
{
    measure_columns(&d->m, x);
    for (int64_t p = 0; p < x.cols && !failed(d->m.ctx); p++)
        if (!isfinite(d->m.numbers[p]))
            fail(d->m.ctx, RITZ_NOT_FINITE, "column %" PRId64 " %s", d->m.n.first_column + p, complaint);
}

static void run_batch(driver *d, ritz_block v)
{
    int64_t zeros = 0;
    for (int64_t p = 0; p < v.cols; p++) {
        d->reports[p] = (ritz_column_report){0};
        d->substeps[p] = 0;
    }
    for (int64_t i = 0; i < d->r.count; i++) {
        d->served[i] = cabs(time_of(&d->r, i)) < SHORTEST_TIME;
        if (d->served[i]) write_time_zero(d, v, results_at(d, i, v.cols));
        zeros += d->served[i];
    }
    if (zeros == d->r.count) check_finite(d, v, "of v holds NaN or Inf");
    for (int64_t i = 0; i < d->r.count && !failed(d->m.ctx); i++)
        if (!d->served[i]) march_along(&d->m, gather_ray(d, i, v.cols), v, d->reports, d->substeps);
}

/* Reports */

static void report_batch(driver *d, int64_t first, int64_t cols)
{
    d->outcome.batches++;
    for (int64_t p = 0; p < cols && !failed(d->m.ctx); p++) {
        ritz_column_report r = d->reports[p];
        d->outcome.converged += r.status == RITZ_OK;
        if (d->r.o.fixed_budget && r.status != RITZ_CANCELLED) r.status = RITZ_OK;
        if (d->r.o.columns) d->r.o.columns[first + p] = r;
        d->outcome.iterations = max64(d->outcome.iterations, r.iterations);
        d->outcome.restarts = max64(d->outcome.restarts, d->substeps[p] - 1);
        d->outcome.applications += r.iterations;
        d->outcome.residual = fmax(d->outcome.residual, r.residual);
        if (r.status == RITZ_OK || d->first_miss.status != RITZ_OK) continue;
        d->first_miss = r;
        d->first_missed = first + p;
    }
}

static void explain_miss(const driver *d)
{
    const ritz_column_report r = d->first_miss;
    if (r.status == RITZ_OK) return;
    const char *why = r.status == RITZ_ITERATION_LIMIT ? "needs more steps than the limit allows, and stopped"
                      : r.status == RITZ_CANCELLED     ? "was cancelled"
                                                       : "is too sensitive to rounding in this precision, and ended";
    fail(d->r.A->ctx, r.status,
         "column %" PRId64 " %s after %" PRId64 " steps, with an error of %.3g where %.3g is asked", d->first_missed,
         why, r.iterations, r.residual, d->r.o.rtol);
}

static void run_batches(driver *d)
{
    request *r = &d->r;
    ritz_context *ctx = r->A->ctx;
    if (r->o.rtol == 0) r->o.rtol = pow(ritz_type_epsilon(r->y.type), 2.0 / 3);
    if (r->o.max_iterations == 0) r->o.max_iterations = 1000000;
    const march_shape shape = fit_shape(r);
    d->m = take_march(r->A, shape, r->o);
    d->m.phi_rises = r->phi_rises;
    d->stops = pool_take(ctx, HOST_MEMORY, r->count, sizeof *d->stops);
    d->served = pool_take(ctx, HOST_MEMORY, r->count, sizeof *d->served);
    d->reports = pool_take(ctx, HOST_MEMORY, shape.width, sizeof *d->reports);
    d->substeps = pool_take(ctx, HOST_MEMORY, shape.width, sizeof *d->substeps);
    for (int64_t first = 0; first < r->v.cols && !failed(ctx); first += shape.width) {
        const int64_t cols = min64(shape.width, r->v.cols - first);
        d->m.n.first_column = first;
        run_batch(d, ritz_columns(r->v, first, cols));
        report_batch(d, first, cols);
    }
}

/* Checks */

static bool check_times(const request *r)
{
    ritz_context *ctx = r->A->ctx;
    if (!REQUIRE(ctx, r->count >= 0 && r->count <= INT32_MAX, "the count of times is %" PRId64, r->count) ||
        !REQUIRE(ctx, r->times || !r->count, "times is NULL"))
        return false;
    for (const ritz_complex *t = r->times; t && t < r->times + r->count; t++)
        if (!REQUIRE(ctx, hypot(t->re, t->im) <= LONGEST_TIME,
                     "t is %g%+gi, but must be finite, and at most %g in size", t->re, t->im, LONGEST_TIME) ||
            !REQUIRE(ctx, t->im == 0 || ritz_type_is_complex(r->y.type), "t is complex, but y is %s",
                     ritz_type_name(r->y.type)))
            return false;
    return true;
}

static bool check_request(request *r)
{
    ritz_context *ctx = r->A->ctx;
    const ritz_exponentiate_options *o = &r->o;
    return check_square(r->A) && check_operand(r->A, "y", &r->y, r->A->rows) && check_block(ctx, "v", &r->v) &&
           REQUIRE(ctx, r->v.type == r->y.type || r->v.type == ritz_type_real(r->y.type), "v is %s, but y is %s",
                   ritz_type_name(r->v.type), ritz_type_name(r->y.type)) &&
           check_shape(ctx, "v", r->v, r->v.type, r->A->rows, r->v.cols) &&
           REQUIRE(ctx, r->v.cols <= INT32_MAX, "v has too many columns") && check_times(r) &&
           check_stopping(ctx, o->rtol, o->max_iterations) &&
           REQUIRE(ctx, o->phi >= 0 && o->phi <= RITZ_MAX_PHI, "phi is %d, but must be from 0 to %d", o->phi,
                   RITZ_MAX_PHI) &&
           REQUIRE(ctx, o->basis_size == 0 || o->basis_size >= 2, "basis_size is %" PRId64 ", but must be at least 2",
                   o->basis_size);
}

static bool is_same_block(ritz_block a, ritz_block b)
{
    return a.data == b.data && a.type == b.type && a.cols == b.cols && (a.stride == b.stride || a.cols == 1);
}

ritz_status ritz_exponentiate_times(ritz_operator *A, const ritz_complex *times, int64_t count, ritz_block v,
                                    ritz_block y, const ritz_exponentiate_options *options, ritz_report *report)
{
    if (!A) return end_solve(NULL, (ritz_report){0}, report);
    ritz_context *ctx = A->ctx;
    begin_call(ctx, "exponentiate");
    driver d = {.r = {A, times, count, v, y, .o = options ? *options : (ritz_exponentiate_options){0}}};
    if (check_request(&d.r) && check_shape(ctx, "y", d.r.y, y.type, y.rows, count * v.cols) && y.cols > 0 &&
        (is_same_block(d.r.v, d.r.y) || check_apart(ctx, "v and y", d.r.v, d.r.y)))
        run_batches(&d);
    explain_miss(&d);
    return end_solve(ctx, d.outcome, report);
}

ritz_status ritz_exponentiate(ritz_operator *A, ritz_complex t, ritz_block v, ritz_block y,
                              const ritz_exponentiate_options *options, ritz_report *report)
{
    return ritz_exponentiate_times(A, &t, 1, v, y, options, report);
}

/* y = the sum of t^p terms_p */
static void add_terms(driver *d, ritz_block terms, ritz_block y)
{
    ritz_context *ctx = d->r.A->ctx;
    const ritz_block powers = take_small(ctx, y.type, terms.cols, 1);
    if (failed(ctx)) return;
    for (int64_t p = 0; p < terms.cols; p++)
        set_entry(powers, p, 0, p ? time_of(&d->r, 0) * entry(powers, p - 1, 0) : 1);
    phase(ctx, "block products");
    multiply(ctx, 1, terms, small_to_device(ctx, powers, y.type), 0, y);
    d->m.n.first_column = 0;
    check_finite(d, y, "of y overflows");
}

ritz_status ritz_exponentiate_sum(ritz_operator *A, ritz_complex t, ritz_block v, ritz_block y,
                                  const ritz_exponentiate_options *options, ritz_report *report)
{
    if (!A) return end_solve(NULL, (ritz_report){0}, report);
    ritz_context *ctx = A->ctx;
    begin_call(ctx, "exponentiate_sum");
    driver d = {.r = {A, &t, 1, v, y, options ? *options : (ritz_exponentiate_options){0}, .phi_rises = true}};
    if (check_request(&d.r) && check_shape(ctx, "y", d.r.y, y.type, y.rows, 1) &&
        REQUIRE(ctx, d.r.o.phi == 0, "phi is %d, but the columns of v set it", d.r.o.phi) &&
        REQUIRE(ctx, v.cols >= 1 && v.cols <= RITZ_MAX_PHI + 1, "v has %" PRId64 " columns, but must have 1 to %d",
                v.cols, RITZ_MAX_PHI + 1)) {
        const ritz_block sum = d.r.y;
        d.r.y = take_block(ctx, y.type, y.rows, v.cols);
        run_batches(&d);
        add_terms(&d, d.r.y, sum);
    }
    explain_miss(&d);
    return end_solve(ctx, d.outcome, report);
}

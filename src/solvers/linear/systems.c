/* A call for A x = b: its arguments, its workspace, its batches and its reports. */
#include "linalg/columnwise.h"
#include "linalg/convert.h"
#include "solvers/linear/driver.h"

#include <math.h>

enum { DEFAULT_RESTART = 30 };

/* A method that keeps its direction loses nothing by an update, so it takes one long before the error of single
 * precision, or of the deflation vectors, shows. The others restart, and so put it off. */
static double update_fraction(const driver *d)
{
    if (d->carries_direction) return d->mixed ? 0.1 : d->o.deflation.cols > 0 ? 0.01 : 0;
    return d->o.deflation.cols > 0 ? 1e-3 : d->mixed ? 1e-5 : 0;
}

/* Fills in the defaults, and builds the twins or the adjoints that the solve needs. */
static void plan(driver *d, const ritz_operator *A, ritz_type type)
{
    ritz_linsolve_options *o = &d->o;
    const ritz_operator *M = o->preconditioner;
    if (o->rtol == 0) o->rtol = sqrt(ritz_type_epsilon(type));
    if (o->max_iterations <= 0) o->max_iterations = max64(10 * A->cols, 1000);
    const int64_t cycle = min64(o->restart > 0 ? o->restart : DEFAULT_RESTART, min64(A->cols, o->max_iterations));
    if (o->half_precision) d->compact = relative_of(A, COMPACT);
    d->mixed = o->half_precision || (o->mixed_precision && type != single_type(type));
    /* Only in CG is a deflation one more step of the same minimisation. */
    d->carries_direction = d->method->resumes && (d->method->needs_definite || !o->deflation.cols);
    d->exact = (linear_system){.A = A,
                               .M = M,
                               .shift = o->shift,
                               .damping = o->damping,
                               .update_at = update_fraction(d),
                               .cycle = d->method->keeps_basis ? cycle : INT64_MAX,
                               .flexible = o->flexible,
                               .shows_x = o->monitor_x};
    if (d->method->least_squares) {
        d->exact.A_adjoint = adjoint_of(A);
        d->exact.M_adjoint = M ? adjoint_of(M) : NULL;
    }
    d->s = d->exact;
    if (d->mixed && type != single_type(type)) d->s.A = twin_of(A);
    if (d->mixed && M && has_twin(M)) d->s.M = twin_of(M);
}

/* Vectors in 16 bits take the room of those in single precision, which may have to follow them. */
static int64_t residual_rows(const driver *d)
{
    if (d->compact) return d->compact->storage.unrounded;
    return d->s.A->rows + (d->s.damping > 0 ? d->s.A->cols : 0);
}

/* The most that any one of the operators takes while it is applied. */
static size_t operators_memory(const driver *d, ritz_type type, int64_t cols)
{
    const ritz_operator *const all[] = {d->exact.A, d->s.A, d->compact, d->s.M, d->s.A_adjoint, d->s.M_adjoint};
    size_t most = deflate_memory(d->ctx, type, d->o.deflation.cols, cols);
    for (size_t i = 0; i < sizeof all / sizeof all[0]; i++) {
        if (!all[i]) continue;
        const size_t bytes =
            apply_memory(all[i], same_precision(all[i]->type, type) ? type : single_type(type), cols, false);
        if (bytes > most) most = bytes;
    }
    return most;
}

/* What take_workspace takes, and the operators beside it. */
static size_t batch_memory(const driver *d, ritz_type type, int64_t cols)
{
    const ritz_context *ctx = d->ctx;
    const system_needs needs = d->method->needs(&d->s);
    const ritz_type inner = d->mixed ? single_type(type) : type;
    const int64_t n = d->s.A->cols, exact_vectors = 2 * d->mixed + d->method->keeps_best;
    const size_t parts[] = {
        block_memory(ctx, inner, residual_rows(d), (1 + needs.vectors + d->mixed) * cols + needs.shared),
        needs.x_vectors ? block_memory(ctx, inner, n, needs.x_vectors * cols) : 0,
        exact_vectors ? block_memory(ctx, type, n, exact_vectors * cols) : 0,
        d->method->keeps_basis ? sequences_memory(ctx, inner, cols, d->s.cycle, false) : 0,
        pool_cost(ctx, DEVICE_MEMORY, cols, needs.scalar_bytes),
        4 * pool_cost(ctx, DEVICE_MEMORY, cols, sizeof(system_column)) + feed_memory(ctx, record_bytes(cols)),
        operators_memory(d, type, cols)};
    size_t total = 0;
    for (size_t i = 0; i < sizeof parts / sizeof parts[0]; i++) total = bytes_mad(1, parts[i], total);
    return total;
}

static void take_method_workspace(driver *d, ritz_block x)
{
    ritz_context *ctx = d->ctx;
    linear_system *s = &d->s;
    const system_needs needs = d->method->needs(s);
    const ritz_type type = d->mixed ? single_type(x.type) : x.type;
    const int64_t k = x.cols, own = (1 + needs.vectors) * k;
    const ritz_block work = take_block(ctx, type, residual_rows(d), own + d->mixed * k + needs.shared);
    if (needs.x_vectors) s->x_vectors = take_block(ctx, type, x.rows, needs.x_vectors * k);
    if (failed(ctx)) return;
    const ritz_block vectors = d->compact ? ritz_rows(work, 0, x.rows) : work;
    s->r = ritz_columns(vectors, 0, k);
    s->vectors = ritz_columns(vectors, k, own - k);
    s->shared = ritz_columns(work, own, needs.shared);
    s->x = d->mixed ? ritz_columns(vectors, own + needs.shared, k) : x;
    if (d->method->keeps_basis) s->basis = take_sequences(ctx, work, k, s->cycle, false);
    s->scalars = pool_take(ctx, DEVICE_MEMORY, k, needs.scalar_bytes);
    s->state.columns = pool_take(ctx, DEVICE_MEMORY, k, sizeof(system_column));
    s->state.finished = pool_take(ctx, DEVICE_MEMORY, k, sizeof(int32_t));

    /* One operator may skip a finished column, and hand what was in memory to a callback that does not. */
    if (!s->M || !(s->A->calls_back || s->M->calls_back)) return;
    fill(ctx, 0, work);
    if (needs.x_vectors) fill(ctx, 0, s->x_vectors);
}

static void take_workspace(driver *d, ritz_block x)
{
    ritz_context *ctx = d->ctx;
    const int64_t k = x.cols, exact_vectors = 2 * d->mixed + d->method->keeps_best;
    take_method_workspace(d, x);
    const ritz_block exact = exact_vectors ? take_block(ctx, x.type, x.rows, exact_vectors * k) : (ritz_block){0};
    d->columns = pool_take(ctx, HOST_MEMORY, k, sizeof *d->columns);
    d->residuals = pool_take(ctx, HOST_MEMORY, k, sizeof *d->residuals);
    d->records = open_feed(ctx, record_bytes(k));
    if (failed(ctx)) return;
    if (d->method->keeps_best) d->best = ritz_columns(exact, exact.cols - k, k);
    if (d->mixed) {
        d->exact.state = d->s.state;
        d->exact.x = x;
        d->exact.r = d->s.exact_in = ritz_columns(exact, 0, k);
        d->exact.vectors = d->s.exact_out = ritz_columns(exact, k, k);
    } else {
        d->exact = d->s;
    }
}

size_t system_memory(const system_method *method, const ritz_operator *A, ritz_type type, int64_t cols,
                     const ritz_linsolve_options *options)
{
    if (!A || cols <= 0) return 0;
    driver d = {.ctx = A->ctx, .method = method, .o = options ? *options : (ritz_linsolve_options){0}};
    cols = min64(cols, A->ctx->max_rhs);
    if (cols > INT32_MAX) return SIZE_MAX;
    begin_call(d.ctx, method->name);
    plan(&d, A, type);
    const size_t bytes =
        failed(d.ctx) ? SIZE_MAX
                      : bytes_mad(1, batch_memory(&d, type, cols), deflation_memory(A, type, d.o.deflation.cols));
    end_call(d.ctx);
    return bytes;
}

/* Equal batches, as few as the caps allow. If not even one column fits, the pool will say so. */
static int64_t batch_width(const driver *d, ritz_block x)
{
    const int64_t most = min64(min64(x.cols, d->ctx->max_rhs), d->method->widest ? d->method->widest : INT32_MAX);
    int64_t fits = 1;
    for (int64_t too_many = most + 1, trial = most; too_many - fits > 1; trial = (fits + too_many) / 2) {
        if (batch_memory(d, x.type, trial) <= pool_room(d->ctx))
            fits = trial;
        else
            too_many = trial;
    }
    return ceil_div(x.cols, ceil_div(x.cols, fits));
}

static void report_batch(driver *d, int64_t first)
{
    for (int64_t j = 0; j < d->s.x.cols && !failed(d->ctx); j++) {
        const system_column *c = &d->columns[j];
        ritz_column_report r = {(ritz_status)c->status, c->iterations, relative_residual(c)};
        d->outcome.converged += r.status == RITZ_OK;
        if (d->o.fixed_budget && r.status == RITZ_ITERATION_LIMIT) r.status = RITZ_OK;

        if (d->o.columns) d->o.columns[first + j] = r;
        d->outcome.iterations = max64(d->outcome.iterations, r.iterations);
        d->outcome.restarts = max64(d->outcome.restarts, c->restarts);
        d->outcome.applications += d->method->products * (r.iterations - c->spared);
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
    d->outcome.batches++;
}

static const char *cause_of(const driver *d, ritz_status status)
{
    switch (status) {
    case RITZ_ITERATION_LIMIT: return "reached the limit";
    case RITZ_CANCELLED: return "was cancelled";
    case RITZ_STAGNATED: return "stagnated";
    case RITZ_BREAKDOWN: return "broke down";
    default:
        if (!d->method->needs_definite) return "found the preconditioner not positive definite";
        return d->s.M ? "found A or the preconditioner not positive definite" : "found A not positive definite";
    }
}

static void explain_miss(const driver *d)
{
    const ritz_column_report r = d->first_miss;
    if (r.status == RITZ_OK) return;
    fail(d->ctx, r.status,
         "column %" PRId64 " %s after %" PRId64 " iterations, with a residual of %.3g where %.3g is asked%s",
         d->first_missed, cause_of(d, r.status), r.iterations, r.residual, d->o.rtol,
         d->method->least_squares ? ", of it or of |A'r| / (|A| |r|)"
         : d->mixed               ? ", in mixed precision"
                                  : "");
}

/* Before any operator sees it. */
static void check_finite(ritz_context *ctx, const char *name, ritz_block x, int64_t first)
{
    const pool_mark scope = pool_open_scope(ctx);
    double *on_device = pool_take(ctx, DEVICE_MEMORY, x.cols, sizeof(double));
    double *norms = pool_take(ctx, HOST_MEMORY, x.cols, sizeof(double));
    column_norms(ctx, x, on_device);
    fetch(ctx, norms, on_device, (size_t)x.cols * sizeof *norms);
    for (int64_t j = 0; j < x.cols && !failed(ctx); j++)
        if (!isfinite(norms[j]))
            fail(ctx, RITZ_NOT_FINITE, "column %" PRId64 " of %s holds NaN or Inf", first + j, name);
    pool_close_scope(ctx, scope);
}

static void solve_in_batches(driver *d, ritz_block b, ritz_block x)
{
    ritz_context *ctx = d->ctx;
    if (d->o.deflation.cols) {
        check_finite(ctx, "deflation", d->o.deflation, 0);
        d->deflation = prepare_deflation(ctx, &d->exact, d->o.deflation);
        d->outcome.applications += d->deflation.count;
    }
    const int64_t width = batch_width(d, x);
    for (int64_t first = 0; first < x.cols && !failed(ctx); first += width) {
        const int64_t count = min64(width, x.cols - first);
        const pool_mark scope = pool_open_scope(ctx);
        d->b = ritz_columns(b, first, count);
        if (d->o.initial_guess) check_finite(ctx, "the initial guess", ritz_columns(x, first, count), first);
        take_workspace(d, ritz_columns(x, first, count));
        if (failed(ctx)) return;
        solve_batch(d);
        report_batch(d, first);
        if (!failed(ctx)) pool_close_scope(ctx, scope); /* after a failure, records may still be on their way */
    }
    explain_miss(d);
}

static bool check_preconditioner(const driver *d, const ritz_operator *A, ritz_type type)
{
    ritz_context *ctx = d->ctx;
    const ritz_operator *M = d->o.preconditioner;
    return !M || (REQUIRE(ctx, M->ctx == ctx, "the preconditioner belongs to another context") &&
                  REQUIRE(ctx, M->rows == A->cols && M->cols == A->cols,
                          "the preconditioner is %" PRId64 " x %" PRId64 ", but x has %" PRId64 " rows", M->rows,
                          M->cols, A->cols) &&
                  REQUIRE(ctx, M->type == type || M->type == ritz_type_real(type),
                          "the preconditioner is %s, but b is %s", ritz_type_name(M->type), ritz_type_name(type)) &&
                  REQUIRE(ctx, M->hermitian || !d->method->needs_hermitian,
                          "the preconditioner is not Hermitian, or not declared so"));
}

static bool check_shift(const driver *d, const ritz_operator *A, ritz_type type)
{
    ritz_context *ctx = d->ctx;
    const ritz_complex shift = d->o.shift;
    return REQUIRE(ctx, isfinite(shift.re) && isfinite(shift.im), "the shift is not finite") &&
           ((shift.re == 0 && shift.im == 0) || check_square(A)) &&
           REQUIRE(ctx, shift.im == 0 || !d->method->needs_hermitian,
                   "the shift is complex, so A + shift I is not Hermitian") &&
           REQUIRE(ctx, shift.im == 0 || ritz_type_is_complex(type), "the shift is complex, but b is %s",
                   ritz_type_name(type));
}

static bool check_options(const driver *d)
{
    ritz_context *ctx = d->ctx;
    const ritz_linsolve_options *o = &d->o;
    const bool least_squares = d->method->least_squares;
    return check_stopping(ctx, o->rtol, o->max_iterations) &&
           REQUIRE(ctx, o->restart >= 0, "restart is %" PRId64 ", but must be positive", o->restart) &&
           REQUIRE(ctx, o->damping >= 0 && isfinite(o->damping), "damping is %g, but must be positive and finite",
                   o->damping) &&
           REQUIRE(ctx, o->damping == 0 || least_squares, "only lsmr takes damping") &&
           REQUIRE(ctx, !o->flexible || d->method->keeps_basis, "only gmres can be flexible") &&
           REQUIRE(ctx, !o->half_precision || d->method->takes_storage, "only cg and bicgstab have half_precision") &&
           REQUIRE(ctx, !o->half_precision || !o->preconditioner, "half_precision takes no preconditioner") &&
           REQUIRE(ctx, !o->monitor_x || (!d->method->keeps_basis && !o->mixed_precision && !o->half_precision),
                   "monitor_x needs x at each iteration, which gmres and mixed precision do not form") &&
           REQUIRE(ctx, !least_squares || (!o->mixed_precision && !o->deflation.cols),
                   "least squares has neither mixed precision nor deflation");
}

static bool check_deflation(driver *d, const ritz_operator *A, ritz_block x)
{
    ritz_block *W = &d->o.deflation;
    return !W->cols || (check_operand(A, "deflation", W, A->cols) &&
                        check_shape(d->ctx, "deflation", *W, x.type, x.rows, W->cols) &&
                        REQUIRE(d->ctx, W->cols <= W->rows, "deflation has more columns than rows") &&
                        check_apart(d->ctx, "deflation and x", *W, x));
}

ritz_status solve_system(const system_method *method, const ritz_operator *A, ritz_block b, ritz_block x,
                         const ritz_linsolve_options *options, ritz_report *report)
{
    if (!A) return end_solve(NULL, (ritz_report){0}, report);
    ritz_context *ctx = A->ctx;
    begin_call(ctx, method->name);
    driver d = {.ctx = ctx, .method = method, .o = options ? *options : (ritz_linsolve_options){0}};
    if ((method->least_squares || check_square(A)) &&
        REQUIRE(ctx, A->hermitian || !method->needs_hermitian, "A is not Hermitian, or not declared so") &&
        check_operand(A, "b", &b, A->rows) && check_operand(A, "x", &x, A->cols) &&
        check_shape(ctx, "x", x, b.type, A->cols, b.cols) && check_apart(ctx, "b and x", b, x) &&
        check_preconditioner(&d, A, b.type) && check_shift(&d, A, b.type) && check_options(&d) &&
        check_deflation(&d, A, x) && b.cols > 0) {
        plan(&d, A, b.type);
        if (!failed(ctx)) solve_in_batches(&d, b, x);
    }
    return end_solve(ctx, d.outcome, report);
}

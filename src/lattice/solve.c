/* A call for M x = b: its arguments, its method and precision, its batches and its report. */
#include "lattice/solve.h"

#include <ritz/coupled.h>

#include <math.h>

enum { DEFAULT_MAX_ITERATIONS = 100000 };

const char *ritz_dirac_method_name(ritz_dirac_method method)
{
    static const char *const names[] = {"auto", "cg", "block-cg", "bicgstab", "gmres"};
    return (unsigned)method <= RITZ_DIRAC_GMRES ? names[method] : "unknown";
}

static ritz_dirac_method first_method(const dirac_solver *s)
{
    const ritz_dirac_parameters *p = &s->D->p;
    if (s->o.method) return s->o.method;
    if (s->o.preconditioner) return RITZ_DIRAC_GMRES;
    /* The spectra of the other actions surround the origin, or lie beside it on the imaginary axis. */
    return p->action == RITZ_WILSON && p->mu == 0 && !s->o.deflation.cols ? RITZ_DIRAC_BICGSTAB : RITZ_DIRAC_CG;
}

/* A preconditioner does most of the work in its own precision, and the directions that block CG shares are spoilt by
 * rounding. Rounding also brings back the modes that were deflated. 16 bits repay their unpacking only on a GPU. */
static ritz_inner_precision first_precision(const dirac_solver *s)
{
    if (s->o.inner_precision) return s->o.inner_precision;
    if (s->o.preconditioner || s->method == RITZ_DIRAC_BLOCK_CG) return RITZ_INNER_FULL;
    const bool has_half = s->D->action->has_fixed16 && s->method != RITZ_DIRAC_GMRES;
    return has_half && s->D->ctx->device.is_gpu && !s->o.deflation.cols ? RITZ_INNER_HALF : RITZ_INNER_SINGLE;
}

bool fall_back(dirac_solver *s)
{
    const bool is_full = s->precision == RITZ_INNER_FULL || (s->precision == RITZ_INNER_SINGLE && s->type == RITZ_C64);
    if (!s->o.method && s->method == RITZ_DIRAC_BICGSTAB)
        s->method = RITZ_DIRAC_CG;
    else if (!s->o.inner_precision && !is_full)
        s->precision = RITZ_INNER_FULL;
    else
        return false;
    return true;
}

ritz_linsolve_options inner_options(const dirac_solver *s)
{
    static const ritz_linsolve_method methods[] = {[RITZ_DIRAC_CG] = RITZ_METHOD_CG,
                                                   [RITZ_DIRAC_BICGSTAB] = RITZ_METHOD_BICGSTAB,
                                                   [RITZ_DIRAC_GMRES] = RITZ_METHOD_GMRES};
    return (ritz_linsolve_options){.method = methods[s->method],
                                   .preconditioner = s->o.preconditioner,
                                   .flexible = s->method == RITZ_DIRAC_GMRES && s->o.preconditioner,
                                   .deflation = s->o.deflation,
                                   .mixed_precision = s->precision == RITZ_INNER_SINGLE,
                                   .half_precision = s->precision == RITZ_INNER_HALF,
                                   .sampled_monitor = true};
}

static bool check_rows(const dirac_solver *s, const char *name, int64_t rows)
{
    const int64_t all = ritz_field_rows(ritz_dirac_field(s->D, RITZ_ALL_SITES));
    return REQUIRE(s->D->ctx, rows == all || rows == all / 2,
                   "%s has %" PRId64 " rows, but a field has %" PRId64 " on the even sites and %" PRId64 " on all",
                   name, rows, all / 2, all);
}

static bool check_options(const dirac_solver *s)
{
    ritz_context *ctx = s->D->ctx;
    const ritz_dirac_solve_options *o = &s->o;
    return check_stopping(ctx, o->rtol, o->max_iterations) &&
           REQUIRE(ctx, (unsigned)o->method <= RITZ_DIRAC_GMRES, "the method has the unknown value %d",
                   (int)o->method) &&
           REQUIRE(ctx, (unsigned)o->inner_precision <= RITZ_INNER_HALF, "inner_precision has the unknown value %d",
                   (int)o->inner_precision) &&
           (!o->preconditioner ||
            (REQUIRE(ctx, o->preconditioner->ctx == ctx, "the preconditioner belongs to another context") &&
             check_rows(s, "the preconditioner", o->preconditioner->rows))) &&
           (!o->deflation.cols || check_rows(s, "deflation", o->deflation.rows));
}

/* A staggered solution is completed by a division by the mass, which magnifies its rounding error as much. */
static ritz_sites sites_to_iterate_on(const dirac_solver *s)
{
    const ritz_dirac *D = s->D;
    const int64_t rows = s->o.preconditioner   ? s->o.preconditioner->rows
                         : s->o.deflation.cols ? s->o.deflation.rows
                                               : 0;
    if (rows) return rows == ritz_field_rows(ritz_dirac_field(D, RITZ_ALL_SITES)) ? RITZ_ALL_SITES : RITZ_EVEN_SITES;
    const bool is_too_light = D->keeps_parities && fabs(D->diagonal) * s->o.rtol < ritz_type_epsilon(s->type);
    return is_too_light ? RITZ_ALL_SITES : RITZ_EVEN_SITES;
}

bool open_solver(dirac_solver *s, ritz_type type, const ritz_dirac_solve_options *options)
{
    ritz_dirac *D = s->D;
    s->type = type;
    if (options) s->o = *options;
    if (!check_options(s)) return false;
    if (s->o.rtol == 0) s->o.rtol = type == RITZ_C128 ? 1e-10 : 1e-5;
    if (s->o.max_iterations == 0) s->o.max_iterations = DEFAULT_MAX_ITERATIONS;
    s->method = first_method(s);
    s->precision = first_precision(s);
    s->sites = sites_to_iterate_on(s);
    phase(D->ctx, "set-up");
    s->whole = new_dirac_operator(D, RITZ_DIRAC_MATRIX, RITZ_ALL_SITES, type);
    s->matrix = new_dirac_operator(D, RITZ_DIRAC_MATRIX, s->sites, type);
    s->normal = new_dirac_operator(D, D->is_hermitian ? RITZ_DIRAC_MATRIX : RITZ_DIRAC_NORMAL, s->sites, type);
    if (!failed(D->ctx)) adjoint_of(s->matrix);
    return !failed(D->ctx);
}

static const char *cause_of(ritz_status status)
{
    switch (status) {
    case RITZ_ITERATION_LIMIT: return "reached the limit";
    case RITZ_CANCELLED: return "was cancelled";
    case RITZ_BREAKDOWN: return "broke down";
    case RITZ_INDEFINITE: return "found the operator singular, or the preconditioner not positive definite,";
    default: return "stagnated";
    }
}

ritz_status close_solver(dirac_solver *s, ritz_report *report)
{
    ritz_context *ctx = s->D->ctx;
    const ritz_column_report r = s->first_miss;
    if (r.status != RITZ_OK)
        fail(ctx, r.status,
             "column %" PRId64 " %s after %" PRId64 " iterations of %s, with a residual of %.3g where %.3g is asked",
             s->first_missed, cause_of(r.status), r.iterations, ritz_dirac_method_name(s->method), r.residual,
             s->o.rtol);
    let_go(s->normal);
    let_go(s->matrix);
    let_go(s->whole);
    return end_solve(ctx, s->outcome, report);
}

static size_t solver_memory(const dirac_solver *s, int64_t cols)
{
    const ritz_linsolve_options o = inner_options(s);
    return (s->method == RITZ_DIRAC_BLOCK_CG ? ritz_block_cg_memory : ritz_linsolve_memory)(iterated_form(s), s->type,
                                                                                            cols, &o);
}

/* A right-hand side, and beside it either a correction and its solver, or a residual on its way to the next. */
static size_t batch_memory(const dirac_solver *s, int64_t cols, batch_blocks beside)
{
    const ritz_context *ctx = s->D->ctx;
    const size_t part = block_memory(ctx, s->type, s->matrix->rows, cols), solving = solver_memory(s, cols);
    const size_t checking =
        bytes_mad(1, block_memory(ctx, s->type, s->whole->rows, cols), apply_memory(s->normal, s->type, cols, false));
    size_t total = bytes_mad(2, part, solving > checking ? solving : checking);
    for (int i = 0; i < 4 && beside.rows[i]; i++)
        total = bytes_mad(1, block_memory(ctx, s->type, beside.rows[i], cols), total);
    return total;
}

int64_t columns_in_a_batch(const dirac_solver *s, int64_t cols, batch_blocks beside)
{
    const ritz_context *ctx = s->D->ctx;
    const int64_t widest = s->method == RITZ_DIRAC_BLOCK_CG ? RITZ_BLOCK_CG_WIDTH : INT32_MAX / MOST_SLICES;
    int64_t width = max64(1, min64(min64(cols, ctx->max_rhs), widest));
    while (width > 1) {
        const size_t bytes = batch_memory(s, width, beside); /* first, as it may make links in single precision */
        if (bytes <= pool_room(ctx)) break;
        width -= 1 + width / 32;
    }
    return cols ? ceil_div(cols, ceil_div(cols, width)) : 1;
}

bool check_system(ritz_field field, const char *b_name, ritz_block *b, const char *x_name, ritz_block *x)
{
    ritz_context *ctx = field.gauge->ctx;
    return check_field(&field, b_name, b) && check_field(&field, x_name, x) &&
           check_shape(ctx, x_name, *x, b->type, b->rows, b->cols) && check_apart(ctx, "the two blocks", *b, *x);
}

ritz_status ritz_dirac_solve(ritz_dirac *D, ritz_block b, ritz_block x, const ritz_dirac_solve_options *options,
                             ritz_report *report)
{
    if (!D) return end_solve(NULL, (ritz_report){0}, report);
    begin_call(D->ctx, "dirac_solve");
    dirac_solver s = {.D = D};
    if (check_system(ritz_dirac_field(D, RITZ_ALL_SITES), "b", &b, "x", &x) && open_solver(&s, b.type, options)) {
        const int64_t width = columns_in_a_batch(&s, b.cols, (batch_blocks){0});
        for (int64_t first = 0; first < b.cols && !failed(D->ctx); first += width) {
            const int64_t count = min64(width, b.cols - first);
            solve_columns(&s, ritz_columns(b, first, count), ritz_columns(x, first, count), first);
        }
    }
    return close_solver(&s, report);
}

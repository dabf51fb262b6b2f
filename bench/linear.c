/* GMRES, MINRES and LSMR: a whole call of ITERATIONS steps, divided by that number. The error is the relative distance
 * from the same iterate, reached by another recurrence, or that of the reported residual from the host's. BiCGStab and
 * mixed precision: a whole solve, whose error is the residual that the host finds. */
#include "bench.h"

#include <math.h>
#include <stdlib.h>

enum { ITERATIONS = 60, RESTART = 30 };

typedef struct linear_case {
    ritz_linsolve_method method;
    matrix_builder *matrix;
    int64_t size;
    double products, passes; /* over the matrix, and over a vector beside those products, in an iteration */
    double shift;            /* of a whole solve */
    bool mixed;
} linear_case;

typedef struct linear_system {
    ritz_matrix matrix;
    double *host_b;
    ritz_operator *A;
    ritz_block b, x;
    ritz_linsolve_options options;
} linear_system;

static double dot(int64_t n, const double *x, const double *y)
{
    double sum = 0;
    for (int64_t i = 0; i < n; i++) sum += x[i] * y[i];
    return sum;
}

static double dot_on_device(ritz_context *ctx, ritz_block x, ritz_block y)
{
    ritz_complex product;
    require(ctx, ritz_dots(ctx, x, y, &product));
    return product.re;
}

/* y = alpha x + beta y */
static void update(ritz_context *ctx, double alpha, ritz_block x, double beta, ritz_block y)
{
    require(ctx, ritz_update(ctx, &(ritz_complex){alpha, 0}, x, &(ritz_complex){beta, 0}, y, NULL));
}

/* Conjugate residuals, restarted after each cycle, on a symmetric A x = b or on A^2 x = A b. In exact arithmetic the
 * first is GMRES and MINRES, and the second LSMR. Returns the relative distance of s->x from its iterate. */
static double distance_from_conjugate_residuals(ritz_context *ctx, const linear_system *s, bool squared, int cycle)
{
    const ritz_block work = zero_block(ctx, s->x.type, s->x.rows, 6), x = ritz_columns(work, 0, 1);
    const ritz_block r = ritz_columns(work, 1, 1), p = ritz_columns(work, 2, 1), q = ritz_columns(work, 3, 1);
    const ritz_block w = ritz_columns(work, 4, 1), half = ritz_columns(work, 5, 1);
    require(ctx, squared ? ritz_apply(s->A, s->b, r) : ritz_copy(ctx, s->b, r));
    double rho = 1;
    for (int step = 0; step < ITERATIONS; step++) {
        if (squared) require(ctx, ritz_apply(s->A, r, half));
        require(ctx, ritz_apply(s->A, squared ? half : r, w));
        const double previous_rho = rho;
        rho = dot_on_device(ctx, r, w);
        const double beta = step % cycle ? rho / previous_rho : 0;
        update(ctx, 1, r, beta, p);
        update(ctx, 1, w, beta, q);
        const double alpha = rho / dot_on_device(ctx, q, q);
        update(ctx, alpha, p, 1, x);
        update(ctx, -alpha, q, 1, r);
    }
    const double square = dot_on_device(ctx, x, x);
    update(ctx, -1, s->x, 1, x);
    return sqrt(dot_on_device(ctx, x, x) / square);
}

static ritz_status solve(void *job, int repetition, ritz_report *report)
{
    (void)repetition;
    const linear_system *s = job;
    return ritz_linsolve(s->A, s->b, s->x, &s->options, report);
}

static linear_system set_up(const trial *t, const linear_case *c)
{
    linear_system s = {.matrix = c->matrix(c->size), .options = {.method = c->method, .shift = {c->shift, 0}}};
    s.host_b = normal_numbers(s.matrix.rows);
    s.A = device_operator(t->ctx, t->real, &s.matrix);
    s.b = device_block(t->ctx, t->real, s.matrix.rows, 1, s.host_b);
    s.x = zero_block(t->ctx, t->real, s.matrix.rows, 1);
    return s;
}

/* The bytes are the fewest that the iterations can move: entries as floats, no indices, and no checks. */
static void finish(trial *t, const linear_case *c, linear_system *s, double iterations)
{
    const double n = (double)s->matrix.rows, entries = (double)s->matrix.row_start[s->matrix.rows];
    const double scalar = (double)ritz_type_size(c->mixed ? RITZ_F32 : t->real);
    const double bytes = c->products * entries * sizeof(float) + (2 * c->products + c->passes) * n * scalar;
    json_object_set_new(t->details, "gb_per_second", json_number(1e-9 * iterations * bytes / t->seconds));
    json_object_set_new(t->details, "residual", json_number(t->report.residual));
    ritz_operator_destroy(s->A);
    free(s->host_b);
    free_matrix(&s->matrix);
}

static double residual_on_host(const trial *t, const linear_system *s)
{
    const int64_t n = s->x.rows;
    double *x = allocate(2 * n, sizeof *x), *r = x + n;
    require(t->ctx, ritz_download(t->ctx, s->x, r));
    for (int64_t i = 0; i < n; i++) x[i] = t->real == RITZ_F32 ? ((const float *)r)[i] : r[i];
    multiply(&s->matrix, x, r);
    for (int64_t i = 0; i < n; i++) r[i] += s->options.shift.re * x[i] - s->host_b[i];
    const double residual = sqrt(dot(n, r, r) / dot(n, s->host_b, s->host_b));
    free(x);
    return residual;
}

static void run_iterations(trial *t, const void *parameters)
{
    const linear_case *c = parameters;
    linear_system s = set_up(t, c);
    s.options.rtol = ritz_type_epsilon(t->real); /* out of reach, so that every iteration runs */
    s.options.max_iterations = ITERATIONS;
    s.options.restart = RESTART;
    measure(t, (workload){.call = solve, .job = &s, .expected = RITZ_ITERATION_LIMIT, .units = ITERATIONS});

    const int cycle = c->method == RITZ_METHOD_GMRES ? RESTART : ITERATIONS;
    t->error = distance_from_conjugate_residuals(t->ctx, &s, c->method == RITZ_METHOD_LSMR, cycle);
    t->error = worse(t->error, fabs(residual_on_host(t, &s) - t->report.residual));
    expect_at_most(t, "the error", t->error, sqrt(ritz_type_epsilon(t->real)));
    expect_at_most(t, "the number of iterations left out", ITERATIONS - (double)t->report.iterations, 0);
    finish(t, c, &s, 1);
}

static void run_solve(trial *t, const void *parameters)
{
    const linear_case *c = parameters;
    linear_system s = set_up(t, c);
    s.options.rtol = t->real == RITZ_F32 ? 1e-4 : 1e-10;
    ritz_report unmixed = {0};
    if (c->mixed) require(t->ctx, solve(&s, 0, &unmixed));
    s.options.mixed_precision = c->mixed;
    measure(t, (workload){.call = solve, .job = &s, .expected = RITZ_OK, .units = 1});

    t->error = residual_on_host(t, &s);
    expect_at_most(t, "the residual", t->error, 1.1 * s.options.rtol);
    json_object_set_new(t->details, "rtol", json_number(s.options.rtol));
    json_object_set_new(t->details, "shift", json_number(c->shift));
    if (c->mixed) {
        expect_at_most(t, "the number of iterations", (double)t->report.iterations, 1.1 * (double)unmixed.iterations);
        json_object_set_new(t->details, "unmixed_iterations", json_integer(unmixed.iterations));
    }
    finish(t, c, &s, (double)t->report.iterations);
}

/* GMRES reads its basis, of (RESTART + 1) / 2 vectors on average, twice in a step, and once more in a cycle. */
#define GMRES(m) (&(linear_case){RITZ_METHOD_GMRES, laplace, m, .products = 1, .passes = RESTART + 5})
#define MINRES(m) (&(linear_case){RITZ_METHOD_MINRES, laplace, m, .products = 1, .passes = 9})
#define LSMR(m) (&(linear_case){RITZ_METHOD_LSMR, laplace, m, .products = 2, .passes = 15})
#define BICGSTAB(m) (&(linear_case){RITZ_METHOD_BICGSTAB, convection_diffusion, m, 2, 16, .shift = 0.1})
#define CG(m, is_mixed) (&(linear_case){RITZ_METHOD_CG, laplace, m, 1, 8, .shift = 0.02, .mixed = (is_mixed)})

const bench_case linear_cases[] = {
    {"gmres/laplace-32", run_iterations, GMRES(32)},
    {"gmres/laplace-512", run_iterations, GMRES(512)},
    {"gmres/laplace-2048", run_iterations, GMRES(2048)},
    {"minres/laplace-32", run_iterations, MINRES(32)},
    {"minres/laplace-2048", run_iterations, MINRES(2048)},
    {"lsmr/laplace-32", run_iterations, LSMR(32)},
    {"lsmr/laplace-1536", run_iterations, LSMR(1536)},
    {"bicgstab/convection-32", run_solve, BICGSTAB(32)},
    {"bicgstab/convection-2048", run_solve, BICGSTAB(2048)},
    {"mixed/cg-laplace-128", run_solve, CG(128, true)},
    {"mixed/cg-laplace-2048", run_solve, CG(2048, true)},
    {"mixed/cg-in-double-2048", run_solve, CG(2048, false)},
    {0},
};

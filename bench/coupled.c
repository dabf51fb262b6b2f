/* Solves that share work among right-hand sides or shifts, beside the same systems solved apart by ritz_cg. A case's
 * ratio is the first time over the second. The error is the largest true residual, which the host recomputes. */
#include "bench.h"

#include <math.h>
#include <stdlib.h>

enum { ITERATIONS = 60, SHIFTS = 8, ROW_ENTRIES = 27 };

/* Matrices with 27 entries a row: D S D, where S has -1 for each neighbour and the uneven D fills every bit. */

static ritz_matrix empty_matrix(int64_t n)
{
    return (ritz_matrix){.type = RITZ_F64,
                         .rows = n,
                         .cols = n,
                         .values = allocate(ROW_ENTRIES * n, sizeof(double)),
                         .row_start = allocate(n + 1, sizeof(int64_t)),
                         .columns = allocate(ROW_ENTRIES * n, sizeof(int64_t))};
}

static void set_values(ritz_matrix *A, double diagonal)
{
    double *values = A->values, *d = allocate(A->rows, sizeof *d);
    for (int64_t i = 0; i < A->rows; i++) d[i] = 1 + 0.25 * sin((double)i);
    for (int64_t i = 0; i < A->rows; i++)
        for (int64_t at = A->row_start[i]; at < A->row_start[i + 1]; at++)
            values[at] = d[i] * d[A->columns[at]] * (A->columns[at] == i ? diagonal : -1);
    free(d);
}

/* On an m x m x m grid, zero outside it. */
static ritz_matrix stencil_27(int64_t m)
{
    ritz_matrix A = empty_matrix(m * m * m);
    for (int64_t i = 0, at = 0; i < A.rows; A.row_start[++i] = at) {
        const int64_t x = i % m, y = i / m % m, z = i / (m * m);
        for (int64_t w = z - (z > 0); w <= z + (z < m - 1); w++)
            for (int64_t v = y - (y > 0); v <= y + (y < m - 1); v++)
                for (int64_t u = x - (x > 0); u <= x + (x < m - 1); u++) A.columns[at++] = (w * m + v) * m + u;
    }
    set_values(&A, ROW_ENTRIES - 1);
    return A;
}

/* Neighbours anywhere, for n a power of two: i is joined to 1 + a i modulo n, for 13 multipliers a that look random.
 * They are odd, so each has an inverse that gives the way back, and no i is its own neighbour. */
static ritz_matrix scattered_27(int64_t n)
{
    ritz_matrix A = empty_matrix(n);
    const uint64_t multiplier = 0x9e3779b1, inverse = 0x0e8b2f51, mask = (uint64_t)n - 1; /* modulo 2^32 */
    for (int64_t i = 0, at = 0; i < n; A.row_start[++i] = at) {
        A.columns[at++] = i;
        for (uint64_t there = (uint64_t)i, back = there - 1; at < (i + 1) * ROW_ENTRIES;) {
            A.columns[at++] = (int64_t)(((there *= multiplier) + 1) & mask);
            A.columns[at++] = (int64_t)((back *= inverse) & mask);
        }
    }
    set_values(&A, ROW_ENTRIES - 0.999);
    return A;
}

/* Problems */

typedef struct coupled_case {
    matrix_builder *matrix;
    int64_t size, columns;
} coupled_case;

typedef struct problem {
    ritz_matrix matrix;
    double *host_b;
    ritz_operator *A;
    ritz_block b, x;
    int64_t shift_count;
    double shifts[SHIFTS];
    ritz_linsolve_options options;
} problem;

static problem open_problem(trial *t, const coupled_case *c, int64_t shift_count)
{
    problem p = {.matrix = c->matrix(c->size), .shift_count = shift_count};
    const int64_t n = p.matrix.rows;
    p.host_b = normal_numbers(n * c->columns);
    p.A = device_operator(t->ctx, t->real, &p.matrix);
    p.b = device_block(t->ctx, t->real, n, c->columns, p.host_b);
    p.x = zero_block(t->ctx, t->real, n, c->columns * shift_count);
    p.options.rtol = sqrt(ritz_type_epsilon(t->real));
    p.options.columns = allocate(p.x.cols, sizeof *p.options.columns);
    json_object_update_new(t->details, json_pack("{sIsIsf}", "size", (json_int_t)c->size, "columns",
                                                 (json_int_t)c->columns, "rtol", p.options.rtol));
    return p;
}

static void close_problem(problem *p)
{
    ritz_operator_destroy(p->A);
    free(p->options.columns);
    free(p->host_b);
    free_matrix(&p->matrix);
}

static double true_residual(const trial *t, const problem *p, int64_t system)
{
    const int64_t n = p->x.rows;
    const double *b = p->host_b + system / p->shift_count * n, shift = p->shifts[system % p->shift_count];
    double *x = allocate(2 * n, sizeof *x), *y = x + n, rr = 0, bb = 0;
    require(t->ctx, ritz_download(t->ctx, ritz_columns(p->x, system, 1), y));
    for (int64_t i = 0; i < n; i++) x[i] = t->real == RITZ_F32 ? ((const float *)y)[i] : y[i];
    multiply(&p->matrix, x, y);
    for (int64_t i = 0; i < n; i++) {
        const double r = b[i] - y[i] - shift * x[i];
        rr += r * r;
        bb += b[i] * b[i];
    }
    free(x);
    return sqrt(rr / bb);
}

/* Each true residual must be the one reported, so a solve that says it has converged has. */
static void check(trial *t, const problem *p)
{
    for (int64_t i = 0; i < p->x.cols; i++) {
        const double residual = true_residual(t, p, i);
        expect_at_most(t, "the error of a reported residual", fabs(residual - p->options.columns[i].residual),
                       0.05 * p->options.rtol);
        t->error = worse(t->error, residual);
    }
    json_object_set_new(t->details, "residual", json_number(t->report.residual));
}

/* The bytes that cannot be avoided: a product's stored values, and passes over one vector. */
static void add_rate(trial *t, const problem *p, double products, double passes)
{
    const double scalars = products * (double)p->matrix.row_start[p->b.rows] + passes * (double)p->b.rows;
    json_object_set_new(t->details, "gb_per_second",
                        json_number(1e-9 * scalars * (double)ritz_type_size(t->real) / t->seconds));
}

/* Times the work apart, which stands for this many runs of it. */
static void add_ratio(trial *t, workload apart, int64_t runs)
{
    trial other = {.ctx = t->ctx, .once = t->once};
    measure(&other, apart);
    t->wrong |= other.wrong;
    const double seconds = (double)runs * other.seconds;
    json_object_update_new(t->details, json_pack("{sIsfsf}", "iterations_apart", (json_int_t)other.report.iterations,
                                                 "seconds_apart", seconds, "ratio", t->seconds / seconds));
}

/* Calls */

static ritz_status by_cg(void *job, int repetition, ritz_report *report)
{
    (void)repetition;
    const problem *p = job;
    return ritz_cg(p->A, p->b, p->x, &p->options, report);
}

static ritz_status by_block_cg(void *job, int repetition, ritz_report *report)
{
    (void)repetition;
    const problem *p = job;
    return ritz_block_cg(p->A, p->b, p->x, &p->options, report);
}

static ritz_status by_multishift(void *job, int repetition, ritz_report *report)
{
    (void)repetition;
    const problem *p = job;
    return ritz_multishift_cg(p->A, p->shifts, p->shift_count, p->b, p->x, &p->options, report);
}

static ritz_status shift_by_shift(void *job, int repetition, ritz_report *report)
{
    problem p = *(const problem *)job;
    ritz_status status = RITZ_OK;
    int64_t iterations = 0;
    p.x.cols = p.b.cols;
    for (int64_t s = 0; s < p.shift_count && status == RITZ_OK; s++) {
        p.options.shift.re = p.shifts[s];
        status = by_cg(&p, repetition, report);
        iterations += report->iterations;
    }
    report->iterations = iterations;
    return status;
}

/* Cases */

/* ritz_cg on all columns for ITERATIONS steps, divided by that number, against one column at a time. */
static void run_columns(trial *t, const void *parameters)
{
    problem p = open_problem(t, parameters, 1);
    const double rtol = p.options.rtol;
    p.options.rtol = ritz_type_epsilon(t->real); /* out of reach, so that every column takes every step */
    p.options.max_iterations = ITERATIONS;
    workload work = {.call = by_cg, .job = &p, .expected = RITZ_ITERATION_LIMIT, .units = ITERATIONS};
    measure(t, work);
    problem first = p;
    first.b.cols = first.x.cols = 1;
    work.job = &first;
    if (p.b.cols > 1) add_ratio(t, work, p.b.cols);
    add_rate(t, &p, 1, 10 * (double)p.b.cols);
    p.options.rtol = rtol;
    check(t, &p);
    expect_at_most(t, "the residual", t->error, 0.1);
    close_problem(&p);
}

/* A whole solve, against ritz_cg on all columns at once. */
static void run_block(trial *t, const void *parameters)
{
    problem p = open_problem(t, parameters, 1);
    measure(t, (workload){.call = by_block_cg, .job = &p, .units = 1});
    check(t, &p);
    add_rate(t, &p, (double)t->report.iterations, 11 * (double)t->report.applications);
    add_ratio(t, (workload){.call = by_cg, .job = &p, .units = 1}, 1);
    close_problem(&p);
}

/* A whole solve, for shifts from a thousandth of the norm of A that double each time. Solved apart, each shift stops
 * when it has converged, as it does here. */
static void run_multishift(trial *t, const void *parameters)
{
    problem p = open_problem(t, parameters, SHIFTS);
    json_t *shifts = json_array();
    const double least = 1e-3 * infinity_norm(&p.matrix);
    for (int s = 0; s < SHIFTS; s++) json_array_append_new(shifts, json_real(p.shifts[s] = ldexp(least, s)));
    json_object_set_new(t->details, "shifts", shifts);

    measure(t, (workload){.call = by_multishift, .job = &p, .units = 1});
    check(t, &p);
    double passes = 6 * (double)(t->report.iterations * p.b.cols);
    for (int64_t i = 0; i < p.x.cols; i++) passes += 4 * (double)p.options.columns[i].iterations;
    add_rate(t, &p, (double)t->report.iterations, passes);
    add_ratio(t, (workload){.call = shift_by_shift, .job = &p, .units = 1}, 1);
    close_problem(&p);
}

const bench_case coupled_cases[] = {
    {"columns/27-point-1", run_columns, &(coupled_case){stencil_27, 128, .columns = 1}},
    {"columns/27-point-16", run_columns, &(coupled_case){stencil_27, 128, .columns = 16}},
    {"columns/27-scattered-16", run_columns, &(coupled_case){scattered_27, 1 << 18, .columns = 16}},
    {"block-cg/laplace-32", run_block, &(coupled_case){laplace, 32, .columns = 8}},
    {"block-cg/laplace-256", run_block, &(coupled_case){laplace, 256, .columns = 16}},
    {"block-cg/27-point-16", run_block, &(coupled_case){stencil_27, 64, .columns = 16}},
    {"multishift/laplace-32", run_multishift, &(coupled_case){laplace, 32, .columns = 1}},
    {"multishift/laplace-512", run_multishift, &(coupled_case){laplace, 512, .columns = 4}},
    {"multishift/27-point-8", run_multishift, &(coupled_case){stencil_27, 128, .columns = 1}},
    {0},
};

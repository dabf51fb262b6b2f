/* A whole call of ritz_cg, stopped after ITERATIONS steps, divided by that number. The error is the relative distance
 * from the iterate of a plain CG on the host. */
#include "bench.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ITERATIONS = 60 };

typedef struct cg_case {
    matrix_builder *matrix;
    int64_t size, columns;
    bool jacobi;
} cg_case;

/* z = M r, where M is Jacobi's preconditioner or the identity. */
static void precondition(const ritz_matrix *A, bool jacobi, const double *r, double *z)
{
    const double *values = A->values;
    memcpy(z, r, A->rows * sizeof *z);
    for (int64_t i = 0; jacobi && i < A->rows; i++)
        for (int64_t at = A->row_start[i]; at < A->row_start[i + 1]; at++)
            if (A->columns[at] == i) z[i] /= values[at];
}

static double dot(int64_t n, const double *x, const double *y)
{
    double sum = 0;
    for (int64_t i = 0; i < n; i++) sum += x[i] * y[i];
    return sum;
}

/* x is zero on entry. */
static void plain_cg(const ritz_matrix *A, bool jacobi, const double *b, double *x)
{
    const int64_t n = A->rows;
    double *r = allocate(3 * n, sizeof *r), *p = r + n, *q = p + n, rho = 1;
    memcpy(r, b, n * sizeof *r);
    for (int step = 0; step < ITERATIONS; step++) {
        precondition(A, jacobi, r, q);
        const double previous_rho = rho;
        rho = dot(n, r, q);
        for (int64_t i = 0; i < n; i++) p[i] = q[i] + rho / previous_rho * p[i];
        multiply(A, p, q);
        const double alpha = rho / dot(n, p, q);
        for (int64_t i = 0; i < n; i++) {
            x[i] += alpha * p[i];
            r[i] -= alpha * q[i];
        }
    }
    free(r);
}

typedef struct linear_system {
    ritz_operator *A;
    ritz_block b, x;
    ritz_linsolve_options options;
} linear_system;

static ritz_status solve(void *job, int repetition, ritz_report *report)
{
    (void)repetition;
    const linear_system *s = job;
    return ritz_cg(s->A, s->b, s->x, &s->options, report);
}

static void check(trial *t, const ritz_matrix *A, bool jacobi, const double *b, ritz_block x)
{
    double *expected = allocate(x.rows * x.cols, sizeof *expected);
    for (int64_t j = 0; j < x.cols; j++) plain_cg(A, jacobi, b + j * x.rows, expected + j * x.rows);
    t->error = relative_error(t->ctx, x, expected);
    free(expected);
    expect_at_most(t, "the error", t->error, sqrt(ritz_type_epsilon(t->real)));
    expect_at_most(t, "the number of iterations left out", ITERATIONS - t->report.iterations, 0);
    json_object_set_new(t->details, "residual", json_number(t->report.residual));
}

static void run_cg(trial *t, const void *parameters)
{
    const cg_case *c = parameters;
    ritz_matrix matrix = c->matrix(c->size);
    double *b = normal_numbers(matrix.rows * c->columns);
    /* The tolerance is out of reach, so that every iteration runs. */
    linear_system s = {.A = device_operator(t->ctx, t->real, &matrix),
                       .b = device_block(t->ctx, t->real, matrix.rows, c->columns, b),
                       .x = zero_block(t->ctx, t->real, matrix.rows, c->columns),
                       .options = {.rtol = ritz_type_epsilon(t->real), .max_iterations = ITERATIONS}};
    if (c->jacobi) require(t->ctx, ritz_operator_jacobi(s.A, &s.options.preconditioner));

    measure(t, (workload){.call = solve, .job = &s, .expected = RITZ_ITERATION_LIMIT, .units = ITERATIONS});
    check(t, &matrix, c->jacobi, b, s.x);

    ritz_operator_destroy(s.options.preconditioner);
    ritz_operator_destroy(s.A);
    free(b);
    free_matrix(&matrix);
}

const bench_case cg_cases[] = {
    {"cg/laplace-32", run_cg, &(cg_case){laplace, 32, .columns = 1}},
    {"cg/laplace-128", run_cg, &(cg_case){laplace, 128, .columns = 1}},
    {"cg/laplace-512", run_cg, &(cg_case){laplace, 512, .columns = 1}},
    {"cg/laplace-2048", run_cg, &(cg_case){laplace, 2048, .columns = 1}},
    {"more/cg-16-columns-512", run_cg, &(cg_case){laplace, 512, .columns = 16}},
    {"more/cg-jacobi-333", run_cg, &(cg_case){scaled_laplace, 333, .columns = 1, .jacobi = true}},
    {0},
};

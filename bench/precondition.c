/* Whole solves of Laplace-m by preconditioned CG. Building the preconditioner is timed apart, as setup_seconds, except
 * for the exact inverse, where it is the work. The error is the true relative residual, computed on the host. */
#include "bench.h"

#include <math.h>
#include <stdlib.h>

typedef enum preconditioner { NONE, BLOCK_JACOBI, CHEBYSHEV, INCOMPLETE_CHOLESKY, INVERSE } preconditioner;

enum { BLOCK_SIZE = 4, DEGREE = 16 };

typedef struct precondition_case {
    preconditioner kind;
    int64_t side, columns;
} precondition_case;

typedef struct preconditioned_system {
    preconditioner kind;
    ritz_operator *A;
    ritz_block b, x;
    ritz_linsolve_options options;
} preconditioned_system;

static ritz_status build(preconditioned_system *s)
{
    ritz_operator **M = &s->options.preconditioner;
    ritz_operator_destroy(*M);
    switch (s->kind) {
    case BLOCK_JACOBI: return ritz_operator_block_jacobi(s->A, BLOCK_SIZE, M);
    case CHEBYSHEV: return ritz_operator_chebyshev(s->A, DEGREE, 0, 0, M);
    case INCOMPLETE_CHOLESKY: return ritz_operator_ilu(s->A, RITZ_ILU_AUTO, M);
    case INVERSE: return ritz_operator_inverse(s->A, M);
    default: return RITZ_OK;
    }
}

static ritz_status solve(void *job, int repetition, ritz_report *report)
{
    (void)repetition;
    preconditioned_system *s = job;
    const ritz_status status = s->kind == INVERSE ? build(s) : RITZ_OK;
    return status == RITZ_OK ? ritz_cg(s->A, s->b, s->x, &s->options, report) : status;
}

static double largest_residual(ritz_context *ctx, const ritz_matrix *A, const double *b, ritz_block x)
{
    const int64_t n = x.rows;
    double *column = allocate(2 * n, sizeof *column), *image = column + n, largest = 0;
    float *single = allocate(n, sizeof *single);
    for (int64_t j = 0; j < x.cols; j++, b += n) {
        require(ctx, ritz_download(ctx, ritz_columns(x, j, 1), x.type == RITZ_F32 ? (void *)single : column));
        for (int64_t i = 0; x.type == RITZ_F32 && i < n; i++) column[i] = single[i];
        multiply(A, column, image);
        double residual = 0, size = 0;
        for (int64_t i = 0; i < n; i++) {
            residual += (b[i] - image[i]) * (b[i] - image[i]);
            size += b[i] * b[i];
        }
        largest = worse(largest, sqrt(residual / size));
    }
    free(single);
    free(column);
    return largest;
}

static void run_solve(trial *t, const void *parameters)
{
    const precondition_case *c = parameters;
    ritz_matrix matrix = laplace(c->side);
    double *b = normal_numbers(matrix.rows * c->columns);
    preconditioned_system s = {.kind = c->kind,
                               .A = device_operator(t->ctx, t->real, &matrix),
                               .b = device_block(t->ctx, t->real, matrix.rows, c->columns, b),
                               .x = zero_block(t->ctx, t->real, matrix.rows, c->columns),
                               .options.rtol = t->real == RITZ_F64 ? 1e-8 : 1e-3};
    const double start = seconds_now();
    require(t->ctx, build(&s));
    json_object_set_new(t->details, "setup_seconds", json_number(seconds_now() - start));
    json_object_set_new(t->details, "rtol", json_number(s.options.rtol));

    measure(t, (workload){.call = solve, .job = &s, .expected = RITZ_OK, .units = 1});
    t->error = largest_residual(t->ctx, &matrix, b, s.x);
    expect_at_most(t, "the residual", t->error, 1.01 * s.options.rtol);

    ritz_operator_destroy(s.options.preconditioner);
    ritz_operator_destroy(s.A);
    free(b);
    free_matrix(&matrix);
}

const bench_case precondition_cases[] = {
    {"precondition/none-64", run_solve, &(precondition_case){NONE, 64, 1}},
    {"precondition/block-jacobi-64", run_solve, &(precondition_case){BLOCK_JACOBI, 64, 1}},
    {"precondition/chebyshev-64", run_solve, &(precondition_case){CHEBYSHEV, 64, 1}},
    {"precondition/ic-64", run_solve, &(precondition_case){INCOMPLETE_CHOLESKY, 64, 1}},
    {"precondition/inverse-64", run_solve, &(precondition_case){INVERSE, 64, 1}},
    {"precondition/none-512", run_solve, &(precondition_case){NONE, 512, 1}},
    {"precondition/block-jacobi-512", run_solve, &(precondition_case){BLOCK_JACOBI, 512, 1}},
    {"precondition/chebyshev-512", run_solve, &(precondition_case){CHEBYSHEV, 512, 1}},
    {"precondition/ic-512", run_solve, &(precondition_case){INCOMPLETE_CHOLESKY, 512, 1}},
    {"precondition/ic-8-columns-256", run_solve, &(precondition_case){INCOMPLETE_CHOLESKY, 256, 8}},
    {0},
};

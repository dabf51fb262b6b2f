/* The bare operator, on 1 and on 16 columns. The error is the relative distance from a plain product on the host. */
#include "bench.h"

#include <math.h>
#include <stdlib.h>

/* A wait costs as much as a small product, so a GPU queues many for each. */
enum { QUEUED_PRODUCTS = 20 };

typedef struct apply_case {
    matrix_builder *matrix;
    int64_t size, columns;
} apply_case;

static void check(trial *t, const ritz_matrix *A, const double *x, ritz_block y)
{
    double *expected = allocate(y.rows * y.cols, sizeof *expected);
    for (int64_t j = 0; j < y.cols; j++) multiply(A, x + j * A->cols, expected + j * A->rows);
    t->error = relative_error(t->ctx, y, expected);
    free(expected);
    expect_at_most(t, "the error", t->error, 4 * sqrt(A->cols) * ritz_type_epsilon(t->real));
}

/* Bytes are those of one pass over x, y and the matrix, as plain CSR with 32-bit indices, however Ritz stores it. */
static void add_rates(trial *t, const ritz_matrix *A, int64_t columns)
{
    const double entries = A->row_start ? A->row_start[A->rows] : A->rows * A->cols;
    const double scalars = entries + (double)(A->rows + A->cols) * columns,
                 indices = A->row_start ? entries + A->rows : 0;
    const double bytes = scalars * ritz_type_size(t->real) + indices * sizeof(int32_t);
    json_object_set_new(t->details, "gb_per_second", json_number(1e-9 * bytes / t->seconds));
    json_object_set_new(t->details, "ns_per_entry", json_number(1e9 * t->seconds / (entries * columns)));
}

static void run_apply(trial *t, const void *parameters)
{
    const apply_case *c = parameters;
    ritz_matrix matrix = c->matrix(c->size);
    double *x = normal_numbers(matrix.cols * c->columns);
    product_job p = {.A = device_operator(t->ctx, t->real, &matrix),
                     .x = device_block(t->ctx, t->real, matrix.cols, c->columns, x),
                     .y = zero_block(t->ctx, t->real, matrix.rows, c->columns),
                     .count = ritz_context_info(t->ctx).is_gpu ? QUEUED_PRODUCTS : 1};

    measure(t, (workload){.call = apply_products, .job = &p, .expected = RITZ_OK, .units = p.count});
    check(t, &matrix, x, p.y);
    add_rates(t, &matrix, c->columns);

    ritz_operator_destroy(p.A);
    free(x);
    free_matrix(&matrix);
}

const bench_case apply_cases[] = {
    {"apply/1/laplace-1024", run_apply, &(apply_case){laplace, 1024, .columns = 1}},
    {"apply/1/heisenberg-20", run_apply, &(apply_case){heisenberg, 20, .columns = 1}},
    {"apply/1/random", run_apply, &(apply_case){random_sparse, 500000, .columns = 1}},
    {"apply/1/power-law", run_apply, &(apply_case){power_law, 1000000, .columns = 1}},
    {"apply/1/arrow", run_apply, &(apply_case){arrow, 1000000, .columns = 1}},
    {"apply/1/dense-4000", run_apply, &(apply_case){random_dense, 4000, .columns = 1}},
    {"apply/16/laplace-1024", run_apply, &(apply_case){laplace, 1024, .columns = 16}},
    {"apply/16/heisenberg-20", run_apply, &(apply_case){heisenberg, 20, .columns = 16}},
    {"apply/16/random", run_apply, &(apply_case){random_sparse, 500000, .columns = 16}},
    {"apply/16/power-law", run_apply, &(apply_case){power_law, 1000000, .columns = 16}},
    {"apply/16/arrow", run_apply, &(apply_case){arrow, 1000000, .columns = 16}},
    {"apply/16/dense-4000", run_apply, &(apply_case){random_dense, 4000, .columns = 16}},
    {0},
};

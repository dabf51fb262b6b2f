/* Views against copies. A case's time is the view's product. Its details give both set-ups and both products, in ms,
 * and the number of products after which the copy wins. A copy is made from the host, and a view from the device. */
#include "bench.h"

#include <math.h>
#include <stdlib.h>

enum { QUEUED_PRODUCTS = 20, CG_ITERATIONS = 30 };

typedef struct view_case {
    matrix_builder *matrix;
    int64_t size, columns;
    bool transposed; /* a dense view */
    bool in_cg;      /* time an iteration of CG in place of a bare product */
} view_case;

/* The same entries on both sides. Sparse ones have 32-bit indices, as SciPy and CuPy make them. */
typedef struct subject {
    ritz_context *ctx;
    ritz_matrix matrix;
    ritz_csr on_host, on_device;
    ritz_block dense_on_host, dense_on_device;
    bool transposed;

    bool viewed, with_adjoint;
    ritz_operator *A;
    ritz_block x, y;
    int products;
} subject;

/* Ten million entries in long rows: each has this many, in every third column from near the diagonal on. */
static ritz_matrix wide_band(int64_t length)
{
    const int64_t rows = 10000000 / length, count = rows * length;
    const ritz_matrix A = {RITZ_F64,
                           rows,
                           rows + 3 * length,
                           normal_numbers(count),
                           allocate(rows + 1, sizeof(int64_t)),
                           allocate(count, sizeof(int64_t))};
    for (int64_t i = 0; i <= rows; i++) A.row_start[i] = i * length;
    for (int64_t at = 0; at < count; at++) A.columns[at] = at / length + 3 * (at % length) + at / length * at % 7 % 3;
    return A;
}

static ritz_block on_host(ritz_context *ctx, ritz_block x)
{
    ritz_block copy = x;
    copy.data = allocate(x.rows * x.cols, ritz_type_size(x.type));
    require(ctx, ritz_download(ctx, x, copy.data));
    return copy;
}

static const void *narrow_indices(ritz_context *ctx, const int64_t *indices, int64_t count, const void **on_device)
{
    int32_t *narrow = allocate(count, sizeof *narrow);
    for (int64_t i = 0; i < count; i++) narrow[i] = (int32_t)indices[i];
    const ritz_block as_floats = zero_block(ctx, RITZ_F32, count, 1);
    require(ctx, ritz_upload(ctx, narrow, as_floats));
    *on_device = as_floats.data;
    return narrow;
}

static subject new_subject(const trial *t, const view_case *c)
{
    subject s = {.ctx = t->ctx, .matrix = c->matrix(c->size), .transposed = c->transposed, .viewed = true};
    const ritz_matrix *m = &s.matrix;
    if (!m->row_start) {
        s.dense_on_device = device_block(s.ctx, t->real, m->rows, m->cols, m->values);
        s.dense_on_host = on_host(s.ctx, s.dense_on_device);
        for (int64_t j = 0; s.transposed && j < m->cols; j++) /* the product to expect; the matrix is square */
            for (int64_t i = 0; i < j; i++) {
                double *values = m->values, above = values[i + j * m->rows];
                values[i + j * m->rows] = values[j + i * m->rows];
                values[j + i * m->rows] = above;
            }
        return s;
    }
    const ritz_block values = device_block(s.ctx, t->real, m->row_start[m->rows], 1, m->values);
    s.on_host = s.on_device = (ritz_csr){t->real, m->rows, m->cols, .values = values.data, .int32_indices = true};
    s.on_host.values = on_host(s.ctx, values).data;
    s.on_host.row_start = narrow_indices(s.ctx, m->row_start, m->rows + 1, &s.on_device.row_start);
    s.on_host.columns = narrow_indices(s.ctx, m->columns, values.rows, &s.on_device.columns);
    return s;
}

static void free_subject(subject *s)
{
    ritz_operator_destroy(s->A);
    free((void *)s->on_host.row_start);
    free((void *)s->on_host.columns);
    free((void *)s->on_host.values);
    free(s->dense_on_host.data);
    free_matrix(&s->matrix);
}

static ritz_status make_operator(subject *s)
{
    ritz_operator_destroy(s->A);
    if (s->matrix.row_start)
        return s->viewed ? ritz_operator_csr_view(s->ctx, &s->on_device, &s->A)
                         : ritz_operator_csr(s->ctx, &s->on_host, &s->A);
    return s->viewed ? ritz_operator_dense_view(s->ctx, s->dense_on_device, s->transposed, &s->A)
                     : ritz_operator_dense(s->ctx, s->dense_on_host, &s->A);
}

static ritz_status set_up(void *job, int repetition, ritz_report *report)
{
    (void)repetition, (void)report;
    subject *s = job;
    ritz_status status = make_operator(s);
    if (status != RITZ_OK || !s->with_adjoint) return status;
    ritz_operator *adjoint = NULL;
    status = ritz_operator_set_hermitian(s->A, false);
    if (status == RITZ_OK) status = ritz_operator_adjoint(s->A, &adjoint);
    ritz_operator_destroy(adjoint);
    return status;
}

static ritz_status apply(void *job, int repetition, ritz_report *report)
{
    (void)repetition;
    const subject *s = job;
    ritz_status status = RITZ_OK;
    for (int i = 0; i < s->products && status == RITZ_OK; i++) status = ritz_apply(s->A, s->x, s->y);
    report->applications = s->products * s->x.cols;
    return status;
}

static ritz_status iterate(void *job, int repetition, ritz_report *report)
{
    (void)repetition;
    const subject *s = job;
    const ritz_linsolve_options options = {.max_iterations = CG_ITERATIONS, .fixed_budget = true};
    return ritz_cg(s->A, s->x, s->y, &options, report);
}

static double time_of(trial *t, const char *name, workload work)
{
    measure(t, work);
    json_object_set_new(t->details, name, json_number(1e3 * t->seconds));
    return t->seconds;
}

static void check(trial *t, const subject *s, const double *x)
{
    const ritz_matrix *A = &s->matrix;
    require(t->ctx, ritz_apply(s->A, s->x, s->y));
    double *expected = allocate(s->y.rows * s->y.cols, sizeof *expected);
    for (int64_t j = 0; j < s->y.cols; j++) multiply(A, x + j * A->cols, expected + j * A->rows);
    t->error = relative_error(t->ctx, s->y, expected);
    free(expected);
    expect_at_most(t, "the error", t->error, 4 * sqrt(A->cols) * ritz_type_epsilon(t->real));
}

static void run_products(trial *t, const void *parameters)
{
    const view_case *c = parameters;
    subject s = new_subject(t, c);
    double *x = normal_numbers(s.matrix.cols * c->columns);
    s.x = device_block(t->ctx, t->real, s.matrix.cols, c->columns, x);
    s.y = zero_block(t->ctx, t->real, s.matrix.rows, c->columns);
    s.products = ritz_context_info(t->ctx).is_gpu ? QUEUED_PRODUCTS : 1;
    const workload making = {set_up, &s, RITZ_OK, 1};
    const workload applying = {c->in_cg ? iterate : apply, &s, RITZ_OK, c->in_cg ? CG_ITERATIONS : s.products};

    s.viewed = false;
    const double copy_set_up = time_of(t, "copy_set_up", making), copy_product = time_of(t, "copy_product", applying);
    s.viewed = true;
    const double view_set_up = time_of(t, "view_set_up", making), view_product = time_of(t, "view_product", applying);
    const double even = view_product > copy_product ? (copy_set_up - view_set_up) / (view_product - copy_product) : NAN;
    json_object_set_new(t->details, "copy_wins_after", json_number(even));
    check(t, &s, x);
    free(x);
    free_subject(&s);
}

/* The time is that of making a view and its adjoint. */
static void run_adjoint(trial *t, const void *parameters)
{
    subject s = new_subject(t, parameters);
    s.with_adjoint = true;
    measure(t, (workload){set_up, &s, RITZ_OK, 1});
    free_subject(&s);
}

typedef struct ground_state {
    subject subject;
    ritz_complex value;
    double rtol;
} ground_state;

static ritz_status view_and_solve(void *job, int repetition, ritz_report *report)
{
    ground_state *g = job;
    const ritz_eigsolve_options options = {.which = RITZ_SMALLEST_REAL, .rtol = g->rtol, .seed = repetition + 1};
    const ritz_status status = make_operator(&g->subject);
    if (status != RITZ_OK) return status;
    return ritz_eigsolve(g->subject.A, 1, &(ritz_eigenpairs){.values = &g->value, .vectors = g->subject.x}, &options,
                         report);
}

/* The solve of eigs/heisenberg, with the view's set-up in its time. */
static void run_ground_state(trial *t, const void *parameters)
{
    const view_case *c = parameters;
    ground_state g = {new_subject(t, c), .rtol = t->real == RITZ_F32 ? 1e-5 : 1e-10};
    g.subject.x = zero_block(t->ctx, t->real, g.subject.matrix.rows, 1);
    measure(t, (workload){view_and_solve, &g, RITZ_OK, 1});
    double complex exact;
    heisenberg_lowest(c->size, 1, &exact);
    t->error = cabs(g.value.re - exact) / cabs(exact);
    expect_at_most(t, "the error of the eigenvalue", t->error, 10 * g.rtol);
    free_subject(&g.subject);
}

const bench_case view_cases[] = {
    {"view/1/laplace-1024", run_products, &(view_case){laplace, 1024, .columns = 1}},
    {"view/1/heisenberg-20", run_products, &(view_case){heisenberg, 20, .columns = 1}},
    {"view/1/random", run_products, &(view_case){random_sparse, 500000, .columns = 1}},
    {"view/1/power-law", run_products, &(view_case){power_law, 1000000, .columns = 1}},
    {"view/1/arrow", run_products, &(view_case){arrow, 1000000, .columns = 1}},
    {"view/1/band-100", run_products, &(view_case){wide_band, 100, .columns = 1}},
    {"view/1/band-2000", run_products, &(view_case){wide_band, 2000, .columns = 1}},
    {"view/1/dense-by-columns", run_products, &(view_case){random_dense, 4000, .columns = 1}},
    {"view/1/dense-by-rows", run_products, &(view_case){random_dense, 4000, .columns = 1, .transposed = true}},
    {"view/16/laplace-1024", run_products, &(view_case){laplace, 1024, .columns = 16}},
    {"view/16/heisenberg-20", run_products, &(view_case){heisenberg, 20, .columns = 16}},
    {"view/16/random", run_products, &(view_case){random_sparse, 500000, .columns = 16}},
    {"view/16/power-law", run_products, &(view_case){power_law, 1000000, .columns = 16}},
    {"view/cg-1/laplace-1024", run_products, &(view_case){laplace, 1024, .columns = 1, .in_cg = true}},
    {"view/cg-16/laplace-1024", run_products, &(view_case){laplace, 1024, .columns = 16, .in_cg = true}},
    {"view/adjoint/heisenberg-20", run_adjoint, &(view_case){heisenberg, .size = 20}},
    {"view/adjoint/random", run_adjoint, &(view_case){random_sparse, .size = 500000}},
    {"view/eigs/heisenberg-12", run_ground_state, &(view_case){heisenberg, .size = 12}},
    {"view/eigs/heisenberg-20", run_ground_state, &(view_case){heisenberg, .size = 20}},
    {0},
};

/* ritz_eigsolve with vectors, from a new random start at each call. The error is the largest relative error of any
 * value in any call. */
#include "bench.h"

#include <math.h>

enum { MAX_PAIRS = 8, BLOCKS = 4 };

typedef struct eigenproblem {
    ritz_operator *A;
    int k;
    ritz_which which;
    double rtol;
    double norm; /* about |A| */
    double complex exact[MAX_PAIRS];

    ritz_complex values[MAX_PAIRS];
    ritz_block vectors;
    double errors[MAX_PAIRS];
} eigenproblem;

static ritz_status solve(void *job, int repetition, ritz_report *report)
{
    eigenproblem *p = job;
    const ritz_eigsolve_options options = {.which = p->which, .rtol = p->rtol, .seed = repetition + 1};
    ritz_eigenpairs pairs = {.values = p->values, .vectors = p->vectors};
    const ritz_status status = ritz_eigsolve(p->A, p->k, &pairs, &options, report);
    for (int j = 0; j < p->k; j++)
        p->errors[j] = worse(p->errors[j], cabs(p->values[j].re + I * p->values[j].im - p->exact[j]));
    return status;
}

/* |A x - lambda x| / |x| for pair j, recomputed outside the solver. */
static double residual(ritz_context *ctx, const eigenproblem *p, int j)
{
    const ritz_block x = ritz_columns(p->vectors, j, 1), r = zero_block(ctx, x.type, x.rows, 1);
    double x_norm, r_norm;
    require(ctx, ritz_apply(p->A, x, r));
    require(ctx, ritz_update(ctx, &p->values[j], x, &(ritz_complex){-1, 0}, r, &r_norm));
    require(ctx, ritz_norms(ctx, x, &x_norm));
    ritz_block_destroy(ctx, r);
    return r_norm / x_norm;
}

/* A value's error is at most its residual times its condition number, which is under 10 in every case here. */
static void check(trial *t, const eigenproblem *p)
{
    json_t *values = json_array();
    for (int j = 0; j < p->k; j++) {
        const double size = cabs(p->exact[j]), goal = fmax(p->rtol * size, 64 * ritz_type_epsilon(t->real) * p->norm);
        t->error = worse(t->error, p->errors[j] / size);
        expect_at_most(t, "the error of an eigenvalue", p->errors[j], 10 * goal);
        if (!t->wrong) expect_at_most(t, "a residual", residual(t->ctx, p, j), 2 * goal);
        json_array_append_new(values, json_pack("[oo]", json_number(p->values[j].re), json_number(p->values[j].im)));
    }
    json_object_update_new(t->details, json_pack("{sfso}", "rtol", p->rtol, "values", values));
}

static void run_eigenproblem(trial *t, eigenproblem *p)
{
    const ritz_operator_info A = ritz_operator_describe(p->A);
    if (t->real == RITZ_F32) p->rtol = fmax(p->rtol, 1e-5);
    p->vectors = zero_block(t->ctx, A.hermitian ? A.type : ritz_type_complex(A.type), A.rows, p->k);
    measure(t, (workload){.call = solve, .job = p, .expected = RITZ_OK, .units = 1});
    check(t, p);
    ritz_operator_destroy(p->A);
}

typedef struct lowest_case {
    matrix_builder *matrix;
    lowest_eigenvalues *exact;
    int64_t size;
    int k;
    double rtol;
} lowest_case;

static void run_lowest(trial *t, const void *parameters)
{
    const lowest_case *c = parameters;
    ritz_matrix matrix = c->matrix(c->size);
    eigenproblem p = {.A = device_operator(t->ctx, t->real, &matrix),
                      .k = c->k,
                      .which = RITZ_SMALLEST,
                      .rtol = c->rtol,
                      .norm = infinity_norm(&matrix)};
    free_matrix(&matrix);
    c->exact(c->size, c->k, p.exact);
    run_eigenproblem(t, &p);
}

typedef struct blocks_case {
    int64_t size;
    double rtol;
} blocks_case;

static void run_blocks(trial *t, const void *parameters)
{
    const blocks_case *c = parameters;
    eigenproblem p = {.k = 1, .which = RITZ_LARGEST_MAGNITUDE, .rtol = c->rtol};
    ritz_operator *parts[BLOCKS];
    for (int b = 0; b < BLOCKS; b++) {
        ritz_matrix block = random_block(c->size, b);
        const double complex lambda = dominant_eigenvalue(&block);
        if (cabs(lambda) > cabs(p.exact[0])) p.exact[0] = lambda;
        parts[b] = device_operator(t->ctx, t->real, &block);
        free_matrix(&block);
    }
    p.norm = cabs(p.exact[0]);
    require(t->ctx, ritz_operator_block_diagonal(parts, BLOCKS, &p.A));
    for (int b = 0; b < BLOCKS; b++) ritz_operator_destroy(parts[b]);
    run_eigenproblem(t, &p);
}

const bench_case eigs_cases[] = {
    {"eigs/blocks", run_blocks, &(blocks_case){1000, .rtol = 1e-12}},
    {"eigs/heisenberg-12", run_lowest, &(lowest_case){heisenberg, heisenberg_lowest, 12, .k = 1, .rtol = 1e-10}},
    {"eigs/heisenberg-16", run_lowest, &(lowest_case){heisenberg, heisenberg_lowest, 16, .k = 1, .rtol = 1e-10}},
    {"eigs/heisenberg-20", run_lowest, &(lowest_case){heisenberg, heisenberg_lowest, 20, .k = 1, .rtol = 1e-10}},
    {"eigs/heisenberg-22", run_lowest, &(lowest_case){heisenberg, heisenberg_lowest, 22, .k = 1, .rtol = 1e-10}},
    {"more/heisenberg-16", run_lowest, &(lowest_case){heisenberg, heisenberg_lowest, 16, .k = 6, .rtol = 1e-10}},
    {"more/laplace-128", run_lowest, &(lowest_case){laplace, laplace_lowest, 128, .k = 4, .rtol = 1e-8}},
    {"more/convection-64", run_lowest,
     &(lowest_case){convection_diffusion, convection_diffusion_lowest, 64, .k = 4, .rtol = 1e-8}},
    {0},
};

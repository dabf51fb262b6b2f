/* ritz_lobpcg from a new random start at each call.
 *
 * Cases with a number of iterations are a whole call of that many, divided by it. They end far from convergence, so
 * their check is that the pairs are Ritz pairs with the residuals reported, and as low as the method gets them. The
 * others run to a tolerance. The error is that of the sum of the values, relative to the exact one. */
#include "bench.h"

#include <math.h>
#include <stdlib.h>

typedef struct lobpcg_case {
    int64_t side, width, count;
    int iterations;
    double most_error; /* after those iterations */
    bool generalised;
} lobpcg_case;

typedef struct job {
    ritz_operator *A;
    int64_t count;
    ritz_block x;
    double *values, *residuals;
    ritz_lobpcg_options options;
} job;

static ritz_status solve(void *data, int repetition, ritz_report *report)
{
    job *j = data;
    j->options.seed = repetition + 1;
    return ritz_lobpcg_batch(j->A, j->count, NULL, j->x, j->values, j->residuals, &j->options, report);
}

/* The columns of X'(B X) = I and X'(A X) = diag(values), and the residuals, recomputed outside the solver. */
static void check_pairs(trial *t, const job *j, double norm)
{
    ritz_context *ctx = t->ctx;
    const int64_t cols = j->x.cols;
    const ritz_block ax = zero_block(ctx, t->real, j->x.rows, cols), bx = zero_block(ctx, t->real, j->x.rows, cols);
    ritz_complex *masses = allocate(4 * cols, sizeof *masses), *energies = masses + cols, *alpha = energies + cols,
                 *beta = alpha + cols;
    double *lengths = allocate(2 * cols, sizeof *lengths), *residuals = lengths + cols;
    for (int64_t i = 0; i < cols; i++) alpha[i].re = -j->values[i], beta[i].re = 1;
    require(ctx, ritz_apply(j->A, j->x, ax));
    require(ctx, j->options.B ? ritz_apply(j->options.B, j->x, bx) : ritz_copy(ctx, j->x, bx));
    require(ctx, ritz_dots(ctx, j->x, bx, masses));
    require(ctx, ritz_dots(ctx, j->x, ax, energies));
    require(ctx, ritz_norms(ctx, bx, lengths));
    require(ctx, ritz_update(ctx, alpha, bx, beta, ax, residuals));
    const double rounding = 1000 * ritz_type_epsilon(t->real);
    for (int64_t i = 0; i < cols && !t->wrong; i++) {
        expect_at_most(t, "the error of a length", fabs(masses[i].re - 1), rounding);
        expect_at_most(t, "the error of a Rayleigh quotient", fabs(energies[i].re - j->values[i]), rounding * norm);
        expect_at_most(t, "the error of a residual", fabs(residuals[i] / lengths[i] - j->residuals[i]),
                       rounding * norm);
    }
    free(masses);
    free(lengths);
}

/* Ritz values lie above the eigenvalues, which a vector found twice would not. */
static void check_values(trial *t, const lobpcg_case *c, const job *j)
{
    double complex *exact = allocate(c->width, sizeof *exact);
    laplace_lowest(c->side, (int)c->width, exact);
    const int64_t wanted = j->options.wanted ? j->options.wanted : c->width;
    double sum = 0, exact_sum = 0;
    for (int64_t i = 0; i < j->x.cols; i++) {
        if (i % c->width >= wanted) continue;
        const double mu = creal(exact[i % c->width]), lambda = c->generalised ? mu / (12 - mu) : mu;
        expect_at_most(t, "an eigenvalue, less its Ritz value,", lambda - j->values[i],
                       64 * ritz_type_epsilon(t->real));
        sum += j->values[i], exact_sum += lambda;
    }
    free(exact);
    t->error = fabs(sum / exact_sum - 1);
    expect_at_most(t, "the error", t->error, c->iterations ? c->most_error : j->options.rtol);
    if (c->iterations) expect_at_most(t, "the number of iterations left out", c->iterations - t->report.iterations, 0);
    json_object_update_new(t->details, json_pack("{sIsIsIsfsf}", "width", (json_int_t)c->width, "count",
                                                 (json_int_t)c->count, "wanted", (json_int_t)wanted, "exact_sum",
                                                 exact_sum / (double)c->count, "rtol", j->options.rtol));
}

/* D L D x = lambda D (12 - L) D x, for the Laplacian L and the uneven diagonal D of scaled_laplace. */
static ritz_operator *mass_for(trial *t, ritz_matrix *stiffness)
{
    double *values = stiffness->values;
    for (int64_t i = 0; i < stiffness->rows; i++)
        for (int64_t at = stiffness->row_start[i]; at < stiffness->row_start[i + 1]; at++)
            values[at] *= stiffness->columns[at] == i ? 2 : -1;
    return device_operator(t->ctx, t->real, stiffness);
}

static void run_lobpcg(trial *t, const void *parameters)
{
    const lobpcg_case *c = parameters;
    const int64_t cols = c->count * c->width;
    ritz_matrix matrix = c->generalised ? scaled_laplace(c->side) : laplace(c->side);
    job j = {.A = device_operator(t->ctx, t->real, &matrix),
             .count = c->count,
             .x = zero_block(t->ctx, t->real, matrix.rows, cols),
             .values = allocate(cols, sizeof(double)),
             .residuals = allocate(cols, sizeof(double)),
             .options = {.max_iterations = c->iterations}};
    if (!c->iterations)
        j.options = (ritz_lobpcg_options){.wanted = c->width - 3, .rtol = t->real == RITZ_F32 ? 1e-2 : 1e-6};
    if (c->generalised) {
        j.options.B = mass_for(t, &matrix);
        require(t->ctx, ritz_operator_jacobi(j.A, &j.options.preconditioner));
    }
    free_matrix(&matrix);

    measure(t, (workload){.call = solve,
                          .job = &j,
                          .expected = c->iterations ? RITZ_ITERATION_LIMIT : RITZ_OK,
                          .units = c->iterations ? c->iterations : 1});
    check_pairs(t, &j, 8);
    check_values(t, c, &j);

    ritz_operator_destroy(j.options.preconditioner);
    ritz_operator_destroy(j.options.B);
    ritz_operator_destroy(j.A);
    free(j.values);
    free(j.residuals);
}

const bench_case lobpcg_cases[] = {
    {"lobpcg/laplace-64", run_lobpcg, &(lobpcg_case){64, 16, 1, .iterations = 20, .most_error = 0.8}},
    {"lobpcg/laplace-256", run_lobpcg, &(lobpcg_case){256, 64, 1, .iterations = 20, .most_error = 4}},
    {"more/lobpcg-batch-32", run_lobpcg, &(lobpcg_case){32, 12, 32, .iterations = 20, .most_error = 0.06}},
    {"more/lobpcg-wide-96", run_lobpcg, &(lobpcg_case){96, 128, 1, .iterations = 20, .most_error = 0.05}},
    {"more/lobpcg-generalised-64", run_lobpcg, &(lobpcg_case){64, 16, 1, .generalised = true}},
    {0},
};

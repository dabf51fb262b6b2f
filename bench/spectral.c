/* The variants of ritz_eigsolve, and ritz_svdsolve, with vectors and from a new random start at each call. The error is
 * the largest relative error of any value in any call. */
#include "bench.h"

#include <math.h>
#include <stdlib.h>

enum { K = 4 };
static const double rtol = 1e-8;

typedef struct spectral_case {
    int64_t side;
    ritz_eigsolve_options options;
    bool mass;
} spectral_case;

typedef struct spectral_job {
    ritz_operator *A;
    ritz_eigsolve_options options;
    ritz_block left, right;
    double exact[K], values[K], error;
} spectral_job;

static void note_errors(spectral_job *job)
{
    for (int j = 0; j < K; j++) job->error = worse(job->error, fabs(job->values[j] / job->exact[j] - 1));
}

static ritz_status find_pairs(void *data, int repetition, ritz_report *report)
{
    spectral_job *job = data;
    ritz_complex values[K] = {0};
    job->options.seed = repetition + 1;
    const ritz_status status =
        ritz_eigsolve(job->A, K, &(ritz_eigenpairs){.values = values, .vectors = job->right}, &job->options, report);
    for (int j = 0; j < K; j++) job->values[j] = values[j].re;
    note_errors(job);
    return status;
}

static ritz_status find_triplets(void *data, int repetition, ritz_report *report)
{
    spectral_job *job = data;
    ritz_singular_triplets triplets = {.values = job->values, .left = job->left, .right = job->right};
    const ritz_status status = ritz_svdsolve(
        job->A, K, &triplets, &(ritz_svdsolve_options){.rtol = job->options.rtol, .seed = repetition + 1}, report);
    note_errors(job);
    return status;
}

static void run_job(trial *t, spectral_job *job, ritz_status (*call)(void *, int, ritz_report *), double norm)
{
    const ritz_operator_info a = ritz_operator_describe(job->A);
    job->options.rtol = t->real == RITZ_F32 ? 1e-5 : rtol;
    job->left = zero_block(t->ctx, a.type, a.rows, K);
    job->right = zero_block(t->ctx, a.type, a.cols, K);
    measure(t, (workload){.call = call, .job = job, .expected = RITZ_OK, .units = 1});
    t->error = job->error;
    expect_at_most(t, "the error", t->error,
                   job->options.rtol + 64 * ritz_type_epsilon(t->real) * norm / job->exact[0]);
    const double *v = job->values;
    json_object_update_new(t->details,
                           json_pack("{sfsbsfs[oooo]}", "rtol", job->options.rtol, "near",
                                     job->options.which == RITZ_NEAREST, "target", job->options.target.re, "values",
                                     json_number(v[0]), json_number(v[1]), json_number(v[2]), json_number(v[3])));
    ritz_operator_destroy(job->A);
}

/* All of the Laplacian's eigenvalues, rising, for free. */
static double *laplace_spectrum(int64_t m)
{
    double *values = allocate(m * m, sizeof *values);
    for (int64_t i = 0; i < m * m; i++) {
        const int64_t a = i / m + 1, b = i % m + 1;
        values[i] = 4 - 2 * cos(M_PI * (double)a / (double)(m + 1)) - 2 * cos(M_PI * (double)b / (double)(m + 1));
    }
    sort(values, m * m);
    return values;
}

/* The mass matrix is I - A / 12, as in Numerov's method, which turns a value x into x / (1 - x / 12). */
static void run_laplace(trial *t, const void *parameters)
{
    const spectral_case *c = parameters;
    ritz_matrix matrix = laplace(c->side);
    spectral_job job = {.A = device_operator(t->ctx, t->real, &matrix), .options = c->options};
    double *entries = matrix.values, *spectrum = laplace_spectrum(c->side);
    for (int64_t i = 0; c->mass && i < matrix.rows; i++) {
        for (int64_t at = matrix.row_start[i]; at < matrix.row_start[i + 1]; at++)
            entries[at] = (matrix.columns[at] == i) - entries[at] / 12;
        spectrum[i] /= 1 - spectrum[i] / 12;
    }
    if (c->mass) job.options.mass = device_operator(t->ctx, t->real, &matrix);

    const double target = c->options.target.re;
    int64_t above = 0;
    while (spectrum[above] < target) above++;
    for (int64_t j = 0, below = above - 1; j < K; j++)
        job.exact[j] =
            below >= 0 && target - spectrum[below] < spectrum[above] - target ? spectrum[below--] : spectrum[above++];
    run_job(t, &job, find_pairs, 8);
    ritz_operator_destroy(job.options.mass);
    free(spectrum);
    free_matrix(&matrix);
}

/* The singular values have no closed form, so the reference is Lanczos on A'A. */
static void run_svd(trial *t, const void *parameters)
{
    ritz_matrix matrix = convection_diffusion(*(const int64_t *)parameters);
    spectral_job job = {.A = device_operator(t->ctx, t->real, &matrix)};
    free_matrix(&matrix);
    ritz_operator *adjoint, *normal;
    ritz_complex squares[K];
    require(t->ctx, ritz_operator_adjoint(job.A, &adjoint));
    require(t->ctx, ritz_operator_product(adjoint, job.A, &normal));
    require(t->ctx, ritz_operator_set_hermitian(normal, true));
    require(t->ctx, ritz_eigsolve(normal, K, &(ritz_eigenpairs){.values = squares},
                                  &(ritz_eigsolve_options){.which = RITZ_LARGEST}, NULL));
    ritz_operator_destroy(normal);
    ritz_operator_destroy(adjoint);
    for (int j = 0; j < K; j++) job.exact[j] = sqrt(squares[j].re);
    run_job(t, &job, find_triplets, job.exact[0]);
}

const bench_case spectral_cases[] = {
    {"block-lanczos/laplace-32", run_laplace, &(spectral_case){32, .options.block_size = 4}},
    {"block-lanczos/laplace-128", run_laplace, &(spectral_case){128, .options.block_size = 4}},
    {"chebyshev/laplace-32", run_laplace, &(spectral_case){32, .options.chebyshev_degree = 15}},
    {"chebyshev/laplace-256", run_laplace, &(spectral_case){256, .options.chebyshev_degree = 31}},
    {"near/laplace-32", run_laplace, &(spectral_case){32, .options = {.which = RITZ_NEAREST, .target = {1, 0}}}},
    {"near/laplace-128", run_laplace, &(spectral_case){128, .options = {.which = RITZ_NEAREST, .target = {1, 0}}}},
    {"mass/laplace-32", run_laplace, &(spectral_case){32, .mass = true}},
    {"mass/laplace-128", run_laplace, &(spectral_case){128, .options.which = RITZ_NEAREST, .mass = true}},
    {"svd/convection-32", run_svd, &(int64_t){32}},
    {"svd/convection-160", run_svd, &(int64_t){160}},
    {0},
};

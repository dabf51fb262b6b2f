/* A whole call of ritz_exponentiate. The error is the relative distance from a polynomial expansion on the host, which
 * builds no Krylov basis. */
#include "bench.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct expv_case {
    matrix_builder *matrix;
    int64_t size;
    ritz_complex t;  /* real, or imaginary for a symmetric matrix */
    int64_t columns; /* of normal random numbers; 0 for the Neel state */
    int phi;         /* 0 or 1, for real t */
} expv_case;

/* y = exp(i t A) v = the sum of 2 i^k J_k(t |A|) T_k(A / |A|) v, less half its first term. */
static void chebyshev_series(const ritz_matrix *A, double t, const double *v, double complex *y)
{
    const int64_t n = A->rows;
    const double radius = infinity_norm(A), x = t * radius;
    double *all = allocate(3 * n, sizeof *all), *now = memcpy(all, v, n * sizeof *v), *before = all + n;
    double *product = all + 2 * n;
    double complex power = 1;
    for (int k = 0; k < fabs(x) || fabs(jn(k, x)) > 1e-14; k++) {
        const double complex weight = (k ? 2 : 1) * jn(k, x) * power;
        multiply(A, now, product);
        for (int64_t i = 0; i < n; i++) {
            y[i] += weight * now[i];
            before[i] = (k ? 2 : 1) / radius * product[i] - before[i];
        }
        double *next = before;
        before = now;
        now = next;
        power *= I;
    }
    free(all);
}

/* Taylor's series in strides, for u' = t A u from u = v, or for u' = t A u + v from zero, which ends at phi_1(tA) v. */
static void taylor_series(const ritz_matrix *A, double t, int phi, const double *v, double complex *y)
{
    const int64_t n = A->rows;
    const int strides = (int)ceil(fabs(t) * infinity_norm(A) / 6);
    double *u = allocate(3 * n, sizeof *u), *term = u + n, *product = u + 2 * n;
    if (!phi) memcpy(u, v, n * sizeof *v);
    for (int stride = 0; stride < strides; stride++) {
        memcpy(term, u, n * sizeof *u);
        for (int k = 1; k <= 36; k++) {
            multiply(A, term, product);
            for (int64_t i = 0; i < n; i++) u[i] += term[i] = (t * product[i] + (phi && k == 1) * v[i]) / (strides * k);
        }
    }
    for (int64_t i = 0; i < n; i++) y[i] = u[i];
    free(u);
}

static double *start_vectors(const expv_case *c, int64_t n)
{
    if (c->columns) return normal_numbers(n * c->columns);
    double *neel = allocate(n, sizeof *neel);
    neel[0x5555555555555555 & (n - 1)] = 1;
    return neel;
}

/* Complex where t is, as the state of a simulation would be. */
static ritz_block start_block(trial *t, const expv_case *c, int64_t n, const double *v)
{
    const int64_t cols = c->columns ? c->columns : 1;
    if (c->t.im == 0) return device_block(t->ctx, t->real, n, cols, v);
    double *parts = allocate(2 * n * cols, sizeof *parts);
    for (int64_t i = 0; i < n * cols; i++) parts[2 * i] = v[i];
    const ritz_block reals = device_block(t->ctx, t->real, 2 * n, cols, parts);
    free(parts);
    return (ritz_block){reals.data, n, cols, n, ritz_type_complex(t->real)};
}

typedef struct evolution {
    ritz_operator *A;
    ritz_complex t;
    ritz_block v, y;
    ritz_exponentiate_options options;
} evolution;

static ritz_status evolve(void *job, int repetition, ritz_report *report)
{
    (void)repetition;
    const evolution *e = job;
    return ritz_exponentiate(e->A, e->t, e->v, e->y, &e->options, report);
}

static double complex scalar_at(ritz_type type, const void *values, int64_t i)
{
    switch (type) {
    case RITZ_F64: return ((const double *)values)[i];
    case RITZ_C128: return ((const double complex *)values)[i];
    case RITZ_F32: return ((const float *)values)[i];
    default: return ((const float complex *)values)[i];
    }
}

/* The peers compare their answer with this one by its norm, and by its product with the normal numbers. */
static void check(trial *t, const expv_case *c, const ritz_matrix *A, const double *v, const evolution *e)
{
    const int64_t n = A->rows, entries = n * e->y.cols;
    double complex *expected = allocate(entries, sizeof *expected), fingerprint = 0;
    void *found = allocate(entries, ritz_type_size(e->y.type));
    double *probe = normal_numbers(entries), distance = 0, norm = 0;
    for (int64_t at = 0; at < entries; at += n) {
        if (c->t.im == 0)
            taylor_series(A, c->t.re, c->phi, v + at, expected + at);
        else
            chebyshev_series(A, c->t.im, v + at, expected + at);
    }
    require(t->ctx, ritz_download(t->ctx, e->y, found));
    for (int64_t i = 0; i < entries; i++) {
        const double complex y = scalar_at(e->y.type, found, i), miss = y - expected[i];
        distance += creal(miss * conj(miss));
        norm += creal(y * conj(y));
        fingerprint += probe[i] * y;
    }
    t->error = sqrt(distance / norm);
    expect_at_most(t, "the error", t->error, fmax(e->options.rtol, t->real == RITZ_F32 ? t->report.residual : 0));
    json_object_update_new(t->details,
                           json_pack("{s[ff] so so s[oo]}", "time", c->t.re, c->t.im, "estimate",
                                     json_number(t->report.residual), "norm", json_number(sqrt(norm)), "fingerprint",
                                     json_number(creal(fingerprint)), json_number(cimag(fingerprint))));
    free(probe);
    free(found);
    free(expected);
}

/* What the steps move: the matrix as CSR, and for each column the product, the recurrence and a share of
 * the result. Arnoldi reads its basis twice in each of two passes. */
static void add_rate(trial *t, const ritz_matrix *A, const evolution *e)
{
    const double steps = (double)t->report.iterations, basis = steps / (double)(t->report.restarts + 1);
    const double vectors = 7 + (ritz_operator_describe(e->A).hermitian ? 0 : 4 * (basis + 1) / 2);
    const double matrix_bytes = (double)A->row_start[A->rows] * (ritz_type_size(t->real) + sizeof(int32_t));
    const double bytes = steps * matrix_bytes + vectors * t->report.applications * A->rows * ritz_type_size(e->y.type);
    json_object_set_new(t->details, "gb_per_second", json_number(1e-9 * bytes / t->seconds));
}

static void run_expv(trial *t, const void *parameters)
{
    const expv_case *c = parameters;
    ritz_matrix matrix = c->matrix(c->size);
    double *v = start_vectors(c, matrix.rows);
    evolution e = {.A = device_operator(t->ctx, t->real, &matrix),
                   .t = c->t,
                   .v = start_block(t, c, matrix.rows, v),
                   .options = {.rtol = t->real == RITZ_F32 ? 1e-5 : 1e-10, .phi = c->phi}};
    e.y = zero_block(t->ctx, e.v.type, e.v.rows, e.v.cols);

    measure(t, (workload){.call = evolve, .job = &e, .units = 1});
    check(t, c, &matrix, v, &e);
    add_rate(t, &matrix, &e);

    ritz_operator_destroy(e.A);
    free(v);
    free_matrix(&matrix);
}

const bench_case expv_cases[] = {
    {"expv/heisenberg-12", run_expv, &(expv_case){heisenberg, 12, .t = {0, -1}}},
    {"expv/heisenberg-20", run_expv, &(expv_case){heisenberg, 20, .t = {0, -1}}},
    {"more/expv-short-10", run_expv, &(expv_case){heisenberg, 10, {0, -0.05}, .columns = 1}},
    {"more/expv-long-12", run_expv, &(expv_case){heisenberg, 12, .t = {0, -100}}},
    {"more/expv-16-columns-14", run_expv, &(expv_case){heisenberg, 14, {0, -1}, .columns = 16}},
    {"more/expv-convection-32", run_expv, &(expv_case){convection_diffusion, 32, {-2, 0}, .columns = 1}},
    {"more/expv-convection-1024", run_expv, &(expv_case){convection_diffusion, 1024, {-2, 0}, .columns = 1}},
    {"more/expv-phi-laplace-128", run_expv, &(expv_case){laplace, 128, {-50, 0}, .columns = 1, .phi = 1}},
    {0},
};

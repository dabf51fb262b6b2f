#include "support/pencils.h"

#include <lapacke.h>

static pencil pencil_of(fixture *f, matrix a, matrix b)
{
    const int n = (int)a.rows;
    const double *of_b = singular_values(b);
    const pencil p = {.a = a,
                      .b = b,
                      .A = csr_operator(f, to_sparse(a)),
                      .values = scratch(n, sizeof(double)),
                      .norm_a = singular_values(a)[0],
                      .norm_b = of_b[0],
                      .condition_b = of_b[0] / of_b[n - 1]};
    /* From the lower triangle: with the upper one, OpenBLAS 0.3.21 reads past the end of its workspace. */
    EXPECT_EQUAL(LAPACKE_zhegv(LAPACK_COL_MAJOR, 1, 'N', 'L', n, converted(RITZ_C128, a).entries, n,
                               converted(RITZ_C128, b).entries, n, p.values),
                 0);
    return p;
}

pencil standard_pencil(fixture *f, matrix a)
{
    return pencil_of(f, a, identity(a.type, a.rows));
}

pencil general_pencil(fixture *f, matrix a, matrix b)
{
    pencil p = pencil_of(f, a, b);
    p.B = csr_operator(f, to_sparse(b));
    return p;
}

static block_pairs solved(fixture *f, pencil p, matrix x, ritz_lobpcg_options options)
{
    options.B = p.B;
    block_pairs e = {options, .values = scratch(x.cols, sizeof(double)), .residuals = scratch(x.cols, sizeof(double))};
    e.x = converted(x.type, x);
    const size_t mark = ownership_mark();
    const window w = upload_window(f, x, 1);
    const ritz_status status = ritz_lobpcg(p.A, w.view, e.values, e.residuals, &options, &e.report);
    EXPECT_STATUS(status, e.report.status);
    paste(download_window(f, w), e.x, 0, 0);
    release_since(mark);
    return e;
}

block_pairs lobpcg_pairs(fixture *f, pencil p, int64_t m, ritz_lobpcg_options options)
{
    return solved(f, p, filled(f->type, p.a.rows, m, NAN), options);
}

block_pairs lobpcg_pairs_from(fixture *f, pencil p, matrix start, ritz_lobpcg_options options)
{
    options.warm_start = true;
    return solved(f, p, start, options);
}

static int64_t wanted_of(block_pairs e)
{
    return e.options.wanted ? e.options.wanted : e.x.cols;
}

/* Epsilon times the size of the terms of residual j, or of the largest value. */
static double rounding_of(pencil p, block_pairs e, int64_t j)
{
    const matrix x = columns_of(e.x, j, 1);
    const double terms = (p.norm_a + (p.B ? fabs(e.values[j]) * p.norm_b : 0)) * norm(x) / norm(product(p.b, x));
    return ritz_type_epsilon(x.type) * fmax(terms, fmax(fabs(p.values[0]), fabs(p.values[x.rows - 1])));
}

static double goal_of(pencil p, block_pairs e, int64_t j)
{
    if (e.options.rtol > 0 || e.options.atol > 0) return fmax(e.options.rtol * fabs(e.values[j]), e.options.atol);
    return fmax(pow(ritz_type_epsilon(e.x.type), 2.0 / 3) * fabs(e.values[j]), 64.01 * rounding_of(p, e, j));
}

void expect_honest_block(pencil p, block_pairs e)
{
    EXPECT(ritz_status_has_answer(e.report.status));
    const matrix ax = product(p.a, e.x), bx = product(p.b, e.x);
    const double eps = ritz_type_epsilon(e.x.type), slack = e.options.fixed_budget ? 64 : 16;
    EXPECT_CLOSE(product(adjoint(e.x), bx), identity(RITZ_C128, e.x.cols), 4 * slack * eps * p.condition_b);
    double worst = 0;
    for (int64_t j = 0; j < e.x.cols; j++) {
        const matrix r = combination(1, columns_of(ax, j, 1), -e.values[j], columns_of(bx, j, 1));
        EXPECT_AT_MOST(fabs(norm(r) / column_norm(bx, j) - e.residuals[j]), slack * rounding_of(p, e, j));
        if (j)
            EXPECT(e.options.which == RITZ_LARGEST ? e.values[j] <= e.values[j - 1] : e.values[j] >= e.values[j - 1]);
        if (j >= wanted_of(e)) continue;
        if (e.report.status == RITZ_OK && !e.options.fixed_budget) EXPECT_AT_MOST(e.residuals[j], goal_of(p, e, j));
        worst = fmax(worst, e.residuals[j]);
    }
    EXPECT_EQUAL(e.report.residual, worst);
    EXPECT(e.report.iterations >= 1);
}

void expect_extreme_block(pencil p, block_pairs e)
{
    EXPECT_OK(e.report.status);
    expect_honest_block(p, e);
    EXPECT_EQUAL(e.report.converged, wanted_of(e));
    const double bound = p.resolution + sqrt((double)wanted_of(e) * p.condition_b) * e.report.residual;
    for (int64_t j = 0; j < wanted_of(e); j++) {
        const double exact = p.values[e.options.which == RITZ_LARGEST ? p.a.rows - 1 - j : j];
        EXPECT_AT_MOST(fabs(e.values[j] - exact), bound + 16 * rounding_of(p, e, j));
    }
}

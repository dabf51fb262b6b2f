/* Batches of problems for LOBPCG. */
#include "support/models.h"
#include "support/pencils.h"

#include <string.h>

enum { M = 5 };

/* Applies one operator to each group. It leaves NaN wherever the solver must not look. */
typedef struct groups {
    fixture *f;
    int64_t count;
    ritz_operator *parts[4];
    ritz_block poison;
    int64_t calls, skipped;
} groups;

static int apply_to_groups(void *user, ritz_block in, ritz_block out, const ritz_apply_info *info)
{
    groups *g = user;
    const int64_t width = in.cols / g->count;
    int32_t finished[64];
    if (in.cols % g->count || in.cols > 64 || !info->finished) return 1;
    int status = ritz_download(g->f->ctx, (ritz_block){(void *)info->finished, in.cols, 1, 0, RITZ_F32}, finished);
    status |= ritz_copy(g->f->ctx, ritz_columns(g->poison, 0, in.cols), out);
    for (int64_t j = 0; j < in.cols && !status; j++) {
        ritz_operator *A = g->parts[j / width];
        const int64_t rows = ritz_operator_describe(A).rows;
        g->skipped += finished[j] != 0;
        if (!finished[j])
            status =
                ritz_apply(A, ritz_rows(ritz_columns(in, j, 1), 0, rows), ritz_rows(ritz_columns(out, j, 1), 0, rows));
    }
    g->calls++;
    return status;
}

static ritz_operator *operator_of(groups *g, int64_t rows)
{
    ritz_operator *A = NULL;
    g->poison = upload(g->f, filled(g->f->type, rows, 64, NAN));
    const ritz_callback callback = {
        .apply = apply_to_groups, .user = g, .type = g->f->type, .rows = rows, .hermitian = true};
    return own_operator(ritz_operator_callback(g->f->ctx, &callback, &A), &A);
}

static matrix corner_of(matrix x, int64_t rows, int64_t first, int64_t cols)
{
    const matrix part = filled(x.type, rows, cols, 0);
    for (int64_t j = 0; j < cols; j++) memcpy(&AT(part, 0, j), &AT(x, 0, first + j), (size_t)rows * sizeof(number));
    return part;
}

/* The third problem is small enough for a dense solve. */
static void a_batch_solves_each_of_its_problems(fixture *f)
{
    enum { PROBLEMS = 4, ROWS = 61 };
    for (int variant = 0; variant < 8; variant++) {
        label("variant %d", variant);
        ritz_lobpcg_problem problems[PROBLEMS] = {
            {0}, {.rows = 45, .width = 3}, {.rows = 9}, {.rows = 30, .wanted = 2}};
        groups of_a = {.f = f, .count = PROBLEMS}, of_b = of_a, of_m = of_a;
        pencil pencils[PROBLEMS];
        for (int p = 0; p < PROBLEMS; p++) {
            const int64_t n = problems[p].rows ? problems[p].rows : ROWS;
            const matrix a = to_dense(ring(f->type, n, 2.5 + p, 1)), b = to_dense(chain(f->type, n));
            pencils[p] = variant & 1
                             ? general_pencil(f, a, converted(f->type, combination(1, b, 4, identity(f->type, n))))
                             : standard_pencil(f, a);
            of_a.parts[p] = pencils[p].A, of_b.parts[p] = pencils[p].B, of_m.parts[p] = jacobi_of(pencils[p].A);
        }
        ritz_lobpcg_options options = {.B = variant & 1 ? operator_of(&of_b, ROWS) : NULL,
                                       .preconditioner = variant & 2 ? operator_of(&of_m, ROWS) : NULL,
                                       .warm_start = variant & 4};
        const window x = upload_window(f, random_matrix(f->type, ROWS, PROBLEMS * M), 1);
        double values[PROBLEMS * M], residuals[PROBLEMS * M];
        ritz_report report;
        EXPECT_OK(ritz_lobpcg_batch(operator_of(&of_a, ROWS), PROBLEMS, problems, x.view, values, residuals, &options,
                                    &report));
        EXPECT_EQUAL(report.converged, M + 3 + M + 2);
        /* A round of iterations lasts as long as its slowest problem, which need not be the same one each time. */
        EXPECT(of_a.skipped > 0 && of_a.calls <= (report.restarts ? 2 : 1) * (report.iterations + 8));

        const matrix all = download_window(f, x), padded = filled(f->type, ROWS, PROBLEMS * M, 0);
        for (int64_t p = 0; p < PROBLEMS; p++) {
            const int64_t width = problems[p].width ? problems[p].width : M,
                          wanted = problems[p].wanted ? problems[p].wanted : width;
            block_pairs e = {{.wanted = wanted},
                             {.status = problems[p].status, .iterations = problems[p].iterations, .converged = wanted},
                             values + p * M,
                             residuals + p * M,
                             corner_of(all, pencils[p].a.rows, p * M, width)};
            for (int64_t j = 0; j < wanted; j++) e.report.residual = fmax(e.report.residual, e.residuals[j]);
            expect_extreme_block(pencils[p], e);
            const block_pairs alone = lobpcg_pairs(f, pencils[p], width, e.options);
            for (int64_t j = 0; j < wanted; j++) EXPECT_AT_MOST(fabs(e.values[j] - alone.values[j]), 200 * f->eps);
            paste(e.x, padded, 0, p * M);
        }
        EXPECT_CLOSE(all, padded, 0);
    }
}

/* Tall enough for the products to be sliced. Each problem loses another end of the chain to its constraints. */
static void a_batch_takes_constraints_for_each_problem(fixture *f)
{
    const int64_t n = 1100;
    sparse a = no_entries(f->type, n, n);
    for (int64_t i = 0; i < n; i++) add_entry(&a, i, i, i < 8 ? (double)i + 1 : 10 + (double)(i % 7));
    const matrix constraints = filled(f->type, n, 3, 0);
    for (int64_t p = 0; p < 3; p++) AT(constraints, p, p) = 3;
    double values[6];
    const ritz_lobpcg_options options = {.constraints = upload(f, constraints)};
    EXPECT_OK(
        ritz_lobpcg_batch(csr_operator(f, a), 3, NULL, new_block(f, f->type, n, 6), values, NULL, &options, NULL));
    const double expected[] = {2, 3, 1, 3, 1, 2};
    for (int j = 0; j < 6; j++) EXPECT_AT_MOST(fabs(values[j] - expected[j]), 200 * f->eps);
}

int main(void)
{
    const test tests[] = {
        TEST(a_batch_solves_each_of_its_problems, ALL_TYPES),
        TEST(a_batch_takes_constraints_for_each_problem, ALL_TYPES),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

/* LSMR, against LAPACK. */
#include "support/systems.h"

#include <lapacke.h>

/* From zero unless there is a guess. */
static solution fit(fixture *f, ritz_operator *A, matrix b, const matrix *guess, ritz_linsolve_options options)
{
    const int64_t n = ritz_operator_describe(A).cols;
    options.columns = scratch(b.cols, sizeof *options.columns);
    options.initial_guess = guess != NULL;
    solution s = {.columns = options.columns, .b = b, .rtol = options.rtol > 0 ? options.rtol : sqrt(f->eps)};
    const ritz_block x = upload(f, guess ? *guess : filled(b.type, n, b.cols, NAN));
    const ritz_status status = ritz_linsolve(A, upload(f, b), x, &options, &s.report);
    EXPECT_STATUS(status, s.report.status);
    s.x = download(f, x);
    return s;
}

/* The x of least norm that minimises |b - ax|^2 + damping^2 |x|^2, where singular values under the cut are zero. */
static matrix by_lapack(matrix a, matrix b, double damping, double cut)
{
    const int n = (int)a.cols, m = (int)a.rows + n;
    const matrix stacked = filled(RITZ_C128, m, n, 0), x = filled(RITZ_C128, m, b.cols, 0);
    paste(a, stacked, 0, 0);
    paste(scaled(damping, identity(RITZ_C128, n)), stacked, a.rows, 0);
    paste(b, x, 0, 0);
    int rank;
    EXPECT_EQUAL(LAPACKE_zgelss(LAPACK_COL_MAJOR, m, n, (int)b.cols, stacked.entries, m, x.entries, m,
                                scratch(n, sizeof(double)), cut, &rank),
                 0);
    const matrix top = filled(RITZ_C128, n, b.cols, 0);
    for (int64_t j = 0; j < b.cols; j++)
        for (int i = 0; i < n; i++) AT(top, i, j) = AT(x, i, j);
    return top;
}

/* Each residual reported is the true one, and a column called converged passes one of the two tests. */
static void expect_honest_fit(matrix a, double damping, solution s)
{
    EXPECT(ritz_status_has_answer(s.report.status) && all_finite(s.x));
    const matrix r = combination(1, s.b, -1, product(a, s.x));
    const matrix gradient = combination(1, product(adjoint(a), r), -damping * damping, s.x);
    const double a_norm = hypot(singular_values(a)[0], damping), eps = ritz_type_epsilon(s.b.type);
    for (int64_t j = 0; j < s.b.cols; j++) {
        const double b_norm = column_norm(s.b, j), x_norm = column_norm(s.x, j);
        const double rounding = 8 * eps * (a_norm * x_norm + b_norm),
                     r_norm = hypot(column_norm(r, j), damping * x_norm);
        EXPECT_AT_MOST(fabs(s.columns[j].residual * b_norm - column_norm(r, j)), rounding);
        if (s.columns[j].status == RITZ_OK && r_norm > s.rtol * b_norm + rounding)
            EXPECT_AT_MOST(column_norm(gradient, j), a_norm * (s.rtol * r_norm + rounding));
    }
}

/* Of this rank, with singular values from unit down to unit / condition. */
static matrix with_rank(ritz_type type, int64_t m, int64_t n, int64_t rank, double unit, double condition)
{
    const matrix d = filled(RITZ_C128, rank, rank, 0);
    for (int64_t i = 0; i < rank; i++) AT(d, i, i) = unit * pow(condition, i ? 0.5 * (random_real() - 1) : 0);
    const matrix left = random_orthonormal(type, m, rank), right = random_orthonormal(type, n, rank);
    return converted(type, product(left, product(d, adjoint(right))));
}

static void random_problems_of_any_shape_and_rank_give_the_least_norm_solution(fixture *f)
{
    for (int seed = 0; seed < seeds(10) * 6; seed++) {
        label("seed %d", seed);
        reseed(seed);
        const int64_t most = seed < 6 ? 2 : 40, m = random_integer(1, most), n = random_integer(1, most);
        const int64_t full = m < n ? m : n, rank = seed % 3 ? full : random_integer(1, full);
        const double unit = pow(10, 8 * random_real()), damping = seed % 2 ? 0.3 * unit : 0, condition = 4;
        const matrix a = with_rank(f->type, m, n, rank, unit, condition), b = random_matrix(f->type, m, 1 + seed % 5);
        ritz_operator *A = seed % 4 < 2 ? dense_operator(f, a) : csr_operator(f, to_sparse(a));
        const ritz_linsolve_options options = {.method = RITZ_METHOD_LSMR, .damping = damping};
        const solution s = fit(f, A, b, NULL, options);
        EXPECT_OK(s.report.status);
        expect_honest_fit(a, damping, s);
        EXPECT_CLOSE(s.x, by_lapack(a, b, damping, 0.01), 2 * condition * condition * s.rtol * norm(b) / unit);
    }
}

static void ill_conditioned_problems_are_solved_or_say_why_not(fixture *f)
{
    for (int seed = 0; seed < seeds(12); seed++) {
        label("seed %d", seed);
        reseed(seed);
        const int64_t m = random_integer(10, 30), n = random_integer(10, 30);
        const matrix a = with_rank(f->type, m, n, 10, 1, pow(f->eps, -0.1 * (seed % 9 + 1)));
        const ritz_linsolve_options options = {.method = RITZ_METHOD_LSMR, .rtol = seed % 2 ? 10 * f->eps : 0};
        const solution s = fit(f, dense_operator(f, a), random_matrix(f->type, m, 2), NULL, options);
        expect_honest_fit(a, 0, s);
        EXPECT_AT_MOST(s.report.residual, 1);
    }
}

static void the_damping_is_of_x_whatever_the_guess_the_shift_and_the_preconditioner(fixture *f)
{
    const int64_t n = 24;
    const number shift = rounded(f->type, 0.25 - 0.5 * I);
    const matrix a = with_rank(f->type, n, n, n, 1, 10), b = random_matrix(f->type, n, 3);
    const matrix guess = random_matrix(f->type, n, 3), sum = combination(1, a, shift, identity(f->type, n));
    const matrix m = converted(f->type, combination(0.5, with_rank(f->type, n, n, n, 1, 2), 1, identity(f->type, n)));
    for (int variant = 0; variant < 8; variant++) {
        label("variant %d", variant);
        const ritz_linsolve_options options = {.damping = 0.5,
                                               .preconditioner = variant & 1 ? dense_operator(f, m) : NULL,
                                               .shift = to_ritz(variant & 2 ? shift : 0)};
        const solution s = fit(f, dense_operator(f, a), b, variant & 4 ? &guess : NULL, options);
        EXPECT_OK(s.report.status);
        EXPECT_CLOSE(s.x, by_lapack(variant & 2 ? sum : a, b, 0.5, 0), 30 * s.rtol * norm(b));
    }
}

static void a_singular_ring_gives_its_least_residual_and_least_norm(fixture *f)
{
    const bool is_double = ritz_type_real(f->type) == RITZ_F64;
    const ritz_linsolve_options options = {.method = RITZ_METHOD_LSMR, .rtol = is_double ? 1e-10 : 1e-5};
    const solution s = fit(f, csr_operator(f, ring(f->type, 25, 2, 1)), unit_vector(f->type, 25, 0), NULL, options);
    EXPECT_OK(s.report.status);
    EXPECT_AT_MOST(fabs(s.report.residual - 0.2), is_double ? 1e-9 : 1e-5);
    EXPECT_AT_MOST(fabs(norm(s.x) - 4.695529789065), is_double ? 1e-9 : 1e-3);
}

static void scaling_the_columns_helps_a_tall_problem(fixture *f)
{
    const matrix a = with_rank(f->type, 90, 30, 30, 1, 2), b = random_matrix(f->type, 90, 2);
    sparse scales = no_entries(f->type, 30, 30);
    for (int j = 0; j < 30; j++) {
        for (int i = 0; i < 90; i++) AT(a, i, j) *= 1 << j % 6;
        add_entry(&scales, j, j, ldexp(1, -(j % 6)));
    }
    ritz_operator *A = dense_operator(f, a);
    const solution plain = fit(f, A, b, NULL, (ritz_linsolve_options){0});
    const solution helped = fit(f, A, b, NULL, (ritz_linsolve_options){.preconditioner = csr_operator(f, scales)});
    EXPECT_OK(helped.report.status);
    EXPECT_CLOSE(helped.x, by_lapack(a, b, 0, 0), 8 * helped.rtol * norm(b));
    EXPECT_AT_MOST(2 * helped.report.iterations, plain.report.iterations);
}

static void an_unreachable_tolerance_stagnates_at_the_solution(fixture *f)
{
    const matrix a = with_rank(f->type, 50, 20, 20, 1, 4), b = random_matrix(f->type, 50, 2);
    const solution s = fit(f, dense_operator(f, a), b, NULL, (ritz_linsolve_options){.rtol = f->eps / 1000});
    EXPECT_STATUS(s.report.status, RITZ_STAGNATED);
    expect_honest_fit(a, 0, s);
    EXPECT_CLOSE(s.x, by_lapack(a, b, 0, 0), 64 * f->eps * norm(b));
    EXPECT_AT_MOST(s.report.iterations, 200);
}

static int keep_progress(void *user, const ritz_progress *progress)
{
    *(ritz_progress *)user = *progress;
    return 0;
}

static void a_monitor_gets_lower_bounds_on_the_norm_and_the_condition(fixture *f)
{
    const matrix a = random_matrix(f->type, 60, 40);
    const double *sigma = singular_values(a), condition = sigma[0] / sigma[39];
    ritz_progress last = {0};
    const ritz_linsolve_options options = {.monitor = keep_progress, .monitor_user = &last};
    const ritz_block b = upload(f, random_matrix(f->type, 60, 2));
    EXPECT_OK(ritz_lsmr(dense_operator(f, a), b, new_block(f, f->type, 40, 2), &options, NULL));
    EXPECT(sigma[0] / 2 < last.norm && last.norm <= sigma[0]);
    EXPECT(condition / 8 < last.condition && last.condition <= condition);
}

int main(void)
{
    const test tests[] = {
        TEST(random_problems_of_any_shape_and_rank_give_the_least_norm_solution, ALL_TYPES),
        TEST(ill_conditioned_problems_are_solved_or_say_why_not, ALL_TYPES),
        TEST(the_damping_is_of_x_whatever_the_guess_the_shift_and_the_preconditioner, ALL_TYPES),
        TEST(a_singular_ring_gives_its_least_residual_and_least_norm, ALL_TYPES),
        TEST(scaling_the_columns_helps_a_tall_problem, ALL_TYPES),
        TEST(an_unreachable_tolerance_stagnates_at_the_solution, ALL_TYPES),
        TEST(a_monitor_gets_lower_bounds_on_the_norm_and_the_condition, ALL_TYPES),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

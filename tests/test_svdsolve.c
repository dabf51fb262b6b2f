/* ritz_svdsolve against LAPACK, and on its hard cases. */
#include "support/answers.h"
#include "support/models.h"

typedef struct triplets {
    ritz_report report;
    int64_t count;
    double *values, *residuals;
    matrix u, v;
} triplets;

static triplets find_triplets(fixture *f, ritz_operator *A, int64_t k, ritz_svdsolve_options options)
{
    const ritz_operator_info a = ritz_operator_describe(A);
    triplets t = {.values = scratch(k, sizeof(double)), .residuals = scratch(k, sizeof(double))};
    ritz_singular_triplets result = {t.values, t.residuals, new_block(f, a.type, a.rows, k),
                                     new_block(f, a.type, a.cols, k), 0};
    const ritz_status status = ritz_svdsolve(A, k, &result, &options, &t.report);
    EXPECT_STATUS(status, t.report.status);
    t.count = result.count;
    t.u = columns_of(download(f, result.left), 0, t.count);
    t.v = columns_of(download(f, result.right), 0, t.count);
    return t;
}

/* Returns |A|. */
static double expect_true_residuals(fixture *f, matrix a, triplets t)
{
    const double norm_a = singular_values(a)[0];
    for (int64_t j = 0; j < t.count; j++) {
        const matrix u = columns_of(t.u, j, 1), v = columns_of(t.v, j, 1);
        const double residual = hypot(norm(combination(1, product(a, v), -t.values[j], u)),
                                      norm(combination(1, product(adjoint(a), u), -t.values[j], v)));
        EXPECT_AT_MOST(fabs(residual - t.residuals[j]), 8 * f->eps * norm_a);
    }
    return norm_a;
}

static triplets expect_triplets(fixture *f, matrix a, ritz_operator *A, int64_t k, ritz_svdsolve_options options)
{
    const triplets t = find_triplets(f, A, k, options);
    EXPECT_OK(t.report.status);
    EXPECT_EQUAL(t.count, k);
    const double floor = 64 * f->eps * expect_true_residuals(f, a, t), *exact = singular_values(a);
    const double rtol = options.rtol ? options.rtol : pow(f->eps, 2.0 / 3);
    const int64_t last = (a.rows < a.cols ? a.rows : a.cols) - 1;
    for (int64_t j = 0; j < k; j++) {
        const double goal = fmax(rtol * t.values[j], floor);
        EXPECT_AT_MOST(t.residuals[j], goal);
        EXPECT_AT_MOST(fabs(t.values[j] - exact[options.smallest ? last - j : j]), 2 * sqrt((double)k) * goal);
    }
    EXPECT_CLOSE(product(adjoint(t.u), t.u), identity(f->type, k), 200 * f->eps);
    EXPECT_CLOSE(product(adjoint(t.v), t.v), identity(f->type, k), 200 * f->eps);
    return t;
}

static matrix with_singular_values(ritz_type type, int64_t rows, int64_t cols, const double *values)
{
    const int64_t count = rows < cols ? rows : cols;
    const matrix d = filled(RITZ_F64, count, count, 0);
    for (int64_t i = 0; i < count; i++) AT(d, i, i) = values[i];
    return converted(type, product(random_orthonormal(type, rows, count),
                                   product(d, adjoint(random_orthonormal(type, cols, count)))));
}

static double random_singular_value(int family, int64_t n)
{
    const double level = (double)random_integer(1, 1 + n / 3) / (double)n;
    switch (family) {
    case 0: return fabs(random_real());
    case 1: return level + 1e-4 * random_real();
    case 2: return level;
    case 3: return random_integer(0, 3) ? 1 + random_real() / 2 : 0;
    default: return pow(10, 9 + 3 * random_real());
    }
}

static void run_random_trials(fixture *f, int count, int64_t most_rows, ritz_svdsolve_options options)
{
    for (int seed = 0; seed < seeds(count); seed++) {
        const size_t mark = ownership_mark();
        reseed((uint64_t)seed);
        const int64_t rows = random_integer(1, most_rows), cols = seed % 7 ? random_integer(1, most_rows) : rows;
        const int64_t n = rows < cols ? rows : cols, k = random_integer(1, n < 8 ? n : 6);
        double *values = scratch(n, sizeof *values);
        for (int64_t i = 0; i < n; i++) values[i] = random_singular_value(seed % 5, n);
        const matrix a = with_singular_values(f->type, rows, cols, values);
        options.seed = (uint64_t)seed;
        label("family %d, %" PRId64 " x %" PRId64 ", k = %" PRId64 ", seed %d", seed % 5, rows, cols, k, seed);
        expect_triplets(f, a, dense_operator(f, a), k, options);
        release_since(mark);
    }
}

static void tiny_matrices_give_either_end(fixture *f)
{
    run_random_trials(f, 50, 7, (ritz_svdsolve_options){0});
    run_random_trials(f, 50, 7, (ritz_svdsolve_options){.smallest = true});
}

static void the_largest_triplets_are_found(fixture *f)
{
    run_random_trials(f, 30, 140, (ritz_svdsolve_options){0});
    run_random_trials(f, 15, 140, (ritz_svdsolve_options){.basis_size = 14});
}

static void the_smallest_triplets_are_found(fixture *f)
{
    run_random_trials(f, 20, 90, (ritz_svdsolve_options){.smallest = true});
}

static void s3_the_zero_operator_has_orthonormal_vectors(fixture *f)
{
    for (int seed = 0; seed < seeds(20); seed++) {
        const sparse a = no_entries(f->type, seed % 2 ? 30 : 40, seed % 2 ? 20 : 40);
        expect_triplets(f, to_dense(a), csr_operator(f, a), 2, (ritz_svdsolve_options){.seed = (uint64_t)seed});
    }
}

static matrix reflector(int64_t n)
{
    const matrix u = filled(RITZ_F64, n, 1, 0);
    for (int64_t i = 0; i < n; i++) AT(u, i, 0) = (double)(i + 1);
    return combination(1, identity(RITZ_F64, n), -2 / (norm(u) * norm(u)), product(u, adjoint(u)));
}

static void s16_a_low_rank_matrix_gives_its_tiny_and_zero_values(fixture *f)
{
    const double expected[] = {9, 5, 2, 1e-9, 0, 0};
    const matrix d = filled(RITZ_F64, 40, 25, 0);
    for (int64_t i = 0; i < COUNT(expected); i++) AT(d, i, i) = expected[i];
    const matrix a = converted(f->type, product(reflector(40), product(d, reflector(25))));
    ritz_operator *A = dense_operator(f, a);
    for (int seed = 0; seed < seeds(50); seed++) {
        label("seed %d", seed);
        const triplets t = expect_triplets(f, a, A, 6, (ritz_svdsolve_options){.seed = (uint64_t)seed});
        for (int64_t i = 0; i < COUNT(expected); i++) EXPECT_AT_MOST(fabs(t.values[i] - expected[i]), 4500 * f->eps);
    }
}

static void a_start_on_the_shorter_side_is_used(fixture *f)
{
    const matrix tall = random_matrix(f->type, 90, 60);
    for (int wide = 0; wide < 2; wide++) {
        const matrix a = wide ? adjoint(tall) : tall;
        ritz_operator *A = dense_operator(f, a);
        for (int smallest = 0; smallest < 2; smallest++) {
            const triplets cold = expect_triplets(f, a, A, 1, (ritz_svdsolve_options){.smallest = smallest});
            ritz_svdsolve_options warm = {.smallest = smallest, .start = upload(f, wide ? cold.u : cold.v)};
            expect_triplets(f, a, A, 3, warm);
            warm.max_iterations = 2;
            warm.fixed_budget = true;
            EXPECT_AT_MOST(fabs(find_triplets(f, A, 1, warm).values[0] / cold.values[0] - 1), 1000 * f->eps);
            warm.start = upload(f, wide ? cold.v : cold.u);
            EXPECT_REFUSED(find_triplets(f, A, 1, warm).report.status);
        }
    }
}

static void units_do_not_matter(fixture *f)
{
    const matrix a = to_dense(drifting_chain(f->type, 100));
    for (int power = -30; power <= 30; power += 30) {
        const matrix scaled_a = converted(f->type, scaled(pow(10, power), a));
        expect_triplets(f, scaled_a, csr_operator(f, to_sparse(scaled_a)), 3, (ritz_svdsolve_options){0});
    }
}

static void a_solve_that_stops_short_returns_true_residuals(fixture *f)
{
    const sparse a = chain(f->type, 300);
    ritz_operator *A = csr_operator(f, a);
    const ritz_svdsolve_options stops[] = {{.max_iterations = 55},
                                           {.monitor = keep_diary, .monitor_user = &(diary){.cancel_at = 2}},
                                           {.max_iterations = 9, .fixed_budget = true}};
    const ritz_status endings[] = {RITZ_ITERATION_LIMIT, RITZ_CANCELLED, RITZ_OK};
    for (int64_t i = 0; i < COUNT(stops); i++) {
        const triplets t = find_triplets(f, A, 2, stops[i]);
        EXPECT_STATUS(t.report.status, endings[i]);
        EXPECT_EQUAL(t.count, 2);
        expect_true_residuals(f, to_dense(a), t);
    }
}

static void s10_a_value_that_is_not_finite_is_named(fixture *f)
{
    for (int64_t call = 5; call <= 8; call++) {
        const ritz_svdsolve_options options = {.smallest = call > 6};
        probe p = {.inner = csr_operator(f, chain(f->type, 80)), .first_nan_call = call};
        EXPECT_STATUS(find_triplets(f, probe_operator(f, &p), 2, options).report.status, RITZ_NOT_FINITE);
        EXPECT_AT_MOST(p.calls, 60);
    }
}

static void bad_requests_are_refused(fixture *f)
{
    ritz_operator *A = dense_operator(f, random_matrix(f->type, 30, 20));
    double values[21];
    EXPECT_REFUSED(ritz_svdsolve(A, 21, &(ritz_singular_triplets){.values = values}, NULL, NULL));
    EXPECT_REFUSED(ritz_svdsolve(A, 2, NULL, NULL, NULL));
    EXPECT_REFUSED(
        ritz_svdsolve(A, 2, &(ritz_singular_triplets){values, .left = new_block(f, f->type, 20, 2)}, NULL, NULL));
    ritz_operator *no_adjoint = probe_operator(f, &(probe){.inner = A});
    EXPECT_REFUSED(ritz_svdsolve(no_adjoint, 2, &(ritz_singular_triplets){.values = values}, NULL, NULL));
}

static void a_repeated_solve_has_the_same_bits_and_stays_in_its_estimate(fixture *f)
{
    ritz_operator *A = csr_operator(f, drifting_chain(f->type, 3000));
    const ritz_svdsolve_options options = {.max_iterations = 150, .fixed_budget = true};
    const triplets first = find_triplets(f, A, 2, options);
    for (int run = 0; run < 4; run++) EXPECT(same_bits(find_triplets(f, A, 2, options).u, first.u));

    ritz_profile_reset(f->ctx, false);
    const size_t before = ritz_profile_read(f->ctx).memory_in_use;
    EXPECT_OK(ritz_svdsolve(A, 2, &(ritz_singular_triplets){.values = first.values}, &options, NULL));
    EXPECT_AT_MOST(ritz_profile_read(f->ctx).peak_memory - before, ritz_svdsolve_memory(A, 2, &options));
    EXPECT_EQUAL(ritz_profile_read(f->ctx).allocations, 0);
}

int main(void)
{
    const test tests[] = {
        TEST(tiny_matrices_give_either_end, ALL_TYPES),
        TEST(the_largest_triplets_are_found, ALL_TYPES),
        TEST(the_smallest_triplets_are_found, ALL_TYPES),
        TEST(s3_the_zero_operator_has_orthonormal_vectors, ALL_TYPES),
        TEST(s16_a_low_rank_matrix_gives_its_tiny_and_zero_values, ALL_TYPES),
        TEST(a_start_on_the_shorter_side_is_used, ALL_TYPES),
        TEST(units_do_not_matter, ALL_TYPES),
        TEST(a_solve_that_stops_short_returns_true_residuals, ALL_TYPES),
        TEST(s10_a_value_that_is_not_finite_is_named, ALL_TYPES),
        TEST(bad_requests_are_refused, ONE_TYPE),
        TEST(a_repeated_solve_has_the_same_bits_and_stays_in_its_estimate, ALL_TYPES),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

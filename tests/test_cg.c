/* Conjugate gradients. */
#include "support/answers.h"
#include "support/models.h"

enum { SIDE = 15, N = SIDE * SIDE };

static const ritz_linsolve_options defaults;

static sparse diagonal(ritz_type type, int64_t n, double first, double step)
{
    sparse a = no_entries(type, n, n);
    for (int64_t i = 0; i < n; i++) add_entry(&a, i, i, first + step * (double)i);
    return a;
}

/* Column j has lengths[j] leading ones. With a diagonal of distinct values, CG needs that many steps at most. */
static matrix leading_ones(ritz_type type, int64_t n, const int64_t *lengths, int64_t cols)
{
    const matrix b = filled(type, n, cols, 0);
    for (int64_t j = 0; j < cols; j++) paste(filled(type, lengths[j], 1, 1), b, 0, j);
    return b;
}

static void any_number_of_columns_is_solved(fixture *f)
{
    static const int64_t widths[] = {1, 2, 5, 19, 300};
    for (int64_t i = 0; i < COUNT(widths); i++) {
        label("%" PRId64 " columns", widths[i]);
        const sparse a = grid(f->type, widths[i] > 100 ? 5 : SIDE, 0);
        expect_solved(a, solve(f, ritz_cg, csr_operator(f, a), random_matrix(f->type, a.rows, widths[i]), defaults));
    }
}

static void dense_systems_of_any_size_are_solved(fixture *f)
{
    for (int seed = 0; seed < seeds(12); seed++) {
        label("seed %d", seed);
        const int64_t n = 1 + (int64_t)seed * seed;
        const matrix a = hermitian_part(similar_to(to_dense(diagonal(f->type, n, 1, 0.5)), 1));
        const matrix b = random_matrix(f->type, n, 1 + seed % 4);
        expect_solved(to_sparse(a), solve(f, ritz_cg, dense_operator(f, a), b, defaults));
    }
}

static void a_long_system_is_solved_in_views_without_options(fixture *f)
{
    const sparse a = grid(f->type, 150, 4);
    const matrix b = random_matrix(f->type, a.rows, 2);
    const window in = upload_window(f, b, 1), out = upload_window(f, filled(f->type, a.rows, 2, NAN), 3);
    EXPECT_OK(ritz_cg(csr_operator(f, a), in.view, out.view, NULL, NULL));
    const matrix r = combination(1, b, -1, sparse_product(a, download_window(f, out)));
    EXPECT_AT_MOST(norm(r), (sqrt(f->eps) + 8 * f->eps) * norm(b));
}

static void a_real_operator_solves_complex_systems(fixture *f)
{
    const sparse a = grid(ritz_type_real(f->type), SIDE, 0);
    probe p = {.inner = csr_operator(f, a)};
    ritz_operator *const kinds[] = {p.inner, dense_operator(f, to_dense(a)), probe_operator(f, &p)};
    const ritz_linsolve_options options = {.preconditioner = jacobi_of(p.inner)};
    for (int64_t i = 0; i < COUNT(kinds); i++)
        expect_solved(a, solve(f, ritz_cg, kinds[i], random_matrix(f->type, N, 3), options));
}

static void each_column_has_its_own_ending(fixture *f)
{
    sparse a = diagonal(f->type, N, 1, 1);
    add_entry(&a, N - 1, N - 1, -2 * N);
    const int64_t lengths[] = {3, 0, N - 1, 1, 0};
    const matrix b = leading_ones(f->type, N, lengths, COUNT(lengths));
    AT(b, N - 1, 4) = 1; /* the one direction of negative curvature */

    const solution s = solve(f, ritz_cg, csr_operator(f, a), b, (ritz_linsolve_options){.max_iterations = 10});
    EXPECT_STATUS(s.report.status, RITZ_ITERATION_LIMIT);
    expect_honest_solution(a, s);
    const ritz_status endings[] = {RITZ_OK, RITZ_OK, RITZ_ITERATION_LIMIT, RITZ_OK, RITZ_INDEFINITE};
    const int64_t iterations[] = {3, 0, 10, 1};
    for (int64_t j = 0; j < COUNT(endings); j++) EXPECT_EQUAL(s.columns[j].status, endings[j]);
    for (int64_t j = 0; j < COUNT(iterations); j++) EXPECT_EQUAL(s.columns[j].iterations, iterations[j]);
    EXPECT_EQUAL(column_norm(s.x, 1), 0);
}

static void finished_columns_stop_costing_and_stay_finite(fixture *f)
{
    const sparse a = diagonal(f->type, N, 1, 1);
    const int64_t lengths[] = {1, 0, N, 2, 1, 1};
    probe watch = {.inner = csr_operator(f, a), .watchful = true};
    const solution s = solve(f, ritz_cg, probe_operator(f, &watch), leading_ones(f->type, N, lengths, 6), defaults);
    expect_solved(a, s);
    EXPECT(!watch.saw_non_finite);

    int64_t steps = 0;
    for (int64_t j = 0; j < s.b.cols; j++) steps += s.columns[j].iterations;
    EXPECT(s.report.applications > steps);
    EXPECT_AT_MOST(s.report.applications, steps + 3 * s.b.cols);
    EXPECT_AT_MOST(s.report.applications, watch.columns);
}

static void a_column_gets_the_same_bits_alone_as_in_company(fixture *f)
{
    ritz_operator *A = csr_operator(f, grid(f->type, SIDE, 0));
    const solution together = solve(f, ritz_cg, A, random_matrix(f->type, N, 7), defaults);
    EXPECT_OK(together.report.status);
    for (int64_t j = 0; j < 7; j += 3)
        EXPECT(same_bits(solve(f, ritz_cg, A, columns_of(together.b, j, 1), defaults).x, columns_of(together.x, j, 1)));
}

static void no_columns_is_no_work(fixture *f)
{
    const solution s = solve(f, ritz_cg, csr_operator(f, chain(f->type, N)), filled(f->type, N, 0, 0), defaults);
    EXPECT_OK(s.report.status);
    EXPECT_EQUAL(s.report.applications, 0);
}

static void jacobi_undoes_bad_scaling(fixture *f)
{
    const sparse a = grid(f->type, SIDE, 2);
    for (entry *e = a.entries; e < a.entries + a.count; e++) e->value *= 1 << (e->row % 5 + e->col % 5);
    ritz_operator *A = csr_operator(f, a);
    const matrix b = random_matrix(f->type, N, 3);
    const solution plain = solve(f, ritz_cg, A, b, defaults);
    const solution helped = solve(f, ritz_cg, A, b, (ritz_linsolve_options){.preconditioner = jacobi_of(A)});
    expect_solved(a, plain);
    expect_solved(a, helped);
    EXPECT_AT_MOST(2 * helped.report.iterations, plain.report.iterations);
}

static void a_good_guess_saves_steps_and_an_exact_one_takes_none(fixture *f)
{
    const sparse a = grid(f->type, SIDE, 0);
    ritz_operator *A = csr_operator(f, a);
    const matrix b = random_matrix(f->type, N, 3);
    const solution cold = solve(f, ritz_cg, A, b, defaults);
    const solution rough = solve(f, ritz_cg, A, b, (ritz_linsolve_options){.rtol = 10 * cold.rtol});
    const solution warm = solve_from(f, ritz_cg, A, b, rough.x, defaults);
    const solution exact = solve_from(f, ritz_cg, A, b, cold.x, defaults);
    expect_solved(a, warm);
    expect_solved(a, exact);
    EXPECT(warm.report.iterations < cold.report.iterations / 2);
    EXPECT_EQUAL(exact.report.iterations, 0);
    EXPECT(same_bits(exact.x, cold.x));
}

/* Rounding errors of the guess's size put the recurrence far from the true residual. */
static void a_wild_guess_is_recovered_from(fixture *f)
{
    const sparse a = grid(f->type, SIDE, 1);
    const matrix b = random_matrix(f->type, N, 2), guess = scaled(0.1 / f->eps, random_matrix(f->type, N, 2));
    const solution s = solve_from(f, ritz_cg, csr_operator(f, a), b, guess, defaults);
    expect_solved(a, s);
    EXPECT(s.report.restarts > 0);
}

static void the_units_of_b_do_not_matter(fixture *f)
{
    const double huge = ritz_type_real(f->type) == RITZ_F64 ? 1e200 : 1e30, units[] = {1, huge, 1 / huge};
    const sparse a = grid(f->type, SIDE, 0);
    const matrix direction = random_matrix(f->type, N, 1), b = filled(f->type, N, COUNT(units), 0);
    for (int64_t j = 0; j < COUNT(units); j++) paste(scaled(units[j], direction), b, 0, j);
    const solution s = solve(f, ritz_cg, csr_operator(f, a), b, defaults);
    expect_solved(a, s);
    for (int64_t j = 1; j < b.cols; j++) EXPECT_AT_MOST(imaxabs(s.columns[j].iterations - s.columns[0].iterations), 1);
}

static void the_units_of_a_do_not_matter(fixture *f)
{
    const int huge = ritz_type_real(f->type) == RITZ_F64 ? 400 : 60;
    for (int exponent = -huge; exponent <= huge; exponent += 2 * huge) {
        label("2^%d", exponent);
        const sparse a = grid(f->type, SIDE, 0);
        for (entry *e = a.entries; e < a.entries + a.count; e++) e->value *= ldexp(1, exponent);
        ritz_operator *A = csr_operator(f, a);
        const matrix b = random_matrix(f->type, N, 1);
        expect_solved(a, solve(f, ritz_cg, A, b, defaults));
        expect_solved(a, solve(f, ritz_cg, A, b, (ritz_linsolve_options){.preconditioner = jacobi_of(A)}));
    }
}

static void a_tolerance_near_epsilon_is_met(fixture *f)
{
    const sparse a = grid(f->type, SIDE, 2);
    const ritz_linsolve_options options = {.rtol = 8 * f->eps};
    expect_solved(a, solve(f, ritz_cg, csr_operator(f, a), random_matrix(f->type, N, 3), options));
}

static void an_unreachable_tolerance_stagnates_at_a_good_answer(fixture *f)
{
    const sparse a = grid(f->type, SIDE, 0);
    const double tolerances[] = {f->eps / 100, 1e-300};
    for (int64_t i = 0; i < COUNT(tolerances); i++) {
        label("rtol %g", tolerances[i]);
        const ritz_linsolve_options options = {.rtol = tolerances[i], .max_iterations = 100000};
        const solution s = solve(f, ritz_cg, csr_operator(f, a), random_matrix(f->type, N, 2), options);
        EXPECT_STATUS(s.report.status, RITZ_STAGNATED);
        expect_honest_solution(a, s);
        EXPECT_AT_MOST(s.report.residual, 100 * f->eps);
        EXPECT_AT_MOST(s.report.iterations, 10 * N);
    }
}

static void an_indefinite_operator_or_preconditioner_is_named(fixture *f)
{
    const sparse mixed = grid(f->type, SIDE, -3), zero = no_entries(f->type, N, N), definite = grid(f->type, SIDE, 0);
    const struct {
        sparse a;
        ritz_operator *M;
    } cases[] = {{mixed, NULL}, {zero, NULL}, {definite, csr_operator(f, multiple_of_identity(f->type, N, -1))}};
    for (int64_t i = 0; i < COUNT(cases); i++) {
        label("case %" PRId64, i);
        const ritz_linsolve_options options = {.preconditioner = cases[i].M};
        const solution s = solve(f, ritz_cg, csr_operator(f, cases[i].a), random_matrix(f->type, N, 2), options);
        EXPECT_STATUS(s.report.status, RITZ_INDEFINITE);
        expect_honest_solution(cases[i].a, s);
    }
}

static void nan_in_b_or_the_guess_is_named(fixture *f)
{
    const double poisons[] = {NAN, INFINITY};
    probe watch = {.inner = csr_operator(f, grid(f->type, SIDE, 0)), .watchful = true};
    ritz_operator *A = probe_operator(f, &watch);
    for (int64_t i = 0; i < COUNT(poisons); i++) {
        const matrix good = random_matrix(f->type, N, 3), bad = random_matrix(f->type, N, 3);
        AT(bad, N - 1, 1) = poisons[i];
        label("%g in b", poisons[i]);
        EXPECT_STATUS(solve(f, ritz_cg, A, bad, defaults).report.status, RITZ_NOT_FINITE);
        EXPECT(!watch.saw_non_finite);
        label("%g in the guess", poisons[i]);
        EXPECT_STATUS(solve_from(f, ritz_cg, A, good, bad, defaults).report.status, RITZ_NOT_FINITE);
        EXPECT(!watch.saw_non_finite);
    }
}

static void a_broken_operator_or_preconditioner_ends_the_solve(fixture *f)
{
    ritz_operator *A = csr_operator(f, grid(f->type, SIDE, 0));
    const matrix b = random_matrix(f->type, N, 2);
    for (int variant = 0; variant < 8; variant++) {
        label("variant %d", variant);
        const bool fails = variant & 1, preconditions = variant & 2;
        const int64_t moment = variant & 4 ? 9 : 1;
        probe broken = {.inner = preconditions ? jacobi_of(A) : A};
        *(fails ? &broken.first_failed_call : &broken.first_nan_call) = moment;
        ritz_operator *B = probe_operator(f, &broken);

        const ritz_linsolve_options options = {.preconditioner = preconditions ? B : NULL};
        const solution s = solve(f, ritz_cg, preconditions ? A : B, b, options);
        EXPECT_STATUS(s.report.status, fails ? RITZ_CALLBACK_FAILED : RITZ_NOT_FINITE);
        EXPECT_AT_MOST(broken.calls, fails ? moment : 60);
        EXPECT(!broken.saw_non_finite);
    }
}

static void noise_above_the_tolerance_is_never_called_converged(fixture *f)
{
    probe noisy = {.inner = csr_operator(f, grid(f->type, SIDE, 1)), .noise = 4 * sqrt(f->eps)};
    const solution s = solve(f, ritz_cg, probe_operator(f, &noisy), random_matrix(f->type, N, 1), defaults);
    EXPECT_STATUS(s.report.status, RITZ_STAGNATED);
}

static void a_fixed_budget_gives_the_iterate_that_a_limit_does(fixture *f)
{
    const sparse a = grid(f->type, SIDE, 0);
    const matrix b = random_matrix(f->type, N, 3);
    probe counter = {.inner = csr_operator(f, a)};
    const solution limited = solve(f, ritz_cg, counter.inner, b, (ritz_linsolve_options){.max_iterations = 7});
    EXPECT_STATUS(limited.report.status, RITZ_ITERATION_LIMIT);
    EXPECT_EQUAL(limited.report.iterations, 7);
    expect_honest_solution(a, limited);

    const ritz_linsolve_options options = {.max_iterations = 7, .fixed_budget = true};
    const solution s = solve(f, ritz_cg, probe_operator(f, &counter), b, options);
    EXPECT_OK(s.report.status);
    EXPECT(same_bits(s.x, limited.x));
    EXPECT(s.report.iterations == 7 && s.report.applications == 7 * b.cols);
    EXPECT_EQUAL(counter.calls, 7);
    EXPECT_AT_MOST(fabs(s.report.residual - limited.report.residual), 64 * f->eps);
}

static void a_fixed_budget_stops_at_the_tolerance(fixture *f)
{
    ritz_operator *A = csr_operator(f, grid(f->type, SIDE, 0));
    const solution checked = solve(f, ritz_cg, A, random_matrix(f->type, N, 2), (ritz_linsolve_options){.rtol = 1e-2});
    const solution s = solve(f, ritz_cg, A, checked.b, (ritz_linsolve_options){.rtol = 1e-2, .fixed_budget = true});
    EXPECT_OK(s.report.status);
    EXPECT(same_bits(s.x, checked.x));
}

static void a_monitor_sees_every_iteration_and_changes_nothing(fixture *f)
{
    const sparse a = grid(f->type, SIDE, 0);
    ritz_operator *A = csr_operator(f, a);
    const matrix b = converted(f->type, scaled(1000, random_matrix(f->type, N, 3)));
    diary d = {0};
    const solution s = solve(f, ritz_cg, A, b, (ritz_linsolve_options){.monitor = keep_diary, .monitor_user = &d});
    expect_solved(a, s);
    EXPECT_EQUAL(d.calls, s.report.iterations);
    EXPECT_EQUAL(d.last_iteration, s.report.iterations);
    EXPECT(!d.went_backwards && d.last_count == 3);
    EXPECT_AT_MOST(fabs(d.last_residual - s.report.residual), 0.1 * s.rtol);
    EXPECT(same_bits(s.x, solve(f, ritz_cg, A, b, defaults).x));
}

static void a_sampled_monitor_costs_no_launch_and_no_wait(fixture *f)
{
    ritz_operator *A = csr_operator(f, grid(f->type, SIDE, 0));
    const matrix b = random_matrix(f->type, N, 2);
    ritz_profile_reset(f->ctx, false);
    const solution plain = solve(f, ritz_cg, A, b, defaults);
    const ritz_profile without = ritz_profile_read(f->ctx);

    diary d = {0};
    ritz_profile_reset(f->ctx, false);
    const solution s = solve(
        f, ritz_cg, A, b, (ritz_linsolve_options){.monitor = keep_diary, .monitor_user = &d, .sampled_monitor = true});
    EXPECT_EQUAL(ritz_profile_read(f->ctx).launches, without.launches);
    EXPECT_EQUAL(ritz_profile_read(f->ctx).waits, without.waits);
    EXPECT(same_bits(s.x, plain.x) && !d.went_backwards);
    EXPECT_AT_MOST(s.report.iterations, 10 * d.calls + 9);
}

static void a_monitor_can_cancel(fixture *f)
{
    const sparse a = chain(f->type, N);
    diary d = {.cancel_at = 5};
    const ritz_linsolve_options options = {.monitor = keep_diary, .monitor_user = &d};
    const solution s = solve(f, ritz_cg, csr_operator(f, a), random_matrix(f->type, N, 2), options);
    EXPECT_STATUS(s.report.status, RITZ_CANCELLED);
    EXPECT_EQUAL(d.calls, 5);
    expect_honest_solution(a, s);
}

static void a_memory_cap_splits_the_columns_and_changes_no_bits(fixture *f)
{
    const sparse a = grid(f->type, 50, 1);
    const matrix b = random_matrix(f->type, a.rows, 13);
    ritz_operator *A = csr_operator(f, a);
    const solution whole = solve(f, ritz_cg, A, b, defaults);

    const size_t blocks = 2 * (size_t)(b.rows * b.cols) * ritz_type_size(f->type);
    const size_t cap = ritz_profile_read(f->ctx).memory_in_use + blocks + ritz_cg_memory(A, f->type, 5, NULL);
    switch_context(f, (ritz_context_options){.max_memory = cap});
    diary d = {0};
    const ritz_linsolve_options options = {.monitor = keep_diary, .monitor_user = &d};
    const solution split = solve(f, ritz_cg, csr_operator(f, a), b, options);
    expect_solved(a, split);
    EXPECT(d.largest_count > 1 && d.largest_count < b.cols);
    EXPECT(same_bits(split.x, whole.x));
    EXPECT_EQUAL(split.report.iterations, whole.report.iterations);
    EXPECT_AT_MOST(ritz_profile_read(f->ctx).peak_memory, cap);
}

static void impossible_requests_are_refused(fixture *f)
{
    ritz_operator *A = csr_operator(f, chain(f->type, N));
    const ritz_block b = upload(f, random_matrix(f->type, N, 2)), x = new_block(f, f->type, N, 2);
    const ritz_block single = new_block(f, RITZ_F32, N, 2);
    EXPECT_REFUSED(ritz_cg(A, ritz_rows(b, 0, N - 1), x, NULL, NULL));
    EXPECT_REFUSED(ritz_cg(A, b, ritz_rows(x, 0, N - 1), NULL, NULL));
    EXPECT_REFUSED(ritz_cg(A, b, ritz_columns(x, 0, 1), NULL, NULL));
    EXPECT_REFUSED(ritz_cg(A, b, single, NULL, NULL));
    EXPECT_REFUSED(ritz_cg(A, single, new_block(f, RITZ_F32, N, 2), NULL, NULL));
    EXPECT_REFUSED(ritz_cg(csr_operator(f, no_entries(f->type, N, N + 1)), b, x, NULL, NULL));

    const ritz_linsolve_options wrong[] = {{.rtol = -1},
                                           {.rtol = NAN},
                                           {.max_iterations = -1},
                                           {.preconditioner = csr_operator(f, chain(f->type, N - 1))},
                                           {.preconditioner = csr_operator(f, chain(RITZ_F32, N))}};
    for (int64_t i = 0; i < COUNT(wrong); i++) {
        label("options %" PRId64, i);
        ritz_report report;
        EXPECT_REFUSED(ritz_cg(A, b, x, &wrong[i], &report));
        EXPECT_REFUSED(report.status);
    }
}

int main(void)
{
    const test tests[] = {
        TEST(any_number_of_columns_is_solved, ALL_TYPES),
        TEST(dense_systems_of_any_size_are_solved, ALL_TYPES),
        TEST(a_long_system_is_solved_in_views_without_options, ALL_TYPES),
        TEST(a_real_operator_solves_complex_systems, COMPLEX_TYPES),
        TEST(each_column_has_its_own_ending, ALL_TYPES),
        TEST(finished_columns_stop_costing_and_stay_finite, ALL_TYPES),
        TEST(a_column_gets_the_same_bits_alone_as_in_company, ALL_TYPES),
        TEST(no_columns_is_no_work, ONE_TYPE),
        TEST(jacobi_undoes_bad_scaling, ALL_TYPES),
        TEST(a_good_guess_saves_steps_and_an_exact_one_takes_none, ALL_TYPES),
        TEST(a_wild_guess_is_recovered_from, ALL_TYPES),
        TEST(the_units_of_b_do_not_matter, ALL_TYPES),
        TEST(the_units_of_a_do_not_matter, ALL_TYPES),
        TEST(a_tolerance_near_epsilon_is_met, ALL_TYPES),
        TEST(an_unreachable_tolerance_stagnates_at_a_good_answer, ALL_TYPES),
        TEST(an_indefinite_operator_or_preconditioner_is_named, ALL_TYPES),
        TEST(nan_in_b_or_the_guess_is_named, ALL_TYPES),
        TEST(a_broken_operator_or_preconditioner_ends_the_solve, ALL_TYPES),
        TEST(noise_above_the_tolerance_is_never_called_converged, ALL_TYPES),
        TEST(a_fixed_budget_gives_the_iterate_that_a_limit_does, ALL_TYPES),
        TEST(a_fixed_budget_stops_at_the_tolerance, ALL_TYPES),
        TEST(a_monitor_sees_every_iteration_and_changes_nothing, ALL_TYPES),
        TEST(a_sampled_monitor_costs_no_launch_and_no_wait, ALL_TYPES),
        TEST(a_monitor_can_cancel, ALL_TYPES),
        TEST(a_memory_cap_splits_the_columns_and_changes_no_bits, ALL_TYPES),
        TEST(impossible_requests_are_refused, DOUBLE_TYPES),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

/* Block conjugate gradients. */
#include "support/answers.h"
#include "support/models.h"

#include <stdlib.h>

enum { SIDE = 15, N = SIDE * SIDE };

static const ritz_linsolve_options defaults;

/* Far below the default, so that a direction lost to the root of epsilon would show. */
static ritz_linsolve_options tight(const fixture *f)
{
    return (ritz_linsolve_options){.rtol = f->eps < 1e-10 ? 1e-12 : 2e-5};
}

static solution solved(fixture *f, sparse a, matrix b, ritz_linsolve_options options)
{
    const solution s = solve(f, ritz_block_cg, csr_operator(f, a), converted(f->type, b), options);
    expect_solved(a, s);
    return s;
}

static int64_t cg_iterations(fixture *f, sparse a, matrix b, ritz_linsolve_options options)
{
    return solve(f, ritz_cg, csr_operator(f, a), converted(f->type, b), options).report.iterations;
}

static void any_number_of_columns_is_solved(fixture *f)
{
    static const int64_t widths[] = {0, 1, 2, 3, 5, 8, 9, 17, 32, 33, 70};
    const sparse a = grid(f->type, SIDE, 0);
    for (int64_t i = 0; i < COUNT(widths); i++) {
        label("%" PRId64 " columns", widths[i]);
        const solution s = solved(f, a, random_matrix(f->type, N, widths[i]), defaults);
        EXPECT_EQUAL(s.report.batches, ceil((double)widths[i] / RITZ_BLOCK_CG_WIDTH));
    }
}

static void a_long_system_is_solved_in_views_without_options(fixture *f)
{
    const sparse a = grid(f->type, 151, 4);
    const matrix b = random_matrix(f->type, a.rows, 11);
    const window in = upload_window(f, b, 1), out = upload_window(f, filled(f->type, a.rows, b.cols, NAN), 3);
    EXPECT_OK(ritz_block_cg(csr_operator(f, a), in.view, out.view, NULL, NULL));
    const matrix r = combination(1, b, -1, sparse_product(a, download_window(f, out)));
    EXPECT_AT_MOST(norm(r), (sqrt(f->eps) + 8 * f->eps) * norm(b));
}

static void a_shared_space_saves_iterations(fixture *f)
{
    const sparse a = grid(f->type, 2 * (int64_t)SIDE, 0);
    const matrix b = random_matrix(f->type, a.rows, 16);
    EXPECT_AT_MOST(2 * solved(f, a, b, defaults).report.iterations, cg_iterations(f, a, b, defaults));
    const matrix one = columns_of(b, 0, 1);
    EXPECT_AT_MOST(llabs(solved(f, a, one, defaults).report.iterations - cg_iterations(f, a, one, defaults)), 1);
}

static void equal_and_zero_columns_cost_no_products(fixture *f)
{
    const sparse a = grid(f->type, SIDE, 1);
    const matrix two = random_matrix(f->type, N, 2), mixing = filled(f->type, 2, 12, 0);
    for (int64_t j = 1; j < mixing.cols; j++) AT(mixing, j % 2, j) = j % 5 ? 1 << j : 0;
    const solution few = solved(f, a, two, tight(f)), many = solved(f, a, product(two, mixing), tight(f));
    EXPECT_AT_MOST(many.report.iterations, few.report.iterations + 1);
    EXPECT_AT_MOST(many.report.applications, 2 * many.report.iterations + 2 * mixing.cols);
    EXPECT_EQUAL(many.columns[0].iterations, 0);
    EXPECT_EQUAL(column_norm(many.x, 5), 0);
}

/* Singular values that fall evenly from 1 to below epsilon, and those of the powers of a variable. Rounding may
 * ask for a few more steps after the check, but a lost direction would take half as many again. */
static void nearly_dependent_columns_need_no_second_solve(fixture *f)
{
    const sparse a = grid(f->type, 2 * (int64_t)SIDE, 0.5);
    for (int seed = 0; seed < seeds(6); seed++) {
        label("seed %d", seed);
        const int64_t k = 2 + 5 * (int64_t)seed;
        matrix b = random_matrix(f->type, a.rows, k);
        for (int64_t j = 0; j < k; j++)
            for (int64_t i = 0; i < a.rows; i++)
                AT(b, i, j) = seed % 2 ? pow((double)i / (double)a.rows, (double)j)
                                       : AT(b, i, j) * pow(f->eps, (double)j / ((double)k - 0.5));
        if (seed % 2 == 0) b = product(b, random_orthonormal(f->type, k, k));
        const solution s = solved(f, a, b, tight(f));
        EXPECT_AT_MOST(s.report.iterations, 1.15 * (double)cg_iterations(f, a, b, tight(f)));
    }
}

/* With b, A b and A^2 b among the columns, the block loses rank at its first step; an eigenvector is done after it. */
static void columns_may_become_dependent(fixture *f)
{
    const sparse a = chain(f->type, 120);
    for (int seed = 0; seed < seeds(8); seed++) {
        label("seed %d", seed);
        const matrix b = random_matrix(f->type, a.rows, 4 + seed);
        for (int64_t j = 1; j < 3; j++) paste(sparse_product(a, columns_of(b, j - 1, 1)), b, 0, j);
        for (int64_t i = 0; i < a.rows; i++) AT(b, i, 3) = sin(M_PI * (double)((i + 1) * (seed + 20)) / 121);
        probe watch = {.inner = csr_operator(f, a), .watchful = true};
        const solution s = solve(f, ritz_block_cg, probe_operator(f, &watch), converted(f->type, b), defaults);
        expect_solved(a, s);
        EXPECT(!watch.saw_non_finite);
        /* At worst it is CG, after the few iterations that a restart for a lost direction throws away. */
        EXPECT_AT_MOST(s.report.iterations, 1.15 * (double)cg_iterations(f, a, b, defaults));
    }
}

static void more_columns_than_rows_take_one_step(fixture *f)
{
    for (int64_t n = 1; n <= 25; n += 4) {
        label("n = %" PRId64, n);
        EXPECT_EQUAL(solved(f, chain(f->type, n), random_matrix(f->type, n, n + 7), defaults).report.iterations, 1);
    }
}

static void units_do_not_matter(fixture *f)
{
    const double huge = f->eps < 1e-10 ? 0x1p400 : 0x1p50, units[] = {1 / huge, 1, huge};
    const matrix plain = random_matrix(f->type, N, 6), b = converted(f->type, plain);
    for (int64_t j = 0; j < b.cols; j++) paste(scaled(units[j % 3], columns_of(plain, j, 1)), b, 0, j);
    const int64_t iterations = solved(f, grid(f->type, SIDE, 0), plain, defaults).report.iterations;
    for (int64_t i = 0; i < COUNT(units); i++) {
        label("A times %g", units[i]);
        const sparse a = grid(f->type, SIDE, 0);
        for (entry *e = a.entries; e < a.entries + a.count; e++) e->value *= units[i];
        EXPECT_AT_MOST(solved(f, a, b, defaults).report.iterations, iterations + 1);
    }
}

static void jacobi_undoes_bad_scaling(fixture *f)
{
    const sparse a = grid(f->type, SIDE, 2);
    for (entry *e = a.entries; e < a.entries + a.count; e++) e->value *= 1 << (e->row % 5 + e->col % 5);
    const matrix b = random_matrix(f->type, N, 4);
    paste(columns_of(b, 0, 1), b, 0, 2);
    const ritz_linsolve_options helped = {.preconditioner = jacobi_of(csr_operator(f, a))};
    const int64_t iterations = solved(f, a, b, helped).report.iterations;
    EXPECT_AT_MOST(2 * iterations, solved(f, a, b, defaults).report.iterations);
    EXPECT_AT_MOST(iterations, cg_iterations(f, a, b, helped));
}

/* In the preconditioner's inner product one entry outweighs the rest, so any columns look alike. */
static void an_exact_preconditioner_takes_a_step_or_two(fixture *f)
{
    sparse a = no_entries(f->type, N, N);
    for (int64_t i = 0; i < N; i++) add_entry(&a, i, i, i == 3 ? 64 * f->eps : 1 + (double)i);
    const ritz_linsolve_options exact = {.preconditioner = jacobi_of(csr_operator(f, a))};
    EXPECT_AT_MOST(solved(f, a, random_matrix(f->type, N, 5), exact).report.iterations, 2);
}

static void a_shift_and_a_guess_are_taken(fixture *f)
{
    const sparse a = grid(f->type, SIDE, 0);
    ritz_operator *A = csr_operator(f, grid(f->type, SIDE, -2));
    const ritz_linsolve_options options = {.shift = {2, 0}};
    const solution cold = solve(f, ritz_block_cg, A, random_matrix(f->type, N, 4), options);
    const solution exact = solve_from(f, ritz_block_cg, A, cold.b, cold.x, options);
    const matrix guess = converted(f->type, cold.x);
    paste(random_matrix(f->type, N, 2), guess, 0, 1);
    const solution partly = solve_from(f, ritz_block_cg, A, cold.b, guess, options);
    expect_solved(a, cold);
    expect_solved(a, partly);
    EXPECT_EQUAL(exact.report.iterations, 0);
    EXPECT_EQUAL(partly.columns[3].iterations, 0);
    EXPECT(same_bits(columns_of(partly.x, 3, 1), columns_of(cold.x, 3, 1)));
}

static void mixed_precision_and_deflation_reach_full_accuracy(fixture *f)
{
    const sparse a = chain(f->type, 100);
    const matrix b = random_matrix(f->type, a.rows, 3), lowest = filled(f->type, a.rows, 50, 0);
    for (int64_t j = 0; j < lowest.cols; j++)
        for (int64_t i = 0; i < a.rows; i++) AT(lowest, i, j) = sin(M_PI * (double)((i + 1) * (j + 1)) / 101);
    solved(f, a, b, (ritz_linsolve_options){.rtol = 1e-11, .mixed_precision = true});
    const solution deflated = solved(f, a, b, (ritz_linsolve_options){.deflation = upload(f, lowest)});
    EXPECT(deflated.report.iterations < solved(f, a, b, defaults).report.iterations);
}

static void a_real_operator_solves_complex_systems(fixture *f)
{
    const sparse a = grid(ritz_type_real(f->type), SIDE, 0);
    probe p = {.inner = csr_operator(f, a)};
    ritz_operator *const kinds[] = {p.inner, dense_operator(f, to_dense(a)), probe_operator(f, &p)};
    const ritz_linsolve_options options = {.preconditioner = jacobi_of(p.inner)};
    for (int64_t i = 0; i < COUNT(kinds); i++)
        expect_solved(a, solve(f, ritz_block_cg, kinds[i], random_matrix(f->type, N, 5), options));
}

typedef enum spectrum { EVEN, CLUSTERED, REPEATED, GRADED, SINGULAR, INDEFINITE, SPECTRA } spectrum;

static double eigenvalue_of(spectrum kind, int64_t i, double eps)
{
    switch (kind) {
    case CLUSTERED: return (double)(1 + i % 3) * (1 + sqrt(eps) * random_real());
    case REPEATED: return (double)(1 + i % 4);
    case GRADED: return pow(eps, fabs(random_real()) / 3);
    case SINGULAR: return (double)i;
    case INDEFINITE: return (double)i - 2.5;
    default: return 1 + fabs(random_real()) * 99;
    }
}

static void random_systems_are_solved_or_say_why_not(fixture *f)
{
    for (int seed = 0; seed < seeds(20) * SPECTRA; seed++) {
        const spectrum kind = (spectrum)(seed % SPECTRA);
        const int64_t n = 1 + random_integer(0, seed / 2), k = random_integer(1, 20), rank = random_integer(1, k);
        label("seed %d: n = %" PRId64 ", %" PRId64 " columns of rank %" PRId64, seed, n, k, rank);
        const size_t mark = ownership_mark();
        const matrix d = filled(f->type, n, n, 0);
        for (int64_t i = 0; i < n; i++) AT(d, i, i) = eigenvalue_of(kind, i, f->eps);
        const matrix a = hermitian_part(similar_to(d, 1));
        const matrix b = product(random_matrix(f->type, n, rank), random_matrix(f->type, rank, k));
        ritz_operator *A = dense_operator(f, a);
        const ritz_linsolve_options options = {.preconditioner = kind < SINGULAR && seed % 5 < 2 ? jacobi_of(A) : NULL};
        const solution s = solve(f, ritz_block_cg, A, converted(f->type, b), options);
        (kind < SINGULAR ? expect_solved : expect_honest_solution)(to_sparse(a), s);
        release_since(mark);
    }
}

static void every_ending_has_its_name(fixture *f)
{
    const sparse a = grid(f->type, SIDE, 0), indefinite = grid(f->type, SIDE, -1);
    ritz_operator *A = csr_operator(f, a), *B = csr_operator(f, indefinite);
    const matrix b = random_matrix(f->type, N, 3);
    diary notes = {.cancel_at = 4};
    const struct {
        ritz_linsolve_options options;
        ritz_status status;
    } cases[] = {{{.max_iterations = 5}, RITZ_ITERATION_LIMIT},
                 {{.rtol = f->eps / 100}, RITZ_STAGNATED},
                 {{.preconditioner = B}, RITZ_INDEFINITE},
                 {{.monitor = keep_diary, .monitor_user = &notes}, RITZ_CANCELLED}};
    for (int64_t i = 0; i < COUNT(cases); i++) {
        label("case %" PRId64, i);
        const solution s = solve(f, ritz_block_cg, A, b, cases[i].options);
        EXPECT_STATUS(s.report.status, cases[i].status);
        expect_honest_solution(a, s);
    }
    EXPECT_EQUAL(notes.calls, 4);
    const solution s = solve(f, ritz_block_cg, B, b, defaults);
    EXPECT_STATUS(s.report.status, RITZ_INDEFINITE);
    expect_honest_solution(indefinite, s);
}

static void a_fixed_budget_reports_good_estimates(fixture *f)
{
    const sparse a = grid(f->type, SIDE, 0);
    ritz_operator *A = csr_operator(f, a), *const preconditioners[] = {NULL, csr_operator(f, chain(f->type, N))};
    for (int64_t i = 0; i < COUNT(preconditioners); i++) {
        const solution s = solve(
            f, ritz_block_cg, A, random_matrix(f->type, N, 5),
            (ritz_linsolve_options){.max_iterations = 6, .fixed_budget = true, .preconditioner = preconditioners[i]});
        EXPECT_OK(s.report.status);
        EXPECT_EQUAL(s.report.applications, 30);
        const matrix r = combination(1, s.b, -1, sparse_product(a, s.x));
        for (int64_t j = 0; j < r.cols; j++)
            EXPECT_AT_MOST(fabs(column_norm(r, j) / column_norm(s.b, j) - s.columns[j].residual), 100 * f->eps);
    }
}

static ritz_status status_of(fixture *f, ritz_operator *A, matrix b, ritz_linsolve_options options)
{
    return solve(f, ritz_block_cg, A, b, options).report.status;
}

static void s10_and_other_failures_are_named_and_leave_the_context_usable(fixture *f)
{
    const sparse a = chain(f->type, 80);
    ritz_operator *A = csr_operator(f, a);
    const matrix b = filled(f->type, 80, 2, 1);
    for (int64_t call = 1; call <= 6; call++) {
        probe nan = {.inner = A, .first_nan_call = call, .watchful = true}, watch = {.inner = A, .watchful = true};
        probe nan_M = nan, failing = {.inner = A, .first_failed_call = call};
        EXPECT_STATUS(status_of(f, probe_operator(f, &nan), b, defaults), RITZ_NOT_FINITE);
        const ritz_linsolve_options bad_M = {.preconditioner = probe_operator(f, &nan_M)};
        EXPECT_STATUS(status_of(f, probe_operator(f, &watch), b, bad_M), RITZ_NOT_FINITE);
        EXPECT_STATUS(status_of(f, probe_operator(f, &failing), b, defaults), RITZ_CALLBACK_FAILED);
        EXPECT_AT_MOST(nan.calls, 60);
        EXPECT(!nan.saw_non_finite && !nan_M.saw_non_finite && !watch.saw_non_finite);
    }
    solved(f, a, b, defaults);
    AT(b, 7, 1) = INFINITY;
    EXPECT_STATUS(status_of(f, A, b, defaults), RITZ_NOT_FINITE);
    EXPECT_REFUSED(status_of(f, csr_operator(f, drifting_chain(f->type, 80)), b, defaults));
}

static void s11_trivial_systems_are_solved(fixture *f)
{
    const matrix b = filled(f->type, 30, 2, 0);
    const solution s =
        solve_from(f, ritz_block_cg, csr_operator(f, chain(f->type, 30)), b, filled(f->type, 30, 2, 1), defaults);
    EXPECT_OK(s.report.status);
    EXPECT_EQUAL(norm(s.x), 0);
    AT(b, 2, 0) = AT(b, 2, 1) = 1;
    EXPECT_CLOSE(solved(f, multiple_of_identity(f->type, 30, 4), b, defaults).x, scaled(0.25, b), f->eps);
}

static void s12_a_singular_system_ends_finite_and_unconverged(fixture *f)
{
    const sparse a = ring(f->type, 25, 2, 1);
    for (int64_t k = 1; k <= 25; k += 2) {
        label("%" PRId64 " columns", k);
        const solution s = solve(f, ritz_block_cg, csr_operator(f, a), columns_of(identity(f->type, 25), 0, k),
                                 (ritz_linsolve_options){.rtol = 1e-10, .max_iterations = 200});
        expect_honest_solution(a, s);
        EXPECT_EQUAL(s.report.converged, 0);
        EXPECT_AT_MOST(0.2 - 8 * f->eps, s.columns[0].residual);
    }
}

static ritz_profile cold_profile(fixture *f, ritz_operator *A, int64_t cols, int64_t iterations)
{
    const int64_t n = ritz_operator_describe(A).rows;
    const ritz_block b = upload(f, random_matrix(f->type, n, cols)), x = new_block(f, f->type, n, cols);
    const ritz_linsolve_options options = {
        .rtol = f->eps, .max_iterations = iterations, .preconditioner = jacobi_of(A)};
    EXPECT_OK(ritz_trim(f->ctx));
    ritz_profile_reset(f->ctx, false);
    const size_t before = ritz_profile_read(f->ctx).memory_in_use;
    EXPECT_STATUS(ritz_block_cg(A, b, x, &options, NULL), RITZ_ITERATION_LIMIT);
    const ritz_profile profile = ritz_profile_read(f->ctx);
    EXPECT_AT_MOST(profile.peak_memory - before, ritz_block_cg_memory(A, f->type, cols, &options));
    return profile;
}

static void an_iteration_allocates_uploads_and_waits_for_nothing_at_any_width(fixture *f)
{
    ritz_operator *A = csr_operator(f, chain(f->type, 2000));
    const ritz_profile brief = cold_profile(f, A, 2, 30), lengthy = cold_profile(f, A, 2, 300);
    EXPECT(lengthy.launches > 5 * brief.launches);
    EXPECT_AT_MOST(lengthy.allocations, brief.allocations);
    EXPECT_AT_MOST(lengthy.waits, brief.waits);
    EXPECT_EQUAL(lengthy.bytes_to_device, 0);
    EXPECT_AT_MOST(cold_profile(f, A, 32, 30).launches, brief.launches);
}

static void a_repeated_solve_allocates_nothing_and_gives_the_same_bits(fixture *f)
{
    ritz_operator *A = csr_operator(f, grid(f->type, 50, 1));
    const solution first = solve(f, ritz_block_cg, A, random_matrix(f->type, 2500, 9), defaults);
    ritz_profile_reset(f->ctx, false);
    for (int i = 0; i < 4; i++) EXPECT(same_bits(solve(f, ritz_block_cg, A, first.b, defaults).x, first.x));
    EXPECT_EQUAL(ritz_profile_read(f->ctx).allocations, 0);
    EXPECT_EQUAL(ritz_profile_read(f->ctx).graph_replays > 0, f->is_gpu);
}

static void the_caps_split_the_columns(fixture *f)
{
    const sparse a = grid(f->type, 40, 1);
    const matrix b = random_matrix(f->type, a.rows, 12);
    switch_context(f, (ritz_context_options){.max_rhs = 5});
    ritz_operator *A = csr_operator(f, a);
    const size_t held = ritz_profile_read(f->ctx).memory_in_use + 2 * ritz_type_size(f->type) * 12 * (size_t)a.rows;
    const size_t for_two = ritz_block_cg_memory(A, f->type, 2, NULL);
    const solution by_count = solve(f, ritz_block_cg, A, b, defaults);
    expect_solved(a, by_count);
    EXPECT_EQUAL(by_count.report.batches, 3);

    switch_context(f, (ritz_context_options){.max_memory = held + 2 * for_two});
    const solution by_memory = solved(f, a, b, defaults);
    EXPECT(by_memory.report.batches > 1 && by_memory.report.batches <= 6);
}

int main(void)
{
    const test tests[] = {
        TEST(any_number_of_columns_is_solved, ALL_TYPES),
        TEST(a_long_system_is_solved_in_views_without_options, ALL_TYPES),
        TEST(a_shared_space_saves_iterations, ALL_TYPES),
        TEST(equal_and_zero_columns_cost_no_products, ALL_TYPES),
        TEST(nearly_dependent_columns_need_no_second_solve, ALL_TYPES),
        TEST(columns_may_become_dependent, ALL_TYPES),
        TEST(more_columns_than_rows_take_one_step, ALL_TYPES),
        TEST(units_do_not_matter, ALL_TYPES),
        TEST(jacobi_undoes_bad_scaling, ALL_TYPES),
        TEST(an_exact_preconditioner_takes_a_step_or_two, ALL_TYPES),
        TEST(a_shift_and_a_guess_are_taken, ALL_TYPES),
        TEST(mixed_precision_and_deflation_reach_full_accuracy, DOUBLE_TYPES),
        TEST(a_real_operator_solves_complex_systems, COMPLEX_TYPES),
        TEST(random_systems_are_solved_or_say_why_not, ALL_TYPES),
        TEST(every_ending_has_its_name, ALL_TYPES),
        TEST(a_fixed_budget_reports_good_estimates, ALL_TYPES),
        TEST(s10_and_other_failures_are_named_and_leave_the_context_usable, ALL_TYPES),
        TEST(s11_trivial_systems_are_solved, ALL_TYPES),
        TEST(s12_a_singular_system_ends_finite_and_unconverged, ALL_TYPES),
        TEST(an_iteration_allocates_uploads_and_waits_for_nothing_at_any_width, ALL_TYPES),
        TEST(a_repeated_solve_allocates_nothing_and_gives_the_same_bits, ALL_TYPES),
        TEST(the_caps_split_the_columns, ALL_TYPES),
    };
    return run_suite(EVERY_BUILD, tests, COUNT(tests));
}

/* Multi-shift conjugate gradients. */
#include "support/answers.h"
#include "support/models.h"

#include <stdlib.h>

enum { SIDE = 15, N = SIDE * SIDE };

static const ritz_linsolve_options defaults;

typedef struct shifts {
    const double *values;
    int64_t count;
} shifts;

#define SHIFTS(...) ((shifts){(const double[]){__VA_ARGS__}, COUNT(((const double[]){__VA_ARGS__}))})

static const double some_values[] = {0.5, 8, 0, 0.0625, 8, 100};
static const shifts some = {some_values, COUNT(some_values)};

/* x goes in full of NaN, in a view. */
static solution solve_shifted(fixture *f, ritz_operator *A, shifts by, matrix b, ritz_linsolve_options options)
{
    solution s = {.columns = options.columns = scratch(b.cols * by.count, sizeof *options.columns),
                  .b = b,
                  .x = filled(b.type, b.rows, b.cols * by.count, NAN),
                  .rtol = options.rtol > 0 ? options.rtol : sqrt(f->eps)};
    const size_t mark = ownership_mark();
    const window x = upload_window(f, s.x, 1);
    const ritz_status status = ritz_multishift_cg(A, by.values, by.count, upload(f, b), x.view, &options, &s.report);
    EXPECT_STATUS(status, s.report.status);
    paste(download_window(f, x), s.x, 0, 0);
    release_since(mark);
    return s;
}

/* x is finite, each residual reported is the true one, each system called converged is, and the report sums them up. */
static void expect_honest(sparse a, shifts by, solution s)
{
    EXPECT(ritz_status_has_answer(s.report.status));
    EXPECT(all_finite(s.x));
    const matrix products = sparse_product(a, s.x);
    const double eps = ritz_type_epsilon(s.b.type), norm_a = largest_row_sum(a);
    for (int64_t i = 0; i < s.x.cols; i++) {
        const ritz_column_report system = s.columns[i];
        const double shift = by.values[i % by.count];
        const matrix b = columns_of(s.b, i / by.count, 1), x = columns_of(s.x, i, 1);
        const double unit = norm(b) > 0 ? norm(b) : 1;
        const double residual =
            norm(combination(1, b, -1, combination(1, columns_of(products, i, 1), shift, x))) / unit;
        EXPECT_AT_MOST(fabs(system.residual - residual),
                       eps * ((norm_a + fabs(shift)) * norm(x) / unit + 16 * residual));
        if (system.status == RITZ_OK) EXPECT_AT_MOST(system.residual, s.rtol);
    }
    expect_report_sums_up(s.report, s.columns, s.x.cols);
}

static solution ended(fixture *f, sparse a, shifts by, matrix b, ritz_linsolve_options options, ritz_status status)
{
    const solution s = solve_shifted(f, csr_operator(f, a), by, b, options);
    EXPECT_STATUS(s.report.status, status);
    expect_honest(a, by, s);
    return s;
}

static solution solved(fixture *f, sparse a, shifts by, matrix b, ritz_linsolve_options options)
{
    return ended(f, a, by, b, options, RITZ_OK);
}

static void any_numbers_of_shifts_and_columns_are_solved(fixture *f)
{
    static const int64_t sizes[][2] = {{0, 2}, {2, 0}, {1, 1}, {1, 5}, {7, 1}, {3, 19}, {70, 2}};
    double values[70];
    for (int64_t s = 0; s < COUNT(values); s++) values[s] = pow(100, random_real()) - 0.03125;
    for (int64_t i = 0; i < COUNT(sizes); i++) {
        label("%" PRId64 " shifts, %" PRId64 " columns", sizes[i][0], sizes[i][1]);
        solved(f, grid(f->type, SIDE, 0), (shifts){values, sizes[i][0]}, random_matrix(f->type, N, sizes[i][1]),
               defaults);
    }
    solved(f, grid(f->type, 151, 4), SHIFTS(1, 0), random_matrix(f->type, (int64_t)151 * 151, 2), defaults);
}

static void each_shift_takes_the_iterations_of_its_own_cg_and_all_share_the_products(fixture *f)
{
    const sparse a = grid(f->type, SIDE, 0);
    ritz_linsolve_options options = {.rtol = cbrt(f->eps)};
    const solution s = solved(f, a, some, random_matrix(f->type, N, 1), options);
    for (int64_t i = 0; i < some.count; i++) {
        options.shift.re = some.values[i];
        const solution alone = solve(f, ritz_cg, csr_operator(f, a), s.b, options);
        EXPECT_AT_MOST(llabs(s.columns[i].iterations - alone.report.iterations), 1);
    }
    EXPECT_EQUAL(s.report.applications, s.report.iterations + some.count);
    EXPECT(same_bits(columns_of(s.x, 1, 1), columns_of(s.x, 4, 1)));
}

static void the_options_shift_is_added_to_each(fixture *f)
{
    const sparse a = grid(f->type, SIDE, 0);
    const solution s = solved(f, a, SHIFTS(3, 1), random_matrix(f->type, N, 2), defaults);
    const ritz_linsolve_options options = {.shift = {2, 0}};
    EXPECT(same_bits(solve_shifted(f, csr_operator(f, a), SHIFTS(1, -1), s.b, options).x, s.x));
}

/* Kept going, zeta would underflow within a few steps of the hundreds that the seed takes. */
static void a_huge_shift_is_dropped_after_one_step_in_any_units(fixture *f)
{
    const double huge = f->eps < 1e-10 ? 0x1p300 : 0x1p40, units[] = {1 / huge, 1, huge};
    const matrix plain = random_matrix(f->type, 150, 1);
    int64_t iterations = 0;
    for (int64_t i = 0; i < 9; i++) {
        const double of_a = units[i % 3], of_b = units[i / 3];
        label("A times %g, b times %g", of_a, of_b);
        const sparse a = chain(f->type, 150);
        for (entry *e = a.entries; e < a.entries + a.count; e++) e->value *= of_a;
        const matrix b = converted(f->type, scaled(of_b, plain));
        const solution s = solved(f, a, SHIFTS(huge / 1024 * of_a, of_a / 256, of_a), b, defaults);
        EXPECT_EQUAL(s.columns[0].iterations, 1);
        if (i > 0) EXPECT_EQUAL(s.report.iterations, iterations);
        iterations = s.report.iterations;
    }
}

/* The callback's noise makes the recurrence drift from the true residual. It is gone once the check has come. */
static int calm_down(void *user, const ritz_progress *progress)
{
    if (progress->iteration == 3) ((probe *)user)->noise = 0;
    return 0;
}

static void a_shift_that_fails_its_check_is_refined(fixture *f)
{
    const sparse a = grid(f->type, SIDE, 1);
    probe noisy = {.inner = csr_operator(f, a), .noise = 4 * sqrt(f->eps)};
    const matrix b = random_matrix(f->type, N, 4);
    paste(filled(f->type, N, 1, 0), b, 0, 2);
    const shifts by = SHIFTS(1, 0, 1e12);
    const solution s = solve_shifted(f, probe_operator(f, &noisy), by, b,
                                     (ritz_linsolve_options){.monitor = calm_down, .monitor_user = &noisy});
    EXPECT_OK(s.report.status);
    expect_honest(a, by, s);
    EXPECT_EQUAL(s.report.restarts, 1);
    EXPECT_EQUAL(s.columns[2].iterations, 1);
}

static void an_indefinite_shift_spoils_no_other(fixture *f)
{
    const solution s =
        ended(f, grid(f->type, SIDE, 0), SHIFTS(0, -3, 5, -2), random_matrix(f->type, N, 2), defaults, RITZ_INDEFINITE);
    for (int64_t i = 0; i < s.x.cols; i++) EXPECT_EQUAL(s.columns[i].status, i % 2 ? RITZ_INDEFINITE : RITZ_OK);
}

static void every_ending_has_its_name(fixture *f)
{
    const sparse a = grid(f->type, SIDE, 0);
    const matrix b = random_matrix(f->type, N, 3);
    const solution limited = ended(f, a, some, b, (ritz_linsolve_options){.max_iterations = 7}, RITZ_ITERATION_LIMIT);
    EXPECT_EQUAL(limited.report.iterations, 7);
    EXPECT_EQUAL(limited.columns[5].status, RITZ_OK);
    ended(f, a, some, b, (ritz_linsolve_options){.rtol = f->eps / 100}, RITZ_STAGNATED);

    diary notes = {.cancel_at = 4};
    ended(f, a, some, b, (ritz_linsolve_options){.monitor = keep_diary, .monitor_user = &notes}, RITZ_CANCELLED);
    EXPECT_EQUAL(notes.calls, 4);
    notes = (diary){0};
    const solution watched =
        solved(f, a, some, b, (ritz_linsolve_options){.monitor = keep_diary, .monitor_user = &notes});
    EXPECT_EQUAL(notes.calls, watched.report.iterations);
    EXPECT_EQUAL(notes.last_count, b.cols);
    EXPECT_AT_MOST(notes.last_residual, watched.rtol);
}

static void a_fixed_budget_skips_the_check_and_reports_good_estimates(fixture *f)
{
    ritz_operator *A = csr_operator(f, grid(f->type, SIDE, 0));
    const matrix b = random_matrix(f->type, N, 2);
    const solution checked = solve_shifted(f, A, some, b, (ritz_linsolve_options){.max_iterations = 6});
    const solution s = solve_shifted(f, A, some, b, (ritz_linsolve_options){.max_iterations = 6, .fixed_budget = true});
    EXPECT_OK(s.report.status);
    EXPECT_EQUAL(s.report.applications, 12);
    EXPECT(same_bits(s.x, checked.x));
    for (int64_t i = 0; i < s.x.cols; i++)
        EXPECT_AT_MOST(fabs(s.columns[i].residual - checked.columns[i].residual), 100 * f->eps);
}

/* Clustered, repeated or graded eigenvalues from 0 up, and shifts on both sides of it. */
static void random_systems_are_solved_or_say_why_not(fixture *f)
{
    for (int seed = 0; seed < seeds(60); seed++) {
        label("seed %d", seed);
        const size_t mark = ownership_mark();
        const int64_t n = 1 + random_integer(0, seed);
        const matrix d = filled(f->type, n, n, 0);
        for (int64_t i = 1; i < n; i++)
            AT(d, i, i) =
                seed % 3 ? (double)(i % 4) + (seed % 3 - 1) * 1e-3 * fabs(random_real()) : pow(0.8, (double)i);
        const matrix a = hermitian_part(similar_to(d, 1));
        double values[5];
        for (int64_t s = 0; s < COUNT(values); s++) values[s] = pow(100, random_real());
        if (seed % 4 == 0) values[seed % 5] = seed % 8 ? -0.5 : 0;

        const shifts by = {values, COUNT(values)};
        const solution s =
            solve_shifted(f, dense_operator(f, a), by, random_matrix(f->type, n, 1 + seed % 5), defaults);
        expect_honest(to_sparse(a), by, s);
        for (int64_t i = 0; i < s.x.cols; i++)
            if (values[i % by.count] > 0) EXPECT_EQUAL(s.columns[i].status, RITZ_OK);
        release_since(mark);
    }
}

static void a_real_callback_solves_complex_systems(fixture *f)
{
    const sparse a = grid(ritz_type_real(f->type), SIDE, 0);
    probe p = {.inner = csr_operator(f, a)};
    const solution s = solve_shifted(f, probe_operator(f, &p), SHIFTS(2, 1), random_matrix(f->type, N, 3), defaults);
    EXPECT_OK(s.report.status);
    expect_honest(a, SHIFTS(2, 1), s);
}

static void s10_and_other_failures_are_named_and_leave_the_context_usable(fixture *f)
{
    const sparse a = chain(f->type, 80);
    const matrix b = filled(f->type, 80, 2, 1);
    probe nan = {.inner = csr_operator(f, a), .first_nan_call = 6, .watchful = true};
    probe failing = {.inner = nan.inner, .first_failed_call = 6};
    ritz_operator *gives_nan = probe_operator(f, &nan), *fails = probe_operator(f, &failing);
    const size_t held = ritz_profile_read(f->ctx).memory_in_use;
    EXPECT_STATUS(solve_shifted(f, gives_nan, some, b, defaults).report.status, RITZ_NOT_FINITE);
    EXPECT_AT_MOST(nan.calls, 60);
    EXPECT(!nan.saw_non_finite);
    EXPECT_STATUS(solve_shifted(f, fails, some, b, defaults).report.status, RITZ_CALLBACK_FAILED);

    /* The seed is indefinite at once, so this failure comes while the other shift is refined. */
    failing.first_failed_call = failing.calls + 10;
    EXPECT_STATUS(solve_shifted(f, fails, SHIFTS(-9, 0), b, defaults).report.status, RITZ_CALLBACK_FAILED);
    EXPECT_EQUAL(ritz_profile_read(f->ctx).memory_in_use, held);
    solved(f, a, SHIFTS(1, 2), b, defaults);
    AT(b, 7, 1) = NAN;
    EXPECT_STATUS(solve_shifted(f, nan.inner, some, b, defaults).report.status, RITZ_NOT_FINITE);
}

static void s11_trivial_systems_are_solved(fixture *f)
{
    const matrix b = filled(f->type, 30, 1, 0);
    EXPECT_EQUAL(norm(solved(f, chain(f->type, 30), some, b, defaults).x), 0);
    AT(b, 2, 0) = 1;
    const solution s = solved(f, multiple_of_identity(f->type, 30, 4), some, b, defaults);
    for (int64_t i = 0; i < some.count; i++)
        EXPECT_CLOSE(columns_of(s.x, i, 1), scaled(1 / (4 + some.values[i]), b), f->eps);
}

static void s12_a_singular_shift_ends_finite_and_unconverged(fixture *f)
{
    const sparse a = ring(f->type, 25, 2, 1);
    const shifts by = SHIFTS(0, 0.125);
    const ritz_linsolve_options options = {.rtol = fmax(1e-10, 100 * f->eps), .max_iterations = 200};
    const solution s = solve_shifted(f, csr_operator(f, a), by, columns_of(identity(f->type, 25), 0, 1), options);
    expect_honest(a, by, s);
    EXPECT(s.columns[0].status != RITZ_OK && s.columns[1].status == RITZ_OK);
    EXPECT_AT_MOST(0.2 - 8 * f->eps, s.columns[0].residual);
}

static void bad_input_is_refused(fixture *f)
{
    ritz_operator *A = csr_operator(f, chain(f->type, N));
    const ritz_block b = new_block(f, f->type, N, 2), x = new_block(f, f->type, N, 4);
    const double two[] = {0, 1};
    const ritz_linsolve_options unfit[] = {{.preconditioner = A}, {.initial_guess = true}, {.mixed_precision = true},
                                           {.deflation = b},      {.shift = {0, 1}},       {.shift = {NAN, 0}},
                                           {.damping = 1},        {.flexible = true},      {.rtol = -1}};
    for (int64_t i = 0; i < COUNT(unfit); i++) EXPECT_REFUSED(ritz_multishift_cg(A, two, 2, b, x, &unfit[i], NULL));
    EXPECT_REFUSED(ritz_multishift_cg(A, (const double[]){0, INFINITY}, 2, b, x, NULL, NULL));
    EXPECT_REFUSED(ritz_multishift_cg(A, NULL, 2, b, x, NULL, NULL));
    EXPECT_REFUSED(ritz_multishift_cg(A, two, -2, b, x, NULL, NULL));
    EXPECT_REFUSED(ritz_multishift_cg(A, two, INT64_MAX, b, x, NULL, NULL));
    EXPECT_REFUSED(ritz_multishift_cg(A, two, 1, b, x, NULL, NULL));
    EXPECT_REFUSED(ritz_multishift_cg(A, two, 2, ritz_columns(x, 2, 2), x, NULL, NULL));
    EXPECT_REFUSED(ritz_multishift_cg(csr_operator(f, drifting_chain(f->type, N)), two, 2, b, x, NULL, NULL));
    EXPECT_EQUAL(ritz_multishift_cg(NULL, two, 2, b, x, NULL, NULL), RITZ_INVALID_ARGUMENT);
    EXPECT_OK(ritz_multishift_cg(A, two, 2, b, x, NULL, NULL));
}

static ritz_profile cold_profile(fixture *f, ritz_operator *A, int64_t count, int64_t cols, int64_t iterations)
{
    const int64_t n = ritz_operator_describe(A).rows;
    const ritz_block b = upload(f, random_matrix(f->type, n, cols)), x = new_block(f, f->type, n, cols * count);
    const double *zeros = scratch(count, sizeof *zeros);
    const ritz_linsolve_options options = {.max_iterations = iterations};
    EXPECT_OK(ritz_trim(f->ctx));
    ritz_profile_reset(f->ctx, false);
    const size_t before = ritz_profile_read(f->ctx).memory_in_use;
    EXPECT_STATUS(ritz_multishift_cg(A, zeros, count, b, x, &options, NULL), RITZ_ITERATION_LIMIT);
    const ritz_profile profile = ritz_profile_read(f->ctx);
    EXPECT_AT_MOST(profile.peak_memory - before, ritz_multishift_cg_memory(A, count, f->type, cols, &options));
    return profile;
}

static void an_iteration_allocates_uploads_and_waits_for_nothing_at_any_width(fixture *f)
{
    ritz_operator *A = csr_operator(f, chain(f->type, 1000));
    const ritz_profile brief = cold_profile(f, A, 2, 1, 40), lengthy = cold_profile(f, A, 2, 1, 400);
    EXPECT(lengthy.launches > 5 * brief.launches);
    EXPECT_AT_MOST(lengthy.allocations, brief.allocations);
    EXPECT_AT_MOST(lengthy.waits, brief.waits);
    EXPECT_AT_MOST(lengthy.bytes_to_device, brief.bytes_to_device);
    EXPECT_AT_MOST(cold_profile(f, A, 12, 9, 40).launches, brief.launches + 40); /* at most a record each */
}

static void a_repeated_solve_allocates_nothing_and_gives_the_same_bits(fixture *f)
{
    ritz_operator *A = csr_operator(f, grid(f->type, 40, 0));
    const solution first = solve_shifted(f, A, some, random_matrix(f->type, 1600, 2), defaults);
    ritz_profile_reset(f->ctx, false);
    for (int i = 0; i < 4; i++) EXPECT(same_bits(solve_shifted(f, A, some, first.b, defaults).x, first.x));
    EXPECT_EQUAL(ritz_profile_read(f->ctx).allocations, 0);
    EXPECT_EQUAL(ritz_profile_read(f->ctx).graph_replays > 0, f->is_gpu);
}

/* The tolerance is so tight that some systems are refined. */
static void any_split_of_the_columns_gives_the_same_bits(fixture *f)
{
    const sparse a = grid(f->type, SIDE, 0);
    const ritz_linsolve_options options = {.rtol = 12 * f->eps};
    const solution whole = solve_shifted(f, csr_operator(f, a), some, random_matrix(f->type, N, 7), options);
    EXPECT(whole.report.restarts > 0);
    for (int64_t cap = 1; cap <= 3; cap += 2) {
        switch_context(f, (ritz_context_options){.max_rhs = cap});
        const solution split = solve_shifted(f, csr_operator(f, a), some, whole.b, options);
        EXPECT_EQUAL(split.report.batches, ceil(7 / (double)cap));
        EXPECT(same_bits(split.x, whole.x));
    }
}

static void the_cap_on_memory_splits_the_columns_and_then_the_shifts(fixture *f)
{
    const sparse a = grid(f->type, 64, 4);
    const matrix b = random_matrix(f->type, a.rows, 3);
    const struct {
        int64_t vectors, batches;
    } rooms[] = {{20, 2}, {12, 3}, {6, 6}, {2, 0}};
    for (int64_t i = 0; i < COUNT(rooms); i++) {
        label("room for %" PRId64 " vectors", rooms[i].vectors);
        switch_context(f, (ritz_context_options){0});
        const size_t mark = ownership_mark();
        csr_operator(f, a), upload(f, b), upload_window(f, filled(f->type, a.rows, 3 * some.count, 0), 1);
        const size_t held = ritz_profile_read(f->ctx).memory_in_use;
        release_since(mark);
        const size_t room = (size_t)(rooms[i].vectors * a.rows) * ritz_type_size(f->type);
        switch_context(f, (ritz_context_options){.max_memory = held + room});
        const solution s = solve_shifted(f, csr_operator(f, a), some, b, defaults);
        EXPECT_STATUS(s.report.status, rooms[i].batches ? RITZ_OK : RITZ_OUT_OF_MEMORY);
        EXPECT_EQUAL(s.report.batches, rooms[i].batches);
        if (rooms[i].batches) expect_honest(a, some, s);
    }
}

int main(void)
{
    const test tests[] = {
        TEST(any_numbers_of_shifts_and_columns_are_solved, ALL_TYPES),
        TEST(each_shift_takes_the_iterations_of_its_own_cg_and_all_share_the_products, ALL_TYPES),
        TEST(the_options_shift_is_added_to_each, ALL_TYPES),
        TEST(a_huge_shift_is_dropped_after_one_step_in_any_units, ALL_TYPES),
        TEST(a_shift_that_fails_its_check_is_refined, ALL_TYPES),
        TEST(an_indefinite_shift_spoils_no_other, ALL_TYPES),
        TEST(every_ending_has_its_name, ALL_TYPES),
        TEST(a_fixed_budget_skips_the_check_and_reports_good_estimates, ALL_TYPES),
        TEST(random_systems_are_solved_or_say_why_not, ALL_TYPES),
        TEST(a_real_callback_solves_complex_systems, COMPLEX_TYPES),
        TEST(s10_and_other_failures_are_named_and_leave_the_context_usable, ALL_TYPES),
        TEST(s11_trivial_systems_are_solved, ALL_TYPES),
        TEST(s12_a_singular_shift_ends_finite_and_unconverged, ALL_TYPES),
        TEST(bad_input_is_refused, ALL_TYPES),
        TEST(an_iteration_allocates_uploads_and_waits_for_nothing_at_any_width, ALL_TYPES),
        TEST(a_repeated_solve_allocates_nothing_and_gives_the_same_bits, ALL_TYPES),
        TEST(any_split_of_the_columns_gives_the_same_bits, ALL_TYPES),
        TEST(the_cap_on_memory_splits_the_columns_and_then_the_shifts, ALL_TYPES),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

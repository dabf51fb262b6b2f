/* How ritz_eigsolve starts, ends and reports. Each test that can runs both Lanczos and Krylov-Schur. */
#include "support/answers.h"
#include "support/models.h"

enum { N = 150 };

/* Defines a test whose body runs for a Hermitian and for a general problem p, each of which needs restarts. */
#define FOR_BOTH_METHODS(fact)                                        \
    static void fact##_for(fixture *, eigenproblem);                  \
    static void fact(fixture *f)                                      \
    {                                                                 \
        label("Lanczos");                                             \
        fact##_for(f, sparse_problem(f, chain(f->type, N)));          \
        label("Krylov-Schur");                                        \
        fact##_for(f, sparse_problem(f, drifting_chain(f->type, N))); \
    }                                                                 \
    static void fact##_for(fixture *f, eigenproblem p)

FOR_BOTH_METHODS(values_alone_may_be_asked_for)
{
    ritz_complex values[2];
    ritz_eigenpairs pairs = {.values = values};
    EXPECT_OK(ritz_eigsolve(p.A, 2, &pairs, NULL, NULL));
    EXPECT_EQUAL(pairs.count, 2);

    const eigenpairs e = find_pairs(f, p.A, 2, (ritz_eigsolve_options){0});
    expect_converged_pairs(p, e);
    EXPECT_CLOSE(unpacked(RITZ_C128, 2, 1, values), e.values, residual_goal(p, e, 1));
}

FOR_BOTH_METHODS(vectors_may_go_into_a_view)
{
    const eigenpairs e = find_pairs(f, p.A, 3, (ritz_eigsolve_options){0});
    const window vectors = upload_window(f, filled(e.vectors.type, N, 3, NAN), 1);
    ritz_complex values[3];
    EXPECT_OK(ritz_eigsolve(p.A, 3, &(ritz_eigenpairs){.values = values, .vectors = vectors.view}, NULL, NULL));
    paste(download_window(f, vectors), e.vectors, 0, 0);
    expect_converged_pairs(p, e);
}

FOR_BOTH_METHODS(the_report_counts_the_operators_work)
{
    probe counter = {.inner = p.A};
    const eigenpairs e = find_pairs(f, probe_operator(f, &counter), 2, (ritz_eigsolve_options){.basis_size = 20});
    expect_converged_pairs(p, e);
    EXPECT(e.report.restarts > 0 && e.report.iterations > e.report.restarts);
    EXPECT_AT_MOST(e.report.iterations + 2, e.report.applications);
    EXPECT_AT_MOST(e.report.applications, counter.columns);
}

FOR_BOTH_METHODS(a_looser_tolerance_takes_fewer_steps)
{
    const eigenpairs loose = find_pairs(f, p.A, 1, (ritz_eigsolve_options){.which = RITZ_LARGEST, .rtol = 1e-2});
    const eigenpairs tight = find_pairs(f, p.A, 1, (ritz_eigsolve_options){.which = RITZ_LARGEST});
    expect_converged_pairs(p, loose);
    expect_converged_pairs(p, tight);
    EXPECT(loose.report.iterations < tight.report.iterations);
}

FOR_BOTH_METHODS(another_seed_takes_another_path)
{
    const eigenpairs first = find_pairs(f, p.A, 1, (ritz_eigsolve_options){.seed = 1, .max_iterations = 5});
    const eigenpairs second = find_pairs(f, p.A, 1, (ritz_eigsolve_options){.seed = 2, .max_iterations = 5});
    EXPECT(first.count == 1 && second.count == 1);
    EXPECT(!same_bits(first.vectors, second.vectors));
}

static void convergence_is_noticed_before_the_basis_is_full(fixture *f)
{
    sparse a = chain(f->type, N);
    add_entry(&a, 0, 0, 100);
    const eigenproblem p = sparse_problem(f, a);
    for (int hermitian = 0; hermitian < 2; hermitian++) {
        label("hermitian %d", hermitian);
        EXPECT_OK(ritz_operator_set_hermitian(p.A, hermitian));
        const eigenpairs e = find_pairs(f, p.A, 1, (ritz_eigsolve_options){.which = RITZ_LARGEST, .basis_size = 100});
        expect_converged_pairs(p, e);
        EXPECT_AT_MOST(e.report.iterations, 50);
    }
}

FOR_BOTH_METHODS(the_iteration_limit_returns_true_residuals)
{
    static const int64_t limits[] = {1, 2, 3, 12, 13, 25};
    for (int64_t i = 0; i < COUNT(limits); i++) {
        const eigenpairs e =
            find_pairs(f, p.A, 3, (ritz_eigsolve_options){.max_iterations = limits[i], .basis_size = 12});
        EXPECT_STATUS(e.report.status, RITZ_ITERATION_LIMIT);
        EXPECT_EQUAL(e.report.iterations, limits[i]);
        EXPECT_EQUAL(e.count, limits[i] < 3 ? limits[i] : 3);
        EXPECT_EQUAL(e.report.converged, 0);
        expect_honest_pairs(p, e);
    }
}

/* Up to rounding, the recurrence's estimate is the true residual. */
FOR_BOTH_METHODS(a_fixed_budget_spends_no_more_and_succeeds)
{
    probe counter = {.inner = p.A};
    const ritz_eigsolve_options options = {.max_iterations = 7, .fixed_budget = true};
    const eigenpairs e = find_pairs(f, probe_operator(f, &counter), 1, options);
    EXPECT_OK(e.report.status);
    EXPECT(e.count == 1 && e.report.iterations == 7 && e.report.applications == 7);
    EXPECT_EQUAL(counter.columns, 7);
    const double residual = norm(combination(1, product(p.a, e.vectors), -AT(e.values, 0, 0), e.vectors));
    EXPECT_AT_MOST(fabs(e.residuals[0] - residual), 64 * f->eps * p.norm);
}

static void a_fixed_budget_stops_early_from_a_good_start(fixture *f)
{
    const eigenproblem p = sparse_problem(f, grid(f->type, 12, 1));
    const eigenpairs exact = find_pairs(f, p.A, 1, (ritz_eigsolve_options){0});
    const ritz_eigsolve_options options = {
        .rtol = sqrt(f->eps), .max_iterations = 100, .start = upload(f, exact.vectors), .fixed_budget = true};
    const eigenpairs e = find_pairs(f, p.A, 1, options);
    EXPECT_OK(e.report.status);
    EXPECT_AT_MOST(e.report.iterations, 20);
    EXPECT_CLOSE(e.values, exact.values, residual_goal(p, exact, 0));
}

FOR_BOTH_METHODS(a_start_of_any_length_is_used_and_left_alone)
{
    const matrix direction = random_matrix(f->type, N, 1);
    const double lengths[] = {1, 0x1p-90, 0x1p90};
    matrix values[COUNT(lengths)];
    for (int i = 0; i < COUNT(lengths); i++) {
        const matrix start = converted(f->type, scaled(lengths[i], direction));
        const window w = upload_window(f, start, 1);
        const ritz_eigsolve_options options = {.max_iterations = 5, .start = w.view, .seed = (uint64_t)i};
        values[i] = find_pairs(f, p.A, 1, options).values;
        EXPECT_CLOSE(values[i], values[0], 64 * f->eps * p.norm);
        EXPECT(same_bits(download_window(f, w), start));
    }
}

FOR_BOTH_METHODS(a_monitor_sees_progress_and_changes_nothing)
{
    diary d = {0};
    const eigenpairs watched =
        find_pairs(f, p.A, 2, (ritz_eigsolve_options){.monitor = keep_diary, .monitor_user = &d});
    expect_converged_pairs(p, watched);
    EXPECT(d.calls > 1 && !d.went_backwards && d.largest_count >= 2);
    EXPECT_AT_MOST(d.last_iteration, watched.report.iterations);
    EXPECT(same_bits(watched.vectors, find_pairs(f, p.A, 2, (ritz_eigsolve_options){0}).vectors));
}

FOR_BOTH_METHODS(a_monitor_can_cancel)
{
    for (int64_t call = 1; call <= 2; call++) {
        diary d = {.cancel_at = call};
        const ritz_eigsolve_options options = {.basis_size = 16, .monitor = keep_diary, .monitor_user = &d};
        const eigenpairs e = find_pairs(f, p.A, 2, options);
        EXPECT_STATUS(e.report.status, RITZ_CANCELLED);
        EXPECT_EQUAL(d.calls, call);
        EXPECT_EQUAL(e.count, 2);
        expect_honest_pairs(p, e);
    }
}

FOR_BOTH_METHODS(a_callback_that_fails_at_any_point_ends_the_solve)
{
    probe faulty = {.inner = p.A};
    ritz_operator *A = probe_operator(f, &faulty);
    const ritz_eigsolve_options options = {.which = RITZ_LARGEST, .rtol = 1e-3, .basis_size = 20};
    expect_converged_pairs(p, find_pairs(f, A, 2, options));

    const int64_t moments[] = {1, 2, 21, faulty.calls / 2, faulty.calls};
    for (int64_t i = 0; i < COUNT(moments); i++) {
        faulty.calls = 0;
        faulty.first_failed_call = moments[i];
        EXPECT_STATUS(find_pairs(f, A, 2, options).report.status, RITZ_CALLBACK_FAILED);
        EXPECT_EQUAL(faulty.calls, moments[i]);
    }
}

FOR_BOTH_METHODS(noise_above_the_tolerance_is_never_called_converged)
{
    probe noisy = {.inner = p.A, .noise = sqrt(f->eps)};
    const ritz_eigsolve_options options = {.which = RITZ_LARGEST, .max_iterations = 1000};
    const ritz_status status = find_pairs(f, probe_operator(f, &noisy), 2, options).report.status;
    EXPECT(status == RITZ_STAGNATED || status == RITZ_ITERATION_LIMIT);
}

static void an_operator_wrongly_called_hermitian_gets_an_honest_report(fixture *f)
{
    const matrix h = hermitian_part(random_matrix(f->type, 100, 100)), g = random_matrix(f->type, 100, 100);
    const double asymmetries[] = {1, 1e-3, 1000 * f->eps};
    for (int64_t i = 0; i < COUNT(asymmetries); i++) {
        label("asymmetry %g", asymmetries[i]);
        const eigenproblem p = dense_problem(f, converted(f->type, combination(1, h, asymmetries[i], g)));
        probe liar = {.inner = p.A};
        ritz_operator *A = probe_operator(f, &liar);
        EXPECT_OK(ritz_operator_set_hermitian(A, true));
        expect_honest_pairs(p, find_pairs(f, A, 3, (ritz_eigsolve_options){.max_iterations = 1000}));
    }
}

/* Each breaks down at once or soon, which is where a division by zero would come from. */
static void a_callback_sees_only_finite_input(fixture *f)
{
    const sparse matrices[] = {no_entries(f->type, 40, 40), multiple_of_identity(f->type, 40, 2.5),
                               ring(f->type, 12, 2, 1), chain(f->type, 2)};
    for (int64_t i = 0; i < 2 * COUNT(matrices); i++) {
        label("matrix %" PRId64 ", hermitian %" PRId64, i / 2, i % 2);
        const eigenproblem p = sparse_problem(f, matrices[i / 2]);
        EXPECT_OK(ritz_operator_set_hermitian(p.A, i % 2));
        probe watch = {.inner = p.A, .watchful = true};
        const ritz_eigsolve_options options = {.start = upload(f, filled(f->type, p.a.rows, 1, 1))};
        expect_converged_pairs(p, find_pairs(f, probe_operator(f, &watch), 2, options));
        EXPECT(!watch.saw_non_finite);
    }
}

/* The values, from the right: 4, then 3 +- i, then 2 +- 2i, and the rest in [0, 1). */
static void a_conjugate_pair_is_returned_whole_if_there_is_room(fixture *f)
{
    const matrix d = filled(f->type, 60, 60, 0);
    for (int64_t i = 0; i < d.rows; i++) AT(d, i, i) = (double)i / 60;
    paste(unpacked(RITZ_F64, 1, 1, (const double[]){4}), d, 0, 0);
    paste(unpacked(RITZ_F64, 2, 2, (const double[]){3, 1, -1, 3}), d, 1, 1);
    paste(unpacked(RITZ_F64, 2, 2, (const double[]){2, 2, -2, 2}), d, 3, 3);
    const eigenproblem p = dense_problem(f, similar_to(d, 2));

    for (int64_t k = 1; k <= 5; k++)
        for (int64_t room = k; room <= k + 2; room++) {
            label("k = %" PRId64 ", room %" PRId64, k, room);
            const eigenpairs e = find_pairs_with_room(f, p.A, k, room, (ritz_eigsolve_options){.which = RITZ_LARGEST});
            expect_converged_pairs(p, e);
            EXPECT_EQUAL(e.count, k % 2 == 0 && room > k ? k + 1 : k);
            EXPECT_EQUAL(cimag(AT(e.values, 0, 0)), 0);
            for (int64_t j = 2; j < e.count; j += 2) EXPECT(AT(e.values, j, 0) == conj(AT(e.values, j - 1, 0)));
        }
}

FOR_BOTH_METHODS(impossible_requests_are_refused)
{
    ritz_complex values[N + 1];
    ritz_eigenpairs pairs = {.values = values};
    EXPECT_REFUSED(ritz_eigsolve(p.A, 0, &pairs, NULL, NULL));
    EXPECT_REFUSED(ritz_eigsolve(p.A, N + 1, &pairs, NULL, NULL));
    EXPECT_REFUSED(ritz_eigsolve(dense_operator(f, random_matrix(f->type, 4, 5)), 1, &pairs, NULL, NULL));
    const bool hermitian = ritz_operator_describe(p.A).hermitian;
    const ritz_type vector_type = hermitian ? f->type : ritz_type_complex(f->type);

    ritz_eigenpairs wrong_pairs[] = {{.values = NULL},
                                     {.values = values, .room = 2},
                                     {.values = values, .vectors = new_block(f, vector_type, N - 1, 3)},
                                     {.values = values, .vectors = new_block(f, vector_type, N, 2)},
                                     {.values = values, .vectors = new_block(f, RITZ_F32, N, 3)}};
    for (int64_t i = 0; i < COUNT(wrong_pairs); i++) {
        label("pairs %" PRId64, i);
        EXPECT_REFUSED(ritz_eigsolve(p.A, 3, &wrong_pairs[i], NULL, NULL));
    }

    const ritz_eigsolve_options wrong_options[] = {
        {.which = (ritz_which)17},
        {.which = RITZ_LARGEST_IMAGINARY, .block_size = hermitian ? 0 : 2},
        {.rtol = -1},
        {.rtol = NAN},
        {.max_iterations = -1},
        {.basis_size = 2},
        {.start = upload(f, random_matrix(f->type, N - 1, 1))},
        {.start = upload(f, random_matrix(f->type, N, 2))},
        {.start = upload(f, random_matrix(RITZ_F32, N, 1))},
    };
    for (int64_t i = 0; i < COUNT(wrong_options); i++) {
        label("options %" PRId64, i);
        EXPECT_REFUSED(find_pairs(f, p.A, 3, wrong_options[i]).report.status);
    }
}

FOR_BOTH_METHODS(a_start_with_nan_is_named_and_a_zero_one_does_no_harm)
{
    const matrix start = filled(f->type, N, 1, 0);
    const eigenpairs e = find_pairs(f, p.A, 1, (ritz_eigsolve_options){.start = upload(f, start)});
    if (e.report.status != RITZ_INVALID_ARGUMENT) expect_converged_pairs(p, e);

    AT(start, N - 1, 0) = NAN;
    probe watch = {.inner = p.A, .watchful = true};
    const ritz_eigsolve_options options = {.start = upload(f, start)};
    EXPECT_STATUS(find_pairs(f, probe_operator(f, &watch), 1, options).report.status, RITZ_NOT_FINITE);
    EXPECT(!watch.saw_non_finite);
}

int main(void)
{
    const test tests[] = {
        TEST(values_alone_may_be_asked_for, ALL_TYPES),
        TEST(vectors_may_go_into_a_view, ALL_TYPES),
        TEST(the_report_counts_the_operators_work, ALL_TYPES),
        TEST(a_looser_tolerance_takes_fewer_steps, ALL_TYPES),
        TEST(another_seed_takes_another_path, ALL_TYPES),
        TEST(convergence_is_noticed_before_the_basis_is_full, ALL_TYPES),
        TEST(the_iteration_limit_returns_true_residuals, ALL_TYPES),
        TEST(a_fixed_budget_spends_no_more_and_succeeds, ALL_TYPES),
        TEST(a_fixed_budget_stops_early_from_a_good_start, ALL_TYPES),
        TEST(a_start_of_any_length_is_used_and_left_alone, ALL_TYPES),
        TEST(a_monitor_sees_progress_and_changes_nothing, ALL_TYPES),
        TEST(a_monitor_can_cancel, ALL_TYPES),
        TEST(a_callback_that_fails_at_any_point_ends_the_solve, ALL_TYPES),
        TEST(noise_above_the_tolerance_is_never_called_converged, ALL_TYPES),
        TEST(an_operator_wrongly_called_hermitian_gets_an_honest_report, ALL_TYPES),
        TEST(a_callback_sees_only_finite_input, ALL_TYPES),
        TEST(a_conjugate_pair_is_returned_whole_if_there_is_room, REAL_TYPES),
        TEST(impossible_requests_are_refused, DOUBLE_TYPES),
        TEST(a_start_with_nan_is_named_and_a_zero_one_does_no_harm, ALL_TYPES),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

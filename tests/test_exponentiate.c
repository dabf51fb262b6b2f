/* What the exponential promises beside its accuracy: times, columns, caps, endings, costs and refusals. */
#include "support/answers.h"
#include "support/exponentials.h"
#include "support/models.h"

enum { N = 36, VARIANTS = 4 };

typedef ritz_exponentiate_options options;

/* Lanczos and Arnoldi, each for the exponential and for a phi-function, with a basis that needs substeps. */
static sparse matrix_of(int variant, ritz_type type, int64_t side)
{
    label("%s, phi_%d", variant % 2 ? "Arnoldi" : "Lanczos", variant / 2 * 2);
    return variant % 2 ? drifting_chain(type, side * side) : grid(type, side, 0);
}

static options options_of(int variant)
{
    return (options){.phi = variant / 2 * 2, .basis_size = 12};
}

static void many_times_come_in_any_order_and_direction(fixture *f)
{
    const number times[] = {-2, 0, -0.001, 0.5, -4, -2, 1.5, -3 * I, -I, 2 * I, 0.3 + 0.3 * I, 0.1 + 0.1 * I};
    const int64_t count = ritz_type_is_complex(f->type) ? COUNT(times) : 7;
    for (int variant = 0; variant < VARIANTS; variant++) {
        const sparse a = matrix_of(variant, f->type, 4);
        const matrix v = random_matrix(f->type, a.rows, 2), expected = filled(RITZ_C128, a.rows, 2 * count, 0);
        for (int64_t i = 0; i < count; i++)
            paste(dense_phi(options_of(variant).phi, times[i], to_dense(a), v), expected, 0, 2 * i);
        expect_evolved(evolve_to(f, csr_operator(f, a), times, count, v, options_of(variant)), expected, 0);
    }
}

static void hundreds_of_times_take_no_more_steps_than_the_last(fixture *f)
{
    number times[300];
    for (int64_t i = 0; i < COUNT(times); i++) times[i] = -0.02 * (double)(COUNT(times) - i);
    for (int variant = 0; variant < 2; variant++) {
        ritz_operator *A = csr_operator(f, matrix_of(variant, f->type, 6));
        const matrix v = random_matrix(f->type, N, 1);
        const evolution all = evolve_to(f, A, times, COUNT(times), v, options_of(variant));
        EXPECT_OK(all.report.status);
        for (int64_t i = 0; i < COUNT(times); i += 23) {
            const evolution one = evolve(f, A, times[i], v, options_of(variant));
            EXPECT_AT_MOST(relative_distance(columns_of(all.y, i, 1), one.y), 2 * one.rtol);
            if (i == 0) EXPECT_EQUAL(all.report.iterations, one.report.iterations);
        }
    }
}

static void trivial_cases_are_exact(fixture *f)
{
    for (int variant = 0; variant < VARIANTS; variant++) {
        const sparse a = matrix_of(variant, f->type, 6);
        const matrix v = random_matrix(f->type, N, 3);
        paste(filled(f->type, N, 1, 0), v, 0, 1);
        const evolution at_zero = evolve(f, csr_operator(f, a), 0, v, options_of(variant));
        EXPECT_OK(at_zero.report.status);
        EXPECT_CLOSE(at_zero.y, scaled(variant < 2 ? 1 : 0.5, v), 0);
        EXPECT_EQUAL(at_zero.report.applications, 0);

        const evolution later = evolve(f, csr_operator(f, a), -3, v, options_of(variant));
        EXPECT_OK(later.report.status);
        EXPECT_EQUAL(column_norm(later.y, 1), 0);
        EXPECT(later.columns[1].iterations == 0 && later.columns[1].residual == 0);

        const evolution still = evolve(f, csr_operator(f, no_entries(f->type, N, N)), 1e9, v, options_of(variant));
        EXPECT_OK(still.report.status);
        EXPECT_CLOSE(still.y, at_zero.y, 8 * f->eps);
    }
}

static void an_invariant_subspace_ends_the_steps_whatever_the_time(fixture *f)
{
    sparse a = no_entries(f->type, 300, 300);
    for (int64_t i = 0; i < a.rows; i++) add_entry(&a, i, i, i % 2 ? 1 : -1);
    const matrix v = filled(f->type, a.rows, 1, 1), expected = filled(RITZ_C128, a.rows, 1, 0);
    for (int64_t i = 0; i < a.rows; i++) AT(expected, i, 0) = cexp((i % 2 ? 900 : -900) * I);
    for (int hermitian = 0; hermitian < 2; hermitian++) {
        ritz_operator *A = csr_operator(f, a);
        EXPECT_OK(ritz_operator_set_hermitian(A, hermitian));
        const evolution e = evolve(f, A, 900 * I, v, (options){0});
        expect_evolved(e, expected, 2 * 900 * f->eps);
        EXPECT_EQUAL(e.report.iterations, 2);
    }
}

static void real_operators_and_vectors_mix_with_complex_ones(fixture *f)
{
    const ritz_type real = ritz_type_real(f->type);
    for (int variant = 0; variant < VARIANTS; variant++)
        for (int which = 0; which < 3; which++) {
            const sparse a = matrix_of(variant, which == 0 ? f->type : real, 4);
            const matrix v = random_matrix(which == 1 ? f->type : real, a.rows, 2);
            const number t = which == 2 ? 2 * I : -2;
            probe p = {.inner = csr_operator(f, a)};
            const matrix expected = dense_phi(options_of(variant).phi, t, to_dense(a), v);
            expect_evolved(evolve(f, p.inner, t, v, options_of(variant)), expected, 0);
            expect_evolved(evolve(f, probe_operator(f, &p), t, v, options_of(variant)), expected, 0);
        }
}

/* The last operator is so far from normal that its way is gone again, from a v that results have overwritten. */
static void the_result_may_replace_a_strided_input(fixture *f)
{
    sparse hump = multiple_of_identity(f->type, N, -10);
    for (int64_t i = 1; i < N; i++) add_entry(&hump, i, i - 1, 20);
    for (int variant = 0; variant <= VARIANTS; variant++) {
        ritz_operator *A = csr_operator(f, variant < VARIANTS ? matrix_of(variant, f->type, 6) : hump);
        const options o = options_of(variant % VARIANTS);
        const matrix v = random_matrix(f->type, N, 3);
        const evolution apart = evolve(f, A, 4, v, o);
        const window w = upload_window(f, v, 1);
        EXPECT_STATUS(ritz_exponentiate(A, to_ritz(4), w.view, w.view, &o, NULL), apart.report.status);
        EXPECT(ritz_status_has_answer(apart.report.status) && same_bits(download_window(f, w), apart.y));
    }
}

static void the_sum_solves_an_equation_with_a_polynomial_source(fixture *f)
{
    const number t = ritz_type_is_complex(f->type) ? -1.5 + I : -1.5;
    for (int variant = 0; variant < 4; variant++) {
        if (variant == 2) switch_context(f, (ritz_context_options){.max_rhs = 3});
        const sparse a = matrix_of(variant % 2, f->type, 5);
        const matrix v = random_matrix(f->type, a.rows, 4);
        matrix expected = filled(RITZ_C128, a.rows, 1, 0);
        for (int p = 0; p < v.cols; p++)
            expected = combination(1, expected, cpow(t, p), dense_phi(p, t, to_dense(a), columns_of(v, p, 1)));
        const ritz_block x = upload(f, v), y = ritz_columns(x, 0, 1);
        EXPECT_OK(ritz_exponentiate_sum(csr_operator(f, a), to_ritz(t), x, y, &(options){.basis_size = 12}, NULL));
        EXPECT_AT_MOST(relative_distance(download(f, y), expected), 2 * pow(f->eps, 2.0 / 3));
    }
}

/* Columns that end at different steps: a zero, smooth ones and rough ones. */
static matrix uneven_columns(sparse a)
{
    reseed(3);
    const matrix v = random_matrix(a.type, a.rows, 7);
    for (int64_t j = 1; j < 4; j++)
        for (int64_t i = 0; i < a.rows; i++)
            AT(v, i, j) = j == 1 ? 0 : rounded(a.type, 1 + (j - 2) * 1e-3 * AT(v, i, j));
    return v;
}

static void columns_give_the_same_bits_under_any_split(fixture *f)
{
    const number times[] = {-1, -3};
    matrix together[VARIANTS];
    for (int split = 0; split < 4; split++)
        for (int variant = 0; variant < VARIANTS; variant++) {
            const sparse a = matrix_of(variant, f->type, 65);
            const matrix v = uneven_columns(a);
            const options o = options_of(variant);
            switch_context(f, (ritz_context_options){.max_rhs = split == 1 ? 1 : split == 2 ? 3 : 0});
            ritz_operator *A = csr_operator(f, a);
            if (split == 3) {
                const size_t blocks = 24 * (size_t)a.rows * ritz_type_size(f->type);
                const size_t cap = ritz_profile_read(f->ctx).memory_in_use + blocks +
                                   ritz_exponentiate_memory(A, f->type, 4, COUNT(times), &o);
                switch_context(f, (ritz_context_options){.max_memory = cap});
                A = csr_operator(f, a);
            }
            const evolution e = evolve_to(f, A, times, COUNT(times), v, o);
            EXPECT_OK(e.report.status);
            EXPECT_EQUAL(e.report.batches, ((int64_t[]){1, 7, 3, 2})[split]);
            EXPECT_EQUAL(e.report.converged, 7);
            if (split == 0) together[variant] = e.y;
            EXPECT(same_bits(e.y, together[variant]));
        }
}

static void memory_is_bounded_and_a_cap_shrinks_the_basis(fixture *f)
{
    for (int variant = 0; variant < VARIANTS; variant++) {
        const sparse a = matrix_of(variant, f->type, 130);
        const matrix v = random_matrix(f->type, a.rows, 1);
        const options o = {.phi = options_of(variant).phi};
        switch_context(f, (ritz_context_options){0});
        ritz_operator *A = csr_operator(f, a);
        const ritz_block x = upload(f, v);
        const size_t before = ritz_profile_read(f->ctx).memory_in_use,
                     bound = ritz_exponentiate_memory(A, f->type, 1, 1, &o);
        ritz_profile_reset(f->ctx, false);
        ritz_report roomy;
        EXPECT_OK(ritz_exponentiate(A, to_ritz(-3), x, x, &o, &roomy));
        const matrix expected = download(f, x);
        EXPECT_AT_MOST(ritz_profile_read(f->ctx).peak_memory, before + bound);
        EXPECT_AT_MOST(bound, 1.3 * (double)(ritz_profile_read(f->ctx).peak_memory - before));

        switch_context(f, (ritz_context_options){.max_memory = before + bound / 2});
        const evolution tight = evolve(f, csr_operator(f, a), -3, v, o);
        expect_evolved(tight, expected, tight.rtol);
        EXPECT_AT_MOST(roomy.restarts, tight.report.restarts);
    }
}

static void too_little_memory_is_named_and_leaks_nothing(fixture *f)
{
    const sparse a = chain(f->type, 1 << 17);
    switch_context(f, (ritz_context_options){.max_memory = 12 * (size_t)a.rows * ritz_type_size(f->type)});
    ritz_operator *A = csr_operator(f, a);
    const ritz_block x = new_block(f, f->type, a.rows, 5), v = ritz_columns(x, 0, 1);
    const size_t before = ritz_profile_read(f->ctx).memory_in_use;
    EXPECT_STATUS(ritz_exponentiate(A, to_ritz(1), v, v, NULL, NULL), RITZ_OUT_OF_MEMORY);
    EXPECT_STATUS(ritz_exponentiate_sum(A, to_ritz(1), x, v, NULL, NULL), RITZ_OUT_OF_MEMORY);
    EXPECT_EQUAL(ritz_profile_read(f->ctx).memory_in_use, before);
    EXPECT_OK(evolve(f, csr_operator(f, chain(f->type, N)), 1, filled(f->type, N, 1, 1), (options){0}).report.status);
}

static void a_limit_a_budget_and_a_monitor_end_it_with_an_answer(fixture *f)
{
    for (int variant = 0; variant < VARIANTS; variant++) {
        const sparse a = matrix_of(variant, f->type, 5);
        ritz_operator *A = csr_operator(f, a);
        const matrix v = random_matrix(f->type, a.rows, 2);
        options o = options_of(variant);
        o.max_iterations = 5;
        const evolution limited = evolve(f, A, -1, v, o);
        EXPECT_STATUS(limited.report.status, RITZ_ITERATION_LIMIT);
        EXPECT(limited.report.iterations == 5 && limited.report.applications == 10 && limited.report.converged == 0);
        EXPECT_AT_MOST(relative_distance(limited.y, dense_phi(o.phi, -1, to_dense(a), v)), limited.report.residual);

        o.fixed_budget = true;
        const evolution budgeted = evolve(f, A, -1, v, o);
        EXPECT_OK(budgeted.report.status);
        EXPECT(same_bits(budgeted.y, limited.y));

        diary watching = {0}, cancelling = {.cancel_at = 4};
        o = options_of(variant);
        const evolution plain = evolve(f, A, -4, v, o);
        o.monitor = keep_diary;
        o.monitor_user = &watching;
        EXPECT(same_bits(evolve(f, A, -4, v, o).y, plain.y));
        EXPECT(watching.calls == plain.report.iterations && watching.last_count == 2 && !watching.went_backwards);
        EXPECT_AT_MOST(watching.last_residual, plain.rtol);
        o.monitor_user = &cancelling;
        const evolution cancelled = evolve(f, A, -1, v, o);
        EXPECT_STATUS(cancelled.report.status, RITZ_CANCELLED);
        EXPECT(cancelling.calls == 4 && same_bits(cancelled.y, limited.y));
    }
}

static void bad_numbers_and_failing_callbacks_are_named(fixture *f)
{
    for (int variant = 0; variant < VARIANTS; variant++) {
        const matrix v = random_matrix(f->type, N, 3);
        probe failing = {.inner = csr_operator(f, matrix_of(variant, f->type, 6)), .first_failed_call = 15};
        EXPECT_STATUS(evolve(f, probe_operator(f, &failing), -9, v, options_of(variant)).report.status,
                      RITZ_CALLBACK_FAILED);
        EXPECT_OK(evolve(f, failing.inner, -9, v, options_of(variant)).report.status);
        EXPECT_STATUS(evolve(f, failing.inner, 1000, v, options_of(variant)).report.status, RITZ_NOT_FINITE);

        probe watching = {.inner = failing.inner, .watchful = true};
        AT(v, 5, 1) = variant % 2 ? NAN : INFINITY;
        for (int t = 0; t < 2; t++)
            EXPECT_STATUS(evolve(f, probe_operator(f, &watching), t, v, options_of(variant)).report.status,
                          RITZ_NOT_FINITE);
        EXPECT(!watching.saw_non_finite);
    }
}

/* As a time-dependent variational method calls it: other blocks and other times, again and again. */
static void a_warm_call_allocates_and_uploads_nothing_and_replays_its_graphs(fixture *f)
{
    for (int variant = 0; variant < 2; variant++) {
        ritz_operator *A = csr_operator(f, matrix_of(variant, f->type, 20));
        const ritz_block x = upload(f, random_matrix(f->type, 400, 12));
        for (int64_t j = 0; j < x.cols; j++) {
            ritz_report report;
            ritz_profile_reset(f->ctx, false);
            const ritz_block v = ritz_columns(x, j, 1);
            EXPECT_OK(ritz_exponentiate(A, to_ritz(-0.3 - 1e-4 * (double)j), v, v, NULL, &report));
            const ritz_profile p = ritz_profile_read(f->ctx);
            if (j < 6) continue;
            EXPECT(p.allocations == 0 && p.bytes_to_device == 0);
            EXPECT_AT_MOST(p.waits, 2);
            EXPECT_AT_MOST(p.launches, (variant ? 6 : 3) * (report.iterations + 4));
            EXPECT_EQUAL(p.graph_replays > 0, f->is_gpu);
        }
    }
}

static void launches_do_not_grow_with_the_columns(fixture *f)
{
    for (int variant = 0; variant < VARIANTS; variant++) {
        ritz_operator *A = csr_operator(f, matrix_of(variant, f->type, 10));
        const matrix one = random_matrix(f->type, 100, 1), many = filled(f->type, 100, 40, 0);
        for (int64_t j = 0; j < many.cols; j++) paste(one, many, 0, j);
        ritz_profile profiles[2];
        for (int wide = 0; wide < 2; wide++) {
            ritz_profile_reset(f->ctx, false);
            EXPECT_OK(evolve(f, A, -5, wide ? many : one, options_of(variant)).report.status);
            profiles[wide] = ritz_profile_read(f->ctx);
        }
        EXPECT_EQUAL(profiles[1].launches, profiles[0].launches);
        EXPECT_EQUAL(profiles[1].waits, profiles[0].waits);
    }
}

static void a_false_promise_of_symmetry_is_refused(fixture *f)
{
    for (int64_t n = 5; n <= N; n += N - 5) { /* with a basis that fills the space, and without */
        ritz_operator *A;
        own_operator(ritz_operator_scale(csr_operator(f, chain(f->type, n)), (ritz_complex){0, -1}, &A), &A);
        EXPECT_OK(ritz_operator_set_hermitian(A, true));
        const ritz_block v = upload(f, random_matrix(f->type, n, 1));
        EXPECT_REFUSED(ritz_exponentiate(A, (ritz_complex){1, 0}, v, new_block(f, f->type, n, 1), NULL, NULL));
    }
}

static void bad_arguments_are_refused(fixture *f)
{
    ritz_operator *A = csr_operator(f, chain(RITZ_F64, N));
    const ritz_block x = upload(f, random_matrix(RITZ_F64, N, 20)), v = ritz_columns(x, 0, 2),
                     y = ritz_columns(x, 2, 2);
    const ritz_complex one = {1, 0}, times[] = {{NAN, 0}, {0, INFINITY}, {1e200, 0}, {0, 1}};
    const options bad[] = {{.rtol = -1},      {.rtol = NAN},      {.phi = -1},           {.phi = RITZ_MAX_PHI + 1},
                           {.basis_size = 1}, {.basis_size = -1}, {.max_iterations = -1}};
    for (int64_t i = 0; i < COUNT(times); i++) EXPECT_REFUSED(ritz_exponentiate(A, times[i], v, y, NULL, NULL));
    for (int64_t i = 0; i < COUNT(bad); i++) EXPECT_REFUSED(ritz_exponentiate(A, one, v, y, &bad[i], NULL));
    EXPECT_EQUAL(ritz_exponentiate(NULL, one, v, y, NULL, NULL), RITZ_INVALID_ARGUMENT);
    EXPECT_REFUSED(ritz_exponentiate(dense_operator(f, random_matrix(RITZ_F64, N, 5)), one, v, y, NULL, NULL));
    EXPECT_REFUSED(ritz_exponentiate(A, one, v, ritz_columns(x, 1, 2), NULL, NULL));
    EXPECT_REFUSED(ritz_exponentiate(A, one, v, ritz_columns(x, 2, 3), NULL, NULL));
    EXPECT_REFUSED(ritz_exponentiate(A, one, ritz_rows(v, 0, N - 1), y, NULL, NULL));
    EXPECT_REFUSED(ritz_exponentiate(A, one, new_block(f, RITZ_C128, N, 2), y, NULL, NULL));
    EXPECT_REFUSED(ritz_exponentiate(A, one, new_block(f, RITZ_F32, N, 2), y, NULL, NULL));
    EXPECT_REFUSED(ritz_exponentiate_times(A, NULL, 1, v, y, NULL, NULL));
    EXPECT_REFUSED(ritz_exponentiate_times(A, &one, -1, v, y, NULL, NULL));
    EXPECT_REFUSED(ritz_exponentiate_times(A, (ritz_complex[]){one, one}, 2, v, ritz_columns(x, 0, 4), NULL, NULL));
    EXPECT_REFUSED(ritz_exponentiate_sum(A, one, v, y, NULL, NULL));
    EXPECT_REFUSED(ritz_exponentiate_sum(A, one, x, ritz_columns(x, 0, 1), NULL, NULL));
    EXPECT_REFUSED(ritz_exponentiate_sum(A, one, v, ritz_columns(x, 0, 1), &(options){.phi = 1}, NULL));
    EXPECT_OK(ritz_exponentiate_times(A, NULL, 0, v, ritz_columns(y, 0, 0), NULL, NULL));
    EXPECT_OK(ritz_exponentiate(A, one, ritz_columns(v, 0, 0), ritz_columns(y, 0, 0), NULL, NULL));
}

int main(void)
{
    const test tests[] = {
        TEST(many_times_come_in_any_order_and_direction, ALL_TYPES),
        TEST(hundreds_of_times_take_no_more_steps_than_the_last, ALL_TYPES),
        TEST(trivial_cases_are_exact, ALL_TYPES),
        TEST(an_invariant_subspace_ends_the_steps_whatever_the_time, ALL_TYPES),
        TEST(real_operators_and_vectors_mix_with_complex_ones, COMPLEX_TYPES),
        TEST(the_result_may_replace_a_strided_input, ALL_TYPES),
        TEST(the_sum_solves_an_equation_with_a_polynomial_source, ALL_TYPES),
        TEST(columns_give_the_same_bits_under_any_split, 1 << RITZ_F64 | 1 << RITZ_C64),
        TEST(memory_is_bounded_and_a_cap_shrinks_the_basis, 1 << RITZ_F64 | 1 << RITZ_C64),
        TEST(too_little_memory_is_named_and_leaks_nothing, ONE_TYPE),
        TEST(a_limit_a_budget_and_a_monitor_end_it_with_an_answer, ALL_TYPES),
        TEST(bad_numbers_and_failing_callbacks_are_named, ALL_TYPES),
        TEST(a_warm_call_allocates_and_uploads_nothing_and_replays_its_graphs, ALL_TYPES),
        TEST(launches_do_not_grow_with_the_columns, ALL_TYPES),
        TEST(a_false_promise_of_symmetry_is_refused, COMPLEX_TYPES),
        TEST(bad_arguments_are_refused, ONE_TYPE),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

/* What every method for linear systems promises. */
#include "support/systems.h"

#include <stdlib.h>
#include <string.h>

enum { SIDE = 9, N = SIDE * SIDE };

/* Rows and columns of uneven scale, which Jacobi undoes. */
static sparse uneven(sparse a)
{
    for (entry *e = a.entries; e < a.entries + a.count; e++) e->value *= 1 << (e->row % 4 + e->col % 4);
    return a;
}

static void blocks_are_solved_with_and_without_a_preconditioner(fixture *f)
{
    for (const solver_kind *k = kinds; k < kinds + KINDS; k++) {
        label("%s", k->name);
        const sparse a = uneven(grid_for(k, f->type, SIDE, 1));
        ritz_operator *A = csr_operator(f, a);
        ritz_linsolve_options options = k->options;
        options.max_iterations = 10000;
        const solution plain = solve(f, k->solve, A, random_matrix(f->type, N, 5), options);
        options.preconditioner = jacobi_of(A);
        const solution helped = solve(f, k->solve, A, plain.b, options);
        expect_solved(a, plain);
        expect_solved(a, helped);
        EXPECT(helped.report.iterations < plain.report.iterations);
        EXPECT_EQUAL(plain.report.batches, 1);
        EXPECT(same_bits(solve(f, ritz_linsolve, A, plain.b, options).x, helped.x));
    }
}

static void long_systems_are_solved_in_views(fixture *f)
{
    for (const solver_kind *k = kinds; k < kinds + KINDS; k++) {
        label("%s", k->name);
        const sparse a = grid_for(k, f->type, 45, 4);
        const matrix b = random_matrix(f->type, a.rows, 2);
        const window in = upload_window(f, b, 1), out = upload_window(f, filled(f->type, a.rows, 2, NAN), 3);
        EXPECT_OK(k->solve(csr_operator(f, a), in.view, out.view, NULL, NULL));
        const matrix r = combination(1, b, -1, sparse_product(a, download_window(f, out)));
        EXPECT_AT_MOST(norm(r), (sqrt(f->eps) + 8 * f->eps) * norm(b));
    }
}

static void a_shift_is_added_to_the_operator(fixture *f)
{
    for (const solver_kind *k = kinds; k < kinds + KINDS; k++) {
        label("%s", k->name);
        const number shift = k->needs_hermitian ? 0.75 : rounded(f->type, 0.75 + 0.5 * I);
        const sparse a = grid_for(k, ritz_type_real(f->type), SIDE, 0);
        ritz_operator *const operators[] = {csr_operator(f, a), dense_operator(f, to_dense(a))};
        ritz_linsolve_options options = k->options;
        options.shift = to_ritz(shift);
        const sparse sum = shifted_by(to_sparse(converted(f->type, to_dense(a))), shift);
        for (int64_t i = 0; i < COUNT(operators); i++) {
            expect_solved(sum, solve(f, k->solve, operators[i], random_matrix(f->type, N, 4), options));
            options.preconditioner = jacobi_of(operators[i]);
        }
    }
}

static void guesses_are_used_and_wild_ones_recovered_from(fixture *f)
{
    for (const solver_kind *k = kinds; k < kinds + KINDS; k++) {
        label("%s", k->name);
        const sparse a = grid_for(k, f->type, SIDE, 1);
        ritz_operator *A = csr_operator(f, a);
        const solution cold = solve(f, k->solve, A, random_matrix(f->type, N, 2), k->options);
        const solution exact = solve_from(f, k->solve, A, cold.b, cold.x, k->options);
        expect_solved(a, exact);
        EXPECT_EQUAL(exact.report.iterations, 0);
        EXPECT(same_bits(exact.x, cold.x));
        expect_solved(a, solve_from(f, k->solve, A, cold.b, scaled(0.1 / f->eps, cold.b), k->options));
    }
}

static void units_do_not_matter(fixture *f)
{
    const int huge = ritz_type_real(f->type) == RITZ_F64 ? 400 : 50;
    for (const solver_kind *k = kinds; k < kinds + KINDS; k++) {
        label("%s", k->name);
        const matrix b = random_matrix(f->type, N, 3);
        for (int64_t i = 0; i < N; i++) {
            AT(b, i, 1) = AT(b, i, 0) * ldexp(1, huge);
            AT(b, i, 2) = AT(b, i, 0) * ldexp(1, -huge);
        }
        int64_t usual[2] = {0};
        for (int variant = 0; variant < 6; variant++) {
            label("%s, variant %d", k->name, variant);
            const sparse a = grid_for(k, f->type, SIDE, 1);
            const int exponents[] = {0, huge, -huge};
            for (entry *e = a.entries; e < a.entries + a.count; e++) e->value *= ldexp(1, exponents[variant / 2]);
            ritz_operator *A = csr_operator(f, a);
            ritz_linsolve_options options = k->options;
            if (variant % 2) options.preconditioner = jacobi_of(A);
            const solution s = solve(f, k->solve, A, b, options);
            expect_solved(a, s);
            if (variant < 2) usual[variant] = s.columns[0].iterations;
            for (int64_t j = 0; j < 3; j++) EXPECT_AT_MOST(imaxabs(s.columns[j].iterations - usual[variant % 2]), 1);
        }
    }
}

static void tolerances_near_epsilon_are_met_and_those_below_stagnate(fixture *f)
{
    for (const solver_kind *k = kinds; k < kinds + KINDS; k++) {
        label("%s", k->name);
        const sparse a = grid_for(k, f->type, SIDE, 2);
        ritz_operator *A = csr_operator(f, a);
        ritz_linsolve_options options = k->options;
        options.rtol = 8 * f->eps;
        const solution met = solve(f, k->solve, A, random_matrix(f->type, N, 3), options);
        expect_solved(a, met);
        options.rtol = f->eps / 100;
        const solution missed = solve(f, k->solve, A, met.b, options);
        EXPECT_STATUS(missed.report.status, RITZ_STAGNATED);
        expect_honest_solution(a, missed);
        EXPECT_AT_MOST(missed.report.residual, 8 * f->eps);
        EXPECT_AT_MOST(missed.report.iterations, 10 * met.report.iterations);
    }
}

static void a_fixed_budget_gives_the_iterate_that_a_limit_does(fixture *f)
{
    for (const solver_kind *k = kinds; k < kinds + KINDS; k++) {
        label("%s", k->name);
        const sparse a = grid_for(k, f->type, SIDE, 0);
        ritz_operator *A = csr_operator(f, a);
        for (int64_t budget = 5; budget <= 15; budget += 10) {
            ritz_linsolve_options options = k->options;
            options.max_iterations = budget;
            options.rtol = f->eps;
            const solution limited = solve(f, k->solve, A, random_matrix(f->type, N, 3), options);
            EXPECT_STATUS(limited.report.status, RITZ_ITERATION_LIMIT);
            EXPECT_EQUAL(limited.report.iterations, budget);
            expect_honest_solution(a, limited);

            options.fixed_budget = true;
            const solution s = solve(f, k->solve, A, limited.b, options);
            EXPECT_OK(s.report.status);
            EXPECT(same_bits(s.x, limited.x));
            EXPECT_AT_MOST(fabs(s.report.residual - limited.report.residual), 1000 * f->eps);
        }
    }
}

static void a_monitor_sees_every_iteration_changes_nothing_and_can_cancel(fixture *f)
{
    for (const solver_kind *k = kinds; k < kinds + KINDS; k++) {
        label("%s", k->name);
        const sparse a = grid_for(k, f->type, SIDE, 0.25);
        ritz_operator *A = csr_operator(f, a);
        diary d = {0};
        ritz_linsolve_options options = k->options;
        options.monitor = keep_diary;
        options.monitor_user = &d;
        const solution s = solve(f, k->solve, A, random_matrix(f->type, N, 3), options);
        expect_solved(a, s);
        EXPECT(d.calls == s.report.iterations && d.last_iteration == d.calls && !d.went_backwards);
        EXPECT_AT_MOST(fabs(d.last_residual - s.report.residual), 0.1 * s.rtol);
        EXPECT(same_bits(s.x, solve(f, k->solve, A, s.b, k->options).x));

        d = (diary){.cancel_at = 4};
        const solution cut = solve(f, k->solve, A, s.b, options);
        EXPECT_STATUS(cut.report.status, RITZ_CANCELLED);
        EXPECT_EQUAL(d.calls, 4);
        expect_honest_solution(a, cut);
    }
}

typedef struct snapshot {
    ritz_context *ctx;
    int64_t iteration;
    ritz_block x;
} snapshot;

static int take_snapshot(void *user, const ritz_progress *progress)
{
    const snapshot *s = user;
    return progress->iteration == s->iteration && ritz_copy(s->ctx, progress->x, s->x) != RITZ_OK;
}

static void a_monitor_can_see_the_iterates(fixture *f)
{
    for (const solver_kind *k = kinds; k < kinds + KINDS; k++) {
        label("%s", k->name);
        const sparse a = grid_for(k, f->type, SIDE, 0.25);
        ritz_operator *A = csr_operator(f, a);
        snapshot seen = {f->ctx, 5, new_block(f, f->type, N, 2)};
        ritz_linsolve_options watched = k->options, cut = k->options;
        watched.monitor = take_snapshot;
        watched.monitor_user = &seen;
        watched.monitor_x = true;
        cut.max_iterations = seen.iteration;
        const solution s = solve(f, k->solve, A, random_matrix(f->type, N, 2), watched);
        if (k->solve == ritz_gmres) {
            EXPECT_REFUSED(s.report.status);
            continue;
        }
        expect_solved(a, s);
        EXPECT(same_bits(s.x, solve(f, k->solve, A, s.b, k->options).x));
        EXPECT(same_bits(download(f, seen.x), solve(f, k->solve, A, s.b, cut).x));
    }
}

/* Columns that end at different times: at once, early in a cycle, and late. */
static matrix mixed_company(sparse a, int64_t cols)
{
    const matrix b = random_matrix(a.type, a.rows, cols);
    matrix smooth = columns_of(b, 2, 1);
    for (int i = 0; i < 30; i++) smooth = scaled(1 / largest_row_sum(a), sparse_product(a, smooth));
    paste(converted(a.type, smooth), b, 0, 2);
    paste(filled(a.type, a.rows, 1, 0), b, 0, 1);
    paste(unit_vector(a.type, a.rows, 0), b, 0, 4);
    return b;
}

static solution solve_variant(fixture *f, const solver_kind *k, int variant, sparse a, matrix b, matrix deflation)
{
    ritz_operator *A = csr_operator(f, a);
    ritz_linsolve_options options = k->options;
    if (variant & 1) options.preconditioner = jacobi_of(A);
    options.mixed_precision = (variant & 2) && k != &kinds[LSMR];
    if ((variant & 4) && k != &kinds[LSMR]) options.deflation = upload(f, deflation);
    options.fixed_budget = variant == 3 || variant == 4;
    if (variant == 3 || variant == 6) options.max_iterations = 20;
    return solve(f, k->solve, A, b, options);
}

static void any_cap_on_right_hand_sides_gives_the_same_bits(fixture *f)
{
    for (const solver_kind *k = kinds; k < kinds + KINDS; k++) {
        label("%s", k->name);
        const sparse a = uneven(grid_for(k, f->type, 7, 0.5));
        const matrix b = mixed_company(a, 7), deflation = random_matrix(f->type, a.rows, 3);
        solution whole[8];
        for (int64_t cap = 7; cap > 0; cap -= 3) {
            switch_context(f, (ritz_context_options){.max_rhs = cap});
            for (int variant = 0; variant < COUNT(whole); variant++) {
                label("%s, variant %d, cap %" PRId64, k->name, variant, cap);
                const solution s = solve_variant(f, k, variant, a, b, deflation);
                if (cap == 7) whole[variant] = s;
                EXPECT(ritz_status_has_answer(s.report.status));
                EXPECT_EQUAL(s.report.batches, ceil(7.0 / (double)cap));
                EXPECT(same_bits(s.x, whole[variant].x));
                for (int64_t j = 0; j < b.cols; j++) {
                    EXPECT_EQUAL(s.columns[j].iterations, whole[variant].columns[j].iterations);
                    EXPECT_EQUAL(s.columns[j].residual, whole[variant].columns[j].residual);
                }
            }
        }
    }
}

static void both_caps_bound_the_workspace(fixture *f)
{
    for (const solver_kind *k = kinds; k < kinds + KINDS; k++) {
        label("%s", k->name);
        for (int mixed = 0; mixed <= (k != &kinds[LSMR]); mixed++) {
            const sparse a = grid_for(k, f->type, 40, 12);
            const matrix b = random_matrix(f->type, a.rows, 9);
            ritz_linsolve_options options = k->options;
            options.mixed_precision = mixed;
            switch_context(f, (ritz_context_options){.max_rhs = 3});
            ritz_operator *A = csr_operator(f, a);
            const size_t workspace = ritz_linsolve_memory(A, f->type, b.cols, &options), mark = ownership_mark();
            (void)upload(f, b), (void)upload(f, b);
            const size_t cap = ritz_profile_read(f->ctx).memory_in_use + workspace;
            release_since(mark);
            ritz_profile_reset(f->ctx, false);
            const solution by_count = solve(f, k->solve, A, b, options);
            expect_solved(a, by_count);
            EXPECT_AT_MOST(ritz_profile_read(f->ctx).peak_memory, cap);

            switch_context(f, (ritz_context_options){.max_memory = cap});
            A = csr_operator(f, a);
            EXPECT(ritz_linsolve_memory(A, f->type, b.cols, &options) > 2 * workspace);
            const solution by_memory = solve(f, k->solve, A, b, options);
            expect_solved(a, by_memory);
            EXPECT(by_memory.report.batches > 1);
            EXPECT(same_bits(by_memory.x, by_count.x));
        }
    }
}

static void a_lack_of_memory_leaks_nothing(fixture *f)
{
    for (const solver_kind *k = kinds; k < kinds + KINDS; k++) {
        label("%s", k->name);
        const sparse a = grid_for(k, f->type, SIDE, 4);
        const matrix b = random_matrix(f->type, N, 2);
        switch_context(f, (ritz_context_options){0});
        (void)csr_operator(f, a), (void)upload(f, b), (void)upload(f, b);
        ritz_status status = RITZ_OUT_OF_MEMORY;
        for (size_t cap = ritz_profile_read(f->ctx).peak_memory; status != RITZ_OK; cap += cap / 8) {
            const size_t mark = ownership_mark();
            fixture own = *f;
            switch_context(&own, (ritz_context_options){.max_memory = cap});
            ritz_operator *A;
            const ritz_csr entries = to_csr(a, false);
            const ritz_block in = upload(&own, b), out = upload(&own, b);
            ritz_linsolve_options options = k->options;
            if (k != &kinds[LSMR]) options.deflation = in;
            const size_t before = ritz_profile_read(own.ctx).memory_in_use;
            status = ritz_operator_csr(own.ctx, &entries, &A);
            if (A) status = k->solve(A, in, out, &options, NULL);
            ritz_operator_destroy(A);
            EXPECT(status == RITZ_OK || status == RITZ_OUT_OF_MEMORY);
            EXPECT_EQUAL(ritz_profile_read(own.ctx).memory_in_use, before);
            release_since(mark);
        }
    }
}

static void the_cap_on_right_hand_sides_comes_from_the_environment_too(fixture *f)
{
    const char *const bad[] = {"0", "-2", "many", "3x", "1.5"};
    for (int64_t i = 0; i < COUNT(bad); i++) {
        setenv("RITZ_MAX_RHS", bad[i], 1);
        const ritz_status status = try_context(f, (ritz_context_options){.device = f->device});
        unsetenv("RITZ_MAX_RHS");
        EXPECT_REFUSED(status);
        EXPECT(strstr(ritz_message(f->ctx), "RITZ_MAX_RHS"));
    }
    EXPECT_REFUSED(try_context(f, (ritz_context_options){.device = f->device, .max_rhs = -1}));
    setenv("RITZ_MAX_RHS", "4", 1);
    switch_context(f, (ritz_context_options){0});
    const int64_t from_environment = ritz_context_info(f->ctx).max_rhs;
    switch_context(f, (ritz_context_options){.max_rhs = 9});
    unsetenv("RITZ_MAX_RHS");
    EXPECT_EQUAL(from_environment, 4);
    EXPECT_EQUAL(ritz_context_info(f->ctx).max_rhs, 9);
}

static ritz_profile cold_profile(fixture *f, const solver_kind *k, ritz_operator *A, int64_t cols, int64_t iterations)
{
    const int64_t n = ritz_operator_describe(A).rows;
    const ritz_block b = upload(f, random_matrix(f->type, n, cols)), x = new_block(f, f->type, n, cols);
    ritz_linsolve_options options = k->options;
    options.max_iterations = iterations;
    options.rtol = f->eps;
    options.preconditioner = jacobi_of(A);
    (void)ritz_linsolve_memory(A, f->type, cols, &options); /* which builds the adjoints */
    EXPECT_OK(ritz_trim(f->ctx));
    ritz_profile_reset(f->ctx, false);
    EXPECT_STATUS(k->solve(A, b, x, &options, NULL), RITZ_ITERATION_LIMIT);
    return ritz_profile_read(f->ctx);
}

static void iterations_and_restarts_allocate_upload_and_wait_for_nothing(fixture *f)
{
    for (const solver_kind *k = kinds; k < kinds + KINDS; k++) {
        label("%s", k->name);
        ritz_operator *A = csr_operator(f, chain(f->type, 600));
        const ritz_profile brief = cold_profile(f, k, A, 1, 35), lengthy = cold_profile(f, k, A, 1, 200);
        EXPECT(lengthy.launches > 3 * brief.launches);
        EXPECT_AT_MOST(lengthy.allocations, brief.allocations);
        EXPECT_AT_MOST(lengthy.waits, brief.waits);
        EXPECT_AT_MOST(lengthy.bytes_to_device, brief.bytes_to_device);
        EXPECT_AT_MOST(cold_profile(f, k, A, 12, 35).launches, brief.launches);
    }
}

static void repeated_solves_give_the_same_bits_and_allocate_nothing(fixture *f)
{
    for (const solver_kind *k = kinds; k < kinds + KINDS; k++) {
        label("%s", k->name);
        ritz_operator *A = csr_operator(f, grid_for(k, f->type, 20, 1));
        const solution first = solve(f, k->solve, A, random_matrix(f->type, 400, 2), k->options);
        for (int i = 0; i < 4; i++) {
            ritz_profile_reset(f->ctx, false);
            EXPECT(same_bits(solve(f, k->solve, A, first.b, k->options).x, first.x));
        }
        EXPECT_EQUAL(ritz_profile_read(f->ctx).allocations, 0);
        EXPECT_EQUAL(ritz_profile_read(f->ctx).graph_replays > 0, f->is_gpu);
    }
}

static void callbacks_see_only_finite_input(fixture *f)
{
    for (const solver_kind *k = kinds; k < kinds + KINDS; k++) {
        label("%s", k->name);
        const sparse a = grid_for(&kinds[CG], f->type, SIDE, 1);
        probe of_A = {.inner = csr_operator(f, a), .watchful = true};
        probe of_M = {.inner = jacobi_of(of_A.inner), .watchful = true};
        ritz_operator *A = probe_operator(f, &of_A), *const preconditioners[] = {NULL, of_M.inner,
                                                                                 probe_operator(f, &of_M)};
        const matrix b = mixed_company(a, 5), bad = random_matrix(f->type, N, 2);
        AT(bad, 3, 1) = NAN;
        for (int64_t i = 0; i < COUNT(preconditioners); i++) {
            ritz_linsolve_options options = k->options;
            options.preconditioner = preconditioners[i];
            expect_solved(a, solve(f, k->solve, A, b, options));
            EXPECT_STATUS(solve(f, k->solve, A, bad, options).report.status, RITZ_NOT_FINITE);
            EXPECT(!of_A.saw_non_finite && !of_M.saw_non_finite);
        }
    }
}

static void a_broken_operator_or_preconditioner_ends_the_solve(fixture *f)
{
    ritz_operator *A = csr_operator(f, grid(f->type, SIDE, 0));
    for (const solver_kind *k = kinds; k < kinds + KINDS; k++) {
        label("%s", k->name);
        for (int variant = 0; variant < 12; variant++) {
            label("%s, variant %d", k->name, variant);
            const bool fails = variant & 1, preconditions = variant & 2;
            const int64_t moments[] = {1, 8, 9};
            probe broken = {.inner = preconditions ? jacobi_of(A) : A};
            *(fails ? &broken.first_failed_call : &broken.first_nan_call) = moments[variant / 4];
            ritz_operator *B = probe_operator(f, &broken);
            ritz_linsolve_options options = k->options;
            options.preconditioner = preconditions ? B : NULL;
            const solution s = solve(f, k->solve, preconditions ? A : B, random_matrix(f->type, N, 2), options);
            EXPECT_STATUS(s.report.status, fails ? RITZ_CALLBACK_FAILED : RITZ_NOT_FINITE);
            EXPECT_AT_MOST(broken.calls, 60);
        }
    }
}

static void the_choice_follows_what_is_declared(fixture *f)
{
    ritz_operator *H = csr_operator(f, chain(f->type, N)), *G = csr_operator(f, drifting_chain(f->type, N));
    const struct {
        ritz_operator *A;
        ritz_linsolve_options options;
        const char *choice;
    } cases[] = {{H, {.rtol = 0}, "minres"},
                 {H, {.positive_definite = true}, "cg"},
                 {H, {.shift = {1, 0}}, "minres"},
                 {H, {.shift = {0, 1}}, "gmres"},
                 {H, {.preconditioner = G}, "gmres"},
                 {H, {.flexible = true}, "gmres"},
                 {H, {.damping = 1}, "lsmr"},
                 {H, {.method = RITZ_METHOD_BICGSTAB}, "bicgstab"},
                 {G, {.positive_definite = true}, "gmres"},
                 {csr_operator(f, no_entries(f->type, N, 2)), {.rtol = 0}, "lsmr"}};
    for (int64_t i = 0; i < COUNT(cases); i++) {
        label("case %" PRId64, i);
        const ritz_linsolve_method choice = ritz_linsolve_choice(cases[i].A, &cases[i].options);
        EXPECT(strcmp(ritz_linsolve_method_name(choice), cases[i].choice) == 0);
    }
}

static void impossible_requests_are_refused(fixture *f)
{
    ritz_operator *A = csr_operator(f, chain(f->type, N)), *G = csr_operator(f, drifting_chain(f->type, N));
    const ritz_block b = upload(f, random_matrix(f->type, N, 2)), x = new_block(f, f->type, N, 2);
    const ritz_linsolve_options wrong[] = {{.method = (ritz_linsolve_method)17},
                                           {.restart = -1},
                                           {.damping = -1},
                                           {.damping = NAN},
                                           {.shift = {INFINITY, 0}},
                                           {.shift = {0, 1}},
                                           {.method = RITZ_METHOD_GMRES, .damping = 1},
                                           {.method = RITZ_METHOD_MINRES, .flexible = true},
                                           {.method = RITZ_METHOD_MINRES, .preconditioner = G},
                                           {.method = RITZ_METHOD_LSMR, .mixed_precision = true},
                                           {.method = RITZ_METHOD_LSMR, .deflation = b},
                                           {.deflation = x},
                                           {.deflation = ritz_rows(b, 0, N - 1)},
                                           {.deflation = new_block(f, RITZ_C128, N, 1)}};
    for (int64_t i = 0; i < COUNT(wrong); i++) {
        label("options %" PRId64, i);
        EXPECT_REFUSED(ritz_linsolve(A, b, x, &wrong[i], NULL));
    }
    EXPECT_REFUSED(ritz_minres(G, b, x, NULL, NULL));
    EXPECT_REFUSED(ritz_gmres(csr_operator(f, no_entries(f->type, N, 2)), b, ritz_rows(x, 0, 2), NULL, NULL));
    probe without_adjoint = {.inner = G};
    EXPECT_REFUSED(ritz_lsmr(probe_operator(f, &without_adjoint), b, x, NULL, NULL));
    EXPECT_EQUAL(ritz_linsolve(NULL, b, x, NULL, NULL), RITZ_INVALID_ARGUMENT);
}

int main(void)
{
    const test tests[] = {
        TEST(blocks_are_solved_with_and_without_a_preconditioner, ALL_TYPES),
        TEST(long_systems_are_solved_in_views, ALL_TYPES),
        TEST(a_shift_is_added_to_the_operator, ALL_TYPES),
        TEST(guesses_are_used_and_wild_ones_recovered_from, ALL_TYPES),
        TEST(units_do_not_matter, ALL_TYPES),
        TEST(tolerances_near_epsilon_are_met_and_those_below_stagnate, ALL_TYPES),
        TEST(a_fixed_budget_gives_the_iterate_that_a_limit_does, ALL_TYPES),
        TEST(a_monitor_sees_every_iteration_changes_nothing_and_can_cancel, ALL_TYPES),
        TEST(any_cap_on_right_hand_sides_gives_the_same_bits, ALL_TYPES),
        TEST(a_monitor_can_see_the_iterates, ALL_TYPES),
        TEST(both_caps_bound_the_workspace, DOUBLE_TYPES),
        TEST(a_lack_of_memory_leaks_nothing, ONE_TYPE),
        TEST(the_cap_on_right_hand_sides_comes_from_the_environment_too, ONE_TYPE),
        TEST(iterations_and_restarts_allocate_upload_and_wait_for_nothing, DOUBLE_TYPES),
        TEST(repeated_solves_give_the_same_bits_and_allocate_nothing, ALL_TYPES),
        TEST(callbacks_see_only_finite_input, ALL_TYPES),
        TEST(a_broken_operator_or_preconditioner_ends_the_solve, ALL_TYPES),
        TEST(the_choice_follows_what_is_declared, ONE_TYPE),
        TEST(impossible_requests_are_refused, ONE_TYPE),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

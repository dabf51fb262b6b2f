/* LOBPCG's options, refusals and costs. */
#include "support/answers.h"
#include "support/models.h"
#include "support/pencils.h"

#include <string.h>

enum { SIDE = 12, N = SIDE * SIDE, M = 5 };

static pencil grid_pencil(fixture *f, bool general)
{
    const matrix a = to_dense(grid(f->type, SIDE, 0));
    return general ? general_pencil(f, a, to_dense(ring(f->type, N, 4, 1))) : standard_pencil(f, a);
}

/* Like a plane-wave Hamiltonian: a steep diagonal and a weak coupling. */
static pencil steep_pencil(fixture *f)
{
    sparse a = chain(f->type, N);
    for (int64_t i = 0; i < N; i++) add_entry(&a, i, i, (double)(i * i) / 16);
    return standard_pencil(f, to_dense(a));
}

/* It checks its arguments against each other by way of Ritz, so that it runs on any device. */
typedef struct witness {
    ritz_context *ctx;
    ritz_operator *A, *inner;
    ritz_block product;
    int64_t calls, first_failed_call, narrowest;
    double mismatch; /* the largest distance of r from the direction of A x - value x, for a large residual */
} witness;

static int precondition_and_witness(void *user, ritz_block x, const double *values, ritz_block r, ritz_block out,
                                    const ritz_apply_info *info)
{
    witness *w = user;
    const ritz_block residual = ritz_columns(w->product, 0, x.cols);
    double theta[M], norms[M];
    ritz_complex alpha[M] = {{0}}, beta[M] = {{0}}, dots[M];
    int32_t finished[M];
    if (++w->calls == w->first_failed_call || x.cols > M) return 7;
    int status = ritz_download(w->ctx, (ritz_block){(void *)values, x.cols, 1, 0, RITZ_F64}, theta);
    status |= ritz_download(w->ctx, (ritz_block){(void *)info->finished, x.cols, 1, 0, RITZ_F32}, finished);
    for (int64_t j = 0; j < x.cols; j++) alpha[j].re = -theta[j], beta[j].re = 1;
    status |= ritz_apply(w->A, x, residual);
    status |= ritz_update(w->ctx, alpha, x, beta, residual, norms);
    status |= ritz_dots(w->ctx, r, residual, dots);
    for (int64_t j = 0; j < x.cols && !status; j++)
        if (!finished[j] && norms[j] > 0.1) w->mismatch = fmax(w->mismatch, fabs(dots[j].re / norms[j] - 1));
    w->narrowest = x.cols < w->narrowest ? x.cols : w->narrowest;
    return status | (int)ritz_apply(w->inner, r, out);
}

static void preconditioners_save_iterations(fixture *f)
{
    const pencil p = steep_pencil(f);
    const double atol = 1e3 * f->eps * p.norm_a;
    const block_pairs plain = lobpcg_pairs(f, p, M, (ritz_lobpcg_options){.atol = atol});
    expect_extreme_block(p, plain);
    for (int power = -20; power <= 20; power += 20) {
        ritz_operator *jacobi = sum_of(pow(10, power), jacobi_of(p.A), 0, p.A);
        const block_pairs e = lobpcg_pairs(f, p, M, (ritz_lobpcg_options){.atol = atol, .preconditioner = jacobi});
        expect_extreme_block(p, e);
        EXPECT_AT_MOST(3 * e.report.iterations, plain.report.iterations);
    }

    witness w = {f->ctx, p.A, jacobi_of(p.A), new_block(f, f->type, N, M), .narrowest = M};
    const ritz_lobpcg_options options = {
        .atol = atol, .precondition = precondition_and_witness, .precondition_user = &w};
    const block_pairs e = lobpcg_pairs(f, p, M, options);
    expect_extreme_block(p, e);
    EXPECT_AT_MOST(3 * e.report.iterations, plain.report.iterations);
    EXPECT_AT_MOST(w.mismatch, 1e3 * f->eps);
    EXPECT(w.narrowest < M && e.report.applications < M * (e.report.iterations + 2)); /* some were locked */

    w.first_failed_call = w.calls + 3;
    EXPECT_STATUS(lobpcg_pairs(f, p, M, options).report.status, RITZ_CALLBACK_FAILED);
}

/* It sends every residual nearly along the lowest vector, which X holds already. */
static void a_nearly_singular_preconditioner_does_no_harm(fixture *f)
{
    const pencil p = grid_pencil(f, false);
    const matrix lowest = lobpcg_pairs(f, p, 1, (ritz_lobpcg_options){0}).x;
    const matrix m = combination(1, identity(f->type, N), 1e-2 / sqrt(f->eps), product(lowest, adjoint(lowest)));
    ritz_operator *preconditioner = dense_operator(f, converted(f->type, m));
    expect_extreme_block(p, lobpcg_pairs(f, p, M, (ritz_lobpcg_options){.preconditioner = preconditioner}));

    const block_pairs e = lobpcg_pairs(f, p, M, (ritz_lobpcg_options){.preconditioner = sum_of(0, p.A, 0, p.A)});
    EXPECT_STATUS(e.report.status, RITZ_STAGNATED);
    expect_honest_block(p, e);
}

static void constraints_lead_to_the_next_values(fixture *f)
{
    for (int general = 0; general < 2; general++) {
        const pencil p = grid_pencil(f, general);
        const block_pairs first = lobpcg_pairs(f, p, 6, (ritz_lobpcg_options){0});
        const matrix mixed = product(first.x, combination(1, identity(f->type, 6), 0.2, random_matrix(f->type, 6, 6)));
        const block_pairs next =
            lobpcg_pairs(f, p, 3, (ritz_lobpcg_options){.constraints = upload(f, converted(f->type, mixed))});
        EXPECT_OK(next.report.status);
        EXPECT_AT_MOST(norm(product(adjoint(first.x), product(p.b, next.x))), 100 * f->eps);
        for (int j = 0; j < 3; j++) EXPECT_AT_MOST(fabs(next.values[j] - p.values[6 + j]), 100 * f->eps * p.norm_a);
    }
}

/* Unit vectors as constraints cut the end off a chain. With many, what is left is solved densely. */
static void constraints_need_not_be_eigenvectors(fixture *f)
{
    const int64_t n = 40, cuts[] = {1, 12, 33, 37};
    const pencil p = standard_pencil(f, to_dense(chain(f->type, n)));
    for (int64_t i = 0; i < COUNT(cuts); i++) {
        label("%" PRId64 " constraints", cuts[i]);
        const ritz_block constraints = upload(f, columns_of(identity(f->type, n), 0, cuts[i]));
        const block_pairs e = lobpcg_pairs(f, p, 3, (ritz_lobpcg_options){.constraints = constraints});
        EXPECT_OK(e.report.status);
        for (int j = 0; j < 3; j++)
            EXPECT_AT_MOST(fabs(e.values[j] - chain_eigenvalue(n - cuts[i], j + 1)), 100 * f->eps);
    }
}

static void a_real_operator_takes_a_complex_block(fixture *f)
{
    const pencil p = standard_pencil(f, to_dense(chain(ritz_type_real(f->type), 50)));
    expect_extreme_block(p, lobpcg_pairs(f, p, 3, (ritz_lobpcg_options){0}));

    probe callback = {.inner = p.A};
    double values[4];
    EXPECT_REFUSED(ritz_lobpcg_batch(probe_operator(f, &callback), 2, NULL, new_block(f, f->type, 50, 4), values, NULL,
                                     NULL, NULL));
}

static void a_trusted_answer_takes_one_iteration(fixture *f)
{
    const pencil p = grid_pencil(f, true);
    const matrix answer = lobpcg_pairs(f, p, M, (ritz_lobpcg_options){0}).x;
    const block_pairs e = lobpcg_pairs_from(f, p, answer, (ritz_lobpcg_options){.atol = 1e-3, .trust_start = true});
    expect_extreme_block(p, e);
    EXPECT_EQUAL(e.report.iterations, 1);
    EXPECT_EQUAL(e.report.applications, 3 * M);
}

/* In double precision it leaves its basis implicit. A repeated column makes it start again. */
static void a_warm_inner_solve_follows_the_usual_one(fixture *f)
{
    const pencil p = steep_pencil(f);
    const matrix start = random_matrix(f->type, N, M);
    ritz_lobpcg_options o = {.max_iterations = 4, .trust_start = true, .preconditioner = jacobi_of(p.A)};
    const block_pairs usual = lobpcg_pairs_from(f, p, start, o);
    o.fixed_budget = true;
    const block_pairs inner = lobpcg_pairs_from(f, p, start, o);
    EXPECT_CLOSE(product(adjoint(inner.x), inner.x), identity(f->type, M), pow(f->eps, 2.0 / 3));
    for (int j = 0; j < M; j++) EXPECT_AT_MOST(fabs(inner.values[j] - usual.values[j]), sqrt(f->eps) * usual.values[j]);

    paste(columns_of(start, 0, 1), start, 0, 2);
    o.max_iterations = 0;
    expect_extreme_block(p, lobpcg_pairs_from(f, p, start, o));
}

static void limits_budgets_and_monitors_end_with_the_current_pairs(fixture *f)
{
    const pencil p = grid_pencil(f, false);
    const block_pairs limited = lobpcg_pairs(f, p, M, (ritz_lobpcg_options){.max_iterations = 7});
    const block_pairs budgeted =
        lobpcg_pairs(f, p, M, (ritz_lobpcg_options){.max_iterations = 7, .fixed_budget = true});
    diary d = {.cancel_at = 7};
    const block_pairs cancelled =
        lobpcg_pairs(f, p, M, (ritz_lobpcg_options){.monitor = keep_diary, .monitor_user = &d});
    EXPECT_STATUS(limited.report.status, RITZ_ITERATION_LIMIT);
    EXPECT_OK(budgeted.report.status);
    EXPECT_STATUS(cancelled.report.status, RITZ_CANCELLED);
    const block_pairs *const all[] = {&limited, &budgeted, &cancelled};
    for (int i = 0; i < 3; i++) {
        expect_honest_block(p, *all[i]);
        EXPECT_EQUAL(all[i]->report.iterations, 7);
        EXPECT_CLOSE(all[i]->x, limited.x, 100 * f->eps);
    }
    EXPECT_EQUAL(budgeted.report.applications, 8 * M);
    EXPECT(d.calls == 7 && d.last_iteration == 7 && d.last_count == M && !d.went_backwards);
    EXPECT_AT_MOST(fabs(d.last_residual / cancelled.report.residual - 1), 1e-3);
}

static int keep_values(void *user, const ritz_progress *progress)
{
    for (int64_t j = 0; j < progress->count; j++) ((double *)user)[j] = progress->values[j];
    return 0;
}

static void a_monitor_sees_the_values(fixture *f)
{
    double seen[M], values[M];
    const pencil p = grid_pencil(f, false);
    const ritz_block x = new_block(f, f->type, ritz_operator_describe(p.A).rows, M);
    const ritz_lobpcg_options options = {.which = RITZ_LARGEST, .monitor = keep_values, .monitor_user = seen};
    EXPECT_OK(ritz_lobpcg(p.A, x, values, NULL, &options, NULL));
    for (int j = 0; j < M; j++) EXPECT_AT_MOST(fabs(seen[j] / values[j] - 1), 1000 * f->eps);
}

static void a_noisy_operator_stagnates(fixture *f)
{
    pencil p = grid_pencil(f, false);
    probe noisy = {.inner = p.A, .noise = 1e-7};
    p.A = probe_operator(f, &noisy);
    for (int seed = 0; seed < seeds(8); seed++) {
        const block_pairs e = lobpcg_pairs(f, p, 2, (ritz_lobpcg_options){.max_iterations = 4000, .seed = seed});
        EXPECT_STATUS(e.report.status, RITZ_STAGNATED);
        EXPECT_AT_MOST(fabs(e.values[0] - p.values[0]), 1e-5);
    }
}

/* Refusals */

static void a_mass_that_is_not_definite_is_refused(fixture *f)
{
    for (int variant = 0; variant < 6; variant++) {
        label("variant %d", variant);
        const int64_t n = variant < 3 ? 50 : 8;
        pencil p = standard_pencil(f, to_dense(chain(f->type, n)));
        const matrix b = identity(f->type, n);
        for (int64_t i = variant % 3 ? 2 : n - 1; i < n; i++) AT(b, i, i) = variant % 3 == 2 ? 0 : -1;
        p.B = dense_operator(f, b);
        EXPECT_REFUSED(lobpcg_pairs(f, p, 3, (ritz_lobpcg_options){.which = RITZ_LARGEST}).report.status);
        EXPECT(strstr(ritz_message(f->ctx), "B is not positive definite"));
    }
}

static void bad_requests_are_refused(fixture *f)
{
    const pencil p = grid_pencil(f, false);
    ritz_operator *skew = csr_operator(f, drifting_chain(f->type, N)), *small = csr_operator(f, chain(f->type, 9));
    const ritz_block x = new_block(f, f->type, N, 4);
    const matrix twice = random_matrix(f->type, N, 3);
    paste(columns_of(twice, 0, 1), twice, 0, 2);
    const ritz_lobpcg_options bad[] = {{.which = RITZ_LARGEST_MAGNITUDE},
                                       {.B = skew},
                                       {.B = small},
                                       {.preconditioner = small},
                                       {.preconditioner = p.A, .precondition = precondition_and_witness},
                                       {.wanted = 5},
                                       {.wanted = -1},
                                       {.rtol = -1},
                                       {.atol = NAN},
                                       {.max_iterations = -1},
                                       {.constraints = x},
                                       {.constraints = new_block(f, f->type, 9, 1)},
                                       {.constraints = new_block(f, f->type, N, 1)},
                                       {.constraints = upload(f, twice)},
                                       {.constraints = new_block(f, f->type, N, N - 3)}};
    double values[4];
    for (int64_t i = 0; i < COUNT(bad); i++) {
        label("options %" PRId64, i);
        EXPECT_REFUSED(ritz_lobpcg(p.A, x, values, NULL, &bad[i], NULL));
    }
    ritz_lobpcg_problem shapes[] = {
        {.rows = N + 1}, {.rows = 3}, {.width = 5}, {.width = -1}, {.width = 2, .wanted = 3}};
    for (int64_t i = 0; i < COUNT(shapes); i++)
        EXPECT_REFUSED(ritz_lobpcg_batch(p.A, 1, &shapes[i], x, values, NULL, NULL, NULL));
    EXPECT_REFUSED(ritz_lobpcg_batch(p.A, 3, NULL, x, values, NULL, NULL, NULL));
    EXPECT_REFUSED(ritz_lobpcg_batch(p.A, 0, NULL, x, values, NULL, NULL, NULL));
    EXPECT_REFUSED(ritz_lobpcg(skew, x, values, NULL, NULL, NULL));
    EXPECT_REFUSED(ritz_lobpcg(small, x, values, NULL, NULL, NULL));
    EXPECT_REFUSED(ritz_lobpcg(p.A, ritz_columns(x, 0, 0), values, NULL, NULL, NULL));
    EXPECT_REFUSED(ritz_lobpcg(p.A, x, NULL, NULL, NULL, NULL));
    EXPECT_EQUAL(ritz_lobpcg(NULL, x, values, NULL, NULL, NULL), RITZ_INVALID_ARGUMENT);

    AT(twice, 5, 1) = NAN;
    EXPECT_STATUS(lobpcg_pairs_from(f, p, twice, (ritz_lobpcg_options){0}).report.status, RITZ_NOT_FINITE);
    EXPECT_STATUS(lobpcg_pairs(f, p, 2, (ritz_lobpcg_options){.constraints = upload(f, twice)}).report.status,
                  RITZ_NOT_FINITE);
}

/* Costs */

static ritz_profile cold_profile(fixture *f, ritz_operator *A, int64_t count, int64_t m, int64_t iterations)
{
    const ritz_block x = new_block(f, f->type, ritz_operator_describe(A).rows, count * m);
    const ritz_lobpcg_options options = {.rtol = 1e-18, .max_iterations = iterations, .preconditioner = jacobi_of(A)};
    EXPECT_OK(ritz_trim(f->ctx));
    ritz_profile_reset(f->ctx, false);
    EXPECT_STATUS(ritz_lobpcg_batch(A, count, NULL, x, scratch(x.cols, sizeof(double)), NULL, &options, NULL),
                  RITZ_ITERATION_LIMIT);
    return ritz_profile_read(f->ctx);
}

static void an_iteration_allocates_and_uploads_nothing_and_seldom_waits(fixture *f)
{
    ritz_operator *A = csr_operator(f, chain(f->type, 500));
    const ritz_profile brief = cold_profile(f, A, 2, 3, 8), lengthy = cold_profile(f, A, 2, 3, 80);
    EXPECT(lengthy.launches > 5 * brief.launches);
    EXPECT_AT_MOST(lengthy.allocations, brief.allocations);
    EXPECT_AT_MOST(lengthy.bytes_to_device, brief.bytes_to_device);
    EXPECT_AT_MOST(lengthy.waits, brief.waits);
}

static void launches_grow_with_neither_the_block_nor_the_batch(fixture *f)
{
    ritz_operator *A = csr_operator(f, chain(f->type, 200));
    const ritz_profile narrow = cold_profile(f, A, 2, 2, 3), wide = cold_profile(f, A, 12, 10, 3);
    EXPECT_AT_MOST(wide.launches, narrow.launches);
    EXPECT_AT_MOST(wide.waits, narrow.waits);
}

static void a_repeated_solve_allocates_nothing_and_gives_the_same_bits(fixture *f)
{
    matrix first = {0};
    for (int context = 0; context < 2; context++) {
        if (context) switch_context(f, (ritz_context_options){0});
        const pencil p = grid_pencil(f, true);
        const matrix x = lobpcg_pairs(f, p, M, (ritz_lobpcg_options){0}).x;
        if (!context) first = x;
        ritz_profile_reset(f->ctx, false);
        for (int i = 0; i < 3; i++) EXPECT(same_bits(lobpcg_pairs(f, p, M, (ritz_lobpcg_options){0}).x, first));
        EXPECT_EQUAL(ritz_profile_read(f->ctx).allocations, 0);
        EXPECT_EQUAL(ritz_profile_read(f->ctx).graph_replays > 0, f->is_gpu);
    }
}

/* As the room grows the solve runs out at a later request, until it has what it said it would need. */
static void the_memory_estimate_is_enough_and_less_fails_cleanly(fixture *f)
{
    size_t cap = 0, held = 0, estimate = 0;
    for (int sixteenths = -1; sixteenths <= 16; sixteenths++) {
        label("%d sixteenths", sixteenths);
        const size_t mark = ownership_mark();
        fixture own = *f;
        if (sixteenths >= 0) cap = held + estimate * (size_t)sixteenths / 16;
        switch_context(&own, (ritz_context_options){.max_memory = cap});
        const ritz_block x = new_block(&own, f->type, 3000, 12);
        const ritz_lobpcg_options options = {.B = csr_operator(&own, ring(f->type, 3000, 4, 1)), .max_iterations = 3};
        ritz_operator *A = csr_operator(&own, chain(f->type, 3000));
        const ritz_block reserve = new_block(&own, f->type, 3000, 20); /* so that the matrices fit in the least room */
        held = ritz_profile_read(own.ctx).memory_in_use;
        estimate = ritz_lobpcg_memory(A, 2, NULL, f->type, x.cols, &options);
        double values[12];
        const ritz_status status = ritz_lobpcg_batch(A, 2, NULL, x, values, NULL, &options, NULL);
        if (sixteenths < 0 || sixteenths == 16) EXPECT_STATUS(status, RITZ_ITERATION_LIMIT);
        if (sixteenths >= 0 && sixteenths < 14) EXPECT_STATUS(status, RITZ_OUT_OF_MEMORY);
        EXPECT_EQUAL(ritz_profile_read(own.ctx).memory_in_use, held);
        EXPECT_OK(ritz_randomize(own.ctx, 1, reserve));
        release_since(mark);
    }
}

static void equal_start_columns_that_fill_the_space_are_mended(fixture *f)
{
    for (int64_t n = 2; n <= 8; n++) {
        label("n = %" PRId64, n);
        double values[8];
        const ritz_block x = upload(f, filled(f->type, n, n, 1));
        EXPECT_OK(ritz_lobpcg(csr_operator(f, chain(f->type, n)), x, values, NULL,
                              &(ritz_lobpcg_options){.warm_start = true}, NULL));
        for (int64_t j = 0; j < n; j++) EXPECT_AT_MOST(fabs(values[j] - chain_eigenvalue(n, j + 1)), 256 * f->eps);
    }
}

int main(void)
{
    const test tests[] = {
        TEST(equal_start_columns_that_fill_the_space_are_mended, ALL_TYPES),
        TEST(preconditioners_save_iterations, ALL_TYPES),
        TEST(a_nearly_singular_preconditioner_does_no_harm, ALL_TYPES),
        TEST(constraints_lead_to_the_next_values, ALL_TYPES),
        TEST(constraints_need_not_be_eigenvectors, ALL_TYPES),
        TEST(a_real_operator_takes_a_complex_block, COMPLEX_TYPES),
        TEST(a_trusted_answer_takes_one_iteration, ALL_TYPES),
        TEST(a_warm_inner_solve_follows_the_usual_one, ALL_TYPES),
        TEST(limits_budgets_and_monitors_end_with_the_current_pairs, ALL_TYPES),
        TEST(a_monitor_sees_the_values, ALL_TYPES),
        TEST(a_noisy_operator_stagnates, DOUBLE_TYPES),
        TEST(a_mass_that_is_not_definite_is_refused, ALL_TYPES),
        TEST(bad_requests_are_refused, ALL_TYPES),
        TEST(an_iteration_allocates_and_uploads_nothing_and_seldom_waits, ALL_TYPES),
        TEST(launches_grow_with_neither_the_block_nor_the_batch, ALL_TYPES),
        TEST(a_repeated_solve_allocates_nothing_and_gives_the_same_bits, ALL_TYPES),
        TEST(the_memory_estimate_is_enough_and_less_fails_cleanly, ONE_TYPE),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

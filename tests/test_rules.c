/* The rules that keep a solve cheap and repeatable, shown by the context's counters and by bits, with no clock. */
#include "support/answers.h"
#include "support/models.h"

enum { SIDE = 20, N = SIDE * SIDE };

/* Enough for a solve to be recorded as graphs, and then replayed more than once. */
enum { REPEATS = 6 };

typedef enum method { CG, LANCZOS, KRYLOV_SCHUR, METHOD_COUNT } method;

static sparse matrix_for(method m, ritz_type type)
{
    static const char *const names[] = {"CG", "Lanczos", "Krylov-Schur"};
    label("%s", names[m]);
    return m == KRYLOV_SCHUR ? drifting_chain(type, N) : grid(type, SIDE, 0);
}

/* The solutions, or the eigenvectors. */
static matrix answer_of(fixture *f, method m, ritz_operator *A)
{
    if (m == CG) {
        reseed(1);
        const solution s = solve(f, ritz_cg, A, random_matrix(f->type, N, 3), (ritz_linsolve_options){0});
        EXPECT_OK(s.report.status);
        return s.x;
    }
    const eigenpairs e = find_pairs(f, A, 2, (ritz_eigsolve_options){.which = RITZ_LARGEST, .basis_size = 24});
    EXPECT_OK(e.report.status);
    return e.vectors;
}

static ritz_profile cold_cg_profile(fixture *f, ritz_operator *A, int64_t cols, ritz_linsolve_options options)
{
    const int64_t n = ritz_operator_describe(A).rows;
    const ritz_block b = upload(f, random_matrix(f->type, n, cols)), x = new_block(f, f->type, n, cols);
    EXPECT_OK(ritz_trim(f->ctx));
    ritz_profile_reset(f->ctx, false);
    EXPECT_STATUS(ritz_cg(A, b, x, &options, NULL), RITZ_ITERATION_LIMIT);
    return ritz_profile_read(f->ctx);
}

static void an_iteration_of_cg_allocates_uploads_and_waits_for_nothing(fixture *f)
{
    ritz_operator *A = csr_operator(f, chain(f->type, 1000));
    probe p = {.inner = A};
    ritz_operator *const operators[] = {A, probe_operator(f, &p), sum_of(0.5, A, 0.5, A)};
    for (int variant = 0; variant < 2 * COUNT(operators); variant++) {
        label("variant %d", variant);
        ritz_linsolve_options options = {.max_iterations = 40, .preconditioner = variant % 2 ? jacobi_of(A) : NULL};
        const ritz_profile brief = cold_cg_profile(f, operators[variant / 2], 2, options);
        options.max_iterations = 400;
        const ritz_profile lengthy = cold_cg_profile(f, operators[variant / 2], 2, options);
        EXPECT(lengthy.launches > 5 * brief.launches);
        EXPECT_AT_MOST(lengthy.allocations, brief.allocations);
        EXPECT_AT_MOST(lengthy.waits, brief.waits);
        EXPECT_AT_MOST(lengthy.bytes_to_device, brief.bytes_to_device);
    }
}

static void the_launches_of_cg_do_not_grow_with_its_columns(fixture *f)
{
    const sparse a = chain(f->type, 200);
    ritz_operator *const operators[] = {csr_operator(f, a), dense_operator(f, to_dense(a))};
    for (int64_t i = 0; i < COUNT(operators); i++) {
        label("operator %" PRId64, i);
        const ritz_linsolve_options plain = {.max_iterations = 30, .preconditioner = jacobi_of(operators[i])};
        const ritz_profile narrow = cold_cg_profile(f, operators[i], 1, plain);
        const ritz_profile wide = cold_cg_profile(f, operators[i], 32, plain);
        EXPECT_AT_MOST(wide.launches, narrow.launches);
        EXPECT_AT_MOST(wide.waits, narrow.waits);
    }
}

static int64_t launches_of_block_operations(fixture *f, int64_t cols)
{
    ritz_context *ctx = f->ctx;
    const ritz_block x = new_block(f, f->type, N, cols), y = new_block(f, f->type, N, cols);
    const ritz_block q = upload(f, random_orthonormal(f->type, N, cols)), c = new_block(f, f->type, cols, cols);
    ritz_complex *scalars = scratch(cols, sizeof *scalars);
    double *norms = scratch(cols, sizeof *norms);

    ritz_profile_reset(ctx, false);
    EXPECT_OK(ritz_randomize(ctx, 1, x));
    EXPECT_OK(ritz_copy(ctx, x, y));
    EXPECT_OK(ritz_norms(ctx, x, norms));
    EXPECT_OK(ritz_dots(ctx, x, y, scalars));
    EXPECT_OK(ritz_update(ctx, scalars, x, scalars, y, norms));
    EXPECT_OK(ritz_inner_products(ctx, x, y, c));
    EXPECT_OK(ritz_multiply(ctx, 1, x, c, 0, y));
    EXPECT_OK(ritz_orthogonalize(ctx, q, x, c));
    return ritz_profile_read(ctx).launches;
}

static void the_launches_of_block_operations_do_not_grow_with_their_columns(fixture *f)
{
    EXPECT_AT_MOST(launches_of_block_operations(f, 64), launches_of_block_operations(f, 4));
}

static void a_repeated_solve_allocates_nothing_and_gives_the_same_bits(fixture *f)
{
    for (method m = CG; m < METHOD_COUNT; m++) {
        ritz_operator *A = csr_operator(f, matrix_for(m, f->type));
        const matrix first = answer_of(f, m, A);
        ritz_profile_reset(f->ctx, false);
        for (int i = 1; i < REPEATS; i++) EXPECT(same_bits(answer_of(f, m, A), first));
        EXPECT_EQUAL(ritz_profile_read(f->ctx).allocations, 0);
        EXPECT_EQUAL(ritz_profile_read(f->ctx).graph_replays > 0, f->is_gpu);
    }
}

/* The first context has a history: other addresses, and memory that is not clean. */
static void two_contexts_give_the_same_bits(fixture *f)
{
    matrix answers[2][METHOD_COUNT];
    for (int context = 0; context < 2; context++) {
        if (context == 1) switch_context(f, (ritz_context_options){0});
        for (method m = CG; m < METHOD_COUNT; m++) {
            const sparse a = matrix_for(m, f->type);
            answers[context][m] = answer_of(f, m, csr_operator(f, a));
            EXPECT(same_bits(answers[context][m], answers[0][m]));
        }
    }
}

/* Long enough for every sum to be shared among threads or thread blocks, which finish in no fixed order. */
static void long_sums_give_the_same_bits_every_time(fixture *f)
{
    ritz_operator *A = csr_operator(f, chain(f->type, 70001));
    const matrix b = random_matrix(f->type, 70001, 1);
    const ritz_linsolve_options linear = {.max_iterations = 8};
    const ritz_eigsolve_options eigen = {.max_iterations = 8};
    const matrix x = solve(f, ritz_cg, A, b, linear).x, vectors = find_pairs(f, A, 1, eigen).vectors;
    EXPECT(all_finite(x) && all_finite(vectors));
    for (int i = 0; i < 3; i++) {
        EXPECT(same_bits(solve(f, ritz_cg, A, b, linear).x, x));
        EXPECT(same_bits(find_pairs(f, A, 1, eigen).vectors, vectors));
    }
}

static void kept_graphs_serve_other_right_hand_sides_and_tolerances(fixture *f)
{
    const sparse a = grid(f->type, SIDE, 0);
    ritz_operator *A = csr_operator(f, a);
    for (int i = 0; i < REPEATS; i++) answer_of(f, CG, A);

    const ritz_linsolve_options variants[] = {{0}, {.rtol = 1000 * f->eps}, {.rtol = 0.1}, {.max_iterations = 23}};
    solution replayed[COUNT(variants)];
    ritz_profile_reset(f->ctx, false);
    for (int64_t i = 0; i < COUNT(variants); i++)
        replayed[i] = solve(f, ritz_cg, A, converted(f->type, scaled(1e6, random_matrix(f->type, N, 3))), variants[i]);
    EXPECT_EQUAL(ritz_profile_read(f->ctx).graph_replays > 0, f->is_gpu);

    for (int64_t i = 0; i < COUNT(variants); i++) {
        label("variant %" PRId64, i);
        expect_honest_solution(a, replayed[i]);
        EXPECT_OK(ritz_trim(f->ctx));
        const solution fresh = solve(f, ritz_cg, A, replayed[i].b, variants[i]);
        EXPECT_EQUAL(replayed[i].report.status, fresh.report.status);
        EXPECT(same_bits(replayed[i].x, fresh.x));
    }
}

static void kept_graphs_serve_other_seeds_and_ends_of_the_spectrum(fixture *f)
{
    for (method m = LANCZOS; m <= KRYLOV_SCHUR; m++) {
        ritz_operator *A = csr_operator(f, matrix_for(m, f->type));
        for (int i = 0; i < REPEATS; i++) answer_of(f, m, A);
        const ritz_eigsolve_options other = {.which = RITZ_SMALLEST, .rtol = 1e-3, .basis_size = 24, .seed = 5};
        const eigenpairs replayed = find_pairs(f, A, 2, other);
        EXPECT_OK(replayed.report.status);
        EXPECT_OK(ritz_trim(f->ctx));
        EXPECT(same_bits(replayed.vectors, find_pairs(f, A, 2, other).vectors));
    }
}

/* The second operator is likely to get the addresses of the first. */
static void a_graph_does_not_outlive_its_operator(fixture *f)
{
    ritz_operator *A = csr_operator(f, grid(f->type, SIDE, 0));
    const matrix expected = answer_of(f, CG, shift_of(A, 0.25));
    const size_t mark = ownership_mark();
    ritz_operator *doomed = shift_of(A, 0);
    for (int i = 0; i < REPEATS; i++) answer_of(f, CG, doomed);
    release_since(mark);
    EXPECT(same_bits(answer_of(f, CG, shift_of(A, 0.25)), expected));
}

static int64_t calls_of_a_solve(fixture *f, method m, ritz_operator *A, probe *p, matrix expected)
{
    p->calls = 0;
    EXPECT(same_bits(answer_of(f, m, A), expected));
    return p->calls;
}

/* The checks of the true residual may still call it. */
static void only_a_capturable_callback_on_a_gpu_stops_being_called(fixture *f)
{
    for (method m = CG; m < METHOD_COUNT; m++)
        for (int capturable = 0; capturable < 2; capturable++) {
            probe p = {.inner = csr_operator(f, matrix_for(m, f->type)), .capturable = capturable};
            ritz_operator *A = probe_operator(f, &p);
            const matrix answer = answer_of(f, m, A);
            const int64_t at_first = p.calls;
            int64_t at_last = 0;
            for (int i = 1; i < REPEATS; i++) at_last = calls_of_a_solve(f, m, A, &p, answer);
            if (capturable && f->is_gpu)
                EXPECT_AT_MOST(4 * at_last, at_first);
            else
                EXPECT_EQUAL(at_last, at_first);
        }
}

/* The notice must also reach the graphs of a combination that holds the callback. */
static void a_changed_callback_is_called_again(fixture *f)
{
    ritz_operator *before = csr_operator(f, grid(f->type, SIDE, 0)), *after = csr_operator(f, grid(f->type, SIDE, 0.5));
    for (int combined = 0; combined < 2; combined++) {
        label("combined %d", combined);
        probe p = {.inner = before, .capturable = true}, twin = {.inner = after};
        ritz_operator *callback = probe_operator(f, &p), *A = combined ? shift_of(callback, 0.01) : callback;
        ritz_operator *other = probe_operator(f, &twin);
        const matrix expected = answer_of(f, CG, combined ? shift_of(other, 0.01) : other);
        for (int i = 0; i < REPEATS; i++) answer_of(f, CG, A);

        p.inner = after;
        ritz_operator_changed(callback);
        EXPECT(calls_of_a_solve(f, CG, A, &p, expected) > 0);
    }
}

static void a_callback_that_fails_while_being_recorded_leaves_the_context_usable(fixture *f)
{
    probe p = {.inner = csr_operator(f, grid(f->type, SIDE, 0)), .capturable = true};
    ritz_operator *A = probe_operator(f, &p);
    const matrix b = random_matrix(f->type, N, 3), expected = answer_of(f, CG, A);
    for (int healthy_solves = 0; healthy_solves < 3; healthy_solves++) {
        label("after %d solves", healthy_solves);
        ritz_operator_changed(A);
        for (int i = 0; i < healthy_solves; i++) answer_of(f, CG, A);
        p.first_failed_call = p.calls + 1;
        EXPECT_STATUS(solve(f, ritz_cg, A, b, (ritz_linsolve_options){0}).report.status, RITZ_CALLBACK_FAILED);
        p.first_failed_call = 0;
        EXPECT(same_bits(answer_of(f, CG, A), expected));
    }
}

int main(void)
{
    const test tests[] = {
        TEST(an_iteration_of_cg_allocates_uploads_and_waits_for_nothing, ALL_TYPES),
        TEST(the_launches_of_cg_do_not_grow_with_its_columns, ALL_TYPES),
        TEST(the_launches_of_block_operations_do_not_grow_with_their_columns, ALL_TYPES),
        TEST(a_repeated_solve_allocates_nothing_and_gives_the_same_bits, ALL_TYPES),
        TEST(two_contexts_give_the_same_bits, ALL_TYPES),
        TEST(long_sums_give_the_same_bits_every_time, ALL_TYPES),
        TEST(kept_graphs_serve_other_right_hand_sides_and_tolerances, ALL_TYPES),
        TEST(kept_graphs_serve_other_seeds_and_ends_of_the_spectrum, ALL_TYPES),
        TEST(a_graph_does_not_outlive_its_operator, ONE_TYPE),
        TEST(only_a_capturable_callback_on_a_gpu_stops_being_called, DOUBLE_TYPES),
        TEST(a_changed_callback_is_called_again, ONE_TYPE),
        TEST(a_callback_that_fails_while_being_recorded_leaves_the_context_usable, ONE_TYPE),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

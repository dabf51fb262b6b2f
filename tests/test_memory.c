/* The pool: its cap, its idle memory, and the solvers' estimates of what they take. */
#include "support/answers.h"
#include "support/models.h"

#include <string.h>

enum { MEBIBYTE = 1 << 20 };

static size_t in_use(const fixture *f)
{
    return ritz_profile_read(f->ctx).memory_in_use;
}

static size_t idle(const fixture *f)
{
    return ritz_profile_read(f->ctx).memory_idle;
}

static ritz_block block_of_bytes(fixture *f, int64_t bytes)
{
    return new_block(f, RITZ_F32, bytes / 4, 1);
}

static void leave_idle(fixture *f, int64_t bytes)
{
    const size_t mark = ownership_mark();
    block_of_bytes(f, bytes);
    release_since(mark);
}

/* In powers of two, which the pool does not round up. */
static void fill_until(fixture *f, size_t level)
{
    for (size_t bytes = MEBIBYTE; bytes >= 256; bytes /= 2)
        while (in_use(f) + bytes <= level) block_of_bytes(f, (int64_t)bytes);
}

static void expect_usable(fixture *f)
{
    const sparse a = grid(f->type, 5, 1);
    expect_solved(a, solve(f, ritz_cg, csr_operator(f, a), random_matrix(f->type, 25, 1), (ritz_linsolve_options){0}));
}

static void a_block_is_counted_while_it_lives_and_then_reused(fixture *f)
{
    const size_t before = in_use(f), mark = ownership_mark();
    block_of_bytes(f, MEBIBYTE);
    EXPECT_AT_MOST(before + MEBIBYTE, in_use(f));
    release_since(mark);
    EXPECT_EQUAL(in_use(f), before);
    EXPECT_AT_MOST(before + MEBIBYTE, ritz_profile_read(f->ctx).peak_memory);
    EXPECT_AT_MOST(MEBIBYTE, idle(f));

    ritz_profile_reset(f->ctx, false);
    block_of_bytes(f, MEBIBYTE);
    EXPECT_EQUAL(ritz_profile_read(f->ctx).allocations, 0);
}

static void trimming_leaves_nothing_idle_and_live_blocks_alone(fixture *f)
{
    const matrix a = random_matrix(f->type, 100, 2);
    const ritz_block x = upload(f, a);
    leave_idle(f, MEBIBYTE);
    const size_t before = in_use(f);
    EXPECT_OK(ritz_trim(f->ctx));
    EXPECT_EQUAL(idle(f), 0);
    EXPECT_EQUAL(in_use(f), before);
    EXPECT(same_bits(download(f, x), a));
}

static void idle_memory_stays_under_its_bound(fixture *f)
{
    const int64_t bound = 2L * MEBIBYTE;
    switch_context(f, (ritz_context_options){.max_idle_memory = bound});
    for (int64_t bytes = bound / 8; bytes <= 2 * bound; bytes += bound / 8) {
        leave_idle(f, bytes);
        EXPECT_AT_MOST(idle(f), bound);
    }
    find_pairs(f, csr_operator(f, chain(f->type, 20000)), 1, (ritz_eigsolve_options){.max_iterations = 40});
    EXPECT_AT_MOST(idle(f), bound);
}

static void idle_memory_gives_way_under_the_cap(fixture *f)
{
    const int64_t cap = 8L * MEBIBYTE;
    switch_context(f, (ritz_context_options){.max_memory = cap, .max_idle_memory = cap});
    for (int64_t bytes = cap / 8; bytes < cap; bytes += cap / 8) {
        leave_idle(f, bytes);
        EXPECT_AT_MOST(in_use(f) + idle(f), cap);
    }
}

static void a_block_too_large_is_out_of_memory(fixture *f)
{
    static const int64_t shapes[][2] = {
        {MEBIBYTE, 1}, {INT64_C(1) << 50, 1}, {INT64_C(1) << 61, 8}, {INT64_MAX, INT64_MAX}};
    switch_context(f, (ritz_context_options){.max_memory = MEBIBYTE});
    const size_t before = in_use(f);
    for (int64_t i = 0; i < COUNT(shapes); i++) {
        label("%" PRId64 " x %" PRId64, shapes[i][0], shapes[i][1]);
        ritz_block x;
        EXPECT_STATUS(ritz_block_create(f->ctx, f->type, shapes[i][0], shapes[i][1], &x), RITZ_OUT_OF_MEMORY);
        EXPECT_EQUAL(in_use(f), before);
    }
    expect_usable(f);
}

static void a_matrix_too_large_is_out_of_memory(fixture *f)
{
    switch_context(f, (ritz_context_options){.max_memory = MEBIBYTE});
    const size_t before = in_use(f);
    const matrix a = random_matrix(f->type, 400, 500);
    const ritz_csr csr = to_csr(to_sparse(a), true);
    ritz_operator *A;
    EXPECT_STATUS(ritz_operator_dense(f->ctx, (ritz_block){packed(a), a.rows, a.cols, 0, a.type}, &A),
                  RITZ_OUT_OF_MEMORY);
    EXPECT(!A);
    EXPECT_STATUS(ritz_operator_csr(f->ctx, &csr, &A), RITZ_OUT_OF_MEMORY);
    EXPECT(!A);
    EXPECT_EQUAL(in_use(f), before);
    expect_usable(f);
}

/* As the room grows, each solver runs out at a later request, and must unwind from every one of them. */
static void solvers_run_out_of_memory_cleanly_wherever_it_ends(fixture *f)
{
    const int64_t cap = 4L * MEBIBYTE, n = 900, column = n * (int64_t)ritz_type_size(f->type);
    switch_context(f, (ritz_context_options){.max_memory = cap});
    ritz_operator *hermitian = csr_operator(f, grid(f->type, 30, 1)),
                  *general = csr_operator(f, drifting_chain(f->type, n));
    const ritz_block b = upload(f, random_matrix(f->type, n, 2)), x = new_block(f, f->type, n, 2);
    const ritz_eigsolve_options brief = {.max_iterations = 30, .fixed_budget = true};
    ritz_complex values[2];

    for (int solver = 0; solver < 3; solver++) {
        ritz_status status = RITZ_OUT_OF_MEMORY;
        int refusals = 0;
        for (int64_t room = column; status == RITZ_OUT_OF_MEMORY && room < cap / 2; room += room / 4) {
            label("solver %d, %" PRId64 " bytes of room", solver, room);
            const size_t mark = ownership_mark();
            EXPECT_OK(ritz_trim(f->ctx));
            fill_until(f, (size_t)(cap - room));
            const size_t before = in_use(f);
            status = solver == 0 ? ritz_cg(hermitian, b, x, NULL, NULL)
                                 : ritz_eigsolve(solver == 1 ? hermitian : general, 2,
                                                 &(ritz_eigenpairs){.values = values}, &brief, NULL);
            refusals += status == RITZ_OUT_OF_MEMORY;
            EXPECT_EQUAL(in_use(f), before);
            release_since(mark);
        }
        EXPECT_OK(status);
        EXPECT(refusals > 0);
    }
    expect_usable(f);
}

static void eigsolve_takes_a_smaller_basis_when_memory_is_short(fixture *f)
{
    const sparse a = chain(f->type, 200);
    const eigenproblem roomy = sparse_problem(f, a);
    const size_t cap = in_use(f) + ritz_eigsolve_memory(roomy.A, 2, &(ritz_eigsolve_options){.basis_size = 40});
    EXPECT(cap < ritz_eigsolve_memory(roomy.A, 2, NULL));

    switch_context(f, (ritz_context_options){.max_memory = cap});
    const eigenproblem p = sparse_problem(f, a);
    expect_converged_pairs(p, find_pairs(f, p.A, 2, (ritz_eigsolve_options){.which = RITZ_LARGEST}));
}

/* The short run that places the polynomial would take 3k + 20 vectors. */
static void a_chebyshev_polynomial_needs_no_more_than_the_estimate(fixture *f)
{
    const sparse a = grid(f->type, 40, 0);
    const ritz_eigsolve_options options = {.rtol = 0.01, .basis_size = 20, .chebyshev_degree = 41};
    ritz_complex values[12];
    ritz_eigenpairs pairs = {.values = values};
    const size_t estimate = ritz_eigsolve_memory(csr_operator(f, a), COUNT(values), &options), held = in_use(f);

    switch_context(f, (ritz_context_options){.max_memory = held + estimate});
    EXPECT_OK(ritz_eigsolve(csr_operator(f, a), COUNT(values), &pairs, &options, NULL));

    switch_context(f, (ritz_context_options){.max_memory = held + estimate / 8});
    EXPECT_STATUS(ritz_eigsolve(csr_operator(f, a), COUNT(values), &pairs, &options, NULL), RITZ_OUT_OF_MEMORY);
    EXPECT(strstr(ritz_message(f->ctx), "eigsolve: out of memory") == ritz_message(f->ctx));
}

/* Starts a measurement of the peak, and returns the level that it starts from. */
static size_t start_measuring(fixture *f)
{
    EXPECT_OK(ritz_trim(f->ctx));
    ritz_profile_reset(f->ctx, false);
    return in_use(f);
}

static size_t taken_since(const fixture *f, size_t level)
{
    return ritz_profile_read(f->ctx).peak_memory - level;
}

static void cg_takes_no_more_than_its_estimate(fixture *f)
{
    ritz_operator *A = csr_operator(f, grid(f->type, 50, 4));
    ritz_operator *const operators[] = {A, sum_of(1, product_of(A, A), 2, A)};
    for (int variant = 0; variant < 8; variant++) {
        label("variant %d", variant);
        const int64_t cols = variant & 1 ? 9 : 1;
        const ritz_linsolve_options options = {.preconditioner = variant & 2 ? jacobi_of(A) : NULL};
        ritz_operator *B = operators[variant / 4];
        EXPECT_OK(ritz_operator_set_hermitian(B, true));
        const ritz_block b = upload(f, random_matrix(f->type, 2500, cols)), x = new_block(f, f->type, 2500, cols);

        const size_t level = start_measuring(f), estimate = ritz_cg_memory(B, f->type, cols, &options);
        EXPECT_OK(ritz_cg(B, b, x, &options, NULL));
        EXPECT_AT_MOST(taken_since(f, level), estimate);
    }
}

static void eigsolve_takes_no_more_than_its_estimate(fixture *f)
{
    ritz_operator *G = csr_operator(f, drifting_chain(f->type, 400));
    ritz_operator *const operators[] = {csr_operator(f, grid(f->type, 20, 0)), G, product_of(G, G)};
    for (int variant = 0; variant < 4 * COUNT(operators); variant++) {
        label("variant %d", variant);
        const int64_t k = variant & 1 ? 6 : 1;
        const ritz_eigsolve_options options = {.which = RITZ_LARGEST, .rtol = 1e-3, .basis_size = variant & 2 ? 24 : 0};
        ritz_operator *A = operators[variant / 4];
        ritz_complex values[6];

        const size_t level = start_measuring(f), estimate = ritz_eigsolve_memory(A, k, &options);
        EXPECT_OK(ritz_eigsolve(A, k, &(ritz_eigenpairs){.values = values}, &options, NULL));
        EXPECT_AT_MOST(taken_since(f, level), estimate);
    }
}

static void estimates_are_close_where_the_vectors_dominate(fixture *f)
{
    const int64_t n = 100000;
    ritz_operator *A = csr_operator(f, chain(f->type, n));
    const ritz_block b = upload(f, random_matrix(f->type, n, 2)), x = new_block(f, f->type, n, 2);
    const ritz_linsolve_options linear = {.max_iterations = 2, .fixed_budget = true};
    size_t level = start_measuring(f);
    EXPECT_OK(ritz_cg(A, b, x, &linear, NULL));
    EXPECT_AT_MOST(ritz_cg_memory(A, f->type, 2, &linear), 2 * taken_since(f, level));

    const ritz_eigsolve_options eigen = {.max_iterations = 2, .fixed_budget = true};
    level = start_measuring(f);
    EXPECT_OK(ritz_eigsolve(A, 1, &(ritz_eigenpairs){.values = &(ritz_complex){0}}, &eigen, NULL));
    EXPECT_AT_MOST(ritz_eigsolve_memory(A, 1, &eigen), 2 * taken_since(f, level));
}

int main(void)
{
    const test tests[] = {
        TEST(a_block_is_counted_while_it_lives_and_then_reused, ONE_TYPE),
        TEST(trimming_leaves_nothing_idle_and_live_blocks_alone, ONE_TYPE),
        TEST(idle_memory_stays_under_its_bound, ONE_TYPE),
        TEST(idle_memory_gives_way_under_the_cap, ONE_TYPE),
        TEST(a_block_too_large_is_out_of_memory, ALL_TYPES),
        TEST(a_matrix_too_large_is_out_of_memory, ALL_TYPES),
        TEST(solvers_run_out_of_memory_cleanly_wherever_it_ends, ALL_TYPES),
        TEST(eigsolve_takes_a_smaller_basis_when_memory_is_short, ALL_TYPES),
        TEST(a_chebyshev_polynomial_needs_no_more_than_the_estimate, ONE_TYPE),
        TEST(cg_takes_no_more_than_its_estimate, ALL_TYPES),
        TEST(eigsolve_takes_no_more_than_its_estimate, ALL_TYPES),
        TEST(estimates_are_close_where_the_vectors_dominate, ONE_TYPE),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

/* Preconditioners inside solves: what they save, the rules that they keep, their twins and their memory. */
#include "support/answers.h"
#include "support/models.h"
#include "support/preconditioners.h"

typedef enum kind { BLOCK_JACOBI, CHEBYSHEV, COLOURED_ILU, GIVEN_ILU, INVERSE, KINDS } kind;

enum { SIDE = 24, N = SIDE * SIDE };

static ritz_status build(kind k, ritz_operator *A, ritz_operator **M)
{
    switch (k) {
    case BLOCK_JACOBI: return ritz_operator_block_jacobi(A, SIDE, M);
    case CHEBYSHEV: return ritz_operator_chebyshev(A, 5, 0, 0, M);
    case INVERSE: return ritz_operator_inverse(A, M);
    default: return ritz_operator_ilu(A, k == GIVEN_ILU ? RITZ_ILU_GIVEN : RITZ_ILU_COLOURED, M);
    }
}

static ritz_linsolve_options with(kind k, ritz_operator *A)
{
    static const char *const names[] = {"block Jacobi", "Chebyshev", "coloured ILU", "ILU", "the inverse"};
    label("%s", names[k]);
    ritz_operator *M;
    return (ritz_linsolve_options){.preconditioner = own_operator(build(k, A, &M), &M)};
}

static sparse convecting_chain(ritz_type type, int64_t n)
{
    sparse a = chain(type, n);
    for (int64_t i = 1; i < n; i++) {
        add_entry(&a, i, i, 0.75 + 0.25 * I);
        add_entry(&a, i, i - 1, -0.5);
    }
    return a;
}

static size_t in_use(const fixture *f)
{
    return ritz_profile_read(f->ctx).memory_in_use;
}

static void each_saves_iterations_of_cg(fixture *f)
{
    const double most[KINDS] = {0.9, 0.3, 0.6, 0.45, 0.05};
    const sparse a = grid(f->type, SIDE, 0);
    const matrix b = random_matrix(f->type, N, 3);
    ritz_operator *A = csr_operator(f, a);
    const int64_t plain = solve(f, ritz_cg, A, b, (ritz_linsolve_options){0}).report.iterations;
    for (kind k = 0; k < KINDS; k++) {
        const solution s = solve(f, ritz_cg, A, b, with(k, A));
        expect_solved(a, s);
        EXPECT_AT_MOST(s.report.iterations, most[k] * (double)plain);
    }
}

static void those_for_any_matrix_serve_gmres(fixture *f)
{
    const sparse a = convecting_chain(f->type, N);
    ritz_operator *A = csr_operator(f, a);
    for (kind k = 0; k < KINDS; k++) {
        if (k == CHEBYSHEV) continue;
        const solution s = solve(f, ritz_gmres, A, random_matrix(ritz_type_complex(f->type), N, 2), with(k, A));
        expect_solved(a, s);
        if (k >= GIVEN_ILU) EXPECT_EQUAL(s.report.iterations, 1); /* a chain has no fill */
    }
}

static void a_column_has_the_same_bits_alone_and_again(fixture *f)
{
    ritz_operator *A = csr_operator(f, grid(f->type, SIDE, 0));
    const matrix b = random_matrix(f->type, N, 6);
    paste(filled(f->type, N, 1, 0), b, 0, 1); /* finished from the start */
    for (kind k = 0; k < KINDS; k++) {
        const matrix x = solve(f, ritz_cg, A, b, with(k, A)).x;
        const ritz_linsolve_options rebuilt = with(k, A);
        for (int i = 0; i < 4; i++) EXPECT(same_bits(solve(f, ritz_cg, A, b, rebuilt).x, x));
        EXPECT(same_bits(solve(f, ritz_cg, A, columns_of(b, 4, 1), rebuilt).x, columns_of(x, 4, 1)));
    }
}

static ritz_profile profile_of(fixture *f, ritz_operator *A, int64_t cols, int64_t iterations, ritz_linsolve_options o)
{
    const int64_t n = ritz_operator_describe(A).rows;
    const ritz_block b = upload(f, random_matrix(f->type, n, cols)), x = new_block(f, f->type, n, cols);
    o.max_iterations = iterations;
    o.rtol = f->eps;
    EXPECT_OK(ritz_trim(f->ctx));
    ritz_profile_reset(f->ctx, false);
    const size_t before = in_use(f);
    EXPECT_STATUS(ritz_cg(A, b, x, &o, NULL), RITZ_ITERATION_LIMIT);
    const ritz_profile profile = ritz_profile_read(f->ctx);
    EXPECT_AT_MOST(profile.peak_memory - before, ritz_cg_memory(A, f->type, cols, &o));
    return profile;
}

static void an_iteration_stays_on_the_device_and_takes_the_block_at_once(fixture *f)
{
    ritz_operator *A = csr_operator(f, grid(RITZ_F64, 100, 0));
    for (kind k = 0; k < INVERSE; k++) {
        const ritz_linsolve_options o = with(k, A);
        const ritz_profile brief = profile_of(f, A, 1, 20, o), lengthy = profile_of(f, A, 1, 45, o);
        EXPECT_AT_MOST(lengthy.allocations, brief.allocations);
        EXPECT_AT_MOST(lengthy.waits, brief.waits);
        EXPECT_AT_MOST(lengthy.bytes_to_device, brief.bytes_to_device);
        EXPECT_AT_MOST(profile_of(f, A, 9, 20, o).launches, brief.launches);
        for (int i = 0; i < 4; i++) solve(f, ritz_cg, A, filled(f->type, 10000, 1, 1), o);
        EXPECT_EQUAL(ritz_profile_read(f->ctx).graph_replays > 0, f->is_gpu);
    }
}

static void a_callback_in_a_polynomial_gets_finite_input(fixture *f)
{
    const sparse a = grid(f->type, 8, 0);
    probe p = {.inner = csr_operator(f, a), .watchful = true};
    const matrix b = random_matrix(f->type, 64, 3);
    paste(filled(f->type, 64, 1, 0), b, 0, 1);
    expect_solved(a, solve(f, ritz_cg, p.inner, b, with(CHEBYSHEV, probe_operator(f, &p))));
    EXPECT(!p.saw_non_finite);
}

static void twins_precondition_as_well_as_their_originals(fixture *f)
{
    const sparse a = grid(f->type, SIDE, 0);
    const matrix b = random_matrix(f->type, N, 2);
    ritz_operator *A = csr_operator(f, a);
    for (kind k = 0; k < KINDS; k++) {
        ritz_linsolve_options o = with(k, A);
        const solution plain = solve(f, ritz_cg, A, b, o);
        o.mixed_precision = true;
        const solution mixed = solve(f, ritz_cg, A, b, o);
        expect_solved(a, mixed);
        EXPECT_AT_MOST(mixed.report.iterations, 1.2 * (double)plain.report.iterations + 2);
        EXPECT(!same_bits(mixed.x, plain.x));
    }
}

static void combinations_have_twins(fixture *f)
{
    const matrix c = random_matrix(f->type, 9, 6), d = hermitian_part(random_matrix(f->type, 3, 3)),
                 whole = filled(f->type, 9, 9, 0);
    ritz_operator *C = dense_operator(f, c), *D = dense_operator(f, d), *K = csr_operator(f, grid(f->type, 3, 0));
    ritz_operator *blocks = block_diagonal_of((ritz_operator *[]){D, product_of(adjoint_operator(C), C)}, 2);
    paste(d, whole, 0, 0);
    paste(product(adjoint(c), c), whole, 3, 3);
    const matrix a = combination(1, combination(2, whole, 3, to_dense(grid(f->type, 3, 0))), 7, identity(f->type, 9));
    const solution s = solve(f, ritz_cg, shift_of(sum_of(2, blocks, 3, K), 7), random_matrix(f->type, 9, 2),
                             (ritz_linsolve_options){.rtol = 1e-12, .mixed_precision = true});
    expect_solved(to_sparse(a), s);
    EXPECT_AT_MOST(s.report.iterations, 30);
}

typedef struct precisions {
    ritz_operator *in_double, *in_single;
    int64_t single_calls;
} precisions;

static int apply_in_double(void *user, ritz_block in, ritz_block out, const ritz_apply_info *info)
{
    (void)info;
    return (int)ritz_apply(((precisions *)user)->in_double, in, out);
}

static int apply_in_single(void *user, ritz_block in, ritz_block out, const ritz_apply_info *info)
{
    (void)info;
    ((precisions *)user)->single_calls++;
    return (int)ritz_apply(((precisions *)user)->in_single, in, out);
}

static void a_callback_has_a_twin_if_it_gives_one(fixture *f)
{
    const sparse a = grid(f->type, 8, 0);
    const matrix b = random_matrix(f->type, 64, 2);
    const ritz_type single = f->type == RITZ_F64 ? RITZ_F32 : RITZ_C64;
    precisions both = {csr_operator(f, a), dense_operator(f, converted(single, to_dense(a))), 0};
    const ritz_callback callback = {.apply = apply_in_double,
                                    .user = &both,
                                    .type = f->type,
                                    .rows = 64,
                                    .hermitian = true,
                                    .apply_single = apply_in_single};
    ritz_operator *A, *M = chebyshev_of(own_operator(ritz_operator_callback(f->ctx, &callback, &A), &A), 3, 0, 0);
    const solution s = solve(f, ritz_cg, A, b, (ritz_linsolve_options){.preconditioner = M, .mixed_precision = true});
    expect_solved(a, s);
    EXPECT_AT_MOST(4 * s.report.iterations, both.single_calls);
}

/* Whether a solver refuses or stays in double precision, it must not iterate on zeros or infinities. */
static void no_twin_leaves_the_range_of_single_precision(fixture *f)
{
    const double units[] = {1e-60, 1e-42, 1e39, 1e60};
    for (int64_t i = 0; i < 3 * COUNT(units); i++) {
        const matrix k = to_dense(grid(f->type, 5, 0)), a = converted(f->type, scaled(units[i / 3], k));
        label("unit %g, form %" PRId64, units[i / 3], i % 3);
        ritz_operator *K = dense_operator(f, k);
        ritz_operator *const forms[] = {dense_operator(f, a), csr_operator(f, to_sparse(a)),
                                        sum_of(units[i / 3], K, 0, K)};
        const solution s = solve(f, ritz_cg, forms[i % 3], random_matrix(f->type, 25, 1),
                                 (ritz_linsolve_options){.mixed_precision = true});
        if (s.report.status != RITZ_INVALID_ARGUMENT) expect_solved(to_sparse(a), s);
    }
}

static ritz_status build_with_adjoint(kind k, ritz_operator *A)
{
    ritz_operator *M, *adjoint = NULL;
    ritz_status status = build(k, A, &M);
    if (status == RITZ_OK) status = ritz_operator_adjoint(M, &adjoint);
    ritz_operator_destroy(M);
    ritz_operator_destroy(adjoint);
    return status;
}

/* As the room grows, each runs out at a later request, and must unwind from every one of them. */
static void building_runs_out_of_memory_cleanly_wherever_it_ends(fixture *f)
{
    const size_t cap = 2 << 20;
    switch_context(f, (ritz_context_options){.max_memory = cap});
    ritz_operator *const matrices[] = {csr_operator(f, grid(f->type, 12, 0)),
                                       csr_operator(f, convecting_chain(f->type, 40))};
    for (int64_t c = 0; c < KINDS * COUNT(matrices); c++) {
        const kind k = (kind)(c % KINDS);
        ritz_status status = k == CHEBYSHEV && c >= KINDS ? RITZ_OK : RITZ_OUT_OF_MEMORY;
        for (size_t room = 0; status == RITZ_OUT_OF_MEMORY && room < cap / 2; room += 256 + room / 16 / 256 * 256) {
            label("case %" PRId64 ", %zu bytes of room", c, room);
            const size_t mark = ownership_mark();
            for (size_t bytes = cap / 2; bytes >= 256; bytes /= 2)
                if (in_use(f) + bytes <= cap - room) new_block(f, RITZ_F32, (int64_t)bytes / 4, 1);
            EXPECT_OK(ritz_trim(f->ctx));
            const size_t before = in_use(f);
            status = build_with_adjoint(k, matrices[c / KINDS]);
            EXPECT_EQUAL(in_use(f), before);
            release_since(mark);
        }
        EXPECT_OK(status);
    }
}

int main(void)
{
    const test tests[] = {TEST(each_saves_iterations_of_cg, ALL_TYPES),
                          TEST(those_for_any_matrix_serve_gmres, ALL_TYPES),
                          TEST(a_column_has_the_same_bits_alone_and_again, ALL_TYPES),
                          TEST(an_iteration_stays_on_the_device_and_takes_the_block_at_once, DOUBLE_TYPES),
                          TEST(a_callback_in_a_polynomial_gets_finite_input, ALL_TYPES),
                          TEST(twins_precondition_as_well_as_their_originals, DOUBLE_TYPES),
                          TEST(combinations_have_twins, DOUBLE_TYPES),
                          TEST(a_callback_has_a_twin_if_it_gives_one, DOUBLE_TYPES),
                          TEST(no_twin_leaves_the_range_of_single_precision, DOUBLE_TYPES),
                          TEST(building_runs_out_of_memory_cleanly_wherever_it_ends, DOUBLE_TYPES)};
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

/* Callbacks, and shifts, sums and products of operators. */
#include "support/answers.h"
#include "support/models.h"

enum { N = 37 };

static bool is_hermitian(const ritz_operator *A)
{
    return ritz_operator_describe(A).hermitian;
}

static matrix shifted(matrix a, number sigma)
{
    return combination(1, a, sigma, identity(RITZ_F64, a.rows));
}

static void a_shift_adds_a_multiple_of_the_identity(fixture *f)
{
    const matrix a = random_matrix(f->type, N, N);
    probe p = {.inner = dense_operator(f, a)};
    ritz_operator *const kinds[] = {p.inner, csr_operator(f, to_sparse(a)), probe_operator(f, &p)};
    for (int64_t i = 0; i < COUNT(kinds); i++) {
        ritz_operator *real = shift_of(kinds[i], -1.5), *complex_shift = shift_of(kinds[i], 0.5 + 2 * I);
        EXPECT_EQUAL(ritz_operator_describe(real).type, f->type);
        EXPECT_EQUAL(ritz_operator_describe(complex_shift).type, ritz_type_complex(f->type));
        expect_applies_as(f, real, to_sparse(shifted(a, -1.5)));
        expect_applies_as(f, complex_shift, to_sparse(shifted(a, 0.5 + 2 * I)));
    }
}

static void a_multiple_of_an_operator_may_be_rectangular(fixture *f)
{
    const matrix a = random_matrix(f->type, N, 20);
    ritz_operator *A = dense_operator(f, a), *multiple;
    own_operator(ritz_operator_scale(A, (ritz_complex){0.5, -2}, &multiple), &multiple);
    expect_applies_as(f, multiple, to_sparse(scaled(0.5 - 2 * I, a)));
    expect_applies_as(f, sum_of(1, multiple, 3, A), to_sparse(scaled(3.5 - 2 * I, a)));
}

static void a_sum_weights_its_terms(fixture *f)
{
    const matrix a = random_matrix(f->type, N, 20), b = random_matrix(f->type, N, 20);
    ritz_operator *A = dense_operator(f, a), *B = csr_operator(f, to_sparse(b));
    const number weights[][2] = {{1, 1}, {0.3, -2}, {0, 1}, {1, 0}, {I, 0.5 - I}};
    for (int64_t i = 0; i < COUNT(weights); i++) {
        const number alpha = weights[i][0], beta = weights[i][1];
        expect_applies_as(f, sum_of(alpha, A, beta, B), to_sparse(combination(alpha, a, beta, b)));
    }
    expect_applies_as(f, sum_of(2, A, 1, A), to_sparse(scaled(3, a)));
}

static void a_product_applies_its_right_factor_first(fixture *f)
{
    const matrix a = random_matrix(f->type, 11, N), b = random_matrix(f->type, N, 20);
    expect_applies_as(f, product_of(dense_operator(f, a), csr_operator(f, to_sparse(b))), to_sparse(product(a, b)));
}

static void real_and_complex_operators_combine(fixture *f)
{
    const matrix r = random_matrix(ritz_type_real(f->type), N, N), c = random_matrix(f->type, N, N);
    probe p = {.inner = dense_operator(f, r)};
    ritz_operator *C = dense_operator(f, c);
    ritz_operator *const reals[] = {p.inner, csr_operator(f, to_sparse(r)), probe_operator(f, &p)};
    for (int64_t i = 0; i < COUNT(reals); i++) {
        expect_applies_as(f, sum_of(2, reals[i], -1, C), to_sparse(combination(2, r, -1, c)));
        expect_applies_as(f, product_of(reals[i], C), to_sparse(product(r, c)));
        expect_applies_as(f, product_of(C, reals[i]), to_sparse(product(c, r)));
    }
}

/* (A B + 2)(A - 3 B) + B, where every handle but the last is destroyed before use. */
static void nested_combinations_outlive_their_parts(fixture *f)
{
    const matrix a = random_matrix(f->type, N, N), b = to_dense(drifting_chain(f->type, N));
    const size_t mark = ownership_mark();
    ritz_operator *A = dense_operator(f, a), *B = csr_operator(f, to_sparse(b)), *whole;
    ritz_operator *factors = product_of(shift_of(product_of(A, B), 2), sum_of(1, A, -3, block_diagonal_of(&B, 1)));
    const ritz_status status = ritz_operator_sum(to_ritz(1), factors, to_ritz(1), B, &whole);
    release_since(mark);
    own_operator(status, &whole);
    EXPECT_OK(ritz_trim(f->ctx));

    const matrix expected = combination(1, product(shifted(product(a, b), 2), combination(1, a, -3, b)), 1, b);
    expect_applies_as(f, whole, to_sparse(expected));
}

static void combinations_know_when_they_are_hermitian(fixture *f)
{
    ritz_operator *H = csr_operator(f, chain(f->type, 9)), *K = csr_operator(f, grid(f->type, 3, 0));
    ritz_operator *G = csr_operator(f, drifting_chain(f->type, 9));
    EXPECT(is_hermitian(shift_of(H, 2)) && !is_hermitian(shift_of(H, I)) && !is_hermitian(shift_of(G, 2)));
    EXPECT(is_hermitian(sum_of(2, H, -1, K)) && !is_hermitian(sum_of(I, H, 1, K)) && !is_hermitian(sum_of(1, H, 1, G)));
    EXPECT(!is_hermitian(product_of(H, K)));
    EXPECT(is_hermitian(block_diagonal_of((ritz_operator *[]){H, K}, 2)));
    EXPECT(!is_hermitian(block_diagonal_of((ritz_operator *[]){H, G}, 2)));
    EXPECT(is_hermitian(jacobi_of(H)));
}

static void hermitian_can_be_overridden_for_later_combinations(fixture *f)
{
    const matrix b = random_matrix(f->type, 12, 5);
    ritz_operator *B = dense_operator(f, b), *A = product_of(dense_operator(f, adjoint(b)), B);
    ritz_operator *earlier = shift_of(A, 1);
    EXPECT_OK(ritz_operator_set_hermitian(A, true));
    EXPECT(is_hermitian(A) && is_hermitian(shift_of(A, 1)) && !is_hermitian(earlier));
    EXPECT_OK(ritz_operator_set_hermitian(A, false));
    EXPECT(!is_hermitian(A));
    EXPECT_REFUSED(ritz_operator_set_hermitian(B, true));
}

static void mismatched_operators_do_not_combine(fixture *f)
{
    const ritz_complex one = {1, 0};
    ritz_operator *square = dense_operator(f, identity(RITZ_F64, 4)),
                  *single = dense_operator(f, identity(RITZ_F32, 4));
    ritz_operator *wide = dense_operator(f, filled(RITZ_F64, 4, 5, 1)), *C = square;
    EXPECT_REFUSED(ritz_operator_shift(wide, one, &C));
    EXPECT(!C);
    EXPECT_REFUSED(ritz_operator_sum(one, square, one, wide, &C));
    EXPECT_REFUSED(ritz_operator_sum(one, square, one, single, &C));
    EXPECT_REFUSED(ritz_operator_product(wide, square, &C));
    EXPECT_REFUSED(ritz_operator_product(square, single, &C));
    EXPECT_REFUSED(ritz_operator_block_diagonal((ritz_operator *[]){square, single}, 2, &C));
    EXPECT(!ritz_status_has_answer(ritz_operator_block_diagonal(&square, 0, &C)));
    EXPECT(!ritz_status_has_answer(ritz_operator_shift(square, (ritz_complex){NAN, 0}, &C)));
    EXPECT(!ritz_status_has_answer(ritz_operator_sum(one, square, (ritz_complex){0, INFINITY}, square, &C)));

    switch_context(f, (ritz_context_options){0});
    ritz_operator *foreign = dense_operator(f, identity(RITZ_F64, 4));
    EXPECT_REFUSED(ritz_operator_product(foreign, square, &C));
    EXPECT(!C);
}

static void blocks_that_do_not_fit_an_operator_are_refused(fixture *f)
{
    ritz_operator *A = dense_operator(f, random_matrix(RITZ_C128, 4, 5));
    const ritz_block in = new_block(f, RITZ_C128, 5, 2), out = new_block(f, RITZ_C128, 4, 2);
    EXPECT_OK(ritz_apply(A, in, out));
    EXPECT_REFUSED(ritz_apply(A, ritz_rows(in, 0, 4), out));
    EXPECT_REFUSED(ritz_apply(A, in, ritz_rows(out, 0, 3)));
    EXPECT_REFUSED(ritz_apply(A, in, ritz_columns(out, 0, 1)));
    EXPECT_REFUSED(ritz_apply(A, new_block(f, RITZ_F64, 5, 2), new_block(f, RITZ_F64, 4, 2)));
    EXPECT_REFUSED(ritz_apply(A, new_block(f, RITZ_C64, 5, 2), new_block(f, RITZ_C64, 4, 2)));
}

static void a_callback_is_an_operator_like_any_other(fixture *f)
{
    const matrix a = random_matrix(f->type, N, 20);
    probe queued = {.inner = dense_operator(f, a)}, on_host = {.inner = queued.inner, .watchful = true};
    expect_applies_as(f, probe_operator(f, &queued), to_sparse(a));
    expect_applies_as(f, probe_operator(f, &on_host), to_sparse(a));
}

typedef struct sighting {
    ritz_block in, out;
    ritz_apply_info info;
} sighting;

static int note_arguments(void *user, ritz_block in, ritz_block out, const ritz_apply_info *info)
{
    *(sighting *)user = (sighting){in, out, *info};
    return 0;
}

static void a_callback_gets_its_own_type_with_strides_set(fixture *f)
{
    sighting seen = {0};
    const ritz_callback callback = {.apply = note_arguments, .user = &seen, .type = f->type, .rows = N};
    ritz_operator *A;
    own_operator(ritz_operator_callback(f->ctx, &callback, &A), &A);
    EXPECT_EQUAL(ritz_operator_describe(A).cols, N);

    const ritz_type types[] = {f->type, ritz_type_complex(f->type)};
    for (int64_t t = 0; t < COUNT(types); t++) {
        ritz_block in = new_block(f, types[t], N, 3), out = new_block(f, types[t], N, 3);
        in.stride = out.stride = 0;
        EXPECT_OK(ritz_apply(A, in, out));
        EXPECT(seen.in.type == f->type && seen.out.type == f->type);
        EXPECT(seen.in.rows == N && seen.out.rows == N && seen.in.cols == seen.out.cols);
        EXPECT(seen.in.stride >= N && seen.out.stride >= N);
        EXPECT(f->is_gpu == (seen.info.stream != NULL));
    }
}

static void malformed_callbacks_are_refused(fixture *f)
{
    const ritz_callback wrong[] = {{.rows = 3},
                                   {.apply = note_arguments, .rows = -3},
                                   {.apply = note_arguments, .rows = 3, .cols = -1},
                                   {.apply = note_arguments, .rows = 3, .type = (ritz_type)9},
                                   {.apply = note_arguments, .rows = 3, .cols = 4, .hermitian = true}};
    for (int64_t i = 0; i < COUNT(wrong); i++) {
        label("callback %" PRId64, i);
        ritz_operator *A;
        EXPECT_REFUSED(ritz_operator_callback(f->ctx, &wrong[i], &A));
        EXPECT(!A);
    }
}

static void a_callback_fails_through_any_combination(fixture *f)
{
    const sparse a = chain(f->type, N);
    probe p = {.inner = csr_operator(f, a), .first_failed_call = 1};
    ritz_operator *A = sum_of(1, p.inner, 1, product_of(p.inner, shift_of(probe_operator(f, &p), 1)));
    EXPECT_STATUS(ritz_apply(A, new_block(f, f->type, N, 2), new_block(f, f->type, N, 2)), RITZ_CALLBACK_FAILED);
    expect_applies_as(f, p.inner, a);
}

/* Applies the inverse of the operator in user, nearly to working precision. */
static int apply_inverse(void *user, ritz_block in, ritz_block out, const ritz_apply_info *info)
{
    (void)info;
    return (int)ritz_cg(user, in, out, &(ritz_linsolve_options){.rtol = 32 * ritz_type_epsilon(in.type)}, NULL);
}

static ritz_operator *inverse_of(fixture *f, ritz_operator *A)
{
    const ritz_callback callback = {apply_inverse, A, f->type, ritz_operator_describe(A).rows, .hermitian = true};
    ritz_operator *inverse;
    return own_operator(ritz_operator_callback(f->ctx, &callback, &inverse), &inverse);
}

static void a_solve_may_run_inside_the_operator_of_eigsolve(fixture *f)
{
    ritz_operator *inverse = inverse_of(f, shift_of(csr_operator(f, chain(f->type, N)), 1));
    const eigenpairs e =
        find_pairs(f, inverse, 2, (ritz_eigsolve_options){.which = RITZ_LARGEST, .rtol = sqrt(f->eps)});
    EXPECT_OK(e.report.status);
    for (int64_t j = 0; j < 2; j++)
        EXPECT_AT_MOST(cabs(AT(e.values, j, 0) - 1 / (1 + chain_eigenvalue(N, j + 1))), sqrt(f->eps));
}

static void a_solve_may_run_inside_the_preconditioner_of_cg(fixture *f)
{
    const sparse a = grid(f->type, 8, 1);
    ritz_operator *A = csr_operator(f, a);
    const ritz_linsolve_options options = {.preconditioner = inverse_of(f, A)};
    const solution s = solve(f, ritz_cg, A, random_matrix(f->type, a.rows, 3), options);
    expect_solved(a, s);
    EXPECT_EQUAL(s.report.iterations, 1);
}

typedef struct stubborn {
    ritz_context *ctx;
    ritz_operator *inner;
    ritz_status refusal;
} stubborn;

static int blunder_then_apply(void *user, ritz_block in, ritz_block out, const ritz_apply_info *info)
{
    (void)info;
    stubborn *s = user;
    s->refusal = ritz_copy(s->ctx, ritz_rows(in, 0, 1), out);
    return (int)ritz_apply(s->inner, in, out);
}

static void a_failure_that_a_callback_handles_does_not_end_the_solve(fixture *f)
{
    const sparse a = grid(f->type, 8, 1);
    stubborn s = {f->ctx, csr_operator(f, a), RITZ_OK};
    const ritz_callback callback = {blunder_then_apply, &s, f->type, a.rows, .hermitian = true};
    ritz_operator *A;
    own_operator(ritz_operator_callback(f->ctx, &callback, &A), &A);
    expect_solved(a, solve(f, ritz_cg, A, random_matrix(f->type, a.rows, 1), (ritz_linsolve_options){0}));
    EXPECT_EQUAL(s.refusal, RITZ_INVALID_ARGUMENT);
}

int main(void)
{
    const test tests[] = {
        TEST(a_shift_adds_a_multiple_of_the_identity, ALL_TYPES),
        TEST(a_multiple_of_an_operator_may_be_rectangular, ALL_TYPES),
        TEST(a_sum_weights_its_terms, ALL_TYPES),
        TEST(a_product_applies_its_right_factor_first, ALL_TYPES),
        TEST(real_and_complex_operators_combine, COMPLEX_TYPES),
        TEST(nested_combinations_outlive_their_parts, ALL_TYPES),
        TEST(combinations_know_when_they_are_hermitian, ALL_TYPES),
        TEST(hermitian_can_be_overridden_for_later_combinations, ALL_TYPES),
        TEST(mismatched_operators_do_not_combine, ONE_TYPE),
        TEST(blocks_that_do_not_fit_an_operator_are_refused, ONE_TYPE),
        TEST(a_callback_is_an_operator_like_any_other, ALL_TYPES),
        TEST(a_callback_gets_its_own_type_with_strides_set, ALL_TYPES),
        TEST(malformed_callbacks_are_refused, ONE_TYPE),
        TEST(a_callback_fails_through_any_combination, ALL_TYPES),
        TEST(a_solve_may_run_inside_the_operator_of_eigsolve, ALL_TYPES),
        TEST(a_solve_may_run_inside_the_preconditioner_of_cg, ALL_TYPES),
        TEST(a_failure_that_a_callback_handles_does_not_end_the_solve, ONE_TYPE),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

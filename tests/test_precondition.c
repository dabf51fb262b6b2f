/* Each preconditioner against its definition. */
#include "support/answers.h"
#include "support/models.h"
#include "support/preconditioners.h"

#include <string.h>

static matrix entries_of(fixture *f, ritz_operator *M)
{
    return applied(f, M, identity(f->type, ritz_operator_describe(M).rows), 1);
}

static bool says(const fixture *f, const char *words)
{
    return strstr(ritz_message(f->ctx), words);
}

static void expect_positive_definite(fixture *f, ritz_operator *M)
{
    const matrix m = entries_of(f, M);
    EXPECT(ritz_operator_describe(M).hermitian);
    EXPECT_CLOSE(m, adjoint(m), 100 * f->eps * norm(m));
    const number *values = eigenvalues(hermitian_part(m));
    for (int64_t i = 0; i < m.rows; i++) EXPECT(creal(values[i]) > 0);
}

/* A few entries a row, under a dominant diagonal. */
static matrix random_dominant(ritz_type type, int64_t n, bool hermitian)
{
    const matrix a = filled(type, n, n, 0);
    for (int64_t k = 0; k < 3 * n; k++) AT(a, random_integer(0, n - 1), random_integer(0, n - 1)) = random_number(type);
    for (int64_t i = 0; i < n; i++) AT(a, i, i) = rounded(type, 9 + random_number(type));
    return hermitian ? hermitian_part(a) : a;
}

static void block_jacobi_inverts_the_diagonal_blocks(fixture *f)
{
    const int64_t cases[][2] = {{1, 1}, {37, 1}, {37, 4}, {36, 6}, {37, 36}, {5, 100}, {300, 140}};
    for (int64_t c = 0; c < 2 * COUNT(cases); c++) {
        const int64_t n = cases[c / 2][0], size = cases[c / 2][1];
        label("n = %" PRId64 ", blocks of %" PRId64, n, size);
        const matrix a = random_dominant(f->type, n, c % 2), blocks = filled(f->type, n, n, 0);
        for (int64_t k = 0; k < n * n; k++)
            if (k / n / size == k % n / size) blocks.entries[k] = a.entries[k];
        ritz_operator *M = block_jacobi_of(c % 3 ? csr_operator(f, to_sparse(a)) : dense_operator(f, a), size);
        EXPECT_CLOSE(applied(f, M, blocks, 1), identity(f->type, n), 20 * f->eps);
        if (c % 2) EXPECT(ritz_operator_describe(M).hermitian);
    }
}

static void block_jacobi_refuses_a_singular_block(fixture *f)
{
    sparse a = chain(f->type, 10);
    add_entry(&a, 5, 5, -1.5);
    ritz_operator *A = csr_operator(f, a), *M = A;
    EXPECT_REFUSED(ritz_operator_block_jacobi(A, 2, &M));
    EXPECT(!M && says(f, "rows 4 to 5"));
    EXPECT_REFUSED(ritz_operator_block_jacobi(A, 0, &M));
    EXPECT_REFUSED(ritz_operator_block_jacobi(product_of(A, A), 2, &M));
    EXPECT_REFUSED(ritz_operator_block_jacobi(dense_operator(f, filled(f->type, 4, 5, 1)), 2, &M));
}

/* In extended precision, since the difference cancels near zero. */
static double chebyshev_polynomial(int64_t m, long double low, long double high, long double lambda)
{
    const long double theta = (high + low) / 2, delta = (high - low) / 2;
    return (double)((1 - creall(ccosl(m * cacosl((theta - lambda) / delta))) / coshl(m * acoshl(theta / delta))) /
                    lambda);
}

/* On a chain, whose eigenvectors are sines; in any units. */
static void chebyshev_is_the_polynomial_of_its_definition(fixture *f)
{
    enum { N = 41 };
    const int64_t degrees[] = {1, 2, 3, 4, 7, 16, 33, 100, 256};
    const double units[] = {1, 0x1p-90, 0x1p90}, low = 0.01, high = 4.1;
    const matrix v = filled(f->type, N, N, 0), expected = filled(f->type, N, N, 0);
    for (int64_t c = 0; c < COUNT(degrees) * COUNT(units); c++) {
        const int64_t m = degrees[c / COUNT(units)] + 1;
        const double unit = units[c % COUNT(units)];
        label("degree %" PRId64 ", unit %g", m - 1, unit);
        for (int64_t j = 0; j < N; j++) {
            const double value = chebyshev_polynomial(m, low, high, chain_eigenvalue(N, j + 1));
            for (int64_t i = 0; i < N; i++) {
                AT(v, i, j) = rounded(f->type, sin(M_PI * (double)((i + 1) * (j + 1) % (2 * N + 2)) / (N + 1)));
                AT(expected, i, j) = value * AT(v, i, j);
            }
        }
        probe p = {.inner = csr_operator(f, to_sparse(converted(f->type, scaled(unit, to_dense(chain(f->type, N))))))};
        ritz_operator *M = chebyshev_of(c % 2 ? probe_operator(f, &p) : p.inner, m - 1, unit * low, unit * high);
        EXPECT_CLOSE(scaled(unit, applied(f, M, v, 1)), expected, 2 * (double)(m * m) * f->eps * norm(expected));
        if (c % 2) EXPECT_EQUAL(p.calls, m - 1);
    }
}

static void chebyshev_is_positive_definite_on_the_interval_that_it_finds(fixture *f)
{
    for (int seed = 0; seed < seeds(16); seed++) {
        const size_t mark = ownership_mark();
        const int64_t n = seed < 3 ? seed + 1 : random_integer(4, 120), degree = random_integer(1, 12);
        label("seed %d, n = %" PRId64 ", degree %" PRId64, seed, n, degree);
        const matrix d = identity(f->type, n);
        for (int64_t i = 0; i < n; i++) {
            const double kinds[] = {pow(10, 2 * random_real()), (double)(1 + i % 2), i ? 1 + 1e-3 * random_real() : 50,
                                    3};
            AT(d, i, i) = rounded(f->type, kinds[seed % 4]);
        }
        expect_positive_definite(f, chebyshev_of(dense_operator(f, hermitian_part(similar_to(d, 1))), degree, 0, 0));
        release_since(mark);
    }
}

static void chebyshev_of_even_degree_is_positive_definite_on_any_interval(fixture *f)
{
    expect_positive_definite(f, chebyshev_of(csr_operator(f, chain(f->type, 30)), 4, 0.5, 2));
}

static void chebyshev_refuses_what_it_cannot_serve(fixture *f)
{
    ritz_operator *A = csr_operator(f, chain(f->type, 30)), *M = A;
    const double wrong[][3] = {{0, 1, 4}, {257, 1, 4}, {2, -1, 4},       {2, 4, 1},
                               {2, 4, 4}, {2, NAN, 4}, {2, 1, INFINITY}, {2, 9, 0}};
    for (int64_t i = 0; i < COUNT(wrong); i++) {
        EXPECT_REFUSED(ritz_operator_chebyshev(A, (int64_t)wrong[i][0], wrong[i][1], wrong[i][2], &M));
        EXPECT(!M);
    }
    ritz_operator *const unfit[] = {csr_operator(f, drifting_chain(f->type, 30)), shift_of(A, -1), shift_of(A, -5),
                                    sum_of(1, A, -1, A)};
    for (int64_t i = 0; i < COUNT(unfit); i++) EXPECT_REFUSED(ritz_operator_chebyshev(unfit[i], 4, 0, 0, &M));
    probe failing = {.inner = A, .first_failed_call = 3}, poisoned = {.inner = A, .first_nan_call = 3};
    EXPECT_STATUS(ritz_operator_chebyshev(probe_operator(f, &failing), 4, 0, 0, &M), RITZ_CALLBACK_FAILED);
    EXPECT_STATUS(ritz_operator_chebyshev(probe_operator(f, &poisoned), 4, 0, 0, &M), RITZ_NOT_FINITE);
}

/* L U by the textbook's three loops. */
static matrix product_of_incomplete_factors(matrix a)
{
    const matrix l = identity(RITZ_C128, a.rows), u = converted(RITZ_C128, a);
    for (int64_t k = 0; k < a.rows; k++)
        for (int64_t i = k + 1; i < a.rows; i++) {
            AT(l, i, k) = AT(u, i, k) / AT(u, k, k);
            AT(u, i, k) = 0;
            for (int64_t j = k + 1; j < a.rows; j++)
                if (AT(a, i, j) != 0) AT(u, i, j) -= AT(l, i, k) * AT(u, k, j);
        }
    return product(l, u);
}

/* In any order, L U equals A wherever A has an entry. */
static void expect_incomplete_factors(fixture *f, ritz_operator *M, matrix a)
{
    const matrix m = entries_of(f, M), lu = entries_of(f, inverse_operator(dense_operator(f, m)));
    for (int64_t k = 0; k < a.rows * a.cols; k++)
        if (a.entries[k] != 0) EXPECT_AT_MOST(cabs(lu.entries[k] - a.entries[k]), 200 * f->eps);
    expect_applies_as(f, M, to_sparse(m));
    expect_applies_as(f, adjoint_operator(M), to_sparse(converted(f->type, adjoint(m))));
}

static void ilu_agrees_with_the_matrix_on_its_pattern(fixture *f)
{
    for (int seed = 0; seed < seeds(14); seed++) {
        const size_t mark = ownership_mark();
        const int64_t n = seed < 4 ? seed + 1 : random_integer(5, seed < 12 ? 60 : 200);
        label("seed %d, n = %" PRId64, seed, n);
        matrix a = random_dominant(f->type, n, false);
        for (int64_t i = 1; seed >= 12 && i < n; i++) AT(a, 0, i) = AT(a, n - 1, i - 1) = 0.0625; /* long rows */
        if (seed % 2) a = hermitian_part(a);
        ritz_operator *A = csr_operator(f, to_sparse(a)), *given = ilu_of(A, RITZ_ILU_GIVEN);
        expect_incomplete_factors(f, ilu_of(A, RITZ_ILU_COLOURED), a);
        expect_incomplete_factors(f, given, a);
        EXPECT_CLOSE(product(entries_of(f, given), product_of_incomplete_factors(a)), identity(f->type, n),
                     50 * f->eps);
        release_since(mark);
    }
}

/* Kershaw's matrix is positive definite, but has a negative incomplete pivot. The others are singular or indefinite. */
static void incomplete_cholesky_is_positive_definite_where_it_would_break_down(fixture *f)
{
    const double kershaw[] = {3, -2, 0, 2, -2, 3, -2, 0, 0, -2, 3, -2, 2, 0, -2, 3};
    const matrix kinds[] = {converted(f->type, unpacked(RITZ_F64, 4, 4, kershaw)), filled(f->type, 6, 6, 1),
                            to_dense(grid(f->type, 6, -3)), to_dense(ring(f->type, 20, 1e-12, 1))};
    for (int64_t i = 0; i < 2 * COUNT(kinds); i++) {
        label("case %" PRId64, i);
        expect_positive_definite(f,
                                 ilu_of(dense_operator(f, kinds[i / 2]), i % 2 ? RITZ_ILU_GIVEN : RITZ_ILU_COLOURED));
    }
}

/* Each constraint couples to odd rows only, so greedy colouring would put it first, with nothing to pivot on. */
static void ilu_keeps_constraints_after_their_unknowns(fixture *f)
{
    const matrix a = filled(f->type, 25, 25, 0);
    paste(to_dense(chain(f->type, 20)), a, 0, 0);
    for (int64_t k = 0; k < 5; k++) AT(a, 20 + k, 4 * k + 1) = AT(a, 4 * k + 1, 20 + k) = 1;
    expect_incomplete_factors(f, ilu_of(csr_operator(f, to_sparse(a)), RITZ_ILU_COLOURED), a);
}

static void ilu_refuses_a_zero_pivot_with_its_row(fixture *f)
{
    sparse a = multiple_of_identity(f->type, 12, 2);
    add_entry(&a, 3, 7, 4);
    add_entry(&a, 7, 3, 1);
    ritz_operator *A = csr_operator(f, a), *M = A;
    for (ritz_ilu_order order = RITZ_ILU_AUTO; order <= RITZ_ILU_GIVEN; order++) {
        EXPECT_REFUSED(ritz_operator_ilu(A, order, &M));
        EXPECT(!M && says(f, "in row 7 "));
    }
    EXPECT_REFUSED(ritz_operator_ilu(csr_operator(f, no_entries(f->type, 3, 3)), RITZ_ILU_AUTO, &M));
    EXPECT_REFUSED(ritz_operator_ilu(product_of(A, A), RITZ_ILU_AUTO, &M));
    EXPECT_REFUSED(ritz_operator_ilu(dense_operator(f, filled(f->type, 4, 5, 1)), RITZ_ILU_AUTO, &M));
    ritz_operator *long_chain = csr_operator(f, chain(f->type, 10001));
    EXPECT_REFUSED(ritz_operator_ilu(long_chain, (ritz_ilu_order)3, &M));
    EXPECT_REFUSED(ritz_operator_ilu(long_chain, RITZ_ILU_GIVEN, &M));
    EXPECT(says(f, "10001 levels") && ilu_of(long_chain, RITZ_ILU_AUTO));
}

int main(void)
{
    const test tests[] = {TEST(block_jacobi_inverts_the_diagonal_blocks, ALL_TYPES),
                          TEST(block_jacobi_refuses_a_singular_block, ALL_TYPES),
                          TEST(chebyshev_is_the_polynomial_of_its_definition, ALL_TYPES),
                          TEST(chebyshev_is_positive_definite_on_the_interval_that_it_finds, ALL_TYPES),
                          TEST(chebyshev_of_even_degree_is_positive_definite_on_any_interval, ALL_TYPES),
                          TEST(chebyshev_refuses_what_it_cannot_serve, ALL_TYPES),
                          TEST(ilu_agrees_with_the_matrix_on_its_pattern, ALL_TYPES),
                          TEST(incomplete_cholesky_is_positive_definite_where_it_would_break_down, ALL_TYPES),
                          TEST(ilu_keeps_constraints_after_their_unknowns, ALL_TYPES),
                          TEST(ilu_refuses_a_zero_pivot_with_its_row, ALL_TYPES)};
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

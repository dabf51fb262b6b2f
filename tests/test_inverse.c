/* The direct inverse. */
#include "support/answers.h"
#include "support/models.h"
#include "support/preconditioners.h"

#include <string.h>

/* The backward error, row by row, so that the scale of a row hides nothing. */
static void expect_solves(fixture *f, ritz_operator *inverse, matrix a, ritz_type type)
{
    const matrix b = converted(type, product(a, random_matrix(type, a.rows, 3))), x = applied(f, inverse, b, 1);
    const matrix r = combination(1, b, -1, product(a, x));
    for (int64_t i = 0; i < a.rows; i++) {
        double row = 0;
        for (int64_t j = 0; j < a.cols; j++) row += cabs(AT(a, i, j));
        for (int64_t j = 0; j < b.cols; j++) EXPECT_AT_MOST(cabs(AT(r, i, j)), 30 * f->eps * row * column_norm(x, j));
    }
}

static void expect_inverts(fixture *f, ritz_operator *A, matrix a)
{
    ritz_operator *inverse = inverse_operator(A);
    EXPECT_EQUAL(ritz_operator_describe(inverse).hermitian, ritz_operator_describe(A).hermitian);
    expect_solves(f, inverse, a, ritz_operator_describe(A).type);
    expect_solves(f, inverse, a, ritz_type_complex(f->type));
    expect_solves(f, adjoint_operator(inverse), adjoint(a), ritz_operator_describe(A).type);
}

static sparse shuffled(sparse a)
{
    int64_t *place = scratch(a.rows, sizeof *place);
    for (int64_t i = 0; i < a.rows; i++) {
        const int64_t j = random_integer(0, i);
        place[i] = place[j];
        place[j] = i;
    }
    sparse b = no_entries(a.type, a.rows, a.cols);
    for (int64_t k = 0; k < a.count; k++)
        add_entry(&b, place[a.entries[k].row], place[a.entries[k].col], a.entries[k].value);
    return b;
}

/* A shuffled band, often with nothing on its diagonal, and with rows of very different scales. */
static sparse random_band(ritz_type type, int64_t n, double decades)
{
    sparse a = no_entries(type, n, n);
    const int64_t width = random_integer(0, 5), turn = random_integer(0, 1);
    for (int64_t i = 0; i < n; i++) {
        const double scale = pow(10, decades * random_real());
        add_entry(&a, i, (i + turn) % n, 7 * scale);
        for (int64_t j = i + 2; j < i + 2 + width && j < n; j++) add_entry(&a, i, j, scale * random_number(type));
    }
    return shuffled(a);
}

static void random_matrices_are_inverted(fixture *f)
{
    for (int seed = 0; seed < seeds(30); seed++) {
        const size_t mark = ownership_mark();
        const int64_t n = seed < 4 ? seed + 1 : random_integer(5, 120);
        label("seed %d, n = %" PRId64, seed, n);
        const matrix a = random_matrix(f->type, n, n);
        const sparse b = random_band(f->type, n, seed % 2 ? 0 : f->eps < 1e-10 ? 100 : 10);
        expect_inverts(f, dense_operator(f, a), a);
        ritz_operator *B = csr_operator(f, b);
        expect_solves(f, inverse_operator(B), to_dense(b), f->type);
        if (seed % 2) expect_inverts(f, B, to_dense(b));
        release_since(mark);
    }
}

static void shifts_sums_and_block_diagonals_are_inverted(fixture *f)
{
    const sparse k = grid(f->type, 9, 0), m = drifting_chain(f->type, 81);
    const matrix c = random_matrix(f->type, 5, 5), one = identity(f->type, 81), stacked = filled(f->type, 91, 91, 0);
    ritz_operator *K = csr_operator(f, k), *C = dense_operator(f, c);
    expect_inverts(f, K, to_dense(k));
    expect_inverts(f, shift_of(K, -2.5), combination(1, to_dense(k), -2.5, one));
    expect_inverts(f, shift_of(K, -4 + I), combination(1, to_dense(k), -4 + I, one));
    expect_inverts(f, sum_of(1, K, -0.5, csr_operator(f, m)), combination(1, to_dense(k), -0.5, to_dense(m)));
    paste(c, stacked, 0, 0);
    paste(c, stacked, 5, 5);
    paste(to_dense(k), stacked, 10, 10);
    expect_inverts(f, block_diagonal_of((ritz_operator *[]){block_diagonal_of((ritz_operator *[]){C, C}, 2), K}, 2),
                   stacked);
}

/* The fourth difference, whose condition number here is 1e13. Its full factors would take 72 MB. */
static void a_shuffled_stiffness_matrix_is_ordered_into_a_band(fixture *f)
{
    switch_context(f, (ritz_context_options){.max_memory = 4 << 20});
    enum { N = 3000 };
    sparse a = no_entries(f->type, N, N);
    const double stencil[] = {1, -4, 6, -4, 1};
    for (int64_t i = 0; i < N; i++)
        for (int64_t j = i - 2; j <= i + 2; j++)
            if (j >= 0 && j < N) add_entry(&a, i, j, 1e9 * stencil[j - i + 2]);
    a = shuffled(a);
    const matrix b = random_matrix(f->type, N, 2), x = applied(f, inverse_operator(csr_operator(f, a)), b, 0);
    EXPECT_AT_MOST(norm(combination(1, b, -1, sparse_product(a, x))), f->eps * largest_row_sum(a) * norm(x));
}

static void the_inverse_preconditions_in_one_step(fixture *f)
{
    const sparse a = grid(f->type, 30, 0);
    ritz_operator *A = csr_operator(f, a);
    const solution s = solve(f, ritz_cg, A, random_matrix(f->type, a.rows, 3),
                             (ritz_linsolve_options){.preconditioner = inverse_operator(A)});
    expect_solved(a, s);
    EXPECT_EQUAL(s.report.iterations, 1);
}

static void what_has_no_inverse_is_refused_with_the_cause(fixture *f)
{
    ritz_operator *A = csr_operator(f, chain(f->type, 20)), *inverse = A;
    probe p = {.inner = A};
    sparse gap = no_entries(f->type, 20, 20);
    for (int64_t i = 0; i < 20; i++) add_entry(&gap, i, i, (double)(i - 13));
    EXPECT_REFUSED(ritz_operator_inverse(csr_operator(f, gap), &inverse));
    EXPECT(!inverse && strstr(ritz_message(f->ctx), "singular: column 13"));
    EXPECT_REFUSED(ritz_operator_inverse(dense_operator(f, filled(f->type, 4, 4, 1)), &inverse));
    ritz_operator *twos = dense_operator(f, filled(f->type, 2, 2, 2));
    EXPECT_REFUSED(ritz_operator_inverse(block_diagonal_of((ritz_operator *[]){A, twos}, 2), &inverse));
    EXPECT_REFUSED(ritz_operator_inverse(sum_of(1, A, -1, A), &inverse));
    EXPECT_REFUSED(ritz_operator_inverse(dense_operator(f, filled(f->type, 4, 5, 1)), &inverse));
    EXPECT_REFUSED(ritz_operator_inverse(shift_of(probe_operator(f, &p), 1), &inverse));
    EXPECT_REFUSED(ritz_operator_inverse(product_of(A, A), &inverse));
    EXPECT(strstr(ritz_message(f->ctx), "entries of A are unknown"));
}

int main(void)
{
    const test tests[] = {TEST(random_matrices_are_inverted, ALL_TYPES),
                          TEST(shifts_sums_and_block_diagonals_are_inverted, ALL_TYPES),
                          TEST(a_shuffled_stiffness_matrix_is_ordered_into_a_band, DOUBLE_TYPES),
                          TEST(the_inverse_preconditions_in_one_step, ALL_TYPES),
                          TEST(what_has_no_inverse_is_refused_with_the_cause, ALL_TYPES)};
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

/* Adjoints, which also show that operators give back the entries that they were made from. */
#include "support/answers.h"
#include "support/models.h"
#include "support/preconditioners.h"

enum { N = 37 };

static void expect_adjoint(fixture *f, ritz_operator *A, matrix a)
{
    expect_applies_as(f, adjoint_operator(A), to_sparse(adjoint(a)));
    EXPECT(adjoint_operator(adjoint_operator(A)) == A);
}

static sparse sparse_adjoint(sparse a)
{
    sparse t = no_entries(a.type, a.cols, a.rows);
    for (int64_t k = 0; k < a.count; k++) add_entry(&t, a.entries[k].col, a.entries[k].row, conj(a.entries[k].value));
    return t;
}

/* Unsorted, with repeats and empty rows, and a few rows long enough to be cut into pieces. */
static sparse ragged(ritz_type type, int64_t rows, int64_t cols, int64_t longest)
{
    sparse a = no_entries(type, rows, cols);
    for (int64_t i = 0; i < rows; i++)
        for (int64_t k = random_integer(0, 15) ? random_integer(0, 6) : longest; k > 0; k--)
            add_entry(&a, i, random_integer(0, cols - 1), random_number(type));
    return a;
}

static void a_sparse_matrix_has_an_adjoint_however_it_is_stored(fixture *f)
{
    const sparse kinds[] = {drifting_chain(f->type, 100),  ragged(f->type, 70, 45, 6),
                            ragged(f->type, 90, 300, 200), ragged(f->type, 50, 3000, 5000),
                            no_entries(f->type, 3, 5),     to_sparse(random_matrix(f->type, 1, 2))};
    for (int64_t i = 0; i < COUNT(kinds); i++) {
        label("matrix %" PRId64, i);
        expect_applies_as(f, adjoint_operator(csr_operator(f, kinds[i])), sparse_adjoint(kinds[i]));
    }
}

static void a_dense_matrix_has_an_adjoint(fixture *f)
{
    const int64_t shapes[][2] = {{1, 2}, {N, 1}, {N, 20}, {3, 700}};
    for (int64_t i = 0; i < COUNT(shapes); i++) {
        const matrix a = random_matrix(f->type, shapes[i][0], shapes[i][1]);
        expect_adjoint(f, dense_operator(f, a), a);
    }
}

typedef struct pair {
    ritz_operator *forward, *backward;
} pair;

static int apply_forward(void *user, ritz_block in, ritz_block out, const ritz_apply_info *info)
{
    (void)info;
    return (int)ritz_apply(((pair *)user)->forward, in, out);
}

static int apply_backward(void *user, ritz_block in, ritz_block out, const ritz_apply_info *info)
{
    (void)info;
    return (int)ritz_apply(((pair *)user)->backward, in, out);
}

static ritz_operator *callback_of(fixture *f, matrix a)
{
    pair *p = scratch(1, sizeof *p);
    *p = (pair){dense_operator(f, a), dense_operator(f, converted(a.type, adjoint(a)))};
    const ritz_callback callback = {.apply = apply_forward,
                                    .user = p,
                                    .type = a.type,
                                    .rows = a.rows,
                                    .cols = a.cols,
                                    .apply_adjoint = apply_backward};
    ritz_operator *A;
    return own_operator(ritz_operator_callback(f->ctx, &callback, &A), &A);
}

static void combinations_have_adjoints(fixture *f)
{
    const matrix a = random_matrix(f->type, N, 20), b = random_matrix(f->type, 20, N),
                 c = random_matrix(f->type, N, 20);
    ritz_operator *B = dense_operator(f, b), *C = csr_operator(f, to_sparse(c));
    ritz_operator *const kinds[] = {dense_operator(f, a), callback_of(f, a)};
    const matrix stacked = filled(f->type, N + 20, N + 20, 0);
    paste(a, stacked, 0, 0);
    paste(b, stacked, N, 20);
    for (int64_t i = 0; i < COUNT(kinds); i++) {
        ritz_operator *A = kinds[i];
        expect_adjoint(f, A, a);
        expect_adjoint(f, sum_of(2 + I, A, -3 * I, C), combination(2 + I, a, -3 * I, c));
        expect_adjoint(f, shift_of(product_of(A, B), 1 - I),
                       combination(1, product(a, b), 1 - I, identity(f->type, N)));
        expect_adjoint(f, block_diagonal_of((ritz_operator *[]){A, B}, 2), stacked);
    }
}

static void a_hermitian_operator_is_its_own_adjoint(fixture *f)
{
    const sparse h = grid(f->type, 5, 0);
    probe p = {.inner = csr_operator(f, h)};
    ritz_operator *H = probe_operator(f, &p), *B = dense_operator(f, random_matrix(f->type, 7, 4));
    EXPECT(adjoint_operator(p.inner) == p.inner && adjoint_operator(H) == H);
    expect_adjoint(f, shift_of(H, I), combination(1, to_dense(h), I, identity(f->type, h.rows)));
    EXPECT(ritz_operator_describe(product_of(adjoint_operator(B), B)).hermitian);
    EXPECT(ritz_operator_describe(product_of(B, adjoint_operator(B))).hermitian);
}

/* A graph that recorded the adjoint's old work would leave the wrong residual. */
static void a_change_reaches_the_adjoint(fixture *f)
{
    const sparse a = drifting_chain(f->type, N), t = sparse_adjoint(a);
    ritz_operator *M = shift_of(csr_operator(f, a), 9), *changed = shift_of(csr_operator(f, t), 18);
    pair c = {M, adjoint_operator(M)};
    const ritz_callback callback = {.apply = apply_forward,
                                    .user = &c,
                                    .type = f->type,
                                    .rows = N,
                                    .capturable = true,
                                    .apply_adjoint = apply_backward};
    ritz_operator *A, *B = adjoint_operator(own_operator(ritz_operator_callback(f->ctx, &callback, &A), &A));
    const matrix b = random_matrix(f->type, N, 1), one = identity(f->type, N);
    for (int round = 0; round < 12; round++) {
        if (round == 6) {
            c.backward = changed;
            ritz_operator_changed(A);
        }
        const sparse now = to_sparse(combination(1, to_dense(t), round < 6 ? 9 : 18, one));
        expect_solved(now, solve(f, ritz_bicgstab, B, b, (ritz_linsolve_options){0}));
    }
}

static void a_callback_without_an_adjoint_is_refused(fixture *f)
{
    probe p = {.inner = csr_operator(f, drifting_chain(f->type, N))};
    ritz_operator *A = probe_operator(f, &p), *B = A;
    EXPECT_REFUSED(ritz_operator_adjoint(A, &B));
    EXPECT(!B);
    EXPECT_REFUSED(ritz_operator_adjoint(product_of(p.inner, A), &B));
    EXPECT_REFUSED(ritz_operator_adjoint(p.inner, NULL));
    EXPECT_EQUAL(ritz_operator_adjoint(NULL, &B), RITZ_INVALID_ARGUMENT);
}

static void an_adjoint_outlives_its_operator_and_leaves_nothing(fixture *f)
{
    switch_context(f, (ritz_context_options){0});
    const matrix a = random_matrix(f->type, N, N);
    const size_t mark = ownership_mark();
    ritz_operator *A = csr_operator(f, to_sparse(a)), *kept;
    const ritz_status status = ritz_operator_adjoint(sum_of(1, A, 2, adjoint_operator(A)), &kept);
    release_since(mark);
    own_operator(status, &kept);
    EXPECT_OK(ritz_trim(f->ctx));
    expect_adjoint(f, kept, combination(2, a, 1, adjoint(a)));
    release_since(mark);
    EXPECT_EQUAL(ritz_profile_read(f->ctx).memory_in_use, 0);
}

int main(void)
{
    const test tests[] = {TEST(a_sparse_matrix_has_an_adjoint_however_it_is_stored, ALL_TYPES),
                          TEST(a_dense_matrix_has_an_adjoint, ALL_TYPES),
                          TEST(combinations_have_adjoints, ALL_TYPES),
                          TEST(a_hermitian_operator_is_its_own_adjoint, ALL_TYPES),
                          TEST(a_change_reaches_the_adjoint, ONE_TYPE),
                          TEST(a_callback_without_an_adjoint_is_refused, ONE_TYPE),
                          TEST(an_adjoint_outlives_its_operator_and_leaves_nothing, ALL_TYPES)};
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

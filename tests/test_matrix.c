/* Operators made from stored entries: dense, sparse and block diagonal, as copies and as views. */
#include "support/device.h"
#include "support/models.h"

#include <string.h>

/* Row i has length(i) entries in random columns, so in no order and with some repeats. */
static sparse random_rows(ritz_type type, int64_t rows, int64_t cols, int64_t (*length)(int64_t))
{
    sparse a = no_entries(type, rows, cols);
    for (int64_t i = 0; i < rows; i++)
        for (int64_t left = length(i); left > 0; left--) {
            const int64_t col = random_integer(0, cols - 1);
            add_entry(&a, i, col, random_number(type));
        }
    return a;
}

static int64_t a_few(int64_t row)
{
    (void)row;
    return random_integer(1, 12);
}

static int64_t many(int64_t row)
{
    return 150 + row % 7;
}

static int64_t mostly_none(int64_t row)
{
    return row % 100 == 50 || row % 100 == 51 ? 3 : 0;
}

static int64_t power_law(int64_t row)
{
    return 3000 / (1 + row * 389 % 1500);
}

static void expect_csr_applies(fixture *f, sparse a)
{
    expect_applies_as(f, csr_operator(f, a), a);
    expect_applies_as(f, csr_view(f, a, a.count % 2), a);
}

static matrix block_diagonal(const matrix *parts, int64_t count)
{
    int64_t rows = 0, cols = 0;
    for (int64_t i = 0; i < count; i++) rows += parts[i].rows, cols += parts[i].cols;
    const matrix whole = filled(RITZ_C128, rows, cols, 0);
    for (int64_t i = count - 1; i >= 0; i--) {
        rows -= parts[i].rows, cols -= parts[i].cols;
        paste(parts[i], whole, rows, cols);
    }
    return whole;
}

static ritz_operator *dense_parts(fixture *f, const matrix *parts, int64_t count)
{
    ritz_operator *operators[64];
    EXPECT(count <= COUNT(operators));
    for (int64_t i = 0; i < count; i++) operators[i] = dense_operator(f, parts[i]);
    return block_diagonal_of(operators, count);
}

static void dense_matrices_of_any_shape_apply(fixture *f)
{
    static const int64_t shapes[][2] = {{1, 1},   {2, 2},   {7, 7},    {64, 64}, {131, 131},
                                        {1, 300}, {300, 1}, {9, 1031}, {1031, 9}};
    for (int64_t i = 0; i < COUNT(shapes); i++) {
        const matrix a = random_matrix(f->type, shapes[i][0], shapes[i][1]);
        expect_applies_as(f, dense_operator(f, a), to_sparse(a));
        expect_applies_as(f, dense_view(f, a, false, i % 2), to_sparse(a));
        expect_applies_as(f, dense_view(f, a, true, 1 - i % 2), to_sparse(a));
    }
}

static void dense_hermitian_matrices_apply(fixture *f)
{
    static const int64_t sizes[] = {3, 64, 259};
    for (int64_t i = 0; i < COUNT(sizes); i++) {
        const matrix a = hermitian_part(random_matrix(f->type, sizes[i], sizes[i]));
        expect_applies_as(f, dense_operator(f, a), to_sparse(a));
    }
}

static void dense_entries_are_copied_from_a_view_on_either_side(fixture *f)
{
    const matrix a = random_matrix(f->type, 37, 21), taller = filled(f->type, 40, 21, NAN);
    paste(a, taller, 0, 0);
    const ritz_block on_host = {packed(taller), 37, 21, 40, f->type}, on_device = upload_window(f, a, 1).view;
    ritz_operator *A, *B;
    own_operator(ritz_operator_dense(f->ctx, on_host, &A), &A);
    own_operator(ritz_operator_dense(f->ctx, on_device, &B), &B);

    memset(on_host.data, 0, ritz_type_size(f->type) * 40 * 21);
    EXPECT_OK(ritz_randomize(f->ctx, 1, on_device));
    expect_applies_as(f, A, to_sparse(a));
    expect_applies_as(f, B, to_sparse(a));
}

static void stencils_apply(fixture *f)
{
    expect_csr_applies(f, chain(f->type, 1));
    expect_csr_applies(f, chain(f->type, 1001));
    expect_csr_applies(f, grid(f->type, 37, 0.1));
    expect_csr_applies(f, heisenberg_ring(f->type, 8));
}

static void unsorted_rows_with_repeats_apply(fixture *f)
{
    expect_csr_applies(f, random_rows(f->type, 5, 5, a_few));
    expect_csr_applies(f, random_rows(f->type, 1003, 1003, a_few));
    expect_csr_applies(f, random_rows(f->type, 67, 400, many));
}

static void rectangular_sparse_matrices_apply(fixture *f)
{
    expect_csr_applies(f, random_rows(f->type, 700, 3, a_few));
    expect_csr_applies(f, random_rows(f->type, 3, 700, a_few));
}

/* Too far for a column to be stored in 16 bits, whether counted from zero or from the diagonal. */
static void entries_far_from_the_diagonal_apply(fixture *f)
{
    const sparse a = random_rows(f->type, 100, 70001, a_few);
    const matrix x = random_matrix(f->type, a.cols, 2);
    EXPECT_CLOSE(applied(f, csr_operator(f, a), x, 0), sparse_product(a, x), 16 * f->eps * largest_row_sum(a));
}

static void empty_rows_give_zeros(fixture *f)
{
    expect_csr_applies(f, random_rows(f->type, 333, 333, mostly_none));
    expect_csr_applies(f, no_entries(f->type, 40, 40));
    expect_csr_applies(f, no_entries(f->type, 30, 20));
}

static void rows_of_power_law_lengths_apply(fixture *f)
{
    expect_csr_applies(f, random_rows(f->type, 1500, 1500, power_law));
}

static int64_t six_or_many(int64_t row)
{
    return row % 1000 ? 6 : 300;
}

static void scattered_rows_give_the_same_bits_in_a_block(fixture *f)
{
    const sparse a = random_rows(f->type, 20011, 20011, six_or_many);
    ritz_operator *const kinds[] = {csr_operator(f, a), csr_view(f, a, true)};
    for (int64_t k = 0; k < COUNT(kinds); k++) {
        const matrix x = random_matrix(f->type, a.cols, 7), y = applied(f, kinds[k], x, 3);
        EXPECT_CLOSE(y, sparse_product(a, x), 4 * f->eps * largest_row_sum(a));
        EXPECT(same_bits(applied(f, kinds[k], columns_of(x, 5, 1), 0), columns_of(y, 5, 1)));
    }
}

/* On the CPU, x is mapped but hardly touched, so it takes a few pages. */
static void columns_beyond_32_bits_are_reached(fixture *f)
{
    const int64_t far = (int64_t)1 << 31, row_start[] = {0, 2, 4}, columns[] = {3, far + 5, far + 1, 0};
    const float values[] = {1, 2, 3, 4}, entries[] = {10, 20, 30, 40};
    if (ritz_context_info(f->ctx).memory < (size_t)16 << 30) skip_test("it needs 16 GiB of memory");
    const ritz_csr host = {RITZ_F32, 2, far + 8, row_start, columns, values, false}, on_device = upload_csr(f, host, 4);
    ritz_operator *kinds[2] = {NULL};
    own_operator(ritz_operator_csr(f->ctx, &host, &kinds[0]), &kinds[0]);
    own_operator(ritz_operator_csr_view(f->ctx, &on_device, &kinds[1]), &kinds[1]);
    const ritz_block x = f->is_gpu ? new_block(f, RITZ_F32, far + 8, 1)
                                   : (ritz_block){scratch(far + 8, sizeof(float)), far + 8, 1, 0, RITZ_F32};
    for (int i = 0; i < 4; i++) EXPECT_OK(ritz_upload(f->ctx, &entries[i], ritz_rows(x, columns[i], 1)));
    for (int64_t k = 0; k < COUNT(kinds); k++) {
        const ritz_block y = new_block(f, RITZ_F32, 2, 1);
        EXPECT_OK(ritz_apply(kinds[k], x, y));
        EXPECT(AT(download(f, y), 0, 0) == 50 && AT(download(f, y), 1, 0) == 250);
    }
}

static void an_arrow_applies(fixture *f)
{
    const int64_t n = 20011, shaft = 77;
    sparse a = no_entries(f->type, n, n);
    for (int64_t i = 0; i < n; i++) {
        add_entry(&a, shaft, i, random_number(f->type));
        add_entry(&a, i, shaft, random_number(f->type));
        add_entry(&a, i, i, random_number(f->type));
    }
    ritz_operator *A = csr_operator(f, a), *V = csr_view(f, a, true);
    for (int64_t cols = 1; cols <= 5; cols += 4) {
        const matrix x = random_matrix(cols == 1 ? f->type : ritz_type_complex(f->type), n, cols);
        EXPECT_CLOSE(applied(f, A, x, 1), sparse_product(a, x), 4 * f->eps * largest_row_sum(a));
        EXPECT_CLOSE(applied(f, V, x, 1), sparse_product(a, x), 4 * f->eps * largest_row_sum(a));
    }
}

static void either_width_of_index_gives_the_same_bits(fixture *f)
{
    const sparse a = random_rows(f->type, 301, 203, a_few);
    const ritz_csr narrow = to_csr(a, true);
    ritz_operator *A;
    own_operator(ritz_operator_csr(f->ctx, &narrow, &A), &A);
    const matrix x = random_matrix(f->type, a.cols, 3);
    EXPECT(same_bits(applied(f, A, x, 0), applied(f, csr_operator(f, a), x, 0)));
    EXPECT(same_bits(applied(f, csr_view(f, a, true), x, 0), applied(f, csr_view(f, a, false), x, 0)));
}

/* A matrix may be stored in a narrower type than its own only if every value survives that, the last one too. */
static void values_that_fit_a_narrower_type_lose_nothing(fixture *f)
{
    static const ritz_type narrower[] = {RITZ_F32, RITZ_F64, RITZ_C64};
    for (int64_t i = 0; i < COUNT(narrower); i++) {
        sparse a = random_rows(f->type, 203, 203, a_few);
        for (entry *e = a.entries; e < a.entries + a.count; e++) e->value = rounded(narrower[i], e->value);
        const matrix merged = converted(f->type, converted(narrower[i], to_dense(a)));
        expect_csr_applies(f, a); /* the sums of its repeats need not fit */

        a = to_sparse(merged);
        expect_csr_applies(f, a);
        expect_applies_as(f, dense_operator(f, merged), a);
        add_entry(&a, 202, 202, (1 + I) / 3.0);
        expect_csr_applies(f, a);
    }
}

static void a_block_equals_its_columns_taken_one_at_a_time(fixture *f)
{
    const matrix dense = random_matrix(f->type, 45, 1500), x = random_matrix(f->type, 1500, 11);
    ritz_operator *D = dense_operator(f, dense), *S = csr_operator(f, random_rows(f->type, 1500, 1500, power_law));
    const matrix dx = applied(f, D, x, 0), sx = applied(f, S, x, 0);
    for (int64_t j = 0; j < x.cols; j++) {
        label("column %" PRId64, j);
        EXPECT_CLOSE(applied(f, D, columns_of(x, j, 1), 0), columns_of(dx, j, 1), 4 * f->eps * (double)x.rows);
        EXPECT(same_bits(applied(f, S, columns_of(x, j, 1), 0), columns_of(sx, j, 1)));
    }
}

static void dense_parts_of_any_shapes_apply_in_one_launch(fixture *f)
{
    static const struct {
        int64_t count, min_size, max_size;
    } sets[] = {{1, 5, 5}, {4, 40, 40}, {3, 1, 90}, {60, 1, 6}};
    for (int64_t s = 0; s < COUNT(sets); s++) {
        matrix *parts = scratch(sets[s].count, sizeof *parts);
        for (int64_t i = 0; i < sets[s].count; i++) {
            const int64_t rows = random_integer(sets[s].min_size, sets[s].max_size);
            parts[i] = random_matrix(f->type, rows, random_integer(sets[s].min_size, sets[s].max_size));
        }
        const matrix whole = block_diagonal(parts, sets[s].count);
        ritz_operator *A = dense_parts(f, parts, sets[s].count);
        expect_applies_as(f, A, to_sparse(whole));

        const ritz_block x = new_block(f, f->type, whole.cols, 1), y = new_block(f, f->type, whole.rows, 1);
        ritz_profile_reset(f->ctx, false);
        EXPECT_OK(ritz_apply(A, x, y));
        EXPECT_EQUAL(ritz_profile_read(f->ctx).launches, 1);
    }
}

static void parts_of_any_kind_make_a_block_diagonal(fixture *f)
{
    const ritz_type real = ritz_type_real(f->type);
    const matrix parts[] = {random_matrix(real, 5, 8),    to_dense(grid(f->type, 4, 0)), random_matrix(real, 7, 3),
                            random_matrix(f->type, 9, 9), random_matrix(real, 2, 2),     random_matrix(f->type, 6, 1)};
    probe p = {.inner = dense_operator(f, parts[2])};
    ritz_operator *const operators[] = {dense_operator(f, parts[0]), csr_operator(f, to_sparse(parts[1])),
                                        probe_operator(f, &p), dense_parts(f, parts + 3, 3)};
    ritz_operator *A = block_diagonal_of(operators, COUNT(operators));
    EXPECT_EQUAL(ritz_operator_describe(A).type, f->type);
    expect_applies_as(f, A, to_sparse(block_diagonal(parts, COUNT(parts))));
}

static void expect_found_hermitian(fixture *f, matrix a, bool hermitian)
{
    EXPECT_EQUAL(ritz_operator_describe(dense_operator(f, a)).hermitian, hermitian);
    EXPECT_EQUAL(ritz_operator_describe(csr_operator(f, to_sparse(a))).hermitian, hermitian);
    EXPECT_EQUAL(ritz_operator_describe(dense_view(f, a, false, 1)).hermitian, hermitian);
    EXPECT_EQUAL(ritz_operator_describe(dense_view(f, a, true, 1)).hermitian, hermitian);
    EXPECT_EQUAL(ritz_operator_describe(csr_view(f, to_sparse(a), true)).hermitian, hermitian);
}

static void hermitian_is_found_up_to_rounding_in_any_units(fixture *f)
{
    static const double scales[] = {1, 0x1p-80, 0x1p80};
    for (int64_t i = 0; i < COUNT(scales); i++) {
        label("scale %g", scales[i]);
        const matrix a = converted(f->type, scaled(scales[i], hermitian_part(random_matrix(f->type, 45, 45))));
        expect_found_hermitian(f, a, true);
        AT(a, 44, 3) = rounded(f->type, AT(a, 44, 3) * (1 + f->eps));
        expect_found_hermitian(f, a, true);
        AT(a, 44, 3) = rounded(f->type, AT(a, 44, 3) + scales[i] * sqrt(f->eps));
        expect_found_hermitian(f, a, false);
    }
}

static void a_penalty_entry_hides_no_asymmetry(fixture *f)
{
    const matrix a = to_dense(chain(f->type, 30));
    AT(a, 0, 0) = 0x1p70;
    expect_found_hermitian(f, a, true);
    AT(a, 10, 11) = -0.5;
    expect_found_hermitian(f, a, false);
}

static void hermitian_needs_a_square_and_every_mirror_entry(fixture *f)
{
    expect_found_hermitian(f, filled(f->type, 4, 4, 0), true);
    expect_found_hermitian(f, filled(f->type, 4, 5, 0), false);
    for (int upper = 0; upper < 2; upper++) {
        const matrix a = identity(f->type, 6);
        AT(a, upper ? 1 : 5, upper ? 5 : 1) = 1;
        expect_found_hermitian(f, a, false);
    }

    sparse split = no_entries(f->type, 2, 2);
    add_entry(&split, 0, 1, 0.25);
    add_entry(&split, 1, 0, 1);
    add_entry(&split, 0, 1, 0.75);
    EXPECT(ritz_operator_describe(csr_operator(f, split)).hermitian);
    EXPECT(ritz_operator_describe(csr_view(f, split, false)).hermitian);
}

static void complex_symmetric_is_not_hermitian(fixture *f)
{
    const matrix a = identity(f->type, 3);
    AT(a, 0, 2) = AT(a, 2, 0) = I;
    expect_found_hermitian(f, a, false);
    expect_found_hermitian(f, to_dense(multiple_of_identity(f->type, 3, 1 + I)), false);
}

static void entries_that_are_not_finite_are_refused(fixture *f)
{
    const ritz_complex poisons[] = {{NAN, 0}, {-INFINITY, 0}, {1, NAN}};
    for (int i = 0; i < (ritz_type_is_complex(f->type) ? 3 : 2); i++) {
        label("poison %d", i);
        const matrix a = random_matrix(f->type, 33, 20);
        AT(a, 32, 19) = from_ritz(poisons[i]);
        const ritz_csr csr = to_csr(to_sparse(a), false);
        ritz_operator *A;
        EXPECT_STATUS(ritz_operator_dense(f->ctx, (ritz_block){packed(a), 33, 20, 0, f->type}, &A), RITZ_NOT_FINITE);
        EXPECT_STATUS(ritz_operator_dense(f->ctx, upload(f, a), &A), RITZ_NOT_FINITE);
        EXPECT_STATUS(ritz_operator_csr(f->ctx, &csr, &A), RITZ_NOT_FINITE);
        EXPECT_STATUS(ritz_operator_dense_view(f->ctx, upload(f, a), false, &A), RITZ_NOT_FINITE);
        EXPECT_STATUS(ritz_operator_dense_view(f->ctx, upload(f, a), true, &A), RITZ_NOT_FINITE);
        const ritz_csr on_device = upload_csr(f, csr, a.rows * a.cols);
        EXPECT_STATUS(ritz_operator_csr_view(f->ctx, &on_device, &A), RITZ_NOT_FINITE);
        EXPECT(!A);
    }
}

static void malformed_sparse_rows_are_refused(fixture *f)
{
    const void *values = packed(filled(f->type, 3, 1, 1));
    const int64_t starts[] = {0, 1, 3}, columns[] = {0, 1, 2};
    const ritz_csr wrong[] = {
        {f->type, 2, 2, starts, columns, values, false},
        {f->type, 2, 3, starts, (const int64_t[]){0, -1, 2}, values, false},
        {f->type, 2, 3, starts, (const int64_t[]){0, 1, INT64_C(1) << 32}, values, false},
        {f->type, 2, 3, (const int32_t[]){0, 1, 3}, (const int32_t[]){0, 1, -2}, values, true},
        {f->type, 2, 3, (const int64_t[]){1, 2, 3}, columns, values, false},
        {f->type, 2, 3, (const int64_t[]){0, 9, 3}, columns, values, false},
        {f->type, 2, 3, (const int64_t[]){0, -1, 3}, columns, values, false},
        {f->type, -2, 3, starts, columns, values, false},
        {f->type, 2, 3, NULL, columns, values, false},
        {f->type, 2, 3, starts, NULL, values, false},
        {f->type, 2, 3, starts, columns, NULL, false},
    };
    for (int64_t i = 0; i < COUNT(wrong); i++) {
        label("matrix %" PRId64, i);
        ritz_operator *A;
        EXPECT_REFUSED(ritz_operator_csr(f->ctx, &wrong[i], &A));
        const ritz_csr on_device = upload_csr(f, wrong[i], 3);
        EXPECT_REFUSED(ritz_operator_csr_view(f->ctx, &on_device, &A));
        EXPECT(!A);
    }
}

static void jacobi_divides_by_the_diagonal(fixture *f)
{
    const int64_t n = 37;
    const matrix noise = random_matrix(f->type, n, n), one = identity(f->type, n);
    const matrix a = converted(f->type, combination(1, noise, 4, one));
    const sparse s = random_rows(f->type, n, n, a_few);
    const matrix shifted = combination(1, to_dense(s), 8, one), both[] = {a, shifted};
    ritz_operator *const parts[] = {dense_operator(f, a), shift_of(csr_operator(f, s), 8)};
    const struct {
        ritz_operator *A;
        matrix a;
    } cases[] = {{parts[0], a},
                 {csr_operator(f, to_sparse(a)), a},
                 {parts[1], shifted},
                 {dense_view(f, a, false, 1), a},
                 {dense_view(f, a, true, 1), a},
                 {shift_of(csr_view(f, s, true), 8), shifted},
                 {sum_of(2, parts[0], 0.5 * I, parts[1]), combination(2, a, 0.5 * I, shifted)},
                 {block_diagonal_of(parts, 2), block_diagonal(both, 2)},
                 {dense_parts(f, (const matrix[]){a, one}, 2), block_diagonal((const matrix[]){a, one}, 2)}};

    for (int64_t c = 0; c < COUNT(cases); c++) {
        sparse inverse = no_entries(RITZ_C128, cases[c].a.rows, cases[c].a.rows);
        for (int64_t i = 0; i < inverse.rows; i++) add_entry(&inverse, i, i, 1 / AT(cases[c].a, i, i));
        expect_applies_as(f, jacobi_of(cases[c].A), inverse);
    }
}

static void jacobi_needs_a_known_diagonal_without_zeros(fixture *f)
{
    ritz_operator *A = csr_operator(f, chain(f->type, 9)), *M;
    probe p = {.inner = A};
    ritz_operator *const wrong[] = {shift_of(A, -2), csr_operator(f, no_entries(f->type, 3, 3)), probe_operator(f, &p),
                                    product_of(A, A), dense_operator(f, filled(f->type, 3, 4, 1))};
    for (int64_t i = 0; i < COUNT(wrong); i++) {
        label("operator %" PRId64, i);
        EXPECT_REFUSED(ritz_operator_jacobi(wrong[i], &M));
        EXPECT(!M);
    }
}

int main(void)
{
    const test tests[] = {
        TEST(dense_matrices_of_any_shape_apply, ALL_TYPES),
        TEST(dense_hermitian_matrices_apply, ALL_TYPES),
        TEST(dense_entries_are_copied_from_a_view_on_either_side, ALL_TYPES),
        TEST(stencils_apply, ALL_TYPES),
        TEST(unsorted_rows_with_repeats_apply, ALL_TYPES),
        TEST(rectangular_sparse_matrices_apply, ALL_TYPES),
        TEST(entries_far_from_the_diagonal_apply, ALL_TYPES),
        TEST(empty_rows_give_zeros, ALL_TYPES),
        TEST(rows_of_power_law_lengths_apply, ALL_TYPES),
        TEST(scattered_rows_give_the_same_bits_in_a_block, ALL_TYPES),
        TEST(columns_beyond_32_bits_are_reached, 1 << RITZ_F32),
        TEST(an_arrow_applies, ALL_TYPES),
        TEST(either_width_of_index_gives_the_same_bits, ALL_TYPES),
        TEST(values_that_fit_a_narrower_type_lose_nothing, DOUBLE_TYPES),
        TEST(a_block_equals_its_columns_taken_one_at_a_time, ALL_TYPES),
        TEST(dense_parts_of_any_shapes_apply_in_one_launch, ALL_TYPES),
        TEST(parts_of_any_kind_make_a_block_diagonal, ALL_TYPES),
        TEST(hermitian_is_found_up_to_rounding_in_any_units, ALL_TYPES),
        TEST(hermitian_needs_a_square_and_every_mirror_entry, ALL_TYPES),
        TEST(a_penalty_entry_hides_no_asymmetry, ALL_TYPES),
        TEST(complex_symmetric_is_not_hermitian, COMPLEX_TYPES),
        TEST(entries_that_are_not_finite_are_refused, ALL_TYPES),
        TEST(malformed_sparse_rows_are_refused, ALL_TYPES),
        TEST(jacobi_divides_by_the_diagonal, ALL_TYPES),
        TEST(jacobi_needs_a_known_diagonal_without_zeros, ALL_TYPES),
    };
    return run_suite(EVERY_BUILD, tests, COUNT(tests));
}

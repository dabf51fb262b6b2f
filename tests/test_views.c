/* What is particular to views. test_matrix.c has the facts that they share with copies. */
#include "support/preconditioners.h"
#include "support/systems.h"

#include <string.h>

static sparse with_lengths(ritz_type type, int64_t cols, const int64_t *lengths, int64_t rows)
{
    sparse a = no_entries(type, rows, cols);
    for (int64_t i = 0; i < rows; i++)
        for (int64_t left = lengths[i]; left > 0; left--) {
            const int64_t col = random_integer(0, cols - 1);
            add_entry(&a, i, col, random_number(type));
        }
    return a;
}

/* Rows of up to twice the usual length, and every 37th of up to the longest. */
static sparse skewed(ritz_type type, int64_t rows, int64_t cols, int64_t usual, int64_t longest)
{
    int64_t *lengths = scratch(rows, sizeof *lengths);
    for (int64_t i = 0; i < rows; i++) lengths[i] = random_integer(0, i % 37 == 5 ? longest : 2 * usual);
    return with_lengths(type, cols, lengths, rows);
}

static sparse adjoint_entries(sparse a)
{
    sparse t = no_entries(a.type, a.cols, a.rows);
    for (const entry *e = a.entries; e < a.entries + a.count; e++) add_entry(&t, e->col, e->row, conj(e->value));
    return t;
}

/* a + a', as repeats in no order. */
static sparse mirrored(sparse a)
{
    sparse sum = adjoint_entries(a);
    for (const entry *e = a.entries; e < a.entries + a.count; e++) add_entry(&sum, e->row, e->col, e->value);
    return sum;
}

static bool is_found_hermitian(fixture *f, sparse a)
{
    const size_t mark = ownership_mark();
    const bool hermitian = ritz_operator_describe(csr_view(f, a, true)).hermitian;
    release_since(mark);
    return hermitian;
}

static void a_view_keeps_no_copy_and_transfers_no_entries(fixture *f)
{
    const sparse a = mirrored(skewed(f->type, 500, 500, 100, 2000));
    const ritz_csr entries = upload_csr(f, to_csr(a, true), a.count);
    const ritz_block dense = upload(f, to_dense(a));
    for (int kind = 0; kind < 3; kind++) {
        label("kind %d", kind);
        ritz_profile_reset(f->ctx, false);
        const size_t before = ritz_profile_read(f->ctx).peak_memory;
        ritz_operator *A;
        own_operator(kind ? ritz_operator_dense_view(f->ctx, dense, kind == 2, &A)
                          : ritz_operator_csr_view(f->ctx, &entries, &A),
                     &A);
        EXPECT_OK(ritz_operator_set_hermitian(A, false));
        if (kind) adjoint_operator(A);
        const ritz_profile cost = ritz_profile_read(f->ctx);
        EXPECT_AT_MOST(cost.peak_memory - before, 32 << 10);
        EXPECT_AT_MOST(cost.bytes_to_host + cost.bytes_to_device, 32 << 10);
        EXPECT_AT_MOST(cost.waits, 3);
    }
}

/* The mean length picks how many threads share a row. */
static void rows_of_every_mean_length_apply(fixture *f)
{
    for (int64_t usual = 1; usual < 400; usual *= 2) {
        const sparse a = skewed(f->type, 75, 90, usual, 12 * usual);
        expect_applies_as(f, csr_view(f, a, usual & 0x55), a);
    }
}

static void long_rows_may_start_and_end_anywhere_in_a_tile(fixture *f)
{
    static const int64_t lengths[] = {512, 0, 768, 255, 513, 511, 1, 512, 1023, 0, 0, 1025, 256, 9000, 3, 512};
    for (int64_t first = 0; first < 5; first++) {
        const sparse a = with_lengths(f->type, 50, lengths + first, COUNT(lengths) - first);
        expect_applies_as(f, csr_view(f, a, first % 2), a);
    }
}

static void the_diagonal_and_the_entries_are_those_of_a_copy(fixture *f)
{
    const sparse a = shifted_by(skewed(f->type, 80, 80, 4, 1500), 60);
    const matrix dense = converted(f->type, to_dense(a)), x = random_matrix(f->type, a.rows, 2);
    ritz_operator *const views[] = {csr_view(f, a, true), csr_view(f, a, false), dense_view(f, dense, false, 1),
                                    dense_view(f, dense, true, 1)};
    for (int64_t k = 0; k < 2 * COUNT(views); k++) {
        label("view %" PRId64, k);
        ritz_operator *V = views[k / 2], *C = csr_operator(f, a);
        if (k % 2) V = adjoint_operator(V), C = adjoint_operator(C);
        EXPECT_CLOSE(applied(f, jacobi_of(V), x, 0), applied(f, jacobi_of(C), x, 0), f->eps);
        EXPECT_CLOSE(applied(f, inverse_operator(V), x, 0), applied(f, inverse_operator(C), x, 0), 4 * f->eps);
    }
}

static void sparse_adjoints_of_any_shape_apply(fixture *f)
{
    static const int64_t shapes[][4] = {{1, 1, 2, 2},      {40, 30, 0, 0},   {700, 3, 3, 9},
                                        {9, 3000, 5, 900}, {300, 257, 9, 9}, {400, 400, 3, 1200}};
    for (int64_t i = 0; i < COUNT(shapes); i++) {
        const sparse a = skewed(f->type, shapes[i][0], shapes[i][1], shapes[i][2], shapes[i][3]);
        expect_applies_as(f, adjoint_operator(csr_view(f, a, i % 2)), adjoint_entries(a));
    }
}

/* Its columns take three passes of the sort on a GPU. */
static void a_wide_sparse_adjoint_gives_the_same_bits_twice(fixture *f)
{
    const sparse a = skewed(f->type, 3000, 70001, 10, 600);
    const matrix x = random_matrix(f->type, a.rows, 1), y = applied(f, adjoint_operator(csr_view(f, a, true)), x, 0);
    EXPECT_CLOSE(y, sparse_product(adjoint_entries(a), x), 64 * f->eps);
    EXPECT(same_bits(y, applied(f, adjoint_operator(csr_view(f, a, false)), x, 0)));
}

static void dense_views_have_adjoints_and_join_block_diagonals(fixture *f)
{
    const matrix a = random_matrix(f->type, 37, 150), both = filled(f->type, 187, 187, 0);
    paste(a, both, 0, 0);
    paste(adjoint(a), both, 37, 150);
    for (int layouts = 0; layouts < 4; layouts++) {
        ritz_operator *const parts[] = {dense_view(f, a, layouts & 1, 1),
                                        adjoint_operator(dense_view(f, a, layouts & 2, 0))};
        expect_applies_as(f, parts[1], to_sparse(adjoint(a)));
        expect_applies_as(f, block_diagonal_of(parts, 2), to_sparse(both));
    }
}

/* Its first row and column are long, and its values are too fine for floats. */
static sparse bordered_grid(const solver_kind *kind, ritz_type type)
{
    sparse a = grid_for(kind, type, 24, 0.5);
    for (int64_t i = 1; i < a.rows; i++) {
        const number z = rounded(type, 0.01 * random_number(type));
        add_entry(&a, 0, i, z);
        add_entry(&a, i, 0, conj(z));
    }
    return a;
}

/* The columns end at different times, and the solvers use every part of the epilogue. */
static void every_method_solves_with_a_view(fixture *f)
{
    const bool has_twin = f->eps < 1e-10;
    for (const solver_kind *k = kinds; k < kinds + KINDS; k++) {
        const sparse a = bordered_grid(k, f->type);
        const matrix b = random_matrix(f->type, a.rows, 6), dense = converted(f->type, to_dense(a));
        paste(filled(f->type, a.rows, 1, 0), b, 0, 1);
        ritz_operator *const views[] = {csr_view(f, a, true), dense_view(f, dense, (k - kinds) % 2, 1)};
        for (int variant = 0; variant < 6; variant++) {
            label("%s, variant %d", k->name, variant);
            ritz_linsolve_options options = k->options;
            options.shift.re = 0.25;
            options.mixed_precision = variant >= 4 && has_twin && k != &kinds[LSMR];
            const matrix columns = variant < 2 ? b : columns_of(b, 0, 1);
            expect_solved(shifted_by(a, 0.25), solve(f, k->solve, views[variant % 2], columns, options));
        }
    }
}

static void a_row_too_small_for_floats_rules_out_mixed_precision(fixture *f)
{
    const matrix a = identity(f->type, 9);
    AT(a, 4, 4) = 1e-30;
    AT(a, 0, 4) = 1;
    ritz_operator *const views[] = {csr_view(f, to_sparse(a), true), dense_view(f, a, false, 0),
                                    dense_view(f, a, true, 0)};
    const ritz_block b = upload(f, filled(f->type, 9, 1, 1)), x = new_block(f, f->type, 9, 1);
    for (int64_t k = 0; k < COUNT(views); k++)
        EXPECT_REFUSED(ritz_gmres(views[k], b, x, &(ritz_linsolve_options){.mixed_precision = true}, NULL));
}

static void one_wrong_entry_is_found_anywhere_in_a_large_matrix(fixture *f)
{
    for (int seed = 0; seed < seeds(6); seed++) {
        label("seed %d", seed);
        const sparse a = mirrored(skewed(f->type, 3000, 3000, 2 + seed, 1500));
        for (entry *e = a.entries; e < a.entries + a.count; e++)
            e->value = rounded(f->type, e->value * (1 + f->eps * random_real()));
        EXPECT(is_found_hermitian(f, a));

        entry *e = &a.entries[random_integer(0, a.count - 1)];
        while (e->row == e->col) e = &a.entries[random_integer(0, a.count - 1)];
        e->value = rounded(f->type, e->value + 32 * f->eps * sqrt((double)a.count));
        EXPECT(!is_found_hermitian(f, a));
    }
}

/* Equal faults are the ones that could cancel in a sum. */
static void a_slight_drift_is_not_hermitian(fixture *f)
{
    for (int64_t n = 2; n < 300; n += 1 + n / 16) {
        label("%" PRId64 " rows", n);
        sparse a = chain(f->type, n);
        EXPECT(is_found_hermitian(f, a));
        for (int64_t i = 1; i < n; i++) add_entry(&a, i - 1, i, 1000 * f->eps);
        EXPECT(!is_found_hermitian(f, a));
    }
}

static void graded_rows_hide_no_asymmetry(fixture *f)
{
    const int64_t n = 100, step = f->eps < 1e-10 ? 10 : 1;
    for (int64_t wrong = 0; wrong < n; wrong += 9) {
        label("row %" PRId64, wrong);
        sparse a = chain(f->type, n);
        for (entry *e = a.entries; e < a.entries + a.count; e++)
            e->value *= ldexp(1, (int)(step * (e->row + e->col - n)));
        EXPECT(is_found_hermitian(f, a));
        add_entry(&a, wrong, wrong ? wrong - 1 : 1, ldexp(0.25, (int)(step * (2 * wrong + (wrong ? -1 : 1) - n))));
        EXPECT(!is_found_hermitian(f, a));
    }
}

static void the_largest_finite_entries_are_accepted(fixture *f)
{
    const matrix a = filled(f->type, 3, 3, f->eps < 1e-10 ? 0x1p1023 : 0x1p127);
    EXPECT(is_found_hermitian(f, to_sparse(a)));
    AT(a, 0, 2) /= 2;
    EXPECT(!is_found_hermitian(f, to_sparse(a)));
}

static void expect_refusal(fixture *f, ritz_csr host, int64_t count, ritz_status status, const char *cause)
{
    const ritz_csr entries = upload_csr(f, host, count);
    ritz_operator *A;
    EXPECT_STATUS(ritz_operator_csr_view(f->ctx, &entries, &A), status);
    label("%s", ritz_message(f->ctx));
    EXPECT(!A && strstr(ritz_message(f->ctx), cause));
}

static void a_refusal_names_the_first_fault(fixture *f)
{
    sparse a = multiple_of_identity(f->type, 5000, 1);
    const ritz_csr bad_start = to_csr(a, false), bad_column = to_csr(a, true);
    ((int64_t *)bad_start.row_start)[3001] = INT64_MAX;
    ((int64_t *)bad_start.row_start)[4000] = INT64_MIN;
    expect_refusal(f, bad_start, a.count, RITZ_INVALID_ARGUMENT, "falls from row 3001");
    ((int32_t *)bad_column.columns)[4999] = INT32_MAX;
    expect_refusal(f, bad_column, a.count, RITZ_INVALID_ARGUMENT, "row 4999 has an entry in column 2147483647");
    a.entries[4321].value = a.entries[4999].value = NAN;
    expect_refusal(f, to_csr(a, true), a.count, RITZ_NOT_FINITE, "row 4321, column 4321");
}

static void arrays_that_the_device_cannot_read_are_refused(fixture *f)
{
    const sparse a = chain(f->type, 9);
    const ritz_csr host = to_csr(a, true), good = upload_csr(f, host, a.count);
    ritz_csr wrong[] = {good, good, good};
    wrong[0].row_start = (const char *)good.row_start + 1;
    wrong[1].columns = (const char *)good.columns + 2;
    wrong[2].values = (const char *)good.values + 1;
    ritz_operator *A;
    for (int64_t i = 0; i < COUNT(wrong); i++) EXPECT_REFUSED(ritz_operator_csr_view(f->ctx, &wrong[i], &A));
    EXPECT_REFUSED(ritz_operator_csr_view(f->ctx, NULL, &A));
    EXPECT_REFUSED(ritz_operator_dense_view(f->ctx, (ritz_block){NULL, 3, 3, 0, f->type}, false, &A));
    EXPECT_REFUSED(ritz_operator_dense_view(f->ctx, new_block(f, f->type, 0, 3), true, &A));
    EXPECT_REFUSED(ritz_operator_dense_view(f->ctx, (ritz_block){(void *)wrong[2].values, 2, 2, 0, f->type}, true, &A));
}

int main(void)
{
    const test tests[] = {
        TEST(a_view_keeps_no_copy_and_transfers_no_entries, ALL_TYPES),
        TEST(rows_of_every_mean_length_apply, ALL_TYPES),
        TEST(long_rows_may_start_and_end_anywhere_in_a_tile, ALL_TYPES),
        TEST(the_diagonal_and_the_entries_are_those_of_a_copy, ALL_TYPES),
        TEST(sparse_adjoints_of_any_shape_apply, ALL_TYPES),
        TEST(a_wide_sparse_adjoint_gives_the_same_bits_twice, ALL_TYPES),
        TEST(dense_views_have_adjoints_and_join_block_diagonals, ALL_TYPES),
        TEST(every_method_solves_with_a_view, ALL_TYPES),
        TEST(a_row_too_small_for_floats_rules_out_mixed_precision, DOUBLE_TYPES),
        TEST(one_wrong_entry_is_found_anywhere_in_a_large_matrix, ALL_TYPES),
        TEST(a_slight_drift_is_not_hermitian, ALL_TYPES),
        TEST(graded_rows_hide_no_asymmetry, ALL_TYPES),
        TEST(the_largest_finite_entries_are_accepted, ALL_TYPES),
        TEST(a_refusal_names_the_first_fault, ALL_TYPES),
        TEST(arrays_that_the_device_cannot_read_are_refused, ALL_TYPES),
    };
    return run_suite(EVERY_BUILD, tests, COUNT(tests));
}

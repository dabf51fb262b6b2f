/* Operations on blocks, against the host's arithmetic. */
#include "support/device.h"

#include <float.h>
#include <string.h>

enum { MAX_COLS = 19 };

typedef struct shape {
    int64_t rows, cols, margin;
    int64_t other_cols; /* of a second block, where the two may differ */
} shape;

/* Lengths below, at and beyond a pack, a warp and one thread's share. The short ones come in every width. */
static void for_each_shape(fixture *f, void (*check)(fixture *, shape))
{
    static const struct {
        int64_t rows, max_cols, col_step;
    } sizes[] = {{0, 2, 1},           {1, MAX_COLS, 6},    {7, MAX_COLS, 1}, {33, MAX_COLS, 1},
                 {1000, MAX_COLS, 3}, {4099, MAX_COLS, 9}, {70001, 2, 1}};
    for (int64_t i = 0; i < COUNT(sizes); i++)
        for (int64_t cols = 1; cols <= sizes[i].max_cols; cols += sizes[i].col_step)
            for (int64_t margin = 0; margin <= 1; margin++) {
                const shape s = {sizes[i].rows, cols, margin, random_integer(1, sizes[i].max_cols)};
                label("%" PRId64 " rows, %" PRId64 " and %" PRId64 " columns, margin %" PRId64, s.rows, s.cols,
                      s.other_cols, s.margin);
                const size_t mark = ownership_mark();
                check(f, s);
                release_since(mark);
            }
}

/* Defines a test whose body runs for each shape s. */
#define FOR_EACH_SHAPE(fact)                 \
    static void fact##_in(fixture *, shape); \
    static void fact(fixture *f)             \
    {                                        \
        for_each_shape(f, fact##_in);        \
    }                                        \
    static void fact##_in(fixture *f, shape s)

/* The error of a sum of this many terms, relative to the sum of their magnitudes. */
static double sum_error(const fixture *f, int64_t terms)
{
    return (4 + sqrt((double)terms)) * f->eps;
}

static void expect_norms(const fixture *f, const double *norms, matrix a)
{
    for (int64_t j = 0; j < a.cols; j++) {
        const double expected = column_norm(a, j);
        EXPECT_AT_MOST(fabs(norms[j] - expected), sum_error(f, a.rows) * expected);
    }
}

static void types_describe_themselves(fixture *f)
{
    static const struct {
        const char *name;
        size_t size;
        double epsilon;
        ritz_type real, complex_twin;
    } facts[] = {[RITZ_F64] = {"f64", 8, DBL_EPSILON, RITZ_F64, RITZ_C128},
                 [RITZ_C128] = {"c128", 16, DBL_EPSILON, RITZ_F64, RITZ_C128},
                 [RITZ_F32] = {"f32", 4, FLT_EPSILON, RITZ_F32, RITZ_C64},
                 [RITZ_C64] = {"c64", 8, FLT_EPSILON, RITZ_F32, RITZ_C64}};
    const ritz_type t = f->type;
    EXPECT(strcmp(ritz_type_name(t), facts[t].name) == 0);
    EXPECT_EQUAL(ritz_type_size(t), facts[t].size);
    EXPECT_EQUAL(ritz_type_epsilon(t), facts[t].epsilon);
    EXPECT_EQUAL(ritz_type_real(t), facts[t].real);
    EXPECT_EQUAL(ritz_type_complex(t), facts[t].complex_twin);
    EXPECT_EQUAL(ritz_type_is_complex(t), t == facts[t].complex_twin);
}

static void a_new_block_is_zero_even_in_reused_memory(fixture *f)
{
    const size_t mark = ownership_mark();
    upload(f, filled(f->type, 1001, 3, NAN));
    release_since(mark);
    const ritz_block x = new_block(f, f->type, 1001, 3);
    EXPECT(x.type == f->type && x.rows == 1001 && x.cols == 3 && x.stride == 1001);
    EXPECT(same_bits(download(f, x), filled(f->type, 1001, 3, 0)));
}

static void a_stride_of_zero_means_rows(fixture *f)
{
    const matrix a = random_matrix(f->type, 33, 4);
    ritz_block x = upload(f, a);
    x.stride = 0;
    double norms[4];
    EXPECT_OK(ritz_norms(f->ctx, x, norms));
    expect_norms(f, norms, a);
    EXPECT(same_bits(download(f, ritz_columns(x, 2, 2)), columns_of(a, 2, 2)));
    EXPECT(AT(download(f, ritz_rows(x, 5, 10)), 1, 3) == AT(a, 6, 3));
}

FOR_EACH_SHAPE(uploads_copies_and_downloads_keep_every_bit)
{
    const matrix a = random_matrix(f->type, s.rows, s.cols), blank = filled(f->type, s.rows, s.cols, NAN);
    const window x = upload_window(f, blank, s.margin), y = upload_window(f, blank, 3 * s.margin);
    EXPECT_OK(ritz_upload(f->ctx, packed(a), x.view));
    EXPECT_OK(ritz_copy(f->ctx, x.view, y.view));
    EXPECT(same_bits(download_window(f, x), a));
    EXPECT(same_bits(download_window(f, y), a));
    EXPECT(same_bits(download(f, y.view), a));
}

static void the_host_array_is_free_once_an_upload_returns(fixture *f)
{
    const matrix a = random_matrix(f->type, 70001, 1);
    const ritz_block x = new_block(f, f->type, a.rows, 1);
    void *array = packed(a);
    EXPECT_OK(ritz_upload(f->ctx, array, x));
    memset(array, 0, (size_t)a.rows * ritz_type_size(f->type));
    EXPECT(same_bits(download(f, x), a));
}

FOR_EACH_SHAPE(a_random_entry_depends_on_its_seed_row_and_column_alone)
{
    const window x = upload_window(f, filled(f->type, s.rows, s.cols, NAN), s.margin);
    const ritz_block larger = new_block(f, f->type, s.rows + 5, s.cols + 1);
    EXPECT_OK(ritz_randomize(f->ctx, 7, x.view));
    EXPECT_OK(ritz_randomize(f->ctx, 7, larger));
    EXPECT(same_bits(download_window(f, x), download(f, ritz_columns(ritz_rows(larger, 0, s.rows), 0, s.cols))));
}

static void random_entries_are_the_same_on_every_device(fixture *f)
{
    matrix results[2];
    for (int i = 0; i < 2; i++) {
        const ritz_block x = new_block(f, f->type, 1003, 3);
        EXPECT_OK(ritz_randomize(f->ctx, UINT64_MAX, x));
        results[i] = download(f, x);
        switch_context(f, (ritz_context_options){.device = "cpu:reference"});
    }
    EXPECT(same_bits(results[0], results[1]));
}

/* Parts uniform in (-1, 1) have mean 0 and variance 1/3. The bound is about five standard deviations. */
static void random_parts_are_uniform_and_uncorrelated(fixture *f)
{
    static const uint64_t some_seeds[] = {0, 1, UINT64_C(1) << 32};
    const int64_t n = 20000, parts = ritz_type_is_complex(f->type) ? 2 : 1;
    const matrix samples = filled(RITZ_F64, n, 2 * parts * COUNT(some_seeds), 0);
    const ritz_block x = new_block(f, f->type, n, 2);
    for (int64_t i = 0; i < COUNT(some_seeds); i++) {
        EXPECT_OK(ritz_randomize(f->ctx, some_seeds[i], x));
        const matrix a = download(f, x);
        for (int64_t part = 0; part < parts; part++)
            paste(scaled(part ? -I : 1, a), samples, 0, 2 * (parts * i + part));
    }

    const matrix zero = filled(RITZ_F64, n, samples.cols, 0), mean = filled(RITZ_F64, 1, n, 1.0 / (double)n);
    const double bound = 3 / sqrt((double)n);
    EXPECT(largest_difference(samples, zero) < 1);
    EXPECT_CLOSE(product(mean, samples), product(mean, zero), bound);
    EXPECT_CLOSE(scaled(3.0 / (double)n, product(adjoint(samples), samples)), identity(RITZ_F64, samples.cols),
                 sqrt(3) * bound);
}

FOR_EACH_SHAPE(norms_and_dots_match_the_host)
{
    const matrix a = random_matrix(f->type, s.rows, s.cols), b = random_matrix(f->type, s.rows, s.cols);
    const window x = upload_window(f, a, s.margin), y = upload_window(f, b, 3 * s.margin);
    double norms[MAX_COLS];
    ritz_complex dots[MAX_COLS];
    EXPECT_OK(ritz_norms(f->ctx, x.view, norms));
    EXPECT_OK(ritz_dots(f->ctx, x.view, y.view, dots));

    expect_norms(f, norms, a);
    for (int64_t j = 0; j < s.cols; j++) {
        const number dot = AT(product(adjoint(columns_of(a, j, 1)), columns_of(b, j, 1)), 0, 0);
        EXPECT_AT_MOST(cabs(from_ritz(dots[j]) - dot), 8 * f->eps * norms[j] * column_norm(b, j));
    }
}

static void norms_neither_overflow_nor_underflow(fixture *f)
{
    const double huge = f->eps < FLT_EPSILON ? 1e305 : 1e37;
    const double scales[] = {huge, 1 / huge, 1, 0, sqrt(huge) * 100, 0.01 / sqrt(huge)};
    const matrix a = random_matrix(f->type, 4099, COUNT(scales) + 1);
    for (int64_t j = 0; j < COUNT(scales); j++) paste(scaled(scales[j], columns_of(a, j, 1)), a, 0, j);
    for (int64_t i = 0; i < a.rows; i++) AT(a, i, COUNT(scales)) = AT(a, i, i % COUNT(scales)); /* all in one column */

    double norms[COUNT(scales) + 1];
    EXPECT_OK(ritz_norms(f->ctx, upload(f, a), norms));
    expect_norms(f, norms, a);
}

FOR_EACH_SHAPE(an_update_gives_each_column_its_own_scalars)
{
    const matrix a = random_matrix(f->type, s.rows, s.cols), b = random_matrix(f->type, s.rows, s.cols);
    const matrix expected = filled(RITZ_C128, s.rows, s.cols, 0);
    ritz_complex alpha[MAX_COLS], beta[MAX_COLS];
    for (int64_t j = 0; j < s.cols; j++) {
        const bool unread = (j + s.cols) % 3 == 0;
        const number alpha_j = random_number(f->type), beta_j = unread ? 0 : random_number(f->type);
        paste(combination(alpha_j, columns_of(a, j, 1), beta_j, columns_of(b, j, 1)), expected, 0, j);
        if (unread) paste(filled(f->type, s.rows, 1, NAN), b, 0, j);
        alpha[j] = to_ritz(alpha_j);
        beta[j] = to_ritz(beta_j);
    }

    const window x = upload_window(f, a, s.margin), y = upload_window(f, b, 3 * s.margin);
    double norms[MAX_COLS];
    EXPECT_OK(ritz_update(f->ctx, alpha, x.view, beta, y.view, norms));
    const matrix result = download_window(f, y);
    EXPECT_CLOSE(result, expected, 8 * f->eps);
    expect_norms(f, norms, result);
}

static void an_update_may_be_in_place_and_very_wide(fixture *f)
{
    enum { COLS = 700 };
    const matrix a = random_matrix(f->type, 37, COLS), expected = filled(RITZ_C128, 37, COLS, 0);
    ritz_complex alpha[COLS], beta[COLS];
    for (int64_t j = 0; j < COLS; j++) {
        alpha[j] = to_ritz(random_number(f->type));
        beta[j] = to_ritz(j % 2 ? 0 : random_number(f->type));
        paste(scaled(from_ritz(alpha[j]) + from_ritz(beta[j]), columns_of(a, j, 1)), expected, 0, j);
    }
    const window y = upload_window(f, a, 1);
    EXPECT_OK(ritz_update(f->ctx, alpha, y.view, beta, y.view, NULL));
    memset(alpha, 0, sizeof alpha); /* the update may still be queued, and must not mind */
    EXPECT_CLOSE(download_window(f, y), expected, 8 * f->eps);
}

FOR_EACH_SHAPE(inner_products_match_the_host)
{
    const matrix a = random_matrix(f->type, s.rows, s.cols), b = random_matrix(f->type, s.rows, s.other_cols);
    const window x = upload_window(f, a, s.margin), y = upload_window(f, b, 3 * s.margin);
    const window c = upload_window(f, filled(f->type, s.cols, s.other_cols, NAN), s.margin);
    const window gram = upload_window(f, filled(f->type, s.cols, s.cols, NAN), s.margin);
    EXPECT_OK(ritz_inner_products(f->ctx, x.view, y.view, c.view));
    EXPECT_OK(ritz_inner_products(f->ctx, x.view, x.view, gram.view));

    const matrix a_adjoint = adjoint(a);
    EXPECT_CLOSE(download_window(f, c), product(a_adjoint, b), 8 * f->eps * (double)s.rows);
    EXPECT_CLOSE(download_window(f, gram), product(a_adjoint, a), sum_error(f, s.rows) * (double)s.rows);
}

FOR_EACH_SHAPE(multiplying_matches_the_host_and_ignores_y_if_beta_is_zero)
{
    const matrix a = random_matrix(f->type, s.rows, s.cols), m = random_matrix(f->type, s.cols, s.other_cols);
    const window x = upload_window(f, a, s.margin), c = upload_window(f, m, s.margin);
    const window y = upload_window(f, filled(f->type, s.rows, s.other_cols, NAN), 3 * s.margin);
    const matrix am = product(a, m);
    const double tolerance = 8 * f->eps * (double)s.cols;

    EXPECT_OK(ritz_multiply(f->ctx, -0.5, x.view, c.view, 0, y.view));
    EXPECT_CLOSE(download_window(f, y), scaled(-0.5, am), tolerance);
    EXPECT_OK(ritz_multiply(f->ctx, 1, x.view, c.view, 0.75, y.view));
    EXPECT_CLOSE(download_window(f, y), scaled(0.625, am), tolerance);
}

FOR_EACH_SHAPE(orthogonalizing_removes_the_projection_and_returns_it)
{
    const matrix basis = random_orthonormal(f->type, s.rows, s.other_cols < s.rows ? s.other_cols : s.rows);
    const matrix a = random_matrix(f->type, s.rows, s.cols), coefficients = product(adjoint(basis), a);
    const window q = upload_window(f, basis, s.margin), x = upload_window(f, a, 3 * s.margin);
    const window c = upload_window(f, filled(f->type, basis.cols, s.cols, NAN), s.margin);
    EXPECT_OK(ritz_orthogonalize(f->ctx, q.view, x.view, c.view));

    const double tolerance = 16 * f->eps * sqrt((double)s.rows);
    EXPECT_CLOSE(download_window(f, c), coefficients, tolerance);
    EXPECT_CLOSE(download_window(f, x), combination(1, a, -1, product(basis, coefficients)), tolerance);
}

/* One pass would leave errors of epsilon times the part removed, which dwarf epsilon times the part left. */
static void a_vector_almost_in_the_span_ends_orthogonal_to_it(fixture *f)
{
    static const int64_t widths[] = {1, 3, 70};
    const matrix basis = random_orthonormal(f->type, 1000, 90);
    for (int64_t i = 0; i < COUNT(widths); i++) {
        label("%" PRId64 " columns", widths[i]);
        const matrix inside = product(basis, random_matrix(f->type, basis.cols, widths[i]));
        const matrix a = combination(1, inside, 100 * f->eps, random_matrix(f->type, basis.rows, widths[i]));
        const ritz_block x = upload(f, converted(f->type, a));
        EXPECT_OK(ritz_orthogonalize(f->ctx, upload(f, basis), x, (ritz_block){0}));

        const matrix rest = download(f, x), overlaps = product(adjoint(basis), rest);
        EXPECT_AT_MOST(100 * f->eps, norm(rest));
        EXPECT_AT_MOST(norm(overlaps), 16 * f->eps * norm(rest));
    }
}

static void mismatched_blocks_are_refused_and_left_alone(fixture *f)
{
    ritz_context *ctx = f->ctx;
    const ritz_type other_type = f->type == RITZ_F64 ? RITZ_F32 : RITZ_F64;
    const matrix a = random_matrix(f->type, 10, 3);
    const ritz_block x = upload(f, a), y = upload(f, a), c = new_block(f, f->type, 3, 3);
    const ritz_block wrong[] = {new_block(f, f->type, 9, 3), new_block(f, f->type, 10, 2),
                                new_block(f, other_type, 10, 3)};
    const ritz_complex ones[3] = {{1, 0}, {1, 0}, {1, 0}};
    ritz_complex dots[3];
    for (int64_t i = 0; i < COUNT(wrong); i++) {
        label("mismatch %" PRId64, i);
        EXPECT_REFUSED(ritz_copy(ctx, wrong[i], y));
        EXPECT_REFUSED(ritz_dots(ctx, wrong[i], y, dots));
        EXPECT_REFUSED(ritz_update(ctx, ones, wrong[i], ones, y, NULL));
        EXPECT_REFUSED(ritz_inner_products(ctx, wrong[i], x, c));
        EXPECT_REFUSED(ritz_multiply(ctx, 1, wrong[i], c, 0, y));
        EXPECT_REFUSED(ritz_orthogonalize(ctx, wrong[i], y, c));
    }
    EXPECT(same_bits(download(f, y), a));
}

static void malformed_blocks_are_refused(fixture *f)
{
    void *data = new_block(f, f->type, 10, 3).data;
    const ritz_type no_type = (ritz_type)9;
    const ritz_block wrong[] = {{NULL, 10, 3, 10, f->type}, {data, -1, 3, 10, f->type},  {data, 10, -3, 10, f->type},
                                {data, 10, 3, 9, f->type},  {data, 10, 3, -10, f->type}, {data, 10, 3, 10, no_type}};
    void *host = scratch(30, sizeof(number));
    for (int64_t i = 0; i < COUNT(wrong); i++) {
        label("block %" PRId64, i);
        EXPECT_REFUSED(ritz_randomize(f->ctx, 0, wrong[i]));
        EXPECT_REFUSED(ritz_norms(f->ctx, wrong[i], host));
        EXPECT_REFUSED(ritz_upload(f->ctx, host, wrong[i]));
        EXPECT_REFUSED(ritz_download(f->ctx, wrong[i], host));
    }
    ritz_block x;
    EXPECT_REFUSED(ritz_block_create(f->ctx, f->type, -1, 1, &x));
    EXPECT_REFUSED(ritz_block_create(f->ctx, f->type, 1, -1, &x));
    EXPECT_REFUSED(ritz_block_create(f->ctx, no_type, 1, 1, &x));
}

static void an_update_uploads_its_coefficients_only_for_many_columns(fixture *f)
{
    for (int64_t cols = 64; cols <= 65; cols++) {
        const matrix x = random_matrix(f->type, 9, cols), expected = converted(RITZ_C128, x);
        ritz_complex *alpha = scratch(cols, sizeof *alpha), *beta = scratch(cols, sizeof *beta);
        for (int64_t j = 0; j < cols; j++) {
            alpha[j].re = (double)j;
            beta[j].re = 1;
            paste(scaled((double)j + 1, columns_of(x, j, 1)), expected, 0, j);
        }
        const ritz_block y = upload(f, x);
        ritz_profile_reset(f->ctx, false);
        EXPECT_OK(ritz_update(f->ctx, alpha, y, beta, y, NULL));
        EXPECT_EQUAL(ritz_profile_read(f->ctx).bytes_to_device > 0, cols > 64);
        EXPECT_CLOSE(download(f, y), expected, 200 * f->eps);
    }
}

static void parts_of_any_length_are_concatenated_in_few_launches(fixture *f)
{
    enum { PARTS = 70 };
    const matrix whole = random_matrix(f->type, (int64_t)PARTS * 600, 1);
    const ritz_block source = upload(f, whole);
    ritz_block parts[PARTS];
    int64_t rows = 0;
    for (int i = 0; i < PARTS; i++) {
        parts[i] = ritz_rows(source, rows, i == 3 ? 5001 : random_integer(0, 40));
        rows += parts[i].rows;
    }
    const window y = upload_window(f, random_matrix(f->type, rows, 1), 1);
    ritz_profile_reset(f->ctx, false);
    EXPECT_OK(ritz_concatenate(f->ctx, parts, PARTS, y.view));
    EXPECT_EQUAL(ritz_profile_read(f->ctx).launches, 2);
    EXPECT(same_bits(download_window(f, y), download(f, ritz_rows(source, 0, rows))));

    EXPECT_REFUSED(ritz_concatenate(f->ctx, parts, PARTS, ritz_rows(y.view, 0, rows - 1)));
    EXPECT_REFUSED(ritz_concatenate(f->ctx, parts, PARTS, ritz_rows(source, 1, rows)));
    EXPECT_REFUSED(ritz_concatenate(f->ctx, NULL, PARTS, y.view));
}

int main(void)
{
    const test tests[] = {
        TEST(an_update_uploads_its_coefficients_only_for_many_columns, ALL_TYPES),
        TEST(parts_of_any_length_are_concatenated_in_few_launches, ALL_TYPES),
        TEST(types_describe_themselves, ALL_TYPES),
        TEST(a_new_block_is_zero_even_in_reused_memory, ALL_TYPES),
        TEST(a_stride_of_zero_means_rows, ALL_TYPES),
        TEST(uploads_copies_and_downloads_keep_every_bit, ALL_TYPES),
        TEST(the_host_array_is_free_once_an_upload_returns, ALL_TYPES),
        TEST(a_random_entry_depends_on_its_seed_row_and_column_alone, ALL_TYPES),
        TEST(random_entries_are_the_same_on_every_device, ALL_TYPES),
        TEST(random_parts_are_uniform_and_uncorrelated, ALL_TYPES),
        TEST(norms_and_dots_match_the_host, ALL_TYPES),
        TEST(norms_neither_overflow_nor_underflow, ALL_TYPES),
        TEST(an_update_gives_each_column_its_own_scalars, ALL_TYPES),
        TEST(an_update_may_be_in_place_and_very_wide, ALL_TYPES),
        TEST(inner_products_match_the_host, ALL_TYPES),
        TEST(multiplying_matches_the_host_and_ignores_y_if_beta_is_zero, ALL_TYPES),
        TEST(orthogonalizing_removes_the_projection_and_returns_it, ALL_TYPES),
        TEST(a_vector_almost_in_the_span_ends_orthogonal_to_it, ALL_TYPES),
        TEST(mismatched_blocks_are_refused_and_left_alone, ALL_TYPES),
        TEST(malformed_blocks_are_refused, ALL_TYPES),
    };
    return run_suite(EVERY_BUILD, tests, COUNT(tests));
}

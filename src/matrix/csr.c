#include "matrix/csr.h"

#include "linalg/operator.h"
#include "matrix/kernels/csr_survey.h"

#include <float.h>
#include <math.h>
#include <string.h>

static int64_t check_row_starts(ritz_context *ctx, const ritz_csr *m)
{
    int64_t longest = 0;
    if (!REQUIRE(ctx, m->row_start, "row_start is NULL") ||
        !REQUIRE(ctx, csr_row_start(m, 0) == 0, "row_start[0] is %" PRId64 ", but indices count from zero",
                 csr_row_start(m, 0)))
        return 0;
    for (int64_t row = 0; row < m->rows; row++) {
        const int64_t start = csr_row_start(m, row), end = csr_row_start(m, row + 1);
        if (!REQUIRE(ctx, end >= start, "row_start falls from row %" PRId64 " to the next", row)) return 0;
        longest = max64(longest, end - start);
    }
    return longest;
}

static void refuse_entry(ritz_context *ctx, const ritz_csr *m, int64_t at)
{
    int64_t row = 0;
    while (csr_row_start(m, row + 1) <= at) row++;
    const int64_t col = csr_column(m, at);
    if (REQUIRE(ctx, col >= 0 && col < m->cols, "row %" PRId64 " has an entry in column %" PRId64 " of %" PRId64, row,
                col, m->cols))
        fail(ctx, RITZ_NOT_FINITE, "the entry in row %" PRId64 ", column %" PRId64 " is NaN or Inf", row, col);
}

/* In (-1, 1). */
static double probe(int64_t i)
{
    const uint64_t z = scramble((uint64_t)(i + 1));
    const double unit = (double)(z >> 12) * 0x1p-53 + 0.5;
    return z & 1 ? unit : -unit;
}

static double square(double complex z)
{
    return creal(z) * creal(z) + cimag(z) * cimag(z);
}

double asymmetry_allowed(ritz_type type, int64_t terms)
{
    return ROUNDING_ASYMMETRY * ritz_type_epsilon(type) + sqrt((double)terms) * DBL_EPSILON;
}

static uint64_t bits_of(double x)
{
    uint64_t bits;
    x += 0.0; /* which makes -0 into 0 */
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

/* Most Hermitian matrices are so exactly, and all threads can find that together: each entry above the diagonal adds a
 * hash, which its mirror takes away. */
static bool is_exactly_hermitian(const ritz_context *ctx, const ritz_csr *m)
{
    uint64_t balance = 0;
#pragma omp parallel for num_threads(ctx->device.threads) if (m->rows > 10000) reduction(+ : balance)
    for (int64_t row = 0; row < m->rows; row++)
        for (int64_t at = csr_row_start(m, row), end = csr_row_start(m, row + 1); at < end; at++) {
            const int64_t col = csr_column(m, at);
            const double complex a = csr_value(m, at);
            const double im = col < row ? -cimag(a) : cimag(a);
            uint64_t hash = scramble(bits_of_pair(row, col) ^ bits_of(creal(a)));
            if (im != 0) hash = scramble(hash ^ bits_of(im));
            balance += col < row ? -hash : col > row || im != 0 ? hash : 0;
        }
    return balance == 0;
}

/* For a z with random entries, |(A - A') z| estimates the Frobenius norm of A - A'. That takes one pass whatever the
 * order of the entries, where finding each one's mirror would take a sort. */
static bool is_hermitian(ritz_context *ctx, const ritz_csr *m, double largest, int64_t longest)
{
    const ritz_block difference = take_small(ctx, m->type, m->rows, 1);
    double *row_sizes = take_small(ctx, RITZ_F64, m->rows, 1).data;
    if (failed(ctx)) return false;
    const double unit = 1 / fmax(largest, DBL_MIN);
    double size = 0, asymmetry = 0;
    for (int64_t row = 0; row < m->rows; row++) {
        const double z = probe(row);
        double complex sum = 0;
        for (int64_t at = csr_row_start(m, row), end = csr_row_start(m, row + 1); at < end; at++) {
            const int64_t col = csr_column(m, at);
            const double complex a = unit * csr_value(m, at);
            sum += a * probe(col);
            size += square(a * z);
            row_sizes[row] += fabs(creal(a)) + fabs(cimag(a));
            set_entry(difference, col, 0, entry(difference, col, 0) - conj(a) * z);
        }
        set_entry(difference, row, 0, entry(difference, row, 0) + sum);
    }
    const double row_tolerance = row_asymmetry(m->type);
    for (int64_t row = 0; row < m->rows; row++) {
        const double complex d = entry(difference, row, 0);
        asymmetry += fabs(creal(d)) + fabs(cimag(d)) > row_tolerance * row_sizes[row] ? INFINITY : square(d);
    }
    pool_give(ctx, row_sizes);
    pool_give(ctx, difference.data);
    return sqrt(asymmetry) <= asymmetry_allowed(m->type, longest) * sqrt(size);
}

/* An entry may be too small for a float only where its row has a much larger one. */
static bool has_tiny_row(const ritz_csr *m)
{
    for (int64_t row = 0; row < m->rows; row++) {
        bool tiny = false, ordinary = false;
        for (int64_t at = csr_row_start(m, row), end = csr_row_start(m, row + 1); at < end && !ordinary; at++) {
            const double size = fabs(creal(csr_value(m, at))) + fabs(cimag(csr_value(m, at)));
            tiny |= !suits_single(size);
            ordinary = size > 0 && suits_single(size);
        }
        if (tiny && !ordinary) return true;
    }
    return false;
}

csr_summary inspect_csr(ritz_context *ctx, const ritz_csr *m)
{
    const int64_t longest = check_row_starts(ctx, m);
    if (failed(ctx)) return (csr_summary){0};

    const int64_t count = csr_row_start(m, m->rows);
    if (!REQUIRE(ctx, !count || (m->columns && m->values), "columns or values is NULL")) return (csr_summary){0};
    int64_t first_bad = count;
    double largest = 0;
    bool is_complex = false, needs_double = false;
    // clang-format off
#pragma omp parallel for num_threads(ctx->device.threads) if (count > 100000) \
    reduction(min : first_bad) reduction(max : largest) reduction(|| : is_complex, needs_double)
    // clang-format on
    for (int64_t at = 0; at < count; at++) {
        const double re = creal(csr_value(m, at)), im = cimag(csr_value(m, at));
        if (csr_column(m, at) < 0 || csr_column(m, at) >= m->cols || !isfinite(re) || !isfinite(im))
            first_bad = min64(first_bad, at);
        largest = fabs(re) > largest ? fabs(re) : largest;
        largest = fabs(im) > largest ? fabs(im) : largest;
        is_complex = is_complex || im != 0;
        needs_double = needs_double || fabs(re) > FLT_MAX || (float)re != re;
    }
    if (first_bad < count) refuse_entry(ctx, m, first_bad);
    if (failed(ctx)) return (csr_summary){0};
    return (csr_summary){.kind = is_complex     ? COMPLEX_VALUES
                                 : needs_double ? REAL_VALUES
                                                : FLOAT_VALUES,
                         .hermitian = m->rows == m->cols &&
                                      (is_exactly_hermitian(ctx, m) || is_hermitian(ctx, m, largest, longest)),
                         .largest = largest,
                         .has_tiny_row = has_tiny_row(m)};
}

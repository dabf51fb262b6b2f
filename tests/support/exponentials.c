#include "support/exponentials.h"

evolution evolve_to(fixture *f, ritz_operator *A, const number *times, int64_t count, matrix v,
                    ritz_exponentiate_options options)
{
    ritz_complex *t = scratch(count, sizeof *t);
    bool is_complex = ritz_type_is_complex(ritz_operator_describe(A).type);
    for (int64_t i = 0; i < count; i++) {
        t[i] = to_ritz(times[i]);
        is_complex |= t[i].im != 0;
    }
    evolution e = {.columns = options.columns = scratch(v.cols, sizeof *e.columns),
                   .y = filled(is_complex ? ritz_type_complex(v.type) : v.type, v.rows, count * v.cols, NAN),
                   .rtol = options.rtol > 0 ? options.rtol : pow(f->eps, 2.0 / 3)};
    const size_t mark = ownership_mark();
    const ritz_block from = upload(f, v), to = upload(f, e.y);
    const ritz_status status = ritz_exponentiate_times(A, t, count, from, to, &options, &e.report);
    EXPECT_STATUS(e.report.status, status);
    paste(download(f, to), e.y, 0, 0);
    release_since(mark);
    return e;
}

evolution evolve(fixture *f, ritz_operator *A, number t, matrix v, ritz_exponentiate_options options)
{
    return evolve_to(f, A, &t, 1, v, options);
}

typedef long double complex wide;

/* factor a b, for square matrices. */
static wide *wide_product(int64_t n, long double factor, const wide *a, const wide *b)
{
    wide *c = scratch(n * n, sizeof *c);
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i < n; i++) {
            long double re = 0, im = 0;
            for (const wide *x = a + i, *y = b + j * n; y < b + (j + 1) * n; x += n, y++) {
                re += creall(*x) * creall(*y) - cimagl(*x) * cimagl(*y);
                im += creall(*x) * cimagl(*y) + cimagl(*x) * creall(*y);
            }
            c[i + j * n] = factor * re + factor * im * I;
        }
    return c;
}

/* Taylor's series for m / 2^s, squared s times. Overwrites m. */
static wide *wide_exponential(int64_t n, wide *m)
{
    long double size = 0;
    for (int64_t i = 0; i < n * n; i++) size = hypotl(size, cabsl(m[i]));
    const int squarings = (int)fmaxl(0, ceill(log2l(2 * size)));
    wide *sum = scratch(n * n, sizeof *sum);
    for (int64_t i = 0; i < n * n; i++) m[i] *= ldexpl(1, -squarings);
    for (int k = 16; k >= 0; k--) {
        if (k < 16) sum = wide_product(n, 1.0L / (k + 1), m, sum);
        for (int64_t i = 0; i < n; i++) sum[i + i * n] += 1;
    }
    for (int k = 0; k < squarings; k++) sum = wide_product(n, 1, sum, sum);
    return sum;
}

/* Column j of v is followed by a chain of p rows, whose last column of the exponential holds phi_p(t a) v_j. */
matrix dense_phi(int p, number t, matrix a, matrix v)
{
    const matrix y = filled(RITZ_C128, v.rows, v.cols, 0);
    const size_t mark = ownership_mark();
    const int64_t n = a.rows, order = n + p * v.cols;
    wide *m = scratch(order * order, sizeof *m);
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i < n; i++) m[i + j * order] = (wide)t * AT(a, i, j);
    for (int64_t j = 0; p && j < v.cols; j++) {
        const int64_t first = n + p * j;
        for (int64_t i = 0; i < n; i++) m[i + first * order] = AT(v, i, j);
        for (int64_t k = first + 1; k < first + p; k++) m[k - 1 + k * order] = 1;
    }
    const wide *e = wide_exponential(order, m);
    for (int64_t j = 0; j < v.cols; j++)
        for (int64_t i = 0; i < n; i++) {
            wide sum = p ? e[i + (n + p * j + p - 1) * order] : 0;
            for (int64_t k = 0; !p && k < n; k++) sum += e[i + k * order] * AT(v, k, j);
            AT(y, i, j) = (number)sum;
        }
    release_since(mark);
    return y;
}

double relative_distance(matrix y, matrix expected)
{
    double largest = 0;
    for (int64_t j = 0; j < y.cols; j++) {
        long double distance = 0, size = 0;
        for (int64_t i = 0; i < y.rows; i++) {
            distance = hypotl(distance, cabs(AT(y, i, j) - AT(expected, i, j)));
            size = hypotl(size, cabs(AT(expected, i, j)));
        }
        if (isnan(distance)) return NAN;
        if (distance > 0) largest = fmax(largest, (double)(distance / size));
    }
    return largest;
}

void expect_evolved(evolution e, matrix expected, double rounding)
{
    EXPECT_OK(e.report.status);
    const double error = relative_distance(e.y, expected);
    EXPECT_AT_MOST(error, e.rtol + rounding);
    EXPECT_AT_MOST(error, 2 * e.report.residual + rounding);
}

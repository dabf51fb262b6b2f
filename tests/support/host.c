#include "support/host.h"

#include <cblas.h>
#include <lapacke.h>
#include <string.h>

static bool is_single(ritz_type type)
{
    return type == RITZ_F32 || type == RITZ_C64;
}

static bool is_complex(ritz_type type)
{
    return type == RITZ_C128 || type == RITZ_C64;
}

/* A complex number is an array of its two parts. Unlike re + I im, this keeps NaN and Inf in their own part. */
static number from_parts(double re, double im)
{
    const union {
        double parts[2];
        number whole;
    } z = {{re, im}};
    return z.whole;
}

/* Through memory, because GCC 12 can vectorise a pair of round trips to float into nothing. */
static double rounded_to_single(double x)
{
    const volatile float single = (float)x;
    return single;
}

number rounded(ritz_type type, number z)
{
    const double re = creal(z), im = is_complex(type) ? cimag(z) : 0;
    return is_single(type) ? from_parts(rounded_to_single(re), rounded_to_single(im)) : from_parts(re, im);
}

number random_number(ritz_type type)
{
    const double re = random_real();
    return rounded(type, from_parts(re, random_real()));
}

ritz_complex to_ritz(number z)
{
    return (ritz_complex){creal(z), cimag(z)};
}

number from_ritz(ritz_complex z)
{
    return from_parts(z.re, z.im);
}

static int64_t size_of(matrix a)
{
    return a.rows * a.cols;
}

static matrix zeros(ritz_type type, int64_t rows, int64_t cols)
{
    return (matrix){type, rows, cols, scratch(rows * cols, sizeof(number))};
}

matrix filled(ritz_type type, int64_t rows, int64_t cols, number value)
{
    const matrix a = zeros(type, rows, cols);
    value = rounded(type, value);
    for (int64_t i = 0; i < size_of(a); i++) a.entries[i] = value;
    return a;
}

matrix identity(ritz_type type, int64_t n)
{
    const matrix a = zeros(type, n, n);
    for (int64_t i = 0; i < n; i++) AT(a, i, i) = 1;
    return a;
}

matrix random_matrix(ritz_type type, int64_t rows, int64_t cols)
{
    const matrix a = zeros(type, rows, cols);
    for (int64_t i = 0; i < size_of(a); i++) a.entries[i] = random_number(type);
    return a;
}

/* Householder QR keeps a real matrix real. */
matrix random_orthonormal(ritz_type type, int64_t rows, int64_t cols)
{
    const matrix q = random_matrix(type, rows, cols);
    if (size_of(q) == 0) return q;
    const int m = (int)rows, n = (int)cols;
    number *tau = scratch(n, sizeof *tau);
    EXPECT(LAPACKE_zgeqrf(LAPACK_COL_MAJOR, m, n, q.entries, m, tau) == 0);
    EXPECT(LAPACKE_zungqr(LAPACK_COL_MAJOR, m, n, n, q.entries, m, tau) == 0);
    return converted(type, q);
}

matrix converted(ritz_type type, matrix a)
{
    const matrix b = zeros(type, a.rows, a.cols);
    paste(a, b, 0, 0);
    return b;
}

matrix columns_of(matrix a, int64_t first, int64_t count)
{
    return (matrix){a.type, a.rows, count, &AT(a, 0, first)};
}

void paste(matrix part, matrix whole, int64_t row, int64_t col)
{
    for (int64_t j = 0; j < part.cols; j++)
        for (int64_t i = 0; i < part.rows; i++) AT(whole, row + i, col + j) = rounded(whole.type, AT(part, i, j));
}

void *packed(matrix a)
{
    void *array = scratch(size_of(a), ritz_type_size(a.type));
    for (int64_t i = 0; i < size_of(a); i++) switch (a.type) {
        case RITZ_F64: ((double *)array)[i] = creal(a.entries[i]); break;
        case RITZ_F32: ((float *)array)[i] = (float)creal(a.entries[i]); break;
        case RITZ_C128: ((double complex *)array)[i] = a.entries[i]; break;
        case RITZ_C64: ((float complex *)array)[i] = (float complex)a.entries[i]; break;
        }
    return array;
}

matrix unpacked(ritz_type type, int64_t rows, int64_t cols, const void *array)
{
    const matrix a = zeros(type, rows, cols);
    for (int64_t i = 0; i < size_of(a); i++) switch (type) {
        case RITZ_F64: a.entries[i] = ((const double *)array)[i]; break;
        case RITZ_F32: a.entries[i] = ((const float *)array)[i]; break;
        case RITZ_C128: a.entries[i] = ((const double complex *)array)[i]; break;
        case RITZ_C64: a.entries[i] = ((const float complex *)array)[i]; break;
        }
    return a;
}

matrix adjoint(matrix a)
{
    const matrix b = zeros(a.type, a.cols, a.rows);
    for (int64_t j = 0; j < a.cols; j++)
        for (int64_t i = 0; i < a.rows; i++) AT(b, j, i) = conj(AT(a, i, j));
    return b;
}

matrix scaled(number alpha, matrix a)
{
    return combination(alpha, a, 0, a);
}

matrix combination(number alpha, matrix a, number beta, matrix b)
{
    EXPECT(a.rows == b.rows && a.cols == b.cols);
    const matrix c = zeros(RITZ_C128, a.rows, a.cols);
    for (int64_t i = 0; i < size_of(c); i++) c.entries[i] = alpha * a.entries[i] + beta * b.entries[i];
    return c;
}

matrix product(matrix a, matrix b)
{
    EXPECT(a.cols == b.rows);
    const matrix c = zeros(RITZ_C128, a.rows, b.cols);
    const int m = (int)a.rows, n = (int)b.cols, k = (int)a.cols;
    const number one = 1, zero = 0;
    if (m && n && k)
        cblas_zgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, m, n, k, &one, a.entries, m, b.entries, k, &zero,
                    c.entries, m);
    return c;
}

matrix hermitian_part(matrix a)
{
    return converted(a.type, combination(0.5, a, 0.5, adjoint(a)));
}

/* The square of any double is within the range of long double on x86-64 and on AArch64 Linux. */
double norm(matrix a)
{
    long double sum = 0;
    for (int64_t i = 0; i < size_of(a); i++) {
        const long double re = creal(a.entries[i]), im = cimag(a.entries[i]);
        sum += re * re + im * im;
    }
    return (double)sqrtl(sum);
}

double column_norm(matrix a, int64_t j)
{
    return norm(columns_of(a, j, 1));
}

double largest_difference(matrix a, matrix b)
{
    EXPECT(a.rows == b.rows && a.cols == b.cols);
    double largest = 0;
    for (int64_t i = 0; i < size_of(a); i++) {
        const number d = a.entries[i] - b.entries[i];
        const double re = fabs(creal(d)), im = fabs(cimag(d));
        if (isnan(re + im)) return NAN;
        if (re + im > largest) largest = fmax(largest, hypot(re, im));
    }
    return largest;
}

bool all_finite(matrix a)
{
    for (int64_t i = 0; i < size_of(a); i++)
        if (!isfinite(creal(a.entries[i])) || !isfinite(cimag(a.entries[i]))) return false;
    return true;
}

bool same_bits(matrix a, matrix b)
{
    const void *left = a.entries, *right = b.entries;
    return a.rows == b.rows && a.cols == b.cols && memcmp(left, right, (size_t)size_of(a) * sizeof(number)) == 0;
}

/* A copy for LAPACK to destroy. The spare column is for OpenBLAS's zgemv, which can read a little past its input. */
static number *work_copy(matrix a)
{
    const matrix copy = zeros(RITZ_C128, a.rows, a.cols + 1);
    paste(a, copy, 0, 0);
    return copy.entries;
}

double *singular_values(matrix a)
{
    const int m = (int)a.rows, n = (int)a.cols;
    double *sigma = scratch(n, sizeof *sigma);
    EXPECT(LAPACKE_zgesdd(LAPACK_COL_MAJOR, 'N', m, n, work_copy(a), m, sigma, NULL, 1, NULL, 1) == 0);
    return sigma;
}

number *eigenvalues(matrix a)
{
    const int n = (int)a.rows;
    number *lambda = scratch(n, sizeof *lambda);
    if (largest_difference(a, adjoint(a)) == 0) {
        double *real = scratch(n, sizeof *real);
        EXPECT(LAPACKE_zheev(LAPACK_COL_MAJOR, 'N', 'L', n, work_copy(a), n, real) == 0);
        for (int i = 0; i < n; i++) lambda[i] = real[i];
    } else {
        EXPECT(LAPACKE_zgeev(LAPACK_COL_MAJOR, 'N', 'N', n, work_copy(a), n, lambda, NULL, 1, NULL, 1) == 0);
    }
    return lambda;
}

sparse no_entries(ritz_type type, int64_t rows, int64_t cols)
{
    enum { FIRST_CAPACITY = 64 };
    return (sparse){type, rows, cols, 0, FIRST_CAPACITY, scratch(FIRST_CAPACITY, sizeof(entry))};
}

void add_entry(sparse *a, int64_t row, int64_t col, number value)
{
    if (a->count == a->capacity) {
        a->capacity *= 2;
        a->entries = memcpy(scratch(a->capacity, sizeof(entry)), a->entries, (size_t)a->count * sizeof(entry));
    }
    a->entries[a->count++] = (entry){row, col, rounded(a->type, value)};
}

sparse to_sparse(matrix a)
{
    sparse s = no_entries(a.type, a.rows, a.cols);
    for (int64_t j = 0; j < a.cols; j++)
        for (int64_t i = 0; i < a.rows; i++)
            if (AT(a, i, j) != 0) add_entry(&s, i, j, AT(a, i, j));
    return s;
}

matrix to_dense(sparse a)
{
    const matrix d = zeros(RITZ_C128, a.rows, a.cols);
    for (const entry *e = a.entries; e < a.entries + a.count; e++) AT(d, e->row, e->col) += e->value;
    return converted(a.type, d);
}

matrix sparse_product(sparse a, matrix x)
{
    EXPECT(a.cols == x.rows);
    const matrix y = zeros(RITZ_C128, a.rows, x.cols);
    for (int64_t j = 0; j < x.cols; j++)
        for (const entry *e = a.entries; e < a.entries + a.count; e++) AT(y, e->row, j) += e->value * AT(x, e->col, j);
    return y;
}

double largest_row_sum(sparse a)
{
    double *sums = scratch(a.rows, sizeof *sums), largest = 0;
    for (const entry *e = a.entries; e < a.entries + a.count; e++) {
        sums[e->row] += cabs(e->value);
        largest = fmax(largest, sums[e->row]);
    }
    return largest;
}

static const void *narrowed(const int64_t *indices, int64_t count)
{
    int32_t *narrow = scratch(count, sizeof *narrow);
    for (int64_t i = 0; i < count; i++) narrow[i] = (int32_t)indices[i];
    return narrow;
}

ritz_csr to_csr(sparse a, bool int32_indices)
{
    int64_t *row_start = scratch(a.rows + 1, sizeof *row_start), *placed = scratch(a.rows, sizeof *placed);
    for (const entry *e = a.entries; e < a.entries + a.count; e++) row_start[e->row + 1]++;
    for (int64_t i = 0; i < a.rows; i++) row_start[i + 1] += row_start[i];

    int64_t *columns = scratch(a.count, sizeof *columns);
    const matrix values = zeros(a.type, a.count, 1);
    for (const entry *e = a.entries; e < a.entries + a.count; e++) {
        const int64_t at = row_start[e->row] + placed[e->row]++;
        columns[at] = e->col;
        values.entries[at] = e->value;
    }

    ritz_csr csr = {a.type, a.rows, a.cols, row_start, columns, packed(values), int32_indices};
    if (int32_indices) {
        csr.row_start = narrowed(row_start, a.rows + 1);
        csr.columns = narrowed(columns, a.count);
    }
    return csr;
}

#include "problems.h"

#include "support.h"

#include <Random123/philox.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Random numbers */

enum { SEED_VECTORS = 100, SEED_VALUES, SEED_COLUMNS, SEED_LENGTHS };

/* Number i of NumPy's Generator(Philox(key=seed)).random(), in [0, 1). */
static double uniform(uint64_t seed, int64_t i)
{
    const philox4x64_ctr_t bits = philox4x64((philox4x64_ctr_t){{i / 4 + 1}}, (philox4x64_key_t){{seed}});
    return (double)(bits.v[i % 4] >> 11) * 0x1p-53;
}

static double *uniform_numbers(uint64_t seed, int64_t count)
{
    double *x = allocate(count, sizeof *x);
    for (int64_t i = 0; i < count; i++) x[i] = uniform(seed, i);
    return x;
}

/* Box and Muller (1958). */
double *normal_numbers(int64_t count)
{
    double *x = allocate(count, sizeof *x);
    for (int64_t i = 0; i < count; i++)
        x[i] = sqrt(-2 * log(1 - uniform(SEED_VECTORS, 2 * i))) * cos(2 * M_PI * uniform(SEED_VECTORS, 2 * i + 1));
    return x;
}

/* Sparse matrices, filled a row at a time: rows counts those begun. */

static ritz_matrix empty_sparse(int64_t n, int64_t max_entries)
{
    return (ritz_matrix){.type = RITZ_F64,
                         .cols = n,
                         .values = allocate(max_entries, sizeof(double)),
                         .row_start = allocate(n + 1, sizeof(int64_t)),
                         .columns = allocate(max_entries, sizeof(int64_t))};
}

static void begin_row(ritz_matrix *A)
{
    A->rows++;
    A->row_start[A->rows] = A->row_start[A->rows - 1];
}

/* Keeps the row in the order of its columns, as other libraries store it. */
static void put(ritz_matrix *A, int64_t column, double value)
{
    double *values = A->values;
    int64_t at = A->row_start[A->rows]++;
    for (; at > A->row_start[A->rows - 1] && A->columns[at - 1] > column; at--) {
        A->columns[at] = A->columns[at - 1];
        values[at] = values[at - 1];
    }
    A->columns[at] = column;
    values[at] = value;
}

void free_matrix(ritz_matrix *A)
{
    free(A->values);
    free(A->row_start);
    free(A->columns);
}

/* Grids */

/* Central differences for -u_xx - u_yy + v u_x, times h^2; drift is v h / 2. */
static ritz_matrix five_point(int64_t m, double drift)
{
    ritz_matrix A = empty_sparse(m * m, 5 * m * m);
    for (int64_t i = 0; i < m * m; i++) {
        const int64_t x = i % m, y = i / m;
        begin_row(&A);
        if (y > 0) put(&A, i - m, -1);
        if (x > 0) put(&A, i - 1, -1 - drift);
        put(&A, i, 4);
        if (x < m - 1) put(&A, i + 1, -1 + drift);
        if (y < m - 1) put(&A, i + m, -1);
    }
    return A;
}

static void five_point_lowest(int64_t m, double drift, int k, double complex *values)
{
    const double angle = M_PI / (m + 1);
    double *spectrum = allocate(m * m, sizeof *spectrum), *next = spectrum;
    for (int64_t p = 1; p <= m; p++)
        for (int64_t q = 1; q <= m; q++)
            *next++ = 4 - 2 * sqrt(1 - drift * drift) * cos(p * angle) - 2 * cos(q * angle);
    sort(spectrum, m * m);
    for (int j = 0; j < k; j++) values[j] = spectrum[j];
    free(spectrum);
}

ritz_matrix laplace(int64_t m)
{
    return five_point(m, 0);
}

void laplace_lowest(int64_t m, int k, double complex *values)
{
    five_point_lowest(m, 0, k, values);
}

/* A speed of 4 on the unit square. The eigenvalues' condition grows exponentially with it. */
static double gentle_drift(int64_t m)
{
    return 2.0 / (m + 1);
}

ritz_matrix convection_diffusion(int64_t m)
{
    return five_point(m, gentle_drift(m));
}

void convection_diffusion_lowest(int64_t m, int k, double complex *values)
{
    five_point_lowest(m, gentle_drift(m), k, values);
}

ritz_matrix scaled_laplace(int64_t m)
{
    ritz_matrix A = laplace(m);
    double *values = A.values, *scale = uniform_numbers(SEED_VALUES, A.rows);
    for (int64_t i = 0; i < A.rows; i++) scale[i] = pow(10, scale[i]);
    for (int64_t i = 0; i < A.rows; i++)
        for (int64_t at = A.row_start[i]; at < A.row_start[i + 1]; at++) values[at] *= scale[i] * scale[A.columns[at]];
    free(scale);
    return A;
}

/* Spins */

ritz_matrix heisenberg(int64_t sites)
{
    const int64_t n = INT64_C(1) << sites;
    ritz_matrix A = empty_sparse(n, n + n / 2 * sites);
    for (int64_t state = 0; state < n; state++) {
        /* Bit i of opposed is set where the spins i and i + 1 differ; such a pair can be exchanged. */
        const int64_t opposed = state ^ (state >> 1 | (state & 1) << (sites - 1));
        begin_row(&A);
        put(&A, state, 0.25 * sites - 0.5 * __builtin_popcountll(opposed));
        for (int64_t bonds = opposed; bonds; bonds &= bonds - 1) {
            const int64_t spin = bonds & -bonds, neighbour = 2 * spin < n ? 2 * spin : 1;
            put(&A, state ^ spin ^ neighbour, 0.5);
        }
    }
    return A;
}

void heisenberg_lowest(int64_t sites, int k, double complex *values)
{
    /* Lowest first, by diagonalisation at Sz = 0; 22 sites by the Bethe equations. */
    static const struct {
        int sites, multiplicity;
        double energy;
    } levels[] = {
        {12, 1, -5.387390917445}, {16, 1, -7.142296360617}, {16, 3, -6.872106678366}, {16, 1, -6.696547426594},
        {16, 6, -6.523407057381}, {20, 1, -8.904386529876}, {22, 1, -9.786880651766},
    };
    int j = 0;
    for (size_t i = 0; i < sizeof levels / sizeof *levels; i++)
        for (int copy = 0; levels[i].sites == sites && copy < levels[i].multiplicity && j < k; copy++)
            values[j++] = levels[i].energy;
    while (j < k) values[j++] = NAN;
}

/* Random matrices */

static void put_random(ritz_matrix *A, int64_t column)
{
    put(A, column, 2 * uniform(SEED_VALUES, A->row_start[A->rows]) - 1);
}

/* Each entry falls in its own stretch of the row, so none repeats. */
static ritz_matrix scattered(int64_t n, int64_t (*row_length)(int64_t n, int64_t row))
{
    int64_t entries = 0;
    for (int64_t i = 0; i < n; i++) entries += row_length(n, i);
    ritz_matrix A = empty_sparse(n, entries);
    for (int64_t i = 0; i < n; i++) {
        const int64_t length = row_length(n, i), stretch = n / length;
        begin_row(&A);
        for (int64_t j = 0; j < length; j++)
            put_random(&A, j * stretch + (int64_t)(stretch * uniform(SEED_COLUMNS, A.row_start[i] + j)));
    }
    return A;
}

static int64_t even_length(int64_t n, int64_t row)
{
    (void)row;
    return n < 27 ? n : 27;
}

static int64_t pareto_length(int64_t n, int64_t row)
{
    return (int64_t)fmin(n, 3 * pow(1 - uniform(SEED_LENGTHS, row), -1 / 1.5));
}

ritz_matrix random_sparse(int64_t n)
{
    return scattered(n, even_length);
}

ritz_matrix power_law(int64_t n)
{
    return scattered(n, pareto_length);
}

ritz_matrix arrow(int64_t n)
{
    ritz_matrix A = empty_sparse(n, 3 * n);
    begin_row(&A);
    for (int64_t j = 0; j < n; j++) put_random(&A, j);
    for (int64_t i = 1; i < n; i++) {
        begin_row(&A);
        put_random(&A, 0);
        put_random(&A, i);
    }
    return A;
}

ritz_matrix random_dense(int64_t n)
{
    return (ritz_matrix){.type = RITZ_F64, .rows = n, .cols = n, .values = uniform_numbers(SEED_VALUES, n * n)};
}

ritz_matrix random_block(int64_t n, uint64_t seed)
{
    return (ritz_matrix){.type = RITZ_C128, .rows = n, .cols = n, .values = uniform_numbers(seed, 2 * n * n)};
}

/* The power method, with x scaled to sum to one. The entries' mean puts one eigenvalue sqrt(3 n) times as far out as
 * the rest, so a few steps reach rounding. */
double complex dominant_eigenvalue(const ritz_matrix *A)
{
    const int64_t n = A->rows;
    const double complex *a = A->values;
    double complex *x = allocate(2 * n, sizeof *x), *y = x + n, lambda = n;
    for (int64_t i = 0; i < n; i++) y[i] = 1;
    for (int step = 0; step < 20; step++) {
        for (int64_t i = 0; i < n; i++) x[i] = y[i] / lambda;
        memset(y, 0, n * sizeof *y);
        for (int64_t j = 0; j < n; j++)
            for (int64_t i = 0; i < n; i++) y[i] += a[i + j * n] * x[j];
        lambda = 0;
        for (int64_t i = 0; i < n; i++) lambda += y[i];
    }
    free(x);
    return lambda;
}

/* Plain arithmetic to check Ritz against */

double infinity_norm(const ritz_matrix *A)
{
    const double *values = A->values;
    double norm = 0;
    for (int64_t i = 0; i < A->rows; i++) {
        double sum = 0;
        for (int64_t at = A->row_start[i]; at < A->row_start[i + 1]; at++) sum += fabs(values[at]);
        norm = fmax(norm, sum);
    }
    return norm;
}

void multiply(const ritz_matrix *A, const double *x, double *y)
{
    const double *values = A->values;
    memset(y, 0, A->rows * sizeof *y);
    if (A->row_start)
        for (int64_t i = 0; i < A->rows; i++)
            for (int64_t at = A->row_start[i]; at < A->row_start[i + 1]; at++) y[i] += values[at] * x[A->columns[at]];
    else
        for (int64_t j = 0; j < A->cols; j++)
            for (int64_t i = 0; i < A->rows; i++) y[i] += values[i + j * A->rows] * x[j];
}

#include "linalg/schur.h"

#include <float.h>
#include <lapacke.h>
#include <math.h>

void schur_decompose(ritz_context *ctx, ritz_block t, ritz_block z)
{
    double *values = take_small(ctx, RITZ_C128, t.rows, 1).data;
    if (failed(ctx)) return;
    const int n = (int)t.rows, ldt = (int)t.stride, ldz = (int)z.stride;
    const blas_frame threads = begin_lapack(ctx, n);
    int sorted = 0;
    const int info = t.type == RITZ_F64 ? LAPACKE_dgees(LAPACK_COL_MAJOR, 'V', 'N', NULL, n, t.data, ldt, &sorted,
                                                        values, values + n, z.data, ldz)
                                        : LAPACKE_zgees(LAPACK_COL_MAJOR, 'V', 'N', NULL, n, t.data, ldt, &sorted,
                                                        (double complex *)values, z.data, ldz);
    end_lapack(ctx, threads, "gees", info);
}

int64_t schur_block_size(ritz_block t, int64_t i)
{
    return t.type == RITZ_F64 && i + 1 < t.rows && entry(t, i + 1, i) != 0 ? 2 : 1;
}

/* LAPACK leaves a pair as [a b; c a] with b c < 0. */
static double complex value_at(ritz_block t, int64_t i)
{
    if (schur_block_size(t, i) == 1) return entry(t, i, i);
    return entry(t, i, i) + I * (sqrt(cabs(entry(t, i, i + 1))) * sqrt(cabs(entry(t, i + 1, i))));
}

void schur_values(ritz_block t, double complex *values)
{
    for (int64_t i = 0; i < t.rows; i += schur_block_size(t, i)) {
        values[i] = value_at(t, i);
        if (schur_block_size(t, i) == 2) values[i + 1] = conj(values[i]);
    }
}

void schur_move(ritz_context *ctx, ritz_block t, ritz_block z, int64_t from, int64_t to)
{
    double *work = take_small(ctx, RITZ_F64, t.rows, 1).data;
    if (failed(ctx)) return;
    const int n = (int)t.rows, ldt = (int)t.stride, ldz = (int)z.stride;
    const blas_frame threads = begin_lapack(ctx, 0);
    int first = (int)from + 1, last = (int)to + 1;
    const int info = t.type == RITZ_F64
                         ? LAPACKE_dtrexc_work(LAPACK_COL_MAJOR, 'V', n, t.data, ldt, z.data, ldz, &first, &last, work)
                         : LAPACKE_ztrexc_work(LAPACK_COL_MAJOR, 'V', n, t.data, ldt, z.data, ldz, first, last);
    end_lapack(ctx, threads, "trexc", info == 1 ? 0 : info);
    pool_give(ctx, work);
}

/* coupling / gap, changing neither by more than the slack. LAPACK's trevc would divide one noise by the other, and so
 * give the copies of a repeated eigenvalue nearly parallel vectors. */
static double complex quotient(double complex coupling, double complex gap, double slack, double x_size)
{
    if (cabs(gap) > slack) return coupling / gap;
    if (cabs(coupling) <= slack * x_size) return 0;
    return coupling / (fmax(slack, DBL_MIN / DBL_EPSILON) * (gap == 0 ? 1 : gap / cabs(gap)));
}

/* Solves (value - B) x = r in place for the block B at i. Complete pivoting leaves a pair's singularity to its last
 * step. */
static void solve_block(ritz_block t, int64_t i, double complex value, double slack, double x_size, double complex *x)
{
    if (schur_block_size(t, i) == 1) {
        x[i] = quotient(x[i], value - entry(t, i, i), slack, x_size);
        return;
    }
    double complex m[2][2];
    int p = 0, q = 0;
    for (int row = 0; row < 2; row++)
        for (int col = 0; col < 2; col++) {
            m[row][col] = (row == col ? value : 0) - entry(t, i + row, i + col);
            if (cabs(m[row][col]) <= cabs(m[p][q])) continue;
            p = row;
            q = col;
        }
    const double complex factor = m[1 - p][q] / m[p][q], r = x[i + p];
    const double complex last =
        quotient(x[i + 1 - p] - factor * r, m[1 - p][1 - q] - factor * m[p][1 - q], slack, x_size);
    x[i + q] = quotient(r - m[p][1 - q] * last, m[p][q], slack, x_size);
    x[i + 1 - q] = last;
}

static void make_unit(double complex *x, int64_t first, int64_t count)
{
    double norm = 0;
    for (int64_t i = first; i < count; i++) norm = hypot(norm, cabs(x[i]));
    for (int64_t i = 0; i < count; i++) x[i] /= norm;
}

/* Back substitution by columns. Above the solved part, x holds the right-hand side. */
static void eigenvector_at(ritz_block t, int64_t j, double slack, double complex *x)
{
    const double complex value = value_at(t, j);
    const int64_t end = j + schur_block_size(t, j);
    for (int64_t i = 0; i < t.rows; i++) x[i] = i == j;
    if (end == j + 2) x[j + 1] = I * cimag(value) / entry(t, j, j + 1);

    for (int64_t solved = j, used = end; solved > 0;) {
        if (cabs(x[solved]) + cabs(x[used - 1]) > 1e3) make_unit(x, solved, end); /* so that nothing overflows */
        for (; used > solved; used--)
            for (int64_t i = 0; i < solved; i++) x[i] += entry(t, i, used - 1) * x[used - 1];
        solved -= solved > 1 ? schur_block_size(t, solved - 2) : 1;
        solve_block(t, solved, value, slack, cabs(x[j]), x);
    }
    make_unit(x, 0, end);
}

void schur_eigenvectors(ritz_context *ctx, ritz_block t, double relative_slack, double absolute_slack, ritz_block x)
{
    double complex *vector = take_small(ctx, RITZ_C128, t.rows, 1).data;
    for (int64_t j = 0; !failed(ctx) && j < t.rows; j += schur_block_size(t, j)) {
        eigenvector_at(t, j, fmax(relative_slack * cabs(value_at(t, j)), absolute_slack), vector);
        for (int64_t i = 0; i < t.rows; i++) {
            set_entry(x, i, j, vector[i]);
            if (schur_block_size(t, j) == 2) set_entry(x, i, j + 1, cimag(vector[i]));
        }
    }
}

/* Dense matrices are stored by rows, so that an entry of a product is a sum along contiguous memory. */
#ifndef MATRIX_KERNELS_DENSE_H
#define MATRIX_KERNELS_DENSE_H

#include "runtime/kernel.h"

enum { STRIP_ROWS = 4 };

/* A few rows of a dense block. Strips from many blocks make one launch. */
typedef struct strip {
    view rows; /* its columns are the matrix's rows */
    int64_t height, width;
    int64_t first_row, first_col; /* within the whole operator */
} strip;

/* One group for each strip and each column of the input. */
typedef struct strip_args {
    const strip *strips;
    view in, out;
    int64_t columns;
    const int32_t *finished;
} strip_args;

/* y = x^T */
typedef struct transpose_args {
    view x, y;
} transpose_args;

/* For each column of a square matrix, its norm and that of its difference from the adjoint's. */
typedef struct asymmetry_args {
    view matrix;
    double *norms;
    int64_t square; /* otherwise only the first norm is made */
} asymmetry_args;

#ifdef RITZ_BUILD
#include "runtime/element.h"

RITZ_INLINE void add_strip_products(const scalar *const *row, pack x, int64_t i, tally *sums)
{
    UNROLL
    for (int r = 0; r < STRIP_ROWS; r++) add_dot(&sums[r * PARTS], conjugate(load(row[r], i)), x);
}

RITZ_INLINE bool dense_strip(const strip_args *a, int64_t group, span cols, tally *sums)
{
    const int64_t j = (uint32_t)group % (uint32_t)a->columns;
    if (a->finished && a->finished[j]) return false;
    const strip s = a->strips[(uint32_t)group / (uint32_t)a->columns];
    const scalar *x = column(a->in, j) + s.first_col, *row[STRIP_ROWS];
    UNROLL
    for (int r = 0; r < STRIP_ROWS; r++) row[r] = column(s.rows, r < s.height ? r : 0);

    /* The launch is as wide as the widest strip. Rows are padded with zeros to whole packs, but x is not. */
    const int64_t end = cols.end < s.width ? cols.end : s.width;
    int64_t i = cols.first;
    for (; i + LANES <= end; i += cols.step) add_strip_products(row, load(x, i), i, sums);
    if (LANES > 1 && i < end) {
        pack rest = zero();
        for (int l = 0; i + l < end; l++) set_scalar(&rest, l, x[i + l]);
        add_strip_products(row, rest, i, sums);
    }
    return true;
}

RITZ_INLINE void dense_strip_finish(const strip_args *a, int64_t group, const double *sums)
{
    const strip *s = &a->strips[(uint32_t)group / (uint32_t)a->columns];
    scalar *y = column(a->out, (uint32_t)group % (uint32_t)a->columns) + s->first_row;
    const int64_t height = s->height;
    UNROLL
    for (int r = 0; r < STRIP_ROWS; r++)
        if (r < height) y[r] = to_scalar(dot_from(&sums[r * PARTS]).re, dot_from(&sums[r * PARTS]).im);
}
SUMMING_KERNEL(dense_strip, strip_args, 1, STRIP_ROWS *PARTS);

/* Entries i.. of row j */
RITZ_INLINE pack load_row(view matrix, int64_t j, int64_t i)
{
    pack x = zero();
    UNROLL
    for (int l = 0; l < LANES; l++) set_scalar(&x, l, column(matrix, i + l)[j]);
    return x;
}

RITZ_INLINE bool dense_transpose(const transpose_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    FOR_EACH(i, rows) store(column(a->y, j), i, load_row(a->x, j, i));
    return true;
}
KERNEL(dense_transpose, transpose_args, 1);

RITZ_INLINE bool dense_asymmetry(const asymmetry_args *a, int64_t j, span rows, tally *sums)
{
    FOR_EACH(i, rows) {
        const pack x = load(column(a->matrix, j), i);
        add_norm(sums, x);
        if (a->square) add_norm(sums + NORM_SUMS, sub(x, conjugate(load_row(a->matrix, j, i))));
    }
    return true;
}

RITZ_INLINE void dense_asymmetry_finish(const asymmetry_args *a, int64_t j, const double *sums)
{
    a->norms[2 * j] = norm_from(sums);
    a->norms[2 * j + 1] = norm_from(sums + NORM_SUMS);
}
SUMMING_KERNEL(dense_asymmetry, asymmetry_args, 1, 2 * NORM_SUMS);

#endif
#endif

/* Dense matrices. In one stored by rows, an entry of a product is a sum along contiguous memory. One stored by columns
 * is cut into panels, whose products are added up afterwards. */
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

/* One group for each panel and each column of the input. Its product is that column of partial. */
typedef struct panel_args {
    view matrix, in, partial;
    int64_t cols, width, panels;
} panel_args;

/* y = x^T, or y = conj(x) */
typedef struct transpose_args {
    view x, y;
} transpose_args;

/* For each row of a matrix, its norm and that of its difference from the adjoint's. */
typedef struct asymmetry_args {
    view stored;
    int64_t by_rows;
    double *norms;
    int64_t compares; /* otherwise only the first norm is made */
} asymmetry_args;

#ifdef RITZ_BUILD
#include "runtime/element.h"

/* Entries i.. of v, with zeros from end on. */
RITZ_INLINE pack load_rest(const scalar *v, int64_t i, int64_t end)
{
    pack rest = zero();
    for (int l = 0; i + l < end; l++) set_scalar(&rest, l, v[i + l]);
    return rest;
}

RITZ_INLINE void add_strip_products(const scalar *const *row, const scalar *x, int64_t i, int64_t end, bool whole,
                                    tally *sums)
{
    const pack operand = whole ? load(x, i) : load_rest(x, i, end);
    UNROLL
    for (int r = 0; r < STRIP_ROWS; r++)
        add_dot(&sums[r * PARTS], conjugate(whole ? load(row[r], i) : load_rest(row[r], i, end)), operand);
}

RITZ_INLINE bool dense_strip(const strip_args *a, int64_t group, span cols, tally *sums)
{
    const int64_t j = (uint32_t)group % (uint32_t)a->columns;
    if (a->finished && a->finished[j]) return false;
    const strip s = a->strips[(uint32_t)group / (uint32_t)a->columns];
    const scalar *x = column(a->in, j) + s.first_col, *row[STRIP_ROWS];
    UNROLL
    for (int r = 0; r < STRIP_ROWS; r++) row[r] = column(s.rows, r < s.height ? r : 0);

    /* The launch is as wide as the widest strip. */
    const int64_t end = cols.end < s.width ? cols.end : s.width;
    int64_t i = cols.first;
    for (; i + LANES <= end; i += cols.step) add_strip_products(row, x, i, end, true, sums);
    if (LANES > 1 && i < end) add_strip_products(row, x, i, end, false, sums);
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

/* A sweep down the rows takes a few columns, so that the CPU follows few streams and a GPU has loads in flight. */
RITZ_INLINE bool dense_panel(const panel_args *a, int64_t group, span rows, tally *sums)
{
    (void)sums;
    enum { SWEEP = 8 };
    const int64_t j = group / a->panels, first = group % a->panels * a->width;
    const int64_t end = first + a->width < a->cols ? first + a->width : a->cols;
    scalar *y = column(a->partial, group);
    for (int64_t k = first; k < end; k += SWEEP) {
        scalar x[SWEEP];
        UNROLL
        for (int u = 0; u < SWEEP; u++) x[u] = k + u < end ? column(a->in, j)[k + u] : to_scalar(0, 0);
        FOR_EACH(i, rows) {
            pack sum = zero();
            UNROLL
            for (int u = 0; u < SWEEP; u++)
                sum = mad(spread(x[u]), load(column(a->matrix, k + u < end ? k + u : k), i), sum);
            store(y, i, k == first ? sum : add(sum, load(y, i)));
        }
    }
    return true;
}
KERNEL(dense_panel, panel_args, 1);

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

#if PARTS == 2
RITZ_INLINE bool dense_conjugate(const transpose_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    FOR_EACH(i, rows) store(column(a->y, j), i, conjugate(load(column(a->x, j), i)));
    return true;
}
KERNEL(dense_conjugate, transpose_args, 1);
#endif

RITZ_INLINE pack load_along(view stored, bool contiguous, int64_t j, int64_t i)
{
    return contiguous ? load(column(stored, j), i) : load_row(stored, j, i);
}

RITZ_INLINE bool dense_asymmetry(const asymmetry_args *a, int64_t j, span rows, tally *sums)
{
    FOR_EACH(i, rows) {
        const pack x = load_along(a->stored, a->by_rows, j, i);
        add_norm(sums, x);
        if (a->compares) add_norm(sums + NORM_SUMS, sub(x, conjugate(load_along(a->stored, !a->by_rows, j, i))));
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

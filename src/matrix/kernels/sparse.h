/* The sparse product.
 *
 * Rows are stored in slices, entry k of all a slice's rows side by side, so that lanes read contiguous memory: the
 * SELL format of Kreutzer, Hager, Wellein, Fehske and Bishop (2014). Where a slice's entries lie on a few diagonals it
 * is banded: it keeps one offset for each diagonal and no columns, and reads x without gathering. */
#ifndef MATRIX_KERNELS_SPARSE_H
#define MATRIX_KERNELS_SPARSE_H

#include "linalg/kernels/epilogue.h"

enum { CPU_SLICE_HEIGHT = 16, GPU_SLICE_HEIGHT = 32 };

/* Values are stored in the narrowest of these that holds them all exactly. */
typedef enum value_kind { FLOAT_VALUES, REAL_VALUES, COMPLEX_VALUES } value_kind;

typedef struct __attribute__((aligned(16))) slice {
    int64_t values; /* where they start */
    uint64_t shape; /* where the indices start << 9 | width << 1 | banded */
} slice;

/* out[target[i]] = (row i of the slices) in + the sum of carried[carry_start[i]], ... up to carry_start[i + 1]. */
typedef struct sparse_level {
    int64_t rows;
    const slice *slices; /* or NULL */
    const void *values, *indices;
    int64_t kind, wide_indices;
    const int64_t *carry_start; /* or NULL */
    const int64_t *target;      /* or NULL, for i itself */
} sparse_level;

typedef struct sparse_args {
    sparse_level level;
    view in, carried, out;
    int64_t columns;
    epilogue then;
} sparse_args;

#ifdef RITZ_BUILD

enum {
    HEIGHT = ON_GPU ? GPU_SLICE_HEIGHT : CPU_SLICE_HEIGHT,
    WIDE_GROUP = 4, /* columns that share one read of an entry from registers; more share it through the cache */
    LOADS_IN_FLIGHT = ON_GPU ? 8 / PARTS : 1 /* a GPU does not look ahead, so it is handed its loads in batches */
};

RITZ_INLINE int64_t index_at(const sparse_level *m, bool wide, int64_t at)
{
    return wide ? ((const int64_t *)m->indices)[at] : ((const int32_t *)m->indices)[at];
}

/* The entries of x that entry k of rows i.. multiplies. */
RITZ_INLINE pack operands(const sparse_level *m, bool wide, bool banded, int64_t indices, int k, const scalar *x,
                          int64_t i)
{
    if (banded) return load(x + i, index_at(m, wide, indices + k));
    pack gathered = zero();
    UNROLL
    for (int l = 0; l < LANES; l++)
        set_scalar(&gathered, l, x[index_at(m, wide, indices + (int64_t)k * HEIGHT + (i & (HEIGHT - 1)) + l)]);
    return gathered;
}

RITZ_INLINE pack values_at(const sparse_level *m, int64_t kind, int64_t at)
{
    if (PARTS == 2 && kind == COMPLEX_VALUES) return load((const scalar *)m->values, at);
    return from_lanes(kind == FLOAT_VALUES ? load_floats((const float *)m->values + at)
                                           : load_lanes((const real *)m->values + at));
}

/* All of kind, wide, banded and count are constants where this is inlined. */
RITZ_INLINE void add_slice(const sparse_level *m, slice s, int64_t kind, bool wide, bool banded, int count,
                           const scalar *const *x, int64_t i, pack *y)
{
    const int width = (int)(s.shape >> 1 & 255), batch = LOADS_IN_FLIGHT > count ? LOADS_IN_FLIGHT / count : 1;
    const int64_t indices = (int64_t)(s.shape >> 9), values = s.values + (i & (HEIGHT - 1));
    for (int first = 0; first < width; first += batch) {
        pack a[LOADS_IN_FLIGHT], b[LOADS_IN_FLIGHT][WIDE_GROUP];
        UNROLL
        for (int u = 0; u < batch; u++) {
            const int k = first + u < width ? first + u : first; /* a repeat hits the cache, and costs no branch */
            a[u] = values_at(m, kind, values + (int64_t)k * HEIGHT);
            UNROLL
            for (int c = 0; c < count; c++) b[u][c] = operands(m, wide, banded, indices, k, x[c], i);
        }
        UNROLL
        for (int u = 0; u < batch; u++) {
            UNROLL
            for (int c = 0; c < count; c++)
                if (first + u < width)
                    y[c] =
                        kind == COMPLEX_VALUES ? mad(a[u], b[u][c], y[c]) : mad_lanes(real_part(a[u]), b[u][c], y[c]);
        }
    }
}

RITZ_INLINE pack carried_sums(const sparse_args *a, int64_t j, int64_t i)
{
    const scalar *carried = column(a->carried, j);
    const int64_t *start = a->level.carry_start + i;
    pack sums = zero();
    for (int l = 0; l < LANES && start[l] < start[LANES]; l++) {
        ritz_complex sum = {0, 0};
        for (int64_t p = start[l]; p < start[l + 1]; p++) {
            sum.re += from_scalar(carried[p]).re;
            sum.im += from_scalar(carried[p]).im;
        }
        set_scalar(&sums, l, to_scalar(sum.re, sum.im));
    }
    return sums;
}

RITZ_INLINE bool is_live(const sparse_args *a, int64_t j)
{
    return j < a->columns && !is_finished(&a->then, j);
}

/* even says that the level has slices, and neither carries nor targets. */
RITZ_INLINE void multiply_rows(const sparse_args *a, int64_t kind, bool wide, bool even, int count, int64_t first,
                               const bool *live, span rows, tally *sums)
{
    const sparse_level *m = &a->level;
    const scalar *x[WIDE_GROUP]; /* a short group repeats its first column */
    UNROLL
    for (int c = 0; c < count; c++) x[c] = column(a->in, first + c < a->columns ? first + c : first);

    FOR_EACH(i, rows) {
        pack y[WIDE_GROUP] = {zero(), zero(), zero(), zero()};
        if (even || m->slices) {
            const slice s = m->slices[(uint64_t)i / HEIGHT];
            if (s.shape & 1)
                add_slice(m, s, kind, wide, true, count, x, i, y);
            else
                add_slice(m, s, kind, wide, false, count, x, i, y);
        }
        UNROLL
        for (int c = 0; c < count; c++) {
            if (!live[c]) continue;
            if (!even && m->carry_start) y[c] = add(y[c], carried_sums(a, first + c, i));
            if (!even && m->target) {
                for (int l = 0; l < LANES; l++) column(a->out, first + c)[m->target[i + l]] = scalar_at(y[c], l);
                continue;
            }
            const pack input = sums ? load(x[c], i) : zero();
            const pack result = conclude(&a->then, a->out, first + c, i, y[c]);
            if (sums) add_dot(&sums[c * PARTS], input, result);
        }
    }
}

/* Picks, once for all rows, a loop compiled for the level's storage. */
RITZ_INLINE bool multiply_group(const sparse_args *a, int count, int64_t group, span rows, tally *sums)
{
    const sparse_level *m = &a->level;
    const int64_t first = group * count;
    bool live[WIDE_GROUP], any = false;
    UNROLL
    for (int c = 0; c < count; c++) any |= live[c] = is_live(a, first + c);
    if (!any) return false;

    if (m->wide_indices)
        multiply_rows(a, m->kind, true, false, count, first, live, rows, sums);
    else if (m->carry_start || m->target)
        multiply_rows(a, m->kind, false, false, count, first, live, rows, sums);
    else if (PARTS == 2 && m->kind == COMPLEX_VALUES)
        multiply_rows(a, COMPLEX_VALUES, false, true, count, first, live, rows, sums);
    else if (REAL_BYTES == 8 && m->kind == REAL_VALUES)
        multiply_rows(a, REAL_VALUES, false, true, count, first, live, rows, sums);
    else
        multiply_rows(a, FLOAT_VALUES, false, true, count, first, live, rows, sums);
    return true;
}

RITZ_INLINE bool sparse_narrow(const sparse_args *a, int64_t group, span rows, tally *sums)
{
    (void)sums;
    return multiply_group(a, 1, group, rows, NULL);
}
KERNEL(sparse_narrow, sparse_args, 1);

RITZ_INLINE bool sparse_wide(const sparse_args *a, int64_t group, span rows, tally *sums)
{
    (void)sums;
    return multiply_group(a, WIDE_GROUP, group, rows, NULL);
}
KERNEL(sparse_wide, sparse_args, WIDE_GROUP);

RITZ_INLINE bool sparse_narrow_dot(const sparse_args *a, int64_t group, span rows, tally *sums)
{
    return multiply_group(a, 1, group, rows, sums);
}

RITZ_INLINE void sparse_narrow_dot_finish(const sparse_args *a, int64_t group, const double *sums)
{
    a->then.dots[group] = dot_from(sums);
}
SUMMING_KERNEL(sparse_narrow_dot, sparse_args, 1, PARTS);

RITZ_INLINE bool sparse_wide_dot(const sparse_args *a, int64_t group, span rows, tally *sums)
{
    return multiply_group(a, WIDE_GROUP, group, rows, sums);
}

RITZ_INLINE void sparse_wide_dot_finish(const sparse_args *a, int64_t group, const double *sums)
{
    UNROLL
    for (int c = 0; c < WIDE_GROUP; c++)
        if (is_live(a, group * WIDE_GROUP + c)) a->then.dots[group * WIDE_GROUP + c] = dot_from(&sums[c * PARTS]);
}
SUMMING_KERNEL(sparse_wide_dot, sparse_args, WIDE_GROUP, WIDE_GROUP *PARTS);

#endif
#endif

/* The sparse product.
 *
 * Rows are stored in slices, entry k of all a slice's rows side by side, so that lanes read contiguous memory: the
 * SELL format of Kreutzer, Hager, Wellein, Fehske and Bishop (2014). Where a slice's entries lie on a few diagonals it
 * is banded: it keeps one offset for each diagonal and no columns, and reads x without gathering. */
#ifndef MATRIX_KERNELS_SPARSE_H
#define MATRIX_KERNELS_SPARSE_H

#include "matrix/kernels/csr_arrays.h"
#include "matrix/kernels/operands.h"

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
    sparse_operands v;
} sparse_args;

#ifdef RITZ_BUILD

enum { HEIGHT = ON_GPU ? GPU_SLICE_HEIGHT : CPU_SLICE_HEIGHT };

/* Whatever the loop over rows is compiled for. */
typedef struct KERNEL_SYMBOL(variant) {
    int64_t kind;
    int count; /* columns */
    bool wide_indices;
    bool plain; /* the level has slices, and no carries, targets or woven input */
} variant;

/* For each column, what entry k of rows i.. multiplies. */
RITZ_INLINE void load_operands(const sparse_level *m, variant v, bool banded, int64_t indices, int k, const inputs *in,
                               int64_t i, pack *operands)
{
    UNROLL
    for (int c = 0; c < WIDE_GROUP; c++)
        operands[c] =
            banded && c < v.count ? load(in->x[c] + i, read_index(m->indices, v.wide_indices, indices + k)) : zero();
    if (banded) return;
    UNROLL
    for (int l = 0; l < LANES; l++) {
        const int64_t col =
            read_index(m->indices, v.wide_indices, indices + (int64_t)k * HEIGHT + (i & (HEIGHT - 1)) + l);
        if (!v.plain && v.count > 1 && in->woven) {
            const woven_row row = in->woven[col];
            UNROLL
            for (int c = 0; c < v.count; c++) set_scalar(&operands[c], l, row.of[c]);
        } else {
            UNROLL
            for (int c = 0; c < v.count; c++) set_scalar(&operands[c], l, in->x[c][col]);
        }
    }
}

RITZ_INLINE pack values_at(const sparse_level *m, int64_t kind, int64_t at)
{
    if (PARTS == 2 && kind == COMPLEX_VALUES) return load((const scalar *)m->values, at);
    return from_lanes(kind == FLOAT_VALUES ? load_floats((const float *)m->values + at)
                                           : load_lanes((const real *)m->values + at));
}

RITZ_INLINE void add_slice(const sparse_level *m, slice s, variant v, bool banded, const inputs *in, int64_t i, pack *y)
{
    const int width = (int)(s.shape >> 1 & 255), batch = LOADS_IN_FLIGHT > v.count ? LOADS_IN_FLIGHT / v.count : 1;
    const int64_t indices = (int64_t)(s.shape >> 9), values = s.values + (i & (HEIGHT - 1));
    for (int first = 0; first < width; first += batch) {
        pack a[LOADS_IN_FLIGHT], b[LOADS_IN_FLIGHT][WIDE_GROUP];
        UNROLL
        for (int u = 0; u < batch; u++) {
            const int k = first + u < width ? first + u : first; /* a repeat hits the cache, and costs no branch */
            a[u] = values_at(m, v.kind, values + (int64_t)k * HEIGHT);
            load_operands(m, v, banded, indices, k, in, i, b[u]);
        }
        UNROLL
        for (int u = 0; u < batch; u++) {
            UNROLL
            for (int c = 0; c < v.count; c++)
                if (first + u < width)
                    y[c] = PARTS == 2 && v.kind == COMPLEX_VALUES ? mad(a[u], b[u][c], y[c])
                                                                  : mad_lanes(real_part(a[u]), b[u][c], y[c]);
        }
    }
}

RITZ_INLINE pack carried_sums(const sparse_args *a, int64_t j, int64_t i)
{
    const scalar *carried = column(a->v.carried, j);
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

RITZ_INLINE void multiply_rows(const sparse_args *a, variant v, int64_t group, const bool *live, span rows, tally *sums)
{
    const sparse_level *m = &a->level;
    const int64_t first = group * v.count;
    const inputs in = inputs_of(&a->v, v.count, group);

    /* All a row's loads wait for its slice, so a GPU thread with registers to spare asks for the next one early. */
    const bool ahead = ON_GPU && v.plain && v.count == 1;
    slice next = {0, 0};
    if (ahead && rows.first < rows.end) next = m->slices[(uint64_t)rows.first / HEIGHT];
    FOR_EACH(i, rows) {
        pack y[WIDE_GROUP] = {zero(), zero(), zero(), zero()};
        if (v.plain || m->slices) {
            const slice s = ahead ? next : m->slices[(uint64_t)i / HEIGHT];
            if (ahead && i + rows.step < rows.end) next = m->slices[(uint64_t)(i + rows.step) / HEIGHT];
            if (s.shape & 1)
                add_slice(m, s, v, true, &in, i, y);
            else
                add_slice(m, s, v, false, &in, i, y);
        }
        pack input[WIDE_GROUP]; /* loaded before the first store, which could alias them */
        UNROLL
        for (int c = 0; c < v.count; c++) input[c] = sums ? load(in.x[c], i) : zero();
        UNROLL
        for (int c = 0; c < v.count; c++) {
            if (!live[c]) continue;
            if (!v.plain && m->carry_start) y[c] = add(y[c], carried_sums(a, first + c, i));
            if (!v.plain && m->target) {
                for (int l = 0; l < LANES; l++) column(a->v.out, first + c)[m->target[i + l]] = scalar_at(y[c], l);
                continue;
            }
            const pack result = conclude(&a->v.then, a->v.out, first + c, i, y[c]);
            if (sums) add_dot(&sums[c * PARTS], input[c], result);
        }
    }
}

RITZ_INLINE variant variant_of(int64_t kind, int count, bool wide_indices, bool plain)
{
    const variant v = {kind, count, wide_indices, plain};
    return v;
}

/* Picks, once for all rows, a loop compiled for the level's storage. */
RITZ_INLINE bool multiply_group(const sparse_args *a, int count, int64_t group, span rows, tally *sums)
{
    const sparse_level *m = &a->level;
    bool live[WIDE_GROUP];
    if (!find_live(&a->v, count, group, live)) return false;

    if (m->wide_indices)
        multiply_rows(a, variant_of(m->kind, count, true, false), group, live, rows, sums);
    else if (m->carry_start || m->target || a->v.woven.data)
        multiply_rows(a, variant_of(m->kind, count, false, false), group, live, rows, sums);
    else if (PARTS == 2 && m->kind == COMPLEX_VALUES)
        multiply_rows(a, variant_of(COMPLEX_VALUES, count, false, true), group, live, rows, sums);
    else if (REAL_BYTES == 8 && m->kind == REAL_VALUES)
        multiply_rows(a, variant_of(REAL_VALUES, count, false, true), group, live, rows, sums);
    else
        multiply_rows(a, variant_of(FLOAT_VALUES, count, false, true), group, live, rows, sums);
    return true;
}

RITZ_INLINE bool sparse_weave(const sparse_operands *a, int64_t group, span rows, tally *sums)
{
    (void)sums;
    const int64_t first = group * WIDE_GROUP;
    FOR_EACH(i, rows) {
        for (int l = 0; l < LANES; l++) {
            woven_row row;
            UNROLL
            for (int c = 0; c < WIDE_GROUP; c++)
                row.of[c] = column(a->in, first + c < a->columns ? first + c : first)[i + l];
            ((woven_row *)column(a->woven, group))[i + l] = row;
        }
    }
    return true;
}
KERNEL(sparse_weave, sparse_operands, WIDE_GROUP);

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
    deliver_dots(&a->v, 1, group, sums);
}
SUMMING_KERNEL(sparse_narrow_dot, sparse_args, 1, PARTS);

RITZ_INLINE bool sparse_wide_dot(const sparse_args *a, int64_t group, span rows, tally *sums)
{
    return multiply_group(a, WIDE_GROUP, group, rows, sums);
}

RITZ_INLINE void sparse_wide_dot_finish(const sparse_args *a, int64_t group, const double *sums)
{
    deliver_dots(&a->v, WIDE_GROUP, group, sums);
}
SUMMING_KERNEL(sparse_wide_dot, sparse_args, WIDE_GROUP, WIDE_GROUP *PARTS);

#endif
#endif

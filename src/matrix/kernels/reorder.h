/* Into another order of the rows, and back. Both walk the caller's order, so its vectors are read and written whole. */
#ifndef MATRIX_KERNELS_REORDER_H
#define MATRIX_KERNELS_REORDER_H

#include "linalg/kernels/epilogue.h"

typedef struct reorder_args {
    view in, reordered, out;
    const int32_t *place; /* of each row in reordered */
    view scales;          /* or none; one column, in the caller's order */
    epilogue then;
} reorder_args;

#ifdef RITZ_BUILD

/* reordered[place[i]] = scales[i] in[i] */
RITZ_INLINE bool reorder_in(const reorder_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    if (is_finished(&a->then, j)) return false;
    scalar *y = column(a->reordered, j);
    FOR_EACH(i, rows) {
        pack x = load(column(a->in, j), i);
        if (a->scales.data) x = mul(load(column(a->scales, 0), i), x);
        UNROLL
        for (int l = 0; l < LANES; l++) y[a->place[i + l]] = scalar_at(x, l);
    }
    return true;
}
KERNEL(reorder_in, reorder_args, 1);

/* Concludes with conj(scales[i]) reordered[place[i]], the adjoint of the above. */
RITZ_INLINE bool restore_order(const reorder_args *a, int64_t j, span rows, tally *sums)
{
    if (is_finished(&a->then, j)) return false;
    const scalar *y = column(a->reordered, j);
    FOR_EACH(i, rows) {
        pack x = zero();
        UNROLL
        for (int l = 0; l < LANES; l++) set_scalar(&x, l, y[a->place[i + l]]);
        if (a->scales.data) x = mul(conjugate(load(column(a->scales, 0), i)), x);
        const pack input = sums ? load(column(a->in, j), i) : zero();
        const pack result = conclude(&a->then, a->out, j, i, x);
        if (sums) add_dot(sums, input, result);
    }
    return true;
}

RITZ_INLINE bool reorder_out(const reorder_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    return restore_order(a, j, rows, NULL);
}
KERNEL(reorder_out, reorder_args, 1);

RITZ_INLINE bool reorder_out_dot(const reorder_args *a, int64_t j, span rows, tally *sums)
{
    return restore_order(a, j, rows, sums);
}

RITZ_INLINE void reorder_out_dot_finish(const reorder_args *a, int64_t j, const double *sums)
{
    a->then.dots[j] = dot_from(sums);
}
SUMMING_KERNEL(reorder_out_dot, reorder_args, 1, PARTS);

#endif
#endif

/* The vectors of a sparse product, however its matrix is stored. */
#ifndef MATRIX_KERNELS_OPERANDS_H
#define MATRIX_KERNELS_OPERANDS_H

#include "linalg/kernels/epilogue.h"

/* Columns that share one read of an entry from registers; more share it through the cache. */
enum { WIDE_GROUP = 4 };

typedef struct sparse_operands {
    view in, out;
    view carried; /* sums over the pieces of long rows, from the launch before */
    view woven;   /* or none: the input again, each group's rows side by side, so that one gather serves a group */
    int64_t columns;
    epilogue then;
} sparse_operands;

#ifdef RITZ_BUILD

/* A GPU does not look ahead, so it is handed its loads in batches. */
enum { LOADS_IN_FLIGHT = ON_GPU ? 8 / PARTS : 1 };

typedef struct __attribute__((aligned(ON_GPU ? 16 : REAL_BYTES))) KERNEL_SYMBOL(woven_row) {
    scalar of[WIDE_GROUP];
} woven_row;

typedef struct KERNEL_SYMBOL(inputs) {
    const scalar *x[WIDE_GROUP];
    const woven_row *woven;
} inputs;

/* Of a group of count columns. A short group repeats its first column. */
RITZ_INLINE inputs inputs_of(const sparse_operands *v, int count, int64_t group)
{
    const int64_t first = group * count;
    inputs in;
    in.woven = v->woven.data ? (const woven_row *)column(v->woven, group) : NULL;
    UNROLL
    for (int c = 0; c < count; c++) in.x[c] = column(v->in, first + c < v->columns ? first + c : first);
    return in;
}

RITZ_INLINE bool is_live(const sparse_operands *v, int64_t j)
{
    return j < v->columns && !is_finished(&v->then, j);
}

/* False if the whole group is finished. */
RITZ_INLINE bool find_live(const sparse_operands *v, int count, int64_t group, bool *live)
{
    bool any = false;
    UNROLL
    for (int c = 0; c < count; c++) any |= live[c] = is_live(v, group * count + c);
    return any;
}

RITZ_INLINE void deliver_dots(const sparse_operands *v, int count, int64_t group, const double *sums)
{
    UNROLL
    for (int c = 0; c < count; c++)
        if (count == 1 || is_live(v, group * count + c)) v->then.dots[group * count + c] = dot_from(&sums[c * PARTS]);
}

#endif
#endif

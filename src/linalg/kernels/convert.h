/* y = x, for real blocks: y in the kernel's precision, and x in the other. */
#ifndef LINALG_KERNELS_CONVERT_H
#define LINALG_KERNELS_CONVERT_H

#include "runtime/kernel.h"

typedef struct convert_args {
    view x, y;
} convert_args;

#ifdef RITZ_BUILD
#include "runtime/element.h"

#if REAL_BYTES == 8
typedef float other_real;
#else
typedef double other_real;
#endif

RITZ_INLINE bool block_convert(const convert_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    const other_real *x = (const other_real *)a->x.data + j * a->x.stride;
    FOR_EACH(i, rows) {
        real converted[LANES];
        UNROLL
        for (int l = 0; l < LANES; l++) converted[l] = (real)x[i + l];
        store(column(a->y, j), i, load(converted, 0));
    }
    return true;
}
KERNEL(block_convert, convert_args, 1);

#endif
#endif

/* The epilogue as passes of its own, for operators that do not fuse it. */
#ifndef LINALG_KERNELS_AFTER_PRODUCT_H
#define LINALG_KERNELS_AFTER_PRODUCT_H

#include "linalg/kernels/epilogue.h"

typedef struct epilogue_args {
    view in, product, out;
    epilogue then;
} epilogue_args;

#ifdef RITZ_BUILD

RITZ_INLINE bool epilogue_update(const epilogue_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    if (is_finished(&a->then, j)) return false;
    FOR_EACH(i, rows) conclude(&a->then, a->out, j, i, load(column(a->product, j), i));
    return true;
}
KERNEL(epilogue_update, epilogue_args, 1);

RITZ_INLINE bool epilogue_dot(const epilogue_args *a, int64_t j, span rows, tally *sums)
{
    if (is_finished(&a->then, j)) return false;
    FOR_EACH(i, rows) add_dot(sums, load(column(a->in, j), i), load(column(a->out, j), i));
    return true;
}

RITZ_INLINE void epilogue_dot_finish(const epilogue_args *a, int64_t j, const double *sums)
{
    a->then.dots[j] = dot_from(sums);
}
SUMMING_KERNEL(epilogue_dot, epilogue_args, 1, PARTS);

#endif
#endif

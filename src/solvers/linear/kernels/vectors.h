/* The vectors that a storage format leaves as they are. An operator's format (linalg/operator.h) puts its own functions
 * in place of these, and of those of element.h, and compiles the same kernels. */
#ifndef SOLVERS_LINEAR_KERNELS_VECTORS_H
#define SOLVERS_LINEAR_KERNELS_VECTORS_H

#include "solvers/linear/kernels/column.h"

/* A block of the caller's type, in a kernel of the iteration's. */
typedef struct exact_view {
    view block;
    int64_t is_double;
    int64_t layout; /* that of the storage format, if there is one */
} exact_view;

#ifdef RITZ_BUILD

/* For x, whose rounding errors would add up over a pass and be multiplied by the condition number. */
RITZ_INLINE pack load_unrounded(const scalar *v, int64_t i)
{
    return load(v, i);
}

RITZ_INLINE void store_unrounded(scalar *v, int64_t i, pack x)
{
    store(v, i, x);
}

enum { REALS_IN_A_PACK = PARTS * LANES };

typedef struct __attribute__((aligned(ON_GPU ? 8 * PARTS : 8))) KERNEL_SYMBOL(doubles) {
    double at[REALS_IN_A_PACK];
} pack_of_doubles;

RITZ_INLINE pack_of_doubles *doubles_at(const exact_view *e, int64_t j, int64_t i)
{
    return (pack_of_doubles *)((double *)e->block.data + PARTS * (j * e->block.stride + i));
}

/* Times two factors, whose product may overflow. */
RITZ_INLINE pack load_exact(const exact_view *e, int64_t j, int64_t i, double first, double second)
{
    if (!e->is_double) return divide(load(column(e->block, j), i), divisor_of(1 / second));
    const pack_of_doubles x = *doubles_at(e, j, i);
    scalar rounded[LANES];
    UNROLL
    for (int k = 0; k < REALS_IN_A_PACK; k++) ((real *)rounded)[k] = (real)(x.at[k] * first * second);
    return load(rounded, 0);
}

RITZ_INLINE void add_to_exact(const exact_view *e, int64_t j, int64_t i, double factor, pack x)
{
    if (!e->is_double) {
        store(column(e->block, j), i, mad_real((real)factor, x, load(column(e->block, j), i)));
        return;
    }
    pack_of_doubles sum = *doubles_at(e, j, i);
    scalar term[LANES];
    store(term, 0, x);
    UNROLL
    for (int k = 0; k < REALS_IN_A_PACK; k++) sum.at[k] += factor * ((const real *)term)[k];
    *doubles_at(e, j, i) = sum;
}

#endif
#endif

/* The solvers' own kernels, for spinors in 16 bits. A spinor has one scale, so here a row is a whole spinor, and a pack
 * has 12 components. */
#ifndef LATTICE_KERNELS_FIXED16_SOLVERS_H
#define LATTICE_KERNELS_FIXED16_SOLVERS_H

#include "lattice/kernels/fixed16.h"
#include "solvers/linear/kernels/vectors.h"

typedef struct spinor_pack {
    pack at[FIXED16_COMPONENTS];
} spinor_pack;

#define FOR_EACH_COMPONENT(c) \
    UNROLL                    \
    for (int c = 0; c < FIXED16_COMPONENTS; c++) /* NOLINT: c is a name */

/* The row of a component among vectors of ordinary numbers, whose tiles have this many sites. */
RITZ_INLINE int64_t row_of(int64_t spinor, int c, int64_t tile)
{
    const int64_t in_tile = spinor & (tile - 1);
    return (spinor - in_tile) * FIXED16_COMPONENTS + in_tile + c * tile;
}

RITZ_INLINE spinor_pack spinor_load(const scalar *v, int64_t i)
{
    spinor_pack x;
    read_fixed(spinors_at(v, (uint32_t)i), 0, x.at);
    return x;
}

RITZ_INLINE void spinor_store(scalar *v, int64_t i, spinor_pack x)
{
    write_fixed(spinors_at(v, (uint32_t)i), 0, x.at);
}

RITZ_INLINE spinor_pack spinor_load_unrounded(const scalar *v, int64_t i)
{
    spinor_pack x;
    FOR_EACH_COMPONENT(c) x.at[c] = load(v, row_of(i, c, FIXED16_TILE));
    return x;
}

RITZ_INLINE void spinor_store_unrounded(scalar *v, int64_t i, spinor_pack x)
{
    FOR_EACH_COMPONENT(c) store(v, row_of(i, c, FIXED16_TILE), x.at[c]);
}

RITZ_INLINE spinor_pack spinor_load_exact(const exact_view *e, int64_t j, int64_t i, double first, double second)
{
    spinor_pack x;
    FOR_EACH_COMPONENT(c) x.at[c] = load_exact(e, j, row_of(i, c, e->layout), first, second);
    return x;
}

RITZ_INLINE void spinor_add_to_exact(const exact_view *e, int64_t j, int64_t i, double factor, spinor_pack x)
{
    FOR_EACH_COMPONENT(c) add_to_exact(e, j, row_of(i, c, e->layout), factor, x.at[c]);
}

RITZ_INLINE spinor_pack spinor_of(ritz_complex z)
{
    spinor_pack x;
    FOR_EACH_COMPONENT(c) x.at[c] = spread_number(z);
    return x;
}

RITZ_INLINE spinor_pack spinor_zero(void)
{
    const ritz_complex z = {0, 0};
    return spinor_of(z);
}

RITZ_INLINE spinor_pack spinor_add(spinor_pack x, spinor_pack y)
{
    FOR_EACH_COMPONENT(c) x.at[c] = add(x.at[c], y.at[c]);
    return x;
}

RITZ_INLINE spinor_pack spinor_scale(real a, spinor_pack x)
{
    FOR_EACH_COMPONENT(c) x.at[c] = scale(a, x.at[c]);
    return x;
}

RITZ_INLINE spinor_pack spinor_mad_real(real a, spinor_pack x, spinor_pack y)
{
    FOR_EACH_COMPONENT(c) y.at[c] = mad_real(a, x.at[c], y.at[c]);
    return y;
}

RITZ_INLINE spinor_pack spinor_mad(spinor_pack a, spinor_pack x, spinor_pack y)
{
    FOR_EACH_COMPONENT(c) y.at[c] = mad(a.at[c], x.at[c], y.at[c]);
    return y;
}

/* The terms of one site are added in single precision, as in a stencil. */
RITZ_INLINE void spinor_add_dot(tally *sums, spinor_pack x, spinor_pack y)
{
    pack dot = zero();
    FOR_EACH_COMPONENT(c) dot = mad(conjugate(x.at[c]), y.at[c], dot);
    add_product(sums, dot.re, spread_lanes(1), 1);
    add_product(sums + 1, dot.im, spread_lanes(1), 1);
}

RITZ_INLINE void spinor_add_square(tally *sum, spinor_pack x)
{
    lanes square = spread_lanes(0);
    FOR_EACH_COMPONENT(c) square += x.at[c].re * x.at[c].re + x.at[c].im * x.at[c].im;
    add_product(sum, square, spread_lanes(1), 1);
}

#define pack spinor_pack
#define load spinor_load
#define store spinor_store
#define load_unrounded spinor_load_unrounded
#define store_unrounded spinor_store_unrounded
#define load_exact spinor_load_exact
#define add_to_exact spinor_add_to_exact
#define spread_number spinor_of
#define zero spinor_zero
#define add spinor_add
#define scale spinor_scale
#define mad_real spinor_mad_real
#define mad spinor_mad
#define mul(a, x) spinor_mad(a, x, spinor_zero())
#define add_dot spinor_add_dot
#define add_square spinor_add_square
#define BLOCKS_PER_MULTIPROCESSOR 2 /* a GPU's thread needs the registers of two */

#include "solvers/linear/kernels/bicgstab.h"
#include "solvers/linear/kernels/cg.h"
#include "solvers/linear/kernels/precisions.h"

#endif

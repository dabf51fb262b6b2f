/* Spinors in 16 bits: 24 integers and a float, the scale, for each site. Clark, Babich, Barros, Brower and Rebbi
 * (2010). Arithmetic is that of c64.
 *
 * The spinors of a column, of all its parities and slices, lie in tiles of 32. A tile is 12 runs of one component, with
 * both parts in one word, and a run of scales. An integer is stored plus 2^15, and under the exponent of 2^23 those
 * bits are a float: the integer plus BIAS. So no conversion is needed, which on a GPU would be slower than the stencil.
 */
#ifndef LATTICE_KERNELS_FIXED16_H
#define LATTICE_KERNELS_FIXED16_H

enum { FIXED16_COMPONENTS = 12, FIXED16_TILE = 32, WORDS_IN_A_TILE = (FIXED16_COMPONENTS + 1) * FIXED16_TILE };

#ifdef RITZ_FORMAT_FIXED16
#define RITZ_FORMAT_C64
#include "runtime/element.h"

#define BIAS (0x1p23F + 0x1p15F)

#if LANES == 1
typedef uint32_t words;
#else
typedef uint32_t words __attribute__((vector_size(sizeof(lanes))));
#endif

/* On a GPU, components lie in pairs, so that a thread moves 8 bytes at once. */
enum { WORD_GRAIN = ON_GPU ? 2 : 1 };

typedef struct __attribute__((packed, may_alias, aligned(4 * WORD_GRAIN))) word_grain {
    words at[WORD_GRAIN];
} word_grain;

/* Where a pack of spinors has its first component and its scales. */
typedef struct fixed_spinors {
    uint32_t *first;
    float *scales;
} fixed_spinors;

RITZ_INLINE fixed_spinors spinors_at(const void *column, uint32_t number)
{
    uint32_t *tile = (uint32_t *)column + (size_t)(number / FIXED16_TILE) * WORDS_IN_A_TILE;
    const size_t in_tile = number % FIXED16_TILE;
    const fixed_spinors s = {tile + in_tile * WORD_GRAIN, (float *)tile + (WORDS_IN_A_TILE - FIXED16_TILE) + in_tile};
    return s;
}

/* A turn of six exchanges the halves of the spinor. */
RITZ_INLINE word_grain *grain_at(fixed_spinors s, int c, int turn)
{
    const int half = FIXED16_COMPONENTS / 2;
    return (word_grain *)(s.first + (ptrdiff_t)(c < half ? turn : -turn) * FIXED16_TILE + (ptrdiff_t)c * FIXED16_TILE);
}

RITZ_INLINE words bits_of(lanes x)
{
    words w;
    memcpy(&w, &x, sizeof w);
    return w;
}

RITZ_INLINE lanes with_bits(words w)
{
    lanes x;
    memcpy(&x, &w, sizeof x);
    return x;
}

#if ON_GPU
RITZ_INLINE pack biased_from(words w)
{
    const words exponent = bits_of(0x1p23F);
    return from_parts(with_bits(__byte_perm(w, exponent, 0x7610)), with_bits(__byte_perm(w, exponent, 0x7632)));
}

RITZ_INLINE words word_from(pack biased)
{
    return __byte_perm(bits_of(biased.re), bits_of(biased.im), 0x5410);
}

RITZ_INLINE lanes larger_in_size(lanes positive, lanes x)
{
    return fmaxf(positive, fabsf(x));
}
#else
RITZ_INLINE pack biased_from(words w)
{
    const words exponent = bits_of(spread_lanes(0x1p23F));
    return from_parts(with_bits((w & 0xffff) | exponent), with_bits(w >> 16 | exponent));
}

RITZ_INLINE words word_from(pack biased)
{
    return (bits_of(biased.re) & 0xffff) | bits_of(biased.im) << 16;
}

/* Positive floats are ordered as their bits are. */
RITZ_INLINE lanes larger_in_size(lanes positive, lanes x)
{
    const words size = bits_of(x) & INT32_MAX, lead = bits_of(positive) - size;
    return with_bits(size + (lead & ((lead >> 31) - 1)));
}
#endif

/* Components [first, end), as integers plus BIAS. Returns their scale. */
RITZ_INLINE lanes read_biased(fixed_spinors s, int turn, int first, int end, pack *to)
{
    UNROLL
    for (int c = first; c < end; c += WORD_GRAIN) {
        const word_grain grain = *grain_at(s, c, turn);
        UNROLL
        for (int k = 0; k < WORD_GRAIN; k++) to[c + k] = biased_from(grain.at[k]);
    }
    return load_lanes(s.scales);
}

RITZ_INLINE void read_fixed(fixed_spinors s, int turn, pack *to)
{
    const lanes unit = read_biased(s, turn, 0, FIXED16_COMPONENTS, to);
    UNROLL
    for (int c = 0; c < FIXED16_COMPONENTS; c++) to[c] = from_parts((to[c].re - BIAS) * unit, (to[c].im - BIAS) * unit);
}

/* Adding BIAS rounds to the nearest integer. */
RITZ_INLINE void write_fixed(fixed_spinors s, int turn, const pack *from)
{
    const float greatest = INT16_MAX;
    lanes re = spread_lanes(greatest * FLT_MIN), im = re;
    UNROLL
    for (int c = 0; c < FIXED16_COMPONENTS; c++) {
        re = larger_in_size(re, from[c].re);
        im = larger_in_size(im, from[c].im);
    }
    const lanes unit = larger_in_size(re, im) * (1 / greatest), inverse = 1 / unit;
    UNROLL
    for (int c = 0; c < FIXED16_COMPONENTS; c += WORD_GRAIN) {
        word_grain grain;
        UNROLL
        for (int k = 0; k < WORD_GRAIN; k++)
            grain.at[k] = word_from(mad_lanes(inverse, from[c + k], spread(to_scalar(BIAS, BIAS))));
        *grain_at(s, c, turn) = grain;
    }
    store_lanes(s.scales, unit);
}

#endif
#endif

/* Where the sites of a lattice lie in memory.
 *
 * The sites of one parity are numbered in x, y, z, t order. For a CPU the lattice is first folded in two along each
 * axis whose half is even, and the images of a site are numbered together. They fill the lanes of a vector register, so
 * the neighbours of a pack are a pack too.
 *
 * A field of c components is cut into tiles of a warp or a register of sites, each holding c runs of one component. The
 * tile divides the number of sites, so there is no padding. */
#ifndef LATTICE_KERNELS_GEOMETRY_H
#define LATTICE_KERNELS_GEOMETRY_H

#include "runtime/kernel.h"

#ifdef __CUDACC__
#define GEOMETRIC static __host__ __device__ __forceinline__
#else
#define GEOMETRIC static inline
#endif

enum { AXES = 4, TIME = 3, COLOURS = 3, EVEN = 0, ODD = 1, BOTH_PARITIES = 2, GPU_TILE_BITS = 5, CPU_TILE_BITS = 4 };

typedef struct geometry {
    int32_t extent[AXES]; /* after folding */
    int32_t fold[AXES];   /* the bit of a site's number that is set in the upper half of this axis; or zero */
    int32_t image_bits, tile_bits;
    int64_t sites; /* of one parity */
} geometry;

/* A site, by its coordinates in the folded lattice and by which image it is. */
typedef struct place {
    int32_t at[AXES], image;
} place;

GEOMETRIC int32_t whole_extent(const geometry *g, int axis)
{
    return g->fold[axis] ? 2 * g->extent[axis] : g->extent[axis];
}

GEOMETRIC int32_t coordinate_of(const geometry *g, place p, int axis)
{
    return p.at[axis] + (p.image & g->fold[axis] ? g->extent[axis] : 0);
}

GEOMETRIC int parity_of(place p)
{
    return (p.at[0] + p.at[1] + p.at[2] + p.at[3]) & 1;
}

/* Its number among the sites of its parity. */
GEOMETRIC uint32_t site_of(const geometry *g, place p)
{
    const uint32_t row = ((uint32_t)p.at[3] * g->extent[2] + p.at[2]) * g->extent[1] + p.at[1];
    return (row * g->extent[0] + p.at[0]) / 2 << g->image_bits | p.image;
}

/* From the number of a site within its xy plane. */
GEOMETRIC place place_in_plane(const geometry *g, int parity, uint32_t xy, uint32_t z, uint32_t t, uint32_t image)
{
    const uint32_t half_row = (uint32_t)g->extent[0] / 2, y = xy / half_row;
    const uint32_t x = 2 * (xy - y * half_row) + ((y + z + t + parity) & 1);
    const place p = {{(int32_t)x, (int32_t)y, (int32_t)z, (int32_t)t}, (int32_t)image};
    return p;
}

GEOMETRIC place place_of(const geometry *g, int parity, uint32_t site)
{
    const uint32_t plane = (uint32_t)g->extent[0] / 2 * g->extent[1], folded = site >> g->image_bits;
    const uint32_t zt = folded / plane, depth = g->extent[2];
    return place_in_plane(g, parity, folded % plane, zt % depth, zt / depth, site & ((1U << g->image_bits) - 1));
}

/* The site numbered x + Lx (y + Ly (z + Lz t)), as in files and on the host; and back. */
GEOMETRIC place place_of_natural(const geometry *g, uint32_t natural)
{
    place p = {{0, 0, 0, 0}, 0};
    for (int axis = 0; axis < AXES; axis++) {
        const int32_t whole = (int32_t)(natural % whole_extent(g, axis));
        natural /= whole_extent(g, axis);
        p.at[axis] = whole < g->extent[axis] ? whole : whole - g->extent[axis];
        p.image |= whole < g->extent[axis] ? 0 : g->fold[axis];
    }
    return p;
}

GEOMETRIC uint32_t natural_of(const geometry *g, place p)
{
    uint32_t natural = 0;
    for (int axis = AXES - 1; axis >= 0; axis--) natural = natural * whole_extent(g, axis) + coordinate_of(g, p, axis);
    return natural;
}

/* One step forward if way is 1, or backward if it is -1. */
GEOMETRIC place moved(const geometry *g, place p, int axis, int way)
{
    const int32_t last = g->extent[axis] - 1;
    const bool wraps = p.at[axis] == (way > 0 ? last : 0);
    p.at[axis] = wraps ? last - p.at[axis] : p.at[axis] + way;
    p.image ^= wraps ? g->fold[axis] : 0;
    return p;
}

/* Whether that step goes round the whole lattice. */
GEOMETRIC bool goes_round(const geometry *g, place p, int axis, int way)
{
    return coordinate_of(g, p, axis) == (way > 0 ? whole_extent(g, axis) - 1 : 0);
}

/* Component c of a site is this scalar of a field on one parity, plus c times the tile. */
GEOMETRIC uint32_t offset_of(const geometry *g, uint32_t site, int components)
{
    const uint32_t in_tile = site & ((1U << g->tile_bits) - 1);
    return (site - in_tile) * components + in_tile;
}

GEOMETRIC int32_t tile_of(const geometry *g)
{
    return 1 << g->tile_bits;
}

#endif

/* A hop brings a colour vector from another site through one matrix, with a sign. */
#ifndef LATTICE_KERNELS_HOPS_H
#define LATTICE_KERNELS_HOPS_H

#include "lattice/kernels/links.h"

enum { MOST_HOPS = 16 };

/* What can change the sign, beside an odd coordinate, for which each axis has a bit. */
enum { GOING_ROUND_TIME = 1 << AXES, ALWAYS = 2 << AXES };

typedef struct colour_hop {
    uint32_t steps[AXES]; /* to the other site: forward, and less than once round */
    uint32_t mirrors;     /* a bit for each axis along which it first crosses to the other side of its 2^4 block */
    uint32_t negations;
    int32_t link;     /* AXES times the field of links, plus the axis */
    int32_t backward; /* through the adjoint of the other site's link, not through this site's */
    void *links[2];   /* set by the launch: for each parity that is written, what links_along gives */
} colour_hop;

typedef struct hop_list {
    link_field links[MOST_HOPS / AXES]; /* all with as many rows */
    int32_t count, within_parity;       /* the last few may come from the same parity */
    colour_hop at[MOST_HOPS];
} hop_list;

#ifdef RITZ_BUILD

/* Where a hop to p comes from, and whether it changes the sign. */
typedef struct KERNEL_SYMBOL(departure) {
    uint32_t site;
    bool is_negative;
} departure;

RITZ_INLINE departure departure_of(const geometry *g, const colour_hop *h, place p)
{
    uint32_t facts = ALWAYS;
    UNROLL
    for (int axis = 0; axis < AXES; axis++) facts |= (p.at[axis] & 1) << axis;
    if (h->mirrors) {
        UNROLL
        for (int axis = 0; axis < AXES; axis++) p.at[axis] ^= (int32_t)(h->mirrors >> axis & 1);
    }
    UNROLL
    for (int axis = 0; axis < AXES; axis++) {
        const uint32_t end = (ON_GPU ? p.at[axis] : coordinate_of(g, p, axis)) + h->steps[axis];
        const uint32_t beyond = end - (ON_GPU ? g->extent[axis] : whole_extent(g, axis));
        const int32_t wrapped = (int32_t)(beyond < end ? beyond : end);
        const bool is_folded = !ON_GPU && wrapped >= g->extent[axis];
        p.at[axis] = is_folded ? wrapped - g->extent[axis] : wrapped;
        p.image = ON_GPU ? 0 : is_folded ? p.image | g->fold[axis] : p.image & ~g->fold[axis];
        facts |= axis == TIME && beyond < end ? GOING_ROUND_TIME : 0;
    }
#ifdef __CUDACC__
    const departure d = {site_of(g, p), __popc(facts & h->negations) % 2 != 0};
#else
    const departure d = {site_of(g, p), __builtin_parity(facts & h->negations)};
#endif
    return d;
}

#endif
#endif

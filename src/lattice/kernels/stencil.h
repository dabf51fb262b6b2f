/* The frame of every stencil. A stencil kernel is two functions:
 *
 *     RITZ_INLINE void name_prepare(const name_args *a, const visit *v, name_state *s, link_room room)
 *     RITZ_INLINE void name_apply(const name_args *a, const name_state *s, link_room room, item which, lanes *sums)
 *
 * The first finds the neighbours of a pack of sites and stages their links, in shared memory or in the cache. The
 * second is then called for every slice of every column, so links are read once for them all. The arguments hold a
 * sweep named over. stencil_cpu.h and stencil_cuda.cuh have the loops, and the functions whose storage differs. */
#ifndef LATTICE_KERNELS_STENCIL_H
#define LATTICE_KERNELS_STENCIL_H

#include "lattice/kernels/links.h"

#include <ritz/block.h>

/* A block of fields. Steps are in bytes; that between parities is zero unless the launch covers both. */
typedef struct field_view {
    char *data;
    int64_t column_step, slice_step, parity_step;
} field_view;

/* The order of the visits. A brick is a run of sites in an xy plane, by depth planes; a GPU's block takes one, and
 * finds many of their neighbours in L1. A slab is runs x layers bricks, swept through all of time so that its slices
 * stay in L2. There are across slabs in a plane. */
typedef struct route {
    uint32_t run, depth, runs, layers, across, unused;
} route;

enum { SITES_IN_A_GPU_SUM = 32, SITES_IN_A_CPU_SUM = 512 };

typedef struct sweep {
    geometry g;
    route route;
    int32_t parity; /* of the sites written, or BOTH_PARITIES */
    int32_t columns, slices;
    int32_t block_sites;          /* on a GPU; a block has a multiple of this many threads, which share out the items */
    int32_t blocks, pass_columns; /* on a GPU, these blocks cover a parity, once for every so many columns */
    const int32_t *finished;
    /* For each column, slice and group of sites, this many sums: none, one, or the two parts of an inner product. */
    int64_t sum_count, groups;
    double *partials;
} sweep;

/* What becomes of a result v while it is in registers: out = scale factors[column] v + weight addend. One sum is
 * |out|^2, and two are dotted' out. */
typedef struct ending {
    ritz_complex scale, weight;
    const double *factors;          /* or NULL */
    field_view out, addend, dotted; /* addend may be none, or out itself */
} ending;

#ifdef RITZ_BUILD

typedef struct visit {
    place p; /* of the first lane */
    int parity;
    uint32_t site;
} visit;

typedef struct item {
    int32_t column, slice;
} item;

RITZ_INLINE uint32_t next_digit(uint32_t *number, uint32_t base)
{
    const uint32_t rest = *number / base, digit = *number - rest * base;
    *number = rest;
    return digit;
}

RITZ_INLINE visit visit_at(const sweep *s, int parity, uint32_t number)
{
    const geometry *g = &s->g;
    const route *r = &s->route;
    const uint32_t image = ON_GPU ? 0 : number & ((1U << g->image_bits) - 1);
    number >>= ON_GPU ? 0 : g->image_bits;
    const uint32_t in_run = next_digit(&number, r->run), in_depth = next_digit(&number, r->depth);
    const uint32_t run = next_digit(&number, r->runs), layer = next_digit(&number, r->layers);
    const uint32_t t = next_digit(&number, g->extent[TIME]), slab = next_digit(&number, r->across);
    const uint32_t xy = (slab * r->runs + run) * r->run + in_run,
                   z = (number * r->layers + layer) * r->depth + in_depth;
    visit v = {place_in_plane(g, parity, xy, z, t, image), parity, 0};
    v.site = site_of(g, v.p);
    return v;
}

RITZ_INLINE place reached(const geometry *g, place p, int axis, int distance)
{
    UNROLL
    for (int step = 0; step < (distance < 0 ? -distance : distance); step++)
        p = moved(g, p, axis, distance < 0 ? -1 : 1);
    return p;
}

/* The boundary's factor for each time that the steps go round the lattice. */
RITZ_INLINE real sign_of_path(const geometry *g, place p, int axis, int distance, real boundary)
{
    const int way = distance < 0 ? -1 : 1;
    real sign = 1;
    UNROLL
    for (int step = 0; step < way * distance; step++) {
        if (goes_round(g, p, axis, way)) sign *= boundary;
        p = moved(g, p, axis, way);
    }
    return sign;
}

RITZ_INLINE double *partial_at(const sweep *s, item which, int64_t group)
{
    return s->partials + (((int64_t)which.column * s->slices + which.slice) * s->groups + group) * s->sum_count;
}

#ifdef __CUDACC__
#include "lattice/kernels/stencil_cuda.cuh"
#else
#include "lattice/kernels/stencil_cpu.h"
#endif

#ifdef RITZ_FORMAT_FIXED16
#include "lattice/kernels/fixed16_sites.h"
#else
#include "lattice/kernels/site_storage.h"
#endif

RITZ_INLINE void add_site_sums(const sweep *s, const ending *e, const visit *v, item which, int components, int turn,
                               const pack *result, lanes *sums)
{
    if (s->sum_count == 1) {
        UNROLL
        for (int c = 0; c < components; c++) sums[0] += result[c].re * result[c].re + result[c].im * result[c].im;
    } else if (s->sum_count == 2) {
        pack other[MOST_COMPONENTS], dot = zero();
        read_site(&s->g, field_at(e->dotted, v->parity, which), v->site, components, turn, other);
        UNROLL
        for (int c = 0; c < components; c++) dot = mad(conjugate(other[c]), result[c], dot);
        sums[0] += dot.re;
        sums[1] += dot.im;
    }
}

/* Stores a result, and adds to the sums. Those of one site are in the precision of the fields. */
RITZ_INLINE void conclude_site(const sweep *s, const ending *e, const visit *v, item which, int components, int turn,
                               pack *result, lanes *sums)
{
    if (e->factors || e->scale.re != 1 || e->scale.im != 0) {
        const pack factor = scale(e->factors ? (real)e->factors[which.column] : 1, spread_number(e->scale));
        UNROLL
        for (int c = 0; c < components; c++) result[c] = mul(factor, result[c]);
    }
    if (e->addend.data) {
        pack addend[MOST_COMPONENTS];
        read_site(&s->g, field_at(e->addend, v->parity, which), v->site, components, turn, addend);
        UNROLL
        for (int c = 0; c < components; c++) result[c] = mad(spread_number(e->weight), addend[c], result[c]);
    }
    add_site_sums(s, e, v, which, components, turn, result, sums);
    write_site(&s->g, field_at(e->out, v->parity, which), v->site, components, turn, result);
}

#endif
#endif

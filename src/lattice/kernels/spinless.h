/* The stencil of every operator that leaves spin alone: site_weight x + hop_weight times a sum of hops.
 *
 * A hop brings a colour vector from another site through one matrix, with a sign. The staggered actions, the
 * Kähler-Dirac inverse, the covariant shift and the Laplacian differ only in their list of hops. */
#ifndef LATTICE_KERNELS_SPINLESS_H
#define LATTICE_KERNELS_SPINLESS_H

#include "lattice/kernels/stencil.h"

enum { MOST_HOPS = 16 };

/* Masks have a bit for each axis. */
typedef struct colour_hop {
    int8_t steps[AXES]; /* to the other site; each is shorter than the lattice */
    uint8_t mirrors;    /* the axes along which it first crosses to the other side of its 2^4 block */
    uint8_t phases;     /* the axes along which an odd coordinate changes the sign */
    uint8_t link;       /* AXES times the field of links, plus the axis */
    uint8_t flags;
} colour_hop;

enum {
    BACKWARD_HOP = 1, /* through the adjoint of the other site's link */
    NEGATIVE_HOP = 2,
    HOP_TO_SAME_PARITY = 4
};

typedef struct hop_list {
    link_field links[MOST_HOPS / AXES];
    int32_t count, antiperiodic;
    colour_hop at[MOST_HOPS];
} hop_list;

/* An item is one spin of one slice. */
typedef struct spinless_args {
    sweep over;
    hop_list hops;
    int64_t spin_bits;
    field_view in, x; /* x may be none */
    double hop_weight, site_weight;
    ending then;
} spinless_args;

/* Of a thread on a GPU that takes this many items at once. */
#define SPINLESS_REGISTERS(real_bytes, bundle) ((bundle) == 1 ? 16 * (real_bytes) : 128)

#ifdef RITZ_BUILD

/* Where a hop to p comes from, and its sign. */
typedef struct KERNEL_SYMBOL(departure) {
    uint32_t site;
    real sign;
} departure;

RITZ_INLINE departure departure_of(const geometry *g, const hop_list *hops, colour_hop h, place p)
{
    int32_t negations = h.flags & NEGATIVE_HOP ? 1 : 0;
    place from = {{0, 0, 0, 0}, 0};
    UNROLL
    for (int axis = 0; axis < AXES; axis++) {
        const int32_t L = ON_GPU ? g->extent[axis] : whole_extent(g, axis);
        const int32_t end =
            ((ON_GPU ? p.at[axis] : coordinate_of(g, p, axis)) ^ (h.mirrors >> axis & 1)) + h.steps[axis];
        const int32_t wrapped = end < 0 ? end + L : end >= L ? end - L : end;
        const bool is_folded = !ON_GPU && wrapped >= g->extent[axis];
        from.at[axis] = is_folded ? wrapped - g->extent[axis] : wrapped;
        from.image |= is_folded ? g->fold[axis] : 0;
        negations ^= (p.at[axis] & h.phases >> axis) ^ (axis == TIME && wrapped != end ? hops->antiperiodic : 0);
    }
    const departure d = {site_of(g, from), (real)(negations & 1 ? -1 : 1)};
    return d;
}

RITZ_INLINE int parity_across(colour_hop h, int parity)
{
    return h.flags & HOP_TO_SAME_PARITY ? parity : !parity;
}

RITZ_INLINE int parity_of_link(colour_hop h, int parity)
{
    return h.flags & BACKWARD_HOP ? !parity : parity;
}

/* One spin of a field is laid out as a field without spin, in which only every fourth tile is its own. So it has other
 * numbers for its sites, and its first tile follows those of the spins before it. */
RITZ_INLINE uint32_t site_among_spins(const spinless_args *a, uint32_t site)
{
    return offset_of(&a->over.g, site, 1 << a->spin_bits);
}

RITZ_INLINE uint32_t first_site_of_spin(const spinless_args *a, item which)
{
    return (uint32_t)(which.slice & ((1 << a->spin_bits) - 1)) << a->over.g.tile_bits;
}

RITZ_INLINE item slice_of(const spinless_args *a, item which)
{
    which.slice >>= a->spin_bits;
    return which;
}

RITZ_INLINE const char *colours_at(const spinless_args *a, field_view f, int parity, item which)
{
    return field_at(f, parity, slice_of(a, which)) + sizeof(scalar) * COLOURS * first_site_of_spin(a, which);
}

RITZ_INLINE void begin_colours(const spinless_args *a, const visit *v, item which, pack *sum)
{
    UNROLL
    for (int c = 0; c < COLOURS; c++) sum[c] = zero();
    if (a->x.data)
        read_site(&a->over.g, colours_at(a, a->x, v->parity, which), site_among_spins(a, v->site), COLOURS, 0, sum);
    UNROLL
    for (int c = 0; c < COLOURS; c++) sum[c] = scale((real)a->site_weight, sum[c]);
}

/* sum += weight u psi, or weight u' psi */
RITZ_INLINE void add_transported(const colour_matrix *u, bool adjoint, lanes weight, const pack *psi, pack *sum)
{
    UNROLL
    for (int c = 0; c < COLOURS; c++) sum[c] = mad_lanes(weight, transported(u, adjoint, psi, c), sum[c]);
}

RITZ_INLINE void conclude_colours(const spinless_args *a, visit v, item which, pack *sum, lanes *sums)
{
    v.site = site_among_spins(a, v.site) + first_site_of_spin(a, which);
    conclude_site(&a->over, &a->then, &v, slice_of(a, which), COLOURS, 0, sum, sums);
}

#ifdef __CUDACC__
#include "lattice/kernels/spinless_cuda.cuh"
#else
#include "lattice/kernels/spinless_cpu.h"
#endif

#endif
#endif

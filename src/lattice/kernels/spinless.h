/* The stencil of every operator that leaves spin alone: site_weight x + hop_weight times a sum of hops.
 * The staggered actions, the Kähler-Dirac inverse, the covariant shift and the Laplacian differ only in their list of
 * hops. */
#ifndef LATTICE_KERNELS_SPINLESS_H
#define LATTICE_KERNELS_SPINLESS_H

#include "lattice/kernels/hops.h"
#include "lattice/kernels/paths.h"
#include "lattice/kernels/stencil.h"

/* An item is one spin of one slice. */
typedef struct spinless_args {
    sweep over;
    hop_list hops;
    int64_t spin_bits;
    field_view in, x; /* x may be none */
    double hop_weight, site_weight;
    ending then;
} spinless_args;

/* The most columns that a thread on a GPU takes at once, and the registers that it then has. */
#define WIDEST_BUNDLE(real_bytes) (24 / (real_bytes))
#define SPINLESS_REGISTERS(real_bytes, width) \
    ((real_bytes) == 8 ? ((width) == 1 ? 96 : 168) : (width) == 1 ? 64 : (width) == 3 ? 96 : 128)

#ifdef RITZ_BUILD

RITZ_INLINE link_field links_of_hop(const spinless_args *a, const colour_hop *h, int parity)
{
    const link_field U = {h->links[parity], a->hops.links[0].rows};
    return U;
}

RITZ_INLINE real weight_of(const spinless_args *a, departure d)
{
    return d.is_negative ? -(real)a->hop_weight : (real)a->hop_weight;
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
}

RITZ_INLINE void weigh_site(const spinless_args *a, pack *sum)
{
    UNROLL
    for (int c = 0; c < COLOURS; c++) sum[c] = scale((real)a->site_weight, sum[c]);
}

/* weight u, or weight u' */
RITZ_INLINE colour_matrix as_applied(const colour_matrix *u, bool backward, lanes weight)
{
    colour_matrix w;
    if (backward) {
        FOR_EACH_COLOUR_PAIR(i, j) w.at[i][j] = from_parts(weight * u->at[j][i].re, -weight * u->at[j][i].im);
    } else {
        FOR_EACH_COLOUR_PAIR(i, j) w.at[i][j] = from_parts(weight * u->at[i][j].re, weight * u->at[i][j].im);
    }
    return w;
}

/* The factor is that of read_neighbours. */
RITZ_INLINE void add_hop_to(pack *sum, const colour_matrix *w, lanes factor, const pack *psi)
{
    FOR_EACH_COLOUR_PAIR(j, i) sum[i] = mad(w->at[i][j], from_parts(factor * psi[j].re, factor * psi[j].im), sum[i]);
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

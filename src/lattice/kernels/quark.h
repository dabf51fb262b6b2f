/* What a propagator needs beside its solve: sources, and sums over time slices. */
#ifndef LATTICE_KERNELS_QUARK_H
#define LATTICE_KERNELS_QUARK_H

#include "lattice/kernels/geometry.h"

typedef struct point_sources_args {
    view site; /* its first component, in the first slice */
    int64_t first, spins, tile, slice_rows;
    double basis[4][4]; /* takes the caller's spins to the device's */
} point_sources_args;

typedef struct time_slice_norms_args {
    geometry g;
    view x;
    int64_t components, slices;
    double *squares; /* [column][slice][t] */
} time_slice_norms_args;

#ifdef RITZ_BUILD
#include "runtime/element.h"

/* Into columns of zeros. A row is a spin. */
RITZ_INLINE bool point_sources(const point_sources_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    const int64_t component = a->first + j, colour = component % COLOURS, spin = component / COLOURS % a->spins;
    scalar *site = column(a->site, j) + component / COLOURS / a->spins * a->slice_rows;
    FOR_EACH(s, rows) store(site, (COLOURS * s + colour) * a->tile, spread(to_scalar(a->basis[s][spin], 0)));
    return true;
}
KERNEL(point_sources, point_sources_args, 1);

/* A group is one time slice of one slice of a column. Its rows are the sites of both parities at that folded time, of
 * which half belong to the other image if time is folded. */
RITZ_INLINE bool time_slice_norms(const time_slice_norms_args *a, int64_t group, span rows, tally *sums)
{
    const geometry *g = &a->g;
    const int64_t times = whole_extent(g, TIME), t = group % times, slice = group / times % a->slices;
    const int64_t count = g->sites / g->extent[TIME], first = t % g->extent[TIME] * count;
    const uint32_t image = t < g->extent[TIME] ? 0 : (uint32_t)g->fold[TIME];
    const scalar *x = column(a->x, group / times / a->slices);
    FOR_EACH(row, rows) {
        const int parity = row >= count;
        const uint32_t site = (uint32_t)(first + row - parity * count);
        if ((site & (uint32_t)g->fold[TIME]) != image) continue;
        const scalar *here =
            x + (parity * a->slices + slice) * g->sites * a->components + offset_of(g, site, (int)a->components);
        for (int64_t c = 0; c < a->components; c++) add_square(sums, load(here, c * tile_of(g)));
    }
    return true;
}

RITZ_INLINE void time_slice_norms_finish(const time_slice_norms_args *a, int64_t group, const double *sums)
{
    a->squares[group] = sums[0];
}
SUMMING_KERNEL(time_slice_norms, time_slice_norms_args, 1, 1);

#endif
#endif

/* Between a quark field and the walls of a domain-wall field, on all sites. A group is a column, and a row one site of
 * one slice of the field that is written. */
#ifndef LATTICE_KERNELS_WALLS_H
#define LATTICE_KERNELS_WALLS_H

#include "lattice/kernels/geometry.h"

/* Slice to_slice[k] gets weight times one chirality of slice from_slice[k]: P_+ for k = 0, and P_- for k = 1. */
typedef struct move_chiralities_args {
    geometry g;
    view from, to;
    int64_t from_slices, to_slices, from_slice[2], to_slice[2];
    double weight;
} move_chiralities_args;

#ifdef RITZ_BUILD
#include "runtime/element.h"

RITZ_INLINE bool move_chiralities(const move_chiralities_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    const geometry *g = &a->g;
    const int components = 4 * COLOURS;
    const int64_t slice_step = g->sites * components, tile = tile_of(g), half = components / 2 * tile;
    FOR_EACH(row, rows) {
        const int64_t layer = row / g->sites, parity = layer / a->to_slices;
        const uint32_t offset = offset_of(g, (uint32_t)(row - layer * g->sites), components);
        const scalar *from = column(a->from, j) + parity * a->from_slices * slice_step + offset;
        scalar *to = column(a->to, j) + layer * slice_step + offset;
        for (int64_t i = 0; i < half; i += tile) {
            pack part[2] = {zero(), zero()};
            UNROLL
            for (int k = 0; k < 2; k++) {
                const scalar *psi = from + a->from_slice[k] * slice_step;
                if (layer % a->to_slices == a->to_slice[k])
                    part[k] = scale((real)a->weight / 2, mad_real(k ? -1 : 1, load(psi, i + half), load(psi, i)));
            }
            store(to, i, add(part[0], part[1]));
            store(to, i + half, sub(part[0], part[1]));
        }
    }
    return true;
}
KERNEL(move_chiralities, move_chiralities_args, 1);

#endif
#endif

/* Fields between the caller's order and the device's. A group is a column, and a row one site of one slice. */
#ifndef LATTICE_KERNELS_FIELD_H
#define LATTICE_KERNELS_FIELD_H

#include "lattice/kernels/geometry.h"
#include "lattice/kernels/theirs.h"

typedef struct exchange_field_args {
    geometry g;
    view ours, theirs;
    int64_t parity, spins, slices;
    int64_t spin_step, colour_step, is_single, even_odd, exports;
    double basis[4][4]; /* takes the spins that are read to those that are written */
} exchange_field_args;

#ifdef RITZ_BUILD

RITZ_INLINE bool exchange_field(const exchange_field_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    const geometry *g = &a->g;
    const int spins = (int)a->spins, components = spins * COLOURS;
    FOR_EACH(row, rows) {
        const int64_t layer = row / g->sites; /* counts slices, parity by parity */
        const uint32_t site = (uint32_t)(row - layer * g->sites);
        const int parity = (int)(a->parity == BOTH_PARITIES ? layer / a->slices : a->parity);
        const int64_t natural = natural_of(g, place_of(g, parity, site));
        const int64_t their_site =
            a->even_odd ? layer * g->sites + natural / 2 : layer % a->slices * 2 * g->sites + natural;
        scalar *ours = column(a->ours, j) + layer * g->sites * components + offset_of(g, site, components);
        for (int c = 0; c < COLOURS; c++) {
            const int64_t theirs = j * a->theirs.stride + their_site * components + c * a->colour_step;
            pack read[4];
            UNROLL
            for (int s = 0; s < 4; s++)
                read[s] = s >= spins   ? zero()
                          : a->exports ? load(ours, (int64_t)(COLOURS * s + c) * tile_of(g))
                                       : load_theirs(a->theirs.data, a->is_single, theirs + s * a->spin_step);
            for (int s = 0; s < spins; s++) {
                pack written = zero();
                UNROLL
                for (int from = 0; from < 4; from++) written = mad_real((real)a->basis[s][from], read[from], written);
                if (a->exports)
                    store_theirs(a->theirs.data, a->is_single, theirs + s * a->spin_step, written);
                else
                    store(ours, (int64_t)(COLOURS * s + c) * tile_of(g), written);
            }
        }
    }
    return true;
}
KERNEL(exchange_field, exchange_field_args, 1);

#endif
#endif

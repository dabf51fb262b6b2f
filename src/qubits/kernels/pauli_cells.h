/* One round of a thread in a pass of a Pauli sum: all the pass's groups, for eight cells of a tile.
 *
 * The cells are packs that differ by three of the tile's directions. The terms of a group whose signs change in the
 * same way from cell to cell are a bundle, and are added up once for all the cells.
 *
 * A group whose flips are a sum of the tile's directions finds its partners in the tile. A far one reads them from the
 * state, where they are in the cache if a neighbouring crew is working on them. */
#ifndef QUBITS_KERNELS_PAULI_CELLS_H
#define QUBITS_KERNELS_PAULI_CELLS_H

#include "qubits/kernels/pauli_terms.h"
#include "qubits/kernels/tile.h"

enum {
    CELL_BITS = 3,
    CELLS = 1 << CELL_BITS,
    GPU_CREW_BITS = 8 /* a smaller crew leaves gaps in the tile, so that cells are always this far apart */
};

/* No row reaches the highest byte of a term's z, so that holds marks: in its low bits, the directions of the cells that
 * change the term's sign. A group's last term tells if lanes differ in more than the sign of their weight. */
enum { MARK_SHIFT = 56, CELL_MARKS = CELLS - 1, ENDS_BUNDLE = CELLS, ENDS_GROUP = 2 * CELLS, LANES_DIFFER = 4 * CELLS };

enum { FAR_BIT = 63 };

/* The rows r and r ^ flips add the same to a reading. So where one bit tells them apart for a whole warp, only the rows
 * on one side of it take the group, whose coefficients are doubled. */
typedef struct __attribute__((aligned(16))) tile_group {
    uint64_t flips; /* of a position in the tile; or, with FAR_BIT, of a row */
    uint32_t first_term;
    uint8_t telling_bit, side; /* FAR_BIT and 0 for all rows */
} tile_group;

typedef struct pauli_pass {
    tiling tiles;
    uint64_t cells[CELLS]; /* their rows, if the first has row zero */
    int64_t count, odd;    /* of groups; the odd ones come first */
    int64_t term_count;
    const tile_group *groups;
    const signed_term *terms;
} pauli_pass;

#ifdef RITZ_BUILD

#define FOR_CELLS(k) \
    UNROLL           \
    for (int k = 0; k < CELLS; k++) /* NOLINT: k is a name */

RITZ_INLINE tile_entry *cell_in(tile_entry *tile, uint32_t slot, int k)
{
    const uint32_t size = sizeof *tile;
    return (tile_entry *)((char *)tile + (slot * size ^ (k * size << (ON_GPU ? GPU_CREW_BITS : 0))));
}

RITZ_INLINE uint64_t cell_row(const pauli_pass *pass, uint64_t first, int k)
{
    return k ? first ^ pass->cells[k] : first;
}

/* Adds up the next bundle for the first cell, and gives the marks of its last term. */
RITZ_INLINE lanes next_bundle(const signed_term *terms, uint32_t *next, uint64_t row, unsigned *marks)
{
    lanes w = spread_lanes(0);
    do {
        const signed_term term = terms[(*next)++];
        w += weight_of(term, row);
        *marks = term.z >> MARK_SHIFT;
    } while (!(*marks & ENDS_BUNDLE));
    return w;
}

RITZ_INLINE void spread_over_cells(lanes first, unsigned marks, lanes *w)
{
#if LANES > 1
    FOR_CELLS(k) w[k] += walsh[16 * (marks & CELL_MARKS) + k] * first;
#else
    const real one = 1, a = marks & 1 ? -one : one, b = marks & 2 ? -one : one, c = marks & 4 ? -one : one;
    const lanes half[CELLS / 2] = {first, a * first, b * first, b * (a * first)};
    FOR_CELLS(k) w[k] += k < CELLS / 2 ? half[k % (CELLS / 2)] : c * half[k % (CELLS / 2)];
#endif
}

/* Where a round finds the partners of its cells. */
typedef struct KERNEL_SYMBOL(partners) {
    const pauli_pass *pass;
    const scalar *state;
    tile_entry *tile;
    place first;
} partners;

RITZ_INLINE void add_partners(const partners *from, uint64_t flips, const lanes *w, pack *sum)
{
    const unsigned in_lanes = flips % LANES;
    const uint32_t slot = (uint32_t)from->first.slot ^ (uint32_t)flips / LANES;
    if (flips >> FAR_BIT) {
        const uint64_t row = from->first.row ^ flips ^ bit(FAR_BIT) ^ in_lanes;
        FOR_CELLS(k)
            sum[k] = mad_lanes(w[k], flip_pack(load(from->state, cell_row(from->pass, row, k)), in_lanes), sum[k]);
    } else if (sizeof(lanes) == 64 || in_lanes) { /* AVX-512 permutes as it loads */
        FOR_CELLS(k) sum[k] = mad_lanes(w[k], flip_pack(from_tile(cell_in(from->tile, slot, k)), in_lanes), sum[k]);
    } else {
        FOR_CELLS(k) sum[k] = mad_lanes(w[k], from_tile(cell_in(from->tile, slot, k)), sum[k]);
    }
}

/* A group that conserves something, such as XX + YY, weighs nothing in many rows. */
RITZ_INLINE void add_group(const partners *from, tile_group group, pack *sum)
{
    const uint64_t row = from->first.row;
    const signed_term *terms = from->pass->terms;
    uint32_t next = group.first_term;
    unsigned marks;
    lanes bundle = next_bundle(terms, &next, row, &marks), steady = spread_lanes(0), w[CELLS];
    if ((marks & (ENDS_GROUP | LANES_DIFFER)) == ENDS_GROUP && lane(bundle, 0) == 0) return;
    if (!(marks & CELL_MARKS)) {
        if (marks & ENDS_GROUP) {
            FOR_CELLS(k) w[k] = bundle;
            add_partners(from, group.flips, w, sum);
            return;
        }
        steady = bundle;
        bundle = next_bundle(terms, &next, row, &marks);
    }
    FOR_CELLS(k) w[k] = steady;
    spread_over_cells(bundle, marks, w);
    while (!(marks & ENDS_GROUP)) {
        bundle = next_bundle(terms, &next, row, &marks);
        spread_over_cells(bundle, marks, w);
    }
    add_partners(from, group.flips, w, sum);
}

RITZ_INLINE void add_groups(const partners *from, int first, int end, bool is_reading, pack *sum)
{
    UNROLL_NONE
    for (int g = first; g < end; g++) {
        const tile_group group = from->pass->groups[g];
        if (!is_reading || !(((uint32_t)(from->first.row >> group.telling_bit) + group.side) & 1))
            add_group(from, group, sum);
    }
}

RITZ_INLINE void multiply_cells(const partners *from, bool is_reading, pack *sum)
{
    const int odd = PARTS == 2 ? (int)from->pass->odd : 0;
    FOR_CELLS(k) sum[k] = zero();
    if (odd) {
        add_groups(from, 0, odd, is_reading, sum);
        FOR_CELLS(k) sum[k] = times_minus_i(sum[k]);
    }
    add_groups(from, odd, (int)from->pass->count, is_reading, sum);
}

#endif
#endif

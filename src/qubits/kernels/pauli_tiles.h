/* One pass of a Pauli sum over a state, a tile at a time (kernels/tile.h).
 *
 * A group whose flips are a sum of the tile's directions finds its partners in the tile. A far one reads them from the
 * state, where they are in the cache if a neighbouring crew is working on them.
 *
 * A thread takes its turns in rounds of eight cells, which differ by three of the directions. The terms of a group
 * whose signs change in the same way from cell to cell are a bundle, and are added up once for all the cells. */
#ifndef QUBITS_KERNELS_PAULI_TILES_H
#define QUBITS_KERNELS_PAULI_TILES_H

#include "qubits/kernels/pauli_terms.h"
#include "qubits/kernels/tile.h"

enum {
    CELL_BITS = 3,
    CELLS = 1 << CELL_BITS,
    GPU_CREW_BITS = 8, /* a smaller crew leaves gaps in the tile, so that cells are always this far apart */
    GPU_PAULI_TILE_BYTES = 32 << 10,
    CPU_PAULI_TILE_BYTES = 128 << 10,
    CPU_SPAN_BITS = 9
};

/* On a multiprocessor, so that some compute while others load. Cells of 16 bytes need more registers. */
#define PAULI_CREWS(scalar_size) ((scalar_size) > 8 ? 3 : 4)

/* No row reaches the highest byte of a term's z, so that holds marks: in its low bits, the directions of the cells that
 * change the term's sign. The highest bit of a group's flips says that it is far. */
enum { MARK_SHIFT = 56, ENDS_BUNDLE = CELLS, ENDS_GROUP = 2 * CELLS, FAR_BIT = 63 };

typedef struct pauli_pass {
    tiling tiles;
    uint64_t cells[CELLS]; /* their rows, if the first has row zero */
    int64_t count, odd;    /* of groups; the odd ones come first */
    const uint64_t *flips; /* of a position in the tile, or of a row if the group is far */
    const signed_term *terms;
} pauli_pass;

/* The back end cuts the launch's rows, and so adds the sums. A tile stands for a crew's worth of them on a GPU, and
 * for 2^CPU_SPAN_BITS, the least part, on the CPU. */
typedef struct pauli_tiles_args {
    pauli_operands v;
    pauli_pass pass;
    int64_t unused;
} pauli_tiles_args;

#ifdef RITZ_BUILD

#define FOR_CELLS(k) \
    UNROLL           \
    for (int k = 0; k < CELLS; k++) /* NOLINT: k is a name */

/* NOLINTBEGIN(bugprone-macro-parentheses): p is a name */
#define FOR_ROUNDS(p, t) \
    UNROLL_NONE          \
    for (int round = 0; round < (t)->turns / CELLS; p = next_round(t, p, ++round))
/* NOLINTEND(bugprone-macro-parentheses) */

RITZ_INLINE place next_round(const tiling *t, place p, int round)
{
    const place *moves = t->moves + t->crew_bits + CELL_BITS;
    return moved_by(moved_by(p, moves[-1]), moves[lowest_bit(round)]);
}

RITZ_INLINE tile_entry *cell_in(tile_entry *tile, uint32_t slot, int k)
{
    const uint32_t size = sizeof *tile;
    return (tile_entry *)((char *)tile + (slot * size ^ (k * size << (ON_GPU ? GPU_CREW_BITS : 0))));
}

/* Adds up the next bundle for the first cell, and gives the marks of its last term. */
RITZ_INLINE lanes next_bundle(const signed_term **next, uint64_t row, unsigned *marks)
{
    lanes w = spread_lanes(0);
    do {
        const signed_term term = *(*next)++;
        w += weight_of(term, row);
        *marks = term.z >> MARK_SHIFT;
    } while (!(*marks & ENDS_BUNDLE));
    return w;
}

RITZ_INLINE void spread_over_cells(lanes first, unsigned marks, lanes *w)
{
    const real one = 1, a = marks & 1 ? -one : one, b = marks & 2 ? -one : one, c = marks & 4 ? -one : one;
    const lanes half[CELLS / 2] = {first, a * first, b * first, b * (a * first)};
    FOR_CELLS(k) w[k] += k < CELLS / 2 ? half[k % (CELLS / 2)] : c * half[k % (CELLS / 2)];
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
    const pauli_pass *pass = from->pass;
    const uint32_t slot = (uint32_t)from->first.slot ^ (uint32_t)flips / LANES;
    if (flips >> FAR_BIT) {
        const uint64_t far = flips ^ bit(FAR_BIT);
        FOR_CELLS(k) sum[k] = mad_lanes(w[k], load_flipped(from->state, from->first.row ^ pass->cells[k], far), sum[k]);
    } else if (flips % LANES) {
        FOR_CELLS(k)
            sum[k] = mad_lanes(w[k], flip_pack(from_tile(cell_in(from->tile, slot, k)), flips % LANES), sum[k]);
    } else {
        FOR_CELLS(k) sum[k] = mad_lanes(w[k], from_tile(cell_in(from->tile, slot, k)), sum[k]);
    }
}

/* False if the group weighs nothing, as one that conserves something, such as XX + YY, does in many rows. */
RITZ_INLINE bool next_weights(const signed_term **next, uint64_t row, lanes *w)
{
    unsigned marks;
    lanes bundle = next_bundle(next, row, &marks);
    if (marks == (ENDS_BUNDLE | ENDS_GROUP)) {
        FOR_CELLS(k) w[k] = bundle;
        return LANES > 1 || lane(bundle, 0) != 0;
    }
    FOR_CELLS(k) w[k] = spread_lanes(-0.0F); /* to which adding is free */
    for (;; bundle = next_bundle(next, row, &marks)) {
        spread_over_cells(bundle, marks, w);
        if (marks & ENDS_GROUP) return true;
    }
}

RITZ_INLINE void add_groups(const partners *from, int first, int end, const signed_term **next, pack *sum)
{
    UNROLL_NONE
    for (int g = first; g < end; g++) {
        const uint64_t flips = from->pass->flips[g];
        lanes w[CELLS];
        if (next_weights(next, from->first.row, w)) add_partners(from, flips, w, sum);
    }
}

RITZ_INLINE void multiply_cells(const partners *from, pack *sum)
{
    const pauli_pass *pass = from->pass;
    const signed_term *next = pass->terms;
    FOR_CELLS(k) sum[k] = zero();
    if (PARTS == 2 && pass->odd) {
        add_groups(from, 0, pass->odd, &next, sum);
        FOR_CELLS(k) sum[k] = times_minus_i(sum[k]);
    }
    add_groups(from, pass->odd, pass->count, &next, sum);
}

/* The addend may be out, so no store comes before the last load, or each load would wait for one. */
RITZ_INLINE void conclude_cells(const pauli_tiles_args *a, int64_t j, uint64_t row, pack *sum)
{
    const epilogue *e = &a->v.then;
    FOR_CELLS(k) sum[k] = mul(spread_number(e->scale), sum[k]);
    if (e->addend.data)
        FOR_CELLS(k) sum[k] = mad(spread_number(e->weight), load(column(e->addend, j), row ^ a->pass.cells[k]), sum[k]);
    FOR_CELLS(k) store(column(a->v.out, j), row ^ a->pass.cells[k], sum[k]);
}

RITZ_INLINE void prefetch_cells(const pauli_pass *pass, view x, int64_t j, uint64_t row)
{
    if (x.data)
        FOR_CELLS(k) prefetch(column(x, j) + (row ^ pass->cells[k]));
}

RITZ_INLINE void load_tile(const pauli_tiles_args *a, int64_t j, place p, tile_entry *tile)
{
    const pauli_pass *pass = &a->pass;
    crew_sync();
    FOR_ROUNDS(p, &pass->tiles) {
        FOR_CELLS(k) start_copy(cell_in(tile, p.slot, k), column(a->v.in, j) + (p.row ^ pass->cells[k]));
        if (ON_GPU) prefetch_cells(pass, a->v.then.addend, j, p.row);
    }
    await_copies();
    crew_sync();
}

/* The next tile's rows differ from this one's by ahead. */
RITZ_INLINE void multiply_tile(const pauli_tiles_args *a, int64_t j, place p, uint64_t ahead, tile_entry *tile,
                               tally *sums)
{
    const pauli_pass *pass = &a->pass;
    FOR_ROUNDS(p, &pass->tiles) {
        if (!ON_GPU) prefetch_cells(pass, a->v.in, j, p.row ^ ahead);
        if (!ON_GPU) prefetch_cells(pass, a->v.then.addend, j, p.row ^ ahead);
        const partners from = {pass, column(a->v.in, j), tile, p};
        pack sum[CELLS];
        multiply_cells(&from, sum);
        if (a->v.out.data) conclude_cells(a, j, p.row, sum);
        if (!a->v.out.data || a->v.then.dots)
            FOR_CELLS(k) add_dot(sums, from_tile(cell_in(tile, p.slot, k)), sum[k]);
    }
}

RITZ_INLINE bool pauli_tiles(const pauli_tiles_args *a, int64_t j, span rows, tally *sums)
{
#if ON_GPU
    __shared__ tile_entry tile[GPU_PAULI_TILE_BYTES / sizeof(tile_entry)];
#else
    tile_entry tile[CPU_PAULI_TILE_BYTES / sizeof(tile_entry)];
#endif
    if (is_finished(&a->v.then, j)) return false;
    const tiling *t = &a->pass.tiles;
    const int span_bits = ON_GPU ? t->crew_bits : CPU_SPAN_BITS, step = ON_GPU ? rows.step >> span_bits : 1;
    const uint64_t base_step = deposit(step, t->outside);
    place p = in_tile(first_place(t), deposit(rows.first >> span_bits, t->outside));
    const uint64_t inside = first_place(t).row;
    for (int64_t left = (rows.end >> span_bits) - (rows.first >> span_bits); left > 0; left -= step) {
        const uint64_t base = p.row ^ inside, ahead = base ^ add_within(base, base_step, t->outside);
        load_tile(a, j, p, tile);
        multiply_tile(a, j, p, ahead, tile, sums);
        p.row ^= ahead;
    }
    return keeps_sums(&a->v);
}

RITZ_INLINE void pauli_tiles_finish(const pauli_tiles_args *a, int64_t j, const double *sums)
{
    deliver_sums(&a->v, j, sums);
}
#define BLOCKS_PER_MULTIPROCESSOR PAULI_CREWS(sizeof(scalar))
SUMMING_KERNEL(pauli_tiles, pauli_tiles_args, 1, PARTS);
#undef BLOCKS_PER_MULTIPROCESSOR

#endif
#endif

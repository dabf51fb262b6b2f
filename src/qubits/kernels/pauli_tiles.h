/* One pass of a Pauli sum over a state, a tile at a time (kernels/tile.h): a product, or a reading. */
#ifndef QUBITS_KERNELS_PAULI_TILES_H
#define QUBITS_KERNELS_PAULI_TILES_H

#include "qubits/kernels/pauli_cells.h"

enum { GPU_PAULI_TILE_BYTES = 32 << 10, CPU_PAULI_TILE_BYTES = 128 << 10, CPU_SPAN_BITS = 9 };

/* On a multiprocessor, so that some compute while others load. Cells of 16 bytes need more registers. */
#define PAULI_CREWS(scalar_size) ((scalar_size) > 8 ? 3 : 4)

/* The back end cuts the launch's rows, and so adds the sums. A tile stands for a crew's worth of them on a GPU, and
 * for 2^CPU_SPAN_BITS, the least part, on the CPU. */
typedef struct pauli_tiles_args {
    pauli_operands v;
    pauli_pass pass;
} pauli_tiles_args;

#ifdef RITZ_BUILD

/* NOLINTBEGIN(bugprone-macro-parentheses): p is a name */
#define FOR_ROUNDS(p, t) \
    UNROLL_NONE          \
    for (int round = 0; round < rounds_of(t); p = next_round(t, p, ++round))
/* NOLINTEND(bugprone-macro-parentheses) */

RITZ_INLINE int rounds_of(const tiling *t)
{
    const bool fills_tile = ON_GPU && sizeof(scalar) * CELLS << GPU_CREW_BITS == GPU_PAULI_TILE_BYTES;
    return fills_tile ? 1 : (int)t->turns >> CELL_BITS;
}

RITZ_INLINE place next_round(const tiling *t, place p, int round)
{
    const place *moves = t->moves + t->crew_bits + CELL_BITS;
    return moved_by(moved_by(p, moves[-1]), moves[lowest_bit(round)]);
}

/* Hides how the address was found, or nvcc finds it anew for each cell. */
RITZ_INLINE scalar *settled_column(view x, int64_t j)
{
    scalar *v = column(x, j);
#if ON_GPU
    asm("" : "+l"(v));
    __builtin_assume(__isGlobal(v));
#endif
    return v;
}

/* The addend may be out, so no store comes before the last load, or each load would wait for one. */
RITZ_INLINE void conclude_cells(const pauli_tiles_args *a, int64_t j, uint64_t row, pack *sum)
{
    const epilogue *e = &a->v.then;
    FOR_CELLS(k) sum[k] = mul(spread_number(e->scale), sum[k]);
    if (e->addend.data) {
        const scalar *addend = settled_column(e->addend, j);
        FOR_CELLS(k) sum[k] = mad(spread_number(e->weight), load(addend, cell_row(&a->pass, row, k)), sum[k]);
    }
    scalar *out = settled_column(a->v.out, j);
    FOR_CELLS(k) store(out, cell_row(&a->pass, row, k), sum[k]);
}

/* For the CPU. On a GPU the other crews hide the wait, and lines fetched early only crowd the cache. */
RITZ_INLINE void prefetch_cells(const pauli_pass *pass, view x, int64_t j, uint64_t row)
{
    if (!ON_GPU && x.data)
        FOR_CELLS(k) prefetch(column(x, j) + cell_row(pass, row, k));
}

/* A GPU's threads would otherwise wait for each sector in turn. A copy is a load that nobody waits for. */
RITZ_INLINE void bring_into_cache(const void *table, int64_t bytes)
{
#if ON_GPU
    enum { SECTOR = 32, MOST_BYTES = 32 << 10 };
    __shared__ int32_t sink[BLOCK_THREADS];
    UNROLL_NONE
    for (int at = crew_rank() * SECTOR; at < (bytes < MOST_BYTES ? (int)bytes : MOST_BYTES); at += crew_size() * SECTOR)
        __pipeline_memcpy_async(sink + crew_rank(), (const char *)table + at, sizeof *sink);
#else
    (void)table, (void)bytes;
#endif
}

RITZ_INLINE void load_tile(const pauli_pass *pass, const scalar *state, place p, tile_entry *tile)
{
    crew_sync();
    FOR_ROUNDS(p, &pass->tiles)
        FOR_CELLS(k) start_copy(cell_in(tile, p.slot, k), state + cell_row(pass, p.row, k));
    await_copies();
    crew_sync();
}

/* The next tile's rows differ from this one's by ahead. */
RITZ_INLINE void multiply_tile(const pauli_tiles_args *a, int64_t j, place p, bool is_reading, uint64_t ahead,
                               tile_entry *tile, tally *sums)
{
    const pauli_pass *pass = &a->pass;
    FOR_ROUNDS(p, &pass->tiles) {
        prefetch_cells(pass, a->v.in, j, p.row ^ ahead);
        if (!is_reading) prefetch_cells(pass, a->v.then.addend, j, p.row ^ ahead);
        const partners from = {pass, settled_column(a->v.in, j), tile, p};
        pack sum[CELLS];
        multiply_cells(&from, is_reading, sum);
        if (is_reading) {
            FOR_CELLS(k) add_real_dot(sums, from_tile(cell_in(tile, p.slot, k)), sum[k]);
            continue;
        }
        conclude_cells(a, j, p.row, sum);
        if (a->v.then.dots)
            FOR_CELLS(k) add_dot(sums, from_tile(cell_in(tile, p.slot, k)), sum[k]);
    }
}

/* As deposit, but a warp has a thread for each bit. */
RITZ_INLINE uint64_t base_of_tile(const tiling *t, uint32_t number)
{
    if (!ON_GPU) return deposit(number, t->outside);
    uint64_t base = 0;
    UNROLL
    for (int first = 0; first < 64; first += TEAM) {
        const uint64_t below = t->outside & low_bits(first + team_rank());
        base |= (uint64_t)team_votes(number & (uint32_t)bit(count_bits(below))) << first;
    }
    return base & t->outside;
}

RITZ_INLINE void run_pass(const pauli_tiles_args *a, int64_t j, span rows, bool is_reading, tally *sums)
{
#if ON_GPU
    __shared__ tile_entry tile[GPU_PAULI_TILE_BYTES / sizeof(tile_entry)];
#else
    tile_entry tile[CPU_PAULI_TILE_BYTES / sizeof(tile_entry)];
#endif
    bring_into_cache(a->pass.groups, a->pass.count * (int64_t)sizeof(tile_group));
    bring_into_cache(a->pass.terms, a->pass.term_count * (int64_t)sizeof(signed_term));
    const tiling *t = &a->pass.tiles;
    const int span_bits = ON_GPU ? (int)t->crew_bits : CPU_SPAN_BITS;
    const uint32_t step = ON_GPU ? (uint32_t)rows.step >> span_bits : 1;
    const uint32_t end = (uint32_t)(rows.end >> span_bits);
    const place inside = first_place(t);
    for (uint32_t number = (uint32_t)(rows.first >> span_bits); number < end; number += step) {
        const uint64_t base = base_of_tile(t, number);
        const uint64_t ahead = ON_GPU ? 0 : base ^ base_of_tile(t, number + 1);
        load_tile(&a->pass, settled_column(a->v.in, j), in_tile(inside, base), tile);
        multiply_tile(a, j, in_tile(inside, base), is_reading, ahead, tile, sums);
    }
}

RITZ_INLINE bool pauli_product(const pauli_tiles_args *a, int64_t j, span rows, tally *sums)
{
    if (is_finished(&a->v.then, j)) return false;
    run_pass(a, j, rows, false, sums);
    return keeps_sums(&a->v);
}

RITZ_INLINE void pauli_product_finish(const pauli_tiles_args *a, int64_t j, const double *sums)
{
    deliver_sums(&a->v, j, sums);
}

#define BLOCKS_PER_MULTIPROCESSOR PAULI_CREWS(sizeof(scalar))
SUMMING_KERNEL(pauli_product, pauli_tiles_args, 1, PARTS);

#if PARTS == 2
RITZ_INLINE bool pauli_reading(const pauli_tiles_args *a, int64_t j, span rows, tally *sums)
{
    run_pass(a, j, rows, true, sums);
    return true;
}

RITZ_INLINE void pauli_reading_finish(const pauli_tiles_args *a, int64_t j, const double *sums)
{
    deliver_reading(&a->v.read, j, sums[0]);
}
SUMMING_KERNEL(pauli_reading, pauli_tiles_args, 1, 1);
#endif
#undef BLOCKS_PER_MULTIPROCESSOR

#endif
#endif

/* How the tiles of one part come in and go out, so that memory is busy while the stages run. */
#ifndef QUBITS_KERNELS_CONVEYOR_H
#define QUBITS_KERNELS_CONVEYOR_H

#include "qubits/kernels/hand.h"

typedef struct KERNEL_SYMBOL(conveyor) {
    const tiling *over;
    scalar *v;
    tile_entry *tile;
    place first;
    int64_t number; /* of the tile in work */
    uint64_t base;
#if !ON_GPU
    place ahead;
    int64_t turns_ahead;
#endif
} conveyor;

RITZ_INLINE bool has_successor(const conveyor *c)
{
    return c->number + c->over->parts < c->over->tiles;
}

#if ON_GPU

/* A short state is padded with zeros, and is not worth unrolling for. */
RITZ_INLINE bool is_padded(const tiling *t)
{
    return t->rows < t->turns << t->crew_bits;
}

/* A thread's turns are the cells of its hand in the last stage. Once it has picked those up, the next tile can land in
 * their place, and they go from its registers straight to the state. */
RITZ_INLINE void start_loading(const conveyor *c, uint64_t base)
{
    const tiling *t = c->over;
    place p = in_tile(c->first, base);
    if (is_padded(t)) {
        FOR_TURNS(p, t, t->turns) to_tile(c->tile + p.slot, p.row < (uint64_t)t->rows ? load(c->v, p.row) : zero());
    } else {
        UNROLL
        FOR_TURNS(p, t, 1 << GPU_CELL_BITS) start_copy(c->tile + (uint32_t)p.slot, c->v + p.row);
    }
}

RITZ_INLINE void begin_tile(conveyor *c)
{
    if (c->number < c->over->parts) start_loading(c, c->base);
    await_copies();
}

RITZ_INLINE void take_hand(const conveyor *c, hand *h, bool is_last)
{
    crew_sync();
    FOR_CELLS(k, all_cells(h)) pick_up(h, k);
    if (is_last && has_successor(c)) start_loading(c, next_base(c->over, c->base));
}

RITZ_INLINE void run_ahead(conveyor *, int64_t)
{
}

RITZ_INLINE void return_hand(const conveyor *c, const hand *h, bool is_last, bool is_changed)
{
    if (!is_last || is_padded(c->over)) {
        FOR_CELLS(k, all_cells(h)) to_tile(home_of(h, k), cell(h, k));
    } else if (is_changed) {
        place p = in_tile(c->first, c->base);
        UNROLL
        FOR_TURNS(p, c->over, 1 << GPU_CELL_BITS) store(c->v, p.row, cell(h, turn));
    }
}

RITZ_INLINE void end_tile(const conveyor *c, bool is_changed)
{
    place p = c->first;
    FOR_TURNS(p, c->over, is_changed && is_padded(c->over) ? c->over->turns : 0)
        if (p.row < (uint64_t)c->over->rows) store(c->v, p.row, from_tile(c->tile + p.slot));
}

#else

RITZ_INLINE void begin_tile(conveyor *c)
{
    place p = in_tile(c->first, c->base);
    FOR_TURNS(p, c->over, c->over->turns) start_copy(c->tile + p.slot, c->v + p.row);
    c->ahead = in_tile(c->first, next_base(c->over, c->base));
    c->turns_ahead = has_successor(c) ? 0 : c->over->turns;
}

RITZ_INLINE void take_hand(const conveyor *c, hand *h, bool is_last)
{
    (void)c, (void)h, (void)is_last;
}

/* Asks for so many packs of the next tile. */
RITZ_INLINE void run_ahead(conveyor *c, int64_t packs)
{
    for (; packs && c->turns_ahead < c->over->turns; packs--) {
        prefetch(c->v + c->ahead.row);
        c->ahead = moved_by(c->ahead, c->over->moves[lowest_bit(++c->turns_ahead)]);
    }
}

RITZ_INLINE void return_hand(const conveyor *c, const hand *h, bool is_last, bool is_changed)
{
    (void)c, (void)h, (void)is_last, (void)is_changed;
}

RITZ_INLINE void end_tile(const conveyor *c, bool is_changed)
{
    place p = in_tile(c->first, c->base);
    if (is_changed)
        FOR_TURNS(p, c->over, c->over->turns) store(c->v, (int64_t)p.row, from_tile(c->tile + p.slot));
}

#endif
#endif

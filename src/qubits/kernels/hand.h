/* A thread's hand of cells (program.h). A GPU holds it in registers, so every loop over its cells is unrolled and every
 * target is a constant. A CPU works on the tile in place, and a hand is what stays in its first cache. */
#ifndef QUBITS_KERNELS_HAND_H
#define QUBITS_KERNELS_HAND_H

#include "qubits/kernels/lane_bits.h"
#include "qubits/kernels/program.h"
#include "qubits/kernels/tile.h"

typedef struct KERNEL_SYMBOL(hand) {
    tile_entry *tile;
    uint64_t index;  /* of cell 0, in lane 0 */
    uint32_t offset; /* in the tile, in bytes, of cell 0 */
#if ON_GPU
    uint32_t steps[GPU_CELL_BITS / 2]; /* the slots of the bits of a cell's number, two in each */
    pack cells[1 << GPU_CELL_BITS];
#else
    uint64_t all;
    uint32_t offsets[1 << MOST_CELL_BITS]; /* from cell 0, by XOR */
#endif
} hand;

#if ON_GPU

#define FOR_CELLS(k, set)                             \
    UNROLL                                            \
    for (unsigned k = 0; k < 1 << GPU_CELL_BITS; k++) \
        if ((uint32_t)(set)&1U << k)

RITZ_INLINE uint64_t all_cells(const hand *)
{
    return low_bits(1 << GPU_CELL_BITS);
}

RITZ_INLINE void open_stage(hand *h, tile_entry *tile, const stage *s, int)
{
    h->tile = tile;
    memcpy(h->steps, s->cells, sizeof h->steps);
}

/* Hidden from the compiler, which would rather multiply once for each cell. */
RITZ_INLINE uint32_t bytes_to(uint32_t slot)
{
    uint32_t bytes = slot * sizeof(tile_entry);
    asm("" : "+r"(bytes));
    return bytes;
}

RITZ_INLINE tile_entry *home_of(const hand *h, unsigned k)
{
    uint32_t offset = h->offset;
    UNROLL
    for (int j = 0; j < GPU_CELL_BITS; j++)
        offset ^= k & 1U << j ? bytes_to(h->steps[j / 2] >> 16 * (j % 2) & 0xffff) : 0;
    return (tile_entry *)((char *)h->tile + offset);
}

RITZ_INLINE pack cell(const hand *h, unsigned k)
{
    return h->cells[k];
}

#if REAL_BYTES == 8
#define MOVE "mov.f64"
#define HELD "d"
#else
#define MOVE "mov.f32"
#define HELD "f"
#endif

/* A cell must stay in its register, or the compiler moves the whole hand between instructions. So whatever needs its
 * old value is settled first, and the new one is written in place. */
RITZ_INLINE pack settled(pack x)
{
    asm volatile("" : "+" HELD(x.re), "+" HELD(x.im));
    return x;
}

RITZ_INLINE void set_cell(hand *h, unsigned k, pack x)
{
    asm volatile(MOVE " %0, %2; " MOVE " %1, %3;"
                 : "+" HELD(h->cells[k].re), "+" HELD(h->cells[k].im)
                 : HELD(x.re), HELD(x.im));
}

RITZ_INLINE void pick_up(hand *h, unsigned k)
{
    h->cells[k] = from_tile(home_of(h, k));
}

/* -x if the cell is in the set. Its sign bit flips, which spares the floating-point units. */
RITZ_INLINE lanes negated_in(uint64_t set, unsigned k, lanes x)
{
    const int sign = (int)((uint32_t)set << (31 - k) & 1U << 31);
#if REAL_BYTES == 8
    return __hiloint2double(__double2hiint(x) ^ sign, __double2loint(x));
#else
    return __int_as_float(__float_as_int(x) ^ sign);
#endif
}

#else

#define FOR_CELLS(k, set) FOR_BITS(k, set)

RITZ_INLINE void open_stage(hand *h, tile_entry *tile, const stage *s, int cell_bits)
{
    h->tile = tile;
    h->all = low_bits(1 << cell_bits);
    h->offsets[0] = 0;
    for (int k = 1; k < 1 << cell_bits; k++)
        h->offsets[k] = h->offsets[k & (k - 1)] ^ s->cells[lowest_bit(k)] * sizeof(tile_entry);
}

RITZ_INLINE pack settled(pack x)
{
    return x;
}

RITZ_INLINE lanes negated_in(uint64_t set, unsigned k, lanes x)
{
    return set & bit(k) ? -x : x;
}

RITZ_INLINE uint64_t all_cells(const hand *h)
{
    return h->all;
}

RITZ_INLINE tile_entry *home_of(const hand *h, unsigned k)
{
    return (tile_entry *)((char *)h->tile + (h->offset ^ h->offsets[k]));
}

RITZ_INLINE pack cell(const hand *h, unsigned k)
{
    return *home_of(h, k);
}

RITZ_INLINE void set_cell(hand *h, unsigned k, pack x)
{
    *home_of(h, k) = x;
}

RITZ_INLINE void pick_up(hand *h, unsigned k)
{
    (void)h, (void)k;
}

#endif

/* The cells whose numbers have none of these bits. */
RITZ_INLINE uint64_t cells_without(const hand *h, unsigned bits)
{
    uint64_t set = all_cells(h);
    UNROLL
    for (int j = 0; j < MOST_CELL_BITS; j++) set &= bits & 1U << j ? ~cells_with(j) : set;
    return set;
}

/* The live cells, which have none of these bits. Saying so spares a GPU the code for the others. */
RITZ_INLINE uint64_t live_without(const hand *h, const instruction *op, unsigned bits)
{
    return ON_GPU ? op->live & cells_without(h, bits) : op->live;
}

/* The same where there is no condition, which spares it the tests too. */
RITZ_INLINE uint64_t all_without(const hand *h, const instruction *op, unsigned bits)
{
    return ON_GPU ? cells_without(h, bits) : op->live;
}

/* A condition has a part for the hand and a part for the lanes. */
RITZ_INLINE bool hand_meets(const hand *h, uint64_t mask, uint64_t value)
{
    return ((h->index ^ value) & mask & ~(uint64_t)(LANES - 1)) == 0;
}

RITZ_INLINE lane_set lanes_meeting(uint64_t mask, uint64_t value)
{
    return lanes_where(mask & (LANES - 1), value & (LANES - 1));
}

RITZ_INLINE lanes signed_by(const hand *h, uint64_t parity, real x)
{
    return lane_signs(parity & (LANES - 1)) * (parity_of(h->index & parity) ? -x : x);
}

RITZ_INLINE pack choose(lane_set chosen, pack yes, pack no)
{
    return from_parts(choose_lanes(chosen, yes.re, no.re), choose_lanes(chosen, yes.im, no.im));
}

/* The lanes that an instruction changes. */
typedef struct KERNEL_SYMBOL(reach) {
    bool partial;
    lane_set inside;
} reach;

RITZ_INLINE reach reach_of(const instruction *op)
{
    const reach r = {(op->mask & (LANES - 1)) != 0, lanes_meeting(op->mask, op->value)};
    return r;
}

RITZ_INLINE reach all_lanes(void)
{
    const reach r = {false, lanes_meeting(0, 0)};
    return r;
}

RITZ_INLINE pack within(reach r, pack changed, pack old)
{
    return r.partial ? choose(r.inside, changed, old) : changed;
}

#endif

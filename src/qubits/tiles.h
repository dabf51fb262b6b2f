/* The size of a tile, and the launch that works through a state's tiles (kernels/tile.h). */
#ifndef QUBITS_TILES_H
#define QUBITS_TILES_H

#include "linalg/block.h"
#include "qubits/kernels/tile.h"

typedef struct tile_shape {
    int bits;                 /* of a position */
    int lane_bits, crew_bits; /* the lowest of those, and the next */
    int run_bits;             /* so many of the first directions must be the lowest bits of the row */
    int bank_bits;            /* if set, all of a slot's bits are folded into this many low ones, against conflicts */
    int64_t workers;          /* crews that run at once */
} tile_shape;

/* For states of 2^state_bits rows. A GPU's thread takes 2^turn_bits packs, and a tile has at least as many anywhere
 * unless the state is smaller. The reference build gets a GPU's sizes, with one thread for a crew. */
tile_shape shape_tiles(const ritz_context *ctx, ritz_type type, int state_bits, int turn_bits);

uint64_t slot_of(const tile_shape *shape, uint64_t position);

/* Direction j must be the only one with the j-th lowest bit of pivots. Those beyond the state's bits are padding. */
tiling tile_state(const tile_shape *shape, int state_bits, const uint64_t *directions, uint64_t pivots);

/* Deals the tile out anew: bit j of a thread's number, followed by its turn's, is then this bit of the position, or
 * for NULL the j-th above the lanes. */
void reorder_tile(tiling *t, const tile_shape *shape, const uint64_t *directions, const uint8_t *order);

/* For a TILE_KERNEL whose crews each have this room, and which does about depth operations for each entry of x. */
extent over_tiles(const ritz_context *ctx, const tile_shape *shape, ritz_block x, int64_t crews, workroom room,
                  int64_t depth);

#endif

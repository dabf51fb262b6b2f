/* Sorts the groups of a Pauli sum into passes, each of which holds all the flips in the span of a tile's directions. */
#ifndef QUBITS_PAULI_SPANS_H
#define QUBITS_PAULI_SPANS_H

#include "qubits/tiles.h"

/* In reduced echelon form: direction j is the only one with the j-th lowest bit of pivots, and has no higher bit. */
typedef struct flip_span {
    uint64_t pivots, directions[MOST_TILE_BITS];
} flip_span;

static inline uint64_t scrambled(uint64_t x)
{
    return (x ^ x >> 32) * 0x9e3779b97f4a7c15U;
}

/* What is left of flips outside the span; zero if they lie in it. */
uint64_t residue_of(const flip_span *span, uint64_t flips);

/* Takes the next span from the count groups listed in order, and moves those that it holds to the front, where they
 * keep their order. Returns how many they are: at least one, if there is any. */
typedef struct span_finder {
    const uint64_t *flips; /* of all groups */
    int64_t window;
    uint64_t *residues;
    struct residue_count *counts;
    int32_t *held;
} span_finder;

span_finder take_span_finder(ritz_context *ctx, const uint64_t *flips, int64_t count);
int64_t find_span(const span_finder *finder, const tile_shape *shape, int32_t *order, int64_t count, flip_span *span);

#endif

/* A state as a tall matrix, with a column for each value of some target bits and a row for each value of the others,
 * member after member. A slab is as many of those rows as the cache holds, copied out so that BLAS can work on them. */
#ifndef QUBITS_SLABS_H
#define QUBITS_SLABS_H

#include "linalg/block.h"
#include "qubits/kernels/route.h"

/* In the current scope. Bit j of a step's number adds moves[j]. */
route make_route(ritz_context *ctx, const stop *moves, int bits);

typedef struct slabs {
    ritz_block state, room;
    int64_t members, height; /* a slab has this many rows of each of so many members */
    int64_t count;           /* of slabs that a member is spread over */
    uint64_t outside;        /* the bits of the state's row that number those */
    route way;
} slabs;

/* Takes room of this type in the current scope. The first target is the lowest bit of a column's number, and bits in
 * skipped stay zero. */
slabs cut_slabs(ritz_context *ctx, ritz_block state, const int *targets, int count, uint64_t skipped, ritz_type type);

/* Slab number index of the members from this one on. gather_slab returns the part of the room that it filled. */
ritz_block gather_slab(ritz_context *ctx, const slabs *s, int64_t member, int64_t index);
void scatter_slab(ritz_context *ctx, const slabs *s, int64_t member, int64_t index, ritz_block slab);

#endif

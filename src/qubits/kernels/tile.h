/* A tile is the part of a state that a crew works on at once, in shared memory or in the cache.
 *
 * It holds the rows base ^ d for every sum d, modulo 2, of its directions. The bits of a position in the tile say which
 * directions are in that sum, and the first are single low bits, so that a tile is made of runs in memory. A position's
 * lowest bits count the lanes of a pack, the next the threads of the crew, and the rest the turns of each thread. */
#ifndef QUBITS_KERNELS_TILE_H
#define QUBITS_KERNELS_TILE_H

#include "qubits/bits.h"
#include "runtime/crew.h"

enum { MOST_TILE_BITS = 16 };

/* A pack's first row in the state, and its slot in the tile. Both are linear in the position. */
typedef struct place {
    uint64_t row, slot;
} place;

typedef struct tiling {
    int64_t rows;         /* a GPU pads a short state's tile with zeros */
    int64_t tiles, parts; /* of one column; part p takes the tiles p, p + parts, ... */
    int64_t crew_bits, turns;
    uint64_t outside, base_step; /* a tile's base is its number, deposited in outside */
    /* For a bit of the crew, its direction. For a bit of the turn, the change when a count carries into that bit. */
    place moves[MOST_TILE_BITS];
} tiling;

#ifdef RITZ_BUILD

#ifdef __CUDACC__
#include <cuda_pipeline.h>

typedef scalar tile_entry;

RITZ_INLINE pack from_tile(const tile_entry *entry)
{
    return load(entry, 0);
}

RITZ_INLINE void to_tile(tile_entry *entry, pack x)
{
    store(entry, 0, x);
}

RITZ_INLINE void start_copy(tile_entry *entry, const scalar *from)
{
    __pipeline_memcpy_async(entry, from, sizeof *entry);
}

RITZ_INLINE void await_copies(void)
{
    __pipeline_commit();
    __pipeline_wait_prior(0);
}

RITZ_INLINE void prefetch(const scalar *address)
{
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/* The kernel must call await_predecessor itself. It is launched with at most threads, and blocks of it share a
 * multiprocessor's registers. */
#define TILE_KERNEL(name, args_type, threads, blocks)                                                            \
    static __global__ void __launch_bounds__(threads, blocks) name##_kernel(const __grid_constant__ args_type a) \
    {                                                                                                            \
        extern __shared__ __align__(16) char shared_room[];                                                      \
        name(&a, blockIdx.x, shared_room);                                                                       \
    }                                                                                                            \
    RITZ_API const kernel KERNEL_SYMBOL(name) = {sizeof(args_type), 0, 1, 1, NULL, NULL, (const void *)name##_kernel}

#else

typedef pack tile_entry;

RITZ_INLINE pack from_tile(const tile_entry *entry)
{
    return *entry;
}

RITZ_INLINE void to_tile(tile_entry *entry, pack x)
{
    *entry = x;
}

RITZ_INLINE void start_copy(tile_entry *entry, const scalar *from)
{
    *entry = load(from, 0);
}

RITZ_INLINE void await_copies(void)
{
}

RITZ_INLINE void prefetch(const scalar *address)
{
    for (size_t line = 0; line < sizeof(pack); line += 64) __builtin_prefetch((const char *)address + line, 0, 2);
}

RITZ_INLINE void await_predecessor(void)
{
}

RITZ_INLINE void let_successor_start(void)
{
}

#define TILE_KERNEL(name, args_type, threads, blocks) CREW_KERNEL(name, args_type)

#endif

RITZ_INLINE place moved_by(place p, place move)
{
    const place sum = {p.row ^ move.row, p.slot ^ move.slot};
    return sum;
}

/* This thread's first pack in the tile whose base is zero. */
RITZ_INLINE place first_place(const tiling *t)
{
    place p = {0, 0};
    for (int j = 0; j < t->crew_bits; j++)
        if (crew_rank() >> j & 1) p = moved_by(p, t->moves[j]);
    return p;
}

RITZ_INLINE place in_tile(place first, uint64_t base)
{
    const place p = {first.row ^ base, first.slot};
    return p;
}

RITZ_INLINE uint64_t next_base(const tiling *t, uint64_t base)
{
    return add_within(base, t->base_step, t->outside);
}

/* Moves the place p through this thread's packs. */
/* NOLINTBEGIN(bugprone-macro-parentheses): p is a name */
#define FOR_TURNS(p, t, turns) \
    for (int turn = 0; turn < (turns); p = moved_by(p, (t)->moves[(t)->crew_bits + lowest_bit(++turn)]))
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
#endif

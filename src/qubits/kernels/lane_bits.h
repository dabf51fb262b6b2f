/* The lowest bits of a row's index pick a lane of its pack. With one lane there are none, and all this is trivial. */
#ifndef QUBITS_KERNELS_LANE_BITS_H
#define QUBITS_KERNELS_LANE_BITS_H

#include "qubits/bits.h"
#include "runtime/element.h"

#if LANES == 1

typedef bool lane_set;

RITZ_INLINE lane_set lanes_where(unsigned mask, unsigned value)
{
    (void)mask, (void)value;
    return true;
}

RITZ_INLINE lanes choose_lanes(lane_set chosen, lanes yes, lanes no)
{
    return chosen ? yes : no;
}

RITZ_INLINE lanes lane_signs(unsigned mask)
{
    (void)mask;
    return 1;
}

RITZ_INLINE lanes flip_lanes(lanes x, unsigned flips)
{
    (void)flips;
    return x;
}

#else

typedef __typeof__(_Generic((real)0, float : (int32_t)0, double : (int64_t)0)) lane_index;
typedef lane_index lane_set __attribute__((vector_size(sizeof(lanes))));

RITZ_INLINE lane_set lane_indices(void)
{
    lane_set index = {0};
    UNROLL
    for (int l = 0; l < LANES; l++) index[l] = l;
    return index;
}

/* The lanes whose index has these bits. */
RITZ_INLINE lane_set lanes_where(unsigned mask, unsigned value)
{
    return (lane_indices() & (int)mask) == (int)value;
}

RITZ_INLINE lanes choose_lanes(lane_set chosen, lanes yes, lanes no)
{
    return (lanes)(((lane_set)yes & chosen) | ((lane_set)no & ~chosen));
}

/* -1 in the lanes whose index shares an odd number of bits with the mask, and 1 in the others. */
RITZ_INLINE lanes lane_signs(unsigned mask)
{
    lane_set odd = lane_indices() & (int)mask;
    odd ^= odd >> 2;
    odd ^= odd >> 1;
    return (lanes)((lane_set)spread_lanes(1) | odd << (8 * REAL_BYTES - 1));
}

/* Lane l is lane from[l] of a and b, side by side. */
RITZ_INLINE lanes pick_lanes(lanes a, lanes b, lane_set from)
{
#ifdef __clang__
    lanes x = {0};
    for (int l = 0; l < LANES; l++) x[l] = from[l] < LANES ? a[from[l]] : b[from[l] - LANES];
    return x;
#else
    return __builtin_shuffle(a, b, from);
#endif
}

/* Lane l is lane l ^ flips of x, for flips below LANES. */
RITZ_INLINE lanes flip_lanes(lanes x, unsigned flips)
{
    return pick_lanes(x, x, lane_indices() ^ (int)flips);
}

#endif
#endif

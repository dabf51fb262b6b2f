/* Sets of qubits, as masks. For the host and for kernels. */
#ifndef QUBITS_BITS_H
#define QUBITS_BITS_H

#include <stdint.h>

#ifdef __CUDACC__
#define BITS_INLINE static __device__ __forceinline__
#define BUILT_IN(host, gpu) (gpu)
#else
#define BITS_INLINE static inline
#define BUILT_IN(host, gpu) (host)
#endif

BITS_INLINE uint64_t bit(int j)
{
    return (uint64_t)1 << j;
}

BITS_INLINE uint64_t low_bits(int count)
{
    return count < 64 ? bit(count) - 1 : ~(uint64_t)0;
}

/* Baseline x86-64 has no instruction for it, and the builtin would be a call. */
BITS_INLINE int count_bits(uint64_t mask)
{
#ifdef __CUDACC__
    return __popcll(mask);
#else
    const uint64_t twos = mask - (mask >> 1 & 0x5555555555555555);
    const uint64_t fours = (twos & 0x3333333333333333) + (twos >> 2 & 0x3333333333333333);
    return (int)(((fours + (fours >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
#endif
}

BITS_INLINE int parity_of(uint64_t mask)
{
    return BUILT_IN(__builtin_parityll(mask), __popc((uint32_t)(mask ^ mask >> 32)) & 1);
}

/* The mask must not be empty. */
BITS_INLINE int lowest_bit(uint64_t mask)
{
    return BUILT_IN(__builtin_ctzll(mask), __ffsll((long long)mask) - 1);
}

BITS_INLINE int highest_bit(uint64_t mask)
{
    return 63 - BUILT_IN(__builtin_clzll(mask), __clzll((long long)mask));
}

/* The low bits of number, moved in order to the places of the mask's. */
BITS_INLINE uint64_t deposit(uint64_t number, uint64_t mask)
{
    uint64_t result = 0;
    for (; number && mask; number >>= 1, mask &= mask - 1) result |= mask & -mask & -(number & 1);
    return result;
}

/* The reverse: the bits of index at the mask's places, packed. */
BITS_INLINE uint64_t extract(uint64_t index, uint64_t mask)
{
    uint64_t result = 0;
    for (index &= mask; index; index &= index - 1) result |= bit(count_bits(mask & ((index & -index) - 1)));
    return result;
}

/* The sum of two numbers that were deposited in the mask. */
BITS_INLINE uint64_t add_within(uint64_t a, uint64_t b, uint64_t mask)
{
    return ((a | ~mask) + b) & mask;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): j is a name */
#define FOR_BITS(j, mask) \
    for (uint64_t j##_left = (mask), j; j##_left && (j = lowest_bit(j##_left), 1); j##_left &= j##_left - 1)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif

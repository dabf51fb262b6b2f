/* The CPU's half of element.h: vector lanes, and the wrapper that makes an element function a kernel. */
#ifndef RUNTIME_CPU_LANES_H
#define RUNTIME_CPU_LANES_H

#if RITZ_VECTOR_BYTES == 0
#define LANES 1
#else
#define LANES (RITZ_VECTOR_BYTES / REAL_BYTES)
#endif

#if LANES == 1
#include "runtime/one_lane.h"
#else

typedef real lanes __attribute__((vector_size(LANES * sizeof(real))));

/* Sums are doubles. Single-precision lanes add to them in two halves, so that a tally fits one register too. */
typedef double tally __attribute__((vector_size(RITZ_VECTOR_BYTES)));

#if LANES == 2
#define EVEN_LANES 0, 2
#define ODD_LANES 1, 3
#define FIRST_PAIRS 0, 2
#define LAST_PAIRS 1, 3
#elif LANES == 4
#define EVEN_LANES 0, 2, 4, 6
#define ODD_LANES 1, 3, 5, 7
#define FIRST_PAIRS 0, 4, 1, 5
#define LAST_PAIRS 2, 6, 3, 7
#elif LANES == 8
#define EVEN_LANES 0, 2, 4, 6, 8, 10, 12, 14
#define ODD_LANES 1, 3, 5, 7, 9, 11, 13, 15
#define FIRST_PAIRS 0, 8, 1, 9, 2, 10, 3, 11
#define LAST_PAIRS 4, 12, 5, 13, 6, 14, 7, 15
#else
#define EVEN_LANES 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30
#define ODD_LANES 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31
#define FIRST_PAIRS 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#define LAST_PAIRS 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31
#endif

#ifdef __clang__
#define SHUFFLE(a, b, order) __builtin_shufflevector(a, b, order)
#else
typedef __typeof__(_Generic((real)0, float : (int32_t)0, double : (int64_t)0)) lane_number;
typedef lane_number lane_numbers __attribute__((vector_size(RITZ_VECTOR_BYTES)));
#define SHUFFLE(a, b, order) __builtin_shuffle(a, b, (lane_numbers){order})
#endif

RITZ_INLINE lanes load_lanes(const real *from)
{
    lanes x;
    memcpy(&x, from, sizeof x);
    return x;
}

RITZ_INLINE void store_lanes(real *to, lanes x)
{
    memcpy(to, &x, sizeof x);
}

RITZ_INLINE lanes spread_lanes(real x)
{
    return x - (lanes){0}; /* x - 0 is x for every x, -0 too, so it compiles to a broadcast */
}

/* GCC converts a whole vector of floats in halves, through extra shuffles; a loop over lanes gets one instruction. */
RITZ_INLINE lanes load_floats(const float *from)
{
    lanes x = {0};
    UNROLL
    for (int l = 0; l < LANES; l++) x[l] = from[l];
    return x;
}

RITZ_INLINE real lane(lanes x, int l)
{
    return x[l];
}

RITZ_INLINE void set_lane(lanes *x, int l, real value)
{
    lanes copy = *x; /* in registers, or GCC takes the other lanes for uninitialised */
    copy[l] = value;
    *x = copy;
}

/* sum += (scale a) (scale b) */
RITZ_INLINE void add_product(tally *sum, lanes a, lanes b, double scale)
{
#if REAL_BYTES == 8
    *sum += (scale * a) * (scale * b);
#else
    typedef double doubles __attribute__((vector_size(2 * RITZ_VECTOR_BYTES)));
    const union {
        doubles whole;
        tally half[2];
    } x = {__builtin_convertvector(a, doubles)}, y = {__builtin_convertvector(b, doubles)};
    *sum += (scale * x.half[0]) * (scale * y.half[0]);
    *sum += (scale * x.half[1]) * (scale * y.half[1]);
#endif
}

RITZ_INLINE double fold(tally sum)
{
    double total = 0;
    for (size_t l = 0; l < sizeof sum / sizeof total; l++) total += sum[l];
    return total;
}
#endif

/* A finish step's team is one thread. */
enum { TEAM = 1 };

RITZ_INLINE int team_rank(void)
{
    return 0;
}

RITZ_INLINE double team_sum(double x)
{
    return x;
}

RITZ_INLINE double team_max(double x)
{
    return x;
}

RITZ_INLINE real team_exchange(real x, int distance)
{
    (void)distance;
    return x;
}

RITZ_INLINE uint32_t team_votes(bool condition)
{
    return condition;
}

RITZ_INLINE int first_voter(uint32_t votes)
{
    (void)votes;
    return 0;
}

RITZ_INLINE void team_sync(void)
{
}

#define DEFINE_KERNEL(name, args_type, sum_count, group_width, finish_step, team)                         \
    static bool name##_sweep(const void *args, int64_t group, int64_t first, int64_t end, double *totals) \
    {                                                                                                     \
        const args_type own = *(const args_type *)args; /* which no store can alias */                    \
        tally sums[(sum_count) + 1] = {0};                                                                \
        const bool took_part = name(&own, group, (span){first, end, LANES}, sums);                        \
        UNROLL                                                                                            \
        for (int s = 0; s < (sum_count); s++) totals[s] += fold(sums[s]);                                 \
        return took_part;                                                                                 \
    }                                                                                                     \
    static void name##_conclude(const void *args, int64_t group, const double *sums)                      \
    {                                                                                                     \
        finish_step((const args_type *)args, group, sums);                                                \
    }                                                                                                     \
    RITZ_API const kernel KERNEL_SYMBOL(name) = {sizeof(args_type), sum_count,       group_width, LANES,  \
                                                 name##_sweep,      name##_conclude, NULL}

#endif

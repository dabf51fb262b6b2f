/* The GPU's half of element.h: its loop and its reduction, for every kernel. */
#ifndef RUNTIME_CUDA_LANES_CUH
#define RUNTIME_CUDA_LANES_CUH

#include "runtime/cuda/chain.cuh"
#include "runtime/cuda/grid.h"

#define LANES 1
#include "runtime/one_lane.h"

/* A finish step's team is a warp. */
enum { TEAM = WARP };

RITZ_INLINE int team_rank(void)
{
    return threadIdx.x % WARP;
}

RITZ_INLINE double team_sum(double x)
{
    UNROLL
    for (int distance = WARP / 2; distance; distance /= 2) x += __shfl_xor_sync(~0U, x, distance);
    return x;
}

RITZ_INLINE double team_max(double x)
{
    UNROLL
    for (int distance = WARP / 2; distance; distance /= 2) x = fmax(x, __shfl_xor_sync(~0U, x, distance));
    return x;
}

/* The x of the thread whose rank differs in the bits of distance. */
RITZ_INLINE real team_exchange(real x, int distance)
{
    return __shfl_xor_sync(~0U, x, distance);
}

/* A bit for each thread. */
RITZ_INLINE uint32_t team_votes(bool condition)
{
    return __ballot_sync(~0U, condition);
}

RITZ_INLINE int first_voter(uint32_t votes)
{
    return __ffs(votes) - 1;
}

RITZ_INLINE void team_sync(void)
{
    __syncwarp();
}

/* Leaves the block's totals in every thread of the first warp. */
template <int count> RITZ_INLINE void sum_over_block(double *sums)
{
    __shared__ double of_warp[count][BLOCK_THREADS / WARP];
    UNROLL
    for (int s = 0; s < count; s++) {
        sums[s] = team_sum(sums[s]);
        if (team_rank() == 0) of_warp[s][threadIdx.x / WARP] = sums[s];
    }
    __syncthreads();
    if (threadIdx.x >= WARP) return;
    UNROLL
    for (int s = 0; s < count; s++) {
        sums[s] = 0;
        UNROLL
        for (int w = 0; w < BLOCK_THREADS / WARP; w++)
            if (w * WARP < blockDim.x) sums[s] += of_warp[s][w];
    }
}

/* The group's last block adds the totals of all, in a fixed order, and alone returns true. It waits for each to replace
 * a NaN that no sum has, and then puts that back. A total that is its own flag needs no fence and no atomic counter,
 * which would take longer than a small kernel. Blocks start in order, so those it waits for are running or done. */
template <int count> RITZ_INLINE bool sum_over_grid(const grid &g, unsigned group, unsigned own_part, double *sums)
{
    constexpr uint64_t missing = ~0ULL;
    volatile uint64_t *partials = g.partials + (size_t)group * count * g.parts;
    const unsigned others = g.parts - 1;
    if (own_part < others) {
        UNROLL
        for (int s = 0; s < count; s++) {
            const uint64_t bits = __double_as_longlong(sums[s]);
            if (threadIdx.x == s) partials[s * g.parts + own_part] = bits == missing ? missing - 1 : bits;
        }
        return false;
    }

    UNROLL
    for (int s = 0; s < count; s++) sums[s] = threadIdx.x == 0 ? sums[s] : 0;
    for (unsigned part = threadIdx.x; part < others; part += blockDim.x) {
        uint64_t bits[count];
        for (bool complete = false; !complete;) {
            complete = true;
            UNROLL
            for (int s = 0; s < count; s++) complete &= (bits[s] = partials[s * g.parts + part]) != missing;
        }
        UNROLL
        for (int s = 0; s < count; s++) {
            sums[s] += __longlong_as_double(bits[s]);
            partials[s * g.parts + part] = missing;
        }
    }
    __syncthreads(); /* the first warp has read the shared memory that is written again next */
    sum_over_block<count>(sums);
    return true;
}

template <int count, bool team, auto body, auto finish, class Args> RITZ_INLINE void drive(const Args &a, const grid &g)
{
    const unsigned slot = g.in_turn ? blockIdx.y : blockIdx.x, part = g.in_turn ? blockIdx.x : blockIdx.y;
    const int64_t group = g.first_group + slot;
    const span rows = {part * blockDim.x + threadIdx.x, g.rows, g.parts * blockDim.x};
    double sums[count + 1] = {};
    await_predecessor();
    [[maybe_unused]] const bool took_part = body(&a, group, rows, sums);
    if constexpr (count > 0) {
        if (!took_part) return;
        sum_over_block<count>(sums);
        if (g.parts > 1 && !sum_over_grid<count>(g, slot, part, sums)) return;
        if (threadIdx.x < (team ? WARP : 1)) finish(&a, group, sums);
    }
}

#define DEFINE_KERNEL(name, args_type, sum_count, group_width, finish_step, team)                                   \
    static __global__ void __launch_bounds__(BLOCK_THREADS, BLOCKS_PER_MULTIPROCESSOR)                              \
        name##_kernel(const __grid_constant__ args_type a, const __grid_constant__ grid g)                          \
    {                                                                                                               \
        drive<sum_count, team, name, finish_step>(a, g);                                                            \
    }                                                                                                               \
    RITZ_API const kernel KERNEL_SYMBOL(name) = {sizeof(args_type),          sum_count, group_width, 1, NULL, NULL, \
                                                 (const void *)name##_kernel}

#endif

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

/* Each block leaves its totals and takes a ticket. The last adds them all, in an order that does not depend on which
 * block it is, and alone returns true. */
template <int count> RITZ_INLINE bool sum_over_grid(const grid &g, double *sums)
{
    __shared__ bool is_last;
    double *partials = g.partials + (size_t)blockIdx.x * count * gridDim.y;
    if (threadIdx.x == 0) {
        UNROLL
        for (int s = 0; s < count; s++) partials[s * gridDim.y + blockIdx.y] = sums[s];
        unsigned ticket; /* an atomicInc, which wraps to zero, with the fences on both sides in one instruction */
        asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;"
                     : "=r"(ticket)
                     : "l"(g.tickets + blockIdx.x), "r"(gridDim.y - 1)
                     : "memory");
        is_last = ticket == gridDim.y - 1;
    }
    __syncthreads();
    if (!is_last) return false;

    UNROLL
    for (int s = 0; s < count; s++) sums[s] = 0;
    for (unsigned part = threadIdx.x; part < gridDim.y; part += blockDim.x) {
        UNROLL
        for (int s = 0; s < count; s++) sums[s] += __ldcg(partials + s * gridDim.y + part);
    }
    sum_over_block<count>(sums);
    return true;
}

template <int count, bool team, auto body, auto finish, class Args> RITZ_INLINE void drive(const Args &a, const grid &g)
{
    const int64_t group = g.first_group + blockIdx.x;
    const span rows = {blockIdx.y * blockDim.x + threadIdx.x, g.rows, gridDim.y * blockDim.x};
    double sums[count + 1] = {};
    await_predecessor();
    [[maybe_unused]] const bool took_part = body(&a, group, rows, sums);
    if constexpr (count > 0) {
        if (!took_part) return;
        sum_over_block<count>(sums);
        if (gridDim.y > 1 && !sum_over_grid<count>(g, sums)) return;
        if (threadIdx.x < (team ? WARP : 1)) finish(&a, group, sums);
    }
}

#define DEFINE_KERNEL(name, args_type, sum_count, group_width, finish_step, team)                                   \
    static __global__ void __launch_bounds__(BLOCK_THREADS)                                                         \
        name##_kernel(const __grid_constant__ args_type a, const __grid_constant__ grid g)                          \
    {                                                                                                               \
        drive<sum_count, team, name, finish_step>(a, g);                                                            \
    }                                                                                                               \
    RITZ_API const kernel KERNEL_SYMBOL(name) = {sizeof(args_type),          sum_count, group_width, 1, NULL, NULL, \
                                                 (const void *)name##_kernel}

#endif

/* The GPU's half of stencil.h. A block copies the links of its sites to shared memory, while the kernel before it is
 * still ending, and each thread then takes some of the items of one site. */
#ifndef LATTICE_KERNELS_STENCIL_CUDA_CUH
#define LATTICE_KERNELS_STENCIL_CUDA_CUH

#include <cuda_pipeline.h>

struct neighbours {
    uint32_t site;
};

RITZ_INLINE neighbours find_neighbours(const geometry *g, const visit *v, int axis, int distance)
{
    return {site_of(g, reached(g, v->p, axis, distance))};
}

RITZ_INLINE lanes boundary_signs(const geometry *g, const visit *v, int axis, int distance, real boundary)
{
    return sign_of_path(g, v->p, axis, distance, boundary);
}

/* A number for each lane's site, such as a staggered phase. */
#define FOR_EACH_LANE(g, v, p, value) [&](place p) { return (real)(value); }((v)->p)

/* A GPU has other warps to run meanwhile. */
RITZ_INLINE void look_ahead(const geometry *, const scalar *, int)
{
}

RITZ_INLINE bool are_far(const neighbours *)
{
    return false;
}

/* Opaque to the compiler, which would keep every offset as 64 bits, in registers that loads in flight need. */
RITZ_INLINE scalar *advanced(const void *from, uint32_t scalars)
{
    scalar *to;
    asm("mad.wide.u32 %0, %1, %2, %3;" : "=l"(to) : "r"(scalars), "n"(sizeof(scalar)), "l"(from));
    __builtin_assume(__isGlobal(to));
    return to;
}

RITZ_INLINE const scalar *in_lane_order(const geometry *g, const scalar *field, const neighbours *n, int components,
                                        scalar *, int *stride)
{
    *stride = tile_of(g);
    return advanced(field, offset_of(g, n->site, components));
}

#if REAL_BYTES == 4
typedef float2 wide_scalar;
#else
typedef double2 wide_scalar;
#endif

RITZ_INLINE pack load_constant(const scalar *from)
{
    const wide_scalar z = __ldg((const wide_scalar *)from);
    return from_parts(z.x, z.y);
}

/* Results are marked for early eviction, which keeps L2 for the neighbours. */
RITZ_INLINE void store_result(scalar *to, pack z)
{
    __stcs((wide_scalar *)to, wide_scalar{z.re, z.im});
}

struct __align__(16) KERNEL_SYMBOL(grain)
{
    scalar at[LINK_GRAIN];
};

/* A thread's grains are a warp apart. */
struct KERNEL_SYMBOL(link_room) {
    KERNEL_SYMBOL(grain) * first;
    int rows, rank, team;
};
typedef KERNEL_SYMBOL(link_room) link_room;

/* Every thread of a warp calls this. */
RITZ_INLINE void leave_sums(const sweep *s, item which, uint32_t group, const real *sums)
{
    UNROLL
    for (int k = 0; k < 2; k++) {
        if (k >= s->sum_count) break;
        const double total = team_sum(sums[k]);
        if (team_rank() == 0) partial_at(s, which, group)[k] = total;
    }
}

RITZ_INLINE constexpr int grains_in_link(int rows)
{
    return (rows * COLOURS + LINK_GRAIN - 1) / LINK_GRAIN;
}

/* Links are read once, so they too are marked for early eviction. */
RITZ_INLINE void copy_grain(void *to, const scalar *from, bool is_whole)
{
#if __CUDA_ARCH__ >= 800
    uint64_t once;
    asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(once));
    const unsigned shared = (unsigned)__cvta_generic_to_shared(to);
    if (is_whole)
        asm volatile("cp.async.cg.shared.global.L2::cache_hint [%0], [%1], 16, %2;" ::"r"(shared), "l"(from),
                     "l"(once));
    else
        asm volatile("cp.async.ca.shared.global.L2::cache_hint [%0], [%1], 8, %2;" ::"r"(shared), "l"(from), "l"(once));
#else
    __pipeline_memcpy_async(to, from, is_whole ? 16 : 8);
#endif
}

/* The links must have been complete before the last kernel began. */
RITZ_INLINE void stage_link(link_room room, int slot, const geometry *g, link_field U, int parity, int axis,
                            const neighbours *n)
{
    if ((slot & (room.team - 1)) != room.rank) return;
    U.rows = room.rows;
    const scalar *from = links_along(g, U, parity, axis);
    UNROLL
    for (int k = 0; k < grains_in_link(room.rows); k++)
        copy_grain(room.first + WARP * (slot * grains_in_link(room.rows) + k),
                   from + link_offset(g, n->site, room.rows, k * LINK_GRAIN),
                   (k + 1) * LINK_GRAIN <= room.rows * COLOURS);
}

RITZ_INLINE colour_matrix staged_link(link_room room, int slot)
{
    colour_matrix u;
    UNROLL
    for (int k = 0; k < grains_in_link(room.rows); k++) {
        const KERNEL_SYMBOL(grain) entries = room.first[WARP * (slot * grains_in_link(room.rows) + k)];
        UNROLL
        for (int e = k * LINK_GRAIN; e < (k + 1) * LINK_GRAIN && e < room.rows * COLOURS; e++)
            u.at[e / COLOURS][e % COLOURS] = load(entries.at, e % LINK_GRAIN);
    }
    if (room.rows != COLOURS) rebuild_third_row(&u);
    return u;
}

extern __shared__ __align__(16) char shared_links[];

/* The shared memory that a stencil has asked for itself. */
RITZ_INLINE void *beyond_links(const sweep *s, link_room room, int slots)
{
    return (KERNEL_SYMBOL(grain) *)shared_links + s->block_sites * slots * grains_in_link(room.rows);
}

template <int slots, int rows, class State, auto prepare, auto apply, class Args>
RITZ_INLINE void sweep_block(const Args &given)
{
    Args a = given;
    if (rows == 2) a.over.g.tile_bits = GPU_TILE_BITS; /* as it is, but a constant: components then cost no address */
    const sweep *s = &a.over;
    const uint32_t sites = (uint32_t)s->g.sites, blocks = s->blocks, layer = blockIdx.x / blocks;
    const uint32_t has_both = s->parity == BOTH_PARITIES, half = layer & has_both, rank = threadIdx.x / s->block_sites;
    const uint32_t local = threadIdx.x - rank * s->block_sites;
    const uint32_t number = (blockIdx.x - layer * blocks) * s->block_sites + local;
    const link_room room = {(KERNEL_SYMBOL(grain) *)shared_links +
                                local / WARP * (WARP * slots * grains_in_link(rows)) + local % WARP,
                            rows, (int)rank, (int)(blockDim.x / s->block_sites)};
    const visit v = visit_at(s, s->parity == BOTH_PARITIES ? half : s->parity, min(number, sites - 1));
    State state;
    let_successor_start();
    prepare(&a, &v, &state, room);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    await_predecessor();
    if (number - local % WARP >= sites) return;

    const uint32_t group = half * ((sites + WARP - 1) / WARP) + v.site / WARP;
    item which = {(int32_t)(layer >> has_both) * s->pass_columns, (int32_t)rank};
    const int32_t end = min(s->columns, which.column + s->pass_columns);
#pragma unroll 1
    for (;; which.slice += room.team) {
        for (; which.slice >= s->slices; which.slice -= s->slices) which.column++;
        if (which.column >= end) return;
        if (s->finished && s->finished[which.column]) continue;
        real sums[2] = {0, 0};
        if (number < sites) apply(&a, &state, room, which, sums);
        leave_sums(s, which, group, sums);
    }
}

/* The links of the kernel have this many rows, and a thread has at most this many registers. */
#define STENCIL_KERNEL(name, stencil, slots, rows, registers)                                     \
    static __global__ void __launch_bounds__(65536 / (registers) / WARP * WARP, 1)                \
        name##_kernel(const __grid_constant__ stencil##_args a)                                   \
    {                                                                                             \
        sweep_block<slots, rows, stencil##_state, stencil##_prepare, stencil##_apply>(a);         \
    }                                                                                             \
    RITZ_API const kernel KERNEL_SYMBOL(name) = {sizeof(stencil##_args),     0, 1, 1, NULL, NULL, \
                                                 (const void *)name##_kernel}

#endif

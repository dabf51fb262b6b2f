/* The GPU's half of spinless.h. A colour vector is a third the size of a link, so reading a staged link for each item
 * would be most of the work. Instead a thread keeps the sums of a bundle of columns in registers, and links pass
 * through once. Shared memory is all left to L1. */
#ifndef LATTICE_KERNELS_SPINLESS_CUDA_CUH
#define LATTICE_KERNELS_SPINLESS_CUDA_CUH

/* Entries from this one on, as many as 16 bytes hold. They are marked for early eviction from L2, but not from L1,
 * where the rest of the team finds them. */
RITZ_INLINE void stream_entries(const scalar *from, int e, bool is_pair, colour_matrix *u)
{
    pack *first = &u->at[e / COLOURS][e % COLOURS];
#if __CUDA_ARCH__ >= 800
    uint64_t once;
    asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(once));
#if REAL_BYTES == 8
    asm("ld.global.nc.L2::cache_hint.v2.f64 {%0, %1}, [%2], %3;"
        : "=d"(first->re), "=d"(first->im)
        : "l"(from), "l"(once));
#else
    if (is_pair)
        asm("ld.global.nc.L2::cache_hint.v4.f32 {%0, %1, %2, %3}, [%4], %5;"
            : "=f"(first->re), "=f"(first->im), "=f"(first[1].re), "=f"(first[1].im)
            : "l"(from), "l"(once));
    else
        asm("ld.global.nc.L2::cache_hint.v2.f32 {%0, %1}, [%2], %3;"
            : "=f"(first->re), "=f"(first->im)
            : "l"(from), "l"(once));
#endif
#else
    for (int k = 0; k <= is_pair; k++) first[k] = load_constant(from + k);
#endif
}

template <int rows> RITZ_INLINE void stream_link(const geometry *g, const void *links, uint32_t site, colour_matrix *u)
{
    const scalar *first = advanced(links, link_offset(g, site, rows, 0));
    UNROLL
    for (int e = 0; e < rows * COLOURS; e += LINK_GRAIN) {
        const bool is_whole = e + LINK_GRAIN <= rows * COLOURS;
        stream_entries(is_whole ? first + e * tile_of(g) : advanced(links, link_offset(g, site, rows, e)), e,
                       is_whole && LINK_GRAIN == 2, u);
    }
}

/* Brings a link to L2. Memory gives 64 bytes at least, which four neighbouring threads share, so each asks for every
 * fourth grain. */
RITZ_INLINE void prefetch_link(const geometry *g, link_field U, uint32_t site)
{
    UNROLL_NONE
    for (int e = team_rank() % 4 * LINK_GRAIN; e < (int)U.rows * COLOURS; e += 4 * LINK_GRAIN)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(advanced(U.data, link_offset(g, site, (int)U.rows, e))));
}

/* A thread's site, and the group of sites whose sums it joins. */
struct KERNEL_SYMBOL(worker) {
    visit v;
    uint32_t group;
    bool prefetches;
    bool has_site; /* otherwise it repeats the last, and stores nothing */
};
typedef KERNEL_SYMBOL(worker) worker;

/* Takes hop i, and returns the next departure. While the loads are under way, one of a team sends for the next link. */
template <int width>
RITZ_INLINE departure take_hop(const spinless_args *a, const colour_hop *hops, int i, departure from, const worker *w,
                               const char *const *in, pack (*sum)[COLOURS])
{
    const geometry *g = &a->over.g;
    const colour_hop *h = &hops[i];
    const link_field U = links_of_hop(a, h, w->v.parity);
    const uint32_t owner = h->backward ? from.site : w->v.site;
    colour_matrix u;
    if (U.rows == COLOURS)
        stream_link<3>(g, U.data, owner, &u);
    else
        stream_link<2>(g, U.data, owner, &u);
    const neighbours n = {site_among_spins(a, from.site)};
    pack psi[width][COLOURS];
    real factors[width];
    UNROLL
    for (int k = 0; k < width; k++) factors[k] = read_neighbours(g, in[k], &n, COLOURS, 0, 0, COLOURS, psi[k]);

    departure next = from;
    if (i + 1 < a->hops.count) {
        next = departure_of(g, h + 1, w->v.p);
        if (width > 1 && w->prefetches)
            prefetch_link(g, links_of_hop(a, h + 1, w->v.parity), h[1].backward ? next.site : w->v.site);
    }

    if (U.rows != COLOURS) rebuild_third_row(&u);
    u = as_applied(&u, h->backward, weight_of(a, from));
    UNROLL
    for (int k = 0; k < width; k++) add_hop_to(sum[k], &u, factors[k], psi[k]);
    return next;
}

/* The loop stays rolled, so one kernel serves every list. It runs once for each parity that is read. */
template <int width>
RITZ_INLINE void take_hops(const spinless_args *a, const colour_hop *hops, const worker *w, const char **in,
                           pack (*sum)[COLOURS])
{
    departure from = departure_of(&a->over.g, hops, w->v.p);
    UNROLL_NONE
    for (int i = 0, end = a->hops.count - a->hops.within_parity; i < a->hops.count; end = a->hops.count) {
        UNROLL_NONE
        for (; i < end; i++) from = take_hop<width>(a, hops, i, from, w, in, sum);
        UNROLL
        for (int k = 0; k < width; k++) in[k] += (2 * w->v.parity - 1) * a->in.parity_step;
    }
}

/* A bit for each column of the bundle. */
template <int width> RITZ_INLINE unsigned wanted_columns(const sweep *s, int32_t first)
{
    const bool is_in_block = team_rank() < min(width, s->columns - first);
    return team_votes(is_in_block && !(s->finished && s->finished[first + team_rank()]));
}

/* A column that is not wanted reads one that is, so that it costs no traffic. */
template <int width>
RITZ_INLINE void apply_bundle(const spinless_args *a, const colour_hop *hops, const worker *w, item first)
{
    const unsigned wanted = wanted_columns<width>(&a->over, first.column);
    if (!wanted) return;
    const char *in[width];
    pack sum[width][COLOURS];
    UNROLL
    for (int k = 0; k < width; k++) {
        const item which = {first.column + (wanted >> k & 1 ? k : first_voter(wanted)), first.slice};
        in[k] = colours_at(a, a->in, !w->v.parity, which);
        begin_colours(a, &w->v, which, sum[k]);
    }
    UNROLL
    for (int k = 0; k < width; k++) weigh_site(a, sum[k]);
    take_hops<width>(a, hops, w, in, sum);
    UNROLL
    for (int k = 0; k < width; k++) {
        if (!(wanted >> k & 1)) continue;
        const item which = {first.column + k, first.slice};
        real sums[2] = {0, 0};
        if (w->has_site) conclude_colours(a, w->v, which, sum[k], sums);
        leave_sums(&a->over, which, w->group, sums);
    }
}

/* Blocks of the two parities alternate, so that what both read comes from memory once. The copy of the arguments holds
 * constants, and stays out of memory as long as the hops are read from the original. */
template <int width, bool has_full_tiles> RITZ_INLINE void sweep_bundles(const spinless_args &given)
{
    spinless_args a = given;
    if (has_full_tiles) a.over.g.tile_bits = GPU_TILE_BITS;
    a.over.g.image_bits = 0;
    const sweep *s = &a.over;
    const uint32_t sites = (uint32_t)s->g.sites, has_both = s->parity == BOTH_PARITIES, half = blockIdx.x & has_both;
    const uint32_t rank = threadIdx.x / s->block_sites, team = blockDim.x / s->block_sites;
    const uint32_t number = ((blockIdx.x >> has_both) - rank) * s->block_sites + threadIdx.x;
    const visit v = visit_at(s, has_both ? half : s->parity, min(number, sites - 1));
    const worker w = {v, half * ((sites + WARP - 1) / WARP) + v.site / WARP, rank == 1, number < sites};
    let_successor_start();
    await_predecessor();
    if (number - number % WARP >= sites) return;
    UNROLL_NONE
    for (item first = {0, (int32_t)rank};; first.slice += team) {
        for (; first.slice >= s->slices; first.slice -= s->slices) first.column += width;
        if (first.column >= s->columns) return;
        apply_bundle<width>(&a, given.hops.at, &w, first);
    }
}

#define BUNDLE_KERNEL(name, width, has_full_tiles)                                                                 \
    static __global__ void __launch_bounds__(4 * WARP, 65536 / SPINLESS_REGISTERS(REAL_BYTES, width) / (4 * WARP)) \
        name##_kernel(const __grid_constant__ spinless_args a)                                                     \
    {                                                                                                              \
        sweep_bundles<width, has_full_tiles>(a);                                                                   \
    }                                                                                                              \
    RITZ_API const kernel KERNEL_SYMBOL(name) = {sizeof(spinless_args),      0, 1, 1, NULL, NULL,                  \
                                                 (const void *)name##_kernel}

BUNDLE_KERNEL(spinless, 1, false);
BUNDLE_KERNEL(spinless_in_threes, 3, false);
BUNDLE_KERNEL(spinless_on_full_tiles, WIDEST_BUNDLE(REAL_BYTES), true);

#endif

/* The GPU's half of spinless.h. A colour vector is a third the size of a link, so reading a staged link for each item
 * would be most of the work. Instead a thread keeps the sums of a bundle of items in registers, and links pass through
 * once. Shared memory is all left to L1. */
#ifndef LATTICE_KERNELS_SPINLESS_CUDA_CUH
#define LATTICE_KERNELS_SPINLESS_CUDA_CUH

/* Marked for early eviction, which keeps the caches for the neighbours. */
template <int rows> RITZ_INLINE colour_matrix stream_link(const geometry *g, const void *links, uint32_t site)
{
    colour_matrix u;
    UNROLL
    for (int e = 0; e < rows * COLOURS; e += LINK_GRAIN) {
        const scalar *entry = (const scalar *)links + link_offset(g, site, rows, e);
        if (LINK_GRAIN == 2 && e + 1 < rows * COLOURS) {
            const float4 pair = __ldcs((const float4 *)entry);
            u.at[e / COLOURS][e % COLOURS] = from_parts(pair.x, pair.y);
            u.at[(e + 1) / COLOURS][(e + 1) % COLOURS] = from_parts(pair.z, pair.w);
        } else {
            const wide_scalar z = __ldcs((const wide_scalar *)entry);
            u.at[e / COLOURS][e % COLOURS] = from_parts(z.x, z.y);
        }
    }
    if (rows != COLOURS) rebuild_third_row(&u);
    return u;
}

template <int bundle>
RITZ_INLINE void hop_bundle(const spinless_args *a, const visit *v, int i, const char *const *in, pack (*sum)[COLOURS])
{
    const geometry *g = &a->over.g;
    const colour_hop *h = &a->hops.at[i];
    const departure from = departure_of(g, h, v->p);
    const neighbours n = {site_among_spins(a, from.site)};
    pack psi[bundle][COLOURS];
    real weights[bundle];
    UNROLL
    for (int k = 0; k < bundle; k++)
        weights[k] = weight_of(a, from) * read_neighbours(g, in[k], &n, COLOURS, 0, 0, COLOURS, psi[k]);
    const link_field U = links_of_hop(a, v->parity, i);
    const uint32_t owner = h->backward ? from.site : v->site;
    const colour_matrix u = U.rows == COLOURS ? stream_link<3>(g, U.data, owner) : stream_link<2>(g, U.data, owner);
    if (h->backward) {
        UNROLL
        for (int k = 0; k < bundle; k++) add_transported(&u, true, weights[k], psi[k], sum[k]);
    } else {
        UNROLL
        for (int k = 0; k < bundle; k++) add_transported(&u, false, weights[k], psi[k], sum[k]);
    }
}

/* The loop stays rolled, so one kernel serves every list. */
template <int bundle>
RITZ_INLINE void take_hops(const spinless_args *a, const visit *v, const char **in, pack (*sum)[COLOURS])
{
    UNROLL_NONE
    for (int i = 0, end = a->hops.count - a->hops.within_parity; i < a->hops.count; end = a->hops.count) {
        UNROLL_NONE
        for (; i < end; i++) hop_bundle<bundle>(a, v, i, in, sum);
        UNROLL
        for (int k = 0; k < bundle; k++) in[k] += (2 * v->parity - 1) * a->in.parity_step;
    }
}

/* A bit is set for each item from first on that is wanted. The others take the place of one that is, so that they cost
 * no traffic. */
template <int bundle> RITZ_INLINE unsigned fill_bundle(const sweep *s, int32_t first, item *items)
{
    item next = {first / s->slices, first % s->slices}, stand_in = next;
    unsigned wanted = 0;
    UNROLL
    for (int k = 0; k < bundle; k++) {
        items[k] = next;
        if (next.column < s->columns && !(s->finished && s->finished[next.column])) {
            wanted |= 1 << k;
            stand_in = next;
        }
        if (++next.slice == s->slices) next = {next.column + 1, 0};
    }
    UNROLL
    for (int k = 0; k < bundle; k++)
        if (!(wanted >> k & 1)) items[k] = stand_in;
    return wanted;
}

template <int bundle>
RITZ_INLINE void apply_bundle(const spinless_args *a, const visit *v, bool is_site, uint32_t group, int32_t first)
{
    const sweep *s = &a->over;
    item items[bundle];
    const unsigned wanted = fill_bundle<bundle>(s, first, items);
    if (!wanted) return;
    const char *in[bundle];
    pack sum[bundle][COLOURS];
    UNROLL
    for (int k = 0; k < bundle; k++) {
        in[k] = colours_at(a, a->in, !v->parity, items[k]);
        begin_colours(a, v, items[k], sum[k]);
    }
    take_hops<bundle>(a, v, in, sum);
    item which = {first / s->slices, first % s->slices}; /* counted again, to spare registers meanwhile */
    UNROLL
    for (int k = 0; k < bundle; k++) {
        if (wanted >> k & 1) {
            real sums[2] = {0, 0};
            if (is_site) conclude_colours(a, *v, which, sum[k], sums);
            leave_sums(s, which, group, sums);
        }
        if (++which.slice == s->slices) which = {which.column + 1, 0};
    }
}

/* Blocks of the two parities alternate, so that what both read comes from memory once. */
template <int bundle> RITZ_INLINE void sweep_bundles(const spinless_args *a)
{
    const sweep *s = &a->over;
    const uint32_t sites = (uint32_t)s->g.sites, has_both = s->parity == BOTH_PARITIES, half = blockIdx.x & has_both;
    const uint32_t rank = threadIdx.x / s->block_sites, team = blockDim.x / s->block_sites;
    const uint32_t number = ((blockIdx.x >> has_both) - rank) * s->block_sites + threadIdx.x;
    const visit v = visit_at(s, has_both ? half : s->parity, min(number, sites - 1));
    const uint32_t group = half * ((sites + WARP - 1) / WARP) + v.site / WARP;
    let_successor_start();
    await_predecessor();
    if (number - number % WARP >= sites) return;
    UNROLL_NONE
    for (int32_t first = rank * bundle; first < s->columns * s->slices; first += team * bundle)
        apply_bundle<bundle>(a, &v, number < sites, group, first);
}

#define BUNDLE_KERNEL(name, bundle)                                                                           \
    static __global__ void __launch_bounds__(65536 / SPINLESS_REGISTERS(REAL_BYTES, bundle) / WARP * WARP, 1) \
        name##_kernel(const __grid_constant__ spinless_args a)                                                \
    {                                                                                                         \
        sweep_bundles<bundle>(&a);                                                                            \
    }                                                                                                         \
    RITZ_API const kernel KERNEL_SYMBOL(name) = {sizeof(spinless_args),      0, 1, 1, NULL, NULL,             \
                                                 (const void *)name##_kernel}

BUNDLE_KERNEL(spinless, 1);
BUNDLE_KERNEL(spinless_in_threes, 3);

#endif

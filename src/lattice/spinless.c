#include "lattice/spinless.h"

void add_hop(hop_list *hops, const geometry *g, int field, int axis, int distance, uint32_t negations)
{
    const int32_t L = whole_extent(g, axis), steps = (distance % L + L) % L, whole_turns = (distance - steps) / L;
    if (axis == TIME && negations & GOING_ROUND_TIME && whole_turns % 2) negations ^= ALWAYS;
    colour_hop *h = &hops->at[hops->count++];
    *h = (colour_hop){.negations = negations, .link = AXES * field + axis, .backward = distance < 0};
    h->steps[axis] = (uint32_t)steps;
}

static void find_links(const geometry *g, ritz_type type, hop_list *hops)
{
    for (int i = 0; i < hops->count; i++) {
        colour_hop *h = &hops->at[i];
        const link_field U = hops->links[h->link / AXES];
        const int64_t bytes = g->sites * U.rows * COLOURS * (int64_t)ritz_type_size(type);
        for (int parity = EVEN; parity <= ODD; parity++)
            h->links[parity] = (char *)U.data + ((parity ^ h->backward) * AXES + h->link % AXES) * bytes;
    }
}

typedef struct bundling {
    const char *kernel;
    int width;
} bundling;

/* The widest bundle is the fastest, unless too much of it stays empty. */
static bundling bundling_for(const ritz_gauge *U, ritz_block out)
{
    if (!U->ctx->device.is_gpu || out.cols == 1) return (bundling){"spinless", 1};
    const int widest = WIDEST_BUNDLE(out.type == RITZ_C128 ? 8 : 4);
    const bool is_wasteful = 5 * ceil_div(out.cols, widest) * widest > 6 * ceil_div(out.cols, 3) * 3;
    return is_wasteful || U->g.tile_bits < GPU_TILE_BITS ? (bundling){"spinless_in_threes", 3}
                                                         : (bundling){"spinless_on_full_tiles", widest};
}

void run_hops(ritz_field field, const hop_list *hops, const dirac_step *s)
{
    ritz_context *ctx = field.gauge->ctx;
    const ritz_type type = s->to.out.type;
    const int items = field.slices * field.spins;
    const bundling b = bundling_for(field.gauge, s->to.out);
    const stencil shape = {.kernel = b.kernel,
                           .bundle = b.width,
                           .g = &field.gauge->g,
                           .slices = field.slices,
                           .items = items,
                           .links = hops->count,
                           .link_rows = COLOURS,
                           .site_bytes = items * (int64_t)ritz_type_size(type) * COLOURS};
    spinless_args args = {.hops = *hops,
                          .spin_bits = __builtin_ctz((unsigned)field.spins),
                          .in = view_of_field(&shape, &s->to, s->in.data ? s->in : s->x),
                          .x = view_of_field(&shape, &s->to, s->x),
                          .hop_weight = s->hop_weight,
                          .site_weight = s->site_weight};
    if (!s->in.data) args.hops.count = 0;
    find_links(shape.g, type, &args.hops);
    RUN_STENCIL(ctx, &shape, &s->to, &args);
}

static double value_of(const ritz_dirac *D, site_factor factor)
{
    return factor == ONE ? 1 : factor == SITE_TERM ? D->diagonal : 1 / D->diagonal;
}

void run_hops_of_action(const ritz_dirac *D, const hop_list *hops, dirac_step s)
{
    s.hop_weight *= value_of(D, s.on_hop);
    s.site_weight *= value_of(D, s.on_site);
    run_hops(ritz_dirac_field(D, RITZ_ALL_SITES), hops, &s);
}

#include "lattice/spinless.h"

void add_hop(hop_list *hops, const geometry *g, int field, int axis, int distance, uint32_t negations)
{
    const int32_t L = whole_extent(g, axis), steps = (distance % L + L) % L, whole_turns = (distance - steps) / L;
    if (axis == TIME && negations & GOING_ROUND_TIME && whole_turns % 2) negations ^= ALWAYS;
    colour_hop *h = &hops->at[hops->count++];
    *h = (colour_hop){.negations = negations, .link = AXES * field + axis, .backward = distance < 0};
    h->steps[axis] = (uint32_t)steps;
}

static void find_links(const geometry *g, ritz_type type, spinless_args *args)
{
    for (int i = 0; i < args->hops.count; i++) {
        const colour_hop *h = &args->hops.at[i];
        const link_field U = args->hops.links[h->link / AXES];
        const int64_t bytes = g->sites * U.rows * COLOURS * (int64_t)ritz_type_size(type);
        for (int parity = EVEN; parity <= ODD; parity++)
            args->links[parity][i] = (char *)U.data + ((parity ^ h->backward) * AXES + h->link % AXES) * bytes;
    }
}

void run_hops(ritz_field field, const hop_list *hops, const dirac_step *s)
{
    ritz_context *ctx = field.gauge->ctx;
    const ritz_type type = s->to.out.type;
    const int items = field.slices * field.spins;
    const int bundle = ctx->device.is_gpu && items * s->to.out.cols > 1 ? 3 : 1;
    const stencil shape = {.kernel = bundle > 1 ? "spinless_in_threes" : "spinless",
                           .bundle = bundle,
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
    find_links(shape.g, type, &args);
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

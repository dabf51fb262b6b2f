/* The CPU's half of spinless.h: the links are staged, and the items go one at a time. */
#ifndef LATTICE_KERNELS_SPINLESS_CPU_H
#define LATTICE_KERNELS_SPINLESS_CPU_H

typedef struct spinless_state {
    visit v;
    neighbours of[MOST_HOPS];
} spinless_state;

/* The lanes of a folded lattice move together. They have one sign, unless just one half of time goes round. */
RITZ_INLINE lanes find_departures(const spinless_args *a, const colour_hop *h, const visit *v, neighbours *n)
{
    const geometry *g = &a->over.g;
    const departure first = departure_of(g, h, v->p);
    n->exchange = first.site % LANES;
    n->site = first.site - n->exchange;
    n->are_scattered = false;
    n->are_far = !h->backward || h->link % AXES > 1;
    const int32_t t = v->p.at[TIME] + (int32_t)h->steps[TIME];
    const bool signs_differ = g->fold[TIME] % LANES && t >= g->extent[TIME] && t < 2 * g->extent[TIME];
    if (fills_packs(g) && !signs_differ) return spread_lanes(weight_of(a, first));
    real weights[LANES];
    UNROLL_NONE
    for (int l = 0; l < LANES; l++) {
        const departure d = departure_of(g, h, place_of_lane(g, v, l));
        weights[l] = weight_of(a, d);
        n->of_lane[l] = d.site;
        n->are_scattered |= d.site != ((n->site + l) ^ n->exchange);
    }
    return load_lanes(weights);
}

RITZ_INLINE void spinless_prepare(const spinless_args *a, const visit *v, spinless_state *s, link_room room)
{
    const neighbours here = {.site = v->site};
    s->v = *v;
    for (int i = 0; i < a->hops.count; i++) {
        const colour_hop *h = &a->hops.at[i];
        neighbours *n = &s->of[i];
        const lanes weight = find_departures(a, h, v, n);
        stage_link(room, i, &a->over.g, links_of_hop(a, h, v->parity), 0, 0, h->backward ? n : &here);
        room[i] = as_applied(&room[i], h->backward, weight);
        n->site = site_among_spins(a, n->site);
        for (int l = 0; n->are_scattered && l < LANES; l++) n->of_lane[l] = site_among_spins(a, n->of_lane[l]);
    }
}

RITZ_INLINE void spinless_apply(const spinless_args *a, const spinless_state *s, link_room room, item which,
                                lanes *sums)
{
    const char *in = colours_at(a, a->in, !s->v.parity, which);
    pack sum[COLOURS];
    begin_colours(a, &s->v, which, sum);
    weigh_site(a, sum);
    for (int i = 0; i < a->hops.count; i++) {
        if (i == a->hops.count - a->hops.within_parity) in = colours_at(a, a->in, s->v.parity, which);
        pack psi[COLOURS];
        const lanes factor = read_neighbours(&a->over.g, in, &s->of[i], COLOURS, 0, 0, COLOURS, psi);
        add_hop_to(sum, &room[i], factor, psi);
    }
    conclude_colours(a, s->v, which, sum, sums);
}

STENCIL_KERNEL(spinless, spinless, MOST_HOPS, 3, 0);

#endif

/* The CPU's half of spinless.h: the links are staged, and the items go one at a time. */
#ifndef LATTICE_KERNELS_SPINLESS_CPU_H
#define LATTICE_KERNELS_SPINLESS_CPU_H

typedef struct spinless_state {
    visit v;
    neighbours of[MOST_HOPS];
    lanes weights[MOST_HOPS];
} spinless_state;

/* The lanes of a folded lattice move together, and have one sign unless the hop crosses a fold in time. */
RITZ_INLINE lanes find_departures(const geometry *g, const hop_list *hops, colour_hop h, const visit *v, neighbours *n)
{
    const departure first = departure_of(g, hops, h, v->p);
    const int32_t t = v->p.at[TIME] + h.steps[TIME];
    n->exchange = first.site % LANES;
    n->site = first.site - n->exchange;
    n->are_scattered = false;
    n->are_far = h.steps[0] >= 0 && h.steps[1] >= 0;
    if (LANES == 1 || (fills_packs(g) && t >= 0 && t < g->extent[TIME])) return spread_lanes(first.sign);
    real signs[LANES];
    UNROLL_NONE
    for (int l = 0; l < LANES; l++) {
        const departure d = departure_of(g, hops, h, place_of_lane(g, v, l));
        signs[l] = d.sign;
        n->of_lane[l] = d.site;
        n->are_scattered |= d.site != ((n->site + l) ^ n->exchange);
    }
    return load_lanes(signs);
}

RITZ_INLINE void spinless_prepare(const spinless_args *a, const visit *v, spinless_state *s, link_room room)
{
    const geometry *g = &a->over.g;
    const neighbours here = {.site = v->site};
    s->v = *v;
    for (int i = 0; i < a->hops.count; i++) {
        const colour_hop h = a->hops.at[i];
        neighbours *n = &s->of[i];
        s->weights[i] = (real)a->hop_weight * find_departures(g, &a->hops, h, v, n);
        stage_link(room, i, g, a->hops.links[h.link / AXES], parity_of_link(h, v->parity), h.link % AXES,
                   h.flags & BACKWARD_HOP ? n : &here);
        n->site = site_among_spins(a, n->site);
        for (int l = 0; n->are_scattered && l < LANES; l++) n->of_lane[l] = site_among_spins(a, n->of_lane[l]);
    }
}

RITZ_INLINE void spinless_apply(const spinless_args *a, const spinless_state *s, link_room room, item which,
                                lanes *sums)
{
    const char *const in[] = {colours_at(a, a->in, EVEN, which), colours_at(a, a->in, ODD, which)};
    pack sum[COLOURS];
    begin_colours(a, &s->v, which, sum);
    for (int i = 0; i < a->hops.count; i++) {
        const colour_hop h = a->hops.at[i];
        pack psi[COLOURS];
        const lanes weight = s->weights[i] * read_neighbours(&a->over.g, in[parity_across(h, s->v.parity)], &s->of[i],
                                                             COLOURS, 0, 0, COLOURS, psi);
        if (h.flags & BACKWARD_HOP)
            add_transported(&room[i], true, weight, psi, sum);
        else
            add_transported(&room[i], false, weight, psi, sum);
    }
    conclude_colours(a, s->v, which, sum, sums);
}

STENCIL_KERNEL(spinless, spinless, MOST_HOPS, 3, 0);

#endif

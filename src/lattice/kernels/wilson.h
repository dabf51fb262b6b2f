/* The stencil of every Wilson-type action: hop_weight on_hop H in + site_weight on_site x.
 *
 * With a turn, every field is read and written through gamma_5, and H' = gamma_5 H gamma_5 costs no code of its own. */
#ifndef LATTICE_KERNELS_WILSON_H
#define LATTICE_KERNELS_WILSON_H

#include "lattice/kernels/site_term.h"

typedef struct wilson_args {
    sweep over;
    link_field U;
    double boundary; /* the factor of a hop round time */
    int64_t turn;
    field_view in, x; /* either may be none */
    double hop_weight, site_weight;
    site_term on_hop, on_site;
    ending then;
} wilson_args;

/* The two flavours of a doublet are its slices in memory, but one item. */
typedef wilson_args doublet_args;

/* Of a thread on a GPU. */
#define WILSON_REGISTERS(real_bytes, flavours) ((real_bytes) == 8 ? 255 : (flavours) == 2 ? 168 : 128)

#ifdef RITZ_BUILD

typedef star wilson_state, doublet_state;

RITZ_INLINE void wilson_prepare(const wilson_args *a, const visit *v, star *s, link_room room)
{
    prepare_star(&a->over.g, a->U, (real)a->boundary, v, s, room);
}

RITZ_INLINE item of_flavour(item which, int flavour)
{
    which.slice += flavour;
    return which;
}

/* A GPU rebuilds each link once for both flavours. A CPU has them whole, and compiles the hop once. */
RITZ_INLINE void hop_flavours(const wilson_args *a, const star *s, link_room room, item which, int flavours, pack *sum)
{
    const geometry *g = &a->over.g;
#if ON_GPU
    UNROLL
    for (int i = 0; i < flavours * SPINOR; i++) sum[i] = scale(-1, zero());
    UNROLL
    for (int d = 0; d < DIRECTIONS; d++) {
        const colour_matrix u = staged_link(room, d);
        UNROLL
        for (int f = 0; f < flavours; f++) {
            pack psi[SPINOR];
            const lanes factor = read_neighbours(g, field_at(a->in, !s->v.parity, of_flavour(which, f)), &s->of[d],
                                                 SPINOR, (int)a->turn, first_used(d), end_of_used(d), psi);
            hop_from(s, d, &u, psi, factor, &sum[f * SPINOR]);
        }
    }
#else
    UNROLL_NONE
    for (int f = flavours - 1; f >= 0; f--) {
        UNROLL
        for (int i = 0; i < (flavours - 1) * SPINOR; i++) sum[SPINOR + i] = sum[i];
        hop(g, s, room, field_at(a->in, !s->v.parity, of_flavour(which, f)), (int)a->turn, sum);
    }
#endif
}

RITZ_INLINE void apply_flavours(const wilson_args *a, const star *s, link_room room, item which, int flavours,
                                lanes *sums)
{
    const geometry *g = &a->over.g;
    pack result[2 * SPINOR];
    UNROLL
    for (int i = 0; i < flavours * SPINOR; i++) result[i] = zero();
    if (a->in.data) {
        hop_flavours(a, s, room, which, flavours, result);
        const real weight = (real)a->hop_weight * apply_site_term(g, &a->on_hop, &s->v, flavours, result);
        if (weight != 1) {
            UNROLL
            for (int i = 0; i < flavours * SPINOR; i++) result[i] = scale(weight, result[i]);
        }
    }
    if (a->x.data) {
        pack x[2 * SPINOR];
        UNROLL
        for (int f = 0; f < flavours; f++)
            read_site(g, field_at(a->x, s->v.parity, of_flavour(which, f)), s->v.site, SPINOR, (int)a->turn,
                      &x[f * SPINOR]);
        const real weight = (real)a->site_weight * apply_site_term(g, &a->on_site, &s->v, flavours, x);
        UNROLL
        for (int i = 0; i < flavours * SPINOR; i++) result[i] = mad_real(weight, x[i], result[i]);
    }
    UNROLL
    for (int f = 0; f < flavours; f++)
        conclude_site(&a->over, &a->then, &s->v, of_flavour(which, f), SPINOR, (int)a->turn, &result[f * SPINOR], sums);
}

RITZ_INLINE void wilson_apply(const wilson_args *a, const star *s, link_room room, item which, lanes *sums)
{
    apply_flavours(a, s, room, which, 1, sums);
}

#define doublet_prepare wilson_prepare

RITZ_INLINE void doublet_apply(const wilson_args *a, const star *s, link_room room, item which, lanes *sums)
{
    apply_flavours(a, s, room, which, 2, sums);
}

STENCIL_KERNEL(wilson, wilson, DIRECTIONS, 3, WILSON_REGISTERS(REAL_BYTES, 1));
STENCIL_KERNEL(doublet, doublet, DIRECTIONS, 3, WILSON_REGISTERS(REAL_BYTES, 2));
#if ON_GPU /* a CPU rebuilds the third row as it stages a link */
STENCIL_KERNEL(wilson_on_two_rows, wilson, DIRECTIONS, 2, WILSON_REGISTERS(REAL_BYTES, 1));
STENCIL_KERNEL(doublet_on_two_rows, doublet, DIRECTIONS, 2, WILSON_REGISTERS(REAL_BYTES, 2));
#endif

#endif
#endif

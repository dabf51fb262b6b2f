/* The stencil of mobius.h with H B in place of H, for B = 1 + c S, and never an adjoint. B acts on all eight
 * neighbours, so a thread takes a pair of slices, for which it reads four. That beats a pass of its own for B only on a
 * GPU in c64, where the pair fits in registers. */
#ifndef LATTICE_KERNELS_MOBIUS_PAIRS_H
#define LATTICE_KERNELS_MOBIUS_PAIRS_H

#include "lattice/kernels/mobius.h"

typedef mobius_args mobius_pairs_args;

enum { PAIR = 2, PAIR_REGISTERS = 168 };

#if defined(RITZ_FORMAT_C64) && defined(__CUDACC__) && !defined(RITZ_FORMAT_FIXED16)

typedef star mobius_pairs_state;

#define mobius_pairs_prepare mobius_prepare

RITZ_INLINE void hop_pair(const mobius_args *a, const star *s, link_room room, item first, pack *sums)
{
    const int slices = (int)a->slices;
    UNROLL
    for (int i = 0; i < PAIR * SPINOR; i++) sums[i] = scale(-1, zero());
    UNROLL
    for (int d = 0; d < DIRECTIONS; d++) {
        pack psi[PAIR + 2][SPINOR], mixed[SPINOR];
        UNROLL
        for (int k = 0; k < PAIR + 2; k++)
            read_neighbours(&a->over.g, field_at(a->in, !s->v.parity, slice_beside(first, k - 1, slices)), &s->of[d],
                            SPINOR, 0, 0, SPINOR, psi[k]);
        const colour_matrix u = staged_link(room, d);
        UNROLL
        for (int k = 0; k < PAIR; k++) {
            UNROLL
            for (int i = 0; i < SPINOR; i++) mixed[i] = psi[k + 1][i];
            add_chiral(weight_beside(&a->before_hop, first.slice + k, -1, slices), 1, psi[k], mixed);
            add_chiral(weight_beside(&a->before_hop, first.slice + k, 1, slices), -1, psi[k + 2], mixed);
            hop_from(s, d, &u, mixed, spread_lanes(1), &sums[k * SPINOR]);
        }
    }
}

RITZ_INLINE void mobius_pairs_apply(const mobius_args *a, const star *s, link_room room, item member, lanes *sums)
{
    DECLARE_STACK(stack, a, room);
    UNROLL_NONE
    for (item first = {member.column, PAIR * member.slice}; first.slice < (int)a->slices;
         first.slice += PAIR * a->over.slices) {
        pack results[PAIR * SPINOR];
        hop_pair(a, s, room, first, results);
        UNROLL
        for (int k = 0; k < PAIR; k++) {
            const item which = {first.column, first.slice + k};
            if (which.slice < (int)a->slices) pass_on(a, &s->v, which, stack, &results[k * SPINOR], sums);
        }
    }
    if (!a->has_Q) return;
    conclude_stack(a, &s->v, member, stack, sums);
    meet(&a->over); /* a member does not take from the stack the slices that it puts there next */
}

STENCIL_KERNEL(mobius_pairs, mobius_pairs, DIRECTIONS, 2, PAIR_REGISTERS);

#endif
#endif

/* The domain-wall stencil: Q (hop_weight H in + on_site x), or Q hop_weight H in + on_site x, for the Wilson hop H.
 *
 * An item is a member of the team that takes a column, and has every so-many-th slice. On a CPU it is alone. Q needs
 * all slices of a site, so the team meets in a stack: in shared memory, or the L1 cache. */
#ifndef LATTICE_KERNELS_MOBIUS_H
#define LATTICE_KERNELS_MOBIUS_H

#include "lattice/kernels/fifth_dimension.h"

typedef struct mobius_args {
    sweep over;
    link_field U;
    double boundary;
    int64_t turn, slices;
    field_view in, x; /* either may be none */
    double hop_weight;
    band on_site;
    quotient Q;
    int32_t has_Q, x_follows_Q;
    void *spare_stacks; /* for a GPU whose shared memory is too small */
    ending then;
} mobius_args;

/* Of a thread on a GPU. */
#define MOBIUS_REGISTERS(real_bytes) ((real_bytes) == 8 ? 255 : 128)

#ifdef RITZ_BUILD

typedef star mobius_state;

RITZ_INLINE void mobius_prepare(const mobius_args *a, const visit *v, star *s, link_room room)
{
    if (a->in.data) {
        prepare_star(&a->over.g, a->U, (real)a->boundary, v, s, room);
    } else {
        memset(s, 0, sizeof *s);
        s->v = *v;
    }
}

#if ON_GPU
RITZ_INLINE stacked *stack_of(const mobius_args *a, const visit *v, link_room room, int32_t column)
{
    const sweep *s = &a->over;
    const uint32_t size = (uint32_t)a->slices * SPINOR * WARP, warps = ((uint32_t)s->g.sites + WARP - 1) / WARP;
    if (!a->spare_stacks)
        return (stacked *)beyond_links(s, room, DIRECTIONS) + threadIdx.x % s->block_sites / WARP * size + team_rank();
    const int64_t field = s->parity == BOTH_PARITIES ? 2 * column + v->parity : column;
    return (stacked *)a->spare_stacks + (field * warps + v->site / WARP) * size + v->site % WARP;
}
#endif

RITZ_INLINE void meet(const sweep *s)
{
#if ON_GPU
    if (s->slices > 1) __syncthreads();
#else
    (void)s;
#endif
}

/* The loops stay rolled, so that each part is compiled once. */
RITZ_INLINE void mobius_apply(const mobius_args *a, const star *s, link_room room, item member, lanes *sums)
{
    const geometry *g = &a->over.g;
    const int slices = (int)a->slices, team = a->over.slices, turn = (int)a->turn;
#if ON_GPU
    stacked *stack = stack_of(a, &s->v, room, member.column);
#else
    stacked stack[MOST_WALL_SLICES * SPINOR];
#endif
    UNROLL_NONE
    for (int after_Q = 0; after_Q <= a->has_Q; after_Q++) {
        UNROLL_NONE
        for (item which = member; which.slice < slices; which.slice += team) {
            pack result[SPINOR];
            if (after_Q) {
                take_from_stack(stack, which.slice, result);
            } else if (a->in.data) {
                hop(g, s, room, field_at(a->in, !s->v.parity, which), turn, result);
                UNROLL
                for (int i = 0; i < SPINOR; i++) result[i] = scale((real)a->hop_weight, result[i]);
            } else {
                UNROLL
                for (int i = 0; i < SPINOR; i++) result[i] = zero();
            }
            if (a->x.data && after_Q == a->x_follows_Q)
                add_band(g, &a->on_site, a->x, &s->v, which, slices, turn, result);
            if (after_Q == a->has_Q)
                conclude_site(&a->over, &a->then, &s->v, which, SPINOR, turn, result, sums);
            else
                put_in_stack(stack, which.slice, result);
        }
        if (after_Q == a->has_Q) return;
        meet(&a->over);
        UNROLL_NONE
        for (int spin = member.slice; spin < SPINS; spin += team) apply_quotient(&a->Q, stack, slices, spin);
        meet(&a->over);
    }
}

STENCIL_KERNEL(mobius, mobius, DIRECTIONS, 3, MOBIUS_REGISTERS(REAL_BYTES));
#if ON_GPU
STENCIL_KERNEL(mobius_on_two_rows, mobius, DIRECTIONS, 2, MOBIUS_REGISTERS(REAL_BYTES));
#endif

#endif
#endif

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
    band before_hop; /* for mobius_pairs.h */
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

#if ON_GPU
RITZ_INLINE stacked *shared_stack(const mobius_args *a, link_room room)
{
    const uint32_t warp = threadIdx.x % a->over.block_sites / WARP;
    return (stacked *)beyond_links(&a->over, room, DIRECTIONS) + warp * (uint32_t)a->slices * SPINOR * WARP +
           team_rank();
}

RITZ_INLINE stacked *spare_stack(const mobius_args *a, const visit *v, item which)
{
    const int64_t field = a->over.parity == BOTH_PARITIES ? 2 * which.column + v->parity : which.column;
    const int64_t warp = field * (((uint32_t)a->over.g.sites + WARP - 1) / WARP) + v->site / WARP;
    return (stacked *)a->spare_stacks + warp * a->slices * SPINOR * WARP + v->site % WARP;
}

#define DECLARE_STACK(name, a, room) stacked *name = shared_stack(a, room)

/* Two calls, so that the first is compiled for shared memory. */
#define ON_STACK(function, a, v, which, near, ...) \
    (!(a)->spare_stacks ? function(near, __VA_ARGS__) : function(spare_stack(a, v, which), __VA_ARGS__))

RITZ_INLINE void meet(const sweep *s)
{
    if (s->slices > 1) __syncthreads();
}
#else
#define DECLARE_STACK(name, a, room) stacked name[MOST_WALL_SLICES * SPINOR] /* NOLINT: it is a name */
#define ON_STACK(function, a, v, which, near, ...) function(near, __VA_ARGS__)

RITZ_INLINE void meet(const sweep *s)
{
    (void)s;
}
#endif

RITZ_INLINE void mobius_prepare(const mobius_args *a, const visit *v, star *s, link_room room)
{
    if (a->in.data) {
        prepare_star(&a->over.g, a->U, (real)a->boundary, v, s, room);
    } else {
        memset(s, 0, sizeof *s);
        s->v = *v;
    }
}

/* What becomes of the hop onto one slice. */
RITZ_INLINE void pass_on(const mobius_args *a, const visit *v, item which, stacked *stack, pack *result, lanes *sums)
{
    UNROLL
    for (int i = 0; i < SPINOR; i++) result[i] = scale((real)a->hop_weight, result[i]);
    if (a->x.data && !a->x_follows_Q)
        add_band(&a->over.g, &a->on_site, a->x, v, which, (int)a->slices, (int)a->turn, result);
    if (a->has_Q)
        ON_STACK(put_in_stack, a, v, which, stack, which.slice, result);
    else
        conclude_site(&a->over, &a->then, v, which, SPINOR, (int)a->turn, result, sums);
}

/* The team shares out the chiral spins to apply Q, and then the slices again. */
RITZ_INLINE void conclude_stack(const mobius_args *a, const visit *v, item member, stacked *stack, lanes *sums)
{
    const int slices = (int)a->slices, team = a->over.slices;
    meet(&a->over);
    UNROLL_NONE
    for (int spin = member.slice; spin < SPINS; spin += team)
        ON_STACK(apply_quotient, a, v, member, stack, &a->Q, slices, spin);
    meet(&a->over);
    UNROLL_NONE
    for (item which = member; which.slice < slices; which.slice += team) {
        pack result[SPINOR];
        ON_STACK(take_from_stack, a, v, which, stack, which.slice, result);
        if (a->x_follows_Q) add_band(&a->over.g, &a->on_site, a->x, v, which, slices, (int)a->turn, result);
        conclude_site(&a->over, &a->then, v, which, SPINOR, (int)a->turn, result, sums);
    }
}

RITZ_INLINE void mobius_apply(const mobius_args *a, const star *s, link_room room, item member, lanes *sums)
{
    DECLARE_STACK(stack, a, room);
    UNROLL_NONE
    for (item which = member; which.slice < (int)a->slices; which.slice += a->over.slices) {
        pack result[SPINOR];
        UNROLL
        for (int i = 0; i < SPINOR; i++) result[i] = zero();
        if (a->in.data) hop(&a->over.g, s, room, field_at(a->in, !s->v.parity, which), (int)a->turn, result);
        pass_on(a, &s->v, which, stack, result, sums);
    }
    if (a->has_Q) conclude_stack(a, &s->v, member, stack, sums);
}

STENCIL_KERNEL(mobius, mobius, DIRECTIONS, 3, MOBIUS_REGISTERS(REAL_BYTES));
#if ON_GPU
STENCIL_KERNEL(mobius_on_two_rows, mobius, DIRECTIONS, 2, MOBIUS_REGISTERS(REAL_BYTES));
#endif

#endif
#endif

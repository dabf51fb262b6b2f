/* Functions of the hop S in the fifth dimension. S carries one chirality up through the slices and the other down, so
 * such a function is a recurrence along each of a site's twelve chiral components. */
#ifndef LATTICE_KERNELS_FIFTH_DIMENSION_H
#define LATTICE_KERNELS_FIFTH_DIMENSION_H

#include "lattice/kernels/spin.h"

enum { MOST_WALL_SLICES = 64 };

/* same + shifted S, where (S psi)_s = P_+ psi_(s - way) + P_- psi_(s + way), times wrap if that goes round. The other
 * way gives the adjoint. */
typedef struct band {
    double same, shifted, wrap;
    int64_t way;
} band;

/* numerator / (1 - ratio S). closing is wrap / (1 - wrap ratio^Ls). */
typedef struct quotient {
    band numerator;
    double ratio, closing;
} quotient;

#ifdef RITZ_BUILD

/* sum += weight (1 + chirality gamma_5) psi */
RITZ_INLINE void add_chiral(real weight, int chirality, const pack *psi, pack *sum)
{
    UNROLL
    for (int i = 0; i < HALF_SPINOR; i++) {
        const pack chiral = mad_real((real)chirality, psi[HALF_SPINOR + i], psi[i]);
        sum[i] = mad_real(weight, chiral, sum[i]);
        sum[HALF_SPINOR + i] = mad_real((real)chirality * weight, chiral, sum[HALF_SPINOR + i]);
    }
}

/* The slice that lies at this distance, of at most one turn round. */
RITZ_INLINE item slice_beside(item which, int distance, int slices)
{
    which.slice += distance;
    which.slice += which.slice < 0 ? slices : which.slice >= slices ? -slices : 0;
    return which;
}

/* The weight of 1 +- gamma_5 in B, for the slice one step this way. */
RITZ_INLINE real weight_beside(const band *B, int slice, int way, int slices)
{
    return (real)B->shifted / 2 * (slice == (way < 0 ? 0 : slices - 1) ? (real)B->wrap : 1);
}

/* sum += B psi, on one slice. */
RITZ_INLINE void add_band(const geometry *g, const band *B, field_view field, const visit *v, item which, int slices,
                          int turn, pack *sum)
{
    pack psi[SPINOR];
    read_site(g, field_at(field, v->parity, which), v->site, SPINOR, turn, psi);
    UNROLL
    for (int i = 0; i < SPINOR; i++) sum[i] = mad_real((real)B->same, psi[i], sum[i]);
    if (B->shifted == 0) return;
    UNROLL
    for (int chirality = 1; chirality >= -1; chirality -= 2) {
        const int way = -chirality * (int)B->way;
        read_site(g, field_at(field, v->parity, slice_beside(which, way, slices)), v->site, SPINOR, turn, psi);
        add_chiral(weight_beside(B, which.slice, way, slices), chirality, psi, sum);
    }
}

/* A stack holds every slice of a pack of sites, as the sum of a spinor's halves and then their difference. Those of
 * the threads of a warp are interleaved. */
enum { STACK_STRIDE = ON_GPU ? SITES_IN_A_GPU_SUM : 1 };

typedef struct __attribute__((aligned(2 * REAL_BYTES * LANES))) KERNEL_SYMBOL(stacked) {
    pack value;
} stacked;

RITZ_INLINE pack from_stack(const stacked *stack, int index)
{
    const stacked whole = stack[(ptrdiff_t)index * STACK_STRIDE]; /* for one wide load */
    return whole.value;
}

RITZ_INLINE void to_stack(stacked *stack, int index, pack z)
{
    const stacked whole = {z};
    stack[(ptrdiff_t)index * STACK_STRIDE] = whole;
}

RITZ_INLINE void put_in_stack(stacked *stack, int slice, const pack *psi)
{
    UNROLL
    for (int i = 0; i < HALF_SPINOR; i++) {
        to_stack(stack, slice * SPINOR + i, add(psi[i], psi[HALF_SPINOR + i]));
        to_stack(stack, slice * SPINOR + HALF_SPINOR + i, sub(psi[i], psi[HALF_SPINOR + i]));
    }
}

/* Twice the spinor that was put there. */
RITZ_INLINE void take_from_stack(const stacked *stack, int slice, pack *psi)
{
    UNROLL
    for (int i = 0; i < HALF_SPINOR; i++) {
        const pack right = from_stack(stack, slice * SPINOR + i),
                   left = from_stack(stack, slice * SPINOR + HALF_SPINOR + i);
        psi[i] = add(right, left);
        psi[HALF_SPINOR + i] = sub(right, left);
    }
}

/* z = u + ratio z, for the colours of u from this index on. */
RITZ_INLINE void recur(const stacked *stack, int index, real ratio, pack *z)
{
    UNROLL
    for (int c = 0; c < COLOURS; c++) z[c] = mad_real(ratio, z[c], from_stack(stack, index + c));
}

/* Multiplies one chiral spin of the stack by Q / 2. Along the way of S, z = u / (1 - ratio S) has
 * z_k = u_k + ratio z_(k - 1). A first pass finds what comes round into z_0. */
RITZ_INLINE void apply_quotient(stacked *stack, const quotient *Q, int slices, int spin)
{
    const int step = (int)Q->numerator.way * (spin < 2 ? SPINOR : -SPINOR);
    const int first = COLOURS * spin + (step > 0 ? 0 : (slices - 1) * SPINOR);
    const real ratio = (real)Q->ratio, same = (real)Q->numerator.same / 2, shifted = (real)Q->numerator.shifted / 2;
    pack z[COLOURS] = {zero(), zero(), zero()};
    UNROLL_NONE
    for (int k = Q->ratio == 0 ? slices - 1 : 0; k < slices; k++) recur(stack, first + k * step, ratio, z);
    UNROLL
    for (int c = 0; c < COLOURS; c++) z[c] = scale((real)Q->closing, z[c]);
    UNROLL_NONE
    for (int k = 0; k < slices; k++) {
        const pack before[COLOURS] = {z[0], z[1], z[2]};
        recur(stack, first + k * step, ratio, z);
        UNROLL
        for (int c = 0; c < COLOURS; c++)
            to_stack(stack, first + k * step + c, mad_real(same, z[c], scale(shifted, before[c])));
    }
}

#endif
#endif

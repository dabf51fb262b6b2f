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

/* sum += B psi, for one slice of the field whose first is given. */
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
        const int32_t next = which.slice - chirality * (int32_t)B->way;
        const item from = {which.column, next < 0 ? slices - 1 : next == slices ? 0 : next};
        const real weight = (real)B->shifted / 2 * (from.slice == next ? 1 : (real)B->wrap);
        read_site(g, field_at(field, v->parity, from), v->site, SPINOR, turn, psi);
        UNROLL
        for (int i = 0; i < HALF_SPINOR; i++) {
            const pack chiral = mad_real((real)chirality, psi[HALF_SPINOR + i], psi[i]);
            sum[i] = mad_real(weight, chiral, sum[i]);
            sum[HALF_SPINOR + i] = mad_real((real)chirality * weight, chiral, sum[HALF_SPINOR + i]);
        }
    }
}

/* A stack holds every slice of a pack of sites, as the sum of a spinor's halves and then their difference. Those of
 * the threads of a warp are interleaved. */
enum { STACK_STRIDE = ON_GPU ? SITES_IN_A_GPU_SUM : 1 };

typedef struct __attribute__((aligned(2 * REAL_BYTES * LANES))) KERNEL_SYMBOL(stacked) {
    pack value;
} stacked;

RITZ_INLINE pack *in_stack(stacked *stack, int slice, int component)
{
    return &stack[(ptrdiff_t)(slice * SPINOR + component) * STACK_STRIDE].value;
}

RITZ_INLINE void put_in_stack(stacked *stack, int slice, const pack *psi)
{
    UNROLL
    for (int i = 0; i < HALF_SPINOR; i++) {
        *in_stack(stack, slice, i) = add(psi[i], psi[HALF_SPINOR + i]);
        *in_stack(stack, slice, HALF_SPINOR + i) = sub(psi[i], psi[HALF_SPINOR + i]);
    }
}

/* Twice the spinor that was put there. */
RITZ_INLINE void take_from_stack(stacked *stack, int slice, pack *psi)
{
    UNROLL
    for (int i = 0; i < HALF_SPINOR; i++) {
        const pack right = *in_stack(stack, slice, i), left = *in_stack(stack, slice, HALF_SPINOR + i);
        psi[i] = add(right, left);
        psi[HALF_SPINOR + i] = sub(right, left);
    }
}

/* Multiplies one chiral spin of the stack by Q / 2. Along the way of S, z = u / (1 - ratio S) has
 * z_k = u_k + ratio z_(k - 1). A first pass finds what comes round into z_0. */
RITZ_INLINE void apply_quotient(const quotient *Q, stacked *stack, int slices, int spin)
{
    const int way = (int)Q->numerator.way * (spin < 2 ? 1 : -1), first = way > 0 ? 0 : slices - 1;
    const real ratio = (real)Q->ratio, same = (real)Q->numerator.same / 2, shifted = (real)Q->numerator.shifted / 2;
    pack before[COLOURS] = {zero(), zero(), zero()};
    for (int k = Q->ratio == 0 ? slices - 1 : 0; k < slices; k++) {
        UNROLL
        for (int c = 0; c < COLOURS; c++)
            before[c] = mad_real(ratio, before[c], *in_stack(stack, first + way * k, COLOURS * spin + c));
    }
    UNROLL
    for (int c = 0; c < COLOURS; c++) before[c] = scale((real)Q->closing, before[c]);
    for (int k = 0; k < slices; k++) {
        pack z[COLOURS];
        UNROLL
        for (int c = 0; c < COLOURS; c++)
            z[c] = mad_real(ratio, before[c], *in_stack(stack, first + way * k, COLOURS * spin + c));
        UNROLL
        for (int c = 0; c < COLOURS; c++) {
            *in_stack(stack, first + way * k, COLOURS * spin + c) = mad_real(same, z[c], scale(shifted, before[c]));
            before[c] = z[c];
        }
    }
}

#endif
#endif

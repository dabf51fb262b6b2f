/* Spinors, in the basis where gamma_t = diag(1, 1, -1, -1) and gamma_5 exchanges the upper two spins with the lower.
 * Component 3 s + c has spin s and colour c. A hop in time then reads only half a spinor. */
#ifndef LATTICE_KERNELS_SPIN_H
#define LATTICE_KERNELS_SPIN_H

#include "lattice/kernels/stencil.h"

enum { SPINS = 4, HALF_SPINOR = 6, SPINOR = 12, DIRECTIONS = 2 * AXES };

#ifdef RITZ_BUILD

/* i^k z */
RITZ_INLINE pack times_i_to(int k, pack z)
{
    switch (k & 3) {
    case 0: return z;
    case 1: return from_parts(-z.im, z.re);
    case 2: return from_parts(-z.re, -z.im);
    default: return from_parts(z.im, -z.re);
    }
}

/* The upper right block of a spatial gamma matrix is i sigma. Its row s has one entry, i^power, in this spin's column.
 */
RITZ_INLINE int partner_spin(int axis, int s)
{
    return 2 + (axis == 2 ? s : 1 - s);
}

RITZ_INLINE int gamma_power(int axis, int s)
{
    return axis == 0 ? 1 : axis == 1 ? 2 * s : 1 + 2 * s;
}

/* The neighbours of a pack of sites, forward and backward along each axis in turn. */
typedef struct KERNEL_SYMBOL(star) {
    visit v;
    neighbours of[DIRECTIONS];
    lanes in_time[2]; /* twice the boundary's sign, as 1 +- gamma_t is twice a projector */
} star;

RITZ_INLINE void prepare_star(const geometry *g, link_field U, real boundary, const visit *v, star *s, link_room room)
{
    const neighbours here = find_neighbours(g, v, 0, 0);
    s->v = *v;
    UNROLL
    for (int axis = 0; axis < AXES; axis++) {
        s->of[2 * axis] = find_neighbours(g, v, axis, 1);
        s->of[2 * axis + 1] = find_neighbours(g, v, axis, -1);
        stage_link(room, 2 * axis, g, U, v->parity, axis, &here);
        stage_link(room, 2 * axis + 1, g, U, !v->parity, axis, &s->of[2 * axis + 1]);
    }
    s->in_time[0] = 2 * boundary_signs(g, v, TIME, 1, boundary);
    s->in_time[1] = 2 * boundary_signs(g, v, TIME, -1, boundary);
}

/* x, less the bias that x + i^k y has if both come from read_neighbours. In a difference there is none. */
RITZ_INLINE pack unbiased_for_sum(pack x, int k)
{
    const real twice = 2 * BIAS;
    return from_parts(x.re - ((k + 1) & 2 ? 0 : twice), x.im - (k & 2 ? 0 : twice));
}

/* sum += (1 -+ gamma) U psi. The projector has rank two: two spins are transported, and the others follow from them. */
RITZ_INLINE void hop_in_space(const colour_matrix *u, const pack *psi, lanes factor, int axis, bool backward, pack *sum)
{
    UNROLL
    for (int s = 0; s < 2; s++) {
        const int partner = partner_spin(axis, s), power = gamma_power(axis, s) + (backward ? 0 : 2);
        pack half[COLOURS];
        UNROLL
        for (int c = 0; c < COLOURS; c++)
            half[c] = add(unbiased_for_sum(psi[COLOURS * s + c], power), times_i_to(power, psi[COLOURS * partner + c]));
        UNROLL
        for (int c = 0; c < COLOURS; c++) {
            const pack arrived = transported(u, backward, half, c);
            sum[COLOURS * s + c] = mad_lanes(factor, arrived, sum[COLOURS * s + c]);
            sum[COLOURS * partner + c] = mad_lanes(factor, times_i_to(4 - power, arrived), sum[COLOURS * partner + c]);
        }
    }
}

RITZ_INLINE void hop_in_time(const colour_matrix *u, const pack *psi, lanes factor, bool backward, pack *sum)
{
    pack half[HALF_SPINOR];
    UNROLL
    for (int i = 0; i < HALF_SPINOR; i++) half[i] = from_parts(psi[i].re - BIAS, psi[i].im - BIAS);
    UNROLL
    for (int i = 0; i < HALF_SPINOR; i++)
        sum[i] = mad_lanes(factor, transported(u, backward, half + (i - i % COLOURS), i % COLOURS), sum[i]);
}

/* A hop in direction d uses only the components from the first of these to before the second. */
RITZ_INLINE int first_used(int d)
{
    return d == 2 * TIME ? HALF_SPINOR : 0;
}

RITZ_INLINE int end_of_used(int d)
{
    return d == 2 * TIME + 1 ? HALF_SPINOR : SPINOR;
}

RITZ_INLINE void hop_from(const star *s, int d, const colour_matrix *u, const pack *psi, lanes factor, pack *sum)
{
    if (d / 2 == TIME)
        hop_in_time(u, psi + first_used(d), factor * s->in_time[d % 2], d % 2, sum + first_used(d));
    else
        hop_in_space(u, psi, factor, d / 2, d % 2, sum);
}

/* sum = H psi, where H adds (1 - gamma_mu) U_mu(x) psi(x + mu) and (1 + gamma_mu) U_mu(x - mu)' psi(x - mu). */
RITZ_INLINE void hop(const geometry *g, const star *s, link_room room, site_field field, int turn, pack *sum)
{
    UNROLL
    for (int i = 0; i < SPINOR; i++) sum[i] = scale(-1, zero()); /* adding to minus zero is free */
    UNROLL
    for (int d = 0; d < DIRECTIONS; d++) {
        pack psi[SPINOR];
        const lanes factor = read_neighbours(g, field, &s->of[d], SPINOR, turn, first_used(d), end_of_used(d), psi);
        const colour_matrix u = staged_link(room, d);
        hop_from(s, d, &u, psi, factor, sum);
    }
}

#endif
#endif

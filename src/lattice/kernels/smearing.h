/* Staples, the projection on U(3), and straight paths. A row is one site. */
#ifndef LATTICE_KERNELS_SMEARING_H
#define LATTICE_KERNELS_SMEARING_H

#include "lattice/kernels/paths.h"

enum { ACROSS = AXES - 1 };

/* One matrix for each site: what a field of links holds for one axis. */
typedef struct link_slot {
    link_field field;
    int64_t axis;
} link_slot;

typedef struct weighted_links {
    link_slot slot;
    double weight;
} weighted_links;

/* to = first + the staples round each of the middles, all of which point along mu. Those of middle k leave both ways
 * along axis mu + 1 + k, through U. A group is a parity. first may be to itself. */
typedef struct staples_args {
    geometry g;
    link_field U;
    int64_t mu;
    link_slot to;
    weighted_links first, middles[ACROSS];
} staples_args;

/* In place. In these two a group is one parity and axis. */
typedef struct unitarize_args {
    geometry g;
    link_field V;
    double *singular; /* how many links are, in each group */
} unitarize_args;

typedef struct three_steps_args {
    geometry g;
    link_field U, to;
    double weight;
} three_steps_args;

#ifdef RITZ_BUILD

RITZ_INLINE colour_matrix link_in_slot(const geometry *g, link_slot s, place p)
{
    return load_link(g, s.field, parity_of(p), site_of(g, p), (int)s.axis);
}

RITZ_INLINE colour_matrix staple(const geometry *g, link_field U, link_slot middle, place p, int mu, int nu, int way)
{
    const colour_matrix out = step_along(g, U, &p, nu, way), across = link_in_slot(g, middle, p);
    const colour_matrix two_sides = matrix_product_of(&out, &across);
    (void)step_along(g, U, &p, mu, 1);
    const colour_matrix back = step_along(g, U, &p, nu, -way);
    return matrix_product_of(&two_sides, &back);
}

RITZ_INLINE bool staples(const staples_args *a, int64_t parity, span rows, tally *sums)
{
    (void)sums;
    const int mu = (int)a->mu;
    FOR_EACH(site, rows) {
        const place p = place_of(&a->g, (int)parity, (uint32_t)site);
        const colour_matrix first = link_in_slot(&a->g, a->first.slot, p);
        colour_matrix sum = times_identity(0);
        add_matrix(&sum, a->first.weight, &first);
        UNROLL_NONE
        for (int side = 0; side < 2 * ACROSS; side++) {
            const weighted_links *middle = &a->middles[side / 2];
            if (middle->weight == 0) continue;
            const colour_matrix path =
                staple(&a->g, a->U, middle->slot, p, mu, (mu + 1 + side / 2) % AXES, side % 2 ? -1 : 1);
            add_matrix(&sum, middle->weight, &path);
        }
        store_link(&a->g, a->to.field, (int)parity, (uint32_t)site, (int)a->to.axis, &sum);
    }
    return true;
}
KERNEL(staples, staples_args, 1);

RITZ_INLINE real squared_norm(const colour_matrix *u)
{
    real sum = 0;
    FOR_EACH_COLOUR_PAIR(i, j) sum += u->at[i][j].re * u->at[i][j].re + u->at[i][j].im * u->at[i][j].im;
    return sum;
}

/* The inverse of u', from the cofactors. Returns |det u|. */
RITZ_INLINE real invert_adjoint(const colour_matrix *u, colour_matrix *inverse)
{
    colour_matrix cofactors;
    FOR_EACH_COLOUR_PAIR(i, j) {
        const int k = (i + 1) % COLOURS, l = (i + 2) % COLOURS, m = (j + 1) % COLOURS, n = (j + 2) % COLOURS;
        cofactors.at[i][j] = sub(mul(u->at[k][m], u->at[l][n]), mul(u->at[k][n], u->at[l][m]));
    }
    const pack determinant = transported(u, false, cofactors.at[0], 0);
    const real square = determinant.re * determinant.re + determinant.im * determinant.im;
    FOR_EACH_COLOUR_PAIR(i, j) inverse->at[i][j] = mul(scale(1 / square, determinant), conjugate(cofactors.at[i][j]));
    return sqrt(square);
}

/* V (V'V)^(-1/2) by Newton's scaled iteration, Higham (1986), which does not square the condition number. It converges
 * quadratically, so a step shorter than sqrt(epsilon) is the last. False if the determinant is within rounding of zero,
 * for a sum of unitary paths whose weights add up to one. */
RITZ_INLINE bool make_unitary(colour_matrix *v)
{
    enum { MOST_STEPS = 30 };
    UNROLL_NONE
    for (int step = 0; step < MOST_STEPS; step++) {
        colour_matrix inverse, change = *v;
        const real square = squared_norm(v);
        if (!(invert_adjoint(v, &inverse) > 256 * EPSILON * fmax(square, 1.0) * sqrt(square))) return false;
        const real balance = sqrt(sqrt(squared_norm(&inverse) / square));
        FOR_EACH_COLOUR_PAIR(i, j)
            v->at[i][j] = mad_real(balance / 2, v->at[i][j], scale(0.5 / balance, inverse.at[i][j]));
        add_matrix(&change, -1, v);
        if (squared_norm(&change) < EPSILON) return true;
    }
    return false;
}

RITZ_INLINE bool unitarize(const unitarize_args *a, int64_t group, span rows, tally *sums)
{
    const int parity = (int)group / AXES, axis = (int)group % AXES;
    FOR_EACH(site, rows) {
        colour_matrix v = load_link(&a->g, a->V, parity, (uint32_t)site, axis);
        sums[0] += !make_unitary(&v);
        store_link(&a->g, a->V, parity, (uint32_t)site, axis, &v);
    }
    return true;
}

RITZ_INLINE void unitarize_finish(const unitarize_args *a, int64_t group, const double *sums)
{
    a->singular[group] = sums[0];
}
SUMMING_KERNEL(unitarize, unitarize_args, 1, 1);

RITZ_INLINE bool three_steps(const three_steps_args *a, int64_t group, span rows, tally *sums)
{
    (void)sums;
    const int parity = (int)group / AXES, axis = (int)group % AXES;
    FOR_EACH(site, rows) {
        place p = place_of(&a->g, parity, (uint32_t)site);
        colour_matrix path = times_identity(a->weight);
        UNROLL_NONE
        for (int step = 0; step < 3; step++) {
            const colour_matrix next = step_along(&a->g, a->U, &p, axis, 1);
            path = matrix_product_of(&path, &next);
        }
        store_link(&a->g, a->to, parity, (uint32_t)site, axis, &path);
    }
    return true;
}
KERNEL(three_steps, three_steps_args, 1);

#endif
#endif

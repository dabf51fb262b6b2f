#include "support/lattice_staggered.h"

#include <stdlib.h>

static su3 su3_sum(double a, su3 u, double b, su3 v)
{
    for (int i = 0; i < 9; i++) u.at[i / 3][i % 3] = a * u.at[i / 3][i % 3] + b * v.at[i / 3][i % 3];
    return u;
}

/* The path that takes these steps aside, one along mu, and the first ones back. */
static su3 detour(lattice l, const su3 *links, int64_t site, int mu, const int *aside, int count)
{
    int steps[7];
    for (int i = 0; i < count; i++) steps[2 * count - i] = -(steps[i] = aside[i]);
    steps[count] = mu;
    return path_product(l, links, site, steps, 2 * count + 1);
}

/* The weighted sum of this detour, and of all that go on aside along new axes. */
static su3 detours(lattice l, const su3 *links, int64_t site, int mu, int *aside, int count, const double *weights)
{
    su3 sum = su3_sum(weights[count], detour(l, links, site, mu, aside, count), 0, (su3){0});
    for (int step = -4; count < 3 && step <= 4; step++) {
        bool is_new = step != 0 && abs(step) != mu;
        for (int i = 0; i < count; i++) is_new &= abs(step) != abs(aside[i]);
        aside[count] = step;
        if (is_new) sum = su3_sum(1, sum, 1, detours(l, links, site, mu, aside, count + 1, weights));
    }
    return sum;
}

static su3 *smeared(lattice l, const su3 *links, double one_link, double lepage)
{
    su3 *fat = scratch(4 * l.volume, sizeof *fat);
    for (int64_t i = 0; i < 4 * l.volume; i++) {
        const int mu = (int)(i % 4) + 1;
        fat[i] = detours(l, links, i / 4, mu, (int[3]){0}, 0, (double[]){one_link, 1. / 16, 1. / 64, 1. / 384});
        for (int nu = -4; lepage != 0 && nu <= 4; nu++)
            if (nu != 0 && abs(nu) != mu)
                fat[i] = su3_sum(1, fat[i], lepage, detour(l, links, i / 4, mu, (int[]){nu, nu}, 2));
    }
    return fat;
}

/* V (V'V)^(-1/2) by Schulz's iteration, which converges as no singular value of a fat7 link exceeds one. */
static su3 projected(su3 v)
{
    for (int i = 0; i < 40; i++) v = su3_sum(1.5, v, -0.5, su3_product(v, su3_product(su3_adjoint(v), v)));
    return v;
}

/* The lattice with the links that are smeared once and projected. */
static lattice unitary_lattice(lattice l)
{
    l.links = smeared(l, l.links, 1. / 8, 0);
    for (int64_t i = 0; i < 4 * l.volume; i++) l.links[i] = projected(l.links[i]);
    return l;
}

static lattice fat_lattice(lattice unitary, double epsilon)
{
    unitary.links = smeared(unitary, unitary.links, 1 + epsilon / 8, -1. / 8);
    return unitary;
}

static matrix times_phases(lattice l, int axis, matrix x)
{
    const matrix y = converted(RITZ_C128, x);
    for (int64_t i = 0; axis < 3 && i < x.rows * x.cols; i++) {
        const int64_t site = i / 3 % l.volume, at[] = {coordinate(l, site, 0), coordinate(l, site, 1)};
        if ((coordinate(l, site, 3) + (axis > 0 ? at[0] : 0) + (axis > 1 ? at[1] : 0)) % 2) y.entries[i] *= -1;
    }
    return y;
}

/* The sum of eta (T^n - T'^n) x over the axes. */
static matrix differences(lattice l, ritz_dirac_parameters p, int n, matrix x)
{
    matrix sum = filled(RITZ_C128, x.rows, x.cols, 0);
    for (int axis = 0; axis < 4; axis++)
        for (int way = -1; way <= 1; way += 2) {
            matrix y = x;
            for (int i = 0; i < n; i++) y = plain_shift(l, 1, axis, way, p.periodic_time ? 1 : -1, y);
            sum = combination(1, sum, way, times_phases(l, axis, y));
        }
    return sum;
}

matrix plain_staggered_hop(lattice l, ritz_dirac_parameters p, matrix x)
{
    if (p.action != RITZ_HISQ) return differences(l, p, 1, x);
    const lattice W = unitary_lattice(l);
    return combination(1, differences(fat_lattice(W, p.naik), p, 1, x), -(1 + p.naik) / 24, differences(W, p, 3, x));
}

matrix plain_hop_within_blocks(lattice l, ritz_dirac_parameters p, matrix x)
{
    const lattice whole = p.action == RITZ_HISQ ? fat_lattice(unitary_lattice(l), p.naik) : l;
    l.links = scratch(4 * l.volume, sizeof *l.links);
    for (int64_t i = 0; i < 4 * l.volume; i++)
        if (coordinate(l, i / 4, (int)(i % 4)) % 2 == 0) l.links[i] = whole.links[i];
    return differences(l, p, 1, x);
}

/* Traces of plaquettes and of links. A group is one parity, and a row one site. */
#ifndef LATTICE_KERNELS_PLAQUETTE_H
#define LATTICE_KERNELS_PLAQUETTE_H

#include "lattice/kernels/paths.h"

enum { SPATIAL_LOOPS, TEMPORAL_LOOPS, SINGLE_LINKS, TRACE_KINDS };

typedef struct sum_traces_args {
    geometry g;
    link_field U;
    double *traces; /* TRACE_KINDS for each parity */
} sum_traces_args;

#ifdef RITZ_BUILD

RITZ_INLINE colour_matrix two_steps(const geometry *g, link_field U, place p, int first, int second)
{
    const colour_matrix a = step_along(g, U, &p, first, 1), b = step_along(g, U, &p, second, 1);
    return matrix_product_of(&a, &b);
}

/* Re tr(a b') for the two ways round the plaquette, which takes one product fewer than closing the loop. */
RITZ_INLINE real loop_trace(const geometry *g, link_field U, place p, int mu, int nu)
{
    const colour_matrix a = two_steps(g, U, p, mu, nu), b = two_steps(g, U, p, nu, mu);
    pack trace = zero();
    FOR_EACH_COLOUR_PAIR(i, j) trace = mad(a.at[i][j], conjugate(b.at[i][j]), trace);
    return trace.re;
}

RITZ_INLINE bool sum_traces(const sum_traces_args *a, int64_t parity, span rows, tally *sums)
{
    FOR_EACH(site, rows) {
        const place p = place_of(&a->g, (int)parity, (uint32_t)site);
        UNROLL_NONE
        for (int nu = 0; nu < AXES; nu++) {
            const colour_matrix u = load_link(&a->g, a->U, (int)parity, (uint32_t)site, nu);
            real loops = 0;
            UNROLL_NONE
            for (int mu = 0; mu < nu; mu++) loops += loop_trace(&a->g, a->U, p, mu, nu);
            sums[SPATIAL_LOOPS] += nu == TIME ? 0 : loops;
            sums[TEMPORAL_LOOPS] += nu == TIME ? loops : 0;
            sums[SINGLE_LINKS] += u.at[0][0].re + u.at[1][1].re + u.at[2][2].re;
        }
    }
    return true;
}

RITZ_INLINE void sum_traces_finish(const sum_traces_args *a, int64_t parity, const double *sums)
{
    for (int k = 0; k < TRACE_KINDS; k++) a->traces[parity * TRACE_KINDS + k] = sums[k];
}
SUMMING_KERNEL(sum_traces, sum_traces_args, 1, TRACE_KINDS);

#endif
#endif

/* Products of links along paths, one site at a time. */
#ifndef LATTICE_KERNELS_PATHS_H
#define LATTICE_KERNELS_PATHS_H

#include "lattice/kernels/links.h"

#ifdef RITZ_BUILD

/* NOLINTBEGIN(bugprone-macro-parentheses): i and j are names */
#define FOR_EACH_COLOUR_PAIR(i, j)           \
    UNROLL                                   \
    for (int i = 0; i < COLOURS; i++) UNROLL \
    for (int j = 0; j < COLOURS; j++)
/* NOLINTEND(bugprone-macro-parentheses) */

RITZ_INLINE colour_matrix times_identity(real value)
{
    colour_matrix u;
    FOR_EACH_COLOUR_PAIR(i, j) u.at[i][j] = from_lanes(spread_lanes(i == j ? value : 0));
    return u;
}

RITZ_INLINE colour_matrix matrix_adjoint(const colour_matrix *a)
{
    colour_matrix u;
    FOR_EACH_COLOUR_PAIR(i, j) u.at[i][j] = conjugate(a->at[j][i]);
    return u;
}

RITZ_INLINE colour_matrix matrix_product_of(const colour_matrix *a, const colour_matrix *b)
{
    colour_matrix u;
    FOR_EACH_COLOUR_PAIR(i, j)
        u.at[i][j] = mad(a->at[i][2], b->at[2][j], mad(a->at[i][1], b->at[1][j], mul(a->at[i][0], b->at[0][j])));
    return u;
}

/* sum += weight a */
RITZ_INLINE void add_matrix(colour_matrix *sum, real weight, const colour_matrix *a)
{
    FOR_EACH_COLOUR_PAIR(i, j) sum->at[i][j] = mad_real(weight, a->at[i][j], sum->at[i][j]);
}

/* The link that carries a vector back to p from one step away. Moves p there. */
RITZ_INLINE colour_matrix step_along(const geometry *g, link_field U, place *p, int axis, int way)
{
    const place from = *p;
    UNROLL
    for (int constant = 0; constant < AXES; constant++) /* keeps the coordinates in registers */
        if (constant == axis) *p = moved(g, from, constant, way);
    const place owner = way > 0 ? from : *p;
    const colour_matrix u = load_link(g, U, parity_of(owner), site_of(g, owner), axis);
    return way > 0 ? u : matrix_adjoint(&u);
}

/* The plaquette that leaves p along the first axis and then the second, each in its way. */
RITZ_INLINE colour_matrix loop_from(const geometry *g, link_field U, place p, int first, int first_way, int second,
                                    int second_way)
{
    colour_matrix loop = step_along(g, U, &p, first, first_way);
    UNROLL_NONE
    for (int side = 1; side < 4; side++) {
        const int way = (side % 2 ? second_way : first_way) * (side < 2 ? 1 : -1);
        const colour_matrix next = step_along(g, U, &p, side % 2 ? second : first, way);
        loop = matrix_product_of(&loop, &next);
    }
    return loop;
}

#endif
#endif

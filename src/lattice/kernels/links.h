/* Fields of 3 x 3 matrices, one on each link: a field of rows x 3 components for each parity and axis, in that order.
 */
#ifndef LATTICE_KERNELS_LINKS_H
#define LATTICE_KERNELS_LINKS_H

#include "lattice/kernels/fixed16.h"
#include "lattice/kernels/geometry.h"

typedef struct link_field {
    void *data;
    int64_t rows; /* 3; or 2, for special unitary links */
} link_field;

#ifdef RITZ_BUILD
#include "runtime/element.h"

typedef struct KERNEL_SYMBOL(colour_matrix) {
    pack at[COLOURS][COLOURS];
} colour_matrix;

/* On a GPU, entries in single precision lie in pairs, so that a thread moves 16 bytes at once. */
enum { LINK_GRAIN = ON_GPU && REAL_BYTES == 4 ? 2 : 1 };

RITZ_INLINE scalar *links_along(const geometry *g, link_field U, int parity, int axis)
{
    return (scalar *)U.data + (parity * AXES + axis) * g->sites * (U.rows * COLOURS);
}

/* Of an entry, counted by rows, within links_along. */
RITZ_INLINE uint32_t link_offset(const geometry *g, uint32_t site, int rows, int entry)
{
    const int entries = rows * COLOURS, in_grain = entry % LINK_GRAIN;
    const uint32_t first = offset_of(g, site, entries) + (entry - in_grain) * tile_of(g);
    if (LINK_GRAIN == 1 || entry - in_grain + 1 == entries) return first;
    return first + (site & (tile_of(g) - 1)) + in_grain;
}

/* The conjugate of the cross product of the first two. */
RITZ_INLINE void rebuild_third_row(colour_matrix *u)
{
    UNROLL
    for (int c = 0; c < COLOURS; c++) {
        const int a = (c + 1) % COLOURS, b = (c + 2) % COLOURS;
        u->at[2][c] = conjugate(mad(scale(-1, u->at[0][b]), u->at[1][a], mul(u->at[0][a], u->at[1][b])));
    }
}

/* The links that leave a pack of sites. */
RITZ_INLINE colour_matrix load_link(const geometry *g, link_field U, int parity, uint32_t site, int axis)
{
    const scalar *from = links_along(g, U, parity, axis);
    colour_matrix u;
    UNROLL
    for (int e = 0; e < COLOURS * COLOURS; e++)
        if (e < 2 * COLOURS || U.rows == COLOURS)
            u.at[e / COLOURS][e % COLOURS] = load(from, link_offset(g, site, (int)U.rows, e));
    if (U.rows != COLOURS) rebuild_third_row(&u);
    return u;
}

RITZ_INLINE void store_link(const geometry *g, link_field U, int parity, uint32_t site, int axis,
                            const colour_matrix *u)
{
    scalar *to = links_along(g, U, parity, axis);
    UNROLL
    for (int e = 0; e < COLOURS * COLOURS; e++)
        if (e < 2 * COLOURS || U.rows == COLOURS)
            store(to, link_offset(g, site, (int)U.rows, e), u->at[e / COLOURS][e % COLOURS]);
}

/* Component c of u v, or of u' v. */
RITZ_INLINE pack transported(const colour_matrix *u, bool adjoint, const pack *v, int c)
{
    pack sum = zero();
    UNROLL
    for (int k = 0; k < COLOURS; k++) {
        const pack entry = adjoint ? conjugate(u->at[k][c]) : u->at[c][k];
        sum = k ? mad(entry, v[k], sum) : mul(entry, v[k]);
    }
    return sum;
}

#endif
#endif

/* Inverts a staggered operator within each block of 2^4 sites. A crew takes one block. Bit mu of a corner's number is
 * its coordinate along that axis. */
#ifndef LATTICE_KERNELS_KAHLER_DIRAC_H
#define LATTICE_KERNELS_KAHLER_DIRAC_H

#include "lattice/kernels/hops.h"
#include "runtime/crew.h"

enum {
    CORNERS = 1 << AXES,
    CORNER_ROWS = CORNERS * COLOURS,
    CORNER_ROOM_BYTES = CORNER_ROWS * ((CORNER_ROWS + 1) * sizeof(double[2]) + sizeof(int32_t))
};

/* Link i of a site, counted through the four fields, becomes its entry for the corner that differs in the bits of i. */
typedef struct invert_corners_args {
    workroom room; /* on a CPU none: it is on the stack */
    geometry g;
    hop_list hops; /* those through the first field of links count */
    double diagonal;
    link_field inverse[CORNERS / AXES];
    bool *are_singular; /* for each block */
} invert_corners_args;

#ifdef RITZ_BUILD
#include "lattice/kernels/paths.h"

typedef struct corner_matrix {
    pack at[CORNER_ROWS][CORNER_ROWS + 1]; /* the odd length spreads a column over the banks of shared memory */
    int32_t pivot_rows[CORNER_ROWS];
} corner_matrix;

RITZ_INLINE place place_of_corner(const geometry *g, uint32_t block, int corner)
{
    uint32_t natural = 0, step = 1;
    UNROLL
    for (int axis = 0; axis < AXES; axis++) {
        const uint32_t blocks = (uint32_t)whole_extent(g, axis) / 2;
        natural += step * (2 * (block % blocks) + (corner >> axis & 1));
        step *= 2 * blocks;
        block /= blocks;
    }
    return place_of_natural(g, natural);
}

RITZ_INLINE void gather_corners(const invert_corners_args *a, uint32_t block, corner_matrix *K)
{
    BY_TEAMS(i, 0, CORNER_ROWS)
        IN_TEAM(j, 0, CORNER_ROWS) K->at[i][j] = from_parts(i == j ? a->diagonal : 0, 0);
    crew_sync();
    BY_CREW(k, 0, CORNERS * a->hops.count) {
        const colour_hop *h = &a->hops.at[k / CORNERS];
        const int corner = k % CORNERS, axis = h->link, way = h->backward ? -1 : 1;
        /* Skips a hop that leaves the block. With != for the ^, GCC 12.2 at -O1 and -O2 tests the bit alone. */
        if (axis >= AXES || ((corner >> axis ^ (way < 0)) & 1)) continue;
        place p = place_of_corner(&a->g, block, corner);
        const real sign = departure_of(&a->g, h, p).is_negative ? -1 : 1;
        const colour_matrix u = step_along(&a->g, a->hops.links[0], &p, axis, way);
        FOR_EACH_COLOUR_PAIR(i, j)
            K->at[COLOURS * corner + i][COLOURS * (corner ^ 1 << axis) + j] = scale(sign, u.at[i][j]);
    }
    crew_sync();
}

RITZ_INLINE int pivot_row(const corner_matrix *K, int k, real *square)
{
    int best = k;
    *square = 0;
    for (int i = k; i < CORNER_ROWS; i++) {
        const real candidate = K->at[i][k].re * K->at[i][k].re + K->at[i][k].im * K->at[i][k].im;
        best = candidate > *square ? i : best;
        *square = fmax(candidate, *square);
    }
    return best;
}

/* Clears column k with row k, and leaves a column of the inverse in its place. */
RITZ_INLINE void eliminate_column(corner_matrix *K, int k)
{
    BY_TEAMS(i, 0, CORNER_ROWS) {
        if (i == k) continue;
        const pack factor = scale(-1, K->at[i][k]);
        team_sync();
        if (team_rank() == k % TEAM) K->at[i][k] = zero();
        IN_TEAM(j, 0, CORNER_ROWS) K->at[i][j] = mad(factor, K->at[k][j], K->at[i][j]);
    }
    crew_sync();
}

/* Gauss-Jordan in place, with pivoting, since the mass may be small or zero. Exchanging rows of a matrix exchanges
 * columns of its inverse, which the end undoes. False if a pivot is smaller than the least. */
RITZ_INLINE bool invert_in_place(corner_matrix *K, real least)
{
    for (int k = 0; k < CORNER_ROWS; k++) {
        real square;
        const int best = pivot_row(K, k, &square);
        if (!(square > least * least)) return false;
        const pack reciprocal = scale(1 / square, conjugate(K->at[best][k]));
        if (crew_rank() == 0) K->pivot_rows[k] = best;
        crew_sync();
        BY_CREW(j, 0, CORNER_ROWS) {
            const pack entry = K->at[best][j];
            K->at[best][j] = K->at[k][j];
            K->at[k][j] = j == k ? reciprocal : mul(reciprocal, entry);
        }
        crew_sync();
        eliminate_column(K, k);
    }
    BY_CREW(i, 0, CORNER_ROWS)
        for (int k = CORNER_ROWS - 1; k >= 0; k--) {
            const pack kept = K->at[i][k];
            K->at[i][k] = K->at[i][K->pivot_rows[k]];
            K->at[i][K->pivot_rows[k]] = kept;
        }
    crew_sync();
    return true;
}

RITZ_INLINE void scatter_corners(const invert_corners_args *a, uint32_t block, const corner_matrix *K)
{
    BY_CREW(k, 0, CORNERS * CORNERS) {
        const int corner = k % CORNERS, link = k / CORNERS;
        const place p = place_of_corner(&a->g, block, corner);
        colour_matrix u;
        FOR_EACH_COLOUR_PAIR(i, j) u.at[i][j] = K->at[COLOURS * corner + i][COLOURS * (corner ^ link) + j];
        store_link(&a->g, a->inverse[link / AXES], parity_of(p), site_of(&a->g, p), link % AXES, &u);
    }
}

RITZ_INLINE void invert_corners(const invert_corners_args *a, int64_t block, void *room)
{
    corner_matrix on_stack, *K = ON_GPU ? (corner_matrix *)room : &on_stack;
    gather_corners(a, (uint32_t)block, K);
    const bool is_regular = invert_in_place(K, 256 * EPSILON * (1 + fabs(a->diagonal)));
    if (crew_rank() == 0) a->are_singular[block] = !is_regular;
    scatter_corners(a, (uint32_t)block, K);
}
CREW_KERNEL(invert_corners, invert_corners_args);

#endif
#endif

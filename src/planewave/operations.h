/* The inside of a symmetry. */
#ifndef PLANEWAVE_OPERATIONS_H
#define PLANEWAVE_OPERATIONS_H

#include "planewave/cell.h"
#include "planewave/symmetry.h"

enum { MOST_ROTATIONS = 48 };

/* It takes x, in units of the cell's vectors, to m x. */
typedef struct rotation {
    int m[3][3];
} rotation;

/* The identity comes first. */
typedef struct point_group {
    int count;
    rotation rotations[MOST_ROTATIONS];
} point_group;

/* In steps of the FFT grid. */
typedef struct translation {
    int steps[3];
} translation;

/* An operation is a rotation with its own translation, and then one of the pure translations that a supercell has. To
 * average over the two kinds in turn costs their sum, not their product. */
struct symmetry {
    cell cell;
    int grid[3];
    point_group group;
    translation after[MOST_ROTATIONS];
    int pure_count;
    translation *pure;

    int atom_count;
    int *images;     /* [rotation][atom] */
    int *first_copy; /* of each atom, under the pure translations */

    int64_t star_count, extinct_count;
    struct ray *rays; /* [star][rotation] */
    int *extinct;     /* the places of those G that a pure translation forbids */
};

bool has_rotation(const point_group *group, const rotation *r);

/* Of the bare lattice, by spglib. */
point_group lattice_group(ritz_context *ctx, const cell *c);

/* Sets the stars, and what is extinct, in the current scope. */
void find_stars(ritz_context *ctx, symmetry *s, double longest);

#endif

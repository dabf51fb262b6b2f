/* The geometry of a crystal. */
#ifndef PLANEWAVE_CELL_H
#define PLANEWAVE_CELL_H

#include "runtime/context.h"

#include <ritz/crystal.h>

typedef struct cell {
    double a[3][3], b[3][3]; /* lattice and reciprocal vectors in rows, with a_i . b_j = 2 pi delta_ij */
    double volume;
} cell;

/* Fails the call, naming the cause, and returns false for a singular cell, overlapping atoms and the like. */
bool check_crystal(ritz_context *ctx, const ritz_crystal *crystal);

cell cell_of(const ritz_crystal *crystal);

/* A copy, with copies of its pseudopotentials, that lives until it is let go. NULL once the call has failed. */
ritz_crystal *hold_crystal(ritz_context *ctx, const ritz_crystal *crystal);
void let_go_of_crystal(ritz_context *ctx, ritz_crystal *crystal);

/* Keeps the sizes that are set, if they hold every G up to this length, and otherwise fails the call. The others become
 * the smallest that do, have no factor above 5, and are multiples of these numbers. */
bool choose_grid(ritz_context *ctx, const cell *c, double longest, const int multiples[3], int grid[3]);

/* The sum of x_i times row i. */
static inline void combine_rows(const double rows[3][3], const double x[3], double sum[3])
{
    for (int j = 0; j < 3; j++) sum[j] = x[0] * rows[0][j] + x[1] * rows[1][j] + x[2] * rows[2][j];
}

/* The energy of the ions in a uniform background. Adds their forces to forces[atom][3]. */
double ewald(ritz_context *ctx, const ritz_crystal *crystal, double *forces);

#endif

/* The symmetry of a crystal, and the k-points that it leaves distinct. All of it runs within a call, on the host. */
#ifndef PLANEWAVE_SYMMETRY_H
#define PLANEWAVE_SYMMETRY_H

#include "runtime/context.h"

#include <ritz/scf.h>

typedef struct symmetry symmetry;

/* The operations of a checked crystal that map the FFT grid onto itself. With spin, atoms of different magnetization
 * differ. grid becomes that of the options, completed by choose_grid for every G up to longest and so as to suit the
 * operations. The result lives until it is let go, and is NULL once the call has failed. */
symmetry *find_symmetry(ritz_context *ctx, const ritz_crystal *crystal, const ritz_scf_options *options, double longest,
                        int grid[3]);

/* NULL is allowed. */
void let_go_of_symmetry(ritz_context *ctx, symmetry *s);

int count_operations(const symmetry *s);

/* The distinct points of the options' grid or list, which it checks, in the current scope. k = 0 comes first if it is
 * among them, and the weights add up to one. NULL once the call has failed. */
ritz_kpoint *choose_kpoints(ritz_context *ctx, const symmetry *s, const ritz_scf_options *options, int *count);

/* Averages a field over the operations. spectrum[grid[0]][grid[1]][grid[2] / 2 + 1][2] is what FFTW's r2c makes of it.
 * Only G up to longest are touched, and none if the identity is alone. */
void symmetrize_spectrum(const symmetry *s, double *spectrum);

/* Averages Cartesian forces[atom][3] over the operations. */
void symmetrize_forces(ritz_context *ctx, const symmetry *s, double *forces);

#endif

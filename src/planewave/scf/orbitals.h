/* The orbitals of a self-consistent calculation, in the potential that its Hamiltonian holds. */
#ifndef PLANEWAVE_SCF_ORBITALS_H
#define PLANEWAVE_SCF_ORBITALS_H

#include "planewave/scf/state.h"

/* The residual at which an eigenvalue is good to about 1e-7. */
static const double EIGENVALUE_GOAL = 2e-4;

/* How many bands to iterate from a random start, for so many wanted. */
int width_from_cold(int wanted);

int64_t fewest_plane_waves(const ritz_kohn_sham *H);

/* The goal for a residual, raised to what rounding allows. */
double attainable(const ritz_scf *scf, double goal);

void let_go_of_levels(ritz_context *ctx, const levels *l);

/* Converges the occupied orbitals to scf->goal and fills their levels, with more bands while the highest is occupied.
 */
void settle_orbitals(ritz_scf *scf);

/* Their symmetrised density, as a spectrum for each spin. */
void find_density(const ritz_scf *scf, double complex *density);

/* Sum w f lambda - TS */
double band_energy(const ritz_scf *scf, const levels *l);

typedef enum band_check { BANDS_CONFIRMED, BAND_MISSED, BANDS_UNCONVERGED } band_check;

/* The orbitals have followed a changing potential, so by symmetry they may have missed a band that came down from
 * above. This finds the unsettled bands afresh from random vectors, and makes scf->reported of them all. If that lowers
 * the energy, it takes them up as orbitals: a band was missed. */
band_check confirm_bands(ritz_scf *scf);

#endif

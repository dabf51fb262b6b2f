/* The potential that a density makes. */
#ifndef PLANEWAVE_SCF_POTENTIAL_H
#define PLANEWAVE_SCF_POTENTIAL_H

#include "planewave/scf/state.h"

typedef struct screening {
    double complex *charge;               /* the density of both spins */
    double complex *exchange_correlation; /* the potential, for each spin */
    double hartree, exchange_correlation_energy;
} screening;

/* Its spectra lie in the current scope. density has one for each spin. */
screening screening_of(const ritz_scf *scf, const double complex *density);

/* The whole local potential, as a field for each spin. */
void write_potential(const ritz_scf *scf, const screening *s, double *potential);

#endif

/* What self-consistency needs of the orbitals, beside their density. weights, on the host, has one for each column. */
#ifndef PLANEWAVE_EXPECTATIONS_H
#define PLANEWAVE_EXPECTATIONS_H

#include <ritz/kohn_sham.h>

typedef struct orbital_energies {
    double kinetic, nonlocal;
} orbital_energies;

/* Within a call. Adds the non-local forces, not yet symmetrised, to forces[atom][3]. */
orbital_energies weigh_orbitals(ritz_kohn_sham *H, ritz_block orbitals, const double *weights, double *forces);

#endif

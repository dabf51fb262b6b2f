/* Quark fields: their sources and their correlator. Blocks have been checked. */
#ifndef LATTICE_QUARK_H
#define LATTICE_QUARK_H

#include "lattice/dirac.h"

bool check_point(ritz_field field, const int64_t site[AXES], ritz_gamma_basis basis);
void write_point_sources(ritz_field field, const int64_t site[AXES], ritz_gamma_basis basis, int64_t first,
                         double strength, ritz_block sources);

/* pion is on the host, and has one number for each slice and time. */
int64_t pion_length(ritz_field field);
void add_to_pion(ritz_field field, ritz_block G, double *pion);

/* The factor of M that makes D, the operator in the normalisation of the mass. */
static inline double mass_normalisation(const ritz_dirac *D)
{
    return D->keeps_parities || D->is_hermitian ? 1 : 1 / (2 * D->kappa);
}

#endif

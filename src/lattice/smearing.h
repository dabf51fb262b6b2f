/* Link smearing. */
#ifndef LATTICE_SMEARING_H
#define LATTICE_SMEARING_H

#include "lattice/gauge.h"

/* Writes the one-step and the three-step links of HISQ with this Naik correction, in c128 with three rows and without
 * phases. Fails the call if a link cannot be projected on U(3). */
void smear_for_hisq(const ritz_gauge *U, double epsilon, link_field fat, link_field naik);

#endif

/* The two ends of a domain-wall solve: M psi = source_on_walls(eta), and then q = quark_from_walls(psi). Both only
 * queue work, on checked blocks of one type and width, on all sites. The action must be prepared for that type. eta and
 * q have one slice.
 *
 * They are in the normalisation of the mass: q = (D_ov^-1 - 1) eta / (1 - m), where D_ov is the overlap operator that
 * Ls slices approximate, with eigenvalues from m to 1. For Shamir's action q is Chroma's propagator. */
#ifndef LATTICE_MOBIUS_H
#define LATTICE_MOBIUS_H

#include "lattice/dirac.h"

/* 2 kappa_b (1 - c D_w) times the field that is P_+ eta on the first slice and P_- eta on the last. Unless c is zero,
 * it takes a block like the source from the pool meanwhile. */
void source_on_walls(const ritz_dirac *D, ritz_block eta, ritz_block source);

/* P_- psi_0 + P_+ psi_(Ls - 1) */
void quark_from_walls(const ritz_dirac *D, ritz_block psi, ritz_block q);

#endif

/* Self-consistent calculations, owned. */
#ifndef SUPPORT_PLANEWAVE_SCF_H
#define SUPPORT_PLANEWAVE_SCF_H

#include "support/planewave.h"

ritz_scf *new_scf(fixture *f, ritz_crystal crystal, ritz_scf_options options);

/* Of a run that must converge. */
ritz_scf_info ground_state(fixture *f, ritz_crystal crystal, ritz_scf_options options);

/* Moves the first and the last atom obliquely, and holds their forces against central differences of the energy. */
void expect_force_is_slope(fixture *f, ritz_crystal crystal, ritz_scf_options options);

#endif

/* The Wilson stencil, for the actions that are built on it. */
#ifndef LATTICE_WILSON_H
#define LATTICE_WILSON_H

#include "lattice/dirac.h"
#include "lattice/kernels/wilson.h"

/* Queues the step with these terms in place of its own two factors, on every slice. For a dagger they act between two
 * gamma_5, as H does. */
void run_wilson_stencil(const ritz_dirac *D, const dirac_step *s, site_term on_hop, site_term on_site);

#endif

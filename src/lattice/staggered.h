/* What the Kähler-Dirac preconditioner needs of the staggered actions. */
#ifndef LATTICE_STAGGERED_H
#define LATTICE_STAGGERED_H

#include "lattice/spinless.h"

/* H, as hops. The first field of links is that of the one-step hops. */
hop_list staggered_hops(const ritz_dirac *D, ritz_type type);

#endif

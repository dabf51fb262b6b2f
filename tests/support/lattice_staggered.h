/* The staggered actions on the host, path by path and hop by hop. */
#ifndef SUPPORT_LATTICE_STAGGERED_H
#define SUPPORT_LATTICE_STAGGERED_H

#include "support/lattice.h"

/* H x for plain staggered quarks or HISQ; and its one-step hops that stay within a 2^4 block. */
matrix plain_staggered_hop(lattice l, ritz_dirac_parameters p, matrix x);
matrix plain_hop_within_blocks(lattice l, ritz_dirac_parameters p, matrix x);

#endif

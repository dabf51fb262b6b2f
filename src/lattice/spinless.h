/* Lists of hops without spin, and their launch (kernels/spinless.h). */
#ifndef LATTICE_SPINLESS_H
#define LATTICE_SPINLESS_H

#include "lattice/dirac.h"
#include "lattice/kernels/spinless.h"

/* Adds the hop from the site an odd distance along the axis, through the link of this field that joins the two. */
void add_hop(hop_list *hops, const geometry *g, int field, int axis, int distance, int sign, unsigned phases);

/* Queues the step with the hops as H, and ones as its factors. Its dagger must be in the list already. */
void run_hops(ritz_field field, const hop_list *hops, const dirac_step *s);

/* For an action whose site term is the number D->diagonal. */
void run_hops_of_action(const ritz_dirac *D, const hop_list *hops, dirac_step s);

#endif

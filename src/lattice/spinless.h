/* Lists of hops without spin, and their launch (kernels/spinless.h). */
#ifndef LATTICE_SPINLESS_H
#define LATTICE_SPINLESS_H

#include "lattice/dirac.h"
#include "lattice/kernels/spinless.h"

/* Adds the hop from the site an odd distance along the axis, through the link of this field that joins the two. */
void add_hop(hop_list *hops, const geometry *g, int field, int axis, int distance, uint32_t negations);

static inline uint32_t negations_in_time(bool periodic)
{
    return periodic ? 0 : GOING_ROUND_TIME;
}

/* Queues the step with the hops as H, and ones as its factors. Its dagger must be in the list already. */
void run_hops(ritz_field field, const hop_list *hops, const dirac_step *s);

/* For an action whose site term is the number D->diagonal. */
void run_hops_of_action(const ritz_dirac *D, const hop_list *hops, dirac_step s);

/* The operator that is one list of hops onto the sites of the field. Its adjoint has the same links, and goes back.
 * They are the gauge field's; or else they are its own, and given in c128 in the current scope. */
typedef struct hop_operator {
    ritz_field field;
    hop_list hops, adjoint;
    int own_link_fields;
} hop_operator;

ritz_operator *new_hop_operator(hop_operator h, ritz_type type);

#endif

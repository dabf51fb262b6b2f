/* Between the actions and the operators that are built from any of them. An action M = A - kappa H supplies one step.
 */
#ifndef LATTICE_DIRAC_H
#define LATTICE_DIRAC_H

#include "lattice/stencil.h"

#include <ritz/dirac.h>

typedef enum site_factor { ONE, SITE_TERM, INVERSE_TERM } site_factor;

/* hop_weight on_hop H in + site_weight on_site x; with dagger, H and each factor are their adjoints. in lies on the
 * other parity than the output. Either in or x may be empty. With both, on_hop is not SITE_TERM, and on_site is the
 * inverse only if on_hop is too and there is no dagger. */
typedef struct dirac_step {
    bool dagger;
    double hop_weight, site_weight;
    site_factor on_hop, on_site;
    ritz_block in, x;
    stencil_output to;
    /* The output is only the in of the next step; and in is such an output. If H begins with a factor within sites, the
     * first of the two steps may then apply it. */
    bool hands_on, takes_over;
} dirac_step;

typedef struct action {
    int spins;
    size_t state_size;
    /* Checks the parameters, sets the rest of D, and computes what every operator needs. */
    void (*create)(ritz_dirac *D);
    /* Makes what steps in this type need, with the inverse on this parity, on BOTH_PARITIES, or on NO_PARITY. It comes
     * outside any loop. Links that it makes must be complete on return. */
    void (*prepare)(ritz_dirac *D, ritz_type type, int inverted);
    /* Only queues work. */
    void (*step)(const ritz_dirac *D, const dirac_step *s);
    bool has_fixed16; /* its steps take spinors in 16 bits */
} action;

enum { NO_PARITY = -1, MOST_DIRAC_PIECES = 12 };

struct ritz_dirac {
    ritz_context *ctx;
    ritz_gauge *U;
    ritz_dirac_parameters p;
    const action *action;
    void *state; /* the action's own, zeroed */

    double kappa;
    int slices;
    int step_blocks;        /* of the output's shape, that a step takes from the pool */
    double reals_in_a_step; /* of links and site terms, for each site that it writes */
    /* Set if H is anti-Hermitian and A this number, so that M'M = A^2 - H H keeps the parities apart. */
    bool keeps_parities;
    double diagonal;
    bool is_hermitian; /* H is, and A is that number */

    int64_t references;
    int owned_count;
    void *owned[MOST_DIRAC_PIECES];
};

extern const action wilson_action, staggered_action, mobius_action, laplacian_action;

/* Makes a piece of the pool live as long as D; NULL once the call has failed. */
void *dirac_own(ritz_dirac *D, void *memory);

ritz_dirac *hold_dirac(ritz_dirac *D);
void let_go_of_dirac(ritz_dirac *D);

static inline double boundary_of(const ritz_dirac *D)
{
    return D->p.periodic_time ? 1 : -1;
}

/* The operator that ritz_dirac_operator gives, from within a call. */
ritz_operator *new_dirac_operator(ritz_dirac *D, ritz_dirac_form form, ritz_sites sites, ritz_type type);

/* As the public functions, for checked blocks and a prepared action. */
void reduce_to_parity(const ritz_dirac *D, int parity, ritz_block b, ritz_block reduced);
void complete_from_parity(const ritz_dirac *D, int parity, ritz_block b, ritz_block x);

#endif

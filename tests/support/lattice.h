/* Lattice fields on the host, and Dirac operators written plainly from their definitions, with dense gamma matrices in
 * the DeGrand-Rossi basis. All are owned by the harness.
 *
 * A field is a column [slice][natural site][spin][colour], on all sites; one on a parity is zero on the other. */
#ifndef SUPPORT_LATTICE_H
#define SUPPORT_LATTICE_H

#include "support/device.h"

#include <ritz/lattice.h>

typedef struct su3 {
    number at[3][3];
} su3;

typedef struct lattice {
    int64_t extents[4], volume;
    su3 *links; /* [natural site][direction] */
    ritz_gauge *gauge;
} lattice;

ritz_gauge *own_gauge(ritz_status status, ritz_gauge **U);
lattice lattice_of(ritz_gauge *U);
lattice random_lattice(fixture *f, ritz_gauge_options options, double disorder, uint64_t seed);

/* The links as one column, to compare. */
static inline matrix links_of(lattice l)
{
    return (matrix){RITZ_C128, 36 * l.volume, 1, (number *)l.links};
}

/* Each link times g(x) on the left and g(x + mu)' on the right, for random g; and g times fields. */
typedef struct transformed {
    lattice after;
    su3 *g;
} transformed;

transformed randomly_transformed(fixture *f, lattice l);
matrix transformed_fields(transformed t, int spins, matrix x);

int64_t coordinate(lattice l, int64_t site, int axis);
int64_t neighbour(lattice l, int64_t site, int axis, int distance);
int site_parity(lattice l, int64_t site);

su3 su3_product(su3 a, su3 b);
su3 su3_adjoint(su3 a);
su3 path_product(lattice l, const su3 *links, int64_t site, const int *steps, int count); /* a step is +-(axis + 1) */

ritz_dirac *new_dirac(lattice l, ritz_dirac_parameters p);
ritz_operator *dirac_operator(ritz_dirac *D, ritz_dirac_form form, ritz_sites sites, ritz_type type);

matrix random_fields(lattice l, ritz_field field, ritz_type type, int64_t cols);
matrix restricted(lattice l, int spins, ritz_sites sites, matrix x);
ritz_block fields_on_device(fixture *f, lattice l, ritz_field field, matrix x);
matrix fields_on_host(lattice l, ritz_field field, ritz_block x);

/* A x, for an operator from fields on these sites to fields on those. */
matrix applied_to_fields(fixture *f, lattice l, ritz_operator *A, ritz_field from, ritz_sites to, matrix x);

/* gamma_x, _y, _z, _t, and _5 for the index 4. */
matrix gamma_matrix(int index);
matrix times_spin_matrix(matrix gamma, matrix x);

/* U(x) psi(x + mu) if way is 1, or U(x - mu)' psi(x - mu), with this factor for a hop round time. */
matrix plain_shift(lattice l, int spins, int axis, int way, double boundary, matrix x);

matrix plain_wilson_hop(lattice l, double boundary, matrix x);
matrix plain_wilson_site_term(lattice l, ritz_dirac_parameters p, matrix x);

/* M = A - kappa H, as the definitions give it. */
typedef struct plain_action {
    matrix (*hop)(lattice l, ritz_dirac_parameters p, matrix x);
    matrix (*site_term)(lattice l, ritz_dirac_parameters p, matrix x);
    double kappa;
} plain_action;

/* Expects every form on every set of sites, with its adjoint, to follow from those; and the two ends of even-odd
 * preconditioning too. */
void expect_forms_follow(fixture *f, lattice l, ritz_dirac_parameters p, plain_action plain);

/* Expects M to commute with a gauge transformation, and a block to equal its columns one at a time, bit for bit. */
void expect_gauge_covariant(fixture *f, lattice l, ritz_dirac_parameters p);
void expect_columns_independent(fixture *f, ritz_operator *A, int64_t cols);

int64_t launches_to_apply(fixture *f, ritz_operator *A, int64_t cols);

#endif

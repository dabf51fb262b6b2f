/* Quark fields, inside the module. A column holds parities, each of slices, each of sites. */
#ifndef LATTICE_FIELD_H
#define LATTICE_FIELD_H

#include "lattice/gauge.h"

#include <ritz/field.h>

enum { MOST_SLICES = 256 };

static inline int parity_of_sites(ritz_sites sites)
{
    return sites == RITZ_ALL_SITES ? BOTH_PARITIES : sites == RITZ_EVEN_SITES ? EVEN : ODD;
}

/* One parity of fields on all sites. */
static inline ritz_block half_of(ritz_block x, int parity)
{
    return ritz_rows(x, parity * x.rows / 2, x.rows / 2);
}

/* An entry of the orthogonal matrix that takes a spinor of this basis to the device's, which is UKQCD's. */
double to_device_basis(ritz_gamma_basis basis, int row, int col);

bool check_sites(ritz_context *ctx, ritz_sites sites);

/* Checks the description and fills in its default; and the second also that x is a block of such fields. */
bool check_description(ritz_field *field);
bool check_field(ritz_field *field, const char *name, ritz_block *x);

#endif

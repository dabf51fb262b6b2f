/* Quark fields as columns of blocks. The order within a column suits the device, so go through these functions. It is
 * the same for c64 and c128, and has no padding; a field on all sites is its even half followed by its odd half. */
#ifndef RITZ_FIELD_H
#define RITZ_FIELD_H

#include <ritz/gauge.h>

typedef enum ritz_sites { RITZ_ALL_SITES = 0, RITZ_EVEN_SITES, RITZ_ODD_SITES } ritz_sites;

typedef struct ritz_field {
    ritz_gauge *gauge; /* for its lattice */
    int spins;         /* 4, or 1 for a staggered field; each has three colours */
    int slices;        /* flavours, or the extent of the fifth dimension. Default: 1 */
    ritz_sites sites;
} ritz_field;

/* The rows of a block of such fields; zero if the description is invalid. */
RITZ_API int64_t ritz_field_rows(ritz_field field);

/* docs/lattice.md has their matrices. */
typedef enum ritz_gamma_basis { RITZ_DEGRAND_ROSSI = 0, RITZ_UKQCD, RITZ_CHIRAL } ritz_gamma_basis;

/* The caller's fields, packed one after another, on the host or on the context's device. Each is
 * [slice][natural site][spin][colour]; on one parity, or with even_odd, [parity][slice][natural site /
 * 2][spin][colour]. */
typedef struct ritz_spinors {
    void *data;
    ritz_type type; /* c128 or c64, whichever the block has */
    bool even_odd;
    bool colour_outside_spin; /* [colour][spin], QUDA's QDP order */
    ritz_gamma_basis basis;
} ritz_spinors;

/* Between those and the columns of x. Values keep their normalisation. The caller's memory is free, or filled, on
 * return if it is the host's; on the device the work is queued. */
RITZ_API ritz_status ritz_field_import(ritz_field field, const ritz_spinors *from, ritz_block x);
RITZ_API ritz_status ritz_field_export(ritz_field field, ritz_block x, const ritz_spinors *to);

#endif

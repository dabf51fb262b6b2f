/* SU(3) gauge fields on a four-dimensional lattice, held on a context's device. docs/lattice.md has the conventions.
 *
 * A field never changes once it is made. Whatever is built on it keeps it alive, so it may be destroyed at once, and
 * must be before its context. On failure a constructor sets its result to NULL. */
#ifndef RITZ_GAUGE_H
#define RITZ_GAUGE_H

#include <ritz/block.h>

typedef struct ritz_gauge ritz_gauge;

enum { RITZ_MAX_VOLUME = 1 << 28 };

typedef struct ritz_gauge_options {
    int64_t extents[4]; /* x, y, z and t: even, with at most RITZ_MAX_VOLUME sites. A file has its own */
    /* The reals kept of each link: 18, or 12, from which the third row is rebuilt. Default: in each precision, 12 if
     * that changes no link by more than rounding. */
    int reals;
} ritz_gauge_options;

/* Each link is the SU(3) matrix nearest by Gram-Schmidt to 1 + disorder G, for G of normal complex numbers: zero gives
 * the unit field, 0.1 a weak one, and INFINITY one that is uniform in the group. A link depends only on the seed and on
 * where it lies. */
RITZ_API ritz_status ritz_gauge_random(ritz_context *ctx, const ritz_gauge_options *options, double disorder,
                                       uint64_t seed, ritz_gauge **U);

/* Sites are either in natural order, x + Lx (y + Ly (z + Lz t)), or as QUDA's callers have them: the even ones and then
 * the odd, each at half that number. Directions are x, y, z, t. */
typedef enum ritz_link_order {
    RITZ_LINKS_NATURAL = 0, /* [natural site][direction][row][column], as in files */
    RITZ_LINKS_QDP,         /* one array for each direction, [even-odd site][row][column] */
    RITZ_LINKS_MILC,        /* [even-odd site][direction][row][column] */
    RITZ_LINKS_CPS          /* [even-odd site][direction][column][row] */
} ritz_link_order;

/* The caller's links, on the host or on the context's device. */
typedef struct ritz_links {
    void *data[4];  /* the first alone, unless the order is QDP */
    ritz_type type; /* c128 or c64 */
    ritz_link_order order;
    bool antiperiodic; /* the time links of the last slice carry a minus sign, as QUDA takes them */
} ritz_links;

RITZ_API ritz_status ritz_gauge_import(ritz_context *ctx, const ritz_gauge_options *options, const ritz_links *links,
                                       ritz_gauge **U);
RITZ_API ritz_status ritz_gauge_export(const ritz_gauge *U, const ritz_links *links);

/* NULL is allowed. */
RITZ_API void ritz_gauge_destroy(ritz_gauge *U);

/* The extents, and the reals that a link has in double precision. */
RITZ_API ritz_gauge_options ritz_gauge_describe(const ritz_gauge *U);

/* Means of Re tr / 3, which are 1 for the unit field. */
typedef struct ritz_plaquette {
    double plaquette;         /* over all six planes */
    double spatial, temporal; /* over the three planes without time, and the three with it */
    double link_trace;
} ritz_plaquette;

RITZ_API ritz_status ritz_gauge_plaquette(const ritz_gauge *U, ritz_plaquette *means);

#endif

/* The gauge field, inside the module. */
#ifndef LATTICE_GAUGE_H
#define LATTICE_GAUGE_H

#include "lattice/kernels/gauge.h"
#include "linalg/block.h"

#include <ritz/gauge.h>

struct ritz_gauge {
    ritz_context *ctx;
    int64_t references;
    geometry g;
    link_field links, single; /* in c128, and once it has been asked for in c64 */
};

/* A constructor begins with begin_gauge, fills the three rows of the links that it gets, and returns end_gauge, which
 * checks and compresses them, and ends the call. The field is NULL once the call has failed. */
ritz_gauge *begin_gauge(ritz_context *ctx, const char *name, const ritz_gauge_options *options, ritz_gauge **result);
ritz_gauge *new_gauge(ritz_context *ctx, const ritz_gauge_options *options); /* within a call */
ritz_status end_gauge(ritz_context *ctx, ritz_gauge *U, int reals, ritz_gauge **result);

/* For a constructor that has no context to report to. */
static inline ritz_status refuse_gauge(ritz_gauge **result)
{
    if (result) *result = NULL;
    return RITZ_INVALID_ARGUMENT;
}

/* Take and drop a reference from within a call. NULL is allowed. */
ritz_gauge *hold_gauge(ritz_gauge *U);
void let_go_of_gauge(ritz_gauge *U);

/* Makes the links in this type, if they are not there yet. That waits, so it comes outside any loop. */
void prepare_links(ritz_gauge *U, ritz_type type);

static inline link_field links_in(const ritz_gauge *U, ritz_type type)
{
    return type == RITZ_C128 ? U->links : U->single;
}

/* Uninitialised links, and a copy of links in c128; both in the current scope. */
link_field take_links(ritz_context *ctx, const geometry *g, ritz_type type, int64_t rows);
link_field copy_of_links(ritz_context *ctx, const geometry *g, link_field from, ritz_type type, int64_t rows);

/* For a kernel that takes one site at a time, and reads or computes about depth numbers for each. */
static inline extent over_sites(ritz_type type, int64_t sites, int64_t groups, int64_t depth)
{
    return (extent){.format = ritz_type_name(type), .rows = sites, .columns = groups, .depth = depth, .one_lane = true};
}

/* Adds to each of the LINK_COUNTS totals. Like the next, it waits. */
void survey_gauge(const ritz_gauge *U, double *totals);
ritz_plaquette plaquette_of(const ritz_gauge *U);

bool check_extents(ritz_context *ctx, ritz_status refusal, const int64_t *extents);
bool check_complex(ritz_context *ctx, const char *name, ritz_type type);

#endif

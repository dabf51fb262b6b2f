#include "lattice/quark.h"

#include "lattice/kernels/quark.h"
#include "linalg/columnwise.h"
#include "runtime/feed.h"

#include <ritz/propagator.h>

#include <string.h>

ritz_field ritz_quark_field(const ritz_dirac *D)
{
    ritz_field field = ritz_dirac_field(D, RITZ_ALL_SITES);
    if (D && D->p.action == RITZ_MOBIUS) field.slices = 1;
    return field;
}

bool check_point(ritz_field field, const int64_t site[AXES], ritz_gamma_basis basis)
{
    ritz_context *ctx = field.gauge->ctx;
    if (!REQUIRE(ctx, site, "the site is NULL")) return false;
    for (int axis = 0; axis < AXES; axis++)
        (void)REQUIRE(ctx, site[axis] >= 0 && site[axis] < whole_extent(&field.gauge->g, axis),
                      "the source has %c = %" PRId64 ", but that must be from 0 to %d", "xyzt"[axis], site[axis],
                      whole_extent(&field.gauge->g, axis) - 1);
    return REQUIRE(ctx, (unsigned)basis <= RITZ_CHIRAL, "the basis has the unknown value %d", (int)basis);
}

void write_point_sources(ritz_field field, const int64_t site[AXES], ritz_gamma_basis basis, int64_t first,
                         double strength, ritz_block sources)
{
    const geometry *g = &field.gauge->g;
    if (failed(field.gauge->ctx)) return;
    int64_t natural = 0;
    for (int axis = AXES - 1; axis >= 0; axis--) natural = natural * whole_extent(g, axis) + site[axis];
    const place p = place_of_natural(g, (uint32_t)natural);
    const int components = field.spins * COLOURS;
    const ritz_block half = half_of(sources, parity_of(p));
    point_sources_args args = {.site = view_of(ritz_rows(half, offset_of(g, site_of(g, p), components), 1)),
                               .first = first,
                               .spins = field.spins,
                               .tile = tile_of(g),
                               .slice_rows = g->sites * components};
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++)
            args.basis[i][j] = strength * to_device_basis(field.spins == 1 ? RITZ_UKQCD : basis, i, j);
    phase(field.gauge->ctx, "sources");
    fill(field.gauge->ctx, 0, sources);
    RUN(field.gauge->ctx, point_sources, over_sites(sources.type, field.spins, sources.cols, 1), &args);
}

static bool check_on_all_sites(ritz_field *field, const char *name, ritz_block *x)
{
    return check_field(field, name, x) &&
           REQUIRE(field->gauge->ctx, field->sites == RITZ_ALL_SITES, "the fields must lie on all sites");
}

ritz_status ritz_point_sources(ritz_field field, const int64_t site[4], ritz_gamma_basis basis, int64_t first,
                               ritz_block sources)
{
    if (!field.gauge) return RITZ_INVALID_ARGUMENT;
    ritz_context *ctx = field.gauge->ctx;
    begin_call(ctx, "point_sources");
    if (check_on_all_sites(&field, "sources", &sources) && check_point(field, site, basis)) {
        const int components = field.slices * field.spins * COLOURS;
        if (REQUIRE(ctx, first >= 0 && first <= components - sources.cols,
                    "%" PRId64 " components are asked from number %" PRId64 " on, but a site has %d", sources.cols,
                    first, components))
            write_point_sources(field, site, basis, first, 1, sources);
    }
    return end_call(ctx);
}

int64_t pion_length(ritz_field field)
{
    return (int64_t)field.slices * whole_extent(&field.gauge->g, TIME);
}

/* The host adds up the columns, so that their batches change no bit. */
void add_to_pion(ritz_field field, ritz_block G, double *pion)
{
    ritz_context *ctx = field.gauge->ctx;
    const geometry *g = &field.gauge->g;
    const pool_mark scope = pool_open_scope(ctx);
    const int64_t length = pion_length(field), count = length * G.cols, components = (int64_t)field.spins * COLOURS;
    double *on_device = pool_take(ctx, DEVICE_MEMORY, count, sizeof(double));
    double *squares = pool_take(ctx, HOST_MEMORY, count, sizeof(double));
    phase(ctx, "correlator");
    RUN(ctx, time_slice_norms, over_sites(G.type, 2 * g->sites / g->extent[TIME], count, components),
        &(time_slice_norms_args){*g, view_of(G), components, field.slices, on_device});
    fetch(ctx, squares, on_device, (size_t)count * sizeof *squares);
    if (failed(ctx)) return;
    for (int64_t i = 0; i < count; i++) pion[i % length] += squares[i];
    pool_close_scope(ctx, scope);
}

ritz_status ritz_pion_correlator(ritz_field field, ritz_block G, double *pion)
{
    if (!field.gauge) return RITZ_INVALID_ARGUMENT;
    ritz_context *ctx = field.gauge->ctx;
    begin_call(ctx, "pion_correlator");
    if (check_on_all_sites(&field, "G", &G) && REQUIRE(ctx, pion, "pion is NULL")) {
        memset(pion, 0, (size_t)pion_length(field) * sizeof *pion);
        if (G.cols) add_to_pion(field, G, pion);
    }
    return end_call(ctx);
}

/* The mean plaquette and link trace. Wilson (1974). */
#include "lattice/kernels/plaquette.h"
#include "lattice/gauge.h"
#include "runtime/feed.h"

ritz_plaquette plaquette_of(const ritz_gauge *U)
{
    ritz_context *ctx = U->ctx;
    double traces[2][TRACE_KINDS] = {0}, *on_device = pool_take(ctx, DEVICE_MEMORY, 1, sizeof traces);
    RUN(ctx, sum_traces, over_sites(RITZ_C128, U->g.sites, 2, 400), &(sum_traces_args){U->g, U->links, on_device});
    fetch(ctx, traces, on_device, sizeof traces);

    double per_site[TRACE_KINDS];
    for (int k = 0; k < TRACE_KINDS; k++)
        per_site[k] = (traces[EVEN][k] + traces[ODD][k]) / (double)(2 * U->g.sites * COLOURS);
    const double spatial = per_site[SPATIAL_LOOPS] / 3, temporal = per_site[TEMPORAL_LOOPS] / 3;
    return (ritz_plaquette){(spatial + temporal) / 2, spatial, temporal, per_site[SINGLE_LINKS] / AXES};
}

ritz_status ritz_gauge_plaquette(const ritz_gauge *U, ritz_plaquette *means)
{
    if (!U) return RITZ_INVALID_ARGUMENT;
    begin_call(U->ctx, "gauge_plaquette");
    if (REQUIRE(U->ctx, means, "the result is NULL")) *means = plaquette_of(U);
    return end_call(U->ctx);
}

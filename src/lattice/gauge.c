/* A gauge field's life: its lattice, its storage in each precision, and its references. */
#include "lattice/gauge.h"

#include "runtime/feed.h"

#include <math.h>

bool check_complex(ritz_context *ctx, const char *name, ritz_type type)
{
    return REQUIRE(ctx, type == RITZ_C128 || type == RITZ_C64, "%s is %s, but must be c128 or c64", name,
                   ritz_type_name(type));
}

bool check_extents(ritz_context *ctx, ritz_status refusal, const int64_t *L)
{
    bool are_even = true;
    double volume = 1;
    for (int axis = 0; axis < AXES; axis++) {
        are_even &= L[axis] > 0 && L[axis] % 2 == 0;
        volume *= (double)L[axis];
    }
    if (!are_even || volume > RITZ_MAX_VOLUME)
        fail(ctx, refusal, "the lattice is %" PRId64 " x %" PRId64 " x %" PRId64 " x %" PRId64 ", but %s", L[0], L[1],
             L[2], L[3], are_even ? "may have at most 2^28 sites" : "its extents must be even and positive");
    return !failed(ctx);
}

static bool check_options(ritz_context *ctx, const ritz_gauge_options *o)
{
    return REQUIRE(ctx, o, "the options, which hold the extents, are NULL") &&
           check_extents(ctx, RITZ_INVALID_ARGUMENT, o->extents) &&
           REQUIRE(ctx, o->reals == 0 || o->reals == 12 || o->reals == 18, "a link has 12 or 18 reals, not %d",
                   o->reals);
}

static geometry geometry_for(const ritz_context *ctx, const int64_t *extents)
{
    geometry g = {.sites = extents[0] * extents[1] * extents[2] * extents[3] / 2};
    for (int axis = 0; axis < AXES; axis++) {
        const bool folds = !ctx->device.is_gpu && extents[axis] % 4 == 0;
        g.extent[axis] = (int32_t)(folds ? extents[axis] / 2 : extents[axis]);
        g.fold[axis] = folds ? 1 << g.image_bits++ : 0;
    }
    g.tile_bits = __builtin_ctzll((uint64_t)g.sites | 1U << (ctx->device.is_gpu ? GPU_TILE_BITS : CPU_TILE_BITS));
    return g;
}

link_field take_links(ritz_context *ctx, const geometry *g, ritz_type type, int64_t rows)
{
    return (link_field){pool_take(ctx, DEVICE_MEMORY, LINK_GROUPS * g->sites * rows * COLOURS, ritz_type_size(type)),
                        rows};
}

link_field copy_of_links(ritz_context *ctx, const geometry *g, link_field from, ritz_type type, int64_t rows)
{
    const link_field to = take_links(ctx, g, type, rows);
    RUN(ctx, copy_links, over_sites(type, g->sites, LINK_GROUPS, 18), &(copy_links_args){*g, from, to});
    return to;
}

ritz_gauge *new_gauge(ritz_context *ctx, const ritz_gauge_options *options)
{
    if (!check_options(ctx, options)) return NULL;
    const geometry g = geometry_for(ctx, options->extents);
    ritz_gauge *U = pool_take(ctx, HOST_MEMORY, 1, sizeof *U);
    const link_field links = take_links(ctx, &g, RITZ_C128, COLOURS);
    if (failed(ctx)) return NULL;
    *U = (ritz_gauge){.ctx = ctx, .references = 1, .g = g, .links = links};
    pool_keep(ctx, links.data);
    return pool_keep(ctx, U);
}

ritz_gauge *begin_gauge(ritz_context *ctx, const char *name, const ritz_gauge_options *options, ritz_gauge **result)
{
    begin_call(ctx, name);
    phase(ctx, "set-up");
    return REQUIRE(ctx, result, "the result is NULL") ? new_gauge(ctx, options) : NULL;
}

void survey_gauge(const ritz_gauge *U, double *totals)
{
    ritz_context *ctx = U->ctx;
    double counts[LINK_GROUPS][LINK_COUNTS] = {0}, *on_device = pool_take(ctx, DEVICE_MEMORY, 1, sizeof counts);
    RUN(ctx, survey_links, over_sites(RITZ_C128, U->g.sites, LINK_GROUPS, 30),
        &(survey_links_args){U->g, U->links, on_device});
    fetch(ctx, counts, on_device, sizeof counts);
    for (int group = 0; group < LINK_GROUPS; group++)
        for (int k = 0; k < LINK_COUNTS; k++) totals[k] += counts[group][k];
}

/* Every link is complete on return, which stencils count on. */
static void check_and_compress(ritz_gauge *U, int reals)
{
    ritz_context *ctx = U->ctx;
    double links_that_are[LINK_COUNTS] = {0};
    survey_gauge(U, links_that_are);
    if (links_that_are[NOT_FINITE_LINKS] > 0)
        fail(ctx, RITZ_NOT_FINITE, "%.0f links hold NaN or Inf", links_that_are[NOT_FINITE_LINKS]);
    if (!REQUIRE(ctx, reals != 12 || links_that_are[FAR_OFF] == 0,
                 "%.0f links are not in SU(3), so 12 reals cannot hold them: do they carry boundary signs or phases?",
                 links_that_are[FAR_OFF]))
        return;
    const bool has_short_tiles = ctx->device.is_gpu && U->g.tile_bits < GPU_TILE_BITS; /* which two-row stencils lack */
    U->single.rows = has_short_tiles ? 3 : reals ? reals / 6 : links_that_are[OFF_IN_SINGLE] > 0 ? 3 : 2;
    if (reals == 18 || (!reals && links_that_are[OFF_IN_DOUBLE] > 0)) return;

    const link_field compressed = copy_of_links(ctx, &U->g, U->links, RITZ_C128, 2);
    if (has_short_tiles)
        RUN(ctx, copy_links, over_sites(RITZ_C128, U->g.sites, LINK_GROUPS, 18),
            &(copy_links_args){U->g, compressed, U->links});
    wait_for_device(ctx);
    if (failed(ctx) || has_short_tiles) return;
    pool_give(ctx, U->links.data);
    U->links = compressed;
    pool_keep(ctx, compressed.data);
}

ritz_status end_gauge(ritz_context *ctx, ritz_gauge *U, int reals, ritz_gauge **result)
{
    if (U && !failed(ctx)) check_and_compress(U, reals);
    if (failed(ctx)) let_go_of_gauge(U);
    if (result) *result = failed(ctx) ? NULL : U;
    return end_call(ctx);
}

void prepare_links(ritz_gauge *U, ritz_type type)
{
    if (links_in(U, type).data || !host_may_act(U->ctx)) return;
    const link_field single = copy_of_links(U->ctx, &U->g, U->links, type, U->single.rows);
    wait_for_device(U->ctx);
    if (!failed(U->ctx)) U->single.data = pool_keep(U->ctx, single.data);
}

ritz_gauge *hold_gauge(ritz_gauge *U)
{
    if (U) U->references++;
    return U;
}

void let_go_of_gauge(ritz_gauge *U)
{
    if (!U || --U->references) return;
    pool_give(U->ctx, U->single.data);
    pool_give(U->ctx, U->links.data);
    pool_give(U->ctx, U);
}

void ritz_gauge_destroy(ritz_gauge *U)
{
    if (!U) return;
    ritz_context *ctx = U->ctx;
    begin_call(ctx, "gauge_destroy");
    let_go_of_gauge(U);
    end_call(ctx);
}

ritz_gauge_options ritz_gauge_describe(const ritz_gauge *U)
{
    ritz_gauge_options description = {.reals = U ? 6 * (int)U->links.rows : 0};
    for (int axis = 0; U && axis < AXES; axis++) description.extents[axis] = whole_extent(&U->g, axis);
    return description;
}

ritz_status ritz_gauge_random(ritz_context *ctx, const ritz_gauge_options *options, double disorder, uint64_t seed,
                              ritz_gauge **result)
{
    if (!ctx) return refuse_gauge(result);
    ritz_gauge *U = begin_gauge(ctx, "gauge_random", options, result);
    if (U && REQUIRE(ctx, disorder >= 0, "the disorder is %g, but must be zero or more", disorder))
        RUN(ctx, random_links, over_sites(RITZ_C128, U->g.sites, LINK_GROUPS, 300),
            &(random_links_args){U->g, U->links, disorder, seed});
    return end_gauge(ctx, U, U ? options->reals : 0, result);
}

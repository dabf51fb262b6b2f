/* Links and fields to and from the orders that callers have. Host arrays pass through the pool. */
#include "lattice/field.h"
#include "lattice/kernels/field.h"

#include <math.h>

/* Where a kernel can reach the caller's array: where it is, or a copy in the current scope. */
static void *within_reach(ritz_context *ctx, void *theirs, size_t bytes, bool is_read)
{
    if (ctx->device.ops->holds(&ctx->device, theirs)) return theirs;
    return is_read ? device_copy(ctx, theirs, 1, bytes) : pool_take(ctx, DEVICE_MEMORY, 1, bytes);
}

static void bring_home(ritz_context *ctx, void *theirs, const void *reached, size_t bytes)
{
    if (reached != theirs) download_runs(ctx, theirs, bytes, reached, bytes, bytes, 1);
}

static void exchange_links(const ritz_gauge *U, const ritz_links *links, bool exports)
{
    ritz_context *ctx = U->ctx;
    if (!REQUIRE(ctx, links, "the links are NULL") || !check_complex(ctx, "the links' type", links->type) ||
        !REQUIRE(ctx, (unsigned)links->order <= RITZ_LINKS_CPS, "the order has the unknown value %d",
                 (int)links->order))
        return;
    const int arrays = links->order == RITZ_LINKS_QDP ? AXES : 1, entries = COLOURS * COLOURS;
    const size_t size = ritz_type_size(links->type),
                 bytes = (size_t)(LINK_GROUPS * U->g.sites / arrays) * entries * size;
    exchange_links_args args = {.g = U->g,
                                .U = U->links,
                                .site_step = entries * AXES / arrays,
                                .row_step = links->order == RITZ_LINKS_CPS ? 1 : COLOURS,
                                .column_step = links->order == RITZ_LINKS_CPS ? COLOURS : 1,
                                .is_single = links->type == RITZ_C64,
                                .even_odd = links->order != RITZ_LINKS_NATURAL,
                                .antiperiodic = links->antiperiodic,
                                .exports = exports};
    for (int i = 0; i < arrays && REQUIRE(ctx, links->data[i], "array %d of the links is NULL", i); i++)
        args.theirs[i] = within_reach(ctx, links->data[i], bytes, !exports);
    if (failed(ctx)) return;
    for (int axis = arrays; axis < AXES; axis++)
        args.theirs[axis] = (char *)args.theirs[0] + (size_t)axis * entries * size;
    RUN(ctx, exchange_links, over_sites(RITZ_C128, U->g.sites, LINK_GROUPS, 18), &args);
    for (int i = 0; exports && i < arrays; i++) bring_home(ctx, links->data[i], args.theirs[i], bytes);
}

ritz_status ritz_gauge_import(ritz_context *ctx, const ritz_gauge_options *options, const ritz_links *links,
                              ritz_gauge **result)
{
    if (!ctx) return refuse_gauge(result);
    ritz_gauge *U = begin_gauge(ctx, "gauge_import", options, result);
    const pool_mark scope = pool_open_scope(ctx);
    if (U) exchange_links(U, links, false);
    pool_close_scope(ctx, scope);
    return end_gauge(ctx, U, U ? options->reals : 0, result);
}

ritz_status ritz_gauge_export(const ritz_gauge *U, const ritz_links *links)
{
    if (!U) return RITZ_INVALID_ARGUMENT;
    begin_call(U->ctx, "gauge_export");
    phase(U->ctx, "transfers");
    exchange_links(U, links, true);
    wait_for_device(U->ctx);
    return end_call(U->ctx);
}

double to_device_basis(ritz_gamma_basis basis, int row, int col)
{
    static const int8_t signs[][4][4] = {
        [RITZ_DEGRAND_ROSSI] = {{0, 1, 0, 1}, {-1, 0, -1, 0}, {0, 1, 0, -1}, {-1, 0, 1, 0}},
        [RITZ_CHIRAL] = {{1, 0, -1, 0}, {0, 1, 0, -1}, {-1, 0, -1, 0}, {0, -1, 0, -1}}};
    return basis == RITZ_UKQCD ? row == col : signs[basis][row][col] * M_SQRT1_2;
}

static exchange_field_args field_exchange(ritz_field field, const ritz_spinors *theirs, bool exports)
{
    const ritz_gamma_basis basis = field.spins == 1 ? RITZ_UKQCD : theirs->basis;
    exchange_field_args args = {.g = field.gauge->g,
                                .parity = parity_of_sites(field.sites),
                                .spins = field.spins,
                                .slices = field.slices,
                                .spin_step = theirs->colour_outside_spin ? 1 : COLOURS,
                                .colour_step = theirs->colour_outside_spin ? field.spins : 1,
                                .is_single = theirs->type == RITZ_C64,
                                .even_odd = theirs->even_odd || field.sites != RITZ_ALL_SITES,
                                .exports = exports};
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++)
            args.basis[i][j] = exports ? to_device_basis(basis, j, i) : to_device_basis(basis, i, j);
    return args;
}

static void exchange_columns(ritz_field field, ritz_block x, const ritz_spinors *theirs, bool exports)
{
    ritz_context *ctx = field.gauge->ctx;
    exchange_field_args args = field_exchange(field, theirs, exports);
    const size_t column_bytes = (size_t)x.rows * ritz_type_size(theirs->type);
    const int64_t width = ctx->device.ops->holds(&ctx->device, theirs->data) ? x.cols : 1;
    for (int64_t j = 0; j < x.cols && !failed(ctx); j += width) {
        const pool_mark scope = pool_open_scope(ctx);
        char *columns = (char *)theirs->data + j * column_bytes;
        args.ours = view_of(ritz_columns(x, j, width));
        args.theirs = (view){within_reach(ctx, columns, width * column_bytes, !exports), x.rows};
        RUN(ctx, exchange_field, over_sites(x.type, x.rows / COLOURS / field.spins, width, 48), &args);
        if (exports) bring_home(ctx, columns, args.theirs.data, column_bytes);
        pool_close_scope(ctx, scope);
    }
}

static ritz_status exchange_field(const char *name, ritz_field field, ritz_block x, const ritz_spinors *theirs,
                                  bool exports)
{
    if (!field.gauge) return RITZ_INVALID_ARGUMENT;
    ritz_context *ctx = field.gauge->ctx;
    begin_call(ctx, name);
    phase(ctx, "transfers");
    if (check_field(&field, "x", &x) && REQUIRE(ctx, theirs && theirs->data, "the caller's fields are NULL") &&
        check_complex(ctx, "their type", theirs->type) &&
        REQUIRE(ctx, (unsigned)theirs->basis <= RITZ_CHIRAL, "the basis has the unknown value %d",
                (int)theirs->basis) &&
        check_apart(ctx, "x and the caller's fields", x,
                    (ritz_block){theirs->data, x.rows, x.cols, x.rows, theirs->type}))
        exchange_columns(field, x, theirs, exports);
    return end_call(ctx);
}

ritz_status ritz_field_import(ritz_field field, const ritz_spinors *from, ritz_block x)
{
    return exchange_field("field_import", field, x, from, false);
}

ritz_status ritz_field_export(ritz_field field, ritz_block x, const ritz_spinors *to)
{
    return exchange_field("field_export", field, x, to, true);
}

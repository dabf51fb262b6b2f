/* The shape of a stencil's launch. It follows from the lattice and the number of items by rule, and changes no bit of
 * the result: a group of sites whose sums are added together is the same under every shape. */
#include "lattice/stencil.h"

#include "lattice/kernels/partial_sums.h"

enum { WARP = SITES_IN_A_GPU_SUM, SLAB_BYTES = 10 << 20, SLICES_IN_A_PASS = 36, SLICES_IN_A_MEETING_PASS = 16 };

static int64_t plane_of(const geometry *g)
{
    return (int64_t)g->extent[0] / 2 * g->extent[1];
}

/* The greatest that is at most the limit; 1 if there is no other. */
static uint32_t divisor_up_to(int64_t n, int64_t limit)
{
    int64_t d = max64(1, min64(n, limit));
    while (n % d) d--;
    return (uint32_t)d;
}

/* Bricks and slabs of about these sizes, in sites of an xy plane by planes. A run is whole grains, or the plane. */
static route route_through(const geometry *g, int64_t grain, int64_t run, int64_t depth, int64_t slab_run,
                           int64_t slab_depth)
{
    const int64_t plane = plane_of(g), planes = g->extent[2];
    if (plane % grain) return (route){(uint32_t)plane, 1, 1, (uint32_t)planes, 1, 0};
    route r = {.run = divisor_up_to(plane / grain, run / grain) * (uint32_t)grain,
               .depth = divisor_up_to(planes, depth)};
    r.runs = divisor_up_to(plane / r.run, slab_run / r.run);
    r.layers = divisor_up_to(planes / r.depth, slab_depth / r.depth);
    r.across = (uint32_t)(plane / r.run / r.runs);
    return r;
}

int64_t groups_in(const ritz_context *ctx, const geometry *g, int parity)
{
    return ceil_div(g->sites, ctx->device.is_gpu ? SITES_IN_A_GPU_SUM : SITES_IN_A_CPU_SUM) *
           (parity == BOTH_PARITIES ? 2 : 1);
}

static bool tiles_fill_packs(const ritz_context *ctx, const geometry *g, ritz_type type)
{
    return tile_of(g) >= ctx->device.lanes_bytes / (int64_t)ritz_type_size(ritz_type_real(type));
}

static extent cpu_launch_for(const ritz_context *ctx, const stencil *s, ritz_type type, sweep *over)
{
    const geometry *g = s->g;
    const int64_t plane = plane_of(g);
    /* Long runs matter more than slabs, and without every fold a pack may span planes. */
    over->route = route_through(g, plane, plane, 1, plane, g->image_bits == AXES ? 4 : g->extent[2]);
    return (extent){.format = ritz_type_name(type),
                    .rows = over->groups * SITES_IN_A_CPU_SUM,
                    .columns = 1,
                    .depth = (int64_t)20 * s->links * over->columns * s->slices,
                    .one_lane = !tiles_fill_packs(ctx, g, type)};
}

int64_t staged_bytes(const stencil *s, ritz_type type)
{
    return s->links * ceil_div((int64_t)s->link_rows * COLOURS * (int64_t)ritz_type_size(type), 16) * 16;
}

/* A block is a brick of sites by a team of threads for each, and the bricks of a slab have this many sites in a slice.
 */
typedef struct block_shape {
    int64_t team, run, depth, slab;
} block_shape;

/* Threads of a team share a site's links, and meet in L1 for its site terms. Where there are threads to spare, a second
 * helps to stage the links even of one item. */
static block_shape shape_for_teams(const ritz_context *ctx, const stencil *s, int64_t columns, int64_t shared_bytes)
{
    const int64_t items = columns * s->items, plane = plane_of(s->g);
    const bool has_much_to_share = s->has_site_fields || s->items < s->slices;
    const int64_t for_each = s->g->sites / ctx->device.multiprocessors;
    const bool has_helper =
        items == 1 && !s->items_meet && 2 * for_each * s->registers <= REGISTERS_IN_A_MULTIPROCESSOR;
    const int64_t team = s->items_meet                     ? s->items
                         : items >= 4 && has_much_to_share ? 4
                         : items >= 2 || has_helper        ? 2
                                                           : 1;
    const int64_t wanted = has_helper ? (for_each < 128 ? 64 : 256) : team > 1 && !s->items_meet ? 256 : 128;
    const int64_t threads = min64(wanted, REGISTERS_IN_A_MULTIPROCESSOR / 2 / s->registers);
    const int64_t sites =
        max64(WARP, min64(threads / team, (int64_t)ctx->device.shared_bytes / 3 / shared_bytes) / WARP * WARP);
    const int64_t run = plane % WARP || plane % sites == 0 ? sites
                        : plane % (sites / 2) == 0         ? max64(WARP, sites / 2)
                                                           : WARP;
    const int64_t slab_bytes = s->has_site_fields ? SLAB_BYTES / 2 : s->items_meet ? SLAB_BYTES / 4 * 3 : SLAB_BYTES;
    return (block_shape){team, run, sites / run, slab_bytes / (columns * s->site_bytes)};
}

/* With sites enough for many waves of blocks, and links small enough for every thread to have its own, deep bricks read
 * the least from L2. A wave keeps in step, so one that spans four slices needs no slabs. */
static block_shape shape_for(const ritz_context *ctx, const stencil *s, int64_t columns, int64_t shared_bytes)
{
    const device *d = &ctx->device;
    const geometry *g = s->g;
    const int64_t threads = REGISTERS_IN_A_MULTIPROCESSOR / s->registers, wave = threads * d->multiprocessors;
    const int64_t plane = plane_of(g), slice = plane * g->extent[2];
    const block_shape shape = shape_for_teams(ctx, s, columns, shared_bytes);
    if (shape.team != 2 || s->items_meet || threads != 512 || threads * shared_bytes > (int64_t)d->shared_bytes ||
        g->sites < 4 * wave)
        return shape;
    const int64_t run = plane % WARP ? 2 * WARP : plane % 128 == 0 ? 128 : plane % 64 == 0 ? 64 : WARP;
    return (block_shape){1, run, 4, 4 * slice <= wave ? slice : shape.slab};
}

/* Slabs keep whole planes while eight fit. With more columns than a pass takes they would be mostly surface, which
 * costs more than reading the links again. In 16 bits, L2 is not what limits a stencil. */
static extent gpu_launch_for(const ritz_context *ctx, const stencil *s, const stencil_output *o, sweep *over)
{
    const ritz_type type = o->out.type;
    const geometry *g = s->g;
    const int64_t shared_bytes = staged_bytes(s, type) + s->shared_bytes;
    const int64_t in_a_pass = s->items_meet ? SLICES_IN_A_MEETING_PASS : SLICES_IN_A_PASS;
    const int64_t passes = ceil_div(over->columns, max64(1, in_a_pass / s->slices));
    over->pass_columns = (int32_t)ceil_div(over->columns, passes);
    const block_shape b = (o->is_fixed16 ? shape_for_teams : shape_for)(ctx, s, over->pass_columns, shared_bytes);
    const int64_t slab_depth = max64(8, b.slab / plane_of(g));
    over->route = route_through(g, WARP, b.run, b.depth, b.slab / slab_depth, slab_depth);
    over->block_sites = (int32_t)(plane_of(g) % WARP ? b.run * b.depth : (int64_t)over->route.run * over->route.depth);
    over->blocks = (int32_t)ceil_div(g->sites, over->block_sites);
    return (extent){.format = ritz_type_name(type),
                    .rows = 1,
                    .columns = passes * over->blocks * (over->parity == BOTH_PARITIES ? 2 : 1),
                    .crew = over->block_sites * b.team,
                    .shared_bytes = over->block_sites * shared_bytes};
}

/* Threads of a team meet in L1 for a site's links. Blocks are small, so that they end and start out of step, and cover
 * each other's waits. Longer stencils keep more slices of a slab in L2. */
static extent bundled_launch_for(const stencil *s, ritz_type type, sweep *over)
{
    const geometry *g = s->g;
    const int64_t parities = over->parity == BOTH_PARITIES ? 2 : 1;
    const int64_t team = min64(ceil_div(over->columns, s->bundle) * over->slices, s->bundle > 1 ? 4 : 2);
    const int64_t sites = team > 2 ? WARP : 2 * WARP;
    const int64_t slab = SLAB_BYTES / (s->links > 8 ? 4 : 2) / (parities * over->columns * s->site_bytes);
    const int64_t slab_depth = max64(8, slab / plane_of(g));
    over->route = route_through(g, WARP, sites, 1, slab / slab_depth, slab_depth);
    over->block_sites = (int32_t)sites;
    return (extent){.format = ritz_type_name(type),
                    .rows = 1,
                    .columns = ceil_div(g->sites, sites) * parities,
                    .crew = sites * team};
}

static extent launch_for(const ritz_context *ctx, const stencil *s, const stencil_output *o, sweep *over)
{
    const ritz_type type = o->out.type;
    if (!ctx->device.is_gpu) return cpu_launch_for(ctx, s, type, over);
    return s->bundle ? bundled_launch_for(s, type, over) : gpu_launch_for(ctx, s, o, over);
}

storage fixed16_storage(const ritz_context *ctx, const geometry *g, int64_t spinors)
{
    return (storage){.kernels = {.format = "fixed16",
                                 .rows = spinors,
                                 .depth = FIXED16_COMPONENTS,
                                 .one_lane = !tiles_fill_packs(ctx, g, RITZ_C64)},
                     .unrounded = ceil_div(spinors, FIXED16_TILE) * FIXED16_TILE * FIXED16_COMPONENTS,
                     .layout = tile_of(g)};
}

int64_t fixed16_rows(int64_t spinors)
{
    return ceil_div(spinors, FIXED16_TILE) * WORDS_IN_A_TILE / 2;
}

stencil_output on_the_way(ritz_context *ctx, const stencil_output *to, int parity)
{
    return (stencil_output){parity, take_block(ctx, to->out.type, to->out.rows, to->out.cols),
                            .then = plainly(to->then.finished), .is_fixed16 = to->is_fixed16};
}

field_view view_of_field(const stencil *s, const stencil_output *o, ritz_block x)
{
    if (!x.data) return (field_view){0};
    const int64_t size = (int64_t)ritz_type_size(x.type), parities = o->parity == BOTH_PARITIES ? 2 : 1;
    const int64_t of_parity = o->is_fixed16 ? s->slices * s->g->sites : x.rows * size / parities;
    return (field_view){x.data, x.stride * size, of_parity / s->slices, o->parity == BOTH_PARITIES ? of_parity : 0};
}

void run_stencil(ritz_context *ctx, const stencil *s, const stencil_output *o, sweep *over, ending *then,
                 const void *args, size_t args_size)
{
    const epilogue *e = &o->then;
    const ritz_block out = o->out, addend = {e->addend.data, out.rows, out.cols, e->addend.stride, out.type};
    const pool_mark scope = pool_open_scope(ctx);
    *over = (sweep){.g = *s->g,
                    .parity = o->parity,
                    .columns = (int32_t)out.cols,
                    .slices = s->items,
                    .finished = e->finished,
                    .sum_count = e->dots ? 2 : o->half != NULL,
                    .groups = groups_in(ctx, s->g, o->parity)};
    *then = (ending){e->scale,
                     e->weight,
                     o->half ? o->half->steps : NULL,
                     view_of_field(s, o, out),
                     view_of_field(s, o, addend),
                     view_of_field(s, o, e->dots ? o->dotted : (ritz_block){0})};
    const int64_t partials = s->items * over->groups;
    if (e->dots) over->partials = pool_take(ctx, DEVICE_MEMORY, out.cols * partials, sizeof(ritz_complex));
    if (o->half) {
        over->partials = o->half->terms;
        o->half->count = partials;
    }
    extent where = launch_for(ctx, s, o, over);
    if (o->is_fixed16) where.format = "fixed16";
    run_kernel(ctx, s->kernel, where, args, args_size);
    if (e->dots)
        RUN(ctx, partial_dots, over_sites(RITZ_C128, partials, out.cols, 1),
            &(partial_dots_args){{over->partials, partials}, e->finished, e->dots});
    pool_close_scope(ctx, scope);
}

size_t stencil_memory(const ritz_context *ctx, const geometry *g, int64_t items)
{
    return pool_cost(ctx, DEVICE_MEMORY, items * groups_in(ctx, g, BOTH_PARITIES), sizeof(ritz_complex));
}

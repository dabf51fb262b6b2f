/* What happens in real space: the local potential and the density. */
#include "planewave/hamiltonian/hamiltonian.h"

#include "linalg/columnwise.h"
#include "planewave/hamiltonian/kernels/fields.h"

#include <float.h>
#include <math.h>

static int64_t points_of(const ritz_kohn_sham *H)
{
    return (int64_t)H->info.grid[0] * H->info.grid[1] * H->info.grid[2];
}

static size_t slot_bytes(const ritz_kohn_sham *H)
{
    return (size_t)H->lanes * ritz_type_size(ritz_type_complex(H->info.type));
}

static size_t sticks_bytes(const ritz_kohn_sham *H)
{
    return (size_t)(H->plan.slabs * H->plan.most_sticks) * slot_bytes(H);
}

static int64_t bundle_slots(const ritz_kohn_sham *H)
{
    return H->plan.bundle / H->lanes * H->plan.stick_pitch;
}

static int64_t slab_slots(const ritz_kohn_sham *H)
{
    return H->info.grid[0] * H->plan.sheet_pitch + 1;
}

/* As many as work at once. */
static int64_t busy_crews(const device *d)
{
    return d->is_gpu ? 2 * d->multiprocessors : d->threads;
}

/* For one crew whose room is not in shared memory; zero if all are. */
static size_t spill_bytes(const ritz_kohn_sham *H)
{
    const size_t bytes = room_bytes((size_t)max64(bundle_slots(H), slab_slots(H)) * slot_bytes(H));
    return H->ctx->device.is_gpu && bytes <= H->ctx->device.shared_bytes ? 0 : bytes;
}

/* How many transforms have their sticks in the cache together. */
static int64_t cached_transforms(const ritz_kohn_sham *H)
{
    const device *d = &H->ctx->device;
    const size_t cache = d->is_gpu ? d->cache_bytes / 2 : (size_t)256 << 10;
    return max64(1, (int64_t)(cache / sticks_bytes(H))) * (d->is_gpu ? 1 : d->threads);
}

size_t local_memory(const ritz_kohn_sham *H, int64_t cols)
{
    const ritz_context *ctx = H->ctx;
    return pool_cost(ctx, DEVICE_MEMORY, busy_crews(&ctx->device), spill_bytes(H)) +
           pool_cost(ctx, DEVICE_MEMORY, min64(cols, cached_transforms(H)), sticks_bytes(H));
}

/* The transforms of a block, a chunk at a time. */
typedef struct chunks {
    const ritz_kohn_sham *H;
    transform_args args;
    int64_t total, length;
    void *spill;
} chunks;

static chunks chunks_of(const ritz_kohn_sham *H, problem_range problems, ritz_block in, const int32_t *finished)
{
    ritz_context *ctx = H->ctx;
    const int64_t width = in.cols / problems.count;
    chunks c = {.H = H, .total = problems.count * ceil_div(width, 1 + H->plan.paired)};
    c.spill = pool_take(ctx, DEVICE_MEMORY, busy_crews(&ctx->device), spill_bytes(H));
    c.length = min64(c.total, cached_transforms(H));
    while (c.length > 1 && pool_cost(ctx, DEVICE_MEMORY, c.length, sticks_bytes(H)) > pool_room(ctx)) c.length /= 2;
    c.args = (transform_args){.plan = H->plan,
                              .in = view_of(in),
                              .finished = finished,
                              .rows = in.rows,
                              .first_problem = problems.first,
                              .width = width,
                              .sticks = pool_take(ctx, DEVICE_MEMORY, c.length, sticks_bytes(H))};
    return c;
}

static bool next_chunk(chunks *c)
{
    c->args.first += c->args.count;
    c->args.count = min64(c->length, c->total - c->args.first);
    return c->args.count > 0 && !failed(c->H->ctx);
}

/* A thread of a GPU takes about two butterflies of a stage. A CPU's crew is one thread with whole packs. */
static extent share_out(chunks *c, int64_t pieces, int64_t slots)
{
    const ritz_kohn_sham *H = c->H;
    const device *d = &H->ctx->device;
    c->args.room = room_in(H->ctx, c->spill, (size_t)slots * slot_bytes(H));
    c->args.crews = c->args.room.spill ? min64(pieces, busy_crews(d)) : pieces;
    extent crews = over_crews(ritz_type_complex(H->info.type), c->args.crews, max64(64, slots / 16),
                              16 * slots * H->lanes * ceil_div(pieces, c->args.crews), c->args.room);
    if (!d->is_gpu) crews.crew = 0;
    return crews;
}

static extent over_bundles(chunks *c)
{
    return share_out(c, c->args.count * (c->H->plan.most_sticks / c->H->plan.bundle), bundle_slots(c->H));
}

static extent over_slabs(chunks *c, int64_t copies)
{
    return share_out(c, copies * c->H->plan.slabs, slab_slots(c->H));
}

void apply_local(const ritz_kohn_sham *H, problem_range problems, ritz_block in, ritz_block out,
                 const int32_t *finished)
{
    ritz_context *ctx = H->ctx;
    const pool_mark scope = pool_open_scope(ctx);
    chunks c = chunks_of(H, problems, in, finished);
    c.args.out = view_of(out);
    c.args.kinetic = view_of(H->kinetic);
    c.args.potential = H->potential.data;
    while (next_chunk(&c)) {
        RUN(ctx, fourier_sticks, over_bundles(&c), &c.args);
        RUN(ctx, fourier_potential, over_slabs(&c, c.args.count), &c.args);
        RUN(ctx, fourier_sticks_back, over_bundles(&c), &c.args);
    }
    pool_close_scope(ctx, scope);
}

static ritz_block take_fields(const ritz_kohn_sham *H, int64_t count)
{
    const ritz_type type = ritz_type_real(H->info.type);
    const int64_t rows = (int64_t)H->info.grid[0] * H->info.grid[1] * H->plan.slabs * H->lanes;
    const ritz_block fields = {pool_take(H->ctx, DEVICE_MEMORY, count * rows, ritz_type_size(type)), rows, count, rows,
                               type};
    fill(H->ctx, 0, fields);
    return fields;
}

void take_potential(ritz_kohn_sham *H)
{
    H->potential = take_fields(H, H->info.spins);
    own(H->whole, H->potential.data);
}

static field_args fields_of(const ritz_kohn_sham *H, double *plain, ritz_block in_slabs, double factor)
{
    const int *n = H->info.grid, spins = H->info.spins;
    return (field_args){plain, view_of(in_slabs), n[0], n[1], n[2], H->lanes, in_slabs.cols / spins, spins, factor};
}

static extent over_fields(const ritz_kohn_sham *H)
{
    extent entries = over(H->potential);
    entries.one_lane = true;
    return entries;
}

/* The first entry that is not finite in H's precision, or count. */
static int64_t first_unfit(const ritz_kohn_sham *H, const double *numbers, int64_t count)
{
    const double largest = ritz_type_real(H->info.type) == RITZ_F32 ? FLT_MAX : DBL_MAX;
    int64_t i = 0;
    while (i < count && fabs(numbers[i]) <= largest) i++;
    return i;
}

static bool check_numbers(const ritz_kohn_sham *H, const char *name, const double *numbers, int64_t count)
{
    if (!REQUIRE(H->ctx, numbers, "%s is NULL", name)) return false;
    const int64_t i = first_unfit(H, numbers, count);
    return REQUIRE(H->ctx, i == count, "entry %" PRId64 " of %s is %g", i, name, numbers[i]);
}

ritz_status ritz_kohn_sham_set_potential(ritz_kohn_sham *H, const double *potential)
{
    if (!H) return RITZ_INVALID_ARGUMENT;
    ritz_context *ctx = H->ctx;
    begin_call(ctx, "kohn_sham_set_potential");
    phase(ctx, "potential");
    const int64_t count = H->info.spins * points_of(H);
    if (check_numbers(H, "the potential", potential, count)) {
        double *plain = device_copy(ctx, potential, count, sizeof *potential);
        const field_args args = fields_of(H, plain, H->potential, 1 / (double)points_of(H));
        RUN(ctx, field_to_slabs, over_fields(H), &args);
    }
    return end_call(ctx);
}

/* Columns without weight are skipped as finished. */
static void sum_density(const ritz_kohn_sham *H, ritz_block orbitals, const double *weights, double *density)
{
    ritz_context *ctx = H->ctx;
    int32_t *empty = pool_take(ctx, HOST_MEMORY, orbitals.cols, sizeof *empty);
    for (int64_t j = 0; empty && j < orbitals.cols; j++) empty[j] = weights[j] == 0;
    const int64_t shares = min64(orbitals.cols, ceil_div(busy_crews(&ctx->device), H->plan.slabs));
    const int64_t count = H->info.spins * points_of(H);
    const ritz_block densities = take_fields(H, shares * H->info.spins);
    const double *device_weights = device_copy(ctx, weights, orbitals.cols, sizeof *weights);
    double *plain = pool_take(ctx, DEVICE_MEMORY, count, sizeof *plain);

    chunks c = chunks_of(H, all_problems(H), orbitals, device_copy(ctx, empty, orbitals.cols, sizeof *empty));
    c.args.weights = device_weights;
    c.args.densities = densities.data;
    c.args.shares = shares;
    c.args.spins = H->info.spins;
    while (next_chunk(&c)) {
        RUN(ctx, fourier_sticks, over_bundles(&c), &c.args);
        RUN(ctx, fourier_density, over_slabs(&c, shares), &c.args);
    }
    const field_args args = fields_of(H, plain, densities, 1 / H->cell.volume);
    RUN(ctx, field_from_slabs, over_fields(H), &args);
    const size_t bytes = (size_t)count * sizeof *density;
    download_runs(ctx, density, bytes, plain, bytes, bytes, 1);
}

ritz_status ritz_kohn_sham_density(ritz_kohn_sham *H, ritz_block orbitals, const double *weights, double *density)
{
    if (!H) return RITZ_INVALID_ARGUMENT;
    ritz_context *ctx = H->ctx;
    begin_call(ctx, "kohn_sham_density");
    phase(ctx, "density");
    if (check_orbitals(H, &orbitals) && check_numbers(H, "the list of weights", weights, orbitals.cols) &&
        REQUIRE(ctx, density, "there is no room for the density"))
        sum_density(H, orbitals, weights, density);
    return end_call(ctx);
}

#include "qubits/pauli_plan.h"

#include "qubits/pauli_spans.h"

#include <math.h>

enum {
    SAMPLED_ROWS = 32,
    WARP_BITS = 5,
    GPU_LAUNCH_BYTES = 16 << 20, /* are read from the cache in the time that a pass takes to start and end */
    GPU_RUN_BYTES = 128,
    GPU_TILES_BITS = 9, /* so many tiles are worked on at once */
    CPU_RUN_BYTES = 512,
    CPU_TILES_BITS = 4,
    SMALL_TILE_BITS = GPU_CREW_BITS + CELL_BITS
};

/* A state of few tiles gets smaller ones. The reference build gets a GPU's sizes, with one thread for a crew. */
static tile_shape shape_for(const device *d, ritz_type type, int qubits)
{
    const size_t size = ritz_type_size(type), lanes = d->lanes_bytes / ritz_type_size(ritz_type_real(type));
    const int most = highest_bit((lanes ? CPU_PAULI_TILE_BYTES : GPU_PAULI_TILE_BYTES) / size);
    const int shared_out = max64(SMALL_TILE_BITS, qubits - (lanes ? CPU_TILES_BITS : GPU_TILES_BITS));
    const int bits = min64(qubits, min64(most, shared_out));
    return (tile_shape){.bits = bits,
                        .lane_bits = lanes ? highest_bit(lanes) : 0,
                        .crew_bits = d->is_gpu ? min64(GPU_CREW_BITS, bits - CELL_BITS) : 0,
                        .run_bits = min64(bits, highest_bit((lanes ? CPU_RUN_BYTES : GPU_RUN_BYTES) / size)),
                        .workers = d->is_gpu ? PAULI_CREWS(size) * d->multiprocessors : INT32_MAX};
}

/* A plan in the making. Each pass has a stretch of the order; the far groups lie in those of the dissolved ones. */
typedef struct draft {
    const pauli_groups *groups;
    tile_shape shape;
    int32_t *order;
    int64_t count;
    struct drafted_pass {
        flip_span span;
        int64_t first, end;
        bool dissolved;
    } * passes;
} draft;

static void draft_passes(ritz_context *ctx, draft *d, int64_t groups)
{
    const span_finder finder = take_span_finder(ctx, d->groups->flips, groups);
    const int64_t least_held = max64(1, d->shape.bits - d->shape.run_bits);
    d->passes = pool_take(ctx, HOST_MEMORY, groups / least_held + 1, sizeof *d->passes);
    if (failed(ctx)) return;
    int64_t next = 0;
    do {
        struct drafted_pass *pass = &d->passes[d->count++];
        *pass = (struct drafted_pass){.first = next};
        pass->end = next += find_span(&finder, &d->shape, d->order + next, groups - next, &pass->span);
    } while (next < groups);
}

/* The share of the rows that read a group's partners, from a sample. */
static double busy_share(const pauli_groups *all, int64_t g, plan_use use)
{
    int busy = 0;
    for (uint64_t i = 1; i <= SAMPLED_ROWS; i++) busy += weight_in_row(all, g, scrambled(scrambled(i))) != 0;
    return (use == FOR_READINGS ? 0.5 : 1) * busy / SAMPLED_ROWS;
}

/* In reads of the state. A far group's partners are in a GPU's cache if their tile is one of those that are worked on
 * together, which is a gain unless the cache holds the whole state. */
static double cost_if_far(const device *dev, const draft *d, const struct drafted_pass *pass, const pauli_plan *plan)
{
    const flip_span *home = &d->passes[0].span;
    const bool gains = !dev->lanes_bytes && ritz_type_size(plan->type) << plan->qubits > dev->cache_bytes / 2;
    const uint64_t together = gains ? deposit(low_bits(GPU_TILES_BITS - 1), ~home->pivots) : 0;
    double cost = 0;
    for (const int32_t *g = d->order + pass->first; g < d->order + pass->end; g++)
        cost += busy_share(d->groups, *g, plan->use) * (residue_of(home, d->groups->flips[*g]) & ~together ? 1 : 0.35);
    return cost;
}

/* A pass reads the state, and for a product reads and writes the result too. On a GPU, filling its tiles takes as long
 * as another read. Its groups may cost less in the first pass. */
static void dissolve_passes(const device *dev, draft *d, pauli_plan *plan)
{
    const double bytes = ldexp((double)ritz_type_size(plan->type), plan->qubits);
    const double pass_cost = (plan->use == FOR_PRODUCTS ? 3 : 1) + (dev->is_gpu ? 1 + GPU_LAUNCH_BYTES / bytes : 0);
    plan->count = d->count;
    for (struct drafted_pass *pass = d->passes + 1; pass < d->passes + d->count; pass++) {
        pass->dissolved = cost_if_far(dev, d, pass, plan) <= pass_cost;
        plan->has_far |= pass->dissolved;
        plan->count -= pass->dissolved;
    }
}

/* The tables of all passes, on the host, as far as they are written. */
typedef struct tables {
    tile_group *groups;
    signed_term *terms;
    int64_t group_count, term_count;
    uint64_t lanes;   /* the bits of a row that pick one */
    uint64_t telling; /* bits of the row that may halve a group of the current pass */
} tables;

static uint64_t cell_marks(const pauli_pass *pass, uint64_t z)
{
    uint64_t marks = 0;
    for (int j = 0; j < CELL_BITS; j++) marks |= (uint64_t)parity_of(z & pass->cells[1 << j]) << j;
    return marks;
}

static uint64_t varying_z(const pauli_groups *all, int64_t g)
{
    uint64_t varying = 0;
    for (int64_t t = all->starts[g] + 1; t < all->starts[g + 1]; t++) varying |= all->terms[t].z ^ all->terms[t - 1].z;
    return varying;
}

/* Sides alternate, so that all threads have as much to do. */
static void write_group(const pauli_groups *all, int64_t g, uint64_t flips, pauli_pass *pass, tables *t)
{
    const uint64_t telling = all->flips[g] & t->telling;
    t->groups[t->group_count++] = (tile_group){flips, (uint32_t)pass->term_count,
                                               telling ? highest_bit(telling) : FAR_BIT, telling && pass->count % 2};
    signed_term *next = t->terms + t->term_count;
    for (uint64_t bundle = 0; bundle < CELLS; bundle++) {
        const signed_term *first = next;
        for (const signed_term *term = all->terms + all->starts[g]; term < all->terms + all->starts[g + 1]; term++)
            if (cell_marks(pass, term->z) == bundle)
                *next++ = (signed_term){(telling ? 2 : 1) * term->coefficient, term->z | bundle << MARK_SHIFT};
        if (next > first) next[-1].z |= (uint64_t)ENDS_BUNDLE << MARK_SHIFT;
    }
    next[-1].z |= (uint64_t)(ENDS_GROUP | (varying_z(all, g) & t->lanes ? LANES_DIFFER : 0)) << MARK_SHIFT;
    t->term_count = next - t->terms;
    pass->term_count += all->starts[g + 1] - all->starts[g];
    pass->count++;
    pass->odd += g < all->odd;
}

static uint64_t flips_in_tile(const draft *d, const flip_span *span, uint64_t flips)
{
    const int crew_bits = d->shape.crew_bits;
    const uint64_t gap = crew_bits ? low_bits(GPU_CREW_BITS) & ~low_bits(crew_bits) : 0;
    return deposit(extract(flips, span->pivots), ~gap);
}

static void write_stretch(const draft *d, const struct drafted_pass *from, bool odd, pauli_pass *pass, tables *t)
{
    for (int64_t i = from->first; i < from->end; i++) {
        const int64_t g = d->order[i];
        const uint64_t flips = d->groups->flips[g];
        if (flips && (g < d->groups->odd) == odd)
            write_group(d->groups, g, from->dissolved ? flips | bit(FAR_BIT) : flips_in_tile(d, &from->span, flips),
                        pass, t);
    }
}

static pauli_pass empty_pass(const draft *d, const flip_span *span, const pauli_plan *plan, const tables *t)
{
    pauli_pass pass = {.tiles = tile_state(&d->shape, plan->qubits, span->directions, span->pivots),
                       .groups = plan->groups + t->group_count,
                       .terms = plan->terms + t->term_count};
    const int first = d->shape.lane_bits + d->shape.crew_bits;
    for (int k = 1; k < CELLS; k++) pass.cells[k] = pass.cells[k & (k - 1)] ^ span->directions[first + lowest_bit(k)];
    return pass;
}

/* The bits that are the same in all the rows that go in step: a round's cells and lanes, in all threads of a warp. */
static uint64_t telling_bits(const draft *d, const flip_span *span, const pauli_pass *pass)
{
    uint64_t varying = 0;
    for (int k = 0; k < CELLS; k++) varying |= pass->cells[k];
    for (int j = 0; j < d->shape.lane_bits + min64(d->shape.crew_bits, WARP_BITS); j++) varying |= span->directions[j];
    return ~varying;
}

/* The diagonal, which any pass could take, goes to the last, since that has the least to do. */
static void write_passes(const draft *d, pauli_plan *plan, tables *t)
{
    const pauli_groups *all = d->groups;
    pauli_pass *pass = plan->passes;
    for (int64_t p = 0; p < d->count; p++) {
        if (d->passes[p].dissolved) continue;
        *pass = empty_pass(d, &d->passes[p].span, plan, t);
        if (plan->use == FOR_READINGS) t->telling = telling_bits(d, &d->passes[p].span, pass);
        for (int odd = 1; odd >= 0; odd--) {
            write_stretch(d, &d->passes[p], odd, pass, t);
            for (int64_t far = 1; p == 0 && far < d->count; far++)
                if (d->passes[far].dissolved) write_stretch(d, &d->passes[far], odd, pass, t);
        }
        pass++;
    }
    if (has_diagonal(all)) write_group(all, all->odd, 0, pass - 1, t);
}

static void make_plan(const ritz_pauli_sum *sum, ritz_type type, pauli_plan *plan)
{
    ritz_context *ctx = sum->ctx;
    const int64_t groups = sum->groups.count;
    draft d = {&sum->groups, shape_for(&ctx->device, type, plan->qubits),
               .order = pool_take(ctx, HOST_MEMORY, groups, sizeof *d.order)};
    if (!d.order) return;
    for (int64_t g = 0; g < groups; g++) d.order[g] = (int32_t)g;
    draft_passes(ctx, &d, groups);
    if (failed(ctx)) return;
    dissolve_passes(&ctx->device, &d, plan);

    tables t = {.groups = pool_take(ctx, HOST_MEMORY, groups, sizeof *t.groups),
                .terms = pool_take(ctx, HOST_MEMORY, sum->count, sizeof *t.terms),
                .lanes = low_bits(d.shape.lane_bits)};
    plan->passes = pool_take(ctx, HOST_MEMORY, plan->count, sizeof *plan->passes);
    plan->groups = pool_take(ctx, DEVICE_MEMORY, groups, sizeof *t.groups);
    plan->terms = pool_take(ctx, DEVICE_MEMORY, sum->count, sizeof *t.terms);
    if (failed(ctx)) return;
    write_passes(&d, plan, &t);
    upload(ctx, plan->groups, t.groups, groups * sizeof *t.groups);
    upload(ctx, plan->terms, t.terms, sum->count * sizeof *t.terms);
}

static const pauli_plan *add_plan(ritz_pauli_sum *sum, ritz_type type, pauli_plan wanted)
{
    ritz_context *ctx = sum->ctx;
    const pool_mark scope = pool_open_scope(ctx);
    pauli_plan *plan = pool_take(ctx, HOST_MEMORY, 1, sizeof *plan);
    if (host_may_act(ctx)) make_plan(sum, type, &wanted);
    if (!failed(ctx)) {
        *plan = wanted;
        pool_keep(ctx, plan->passes);
        pool_keep(ctx, plan->groups);
        pool_keep(ctx, plan->terms);
        sum->plans = pool_keep(ctx, plan);
    }
    pool_close_scope(ctx, scope);
    return failed(ctx) ? NULL : plan;
}

const pauli_plan *plan_for(ritz_pauli_sum *sum, ritz_type type, int qubits, plan_use use)
{
    if (failed(sum->ctx)) return NULL;
    for (const pauli_plan *plan = sum->plans; plan; plan = plan->next)
        if (plan->type == type && plan->qubits == qubits && plan->use == use) return plan;
    return add_plan(sum, type, (pauli_plan){sum->plans, type, qubits, .use = use});
}

void drop_plans(ritz_pauli_sum *sum)
{
    while (sum->plans) {
        pauli_plan *plan = sum->plans;
        sum->plans = plan->next;
        pool_give(sum->ctx, plan->passes);
        pool_give(sum->ctx, plan->groups);
        pool_give(sum->ctx, plan->terms);
        pool_give(sum->ctx, plan);
    }
}

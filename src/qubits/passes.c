#include "qubits/passes.h"

#include "qubits/kernels/pass.h"
#include "qubits/program.h"
#include "qubits/queue.h"
#include "qubits/schedule.h"

#include <string.h>

/* A GPU gets several times the crews that it holds, so that those on one multiprocessor fall out of step, and one
 * computes while another waits. */
enum { WAVES = 6 };

typedef struct pass_work {
    slope_log *slopes;
    char *rooms, *long_program; /* on the device; a GPU's rooms are its shared memory */
    double *parts;              /* of sums, on the device */
    const operation *agenda[QUEUE_OPERATIONS], *taken[LONGEST_LOOK_AHEAD];
    program program;
    pass_args args;
} pass_work;

static int state_bits(const ritz_qubits *q)
{
    return lowest_bit((uint64_t)q->state.rows);
}

static int64_t room_bytes(const ritz_qubits *q, const tile_shape *shape, int program_bytes, int sums)
{
    const int64_t teams = max64(1, (int64_t)bit(shape->crew_bits) / 32);
    const int64_t bytes = (int64_t)(ritz_type_size(q->state.type) << shape->bits) + program_bytes + sums * teams * 8;
    return ceil_div(bytes, 256) * 256;
}

static int64_t part_count(const ritz_qubits *q, const tile_shape *shape)
{
    return min64(shape->workers, max64(1, q->state.rows >> shape->bits));
}

static int64_t crew_count(const ritz_qubits *q, const tile_shape *shape)
{
    return min64(shape->workers, q->state.cols * part_count(q, shape));
}

void prepare_passes(ritz_qubits *q, slope_log *slopes)
{
    ritz_context *ctx = q->ctx;
    tile_shape shape = shape_tiles(ctx, q->state.type, state_bits(q), MOST_MIXED);
    if (ctx->device.is_gpu) shape.workers *= WAVES;
    const int64_t parts = part_count(q, &shape);
    pass_work *w = q->passes = take_for(q, HOST_MEMORY, 1, sizeof *w);
    if (!w) return;
    w->slopes = slopes;
    w->long_program = ctx->device.is_gpu ? take_for(q, DEVICE_MEMORY, PROGRAM_BYTES, 1) : NULL;
    w->rooms = ctx->device.is_gpu ? NULL
                                  : take_for(q, DEVICE_MEMORY, crew_count(q, &shape),
                                             (size_t)room_bytes(q, &shape, PROGRAM_BYTES, MOST_SUMS));
    w->parts = parts == 1
                   ? NULL
                   : take_for(q, DEVICE_MEMORY, q->state.cols * parts, (slopes ? MOST_SUMS : 2) * sizeof(double));
    w->program.shape = shape;
    w->program.cell_bits = (int)min64(shape.lane_bits ? MOST_CELL_BITS : GPU_CELL_BITS, shape.bits - shape.lane_bits);
    w->program.single_precision = q->state.type == RITZ_C64;
    memset(&w->args, 0, sizeof w->args);
}

static bool fits_one_tile(const ritz_qubits *q)
{
    return q->passes->program.shape.bits >= state_bits(q);
}

/* The sums that outlive the pass, and where their totals belong. */
static sums_out kept_sums(const ritz_qubits *q, const program *p)
{
    slope_log *log = q->passes->slopes;
    if (!log) return (sums_out){q->weights, 2, p->sums - 2, p->ends_in_weighing ? 2 : 0};
    memcpy(log->whose + log->count, p->slopes, p->sums * sizeof *p->slopes);
    log->count += p->sums;
    return (sums_out){log->values + log->count - p->sums, log->capacity, 0, p->sums};
}

static void launch_pass(ritz_qubits *q, program *p)
{
    ritz_context *ctx = q->ctx;
    pass_work *w = q->passes;
    uint64_t directions[MOST_TILE_BITS];
    FOR_BITS(j, p->tile) directions[p->places[j]] = bit((int)j);
    const int bytes = end_program(p);
    const sums_out totals = kept_sums(q, p);

    pass_args *a = &w->args;
    a->room = (workroom){w->rooms, room_bytes(q, &p->shape, bytes, p->sums)};
    a->state = view_of(q->state);
    a->over = tile_state(&p->shape, state_bits(q), directions, p->tile);
    if (ctx->device.is_gpu) reorder_tile(&a->over, &p->shape, directions, p->order);
    a->members = q->state.cols;
    a->crews = crew_count(q, &p->shape);
    a->tile_bits = p->shape.bits;
    a->cell_bits = p->cell_bits;
    a->hand_bits = p->shape.bits - p->shape.lane_bits - p->cell_bits;
    a->packs_ahead = ceil_div((int64_t)bit(p->cell_bits), p->instructions);
    a->stage_bytes = p->stage_bytes;
    a->bindings = p->binding_count;
    a->sums = p->sums;
    a->changes_state = p->changes_state;
    a->kept = w->parts ? (sums_out){w->parts, totals.count * a->over.parts, totals.first, totals.count} : totals;
    a->parameters = q->parameters;
    a->parameter_count = q->parameter_count;
    a->weights = q->weights;
    a->verdicts = q->verdicts;
    a->long_program = !ctx->device.is_gpu ? p->bytes : bytes > BYTES_BY_VALUE ? w->long_program : NULL;
    if (!a->long_program) memcpy(a->program, p->bytes, (size_t)bytes);
    if (a->long_program && ctx->device.is_gpu) upload(ctx, w->long_program, p->bytes, (size_t)bytes);
    RUN(ctx, gate_pass, over_tiles(ctx, &p->shape, q->state, a->crews, a->room, 4 + bytes / 64), a);

    const extent sums = {
        .format = "c128", .rows = a->over.parts, .columns = a->members * totals.count, .uncut = true, .one_lane = true};
    if (w->parts) RUN(ctx, pass_totals, sums, &(totals_args){w->parts, a->over.parts, totals});
}

/* The lowest bits fill the tile up, which makes its runs longer. */
static uint64_t choose_tile(const agenda *a, const tile_shape *shape, int bits)
{
    uint64_t tile = choose_bits(a, low_bits(shape->run_bits) & low_bits(bits), low_bits(bits), shape->bits);
    while (count_bits(tile) < shape->bits) tile |= tile + 1;
    return tile;
}

static void fill_program(program *p, agenda *a, const operation **taken, bool tile_is_whole)
{
    while (a->next < a->end && (tile_is_whole || !p->ends_in_weighing)) {
        const uint64_t bits = choose_bits(a, 0, p->tile, p->cell_bits);
        const int count = take_operations(a, bits, room_for_stage(p), size_in_program, taken);
        if (!count) return;
        add_stage(p, taken, count);
    }
}

void run_passes(ritz_qubits *q, const operation *operations, int count)
{
    ritz_context *ctx = q->ctx;
    pass_work *w = q->passes;
    program *p = &w->program;
    const int bits = state_bits(q);
    const double pass_seconds = 2 * (double)q->state.rows * (double)q->state.cols *
                                (double)ritz_type_size(q->state.type) / ctx->device.bytes_per_second;
    agenda a = {.next = w->agenda,
                .end = w->agenda,
                .look_ahead = pass_seconds > 10e-6 ? LONGEST_LOOK_AHEAD : LONGEST_LOOK_AHEAD / 4,
                .searches = pass_seconds > 100e-6,
                .unordered = w->slopes ? bit(bits - 1) : 0};
    for (int i = 0; i < count; i++)
        if (operations[i].kind != NOTHING) *a.end++ = &operations[i];

    const char *outer_phase = current_call(ctx)->phase;
    phase(ctx, "gates");
    while (a.next < a.end && !failed(ctx)) {
        begin_program(p, choose_tile(&a, &p->shape, bits), bits, PROGRAM_BYTES);
        fill_program(p, &a, w->taken, fits_one_tile(q));
        launch_pass(q, p);
    }
    phase(ctx, outer_phase);
}

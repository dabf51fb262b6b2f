/* A register's life, and the rule that nobody sees stale amplitudes. */
#include "qubits/register.h"

#include "qubits/measure.h"
#include "qubits/passes.h"
#include "qubits/queue.h"
#include "runtime/feed.h"

#include <math.h>

void *take_for(ritz_qubits *q, memory_kind kind, int64_t count, size_t item_size)
{
    return q->pieces[q->piece_count++] = pool_take(q->ctx, kind, count, item_size);
}

ritz_qubits *new_register(ritz_context *ctx, ritz_block state, bool density, struct slope_log *slopes)
{
    ritz_qubits *q = pool_take(ctx, HOST_MEMORY, 1, sizeof *q);
    if (!q) return NULL;
    *q = (ritz_qubits){
        .ctx = ctx, .state = state, .qubits = lowest_bit((uint64_t)state.rows) >> density, .density = density};
    q->queue = take_for(q, HOST_MEMORY, 1, sizeof *q->queue);
    q->results = take_for(q, DEVICE_MEMORY, state.cols, 2 * sizeof *q->results);
    q->weights = take_for(q, DEVICE_MEMORY, state.cols, 2 * sizeof *q->weights);
    q->verdicts = take_for(q, DEVICE_MEMORY, state.cols, sizeof *q->verdicts);
    q->verdicts_seen = take_for(q, HOST_MEMORY, state.cols, sizeof *q->verdicts);
    q->posted = take_for(q, MAPPED_MEMORY, MOST_POSTED, sizeof *q->posted);
    prepare_passes(q, slopes);
    if (failed(ctx)) return NULL;
    open_queue(q);
    return q;
}

static ritz_status end_constructor(ritz_context *ctx, ritz_qubits *q, const ritz_qubits_options *o,
                                   ritz_qubits **result)
{
    if (q) clear_verdicts(q);
    prepare_fetch(ctx);
    if (q && !failed(ctx)) {
        q->seed = o->seed;
        for (int i = 0; i < q->piece_count; i++) pool_keep(ctx, q->pieces[i]);
        pool_keep(ctx, q);
        if (!q->wrapped) pool_keep(ctx, q->state.data);
    }
    if (result) *result = failed(ctx) ? NULL : q;
    return end_call(ctx);
}

static bool check_size(ritz_context *ctx, int qubits, const ritz_qubits_options *o, ritz_type type, int64_t batch)
{
    if (!REQUIRE(ctx, qubits >= 1, "a register cannot have %d qubits", qubits) ||
        !REQUIRE(ctx, batch >= 1, "a batch cannot have %" PRId64 " registers", batch))
        return false;
    const double bits = o->density ? 2.0 * qubits : qubits;
    const double bytes = exp2(bits) * (double)batch * (double)ritz_type_size(type), room = (double)pool_room(ctx);
    if (bits > MOST_BITS || bytes > room)
        fail(ctx, RITZ_OUT_OF_MEMORY, "%d qubits are too many: %s %.4g GiB in %s, and %s has room for %.4g GiB", qubits,
             batch > 1    ? "the batch takes"
             : o->density ? "the density matrix takes"
                          : "the state takes",
             bytes * 0x1p-30, ritz_type_name(type), ctx->device.name, room * 0x1p-30);
    return !failed(ctx);
}

ritz_status ritz_qubits_create(ritz_context *ctx, int qubits, const ritz_qubits_options *options, ritz_qubits **result)
{
    if (result) *result = NULL;
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    begin_call(ctx, "qubits_create");
    const ritz_qubits_options o = options ? *options : (ritz_qubits_options){0};
    ritz_block state = {.cols = o.batch ? o.batch : 1, .type = o.single_precision ? RITZ_C64 : RITZ_C128};
    ritz_qubits *q = NULL;
    if (REQUIRE(ctx, result, "the result is NULL") && check_size(ctx, qubits, &o, state.type, state.cols)) {
        state.rows = state.stride = (int64_t)bit(qubits << o.density);
        state.data = pool_take(ctx, DEVICE_MEMORY, state.cols, (size_t)state.rows * ritz_type_size(state.type));
        q = new_register(ctx, state, o.density, NULL);
    }
    if (q) ritz_qubits_set_basis(q, 0);
    return end_constructor(ctx, q, &o, result);
}

static bool check_amplitudes(ritz_context *ctx, ritz_block *x, bool density)
{
    if (!check_block(ctx, "the block", x)) return false;
    const bool fits =
        x->rows > 1 && count_bits((uint64_t)x->rows) == 1 && !(density && lowest_bit((uint64_t)x->rows) % 2);
    return REQUIRE(ctx, ritz_type_is_complex(x->type), "the block is %s, but must be complex",
                   ritz_type_name(x->type)) &&
           REQUIRE(ctx, fits && x->rows <= (int64_t)bit(MOST_BITS),
                   "the block has %" PRId64 " rows, but must have a power of %d", x->rows, density ? 4 : 2) &&
           REQUIRE(ctx, x->cols > 0, "the block has no columns");
}

ritz_status ritz_qubits_wrap(ritz_context *ctx, ritz_block amplitudes, const ritz_qubits_options *options,
                             ritz_qubits **result)
{
    if (result) *result = NULL;
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    begin_call(ctx, "qubits_wrap");
    const ritz_qubits_options o = options ? *options : (ritz_qubits_options){0};
    ritz_qubits *q = NULL;
    if (REQUIRE(ctx, result, "the result is NULL") && check_amplitudes(ctx, &amplitudes, o.density))
        q = new_register(ctx, amplitudes, o.density, NULL);
    if (q) {
        q->wrapped = true;
        q->views = 1;
    }
    return end_constructor(ctx, q, &o, result);
}

void ritz_qubits_destroy(ritz_qubits *q)
{
    if (!q) return;
    ritz_context *ctx = q->ctx;
    begin_call(ctx, "qubits_destroy");
    if (q->wrapped)
        run_queue(q);
    else
        pool_give(ctx, q->state.data);
    for (int i = 0; i < q->piece_count; i++) pool_give(ctx, q->pieces[i]);
    pool_give(ctx, q);
    end_call(ctx);
}

ritz_qubits_info ritz_qubits_describe(const ritz_qubits *q)
{
    return q ? (ritz_qubits_info){q->qubits, q->density, q->state.cols, q->state.type} : (ritz_qubits_info){0};
}

bool bring_up_to_date(ritz_qubits *q)
{
    run_queue(q);
    if (q->has_verdicts) hear_verdicts(q);
    return !failed(q->ctx);
}

bool begin_result(ritz_qubits *q, const char *name)
{
    begin_call(q->ctx, name);
    return bring_up_to_date(q);
}

ritz_status end_queued(ritz_qubits *q)
{
    ritz_context *ctx = q->ctx;
    if (q->views) run_queue_regardless(q);
    if (q->views) bring_up_to_date(q);
    return end_call(ctx);
}

ritz_status ritz_qubits_view(ritz_qubits *q, ritz_block *amplitudes)
{
    if (!q) return RITZ_INVALID_ARGUMENT;
    if (amplitudes) *amplitudes = (ritz_block){0};
    if (begin_result(q, "qubits_view") && REQUIRE(q->ctx, amplitudes, "the result is NULL")) {
        *amplitudes = q->state;
        q->views++;
    }
    return end_call(q->ctx);
}

void ritz_qubits_release(ritz_qubits *q)
{
    if (q && q->views) q->views--;
}

ritz_status ritz_qubits_synchronize(ritz_qubits *q)
{
    if (!q) return RITZ_INVALID_ARGUMENT;
    const bool waits_anyway = q->has_verdicts;
    if (begin_result(q, "qubits_synchronize") && !waits_anyway) wait_for_device(q->ctx);
    return end_call(q->ctx);
}

bool check_qubits(ritz_context *ctx, uint64_t qubits, int count)
{
    const uint64_t beyond = qubits & ~low_bits(count);
    return REQUIRE(ctx, !beyond, "qubit %d is out of range: the last is %d", lowest_bit(beyond), count - 1);
}

bool check_outcome(const ritz_qubits *q, uint64_t qubits, uint64_t outcome)
{
    return check_qubits(q->ctx, qubits, q->qubits) &&
           REQUIRE(q->ctx, !(outcome & ~qubits), "the outcome sets qubit %d, which is not among the qubits",
                   lowest_bit(outcome & ~qubits));
}

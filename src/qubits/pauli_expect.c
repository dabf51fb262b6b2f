/* Expectation values. For a small register the launch and the way back are all the cost, so one kernel does the sum
 * and hands it to the host. */
#include "qubits/packs.h"
#include "qubits/pauli_plan.h"
#include "qubits/register.h"
#include "runtime/feed.h"

#include <string.h>

/* Up to here, adding the sums of several blocks takes a GPU longer than it saves. */
enum { ONE_BLOCK_ROWS = 2048 };

static reading open_reading(const ritz_qubits *q, double factor)
{
    const bool posts = q->state.cols <= MOST_POSTED;
    if (posts) memset(q->posted, 0, q->state.cols * sizeof *q->posted);
    return (reading){.values = q->results, .posted = posts ? q->posted : NULL, .factor = factor};
}

static void await_reading(const ritz_qubits *q, const reading *r, double *values)
{
    ritz_context *ctx = q->ctx;
    const int64_t batch = q->state.cols;
    if (!r->posted) {
        fetch(ctx, values, r->values, batch * sizeof *values);
        return;
    }
    if (!host_may_act(ctx)) return;
    ctx->profile.waits++;
    ctx->profile.bytes_to_host += batch * (int64_t)sizeof *values;
    for (int64_t j = 0; j < batch && !failed(ctx); j++) {
        check_device(ctx, ctx->device.ops->await(&ctx->device, (const mailbox *)&r->posted[j]));
        memcpy(&values[j], &(uint64_t){~r->posted[j]}, sizeof *values);
    }
}

/* The rows r and r ^ x of a state vector add the same, so one of them serves for both unless they share a pack. */
static void read_string(const ritz_qubits *q, ritz_pauli string, double *values)
{
    const bool halves = !q->density && string.x > lane_mask(q->ctx, q->state.type);
    const int64_t rows = (int64_t)bit(q->qubits - halves);
    const pauli_string_args args = {view_of(q->state),
                                    open_reading(q, halves ? 2 : 1),
                                    with_sign((ritz_pauli_term){1, string}),
                                    string.x,
                                    .skipped = halves ? bit(highest_bit(string.x)) : 0,
                                    .odd = is_odd(string),
                                    .qubits = q->qubits,
                                    .density = q->density};
    const extent where = {.format = ritz_type_name(q->state.type),
                          .rows = rows,
                          .columns = q->state.cols,
                          .most_parts = rows <= ONE_BLOCK_ROWS,
                          .one_lane = q->density};
    RUN(q->ctx, pauli_string, where, &args);
    await_reading(q, &args.read, values);
}

ritz_status ritz_qubits_expect_pauli(ritz_qubits *q, ritz_pauli string, double *values)
{
    if (!q) return RITZ_INVALID_ARGUMENT;
    ritz_context *ctx = q->ctx;
    begin_call(ctx, "qubits_expect_pauli");
    if (REQUIRE(ctx, values, "values is NULL") && check_qubits(ctx, string.x | string.z, q->qubits) &&
        bring_up_to_date(q))
        read_string(q, string, values);
    return end_call(ctx);
}

bool check_sum_for(const ritz_qubits *q, const ritz_pauli_sum *sum)
{
    ritz_context *ctx = q->ctx;
    return REQUIRE(ctx, sum, "the sum is NULL") &&
           REQUIRE(ctx, sum->ctx == ctx, "the register and the sum belong to different contexts") &&
           REQUIRE(ctx, sum->qubits <= q->qubits, "the sum has %d qubits, but the register only %d", sum->qubits,
                   q->qubits);
}

void read_pauli_sum(const ritz_qubits *q, ritz_pauli_sum *sum, double *values)
{
    const pauli_operands v = {view_of(q->state), .read = open_reading(q, sum->unit)};
    run_pauli_sum(sum, q->state, q->density, v);
    await_reading(q, &v.read, values);
}

ritz_status ritz_qubits_expect(ritz_qubits *q, ritz_pauli_sum *sum, double *values)
{
    if (!q) return RITZ_INVALID_ARGUMENT;
    begin_call(q->ctx, "qubits_expect");
    if (REQUIRE(q->ctx, values, "values is NULL") && check_sum_for(q, sum) && bring_up_to_date(q))
        read_pauli_sum(q, sum, values);
    return end_call(q->ctx);
}

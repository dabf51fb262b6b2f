#include "qubits/measure.h"

#include "linalg/columnwise.h"
#include "qubits/gate.h"
#include "qubits/kernels/states.h"
#include "qubits/packs.h"
#include "qubits/queue.h"
#include "runtime/feed.h"

#include <ritz/readout.h>

#include <stdio.h>
#include <string.h>

enum { FEW_ROWS = 1 << 12 }; /* the same on all devices, so that a seed gives the same outcomes */

void clear_verdicts(ritz_qubits *q)
{
    const int64_t words = q->state.cols * (int64_t)(sizeof(verdict) / sizeof(double));
    fill(q->ctx, 0, (ritz_block){q->verdicts, words, 1, words, RITZ_F64});
}

static void report(ritz_qubits *q, const verdict *v, int64_t member)
{
    char outcome[MOST_BITS * sizeof "q00 = 0, "] = "", where[48] = "";
    int length = 0;
    FOR_BITS(j, v->qubits)
        length += snprintf(outcome + length, sizeof outcome - length, "%sq%d = %d", length ? ", " : "", (int)j,
                           (int)(v->outcome >> j & 1));
    if (q->state.cols > 1) snprintf(where, sizeof where, " in register %" PRId64 " of the batch", member);
    if (!v->qubits)
        fail(q->ctx, RITZ_INVALID_ARGUMENT,
             "call %" PRId64 " of those that project, measure or reset was skipped%s: the state is zero or not finite",
             v->failed_call, where);
    else
        fail(q->ctx, RITZ_INVALID_ARGUMENT,
             "the projection onto %s was skipped%s: that outcome has probability zero (call %" PRId64
             " of those that project, measure or reset)",
             outcome, where, v->failed_call);
}

void hear_verdicts(ritz_qubits *q)
{
    const verdict *seen = q->verdicts_seen, *first = NULL;
    fetch(q->ctx, q->verdicts_seen, q->verdicts, (size_t)q->state.cols * sizeof *seen);
    if (failed(q->ctx)) return;
    q->has_verdicts = false;
    for (const verdict *v = seen; v < seen + q->state.cols; v++)
        if (v->failed_call && (!first || v->failed_call < first->failed_call)) first = v;
    if (!first) return;
    clear_verdicts(q);
    report(q, first, first - seen);
}

/* Rounding leaves a few epsilon in an amplitude, and as much in an entry of a density matrix, which is a square. */
static double least_probability(const ritz_qubits *q)
{
    const double noise = 16 * ritz_type_epsilon(q->state.type);
    return q->density ? noise : noise * noise;
}

static void queue_question(ritz_qubits *q, uint64_t qubits, uint64_t outcome, uint64_t draw, double least)
{
    const question asked = {q->questions, qubits, outcome, q->seed, draw, least};
    number numbers[sizeof asked / sizeof(number)];
    memcpy(numbers, &asked, sizeof asked);
    if (q->density) {
        run_queue(q);
        RUN(q->ctx, state_trace, one_by_one(q->state, (int64_t)bit(q->qubits)),
            &(trace_args){view_of(q->state), q->qubits, qubits, outcome, q->weights});
        enqueue(q, &(operation){COLLAPSING, .when = {qubits << q->qubits, outcome << q->qubits}, .numbers = numbers});
    } else {
        enqueue(q, &(operation){WEIGHING, .when = {qubits, outcome}});
    }
    enqueue(q, &(operation){COLLAPSING, .when = {qubits, outcome}, .numbers = numbers});
    q->has_verdicts = true;
}

static void queue_measurement(ritz_qubits *q, int j)
{
    queue_question(q, bit(j), 0, ++q->draws, 0);
}

ritz_status ritz_qubits_project(ritz_qubits *q, uint64_t qubits, uint64_t outcome)
{
    if (!q) return RITZ_INVALID_ARGUMENT;
    begin_call(q->ctx, "qubits_project");
    q->questions++;
    if (check_outcome(q, qubits, outcome) && host_may_act(q->ctx))
        queue_question(q, qubits, outcome, 0, least_probability(q));
    return end_queued(q);
}

/* Measuring takes a pass for each qubit, where a shot and its projection take three for all. */
static void measure_by_a_shot(ritz_qubits *q, uint64_t qubits, uint64_t *outcome)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15; /* keeps the draws of neighbouring seeds apart */
    if (adopt(q->ctx, ritz_qubits_sample(q, qubits, 1, q->seed + golden_ratio * ++q->draws, outcome)))
        queue_question(q, qubits, *outcome, 0, 0);
}

ritz_status ritz_qubits_measure(ritz_qubits *q, uint64_t qubits, uint64_t *outcomes)
{
    if (!q) return RITZ_INVALID_ARGUMENT;
    ritz_context *ctx = q->ctx;
    begin_call(ctx, "qubits_measure");
    q->questions++;
    /* An earlier failure must be heard before the state collapses, or this outcome would be lost with it. */
    if (!check_qubits(ctx, qubits, q->qubits) || !REQUIRE(ctx, outcomes, "the result is NULL") ||
        (q->has_verdicts && !bring_up_to_date(q)))
        return end_call(ctx);

    if (q->state.cols == 1 && q->state.rows > FEW_ROWS && count_bits(qubits) > 2) {
        measure_by_a_shot(q, qubits, outcomes);
        return end_queued(q);
    }
    FOR_BITS(j, qubits) queue_measurement(q, (int)j);
    if (bring_up_to_date(q))
        for (int64_t m = 0; m < q->state.cols; m++) outcomes[m] = qubits ? q->verdicts_seen[m].measured & qubits : 0;
    return end_call(ctx);
}

ritz_status ritz_qubits_reset(ritz_qubits *q, uint64_t qubits)
{
    static const number lowering[] = {1, 1, 0, 0}; /* after a measurement, one of its columns meets only zeros */
    if (!q) return RITZ_INVALID_ARGUMENT;
    begin_call(q->ctx, "qubits_reset");
    q->questions++;
    FOR_BITS(j, check_qubits(q->ctx, qubits, q->qubits) && host_may_act(q->ctx) ? qubits : 0) {
        if (q->density) {
            queue_channel(q, &(ritz_gate){RITZ_CHANNEL_DAMPING, {(int)j}, .probability = 1});
        } else {
            queue_measurement(q, (int)j);
            enqueue(q, &(operation){MATRIX, .targets = bit((int)j), .numbers = lowering});
        }
    }
    return end_queued(q);
}

void ritz_qubits_seed(ritz_qubits *q, uint64_t seed)
{
    if (!q) return;
    q->seed = seed;
    q->draws = 0;
}

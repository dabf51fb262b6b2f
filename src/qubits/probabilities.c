#include "qubits/kernels/overlaps.h"
#include "qubits/kernels/traces.h"
#include "qubits/marginals.h"
#include "qubits/packs.h"
#include "runtime/feed.h"

#include <ritz/readout.h>

static void sum_probability(const ritz_qubits *q, uint64_t qubits, uint64_t outcome)
{
    ritz_context *ctx = q->ctx;
    if (q->density) {
        const uint64_t others = all_qubits(q) & ~qubits;
        RUN(ctx, density_probability, one_by_one(q->state, (int64_t)bit(count_bits(others))),
            &(diagonal_args){view_of(q->state), (int64_t)bit(q->qubits), others, outcome, q->results});
    } else {
        const uint64_t visited = packs_beside(ctx, q->state, qubits);
        RUN(ctx, outcome_probability, over_rows_in(ctx, q->state, visited),
            &(subsystem_args){view_of(q->state), visited, qubits, outcome, q->results});
    }
}

ritz_status ritz_qubits_probability(ritz_qubits *q, uint64_t qubits, uint64_t outcome, double *probabilities)
{
    if (!q) return RITZ_INVALID_ARGUMENT;
    ritz_context *ctx = q->ctx;
    if (begin_result(q, "qubits_probability") && check_outcome(q, qubits, outcome) &&
        REQUIRE(ctx, probabilities, "probabilities is NULL")) {
        phase(ctx, "readout");
        sum_probability(q, qubits, outcome);
        fetch(ctx, probabilities, q->results, (size_t)q->state.cols * sizeof *probabilities);
    }
    return end_call(ctx);
}

static void fetch_marginals(ritz_context *ctx, weights w, uint64_t qubits, double *probabilities)
{
    for (int64_t first = 0; first < w.x.cols << count_bits(qubits) && !failed(ctx); first += SLICE_ENTRIES) {
        const pool_mark scope = pool_open_scope(ctx);
        fetch_block(ctx, probabilities + first, slice_of_sums(ctx, w, qubits, first));
        pool_close_scope(ctx, scope);
    }
}

ritz_status ritz_qubits_probabilities(ritz_qubits *q, uint64_t qubits, double *probabilities)
{
    if (!q) return RITZ_INVALID_ARGUMENT;
    ritz_context *ctx = q->ctx;
    if (begin_result(q, "qubits_probabilities") && check_qubits(ctx, qubits, q->qubits) &&
        REQUIRE(ctx, probabilities, "probabilities is NULL")) {
        phase(ctx, "readout");
        fetch_marginals(ctx, weights_of(q), qubits, probabilities);
    }
    return end_call(ctx);
}

/* Shots. One pass sums the probabilities into a tree, which each shot then walks down (kernels/shots.h). */
#include "qubits/kernels/shots.h"
#include "qubits/marginals.h"
#include "qubits/packs.h"
#include "runtime/feed.h"

#include <ritz/readout.h>

#include <math.h>

enum {
    LEAF_BITS = 5,   /* a shot reads this many bits' worth of amplitudes, */
    TREE_BITS = 22,  /* and more if the tree would have more than these */
    BRANCH_BITS = 3, /* a cache line of sums */
    SHOTS_AT_ONCE = 1 << 21
};

/* Returns the squared norms. */
static ritz_block grow_tree(ritz_context *ctx, weights w, shots_args *tree)
{
    for (tree->depth = 0; w.bits; tree->depth++) {
        const bool of_amplitudes = ritz_type_is_complex(w.x.type);
        const int left = count_bits(w.bits);
        const int bits = (int)min64(left, of_amplitudes ? max64(LEAF_BITS, left - TREE_BITS) : BRANCH_BITS);
        tree->levels[tree->depth] = (tree_level){view_of(w.x), bits, of_amplitudes};
        w = weights_in(sums_by(ctx, w, w.bits & ~low_bits(bits)));
    }
    tree->levels[tree->depth].sums = view_of(w.x);
    return w.x;
}

static bool check_norms(ritz_context *ctx, ritz_block squares)
{
    double *host = pool_take(ctx, HOST_MEMORY, squares.cols, sizeof *host);
    fetch_block(ctx, host, squares);
    for (int64_t member = 0; member < squares.cols; member++)
        if (!REQUIRE(ctx, host[member] > 0 && isfinite(host[member]),
                     "the probabilities of register %" PRId64 " add up to %g, so its norm is %s", member, host[member],
                     host[member] == 0 ? "zero" : "not finite"))
            return false;
    return true;
}

static void draw(const ritz_qubits *q, shots_args *a, int64_t shots, uint64_t *outcomes)
{
    ritz_context *ctx = q->ctx;
    const int64_t batch = q->state.cols, most = min64(shots, ceil_div(SHOTS_AT_ONCE, batch));
    a->outcomes = (view){pool_take(ctx, DEVICE_MEMORY, most * batch, sizeof *outcomes), most};
    for (a->first = 0; a->first < shots && !failed(ctx); a->first += most) {
        extent where = one_by_one(q->state, min64(most, shots - a->first));
        where.depth = (int64_t)bit((int)a->levels[0].bits) + (a->depth << BRANCH_BITS);
        RUN(ctx, draw_shots, where, a);
        if (most == shots)
            fetch(ctx, outcomes, a->outcomes.data, (size_t)(shots * batch) * sizeof *outcomes);
        else
            download_runs(ctx, outcomes + a->first, (size_t)shots * sizeof *outcomes, a->outcomes.data,
                          (size_t)most * sizeof *outcomes, (size_t)where.rows * sizeof *outcomes, (size_t)batch);
    }
}

ritz_status ritz_qubits_sample(ritz_qubits *q, uint64_t qubits, int64_t shots, uint64_t seed, uint64_t *outcomes)
{
    if (!q) return RITZ_INVALID_ARGUMENT;
    ritz_context *ctx = q->ctx;
    if (begin_result(q, "qubits_sample") && check_qubits(ctx, qubits, q->qubits) &&
        REQUIRE(ctx, shots >= 0, "the number of shots is %" PRId64, shots) && shots > 0 &&
        REQUIRE(ctx, outcomes, "outcomes is NULL")) {
        phase(ctx, "readout");
        shots_args a = {.qubits = qubits, .seed = seed};
        if (check_norms(ctx, grow_tree(ctx, weights_of(q), &a))) draw(q, &a, shots, outcomes);
    }
    return end_call(ctx);
}

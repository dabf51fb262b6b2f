#include "qubits/marginals.h"

#include "qubits/kernels/marginals.h"
#include "qubits/kernels/traces.h"
#include "qubits/packs.h"
#include "runtime/feed.h"

enum {
    TERM_BITS = 6,       /* a stage reduces this many bits, */
    BIN_BITS = 20,       /* and more if it would leave more than these */
    LEAST_TERM_BITS = 3, /* fewer do not repay keeping bits of a run for a later stage */
    STREAM_BITS = 3      /* a CPU prefetches no more streams */
};

static ritz_block take_doubles(ritz_context *ctx, int64_t rows, int64_t cols)
{
    return (ritz_block){pool_take(ctx, DEVICE_MEMORY, rows * cols, sizeof(double)), rows, cols, rows, RITZ_F64};
}

weights weights_of(const ritz_qubits *q)
{
    if (!q->density) return weights_in(q->state);
    const ritz_block diagonal = take_doubles(q->ctx, (int64_t)bit(q->qubits), q->state.cols);
    RUN(q->ctx, density_diagonal, one_by_one(q->state, diagonal.rows),
        &(diagonal_args){.rho = view_of(q->state), .order = diagonal.rows, .results = diagonal.data});
    return weights_in(diagonal);
}

/* The lowest bits, which count the lanes or threads that read side by side. */
static uint64_t run_for(const ritz_context *ctx, weights w, uint64_t kept)
{
    const uint64_t run = ctx->device.is_gpu ? RUN_THREADS - 1 : lane_mask(ctx, w.x.type), reduced = w.bits & ~kept;
    const bool is_split = (run & kept) && (run & reduced);
    return (run & ~w.bits) || (is_split && count_bits(reduced & ~run) < LEAST_TERM_BITS) ? 0 : run;
}

/* A GPU's threads are neighbours in memory, so each takes high bits. A CPU's takes low ones. */
static reduction_args plan_stage(const ritz_context *ctx, weights w, uint64_t kept, uint64_t run)
{
    const uint64_t candidates = w.bits & ~kept & ~run;
    const int count = (int)min64(count_bits(candidates), max64(TERM_BITS, count_bits(w.bits) - BIN_BITS));
    reduction_args a = {.from = view_of(w.x), .starts = w.starts, .folds = run && !(run & kept)};
    if (ctx->device.is_gpu) {
        a.inner = candidates & ~lowest_of(candidates, count_bits(candidates) - count);
    } else {
        const uint64_t reduced = lowest_of(candidates, count), scattered = reduced & (reduced + run + 1);
        a.outer = scattered & ~lowest_of(scattered, STREAM_BITS);
        a.inner = reduced & ~a.outer;
    }
    a.bins = w.bits & ~a.inner & ~a.outer;
    return a;
}

static ritz_block reduce(ritz_context *ctx, weights w, uint64_t kept, bool largest)
{
    do {
        const uint64_t run = run_for(ctx, w, kept);
        reduction_args a = plan_stage(ctx, w, kept, run);
        const uint64_t left = a.folds ? a.bins & ~run : a.bins;
        const ritz_block to = take_doubles(ctx, (int64_t)bit(count_bits(left)), w.x.cols);
        a.to = view_of(to), a.largest = largest;

        extent bins = over_rows_in(ctx, w.x, a.bins);
        bins.depth = (int64_t)bit(count_bits(a.inner | a.outer));
        bins.one_lane = !run;
        RUN(ctx, reduce_bits, bins, &a);
        w = weights_in(to), kept = extract(kept, left);
    } while (w.bits != kept);
    return w.x;
}

ritz_block sums_by(ritz_context *ctx, weights w, uint64_t kept)
{
    return reduce(ctx, w, kept, false);
}

ritz_block largest_by(ritz_context *ctx, weights w, uint64_t kept)
{
    return reduce(ctx, w, kept, true);
}

ritz_block slice_of_sums(ritz_context *ctx, weights w, uint64_t kept, int64_t first)
{
    const uint64_t inside = deposit(SLICE_ENTRIES - 1, kept);
    const int64_t column = first >> count_bits(kept), columns = SLICE_ENTRIES >> count_bits(inside);
    w.x = from_row(ritz_columns(w.x, column, min64(columns, w.x.cols - column)), deposit((uint64_t)first, kept));
    w.bits &= ~kept | inside;
    return sums_by(ctx, w, inside);
}

void fetch_block(ritz_context *ctx, void *host, ritz_block x)
{
    fetch(ctx, host, x.data, (size_t)(x.rows * x.cols) * ritz_type_size(x.type));
}

#include "matrix/csr_adjoint.h"

#include "matrix/kernels/csr_adjoint.h"

enum { GPU_CHUNK = 256 };

static extent over_indices(int64_t items, int64_t depth)
{
    return (extent){.format = ritz_type_name(RITZ_F64), .rows = items, .columns = 1, .depth = depth};
}

/* Replaces each counter with the sum of those before it. */
static void scan(ritz_context *ctx, const csr_arrays *like, void *counters, int64_t count)
{
    const int64_t runs = ceil_div(count, SCAN_RUN);
    const scan_args args = {counters, pool_take(ctx, DEVICE_MEMORY, runs, index_size(like)), like->wide, count};
    if (runs > 1) {
        RUN(ctx, scan_total, over_indices(runs, SCAN_RUN), &args);
        scan(ctx, like, args.totals, runs);
    }
    RUN(ctx, scan_spread, over_indices(runs, SCAN_RUN), &args);
    pool_give(ctx, args.totals);
}

static triplets take_triplets(ritz_context *ctx, ritz_type type, const csr_arrays *like)
{
    triplets t;
    t.rows = pool_take(ctx, DEVICE_MEMORY, like->count, index_size(like));
    t.columns = pool_take(ctx, DEVICE_MEMORY, like->count, index_size(like));
    t.values = pool_take(ctx, DEVICE_MEMORY, like->count, ritz_type_size(type));
    return t;
}

/* Of the numbers below this one. */
static int64_t bits_below(int64_t limit)
{
    return limit > 2 ? 64 - __builtin_clzll((uint64_t)limit - 1) : 1;
}

/* A chunk has about as many counters as entries at most. So the CPU, with one chunk, mostly needs one pass. */
static triplets sort_by_column(ritz_context *ctx, ritz_type type, csr_arrays m, const csr_arrays *like)
{
    const int64_t length = ctx->device.lanes_bytes ? max64(m.count, GPU_CHUNK) : GPU_CHUNK;
    const int64_t passes = ceil_div(bits_below(m.cols), bits_below(length)),
                  bits = ceil_div(bits_below(m.cols), passes);
    sort_args args = {.m = m,
                      .wide = like->wide,
                      .chunk_length = length,
                      .chunks = ceil_div(m.count, length),
                      .digits = (int64_t)1 << bits};
    args.places = pool_take(ctx, DEVICE_MEMORY, args.chunks * args.digits, index_size(like));
    for (int64_t pass = 0; pass < passes; pass++, args.shift += bits) {
        const triplets spare = args.from;
        args.from = args.to;
        args.to = spare.rows ? spare : take_triplets(ctx, type, like);
        extent chunks = over_indices(args.chunks, length);
        RUN(ctx, sort_count, chunks, &args);
        scan(ctx, like, args.places, args.chunks * args.digits);
        chunks.format = ritz_type_name(type);
        RUN(ctx, sort_move, chunks, &args);
    }
    return args.to;
}

csr_arrays adjoint_arrays(ritz_context *ctx, ritz_type type, csr_arrays m)
{
    csr_arrays adjoint = {.rows = m.cols, .cols = m.rows, .count = m.count, .wide = max64(m.rows, m.count) > INT32_MAX};
    void *starts = pool_take(ctx, DEVICE_MEMORY, min64(m.cols, INT64_MAX - 1) + 1, index_size(&adjoint));
    if (!starts) return adjoint;
    const triplets sorted = sort_by_column(ctx, type, m, &adjoint);
    RUN(ctx, sort_starts, over_indices(m.cols + 1, 8), &(starts_args){sorted.columns, starts, adjoint.wide, m.count});
    adjoint.row_start = starts;
    adjoint.columns = sorted.rows;
    adjoint.values = sorted.values;
    return adjoint;
}

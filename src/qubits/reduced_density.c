/* Reduced density matrices. For a state vector that is X' X, summed over its slabs X, in double precision. */
#include "qubits/kernels/overlaps.h"
#include "qubits/kernels/traces.h"
#include "qubits/marginals.h"
#include "qubits/packs.h"
#include "qubits/slabs.h"

#include <ritz/readout.h>

enum {
    MOST_KEPT = MOST_BITS / 2,
    GPU_TEAM = 32,
    /* A product with a small result keeps few threads busy, so a slab's rows are cut into pieces. */
    MOST_ROW_PIECES = 256,
    LEAST_PIECE_ROWS = 256
};

static void trace_out(const ritz_qubits *q, uint64_t qubits, ritz_complex *matrices)
{
    ritz_context *ctx = q->ctx;
    const int64_t size = (int64_t)bit(2 * count_bits(qubits)), total = size * q->state.cols;
    const int64_t team = ctx->device.is_gpu && bit(q->qubits - count_bits(qubits)) >= GPU_TEAM ? GPU_TEAM : 1;
    ritz_block slice = {.rows = min64(size, SLICE_ENTRIES), .type = RITZ_C128};
    slice.data = pool_take(ctx, DEVICE_MEMORY, min64(total, SLICE_ENTRIES), sizeof *matrices);
    for (int64_t first = 0; first < total && !failed(ctx); first += SLICE_ENTRIES) {
        slice.cols = min64(total - first, SLICE_ENTRIES) / slice.rows;
        const ritz_block rho = ritz_columns(q->state, first / size, slice.cols);
        RUN(ctx, partial_trace, one_by_one(rho, slice.rows * team),
            &(partial_trace_args){
                view_of(rho), {slice.data, slice.rows}, (int64_t)bit(q->qubits), qubits, first % size, team});
        fetch_block(ctx, matrices + first, slice);
    }
}

static void reduce_in_registers(const ritz_qubits *q, uint64_t qubits, ritz_complex *matrices)
{
    ritz_context *ctx = q->ctx;
    ritz_block all = {.rows = q->state.cols << 2 * count_bits(qubits), .cols = 1, .type = RITZ_C128};
    all.data = pool_take(ctx, DEVICE_MEMORY, all.rows, sizeof *matrices);
    const subsystem_args a = {view_of(q->state), packs_beside(ctx, q->state, qubits), qubits, .results = all.data};
    if (count_bits(qubits) == 1)
        RUN(ctx, reduce_to_one, over_rows_in(ctx, q->state, a.visited), &a);
    else
        RUN(ctx, reduce_to_two, over_rows_in(ctx, q->state, a.visited), &a);
    fetch_block(ctx, matrices, all);
}

/* The results of the pieces must stay small beside their rows. */
static int64_t pieces_for(const slabs *s)
{
    return max64(1, min64(MOST_ROW_PIECES, s->height / max64(LEAST_PIECE_ROWS, 4 * s->room.cols)));
}

/* BLAS sees X' X by columns, which is the reduced density matrix by rows. */
static void reduce_by_products(const ritz_qubits *q, uint64_t qubits, ritz_complex *matrices)
{
    ritz_context *ctx = q->ctx;
    int targets[MOST_KEPT] = {0}, count = 0;
    FOR_BITS(j, qubits) targets[count++] = (int)j;
    slabs s = cut_slabs(ctx, q->state, targets, count, 0, RITZ_C128);
    const int64_t order = (int64_t)bit(count), size = order * order, pieces = pieces_for(&s);
    s.members = min64(s.members, ceil_div(SLICE_ENTRIES, size));
    ritz_complex *sums = pool_take(ctx, DEVICE_MEMORY, s.members * pieces * size, sizeof *sums);

    matrix_product p = {.type = RITZ_C128, .transpose = 'C', .gram = true, .m = order, .n = order, .alpha = 1};
    p.k = p.a_step = p.b_step = s.height / pieces;
    p.a = p.b = view_of(s.room), p.c = (view){sums, order}, p.c_step = size;
    for (int64_t member = 0; member < q->state.cols && !failed(ctx); member += s.members) {
        for (int64_t index = 0; index < s.count; index++) {
            p.count = gather_slab(ctx, &s, member, index).rows / p.k;
            p.beta = index > 0;
            run_product(ctx, &p);
        }
        const ritz_block done = ritz_columns(q->state, member, p.count / pieces);
        const size_t bytes = (size_t)size * sizeof *sums;
        RUN(ctx, add_gram_pieces, one_by_one(done, size), &(gram_pieces_args){sums, count, pieces});
        download_runs(ctx, matrices + member * size, bytes, sums, (size_t)pieces * bytes, bytes, (size_t)done.cols);
    }
}

ritz_status ritz_qubits_reduced_density(ritz_qubits *q, uint64_t qubits, ritz_complex *matrices)
{
    if (!q) return RITZ_INVALID_ARGUMENT;
    ritz_context *ctx = q->ctx;
    const int count = count_bits(qubits);
    if (begin_result(q, "qubits_reduced_density") && check_qubits(ctx, qubits, q->qubits) &&
        REQUIRE(ctx, count <= MOST_KEPT, "no memory holds the density matrix of %d qubits", count) &&
        REQUIRE(ctx, matrices, "matrices is NULL")) {
        phase(ctx, "readout");
        if (q->density)
            trace_out(q, qubits, matrices);
        else if (count == 1 || count == 2)
            reduce_in_registers(q, qubits, matrices);
        else
            reduce_by_products(q, qubits, matrices);
    }
    return end_call(ctx);
}

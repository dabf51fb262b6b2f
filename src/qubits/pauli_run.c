/* The launches of a Pauli sum, by tiles or by rows. */
#include "qubits/pauli_plan.h"

enum {
    LEAST_TILED_QUBITS = 8,
    GPU_TILED_ENTRIES = 1 << 18, /* fewer would leave multiprocessors without a tile */
    GPU_BUSY_THREADS = 1 << 17,  /* about as many as it holds */
    GPU_MOST_PARTS = 1 << 19,    /* whose partial sums have room */
    LEAST_RUN_BITS = 3           /* so that a crew still reads whole sectors */
};

bool suits_tiles(const ritz_context *ctx, int qubits, int64_t columns)
{
    return qubits >= LEAST_TILED_QUBITS &&
           (!ctx->device.is_gpu || columns > (int64_t)(GPU_TILED_ENTRIES - 1) >> qubits);
}

/* A small state leaves a GPU idle, so threads share its rows. A product's shares must fill a crew. */
static int share_bits_for(const ritz_pauli_sum *sum, int qubits, int64_t columns, bool is_product)
{
    const device *d = &sum->ctx->device;
    const int64_t idle = ((int64_t)GPU_BUSY_THREADS >> qubits) / columns;
    const int wanted = highest_bit(max64(1, min64(idle, 2 * sum->pieces.count)));
    if (!is_product) return d->lanes_bytes ? 0 : wanted;
    const int most = min64(wanted, GPU_CREW_BITS - LEAST_RUN_BITS);
    return d->is_gpu && qubits + most >= GPU_CREW_BITS ? most : 0;
}

static void run_by_rows(const ritz_pauli_sum *sum, ritz_block in, int qubits, bool density, pauli_operands v)
{
    const int share_bits = share_bits_for(sum, qubits, in.cols, v.out.data);
    const int run_bits = v.out.data ? GPU_CREW_BITS - share_bits : qubits;
    const extent rows = {.format = ritz_type_name(in.type),
                         .rows = (int64_t)bit(qubits + share_bits),
                         .columns = in.cols,
                         .depth = sum->count >> share_bits,
                         .one_lane = density};
    RUN(sum->ctx, pauli_rows, rows, &(pauli_rows_args){v, sum->pieces, qubits, density, run_bits, share_bits});
}

/* Each pass adds to what the one before has left, and the last delivers. */
static pauli_operands operands_of_pass(pauli_operands v, bool first, bool last)
{
    v.read.adds = !first;
    if (!first) {
        v.then.addend = v.out;
        v.then.weight = (ritz_complex){1, 0};
    }
    if (!last) {
        v.then.dots = NULL;
        v.read.posted = NULL;
    }
    return v;
}

/* Crews that take tile after tile drift apart, and then miss their far partners in the cache. So a pass that has any
 * gets a crew for each tile. */
static extent over_pass(const device *d, const pauli_pass *pass, bool has_far, ritz_block in)
{
    const tiling *t = &pass->tiles;
    const int64_t rows = t->tiles << (d->is_gpu ? t->crew_bits : CPU_SPAN_BITS);
    const bool in_step = has_far && t->tiles > t->parts;
    return (extent){.format = ritz_type_name(in.type),
                    .rows = rows,
                    .columns = in.cols,
                    .depth = (pass->count + 3) * in.rows / rows,
                    .most_parts = in_step ? 0 : t->parts,
                    .parts = in_step ? min64(t->tiles, GPU_MOST_PARTS) : 0,
                    .in_turn = in_step};
}

static void run_by_tiles(ritz_context *ctx, const pauli_plan *plan, ritz_block in, pauli_operands v)
{
    for (int64_t p = 0; p < plan->count && !failed(ctx); p++) {
        const extent tiles = over_pass(&ctx->device, &plan->passes[p], p == 0 && plan->has_far, in);
        const pauli_tiles_args args = {operands_of_pass(v, p == 0, p == plan->count - 1), plan->passes[p]};
        if (plan->use == FOR_PRODUCTS)
            RUN(ctx, pauli_product, tiles, &args);
        else
            RUN(ctx, pauli_reading, tiles, &args);
    }
}

void run_pauli_sum(ritz_pauli_sum *sum, ritz_block in, bool density, pauli_operands v)
{
    if (failed(sum->ctx)) return;
    const int qubits = lowest_bit(in.rows) / (density ? 2 : 1);
    if (density || !suits_tiles(sum->ctx, qubits, in.cols)) {
        run_by_rows(sum, in, qubits, density, v);
        return;
    }
    const pauli_plan *plan = plan_for(sum, in.type, qubits, v.out.data ? FOR_PRODUCTS : FOR_READINGS);
    if (plan) run_by_tiles(sum->ctx, plan, in, v);
}

void apply_pauli_sum(ritz_pauli_sum *sum, ritz_block in, ritz_block out, const epilogue *then)
{
    pauli_operands v = {view_of(in), view_of(out), .then = *then};
    v.then.scale = (ritz_complex){then->scale.re * sum->unit, then->scale.im * sum->unit};
    run_pauli_sum(sum, in, false, v);
}

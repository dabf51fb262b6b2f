/* The launches of a Pauli sum, by tiles or by rows. */
#include "qubits/pauli_plan.h"

enum {
    LEAST_TILED_QUBITS = 8,
    GPU_TILED_ENTRIES = 1 << 18, /* fewer would leave multiprocessors without a tile */
    GPU_SHARED_ROWS = 1 << 15    /* threads that a reading of a small state aims at */
};

bool suits_tiles(const ritz_context *ctx, int qubits, int64_t columns)
{
    return qubits >= LEAST_TILED_QUBITS &&
           (!ctx->device.is_gpu || columns > (int64_t)(GPU_TILED_ENTRIES - 1) >> qubits);
}

static void run_by_rows(const ritz_pauli_sum *sum, ritz_block in, int qubits, bool density, pauli_operands v)
{
    ritz_context *ctx = sum->ctx;
    const bool shares_out = !v.out.data && !ctx->device.lanes_bytes;
    const int64_t wanted = shares_out ? (GPU_SHARED_ROWS >> qubits) / in.cols : 1;
    const int64_t shares = max64(1, min64(wanted, sum->on_host.count));
    const extent rows = {.format = ritz_type_name(in.type),
                         .rows = shares << qubits,
                         .columns = in.cols,
                         .depth = sum->count / shares,
                         .one_lane = density};
    RUN(ctx, pauli_rows, rows, &(pauli_rows_args){v, sum->on_device, qubits, density, shares});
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

static void run_by_tiles(ritz_context *ctx, const pauli_plan *plan, ritz_block in, pauli_operands v)
{
    for (int64_t p = 0; p < plan->count && !failed(ctx); p++) {
        const pauli_pass *pass = &plan->passes[p];
        const tiling *t = &pass->tiles;
        const int64_t rows = t->tiles << (ctx->device.is_gpu ? t->crew_bits : CPU_SPAN_BITS);
        const extent tiles = {.format = ritz_type_name(in.type),
                              .rows = rows,
                              .columns = in.cols,
                              .depth = (pass->count + 3) * in.rows / rows,
                              .most_parts = t->parts,
                              .in_turn = p == 0 && plan->has_far && t->tiles > t->parts};
        RUN(ctx, pauli_tiles, tiles,
            &(pauli_tiles_args){operands_of_pass(v, p == 0, p == plan->count - 1), .pass = *pass});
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

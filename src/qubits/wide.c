/* A dense gate M turns each slab X of the state into X M^T. A diagonal is looked up as the state streams by. */
#include "qubits/wide.h"

#include "qubits/kernels/wide.h"
#include "qubits/packs.h"
#include "qubits/register.h"
#include "qubits/slabs.h"

enum {
    STAGED_ENTRIES = 1 << 16,
    DIAGONAL_BITS = 20 /* a longer diagonal, which may be as large as the state, goes to the device in pieces */
};

/* Where entries are rounded and reordered on their way to the device. */
static ritz_block take_stage(ritz_context *ctx, ritz_type type, int64_t entries)
{
    const int64_t rows = min64(entries, STAGED_ENTRIES);
    return (ritz_block){pool_take(ctx, HOST_MEMORY, rows, ritz_type_size(type)), rows, 1, rows, type};
}

static ritz_complex entry_of(const wide_gate *gate, uint64_t i)
{
    if (gate->transposed && !gate->diagonal) i = (i & low_bits(gate->count)) << gate->count | i >> gate->count;
    const ritz_complex z = gate->matrix[i];
    return (ritz_complex){z.re, gate->conjugated ? -z.im : z.im};
}

/* Fills the column to with the entries from first on. */
static void upload_entries(ritz_context *ctx, const wide_gate *gate, int64_t first, ritz_block stage, ritz_block to)
{
    for (int64_t done = 0; done < to.rows && !failed(ctx); done += stage.rows) {
        for (int64_t i = 0; i < stage.rows; i++) {
            const ritz_complex z = entry_of(gate, (uint64_t)(first + done + i));
            if (stage.type == RITZ_C128) {
                ((ritz_complex *)stage.data)[i] = z;
            } else {
                ((float *)stage.data)[2 * i] = (float)z.re;
                ((float *)stage.data)[2 * i + 1] = (float)z.im;
            }
        }
        upload_block(ctx, stage, ritz_rows(to, done, stage.rows));
    }
}

static void apply_dense(ritz_context *ctx, ritz_block state, const wide_gate *gate)
{
    const int64_t order = (int64_t)bit(gate->count);
    const ritz_block entries = take_block(ctx, state.type, order * order, 1);
    const ritz_block stage = take_stage(ctx, state.type, entries.rows);
    const slabs s =
        cut_slabs(ctx, from_row(state, gate->values), gate->targets, gate->count, gate->controls, state.type);
    const ritz_block result = take_block(ctx, state.type, s.room.rows, order);
    upload_entries(ctx, gate, 0, stage, entries);

    matrix_product p = {.type = state.type, .transpose = 'N', .n = order, .k = order, .alpha = 1, .count = 1};
    p.a = view_of(s.room), p.b = (view){entries.data, order}, p.c = view_of(result);
    for (int64_t member = 0; member < state.cols; member += s.members) {
        for (int64_t index = 0; index < s.count && !failed(ctx); index++) {
            p.m = gather_slab(ctx, &s, member, index).rows;
            run_product(ctx, &p);
            scatter_slab(ctx, &s, member, index, result);
        }
    }
}

/* Through the rows made of these bits, in order, with the index of each one's entry as its slot. */
static route route_along_diagonal(ritz_context *ctx, const wide_gate *gate, uint64_t bits)
{
    stop moves[MOST_BITS];
    int count = 0;
    FOR_BITS(j, bits) {
        stop move = {.row = (int64_t)bit((int)j)};
        for (int t = 0; t < gate->count; t++) move.slot |= gate->targets[t] == (int)j ? (int64_t)bit(t) : 0;
        moves[count++] = move;
    }
    return make_route(ctx, moves, count);
}

/* The bits of the row that a piece's number stands for. */
static uint64_t row_of_piece(const wide_gate *gate, uint64_t piece)
{
    uint64_t row = 0;
    FOR_BITS(t, piece) row |= bit(gate->targets[DIAGONAL_BITS + t]);
    return row;
}

static void apply_diagonal(ritz_context *ctx, ritz_block state, const wide_gate *gate)
{
    const ritz_block entries = take_block(ctx, state.type, (int64_t)bit((int)min64(gate->count, DIAGONAL_BITS)), 1);
    const ritz_block stage = take_stage(ctx, state.type, entries.rows);
    const int64_t pieces = (int64_t)bit(gate->count) / entries.rows;
    const uint64_t visited = (uint64_t)(state.rows - 1) & ~gate->controls & ~row_of_piece(gate, (uint64_t)pieces - 1);
    const route way = route_along_diagonal(ctx, gate, visited);

    for (int64_t piece = 0; piece < pieces && !failed(ctx); piece++) {
        upload_entries(ctx, gate, piece * entries.rows, stage, entries);
        const ritz_block part = from_row(state, gate->values | row_of_piece(gate, (uint64_t)piece));
        RUN(ctx, wide_diagonal, over_rows_in(ctx, state, visited),
            &(wide_diagonal_args){view_of(part), entries.data, way});
    }
}

void apply_wide(ritz_context *ctx, ritz_block state, const wide_gate *gate)
{
    const pool_mark scope = pool_open_scope(ctx);
    if (gate->diagonal)
        apply_diagonal(ctx, state, gate);
    else
        apply_dense(ctx, state, gate);
    pool_close_scope(ctx, scope);
}

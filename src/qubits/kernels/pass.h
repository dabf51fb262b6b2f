/* One pass over a state: each tile is loaded, goes through the stages of a program, and is stored. */
#ifndef QUBITS_KERNELS_PASS_H
#define QUBITS_KERNELS_PASS_H

#include "qubits/kernels/program.h"
#include "qubits/kernels/tile.h"

enum { BYTES_BY_VALUE = 3456 };

/* Sum s of part p of register m goes to values[m * stride + s * parts + p]. */
typedef struct sums_out {
    double *values;
    int64_t stride, first, count;
} sums_out;

typedef struct pass_args {
    workroom room; /* the tile, the program and the sums */
    view state;
    tiling over;
    int64_t members, crews;
    int64_t tile_bits, cell_bits, hand_bits;
    int64_t stage_bytes, bindings; /* the bindings follow the stages */
    int64_t sums, changes_state;
    sums_out kept;
    const double *parameters, *weights;
    int64_t parameter_count;
    verdict *verdicts;
    const void *long_program; /* on the device, if it does not fit below */
    __attribute__((aligned(16))) char program[BYTES_BY_VALUE];
} pass_args;

/* Adds up the parts. */
typedef struct totals_args {
    const double *values;
    int64_t parts;
    sums_out totals;
} totals_args;

#ifdef RITZ_BUILD
#include "qubits/kernels/gates.h"
#include "qubits/kernels/weights.h"

/* A GPU gets a case for each choice of targets, in one jump table. */
#if ON_GPU
#define VARIANT_OF(op) (op)->code << 4 | (op)->targets
#define ON_TARGETS(code, chosen, call)                    \
    case (code) << 4 | (chosen): {                        \
        [[maybe_unused]] const unsigned targets = chosen; \
        call;                                             \
    } break;
#define ON_NONE(code, call) ON_TARGETS(code, 0, call)
#define ON_ONE(code, call) \
    ON_TARGETS(code, 1, call) ON_TARGETS(code, 2, call) ON_TARGETS(code, 4, call) ON_TARGETS(code, 8, call)
#define ON_TWO(code, call)                                                                                   \
    ON_TARGETS(code, 3, call)                                                                                \
    ON_TARGETS(code, 5, call) ON_TARGETS(code, 6, call) ON_TARGETS(code, 9, call) ON_TARGETS(code, 10, call) \
        ON_TARGETS(code, 12, call)
#define ON_MORE(code, call)   \
    ON_TARGETS(code, 7, call) \
    ON_TARGETS(code, 11, call) ON_TARGETS(code, 13, call) ON_TARGETS(code, 14, call) ON_TARGETS(code, 15, call)
#else
#define VARIANT_OF(op) (op)->code << 4 | count_bits((op)->targets)
#define ON_COUNT(code, count, call)           \
    case (code) << 4 | (count): {             \
        const unsigned targets = op->targets; \
        (void)targets, call;                  \
    } break;
#define ON_NONE(code, call) ON_COUNT(code, 0, call)
#define ON_ONE(code, call) ON_COUNT(code, 1, call)
#define ON_TWO(code, call) ON_COUNT(code, 2, call)
#define ON_MORE(code, call) ON_COUNT(code, 3, call) ON_COUNT(code, 4, call)
#endif
#define ON_ANY(code, call) \
    ON_ONE(code, call)     \
    ON_TWO(code, call)     \
    ON_MORE(code, call)

RITZ_INLINE void run_instruction(hand *h, const instruction *op, const ledger *l)
{
    switch (VARIANT_OF(op)) {
        ON_ONE(MIX_REAL, mix(h, op, ON_GPU ? cells_without(h, targets) : op->live, targets, 2, true))
        ON_ONE(MIX_COMPLEX, mix(h, op, ON_GPU ? cells_without(h, targets) : op->live, targets, 2, false))
        ON_ONE(MIX_CONTROLLED, mix(h, op, live_without(h, op, targets), targets, 2, false))
        ON_TWO(MIX_REAL, mix(h, op, live_without(h, op, targets), targets, 4, true))
        ON_TWO(MIX_COMPLEX, mix(h, op, live_without(h, op, targets), targets, 4, false))
        ON_MORE(MIX_WIDE, count_bits(targets) == 3 ? mix_wide(h, op, targets, 8) : mix_wide(h, op, targets, 16))
        ON_ONE(EXCHANGE, exchange(h, op, targets))
        ON_TWO(EXCHANGE, exchange(h, op, targets))
        ON_ANY(TURN_REAL, turn(h, op, targets, true))
        ON_ANY(TURN_IMAGINARY, turn(h, op, targets, false))
        ON_NONE(PHASES, apply_phases(h, op))
#if LANES > 1
        ON_ONE(SWAP_LANES, swap_lanes(h, op))
#endif
        ON_NONE(WEIGH, weigh(h, op, l))
        ON_NONE(COLLAPSE, collapse(h, op, l))
        ON_ANY(SLOPE_REAL, slope(h, op, l, targets, true))
        ON_ANY(SLOPE_IMAGINARY, slope(h, op, l, targets, false))
    default: __builtin_unreachable();
    }
}

RITZ_INLINE void run_stage(const pass_args *a, const stage *s, int64_t tile_number, tile_entry *tile, const ledger *l)
{
    const char *end = (const char *)s + s->bytes;
    hand h;
    h.tile = tile;
    h.dealt = s;
#if !ON_GPU
    uint32_t offsets[1 << MOST_CELL_BITS] = {0};
    for (int k = 1; k < 1 << a->cell_bits; k++)
        offsets[k] = offsets[k & (k - 1)] ^ s->cells[lowest_bit(k)] * sizeof(tile_entry);
    h.offsets = offsets;
    h.all = low_bits(1 << a->cell_bits);
    for (int number = 0; number < 1 << a->hand_bits; number++)
#else
    const int number = crew_rank();
#endif
    {
        uint32_t both = 0;
        UNROLL
        for (int j = 0; j < (ON_GPU ? 8 : a->hand_bits); j++) both ^= s->hands[j] & -(uint32_t)(number >> j & 1);
        h.index = (uint64_t)tile_number << a->tile_bits | (both & 0xffff);
        h.slot = both >> 16;
        FOR_CELLS(k, ON_GPU ? all_cells(&h) : 0) pick_up(&h, k);
        for (const char *at = (const char *)(s + 1); at < end;) {
            const instruction *op = (const instruction *)at;
            at += op->bytes;
            if (hand_meets(&h, op->mask, op->value) || op->code >= WEIGH) run_instruction(&h, op, l);
        }
        put_down(&h);
    }
    crew_sync();
}

RITZ_INLINE void copy_program(const pass_args *a, char *to)
{
    const int bytes = (int)(a->stage_bytes + a->bindings * (int64_t)sizeof(binding));
    const char *from = a->long_program ? (const char *)a->long_program : a->program;
#if ON_GPU
    asm("" : "+l"(from)); /* as a constant it would be read for one thread after another */
    BY_CREW(i, 0, bytes / 16) ((uint4 *)to)[i] = ((const uint4 *)from)[i];
#else
    memcpy(to, from, (size_t)bytes);
#endif
    crew_sync();
}

RITZ_INLINE void bind(const pass_args *a, char *program, int64_t member)
{
    BY_CREW(i, 0, (int)a->bindings) {
        const binding b = ((const binding *)(program + a->stage_bytes))[i];
        const double angle = b.angle + b.factor * a->parameters[member * a->parameter_count + b.parameter];
        *(scalar *)(program + b.at) = to_scalar(cos(angle), sin(angle));
    }
}

RITZ_INLINE void run_part(const pass_args *a, int64_t part, const char *program, tile_entry *tile, const ledger *l)
{
    const tiling *t = &a->over;
    const int turns = ON_GPU ? 1 << GPU_CELL_BITS : (int)t->turns;
    scalar *v = column(a->state, l->member);
    uint64_t base = deposit((uint64_t)part, t->outside);
    for (int64_t number = part; number < t->tiles; number += t->parts, base = next_base(t, base)) {
        start_loading(t, turns, in_tile(first_place(t), base), v, tile);
        await_copies();
        crew_sync();
        if (ON_GPU && number + t->parts < t->tiles) {
            place p = in_tile(first_place(t), next_base(t, base));
            FOR_TURNS(p, t, turns) prefetch(v + p.row);
        }
        for (const char *at = program; at < program + a->stage_bytes; at += ((const stage *)at)->bytes)
            run_stage(a, (const stage *)at, number, tile, l);
        if (!a->changes_state) continue;
        place p = in_tile(first_place(t), base);
        FOR_TURNS(p, t, turns)
            if (!ON_GPU || p.row < (uint64_t)t->rows) store(v, (int64_t)p.row, from_tile(tile + (uint32_t)p.slot));
    }
}

RITZ_INLINE void gate_pass(const pass_args *a, int64_t crew, void *room)
{
    tile_entry *tile = (tile_entry *)room;
    char *program = (char *)room + (sizeof(scalar) << a->tile_bits);
    double *sums = (double *)(program + a->stage_bytes + a->bindings * (int64_t)sizeof(binding));
    const int64_t parts = a->over.parts;
    let_successor_start();
    copy_program(a, program);
    await_predecessor();
    for (int64_t job = crew; job < a->members * parts; job += a->crews) {
        const int64_t member = parts == 1 ? job : job / parts, part = job - member * parts;
        const ledger l = {sums, a->weights + 2 * member, a->verdicts + member, member};
        bind(a, program, member);
        BY_CREW(i, 0, (int)a->sums * crew_teams()) sums[i] = 0;
        run_part(a, part, program, tile, &l);
        BY_CREW(s, 0, (int)a->kept.count)
            a->kept.values[member * a->kept.stride + s * parts + part] = total_of(&l, (uint32_t)(a->kept.first + s));
        crew_sync();
    }
}
TILE_KERNEL(gate_pass, pass_args, 256, REAL_BYTES == 8 ? 2 : 3);

#if LANES == 1
RITZ_INLINE bool pass_totals(const totals_args *a, int64_t j, span rows, tally *sums)
{
    FOR_EACH(i, rows) sums[0] += a->values[j * a->parts + i];
    return true;
}

RITZ_INLINE void pass_totals_finish(const totals_args *a, int64_t j, const double *sums)
{
    a->totals.values[j / a->totals.count * a->totals.stride + j % a->totals.count] = sums[0];
}
SUMMING_KERNEL(pass_totals, totals_args, 1, 1);
#endif

#endif
#endif

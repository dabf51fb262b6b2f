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
    int64_t tile_bits, cell_bits, hand_bits, packs_ahead;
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

#define IF_MET(call) (hand_meets(h, op->mask, op->value) ? (call) : (void)0)

RITZ_INLINE void run_instruction(hand *h, uint32_t variant, const instruction *op, const ledger *l)
{
    const scalar *m = numbers_of(op);
    switch (variant) {
        ON_ONE(MIX_REAL, mix_pairs(h, all_without(h, op, targets), targets, m, true, all_lanes()))
        ON_ONE(MIX_COMPLEX, mix_pairs(h, all_without(h, op, targets), targets, m, false, all_lanes()))
        ON_TWO(MIX_REAL, mix_all_quads(h, op, targets, true))
        ON_TWO(MIX_COMPLEX, mix_all_quads(h, op, targets, false))
        ON_ONE(MULTIPLEX, multiplex_by_index(h, op, targets))
        ON_TWO(MULTIPLEX, multiplex_by_cell(h, op, targets, false))
        ON_TWO(MULTIPLEX_HIGH, multiplex_by_cell(h, op, targets, true))
#if LANES > 1
        ON_ONE(SWAP_LANES, swap_lanes(h, op, targets))
#endif
        ON_ONE(MIX_CONTROLLED, IF_MET(mix_pairs(h, live_without(h, op, targets), targets, m, false, reach_of(op))))
        ON_TWO(MIX_CONTROLLED, IF_MET(mix_quads(h, live_without(h, op, targets), targets, 0, m, false, reach_of(op))))
        ON_MORE(MIX_WIDE, IF_MET(count_bits(targets) == 3 ? mix_wide(h, op, targets, 8) : mix_wide(h, op, targets, 16)))
        ON_ONE(EXCHANGE, IF_MET(exchange(h, op, targets)))
        ON_TWO(EXCHANGE, IF_MET(exchange(h, op, targets)))
        ON_ANY(TURN_REAL, IF_MET(turn(h, op, targets, true)))
        ON_ANY(TURN_IMAGINARY, IF_MET(turn(h, op, targets, false)))
        ON_NONE(PHASES, apply_phases(h, op))
        ON_NONE(WEIGH, weigh(h, op, l))
        ON_NONE(COLLAPSE, collapse(h, op, l))
        ON_ANY(SLOPE_REAL, slope(h, op, l, targets, true))
        ON_ANY(SLOPE_IMAGINARY, slope(h, op, l, targets, false))
    default: __builtin_unreachable();
    }
}

/* A CPU asks for the next tile a few packs at a time, between its instructions. On a GPU that only costs time. */
typedef struct KERNEL_SYMBOL(forerunner) {
    const scalar *v;
    place next;
    int64_t turn;
} forerunner;

RITZ_INLINE void run_ahead(const pass_args *a, forerunner *f)
{
    const int64_t end = ON_GPU ? 0 : f->turn + a->packs_ahead;
    while (!ON_GPU && f->turn < end && f->turn < a->over.turns) {
        prefetch(f->v + f->next.row);
        f->next.row ^= a->over.moves[lowest_bit(++f->turn)].row;
    }
}

RITZ_INLINE void run_stage(const pass_args *a, const char *program, uint32_t begin, int64_t tile_number, tile_entry *tile, const ledger *l, forerunner *f)
{
    const stage *s = (const stage *)(program + begin);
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
        for (int j = 0; j < (ON_GPU ? 8 : a->hand_bits); j++) {
 const uint32_t own = s->hands[j];
 if (number & 1 << j) both ^= own;
}
        h.index = (uint64_t)tile_number << a->tile_bits | (both & 0xffff);
        h.slot = both >> 16;
        FOR_CELLS(k, ON_GPU ? all_cells(&h) : 0) pick_up(&h, k);
        uint32_t at = begin + sizeof(stage), head = *(const uint32_t *)(program + at);
        do {
            const instruction *op = (const instruction *)(program + at);
            const uint32_t variant = head & 0xffff;
            at += head >> 16;
            head = *(const uint32_t *)(program + at); /* arrives while this one runs */
            run_ahead(a, f);
            run_instruction(&h, variant, op, l);
        } while (head & 0xffff);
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

/* A GPU's tile may be longer than the state. Such a short one is not worth unrolling for. */
RITZ_INLINE void load_tile(const tiling *t, place p, bool is_padded, const scalar *v, tile_entry *tile)
{
    if (is_padded) {
        FOR_TURNS(p, t, t->turns) to_tile(tile + p.slot, p.row < (uint64_t)t->rows ? load(v, (int64_t)p.row) : zero());
    } else {
        UNROLL_TURNS
        FOR_TURNS(p, t, ON_GPU ? 1 << GPU_CELL_BITS : t->turns) start_copy(tile + (uint32_t)p.slot, v + p.row);
        await_copies();
    }
    crew_sync();
}

RITZ_INLINE void store_tile(const tiling *t, place p, bool is_padded, const tile_entry *tile, scalar *v)
{
    if (is_padded) {
        FOR_TURNS(p, t, t->turns)
            if (p.row < (uint64_t)t->rows) store(v, (int64_t)p.row, from_tile(tile + p.slot));
    } else {
        UNROLL_TURNS
        FOR_TURNS(p, t, ON_GPU ? 1 << GPU_CELL_BITS : t->turns)
            store(v, (int64_t)p.row, from_tile(tile + (uint32_t)p.slot));
    }
}

RITZ_INLINE void run_part(const pass_args *a, int64_t part, const char *program, tile_entry *tile, const ledger *l)
{
    const tiling *t = &a->over;
    const bool is_padded = ON_GPU && !(t->rows >> a->tile_bits);
    const place first = first_place(t);
    scalar *v = column(a->state, l->member);
    uint64_t base = deposit((uint64_t)part, t->outside);
    for (int64_t number = part; number < t->tiles; number += t->parts, base = next_base(t, base)) {
        load_tile(t, in_tile(first, base), is_padded, v, tile);
        forerunner f = {v, in_tile(first, next_base(t, base)), number + t->parts < t->tiles ? 0 : t->turns};
        for (uint32_t at = 0; ((const stage *)(program + at))->bytes; at += ((const stage *)(program + at))->bytes)
            run_stage(a, program, at, number, tile, l, &f);
        if (a->changes_state) store_tile(t, in_tile(first, base), is_padded, tile, v);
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

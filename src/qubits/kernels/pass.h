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
#include "qubits/kernels/conveyor.h"
#include "qubits/kernels/gates.h"
#include "qubits/kernels/weights.h"

/* A GPU gets a case for each choice of targets, in one jump table. */
#if ON_GPU
#define ON_TARGETS(code, chosen, call)                    \
    case (code) << 4 | (chosen): {                        \
        [[maybe_unused]] const unsigned targets = chosen; \
        head = next->head, call;                          \
    } break;
#define ON_NONE(code, call) ON_TARGETS(code, 0, call)
#define ON_ONE(code, call) \
    ON_TARGETS(code, 1, call) ON_TARGETS(code, 2, call) ON_TARGETS(code, 4, call) ON_TARGETS(code, 8, call)
#define ON_TWO(code, call)    \
    ON_TARGETS(code, 3, call) \
    ON_TARGETS(code, 5, call) \
    ON_TARGETS(code, 6, call) ON_TARGETS(code, 9, call) ON_TARGETS(code, 10, call) ON_TARGETS(code, 12, call)
#define ON_MORE(code, call)   \
    ON_TARGETS(code, 7, call) \
    ON_TARGETS(code, 11, call) ON_TARGETS(code, 13, call) ON_TARGETS(code, 14, call) ON_TARGETS(code, 15, call)
#else
#define ON_COUNT(code, count, call)             \
    case (code) << 4 | (count): {               \
        const unsigned targets = op->targets;   \
        (void)targets, head = next->head, call; \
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

/* Returns the head of the next, which each case reads first so that it arrives meanwhile. */
RITZ_INLINE uint32_t run_instruction(hand *h, uint32_t variant, const instruction *op, const instruction *next,
                                     const ledger *l)
{
    uint32_t head;
    const scalar *m = numbers_of(op);
    switch (variant) {
        ON_ONE(MIX_REAL, mix_pairs(h, all_without(h, op, targets), targets, m, true, all_lanes()))
        ON_ONE(MIX_COMPLEX, mix_pairs(h, all_without(h, op, targets), targets, m, false, all_lanes()))
        ON_TWO(MIX_REAL, mix_all_quads(h, op, targets, true))
        ON_TWO(MIX_COMPLEX, mix_all_quads(h, op, targets, false))
        ON_ONE(MULTIPLEX, multiplex_by_index(h, op, targets))
        ON_TWO(MULTIPLEX, multiplex_by_cell(h, op, targets, false))
        ON_TWO(MULTIPLEX_HIGH, multiplex_by_cell(h, op, targets, true))
        ON_NONE(TWIST, twist(h, op, targets))
        ON_ONE(TWIST, twist(h, op, targets))
        ON_TWO(TWIST, twist(h, op, targets))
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
    return head;
}

RITZ_INLINE uint32_t head_at(const char *program, uint32_t at)
{
    return ((const instruction *)(program + at))->head;
}

/* Returns where the stage ends, or zero if it is the last. */
RITZ_INLINE uint32_t run_stage(const pass_args *a, const char *program, uint32_t begin, conveyor *c, const ledger *l)
{
    const stage s = *(const stage *)(program + begin);
    uint32_t at = 0;
    hand h;
    open_stage(&h, c->tile, &s, (int)a->cell_bits);
    for (int n = 0; n < (ON_GPU ? 1 : 1 << a->hand_bits); n++) {
        const int number = ON_GPU ? crew_rank() : n;
        uint32_t both = 0;
        UNROLL
        for (int j = 0; j < (ON_GPU ? 8 : a->hand_bits); j++)
            if (number & 1 << j) both ^= s.hands[j];
        h.index = (uint64_t)c->number << a->tile_bits | (both & 0xffff);
        h.offset = (both >> 16) * sizeof(tile_entry);
        at = begin + sizeof s;
        uint32_t head = head_at(program, at);
        take_hand(c, &h, s.is_last);
        while (head & 0xffff) {
            const instruction *op = (const instruction *)(program + at);
            at += head >> 16;
            run_ahead(c, a->packs_ahead);
            head = run_instruction(&h, head & 0xffff, op, (const instruction *)(program + at), l);
        }
        return_hand(c, &h, s.is_last, a->changes_state);
    }
    return s.is_last ? 0 : at;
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
    conveyor c = {.over = t,
                  .v = column(a->state, l->member),
                  .tile = tile,
                  .first = first_place(t),
                  .number = part,
                  .base = deposit((uint64_t)part, t->outside)};
    for (; c.number < t->tiles; c.number += t->parts, c.base = next_base(t, c.base)) {
        begin_tile(&c);
        for (uint32_t at = 0; (at = run_stage(a, program, at, &c, l));) continue;
        end_tile(&c, a->changes_state);
    }
    crew_sync();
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

#include "qubits/program.h"

#include <string.h>

enum { ALIGNMENT = 16 };

void begin_program(program *p, uint64_t tile, int state_bits, int room)
{
    p->tile = tile;
    p->room = room - ALIGNMENT - (int)sizeof(stage);
    p->stage_bytes = p->instructions = p->binding_count = p->sums = 0;
    p->changes_state = p->ends_in_weighing = false;
    int next = 0;
    FOR_BITS(j, tile) p->places[j] = (uint8_t)next++;
    FOR_BITS(j, low_bits(state_bits) & ~tile) p->places[j] = (uint8_t)next++;
}

int size_in_program(const operation *op)
{
    if (op->kind == SLOPE || op->kind == WEIGHING) return BYTES_FOR_A_SUM * (op->kind == SLOPE ? 1 : 2);
    return (int)(sizeof(instruction) + number_count(op) * sizeof(number) +
                 (op->kind == PHASE ? sizeof(phase_term) : 0) + (op->bound.factor != 0 ? sizeof(binding) : 0));
}

static int frame_bytes(int lane_swaps)
{
    return (int)(sizeof(stage) + 2 * sizeof(instruction) * lane_swaps);
}

int room_for_stage(const program *p)
{
    return p->room - frame_bytes(p->shape.lane_bits);
}

static void *reserve(program *p, size_t bytes)
{
    void *record = p->bytes + p->stage_bytes;
    p->stage_bytes += (int)((bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT);
    return record;
}

static void add_numbers(program *p, const operation *op, int count)
{
    const angle a = op->bound;
    if (a.factor != 0) p->bindings[p->binding_count++] = (binding){p->stage_bytes, a.parameter, a.value, a.factor};
    if (!p->single_precision) {
        memcpy(reserve(p, count * sizeof(number)), op->numbers, count * sizeof(number));
        return;
    }
    float complex *rounded = reserve(p, count * sizeof *rounded);
    for (int i = 0; i < count; i++) rounded[i] = (float complex)op->numbers[i];
}

/* Where the bits of the state are during a stage: in a cell's number, or at their places in the index. */
typedef struct dealing {
    uint64_t in_cells;
    uint8_t places[64];
    uint64_t all_cells;
} dealing;

/* An instruction that has the operation's targets, condition and signs. */
static instruction locate(const dealing *d, const operation *op)
{
    instruction i = {.live = d->all_cells};
    FOR_BITS(j, op->targets) i.targets |= (uint16_t)bit(d->places[j]);
    FOR_BITS(j, op->when.mask) {
        const uint64_t wanted = -(op->when.value >> j & 1);
        if (d->in_cells & bit((int)j)) {
            i.live &= cells_with(d->places[j]) ^ ~wanted;
        } else {
            i.mask |= bit(d->places[j]);
            i.value |= bit(d->places[j]) & wanted;
        }
    }
    FOR_BITS(j, op->parity & d->in_cells) i.odd ^= cells_with(d->places[j]);
    FOR_BITS(j, op->parity & ~d->in_cells) i.parity |= bit(d->places[j]);
    return i;
}

static void close_instruction(program *p, instruction *i, opcode code)
{
    p->instructions++;
    const uint32_t bytes = (uint32_t)(p->bytes + p->stage_bytes - (char *)i);
    i->head = bytes << 16 | code << 4 | (uint32_t)(p->shape.crew_bits ? i->targets : count_bits(i->targets));
}

static opcode matrix_code(const operation *op)
{
    if (count_bits(op->targets) > 2) return MIX_WIDE;
    if (op->when.mask) return MIX_CONTROLLED;
    for (int i = number_count(op) - 1; i >= 0; i--)
        if (cimag(op->numbers[i]) != 0) return MIX_COMPLEX;
    return MIX_REAL;
}

static void add_instruction(program *p, const dealing *d, const operation *op)
{
    instruction *i = reserve(p, sizeof *i);
    *i = locate(d, op);
    const int y_count = count_bits(op->targets & op->parity);
    FOR_BITS(j, op->kind == MATRIX ? i->targets : i->targets & -i->targets) i->live &= ~cells_with((int)j);
    if (y_count & 2) i->odd = ~i->odd;

    opcode code;
    switch (op->kind) {
    case MATRIX: code = matrix_code(op); break;
    case MULTIPLEXED:
        code = op->parity & d->in_cells && op->parity < op->targets ? MULTIPLEX_HIGH : MULTIPLEX;
        FOR_BITS(j, op->parity & d->in_cells) {
            i->targets |= (uint16_t)bit(d->places[j]);
            i->live &= ~cells_with(d->places[j]);
        }
        break;
    case FLIP:
        code = EXCHANGE;
        FOR_BITS(j, i->targets & (i->targets - 1)) i->live &= cells_with((int)j);
        break;
    case PHASE:
        code = TWIST;
        FOR_BITS(j, op->parity & d->in_cells) i->targets |= (uint16_t)bit(d->places[j]);
        break;
    case TURN: code = y_count % 2 ? TURN_REAL : TURN_IMAGINARY; break;
    case SLOPE:
        code = y_count % 2 ? SLOPE_IMAGINARY : SLOPE_REAL;
        p->slopes[i->extra = p->sums++] = op->bound;
        break;
    case WEIGHING:
        code = WEIGH;
        i->extra = p->sums;
        p->sums += 2;
        break;
    default:
        code = COLLAPSE;
        i->extra = p->sums ? p->sums - 1 : 0;
        memcpy(reserve(p, sizeof(question)), op->numbers, sizeof(question));
    }
    if (op->kind <= PHASE) add_numbers(p, op, number_count(op));
    close_instruction(p, i, code);
}

static bool treat_cells_alike(const dealing *d, const operation *a, const operation *b)
{
    return !(((a->when.mask ^ b->when.mask) | (a->when.value ^ b->when.value) | (a->parity ^ b->parity)) & d->in_cells);
}

/* The first of a run of phases has no condition, and nothing to share an instruction with. */
static bool is_twist(const dealing *d, const operation **run, const operation **end)
{
    const operation *first = *run;
    if (first->when.mask || count_bits(first->parity & d->in_cells) > 2) return false;
    while (++run < end && (!*run || (*run)->kind == PHASE))
        if (*run && treat_cells_alike(d, first, *run)) return false;
    return true;
}

/* Phases commute, so the first of a run takes along all in it that treat the cells alike, and strikes them out. */
static void add_phases(program *p, const dealing *d, const operation *first, const operation **run,
                       const operation **end)
{
    instruction *i = reserve(p, sizeof *i);
    *i = (instruction){0};
    for (; run < end && (!*run || (*run)->kind == PHASE); run++) {
        if (!*run || !treat_cells_alike(d, first, *run)) continue;
        const instruction own = locate(d, *run);
        i->live = own.live;
        i->odd = own.odd;
        i->extra++;
        *(phase_term *)reserve(p, sizeof(phase_term)) = (phase_term){own.mask, own.value, own.parity};
        add_numbers(p, *run, 1);
        *run = NULL;
    }
    close_instruction(p, i, PHASES);
}

static uint16_t slot_for(const program *p, uint64_t j)
{
    return (uint16_t)slot_of(&p->shape, bit(p->places[j]));
}

/* The first bits of a hand's number go to different banks, so that neighbouring threads do not meet in one. */
static void deal_hands(program *p, stage *s, uint64_t bits)
{
    int count = 0;
    for (int sweep = 0; sweep < 2; sweep++) {
        unsigned banks_used = 0;
        FOR_BITS(j, bits) {
            const uint32_t slot = slot_for(p, j), bank = slot & (uint32_t)low_bits(p->shape.bank_bits);
            if (sweep == 0 && (bank & banks_used)) continue;
            banks_used |= bank;
            bits &= ~bit((int)j);
            p->order[count] = p->places[j];
            s->hands[count++] = (uint32_t)bit(p->places[j]) | slot << 16;
        }
    }
}

/* The chosen bits keep their order, as a matrix needs, and others fill the cells up. A chosen bit that picks a lane
 * will trade places with a stand-in. */
static dealing deal(program *p, stage *s, uint64_t chosen)
{
    const uint64_t lanes = low_bits(p->shape.lane_bits);
    uint64_t spare = p->tile & ~lanes & ~chosen;
    dealing d = {.in_cells = chosen, .all_cells = low_bits(1 << p->cell_bits)};
    memcpy(d.places, p->places, sizeof d.places);
    for (; count_bits(d.in_cells) < p->cell_bits; spare &= ~d.in_cells) d.in_cells |= bit(highest_bit(spare));

    uint8_t cell_bit = 0;
    FOR_BITS(j, d.in_cells) {
        const int held = bit((int)j) & lanes ? highest_bit(spare) : (int)j;
        spare &= ~bit(held);
        p->order[p->shape.bits - p->shape.lane_bits - p->cell_bits + cell_bit] = p->places[held];
        s->cells[cell_bit] = slot_for(p, held);
        d.places[held] = p->places[j];
        d.places[j] = cell_bit++;
    }
    deal_hands(p, s, spare);
    return d;
}

static void add_lane_swaps(program *p, const dealing *d)
{
    FOR_BITS(j, d->in_cells & low_bits(p->shape.lane_bits)) {
        instruction *i = reserve(p, sizeof *i);
        *i = (instruction){.targets = (uint16_t)bit(d->places[j]),
                           .extra = (uint16_t)j,
                           .live = d->all_cells & ~cells_with(d->places[j])};
        close_instruction(p, i, SWAP_LANES);
    }
}

void add_stage(program *p, const operation **operations, int count)
{
    uint64_t chosen = 0;
    bool has_wide = false;
    for (int k = 0; k < count; k++) {
        chosen |= operations[k]->targets;
        has_wide |= operations[k]->kind == MATRIX && count_bits(operations[k]->targets) > 2;
        p->ends_in_weighing = operations[k]->kind == WEIGHING;
        p->room -= size_in_program(operations[k]);
        p->changes_state |= operations[k]->kind != WEIGHING && operations[k]->kind != SLOPE;
    }
    p->room -= frame_bytes(count_bits(chosen & low_bits(p->shape.lane_bits)));

    p->last = memset(reserve(p, sizeof(stage)), 0, sizeof(stage));
    const dealing d = deal(p, p->last, chosen);
    p->can_leave = !has_wide && !(d.in_cells & low_bits(p->shape.bank_bits));
    add_lane_swaps(p, &d);
    for (int k = 0; k < count; k++) {
        const operation **run = operations + k, **end = operations + count;
        if (*run && (*run)->kind == PHASE && !is_twist(&d, run, end)) add_phases(p, &d, *run, run, end);
        if (*run) add_instruction(p, &d, *run);
    }
    add_lane_swaps(p, &d);
}

int end_program(program *p)
{
    if (p->shape.crew_bits && !p->can_leave) add_stage(p, NULL, 0);
    p->last->is_last = true;
    memset(reserve(p, ALIGNMENT), 0, ALIGNMENT);
    const size_t bytes = p->binding_count * sizeof(binding);
    memcpy(p->bytes + p->stage_bytes, p->bindings, bytes);
    return p->stage_bytes + (int)bytes;
}

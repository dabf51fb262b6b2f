/* Every gate is a matrix, a flip, or up to three Pauli rotations. A density matrix is a vector with twice the bits, on
 * which a gate acts once as it is and once, conjugated, on the high half. */
#include "qubits/gate.h"

#include "qubits/queue.h"

#include <math.h>

/* How a gate is to act. */
typedef struct manner {
    int shift; /* of its qubits */
    bool conjugated, inverted;
} manner;

static condition controls_of(const ritz_gate *gate, manner how)
{
    return (condition){(gate->controls | gate->zero_controls) << how.shift, gate->controls << how.shift};
}

static uint64_t target_bit(const ritz_gate *gate, int i, manner how)
{
    return bit(gate->targets[i] + how.shift);
}

void queue_matrix(ritz_qubits *q, const wide_gate *m)
{
    if (m->count > MOST_MIXED) {
        run_queue(q);
        apply_wide(q->ctx, q->state, m);
        return;
    }
    uint64_t targets = 0;
    for (int i = 0; i < m->count; i++) targets |= bit(m->targets[i]);
    const int order = 1 << m->count;
    int sorted[1 << MOST_MIXED] = {0};
    for (int i = 1; i < order; i++)
        sorted[i] = sorted[i & (i - 1)] | (int)extract(bit(m->targets[lowest_bit(i)]), targets);

    number entries[1 << 2 * MOST_MIXED];
    for (int i = 0; i < order; i++)
        for (int j = 0; j < order; j++) {
            const ritz_complex z = m->diagonal ? (i == j ? m->matrix[i] : (ritz_complex){0})
                                               : m->matrix[m->transposed ? j * order + i : i * order + j];
            entries[sorted[i] * order + sorted[j]] = CMPLX(z.re, m->conjugated ? -z.im : z.im);
        }
    enqueue(q, &(operation){MATRIX, .targets = targets, .when = {m->controls, m->values}, .numbers = entries});
}

static const ritz_complex *matrix_of(const ritz_gate *gate)
{
    static const ritz_complex fixed[][4] = {
        [RITZ_GATE_Y] = {{0, 0}, {0, -1}, {0, 1}, {0, 0}},
        [RITZ_GATE_Z] = {{1, 0}, {0, 0}, {0, 0}, {-1, 0}},
        [RITZ_GATE_H] = {{M_SQRT1_2, 0}, {M_SQRT1_2, 0}, {M_SQRT1_2, 0}, {-M_SQRT1_2, 0}},
        [RITZ_GATE_S] = {{1, 0}, {0, 0}, {0, 0}, {0, 1}},
        [RITZ_GATE_SDG] = {{1, 0}, {0, 0}, {0, 0}, {0, -1}},
        [RITZ_GATE_T] = {{1, 0}, {0, 0}, {0, 0}, {M_SQRT1_2, M_SQRT1_2}},
        [RITZ_GATE_TDG] = {{1, 0}, {0, 0}, {0, 0}, {M_SQRT1_2, -M_SQRT1_2}},
        [RITZ_GATE_SX] = {{0.5, 0.5}, {0.5, -0.5}, {0.5, -0.5}, {0.5, 0.5}},
        [RITZ_GATE_SXDG] = {{0.5, -0.5}, {0.5, 0.5}, {0.5, 0.5}, {0.5, -0.5}},
    };
    static const ritz_complex iswap[16] = {[0] = {1, 0}, [6] = {0, 1}, [9] = {0, 1}, [15] = {1, 0}};
    return gate->kind <= RITZ_GATE_SXDG ? fixed[gate->kind] : gate->kind == RITZ_GATE_ISWAP ? iswap : gate->matrix;
}

static void queue_as_matrix(ritz_qubits *q, const ritz_gate *gate, manner how)
{
    int targets[RITZ_MAX_TARGETS];
    const int count = target_count(gate);
    for (int i = 0; i < count; i++) targets[i] = gate->targets[i] + how.shift;
    const condition when = controls_of(gate, how);
    queue_matrix(q, &(wide_gate){matrix_of(gate), targets, count, when.mask, when.value,
                                 .diagonal = gate->kind == RITZ_GATE_DIAGONAL, .transposed = how.inverted,
                                 .conjugated = how.conjugated ^ how.inverted});
}

/* exp(-i by string / 2), where the condition holds. */
typedef struct rotation {
    ritz_pauli string;
    condition when;
    angle by;
} rotation;

static angle scaled(angle a, double factor)
{
    return (angle){factor * a.value, factor * a.factor, a.parameter};
}

static int y_count(ritz_pauli p)
{
    return count_bits(p.x & p.z);
}

static void queue_short_rotation(ritz_qubits *q, rotation r)
{
    angle half = scaled(r.by, r.string.x ? 0.5 : -0.5);
    if (half.factor != 0 && q->state.cols == 1)
        half = (angle){.value = half.value + half.factor * q->parameters[half.parameter]};
    const number turn = CMPLX(cos(half.value), sin(half.value));
    enqueue(q, &(operation){r.string.x ? TURN : PHASE, r.string.x, r.string.z, r.when, &turn, half});
}

/* With psi and lambda told apart by the highest qubit, dE/d angle = Im <lambda|P|psi> = -<Y P> / 2. */
static void queue_slope(ritz_qubits *q, rotation r)
{
    const uint64_t top = bit(q->qubits - 1);
    enqueue(q, &(operation){SLOPE, r.string.x | top, r.string.z | top, r.when, .bound = scaled(r.by, -1)});
}

/* A string with more flips than a hand can hold loses the others between CNOTs from its first. */
static void queue_rotation(ritz_qubits *q, rotation r, manner how)
{
    const bool has_slope = how.inverted && r.by.factor != 0;
    const uint64_t first = r.string.x & -r.string.x, kept = deposit(low_bits(MOST_MIXED - has_slope), r.string.x);
    const uint64_t lost = r.string.x ^ kept;
    const ritz_pauli shorter = {kept, r.string.z ^ (parity_of(r.string.z & lost) ? first : 0)};
    if ((y_count(r.string) - y_count(shorter)) & 2) r.by = scaled(r.by, -1);
    if (how.conjugated && y_count(r.string) % 2 == 0) r.by = scaled(r.by, -1);
    r.string = shorter;

    FOR_BITS(j, lost) enqueue(q, &(operation){FLIP, .targets = bit((int)j), .when = {first, first}});
    if (has_slope) queue_slope(q, r);
    if (how.inverted) r.by = scaled(r.by, -1);
    queue_short_rotation(q, r);
    FOR_BITS(j, lost) enqueue(q, &(operation){FLIP, .targets = bit((int)j), .when = {first, first}});
}

/* The rotation by the gate's angle i. A phase is one by the identity, with its target for a further control. */
static rotation rotation_of(const ritz_gate *gate, int i, manner how)
{
    const int count = target_count(gate);
    const uint64_t a = count > 0 ? target_bit(gate, 0, how) : 0, b = count > 1 ? target_bit(gate, 1, how) : 0;
    rotation r = {.when = controls_of(gate, how), .by = {gate->angles[i], gate->factors[i], gate->parameters[i]}};
    switch (gate->kind == RITZ_GATE_U && i == 0 ? RITZ_GATE_RY : gate->kind) {
    case RITZ_GATE_RX:
    case RITZ_GATE_RXX: r.string.x = a | b; break;
    case RITZ_GATE_RY:
    case RITZ_GATE_RYY: r.string.x = r.string.z = a | b; break;
    case RITZ_GATE_RZ:
    case RITZ_GATE_RZZ: r.string.z = a | b; break;
    case RITZ_GATE_RZX: r.string = (ritz_pauli){b, a}; break;
    case RITZ_GATE_ROTATION: r.string = (ritz_pauli){gate->pauli.x << how.shift, gate->pauli.z << how.shift}; break;
    default: r.when = (condition){r.when.mask | a, r.when.value | a}; r.by = scaled(r.by, -2);
    }
    return r;
}

static void queue_unitary(ritz_qubits *q, const ritz_gate *gate, manner how)
{
    if (gate->kind == RITZ_GATE_X || gate->kind == RITZ_GATE_SWAP) {
        const uint64_t targets = target_bit(gate, 0, how) | target_bit(gate, gate->kind == RITZ_GATE_SWAP, how);
        enqueue(q, &(operation){FLIP, .targets = targets, .when = controls_of(gate, how)});
    } else if (gate->kind == RITZ_GATE_U) {
        const int order[] = {how.inverted ? 1 : 2, 0, how.inverted ? 2 : 1};
        for (int k = 0; k < 3; k++) queue_rotation(q, rotation_of(gate, order[k], how), how);
    } else if (angle_count(gate)) {
        queue_rotation(q, rotation_of(gate, 0, how), how);
    } else if (gate->kind != RITZ_GATE_I) {
        queue_as_matrix(q, gate, how);
    }
}

void queue_gate(ritz_qubits *q, const ritz_gate *gate)
{
    if (is_channel(gate)) {
        if (REQUIRE(q->ctx, q->density, "%s needs a density matrix, but the register is a state vector",
                    gate_name(gate)))
            queue_channel(q, gate);
        return;
    }
    queue_unitary(q, gate, (manner){0});
    if (q->density) queue_unitary(q, gate, (manner){.shift = q->qubits, .conjugated = true});
}

void queue_way_back(ritz_qubits *q, const ritz_gate *gate)
{
    queue_unitary(q, gate, (manner){.inverted = true});
}

/* One register's angles are known on the host, where its gates can then be fused. */
void bind_parameters(ritz_qubits *q, const double *parameters, int count)
{
    const bool on_device = count && q->state.cols > 1;
    q->parameters = on_device ? device_copy(q->ctx, parameters, q->state.cols, count * sizeof *parameters) : parameters;
    q->parameter_count = count;
}

void unbind_parameters(ritz_qubits *q)
{
    if (q->parameter_count && q->state.cols > 1) run_queue_regardless(q);
    q->parameters = NULL;
    q->parameter_count = 0;
}

ritz_status ritz_qubits_apply(ritz_qubits *q, const ritz_gate *gate)
{
    if (!q) return RITZ_INVALID_ARGUMENT;
    ritz_context *ctx = q->ctx;
    begin_call(ctx, "qubits_apply");
    if (check_gate(ctx, gate, q->qubits) && host_may_act(ctx)) {
        for (int i = 0; i < angle_count(gate); i++)
            (void)REQUIRE(ctx, gate->factors[i] == 0, "%s has a parameter, which only a circuit can fill in",
                          gate_name(gate));
        if (!failed(ctx)) queue_gate(q, gate);
    }
    return end_queued(q);
}

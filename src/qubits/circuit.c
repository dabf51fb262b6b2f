/* Building a circuit, and reading its steps back. */
#include "qubits/circuit.h"

#include <limits.h>

ritz_circuit *new_circuit(ritz_context *ctx, int qubits, int bits)
{
    ritz_circuit *c = pool_keep(ctx, pool_take(ctx, HOST_MEMORY, 1, sizeof *c));
    if (!c) return NULL;
    *c = (ritz_circuit){.ctx = ctx, .info = {.qubits = qubits, .bits = bits}, .open = -1, .declared = qubits};
    for (int j = 0; j < MOST_BITS; j++) c->labels[j] = j;
    return c;
}

ritz_status ritz_circuit_create(ritz_context *ctx, int qubits, int bits, ritz_circuit **circuit)
{
    if (circuit) *circuit = NULL;
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    begin_call(ctx, "circuit_create");
    if (REQUIRE(ctx, circuit, "the place for the circuit is NULL") &&
        REQUIRE(ctx, qubits >= 1 && qubits <= MOST_BITS, "qubits is %d, but must be from 1 to %d", qubits, MOST_BITS) &&
        REQUIRE(ctx, bits >= 0 && bits <= MOST_CLASSICAL_BITS, "bits is %d, but must be from 0 to %d", bits,
                MOST_CLASSICAL_BITS))
        *circuit = new_circuit(ctx, qubits, bits);
    return end_call(ctx);
}

void ritz_circuit_destroy(ritz_circuit *circuit)
{
    if (!circuit) return;
    void *const pieces[] = {circuit->steps.at,       circuit->dependences.at, circuit->wholes.at,
                            circuit->entries.at,     circuit->nodes.at,       circuit->names.at,
                            circuit->name_starts.at, circuit->formulas.at,    circuit};
    ritz_context *ctx = circuit->ctx;
    for (size_t i = 0; i < sizeof pieces / sizeof *pieces; i++) pool_give(ctx, pieces[i]);
}

ritz_circuit_info ritz_circuit_describe(const ritz_circuit *circuit)
{
    if (!circuit) return (ritz_circuit_info){0};
    ritz_circuit_info info = circuit->info;
    info.used_qubits = count_bits(circuit->used);
    return info;
}

const char *ritz_circuit_parameter_name(const ritz_circuit *circuit, int parameter)
{
    if (!circuit || parameter < 0 || parameter >= circuit->name_starts.count) return NULL;
    return circuit->names.at + circuit->name_starts.at[parameter];
}

/* Gates */

/* For a list that has the room. */
static void add_step(ritz_circuit *c, step s, uint64_t changed_qubits)
{
    s.line = c->line;
    c->steps.at[c->steps.count++] = s;
    c->used |= changed_qubits;
    FOR_BITS(j, changed_qubits) c->quiet[j] = c->steps.count;
}

static int parameters_of(const ritz_gate *gate)
{
    int count = 0;
    for (int i = 0; i < angle_count(gate); i++)
        if (gate->factors[i] != 0) count = max64(count, gate->parameters[i] + 1);
    return count;
}

static step whole_step(ritz_circuit *c, const ritz_gate *gate)
{
    const int64_t entries = matrix_entries(gate);
    if (!RESERVE(c->ctx, c->wholes, 1) || !RESERVE(c->ctx, c->entries, entries)) return (step){0};
    const step s = {.action = STEP_WHOLE_GATE, .whole = c->wholes.count, .matrix = entries ? c->entries.count : -1};
    if (entries) memcpy(c->entries.at + s.matrix, gate->matrix, entries * sizeof *gate->matrix);
    c->entries.count += entries;
    c->wholes.at[c->wholes.count++] = *gate;
    return s;
}

static step short_step(ritz_circuit *c, const ritz_gate *gate)
{
    step s = {.action = STEP_GATE, .controls = gate->controls, .zero_controls = gate->zero_controls, .dependence = -1};
    s.kind = gate->kind;
    for (int i = 0; i < target_count(gate); i++) s.targets[i] = gate->targets[i];
    bool varies = false;
    for (int i = 0; i < angle_count(gate); i++) {
        s.angles[i] = gate->angles[i];
        varies |= gate->factors[i] != 0;
    }
    if (!varies) return s;

    dependence d;
    memcpy(d.factors, gate->factors, sizeof d.factors);
    memcpy(d.parameters, gate->parameters, sizeof d.parameters);
    s.dependence = c->dependences.count;
    PUSH(c->ctx, c->dependences, d);
    return s;
}

void add_gate(ritz_circuit *circuit, const ritz_gate *gate)
{
    if (!RESERVE(circuit->ctx, circuit->steps, 1)) return;
    const step s = gate->kind <= RITZ_GATE_PHASE ? short_step(circuit, gate) : whole_step(circuit, gate);
    if (failed(circuit->ctx)) return;
    add_step(circuit, s, qubits_of(gate));
    circuit->info.parameters = max64(circuit->info.parameters, parameters_of(gate));
    ++*(is_channel(gate) ? &circuit->info.channels : &circuit->info.gates);
}

ritz_gate gate_of(const ritz_circuit *circuit, int64_t i)
{
    const step *s = &circuit->steps.at[i];
    if (s->action == STEP_WHOLE_GATE) {
        ritz_gate gate = circuit->wholes.at[s->whole];
        gate.matrix = s->matrix < 0 ? NULL : circuit->entries.at + s->matrix;
        return gate;
    }
    ritz_gate gate = {.kind = s->kind, .targets = {s->targets[0], s->targets[1]}};
    if (s->action != STEP_GATE) return gate;
    gate.controls = s->controls;
    gate.zero_controls = s->zero_controls;
    memcpy(gate.angles, s->angles, sizeof gate.angles);
    if (s->dependence >= 0) {
        const dependence *d = &circuit->dependences.at[s->dependence];
        memcpy(gate.factors, d->factors, sizeof gate.factors);
        for (int k = 0; k < 3; k++) gate.parameters[k] = extended_place(circuit, d->parameters[k]);
    }
    return gate;
}

static bool check_parameter_numbers(ritz_context *ctx, const ritz_gate *gate)
{
    for (int i = 0; i < angle_count(gate); i++)
        (void)REQUIRE(ctx, gate->factors[i] == 0 || (gate->parameters[i] >= 0 && gate->parameters[i] < INT_MAX / 2),
                      "%s: %d is not the number of a parameter", gate_name(gate), gate->parameters[i]);
    return !failed(ctx);
}

ritz_status ritz_circuit_append(ritz_circuit *circuit, const ritz_gate *gate)
{
    if (!circuit) return RITZ_INVALID_ARGUMENT;
    ritz_context *ctx = circuit->ctx;
    begin_call(ctx, "circuit_append");
    if (REQUIRE(ctx, gate, "the gate is NULL") && check_gate(ctx, gate, circuit->info.qubits) &&
        check_parameter_numbers(ctx, gate))
        add_gate(circuit, gate);
    return end_call(ctx);
}

/* Measurements and resets */

static bool check_index(ritz_context *ctx, const char *noun, int index, int count)
{
    return REQUIRE(ctx, index >= 0 && index < count, "%s %d is out of range: the circuit has %d", noun, index, count);
}

void add_measurement(ritz_circuit *circuit, int qubit, int classical_bit)
{
    if (!RESERVE(circuit->ctx, circuit->steps, 1)) return;
    const bool conditional = circuit->open >= 0;
    add_step(circuit, (step){STEP_MEASURE, .targets = {qubit}, .bit = classical_bit, .conditional = conditional}, 0);
    circuit->used |= bit(qubit);
    circuit->info.measurements++;
}

ritz_status ritz_circuit_measure(ritz_circuit *circuit, int qubit, int bit)
{
    if (!circuit) return RITZ_INVALID_ARGUMENT;
    ritz_context *ctx = circuit->ctx;
    begin_call(ctx, "circuit_measure");
    if (check_index(ctx, "qubit", qubit, circuit->info.qubits) && check_index(ctx, "bit", bit, circuit->info.bits))
        add_measurement(circuit, qubit, bit);
    return end_call(ctx);
}

void add_reset(ritz_circuit *circuit, int qubit)
{
    if (!RESERVE(circuit->ctx, circuit->steps, 1)) return;
    add_step(circuit, (step){STEP_RESET, .targets = {qubit}}, bit(qubit));
    circuit->info.resets++;
}

ritz_status ritz_circuit_reset(ritz_circuit *circuit, int qubit)
{
    if (!circuit) return RITZ_INVALID_ARGUMENT;
    begin_call(circuit->ctx, "circuit_reset");
    if (check_index(circuit->ctx, "qubit", qubit, circuit->info.qubits)) add_reset(circuit, qubit);
    return end_call(circuit->ctx);
}

/* Conditions */

static logic_signal add_node(ritz_circuit *c, logic_node node)
{
    if (REQUIRE(c->ctx, c->nodes.count < INT_MAX / 2, "the conditions are too long")) PUSH(c->ctx, c->nodes, node);
    return failed(c->ctx) ? 0 : 2 * (int)c->nodes.count;
}

logic_signal signal_of_bit(ritz_circuit *circuit, int classical_bit)
{
    return add_node(circuit, (logic_node){0, classical_bit});
}

logic_signal signal_of_both(ritz_circuit *circuit, logic_signal a, logic_signal b)
{
    if (a == 0 || b == 0) return 0;
    if (a == 1 || b == 1) return a == 1 ? b : a;
    return add_node(circuit, (logic_node){a, b});
}

static int value_of(logic_signal signal, const uint8_t *values)
{
    const int value = signal < 2 ? 0 : values[signal / 2 - 1];
    return value < HELD ? value ^ (signal & 1) : value;
}

int truth_of(const ritz_circuit *circuit, const step *s, const uint8_t *bits, uint64_t ones, uint64_t zeros,
             uint8_t *values)
{
    for (int i = s->first_node; i < s->condition / 2; i++) {
        const logic_node node = circuit->nodes.at[i];
        if (node.a) {
            const int a = value_of(node.a, values), b = value_of(node.b, values);
            values[i] = a == 1 || b == 0 ? b : a;
        } else {
            const uint64_t holder = bits[node.b] < HELD ? 0 : bit(bits[node.b] - HELD);
            values[i] = holder & ones ? 1 : holder & zeros ? 0 : bits[node.b];
        }
    }
    return value_of(s->condition, values);
}

void add_if(ritz_circuit *circuit, int first_node, logic_signal test)
{
    if (!RESERVE(circuit->ctx, circuit->steps, 1)) return;
    add_step(circuit, (step){STEP_IF, .enclosing = circuit->open, .first_node = first_node, .condition = test}, 0);
    circuit->open = circuit->steps.count - 1;
    circuit->info.conditions++;
}

void add_end(ritz_circuit *circuit)
{
    if (failed(circuit->ctx)) return;
    step *s = &circuit->steps.at[circuit->open];
    s->skip = circuit->unconditional = circuit->steps.count;
    circuit->open = s->enclosing;
}

void add_else(ritz_circuit *circuit)
{
    if (!RESERVE(circuit->ctx, circuit->steps, 1)) return;
    add_step(circuit, (step){STEP_ELSE, .enclosing = circuit->steps.at[circuit->open].enclosing}, 0);
    add_end(circuit);
    circuit->open = circuit->steps.count - 1;
}

ritz_status ritz_circuit_if(ritz_circuit *circuit, int count, const int *bits, const uint8_t *values)
{
    if (!circuit) return RITZ_INVALID_ARGUMENT;
    ritz_context *ctx = circuit->ctx;
    begin_call(ctx, "circuit_if");
    const int first_node = circuit->nodes.count;
    logic_signal all = 1;
    if (!REQUIRE(ctx, count > 0 && bits && values, "a condition needs at least one bit and its value"))
        return end_call(ctx);
    for (int i = 0; i < count && !failed(ctx); i++)
        if (check_index(ctx, "bit", bits[i], circuit->info.bits) &&
            REQUIRE(ctx, values[i] <= 1, "the value for bit %d is %d, but must be 0 or 1", bits[i], values[i]))
            all = signal_of_both(circuit, all, signal_of_bit(circuit, bits[i]) ^ (values[i] == 0));
    add_if(circuit, first_node, all);
    return end_call(ctx);
}

ritz_status ritz_circuit_else(ritz_circuit *circuit)
{
    if (!circuit) return RITZ_INVALID_ARGUMENT;
    ritz_context *ctx = circuit->ctx;
    begin_call(ctx, "circuit_else");
    if (REQUIRE(ctx, circuit->open >= 0, "no condition is open") &&
        REQUIRE(ctx, circuit->steps.at[circuit->open].action == STEP_IF, "the open condition has its else already"))
        add_else(circuit);
    return end_call(ctx);
}

ritz_status ritz_circuit_end(ritz_circuit *circuit)
{
    if (!circuit) return RITZ_INVALID_ARGUMENT;
    begin_call(circuit->ctx, "circuit_end");
    if (REQUIRE(circuit->ctx, circuit->open >= 0, "no condition is open")) add_end(circuit);
    return end_call(circuit->ctx);
}

/* Renumbering */

static uint64_t moved_to(const int *places, uint64_t qubits)
{
    uint64_t moved = 0;
    FOR_BITS(j, qubits) moved |= bit(places[j]);
    return moved;
}

void renumber_qubits(ritz_circuit *circuit, const int *places)
{
    for (int64_t i = 0; i < circuit->steps.count; i++) {
        step *s = &circuit->steps.at[i];
        for (int t = 0; t < 2; t++) s->targets[t] = places[s->targets[t]];
        if (s->action != STEP_GATE) continue;
        s->controls = moved_to(places, s->controls);
        s->zero_controls = moved_to(places, s->zero_controls);
    }
    for (int64_t i = 0; i < circuit->wholes.count; i++) {
        ritz_gate *gate = &circuit->wholes.at[i];
        for (int t = 0; t < target_count(gate); t++) gate->targets[t] = places[gate->targets[t]];
        gate->controls = moved_to(places, gate->controls);
        gate->zero_controls = moved_to(places, gate->zero_controls);
    }
    int64_t quiet[MOST_BITS] = {0};
    FOR_BITS(j, circuit->used) quiet[places[j]] = circuit->quiet[j];
    memcpy(circuit->quiet, quiet, sizeof quiet);
    circuit->used = moved_to(places, circuit->used);
}

/* One run of a circuit on a register, with measurements drawn at random. */
#include "qubits/circuit.h"

#include <math.h>

static bool is_final_measurement(const ritz_circuit *c, int64_t i)
{
    const step *s = &c->steps.at[i];
    return s->action == STEP_MEASURE && i >= c->quiet[s->targets[0]] && i >= c->unconditional;
}

/* What keeps a step from being undone, or NULL. */
static const char *obstacle_at(const ritz_circuit *c, int64_t i)
{
    const step *s = &c->steps.at[i];
    switch (s->action) {
    case STEP_GATE: return NULL;
    case STEP_WHOLE_GATE: return is_channel(&c->wholes.at[s->whole]) ? "a channel" : NULL;
    case STEP_MEASURE: return is_final_measurement(c, i) ? NULL : "a measurement that is not final";
    case STEP_RESET: return "a reset";
    default: return "a condition";
    }
}

int64_t count_unitary_gates(ritz_context *ctx, const ritz_circuit *circuit)
{
    int64_t count = 0;
    for (int64_t i = 0; i < circuit->steps.count; i++) {
        const step *s = &circuit->steps.at[i];
        const char *obstacle = obstacle_at(circuit, i);
        if (!REQUIRE(ctx, !obstacle, "the circuit must be unitary, but %s %" PRId64 " has %s",
                     s->line ? "line" : "step", s->line ? s->line : i, obstacle))
            return 0;
        if (s->action != STEP_MEASURE) count = i + 1;
    }
    return count;
}

bool check_parameters(ritz_context *ctx, const ritz_circuit *circuit, const double *parameters, int64_t sets)
{
    const int count = circuit->info.parameters;
    if (!REQUIRE(ctx, parameters || count == 0, "the circuit has %d parameters, but no values were given", count))
        return false;
    for (int64_t i = 0; i < sets * count && !failed(ctx); i++)
        if (!isfinite(parameters[i]))
            fail(ctx, RITZ_NOT_FINITE, "parameter %" PRId64 " of set %" PRId64 " is not finite", i % count, i / count);
    return !failed(ctx);
}

bool check_complete(ritz_context *ctx, const ritz_circuit *circuit)
{
    return REQUIRE(ctx, circuit, "the circuit is NULL") &&
           REQUIRE(ctx, circuit->open < 0, "a condition of the circuit has no end");
}

bool check_run(const ritz_circuit *circuit, const double *parameters, const ritz_qubits *q)
{
    ritz_context *ctx = q->ctx;
    return check_complete(ctx, circuit) &&
           REQUIRE(ctx, circuit->info.qubits <= q->qubits, "the circuit has %d qubits, but the register has %d",
                   circuit->info.qubits, q->qubits) &&
           REQUIRE(ctx, q->density || !circuit->info.channels, "the circuit's channels need a density matrix") &&
           REQUIRE(ctx, q->state.cols == 1 || !circuit->info.conditions,
                   "a circuit with conditions cannot run on a batch") &&
           check_parameters(ctx, circuit, parameters, q->state.cols);
}

typedef struct run {
    const ritz_circuit *circuit;
    ritz_qubits *q;
    bool without_final;
    uint8_t *bits, *values;
    uint64_t *outcomes;
} run;

static bool is_measured(const run *r, int64_t i)
{
    return r->circuit->steps.at[i].action == STEP_MEASURE && !(r->without_final && is_final_measurement(r->circuit, i));
}

/* Measurements in a row share their passes over the state. Returns the next step. */
static int64_t measure_from(const run *r, int64_t first)
{
    const ritz_circuit *c = r->circuit;
    const step *steps = c->steps.at;
    uint64_t qubits = 0;
    int64_t end = first;
    do qubits |= bit(steps[end++].targets[0]);
    while (end < c->steps.count && is_measured(r, end));

    if (!adopt(r->q->ctx, ritz_qubits_measure(r->q, qubits, r->outcomes))) return end;
    for (int64_t member = 0; member < r->q->state.cols; member++)
        for (const step *s = steps + first; s < steps + end; s++)
            r->bits[member * c->info.bits + s->bit] = (r->outcomes[member] & bit(s->targets[0])) != 0;
    return end;
}

/* Returns the next step. */
static int64_t take_step(const run *r, int64_t i)
{
    const step *s = &r->circuit->steps.at[i];
    switch (s->action) {
    case STEP_IF: return truth_of(r->circuit, s, r->bits, 0, 0, r->values) ? i + 1 : s->skip;
    case STEP_ELSE: return s->skip;
    case STEP_MEASURE: return is_measured(r, i) ? measure_from(r, i) : i + 1;
    case STEP_RESET: adopt(r->q->ctx, ritz_qubits_reset(r->q, bit(s->targets[0]))); return i + 1;
    default: {
        const ritz_gate gate = gate_of(r->circuit, i);
        queue_gate(r->q, &gate);
        return i + 1;
    }
    }
}

static void run_steps(run r, const double *parameters)
{
    ritz_context *ctx = r.q->ctx;
    const ritz_circuit *c = r.circuit;
    const int64_t batch = r.q->state.cols;
    if (!r.bits) r.bits = pool_take(ctx, HOST_MEMORY, batch, c->info.bits);
    r.outcomes = pool_take(ctx, HOST_MEMORY, batch, sizeof *r.outcomes);
    r.values = pool_take(ctx, HOST_MEMORY, c->nodes.count, 1);
    parameters = extend_parameters(ctx, c, parameters, batch);
    if (failed(ctx)) return;
    memset(r.bits, 0, batch * c->info.bits);

    if (c->info.parameters) bind_parameters(r.q, parameters, extended_count(c));
    for (int64_t i = 0; i < c->steps.count && !failed(ctx);) i = take_step(&r, i);
    if (c->info.parameters) unbind_parameters(r.q);
}

static ritz_status run_call(const char *name, run r, const double *parameters)
{
    if (!r.q) return RITZ_INVALID_ARGUMENT;
    begin_call(r.q->ctx, name);
    if (check_run(r.circuit, parameters, r.q)) run_steps(r, parameters);
    return end_queued(r.q);
}

ritz_status ritz_circuit_run(const ritz_circuit *circuit, const double *parameters, ritz_qubits *q, uint8_t *bits)
{
    return run_call("circuit_run", (run){circuit, q, .bits = bits}, parameters);
}

ritz_status ritz_circuit_prepare(const ritz_circuit *circuit, const double *parameters, ritz_qubits *q)
{
    return run_call("circuit_prepare", (run){circuit, q, .without_final = true}, parameters);
}

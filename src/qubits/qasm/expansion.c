/* From the call of a gate, through its modifiers and definitions, to native gates. */
#include "linalg/schur.h"
#include "qubits/qasm/reader.h"

#include <math.h>

enum { MOST_ROOT_QUBITS = 6 };

/* A call, with what its first modifiers and the calls around it have asked for. */
typedef struct use {
    const gate_call *call;
    int64_t modifier, values, wires; /* the next of each */
    int qubits;                      /* that are left */
    uint64_t controls, zero_controls;
    double power; /* a whole number */
    bool is_modified;
} use;

static void expand(reader *r, use u);

static use use_of(const gate_call *c, int64_t values, int64_t wires)
{
    return (use){c, c->modifiers.first, values, wires, c->qubits, .power = 1};
}

static const definition *definition_of(const reader *r, use u)
{
    return &r->definitions.at[u.call->gate];
}

/* Native gates */

static ritz_gate_kind inverse_kind(ritz_gate_kind kind)
{
    switch (kind) {
    case RITZ_GATE_S:
    case RITZ_GATE_T:
    case RITZ_GATE_SX: return kind + 1;
    case RITZ_GATE_SDG:
    case RITZ_GATE_TDG:
    case RITZ_GATE_SXDG: return kind - 1;
    default: return kind;
    }
}

/* An angle takes a whole power as a factor; U(theta, phi, lambda) has the inverse U(-theta, -lambda, -phi). */
static void set_angles(reader *r, use u, const definition *d, ritz_gate *gate)
{
    const double factor = d->angles == 1 ? u.power : copysign(1, u.power);
    for (int i = 0; i < d->angles; i++) {
        const angle a = r->values.at[u.values + (factor < 0 && i > 0 ? 3 - i : i)];
        gate->angles[i] = factor * a.value;
        gate->factors[i] = factor * a.factor;
        gate->parameters[i] = a.parameter;
        (void)INSIST(r, isfinite(gate->angles[i]) && isfinite(gate->factors[i]), "an angle of gate %s is not finite",
                     quoted(r, d->name).text);
    }
}

static void add_native(reader *r, use u, const definition *d)
{
    ritz_gate gate = {.kind = u.power < 0 ? inverse_kind(d->native) : d->native};
    const int *wires = r->wires.at + u.wires;
    gate.controls = u.controls;
    gate.zero_controls = u.zero_controls;
    for (int i = 0; i < d->controls; i++) gate.controls |= bit(wires[i]);
    for (int i = d->controls; i < d->qubits; i++) gate.targets[i - d->controls] = wires[i];
    set_angles(r, u, d, &gate);

    const double copies = d->angles == 1 ? 1 : fabs(u.power) * (u.power < 0 && d->native == RITZ_GATE_ISWAP ? 3 : 1);
    if (!can_afford(r, copies - 1, d->name) || !spend(r, (int64_t)copies - 1)) return;
    for (int64_t i = 0; i < (int64_t)copies; i++) add_gate(r->circuit, &gate);
}

/* Definitions */

static void expand_inner_call(reader *r, use outer, const gate_call *c, double power)
{
    use u = use_of(c, r->values.count, r->wires.count);
    u.controls = outer.controls;
    u.zero_controls = outer.zero_controls;
    u.is_modified = outer.is_modified;
    u.power = power;
    evaluate(r, c->terms, outer.values);
    if (!RESERVE(r->ctx, r->wires, c->qubits)) return;
    for (int i = 0; i < c->qubits; i++)
        r->wires.at[r->wires.count++] = r->wires.at[outer.wires + r->arguments.at[c->first_argument + i]];
    expand(r, u);
    r->values.count = u.values;
    r->wires.count = u.wires;
}

static void expand_definition(reader *r, use u, const definition *d)
{
    const int64_t count = d->calls.end - d->calls.first;
    if (count == 1) expand_inner_call(r, u, &r->calls.at[d->calls.first], u.power);
    if (count <= 1 || !can_afford(r, fabs(u.power) * d->work, d->name)) return;
    for (int64_t turn = 0; turn < (int64_t)fabs(u.power); turn++)
        for (int64_t i = 0; i < count && !failed(r->ctx); i++)
            expand_inner_call(r, u, &r->calls.at[u.power > 0 ? d->calls.first + i : d->calls.end - 1 - i],
                              copysign(1, u.power));
}

/* Powers that are not whole */

/* The gate alone, on the first qubits of a circuit that has as many again. */
static ritz_circuit *circuit_of(reader *r, use u, int qubits)
{
    ritz_circuit *whole = r->circuit, *alone = new_circuit(r->ctx, 2 * qubits, 0);
    if (!alone) return NULL;
    u.controls = u.zero_controls = 0;
    u.power = 1;
    u.wires = r->wires.count;
    for (int j = 0; j < u.qubits; j++) PUSH(r->ctx, r->wires, j);
    r->circuit = alone;
    expand(r, u);
    r->circuit = whole;
    r->wires.count = u.wires;
    return alone;
}

/* The identity matrix, seen as a state of twice the qubits, is turned into the gate's. */
static ritz_block matrix_of(reader *r, use u, int qubits)
{
    ritz_context *ctx = r->ctx;
    const int64_t order = bit(qubits);
    const ritz_block m = take_small(ctx, RITZ_C128, order, order);
    ritz_circuit *alone = circuit_of(r, u, qubits);
    ritz_qubits *q = NULL;
    if (INSIST(r, !alone->dependences.count, "a power of gate %s must be whole, since its angles depend on inputs",
               quoted(r, definition_of(r, u)->name).text) &&
        spend(r, (alone->steps.count + 16 * order) * (1 + order * order / 64)) &&
        adopt(ctx, ritz_qubits_create(ctx, 2 * qubits, NULL, &q))) {
        for (int64_t i = 0; i < order; i++) set_entry(m, i, i, 1);
        (void)(adopt(ctx, ritz_qubits_write(q, 0, 0, order * order, m.data)) &&
               adopt(ctx, ritz_circuit_run(alone, NULL, q, NULL)) &&
               adopt(ctx, ritz_qubits_read(q, 0, 0, order * order, m.data)));
    }
    ritz_qubits_destroy(q);
    ritz_circuit_destroy(alone);
    return m;
}

/* The principal power of a unitary matrix, whose Schur form is diagonal; by rows. Destroys m. */
static number *raised(ritz_context *ctx, ritz_block m, double exponent)
{
    const ritz_block z = take_small(ctx, RITZ_C128, m.rows, m.rows), power = take_small(ctx, RITZ_C128, m.rows, m.rows);
    if (!failed(ctx)) schur_decompose(ctx, m, z);
    for (int64_t k = 0; k < m.rows && !failed(ctx); k++) {
        const double turn = carg(entry(m, k, k));
        const number value = cexp(I * exponent * (turn < 1e-10 - M_PI ? turn + 2 * M_PI : turn)); /* -1 is at pi */
        for (int64_t i = 0; i < m.rows; i++)
            for (int64_t j = 0; j < m.rows; j++)
                set_entry(power, j, i, entry(power, j, i) + entry(z, i, k) * value * conj(entry(z, j, k)));
    }
    return power.data;
}

static void add_root(reader *r, use u, double exponent)
{
    if (!INSIST(r, u.qubits <= MOST_ROOT_QUBITS, "a power of gate %s must be whole, since it has more than %d qubits",
                quoted(r, definition_of(r, u)->name).text, MOST_ROOT_QUBITS) ||
        !INSIST(r, fabs(exponent) < 0x1p53, "an exponent is too large"))
        return;
    const pool_mark scope = pool_open_scope(r->ctx);
    const number *m = raised(r->ctx, matrix_of(r, u, max64(u.qubits, 1)), exponent);
    if (!failed(r->ctx)) {
        ritz_gate gate = {RITZ_GATE_PHASE, .controls = u.controls, .zero_controls = u.zero_controls,
                          .angles = {carg(m[0])}};
        if (u.qubits) gate.kind = RITZ_GATE_MATRIX, gate.count = u.qubits, gate.matrix = (const ritz_complex *)m;
        for (int i = 0; i < u.qubits; i++) gate.targets[i] = r->wires.at[u.wires + i];
        add_gate(r->circuit, &gate);
    }
    pool_close_scope(r->ctx, scope);
}

/* Calls */

/* Controls commute with powers, and (A^a)^n = A^(a n) for a whole n. False if nothing is left to do. */
static bool take_modifiers(reader *r, use *u)
{
    while (u->modifier < u->call->modifiers.end) {
        const modifier kind = r->modifiers.at[u->modifier++];
        u->is_modified = true;
        if (kind == CONTROL || kind == ZERO_CONTROL) {
            *(kind == CONTROL ? &u->controls : &u->zero_controls) |= bit(r->wires.at[u->wires++]);
            u->qubits--;
            continue;
        }
        const angle exponent = kind == INVERSE ? (angle){.value = -1} : r->values.at[u->values++];
        if (!INSIST(r, exponent.factor == 0, "an exponent that depends on an input is not supported")) return false;
        u->power *= exponent.value;
        if (u->power != rint(u->power)) return add_root(r, *u, u->power), false;
    }
    return u->power != 0;
}

static void expand(reader *r, use u)
{
    const gate_call *c = u.call;
    const int64_t length = c->terms.end - c->terms.first + c->modifiers.end - u.modifier + c->qubits;
    if (!spend(r, 1 + length / 16) || !descend(r)) return;
    if (c->gate == A_RESET) {
        if (INSIST(r, !u.is_modified, "a gate that holds a reset cannot take modifiers"))
            add_reset(r->circuit, r->wires.at[u.wires]);
    } else if (take_modifiers(r, &u)) {
        const definition *d = definition_of(r, u);
        if (INSIST(r, d->kind != OPAQUE, "gate %s is opaque, so it cannot be simulated", quoted(r, d->name).text))
            (d->kind == NATIVE ? add_native : expand_definition)(r, u, d);
    }
    ascend(r);
}

void expand_call(reader *r, const gate_call *c)
{
    r->circuit->line = r->at.line;
    expand(r, use_of(c, 0, 0));
}

/* The syntax of gates: definitions, and calls inside them and outside. */
#include "qubits/qasm/reader.h"

#include <strings.h>

/* Calls */

static void read_controls(reader *r, gate_call *c, modifier kind)
{
    int64_t count = 1;
    if (accept(r, '(')) {
        count = read_integer(r, "the number of controls");
        expect(r, ')', "')'");
    }
    if (!INSIST(r, count >= 1 && c->qubits + count <= MOST_BITS, "a gate takes from 1 to %d controls", MOST_BITS))
        return;
    c->qubits += count;
    while (count-- > 0) PUSH(r->ctx, r->modifiers, kind);
}

/* A file may have a gate of its own by one of these names. */
static bool read_modifier(reader *r, gate_call *c, int n)
{
    const word w = r->names.at[n].text;
    if (r->names.at[n].gate && !sees(r, '@')) return false;
    if (spells(w, "ctrl") || spells(w, "negctrl")) {
        read_controls(r, c, spells(w, "ctrl") ? CONTROL : ZERO_CONTROL);
    } else if (spells(w, "inv")) {
        PUSH(r->ctx, r->modifiers, INVERSE);
    } else if (spells(w, "pow")) {
        expect(r, '(', "'('");
        compile_expression(r);
        expect(r, ')', "')'");
        PUSH(r->ctx, r->modifiers, EXPONENT);
    } else {
        return false;
    }
    return expect(r, '@', "'@'");
}

static bool refuse_unknown_gate(reader *r, int n)
{
    const word w = r->names.at[n].text;
    for (int64_t i = 0; i < r->definitions.count; i++) {
        const int other = r->definitions.at[i].name;
        const word known = r->names.at[other].text;
        if (known.length == w.length && strncasecmp_l(known.text, w.text, w.length, r->c_locale) == 0)
            return refuse(r, "gate %s is not defined, though %s is", quoted(r, n).text, quoted(r, other).text);
    }
    const definition *newest = &r->definitions.at[r->definitions.count - 1];
    if (newest->kind != UNFINISHED) return refuse(r, "gate %s is not defined", quoted(r, n).text);
    return refuse(r, "gate %s is not defined before %s, which calls it; definitions cannot recurse or look ahead",
                  quoted(r, n).text, quoted(r, newest->name).text);
}

/* Qiskit hands complex amplitudes and Pauli labels to definitions that have the numbers they need built in. */
static void skip_angle(reader *r)
{
    if (sees(r, ',')) refuse_token(r, "a number");
    for (int64_t open = 0; open || (!sees(r, ',') && !sees(r, ')'));) {
        if (sees(r, ';') || sees(r, STRAY) || sees(r, END_OF_TEXT)) break;
        const int kind = take(r).kind;
        open += (kind == '(') - (kind == ')');
    }
    PUSH(r->ctx, r->terms, (term){.kind = PUSH_VALUE});
}

static int compile_angles(reader *r, const definition *d)
{
    int count = 0;
    if (!accept(r, '(')) return 0;
    while (!sees(r, ')') && !failed(r->ctx)) {
        (d->ignores_angles ? skip_angle : compile_expression)(r);
        count++;
        if (!accept(r, ',')) break;
    }
    expect(r, ')', "',' or ')'");
    return count;
}

/* Up to its qubits. */
static gate_call read_call(reader *r)
{
    gate_call c = {.modifiers.first = r->modifiers.count, .terms.first = r->terms.count};
    int n;
    do n = expect_name(r, "a gate");
    while (read_modifier(r, &c, n));
    if (failed(r->ctx) || !(r->names.at[n].gate || refuse_unknown_gate(r, n))) return c;

    c.gate = r->names.at[n].gate - 1;
    const definition *d = &r->definitions.at[c.gate];
    const int angles = compile_angles(r, d);
    (void)INSIST(r, d->kind != UNFINISHED, "gate %s calls itself; definitions cannot recurse", quoted(r, n).text);
    (void)INSIST(r, angles == d->angles, "gate %s takes %d parameter%s, but is given %d", quoted(r, n).text, d->angles,
                 plural(d->angles), angles);
    c.qubits += d->qubits;
    c.modifiers.end = r->modifiers.count;
    c.terms.end = r->terms.count;
    return c;
}

static quotation name_of(const reader *r, const gate_call *c)
{
    return c->gate == A_RESET ? (quotation){"'reset'"} : quoted(r, r->definitions.at[c->gate].name);
}

static bool check_qubit_count(reader *r, const gate_call *c, int64_t given)
{
    return INSIST(r, given == c->qubits, "gate %s takes %d qubit%s%s, but is given %" PRId64, name_of(r, c).text,
                  c->qubits, plural(c->qubits), c->modifiers.end > c->modifiers.first ? " here" : "", given);
}

/* Definitions */

static int read_local_names(reader *r, meaning_kind kind, int closer)
{
    int count = 0;
    while (!sees(r, closer) && !failed(r->ctx)) {
        declare(r, expect_name(r, "a name"), (meaning){kind, .place = count++});
        if (!accept(r, ',')) break;
    }
    return count;
}

static definition read_signature(reader *r, int closer)
{
    definition d = {.name = expect_name(r, "the gate's name"), .kind = UNFINISHED};
    d.line = r->at.line;
    const int before = r->names.at[d.name].gate, line = before ? r->definitions.at[before - 1].line : 0;
    (void)INSIST(r, !line, "gate %s is defined already, on line %d", quoted(r, d.name).text, line);
    if (accept(r, '(')) {
        d.angles = read_local_names(r, GATE_PARAMETER, ')');
        expect(r, ')', "',' or ')'");
    }
    d.qubits = read_local_names(r, GATE_QUBIT, closer);
    (void)INSIST(r, d.qubits <= MOST_BITS, "gate %s has too many qubits: no memory holds the state of more than %d",
                 quoted(r, d.name).text, MOST_BITS);
    expect(r, closer, closer == '{' ? "',' or '{'" : "',' or ';'");
    return d;
}

static void add_definition(reader *r, definition d)
{
    PUSH(r->ctx, r->definitions, d);
    r->names.at[d.name].gate = r->definitions.count;
}

/* Returns how many there are. */
static int read_arguments(reader *r, const gate_call *c)
{
    uint64_t seen = 0;
    while (!sees(r, ';') && !failed(r->ctx)) {
        const int n = expect_name(r, "a qubit");
        const meaning m = r->names.at[n].means;
        if (m.kind != GATE_QUBIT)
            refuse(r, "%s is not one of the qubits of this definition", quoted(r, n).text);
        else if (INSIST(r, !c || !(seen & bit(m.place)), "qubit %s is repeated in gate %s", quoted(r, n).text,
                        name_of(r, c).text))
            seen |= bit(m.place);
        if (c) PUSH(r->ctx, r->arguments, m.place);
        if (!accept(r, ',')) break;
    }
    expect(r, ';', "',' or ';'");
    return count_bits(seen);
}

/* Returns the work of expanding it. */
static double read_inner_statement(reader *r)
{
    const name first = r->names.at[r->at.next.name];
    if (accept_word(r, "barrier")) return read_arguments(r, NULL), 0;
    const bool is_reset = accept_word(r, "reset");
    if (!is_reset && first.keyword && !first.gate && sees(r, NAME))
        refuse(r, "%s cannot stand in the definition of a gate", quoted(r, take(r).name).text);

    gate_call c = is_reset ? (gate_call){.gate = A_RESET, .qubits = 1} : read_call(r);
    c.first_argument = r->arguments.count;
    if (!check_qubit_count(r, &c, read_arguments(r, &c))) return 0;
    PUSH(r->ctx, r->calls, c);
    return 1 + (is_reset ? 0 : r->definitions.at[c.gate].work);
}

static bool uses_parameters(const reader *r, int64_t first_term)
{
    for (int64_t i = first_term; i < r->terms.count; i++)
        if (r->terms.at[i].kind == PUSH_PARAMETER) return true;
    return false;
}

void read_definition(reader *r)
{
    const int64_t scope = open_scope(r), first_term = r->terms.count;
    definition d = read_signature(r, '{');
    add_definition(r, d);
    d.calls.first = r->calls.count;
    while (!accept(r, '}') && (sees(r, NAME) || refuse_token(r, "a gate or '}'"))) d.work += read_inner_statement(r);
    d.calls.end = r->calls.count;
    d.kind = COMPOSITE;
    d.ignores_angles = !uses_parameters(r, first_term);
    if (!failed(r->ctx)) r->definitions.at[r->definitions.count - 1] = d;
    close_scope(r, scope);
}

/* One that the library has keeps its meaning. Qiskit declares its delays so, as delay, delay_1 and the like. */
void read_opaque(reader *r)
{
    const int64_t scope = open_scope(r);
    definition d = read_signature(r, ';');
    const word w = r->names.at[d.name].text;
    d.kind = d.qubits == 1 && spells((word){w.text, min64(w.length, strlen("delay_"))}, "delay_") ? COMPOSITE : OPAQUE;
    if (!r->names.at[d.name].gate) add_definition(r, d);
    close_scope(r, scope);
}

/* Applications */

/* A gate is repeated over its operands that are registers. */
static int64_t broadcast_length(reader *r, const gate_call *c)
{
    int64_t length = -1;
    for (int64_t i = 0; i < r->operands.count; i++) {
        const operand o = r->operands.at[i];
        if (o.is_register && INSIST(r, length < 0 || length == o.count,
                                    "gate %s is given registers of different sizes, %" PRId64 " and %" PRId64,
                                    name_of(r, c).text, length, o.count))
            length = o.count;
    }
    return length < 0 ? 1 : length;
}

/* By the register in which it was declared, which comes before any alias among the members. */
static void refuse_repeated_qubit(reader *r, const gate_call *c, int qubit)
{
    int home = -1;
    int64_t earliest = INT64_MAX, index = 0;
    for (int n = 0; n < r->names.count; n++) {
        const meaning m = r->names.at[n].means;
        const int64_t place = m.kind == QUBITS && m.members.count ? qubit - r->members.at[m.members.first] : -1;
        if (place < 0 || place >= m.members.count || m.members.first >= earliest) continue;
        if (r->members.at[m.members.first + place] == qubit) home = n, earliest = m.members.first, index = place;
    }
    if (home < 0)
        refuse(r, "qubit $%d is repeated in gate %s", qubit, name_of(r, c).text);
    else
        refuse(r, "qubit %" PRId64 " of %s is repeated in gate %s", index, quoted(r, home).text, name_of(r, c).text);
}

static bool push_wires(reader *r, const gate_call *c, int64_t turn)
{
    uint64_t seen = 0;
    r->wires.count = 0;
    for (int64_t i = 0; i < r->operands.count && !failed(r->ctx); i++) {
        const operand o = r->operands.at[i];
        const int qubit = r->members.at[o.first + (o.is_register ? turn : 0)], wire = wire_of(r, qubit);
        if (seen & bit(wire)) refuse_repeated_qubit(r, c, qubit);
        seen |= bit(wire);
        PUSH(r->ctx, r->wires, wire);
    }
    return !failed(r->ctx);
}

void read_application(reader *r)
{
    const int line = r->at.next.line;
    const gate_call c = read_call(r);
    read_qubit_list(r);
    expect(r, ';', "',' or ';'");
    r->at.line = line;
    if (!check_qubit_count(r, &c, r->operands.count)) return;

    const int64_t length = broadcast_length(r, &c);
    const definition *d = &r->definitions.at[c.gate];
    can_afford(r, (double)length * d->work, d->name);
    evaluate(r, c.terms, 0);
    /* The delays of a scheduled circuit must not bring a whole chip into use. */
    const bool is_idle = c.qubits == 1 && d->kind == COMPOSITE && d->work == 0;
    for (int64_t turn = 0; !is_idle && turn < length && push_wires(r, &c, turn); turn++) expand_call(r, &c);
    r->values.count = 0;
    r->terms.count = c.terms.first;
    r->modifiers.count = c.modifiers.first;
}

/* A program's statements, and the flow between them. Most are read from after their first word. */
#include "qubits/qasm/reader.h"

static void read_statement(reader *r);

/* Measurements and resets */

static void add_measurements(reader *r, operand qubits, operand bits)
{
    r->circuit->line = r->at.line;
    (void)INSIST(r, qubits.count == bits.count, "cannot measure %" PRId64 " qubit%s into %" PRId64 " bit%s",
                 qubits.count, plural(qubits.count), bits.count, plural(bits.count));
    for (int64_t i = 0; i < qubits.count && spend(r, 1); i++)
        add_measurement(r->circuit, wire_of(r, r->members.at[qubits.first + i]), r->members.at[bits.first + i]);
    expect(r, ';', "';'");
}

static void read_measure(reader *r)
{
    const operand qubits = read_operand(r, QUBITS);
    if (sees(r, ';')) refuse(r, "a measurement without a bit for its result is not supported");
    expect(r, ARROW, "'->'");
    add_measurements(r, qubits, read_operand(r, BITS));
}

void read_measurement_into(reader *r, operand bits)
{
    if (!accept_word(r, "measure")) refuse(r, "assigning anything but a measurement to bits is not supported");
    add_measurements(r, read_operand(r, QUBITS), bits);
}

static void read_assignment(reader *r)
{
    const operand bits = read_operand(r, BITS);
    expect(r, '=', "'='");
    read_measurement_into(r, bits);
}

static void read_reset(reader *r)
{
    const operand qubits = read_operand(r, QUBITS);
    r->circuit->line = r->at.line;
    for (int64_t i = 0; i < qubits.count && spend(r, 1); i++)
        add_reset(r->circuit, wire_of(r, r->members.at[qubits.first + i]));
    expect(r, ';', "';'");
}

/* Timing, which does not change a state */

static void skip_until(reader *r, int kind, const char *what)
{
    while (!sees(r, kind) && !sees(r, ';') && !sees(r, STRAY) && !sees(r, END_OF_TEXT)) take(r);
    expect(r, kind, what);
}

static void skip_duration(reader *r)
{
    if (accept(r, '[')) skip_until(r, ']', "']'");
}

static void read_barrier(reader *r)
{
    read_qubit_list(r);
    expect(r, ';', "',' or ';'");
}

static void read_delay(reader *r)
{
    if (accept(r, '(')) skip_until(r, ')', "')'");
    skip_duration(r);
    read_barrier(r);
}

static void read_duration(reader *r)
{
    skip_until(r, ';', "';'");
}

/* Flow */

static void read_body(reader *r)
{
    if (!descend(r)) return;
    const int64_t scope = open_scope(r);
    if (!accept(r, '{'))
        read_statement(r);
    else
        while (!accept(r, '}') && (!sees(r, END_OF_TEXT) || refuse_token(r, "'}'"))) read_statement(r);
    close_scope(r, scope);
    ascend(r);
}

static void read_box(reader *r)
{
    skip_duration(r);
    read_body(r);
}

static void read_if(reader *r)
{
    read_condition(r);
    read_body(r);
    if (accept_word(r, "else")) {
        add_else(r->circuit);
        read_body(r);
    }
    add_end(r->circuit);
}

/* As a chain of conditions, which all come before the one body that runs. */
static void read_cases(reader *r, cursor subject)
{
    int64_t count = 0;
    expect(r, ')', "')'");
    expect(r, '{', "'{'");
    for (; accept_word(r, "case"); count++) {
        read_case(r, subject);
        read_body(r);
        add_else(r->circuit);
    }
    if (accept_word(r, "default")) read_body(r);
    expect(r, '}', "'case', 'default' or '}'");
    while (count-- > 0) add_end(r->circuit);
}

static void read_switch(reader *r)
{
    expect(r, '(', "'('");
    const cursor subject = r->at;
    skip_condition(r);
    read_cases(r, subject);
}

/* Qiskit writes "dummy = subject; switch (dummy)". */
static void read_switch_on_variable(reader *r)
{
    const int n = take(r).name;
    expect(r, '=', "'='");
    const cursor subject = r->at;
    skip_condition(r);
    if (accept(r, ';') && accept_word(r, "switch") && accept(r, '(') && r->at.next.name == n && accept(r, NAME)) {
        read_cases(r, subject);
    } else {
        r->at.line = subject.line;
        refuse(r, "the classical variable %s is not supported, but as the subject of a switch", quoted(r, n).text);
    }
}

/* One turn of a loop, which reads its body again. */
static void read_turn(reader *r, int n, angle value, cursor body)
{
    if (failed(r->ctx)) return;
    r->at = body;
    const int64_t scope = open_scope(r);
    declare(r, n, (meaning){VALUE, .value = value});
    read_body(r);
    close_scope(r, scope);
    spend(r, 1 + (r->at.next.text.text - body.next.text.text) / 16);
}

static void skip_body(reader *r)
{
    if (!accept(r, '{'))
        skip_until(r, ';', "';'");
    else
        for (int64_t open = 1; open > 0 && (!sees(r, END_OF_TEXT) || refuse_token(r, "'}'"));) {
            const int kind = take(r).kind;
            open += (kind == '{') - (kind == '}');
        }
}

static void multiply_turns(reader *r, int64_t count)
{
    r->turns *= (double)count;
    (void)INSIST(r, r->turns <= MOST_EXPANSION, "this loop expands past the limit of %d steps", MOST_EXPANSION);
}

static void read_loop_over_range(reader *r, int n)
{
    const range values = read_range(r, read_integer(r, "the start of a range"), 0);
    expect(r, ']', "']'");
    const cursor body = r->at;
    multiply_turns(r, values.count);
    if (values.count == 0) skip_body(r);
    for (int64_t i = 0; i < values.count && !failed(r->ctx); i++)
        read_turn(r, n, (angle){.value = values.first + i * values.step}, body);
}

static void read_loop_over_set(reader *r, int n)
{
    cursor values = r->at;
    int64_t count = 1;
    while (!sees(r, '}') && !sees(r, END_OF_TEXT)) count += take(r).kind == ',';
    expect(r, '}', "'}'");
    multiply_turns(r, count);
    const cursor body = r->at;
    for (bool more = true; more && !failed(r->ctx);) {
        r->at = values;
        const angle value = read_value(r);
        more = accept(r, ',');
        if (!more) expect(r, '}', "',' or '}'");
        values = r->at;
        read_turn(r, n, value, body);
    }
}

static void read_for(reader *r)
{
    const double outer_turns = r->turns;
    if (!spells(peek_beyond(r).text, "in")) skip_type(r);
    const int n = expect_name(r, "a name");
    if (!accept_word(r, "in")) refuse_token(r, "'in'");
    if (accept(r, '{'))
        read_loop_over_set(r, n);
    else if (expect(r, '[', "a range or a set"))
        read_loop_over_range(r, n);
    r->turns = outer_turns;
}

/* The program */

static void read_include(reader *r)
{
    const word file = r->at.next.text;
    if (!expect(r, STRING, "a file's name in quotes")) return;
    const word bare = {file.text + 1, file.length - 2};
    (void)INSIST(r, spells(bare, "qelib1.inc") || spells(bare, "stdgates.inc"),
                 "including %s is not supported: only qelib1.inc and stdgates.inc are known, so paste its text here",
                 quote_word(bare).text);
    expect(r, ';', "';'");
}

static void read_output(reader *r)
{
    if (!accept_word(r, "bit")) refuse(r, "an output of anything but bits is not supported");
    read_bit(r);
}

static void refuse_late_version(reader *r)
{
    refuse(r, "'OPENQASM' may only begin the text");
}

static void refuse_lone_else(reader *r)
{
    refuse(r, "this 'else' has no 'if'");
}

static const statement_kind statement_kinds[] = {
    {"OPENQASM", refuse_late_version, 2, false},
    {"include", read_include, 2, true},
    {"qreg", read_qreg, 2, true},
    {"creg", read_creg, 2, true},
    {"gate", read_definition, 2, true},
    {"opaque", read_opaque, 2, true},
    {"measure", read_measure, 2, false},
    {"reset", read_reset, 2, false},
    {"barrier", read_barrier, 2, false},
    {"if", read_if, 2, false},
    {"else", refuse_lone_else, 3, false},
    {"qubit", read_qubit, 3, true},
    {"bit", read_bit, 3, true},
    {"input", read_input, 3, true},
    {"output", read_output, 3, true},
    {"const", read_constant, 3, false},
    {"int", read_variable, 3, false},
    {"uint", read_variable, 3, false},
    {"float", read_variable, 3, false},
    {"angle", read_variable, 3, false},
    {"bool", read_variable, 3, false},
    {"let", read_let, 3, false},
    {"delay", read_delay, 3, false},
    {"duration", read_duration, 3, false},
    {"stretch", read_duration, 3, false},
    {"box", read_box, 3, false},
    {"switch", read_switch, 3, false},
    {"for", read_for, 3, false},
};

static const char *const unsupported[] = {"while",  "break", "continue", "end",           "def",   "return",  "extern",
                                          "defcal", "cal",   "pragma",   "defcalgrammar", "array", "complex", "nop"};

void provide_keywords(reader *r)
{
    static const statement_kind refused = {0};
    for (size_t i = 0; i < sizeof statement_kinds / sizeof *statement_kinds; i++)
        provide(r, statement_kinds[i].word)->keyword = &statement_kinds[i];
    for (size_t i = 0; i < sizeof unsupported / sizeof *unsupported; i++)
        provide(r, unsupported[i])->keyword = &refused;
}

static void read_after_keyword(reader *r)
{
    const int n = take(r).name;
    const statement_kind *kind = r->names.at[n].keyword;
    if (INSIST(r, kind->read, "%s is not supported", quoted(r, n).text) &&
        INSIST(r, kind->version <= r->version, "%s needs OPENQASM 3", quoted(r, n).text) &&
        INSIST(r, !kind->is_global || !r->blocks, "%s cannot stand inside a block", quoted(r, n).text))
        kind->read(r);
}

static bool sees_assignment(reader *r, const name *first)
{
    if (first->gate && first->means.kind == UNDECLARED) return false;
    const int beyond = peek_beyond(r).kind;
    return beyond == '=' || (beyond == '[' && (first->means.kind == BITS || !first->keyword));
}

static void read_statement(reader *r)
{
    while (sees(r, '@')) skip_rest_of_line(r); /* annotations */
    if (accept(r, '#')) refuse(r, "pragmas are not supported, and a comment starts with '//'");
    if (accept(r, ';') || !(sees(r, NAME) || refuse_token(r, "a statement"))) return;

    const name first = r->names.at[r->at.next.name];
    const bool is_own_gate = first.gate && (r->version == 2 || r->definitions.at[first.gate - 1].line);
    if (sees_assignment(r, &first))
        (first.means.kind == VARIABLE ? read_switch_on_variable : read_assignment)(r);
    else if (first.keyword && !is_own_gate)
        read_after_keyword(r);
    else
        read_application(r);
}

/* Without a version, the text is OpenQASM 3, unless it begins with the library of OpenQASM 2. */
static void read_version(reader *r)
{
    const token beyond = peek_beyond(r);
    r->version = spells(beyond.text, "\"qelib1.inc\"") ? 2 : 3;
    if (!accept_word(r, "OPENQASM") && !accept_word(r, "OpenQASM") && !accept_word(r, "openqasm")) return;
    const double version = expect(r, NUMBER, "a version") ? number_in(r, beyond) : 0;
    if (INSIST(r, version >= 2 && version < 4, "OpenQASM %g is not supported; 2 and 3 are", version))
        r->version = (int)version;
    expect(r, ';', "';'");
}

void read_program(reader *r)
{
    read_version(r);
    while (!sees(r, END_OF_TEXT) && !failed(r->ctx)) read_statement(r);
    (void)INSIST(r, r->wires_of.count > 0, "the text ends without declaring any qubits");
}

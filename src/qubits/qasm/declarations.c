/* Declarations of registers, inputs, constants and aliases. Each is read from after its first word. */
#include "qubits/qasm/reader.h"

/* Negative if there is none. */
static int64_t read_size(reader *r)
{
    if (!accept(r, '[')) return -1;
    const int64_t size = read_integer(r, "a size");
    (void)INSIST(r, size >= 0, "a size cannot be %" PRId64, size);
    expect(r, ']', "']'");
    return size;
}

static operand add_register(reader *r, meaning_kind kind, int n, int64_t size)
{
    int *bits = &r->circuit->info.bits;
    const operand o = {r->members.count, size < 0 ? 1 : size, size >= 0};
    const int64_t first = kind == QUBITS ? r->wires_of.count : *bits;
    if (kind == BITS &&
        INSIST(r, first + o.count <= MOST_CLASSICAL_BITS, "%" PRId64 " classical bits are too many: the most is %d",
               first + o.count, MOST_CLASSICAL_BITS))
        *bits += o.count;
    if (kind == QUBITS && INSIST(r, !r->physical, "declared qubits cannot be mixed with physical ones"))
        add_qubits(r, o.count);
    for (int64_t i = 0; i < o.count && !failed(r->ctx); i++) PUSH(r->ctx, r->members, first + i);
    declare(r, n, (meaning){kind, .members = o});
    return o;
}

/* OpenQASM 2 has the size after the name. */
static operand read_register(reader *r, meaning_kind kind, bool size_first)
{
    const int64_t size = size_first ? read_size(r) : 0;
    const int n = expect_name(r, "a name");
    return add_register(r, kind, n, size_first ? size : read_size(r));
}

void read_qreg(reader *r)
{
    read_register(r, QUBITS, false);
    expect(r, ';', "';'");
}

void read_creg(reader *r)
{
    read_register(r, BITS, false);
    expect(r, ';', "';'");
}

void read_qubit(reader *r)
{
    read_register(r, QUBITS, true);
    expect(r, ';', "';'");
}

void read_bit(reader *r)
{
    const operand bits = read_register(r, BITS, true);
    if (accept(r, '='))
        read_measurement_into(r, bits);
    else
        expect(r, ';', "';'");
}

bool skip_type(reader *r)
{
    const bool is_whole = accept_word(r, "int") || accept_word(r, "uint");
    if (!is_whole && !accept_word(r, "float") && !accept_word(r, "angle")) refuse_token(r, "float, angle, int or uint");
    read_size(r);
    return is_whole;
}

void read_input(reader *r)
{
    ritz_circuit *c = r->circuit;
    skip_type(r);
    const int n = expect_name(r, "a name");
    const word text = r->names.at[n].text;
    declare(r, n, (meaning){VALUE, .value = {0, 1, c->info.parameters++}});
    PUSH(r->ctx, c->name_starts, c->names.count);
    for (size_t i = 0; i <= text.length; i++) PUSH(r->ctx, c->names, i < text.length ? text.text[i] : '\0');
    expect(r, ';', "';'");
}

void read_constant(reader *r)
{
    const bool is_whole = skip_type(r);
    const int n = expect_name(r, "a name");
    expect(r, '=', "'='");
    const angle value = is_whole ? (angle){.value = read_integer(r, "the value of an integer")} : read_value(r);
    declare(r, n, (meaning){VALUE, .value = value});
    expect(r, ';', "';'");
}

void read_variable(reader *r)
{
    read_size(r);
    const int n = expect_name(r, "a name");
    declare(r, n, (meaning){.kind = VARIABLE});
    if (sees(r, '=')) refuse(r, "the classical variable %s is not supported; a 'const' is", quoted(r, n).text);
    expect(r, ';', "';'");
}

void read_let(reader *r)
{
    const int n = expect_name(r, "a name");
    meaning alias = {0};
    expect(r, '=', "'='");
    alias.members = read_alias(r, &alias.kind);
    declare(r, n, alias);
    expect(r, ';', "';'");
}

/* Which qubits or bits a statement means. */
#include "qubits/qasm/reader.h"

static int64_t from_the_start(const reader *r, int64_t index, int64_t length)
{
    return index < 0 && index >= -length && r->version > 2 ? index + length : index;
}

range read_range(reader *r, int64_t first, int64_t length)
{
    int64_t stride = 1, last = expect(r, ':', "':'") ? read_integer(r, "the end of a range") : 0;
    if (accept(r, ':')) {
        stride = last;
        last = read_integer(r, "the end of a range");
    }
    if (!INSIST(r, stride != 0, "the step of a range is zero")) return (range){0};
    first = from_the_start(r, first, length);
    last = from_the_start(r, last, length);
    const bool is_empty = stride > 0 ? last < first : last > first;
    return (range){first, stride, is_empty ? 0 : (last - first) / stride + 1};
}

static void add_members(reader *r, operand from)
{
    if (!spend(r, from.count) || !RESERVE(r->ctx, r->members, from.count)) return;
    for (int64_t i = 0; i < from.count; i++) r->members.at[r->members.count++] = r->members.at[from.first + i];
}

static operand member_at(reader *r, int n, operand whole, int64_t index)
{
    const int64_t place = from_the_start(r, index, whole.count);
    const bool fits =
        INSIST(r, place >= 0 && place < whole.count, "index %" PRId64 " is out of range: %s has size %" PRId64, index,
               quoted(r, n).text, whole.count);
    return (operand){.first = whole.first + place, .count = fits};
}

static operand members_since(const reader *r, int64_t first)
{
    return (operand){first, r->members.count - first, true};
}

static operand read_selection(reader *r, int n, operand whole)
{
    const int64_t first = r->members.count;
    if (accept(r, '{')) {
        do add_members(r, member_at(r, n, whole, read_integer(r, "an index")));
        while (accept(r, ','));
        expect(r, '}', "',' or '}'");
        return members_since(r, first);
    }
    const int64_t index = read_integer(r, "an index");
    if (!sees(r, ':')) return member_at(r, n, whole, index);
    const range slice = read_range(r, index, whole.count);
    (void)INSIST(r, slice.count > 0, "this slice of %s is empty", quoted(r, n).text);
    for (int64_t i = 0; i < slice.count && !failed(r->ctx); i++)
        add_members(r, member_at(r, n, whole, slice.first + i * slice.step));
    return members_since(r, first);
}

void add_qubits(reader *r, int64_t count)
{
    if (!INSIST(r, r->wires_of.count + count <= MOST_DECLARED_QUBITS,
                "%" PRId64 " qubits are too many: at most %d may be declared, and %d used", r->wires_of.count + count,
                MOST_DECLARED_QUBITS, MOST_BITS) ||
        !RESERVE(r->ctx, r->wires_of, count))
        return;
    for (int64_t i = 0; i < count; i++) r->wires_of.at[r->wires_of.count++] = -1;
    if (count > r->largest_register) r->circuit->declaration_line = r->at.line;
    r->largest_register = max64(r->largest_register, count);
}

static operand read_physical_qubit(reader *r)
{
    const double x = number_in(r, take(r));
    if (!INSIST(r, r->physical || !r->wires_of.count, "physical qubits cannot be mixed with declared ones") ||
        !INSIST(r, x < MOST_DECLARED_QUBITS, "the physical qubit $%.0f is out of range: the last is $%d", x,
                MOST_DECLARED_QUBITS - 1))
        return (operand){0};
    r->physical = true;
    if (x >= r->wires_of.count) add_qubits(r, (int)x + 1 - r->wires_of.count);
    PUSH(r->ctx, r->members, (int)x);
    return (operand){.first = r->members.count - 1, .count = 1};
}

/* Empty after a failure. */
operand read_operand(reader *r, meaning_kind kind)
{
    const char *wanted = kind == QUBITS ? "a qubit" : "a classical bit";
    operand o = {0};
    if (kind == QUBITS && sees(r, PHYSICAL_QUBIT)) {
        o = read_physical_qubit(r);
    } else {
        const int n = expect_name(r, wanted);
        o = r->names.at[n].means.members;
        if (r->names.at[n].means.kind != kind) refuse_name(r, n, wanted);
        if (accept(r, '[') &&
            INSIST(r, o.is_register, "%s is not a register, so it takes no index", quoted(r, n).text)) {
            o = read_selection(r, n, o);
            expect(r, ']', "']'");
        }
    }
    return failed(r->ctx) ? (operand){0} : o;
}

operand read_alias(reader *r, meaning_kind *kind)
{
    const bool is_set = accept(r, '{');
    *kind = r->names.at[r->at.next.name].means.kind == BITS ? BITS : QUBITS;
    r->operands.count = 0;
    do {
        const operand part = read_operand(r, *kind);
        PUSH(r->ctx, r->operands, part);
    } while (accept(r, is_set ? ',' : JOIN));
    if (is_set) expect(r, '}', "',' or '}'");
    if (!is_set && r->operands.count == 1) return r->operands.at[0];

    const int64_t first = r->members.count;
    for (int64_t i = 0; i < r->operands.count; i++) add_members(r, r->operands.at[i]);
    return members_since(r, first);
}

void read_qubit_list(reader *r)
{
    r->operands.count = 0;
    if (sees(r, ';')) return;
    do {
        const operand o = read_operand(r, QUBITS);
        PUSH(r->ctx, r->operands, o);
    } while (accept(r, ',') && !sees(r, ';'));
}

int wire_of(reader *r, int qubit)
{
    int8_t *wire = &r->wires_of.at[qubit];
    if (*wire >= 0) return *wire;
    if (r->wire_count < MOST_BITS) return *wire = r->wire_count++;
    fail(r->ctx, RITZ_OUT_OF_MEMORY,
         "line %d: too many qubits: of the %" PRId64 " declared, line %d brings more than %d into use, and no memory "
         "holds their state",
         r->circuit->declaration_line, r->wires_of.count, r->at.line, MOST_BITS);
    return 0;
}

void put_wires_in_order(reader *r)
{
    ritz_circuit *c = r->circuit;
    int places[MOST_BITS] = {0}, count = 0;
    c->declared = r->wires_of.count;
    for (int qubit = 0; qubit < c->declared; qubit++) {
        const int8_t wire = r->wires_of.at[qubit];
        if (c->declared > MOST_BITS && (wire < 0 || !(c->used & bit(wire)))) continue;
        if (wire >= 0) places[wire] = count;
        c->labels[count++] = qubit;
    }
    c->info.qubits = max64(1, count);
    renumber_qubits(c, places);
}

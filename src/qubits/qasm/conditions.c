/* Classical expressions become logic on single bits, so that registers may be of any width, and so that a simulator can
 * tell which measurements a condition really waits for. Numbers are unsigned, and wrap at the width of their bits. */
#include "qubits/qasm/reader.h"

#include <math.h>

enum { LITERAL_BITS = 64, MOST_DIGITS = 4096 };

/* A stretch of the signals, the lowest bit first. A literal takes the width of what it is combined with. */
typedef struct integer {
    int64_t first, width;
    bool is_literal;
} integer;

static integer read_from_level(reader *r, int level);

/* Logic */

static logic_signal both(reader *r, logic_signal a, logic_signal b)
{
    return signal_of_both(r->circuit, a, b);
}

static logic_signal either(reader *r, logic_signal a, logic_signal b)
{
    return both(r, a ^ 1, b ^ 1) ^ 1;
}

static logic_signal differ(reader *r, logic_signal a, logic_signal b)
{
    const logic_signal only_a = both(r, a, b ^ 1), only_b = both(r, a ^ 1, b);
    return either(r, only_a, only_b);
}

/* Zeros; of no width after a failure. */
static integer new_integer(reader *r, int64_t width, bool is_literal)
{
    if (!spend(r, is_literal ? width / LITERAL_BITS : width) || !RESERVE(r->ctx, r->signals, width))
        return (integer){0};
    const integer x = {r->signals.count, width, is_literal};
    for (int64_t i = 0; i < width; i++) r->signals.at[r->signals.count++] = 0;
    return x;
}

static logic_signal digit(const reader *r, integer x, int64_t i)
{
    return i >= 0 && i < x.width ? r->signals.at[x.first + i] : 0;
}

static void set_digit(reader *r, integer x, int64_t i, logic_signal s)
{
    if (i < x.width) r->signals.at[x.first + i] = s;
}

static integer truth_value(reader *r, logic_signal s)
{
    const integer x = new_integer(r, 1, false);
    set_digit(r, x, 0, s);
    return x;
}

static logic_signal is_nonzero(reader *r, integer x)
{
    logic_signal any = 0;
    for (int64_t i = 0; i < x.width; i++) any = either(r, any, digit(r, x, i));
    return any;
}

static logic_signal are_equal(reader *r, integer a, integer b)
{
    logic_signal all = 1;
    for (int64_t i = 0; i < max64(a.width, b.width); i++)
        all = both(r, all, differ(r, digit(r, a, i), digit(r, b, i)) ^ 1);
    return all;
}

/* Sets sum to a + b, or to a - b as a + ~b + 1, and returns the last carry. Without a width, sum is left out. */
static logic_signal add_up(reader *r, integer a, integer b, bool subtract, integer sum)
{
    logic_signal carry = subtract;
    for (int64_t i = 0; i < max64(a.width, b.width); i++) {
        const logic_signal x = digit(r, a, i), y = digit(r, b, i) ^ subtract;
        if (i < sum.width) set_digit(r, sum, i, differ(r, differ(r, x, y), carry));
        const logic_signal made = both(r, x, y);
        carry = either(r, made, both(r, either(r, x, y), carry));
    }
    return carry;
}

static logic_signal is_at_least(reader *r, integer a, integer b)
{
    return add_up(r, a, b, true, (integer){0});
}

/* Operators */

static integer shifted(reader *r, integer x, integer by, int direction, int64_t width)
{
    int64_t places = 0;
    for (int64_t i = by.width; i-- > 0;)
        if (INSIST(r, digit(r, by, i) <= 1, "a shift by measured bits is not supported"))
            places = min64(2 * places + digit(r, by, i), INT32_MAX);
    const integer y = new_integer(r, width, x.is_literal);
    for (int64_t i = 0; i < y.width; i++) set_digit(r, y, i, digit(r, x, i - direction * places));
    return y;
}

static integer digit_by_digit(reader *r, int sign, integer a, integer b)
{
    const int64_t width = a.is_literal == b.is_literal ? max64(a.width, b.width) : a.is_literal ? b.width : a.width;
    const integer c = new_integer(r, width, a.is_literal && b.is_literal);
    if (sign == '+' || sign == '-') return add_up(r, a, b, sign == '-', c), c;
    for (int64_t i = 0; i < c.width; i++)
        set_digit(r, c, i, (sign == '&' ? both : sign == '|' ? either : differ)(r, digit(r, a, i), digit(r, b, i)));
    return c;
}

static integer combined(reader *r, int sign, integer a, integer b)
{
    switch (sign) {
    case EITHER:
    case BOTH: {
        const logic_signal x = is_nonzero(r, a), y = is_nonzero(r, b);
        return truth_value(r, (sign == BOTH ? both : either)(r, x, y));
    }
    case EQUAL:
    case UNEQUAL: return truth_value(r, are_equal(r, a, b) ^ (sign == UNEQUAL));
    case AT_LEAST:
    case '<': return truth_value(r, is_at_least(r, a, b) ^ (sign == '<'));
    case AT_MOST:
    case '>': return truth_value(r, is_at_least(r, b, a) ^ (sign == '>'));
    case SHIFT_LEFT:
    case SHIFT_RIGHT: return shifted(r, a, b, sign == SHIFT_LEFT ? 1 : -1, a.width);
    case '&':
    case '|':
    case '^':
    case '+':
    case '-': return digit_by_digit(r, sign, a, b);
    default: refuse(r, "products, quotients and powers are not supported in a condition"); return a;
    }
}

/* As in C; zero for a token that is no operator. */
static int level_of(int sign)
{
    switch (sign) {
    case EITHER: return 1;
    case BOTH: return 2;
    case '|': return 3;
    case '^': return 4;
    case '&': return 5;
    case EQUAL:
    case UNEQUAL: return 6;
    case '<':
    case '>':
    case AT_MOST:
    case AT_LEAST: return 7;
    case SHIFT_LEFT:
    case SHIFT_RIGHT: return 8;
    case '+':
    case '-': return 9;
    case '*':
    case '/':
    case '%':
    case POWER: return 10;
    default: return 0;
    }
}

/* Operands */

static integer read_literal(reader *r)
{
    const token t = take(r);
    word w = t.text;
    int base = t.kind == STRING           ? 2
               : w.length < 3             ? 10
               : w.text[1] == 'o'         ? 8
               : (w.text[1] | ' ') == 'b' ? 2
               : (w.text[1] | ' ') == 'x' ? 16
                                          : 10;
    if (base != 10) w = (word){w.text + 2 - (t.kind == STRING), w.length - 2};
    if (!INSIST(r, w.length <= MOST_DIGITS, "a number has more than %d digits", MOST_DIGITS) ||
        !spend(r, w.length * w.length / LITERAL_BITS))
        return (integer){0};

    const integer x = new_integer(r, max64(LITERAL_BITS, 4 * w.length), true);
    for (size_t k = 0; k < w.length; k++) {
        static const char digits[16] = "0123456789abcdef";
        const char c = w.text[k], *found = memchr(digits, c >= 'A' ? c | ' ' : c, base);
        if (c == '_' || !INSIST(r, found, "%s is not a whole number", quote_word(t.text).text)) continue;
        for (int i = 0, carry = found - digits; i < 4 * (int)(k + 1); i++, carry >>= 1) {
            carry += base * digit(r, x, i);
            set_digit(r, x, i, carry & 1);
        }
    }
    return x;
}

static integer read_named_number(reader *r)
{
    const int n = take(r).name;
    const angle v = r->names.at[n].means.value;
    if (!INSIST(r, v.factor == 0, "a condition on the input %s is not supported", quoted(r, n).text) ||
        !INSIST(r, v.value >= 0 && v.value < 0x1p63 && v.value == rint(v.value),
                "%s is %g, but a condition takes whole numbers from zero on", quoted(r, n).text, v.value))
        return (integer){0};
    const integer x = new_integer(r, LITERAL_BITS, true);
    for (int i = 0; i < x.width; i++) set_digit(r, x, i, ((uint64_t)v.value & bit(i)) != 0);
    return x;
}

static integer read_bits(reader *r)
{
    const operand bits = read_operand(r, BITS);
    const integer x = new_integer(r, bits.count, false);
    for (int64_t i = 0; i < x.width; i++) set_digit(r, x, i, signal_of_bit(r->circuit, r->members.at[bits.first + i]));
    return x;
}

static integer read_bracket(reader *r)
{
    expect(r, '(', "'('");
    const integer x = read_from_level(r, 1);
    expect(r, ')', "')'");
    return x;
}

static integer read_cast(reader *r)
{
    int64_t width = 0;
    if (accept(r, '[')) {
        width = read_integer(r, "a width");
        (void)INSIST(r, width > 0 && width <= MOST_CLASSICAL_BITS, "a width must be from 1 to %d", MOST_CLASSICAL_BITS);
        expect(r, ']', "']'");
    }
    integer x = read_bracket(r);
    x.is_literal = false;
    return shifted(r, x, (integer){0}, 0, width ? width : max64(x.width, LITERAL_BITS));
}

static integer read_atom(reader *r)
{
    const meaning_kind kind = sees(r, NAME) ? r->names.at[r->at.next.name].means.kind : UNDECLARED;
    if (sees(r, NUMBER) || sees(r, STRING)) return read_literal(r);
    if (sees(r, '(')) return read_bracket(r);
    if (kind == VALUE) return read_named_number(r);
    if (kind == BITS) return read_bits(r);
    if (accept_word(r, "bool")) return truth_value(r, is_nonzero(r, read_bracket(r)));
    if (accept_word(r, "uint")) return read_cast(r);
    if (accept_word(r, "int")) refuse(r, "a cast to 'int' is not supported in a condition; 'uint' is");
    return read_bits(r);
}

static integer read_unary(reader *r)
{
    integer x = {0};
    if (!descend(r)) return x;
    if (accept(r, '!')) {
        x = truth_value(r, is_nonzero(r, read_unary(r)) ^ 1);
    } else if (accept(r, '~')) {
        x = read_unary(r);
        for (int64_t i = 0; i < x.width; i++) set_digit(r, x, i, digit(r, x, i) ^ 1);
    } else if (x = read_atom(r), accept(r, '[')) {
        const int64_t i = read_integer(r, "an index");
        (void)INSIST(r, i >= 0 && i < x.width, "index %" PRId64 " is out of range for %" PRId64 " bits", i, x.width);
        expect(r, ']', "']'");
        x = truth_value(r, digit(r, x, i));
    }
    ascend(r);
    return x;
}

static integer read_from_level(reader *r, int level)
{
    integer x = read_unary(r);
    while (level_of(r->at.next.kind) >= level) {
        const int sign = take(r).kind;
        const integer y = read_from_level(r, level_of(sign) + 1);
        x = combined(r, sign, x, y);
    }
    return x;
}

/* Conditions */

static void end_condition(reader *r, int first_node, logic_signal test)
{
    r->circuit->line = r->at.line;
    add_if(r->circuit, first_node, test);
    r->signals.count = 0;
}

void read_condition(reader *r)
{
    const int first_node = r->circuit->nodes.count;
    end_condition(r, first_node, is_nonzero(r, read_bracket(r)));
}

void skip_condition(reader *r)
{
    read_from_level(r, 1);
    r->signals.count = 0;
}

void read_case(reader *r, cursor subject)
{
    const int first_node = r->circuit->nodes.count;
    const cursor labels = r->at;
    r->at = subject;
    const integer x = read_from_level(r, 1);
    if (!spend(r, r->at.next.text.text - subject.next.text.text)) return;
    r->at = labels;

    logic_signal any = 0;
    do any = either(r, any, are_equal(r, x, read_from_level(r, 1)));
    while (spend(r, x.width) && accept(r, ','));
    end_condition(r, first_node, any);
}

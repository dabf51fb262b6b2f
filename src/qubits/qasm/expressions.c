/* Real expressions: angles, exponents, sizes and indices. */
#include "qubits/qasm/reader.h"

#include <math.h>

void provide_mathematics(reader *r)
{
    static const struct {
        const char *text;
        double value;
    } constants[] = {{"pi", M_PI},   {"π", M_PI}, {"tau", 2 * M_PI}, {"τ", 2 * M_PI},
                     {"euler", M_E}, {"ℇ", M_E},  {"true", 1},       {"false", 0}};
    static const struct {
        const char *text;
        arithmetic does;
    } functions[] = {{"sin", SINE},         {"cos", COSINE},        {"tan", TANGENT},   {"arcsin", ARCSINE},
                     {"arccos", ARCCOSINE}, {"arctan", ARCTANGENT}, {"asin", ARCSINE},  {"acos", ARCCOSINE},
                     {"atan", ARCTANGENT},  {"exp", EXPONENTIAL},   {"log", LOGARITHM}, {"ln", LOGARITHM},
                     {"sqrt", SQUARE_ROOT}, {"abs", MAGNITUDE}};
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++)
        provide(r, constants[i].text)->means = (meaning){VALUE, .value.value = constants[i].value};
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        provide(r, functions[i].text)->function = functions[i].does;
}

static void add_arithmetic(reader *r, arithmetic does)
{
    PUSH(r->ctx, r->terms, (term){CALCULATE, .which = does});
}

static void compile_bracket(reader *r)
{
    compile_expression(r);
    expect(r, ')', "')'");
}

static void compile_name(reader *r, int n)
{
    const name found = r->names.at[n];
    if (accept(r, '(')) {
        if (!INSIST(r, found.function, "the function %s is not supported", quoted(r, n).text)) return;
        compile_bracket(r);
        add_arithmetic(r, found.function);
    } else if (found.means.kind == VALUE) {
        PUSH(r->ctx, r->terms, (term){PUSH_VALUE, .value = found.means.value});
    } else if (found.means.kind == GATE_PARAMETER) {
        PUSH(r->ctx, r->terms, (term){PUSH_PARAMETER, .which = found.means.place});
    } else {
        refuse_name(r, n, "a number");
    }
}

static void compile_atom(reader *r)
{
    if (sees(r, NUMBER)) {
        const double x = number_in(r, take(r));
        PUSH(r->ctx, r->terms, (term){PUSH_VALUE, .value.value = x});
    } else if (sees(r, NAME)) {
        compile_name(r, take(r).name);
    } else if (expect(r, '(', "a number")) {
        compile_bracket(r);
    }
}

/* A power binds tighter than a sign before it, and groups from the right. */
static void compile_factor(reader *r)
{
    if (!descend(r)) return;
    if (accept(r, '-')) {
        compile_factor(r);
        add_arithmetic(r, NEGATIVE);
    } else if (accept(r, '+')) {
        compile_factor(r);
    } else {
        compile_atom(r);
        if (accept(r, POWER) ||
            (accept(r, '^') && INSIST(r, r->version == 2, "in OpenQASM 3 a power is written '**', not '^'"))) {
            compile_factor(r);
            add_arithmetic(r, TO_THE);
        }
    }
    ascend(r);
}

static void compile_product(reader *r)
{
    for (compile_factor(r); sees(r, '*') || sees(r, '/') || sees(r, '%');) {
        const int sign = take(r).kind;
        compile_factor(r);
        add_arithmetic(r, sign == '*' ? TIMES : sign == '/' ? OVER : MODULO);
    }
}

void compile_expression(reader *r)
{
    for (compile_product(r); sees(r, '+') || sees(r, '-');) {
        const int sign = take(r).kind;
        compile_product(r);
        add_arithmetic(r, sign == '+' ? PLUS : MINUS);
    }
}

void evaluate(reader *r, stretch terms, int64_t parameters)
{
    if (!RESERVE(r->ctx, r->values, terms.end - terms.first)) return;
    angle *stack = r->values.at;
    r->circuit->line = r->at.line;
    for (int64_t i = terms.first; i < terms.end; i++) {
        const term *t = &r->terms.at[i];
        if (t->kind != CALCULATE) {
            stack[r->values.count++] = t->kind == PUSH_VALUE ? t->value : stack[parameters + t->which];
            continue;
        }
        const angle b = t->which < NEGATIVE ? stack[--r->values.count] : (angle){0};
        angle *a = &stack[r->values.count - 1];
        *a = combine_angles(r->circuit, t->which, *a, b);
        if (!INSIST(r, isfinite(a->value) && isfinite(a->factor), "%s",
                    t->which == OVER && b.value == 0 ? "division by zero" : "an expression has no finite, real value"))
            return;
    }
}

angle read_value(reader *r)
{
    const int64_t first = r->terms.count;
    compile_expression(r);
    for (int64_t i = first; i < r->terms.count; i++)
        (void)INSIST(r, r->terms.at[i].kind != PUSH_PARAMETER, "expected a constant, but found a gate's parameter");
    evaluate(r, (stretch){first, r->terms.count}, 0);
    r->terms.count = first;
    return failed(r->ctx) ? (angle){0} : r->values.at[--r->values.count];
}

int64_t read_integer(reader *r, const char *what)
{
    const angle x = read_value(r);
    return INSIST(r, x.factor == 0, "%s cannot depend on an input", what) &&
                   INSIST(r, x.value == rint(x.value), "%s is %g, but must be a whole number", what, x.value) &&
                   INSIST(r, fabs(x.value) < 0x1p53, "%s is %g, which is out of range", what, x.value)
               ? (int64_t)x.value
               : 0;
}

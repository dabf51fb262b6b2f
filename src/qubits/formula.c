#include "qubits/circuit.h"

#include <math.h>

enum { MOST_FORMULAS = 1 << 22 };

static double calculate(arithmetic does, double a, double b)
{
    switch (does) {
    case PLUS: return a + b;
    case MINUS: return a - b;
    case TIMES: return a * b;
    case OVER: return a / b;
    case MODULO: return fmod(a, b);
    case TO_THE: return pow(a, b);
    case NEGATIVE: return -a;
    case SINE: return sin(a);
    case COSINE: return cos(a);
    case TANGENT: return tan(a);
    case ARCSINE: return asin(a);
    case ARCCOSINE: return acos(a);
    case ARCTANGENT: return atan(a);
    case EXPONENTIAL: return exp(a);
    case LOGARITHM: return log(a);
    case SQUARE_ROOT: return sqrt(a);
    default: return fabs(a);
    }
}

typedef struct partials {
    double by_a, by_b;
} partials;

static partials differentiate(arithmetic does, double a, double b, double result)
{
    switch (does) {
    case PLUS: return (partials){1, 1};
    case MINUS: return (partials){1, -1};
    case TIMES: return (partials){b, a};
    case OVER: return (partials){1 / b, -result / b};
    case MODULO: return (partials){1, (result - a) / b};
    case TO_THE: return (partials){b == 0 ? 0 : b * pow(a, b - 1), result == 0 ? 0 : result * log(a)};
    case NEGATIVE: return (partials){-1, 0};
    case SINE: return (partials){cos(a), 0};
    case COSINE: return (partials){-sin(a), 0};
    case TANGENT: return (partials){1 + result * result, 0};
    case ARCSINE: return (partials){1 / sqrt(1 - a * a), 0};
    case ARCCOSINE: return (partials){-1 / sqrt(1 - a * a), 0};
    case ARCTANGENT: return (partials){1 / (1 + a * a), 0};
    case EXPONENTIAL: return (partials){result, 0};
    case LOGARITHM: return (partials){1 / a, 0};
    case SQUARE_ROOT: return (partials){0.5 / result, 0};
    default: return (partials){(a > 0) - (a < 0), 0};
    }
}

angle combine_angles(ritz_circuit *circuit, arithmetic does, angle a, angle b)
{
    const double value = calculate(does, a.value, b.value);
    const int parameter = a.factor != 0 ? a.parameter : b.parameter;
    if (a.factor == 0 && b.factor == 0) return (angle){.value = value};
    if (does == NEGATIVE || (does <= MINUS && (b.factor == 0 || b.parameter == parameter)))
        return (angle){value, calculate(does, a.factor, b.factor), parameter};
    if ((does == TIMES || does == OVER) && b.factor == 0)
        return (angle){value, calculate(does, a.factor, b.value), parameter};
    if (does == TIMES && a.factor == 0) return (angle){value, a.value * b.factor, parameter};

    if (REQUIRE(circuit->ctx, circuit->formulas.count < MOST_FORMULAS,
                "line %d: the angles take more than %d steps of arithmetic on inputs", circuit->line, MOST_FORMULAS))
        PUSH(circuit->ctx, circuit->formulas, (formula){does, circuit->line, a, b});
    return (angle){0, 1, -(int)circuit->formulas.count};
}

int extended_count(const ritz_circuit *circuit)
{
    return circuit->info.parameters + (int)circuit->formulas.count;
}

int extended_place(const ritz_circuit *circuit, int parameter)
{
    return parameter < 0 ? circuit->info.parameters - 1 - parameter : parameter;
}

static double value_in(const ritz_circuit *circuit, angle a, const double *set)
{
    return a.factor == 0 ? a.value : a.value + a.factor * set[extended_place(circuit, a.parameter)];
}

const double *extend_parameters(ritz_context *ctx, const ritz_circuit *circuit, const double *parameters, int64_t sets)
{
    const int given = circuit->info.parameters, count = extended_count(circuit);
    if (count == given) return parameters;
    double *extended = pool_take(ctx, HOST_MEMORY, sets, count * sizeof *extended);
    for (int64_t m = 0; m < sets && !failed(ctx); m++) {
        double *set = memcpy(extended + m * count, parameters + m * given, given * sizeof *set);
        for (int k = given; k < count; k++) {
            const formula *f = &circuit->formulas.at[k - given];
            set[k] = calculate(f->does, value_in(circuit, f->a, set), value_in(circuit, f->b, set));
            if (!isfinite(set[k]))
                fail(ctx, RITZ_NOT_FINITE, "line %d: an angle is not finite for these values of the inputs", f->line);
        }
    }
    return extended;
}

void pull_back(ritz_context *ctx, const ritz_circuit *circuit, const double *extended, double *slopes, int64_t sets,
               double *gradients)
{
    const int given = circuit->info.parameters, count = extended_count(circuit);
    for (int64_t m = 0; m < sets && given; m++, extended += count, slopes += count) {
        for (int k = count; k-- > given;) {
            const formula *f = &circuit->formulas.at[k - given];
            const partials d = differentiate(f->does, value_in(circuit, f->a, extended),
                                             value_in(circuit, f->b, extended), extended[k]);
            if ((f->a.factor != 0 && !isfinite(d.by_a)) || (f->b.factor != 0 && !isfinite(d.by_b)))
                fail(ctx, RITZ_NOT_FINITE, "line %d: an angle has no derivative at these values of the inputs",
                     f->line);
            if (f->a.factor != 0) slopes[extended_place(circuit, f->a.parameter)] += slopes[k] * d.by_a * f->a.factor;
            if (f->b.factor != 0) slopes[extended_place(circuit, f->b.parameter)] += slopes[k] * d.by_b * f->b.factor;
        }
        memmove(gradients + m * given, slopes, given * sizeof *slopes);
    }
}

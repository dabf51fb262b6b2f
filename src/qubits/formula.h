/* Angles that are any function of a circuit's parameters. A gate's angle is linear in one number, so each further step
 * of arithmetic is a formula, whose value joins the parameters when the circuit runs. */
#ifndef QUBITS_FORMULA_H
#define QUBITS_FORMULA_H

#include "qubits/operation.h"
#include "runtime/context.h"

#include <ritz/circuit.h>

typedef enum arithmetic {
    PLUS,
    MINUS,
    TIMES,
    OVER,
    MODULO,
    TO_THE,
    /* Of one operand */
    NEGATIVE,
    SINE,
    COSINE,
    TANGENT,
    ARCSINE,
    ARCCOSINE,
    ARCTANGENT,
    EXPONENTIAL,
    LOGARITHM,
    SQUARE_ROOT,
    MAGNITUDE
} arithmetic;

/* Parameters may still be added after it, so a stored angle names formula k as the parameter -1 - k. */
typedef struct formula {
    arithmetic does;
    int line;
    angle a, b;
} formula;

/* Adds a formula to the circuit, unless the result is an angle without one. */
angle combine_angles(ritz_circuit *circuit, arithmetic does, angle a, angle b);

/* The length of a set of parameters with the formulas' values after it, and a stored number's place in that. */
int extended_count(const ritz_circuit *circuit);
int extended_place(const ritz_circuit *circuit, int parameter);

/* Such sets, in the current scope, from the caller's. These are what the gates of gate_of must be bound to. */
const double *extend_parameters(ritz_context *ctx, const ritz_circuit *circuit, const double *parameters, int64_t sets);

/* The chain rule: from derivatives by the extended sets, which it destroys, to those by the caller's parameters. */
void pull_back(ritz_context *ctx, const ritz_circuit *circuit, const double *extended, double *slopes, int64_t sets,
               double *gradients);

#endif

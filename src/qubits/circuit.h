/* A circuit is a list of steps, with forward jumps for its conditions. */
#ifndef QUBITS_CIRCUIT_H
#define QUBITS_CIRCUIT_H

#include "qubits/formula.h"
#include "qubits/gate.h"
#include "qubits/list.h"

#include <ritz/circuit.h>

enum { MOST_CLASSICAL_BITS = 1 << 16 };

/* Conditions are graphs of ANDs. A signal is 0 or 1 for a constant, else twice the number of a node, counted from one,
 * plus one if it is negated. */
typedef int logic_signal;

typedef struct logic_node {
    logic_signal a, b; /* with a zero, the node is the classical bit numbered b */
} logic_node;

typedef enum action { STEP_GATE, STEP_WHOLE_GATE, STEP_MEASURE, STEP_RESET, STEP_IF, STEP_ELSE } action;

typedef struct step {
    uint8_t action, kind, targets[2];
    int line; /* in the file, or 0 */
    union {
        struct {
            uint64_t controls, zero_controls;
            double angles[3];
            int64_t dependence; /* its place in that list, or -1 */
        };
        struct {
            int64_t whole, matrix; /* places in those lists, for a gate that does not fit above */
        };
        struct {
            int bit;
            bool conditional;
        };
        struct {
            int64_t skip;      /* where an ELSE goes on, and an IF that does not hold */
            int64_t enclosing; /* the IF or ELSE around this one, or -1 */
            int first_node;    /* the condition is made of the nodes from here to its own */
            logic_signal condition;
        };
    };
} step;

typedef struct dependence {
    double factors[3];
    int parameters[3];
} dependence;

struct ritz_circuit {
    ritz_context *ctx;
    ritz_circuit_info info;
    LIST(step) steps;
    LIST(dependence) dependences;
    LIST(ritz_gate) wholes;
    LIST(ritz_complex) entries;
    LIST(logic_node) nodes;
    LIST(formula) formulas;

    uint64_t used;
    int64_t open;             /* the innermost IF or ELSE that has no end yet, or -1 */
    int64_t quiet[MOST_BITS]; /* from this step on, a qubit is only measured */
    int64_t unconditional;    /* and from this one on, no condition begins or ends */

    /* What a file adds */
    int line;                       /* for the steps that are added next */
    int declared, declaration_line; /* its qubits, and where most of them were declared */
    int labels[MOST_BITS];          /* its number for each qubit */
    LIST(char) names;               /* of its inputs, each terminated */
    LIST(int64_t) name_starts;
};

/* Walking a circuit. Failures go to the context that is passed, which need not be the circuit's. */

/* How many steps there are before the trailing measurements. All are unitary gates, or final measurements, for which
 * gate_of gives the identity. If the circuit has anything else, this fails the call with the cause and returns 0. */
int64_t count_unitary_gates(ritz_context *ctx, const ritz_circuit *circuit);

/* Its matrix belongs to the circuit, and its parameters are places in the sets of extend_parameters. */
ritz_gate gate_of(const ritz_circuit *circuit, int64_t i);

/* These fail the call, naming the cause, and return false. They want a circuit whose conditions have all ended; so many
 * sets of finite parameters; and both of those, for a register that can run the circuit. */
bool check_complete(ritz_context *ctx, const ritz_circuit *circuit);
bool check_parameters(ritz_context *ctx, const ritz_circuit *circuit, const double *parameters, int64_t sets);
bool check_run(const ritz_circuit *circuit, const double *parameters, const ritz_qubits *q);

/* Classical bits are 0, 1, or HELD plus the qubit whose measurement would tell. */
enum { HELD = 2 };

/* Whether an IF holds, if the qubits in ones are 1 and those in zeros are 0: 0, 1, or a held value that it waits for.
 * values is scratch, with a byte for each node. */
int truth_of(const ritz_circuit *circuit, const step *s, const uint8_t *bits, uint64_t ones, uint64_t zeros,
             uint8_t *values);

/* Building one, inside a call on its context. Arguments have been checked. */

ritz_circuit *new_circuit(ritz_context *ctx, int qubits, int bits);
void add_gate(ritz_circuit *circuit, const ritz_gate *gate);
void add_measurement(ritz_circuit *circuit, int qubit, int classical_bit);
void add_reset(ritz_circuit *circuit, int qubit);
void add_if(ritz_circuit *circuit, int first_node, logic_signal test);
void add_else(ritz_circuit *circuit);
void add_end(ritz_circuit *circuit);

logic_signal signal_of_bit(ritz_circuit *circuit, int classical_bit);
logic_signal signal_of_both(ritz_circuit *circuit, logic_signal a, logic_signal b);

/* Qubit j becomes places[j], in a circuit without Pauli rotations. */
void renumber_qubits(ritz_circuit *circuit, const int *places);

#endif

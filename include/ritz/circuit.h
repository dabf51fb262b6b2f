/* Circuits: gates with parameters, measurements into classical bits, and conditions on those. */
#ifndef RITZ_CIRCUIT_H
#define RITZ_CIRCUIT_H

#include <ritz/gate.h>

typedef struct ritz_circuit ritz_circuit;

/* An empty circuit with this many qubits and classical bits. On failure a constructor sets *circuit to NULL. */
RITZ_API ritz_status ritz_circuit_create(ritz_context *ctx, int qubits, int bits, ritz_circuit **circuit);

/* From OpenQASM 2 or 3, in a file or a string. */
RITZ_API ritz_status ritz_circuit_read(ritz_context *ctx, const char *path, ritz_circuit **circuit);
RITZ_API ritz_status ritz_circuit_parse(ritz_context *ctx, const char *text, ritz_circuit **circuit);

/* NULL is allowed. */
RITZ_API void ritz_circuit_destroy(ritz_circuit *circuit);

/* These add to the end. A gate and its matrix are copied. */
RITZ_API ritz_status ritz_circuit_append(ritz_circuit *circuit, const ritz_gate *gate);
RITZ_API ritz_status ritz_circuit_measure(ritz_circuit *circuit, int qubit, int bit);
RITZ_API ritz_status ritz_circuit_reset(ritz_circuit *circuit, int qubit);

typedef struct ritz_circuit_info {
    int qubits, bits;
    int parameters; /* one more than the highest that a gate names */
    int64_t gates;
} ritz_circuit_info;

RITZ_API ritz_circuit_info ritz_circuit_describe(const ritz_circuit *circuit);

/* Applies the circuit to q, which has at least its qubits. parameters has a set for each register of the batch, one
 * after another. Unless it is NULL, bits receives the classical bits likewise, a byte each. */
RITZ_API ritz_status ritz_circuit_run(const ritz_circuit *circuit, const double *parameters, ritz_qubits *q,
                                      uint8_t *bits);

/* The expectation of H in the circuit's image of the state vector start, and its derivatives by the parameters, for
 * each register of the batch. start is left as it is. By the adjoint method, in two more states' worth of memory. The
 * circuit must be unitary, but for measurements at its end, which are left out. energies may be NULL. */
RITZ_API ritz_status ritz_circuit_gradient(const ritz_circuit *circuit, const double *parameters, ritz_qubits *start,
                                           ritz_pauli_sum *H, double *energies, double *gradients);

#endif

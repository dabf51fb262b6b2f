/* Registers for tests, and a plain simulator on the host to compare them with. All are owned by the harness. */
#ifndef SUPPORT_QUBITS_H
#define SUPPORT_QUBITS_H

#include "support/device.h"

#include <ritz/qubits.h>

/* In the fixture's precision. */
ritz_qubits *new_qubits(fixture *f, int qubits, ritz_qubits_options options);

/* All amplitudes, with a column for each register of the batch. */
matrix amplitudes_of(ritz_qubits *q);
void set_amplitudes(ritz_qubits *q, matrix amplitudes);

/* Columns of unit length; and columns that are density matrices of rank two. */
matrix random_states(ritz_type type, int qubits, int64_t batch);
matrix random_densities(ritz_type type, int qubits, int64_t batch);

/* On distinct random qubits, often with controls, and with matrices on at most widest of them. */
ritz_gate random_gate(int qubits, int widest);
ritz_gate random_channel(int qubits, int widest);

/* Changes every column as the gate's definition says. Its angles take these parameters, which may be NULL. */
void simulate(matrix states, const ritz_gate *gate, const double *parameters);
void simulate_density(matrix densities, int qubits, const ritz_gate *gate, const double *parameters);

/* The string times each column. */
matrix pauli_product(ritz_pauli string, matrix states);

#endif

/* From a caller's gate to the operations of the queue. */
#ifndef QUBITS_GATE_H
#define QUBITS_GATE_H

#include "qubits/register.h"
#include "qubits/wide.h"

#include <ritz/gate.h>

/* Fails the call, naming the cause, and returns false unless the gate is fit for this many qubits. */
bool check_gate(ritz_context *ctx, const ritz_gate *gate, int qubits);

/* These take a gate whose kind is known. */
const char *gate_name(const ritz_gate *gate);
int target_count(const ritz_gate *gate);
int angle_count(const ritz_gate *gate);
int64_t matrix_entries(const ritz_gate *gate);
uint64_t qubits_of(const ritz_gate *gate); /* with its controls */

static inline bool is_channel(const ritz_gate *gate)
{
    return gate->kind >= RITZ_CHANNEL_DEPHASING;
}

/* Gives the gates that follow a set of count finite parameters for each member of the batch. They must stay in place,
 * and the call must last, until unbind_parameters. */
void bind_parameters(ritz_qubits *q, const double *parameters, int count);
void unbind_parameters(ritz_qubits *q);

/* For a gate that has been checked; a channel needs a density matrix. */
void queue_gate(ritz_qubits *q, const ritz_gate *gate);

/* Queues the inverse on a state vector, and before each angle that has a factor, the sum that is its slope. */
void queue_way_back(ritz_qubits *q, const ritz_gate *gate);

/* A matrix on any bits of the index, into the queue or, if it is too wide for that, at once. */
void queue_matrix(ritz_qubits *q, const wide_gate *matrix);

void queue_channel(ritz_qubits *q, const ritz_gate *channel);

#endif

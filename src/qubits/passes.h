/* Runs operations on a register, many to a pass. */
#ifndef QUBITS_PASSES_H
#define QUBITS_PASSES_H

#include "qubits/operation.h"
#include "qubits/register.h"

/* Where the sums of SLOPE operations go, in the order in which they run. */
typedef struct slope_log {
    double *values; /* on the device: capacity for each member of the batch */
    angle *whose;
    int64_t count, capacity;
} slope_log;

/* Sets q->passes, with all the memory that its passes will need, in the current scope. Slopes are optional, and take
 * the register's highest bit for the one that tells the two states of the adjoint method apart. */
void prepare_passes(ritz_qubits *q, slope_log *slopes);

void run_passes(ritz_qubits *q, const operation *operations, int count);

#endif

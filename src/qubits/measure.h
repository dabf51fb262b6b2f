/* Projections and measurements are decided on the device, which leaves a verdict for each register of the batch. */
#ifndef QUBITS_MEASURE_H
#define QUBITS_MEASURE_H

#include "qubits/register.h"

void clear_verdicts(ritz_qubits *q);

/* Waits for the verdicts of all that has been launched, and fails the call, once, if a question had no answer. */
void hear_verdicts(ritz_qubits *q);

#endif

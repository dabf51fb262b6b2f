/* Matrices on more qubits than a thread can hold. Each takes a pass of its own, at once. */
#ifndef QUBITS_WIDE_H
#define QUBITS_WIDE_H

#include "linalg/block.h"

typedef struct wide_gate {
    const ritz_complex *matrix; /* on the host, by rows; or its diagonal */
    const int *targets;         /* bits of the row's index; the first is the lowest bit of the matrix's */
    int count;
    uint64_t controls, values; /* it acts where row & controls == values */
    bool diagonal, transposed, conjugated;
} wide_gate;

/* On every column of state. A failure to find memory leaves the state as it was, and a second gate of the same shape
 * in the same call finds the memory of the first. */
void apply_wide(ritz_context *ctx, ritz_block state, const wide_gate *gate);

#endif

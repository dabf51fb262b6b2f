/* What finished branches add to the probabilities and the counts of a circuit's outcomes. */
#ifndef QUBITS_OUTCOMES_H
#define QUBITS_OUTCOMES_H

#include "qubits/branches.h"
#include "qubits/tally.h"

/* How the basis states of a branch become outcomes. */
typedef struct spelling {
    uint64_t holders; /* the qubits of the state that hold bits */
    uint64_t *keys;   /* the bits that are settled at 1, and then those that each qubit holds */
} spelling;

typedef struct outcomes {
    ritz_context *ctx;
    const ritz_circuit *circuit;
    int64_t top;
    bool of_qubits;
    tally probabilities, counts;
    bool overflowed; /* branches that merge have too many */

    spelling newest;
    uint64_t *key;

    /* Branches in a row that merge, and are spelled alike, are added up by basis state first. */
    spelling pending;
    double *sums;
} outcomes;

/* They last until the call ends, and must be emptied before that. */
outcomes new_outcomes(ritz_context *ctx, const ritz_circuit *circuit, int64_t top);
void empty_outcomes(outcomes *o);

void add_branch(outcomes *o, walk *w);

/* After the last branch. */
void complete_outcomes(outcomes *o);

#endif

/* Circuits and their distributions, owned by the harness. */
#ifndef SUPPORT_QUBITS_CIRCUITS_H
#define SUPPORT_QUBITS_CIRCUITS_H

#include "support/qubits.h"

/* Takes a constructor's status and where it put its result. */
ritz_circuit *own_circuit(ritz_status status, ritz_circuit **circuit);

ritz_circuit *new_circuit(fixture *f, int qubits, int bits);
__attribute__((format(printf, 2, 3))) ritz_circuit *parsed(fixture *f, const char *format, ...);

/* In the fixture's precision. */
ritz_distribution distribution_of(fixture *f, const ritz_circuit *circuit, ritz_distribution_options options);

/* Zero for an outcome that is not listed. */
double probability_in(ritz_distribution d, const char *outcome);

/* count copies of a piece of text, in each of which a # is the copy's number, and a ` the next. */
const char *repeated(const char *piece, int count);

#endif

/* Pauli sums on the host, from the definition of a string. All are owned by the harness. */
#ifndef SUPPORT_QUBITS_PAULI_H
#define SUPPORT_QUBITS_PAULI_H

#include "support/device.h"

#include <ritz/pauli.h>

typedef struct term_list {
    int qubits;
    int64_t count;
    ritz_pauli_term *terms;
} term_list;

/* The spin-1/2 Heisenberg ring. */
term_list ring_terms(int qubits);

/* Strings of any length: so many sets of flips, the empty one first, with up to most terms each. */
term_list random_terms(int qubits, int flips, int most, bool real);

term_list joined_terms(term_list a, term_list b);
double sum_of_magnitudes(term_list h);

/* x may have more qubits. */
matrix terms_times(term_list h, matrix x);

/* Takes a constructor's status and where it put its result. */
ritz_pauli_sum *own_pauli_sum(ritz_status status, ritz_pauli_sum **sum);
ritz_pauli_sum *pauli_sum_of(fixture *f, term_list h);
ritz_operator *pauli_operator_of(fixture *f, ritz_pauli_sum *sum);

/* A register on a copy of x, in a window with this margin. */
ritz_qubits *register_on(fixture *f, matrix x, bool density, int64_t margin);

#endif

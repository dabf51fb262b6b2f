/* Pauli strings, and sums of them with real coefficients. */
#ifndef RITZ_PAULI_H
#define RITZ_PAULI_H

#include <ritz/operator.h>
#include <ritz/register.h>

/* X on the qubits in x alone, Z on those in z alone, and Y on those in both. */
typedef struct ritz_pauli {
    uint64_t x, z;
} ritz_pauli;

/* Reads a string such as "X0 Z1 Y3". An empty one is the identity. */
RITZ_API ritz_status ritz_pauli_parse(ritz_context *ctx, const char *text, ritz_pauli *string);

typedef struct ritz_pauli_term {
    double coefficient;
    ritz_pauli string;
} ritz_pauli_term;

typedef struct ritz_pauli_sum ritz_pauli_sum;

/* Copies the terms, and adds up those with equal strings. With qubits zero, the highest qubit in a term is the last.
 * On failure a constructor sets *sum to NULL. */
RITZ_API ritz_status ritz_pauli_sum_create(ritz_context *ctx, int qubits, const ritz_pauli_term *terms, int64_t count,
                                           ritz_pauli_sum **sum);

/* From OpenFermion's text or QuEST's, in a file or a string. */
RITZ_API ritz_status ritz_pauli_sum_read(ritz_context *ctx, const char *path, ritz_pauli_sum **sum);
RITZ_API ritz_status ritz_pauli_sum_parse(ritz_context *ctx, const char *text, ritz_pauli_sum **sum);

/* Its operators stay valid. NULL is allowed. */
RITZ_API void ritz_pauli_sum_destroy(ritz_pauli_sum *sum);

typedef struct ritz_pauli_sum_info {
    int qubits;
    int64_t count;
    const ritz_pauli_term *terms; /* they live as long as the sum */
    bool real;                    /* as a matrix: every string has an even number of Y */
} ritz_pauli_sum_info;

RITZ_API ritz_pauli_sum_info ritz_pauli_sum_describe(const ritz_pauli_sum *sum);

/* The sum as a Hermitian operator on 2^qubits rows, in the precision of type, and real if the sum is. */
RITZ_API ritz_status ritz_pauli_sum_operator(ritz_pauli_sum *sum, ritz_type type, ritz_operator **H);

/* <psi|P|psi> or Tr(rho P), for each register of the batch, which may have more qubits than the sum. */
RITZ_API ritz_status ritz_qubits_expect_pauli(ritz_qubits *q, ritz_pauli string, double *values);
RITZ_API ritz_status ritz_qubits_expect(ritz_qubits *q, ritz_pauli_sum *sum, double *values);

#endif

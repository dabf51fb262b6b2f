/* What can be learnt of a register without changing it. Each call runs the queue first.
 *
 * Results are on the host, one register of a batch after another. None is divided by the state's norm, but shots are
 * drawn as if the state were normalised. An outcome has each result at its qubit's bit, and zeros elsewhere.
 * Sums are in double precision. An entry below zero on a density matrix's diagonal counts as a probability of zero. */
#ifndef RITZ_READOUT_H
#define RITZ_READOUT_H

#include <ritz/register.h>

/* The probability that these qubits show their bits in outcome. With no qubits, the squared norm or the trace. */
RITZ_API ritz_status ritz_qubits_probability(ritz_qubits *q, uint64_t qubits, uint64_t outcome, double *probabilities);

/* All 2^k probabilities of k qubits. Bit i of an entry's index is the i-th lowest of them. */
RITZ_API ritz_status ritz_qubits_probabilities(ritz_qubits *q, uint64_t qubits, double *probabilities);

/* The count likeliest outcomes of k qubits, for count up to 2^k: by falling probability, and equal ones by rising
 * outcome. Probabilities are equal here if they differ by a relative 1e-11 or less, 1e-5 in single precision, so that
 * rounding does not decide the list. It needs no room for all 2^k probabilities. */
RITZ_API ritz_status ritz_qubits_likeliest(ritz_qubits *q, uint64_t qubits, int64_t count, uint64_t *outcomes,
                                           double *probabilities);

/* Independent outcomes of measuring these qubits. The same state and seed give the same shots, and more shots begin
 * with those of fewer. The registers of a batch draw independently. A norm that is zero or not finite is refused. */
RITZ_API ritz_status ritz_qubits_sample(ritz_qubits *q, uint64_t qubits, int64_t shots, uint64_t seed,
                                        uint64_t *outcomes);

/* <a|b> of state vectors, Tr(a' b) of density matrices, and <psi|rho|psi> of one of each. The registers have one
 * context, size and precision, and the same batch unless one of them is single. */
RITZ_API ritz_status ritz_qubits_inner_product(ritz_qubits *a, ritz_qubits *b, ritz_complex *products);

/* The 2^k x 2^k density matrix of k qubits, by rows. Bit i of an index is the i-th lowest of them. */
RITZ_API ritz_status ritz_qubits_reduced_density(ritz_qubits *q, uint64_t qubits, ritz_complex *matrices);

#endif

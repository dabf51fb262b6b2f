/* Gates and noise channels. The named gates have Qiskit's matrices, global phase included. */
#ifndef RITZ_GATES_H /* RITZ_GATE_H is the Hadamard gate */
#define RITZ_GATES_H

#include <ritz/pauli.h>

typedef enum ritz_gate_kind {
    /* On one target */
    RITZ_GATE_I = 0,
    RITZ_GATE_X,
    RITZ_GATE_Y,
    RITZ_GATE_Z,
    RITZ_GATE_H,
    RITZ_GATE_S,
    RITZ_GATE_SDG,
    RITZ_GATE_T,
    RITZ_GATE_TDG,
    RITZ_GATE_SX,
    RITZ_GATE_SXDG,
    RITZ_GATE_RX, /* exp(-i angle X / 2), and so on */
    RITZ_GATE_RY,
    RITZ_GATE_RZ,
    RITZ_GATE_P, /* diag(1, exp(i angle)) */
    RITZ_GATE_U, /* P(phi) RY(theta) P(lambda), for the angles theta, phi, lambda */

    /* On two targets */
    RITZ_GATE_SWAP,
    RITZ_GATE_ISWAP,
    RITZ_GATE_RXX,
    RITZ_GATE_RYY,
    RITZ_GATE_RZZ,
    RITZ_GATE_RZX, /* with Z on the first */

    /* On none */
    RITZ_GATE_PHASE,    /* exp(i angle) */
    RITZ_GATE_ROTATION, /* exp(-i angle pauli / 2) */

    /* On count targets, of which the first is the lowest bit of the matrix's indices */
    RITZ_GATE_MATRIX,   /* unitary, by rows, on up to 14 targets */
    RITZ_GATE_DIAGONAL, /* 2^count numbers of modulus one */

    /* Channels, for density matrices. They take no controls, and p is the probability. */
    RITZ_CHANNEL_DEPHASING,    /* (1 - p) rho + p Z rho Z, on one target */
    RITZ_CHANNEL_DAMPING,      /* |1> decays to |0> with probability p, on one target */
    RITZ_CHANNEL_DEPOLARIZING, /* (1 - p) rho + p times the mean of P rho P over all strings P but the identity, on
                                  count targets; default one */
    RITZ_CHANNEL_KRAUS /* the sum of K rho K' over the matrices K, whose K' K add up to one, on up to 6 targets */
} ritz_gate_kind;

enum { RITZ_MAX_TARGETS = 32 };

typedef struct ritz_gate {
    ritz_gate_kind kind;
    int targets[RITZ_MAX_TARGETS];
    int count;
    uint64_t controls, zero_controls; /* it acts where all of the first are 1 and all of the second are 0 */
    double angles[3];
    /* In a circuit, angle i also gains factors[i] times the parameter numbered parameters[i]. */
    double factors[3];
    int parameters[3];
    int operators; /* Kraus matrices, one after another */
    const ritz_complex *matrix;
    ritz_pauli pauli;
    double probability;
} ritz_gate;

/* Queues the gate on every register of the batch. The gate and its matrix are free for reuse on return. */
RITZ_API ritz_status ritz_qubits_apply(ritz_qubits *q, const ritz_gate *gate);

#endif

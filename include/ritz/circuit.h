/* Circuits: gates with parameters, measurements into classical bits, and conditions on those. */
#ifndef RITZ_CIRCUIT_H
#define RITZ_CIRCUIT_H

#include <ritz/gate.h>
#include <ritz/solver.h>

typedef struct ritz_circuit ritz_circuit;

/* An empty circuit with this many qubits and classical bits. It lies on the host, and may run on the registers of any
 * context while its own lives. On failure a constructor sets *circuit to NULL. */
RITZ_API ritz_status ritz_circuit_create(ritz_context *ctx, int qubits, int bits, ritz_circuit **circuit);

/* From OpenQASM 2 or 3, in a file or a string. Qubits, bits and inputs are numbered in the order of their declarations.
 * If there are more than 50 qubits, those that nothing acts on are left out. */
RITZ_API ritz_status ritz_circuit_read(ritz_context *ctx, const char *path, ritz_circuit **circuit);
RITZ_API ritz_status ritz_circuit_parse(ritz_context *ctx, const char *text, ritz_circuit **circuit);

/* NULL is allowed. */
RITZ_API void ritz_circuit_destroy(ritz_circuit *circuit);

/* These add to the end, or fail and leave the circuit as it was. A gate and its matrix are copied. */
RITZ_API ritz_status ritz_circuit_append(ritz_circuit *circuit, const ritz_gate *gate);
RITZ_API ritz_status ritz_circuit_measure(ritz_circuit *circuit, int qubit, int bit);
RITZ_API ritz_status ritz_circuit_reset(ritz_circuit *circuit, int qubit);

/* What is added between if and its else, or its end, runs only where each of the count classical bits has its value,
 * 0 or 1. What is added between else and end runs only where one has not. Conditions nest. */
RITZ_API ritz_status ritz_circuit_if(ritz_circuit *circuit, int count, const int *bits, const uint8_t *values);
RITZ_API ritz_status ritz_circuit_else(ritz_circuit *circuit);
RITZ_API ritz_status ritz_circuit_end(ritz_circuit *circuit);

typedef struct ritz_circuit_info {
    int qubits, bits;
    int used_qubits; /* that something acts on */
    int parameters;  /* a file's inputs, or one more than the highest that a gate names */
    int64_t gates;   /* unitary ones */
    int64_t channels, measurements, resets, conditions;
} ritz_circuit_info;

RITZ_API ritz_circuit_info ritz_circuit_describe(const ritz_circuit *circuit);

/* The name of a file's input, which lives as long as the circuit; NULL for any other parameter. */
RITZ_API const char *ritz_circuit_parameter_name(const ritz_circuit *circuit, int parameter);

/* Applies the circuit to q, which has at least its qubits. parameters has a set for each register of the batch, one
 * after another. Unless it is NULL, bits receives the classical bits likewise, a byte each; they start at 0. Channels
 * need a density matrix, and conditions a batch of one. */
RITZ_API ritz_status ritz_circuit_run(const ritz_circuit *circuit, const double *parameters, ritz_qubits *q,
                                      uint8_t *bits);

/* The same without the final measurements: those after which come no condition and no other use of their qubit. */
RITZ_API ritz_status ritz_circuit_prepare(const ritz_circuit *circuit, const double *parameters, ritz_qubits *q);

typedef struct ritz_distribution_options {
    int64_t top;   /* how many of the likeliest outcomes; default 16, and negative for none */
    int64_t shots; /* up to 10^9 */
    uint64_t seed; /* of the shots */
    bool single_precision;
    int64_t max_branches; /* of the exact sum; default 2^32 over the state's amplitudes, but from 2^6 to 2^18 */

    /* Hears of each branch as an iteration, whose residual is the share of the probability, or the shots, still to
     * come. The count starts again if another method is tried. */
    ritz_monitor *monitor;
    void *monitor_user;
} ritz_distribution_options;

/* An outcome is a string of '0' and '1', with bit 0 at the right. Lists fall by weight, and then rise by outcome. */
typedef struct ritz_distribution {
    int width;      /* characters in an outcome */
    bool of_qubits; /* nothing is measured, so outcomes show all declared qubits and not the classical bits */
    bool exact;     /* the likeliest were found */
    bool density;   /* a density matrix was simulated */
    int64_t branches;

    int64_t likeliest; /* fewer than top if all others have probability zero, to rounding */
    char **outcomes;
    double *probabilities;

    int64_t drawn; /* different outcomes among the shots */
    char **drawn_outcomes;
    int64_t *counts;
} ritz_distribution;

/* Runs the circuit from |0...0> on the device of ctx, for the exact probabilities of its likeliest outcomes, summed
 * over the branches of measurements and resets, and for shots. If that sum is too large, the call fails with
 * RITZ_INVALID_ARGUMENT, unless it has shots to draw: then it returns those alone. On failure the result is empty. */
RITZ_API ritz_status ritz_circuit_distribution(ritz_context *ctx, const ritz_circuit *circuit, const double *parameters,
                                               const ritz_distribution_options *options, ritz_distribution *result);

/* Returns the lists to the context that made them, and empties the result. */
RITZ_API void ritz_distribution_free(ritz_context *ctx, ritz_distribution *result);

/* The expectation of H in the circuit's image of the state vector start, and its derivatives by the parameters, for
 * each register of the batch. start is left as it is. By the adjoint method, in two more states' worth of memory. The
 * circuit must be unitary, but for measurements at its end, which are left out. energies may be NULL. */
RITZ_API ritz_status ritz_circuit_gradient(const ritz_circuit *circuit, const double *parameters, ritz_qubits *start,
                                           ritz_pauli_sum *H, double *energies, double *gradients);

#endif

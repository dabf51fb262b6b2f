/* A register of qubits, as a state vector or a density matrix, or a batch of such registers.
 *
 * Qubit j is bit j of a basis state's index, and a set of qubits is a mask with those bits. Gates are queued, and run
 * together when a result is needed. Results of a batch come one register after another. */
#ifndef RITZ_REGISTER_H
#define RITZ_REGISTER_H

#include <ritz/block.h>

#define RITZ_QUBIT(j) ((uint64_t)1 << (j))

typedef struct ritz_qubits ritz_qubits;

typedef struct ritz_qubits_options {
    bool single_precision; /* c64 instead of c128 */
    bool density;          /* a density matrix, whose entry (r, c) is amplitude r + 2^qubits c */
    int64_t batch;         /* registers; default 1 */
    uint64_t seed;         /* of measurements and resets */
} ritz_qubits_options;

/* In the state |0...0>. On failure *q is NULL. */
RITZ_API ritz_status ritz_qubits_create(ritz_context *ctx, int qubits, const ritz_qubits_options *options,
                                        ritz_qubits **q);

/* On the caller's complex block, as it stands, with a column for each register. The block sets the precision and the
 * batch, must outlive q, and counts as a view until it is released. */
RITZ_API ritz_status ritz_qubits_wrap(ritz_context *ctx, ritz_block amplitudes, const ritz_qubits_options *options,
                                      ritz_qubits **q);

/* A wrapped block first gets the gates that are still queued. NULL is allowed. */
RITZ_API void ritz_qubits_destroy(ritz_qubits *q);

typedef struct ritz_qubits_info {
    int qubits;
    bool density;
    int64_t batch;
    ritz_type type;
} ritz_qubits_info;

RITZ_API ritz_qubits_info ritz_qubits_describe(const ritz_qubits *q);

/* Runs the queue and lends the amplitudes as a block, for solvers or for the caller's own code on the context's stream.
 * Until every view is released no call is deferred, so the block is never stale. A released block must not be used. */
RITZ_API ritz_status ritz_qubits_view(ritz_qubits *q, ritz_block *amplitudes);
RITZ_API void ritz_qubits_release(ritz_qubits *q);

/* Runs the queue and waits for it. */
RITZ_API ritz_status ritz_qubits_synchronize(ritz_qubits *q);

/* Starts the random numbers of measurements and resets afresh. */
RITZ_API void ritz_qubits_seed(ritz_qubits *q, uint64_t seed);

/* These set every register of a batch. Random states are pure, uniform on the unit sphere, and differ in a batch. */
RITZ_API ritz_status ritz_qubits_set_basis(ritz_qubits *q, uint64_t index);
RITZ_API ritz_status ritz_qubits_set_plus(ritz_qubits *q);
RITZ_API ritz_status ritz_qubits_set_random(ritz_qubits *q, uint64_t seed);

/* Between registers of one context, size and precision. A single register goes to all of a batch, and a state vector
 * goes to a density matrix as |psi><psi|. */
RITZ_API ritz_status ritz_qubits_copy(ritz_qubits *from, ritz_qubits *to);

/* Between count amplitudes of one register of the batch, from first on, and an array on the host. What is written must
 * be finite, and is not normalised. */
RITZ_API ritz_status ritz_qubits_read(ritz_qubits *q, int64_t member, int64_t first, int64_t count,
                                      ritz_complex *amplitudes);
RITZ_API ritz_status ritz_qubits_write(ritz_qubits *q, int64_t member, int64_t first, int64_t count,
                                       const ritz_complex *amplitudes);

/* Projects these qubits onto their bits in outcome, and normalises. It is queued like a gate. A register in which the
 * outcome has probability zero, to rounding, is left as it was. The next call that needs the amplitudes then fails,
 * once, with RITZ_INVALID_ARGUMENT and a message that names the projection; while a view lives, this call does. */
RITZ_API ritz_status ritz_qubits_project(ritz_qubits *q, uint64_t qubits, uint64_t outcome);

/* Measures these qubits and collapses the state. An outcome has each result at its qubit's bit, and zeros elsewhere. */
RITZ_API ritz_status ritz_qubits_measure(ritz_qubits *q, uint64_t qubits, uint64_t *outcomes);

/* Queues a return of these qubits to |0>: by a measurement in a state vector, and by the channel in a density matrix.
 */
RITZ_API ritz_status ritz_qubits_reset(ritz_qubits *q, uint64_t qubits);

#endif

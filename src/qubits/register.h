/* The register, and the frame of the calls on it. */
#ifndef QUBITS_REGISTER_H
#define QUBITS_REGISTER_H

#include "linalg/block.h"
#include "qubits/bits.h"

#include <ritz/register.h>

/* Of an index, so a density matrix has half as many qubits. No memory comes near. */
enum { MOST_BITS = 50 };

struct ritz_qubits {
    ritz_context *ctx;
    ritz_block state; /* a column for each member of the batch */
    int qubits;
    bool density;
    bool wrapped;
    int64_t views;
    int64_t calls; /* that change the state, counted to name one that fails late */
    uint64_t seed, draws;
    struct gate_queue *queue;
};

static inline uint64_t all_qubits(const ritz_qubits *q)
{
    return low_bits(q->qubits);
}

/* Begins a call that needs the amplitudes: runs the queue, and fails if a projection in it did. False on failure. */
bool begin_result(ritz_qubits *q, const char *name);

/* The same within a call, as for a second register. */
bool bring_up_to_date(ritz_qubits *q);

/* Ends a call that has queued work, and runs that at once if a view lives. */
ritz_status end_queued(ritz_qubits *q);

/* These fail the call, naming the qubit, and return false if they find a fault or the call has failed already. */
bool check_qubits(ritz_context *ctx, uint64_t qubits, int count);
bool check_outcome(const ritz_qubits *q, uint64_t qubits, uint64_t outcome);

#endif

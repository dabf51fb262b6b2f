/* The register, and the frame of the calls on it. */
#ifndef QUBITS_REGISTER_H
#define QUBITS_REGISTER_H

#include "linalg/block.h"
#include "qubits/bits.h"

#include <ritz/register.h>

/* Of an index, so a density matrix has half as many qubits. No memory comes near. */
enum { MOST_BITS = 50, MOST_PIECES = 12, MOST_POSTED = 64 };

struct ritz_qubits {
    ritz_context *ctx;
    ritz_block state; /* a column for each member of the batch */
    int qubits;
    bool density;
    bool wrapped;
    int64_t views;
    uint64_t seed, draws;
    int64_t questions; /* calls that project, measure or reset, counted to name one that fails late */
    bool has_verdicts; /* that the host has not seen */

    struct gate_queue *queue;
    struct pass_work *passes;
    const double *parameters; /* on the device for a batch, and otherwise on the host */
    int parameter_count;

    /* For each member of the batch, on the device but for the last. */
    double *results, *weights; /* two of each; results are any call's to use */
    struct verdict *verdicts, *verdicts_seen;
    uint64_t *posted; /* mapped words, to which a kernel writes the expectation values of a small batch */

    int piece_count;
    void *pieces[MOST_PIECES];
};

struct slope_log;

/* A register of these amplitudes, all of whose memory is in the current scope. NULL once the call has failed. */
ritz_qubits *new_register(ritz_context *ctx, ritz_block state, bool density, struct slope_log *slopes);

/* As pool_take, for memory that lives as long as q. */
void *take_for(ritz_qubits *q, memory_kind kind, int64_t count, size_t item_size);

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

/* Makes the failure of a public call that of the call around it. True if neither has failed. */
static inline bool adopt(ritz_context *ctx, ritz_status status)
{
    if (status != RITZ_OK) fail(ctx, status, "%s", ctx->message);
    return !failed(ctx);
}

/* These fail the call, naming the qubit, and return false if they find a fault or the call has failed already. */
bool check_qubits(ritz_context *ctx, uint64_t qubits, int count);
bool check_outcome(const ritz_qubits *q, uint64_t qubits, uint64_t outcome);

#endif

/* The operations that a register has yet to run. They are fused as they arrive, and nothing here allocates. */
#ifndef QUBITS_QUEUE_H
#define QUBITS_QUEUE_H

#include "qubits/operation.h"
#include "qubits/register.h"

enum { QUEUE_OPERATIONS = 4096, QUEUE_NUMBERS = 32768 };

typedef struct gate_queue {
    int count, numbers_used;
    int enough; /* more operations than this are run */
    /* Gates on one bit alone are multiplied up here, and join the queue only when another operation needs that bit.
     * That also keeps each beside the operation that will bring its bit into a tile. */
    uint64_t floating;
    number singles[MOST_BITS][4];
    int last[MOST_BITS]; /* one more than the place of the last operation on each bit; zero if it cannot be joined */
    operation operations[QUEUE_OPERATIONS];
    __attribute__((aligned(16))) number numbers[QUEUE_NUMBERS];
} gate_queue;

void open_queue(ritz_qubits *q);

/* Copies the operation and its numbers. A full queue is run first. */
void enqueue(ritz_qubits *q, const operation *op);

/* Launches everything in the queue. */
void run_queue(ritz_qubits *q);

/* The same even if the call has failed, for gates that were accepted before that and cannot wait. */
void run_queue_regardless(ritz_qubits *q);

#endif

/* The passes in which a Pauli sum goes over states of one type and size (kernels/pauli_tiles.h). */
#ifndef QUBITS_PAULI_PLAN_H
#define QUBITS_PAULI_PLAN_H

#include "qubits/kernels/pauli_tiles.h"
#include "qubits/pauli_sum.h"

typedef enum plan_use { FOR_READINGS, FOR_PRODUCTS } plan_use;

typedef struct pauli_plan {
    struct pauli_plan *next;
    ritz_type type;
    int qubits;
    plan_use use;
    bool has_far; /* in the first pass */
    int64_t count;
    pauli_pass *passes;
    tile_group *groups; /* of all passes, on the device */
    signed_term *terms;
} pauli_plan;

/* Otherwise the sum goes a row at a time. */
bool suits_tiles(const ritz_context *ctx, int qubits, int64_t columns);

/* Made on first use, and kept with the sum. NULL once the call has failed. */
const pauli_plan *plan_for(ritz_pauli_sum *sum, ritz_type type, int qubits, plan_use use);
void drop_plans(ritz_pauli_sum *sum);

/* Queues the product or the reading, in the sum's unit, for a block of vectors or of density matrices. */
void run_pauli_sum(ritz_pauli_sum *sum, ritz_block in, bool density, pauli_operands v);

#endif

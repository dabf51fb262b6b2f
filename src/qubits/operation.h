/* What the queue holds: a few kinds of operation on the bits of an index, to which all gates are reduced. */
#ifndef QUBITS_OPERATION_H
#define QUBITS_OPERATION_H

#include "qubits/kernels/program.h"

#include <complex.h>
#include <stdbool.h>

typedef double complex number;

enum { MOST_MIXED = GPU_CELL_BITS }; /* targets of one operation */

typedef enum operation_kind {
    NOTHING,
    MATRIX,      /* by rows, with the lowest target as the lowest bit */
    MULTIPLEXED, /* two matrices on one target, for where the one bit of parity is 0 and 1 */
    FLIP,        /* X on one target, or the swap of two */
    TURN,        /* cos - i sin P for the number cos + i sin, where P has X or Y on the targets and Z or Y on parity */
    PHASE,       /* the number, conjugated where index & parity is odd */
    SLOPE,       /* sums half the expectation of P, as TURN has it */
    WEIGHING,
    COLLAPSING /* its numbers are a question */
} operation_kind;

/* It holds where index & mask == value. */
typedef struct condition {
    uint64_t mask, value;
} condition;

/* value + factor times a register's own parameter */
typedef struct angle {
    double value, factor;
    int parameter;
} angle;

typedef struct operation {
    operation_kind kind;
    uint64_t targets, parity;
    condition when;
    const number *numbers;
    angle bound; /* if it has a factor, the number is exp(i bound); for a SLOPE, it says whose derivative this is */
} operation;

static inline uint64_t bits_read(const operation *op)
{
    return op->when.mask | op->parity;
}

static inline uint64_t bits_touched(const operation *op)
{
    return op->targets | bits_read(op);
}

/* These see the whole state, so nothing moves past them. */
static inline bool is_barrier(const operation *op)
{
    return op->kind >= WEIGHING;
}

static inline int number_count(const operation *op)
{
    if (op->kind == MATRIX) return 1 << 2 * count_bits(op->targets);
    if (op->kind == MULTIPLEXED) return 8;
    return op->kind == COLLAPSING ? (int)(sizeof(question) / sizeof(number)) : op->kind == TURN || op->kind == PHASE;
}

#endif

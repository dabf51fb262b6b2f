/* What one pass does to each tile, as the host writes it and the kernel reads it.
 *
 * A program is a row of stages. In a stage the tile is dealt out in hands, each of the cells that differ only in a few
 * chosen qubits. A thread takes a hand, in registers on a GPU, and runs the stage's instructions on it. An amplitude's
 * index here is its tile's number followed by its position. Each record is a multiple of 16 bytes. */
#ifndef QUBITS_KERNELS_PROGRAM_H
#define QUBITS_KERNELS_PROGRAM_H

#include "qubits/bits.h"

enum { GPU_CELL_BITS = 4, MOST_CELL_BITS = 6, MOST_HAND_BITS = 12 };

typedef struct __attribute__((aligned(16))) stage {
    uint16_t zero, is_last;
    uint16_t cells[MOST_CELL_BITS]; /* for each bit of a cell's number, its slot */
    uint32_t hands[MOST_HAND_BITS]; /* for each bit of a hand's number: its position, and above 16 bits its slot */
} stage;

/* A set of cells has a bit for each. This is the set of those whose number has bit j. */
BITS_INLINE uint64_t cells_with(int j)
{
    return j == 0   ? 0xaaaaaaaaaaaaaaaa
           : j == 1 ? 0xcccccccccccccccc
           : j == 2 ? 0xf0f0f0f0f0f0f0f0
           : j == 3 ? 0xff00ff00ff00ff00
           : j == 4 ? 0xffff0000ffff0000
                    : 0xffffffff00000000;
}

typedef enum opcode {
    /* These have no condition. A matrix follows by rows, or one for each parity, or a phase. */
    MIX_REAL,
    MIX_COMPLEX,
    MULTIPLEX,      /* of two targets it mixes the lower, and the other is the parity */
    MULTIPLEX_HIGH, /* the other way round */
    TWIST,          /* a phase, conjugated where the parity is odd; up to two targets belong to the parity */
    SWAP_LANES,     /* the target trades places with bit extra of the lane */

    /* A matrix follows, or cos and sin of half an angle. */
    MIX_CONTROLLED,
    MIX_WIDE, /* on three or four targets */
    EXCHANGE,
    TURN_REAL, /* by a Pauli string with an odd number of Y */
    TURN_IMAGINARY,
    PHASES, /* extra phase_terms follow */

    /* Those that sum add to the sum numbered extra. */
    WEIGH,    /* two sums: the weights inside and outside the condition */
    COLLAPSE, /* a question follows; extra is one more than the number of its weights, or zero for an earlier pass's */
    SLOPE_REAL,
    SLOPE_IMAGINARY
} opcode;

typedef struct __attribute__((aligned(16))) instruction {
    /* Its bytes, with what follows, above 16 bits. Below, the opcode, and in four bits the targets, or for a CPU their
     * count. Those 16 bits are zero in whatever follows a stage. */
    uint32_t head;
    uint16_t targets, extra; /* targets are bits of a cell's number */
    uint64_t live;           /* a bit for each cell that meets the condition; of cells that mix, for the first alone */
    uint64_t mask, value;    /* the rest of the condition: index & mask == value */
    uint64_t parity, odd;    /* a sign changes with the parity of index & parity, and in the odd cells */
} instruction;

/* A number follows, which multiplies where the condition holds, and is conjugated where the parity is odd. */
typedef struct __attribute__((aligned(16))) phase_term {
    uint64_t mask, value, parity;
} phase_term;

/* A projection, or the measurement of one qubit. */
typedef struct __attribute__((aligned(16))) question {
    int64_t call;
    uint64_t qubits, outcome;
    uint64_t seed, draw; /* a projection has no draw */
    double least;        /* a probability up to this is rounding error */
} question;

/* What became of the questions to one register. */
typedef struct verdict {
    uint64_t measured;
    int64_t failed_call;      /* the first, or zero */
    uint64_t qubits, outcome; /* of that call, if it was a projection */
} verdict;

/* The number at this byte of the program is exp(i (angle + factor parameter)), for each register's own parameter. */
typedef struct __attribute__((aligned(16))) binding {
    int64_t at, parameter;
    double angle, factor;
} binding;

#endif

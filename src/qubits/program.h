/* Writes the program of a pass (kernels/program.h). */
#ifndef QUBITS_PROGRAM_H
#define QUBITS_PROGRAM_H

#include "qubits/operation.h"
#include "qubits/tiles.h"

/* A sum is charged so many bytes, which bounds the sums of a program too. */
enum { PROGRAM_BYTES = 16 << 10, BYTES_FOR_A_SUM = 128, MOST_SUMS = PROGRAM_BYTES / BYTES_FOR_A_SUM };

typedef struct program {
    tile_shape shape;
    int cell_bits;
    bool single_precision;
    uint64_t tile;      /* the bits of the state that are in it */
    uint8_t places[64]; /* of the state's bits in an index */

    stage *last;                   /* so far */
    uint8_t order[MOST_TILE_BITS]; /* its positions: those of a hand's number, and then of a cell's */
    bool can_leave;                /* a GPU can store its hands as they are (kernels/conveyor.h) */

    int room, stage_bytes, instructions, binding_count, sums;
    bool changes_state;
    bool ends_in_weighing;   /* whose sums are the last two */
    angle slopes[MOST_SUMS]; /* whose derivative each sum is, if they are slopes */
    binding bindings[PROGRAM_BYTES / 64];
    __attribute__((aligned(16))) char bytes[PROGRAM_BYTES];
} program;

/* Begins an empty program of at most room bytes, for a tile of these bits of the state's. */
void begin_program(program *p, uint64_t tile, int state_bits, int room);

/* The most bytes that an operation adds, and that the operations of another stage may add. */
int size_in_program(const operation *op);
int room_for_stage(const program *p);

/* The operations have at most cell_bits targets between them, all in the tile. The list is used up. */
void add_stage(program *p, const operation **operations, int count);

/* Puts the bindings behind the stages, and returns the size of the whole. */
int end_program(program *p);

#endif

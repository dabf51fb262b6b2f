/* Which operations can run next on a few bits. The same rule picks the bits of a tile, and those of each stage in it.
 *
 * An operation needs only its targets among the chosen bits. It may overtake any that it commutes with for a plain
 * reason: on each bit that they share, both are diagonal. */
#ifndef QUBITS_SCHEDULE_H
#define QUBITS_SCHEDULE_H

#include "qubits/operation.h"

enum { LONGEST_LOOK_AHEAD = 1024 };

typedef struct agenda {
    const operation **next, **end; /* the operations that are left, in order */
    int look_ahead;
    bool searches;      /* a pass takes so long that a better choice repays trying many */
    uint64_t unordered; /* a bit that operations need as a target, but leave as it is */
} agenda;

/* Up to most of the allowed bits, the given ones among them, on which many operations can run. */
uint64_t choose_bits(const agenda *a, uint64_t given, uint64_t allowed, int most);

/* Moves the operations that can run on these bits to taken, in order, while their sizes fit the room. It stops after a
 * WEIGHING, and returns their count. */
int take_operations(agenda *a, uint64_t bits, int room, int (*size_of)(const operation *), const operation **taken);

#endif

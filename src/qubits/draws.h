/* Random numbers on the host, from a counter. */
#ifndef QUBITS_DRAWS_H
#define QUBITS_DRAWS_H

#include <stdint.h>

typedef struct draws {
    uint64_t seed, count;
} draws;

uint64_t draw_bits(draws *d);

/* How many of the trials succeed. The time grows with the square root of their number. */
int64_t draw_binomial(draws *d, int64_t trials, double probability);

#endif

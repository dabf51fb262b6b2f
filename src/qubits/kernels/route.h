/* A route visits rows of a state in an order of its own, and pairs each with a slot in another array. Row and slot are
 * both sums over the bits of the step's number, so three short tables give them. */
#ifndef QUBITS_KERNELS_ROUTE_H
#define QUBITS_KERNELS_ROUTE_H

#include "qubits/bits.h"

enum { ROUTE_TABLES = 3 };

typedef struct __attribute__((aligned(16))) stop {
    int64_t row, slot;
} stop;

typedef struct route {
    const stop *tables;
    int64_t table_bits;
} route;

BITS_INLINE stop stop_at(route r, int64_t step)
{
    stop sum = {0, 0};
    for (int t = 0; t < ROUTE_TABLES; t++, step >>= r.table_bits) {
        const stop part = r.tables[(t << r.table_bits) + (step & (int64_t)low_bits((int)r.table_bits))];
        sum.row += part.row;
        sum.slot += part.slot;
    }
    return sum;
}

#endif

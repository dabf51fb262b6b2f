/* Probabilities summed over bits of the row, in double precision and in an order that the batch does not change. */
#ifndef QUBITS_MARGINALS_H
#define QUBITS_MARGINALS_H

#include "qubits/register.h"

/* Probabilities: the squares of a complex block's entries, or the entries of a block of doubles. */
typedef struct weights {
    ritz_block x;
    uint64_t bits;         /* the rows that count are those made of these */
    const int64_t *starts; /* if set, on the device: an offset for each column */
} weights;

static inline weights weights_in(ritz_block x)
{
    return (weights){.x = x, .bits = (uint64_t)x.rows - 1};
}

/* All results are packed blocks of doubles in the current scope. */
weights weights_of(const ritz_qubits *q);

/* The sum, or the largest, of the weights that share each value of the kept bits. */
ritz_block sums_by(ritz_context *ctx, weights w, uint64_t kept);
ritz_block largest_by(ritz_context *ctx, weights w, uint64_t kept);

/* Those sums can be half as large as the state, so they are also to be had in slices. This one starts at entry first,
 * counted through all the columns, which must be a multiple of SLICE_ENTRIES. */
enum { SLICE_ENTRIES = 1 << 20 };
ritz_block slice_of_sums(ritz_context *ctx, weights w, uint64_t kept, int64_t first);

/* A packed block, to the host. */
void fetch_block(ritz_context *ctx, void *host, ritz_block x);

#endif

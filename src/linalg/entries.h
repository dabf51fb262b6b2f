/* An operator's entries on the host, for factorisations. They are read back from the device, so no second copy is kept.
 */
#ifndef LINALG_ENTRIES_H
#define LINALG_ENTRIES_H

#include "linalg/operator.h"
#include "linalg/small.h"

/* Compressed sparse rows in double precision. Each row's columns ascend. */
typedef struct sparse_rows {
    int64_t rows, cols;
    int64_t *start, *column;
    ritz_block values;
} sparse_rows;

/* Where entries go: they are multiplied by factor and moved by (row, col). */
struct entry_sink {
    struct collector *collector;
    int64_t row, col;
    double complex factor;
};

static inline entry_sink scaled_sink(entry_sink sink, double complex factor)
{
    sink.factor *= factor;
    return sink;
}

/* For an operator's method. Repeats add up, and zeros are left out. */
void put_entry(const entry_sink *sink, int64_t i, int64_t j, double complex a);
void list_entries(const ritz_operator *A, entry_sink sink);

/* True of matrices, and of their shifts, sums and block diagonals. check_entries fails the call otherwise. */
bool knows_entries(const ritz_operator *A);
bool check_entries(const ritz_operator *A);

/* At least as many as entries_of holds. */
int64_t count_entries(const ritz_operator *A);

/* These are in the current scope, and empty once the call has failed. take_rows zeroes only start. */
sparse_rows entries_of(const ritz_operator *A);
sparse_rows adjoint_rows(ritz_context *ctx, sparse_rows m);
sparse_rows take_rows(ritz_context *ctx, ritz_type type, int64_t rows, int64_t cols, int64_t count);
void give_rows(ritz_context *ctx, sparse_rows m);

/* Zeros on the host, in the current scope. */
int64_t *take_indices(ritz_context *ctx, int64_t count);

/* Device memory for the host to read: a copy in the current scope, or on the CPU the memory itself. */
const void *host_view(ritz_context *ctx, const void *memory, int64_t count, size_t item_size);

static inline double complex value_at(const sparse_rows *m, int64_t at)
{
    return entry(m->values, at, 0);
}

#endif

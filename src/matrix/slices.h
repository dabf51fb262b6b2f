/* Packing runs of CSR entries into the slices of kernels/sparse.h. */
#ifndef MATRIX_SLICES_H
#define MATRIX_SLICES_H

#include "linalg/entries.h"
#include "matrix/csr.h"

enum { LONGEST_RUN = 128 };

/* Consecutive entries of the CSR arrays, which become one row of a level. */
typedef struct run {
    int64_t start, length;
} run;

static inline int64_t slice_height(const ritz_context *ctx)
{
    return ctx->device.is_gpu ? GPU_SLICE_HEIGHT : CPU_SLICE_HEIGHT;
}

/* A level on the device, owned by A, whose row i is runs[i]. Adds its size to A's bytes. */
sparse_level pack_slices(ritz_operator *A, const ritz_csr *m, value_kind kind, const run *runs, int64_t rows);

/* Hands a level's entries to the sink, its row i as row_of[i], or as i if that is NULL. */
void unpack_slices(const ritz_operator *A, const sparse_level *level, const int64_t *row_of, entry_sink sink);

#endif

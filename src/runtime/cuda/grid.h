/* What every CUDA kernel is launched with, beside its own arguments. */
#ifndef RUNTIME_CUDA_GRID_H
#define RUNTIME_CUDA_GRID_H

#include <stdint.h>

enum { WARP = 32, BLOCK_THREADS = 256, BLOCKS_PER_MULTIPROCESSOR = 4, GPU_PARTIALS = 1 << 21 };

/* Blocks start with blockIdx.x running fastest. That is the group, so groups that share data run at the same time and
 * meet in L2; or, if they run in turn, the part. */
typedef struct grid {
    int64_t rows, first_group;
    unsigned parts, in_turn;
    uint64_t *partials; /* groups x sums x parts, as bits; between launches, all ones */
} grid;

#endif

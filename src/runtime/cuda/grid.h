/* What every CUDA kernel is launched with, beside its own arguments. */
#ifndef RUNTIME_CUDA_GRID_H
#define RUNTIME_CUDA_GRID_H

#include <stdint.h>

enum { WARP = 32, BLOCK_THREADS = 256, TICKETS = 1 << 16 };

/* blockIdx.x is the group and blockIdx.y the part, so groups that share data run at the same time and meet in L2. */
typedef struct grid {
    int64_t rows, first_group;
    double *partials;
    unsigned *tickets; /* for each group, how many of its blocks are done; zero between launches */
} grid;

#endif

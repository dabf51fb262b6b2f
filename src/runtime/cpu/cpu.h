/* The CPU back end, and what the rest of the runtime needs to know of the host. */
#ifndef RUNTIME_CPU_CPU_H
#define RUNTIME_CPU_CPU_H

#include "runtime/backend.h"

enum { CPU_PARTIALS = 1 << 18 };

typedef struct cpu_state {
    double marks[CLOCK_MARKS];
    double partials[CPU_PARTIALS]; /* parts x groups x sums, for as many groups of a launch as fit */
} cpu_state;

extern const backend cpu_backend;

bool cpu_knows_build(const char *name);
size_t host_memory_size(void);
const char *host_blas_name(void);

/* Around count calls to BLAS or LAPACK that are to share this many threads. */
typedef struct blas_frame {
    int callers_threads;
    bool holds_pool;
} blas_frame;

blas_frame begin_blas(int threads, int64_t count);
void end_blas(blas_frame frame);

int64_t cpu_parts(const device *d, int64_t rows);
fault cpu_launch(device *d, const launch *l, const void *args);
fault cpu_multiply(device *d, const matrix_product *p);
fault cpu_size_workspace(device *d, eigenproblems *e);
fault cpu_diagonalize(device *d, const eigenproblems *e);

#endif

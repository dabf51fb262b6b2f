/* The CUDA back end's state, shared by its files. */
#ifndef RUNTIME_CUDA_STATE_H
#define RUNTIME_CUDA_STATE_H

#include "runtime/backend.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cuda_state {
    int ordinal, callers_ordinal;
    bool chains_launches;
    bool shares_page_tables; /* with the host, as Grace Hopper does: all its memory is then as good as pinned */
    /* Graphs are recorded on a stream of their own, because the default stream cannot be captured. */
    cudaStream_t stream, own_stream, capture_stream;
    cudaEvent_t handover; /* from one stream to the next; made on first use */
    uint64_t *partials;
    cublasHandle_t blas; /* made on first use */
    void *blas_workspace;
    struct cuda_solver *solver; /* loaded on first use */
    cudaEvent_t marks[CLOCK_MARKS];
} cuda_state;

/* Also clears the error, so that it is not reported again by a later call, the user's included. */
fault cuda_fault(cudaError_t error);

/* Says whether the kernels run on the current device, and how they can be launched there. */
fault cuda_probe_kernels(cuda_state *s, int *architecture);

int64_t cuda_parts(const device *d, int64_t rows);
fault cuda_launch(device *d, const launch *l, const void *args);
fault cuda_post(device *d, mailbox *box, const void *record, size_t words);
fault cuda_multiply(device *d, const matrix_product *p);
fault cuda_size_workspace(device *d, eigenproblems *e);
fault cuda_diagonalize(device *d, const eigenproblems *e);
void cuda_close_solver(cuda_state *s);

#ifdef __cplusplus
}
#endif

#endif

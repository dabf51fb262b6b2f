/* Hermitian eigenproblems by cuSOLVER. It and the libraries that it needs are slow to load and most programs never use
 * them, so it is opened on first use rather than linked. */
#include "runtime/cuda/state.h"

#include <cusolverDn.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

/* Spelled out, because the headers of the oldest toolkits that build Ritz lack cusolverDnXsyevBatched. */
typedef cusolverStatus_t size_function(cusolverDnHandle_t, cusolverDnParams_t, cusolverEigMode_t, cublasFillMode_t,
                                       int64_t, cudaDataType, const void *, int64_t, cudaDataType, const void *,
                                       cudaDataType, size_t *, size_t *, int64_t);
typedef cusolverStatus_t solve_function(cusolverDnHandle_t, cusolverDnParams_t, cusolverEigMode_t, cublasFillMode_t,
                                        int64_t, cudaDataType, void *, int64_t, cudaDataType, void *, cudaDataType,
                                        void *, size_t, void *, size_t, int *, int64_t);

typedef struct cuda_solver {
    __typeof__(cusolverDnCreate) *create;
    __typeof__(cusolverDnDestroy) *destroy;
    __typeof__(cusolverDnSetStream) *set_stream;
    size_function *size;
    solve_function *solve;
    cusolverDnHandle_t handle;
    void *host_workspace;
    size_t host_bytes;
} cuda_solver;

static const cudaDataType types[] = {
    [RITZ_F32] = CUDA_R_32F, [RITZ_F64] = CUDA_R_64F, [RITZ_C64] = CUDA_C_32F, [RITZ_C128] = CUDA_C_64F};
static const cudaDataType real_types[] = {
    [RITZ_F32] = CUDA_R_32F, [RITZ_F64] = CUDA_R_64F, [RITZ_C64] = CUDA_R_32F, [RITZ_C128] = CUDA_R_64F};

static fault solver_fault(cusolverStatus_t status)
{
    return status == CUSOLVER_STATUS_SUCCESS        ? NULL
           : status == CUSOLVER_STATUS_ALLOC_FAILED ? "cuSOLVER is out of memory"
                                                    : "cuSOLVER failed";
}

/* The library is never closed, like the runtime that it holds. */
static fault load(cuda_solver *s)
{
    char name[32];
    snprintf(name, sizeof name, "libcusolver.so.%d", CUSOLVER_VER_MAJOR);
    void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    if (!library) return "a dense eigenproblem this large needs cuSOLVER, which could not be loaded";
    s->create = dlsym(library, "cusolverDnCreate");
    s->destroy = dlsym(library, "cusolverDnDestroy");
    s->set_stream = dlsym(library, "cusolverDnSetStream");
    s->size = dlsym(library, "cusolverDnXsyevBatched_bufferSize");
    s->solve = dlsym(library, "cusolverDnXsyevBatched");
    if (!s->create || !s->destroy || !s->set_stream || !s->size || !s->solve) return "this cuSOLVER is too old";
    return solver_fault(s->create(&s->handle));
}

static fault measure(device *d, const eigenproblems *e, size_t *device_bytes, size_t *host_bytes)
{
    cuda_state *state = d->state;
    if (!state->solver) state->solver = calloc(1, sizeof *state->solver);
    cuda_solver *s = state->solver;
    if (!s) return "out of memory on the host";
    const fault cause = s->handle ? NULL : load(s);
    if (cause) return cause;
    return solver_fault(s->size(s->handle, NULL, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, e->order,
                                types[e->type], e->matrices, e->order, real_types[e->type], e->values, types[e->type],
                                device_bytes, host_bytes, e->count));
}

fault cuda_size_workspace(device *d, eigenproblems *e)
{
    size_t host_bytes = 0;
    return measure(d, e, &e->workspace_bytes, &host_bytes);
}

/* Queued work may still use the old buffer. */
static fault reserve_on_host(const device *d, cuda_solver *s, size_t bytes)
{
    if (bytes <= s->host_bytes) return NULL;
    const fault cause = cuda_fault(cudaStreamSynchronize(d->stream));
    free(s->host_workspace);
    s->host_workspace = malloc(bytes);
    s->host_bytes = s->host_workspace ? bytes : 0;
    return s->host_workspace ? cause : "out of memory on the host";
}

fault cuda_diagonalize(device *d, const eigenproblems *e)
{
    size_t device_bytes = 0, host_bytes = 0;
    fault cause = measure(d, e, &device_bytes, &host_bytes);
    cuda_solver *s = ((cuda_state *)d->state)->solver;
    if (!cause) cause = reserve_on_host(d, s, host_bytes);
    if (!cause) cause = solver_fault(s->set_stream(s->handle, d->stream));
    if (cause) return cause;
    return solver_fault(s->solve(s->handle, NULL, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, e->order,
                                 types[e->type], e->matrices, e->order, real_types[e->type], e->values, types[e->type],
                                 e->workspace, e->workspace_bytes, s->host_workspace, s->host_bytes, e->failures,
                                 e->count));
}

void cuda_close_solver(cuda_state *s)
{
    if (!s->solver) return;
    if (s->solver->handle) s->solver->destroy(s->solver->handle);
    free(s->solver->host_workspace);
    free(s->solver);
}

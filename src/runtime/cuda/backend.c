/* Devices, memory, waits and graphs, on the CUDA runtime. */
#include "runtime/cuda/grid.h"
#include "runtime/cuda/state.h"

#include <nvtx3/nvToolsExt.h>

#include <stdio.h>
#include <stdlib.h>

fault cuda_fault(cudaError_t error)
{
    if (error == cudaSuccess) return NULL;
    cudaGetLastError();
    return cudaGetErrorString(error);
}

static void cuda_enter(device *d)
{
    cuda_state *s = d->state;
    cudaGetDevice(&s->callers_ordinal);
    if (s->callers_ordinal != s->ordinal) cudaSetDevice(s->ordinal);
}

static void cuda_leave(device *d)
{
    const cuda_state *s = d->state;
    if (s->callers_ordinal != s->ordinal) cudaSetDevice(s->callers_ordinal);
}

/* Called with the device entered. */
static void cuda_close(device *d)
{
    cuda_state *s = d->state;
    for (int i = 0; i < CLOCK_MARKS; i++)
        if (s->marks[i]) cudaEventDestroy(s->marks[i]);
    if (s->handover) cudaEventDestroy(s->handover);
    cuda_close_solver(s);
    if (s->blas) cublasDestroy(s->blas);
    if (s->own_stream) cudaStreamDestroy(s->own_stream);
    if (s->capture_stream) cudaStreamDestroy(s->capture_stream);
    cudaFree(s->blas_workspace);
    cudaFree(s->partials);
    cuda_leave(d);
    free(s);
    d->state = NULL;
}

static fault describe(device *d, int architecture)
{
    cuda_state *s = d->state;
    struct cudaDeviceProp gpu;
    const fault cause = cuda_fault(cudaGetDeviceProperties(&gpu, s->ordinal));
    if (cause) return cause;
    snprintf(d->name, sizeof d->name, "cuda:%d", s->ordinal);
    snprintf(d->hardware, sizeof d->hardware, "%s", gpu.name);
    snprintf(d->kernels, sizeof d->kernels, "sm_%d", architecture);
    d->multiprocessors = gpu.multiProcessorCount;
    s->shares_page_tables = gpu.pageableMemoryAccessUsesHostPageTables;
    d->stream = s->stream;
    d->build = "cuda";
    d->is_gpu = true;
    d->chunks_ahead = 2;
    d->memory = gpu.totalGlobalMem;
    d->shared_bytes = gpu.sharedMemPerBlockOptin - 1024; /* the rest is for crew_max */
    d->cache_bytes = (size_t)32 << 20;                   /* less would leave the launches on a panel too short */
    d->launch_seconds = 2e-6;
    d->bytes_per_second = 20e9 * gpu.multiProcessorCount;
    return NULL;
}

static fault start_device(device *d)
{
    cuda_state *s = d->state;
    int architecture = 0;
    fault cause = cuda_probe_kernels(s, &architecture);
    if (!cause && !s->stream) cause = cuda_fault(cudaStreamCreate(&s->own_stream));
    if (s->own_stream) s->stream = s->own_stream;
    if (!cause) cause = cuda_fault(cudaStreamCreateWithFlags(&s->capture_stream, cudaStreamNonBlocking));
    if (!cause) cause = cuda_fault(cudaMalloc((void **)&s->partials, GPU_PARTIALS * sizeof *s->partials));
    if (!cause) cause = cuda_fault(cudaMemsetAsync(s->partials, 0xff, GPU_PARTIALS * sizeof *s->partials, s->stream));
    return cause ? cause : describe(d, architecture);
}

static fault cuda_open(device *d, const char *which, void *stream)
{
    int driver = 0, count = 0, ordinal = (int)strtol(which, NULL, 10);
    if (cudaDriverGetVersion(&driver) != cudaSuccess || !driver) return "no NVIDIA driver is installed";
    fault cause = cuda_fault(cudaGetDeviceCount(&count));
    if (!cause && !*which) cause = cuda_fault(cudaGetDevice(&ordinal));
    if (cause) return cause;
    if (ordinal >= count) return "there is no GPU of that number";

    cuda_state *s = d->state = calloc(1, sizeof *s);
    if (!s) return "out of memory on the host";
    s->ordinal = ordinal;
    s->stream = stream;
    cuda_enter(d);
    cause = start_device(d);
    if (cause)
        cuda_close(d);
    else
        cuda_leave(d);
    return cause;
}

static fault cuda_move_to_stream(device *d, void *stream)
{
    cuda_state *s = d->state;
    cudaStream_t next = stream ? stream : cudaStreamLegacy;
    if (next == s->stream) return NULL;
    fault cause = s->handover ? NULL : cuda_fault(cudaEventCreateWithFlags(&s->handover, cudaEventDisableTiming));
    if (!cause) cause = cuda_fault(cudaEventRecord(s->handover, s->stream));
    if (!cause) cause = cuda_fault(cudaStreamWaitEvent(next, s->handover, 0));
    if (!cause) d->stream = s->stream = next;
    return cause;
}

static void *cuda_allocate(device *d, memory_kind kind, size_t bytes)
{
    (void)d;
    if (kind == HOST_MEMORY) return malloc(bytes);
    void *memory = NULL;
    /* With unified addressing, kernels reach mapped memory by the host's own pointer. */
    const cudaError_t error =
        kind == DEVICE_MEMORY ? cudaMalloc(&memory, bytes) : cudaHostAlloc(&memory, bytes, cudaHostAllocMapped);
    return cuda_fault(error) ? NULL : memory;
}

static void cuda_release(device *d, memory_kind kind, void *memory)
{
    if (kind == HOST_MEMORY) {
        free(memory);
        return;
    }
    cudaStreamSynchronize(((cuda_state *)d->state)->stream); /* queued work may still use it */
    cuda_fault(kind == DEVICE_MEMORY ? cudaFree(memory) : cudaFreeHost(memory));
}

static bool cuda_can_address(device *d, const void *memory)
{
    struct cudaPointerAttributes where;
    if (cuda_fault(cudaPointerGetAttributes(&where, memory))) return false;
    if (where.type == cudaMemoryTypeDevice) return where.device == ((cuda_state *)d->state)->ordinal;
    return where.type != cudaMemoryTypeUnregistered || ((cuda_state *)d->state)->shares_page_tables;
}

static bool cuda_holds(device *d, const void *memory)
{
    struct cudaPointerAttributes where;
    if (cuda_fault(cudaPointerGetAttributes(&where, memory))) return false;
    return where.type == cudaMemoryTypeManaged ||
           (where.type == cudaMemoryTypeDevice && where.device == ((cuda_state *)d->state)->ordinal);
}

static fault cuda_copy(device *d, void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t bytes,
                       size_t count)
{
    if (count == 1 || (to_pitch == bytes && from_pitch == bytes))
        return cuda_fault(cudaMemcpyAsync(to, from, bytes * count, cudaMemcpyDefault, d->stream));
    if (to_pitch <= INT32_MAX && from_pitch <= INT32_MAX) /* the most that CUDA takes */
        return cuda_fault(
            cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, bytes, count, cudaMemcpyDefault, d->stream));
    fault cause = NULL;
    for (size_t i = 0; !cause && i < count; i++)
        cause = cuda_fault(cudaMemcpyAsync((char *)to + i * to_pitch, (const char *)from + i * from_pitch, bytes,
                                           cudaMemcpyDefault, d->stream));
    return cause;
}

static bool has_arrived(const mailbox *box)
{
    return __atomic_load_n(&box->full, __ATOMIC_ACQUIRE) != 0;
}

/* After a fault the record never comes, so the stream is asked now and then. */
static fault cuda_await(device *d, const mailbox *box)
{
    for (unsigned polls = 1; !has_arrived(box); polls++) {
        if (polls % (1U << 20)) continue;
        const cudaError_t state = cudaStreamQuery(d->stream);
        if (state != cudaSuccess && state != cudaErrorNotReady) return cuda_fault(state);
        if (state == cudaSuccess && !has_arrived(box)) return "the stream ran dry without posting its record";
    }
    return NULL;
}

static fault cuda_synchronize(device *d)
{
    return cuda_fault(cudaStreamSynchronize(d->stream));
}

static fault cuda_begin_capture(device *d)
{
    const cuda_state *s = d->state;
    const fault cause = cuda_fault(cudaStreamBeginCapture(s->capture_stream, cudaStreamCaptureModeRelaxed));
    if (!cause) d->stream = s->capture_stream;
    return cause;
}

static fault cuda_end_capture(device *d, void **runnable)
{
    const cuda_state *s = d->state;
    cudaGraph_t graph = NULL;
    cudaGraphExec_t instance = NULL;
    d->stream = s->stream;
    fault cause = cuda_fault(cudaStreamEndCapture(s->capture_stream, &graph));
    if (!cause) cause = cuda_fault(cudaGraphInstantiateWithFlags(&instance, graph, 0));
    if (graph) cudaGraphDestroy(graph);
    *runnable = instance;
    return cause;
}

static fault cuda_replay(device *d, void *graph)
{
    return cuda_fault(cudaGraphLaunch(graph, d->stream));
}

/* CUDA frees a graph that is still running once it ends. */
static void cuda_drop_graph(device *d, void *graph)
{
    (void)d;
    cudaGraphExecDestroy(graph);
}

static void cuda_mark(device *d, int mark)
{
    cuda_state *s = d->state;
    if (s->marks[mark] || !cuda_fault(cudaEventCreate(&s->marks[mark])))
        cuda_fault(cudaEventRecord(s->marks[mark], s->stream));
}

static double cuda_seconds_before(device *d, int mark)
{
    const cuda_state *s = d->state;
    float milliseconds = 0;
    cuda_fault(cudaEventElapsedTime(&milliseconds, s->marks[mark - 1], s->marks[mark]));
    return 1e-3 * milliseconds;
}

static void cuda_range(const char *name)
{
    if (name)
        nvtxRangePushA(name);
    else
        nvtxRangePop();
}

RITZ_API const backend ritz_cuda_backend = {.version = BACKEND_VERSION,
                                            .open = cuda_open,
                                            .close = cuda_close,
                                            .enter = cuda_enter,
                                            .leave = cuda_leave,
                                            .move_to_stream = cuda_move_to_stream,
                                            .allocate = cuda_allocate,
                                            .release = cuda_release,
                                            .can_address = cuda_can_address,
                                            .holds = cuda_holds,
                                            .copy = cuda_copy,
                                            .parts = cuda_parts,
                                            .launch = cuda_launch,
                                            .multiply = cuda_multiply,
                                            .size_workspace = cuda_size_workspace,
                                            .diagonalize = cuda_diagonalize,
                                            .post = cuda_post,
                                            .await = cuda_await,
                                            .synchronize = cuda_synchronize,
                                            .begin_capture = cuda_begin_capture,
                                            .end_capture = cuda_end_capture,
                                            .replay = cuda_replay,
                                            .drop_graph = cuda_drop_graph,
                                            .mark = cuda_mark,
                                            .seconds_before = cuda_seconds_before,
                                            .range = cuda_range};

/* Launch shapes, and the kernel that posts records. */
#include "runtime/cuda/chain.cuh"
#include "runtime/cuda/grid.h"
#include "runtime/cuda/state.h"

#include <algorithm>

static __global__ void post_kernel(mailbox *box, const uint64_t *record, size_t words)
{
    await_predecessor();
    uint64_t *to = box->words;
    for (size_t i = threadIdx.x; i < words; i += blockDim.x) to[i] = record[i];
    __syncthreads();
    if (threadIdx.x == 0) asm volatile("st.release.sys.u64 [%0], 1;" ::"l"(&box->full) : "memory");
}

fault cuda_probe_kernels(cuda_state *s, int *architecture)
{
    cudaFuncAttributes compiled = {};
    const fault cause = cuda_fault(cudaFuncGetAttributes(&compiled, post_kernel));
    /* Code compiled for an older GPU does not wait for its predecessor, so it must not start early. */
    s->chains_launches = compiled.ptxVersion >= 90;
    *architecture = compiled.binaryVersion;
    return cause;
}

static fault start(const device *d, const void *entry, dim3 blocks, unsigned threads, void **arguments,
                   size_t shared_bytes = 0)
{
    cudaLaunchAttribute early = {};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {};
    config.gridDim = blocks;
    config.blockDim = threads;
    config.dynamicSmemBytes = shared_bytes;
    config.stream = (cudaStream_t)d->stream;
    config.attrs = &early;
    config.numAttrs = ((const cuda_state *)d->state)->chains_launches ? 1 : 0;
    return cuda_fault(cudaLaunchKernelExC(&config, entry, arguments));
}

int64_t cuda_parts(const device *d, int64_t rows)
{
    const int64_t most = (int64_t)BLOCKS_PER_MULTIPROCESSOR * d->multiprocessors;
    return std::clamp<int64_t>((rows + BLOCK_THREADS - 1) / BLOCK_THREADS, 1, most);
}

static unsigned block_threads(const launch *l)
{
    const int64_t rows_per_thread = l->uncut ? 8 : 1;
    unsigned threads = WARP;
    while (threads < BLOCK_THREADS && threads * rows_per_thread < l->rows) threads *= 2;
    return threads;
}

/* A large share of shared memory must be asked for. Always asking for all of it keeps contexts out of each other's way.
 */
static fault launch_crews(device *d, const launch *l, const void *args)
{
    const void *entry = l->code->entry;
    void *arguments[] = {const_cast<void *>(args)};
    fault cause = nullptr;
    if (l->shared_bytes > 32 << 10)
        cause =
            cuda_fault(cudaFuncSetAttribute(entry, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)d->shared_bytes));
    return cause ? cause : start(d, entry, (unsigned)l->groups, (unsigned)l->crew, arguments, l->shared_bytes);
}

fault cuda_launch(device *d, const launch *l, const void *args)
{
    if (l->crew) return launch_crews(d, l, args);
    int64_t most_groups = l->in_turn ? UINT16_MAX : INT32_MAX;
    if (l->parts > 1 && l->code->sums) most_groups = std::min(most_groups, GPU_PARTIALS / (l->parts * l->code->sums));
    grid g = {l->rows, 0, (unsigned)l->parts, (unsigned)l->in_turn, ((const cuda_state *)d->state)->partials};
    void *arguments[] = {const_cast<void *>(args), &g};
    for (; g.first_group < l->groups; g.first_group += most_groups) {
        const unsigned groups = (unsigned)std::min(most_groups, l->groups - g.first_group);
        const dim3 blocks = g.in_turn ? dim3(g.parts, groups) : dim3(groups, g.parts);
        if (const fault cause = start(d, l->code->entry, blocks, block_threads(l), arguments)) return cause;
    }
    return nullptr;
}

fault cuda_post(device *d, mailbox *box, const void *record, size_t words)
{
    void *arguments[] = {&box, &record, &words};
    return start(d, (const void *)post_kernel, 1, words > WARP ? BLOCK_THREADS : WARP, arguments);
}

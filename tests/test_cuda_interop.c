/* Ritz inside a CUDA program: the caller's memory, the caller's stream, and a callback that queues its own work. */
#include "support/answers.h"
#include "support/models.h"

#include <cuda_runtime_api.h>

#define EXPECT_CUDA(call) EXPECT_EQUAL(call, cudaSuccess)

enum { SIDE = 20, N = SIDE * SIDE, COLS = 3 };

static void free_device_memory(void *memory)
{
    cudaFree(memory);
}

static void free_pinned_memory(void *memory)
{
    cudaFreeHost(memory);
}

static void destroy_stream(void *stream)
{
    cudaStreamDestroy(stream);
}

static void *device_memory(size_t bytes)
{
    void *memory;
    EXPECT_CUDA(cudaMalloc(&memory, bytes));
    return own(memory, free_device_memory);
}

/* A copy to pinned memory is only queued, so it shows the order of the stream. */
static void *pinned_memory(size_t bytes)
{
    void *memory;
    EXPECT_CUDA(cudaMallocHost(&memory, bytes));
    return own(memory, free_pinned_memory);
}

static cudaStream_t new_stream(void)
{
    cudaStream_t stream;
    EXPECT_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return own(stream, destroy_stream);
}

static size_t bytes_of(ritz_block x)
{
    return (size_t)(x.rows * x.cols) * ritz_type_size(x.type);
}

static ritz_block callers_block(ritz_type type, int64_t rows, int64_t cols)
{
    ritz_block x = {NULL, rows, cols, 0, type};
    x.data = device_memory(bytes_of(x));
    return x;
}

/* Queues a few milliseconds of work, which anything not ordered with the stream would overtake. */
static void keep_busy(cudaStream_t stream, void *ballast, size_t bytes)
{
    for (int i = 0; i < 40; i++) EXPECT_CUDA(cudaMemsetAsync(ballast, i, bytes, stream));
}

/* b is filled late on the stream, and A b is read on it, with no wait in between. Then A x = b is solved, often enough
 * for graphs to be replayed. */
static void expect_ordered_with(fixture *f, cudaStream_t stream)
{
    const sparse a = grid(f->type, SIDE, 0);
    ritz_operator *A = csr_operator(f, a);
    const ritz_block b = callers_block(f->type, N, COLS), x = callers_block(f->type, N, COLS);
    const size_t bytes = bytes_of(b), ballast_bytes = (size_t)128 << 20;
    void *ballast = device_memory(ballast_bytes), *staged = device_memory(bytes), *result = pinned_memory(bytes);

    for (int round = 0; round < 6; round++) {
        label("round %d", round);
        const matrix rhs = random_matrix(f->type, N, COLS);
        EXPECT_CUDA(cudaMemcpyAsync(staged, packed(rhs), bytes, cudaMemcpyHostToDevice, stream));
        keep_busy(stream, ballast, ballast_bytes);
        EXPECT_CUDA(cudaMemcpyAsync(b.data, staged, bytes, cudaMemcpyDeviceToDevice, stream));
        EXPECT_OK(ritz_apply(A, b, x));
        EXPECT_CUDA(cudaMemcpyAsync(result, x.data, bytes, cudaMemcpyDeviceToHost, stream));
        EXPECT_CUDA(cudaStreamSynchronize(stream));
        EXPECT_CLOSE(unpacked(f->type, N, COLS, result), sparse_product(a, rhs), 16 * f->eps * largest_row_sum(a));

        ritz_column_report columns[COLS];
        solution s = {.columns = columns, .b = rhs, .rtol = sqrt(f->eps)};
        EXPECT_CUDA(cudaMemsetAsync(b.data, 0, bytes, stream));
        keep_busy(stream, ballast, ballast_bytes);
        EXPECT_CUDA(cudaMemcpyAsync(b.data, staged, bytes, cudaMemcpyDeviceToDevice, stream));
        EXPECT_OK(ritz_cg(A, b, x, &(ritz_linsolve_options){.columns = columns}, &s.report));
        EXPECT_CUDA(cudaMemcpy(result, x.data, bytes, cudaMemcpyDeviceToHost));
        s.x = unpacked(f->type, N, COLS, result);
        expect_solved(a, s);
    }
    EXPECT(ritz_profile_read(f->ctx).graph_replays > 0);
}

static void work_is_ordered_with_the_callers_stream(fixture *f)
{
    cudaStream_t stream = new_stream();
    switch_context(f, (ritz_context_options){.stream = stream});
    EXPECT(ritz_context_info(f->ctx).stream == stream);
    expect_ordered_with(f, stream);
}

static void work_is_ordered_with_the_legacy_stream_if_asked(fixture *f)
{
    switch_context(f, (ritz_context_options){.stream = cudaStreamLegacy});
    expect_ordered_with(f, cudaStreamLegacy);
}

static void the_contexts_own_stream_is_ordered_with_the_default_one(fixture *f)
{
    expect_ordered_with(f, NULL);
}

static void a_context_moves_to_another_stream_behind_its_own_work(fixture *f)
{
    cudaStream_t first = new_stream(), second = new_stream();
    switch_context(f, (ritz_context_options){.stream = first});
    const matrix a = random_matrix(f->type, N, COLS);
    const ritz_block source = upload(f, a), copy = new_block(f, f->type, N, COLS);
    const size_t ballast_bytes = (size_t)128 << 20;
    keep_busy(first, device_memory(ballast_bytes), ballast_bytes);
    EXPECT_OK(ritz_copy(f->ctx, source, copy));
    EXPECT_OK(ritz_context_set_stream(f->ctx, second));
    EXPECT(ritz_context_info(f->ctx).stream == second);
    EXPECT(same_bits(download(f, copy), a));
    expect_ordered_with(f, second);
}

static void the_callers_stream_outlives_the_context(fixture *f)
{
    cudaStream_t stream = new_stream();
    ritz_context *ctx;
    const ritz_status status =
        ritz_context_create(&(ritz_context_options){.device = f->device, .stream = stream}, &ctx);
    ritz_context_destroy(ctx);
    EXPECT_EQUAL(status, RITZ_OK);
    EXPECT_CUDA(cudaMemsetAsync(device_memory(64), 0, 64, stream));
    EXPECT_CUDA(cudaStreamSynchronize(stream));
}

/* The identity, as a copy on the stream that Ritz names. */
static int queue_copy(void *user, ritz_block in, ritz_block out, const ritz_apply_info *info)
{
    (void)user;
    const size_t size = ritz_type_size(in.type);
    return (int)cudaMemcpy2DAsync(out.data, (size_t)out.stride * size, in.data, (size_t)in.stride * size,
                                  (size_t)in.rows * size, (size_t)in.cols, cudaMemcpyDeviceToDevice, info->stream);
}

static void a_callbacks_own_cuda_work_is_recorded_and_replayed(fixture *f)
{
    const sparse a = grid(f->type, SIDE, 0);
    const ritz_callback copy = {queue_copy, NULL, f->type, N, .hermitian = true, .capturable = true};
    ritz_operator *A = csr_operator(f, a), *M;
    own_operator(ritz_operator_callback(f->ctx, &copy, &M), &M);
    for (int round = 0; round < 6; round++) {
        const matrix b = random_matrix(f->type, N, COLS);
        expect_solved(a, solve(f, ritz_cg, A, b, (ritz_linsolve_options){.preconditioner = M}));
    }
    EXPECT(ritz_profile_read(f->ctx).graph_replays > 0);
}

static void a_block_in_host_memory_is_refused(fixture *f)
{
    const sparse a = chain(f->type, N);
    ritz_operator *A = csr_operator(f, a);
    const ritz_block device = upload(f, random_matrix(f->type, N, 1));
    const ritz_block host = {packed(random_matrix(f->type, N, 1)), N, 1, 0, f->type};
    double norms[1];
    ritz_complex values[1];
    EXPECT_REFUSED(ritz_norms(f->ctx, host, norms));
    EXPECT_REFUSED(ritz_randomize(f->ctx, 0, host));
    EXPECT_REFUSED(ritz_apply(A, host, device));
    EXPECT_REFUSED(ritz_apply(A, device, host));
    EXPECT_REFUSED(ritz_cg(A, host, device, NULL, NULL));
    EXPECT_REFUSED(ritz_cg(A, device, host, NULL, NULL));
    EXPECT_REFUSED(ritz_eigsolve(A, 1, &(ritz_eigenpairs){.values = values, .vectors = host}, NULL, NULL));
    EXPECT_REFUSED(find_pairs(f, A, 1, (ritz_eigsolve_options){.start = host}).report.status);
    expect_applies_as(f, A, a);
}

int main(void)
{
    const test tests[] = {
        TEST(work_is_ordered_with_the_callers_stream, ALL_TYPES),
        TEST(work_is_ordered_with_the_legacy_stream_if_asked, ONE_TYPE),
        TEST(the_contexts_own_stream_is_ordered_with_the_default_one, ONE_TYPE),
        TEST(a_context_moves_to_another_stream_behind_its_own_work, ONE_TYPE),
        TEST(the_callers_stream_outlives_the_context, ONE_TYPE),
        TEST(a_callbacks_own_cuda_work_is_recorded_and_replayed, ALL_TYPES),
        TEST(a_block_in_host_memory_is_refused, ONE_TYPE),
    };
    return run_suite(GPU_ALONE, tests, COUNT(tests));
}

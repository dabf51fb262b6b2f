/* The sag of a string of N beads under a uniform load, from a CUDA kernel that applies the operator.
 *
 *     nvcc matrix_free_cuda.cu $(pkg-config --cflags --libs ritz) */
#include <ritz/ritz.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 1000, THREADS = 256, EXIT_SKIPPED = 77 };

/* y_i = 2 x_i - x_(i-1) - x_(i+1), in column blockIdx.y. */
static __global__ void second_difference(ritz_block in, ritz_block out)
{
    const double *x = (const double *)in.data + blockIdx.y * in.stride;
    double *y = (double *)out.data + blockIdx.y * out.stride;
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < N) y[i] = 2 * x[i] - (i > 0 ? x[i - 1] : 0) - (i < N - 1 ? x[i + 1] : 0);
}

/* This only queues work on Ritz's stream and never waits, so Ritz may record it in a graph. */
static int apply(void *, ritz_block in, ritz_block out, const ritz_apply_info *info)
{
    const dim3 grid((N + THREADS - 1) / THREADS, in.cols);
    second_difference<<<grid, THREADS, 0, (cudaStream_t)info->stream>>>(in, out);
    return cudaGetLastError() != cudaSuccess;
}

static void check(const ritz_context *ctx, ritz_status status)
{
    if (status == RITZ_OK) return;
    fprintf(stderr, "%s\n", ctx ? ritz_message(ctx) : ritz_status_name(status));
    exit(status == RITZ_NO_DEVICE ? EXIT_SKIPPED : EXIT_FAILURE);
}

int main()
{
    ritz_context *ctx;
    ritz_context_options on_gpu = {};
    on_gpu.device = "cuda";
    const ritz_status status = ritz_context_create(&on_gpu, &ctx);
    check(ctx, status);

    ritz_operator *A;
    ritz_callback callback = {};
    callback.apply = apply;
    callback.type = RITZ_F64;
    callback.rows = N;
    callback.hermitian = true;
    callback.capturable = true;
    check(ctx, ritz_operator_callback(ctx, &callback, &A));

    double load[N], sag[N];
    for (double &weight : load) weight = 1;
    ritz_block b, x;
    check(ctx, ritz_block_create(ctx, RITZ_F64, N, 1, &b));
    check(ctx, ritz_block_create(ctx, RITZ_F64, N, 1, &x));
    check(ctx, ritz_upload(ctx, load, b));
    ritz_report report;
    check(ctx, ritz_cg(A, b, x, NULL, &report));
    check(ctx, ritz_download(ctx, x, sag));

    /* The beads hang on a parabola. */
    bool right = true;
    for (int i = 0; i < N; i++) right = right && fabs(sag[i] / (0.5 * (i + 1) * (N - i)) - 1) <= 1e-6;
    printf("%ld iterations, residual %.1e: the sag is %s\n", (long)report.iterations, report.residual,
           right ? "the parabola" : "wrong");

    ritz_operator_destroy(A);
    ritz_context_destroy(ctx);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* ritz-overheads: what CUDA alone takes around a projector, for projector.py. For each register it prints the time to
 * allocate, fill and free a list of five qubits on the GPU, and that of one launch that writes the state once. */
#include "../support.h"

#include <cuda_runtime_api.h>
#include <err.h>
#include <stdio.h>

enum { CALLS = 100, RUNS = 9 };

typedef void step(void *state, size_t bytes);

static void check(cudaError_t error)
{
    if (error != cudaSuccess) errx(EXIT_NO_RESOURCE, "%s", cudaGetErrorString(error));
}

static void send_list(void *state, size_t bytes)
{
    (void)state, (void)bytes;
    const int qubits[] = {0, 3, 5, 8, 9};
    void *list = NULL;
    check(cudaMalloc(&list, sizeof qubits));
    check(cudaMemcpy(list, qubits, sizeof qubits, cudaMemcpyHostToDevice));
    check(cudaFree(list));
}

static void write_state(void *state, size_t bytes)
{
    check(cudaMemsetAsync(state, 0, bytes, NULL));
}

static double median_seconds(step *take, void *state, size_t bytes)
{
    double seconds[RUNS];
    for (int run = 0; run < RUNS; run++) {
        const double start = seconds_now();
        for (int call = 0; call < CALLS; call++) take(state, bytes);
        check(cudaDeviceSynchronize());
        seconds[run] = (seconds_now() - start) / CALLS;
    }
    sort(seconds, RUNS);
    return seconds[RUNS / 2];
}

int main(void)
{
    /* This keeps a page for small allocations mapped, so the list costs the least that it can. */
    void *small = NULL;
    check(cudaMalloc(&small, 1));
    for (int qubits = 10; qubits <= 26; qubits += 2) {
        const size_t bytes = sizeof(ritz_complex) << qubits;
        void *state = NULL;
        check(cudaMalloc(&state, bytes));
        const double list = median_seconds(send_list, state, bytes), floor = median_seconds(write_state, state, bytes);
        printf("{\"qubits\": %d, \"list\": %.4g, \"floor\": %.4g}\n", qubits, list, floor);
        check(cudaFree(state));
    }
    check(cudaFree(small));
    return 0;
}

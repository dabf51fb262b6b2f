/* Pinned memory is the host's, although a GPU can address it. */
#include "support/lattice.h"

#include <cuda_runtime_api.h>
#include <string.h>

static void free_pinned(void *memory)
{
    cudaFreeHost(memory);
}

static void pinned_fields_are_free_or_filled_on_return(fixture *f)
{
    const lattice l = random_lattice(f, (ritz_gauge_options){.extents = {16, 16, 16, 16}}, 0, 0);
    const ritz_field field = {.gauge = l.gauge, .spins = 4};
    const matrix x = random_fields(l, field, RITZ_C128, 2);
    const ritz_block block = new_block(f, RITZ_C128, x.rows, x.cols);
    const size_t bytes = (size_t)(x.rows * x.cols) * sizeof(number);
    ritz_spinors theirs = {.type = RITZ_C128, .basis = RITZ_UKQCD};
    EXPECT(cudaMallocHost(&theirs.data, bytes) == cudaSuccess);
    number *pinned = own(theirs.data, free_pinned);
    const int64_t last = x.rows * x.cols - 1;

    memcpy(pinned, x.entries, bytes);
    EXPECT_OK(ritz_field_import(field, &theirs, block));
    memset(pinned, 0, bytes);
    EXPECT_OK(ritz_field_export(field, block, &theirs));
    EXPECT(pinned[last] == x.entries[last]);
    EXPECT_CLOSE(((matrix){RITZ_C128, x.rows, x.cols, pinned}), x, 0);
}

int main(void)
{
    const test tests[] = {TEST(pinned_fields_are_free_or_filled_on_return, ONE_TYPE)};
    return run_suite(GPU_ALONE, tests, COUNT(tests));
}

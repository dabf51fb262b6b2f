/* ritz-demo: the ground state of a Heisenberg ring, on the best device. */
#include "problems.h"
#include "support.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SITES = 20 };
static const double RTOL = 1e-10;

static void print_device(const ritz_context *ctx)
{
    const ritz_device_info info = ritz_context_info(ctx);
    printf("device   %s (%s, %s kernels", info.device, info.hardware, info.kernels);
    if (!info.is_gpu) printf(", %d threads", info.threads);
    puts(")");
    if (*info.gpu_unused) printf("no GPU   %s\n", info.gpu_unused);
    fflush(stdout);
}

/* Returns the time taken. */
static double find_ground_state(ritz_context *ctx, ritz_operator *H, ritz_eigenpairs *pair, ritz_report *report)
{
    const double start = seconds_now();
    require(ctx, ritz_eigsolve(H, 1, pair, &(ritz_eigsolve_options){.which = RITZ_SMALLEST, .rtol = RTOL}, report));
    return seconds_now() - start;
}

int main(void)
{
    ritz_context *ctx;
    const ritz_status status = ritz_context_create(&(ritz_context_options){.device = "auto"}, &ctx);
    require(ctx, status);
    ritz_matrix matrix = heisenberg(SITES);
    printf("The ground state of the spin-1/2 Heisenberg ring of %d sites: %" PRId64 " states, %" PRId64 " entries\n",
           SITES, matrix.rows, matrix.row_start[matrix.rows]);
    print_device(ctx);

    ritz_operator *H = device_operator(ctx, RITZ_F64, &matrix);
    ritz_complex energy;
    ritz_eigenpairs pair = {.values = &energy, .vectors = zero_block(ctx, RITZ_F64, matrix.rows, 1)};
    ritz_report report;
    const double first = find_ground_state(ctx, H, &pair, &report), again = find_ground_state(ctx, H, &pair, &report);

    double complex exact;
    heisenberg_lowest(SITES, 1, &exact);
    const double error = cabs(energy.re - exact);
    printf("energy   %.12f\n", energy.re);
    printf("error    %.1e from the known %.12f; residual %.1e\n", error, creal(exact), report.residual);
    printf("time     %.1f ms for %" PRId64 " Lanczos steps (the first call took %.1f ms)\n", 1e3 * again,
           report.iterations, 1e3 * first);

    ritz_operator_destroy(H);
    ritz_context_destroy(ctx);
    free_matrix(&matrix);
    return error <= RTOL * cabs(exact) ? EXIT_SUCCESS : EXIT_WRONG;
}

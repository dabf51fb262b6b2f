/* The lowest modes of a string of N beads with fixed ends, from a function that applies the operator.
 *
 *     cc matrix_free_cpu.c $(pkg-config --cflags --libs ritz) -lm */
#include <ritz/ritz.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 200, MODES = 3 };

/* y_i = 2 x_i - x_(i-1) - x_(i+1), in every column. */
static int second_difference(void *user, ritz_block in, ritz_block out, const ritz_apply_info *info)
{
    (void)user;
    (void)info;
    for (int64_t j = 0; j < in.cols; j++) {
        const double *x = (const double *)in.data + j * in.stride;
        double *y = (double *)out.data + j * out.stride;
        for (int64_t i = 0; i < N; i++) y[i] = 2 * x[i] - (i > 0 ? x[i - 1] : 0) - (i < N - 1 ? x[i + 1] : 0);
    }
    return 0;
}

static void check(const ritz_context *ctx, ritz_status status)
{
    if (status == RITZ_OK) return;
    fprintf(stderr, "%s\n", ctx ? ritz_message(ctx) : ritz_status_name(status));
    exit(EXIT_FAILURE);
}

int main(void)
{
    ritz_context *ctx;
    const ritz_status status = ritz_context_create(&(ritz_context_options){.device = "cpu"}, &ctx);
    check(ctx, status);

    ritz_operator *A;
    const ritz_callback callback = {.apply = second_difference, .type = RITZ_F64, .rows = N, .hermitian = true};
    check(ctx, ritz_operator_callback(ctx, &callback, &A));

    ritz_complex values[MODES];
    const ritz_eigsolve_options options = {.which = RITZ_SMALLEST, .rtol = 1e-8};
    check(ctx, ritz_eigsolve(A, MODES, &(ritz_eigenpairs){.values = values}, &options, NULL));

    bool right = true;
    for (int j = 0; j < MODES; j++) {
        const double exact = 2 - 2 * cos((j + 1) * acos(-1) / (N + 1));
        printf("mode %d: %.12e, exactly %.12e\n", j + 1, values[j].re, exact);
        right = right && fabs(values[j].re - exact) <= options.rtol * exact;
    }

    ritz_operator_destroy(A);
    ritz_context_destroy(ctx);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}

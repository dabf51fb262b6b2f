#include "support.h"

#include <math.h>
#include <stdlib.h>

ritz_dirac *random_dirac(ritz_context *ctx, int64_t L, int64_t T, int reals, ritz_dirac_parameters p)
{
    ritz_gauge *U;
    ritz_dirac *D;
    require(ctx, ritz_gauge_random(ctx, &(ritz_gauge_options){{L, L, L, T}, reals}, INFINITY, 1, &U));
    require(ctx, ritz_dirac_create(U, &p, &D));
    ritz_gauge_destroy(U);
    return D;
}

ritz_block random_block_for(ritz_context *ctx, const ritz_operator *A, int64_t cols, uint64_t seed)
{
    const ritz_operator_info a = ritz_operator_describe(A);
    const ritz_block x = zero_block(ctx, a.type, a.cols, cols);
    require(ctx, ritz_randomize(ctx, seed, x));
    return x;
}

double worst_residual(ritz_context *ctx, ritz_operator *A, ritz_block all_b, ritz_block x)
{
    const ritz_block r = zero_block(ctx, all_b.type, all_b.rows, 1);
    double worst = 0;
    for (int64_t j = 0; j < all_b.cols; j++) {
        const ritz_block b = ritz_columns(all_b, j, 1);
        double b_norm, r_norm;
        require(ctx, ritz_norms(ctx, b, &b_norm));
        require(ctx, ritz_apply(A, ritz_columns(x, j, 1), r));
        require(ctx, ritz_update(ctx, &(ritz_complex){1, 0}, b, &(ritz_complex){-1, 0}, r, &r_norm));
        worst = worse(worst, r_norm / b_norm);
    }
    return worst;
}

/* y = A x was computed on the whole block, and (A'y)'x must be y'y for each column, taken alone. */
static double adjoint_error(ritz_context *ctx, const product_job *p)
{
    ritz_operator *adjoint;
    require(ctx, ritz_operator_adjoint(p->A, &adjoint));
    const ritz_block back = zero_block(ctx, p->x.type, p->x.rows, 1);
    double error = 0;
    for (int64_t j = 0; j < p->x.cols; j++) {
        ritz_complex dot;
        double norm;
        require(ctx, ritz_apply(adjoint, ritz_columns(p->y, j, 1), back));
        require(ctx, ritz_dots(ctx, back, ritz_columns(p->x, j, 1), &dot));
        require(ctx, ritz_norms(ctx, ritz_columns(p->y, j, 1), &norm));
        error = worse(error, hypot(dot.re / (norm * norm) - 1, dot.im / (norm * norm)));
    }
    ritz_block_destroy(ctx, back);
    ritz_operator_destroy(adjoint);
    return error;
}

/* The best of several reads of a block far larger than any cache. */
static double memory_bytes_per_second(ritz_context *ctx)
{
    const int64_t rows = (int64_t)1 << (ritz_context_info(ctx).is_gpu ? 28 : 25);
    const ritz_block x = zero_block(ctx, RITZ_F64, rows, 2);
    double least = INFINITY;
    for (int i = 0; i < 5; i++) {
        const double start = seconds_now();
        require(ctx, ritz_dots(ctx, ritz_columns(x, 0, 1), ritz_columns(x, 1, 1), &(ritz_complex){0}));
        least = fmin(least, seconds_now() - start);
    }
    ritz_block_destroy(ctx, x);
    return 2 * (double)rows * sizeof(double) / least;
}

void measure_stencil(trial *t, ritz_operator *A, int64_t cols, stencil_work work)
{
    product_job p = {A, random_block_for(t->ctx, A, cols, 1), random_block_for(t->ctx, A, cols, 2), 1};
    const double bytes =
        work.sites * (work.field_reals * (double)cols + work.shared_reals) * (double)ritz_type_size(p.x.type) / 2;
    if (ritz_context_info(t->ctx).is_gpu) p.count = (int)fmin(200, fmax(5, 1e10 / bytes)); /* many for each wait */
    measure(t, (workload){.call = apply_products, .job = &p, .expected = RITZ_OK, .units = p.count});
    t->error = adjoint_error(t->ctx, &p);
    expect_at_most(t, "the error", t->error, 100 * ritz_type_epsilon(p.x.type));
    json_object_set_new(t->details, "gflops", json_number(1e-9 * work.flops * work.sites * (double)cols / t->seconds));
    json_object_set_new(t->details, "gb_per_second", json_number(1e-9 * bytes / t->seconds));
    if (!t->once)
        json_object_set_new(t->details, "roofline", json_number(bytes / t->seconds / memory_bytes_per_second(t->ctx)));
}

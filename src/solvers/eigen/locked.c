#include "solvers/eigen/locked.h"

#include "linalg/products.h"
#include "linalg/schur.h"
#include "solvers/eigen/converge.h"
#include "solvers/eigen/kernels/eigenpairs.h"

#include <float.h>
#include <math.h>

static void apply_to_columns(krylov *kr, ritz_block x, ritz_block product)
{
    phase(kr->ctx, "operator");
    apply(kr->A, x, product, plainly(NULL));
    kr->outcome.applications += x.cols;
}

static void refuse_not_finite(ritz_context *ctx)
{
    fail(ctx, RITZ_NOT_FINITE, "the operator gave a value that is not finite");
}

/* Q'AQ on the host, with the unused columns of V as workspace. */
static ritz_block project_operator(krylov *kr)
{
    const int64_t l = kr->locked, width = min64(kr->V.cols - l, kr->needed);
    const ritz_block q = ritz_columns(kr->V, 0, l), projection = take_small_on_device(kr->ctx, q.type, l, l);
    for (int64_t first = 0; first < l; first += width) {
        const ritz_block product = ritz_columns(kr->V, l, min64(width, l - first));
        apply_to_columns(kr, ritz_columns(q, first, product.cols), product);
        phase(kr->ctx, "block products");
        inner_products(kr->ctx, q, product, ritz_columns(projection, first, product.cols));
    }
    const ritz_block m = small_from_device(kr->ctx, projection);
    if (!failed(kr->ctx) && !small_is_finite(m)) refuse_not_finite(kr->ctx);
    return m;
}

static void sorted_eigenvectors(krylov *kr, ritz_block m, ritz_block z)
{
    double *values = take_small(kr->ctx, RITZ_F64, m.rows, 1).data;
    int64_t *order = take_small(kr->ctx, RITZ_F64, m.rows, 1).data;
    hermitian_eigenpairs(kr->ctx, m, values);
    if (failed(kr->ctx)) return;
    for (int64_t i = 0; i < m.rows; i++) kr->values[i] = values[i];
    rank_values(kr->rank, kr->values, m.rows, order);
    for (int64_t i = 0; i < m.rows; i++) {
        kr->values[i] = values[order[i]];
        small_copy(column_of(m, order[i]), column_of(z, i));
    }
}

void settle(krylov *kr)
{
    ritz_context *ctx = kr->ctx;
    const pool_mark scope = pool_open_scope(ctx);
    const ritz_block m = project_operator(kr), z = take_small(ctx, m.type, m.rows, m.cols);
    phase(ctx, "small dense");
    if (kr->A->hermitian) {
        sorted_eigenvectors(kr, m, z);
    } else {
        schur_decompose(ctx, m, z);
        sort_schur(ctx, kr->rank, m, z, m.rows, kr->values);
    }
    if (!failed(ctx)) {
        kr->locked = count_wanted(kr, 0, kr->locked);
        for (int64_t i = 0; i < kr->locked; i++) kr->estimates[i] = kr->locked_error;
        if (kr->H.data) {
            small_clear(ritz_columns(kr->H, 0, m.cols));
            small_copy(m, corner(kr->H, 0, kr->locked, kr->locked));
        }
        recombine(kr, 0, ritz_columns(z, 0, kr->locked), 0);
    }
    pool_close_scope(ctx, scope);
}

/* The locked vectors themselves if A is Hermitian; otherwise made in the columns after them. */
static ritz_block eigenvectors(krylov *kr)
{
    const int64_t l = kr->locked;
    const ritz_block q = ritz_columns(kr->V, 0, l);
    if (kr->A->hermitian || l == 1) return q;
    const ritz_block w = take_small(kr->ctx, q.type, l, l), x = ritz_columns(kr->V, l, l);
    phase(kr->ctx, "small dense");
    schur_eigenvectors(kr->ctx, corner(kr->H, 0, l, l), kr->o.rtol / 2, tolerance_for(kr, 0) / 2, w);
    phase(kr->ctx, "block products");
    multiply(kr->ctx, 1, q, small_to_device(kr->ctx, w, q.type), 0, x);
    return x;
}

static int64_t pairs_to_return(const krylov *kr, const int64_t *order, int64_t room)
{
    const int64_t k = kr->k;
    if (kr->locked <= k) return kr->locked;
    const double complex last = kr->values[order[k - 1]], next = kr->values[order[k]];
    const bool splits_pair = order[k] == order[k - 1] + 1 && follows_its_conjugate(kr->rank, next) &&
                             score(kr->rank, next) == score(kr->rank, last);
    return k + (splits_pair && room > k);
}

static void measure_residuals(krylov *kr, eigenpair_args args, ritz_block x)
{
    ritz_context *ctx = kr->ctx;
    const int64_t l = kr->locked;
    const ritz_block product = ritz_columns(kr->V, x.data == kr->V.data ? l : 2 * l, l);
    double *norms = take_small(ctx, RITZ_F64, l, 2).data;
    args.y = view_of(product);
    args.norms = take_small_on_device(ctx, RITZ_F64, l, 2).data;
    apply_to_columns(kr, x, product);
    phase(ctx, "vector updates");
    RUN(ctx, eigenpair_residual, over(x), &args);
    fetch(ctx, norms, args.norms, (size_t)l * 2 * sizeof *norms);

    for (int64_t j = 0; j < l && !failed(ctx); j++) {
        const double *own = norms + 2 * j;
        if (!isfinite(own[0])) refuse_not_finite(ctx);
        kr->estimates[j] = own[0] / own[1];
        if (follows_its_conjugate(kr->rank, kr->values[j]))
            kr->estimates[j - 1] = kr->estimates[j] = hypot(own[-2], own[0]) / hypot(own[-1], own[1]);
    }
}

static double report_pairs(krylov *kr, const int64_t *order, ritz_eigenpairs *pairs)
{
    double worst = 0;
    kr->outcome.converged = 0;
    kr->outcome.residual = 0;
    for (int64_t i = 0; i < pairs->count; i++) {
        const double complex value = kr->values[order[i]];
        const double residual = kr->estimates[order[i]], ratio = residual / fmax(tolerance_for(kr, value), DBL_MIN);
        pairs->values[i] = (ritz_complex){creal(value) + 0.0, cimag(value) + 0.0}; /* no negative zeros */
        if (pairs->residuals) pairs->residuals[i] = residual;
        kr->outcome.converged += ratio <= 1;
        kr->outcome.residual = fmax(kr->outcome.residual, residual);
        worst = fmax(worst, ratio);
    }
    return worst;
}

double deliver_pairs(krylov *kr, ritz_eigenpairs *pairs)
{
    ritz_context *ctx = kr->ctx;
    const pool_mark scope = pool_open_scope(ctx);
    const int64_t l = kr->locked;
    const ritz_block x = eigenvectors(kr);
    int64_t *order = take_small(ctx, RITZ_F64, l, 1).data;
    pair_plan *plans = pool_take(ctx, HOST_MEMORY, l, sizeof *plans);
    if (failed(ctx)) return 0;
    rank_values(kr->rank, kr->values, l, order);
    for (int64_t j = 0; j < l; j++) plans[j] = (pair_plan){{creal(kr->values[j]), cimag(kr->values[j])}, order[j]};
    pairs->count = pairs_to_return(kr, order, pairs->room);

    /* The vectors go out first, so that the wait for the residuals covers them too. */
    phase(ctx, "vector updates");
    const ritz_block result = ritz_columns(pairs->vectors, 0, pairs->vectors.data ? pairs->count : 0);
    const eigenpair_args args = {device_copy(ctx, plans, l, sizeof *plans), view_of(x), view_of(result), NULL};
    if (result.type == x.type)
        RUN(ctx, eigenpair_copy, over(result), &args);
    else
        RUN(ctx, eigenpair_unpack, over(result), &args);
    if (kr->o.fixed_budget)
        wait_for_device(ctx);
    else
        measure_residuals(kr, args, x);

    const double worst = failed(ctx) ? 0 : report_pairs(kr, order, pairs);
    pool_close_scope(ctx, scope);
    return worst;
}

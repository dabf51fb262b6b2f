/* From the settled vectors to checked eigenpairs in the caller's memory. */
#include "linalg/columnwise.h"
#include "linalg/schur.h"
#include "solvers/eigen/eigsolve.h"
#include "solvers/eigen/kernels/eigenpairs.h"

#include <float.h>
#include <math.h>

/* The locked vectors themselves, or made in the columns after them. */
static ritz_block eigenvectors(krylov *kr)
{
    const int64_t l = kr->locked;
    const ritz_block q = ritz_columns(kr->V, 0, l), x = ritz_columns(kr->V, l, l);
    if (locks_eigenvectors(kr) || (l == 1 && !kr->problem.B)) return q;
    ritz_block w = corner(kr->H, 0, l, l);
    if (!kr->problem.B) {
        phase(kr->ctx, "small dense");
        w = take_small(kr->ctx, q.type, l, l);
        schur_eigenvectors(kr->ctx, corner(kr->H, 0, l, l), kr->o.rtol / 2, answer_tolerance(kr, 0) / 2, w);
    }
    phase(kr->ctx, "block products");
    multiply(kr->ctx, 1, q, small_to_device(kr->ctx, w, q.type), 0, x);
    return x;
}

static int64_t pairs_to_return(const krylov *kr, const int64_t *order, int64_t room)
{
    const ranking rank = kr->problem.rank;
    const int64_t k = kr->k;
    if (kr->locked <= k) return kr->locked;
    const double complex last = kr->answers[order[k - 1]], next = kr->answers[order[k]];
    const bool splits_pair =
        order[k] == order[k - 1] + 1 && follows_its_conjugate(rank, next) && score(rank, next) == score(rank, last);
    return k + (splits_pair && room > k);
}

static void measure_residuals(krylov *kr, eigenpair_args args, ritz_block x)
{
    ritz_context *ctx = kr->ctx;
    const transform *t = &kr->problem;
    const int64_t l = kr->locked, first_free = x.data == kr->V.data ? l : 2 * l;
    const ritz_block ax = ritz_columns(kr->V, first_free, l), bx = t->B ? ritz_columns(kr->V, first_free + l, l) : x;
    const ritz_block on_device = take_small_on_device(ctx, RITZ_F64, 2, l);
    apply_counted(kr, t->A, x, ax);
    if (t->B) apply_counted(kr, t->B, x, bx);
    args.y = view_of(ax);
    args.bx = view_of(bx);
    args.norms = on_device.data;
    phase(ctx, "vector updates");
    RUN(ctx, eigenpair_residual, over(x), &args);
    const double *norms = small_from_device(ctx, on_device).data;

    for (int64_t j = 0; j < l && !failed(ctx); j++) {
        const double *own = norms + 2 * j;
        if (!isfinite(own[0])) refuse_not_finite(ctx);
        kr->estimates[j] = own[0] / own[1];
        if (follows_its_conjugate(t->rank, kr->answers[j]))
            kr->estimates[j - 1] = kr->estimates[j] = hypot(own[-2], own[0]) / hypot(own[-1], own[1]);
    }
}

static double report_pairs(krylov *kr, const int64_t *order, const ritz_eigenpairs *pairs)
{
    double worst = 0;
    kr->outcome.converged = 0;
    kr->outcome.residual = 0;
    for (int64_t i = 0; i < kr->delivered; i++) {
        const double complex value = kr->answers[order[i]];
        pairs->values[i] = (ritz_complex){creal(value) + 0.0, cimag(value) + 0.0}; /* no negative zeros */
        if (pairs->residuals) pairs->residuals[i] = kr->estimates[order[i]];
        worst = fmax(worst, report_residual(kr, order[i]));
    }
    return worst;
}

/* Returns the largest ratio of a column of A Q - Q R to the loosest of the tolerances. */
static double deliver_schur_form(krylov *kr, ritz_eigenpairs *pairs)
{
    ritz_context *ctx = kr->ctx;
    const int64_t l = pairs->schur_count = kr->locked;
    const ritz_block q = ritz_columns(kr->V, 0, l), residual = ritz_columns(kr->V, l, l);
    const ritz_block r = take_small(ctx, q.type, l, l), on_device = take_small_on_device(ctx, RITZ_F64, l, 1);
    if (failed(ctx)) return 0;
    double tolerance = DBL_MIN, worst = 0;
    if (!kr->problem.hermitian) small_copy(kr->H, r);
    for (int64_t j = 0; j < l; j++) {
        if (kr->problem.hermitian) set_entry(r, j, j, kr->answers[j]);
        tolerance = fmax(tolerance, answer_tolerance(kr, kr->answers[j]));
    }
    if (pairs->schur_form) small_copy(r, (ritz_block){pairs->schur_form, l, l, pairs->schur_vectors.cols, RITZ_C128});
    copy(ctx, q, ritz_columns(pairs->schur_vectors, 0, l));

    apply_counted(kr, kr->problem.A, q, residual);
    phase(ctx, "block products");
    multiply(ctx, -1, q, small_to_device(ctx, r, q.type), 1, residual);
    column_norms(ctx, residual, on_device.data);
    const double *norms = small_from_device(ctx, on_device).data;
    for (int64_t j = 0; j < l && !failed(ctx); j++) worst = fmax(worst, norms[j] / tolerance);
    return worst;
}

double deliver_eigenpairs(krylov *kr)
{
    ritz_context *ctx = kr->ctx;
    ritz_eigenpairs *pairs = kr->result;
    const pool_mark scope = pool_open_scope(ctx);
    const int64_t l = kr->locked;
    const double schur_ratio = pairs->schur_vectors.data ? deliver_schur_form(kr, pairs) : 0;
    const ritz_block x = eigenvectors(kr);
    int64_t *order = take_small(ctx, RITZ_F64, l, 1).data;
    pair_plan *plans = pool_take(ctx, HOST_MEMORY, l, sizeof *plans);
    if (failed(ctx)) return 0;
    rank_values(kr->problem.rank, kr->answers, l, order);
    for (int64_t j = 0; j < l; j++) plans[j] = (pair_plan){{creal(kr->answers[j]), cimag(kr->answers[j])}, order[j]};
    kr->delivered = pairs_to_return(kr, order, pairs->room);

    /* The vectors go out first, so that the wait for the residuals covers them too. */
    phase(ctx, "vector updates");
    const ritz_block result = ritz_columns(pairs->vectors, 0, pairs->vectors.data ? kr->delivered : 0);
    const eigenpair_args args = {
        .plans = device_copy(ctx, plans, l, sizeof *plans), .x = view_of(x), .y = view_of(result)};
    if (result.type == x.type)
        RUN(ctx, eigenpair_copy, over(result), &args);
    else
        RUN(ctx, eigenpair_unpack, over(result), &args);
    if (kr->o.fixed_budget && kr->problem.kind == NO_TRANSFORM)
        wait_for_device(ctx);
    else
        measure_residuals(kr, args, x);

    const double worst = failed(ctx) ? 0 : report_pairs(kr, order, pairs);
    pool_close_scope(ctx, scope);
    return fmax(worst, schur_ratio);
}

/* Left eigenvectors, as the right ones of the adjoint.
 *
 * That solve may pick other copies of a repeated value, or other values of the same score. Left vectors of other values
 * are orthogonal to the right ones X, so of its vectors Z the combination Y = Z (X'Z)^+ is the one with X'Y = I. */
#include "linalg/columnwise.h"
#include "linalg/factorizations.h"
#include "solvers/eigen/eigsolve.h"

#include <math.h>

static ritz_eigsolve_options mirrored(const krylov *kr)
{
    ritz_eigsolve_options o = kr->o;
    o.start = (ritz_block){0};
    o.seed++;
    o.target.im = -o.target.im;
    if (o.which == RITZ_LARGEST_IMAGINARY || o.which == RITZ_SMALLEST_IMAGINARY)
        o.which = o.which == RITZ_LARGEST_IMAGINARY ? RITZ_SMALLEST_IMAGINARY : RITZ_LARGEST_IMAGINARY;
    o.inverse = o.inverse && has_adjoint(o.inverse) ? (ritz_operator *)adjoint_of(o.inverse) : NULL;
    return o;
}

/* False if X'Z is too near singular to invert. */
static bool biorthogonalize(krylov *kr, ritz_block x, ritz_block z, ritz_block y)
{
    ritz_context *ctx = kr->ctx;
    const ritz_block overlaps = take_small_on_device(ctx, x.type, x.cols, z.cols);
    inner_products(ctx, x, z, overlaps);
    const small_svd svd = singular_triplets(ctx, small_from_device(ctx, overlaps));
    if (failed(ctx) || !(svd.values[x.cols - 1] > RESIDUAL_FLOOR * epsilon_of(kr))) return false;
    for (int64_t j = 0; j < x.cols; j++)
        for (int64_t i = 0; i < z.cols; i++) set_entry(svd.right, i, j, entry(svd.right, i, j) / svd.values[j]);
    const ritz_block pseudoinverse = small_product(ctx, svd.right, small_adjoint(ctx, svd.left));
    multiply(ctx, 1, z, small_to_device(ctx, pseudoinverse, x.type), 0, y);
    return true;
}

/* A value is only as good as its residual times its condition number |y|, so the two solves differ by that much. */
static bool are_left_vectors(krylov *kr, const ritz_operator *adjoint, const ritz_complex *values, ritz_block y)
{
    ritz_context *ctx = kr->ctx;
    const ritz_block residual = take_block(ctx, y.type, y.rows, y.cols);
    ritz_complex *factors = take_small(ctx, RITZ_C128, y.cols, 2).data;
    double *norms = take_small(ctx, RITZ_F64, y.cols, 2).data;
    apply_counted(kr, adjoint, y, residual);
    if (failed(ctx)) return false;
    for (int64_t j = 0; j < y.cols; j++) {
        factors[j] = (ritz_complex){-values[j].re, values[j].im};
        factors[y.cols + j] = (ritz_complex){1, 0};
    }
    if (!succeeded(ctx, ritz_update(ctx, factors, y, factors + y.cols, residual, norms)) ||
        !succeeded(ctx, ritz_norms(ctx, y, norms + y.cols)))
        return false;
    double loosest = 0;
    for (int64_t j = 0; j < y.cols; j++)
        loosest = fmax(loosest, answer_tolerance(kr, CMPLX(values[j].re, values[j].im)));
    for (int64_t j = 0; j < y.cols; j++) {
        const double condition = norms[y.cols + j];
        if (!(norms[j] / condition <= fmin(8 * condition * loosest, sqrt(loosest * norm_of_problem(kr))))) return false;
    }
    return true;
}

/* Where values tie, a start among the right vectors leads to their own left ones, if A is near normal. */
static ritz_block sum_of_columns(ritz_context *ctx, ritz_block x)
{
    const ritz_block ones = take_small_on_device(ctx, x.type, x.cols, 1), sum = take_block(ctx, x.type, x.rows, 1);
    fill(ctx, 1, ones);
    multiply(ctx, 1, x, ones, 0, sum);
    return sum;
}

static bool try_with(krylov *kr, const ritz_operator *adjoint, const ritz_eigenpairs *pairs, int64_t count,
                     bool from_right)
{
    ritz_context *ctx = kr->ctx;
    const ritz_block x = ritz_columns(pairs->vectors, 0, kr->delivered),
                     y = ritz_columns(pairs->left_vectors, 0, x.cols);
    ritz_eigsolve_options options = mirrored(kr);
    if (from_right) options.start = sum_of_columns(ctx, x);
    ritz_eigenpairs of_adjoint = {.values = take_small(ctx, RITZ_C128, count, 1).data,
                                  .vectors = take_block(ctx, x.type, x.rows, count)};
    if (failed(ctx)) return false;
    ritz_report report;
    const ritz_status status = ritz_eigsolve((ritz_operator *)adjoint, count, &of_adjoint, &options, &report);
    kr->outcome.iterations += report.iterations;
    kr->outcome.applications += report.applications;
    if (status != RITZ_OK) fail(ctx, status, "for the left vectors, %s", ctx->message);
    return !failed(ctx) && of_adjoint.count == count && biorthogonalize(kr, x, of_adjoint.vectors, y) &&
           (kr->o.fixed_budget || are_left_vectors(kr, adjoint, pairs->values, y));
}

void find_left_vectors(krylov *kr, const ritz_eigenpairs *pairs)
{
    ritz_context *ctx = kr->ctx;
    if (kr->problem.hermitian) {
        copy(ctx, ritz_columns(pairs->vectors, 0, kr->delivered), ritz_columns(pairs->left_vectors, 0, kr->delivered));
        wait_for_device(ctx);
        return;
    }
    const ritz_operator *adjoint = adjoint_of(kr->problem.A);
    const int64_t n = kr->V.rows, most = kr->o.basis_size && kr->o.basis_size < n ? kr->delivered : n;
    bool found = false;
    static const int64_t extras[] = {0, 0, 2, 8};
    for (size_t i = 0; !found && i < sizeof extras / sizeof *extras && !failed(ctx); i++) {
        const pool_mark scope = pool_open_scope(ctx);
        found = try_with(kr, adjoint, pairs, min64(most, kr->delivered + extras[i]), i == 1);
        pool_close_scope(ctx, scope);
    }
    wait_for_device(ctx);
    if (!found)
        fail(ctx, RITZ_STAGNATED,
             "no left vectors match the right ones: an eigenvalue is nearly defective, or many tie");
}

/* The Rayleigh-Ritz step on the locked vectors of an eigenproblem. */
#include "linalg/columnwise.h"
#include "linalg/factorizations.h"
#include "linalg/schur.h"
#include "solvers/eigen/converge.h"
#include "solvers/eigen/eigsolve.h"

#include <math.h>

ritz_block project_operator(krylov *kr, const ritz_operator *A, ritz_block left, ritz_block right)
{
    const int64_t l = kr->locked, width = min64(left.cols - l, kr->needed);
    const ritz_block projection = take_small_on_device(kr->ctx, left.type, l, l);
    for (int64_t first = 0; first < l; first += width) {
        const ritz_block product = ritz_columns(left, l, min64(width, l - first));
        apply_counted(kr, A, ritz_columns(right, first, product.cols), product);
        phase(kr->ctx, "block products");
        inner_products(kr->ctx, ritz_columns(left, 0, l), product, ritz_columns(projection, first, product.cols));
    }
    phase(kr->ctx, "small dense");
    const ritz_block m = small_from_device(kr->ctx, projection);
    if (!failed(kr->ctx) && !small_is_finite(m)) refuse_not_finite(kr->ctx);
    return m;
}

static void sorted_eigenvectors(krylov *kr, ritz_block m, ritz_block z)
{
    ritz_context *ctx = kr->ctx;
    const transform *t = &kr->problem;
    double *values = take_small(ctx, RITZ_F64, m.rows, 1).data;
    int64_t *order = take_small(ctx, RITZ_F64, m.rows, 1).data;
    if (!t->B)
        hermitian_eigenpairs(ctx, m, values);
    else if (!definite_eigenpairs(ctx, m, project_operator(kr, t->B, kr->V, kr->V), values))
        fail(ctx, RITZ_INVALID_ARGUMENT, "B is not positive definite");
    if (failed(ctx)) return;
    for (int64_t i = 0; i < m.rows; i++) kr->answers[i] = values[i];
    rank_values(t->rank, kr->answers, m.rows, order);
    for (int64_t i = 0; i < m.rows; i++) {
        kr->answers[i] = values[order[i]];
        small_copy(column_of(m, order[i]), column_of(z, i));
    }
}

/* The locked vectors err by about 64 epsilon, and so their Rayleigh quotients by the square of that times |A|. That
 * matters where A has a few huge entries, as penalties for a boundary are. One more solve damps the error in those
 * rows. */
static bool is_stiff_beyond_pole(const krylov *kr)
{
    double least = INFINITY;
    for (int64_t j = 0; j < kr->locked; j++) least = fmin(least, cabs(kr->values[j]));
    return epsilon_of(kr) * kr->problem.norm_A / kr->problem.norm_B * least * RESIDUAL_FLOOR > 1;
}

static void purify(krylov *kr)
{
    const int64_t width = min64(kr->V.cols - kr->locked, kr->needed);
    for (int64_t first = 0; first < kr->locked; first += width) {
        const ritz_block x = ritz_columns(kr->V, first, min64(width, kr->locked - first));
        const ritz_block solved = ritz_columns(kr->V, kr->locked, x.cols);
        apply_counted(kr, kr->A, x, solved);
        copy(kr->ctx, solved, x);
    }
    for (int64_t j = 0; j < kr->locked; j++) orthonormalize_column(kr, kr->V, j);
}

/* With B the eigenvectors are not orthonormal, as locked vectors must be. So they are kept as Q R, with R in the corner
 * of H where a Schur form would be. */
void settle_eigenpairs(krylov *kr)
{
    ritz_context *ctx = kr->ctx;
    const transform *t = &kr->problem;
    const pool_mark scope = pool_open_scope(ctx);
    if (t->kind == SHIFT_INVERT && is_stiff_beyond_pole(kr)) purify(kr);
    ritz_block m = project_operator(kr, t->A, kr->V, kr->V);
    const ritz_block z = take_small(ctx, m.type, m.rows, m.cols);
    if (t->hermitian) {
        sorted_eigenvectors(kr, m, z);
        if (t->B) m = small_qr(ctx, z);
    } else {
        schur_decompose(ctx, m, z);
        sort_schur(ctx, t->rank, m, z, m.rows, kr->answers);
    }
    if (!failed(ctx)) {
        for (int64_t i = 0; i < kr->locked; i++) kr->values[i] = transformed(t, kr->answers[i]);
        kr->locked = t->hermitian ? min64(kr->locked, kr->k) : count_wanted(kr, 0, kr->locked);
        for (int64_t i = 0; i < kr->locked; i++) kr->estimates[i] = kr->locked_error;
        if (kr->H.data) {
            small_clear(ritz_columns(kr->H, 0, m.cols));
            small_copy(m, corner(kr->H, 0, kr->locked, kr->locked));
        }
        recombine(kr, kr->V, 0, ritz_columns(z, 0, kr->locked), 0);
    }
    pool_close_scope(ctx, scope);
}

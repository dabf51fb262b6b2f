/* Thick-restart Lanczos, by Wu and Simon (2000), with the partial reorthogonalisation of Simon (1984).
 *
 * A step reads three vectors, and the whole basis only when overlaps near the root of epsilon. That is enough for the
 * tridiagonal T to be, to full precision, the projection of A on the orthonormal basis Q of V = Q R. So vectors are
 * formed as V R^-1 s, with R from one Gram matrix, and come out orthonormal and with residuals as small as T predicts.
 */
#include "linalg/products.h"
#include "solvers/eigen/krylov.h"

#include <math.h>

static bool absorb(krylov *kr, const krylov_step *step)
{
    const int64_t j = kr->size;
    kr->steps[j] = *step;
    const bool extended = end_step(kr, step, hypot(step->alpha, active_count(kr) ? kr->steps[j - 1].beta : 0));
    kr->steps[j].beta = kr->beta;
    return extended;
}

/* Bisection beats divide and conquer for a few pairs at one end. */
static bool needs_all_pairs(const krylov *kr, int64_t count)
{
    return kr->locked || 8 * count > active_count(kr) || !has_one_side(kr->rank);
}

static double analysis_seconds(const krylov *kr, int64_t count)
{
    const double m = (double)active_count(kr);
    return 3e-6 + (needs_all_pairs(kr, count) ? 40e-9 * m * m : 0.35e-6 * m * (double)count);
}

static void analyse(krylov *kr, int64_t count)
{
    ritz_context *ctx = kr->ctx;
    const int64_t m = active_count(kr), found = needs_all_pairs(kr, count) ? m : count;
    const ritz_block vectors = take_small(ctx, RITZ_F64, m, found);
    double *diagonal = take_small(ctx, RITZ_F64, m, 3).data;
    double complex *unordered = take_small(ctx, RITZ_C128, m, 1).data;
    int64_t *order = take_small(ctx, RITZ_F64, m, 1).data;
    kr->ranked = min64(count, m);
    kr->S = take_small(ctx, RITZ_F64, m, kr->ranked);
    if (failed(ctx)) return;

    double *beside = diagonal + m, *values = beside + m;
    for (int64_t i = 0; i < m; i++) {
        diagonal[i] = kr->steps[kr->locked + i].alpha;
        beside[i] = kr->steps[kr->locked + i].beta;
    }
    tridiagonal_eigenpairs(ctx, diagonal, beside, kr->rank.which == RITZ_LARGEST ? m - found : 0, values, vectors);
    if (failed(ctx)) return;
    for (int64_t i = 0; i < found; i++) {
        unordered[i] = values[i];
        kr->norm = fmax(kr->norm, fabs(values[i]));
    }
    rank_values(kr->rank, unordered, found, order);

    for (int64_t i = 0; i < found; i++) kr->values[kr->locked + i] = values[order[i]];
    for (int64_t i = 0; i < kr->ranked; i++) {
        small_copy(column_of(vectors, order[i]), column_of(kr->S, i));
        kr->estimates[kr->locked + i] = fabs(kr->beta * creal(entry(kr->S, m - 1, i)));
    }
}

/* The kept Ritz vectors all couple to v, which makes T an arrow. Turning them among themselves makes it tridiagonal
 * again, so a restart leaves no trace in the steps, the overlap estimates or the next analysis. */
static ritz_block restore_tridiagonal(krylov *kr, ritz_block s)
{
    const int64_t keep = s.cols;
    const ritz_block arrow = take_small(kr->ctx, RITZ_F64, keep + 1, keep + 1);
    double *diagonal = take_small(kr->ctx, RITZ_F64, keep + 1, 2).data;
    if (failed(kr->ctx)) return s;
    for (int64_t i = 0; i < keep; i++) {
        set_entry(arrow, i, i, kr->values[kr->locked + i]);
        set_entry(arrow, i, keep, kr->beta * entry(s, s.rows - 1, i));
    }
    double *beside = diagonal + keep + 1;
    tridiagonalize(kr->ctx, arrow, diagonal, beside);
    for (int64_t i = 0; i < keep; i++)
        kr->steps[kr->locked + i] = (krylov_step){.alpha = diagonal[i], .beta = beside[i]};
    return small_product(kr->ctx, s, corner(arrow, 0, keep, keep));
}

/* Replaces V'V = I + E with R^-1 = I - (E above the diagonal) - (E on it) / 2, which is right to order E^2. Returns
 * whether that is near epsilon. */
static bool invert_cholesky_factor(ritz_block g, double epsilon)
{
    double loss = 0;
    for (int64_t j = 0; j < g.cols; j++)
        for (int64_t i = 0; i < g.rows; i++) {
            const double complex e = i > j ? 0 : i < j ? entry(g, i, j) : (creal(entry(g, j, j)) - 1) / 2;
            loss += creal(e) * creal(e) + cimag(e) * cimag(e);
            set_entry(g, i, j, (i == j) - e);
        }
    return loss <= RESIDUAL_FLOOR * epsilon;
}

/* The projections took V g off the recurrence, so the plain V s has a residual of up to the sum of |g_j| |s_j| beyond
 * its estimate. For a last, lone vector that is mostly too small to be worth a Gram matrix. */
static bool needs_no_correction(const krylov *kr)
{
    double error = 0;
    for (int64_t i = 0; i < kr->S.rows; i++) {
        const krylov_step *step = &kr->steps[kr->locked + i];
        if (step->projected) error += fmin(step->overlap, 1) * step->length * cabs(entry(kr->S, i, 0));
    }
    return error <= tolerance_for(kr, kr->values[kr->locked]) / 8;
}

static bool compress(krylov *kr, int64_t keep, bool go_on)
{
    ritz_context *ctx = kr->ctx;
    if (kr->k == 1 && keep == 1 && !go_on && needs_no_correction(kr)) {
        recombine(kr, kr->V, kr->locked, column_of(kr->S, 0), kr->locked);
        orthonormalize_column(kr, kr->V, kr->locked);
        return true;
    }
    const int64_t m = kr->size + go_on;
    const ritz_block gram = take_small_on_device(ctx, kr->V.type, m, m);
    phase(ctx, "block products");
    gram_matrix(ctx, ritz_columns(kr->V, 0, m), gram);

    phase(ctx, "small dense");
    const ritz_block ritz_vectors = ritz_columns(kr->S, 0, keep);
    const ritz_block kept = go_on ? restore_tridiagonal(kr, ritz_vectors) : ritz_vectors;
    const ritz_block s = take_small(ctx, kr->V.type, m, keep + go_on), inverse = small_from_device(ctx, gram);
    if (failed(ctx)) return true;
    small_copy(kept, ritz_rows(ritz_columns(s, 0, keep), kr->locked, kept.rows));
    if (go_on) set_entry(s, m - 1, keep, 1);
    const bool near_orthogonal = invert_cholesky_factor(inverse, epsilon_of(kr));
    recombine(kr, kr->V, 0, small_product(ctx, inverse, s), kr->locked);
    return near_orthogonal;
}

const krylov_method lanczos = {queue_plain_step, absorb, analyse, analysis_seconds, compress};

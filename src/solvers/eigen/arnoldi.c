/* Arnoldi steps with Krylov-Schur restarts, by Stewart (2001). A real operator keeps a real basis and Schur form. */
#include "linalg/columnwise.h"
#include "linalg/schur.h"
#include "solvers/eigen/krylov.h"

#include <math.h>

/* Under a wide range, the coupling to the locked vectors says nothing of the rounding in the rest. */
static bool absorb(krylov *kr, const krylov_step *step)
{
    const ritz_block h = {.data = (void *)(step + 1), .type = kr->V.type};
    const int64_t j = kr->size;
    double rest = 0;
    for (int64_t i = has_wide_range(&kr->problem) ? kr->locked : 0; i <= j; i++) {
        set_entry(kr->H, i, j, entry(h, i, 0));
        rest = hypot(rest, cabs(entry(h, i, 0)));
    }
    const bool extended = end_step(kr, step, rest);
    set_entry(kr->H, j + 1, j, kr->beta);
    return extended;
}

static double analysis_seconds(const krylov *kr, int64_t count)
{
    (void)count;
    const double m = (double)active_count(kr);
    return 5e-6 + (kr->rank.pairs ? 6e-9 : 15e-9) * m * m * (m + 10);
}

/* The estimates are the residuals of the Schur vectors, which bound those of the eigenvectors made from them. */
static void analyse(krylov *kr, int64_t count)
{
    ritz_context *ctx = kr->ctx;
    const int64_t m = active_count(kr);
    kr->T = take_small(ctx, kr->V.type, m, m);
    kr->S = take_small(ctx, kr->V.type, m, m);
    if (failed(ctx)) return;
    small_copy(corner(kr->H, kr->locked, m, m), kr->T);
    schur_decompose(ctx, kr->T, kr->S);
    kr->ranked = sort_schur(ctx, kr->rank, kr->T, kr->S, count, kr->values + kr->locked);
    if (failed(ctx)) return;

    for (int64_t i = 0; i < m; i++) kr->norm = fmax(kr->norm, cabs(kr->values[kr->locked + i]));
    for (int64_t i = 0; i < kr->ranked; i++) {
        double *estimate = &kr->estimates[kr->locked + i];
        *estimate = kr->beta * cabs(entry(kr->S, m - 1, i));
        if (follows_its_conjugate(kr->rank, kr->values[kr->locked + i]))
            estimate[-1] = *estimate = hypot(estimate[-1], *estimate);
    }
}

static bool compress(krylov *kr, int64_t keep, bool go_on)
{
    const int64_t first = kr->locked, m = active_count(kr);
    small_clear(ritz_columns(kr->H, first, m));
    small_copy(kr->T, corner(kr->H, first, keep, keep));
    for (int64_t i = 0; i < keep && go_on; i++)
        set_entry(kr->H, first + keep, first + i, kr->beta * entry(kr->S, m - 1, i));

    recombine(kr, kr->V, first, ritz_columns(kr->S, 0, keep), first);
    if (go_on && keep < m) copy(kr->ctx, column_of(kr->V, kr->size), column_of(kr->V, first + keep));
    return true;
}

const krylov_method arnoldi = {queue_plain_step, absorb, analyse, analysis_seconds, compress};

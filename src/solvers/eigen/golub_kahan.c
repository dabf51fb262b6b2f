/* Golub-Kahan-Lanczos bidiagonalisation (1965) of a tall A, with the thick restarts of Baglama and Reichel (2005):
 *
 *     A V = U H,    A'U = V H' + beta v e'.
 *
 * It never squares A, so it resolves singular values down to epsilon |A|. Both sides are kept orthonormal, by one
 * projection after the recurrence. */
#include "solvers/eigen/kernels/golub_kahan.h"
#include "linalg/columnwise.h"
#include "linalg/factorizations.h"
#include "solvers/eigen/krylov.h"

#include <math.h>

/* The projection's coefficients go to the record, where the host can read them. */
static void queue_half_step(const sequences *s, int64_t j, const krylov_step *other)
{
    sequences recording = *s;
    recording.on_device.j = j;
    recording.on_device.g = (view){records_of_step(s, j) + 1, 0};
    phase(s->ctx, "orthogonalisation");
    RUN(s->ctx, bidiagonal_recur, over(vectors_of_step(s, j)), &(bidiagonal_args){recording.on_device, other});
    const ritz_block w = vectors_of_step(s, j + 1);
    bases basis = bases_of(s, j + 1);
    basis.finished = s->on_device.finished;
    project_each(s->ctx, basis, w, recording.on_device.g, (view){0});
    RUN(s->ctx, krylov_extend, over_deep(w, j), &recording.on_device);
}

static void queue_both_halves(const krylov *kr, int64_t j)
{
    const sequences *left = &kr->left_sequence, *right = &kr->sequence;
    phase(kr->ctx, "operator");
    apply(kr->A, column_of(kr->V, j), column_of(kr->U, j + 1), plainly(left->on_device.finished));
    if (j == kr->resumed_at)
        queue_orthogonalisation(left, j); /* it couples to all the kept vectors */
    else
        queue_half_step(left, j, records_of_step(right, j - 1));
    phase(kr->ctx, "operator");
    apply(kr->adjoint, column_of(kr->U, j + 1), column_of(kr->V, j + 1), plainly(right->on_device.finished));
    queue_half_step(right, j, records_of_step(left, j));
}

/* Where A v lies in the span of U, a singular value is zero and any new u will do. */
static double mend_left_vector(krylov *kr, int64_t j)
{
    const double alpha = mend_column(kr, kr->U, j + 1);
    if (alpha == 0) {
        randomize_columns(kr, column_of(kr->U, j + 1));
        orthonormalize_column(kr, kr->U, j + 1);
    }
    apply_counted(kr, kr->adjoint, column_of(kr->U, j + 1), column_of(kr->V, j + 1));
    return alpha;
}

static bool absorb(krylov *kr, const krylov_step *right)
{
    const int64_t j = kr->size;

    const krylov_step *left_record = (const krylov_step *)((const char *)right + kr->sequence.on_device.step_bytes / 2);
    const krylov_step left = *left_record; /* mending frees its mailbox */
    const ritz_block coefficients = {.data = (void *)(left_record + 1), .type = kr->V.type};
    if (left.outcome == MET_NOT_FINITE) return end_step(kr, &left, 0);

    double rest = 0;
    for (int64_t i = kr->locked; i < j; i++) {
        const double complex h = (j > kr->resumed_at && i == j - 1 ? kr->beta : 0) + entry(coefficients, i + 1, 0);
        set_entry(kr->H, i, j, h);
        rest = hypot(rest, cabs(h));
    }
    kr->norm = fmax(kr->norm, rest);
    const double alpha = left.outcome == EXTENDED ? left.beta : mend_left_vector(kr, j);
    set_entry(kr->H, j, j, alpha);
    kr->log_betas += log(alpha);
    kr->norm = fmax(kr->norm, hypot(rest, alpha));
    return end_step(kr, left.outcome == EXTENDED ? right : &left, alpha);
}

static double analysis_seconds(const krylov *kr, int64_t count)
{
    (void)count;
    const double m = (double)active_count(kr);
    return 5e-6 + (ritz_type_is_complex(kr->V.type) ? 4e-9 : 2e-9) * m * m * (m + 50);
}

static void analyse(krylov *kr, int64_t count)
{
    (void)count;
    ritz_context *ctx = kr->ctx;
    const int64_t m = kr->ranked = active_count(kr);
    const ritz_block h = take_small(ctx, kr->V.type, m, m);
    kr->S = take_small(ctx, kr->V.type, m, m);
    kr->T = take_small(ctx, kr->V.type, m, m);
    if (!failed(ctx)) small_copy(corner(kr->H, kr->locked, m, m), h);
    const small_svd svd = singular_triplets(ctx, h);
    for (int64_t i = 0; i < m && !failed(ctx); i++) {
        const int64_t from = kr->rank.which == RITZ_LARGEST ? i : m - 1 - i;
        small_copy(column_of(svd.right, from), column_of(kr->S, i));
        small_copy(column_of(svd.left, from), column_of(kr->T, i));
        kr->values[kr->locked + i] = svd.values[from];
        kr->estimates[kr->locked + i] = kr->beta * cabs(entry(kr->T, m - 1, i));
        kr->norm = fmax(kr->norm, svd.values[from]);
    }
}

static bool compress(krylov *kr, int64_t keep, bool go_on)
{
    const int64_t first = kr->locked, m = active_count(kr);
    small_clear(ritz_columns(kr->H, first, m));
    for (int64_t i = first; i < first + keep; i++) set_entry(kr->H, i, i, kr->values[i]);
    recombine(kr, kr->V, first, ritz_columns(kr->S, 0, keep), first);
    recombine(kr, kr->U, first + 1, ritz_columns(kr->T, 0, keep), first + 1);
    if (go_on && keep < m) copy(kr->ctx, column_of(kr->V, kr->size), column_of(kr->V, first + keep));

    return true;
}

const krylov_method golub_kahan = {queue_both_halves, absorb, analyse, analysis_seconds, compress};

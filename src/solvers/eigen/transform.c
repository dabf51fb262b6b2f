/* Spectral transformations, by Ericsson and Ruhe (1980).
 *
 * Sequences run on the transformed operator in the plain inner product, by Arnoldi. The Rayleigh-Ritz step and the
 * final check use the caller's A and B alone, so neither an inexact inverse nor a pole on an eigenvalue can mislead
 * them. */
#include "linalg/columnwise.h"
#include "linalg/inverse.h"
#include "solvers/eigen/krylov.h"

#include <float.h>
#include <math.h>

double complex transformed(const transform *t, double complex answer)
{
    if (t->kind == SHIFT_INVERT) {
        const double nearest = fmax(DBL_EPSILON * DBL_EPSILON * t->norm_A / t->norm_B, DBL_MIN / DBL_EPSILON);
        const double complex value = 1 / (cabs(answer - t->sigma) > nearest ? answer - t->sigma : nearest);
        return t->rank.pairs ? conj(value) : value; /* which keeps the upper one of a pair first */
    }
    if (t->kind != CHEBYSHEV) return answer;
    return creal(ccosh((double)t->degree * cacosh((creal(answer) - t->centre) / t->radius)));
}

double complex untransformed(const transform *t, double complex value)
{
    if (t->kind == SHIFT_INVERT) return t->sigma + 1 / (value == 0 ? DBL_MIN / DBL_EPSILON : value);
    if (t->kind != CHEBYSHEV) return value;
    return t->centre + t->radius * cosh(acosh(fmax(creal(value), 1)) / (double)t->degree);
}

ritz_operator *adopt(krylov *kr, ritz_status status, ritz_operator *const *made)
{
    transform *t = &kr->problem;
    succeeded(kr->ctx, status);
    if (*made) t->made[t->made_count++] = *made;
    return *made;
}

void close_transform(transform *t)
{
    while (t->made_count) let_go(t->made[--t->made_count]);
}

double estimate_norm(krylov *kr, const ritz_operator *A)
{
    enum { POWERS = 8 };
    ritz_context *ctx = kr->ctx;
    const pool_mark scope = pool_open_scope(ctx);
    const ritz_block x = take_block(ctx, kr->V.type, A->rows, 2);
    double norms[POWERS + 1] = {0}, *on_device = pool_take(ctx, DEVICE_MEMORY, POWERS + 1, sizeof *on_device), norm = 0;
    if (failed(ctx)) return 0;
    randomize_columns(kr, column_of(x, 0));
    normalize(ctx, column_of(x, 0), on_device);
    for (int i = 1; i <= POWERS && !failed(ctx); i++) {
        apply_counted(kr, A, column_of(x, (i + 1) % 2), column_of(x, i % 2));
        normalize(ctx, column_of(x, i % 2), on_device + i);
        if (!A->calls_back && i < POWERS) continue; /* a callback must not be fed what it spoilt */
        fetch(ctx, norms, on_device, (size_t)(i + 1) * sizeof *norms);
        if (!isfinite(norms[i])) refuse_not_finite(ctx);
    }
    for (int i = 1; i <= POWERS; i++) norm = fmax(norm, norms[i]);
    pool_close_scope(ctx, scope);
    return norm;
}

typedef struct inner_solver {
    ritz_operator *A;
    ritz_linsolve_options options;
} inner_solver;

/* Stagnation at a small residual is what an ill-conditioned system allows, and is as good as a factorisation. */
static void solve_inside(const ritz_operator *inverse, ritz_block b, ritz_block x, const epilogue *then)
{
    (void)then;
    const inner_solver *s = inverse->state;
    ritz_report report;
    const ritz_status status = ritz_linsolve(s->A, b, x, &s->options, &report);
    const bool usable = status == RITZ_OK || (ritz_status_has_answer(status) && status != RITZ_CANCELLED &&
                                              report.residual <= cbrt(ritz_type_epsilon(b.type)));
    if (!usable) fail(inverse->ctx, status, "the inner solve failed: %s", inverse->ctx->message);
}

static ritz_operator *iterative_inverse(krylov *kr, ritz_operator *A)
{
    static const operator_methods methods = {.apply = solve_inside, .takes_complex = true};
    ritz_operator description = combination_of(kr->ctx, &methods, &A, 1);
    description.rows = description.cols = A->rows;
    description.type = kr->V.type;
    description.capturable = false;
    description.bytes = 100 * (A->bytes + 10 * (double)A->rows * (double)ritz_type_size(A->type));
    description.launches = 100 * (A->launches + 3);
    ritz_operator *inverse = new_operator(kr->ctx, description, sizeof(inner_solver));
    if (!inverse) return NULL;

    inner_solver *s = inverse->state;
    *s = (inner_solver){A, kr->o.inner ? *kr->o.inner : (ritz_linsolve_options){0}};
    s->options.initial_guess = false;
    s->options.columns = NULL;
    s->options.positive_definite |= A == kr->problem.B;
    if (s->options.rtol == 0) s->options.rtol = fmax(kr->o.rtol / 1000, 8 * epsilon_of(kr));
    return adopt(kr, RITZ_OK, &inverse);
}

static ritz_operator *inverse_of(krylov *kr, ritz_operator *A, bool *singular)
{
    if (failed(kr->ctx)) return NULL;
    if (kr->o.inner || !inverse_is_affordable(A)) return iterative_inverse(kr, A);
    ritz_operator *inverse = new_inverse(kr->ctx, A, singular);
    return adopt(kr, RITZ_OK, &inverse);
}

static ritz_operator *product_of(krylov *kr, ritz_operator *A, ritz_operator *B)
{
    ritz_operator *product = NULL;
    return failed(kr->ctx) ? NULL : adopt(kr, ritz_operator_product(A, B, &product), &product);
}

/* A pole that is exactly an eigenvalue moves aside by about its rounding error. */
static ritz_operator *shifted_inverse(krylov *kr)
{
    transform *t = &kr->problem;
    double aside = epsilon_of(kr) * fmax(cabs(t->sigma), t->norm_A ? t->norm_A / t->norm_B : 1);
    for (int attempt = 0; !failed(kr->ctx); attempt++) {
        const ritz_complex minus_sigma = {-creal(t->sigma), -cimag(t->sigma)};
        ritz_operator *shifted = NULL;
        adopt(kr,
              t->B ? ritz_operator_sum((ritz_complex){1, 0}, t->A, minus_sigma, t->B, &shifted)
                   : ritz_operator_shift(t->A, minus_sigma, &shifted),
              &shifted);
        bool singular = false;
        ritz_operator *inverse = inverse_of(kr, shifted, attempt < 4 ? &singular : NULL);
        if (!singular) return inverse;
        close_transform(t);
        aside *= 4;
        t->sigma += aside;
    }
    return NULL;
}

static void invert_at_pole(krylov *kr)
{
    transform *t = &kr->problem;
    ritz_operator *iterated = kr->o.inverse ? kr->o.inverse : shifted_inverse(kr);
    if (t->B) iterated = product_of(kr, iterated, t->B);
    if (iterated) kr->A = iterated;
    kr->rank.target = t->rank.target - t->sigma;
}

bool move_pole(krylov *kr)
{
    transform *t = &kr->problem;
    if (t->kind != SHIFT_INVERT || kr->o.inverse || failed(kr->ctx)) return false;
    double nearest = INFINITY, furthest = 0;
    for (int64_t i = 0; i < kr->locked; i++) {
        nearest = fmin(nearest, cabs(kr->answers[i] - t->sigma));
        furthest = fmax(furthest, cabs(kr->answers[i] - t->rank.target));
    }
    if (!(100 * nearest < furthest)) return false;
    kr->A = t->A;
    close_transform(t);
    t->sigma = t->rank.target - 0.0618 * fmin(furthest, t->norm_A / t->norm_B); /* no simple fraction of a gap */
    invert_at_pole(kr);
    return true;
}

/* A short Lanczos run shows all but the faintest negative part. Rayleigh-Ritz steps watch for the rest. */
static void check_mass(krylov *kr)
{
    ritz_complex lowest = {1, 0};
    const ritz_eigsolve_options brief = {
        .max_iterations = 20, .basis_size = 20, .fixed_budget = true, .seed = kr->o.seed};
    const ritz_status status =
        failed(kr->ctx) ? RITZ_OK
                        : ritz_eigsolve(kr->problem.B, 1, &(ritz_eigenpairs){.values = &lowest}, &brief, NULL);
    succeeded(kr->ctx, status);
    /* Shift-invert never divides by B, so there a B that is singular, as lumped masses make it, will do. */
    const double rounding = RESIDUAL_FLOOR * epsilon_of(kr) * kr->problem.norm_B;
    (void)REQUIRE(kr->ctx, lowest.re > (kr->problem.kind == SHIFT_INVERT ? -rounding : rounding / 16),
                  "B is not positive definite: it has an eigenvalue of %.3g or less", lowest.re);
}

void open_transform(krylov *kr)
{
    transform *t = &kr->problem;
    if (t->kind == NO_TRANSFORM) return;

    t->norm_A = estimate_norm(kr, t->A);
    t->norm_B = t->B ? estimate_norm(kr, t->B) : 1;
    if (t->B) check_mass(kr);
    /* Beyond the spectrum every target gives the same order, and a nearer pole separates the values better. */
    if (t->kind == SHIFT_INVERT && t->hermitian && !t->B && !kr->o.inverse && t->norm_A > 0 &&
        cabs(t->sigma) > 4 * t->norm_A)
        t->rank.target = t->sigma = copysign(4 * t->norm_A, creal(t->sigma));

    if (t->kind == SHIFT_INVERT) {
        invert_at_pole(kr);
        return;
    }
    const ritz_operator *iterated =
        t->kind == CHEBYSHEV ? new_chebyshev_filter(kr)
                             : product_of(kr, kr->o.inverse ? kr->o.inverse : inverse_of(kr, t->B, NULL), t->A);
    if (iterated) kr->A = iterated;
}

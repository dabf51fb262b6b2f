/* The Chebyshev preconditioner: Johnson, Micchelli and Paul (1983). With [low, high] = theta -+ delta and degree m - 1,
 *
 *     1 - lambda p(lambda) = T_m((theta - lambda) / delta) / T_m(theta / delta).
 *
 * The usual recurrence for p(A) x makes a pass over four vectors after each product. Here p is kept in factors instead,
 *
 *     p(lambda) = p(0) prod (1 - lambda / rho_j),    rho_j = theta - delta cosh(eta + 2 pi i j / m),    0 < j < m,
 *
 * where cosh eta = theta / delta. A conjugate pair of them is two products with one addend each, which an epilogue can
 * do, so there is no other pass. A pair is positive definite whatever the spectrum; only an even m has a real root. */
#include "linalg/operator.h"

#include <ritz/eigsolve.h>
#include <ritz/precondition.h>

#include <complex.h>
#include <math.h>
#include <stdlib.h>

enum { HIGHEST_DEGREE = 256, LANCZOS_STEPS = 50 };

/* One product: scale (A y) + weight x, where x is what the factor was given. */
typedef struct stage {
    double scale, weight;
} stage;

typedef struct polynomial {
    int64_t degree;
    double gain; /* what the stages leave to be multiplied by */
    stage stages[HIGHEST_DEGREE];
} polynomial;

static void run_stage(const ritz_operator *A, stage s, ritz_block y, ritz_block x, ritz_block out,
                      const int32_t *finished)
{
    apply(A, y, out,
          (epilogue){.scale = {s.scale, 0}, .weight = {s.weight, 0}, .addend = view_of(x), .finished = finished});
}

static void apply_polynomial(const ritz_operator *M, ritz_block in, ritz_block out, const epilogue *then)
{
    const polynomial *p = M->state;
    const ritz_operator *A = M->parts[0];
    const int32_t *finished = A->calls_back ? NULL : then->finished; /* a callback reads every column */
    const ritz_block t = take_block(M->ctx, in.type, in.rows, in.cols);
    if (p->degree % 2) run_stage(A, p->stages[0], in, in, out, finished);
    for (int64_t k = p->degree % 2; k < p->degree; k += 2) {
        const ritz_block x = k ? out : in;
        run_stage(A, p->stages[k], x, x, t, finished);
        run_stage(A, p->stages[k + 1], t, x, out, finished);
    }
    run_epilogue(M->ctx, in, out, out, &(epilogue){.scale = {p->gain, 0}, .finished = finished});
}

static size_t polynomial_memory(const ritz_operator *M, ritz_type type, int64_t cols)
{
    return bytes_mad(1, block_memory(M->ctx, type, M->rows, cols), parts_memory(M, type, cols));
}

static ritz_operator *new_polynomial(ritz_operator *A, const polynomial *p);

/* M is Hermitian unless the user says otherwise, and then the adjoint has the same real coefficients. */
static ritz_operator *polynomial_relative(const ritz_operator *M, relation kind)
{
    ritz_operator **parts = relatives_of_parts(M, kind);
    return parts ? new_polynomial(parts[0], M->state) : NULL;
}

static const operator_methods methods = {
    .apply = apply_polynomial, .memory = polynomial_memory, .relative = polynomial_relative, .takes_complex = true};

static ritz_operator *new_polynomial(ritz_operator *A, const polynomial *p)
{
    ritz_operator description = combination_of(A->ctx, &methods, &A, 1);
    description.rows = description.cols = A->rows;
    description.size = p->gain * p->stages[p->degree - 1].weight;
    description.launches = p->degree * A->launches + 1;
    description.bytes = (double)p->degree * (A->bytes + 2.5 * (double)A->rows * (double)ritz_type_size(A->type));
    ritz_operator *M = new_operator(A->ctx, description, sizeof *p);
    if (M) *(polynomial *)M->state = *p;
    return M;
}

/* Factors near 0 raise the top of the spectrum, and the others lower it. Ordered by the fractional part of j times the
 * golden ratio, they so balance that rounding errors grow like the degree squared; in Leja's order, like its fourth
 * power. */
static int by_golden_fraction(const void *left, const void *right)
{
    const double golden = 0.6180339887498949;
    const double a = fmod(golden * *(const int *)left, 1), b = fmod(golden * *(const int *)right, 1);
    return (a > b) - (a < b);
}

static polynomial chebyshev_factors(int degree, double low, double high)
{
    const double m = degree + 1, theta = low / 2 + high / 2, delta = high / 2 - low / 2;
    const double eta = 2 * asinh(sqrt(low / (high - low)));
    int pairs[HIGHEST_DEGREE / 2];
    for (int k = 0; k < degree / 2; k++) pairs[k] = k + 1;
    qsort(pairs, (size_t)degree / 2, sizeof *pairs, by_golden_fraction);

    polynomial p = {.degree = degree, .gain = eta > 0 ? m * tanh(m * eta) / sinh(eta) / delta : m * m / delta};
    stage *s = p.stages;
    if (degree % 2) *s++ = (stage){-0.5 / theta, 1};
    for (int k = 0; k < degree / 2; k++) {
        const double complex rho = theta - delta * ccosh(CMPLX(eta, 2 * M_PI * pairs[k] / m));
        *s++ = (stage){1 / cabs(rho), -2 * creal(rho) / cabs(rho)}; /* t = A x / |rho| - 2 cos(arg rho) x */
        *s++ = (stage){1 / cabs(rho), 1};                           /* x += A t / |rho| */
    }
    /* The last stage takes the gain too, unless its scale, about 1 / |A|^2, would then be too much for a float. */
    if (suits_single(sqrt(fabs(p.gain * s[-1].scale))) && suits_single(p.gain)) {
        s[-1] = (stage){p.gain * s[-1].scale, p.gain};
        p.gain = 1;
    }
    return p;
}

/* The Ritz value at one end, and its residual. */
static double estimate_end(ritz_operator *A, ritz_which which, double *residual)
{
    ritz_context *ctx = A->ctx;
    ritz_complex value = {0, 0};
    if (failed(ctx)) return 0;
    const ritz_eigsolve_options options = {.which = which,
                                           .max_iterations = LANCZOS_STEPS,
                                           .basis_size = min64(LANCZOS_STEPS + 1, A->rows),
                                           .fixed_budget = true};
    const ritz_status status =
        ritz_eigsolve(A, 1, &(ritz_eigenpairs){.values = &value, .residuals = residual}, &options, NULL);
    if (status != RITZ_OK) fail(ctx, status, "%s", ctx->message);
    return value.re;
}

static ritz_operator *new_chebyshev(ritz_context *ctx, ritz_operator *A, int degree, double low, double high)
{
    double residual = 0;
    if (high == 0) {
        /* Lanczos misses by over 5% for a fraction under 1e-9 sqrt(n) of all starts: Kuczynski and Wozniakowski (1992).
         */
        const double largest = estimate_end(A, RITZ_LARGEST, &residual);
        high = 1.05 * (largest + residual);
        (void)REQUIRE(ctx, largest > 0, "A is not positive definite: its largest eigenvalue is about %g", largest);
    }
    if (low == 0) {
        const double smallest = estimate_end(A, RITZ_SMALLEST, &residual);
        (void)REQUIRE(ctx, smallest > -sqrt(ritz_type_epsilon(A->type)) * high,
                      "A is not positive definite: it has an eigenvalue under %g", smallest);
        /* With a lower end than this, lambda p(lambda) comes near zero inside the spectrum, which costs iterations. */
        low = fmax(smallest, high / (4.0 * (degree + 1) * (degree + 1)));
    }
    if (!REQUIRE(ctx, low < high, "the interval from %g to %g is empty", low, high)) return NULL;
    const polynomial p = chebyshev_factors(degree, low, high);
    return new_polynomial(A, &p);
}

ritz_status ritz_operator_chebyshev(ritz_operator *A, int64_t degree, double low, double high, ritz_operator **result)
{
    if (!A) return refuse_operator(result);
    ritz_context *ctx = A->ctx;
    const bool fit =
        begin_operator(ctx, "operator_chebyshev", result) && check_square(A) &&
        REQUIRE(ctx, A->hermitian, "A is not Hermitian") &&
        REQUIRE(ctx, degree >= 1 && degree <= HIGHEST_DEGREE, "the degree is %" PRId64 ", but must be from 1 to %d",
                degree, HIGHEST_DEGREE) &&
        REQUIRE(ctx, low >= 0 && high >= 0 && isfinite(low) && isfinite(high),
                "the interval is from %g to %g, but its ends must be positive and finite, or zero", low, high);
    return end_operator(ctx, fit ? new_chebyshev(ctx, A, (int)degree, low, high) : NULL, result);
}

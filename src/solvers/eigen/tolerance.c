/* What counts as converged, in the caller's problem and in the one iterated on. */
#include "solvers/eigen/krylov.h"

#include <float.h>
#include <math.h>

double norm_of_problem(const krylov *kr)
{
    return kr->problem.kind == NO_TRANSFORM ? kr->norm : kr->problem.norm_A;
}

double answer_tolerance(const krylov *kr, double complex answer)
{
    const double scaled = cabs(answer) * kr->problem.norm_B;
    return fmax(kr->o.rtol * scaled,
                RESIDUAL_FLOOR * epsilon_of(kr) * (norm_of_problem(kr) + (kr->problem.B ? scaled : 0)));
}

/* A residual r of the iterated operator is one of (A - sigma B) r / value, or of B r, in the caller's problem. */
double tolerance_for(const krylov *kr, double complex value)
{
    const transform *t = &kr->problem;
    const double allowed = answer_tolerance(kr, untransformed(t, value));
    if (!has_wide_range(t)) return allowed / t->norm_B;
    const double width = t->kind == CHEBYSHEV ? 4 * fabs(t->radius) : t->norm_A + cabs(t->sigma) * t->norm_B;
    return cabs(value) * fmin(fmax(allowed, DBL_MIN) / fmax(width, DBL_MIN), 0.01);
}

double tie_for(const krylov *kr, double complex value)
{
    const transform *t = &kr->problem;
    const double allowed = answer_tolerance(kr, untransformed(t, value)) / t->norm_B;
    /* Shift-invert tells values apart far below the rounding of A. Should that be noise after all, copies would go on
     * displacing each other, so it is believed only for as many sequences as k values can need. */
    if (t->kind == SHIFT_INVERT && kr->sequences <= 2 * kr->k + 8)
        return fmin(allowed, cbrt(epsilon_of(kr)) / cabs(value));
    const double slope = t->kind == CHEBYSHEV ? (double)t->degree * fmax(cabs(value), 1) / fabs(t->radius) : 1;
    return slope * allowed;
}

double report_residual(krylov *kr, int64_t j)
{
    const double ratio = kr->estimates[j] / fmax(answer_tolerance(kr, kr->answers[j]), DBL_MIN);
    kr->outcome.converged += ratio <= 1;
    kr->outcome.residual = fmax(kr->outcome.residual, kr->estimates[j]);
    return ratio;
}

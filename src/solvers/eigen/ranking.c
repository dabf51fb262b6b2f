#include "solvers/eigen/ranking.h"

#include "linalg/schur.h"

#include <float.h>
#include <math.h>

static double complex reciprocal(double complex z)
{
    return z == 0 ? 1 / DBL_MIN : 1 / z;
}

static double complex from_target(ranking r, double complex value)
{
    return (r.inverted ? reciprocal(value) : value) - r.target;
}

double score(ranking r, double complex value)
{
    switch (r.which) {
    case RITZ_SMALLEST: return -creal(value);
    case RITZ_LARGEST: return creal(value);
    case RITZ_LARGEST_MAGNITUDE: return cabs(value);
    case RITZ_SMALLEST_MAGNITUDE: return -cabs(value);
    case RITZ_LARGEST_IMAGINARY: return cimag(value);
    case RITZ_SMALLEST_IMAGINARY: return -cimag(value);
    default: return -cabs(from_target(r, value));
    }
}

double complex better_twin(ranking r, double complex value)
{
    return r.pairs && score(r, conj(value)) > score(r, value) ? conj(value) : value;
}

double pair_score(ranking r, double complex value)
{
    return score(r, better_twin(r, value));
}

double complex on_border(ranking r, double level, double complex value)
{
    const double complex outward = from_target(r, value), direction = outward == 0 ? 1 : outward / cabs(outward);
    switch (r.which) {
    case RITZ_SMALLEST: return CMPLX(-level, cimag(value));
    case RITZ_LARGEST: return CMPLX(level, cimag(value));
    case RITZ_LARGEST_IMAGINARY: return CMPLX(creal(value), level);
    case RITZ_SMALLEST_IMAGINARY: return CMPLX(creal(value), -level);
    default: return r.inverted ? reciprocal(r.target + direction * fabs(level)) : r.target + direction * fabs(level);
    }
}

/* An insertion sort: values arrive nearly in order, or in reverse and few. */
void rank_values(ranking r, const double complex *values, int64_t count, int64_t *order)
{
    for (int64_t i = 0; i < count; i++) {
        const double own = score(r, values[i]);
        int64_t place = i;
        for (; place > 0 && score(r, values[order[place - 1]]) < own; place--) order[place] = order[place - 1];
        order[place] = i;
    }
}

double kth_score(ranking r, const double complex *values, int64_t count, int64_t k)
{
    double kth = -INFINITY;
    for (int64_t i = count - 1; i >= 0 && count >= k; i--) {
        const double own = score(r, values[i]);
        int64_t as_good = 0;
        for (int64_t j = 0; j < count && own > kth; j++) as_good += score(r, values[j]) >= own;
        if (as_good >= k) kth = own;
    }
    return kth;
}

/* Of equal scores, as real values have by imaginary part, the larger magnitude converges sooner. */
static bool comes_before(ranking r, double complex a, double complex b)
{
    const double difference = pair_score(r, a) - pair_score(r, b);
    return difference > 0 || (difference == 0 && cabs(a) > cabs(b));
}

int64_t sort_schur(ritz_context *ctx, ranking r, ritz_block t, ritz_block z, int64_t count, double complex *values)
{
    int64_t sorted = 0;
    if (!failed(ctx)) schur_values(t, values);
    while (sorted < min64(count, t.rows) && !failed(ctx)) {
        int64_t best = sorted;
        for (int64_t i = sorted; i < t.rows; i += schur_block_size(t, i))
            if (comes_before(r, values[i], values[best])) best = i;
        if (best != sorted) {
            schur_move(ctx, t, z, best, sorted);
            schur_values(t, values);
        }
        sorted += schur_block_size(t, sorted);
    }
    return sorted;
}

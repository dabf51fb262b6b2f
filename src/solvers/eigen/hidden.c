/* The next vector of a sequence is v = p(A) v_0, where p has the Ritz values, present and discarded, as its roots and
 * the product of the betas as its divisor. For a unit left eigenvector y with eigenvalue mu, |p(mu) y'v_0| = |y'v|
 * <= 1. So a large p(mu) shows that the start held next to nothing of y, which for a random start means that there is
 * no y. */
#include "solvers/eigen/hidden.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* A missed eigenvector would have to have this little of its expected share in the start. That is also about the chance
 * of missing it. */
static const double unlucky_share = 1e-9;

/* Beside a converged Ritz value p is small however well the sequence has searched. There it is enough that p without
 * that root be this fraction of what converged it. */
static const double nearly_as_amplified = 0.03;

void discard_values(const krylov *kr, discards *d, int64_t keep)
{
    const int64_t more = active_count(kr) - keep;
    if (d->count + more > d->room) {
        d->room = max64(4 * d->room, d->count + more + 1024);
        double complex *larger = pool_keep(kr->ctx, pool_take(kr->ctx, HOST_MEMORY, d->room, sizeof *larger));
        if (larger && d->count) memcpy(larger, d->values, (size_t)d->count * sizeof *larger);
        free_discards(kr, d);
        d->values = larger;
    }
    if (!d->values) return;
    memcpy(d->values + d->count, kr->values + kr->locked + keep, (size_t)more * sizeof *d->values);
    d->count += more;
}

void free_discards(const krylov *kr, discards *d)
{
    pool_give(kr->ctx, d->values);
    d->values = NULL;
}

/* In units of the norm, so that a product of a few squares neither overflows nor underflows. */
static double log_distances(const double complex *roots, int64_t count, double complex point, double unit)
{
    double sum = 0, product = 1;
    for (int64_t i = 0; i < count; i++) {
        const double complex z = (point - roots[i]) * (1 / unit);
        product *= creal(z) * creal(z) + cimag(z) * cimag(z);
        if (product > 1e-100 && product < 1e100) continue;
        sum += log(product);
        product = 1;
    }
    return (sum + log(product)) / 2 + (double)count * log(unit);
}

static double excess_at(const krylov *kr, const discards *d, double complex point)
{
    const double complex *active = kr->values + kr->locked;
    const int64_t count = active_count(kr);
    const double unit = fmax(kr->norm, DBL_MIN / DBL_EPSILON);
    int64_t beside = count;
    for (int64_t i = 0; i < kr->ranked; i++)
        if (kr->estimates[kr->locked + i] <= tolerance_for(kr, active[i]) &&
            (beside == count || cabs(point - active[i]) < cabs(point - active[beside])))
            beside = i;

    double log_p = log_distances(d->values, d->count, point, unit) + log_distances(active, beside, point, unit);
    if (kr->method == &golub_kahan) /* whose polynomial is in the squares */
        log_p += log_distances(d->values, d->count, -point, unit) + log_distances(active, count, -point, unit);
    const double shortfall = log((double)kr->V.rows) / 2 + kr->log_betas - log_p;
    if (beside == count) return shortfall - log(unlucky_share);

    const double tolerance = fmax(tolerance_for(kr, active[beside]), DBL_MIN);
    return shortfall - log_distances(active + beside + 1, count - beside - 1, point, unit) -
           log(fmax(unlucky_share * cabs(point - active[beside]), tolerance / nearly_as_amplified));
}

double excess_for_copies(const krylov *kr, const discards *d, double kth)
{
    double excess = -INFINITY;
    for (int64_t i = 0; i < kr->locked; i++)
        if (score(kr->rank, kr->values[i]) > kth + tie_for(kr, kr->values[i]))
            excess = fmax(excess, excess_at(kr, d, kr->values[i]));
    return excess;
}

/* Apart from converged ones, p has no roots where the score is above kth. So there it is least on the border, and along
 * the border next to a root. */
double excess_beyond(const krylov *kr, const discards *d, double kth)
{
    if (kr->problem.hermitian) {
        const double far_out = kr->rank.inverted ? 0x1p-900 : 1;
        const double complex end = on_border(kr->rank, kth, far_out), other_end = on_border(kr->rank, kth, -far_out);
        return other_end == end ? excess_at(kr, d, end) : fmax(excess_at(kr, d, end), excess_at(kr, d, other_end));
    }
    double excess = -INFINITY;
    for (int64_t i = 0; i < kr->size; i++)
        if (!follows_its_conjugate(kr->rank, kr->values[i]))
            excess = fmax(excess, excess_at(kr, d, on_border(kr->rank, kth, better_twin(kr->rank, kr->values[i]))));
    return excess;
}

#include "qubits/draws.h"

#include <Random123/philox.h>
#include <math.h>

/* Of the peak; a uniform number of 53 bits never reaches so far into a tail. */
static const double negligible = 1e-20;

uint64_t draw_bits(draws *d)
{
    const philox2x64_ctr_t counter = {{d->count++, 0}};
    const philox2x64_key_t key = {{d->seed}};
    return philox2x64(counter, key).v[0];
}

/* P(k + 1) / P(k) */
static double ratio_at(int64_t k, int64_t trials, double odds)
{
    return odds * (double)(trials - k) / (double)(k + 1);
}

/* By inversion, with probabilities relative to the peak's, so that no factorial is rounded. */
int64_t draw_binomial(draws *d, int64_t trials, double probability)
{
    if (trials == 0 || !(probability > 0)) return 0;
    if (probability >= 1) return trials;
    const double odds = probability / (1 - probability);
    const int64_t peak = (int64_t)fmin((double)trials, (double)(trials + 1) * probability);

    int64_t k = peak, last = peak;
    double total = 1, term = 1;
    while (last < trials && term > negligible) total += term *= ratio_at(last++, trials, odds);
    for (term = 1; k > 0 && term > negligible;) total += term /= ratio_at(--k, trials, odds);

    double left = (double)(draw_bits(d) >> 11) * 0x1p-53 * total;
    while (k < last && (left -= term) >= 0) term *= ratio_at(k++, trials, odds);
    return k;
}

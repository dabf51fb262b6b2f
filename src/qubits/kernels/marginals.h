/* One stage of a reduction over some bits of the row (marginals.h). It is compiled for amplitudes, whose squares it
 * takes, and for doubles. A group is a column. */
#ifndef QUBITS_KERNELS_MARGINALS_H
#define QUBITS_KERNELS_MARGINALS_H

#include "qubits/bits.h"
#include "runtime/kernel.h"

/* On a GPU, threads that read one run of memory, as the lanes of a CPU's pack do. */
enum { RUN_THREADS = 4 };

typedef struct reduction_args {
    view from, to;
    const int64_t *starts; /* or NULL */
    uint64_t bins;         /* the bits of the row that number the results */
    uint64_t inner, outer; /* those that are reduced: in registers, and by further sweeps over the results */
    int64_t folds;         /* the bins of each run are reduced to one */
    int64_t largest;       /* rather than the sum */
} reduction_args;

#ifdef RITZ_BUILD
#include "runtime/crew.h"

/* NOLINTNEXTLINE(bugprone-sizeof-expression): in the one-lane build a tally is a double */
enum { TALLY_LANES = sizeof(tally) / sizeof(double), TALLIES = LANES / TALLY_LANES };

/* A double for each lane. */
typedef union KERNEL_SYMBOL(chances) {
    tally part[TALLIES];
    double lane[LANES];
#if LANES > 1
    double whole __attribute__((vector_size(LANES * sizeof(double))));
#endif
} chances;

RITZ_INLINE chances widened(lanes x)
{
    chances c;
#if LANES > 1
    c.whole = __builtin_convertvector(x, __typeof__(c.whole));
#else
    c.part[0] = x;
#endif
    return c;
}

RITZ_INLINE chances chances_of(pack x)
{
    chances c = widened(real_part(x));
#if PARTS == 2
    const chances im = widened(x.im);
    for (int h = 0; h < TALLIES; h++) c.part[h] = c.part[h] * c.part[h] + im.part[h] * im.part[h];
#endif
    return c;
}

RITZ_INLINE void store_chances(double *to, chances c)
{
#if LANES > 1
    memcpy(to, &c, sizeof c);
#else
    *to = c.part[0];
#endif
}

/* Numbers that are not negative are ordered as their bits are, with NaN on top. */
RITZ_INLINE double merge_numbers(bool largest, double a, double b)
{
    uint64_t x = 0, y = 0;
    memcpy(&x, &a, sizeof x);
    memcpy(&y, &b, sizeof y);
    return !largest ? a + b : x > y ? a : b;
}

RITZ_INLINE tally merge_tallies(bool largest, tally a, tally b)
{
#if LANES > 1
    typedef uint64_t words __attribute__((vector_size(sizeof(tally))));
    const words first = (words)((words)a > (words)b);
    return largest ? (tally)(((words)a & first) | ((words)b & ~first)) : a + b;
#else
    return merge_numbers(largest, a, b);
#endif
}

RITZ_INLINE chances merge_chances(bool largest, chances a, chances b)
{
    for (int h = 0; h < TALLIES; h++) a.part[h] = merge_tallies(largest, a.part[h], b.part[h]);
    return a;
}

/* Merges the run that bin i is in with what its result holds, unless this is the first sweep. */
RITZ_INLINE void fold_run(bool largest, chances c, double *results, int64_t i, bool first)
{
#if ON_GPU
    (void)first;
    const unsigned run = low_bits(RUN_THREADS) << (team_rank() & -RUN_THREADS);
    for (int distance = 1; distance < RUN_THREADS; distance *= 2)
        c.part[0] = merge_numbers(largest, c.part[0], __shfl_xor_sync(run, c.part[0], distance));
    if (i % RUN_THREADS == 0) results[i / RUN_THREADS] = c.part[0];
#else
    if (TALLIES == 2) c.part[0] = merge_tallies(largest, c.part[0], c.part[TALLIES - 1]);
    double total = first ? 0 : results[i / LANES];
    UNROLL
    for (int l = 0; l < TALLY_LANES; l++) total = merge_numbers(largest, total, c.lane[l]);
    results[i / LANES] = total;
#endif
}

RITZ_INLINE void sweep_bins(const reduction_args *a, bool largest, const scalar *from, double *to, span bins,
                            bool first)
{
    const int terms = 1 << count_bits(a->inner);
    const uint64_t step = deposit((uint64_t)bins.step, a->bins);
    uint64_t row = deposit((uint64_t)bins.first, a->bins);
    FOR_EACH(i, bins) {
        chances c = widened(spread_lanes(0));
        if (!first && !a->folds) memcpy(&c, to + i, sizeof c);
        uint64_t term = 0;
        UNROLL_SOME
        for (int t = 0; t < terms; t++, term = (term - a->inner) & a->inner)
            c = merge_chances(largest, c, chances_of(load(from, (int64_t)(row | term))));
        if (a->folds)
            fold_run(largest, c, to, i, first);
        else
            store_chances(to + i, c);
        row = add_within(row, step, a->bins);
    }
}

RITZ_INLINE bool reduce_bits(const reduction_args *a, int64_t j, span bins, tally *sums)
{
    (void)sums;
    const scalar *from = column(a->from, j) + (a->starts ? a->starts[j] : 0);
    double *to = (double *)a->to.data + j * a->to.stride;
    uint64_t sweep = 0;
    do {
        if (a->largest)
            sweep_bins(a, true, from + sweep, to, bins, sweep == 0);
        else
            sweep_bins(a, false, from + sweep, to, bins, sweep == 0);
    } while (!ON_GPU && (sweep = (sweep - a->outer) & a->outer));
    return true;
}
KERNEL(reduce_bits, reduction_args, 1);

#endif
#endif

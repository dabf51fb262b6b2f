/* Kernels that read little of a density matrix, or complete one. A group is a member of the batch. */
#ifndef QUBITS_KERNELS_TRACES_H
#define QUBITS_KERNELS_TRACES_H

#include "qubits/bits.h"
#include "runtime/kernel.h"

#include <ritz/block.h>

/* Step i is at the diagonal entry number outcome + deposit(i, visited). */
typedef struct diagonal_args {
    view rho;
    int64_t order;
    uint64_t visited, outcome;
    double *results;
} diagonal_args;

typedef struct partial_trace_args {
    view rho, results;
    int64_t order;
    uint64_t kept;
    int64_t first, team; /* the first entry of the result to make, and the steps that share each */
} partial_trace_args;

typedef struct gram_pieces_args {
    ritz_complex *pieces;
    int64_t qubits, count;
} gram_pieces_args;

#ifdef RITZ_BUILD
#include "runtime/crew.h"

/* What rounding has pushed below zero counts as zero. */
RITZ_INLINE double diagonal_entry(const diagonal_args *a, int64_t member, uint64_t i)
{
    const double p = column(a->rho, member)[(int64_t)i * (a->order + 1)].re;
    return p <= 0 && is_finite(p) ? 0 : fabs(p);
}

RITZ_INLINE bool density_diagonal(const diagonal_args *a, int64_t member, span steps, tally *sums)
{
    (void)sums;
    FOR_EACH(i, steps) a->results[member * a->order + i] = diagonal_entry(a, member, (uint64_t)i);
    return true;
}
KERNEL(density_diagonal, diagonal_args, 1);

RITZ_INLINE bool density_probability(const diagonal_args *a, int64_t member, span steps, tally *sums)
{
    FOR_EACH(i, steps) *sums += diagonal_entry(a, member, a->outcome | deposit((uint64_t)i, a->visited));
    return true;
}

RITZ_INLINE void density_probability_finish(const diagonal_args *a, int64_t member, const double *sums)
{
    a->results[member] = sums[0];
}
SUMMING_KERNEL(density_probability, diagonal_args, 1, 1);

RITZ_INLINE bool partial_trace(const partial_trace_args *a, int64_t member, span steps, tally *sums)
{
    (void)sums;
    const uint64_t traced = (uint64_t)(a->order - 1) & ~a->kept, step = deposit((uint64_t)a->team, traced);
    const int64_t terms = (int64_t)bit(count_bits(traced));
    FOR_EACH(s, steps) {
        const int64_t entry = s / a->team, rank = s % a->team;
        const uint64_t number = (uint64_t)(a->first + entry);
        const uint64_t i = deposit(number >> count_bits(a->kept), a->kept), j = deposit(number, a->kept);
        const scalar *corner = column(a->rho, member) + i + j * (uint64_t)a->order;
        ritz_complex sum = {0, 0};
        uint64_t other = deposit((uint64_t)rank, traced);
        for (int64_t t = rank; t < terms; t += a->team, other = add_within(other, step, traced)) {
            const scalar z = corner[other * (uint64_t)(a->order + 1)];
            sum.re += z.re, sum.im += z.im;
        }
        if (a->team > 1) sum.re = team_sum(sum.re), sum.im = team_sum(sum.im);
        if (rank == 0) ((ritz_complex *)a->results.data)[member * a->results.stride + entry] = sum;
    }
    return true;
}
KERNEL(partial_trace, partial_trace_args, 1);

/* Adds up the triangles that BLAS has filled, and makes the first piece the whole Hermitian matrix. */
RITZ_INLINE bool add_gram_pieces(const gram_pieces_args *a, int64_t member, span entries, tally *sums)
{
    (void)sums;
    const int64_t order = (int64_t)bit((int)a->qubits), size = order * order;
    ritz_complex *rho = a->pieces + member * a->count * size;
    FOR_EACH(e, entries) {
        const int64_t i = e >> a->qubits, j = e & (order - 1);
        if (j > i) continue;
        ritz_complex sum = {0, 0};
        UNROLL_SOME
        for (int64_t p = 0; p < a->count; p++) sum.re += rho[p * size + e].re, sum.im += rho[p * size + e].im;
        const ritz_complex z = {sum.re, j < i ? sum.im : 0}, mirror = {z.re, -z.im};
        rho[j * order + i] = mirror;
        rho[e] = z;
    }
    return true;
}
KERNEL(add_gram_pieces, gram_pieces_args, 1);

#endif
#endif

/* Sums over a whole state, for each member of the batch. */
#ifndef QUBITS_KERNELS_OVERLAPS_H
#define QUBITS_KERNELS_OVERLAPS_H

#include "qubits/bits.h"
#include "runtime/kernel.h"

#include <ritz/block.h>

/* Step i is at the row deposit(i, visited), which leaves out those of the qubits that lie above a pack's lanes. */
typedef struct subsystem_args {
    view state;
    uint64_t visited, qubits, outcome;
    double *results;
} subsystem_args;

typedef struct sandwich_args {
    view rho, psi;
    int64_t qubits;
    ritz_complex *results;
} sandwich_args;

#ifdef RITZ_BUILD
#include "qubits/kernels/lane_bits.h"
#include "runtime/crew.h"

/* The amplitudes of this outcome, in the lanes where the qubits' bits are zero, and zeros in the others. */
RITZ_INLINE pack load_outcome(const subsystem_args *a, const scalar *psi, uint64_t row, uint64_t outcome)
{
    const unsigned in_lanes = (unsigned)outcome & (LANES - 1);
    const lane_set kept = lanes_where((unsigned)a->qubits & (LANES - 1), 0);
    const pack x = load(psi, (int64_t)(row | (outcome ^ in_lanes)));
    return from_parts(choose_lanes(kept, flip_lanes(x.re, in_lanes), spread_lanes(0)),
                      choose_lanes(kept, flip_lanes(x.im, in_lanes), spread_lanes(0)));
}

RITZ_INLINE bool outcome_probability(const subsystem_args *a, int64_t member, span steps, tally *sums)
{
    const scalar *psi = column(a->state, member);
    const uint64_t step = deposit((uint64_t)steps.step, a->visited);
    uint64_t row = deposit((uint64_t)steps.first, a->visited);
    UNROLL_SOME
    FOR_EACH(i, steps) {
        add_square(sums, load_outcome(a, psi, row, a->outcome));
        row = add_within(row, step, a->visited);
    }
    return true;
}

RITZ_INLINE void outcome_probability_finish(const subsystem_args *a, int64_t member, const double *sums)
{
    a->results[member] = sums[0];
}
SUMMING_KERNEL(outcome_probability, subsystem_args, 1, 1);

/* rho_ij is the sum of x_i conj(x_j). The sums are its lower triangle by rows, with one for a diagonal entry. */
RITZ_INLINE void sum_reduced(const subsystem_args *a, int order, int64_t member, span steps, tally *sums)
{
    const scalar *psi = column(a->state, member);
    const uint64_t low = a->qubits & -a->qubits, outcomes[] = {0, low, a->qubits ^ low, a->qubits};
    const uint64_t step = deposit((uint64_t)steps.step, a->visited);
    uint64_t row = deposit((uint64_t)steps.first, a->visited);
    FOR_EACH(s, steps) {
        pack x[4];
        UNROLL
        for (int i = 0; i < order; i++) x[i] = load_outcome(a, psi, row, outcomes[i]);
        UNROLL
        for (int i = 0; i < order; i++) {
            UNROLL
            for (int j = 0; j < i; j++) add_dot(&sums[i * i + 2 * j], x[j], x[i]);
            add_square(&sums[i * i + 2 * i], x[i]);
        }
        row = add_within(row, step, a->visited);
    }
}

RITZ_INLINE void write_reduced(const subsystem_args *a, int order, int64_t member, const double *sums)
{
    ritz_complex *rho = (ritz_complex *)a->results + member * order * order;
    UNROLL
    for (int i = 0; i < order; i++) {
        UNROLL
        for (int j = 0; j <= i; j++) {
            const ritz_complex z = {sums[i * i + 2 * j], j < i ? sums[i * i + 2 * j + 1] : 0}, mirror = {z.re, -z.im};
            rho[j * order + i] = mirror;
            rho[i * order + j] = z;
        }
    }
}

RITZ_INLINE bool reduce_to_one(const subsystem_args *a, int64_t member, span steps, tally *sums)
{
    sum_reduced(a, 2, member, steps, sums);
    return true;
}

RITZ_INLINE void reduce_to_one_finish(const subsystem_args *a, int64_t member, const double *sums)
{
    write_reduced(a, 2, member, sums);
}
SUMMING_KERNEL(reduce_to_one, subsystem_args, 1, 4);

RITZ_INLINE bool reduce_to_two(const subsystem_args *a, int64_t member, span steps, tally *sums)
{
    sum_reduced(a, 4, member, steps, sums);
    return true;
}

RITZ_INLINE void reduce_to_two_finish(const subsystem_args *a, int64_t member, const double *sums)
{
    write_reduced(a, 4, member, sums);
}
SUMMING_KERNEL(reduce_to_two, subsystem_args, 1, 16);

/* <psi|rho|psi>. A pack must not span two columns of rho. */
RITZ_INLINE bool sandwich(const sandwich_args *a, int64_t member, span entries, tally *sums)
{
    const scalar *rho = column(a->rho, member), *psi = column(a->psi, member);
    FOR_EACH(i, entries) {
        const pack left = load(psi, i & (int64_t)low_bits((int)a->qubits));
        add_dot(sums, left, mul(load(rho, i), spread(psi[i >> a->qubits])));
    }
    return true;
}

RITZ_INLINE void sandwich_finish(const sandwich_args *a, int64_t member, const double *sums)
{
    a->results[member] = dot_from(sums);
}
SUMMING_KERNEL(sandwich, sandwich_args, 1, 2);

#endif
#endif

/* Pauli sums a row at a time, straight from memory: for states too small to fill the device with tiles, for density
 * matrices, and for a single string. */
#ifndef QUBITS_KERNELS_PAULI_ROWS_H
#define QUBITS_KERNELS_PAULI_ROWS_H

#include "qubits/kernels/pauli_terms.h"

typedef struct pauli_groups {
    int64_t count, odd; /* the odd ones come first */
    const uint64_t *flips;
    const int64_t *starts; /* of each group's terms, and the end of the last */
    const signed_term *terms;
} pauli_groups;

typedef struct pauli_rows_args {
    pauli_operands v;
    pauli_groups groups;
    int64_t qubits, density;
    int64_t shares; /* a reading may take each row so many times, for a share of the groups each */
} pauli_rows_args;

typedef struct pauli_string_args {
    view state;
    reading read;
    signed_term term;
    uint64_t flips;
    uint64_t skipped; /* a bit, or none: only the rows without it are visited */
    int64_t odd, qubits, density;
    int64_t unused;
} pauli_string_args;

typedef struct pauli_diagonal_args {
    view out;
    const signed_term *terms;
    int64_t count;
    double factor;
} pauli_diagonal_args;

#ifdef RITZ_BUILD
#include "runtime/crew.h"

RITZ_INLINE lanes weight_of_terms(const signed_term *terms, int64_t count, uint64_t row)
{
    lanes w = spread_lanes(0);
    UNROLL_SOME
    for (int t = 0; t < count; t++) w += weight_of(terms[t], row);
    return w;
}

/* The part of (H v)[row] from the groups first, first + step, ... */
RITZ_INLINE pack row_product(const pauli_groups *all, int64_t first, int64_t step, const scalar *v, uint64_t row)
{
    pack sum = zero();
    UNROLL_SOME
    for (int64_t g = first; g < all->count; g += step) {
        const pack y = load_flipped(v, row, all->flips[g]);
        const lanes w = weight_of_terms(all->terms + all->starts[g], all->starts[g + 1] - all->starts[g], row);
        sum = mad_lanes(w, g < all->odd ? times_minus_i(y) : y, sum);
    }
    return sum;
}

/* A reading adds up bra' (H ket)[row]. Both are psi; or, for Tr(H rho), the ket is that row's column and the bra is
 * one, which takes one lane. */
typedef struct KERNEL_SYMBOL(bra_ket) {
    pack bra;
    const scalar *ket;
} bra_ket;

RITZ_INLINE bra_ket bra_ket_at(const scalar *state, bool density, int64_t qubits, uint64_t row)
{
    const bra_ket b = {density ? from_lanes(spread_lanes(1)) : load(state, row),
                       density ? state + (row << qubits) : state};
    return b;
}

RITZ_INLINE bool pauli_rows(const pauli_rows_args *a, int64_t j, span rows, tally *sums)
{
    if (is_finished(&a->v.then, j)) return false;
    FOR_EACH(i, rows) {
        const uint64_t row = i & low_bits(a->qubits);
        const bra_ket b = bra_ket_at(column(a->v.in, j), a->density, a->qubits, row);
        const pack product = row_product(&a->groups, i >> a->qubits, a->shares, b.ket, row);
        add_dot(sums, b.bra, a->v.out.data ? conclude(&a->v.then, a->v.out, j, row, product) : product);
    }
    return keeps_sums(&a->v);
}

RITZ_INLINE void pauli_rows_finish(const pauli_rows_args *a, int64_t j, const double *sums)
{
    deliver_sums(&a->v, j, sums);
}
SUMMING_KERNEL(pauli_rows, pauli_rows_args, 1, PARTS);

RITZ_INLINE bool pauli_diagonal(const pauli_diagonal_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    FOR_EACH(i, rows) store(column(a->out, j), i, from_lanes((real)a->factor * weight_of_terms(a->terms, a->count, i)));
    return true;
}
KERNEL(pauli_diagonal, pauli_diagonal_args, 1);

#if PARTS == 2

RITZ_INLINE bool pauli_string(const pauli_string_args *a, int64_t j, span rows, tally *sums)
{
    UNROLL_SOME
    FOR_EACH(i, rows) {
        const uint64_t row = i + (i & -a->skipped);
        const bra_ket b = bra_ket_at(column(a->state, j), a->density, a->qubits, row);
        const pack flipped = load_flipped(b.ket, row, a->flips), y = a->odd ? times_minus_i(flipped) : flipped;
        const lanes sign = weight_of(a->term, row);
        add_product(sums, b.bra.re, sign * y.re, 1);
        add_product(sums, b.bra.im, sign * y.im, 1);
    }
    return true;
}

RITZ_INLINE void pauli_string_finish(const pauli_string_args *a, int64_t j, const double *sums)
{
    deliver_reading(&a->read, j, sums[0]);
}
SUMMING_KERNEL(pauli_string, pauli_string_args, 1, 1);

#endif
#endif
#endif

/* Pauli sums a row at a time, straight from memory: for states too small to fill the device with tiles, for density
 * matrices, and for a single string. */
#ifndef QUBITS_KERNELS_PAULI_ROWS_H
#define QUBITS_KERNELS_PAULI_ROWS_H

#include "qubits/kernels/pauli_terms.h"

enum { PIECE_TERMS = 4, MOST_ROW_QUBITS = 32 };

/* Some terms of a group, padded with zeros. All pieces take the same steps, so the loads of several overlap. */
typedef struct __attribute__((aligned(16))) pauli_piece {
    double coefficients[PIECE_TERMS];
    uint32_t z[PIECE_TERMS], flips;
} pauli_piece;

typedef struct pauli_pieces {
    int64_t count, odd; /* the odd ones come first */
    const pauli_piece *list;
} pauli_pieces;

/* Each row is taken 2^share_bits times, for a share of the pieces each. In a step's number, the share stands above the
 * row's lowest run_bits. For a product, a crew is all the shares of one run. */
typedef struct pauli_rows_args {
    pauli_operands v;
    pauli_pieces pieces;
    int64_t qubits, density;
    int64_t run_bits, share_bits;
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

RITZ_INLINE pack add_piece(pauli_piece piece, const scalar *v, uint32_t row, pack sum)
{
    lanes w = spread_lanes(-0.0F); /* to which adding is free */
    UNROLL
    for (int t = 0; t < PIECE_TERMS; t++) {
        const signed_term term = {piece.coefficients[t], piece.z[t]};
        w += weight_of(term, row);
    }
    return mad_lanes(w, load_flipped(v, row, piece.flips), sum);
}

/* The part of (H v)[row] from the pieces first, first + step, ... */
RITZ_INLINE pack row_product(const pauli_pieces *all, uint32_t first, uint32_t step, const scalar *v, uint32_t row)
{
    pack sum = zero();
    uint32_t p = first;
    if (PARTS == 2) {
        UNROLL_SOME
        for (; p < (uint32_t)all->odd; p += step) sum = add_piece(all->list[p], v, row, sum);
        sum = times_minus_i(sum);
    }
    UNROLL_SOME
    for (; p < (uint32_t)all->count; p += step) sum = add_piece(all->list[p], v, row, sum);
    return sum;
}

/* Only the first share of a row gets the whole. */
RITZ_INLINE pack sum_over_shares(const pauli_rows_args *a, pack part)
{
#if ON_GPU
    __shared__ scalar parts[BLOCK_THREADS];
    const int run = 1 << a->run_bits;
    crew_sync();
    store(parts, crew_rank(), part);
    crew_sync();
    UNROLL_SOME
    for (int other = crew_rank() + run; crew_rank() < run && other < crew_size(); other += run)
        part = add(part, load(parts, other));
#else
    (void)a;
#endif
    return part;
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
        const uint32_t run = (1U << a->run_bits) - 1, shares = 1U << a->share_bits, number = (uint32_t)i;
        const uint32_t row = (number & run) | (number >> a->share_bits & ~run);
        const uint32_t share = number >> a->run_bits & (shares - 1);
        const bra_ket b = bra_ket_at(column(a->v.in, j), a->density, a->qubits, row);
        pack product = row_product(&a->pieces, share, shares, b.ket, row);
        if (a->v.out.data) {
            if (shares > 1) product = sum_over_shares(a, product);
            if (share) continue;
            product = conclude(&a->v.then, a->v.out, j, row, product);
        }
        add_dot(sums, b.bra, product);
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
    FOR_EACH(i, rows) {
        lanes w = spread_lanes(0);
        for (int64_t t = 0; t < a->count; t++) w += weight_of(a->terms[t], i);
        store(column(a->out, j), i, from_lanes((real)a->factor * w));
    }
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
        add_real_dot(sums, b.bra, mad_lanes(weight_of(a->term, row), y, zero()));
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

/* A Pauli sum as kernels read it.
 *
 * A string with y letters Y takes psi to (-i)^y (-1)^(row . z) psi[row ^ x]. The terms that share x and the parity of y
 * are a group, which adds w(row) psi[row ^ x] to a row, times -i if y is odd. Its weight w is real: a sum of
 * coefficients, each with the sign (-1)^(row . z). */
#ifndef QUBITS_KERNELS_PAULI_TERMS_H
#define QUBITS_KERNELS_PAULI_TERMS_H

#include "linalg/kernels/epilogue.h"
#include "qubits/bits.h"

typedef struct __attribute__((aligned(16))) signed_term {
    double coefficient;
    uint64_t z;
} signed_term;

/* The last of the launches that make an expectation value posts it to the host, as the complement of its bits. That is
 * never zero, so the word is its own flag and needs no fence. */
typedef struct reading {
    double *values;   /* on the device, for each column */
    uint64_t *posted; /* or NULL; in mapped memory */
    double factor;
    int64_t adds; /* to the values of the launch before */
} reading;

/* A product goes to out. Without an out, in' H in is read. */
typedef struct pauli_operands {
    view in, out;
    epilogue then;
    reading read;
} pauli_operands;

#ifdef RITZ_BUILD
#include "qubits/kernels/lane_bits.h"

RITZ_INLINE uint64_t bits_of(double x)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

RITZ_INLINE double negated_if(int odd, double x)
{
    const uint64_t bits = bits_of(x) + ((uint64_t)odd << 63);
    memcpy(&x, &bits, sizeof x);
    return x;
}

#if LANES == 1
#define SIGNS_IN_LANES(z) spread_lanes(1)
#else
/* Walsh's matrix, whose row m is lane_signs(m): a term has time for a load, but not for that. */
#define WALSH(m, l) (1 - 2 * (0x6996 >> ((m) & (l)) & 1))
#define WALSH_4(m, l) WALSH(m, l), WALSH(m, (l) + 1), WALSH(m, (l) + 2), WALSH(m, (l) + 3)
#define WALSH_ROW(m) WALSH_4(m, 0), WALSH_4(m, 4), WALSH_4(m, 8), WALSH_4(m, 12)
#define WALSH_ROWS(m) WALSH_ROW(m), WALSH_ROW((m) + 1), WALSH_ROW((m) + 2), WALSH_ROW((m) + 3)
static const real walsh[] __attribute__((aligned(64))) = {WALSH_ROWS(0), WALSH_ROWS(4), WALSH_ROWS(8), WALSH_ROWS(12)};
#define SIGNS_IN_LANES(z) load_lanes(walsh + 16 * ((z) % LANES))
#endif

/* The term's part of the weights of the pack that starts at this row. */
RITZ_INLINE lanes weight_of(signed_term term, uint64_t row)
{
    return (real)negated_if(parity_of(row & term.z), term.coefficient) * SIGNS_IN_LANES(term.z);
}

RITZ_INLINE pack flip_pack(pack x, unsigned flips)
{
#if PARTS == 1
    return flip_lanes(x, flips);
#else
    return from_parts(flip_lanes(x.re, flips), flip_lanes(x.im, flips));
#endif
}

/* Lane l is v[(row + l) ^ flips]. */
RITZ_INLINE pack load_flipped(const scalar *v, uint64_t row, uint64_t flips)
{
    return flip_pack(load(v, row ^ (flips - flips % LANES)), flips % LANES);
}

/* Real vectors meet no odd group. */
RITZ_INLINE pack times_minus_i(pack x)
{
#if PARTS == 1
    return x;
#else
    return from_parts(x.im, -x.re);
#endif
}

RITZ_INLINE void add_real_dot(tally *sum, pack a, pack b)
{
#if PARTS == 1
    add_dot(sum, a, b);
#else
    add_product(sum, a.re, b.re, 1);
    add_product(sum, a.im, b.im, 1);
#endif
}

RITZ_INLINE void deliver_reading(const reading *r, int64_t j, double sum)
{
    const double value = r->factor * sum + (r->adds ? r->values[j] : 0);
    if (r->posted)
        ((volatile uint64_t *)r->posted)[j] = ~bits_of(value) ? ~bits_of(value) : 1;
    else
        r->values[j] = value;
}

RITZ_INLINE void deliver_sums(const pauli_operands *v, int64_t j, const double *sums)
{
    if (!v->out.data) deliver_reading(&v->read, j, sums[0]);
    if (v->then.dots) v->then.dots[j] = dot_from(sums);
}

/* A GPU whose launch has no use for the sums need not add them up. */
RITZ_INLINE bool keeps_sums(const pauli_operands *v)
{
    return !ON_GPU || !v->out.data || v->then.dots;
}

#endif
#endif

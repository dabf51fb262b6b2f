/* A sum of Pauli strings, and its products with blocks. */
#ifndef QUBITS_PAULI_SUM_H
#define QUBITS_PAULI_SUM_H

#include "linalg/block.h"
#include "qubits/kernels/pauli_rows.h"

#include <ritz/pauli.h>

enum { MOST_PAULI_QUBITS = 64 };

typedef struct pauli_groups {
    int64_t count, odd; /* the odd ones come first */
    uint64_t *flips;
    int64_t *starts; /* of each group's terms, and the end of the last */
    signed_term *terms;
} pauli_groups;

struct ritz_pauli_sum {
    ritz_context *ctx;
    int qubits;
    int64_t references, count;
    ritz_pauli_term *terms;
    /* A power of two near the largest coefficient. The groups count in it, so that any units suit single precision. */
    double unit;
    pauli_groups groups;
    pauli_pieces pieces; /* on the device; none if the sum is too wide to go by rows */
    struct pauli_plan *plans;
};

/* Within a call. The sum has one reference, or is NULL once the call has failed; qubits may be zero. */
ritz_pauli_sum *new_pauli_sum(ritz_context *ctx, int qubits, const ritz_pauli_term *terms, int64_t count);
void let_go_of_sum(ritz_pauli_sum *sum);

/* Ends a constructor's call, and lets go of the sum if anything failed. */
ritz_status end_pauli_sum(ritz_context *ctx, ritz_pauli_sum *sum, ritz_pauli_sum **result);

/* Within a call: the operator, which holds on to the sum. */
ritz_operator *new_pauli_operator(ritz_pauli_sum *sum, ritz_type type);

/* out = H in with this epilogue. The blocks have the rows of at least the sum's qubits, and are complex unless the sum
 * is real. The first product of a type and size may make a plan, which takes memory. */
void apply_pauli_sum(ritz_pauli_sum *sum, ritz_block in, ritz_block out, const epilogue *then);

/* For a register whose queue has run: its check fails the call unless the sum suits it. */
bool check_sum_for(const ritz_qubits *q, const ritz_pauli_sum *sum);
void read_pauli_sum(const ritz_qubits *q, ritz_pauli_sum *sum, double *values);

/* If so, it is the first even group. */
static inline bool has_diagonal(const pauli_groups *groups)
{
    return groups->odd < groups->count && !groups->flips[groups->odd];
}

static inline double weight_in_row(const pauli_groups *all, int64_t g, uint64_t row)
{
    double w = 0;
    for (const signed_term *t = all->terms + all->starts[g]; t < all->terms + all->starts[g + 1]; t++)
        w += parity_of(row & t->z) ? -t->coefficient : t->coefficient;
    return w;
}

static inline bool is_odd(ritz_pauli string)
{
    return parity_of(string.x & string.z);
}

/* What is left of (-i)^y, for y letters Y, beside the -i of an odd string. */
static inline signed_term with_sign(ritz_pauli_term term)
{
    return (signed_term){count_bits(term.string.x & term.string.z) & 2 ? -term.coefficient : term.coefficient,
                         term.string.z};
}

#endif

#include "support/qubits_pauli.h"

#include <string.h>

static term_list no_terms(int qubits, int64_t room)
{
    return (term_list){qubits, 0, scratch(room, sizeof(ritz_pauli_term))};
}

term_list ring_terms(int qubits)
{
    term_list h = no_terms(qubits, 3 * qubits);
    for (int j = 0; j < qubits; j++) {
        const uint64_t bond = RITZ_QUBIT(j) | RITZ_QUBIT((j + 1) % qubits);
        h.terms[h.count++] = (ritz_pauli_term){0.25, {.x = bond}};
        h.terms[h.count++] = (ritz_pauli_term){0.25, {bond, bond}};
        h.terms[h.count++] = (ritz_pauli_term){0.25, {.z = bond}};
    }
    return h;
}

static uint64_t random_mask(int qubits)
{
    return random_integer(0, (int64_t)RITZ_QUBIT(qubits) - 1);
}

term_list random_terms(int qubits, int flips, int most, bool real)
{
    term_list h = no_terms(qubits, flips * most);
    for (int g = 0; g < flips; g++) {
        const uint64_t x = g ? random_mask(qubits) : 0;
        for (int64_t left = random_integer(1, most); left > 0; left--) {
            uint64_t z = random_mask(qubits);
            if (real && __builtin_parityll(x & z)) z ^= x & -x;
            h.terms[h.count++] = (ritz_pauli_term){random_real(), {x, z}};
        }
    }
    return h;
}

term_list joined_terms(term_list a, term_list b)
{
    term_list h = no_terms(a.qubits > b.qubits ? a.qubits : b.qubits, a.count + b.count);
    memcpy(h.terms, a.terms, a.count * sizeof *h.terms);
    memcpy(h.terms + a.count, b.terms, b.count * sizeof *h.terms);
    h.count = a.count + b.count;
    return h;
}

double sum_of_magnitudes(term_list h)
{
    double total = 0;
    for (int64_t t = 0; t < h.count; t++) total += fabs(h.terms[t].coefficient);
    return total;
}

/* Y = i X Z, so a string applies its Zs, then its Xs, and an i for each Y. */
matrix terms_times(term_list h, matrix x)
{
    const matrix y = filled(RITZ_C128, x.rows, x.cols, 0);
    for (const ritz_pauli_term *term = h.terms; term < h.terms + h.count; term++) {
        const ritz_pauli p = term->string;
        number factor = term->coefficient;
        for (uint64_t ys = p.x & p.z; ys; ys &= ys - 1) factor *= I;
        const number factors[] = {factor, -factor};
        for (int64_t i = 0; i < x.rows * x.cols; i++)
            y.entries[i ^ p.x] += factors[__builtin_parityll(i & p.z)] * x.entries[i];
    }
    return y;
}

static void release_sum(void *sum)
{
    ritz_pauli_sum_destroy(sum);
}

ritz_pauli_sum *own_pauli_sum(ritz_status status, ritz_pauli_sum **sum)
{
    EXPECT_OK(status);
    return own(*sum, release_sum);
}

ritz_pauli_sum *pauli_sum_of(fixture *f, term_list h)
{
    ritz_pauli_sum *sum;
    return own_pauli_sum(ritz_pauli_sum_create(f->ctx, h.qubits, h.terms, h.count, &sum), &sum);
}

ritz_operator *pauli_operator_of(fixture *f, ritz_pauli_sum *sum)
{
    ritz_operator *H;
    return own_operator(ritz_pauli_sum_operator(sum, f->type, &H), &H);
}

static void release_register(void *q)
{
    ritz_qubits_destroy(q);
}

ritz_qubits *register_on(fixture *f, matrix x, bool density, int64_t margin)
{
    ritz_qubits *q;
    EXPECT_OK(
        ritz_qubits_wrap(f->ctx, upload_window(f, x, margin).view, &(ritz_qubits_options){.density = density}, &q));
    return own(q, release_register);
}

/* Gates and reduced density matrices on so many qubits that the state goes through BLAS, a slab at a time. */
#include "support/qubits.h"

/* With so little memory to spare that its state takes several slabs. */
static ritz_qubits *cramped_register(fixture *f, int qubits, int64_t batch)
{
    const size_t mark = ownership_mark();
    switch_context(f, (ritz_context_options){0});
    new_qubits(f, qubits, (ritz_qubits_options){.batch = batch});
    const size_t needed = ritz_profile_read(f->ctx).peak_memory;
    release_since(mark);
    switch_context(f, (ritz_context_options){.max_memory = needed + (1200 << 10)});
    return new_qubits(f, qubits, (ritz_qubits_options){.batch = batch});
}

static void wide_gates_match_in_little_memory(fixture *f)
{
    const int qubits = 15, batch = 2;
    ritz_qubits *q = cramped_register(f, qubits, batch);
    const matrix expected = random_states(f->type, qubits, batch);
    set_amplitudes(q, expected);
    for (int applied = 0; applied < 8;) {
        const ritz_gate gate = random_gate(qubits, 6);
        if (gate.count < 5) continue;
        EXPECT_OK(ritz_qubits_apply(q, &gate));
        simulate(expected, &gate, NULL);
        applied++;
    }
    EXPECT_AT_MOST(norm(combination(1, amplitudes_of(q), -1, expected)), 32 * f->eps);
}

/* The lowest qubits number the rows of a matrix X of the amplitudes, and their density matrix is X X'. */
static void a_reduced_density_matrix_adds_up_its_slabs(fixture *f)
{
    const int qubits = 15, batch = 2, order = 16;
    ritz_qubits *q = cramped_register(f, qubits, batch);
    const matrix psi = random_states(f->type, qubits, batch), found = filled(RITZ_C128, order, order * batch, NAN);
    set_amplitudes(q, psi);
    EXPECT_OK(ritz_qubits_reduced_density(q, order - 1, (ritz_complex *)found.entries));
    for (int m = 0; m < batch; m++) {
        const matrix X = {RITZ_C128, order, psi.rows / order, &AT(psi, 0, m)}, rho = product(X, adjoint(X));
        for (int i = 0; i < order * order; i++) rho.entries[i] = conj(rho.entries[i]); /* by rows */
        EXPECT_CLOSE(columns_of(found, m * order, order), rho, 1e-14);
    }
}

/* Its targets run downwards, so the bits of an entry's index are those of the row, reversed. */
static void a_diagonal_as_long_as_the_state_arrives_in_pieces(fixture *f)
{
    enum { QUBITS = 21, PERIOD = 7 };
    const matrix phases = filled(RITZ_C128, 1 << QUBITS, 1, 0);
    for (int64_t i = 0; i < phases.rows; i++) phases.entries[i] = i < PERIOD ? cexp(I * i) : phases.entries[i - PERIOD];
    ritz_gate gate = {RITZ_GATE_DIAGONAL, .count = QUBITS, .matrix = (const ritz_complex *)phases.entries};
    for (int t = 0; t < QUBITS; t++) gate.targets[t] = QUBITS - 1 - t;

    ritz_qubits *q = new_qubits(f, QUBITS, (ritz_qubits_options){0});
    EXPECT_OK(ritz_qubits_set_plus(q));
    EXPECT_OK(ritz_qubits_apply(q, &gate));
    for (int tried = 0; tried < 100; tried++) {
        const int64_t row = random_integer(0, phases.rows - 1);
        int64_t index = 0;
        for (int t = 0; t < QUBITS; t++) index |= (row >> gate.targets[t] & 1) << t;
        ritz_complex amplitude;
        EXPECT_OK(ritz_qubits_read(q, 0, row, 1, &amplitude));
        EXPECT_AT_MOST(cabs(sqrt(1 << QUBITS) * from_ritz(amplitude) - phases.entries[index]), 4 * f->eps);
    }
}

int main(void)
{
    const test tests[] = {
        TEST(wide_gates_match_in_little_memory, COMPLEX_TYPES),
        TEST(a_reduced_density_matrix_adds_up_its_slabs, COMPLEX_TYPES),
        TEST(a_diagonal_as_long_as_the_state_arrives_in_pieces, 1 << RITZ_C64),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

/* States, views, projections and measurements. */
#include "support/qubits.h"

#include <string.h>

static const ritz_qubits_options plain = {0};

static void apply(ritz_qubits *q, ritz_gate gate)
{
    EXPECT_OK(ritz_qubits_apply(q, &gate));
}

static matrix outer_products(matrix psi)
{
    const matrix rho = filled(RITZ_C128, psi.rows * psi.rows, psi.cols, 0);
    for (int64_t m = 0; m < psi.cols; m++)
        for (int64_t i = 0; i < rho.rows; i++)
            AT(rho, i, m) = AT(psi, i % psi.rows, m) * conj(AT(psi, i / psi.rows, m));
    return rho;
}

static void named_states_are_what_they_say(fixture *f)
{
    for (int density = 0; density < 2; density++) {
        ritz_qubits *q = new_qubits(f, 3, (ritz_qubits_options){.density = density, .batch = 2});
        const matrix basis = filled(RITZ_C128, 8, 2, 0), plus = filled(RITZ_C128, 8, 2, sqrt(0.125));
        AT(basis, 0, 0) = AT(basis, 0, 1) = 1;
        EXPECT_CLOSE(amplitudes_of(q), density ? outer_products(basis) : basis, 0);
        AT(basis, 0, 0) = AT(basis, 0, 1) = 0;
        AT(basis, 6, 0) = AT(basis, 6, 1) = 1;
        EXPECT_OK(ritz_qubits_set_basis(q, 6));
        EXPECT_CLOSE(amplitudes_of(q), density ? outer_products(basis) : basis, 0);
        EXPECT_OK(ritz_qubits_set_plus(q));
        EXPECT_CLOSE(amplitudes_of(q), density ? outer_products(plus) : plus, f->eps);
        expect_message(f, ritz_qubits_set_basis(q, 8), "the last is 7");
    }
}

/* On the sphere of N dimensions the mean of |psi_i|^4 is 2 / (N (N + 1)). */
static void random_states_are_uniform_and_repeatable(fixture *f)
{
    ritz_qubits *q = new_qubits(f, 4, (ritz_qubits_options){.batch = 500});
    ritz_qubits *rho = new_qubits(f, 4, (ritz_qubits_options){.batch = 500, .density = true});
    EXPECT_OK(ritz_qubits_set_random(q, 7));
    EXPECT_OK(ritz_qubits_set_random(rho, 7));
    const matrix psi = amplitudes_of(q);
    double fourth = 0;
    for (int64_t i = 0; i < psi.rows * psi.cols; i++)
        fourth += pow(cabs(psi.entries[i]), 4) / (double)(psi.rows * psi.cols);
    EXPECT_AT_MOST(fabs(fourth * 16 * 17 / 2 - 1), 0.04);
    EXPECT_AT_MOST(fabs(column_norm(psi, 499) - 1), 4 * f->eps);
    EXPECT_CLOSE(amplitudes_of(rho), outer_products(psi), 4 * f->eps);
    EXPECT_OK(ritz_qubits_set_random(q, 8));
    EXPECT(largest_difference(amplitudes_of(q), psi) > 0.1);
}

static void copies_spread_over_a_batch_and_into_density_matrices(fixture *f)
{
    ritz_qubits *one = new_qubits(f, 3, plain), *three = new_qubits(f, 3, (ritz_qubits_options){.batch = 3});
    ritz_qubits *rho = new_qubits(f, 3, (ritz_qubits_options){.batch = 3, .density = true});
    apply(one, (ritz_gate){RITZ_GATE_SX, .targets = {1}});
    EXPECT_OK(ritz_qubits_copy(one, three));
    EXPECT_OK(ritz_qubits_copy(one, rho));
    const matrix expected = filled(RITZ_C128, 8, 3, 0);
    for (int m = 0; m < 3; m++) AT(expected, 0, m) = 0.5 + 0.5 * I, AT(expected, 2, m) = 0.5 - 0.5 * I;
    EXPECT_CLOSE(amplitudes_of(three), expected, 0);
    EXPECT_CLOSE(amplitudes_of(rho), outer_products(expected), 0);
    expect_message(f, ritz_qubits_copy(three, one), "a batch of 3");
    expect_message(f, ritz_qubits_copy(rho, three), "density matrix");
    expect_message(f, ritz_qubits_copy(one, new_qubits(f, 4, plain)), "3 qubits");
}

static void a_view_is_never_stale(fixture *f)
{
    ritz_qubits *q = new_qubits(f, 6, plain);
    const matrix expected = amplitudes_of(q);
    ritz_block view = {0};
    for (int k = 0; k < 20; k++) {
        const ritz_gate gate = random_gate(6, 5);
        apply(q, gate);
        simulate(expected, &gate, NULL);
        if (k == 9) EXPECT_OK(ritz_qubits_view(q, &view));
        if (k >= 9) EXPECT_CLOSE(download(f, view), expected, 20 * f->eps);
    }
    ritz_qubits_release(q);
    ritz_profile_reset(f->ctx, false);
    apply(q, (ritz_gate){.kind = RITZ_GATE_H});
    EXPECT_EQUAL(ritz_profile_read(f->ctx).launches, 0);
}

static void a_wrapped_block_gets_every_gate_and_nothing_else(fixture *f)
{
    const matrix expected = random_states(f->type, 9, 2);
    const window w = upload_window(f, expected, 3);
    ritz_qubits *q = NULL;
    EXPECT_OK(ritz_qubits_wrap(f->ctx, w.view, NULL, &q));
    const ritz_gate gates[] = {{RITZ_GATE_H, .targets = {8}}, {RITZ_GATE_Y, .targets = {0}}};
    const ritz_status first = ritz_qubits_apply(q, &gates[0]);
    const matrix after_first = download(f, w.view);
    ritz_qubits_release(q);
    const ritz_status second = ritz_qubits_apply(q, &gates[1]);
    ritz_qubits_destroy(q);
    EXPECT(first == RITZ_OK && second == RITZ_OK);
    simulate(expected, &gates[0], NULL);
    EXPECT_CLOSE(after_first, expected, f->eps);
    simulate(expected, &gates[1], NULL);
    EXPECT_CLOSE(download_window(f, w), expected, f->eps);

    expect_message(f, ritz_qubits_wrap(f->ctx, ritz_rows(w.view, 0, 12), NULL, &q), "a power of 2");
    expect_message(f, ritz_qubits_wrap(f->ctx, w.view, &(ritz_qubits_options){.density = true}, &q), "a power of 4");
    EXPECT(!q);
}

/* Of one register. Returns the outcome's probability. */
static double project(matrix state, int qubits, uint64_t mask, uint64_t outcome)
{
    const bool density = state.rows > (int64_t)RITZ_QUBIT(qubits);
    double weight = 0;
    for (uint64_t i = 0; i < (uint64_t)state.rows; i++) {
        const uint64_t row = i % RITZ_QUBIT(qubits), column = density ? i >> qubits : row;
        if ((row & mask) != outcome || (column & mask) != outcome) state.entries[i] = 0;
        if (row == column) weight += density ? creal(state.entries[i]) : pow(cabs(state.entries[i]), 2);
    }
    for (int64_t i = 0; i < state.rows; i++) state.entries[i] /= density ? weight : sqrt(weight);
    return weight;
}

static uint64_t few_qubits(int qubits)
{
    uint64_t mask = 0;
    for (int k = 0; k < 3; k++) mask |= RITZ_QUBIT(random_integer(0, qubits - 1));
    return mask;
}

static void expect_collapses(fixture *f, int qubits, ritz_qubits_options options, int rounds)
{
    label("%d qubits", qubits);
    ritz_qubits *q = new_qubits(f, qubits, options);
    const matrix expected = (options.density ? random_densities : random_states)(f->type, qubits, options.batch);
    set_amplitudes(q, expected);
    uint64_t *outcomes = scratch(options.batch, sizeof *outcomes);
    for (int k = 0; k < rounds; k++) {
        const uint64_t mask = k == rounds - 1 ? RITZ_QUBIT(qubits) / 2 | 0x55 % RITZ_QUBIT(qubits) : few_qubits(qubits);
        const uint64_t outcome = mask & few_qubits(qubits);
        const bool measures = k >= rounds - 2;
        EXPECT_OK(measures ? ritz_qubits_measure(q, mask, outcomes) : ritz_qubits_project(q, mask, outcome));
        for (int64_t m = 0; m < options.batch; m++)
            EXPECT(project(columns_of(expected, m, 1), qubits, mask, measures ? outcomes[m] : outcome) > 0);
        for (int j = 0; j < qubits; j++) {
            const ritz_gate gate = {
                RITZ_GATE_U, {j}, .angles = {1.5 + 0.2 * random_real(), random_real(), random_real()}};
            if (!(mask & RITZ_QUBIT(j))) continue;
            apply(q, gate);
            options.density ? simulate_density(expected, qubits, &gate, NULL) : simulate(expected, &gate, NULL);
        }
    }
    EXPECT_CLOSE(amplitudes_of(q), expected, 100 * f->eps);
}

static void projections_and_measurements_collapse_the_state(fixture *f)
{
    expect_collapses(f, 1, (ritz_qubits_options){.batch = 3}, 5);
    expect_collapses(f, 9, (ritz_qubits_options){.batch = 2}, 300);
    expect_collapses(f, 13, (ritz_qubits_options){.batch = 3}, 4);
    expect_collapses(f, 16, (ritz_qubits_options){.batch = 1}, 3);
    expect_collapses(f, 4, (ritz_qubits_options){.batch = 3, .density = true}, 6);
}

static void measurements_follow_borns_rule_and_their_seed(fixture *f)
{
    enum { SHOTS = 2000 };
    for (int density = 0; density < 2; density++) {
        ritz_qubits *q = new_qubits(f, 2, (ritz_qubits_options){.batch = SHOTS, .density = density});
        uint64_t *outcomes = scratch(3 * SHOTS, sizeof *outcomes);
        for (int run = 0; run < 3; run++) {
            ritz_qubits_seed(q, run / 2);
            EXPECT_OK(ritz_qubits_set_basis(q, 0));
            apply(q, (ritz_gate){RITZ_GATE_RY, {0}, .angles = {2 * asin(sqrt(0.3))}});
            apply(q, (ritz_gate){RITZ_GATE_H, {1}, .controls = 1});
            EXPECT_OK(ritz_qubits_measure(q, 3, outcomes + run * SHOTS));
        }
        int counts[4] = {0};
        for (int s = 0; s < SHOTS; s++) counts[outcomes[s]]++;
        const double expected[] = {0.7, 0.15, 0, 0.15};
        for (int k = 0; k < 4; k++)
            EXPECT_AT_MOST(fabs(counts[k] - SHOTS * expected[k]), 4 * sqrt(SHOTS * expected[k] * (1 - expected[k])));
        EXPECT(memcmp(outcomes, outcomes + SHOTS, SHOTS * sizeof *outcomes) == 0);
        EXPECT(memcmp(outcomes, outcomes + 2 * SHOTS, SHOTS * sizeof *outcomes) != 0);
    }
}

static void many_qubits_are_measured_in_a_few_passes(fixture *f)
{
    enum { QUBITS = 14, RUNS = 60 };
    const uint64_t measured = RITZ_QUBIT(QUBITS - 1) - 1;
    ritz_qubits *q = new_qubits(f, QUBITS, (ritz_qubits_options){0});
    int ones = 0;
    for (int run = 0; run < RUNS; run++) {
        EXPECT_OK(ritz_qubits_set_basis(q, 0));
        apply(q, (ritz_gate){RITZ_GATE_RY, {0}, .angles = {2 * asin(sqrt(0.3))}});
        for (int j = 1; j < QUBITS; j++) apply(q, (ritz_gate){RITZ_GATE_X, {j}, .controls = 1});
        EXPECT_OK(ritz_qubits_synchronize(q));
        ritz_profile_reset(f->ctx, false);
        uint64_t outcome;
        EXPECT_OK(ritz_qubits_measure(q, measured, &outcome));
        EXPECT_AT_MOST(ritz_profile_read(f->ctx).launches, QUBITS - 2);
        EXPECT(outcome == 0 || outcome == measured);
        ritz_complex left;
        EXPECT_OK(ritz_qubits_read(q, 0, outcome ? (int64_t)RITZ_QUBIT(QUBITS) - 1 : 0, 1, &left));
        EXPECT_AT_MOST(fabs(left.re - 1), 4 * f->eps);
        ones += outcome != 0;
    }
    EXPECT_AT_MOST(fabs(ones - 0.3 * RUNS), 4 * sqrt(RUNS * 0.3 * 0.7));
}

static void a_reset_leaves_the_partner_of_a_bell_pair_mixed(fixture *f)
{
    for (int density = 0; density < 2; density++) {
        ritz_qubits *q = new_qubits(f, 2, (ritz_qubits_options){.batch = 400, .density = density});
        apply(q, (ritz_gate){.kind = RITZ_GATE_H});
        apply(q, (ritz_gate){RITZ_GATE_X, {1}, .controls = 1});
        EXPECT_OK(ritz_qubits_reset(q, 1));
        const matrix a = amplitudes_of(q);
        double ones = 0;
        for (int64_t m = 0; m < a.cols; m++) {
            const number zero = AT(a, 0, m), one = AT(a, density ? 10 : 2, m);
            EXPECT_AT_MOST(cabs(zero + one - 1) + fabs(pow(column_norm(a, m), 2) - (density ? 0.5 : 1)), 8 * f->eps);
            ones += creal(one);
        }
        EXPECT_AT_MOST(fabs(ones - 200), 40);
    }
}

static void an_impossible_projection_is_named_and_skipped(fixture *f)
{
    const int sizes[] = {3, 16, 4};
    for (int s = 0; s < 3; s++) {
        ritz_qubits *q = new_qubits(f, sizes[s], (ritz_qubits_options){.density = s == 2});
        EXPECT_OK(ritz_qubits_project(q, 1, 0));
        apply(q, (ritz_gate){RITZ_GATE_RX, {2}, .angles = {M_PI}}); /* which leaves rounding error in |0> */
        EXPECT_OK(ritz_qubits_project(q, 6, 0));
        apply(q, (ritz_gate){.kind = RITZ_GATE_X});
        ritz_complex amplitude;
        expect_message(f, ritz_qubits_read(q, 0, 0, 1, &amplitude), "the projection onto q1 = 0, q2 = 0");
        EXPECT(strstr(ritz_message(f->ctx), "probability zero (call 2 "));
        EXPECT_OK(ritz_qubits_read(q, 0, s == 2 ? 5 + 16 * 5 : 5, 1, &amplitude));
        EXPECT_AT_MOST(fabs(cabs(from_ritz(amplitude)) - 1), 4 * f->eps);

        ritz_block view;
        EXPECT_OK(ritz_qubits_view(q, &view));
        expect_message(f, ritz_qubits_project(q, 1, 0), "onto q0 = 0");
    }
}

static void no_call_allocates_or_copies_its_qubits(fixture *f)
{
    for (int qubits = 10; qubits <= 16; qubits += 6) {
        switch_context(f, (ritz_context_options){0});
        ritz_qubits *q = new_qubits(f, qubits, plain);
        ritz_profile_reset(f->ctx, false);
        for (int k = 0; k < 3; k++) {
            apply(q, (ritz_gate){RITZ_GATE_H, {k}, .zero_controls = RITZ_QUBIT(9)});
            apply(q, (ritz_gate){RITZ_GATE_ROTATION, .angles = {0.3}, .pauli = {0x1f1, 0x34}});
            EXPECT_OK(ritz_qubits_project(q, 0x329, 0));
            uint64_t outcome = 0;
            EXPECT_OK(ritz_qubits_measure(q, 2, &outcome));
        }
        const ritz_profile used = ritz_profile_read(f->ctx);
        EXPECT_EQUAL(used.allocations, 0);
        EXPECT_EQUAL(used.bytes_to_device, 0);
    }
}

static void a_few_amplitudes_need_little_memory(fixture *f)
{
    switch_context(f, (ritz_context_options){0});
    new_qubits(f, 4, plain);
    switch_context(f, (ritz_context_options){.max_memory = ritz_profile_read(f->ctx).peak_memory + 4096});
    ritz_qubits *q = new_qubits(f, 4, plain);
    const matrix given = random_states(f->type, 4, 1);
    set_amplitudes(q, given);
    EXPECT(same_bits(amplitudes_of(q), given));
}

static void bad_registers_and_calls_are_refused(fixture *f)
{
    ritz_qubits *q = NULL;
    const size_t in_use = ritz_profile_read(f->ctx).memory_in_use;
    expect_message(f, ritz_qubits_create(f->ctx, 0, NULL, &q), "0 qubits");
    expect_message(f, ritz_qubits_create(f->ctx, 45, NULL, &q),
                   "45 qubits are too many: the state takes 5.243e+05 GiB");
    EXPECT_STATUS(ritz_qubits_create(f->ctx, INT32_MAX, &(ritz_qubits_options){.density = true}, &q),
                  RITZ_OUT_OF_MEMORY);
    EXPECT_STATUS(ritz_qubits_create(f->ctx, 3, &(ritz_qubits_options){.batch = INT64_MAX}, &q), RITZ_OUT_OF_MEMORY);
    expect_message(f, ritz_qubits_create(f->ctx, 3, &(ritz_qubits_options){.batch = -1}, &q), "-1 registers");
    EXPECT(!q && ritz_profile_read(f->ctx).memory_in_use == in_use);

    q = new_qubits(f, 2, plain);
    ritz_complex values[] = {{0, 0}, {NAN, 0}, {0, 0}, {0, 0}};
    uint64_t outcome = 0;
    expect_message(f, ritz_qubits_write(q, 0, 0, 2, values), "amplitude 1 is not finite");
    expect_message(f, ritz_qubits_read(q, 0, 2, 3, values), "no 3 amplitudes from 2 on");
    expect_message(f, ritz_qubits_read(q, 1, 0, 1, values), "no register 1");
    expect_message(f, ritz_qubits_project(q, 4, 0), "qubit 2 is out of range");
    expect_message(f, ritz_qubits_project(q, 1, 2), "sets qubit 1");
    expect_message(f, ritz_qubits_reset(q, 8), "qubit 3 is out of range");
    EXPECT_EQUAL(creal(AT(amplitudes_of(q), 0, 0)), 1);
    EXPECT_OK(ritz_qubits_write(q, 0, 0, 1, values));
    expect_message(f, ritz_qubits_measure(q, 1, &outcome), "the state is zero");
}

int main(void)
{
    const test tests[] = {
        TEST(named_states_are_what_they_say, COMPLEX_TYPES),
        TEST(random_states_are_uniform_and_repeatable, COMPLEX_TYPES),
        TEST(copies_spread_over_a_batch_and_into_density_matrices, COMPLEX_TYPES),
        TEST(a_view_is_never_stale, COMPLEX_TYPES),
        TEST(a_wrapped_block_gets_every_gate_and_nothing_else, COMPLEX_TYPES),
        TEST(projections_and_measurements_collapse_the_state, COMPLEX_TYPES),
        TEST(measurements_follow_borns_rule_and_their_seed, COMPLEX_TYPES),
        TEST(many_qubits_are_measured_in_a_few_passes, COMPLEX_TYPES),
        TEST(a_reset_leaves_the_partner_of_a_bell_pair_mixed, COMPLEX_TYPES),
        TEST(an_impossible_projection_is_named_and_skipped, COMPLEX_TYPES),
        TEST(no_call_allocates_or_copies_its_qubits, COMPLEX_TYPES),
        TEST(a_few_amplitudes_need_little_memory, COMPLEX_TYPES),
        TEST(bad_registers_and_calls_are_refused, COMPLEX_TYPES),
    };
    return run_suite(EVERY_BUILD, tests, COUNT(tests));
}

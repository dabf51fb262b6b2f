/* Circuits that are built by calls: their runs, and their distributions against a plain sum over branches. */
#include "support/qubits_circuits.h"

#include <stdlib.h>
#include <string.h>

enum { QUBITS = 4, BITS = 4, OUTCOMES = 1 << BITS, STATES = 1 << QUBITS };

static void each_register_of_a_batch_has_its_own_parameters(fixture *f)
{
    enum { PARAMETERS = 3, WIDTH = 6 };
    for (int64_t batch = 1; batch <= 3; batch += 2) {
        ritz_circuit *circuit = new_circuit(f, WIDTH - 1, 0);
        ritz_qubits *q = new_qubits(f, WIDTH, (ritz_qubits_options){.batch = batch});
        const matrix expected = random_states(f->type, WIDTH, batch);
        const double *parameters = packed(random_matrix(RITZ_F64, PARAMETERS, batch));
        set_amplitudes(q, expected);
        for (int k = 0; k < 80; k++) {
            ritz_gate gate = random_gate(WIDTH - 1, 3);
            for (int i = 0; i < 3; i++) gate.factors[i] = k % 3 ? random_real() : 0, gate.parameters[i] = (k + i) % 3;
            EXPECT_OK(ritz_circuit_append(circuit, &gate));
            for (int64_t m = 0; m < batch; m++)
                simulate(columns_of(expected, m, 1), &gate, parameters + m * PARAMETERS);
        }
        EXPECT_EQUAL(ritz_circuit_describe(circuit).parameters, PARAMETERS);
        EXPECT_OK(ritz_circuit_run(circuit, parameters, q, NULL));
        EXPECT_CLOSE(amplitudes_of(q), expected, 40 * f->eps);
    }
}

static void a_run_teleports_whatever_it_measures(fixture *f)
{
    const ritz_circuit *circuit = parsed(f, "qubit[3] q; bit[2] c; ry(1) q[0]; h q[1]; cx q[1], q[2]; cx q[0], q[1];"
                                            "h q[0]; c = measure q[0:1]; if (c[1]) x q[2]; if (!c[0]) {} else z q[2];"
                                            "reset q[0:1];");
    ritz_qubits *q = new_qubits(f, 3, (ritz_qubits_options){0});
    int seen = 0;
    for (int run = 0; run < 40; run++) {
        uint8_t bits[2];
        EXPECT_OK(ritz_qubits_set_basis(q, 0));
        EXPECT_OK(ritz_circuit_run(circuit, NULL, q, bits));
        const matrix a = amplitudes_of(q);
        EXPECT_AT_MOST(cabs(a.entries[0] - cos(0.5)) + cabs(a.entries[4] - sin(0.5)), 16 * f->eps);
        seen |= 1 << (bits[0] + 2 * bits[1]);
    }
    EXPECT_EQUAL(seen, 15);
}

static void preparing_leaves_out_only_final_measurements(fixture *f)
{
    ritz_qubits *q = new_qubits(f, 2, (ritz_qubits_options){0});
    EXPECT_OK(ritz_circuit_prepare(parsed(f, "qubit[2] q; bit[2] c; h q; c = measure q; z q[1];"), NULL, q));
    double p[2];
    EXPECT_OK(ritz_qubits_probability(q, RITZ_QUBIT(0), 0, &p[0]));
    EXPECT_OK(ritz_qubits_probability(q, RITZ_QUBIT(1), 0, &p[1]));
    EXPECT_AT_MOST(fabs(p[0] - 0.5) + p[1] * fabs(1 - p[1]), 8 * f->eps);
}

/* The reference keeps a density matrix for each value of the bits, whose trace is that value's probability. */

typedef struct random_program {
    ritz_circuit *circuit;
    bool noisy;
} random_program;

static matrix take_where(matrix rho, int mask, int value)
{
    const matrix taken = filled(RITZ_C128, rho.rows, OUTCOMES, 0);
    for (int64_t i = 0; i < rho.rows * OUTCOMES; i++)
        if ((i / rho.rows & mask) == value) taken.entries[i] = rho.entries[i], rho.entries[i] = 0;
    return taken;
}

static matrix measured(matrix rho, int qubit, int bit)
{
    const matrix after = filled(RITZ_C128, rho.rows, OUTCOMES, 0);
    for (int bits = 0; bits < OUTCOMES; bits++)
        for (int i = 0; i < rho.rows; i++) {
            const int row = i >> qubit & 1, column = i >> (QUBITS + qubit) & 1;
            if (row == column) AT(after, i, (bits & ~(1 << bit)) | row << bit) += AT(rho, i, bits);
        }
    return after;
}

static matrix add_steps(random_program p, matrix rho, int count);

static matrix add_condition(random_program p, matrix rho, int count)
{
    const int first = (int)random_integer(0, BITS - 2), bits[] = {first, first + 1}, width = (int)random_integer(1, 2);
    const uint8_t values[] = {random_integer(0, 1), width == 2 && random_integer(0, 1)};
    EXPECT_OK(ritz_circuit_if(p.circuit, width, bits, values));
    const matrix inside =
        add_steps(p, take_where(rho, (2 * width - 1) << first, (values[0] + 2 * values[1]) << first), count);
    if (random_integer(0, 1)) {
        EXPECT_OK(ritz_circuit_else(p.circuit));
        rho = add_steps(p, rho, count);
    }
    EXPECT_OK(ritz_circuit_end(p.circuit));
    return combination(1, inside, 1, rho);
}

static matrix add_steps(random_program p, matrix rho, int count)
{
    for (int k = 0; k < count; k++) {
        const int choice = (int)random_integer(0, 11), qubit = (int)random_integer(0, QUBITS - 1);
        ritz_gate gate = choice == 5 && p.noisy ? random_channel(QUBITS, 1) : random_gate(QUBITS, 2);
        if (choice > 8) gate = (ritz_gate){RITZ_GATE_RY, {qubit}, .angles = {3 * random_real()}};
        if (choice < 2) {
            const int bit = (int)random_integer(0, BITS - 1);
            EXPECT_OK(ritz_circuit_measure(p.circuit, qubit, bit));
            rho = measured(rho, qubit, bit);
        } else if (choice == 2) {
            EXPECT_OK(ritz_circuit_reset(p.circuit, qubit));
            simulate_density(rho, QUBITS, &(ritz_gate){RITZ_CHANNEL_DAMPING, {qubit}, .probability = 1}, NULL);
        } else if (choice < 5 && count > 1) {
            rho = add_condition(p, rho, count > 2 ? 2 : 1);
        } else {
            EXPECT_OK(ritz_circuit_append(p.circuit, &gate));
            simulate_density(rho, QUBITS, &gate, NULL);
        }
    }
    return rho;
}

static ritz_circuit *random_dynamic_circuit(fixture *f, bool noisy, double expected[OUTCOMES])
{
    const random_program p = {new_circuit(f, QUBITS, BITS), noisy};
    matrix rho = filled(RITZ_C128, STATES * STATES, OUTCOMES, 0);
    rho.entries[0] = 1;
    rho = add_steps(p, rho, 22);
    for (int j = (int)random_integer(0, 3); j < QUBITS; j++) {
        EXPECT_OK(ritz_circuit_measure(p.circuit, j, BITS - 1 - j));
        rho = measured(rho, j, BITS - 1 - j);
    }
    for (int bits = 0; bits < OUTCOMES; bits++) {
        expected[bits] = 0;
        for (int i = 0; i < STATES; i++) expected[bits] += creal(AT(rho, i * (STATES + 1), bits));
    }
    return p.circuit;
}

static void expect_probabilities(fixture *f, ritz_distribution d, const double *expected, int64_t top)
{
    double rest[OUTCOMES];
    memcpy(rest, expected, sizeof rest);
    const double tolerance = fmax(64 * f->eps, 1e-12);
    EXPECT(d.exact && d.width == BITS && d.likeliest <= top);
    for (int64_t i = 0; i < d.likeliest; i++) {
        double *p = &rest[strtol(d.outcomes[i], NULL, 2)];
        EXPECT_AT_MOST(fabs(d.probabilities[i] - *p), tolerance);
        EXPECT(i == 0 || d.probabilities[i] <= d.probabilities[i - 1]);
        *p = 0;
    }
    for (int i = 0; i < OUTCOMES; i++)
        EXPECT_AT_MOST(rest[i], tolerance + (d.likeliest == top ? d.probabilities[top - 1] : 0));
}

static void expect_counts(ritz_distribution d, const double *expected, int64_t shots)
{
    int64_t counts[OUTCOMES] = {0}, total = 0;
    for (int64_t i = 0; i < d.drawn; i++) total += counts[strtol(d.drawn_outcomes[i], NULL, 2)] = d.counts[i];
    EXPECT_EQUAL(total, shots);
    for (int i = 0; i < OUTCOMES; i++) {
        const double mean = (double)shots * fmax(expected[i], 0);
        EXPECT_AT_MOST(fabs((double)counts[i] - mean), 6 * sqrt(mean) + (mean > 1e-6 ? 4 : 1e-6));
    }
}

static void dynamic_circuits_match_a_plain_sum(fixture *f)
{
    for (int seed = 0; seed < seeds(24); seed++) {
        label("seed %d", seed);
        const size_t mark = ownership_mark();
        double expected[OUTCOMES];
        const ritz_circuit *circuit = random_dynamic_circuit(f, seed % 4 == 3, expected);
        const int64_t shots = seed % 2 ? 100 : 1000000;
        const ritz_distribution both = distribution_of(f, circuit, (ritz_distribution_options){.shots = shots});
        expect_probabilities(f, both, expected, OUTCOMES);
        expect_counts(both, expected, shots);
        expect_probabilities(f, distribution_of(f, circuit, (ritz_distribution_options){.top = 2}), expected, 2);
        expect_counts(distribution_of(f, circuit, (ritz_distribution_options){.top = -1, .shots = shots}), expected,
                      shots);
        release_since(mark);
    }
}

static void branches_are_found_again_without_room_for_copies(fixture *f)
{
    const char *rounds = repeated("ry(0.#7) q[#]; cx q[#], q[`]; c[#] = measure q[#]; h q[#];", 5);
    ritz_distribution d[2];
    for (int i = 0; i < 2; i++) {
        switch_context(f, (ritz_context_options){.max_memory = i ? ritz_profile_read(f->ctx).peak_memory / 2 : 0});
        const ritz_circuit *circuit = parsed(f, "qubit[15] q; bit[5] c; h q[6:14]; %s", rounds);
        d[i] = distribution_of(f, circuit, (ritz_distribution_options){.top = 32});
    }
    EXPECT(d[0].branches == 32 && d[1].branches == 32);
    for (int i = 0; i < 32; i++)
        EXPECT_AT_MOST(fabs(d[0].probabilities[i] - probability_in(d[1], d[0].outcomes[i])), 64 * f->eps);
}

static void what_need_not_fork_does_not(fixture *f)
{
    const char *const programs[] = {
        "h q; c = measure q; cz q[0], q[1]; reset q;",
        "h q[0:1]; c[0:1] = measure q[0:1]; if (c[0] ^ c[1]) x q[2]; c[2] = measure q[2];",
        "for int i in [1:30] { rx(i) q[0]; reset q[0]; } h q; c = measure q;",
        "for int i in [1:30] { h q[0]; cx q[0], q[1]; ry(i) q[1]; reset q[0]; } c = measure q;"};
    for (int64_t i = 0; i < COUNT(programs); i++) {
        label("%s", programs[i]);
        const ritz_distribution d =
            distribution_of(f, parsed(f, "qubit[3] q; bit[3] c; %s", programs[i]), (ritz_distribution_options){0});
        EXPECT(d.exact && d.branches == 1 && d.density == (i == 3));
    }
}

/* The first qubit is turned by 0.3 before each measurement, and by 0.4 more after a 1. The second keeps the parity of
 * the results, which it hears of only once the first has moved on. */
static void rounds_of_feedback_do_not_fork(fixture *f)
{
    enum { ROUNDS = 60, SHOTS = 1000000 };
    double expected[OUTCOMES] = {1};
    for (int round = 0; round < ROUNDS; round++) {
        double next[OUTCOMES] = {0};
        for (int before = 0; before < 4; before++) {
            const int last = before & 1, parity = before >> 1;
            const double one = pow(sin((0.3 + last * (M_PI + 0.4)) / 2), 2);
            next[2 * parity] += expected[before] * (1 - one);
            next[2 * !parity + 1] += expected[before] * one;
        }
        memcpy(expected, next, sizeof next);
    }
    const ritz_circuit *circuit = parsed(f,
                                         "qubit[2] q; bit[4] c; ry(0.3) q[0]; for int i in [2:%d] {"
                                         "c[0] = measure q[0]; ry(0.3) q[0]; if (c[0]) { ry(0.4) q[0]; x q[1]; } }"
                                         "cx q[0], q[1]; c[0:1] = measure q;",
                                         ROUNDS);
    const ritz_distribution exact = distribution_of(f, circuit, (ritz_distribution_options){0});
    const ritz_distribution drawn = distribution_of(f, circuit, (ritz_distribution_options){-1, .shots = SHOTS});
    EXPECT(exact.branches == 1 && drawn.branches == 1 && !drawn.exact && !drawn.likeliest);
    expect_probabilities(f, exact, expected, OUTCOMES);
    expect_counts(drawn, expected, SHOTS);
}

/* Bit i is 1 with probability 2^-(i + 2), whatever the others are. */
static void a_peaked_tree_is_exact_however_deep(fixture *f)
{
    const ritz_circuit *circuit = parsed(f, "qubit q; bit[16] c; %s",
                                         repeated("ry(2 * asin(2 ** (-#/2 - 1))) q; c[#] = measure q; reset q;", 16));
    const ritz_distribution d = distribution_of(f, circuit, (ritz_distribution_options){3, 10, .max_branches = 100});
    double zeros = 1;
    for (int i = 0; i < 16; i++) zeros *= 1 - ldexp(0.25, -i);
    EXPECT(d.exact && d.likeliest == 3 && d.drawn > 0);
    for (int i = 0; i < 3; i++) {
        EXPECT_EQUAL(strtol(d.outcomes[i], NULL, 2), i);
        EXPECT_AT_MOST(fabs(d.probabilities[i] - zeros / ((2 << i) - 1)), 64 * f->eps);
    }
}

static int stop_at_third(void *calls, const ritz_progress *progress)
{
    return ++*(int *)calls == 3 && progress->iteration == 3 && progress->residuals[0] < 1;
}

static void a_flat_tree_leaves_only_shots(fixture *f)
{
    const ritz_circuit *circuit = parsed(f, "qubit q; bit[80] c; %s", repeated("h q; c[#] = measure q;", 80));
    ritz_distribution_options options = {.max_branches = 64};
    ritz_distribution d;
    EXPECT_REFUSED(ritz_circuit_distribution(f->ctx, circuit, NULL, &options, &d));
    EXPECT(strstr(ritz_message(f->ctx), "over 64 branches") && !d.outcomes);

    options.shots = 5;
    d = distribution_of(f, circuit, options);
    EXPECT(!d.exact && d.likeliest == 0 && d.drawn == 5 && strlen(d.drawn_outcomes[0]) == 80);
    EXPECT(strcmp(d.drawn_outcomes[0], distribution_of(f, circuit, options).drawn_outcomes[0]) == 0);
    options.seed = 1;
    EXPECT(strcmp(d.drawn_outcomes[0], distribution_of(f, circuit, options).drawn_outcomes[0]) != 0);

    options = (ritz_distribution_options){.top = -1, .shots = 5, .monitor = stop_at_third, .monitor_user = &(int){0}};
    EXPECT_STATUS(ritz_circuit_distribution(f->ctx, circuit, NULL, &options, &d), RITZ_CANCELLED);
}

/* Unlikely results end the forks early on some branches, which must not pass for a small tree. */
static void a_lopsided_tree_is_refused_without_a_count(fixture *f)
{
    const ritz_circuit *circuit = parsed(f, "qubit[11] q; bit c; h q[1:10];"
                                            "for int i in [1:100] { ry(0.3) q[0]; c = measure q[0]; if (c) x q[0]; }");
    for (uint64_t seed = 0; seed < 4; seed++) {
        const ritz_distribution_options options = {.seed = seed, .monitor = stop_at_third, .monitor_user = &(int){0}};
        ritz_distribution d;
        EXPECT_REFUSED(ritz_circuit_distribution(f->ctx, circuit, NULL, &options, &d));
    }
}

static void counts_vary_as_binomials_do(fixture *f)
{
    enum { RUNS = 300 };
    const ritz_circuit *circuit = parsed(f, "qubit q; ry(2 * arcsin(sqrt(0.2))) q;");
    for (int64_t shots = 100; shots <= 1000000000; shots *= 10000000) {
        double sum = 0, squares = 0;
        for (int run = 0; run < RUNS; run += shots == 100 ? 1 : 10) {
            const ritz_distribution d =
                distribution_of(f, circuit, (ritz_distribution_options){-1, shots, .seed = run});
            const double z = ((double)d.counts[0] - 0.8 * (double)shots) / sqrt(0.16 * (double)shots);
            sum += z, squares += z * z;
        }
        const double runs = shots == 100 ? RUNS : RUNS / 10.0;
        EXPECT_AT_MOST(fabs(sum), 4 * sqrt(runs));
        EXPECT_AT_MOST(fabs(squares - runs), 4 * sqrt(2 * runs));
    }
}

static void without_measurements_outcomes_are_of_all_qubits(fixture *f)
{
    const ritz_distribution d =
        distribution_of(f, parsed(f, "qubit[70] q; bit c; h q[69]; cx q[69], q[1]; x q[2:3]; reset q[3];"),
                        (ritz_distribution_options){0});
    EXPECT(d.of_qubits && d.width == 70 && d.likeliest == 2);
    EXPECT(strspn(d.outcomes[0], "0") == 67 && strcmp(d.outcomes[0] + 67, "100") == 0);
    EXPECT(d.outcomes[1][0] == '1' && strcmp(d.outcomes[1] + 66, "0110") == 0);
}

static void expect_cause(fixture *f, ritz_status status, const char *cause)
{
    label("%s", cause);
    EXPECT(status != RITZ_OK && strstr(ritz_message(f->ctx), cause));
}

static void misuse_is_refused_and_changes_nothing(fixture *f)
{
    ritz_circuit *c = new_circuit(f, 2, 1), *none;
    ritz_qubits *q = new_qubits(f, 2, (ritz_qubits_options){0});
    expect_cause(f, ritz_circuit_create(f->ctx, 51, 0, &none), "qubits is 51");
    expect_cause(f, ritz_circuit_append(c, &(ritz_gate){RITZ_GATE_SWAP, .targets = {1, 1}}), "qubit 1 is repeated");
    expect_cause(f, ritz_circuit_measure(c, 2, 0), "qubit 2 is out of range");
    expect_cause(f, ritz_circuit_if(c, 1, &(int){1}, &(uint8_t){0}), "bit 1 is out of range");
    expect_cause(f, ritz_circuit_else(c), "no condition is open");
    const ritz_circuit_info info = ritz_circuit_describe(c);
    EXPECT(!none && info.gates + info.measurements + info.conditions + info.used_qubits == 0);

    EXPECT_OK(ritz_circuit_if(c, 1, &(int){0}, &(uint8_t){0}));
    EXPECT_OK(ritz_circuit_append(c, &(ritz_gate){RITZ_GATE_RX, .factors = {1}}));
    expect_cause(f, ritz_circuit_run(c, &(double){1}, q, NULL), "has no end");
    EXPECT_OK(ritz_circuit_end(c));
    expect_cause(f, ritz_circuit_run(c, NULL, q, NULL), "no values were given");
    expect_cause(f, ritz_circuit_run(c, &(double){NAN}, q, NULL), "not finite");
    expect_cause(f, ritz_circuit_run(c, &(double){1}, new_qubits(f, 1, (ritz_qubits_options){0}), NULL),
                 "register has 1");
    expect_cause(f, ritz_circuit_run(c, (double[2]){0}, new_qubits(f, 2, (ritz_qubits_options){.batch = 2}), NULL),
                 "batch");
    EXPECT_OK(ritz_circuit_append(c, &(ritz_gate){RITZ_CHANNEL_DAMPING, .probability = 0.1}));
    expect_cause(f, ritz_circuit_run(c, &(double){1}, q, NULL), "density matrix");
    EXPECT(amplitudes_of(q).entries[0] == 1);

    ritz_distribution d;
    expect_cause(f, ritz_circuit_distribution(f->ctx, parsed(f, "\nqubit[45] q;\nh q;"), NULL, NULL, &d),
                 "line 2: 45 qubits are too many");
}

/* The cap rises from nothing, so that memory runs out at each step in turn. */
static void running_out_of_memory_leaks_nothing(fixture *f)
{
    static const char text[] =
        "input float a; qubit[3] q; bit[2] c; gate g(t) a, b { rx(t * t) a; pow(0.5) @ cx a, b; }"
        "for int i in [0:5] { g(a) q[0], q[1]; c[0] = measure q[1]; if (c < 1) h q[1:2]; }"
        "c[1] = measure q[2];";
    ritz_status status = RITZ_OUT_OF_MEMORY;
    for (size_t cap = 200; status != RITZ_OK; cap += cap / 12) {
        const size_t mark = ownership_mark();
        fixture capped = *f;
        switch_context(&capped, (ritz_context_options){.max_memory = cap});
        ritz_circuit *circuit;
        ritz_distribution d = {0};
        status = ritz_circuit_parse(capped.ctx, text, &circuit);
        if (!status)
            status = ritz_circuit_distribution(capped.ctx, circuit, &(double){1},
                                               &(ritz_distribution_options){.shots = 9}, &d);
        EXPECT(status == RITZ_OK || status == RITZ_OUT_OF_MEMORY);
        ritz_distribution_free(capped.ctx, &d);
        ritz_circuit_destroy(circuit);
        EXPECT_EQUAL(ritz_profile_read(capped.ctx).memory_in_use, 0);
        release_since(mark);
    }
}

int main(void)
{
    const test tests[] = {
        TEST(each_register_of_a_batch_has_its_own_parameters, COMPLEX_TYPES),
        TEST(a_run_teleports_whatever_it_measures, COMPLEX_TYPES),
        TEST(preparing_leaves_out_only_final_measurements, COMPLEX_TYPES),
        TEST(dynamic_circuits_match_a_plain_sum, COMPLEX_TYPES),
        TEST(branches_are_found_again_without_room_for_copies, COMPLEX_TYPES),
        TEST(what_need_not_fork_does_not, COMPLEX_TYPES),
        TEST(rounds_of_feedback_do_not_fork, COMPLEX_TYPES),
        TEST(a_peaked_tree_is_exact_however_deep, COMPLEX_TYPES),
        TEST(a_flat_tree_leaves_only_shots, ONE_TYPE),
        TEST(a_lopsided_tree_is_refused_without_a_count, ONE_TYPE),
        TEST(counts_vary_as_binomials_do, ONE_TYPE),
        TEST(without_measurements_outcomes_are_of_all_qubits, ONE_TYPE),
        TEST(misuse_is_refused_and_changes_nothing, ONE_TYPE),
        TEST(running_out_of_memory_leaks_nothing, ONE_TYPE),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

/* Gates and channels, against a plain simulator. */
#include "support/qubits.h"

#include <string.h>

typedef ritz_gate gate_source(int qubits, int k);

static void expect_simulated(fixture *f, int qubits, ritz_qubits_options options, int gates, gate_source *source)
{
    label("%d qubits, %d gates", qubits, gates);
    const size_t mark = ownership_mark();
    ritz_qubits *q = new_qubits(f, qubits, options);
    const matrix expected =
        (options.density ? random_densities : random_states)(f->type, qubits, ritz_qubits_describe(q).batch);
    set_amplitudes(q, expected);
    for (int k = 0; k < gates; k++) {
        const ritz_gate gate = source(qubits, k);
        EXPECT_OK(ritz_qubits_apply(q, &gate));
        if (options.density)
            simulate_density(expected, qubits, &gate, NULL);
        else
            simulate(expected, &gate, NULL);
    }
    EXPECT_AT_MOST(norm(combination(1, amplitudes_of(q), -1, expected)),
                   8 * f->eps * sqrt(gates * (double)expected.cols));
    release_since(mark);
}

static ritz_gate any_gate(int qubits, int k)
{
    return random_gate(qubits, k % 16 ? 4 : 6);
}

static void random_circuits_match_the_definitions(fixture *f)
{
    for (int seed = 0; seed < seeds(3); seed++)
        for (int qubits = 1; qubits <= 11; qubits++)
            expect_simulated(f, qubits, (ritz_qubits_options){.batch = 1 + seed}, 150, any_gate);
}

static void states_of_many_tiles_match(fixture *f)
{
    expect_simulated(f, 13, (ritz_qubits_options){.batch = 2}, 60, any_gate);
    expect_simulated(f, f->is_gpu ? 20 : 16, (ritz_qubits_options){0}, f->is_gpu ? 100 : 30, any_gate);
}

/* On two or three of the qubits, so that most gates fuse with their neighbours. */
static ritz_gate crowded_gate(int qubits, int k)
{
    const int few = 2 + k / 40 % 2, shift = k / 20 % (qubits - few + 1);
    ritz_gate g = random_gate(few, 2);
    for (int i = 0; i < 2; i++) g.targets[i] += shift;
    g.controls <<= shift, g.zero_controls <<= shift, g.pauli.x <<= shift, g.pauli.z <<= shift;
    return g;
}

static ritz_gate mostly_diagonal_gate(int qubits, int k)
{
    for (;;) {
        const ritz_gate g = random_gate(qubits, 3);
        if (k % 12 == 0 || g.kind == RITZ_GATE_P || g.kind == RITZ_GATE_RZZ || g.kind == RITZ_GATE_DIAGONAL) return g;
    }
}

static void fused_gates_match(fixture *f)
{
    expect_simulated(f, 8, (ritz_qubits_options){0}, 600, crowded_gate);
    expect_simulated(f, 10, (ritz_qubits_options){0}, 300, mostly_diagonal_gate);
}

static void more_gates_than_the_queue_holds_match(fixture *f)
{
    expect_simulated(f, 5, (ritz_qubits_options){0}, 6000, any_gate);
}

static ritz_gate noisy_gate(int qubits, int k)
{
    return k % 3 ? random_gate(qubits, 5) : random_channel(qubits, qubits > 5 ? 2 : 3);
}

static void channels_match_their_kraus_sums(fixture *f)
{
    for (int qubits = 1; qubits <= 7; qubits += 1 + qubits / 3)
        expect_simulated(f, qubits, (ritz_qubits_options){.density = true, .batch = qubits < 5 ? 2 : 1},
                         qubits < 5 ? 90 : 18, noisy_gate);
}

static void apply(ritz_qubits *q, ritz_gate gate)
{
    EXPECT_OK(ritz_qubits_apply(q, &gate));
}

/* The transform of |j> has the amplitudes exp(2 pi i j k / N) / sqrt(N). */
static void the_fourier_transform_is_right_at_any_size(fixture *f)
{
    const bool is_large = f->is_gpu && ritz_context_info(f->ctx).max_memory > (size_t)70 << 30;
    const int sizes[] = {1, is_large ? 32 + (f->type == RITZ_C64) : 19};
    for (int s = 0; s < 2; s++) {
        const int n = sizes[s];
        const uint64_t N = RITZ_QUBIT(n), j = 0x9e3779b97f4a7c15U % N;
        ritz_qubits *q = new_qubits(f, n, (ritz_qubits_options){0});
        EXPECT_OK(ritz_qubits_set_basis(q, j));
        for (int t = n - 1; t >= 0; t--) {
            apply(q, (ritz_gate){RITZ_GATE_H, .targets = {t}});
            for (int c = t - 1; c >= 0; c--)
                apply(q, (ritz_gate){RITZ_GATE_P, {t}, .controls = RITZ_QUBIT(c), .angles = {ldexp(M_PI, c - t)}});
        }
        for (int t = 0; t < n / 2; t++) apply(q, (ritz_gate){RITZ_GATE_SWAP, .targets = {t, n - 1 - t}});
        for (int tried = 0; tried < 200; tried++) {
            const uint64_t k = tried ? (uint64_t)random_integer(0, (int64_t)N - 1) : N - 1;
            ritz_complex amplitude;
            EXPECT_OK(ritz_qubits_read(q, 0, (int64_t)k, 1, &amplitude));
            const number expected = cexp(2 * M_PI * I * (double)(j * k % N) / (double)N);
            EXPECT_AT_MOST(cabs(sqrt((double)N) * from_ritz(amplitude) - expected), 4 * n * f->eps);
        }
    }
}

static void many_gates_share_a_pass(fixture *f)
{
    const int n = 18, layers = 10;
    ritz_qubits *q = new_qubits(f, n, (ritz_qubits_options){0});
    ritz_profile_reset(f->ctx, false);
    for (int k = 0; k < layers * n; k++) {
        apply(q, (ritz_gate){RITZ_GATE_RX, {k % n}, .angles = {random_real()}});
        apply(q, (ritz_gate){RITZ_GATE_X, {(k + 1) % n}, .controls = RITZ_QUBIT(k % n)});
    }
    EXPECT_OK(ritz_qubits_synchronize(q));
    const ritz_profile used = ritz_profile_read(f->ctx);
    EXPECT_AT_MOST(used.launches, 3 * layers);
    EXPECT_EQUAL(used.waits, 1);
}

static void bad_gates_are_refused_by_name(fixture *f)
{
    const ritz_complex shear[] = {{1, 0}, {1e-3, 0}, {0, 0}, {1, 0}}, not_finite[] = {{NAN, 0}, {1, 0}};
    const matrix nearly = identity(RITZ_C128, 32);
    AT(nearly, 3, 17) = 1e-4;
    const struct {
        ritz_gate gate;
        const char *cause;
    } cases[] = {
        {{RITZ_GATE_H, .targets = {5}}, "qubit 5 is out of range"},
        {{RITZ_GATE_H, .targets = {-1}}, "qubit -1 is out of range"},
        {{RITZ_GATE_X, .controls = RITZ_QUBIT(63)}, "qubit 63 is out of range"},
        {{RITZ_GATE_ROTATION, .pauli = {.z = RITZ_QUBIT(7)}}, "qubit 7 is out of range"},
        {{RITZ_GATE_SWAP, .targets = {2, 2}}, "qubit 2 is repeated in SWAP"},
        {{RITZ_GATE_X, {1}, .controls = 2}, "qubit 1 is repeated"},
        {{RITZ_GATE_X, .controls = 8, .zero_controls = 8}, "qubit 3 is repeated"},
        {{RITZ_GATE_ROTATION, .pauli = {.x = 4}, .controls = 4}, "qubit 2 is repeated"},
        {{RITZ_GATE_H, {0, 1}, .count = 2}, "takes 1"},
        {{RITZ_GATE_MATRIX, .matrix = shear}, "count of 0"},
        {{RITZ_GATE_MATRIX, .count = 1}, "NULL"},
        {{RITZ_GATE_MATRIX, .count = 1, .matrix = shear}, "not unitary"},
        {{RITZ_GATE_MATRIX, {0, 1, 2, 3, 4}, 5, .matrix = (ritz_complex *)nearly.entries}, "not unitary"},
        {{RITZ_GATE_DIAGONAL, .count = 1, .matrix = shear}, "not unitary"},
        {{RITZ_GATE_DIAGONAL, .count = 1, .matrix = not_finite}, "not finite"},
        {{RITZ_GATE_U, .angles = {0, 0, INFINITY}}, "not finite"},
        {{RITZ_GATE_RX, .factors = {1}}, "only a circuit"},
        {{.kind = (ritz_gate_kind)99}, "unknown kind"},
        {{RITZ_CHANNEL_DAMPING, .probability = 0.1}, "needs a density matrix"},
        {{RITZ_CHANNEL_DAMPING, .probability = 1.1}, "from 0 to 1"},
        {{RITZ_CHANNEL_DEPHASING, .controls = 2}, "cannot have controls"},
        {{RITZ_CHANNEL_KRAUS, .count = 1, .operators = 1, .matrix = shear}, "does not preserve the trace"},
    };
    ritz_qubits *q = new_qubits(f, 5, (ritz_qubits_options){0});
    const ritz_gate before = {RITZ_GATE_H, .targets = {2}};
    const matrix expected = amplitudes_of(q);
    simulate(expected, &before, NULL);
    apply(q, before);
    for (int64_t i = 0; i < COUNT(cases); i++) {
        label("%s", cases[i].cause);
        EXPECT(ritz_qubits_apply(q, &cases[i].gate) != RITZ_OK);
        EXPECT(strstr(ritz_message(f->ctx), cases[i].cause));
    }
    EXPECT_CLOSE(amplitudes_of(q), expected, f->eps);
}

int main(void)
{
    const test tests[] = {
        TEST(random_circuits_match_the_definitions, COMPLEX_TYPES),
        TEST(states_of_many_tiles_match, COMPLEX_TYPES),
        TEST(fused_gates_match, COMPLEX_TYPES),
        TEST(more_gates_than_the_queue_holds_match, COMPLEX_TYPES),
        TEST(channels_match_their_kraus_sums, COMPLEX_TYPES),
        TEST(the_fourier_transform_is_right_at_any_size, COMPLEX_TYPES),
        TEST(many_gates_share_a_pass, COMPLEX_TYPES),
        TEST(bad_gates_are_refused_by_name, COMPLEX_TYPES),
    };
    return run_suite(EVERY_BUILD, tests, COUNT(tests));
}

/* Circuits with parameters and their gradients, against differences of a plain simulator's energies. */
#include "support/qubits.h"
#include "support/qubits_circuits.h"
#include "support/qubits_pauli.h"

#include <string.h>

enum { PARAMETERS = 3 };

typedef struct ansatz {
    int count;
    ritz_gate *gates;
    ritz_circuit *circuit;
} ansatz;

static int angles_in(ritz_gate_kind kind)
{
    if (kind == RITZ_GATE_U) return 3;
    return (kind >= RITZ_GATE_RX && kind <= RITZ_GATE_P) || (kind >= RITZ_GATE_RXX && kind <= RITZ_GATE_ROTATION);
}

/* The first gates use every parameter, and many others share them. */
static ansatz random_ansatz(fixture *f, int qubits, int count)
{
    const ansatz a = {count, scratch(count, sizeof(ritz_gate)), new_circuit(f, qubits, 1)};
    for (int k = 0; k < count; k++) {
        ritz_gate *g = &a.gates[k];
        *g = k < PARAMETERS ? (ritz_gate){.kind = RITZ_GATE_RY, .targets = {k % qubits}} : random_gate(qubits, 5);
        for (int i = 0; i < angles_in(g->kind); i++) {
            g->factors[i] = k < PARAMETERS || random_integer(0, 3) ? random_real() : 0;
            g->parameters[i] = (k + i) % PARAMETERS;
        }
        EXPECT_OK(ritz_circuit_append(a.circuit, g));
    }
    return a;
}

static matrix image_of(const ansatz *a, matrix start, const double *parameters)
{
    const matrix psi = converted(RITZ_C128, start);
    for (int k = 0; k < a->count; k++) simulate(psi, &a->gates[k], parameters);
    return psi;
}

static double energy_of(const ansatz *a, term_list h, matrix start, const double *parameters, int moved, double step)
{
    double set[PARAMETERS];
    memcpy(set, parameters, sizeof set);
    set[moved] += step;
    const matrix psi = image_of(a, start, set);
    return creal(product(adjoint(psi), terms_times(h, psi)).entries[0]);
}

static void expect_gradient(fixture *f, int qubits, int64_t batch, int gates)
{
    label("%d qubits, a batch of %d", qubits, (int)batch);
    const size_t mark = ownership_mark();
    const ansatz a = random_ansatz(f, qubits, gates);
    const term_list h = random_terms(qubits, 2, 2, false);
    const matrix start = random_states(f->type, qubits, batch);
    ritz_qubits *q = new_qubits(f, qubits, (ritz_qubits_options){.batch = batch});
    set_amplitudes(q, start);
    double *parameters = scratch(batch * PARAMETERS, sizeof(double)), *energies = scratch(batch, sizeof(double));
    double *gradients = scratch(batch * PARAMETERS, sizeof(double));
    for (int64_t i = 0; i < batch * PARAMETERS; i++) parameters[i] = 3 * random_real();

    EXPECT_OK(ritz_circuit_gradient(a.circuit, parameters, q, pauli_sum_of(f, h), energies, gradients));
    EXPECT(same_bits(amplitudes_of(q), start));
    EXPECT_OK(ritz_circuit_run(a.circuit, parameters, q, NULL));
    const matrix images = amplitudes_of(q);
    const double step = 1e-5, rounding = gates * f->eps * sum_of_magnitudes(h);
    for (int64_t m = 0; m < batch; m++) {
        const matrix own_start = columns_of(start, m, 1);
        const double *set = parameters + m * PARAMETERS;
        EXPECT_CLOSE(columns_of(images, m, 1), image_of(&a, own_start, set), gates * f->eps);
        EXPECT_AT_MOST(fabs(energies[m] - energy_of(&a, h, own_start, set, 0, 0)), rounding);
        for (int p = 0; p < PARAMETERS; p++) {
            const double rise = energy_of(&a, h, own_start, set, p, step) - energy_of(&a, h, own_start, set, p, -step);
            EXPECT_AT_MOST(fabs(gradients[m * PARAMETERS + p] - rise / (2 * step)), 1e-8 + rounding);
        }
    }
    release_since(mark);
}

static void gradients_match_differences(fixture *f)
{
    for (int seed = 0; seed < seeds(2); seed++)
        for (int qubits = 1; qubits <= 8; qubits++) expect_gradient(f, qubits, 1 + seed, 40);
}

static void gradients_add_up_over_passes_and_tiles(fixture *f)
{
    expect_gradient(f, 4, 2, 600);
    expect_gradient(f, f->is_gpu ? 15 : 13, f->is_gpu ? 2 : 1, 12);
}

/* RY(a b) on |0> has <Z> = cos(a b). */
static void inputs_in_formulas_get_the_chain_rule(fixture *f)
{
    const ritz_circuit *circuit =
        parsed(f, "OPENQASM 3.0; include \"stdgates.inc\"; input float a; input float b; qubit q; bit c;"
                  "ry(a * b) q; c = measure q;");
    const double huge = 1e60, inputs[] = {0.7, 1.3};
    ritz_pauli_sum *Z = pauli_sum_of(f, (term_list){1, 1, &(ritz_pauli_term){huge, {.z = 1}}});
    double energy, gradient[2];
    EXPECT_OK(ritz_circuit_gradient(circuit, inputs, new_qubits(f, 1, (ritz_qubits_options){0}), Z, &energy, gradient));
    EXPECT_AT_MOST(fabs(energy / huge - cos(0.7 * 1.3)), 8 * f->eps);
    for (int i = 0; i < 2; i++) EXPECT_AT_MOST(fabs(gradient[i] / huge + inputs[1 - i] * sin(0.7 * 1.3)), 8 * f->eps);
}

static void an_angle_without_a_derivative_is_refused(fixture *f)
{
    const ritz_circuit *circuit = parsed(f, "input float a; qubit q;\nry(sqrt(a)) q;");
    ritz_pauli_sum *Z = pauli_sum_of(f, (term_list){1, 1, &(ritz_pauli_term){1, {.z = 1}}});
    ritz_qubits *q = new_qubits(f, 1, (ritz_qubits_options){0});
    double gradient;
    expect_message(f, ritz_circuit_gradient(circuit, &(double){0}, q, Z, NULL, &gradient), "line 2");
}

static void what_cannot_be_undone_is_refused(fixture *f)
{
    const ansatz a = random_ansatz(f, 3, PARAMETERS);
    ritz_pauli_sum *H = pauli_sum_of(f, ring_terms(3));
    ritz_qubits *q = new_qubits(f, 3, (ritz_qubits_options){0});
    ritz_qubits *rho = new_qubits(f, 3, (ritz_qubits_options){.density = true});
    double set[PARAMETERS] = {0}, gradient[PARAMETERS];
    expect_message(f, ritz_circuit_gradient(a.circuit, set, rho, H, NULL, gradient), "state vector");
    expect_message(f, ritz_circuit_gradient(a.circuit, NULL, q, H, NULL, gradient), "no values");
    expect_message(f, ritz_circuit_gradient(a.circuit, set, q, H, NULL, NULL), "NULL");
    EXPECT_OK(ritz_circuit_reset(a.circuit, 1));
    expect_message(f, ritz_circuit_gradient(a.circuit, set, q, H, NULL, gradient), "a reset");
}

int main(void)
{
    const test tests[] = {
        TEST(gradients_match_differences, COMPLEX_TYPES),
        TEST(gradients_add_up_over_passes_and_tiles, COMPLEX_TYPES),
        TEST(inputs_in_formulas_get_the_chain_rule, COMPLEX_TYPES),
        TEST(an_angle_without_a_derivative_is_refused, COMPLEX_TYPES),
        TEST(what_cannot_be_undone_is_refused, COMPLEX_TYPES),
    };
    return run_suite(EVERY_BUILD, tests, COUNT(tests));
}

/* Pauli sums: their terms, their operators in the solvers, and what they cost and refuse. */
#include "support/qubits.h"
#include "support/qubits_pauli.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static ritz_qubits *zero_state(fixture *f, int qubits)
{
    return new_qubits(f, qubits, (ritz_qubits_options){0});
}

static double energy_of(ritz_qubits *q, ritz_pauli_sum *sum)
{
    double energy;
    EXPECT_OK(ritz_qubits_expect(q, sum, &energy));
    return energy;
}

static matrix dense_of(term_list h)
{
    return terms_times(h, identity(RITZ_C128, (int64_t)RITZ_QUBIT(h.qubits)));
}

static void y_has_minus_i_above_its_diagonal(fixture *f)
{
    ritz_operator *Y = pauli_operator_of(f, pauli_sum_of(f, (term_list){1, 1, &(ritz_pauli_term){1, {1, 1}}}));
    const matrix y = applied(f, Y, identity(RITZ_C128, 2), 0);
    EXPECT(ritz_operator_describe(Y).hermitian);
    EXPECT(AT(y, 0, 0) == 0 && AT(y, 0, 1) == -I && AT(y, 1, 0) == I && AT(y, 1, 1) == 0);
}

static void equal_strings_add_up_and_zeros_go(fixture *f)
{
    ritz_pauli_term terms[] = {{1, {1, 4}}, {2, {8, 8}}, {0.5, {1, 4}}, {-2, {8, 8}}};
    const ritz_pauli_sum_info info = ritz_pauli_sum_describe(pauli_sum_of(f, (term_list){0, COUNT(terms), terms}));
    EXPECT(info.qubits == 4 && info.count == 1 && info.real);
    EXPECT(info.terms[0].coefficient == 1.5 && info.terms[0].string.x == 1 && info.terms[0].string.z == 4);
}

static void an_empty_sum_is_zero(fixture *f)
{
    const int sizes[] = {1, f->is_gpu ? 18 : 9};
    for (int64_t i = 0; i < COUNT(sizes); i++) {
        ritz_pauli_sum *sum = pauli_sum_of(f, (term_list){.qubits = sizes[i]});
        EXPECT_EQUAL(energy_of(zero_state(f, sizes[i]), sum), 0);
        EXPECT_EQUAL(norm(applied(f, pauli_operator_of(f, sum), random_matrix(f->type, 1 << sizes[i], 1), 0)), 0);
    }
}

static void an_expectation_runs_the_queue_and_suits_any_units(fixture *f)
{
    ritz_qubits *q = zero_state(f, 9);
    EXPECT_OK(ritz_qubits_apply(q, &(ritz_gate){.kind = RITZ_GATE_RX, .targets = {7}, .angles = {0.3}}));
    const double units[] = {1, 1e-200, 1e200};
    for (int64_t i = 0; i < COUNT(units); i++) {
        ritz_pauli_term terms[] = {{units[i], {128, 128}}, {2 * units[i], {.z = 129}}};
        const double energy = energy_of(q, pauli_sum_of(f, (term_list){9, COUNT(terms), terms}));
        EXPECT_AT_MOST(fabs(energy / units[i] - (2 * cos(0.3) - sin(0.3))), 16 * f->eps);
    }
}

static void the_operator_knows_its_diagonal_and_its_entries(fixture *f)
{
    term_list h = random_terms(5, 6, 4, !ritz_type_is_complex(f->type));
    h = joined_terms(h, (term_list){5, 1, &(ritz_pauli_term){.coefficient = 2 * sum_of_magnitudes(h)}});
    ritz_operator *H = pauli_operator_of(f, pauli_sum_of(f, h)), *inverse;
    const matrix a = dense_of(h), x = random_matrix(f->type, a.rows, 1), y = applied(f, jacobi_of(H), x, 0);
    for (int64_t i = 0; i < a.rows; i++) EXPECT_AT_MOST(cabs(AT(a, i, i) * AT(y, i, 0) - AT(x, i, 0)), 16 * f->eps);
    own_operator(ritz_operator_inverse(H, &inverse), &inverse);
    EXPECT_CLOSE(product(a, applied(f, inverse, x, 0)), x, 64 * f->eps);
}

static void lanczos_finds_the_ground_state_of_a_ring(fixture *f)
{
    const int sites = f->is_gpu ? 20 : 12;
    const double exact = f->is_gpu ? -8.904386529876 : -5.387390917445;
    ritz_pauli_sum *sum;
    ritz_operator *H;
    const term_list h = ring_terms(sites);
    EXPECT_OK(ritz_pauli_sum_create(f->ctx, 0, h.terms, h.count, &sum));
    const ritz_status status = ritz_pauli_sum_operator(sum, f->type, &H);
    ritz_pauli_sum_destroy(sum);
    ritz_complex lowest;
    EXPECT_OK(ritz_eigsolve(own_operator(status, &H), 1, &(ritz_eigenpairs){.values = &lowest}, NULL, NULL));
    EXPECT_AT_MOST(fabs(lowest.re - exact), 1e-11 + 256 * f->eps);
}

/* The columns end at different times, and the twin does the work. */
static void conjugate_gradients_solve_in_mixed_precision(fixture *f)
{
    const int qubits = f->is_gpu ? 17 : 9;
    term_list h = random_terms(qubits, 20, 2, !ritz_type_is_complex(f->type));
    h = joined_terms(h, (term_list){qubits, 1, &(ritz_pauli_term){.coefficient = sum_of_magnitudes(h)}});
    const matrix b = random_matrix(f->type, 1 << qubits, 3);
    paste(filled(f->type, b.rows, 1, 0), b, 0, 1);
    const ritz_block x = new_block(f, f->type, b.rows, b.cols);
    const ritz_linsolve_options options = {.rtol = 1e-12, .mixed_precision = true};
    EXPECT_OK(ritz_cg(pauli_operator_of(f, pauli_sum_of(f, h)), upload(f, b), x, &options, NULL));
    EXPECT_AT_MOST(norm(combination(1, terms_times(h, download(f, x)), -1, b)), 2e-12 * norm(b));
}

static void a_view_evolves_as_a_rotation_does(fixture *f)
{
    ritz_pauli_term term = {0.7, {0x1a5, 0x0e3}};
    ritz_qubits *evolved = zero_state(f, 9), *rotated = zero_state(f, 9);
    ritz_block x, y;
    EXPECT_OK(ritz_qubits_set_random(evolved, 1));
    EXPECT_OK(ritz_qubits_set_random(rotated, 1));
    EXPECT_OK(
        ritz_qubits_apply(rotated, &(ritz_gate){.kind = RITZ_GATE_ROTATION, .pauli = term.string, .angles = {1.4}}));
    EXPECT_OK(ritz_qubits_view(evolved, &x));
    EXPECT_OK(ritz_qubits_view(rotated, &y));
    ritz_operator *H = pauli_operator_of(f, pauli_sum_of(f, (term_list){9, 1, &term}));
    EXPECT_OK(ritz_exponentiate(H, (ritz_complex){0, -1}, x, x, NULL, NULL));
    EXPECT_CLOSE(download(f, x), download(f, y), 16 * f->eps);
}

/* One flipped spin on a ring of n is a sum of plane waves, whose energies are n / 4 - 1 + cos k. */
static void a_flipped_spin_spreads_as_magnons_do(fixture *f)
{
    const int n = f->is_gpu ? 20 : 11;
    const double time = 1.5;
    matrix start = filled(f->type, 1 << n, 1, 0), expected = filled(RITZ_C128, 1 << n, 1, 0);
    AT(start, 1, 0) = 1;
    for (int site = 0; site < n; site++)
        for (int wave = 0; wave < n; wave++) {
            const double k = 2 * M_PI * wave / n;
            AT(expected, 1 << site, 0) += cexp(I * (k * site - (0.25 * n - 1 + cos(k)) * time)) / n;
        }
    const ritz_block x = upload(f, start);
    ritz_operator *H = pauli_operator_of(f, pauli_sum_of(f, ring_terms(n)));
    EXPECT_OK(
        ritz_exponentiate(H, (ritz_complex){0, -time}, x, x, &(ritz_exponentiate_options){.rtol = 256 * f->eps}, NULL));
    EXPECT_CLOSE(download(f, x), expected, 512 * f->eps);
}

static void a_repeated_solve_replays_to_the_same_bits(fixture *f)
{
    const int sites = f->is_gpu ? 18 : 8;
    ritz_operator *H = pauli_operator_of(f, pauli_sum_of(f, ring_terms(sites)));
    ritz_complex lowest[5];
    ritz_profile_reset(f->ctx, false);
    for (int i = 0; i < COUNT(lowest); i++) {
        EXPECT_OK(ritz_eigsolve(H, 1, &(ritz_eigenpairs){.values = &lowest[i]}, NULL, NULL));
        EXPECT_EQUAL(lowest[i].re, lowest[0].re);
    }
    EXPECT_EQUAL(ritz_profile_read(f->ctx).graph_replays > 0, f->is_gpu);
}

static void expect_lean(fixture *f, int64_t most_launches, int64_t waits)
{
    const ritz_profile p = ritz_profile_read(f->ctx);
    EXPECT_EQUAL(p.allocations, 0);
    EXPECT_EQUAL(p.bytes_to_device, 0);
    EXPECT_AT_MOST(p.launches, most_launches);
    EXPECT_EQUAL(p.waits, waits);
    ritz_profile_reset(f->ctx, false);
}

static void not_even_a_first_expectation_or_product_allocates(fixture *f)
{
    const int sizes[] = {4, 10, f->is_gpu ? 20 : 15};
    for (int64_t i = 0; i < COUNT(sizes); i++) {
        switch_context(f, (ritz_context_options){0});
        ritz_qubits *q = zero_state(f, sizes[i]);
        ritz_pauli_sum *sum = pauli_sum_of(f, ring_terms(sizes[i]));
        ritz_operator *H = pauli_operator_of(f, sum);
        const ritz_block x = new_block(f, f->type, 1 << sizes[i], 2);
        const int64_t passes = sizes[i] > 10 ? 3 : 1;
        EXPECT_OK(ritz_qubits_synchronize(q));
        EXPECT_OK(ritz_trim(f->ctx));
        ritz_profile_reset(f->ctx, false);

        double value;
        EXPECT_OK(ritz_qubits_expect_pauli(q, (ritz_pauli){.z = 9}, &value));
        EXPECT_EQUAL(value, 1);
        expect_lean(f, 1, 1);
        EXPECT_EQUAL(energy_of(q, sum), 0.25 * sizes[i]);
        expect_lean(f, passes, 1);
        EXPECT_OK(ritz_apply(H, ritz_columns(x, 0, 1), ritz_columns(x, 1, 1)));
        expect_lean(f, passes, 0);

        ritz_qubits *larger = zero_state(f, sizes[i] + 1);
        energy_of(larger, sum);
        ritz_profile_reset(f->ctx, false);
        energy_of(larger, sum);
        expect_lean(f, passes, 1);
    }
}

/* More sets of flips than the planner looks at together. */
static void a_long_sum_is_planned_in_windows(fixture *f)
{
    const term_list h = random_terms(13, 12000, 1, false);
    const matrix x = filled(f->type, 1 << 13, f->is_gpu ? 32 : 1, 0), expected = filled(f->type, x.rows, 1, 0);
    AT(x, 0, 0) = 1;
    for (const ritz_pauli_term *t = h.terms; t < h.terms + h.count; t++)
        AT(expected, t->string.x, 0) += t->coefficient * cpow(I, __builtin_popcountll(t->string.x & t->string.z));
    EXPECT_CLOSE(columns_of(applied(f, pauli_operator_of(f, pauli_sum_of(f, h)), x, 0), 0, 1), expected, 256 * f->eps);
}

/* In a product of RY(angle j) |0>, X has the expectation sin(angle j), and Z has cos(angle j). */
static void rows_past_32_bits_are_read(fixture *f)
{
    if (!f->is_gpu || ritz_context_info(f->ctx).max_memory < (size_t)70 << 30) skip_test("needs a GPU with 70 GiB");
    ritz_qubits *q = zero_state(f, 33);
    const int turned[] = {0, 17, 31, 32};
    for (int i = 0; i < COUNT(turned); i++)
        EXPECT_OK(ritz_qubits_apply(q, &(ritz_gate){.kind = RITZ_GATE_RY, .targets = {turned[i]}, .angles = {i + 1}}));
    ritz_pauli_term terms[] = {{1, {RITZ_QUBIT(32) | 1, RITZ_QUBIT(31)}}, {2, {RITZ_QUBIT(17), RITZ_QUBIT(32)}}};
    double first;
    EXPECT_OK(ritz_qubits_expect_pauli(q, terms[0].string, &first));
    EXPECT_AT_MOST(fabs(first - sin(4) * sin(1) * cos(3)), 16 * f->eps);
    const double energy = energy_of(q, pauli_sum_of(f, (term_list){33, COUNT(terms), terms}));
    EXPECT_AT_MOST(fabs(energy - first - 2 * sin(2) * cos(4)), 32 * f->eps);
}

typedef struct molecule {
    const char *file;
    int qubits, count, lowest_basis_state;
    double levels[4], basis_energy, basis_probability;
} molecule;

static void expect_molecule(fixture *f, const molecule *m)
{
    char path[1024];
    const char *shared = getenv("RITZ_SHARED");
    snprintf(path, sizeof path, "%s/data/hamiltonians/%s", shared ? shared : "", m->file);
    if (access(path, R_OK) != 0) skip_test("the molecules are not in RITZ_SHARED");
    label("%s", m->file);
    ritz_pauli_sum *sum;
    own_pauli_sum(ritz_pauli_sum_read(f->ctx, path, &sum), &sum);
    const ritz_pauli_sum_info info = ritz_pauli_sum_describe(sum);
    EXPECT(info.qubits == m->qubits && info.count == m->count && info.real);
    ritz_qubits *q = zero_state(f, m->qubits);
    EXPECT_OK(ritz_qubits_set_basis(q, m->lowest_basis_state));
    EXPECT_AT_MOST(fabs(energy_of(q, sum) - m->basis_energy), 1e-12);
    if (!f->is_gpu && m->count > 100 && strcmp(ritz_context_info(f->ctx).kernels, "reference") == 0) return;

    const int k = m->levels[1] ? 4 : 1;
    ritz_complex levels[4];
    ritz_eigenpairs pairs = {.values = levels, .vectors = new_block(f, RITZ_F64, 1 << m->qubits, k)};
    EXPECT_OK(ritz_eigsolve(pauli_operator_of(f, sum), k, &pairs, NULL, NULL));
    for (int j = 0; j < k; j++) EXPECT_AT_MOST(fabs(levels[j].re - m->levels[j]), 1e-11);
    const matrix ground = converted(RITZ_C128, columns_of(download(f, pairs.vectors), 0, 1));
    EXPECT_AT_MOST(fabs(pow(cabs(AT(ground, m->lowest_basis_state, 0)), 2) - m->basis_probability), 1e-8);
    EXPECT_AT_MOST(fabs(energy_of(register_on(f, ground, false, 0), sum) - m->levels[0]), 1e-11);
}

static void the_molecules_have_their_reference_values(fixture *f)
{
    static const molecule molecules[] = {
        {"h2_4q.openfermion.txt",
         4,
         15,
         1,
         {-1.851045678445, -1.252477, -1.252477, -1.246226},
         -1.830461,
         0.9872710884},
        {"lih_12q.openfermion.txt",
         12,
         631,
         15,
         {-7.882059048408, -7.806189792284, -7.806189792284, -7.767370017243},
         -7.861357018019,
         0.9736168338},
        {"lih_12q.quest.txt", 12, 631, 15, {-7.882059048408}, -7.861357018019, 0.9736168338}};
    for (int64_t i = 0; i < COUNT(molecules); i++) expect_molecule(f, &molecules[i]);
}

static void bad_arguments_are_refused(fixture *f)
{
    ritz_pauli_term terms[] = {{1, {.x = 1}}, {1, {.z = 32}}, {DBL_MAX, {0}}, {DBL_MAX, {0}}, {NAN, {0}}};
    ritz_pauli_sum *sum;
    EXPECT_REFUSED(ritz_pauli_sum_create(f->ctx, 5, terms, 2, &sum));
    EXPECT(!sum && strstr(ritz_message(f->ctx), "term 1 acts on qubit 5"));
    EXPECT_REFUSED(ritz_pauli_sum_create(f->ctx, 65, terms, 2, &sum));
    EXPECT_REFUSED(ritz_pauli_sum_create(f->ctx, 0, terms, -1, &sum));
    EXPECT_REFUSED(ritz_pauli_sum_create(f->ctx, 0, NULL, 1, &sum));
    EXPECT_REFUSED(ritz_pauli_sum_create(f->ctx, 0, terms, 1, NULL));
    EXPECT_STATUS(ritz_pauli_sum_create(f->ctx, 0, terms, 4, &sum), RITZ_NOT_FINITE);
    EXPECT_STATUS(ritz_pauli_sum_create(f->ctx, 0, terms + 4, 1, &sum), RITZ_NOT_FINITE);

    ritz_operator *H;
    EXPECT_REFUSED(ritz_pauli_sum_operator(pauli_sum_of(f, (term_list){64, 2, terms}), RITZ_F64, &H));
    EXPECT_REFUSED(ritz_pauli_sum_operator(pauli_sum_of(f, (term_list){0, 3, terms}), RITZ_F32, &H));
    EXPECT(!H);

    double value;
    ritz_qubits *q = zero_state(f, 5);
    sum = pauli_sum_of(f, (term_list){0, 1, terms});
    EXPECT_REFUSED(ritz_qubits_expect_pauli(q, terms[1].string, &value));
    EXPECT_REFUSED(ritz_qubits_expect_pauli(q, terms[0].string, NULL));
    EXPECT_REFUSED(ritz_qubits_expect(q, pauli_sum_of(f, (term_list){0, 2, terms}), &value));
    EXPECT_REFUSED(ritz_qubits_expect(q, NULL, &value));
    EXPECT_REFUSED(ritz_qubits_expect(q, sum, NULL));
    switch_context(f, (ritz_context_options){0});
    EXPECT_REFUSED(ritz_qubits_expect(zero_state(f, 5), sum, &value));
}

static void a_lack_of_memory_leaves_nothing_behind(fixture *f)
{
    const term_list h = random_terms(9, 60, 4, true);
    ritz_status status = RITZ_OUT_OF_MEMORY;
    for (size_t cap = 1024; status != RITZ_OK; cap += f->is_gpu ? 4096 : 1024) {
        const size_t mark = ownership_mark();
        switch_context(f, (ritz_context_options){.max_memory = cap});
        ritz_pauli_sum *sum;
        ritz_operator *H = NULL;
        status = ritz_pauli_sum_create(f->ctx, 0, h.terms, h.count, &sum);
        if (status == RITZ_OK) status = ritz_pauli_sum_operator(sum, f->type, &H);
        EXPECT(status == RITZ_OK ? cap > 1024 : status == RITZ_OUT_OF_MEMORY && !H);
        ritz_pauli_sum_destroy(sum);
        ritz_operator_destroy(H);
        EXPECT_EQUAL(ritz_profile_read(f->ctx).memory_in_use, 0);
        release_since(mark);
    }
}

int main(void)
{
    const test tests[] = {
        TEST(y_has_minus_i_above_its_diagonal, ONE_TYPE),
        TEST(equal_strings_add_up_and_zeros_go, ONE_TYPE),
        TEST(an_empty_sum_is_zero, ONE_TYPE),
        TEST(an_expectation_runs_the_queue_and_suits_any_units, COMPLEX_TYPES),
        TEST(the_operator_knows_its_diagonal_and_its_entries, ALL_TYPES),
        TEST(lanczos_finds_the_ground_state_of_a_ring, REAL_TYPES),
        TEST(conjugate_gradients_solve_in_mixed_precision, DOUBLE_TYPES),
        TEST(a_view_evolves_as_a_rotation_does, COMPLEX_TYPES),
        TEST(a_flipped_spin_spreads_as_magnons_do, COMPLEX_TYPES),
        TEST(a_repeated_solve_replays_to_the_same_bits, ONE_TYPE),
        TEST(not_even_a_first_expectation_or_product_allocates, COMPLEX_TYPES),
        TEST(a_long_sum_is_planned_in_windows, 1 << RITZ_C128),
        TEST(rows_past_32_bits_are_read, 1 << RITZ_C64),
        TEST(the_molecules_have_their_reference_values, ONE_TYPE),
        TEST(bad_arguments_are_refused, ONE_TYPE),
        TEST(a_lack_of_memory_leaves_nothing_behind, ONE_TYPE),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

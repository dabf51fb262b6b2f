/* Products and expectation values of Pauli sums, in every build of the kernels. */
#include "support/qubits_pauli.h"

typedef struct shape {
    int qubits;
    int64_t columns;
} shape;

/* Less than a pack, rows alone, a tile with a short crew, and many tiles. A GPU tiles only its own shapes. */
static const shape shapes[] = {{1, 2}, {2, 1}, {3, 3}, {5, 1}, {7, 2}, {8, 1}, {10, 3}, {13, 1}},
                   gpu_shapes[] = {{8, 1024}, {10, 257}, {11, 128}, {15, 8}, {20, 1}};

static int64_t shape_count(const fixture *f)
{
    return COUNT(shapes) + (f->is_gpu ? COUNT(gpu_shapes) : 0);
}

static shape shape_at(int64_t i)
{
    const shape s = i < COUNT(shapes) ? shapes[i] : gpu_shapes[i - COUNT(shapes)];
    label("%d qubits, %" PRId64 " columns", s.qubits, s.columns);
    return s;
}

static term_list mixed_terms(int qubits, bool real)
{
    const term_list strings = random_terms(qubits, 14, 3, real);
    return qubits > 2 ? joined_terms(ring_terms(qubits), strings) : strings;
}

static void a_sum_multiplies_as_its_strings_do(fixture *f)
{
    for (int64_t i = 0; i < shape_count(f); i++) {
        const size_t mark = ownership_mark();
        const shape s = shape_at(i);
        const term_list h = mixed_terms(s.qubits, !ritz_type_is_complex(f->type));
        const matrix x = random_matrix(f->type, (int64_t)RITZ_QUBIT(s.qubits), s.columns);
        EXPECT_CLOSE(applied(f, pauli_operator_of(f, pauli_sum_of(f, h)), x, i % 2), terms_times(h, x),
                     4 * f->eps * sum_of_magnitudes(h));
        release_since(mark);
    }
}

/* A shift is an epilogue that adds the input, and a sum one that adds to the output, here in several passes. */
static void epilogues_ride_on_a_real_sum_with_any_block(fixture *f)
{
    const int sizes[] = {4, f->is_gpu ? 18 : 12};
    const number alpha = rounded(f->type, 0.5 - 2 * I), sigma = rounded(f->type, 3 + I);
    for (int64_t i = 0; i < COUNT(sizes); i++) {
        const term_list a = random_terms(sizes[i], 30, 1, true), b = random_terms(sizes[i], 30, 1, true);
        ritz_operator *A = pauli_operator_of(f, pauli_sum_of(f, a)), *B = pauli_operator_of(f, pauli_sum_of(f, b));
        EXPECT_EQUAL(ritz_operator_describe(A).type, ritz_type_real(f->type));
        const matrix x = random_matrix(f->type, (int64_t)RITZ_QUBIT(sizes[i]), 1);
        const matrix both = combination(alpha, terms_times(a, x), -1, terms_times(b, x));
        EXPECT_CLOSE(applied(f, shift_of(sum_of(alpha, A, -1, B), sigma), x, 0), combination(1, both, sigma, x),
                     8 * f->eps * (sum_of_magnitudes(a) + sum_of_magnitudes(b)));
    }
}

static double expectation(term_list h, matrix x, int64_t j, bool density)
{
    matrix state = columns_of(x, j, 1);
    if (density) state.rows = state.cols = (int64_t)sqrt((double)x.rows);
    const matrix y = terms_times(h, state);
    long double total = 0;
    for (int64_t i = 0; i < y.rows; i++) total += creal(density ? AT(y, i, i) : conj(AT(state, i, 0)) * AT(y, i, 0));
    return (double)total;
}

/* The bound is that of one row's rounding, times the rows. */
static void expect_values(fixture *f, const double *values, term_list h, matrix x, bool density)
{
    const double rows = density ? sqrt((double)x.rows) : (double)x.rows;
    for (int64_t j = 0; j < x.cols; j++)
        EXPECT_AT_MOST(fabs(values[j] - expectation(h, x, j, density)), 4 * f->eps * rows * sum_of_magnitudes(h));
}

static void expect_readings(fixture *f, matrix x, int qubits, bool density, int64_t margin)
{
    ritz_qubits *q = register_on(f, x, density, margin);
    double *values = scratch(x.cols, sizeof *values);
    const term_list h = mixed_terms(qubits, false);
    EXPECT_OK(ritz_qubits_expect(q, pauli_sum_of(f, h), values));
    expect_values(f, values, h, x, density);
    for (int64_t t = 0; t < h.count; t += h.count / 6) {
        ritz_pauli_term one = {1, h.terms[t].string};
        EXPECT_OK(ritz_qubits_expect_pauli(q, one.string, values));
        expect_values(f, values, (term_list){qubits, 1, &one}, x, density);
    }
}

static void a_state_has_the_expectation_of_its_strings(fixture *f)
{
    for (int64_t i = 0; i < shape_count(f); i++) {
        const size_t mark = ownership_mark();
        const shape s = shape_at(i);
        expect_readings(f, random_matrix(f->type, (int64_t)RITZ_QUBIT(s.qubits), s.columns), s.qubits, false, i % 2);
        release_since(mark);
    }
}

static void a_register_may_have_more_qubits_and_many_members(fixture *f)
{
    expect_readings(f, random_matrix(f->type, 1 << (f->is_gpu ? 18 : 12), 1), 5, false, 0);
    expect_readings(f, random_matrix(f->type, 16, 70), 3, false, 0);
}

static void a_density_matrix_has_the_trace_of_its_strings(fixture *f)
{
    for (int qubits = 1; qubits <= 5; qubits += 2)
        expect_readings(f, random_matrix(f->type, 1 << 2 * qubits, 2), qubits, true, 1);
}

int main(void)
{
    const test tests[] = {
        TEST(a_sum_multiplies_as_its_strings_do, ALL_TYPES),
        TEST(epilogues_ride_on_a_real_sum_with_any_block, ALL_TYPES),
        TEST(a_state_has_the_expectation_of_its_strings, COMPLEX_TYPES),
        TEST(a_register_may_have_more_qubits_and_many_members, COMPLEX_TYPES),
        TEST(a_density_matrix_has_the_trace_of_its_strings, COMPLEX_TYPES),
    };
    return run_suite(EVERY_BUILD, tests, COUNT(tests));
}

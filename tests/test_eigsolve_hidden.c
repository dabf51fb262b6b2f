/* Wanted eigenvalues that are slower to show themselves than an unwanted one is to converge. */
#include "support/models.h"
#include "support/spectra.h"

/* An isolated 1, and count values from first to last. */
static ritz_operator *beside_a_band(fixture *f, double lone, double first, double last, int64_t count)
{
    sparse a = no_entries(f->type, count + 2, count + 2);
    add_entry(&a, 0, 0, 1);
    add_entry(&a, 1, 1, lone);
    for (int64_t i = 0; i < count; i++) add_entry(&a, i + 2, i + 2, first + (last - first) * (double)i / (double)count);
    return csr_operator(f, a);
}

static void expect_first_value(fixture *f, ritz_operator *A, ritz_which which, number expected, int seed_count)
{
    for (int seed = 0; seed < seeds(seed_count); seed++) {
        label("seed %d", seed);
        const eigenpairs e = find_pairs(f, A, 1, (ritz_eigsolve_options){.which = which, .seed = (uint64_t)seed});
        EXPECT_OK(e.report.status);
        EXPECT_AT_MOST(cabs(AT(e.values, 0, 0) - expected), 1e-3);
    }
}

static void the_largest_magnitude_is_found_at_the_crowded_end(fixture *f)
{
    expect_first_value(f, beside_a_band(f, -1.01, -0.95, 0, 20000), RITZ_LARGEST_MAGNITUDE, -1.01, 10);
}

static void the_smallest_magnitude_is_found_on_the_crowded_side(fixture *f)
{
    expect_first_value(f, beside_a_band(f, -0.99, -1.001, -3, 5000), RITZ_SMALLEST_MAGNITUDE, -0.99, 3);
}

static void add_oscillator(sparse *a, int64_t i, double growth, double frequency)
{
    add_entry(a, 2 * i, 2 * i, growth);
    add_entry(a, 2 * i + 1, 2 * i + 1, growth);
    add_entry(a, 2 * i, 2 * i + 1, frequency);
    add_entry(a, 2 * i + 1, 2 * i, -frequency);
}

static void one_unstable_mode_is_found_among_damped_ones(fixture *f)
{
    sparse a = no_entries(f->type, 200, 200);
    add_oscillator(&a, 0, -0.05, 15);
    for (int64_t i = 1; i < 100; i++) add_oscillator(&a, i, i == 40 ? 0.05 : -0.1, 0.1 * (double)i);
    expect_first_value(f, csr_operator(f, a), RITZ_LARGEST_REAL, 0.05 + 4 * I, 5);
}

static void one_oscillating_mode_is_found_among_stiff_real_ones(fixture *f)
{
    sparse a = no_entries(f->type, 150, 150);
    add_oscillator(&a, 0, -5, 2);
    for (int64_t i = 2; i < 150; i++) add_entry(&a, i, i, -0.01 * (double)(i * i * i));
    expect_first_value(f, csr_operator(f, a), RITZ_LARGEST_IMAGINARY, -5 + 2 * I, 3);
}

static void values_crowded_at_the_end_of_a_wide_spectrum_are_found(fixture *f)
{
    sparse a = no_entries(f->type, 300, 300);
    for (int64_t i = 0; i < a.rows; i++) add_entry(&a, i, i, pow(10, -10 + (double)i / 30));
    const eigenproblem p = sparse_problem(f, a);
    expect_wanted_pairs(p, find_pairs(f, p.A, 3, (ritz_eigsolve_options){0}), (ritz_eigsolve_options){0}, 1);
}

static void many_copies_cost_few_products_each(fixture *f)
{
    sparse a = no_entries(f->type, 300, 300);
    for (int64_t i = 0; i < a.rows; i++) add_entry(&a, i, i, (double)(i % 3));
    const eigenproblem p = sparse_problem(f, a);
    const ritz_eigsolve_options largest = {.which = RITZ_LARGEST};
    const eigenpairs e = find_pairs(f, p.A, 80, largest);
    expect_wanted_pairs(p, e, largest, 1);
    EXPECT_AT_MOST(e.report.applications, 15 * e.k);
}

int main(void)
{
    const test tests[] = {
        TEST(the_largest_magnitude_is_found_at_the_crowded_end, REAL_TYPES),
        TEST(the_smallest_magnitude_is_found_on_the_crowded_side, REAL_TYPES),
        TEST(one_unstable_mode_is_found_among_damped_ones, REAL_TYPES),
        TEST(one_oscillating_mode_is_found_among_stiff_real_ones, ONE_TYPE),
        TEST(values_crowded_at_the_end_of_a_wide_spectrum_are_found, DOUBLE_TYPES),
        TEST(many_copies_cost_few_products_each, ONE_TYPE),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

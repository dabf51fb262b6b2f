/* ritz_eigsolve against LAPACK, on random matrices with spectra of many kinds. */
#include "support/models.h"
#include "support/spectra.h"

static void tiny_matrices_give_any_number_of_pairs(fixture *f)
{
    for (int seed = 0; seed < seeds(100); seed++) {
        eigen_trial t = draw_trial(seed, 1, 8);
        t.k = random_integer(1, t.n);
        run_trial(f, t);
    }
}

static void most_or_all_of_a_spectrum_is_found(fixture *f)
{
    for (int seed = 0; seed < seeds(20); seed++) {
        eigen_trial t = draw_trial(seed, 10, 60);
        t.k = seed % 3 ? random_integer(t.n / 2, t.n) : t.n;
        run_trial(f, t);
    }
}

static void each_end_of_each_kind_of_spectrum_is_found(fixture *f)
{
    for (int seed = 0; seed < seeds(50); seed++) run_trial(f, draw_trial(seed, 20, 100));
}

static void matrices_far_larger_than_the_basis_give_their_ends(fixture *f)
{
    for (int seed = 0; seed < seeds(3); seed++) run_trial(f, draw_trial(seed, 200, 300));
}

static void values_of_smallest_magnitude_are_found(fixture *f)
{
    for (int seed = 0; seed < seeds(10); seed++) {
        eigen_trial t = draw_trial(seed, 5, 80);
        t.options.which = RITZ_SMALLEST_MAGNITUDE;
        run_trial(f, t);
    }
}

static void interior_values_of_a_hermitian_matrix_survive_restarts(fixture *f)
{
    for (int seed = 0; seed < seeds(2); seed++) {
        const ritz_eigsolve_options options = {.which = RITZ_SMALLEST_MAGNITUDE, .seed = (uint64_t)seed};
        run_trial(f, (eigen_trial){.hermitian = true, .kind = SPREAD, .n = 130, .k = 3, .options = options});
    }
}

static void a_small_basis_restarts_to_the_same_values(fixture *f)
{
    int64_t restarts = 0;
    for (int seed = 0; seed < seeds(20); seed++) {
        eigen_trial t = draw_trial(seed, 50, 80);
        t.options.basis_size = 2 * t.k + (t.hermitian ? 8 : 16);
        restarts += run_trial(f, t).restarts;
    }
    EXPECT(restarts > 0);
}

static void far_from_normal_matrices_give_their_ends(fixture *f)
{
    for (int seed = 0; seed < seeds(10); seed++) {
        eigen_trial t = draw_trial(2 * seed + 1, 20, 80);
        t.condition = pow(f->eps, -0.25); /* 54 in single precision, 8192 in double */
        run_trial(f, t);
    }
}

static void a_start_vector_leads_to_the_same_values(fixture *f)
{
    for (int seed = 0; seed < seeds(10); seed++) {
        eigen_trial t = draw_trial(seed, 2, 90);
        t.random_start = true;
        run_trial(f, t);
    }
}

static void loose_and_tight_tolerances_are_met(fixture *f)
{
    for (int seed = 0; seed < seeds(20); seed++) {
        eigen_trial t = draw_trial(seed, 50, 100);
        t.options.rtol = seed % 4 < 2 ? 1e-3 : f->eps / 100;
        run_trial(f, t);
    }
}

/* Close 2 x 2 blocks of a real Schur form, each far from normal, are the hardest to take eigenvectors from. */
static void close_conjugate_pairs_converge_to_working_precision(fixture *f)
{
    for (int seed = 0; seed < seeds(40); seed++) {
        eigen_trial t = draw_trial(2 * seed + 1, 20, 60);
        t.kind = seed % 2 ? CLUSTERED : REPEATED;
        t.condition = seed % 4 < 2 ? 3 : pow(f->eps, -0.25);
        t.options.rtol = f->eps;
        run_trial(f, t);
    }
}

/* Three copies of one block. Their eigenvalues are equal to the bit, so rounding does little to tell them apart. */
static void repeated_values_of_a_general_matrix_have_independent_vectors(fixture *f)
{
    for (int seed = 0; seed < seeds(4); seed++) {
        label("seed %d", seed);
        const eigen_trial t = {.kind = SPREAD, .n = 30, .condition = 3};
        const matrix part = random_problem(f->type, t), a = filled(f->type, 3 * t.n, 3 * t.n, 0);
        for (int64_t i = 0; i < a.rows; i += t.n) paste(part, a, i, i);
        const eigenproblem p = sparse_problem(f, to_sparse(a));
        const ritz_eigsolve_options options = {.which = RITZ_LARGEST_MAGNITUDE, .seed = (uint64_t)seed};
        expect_wanted_pairs(p, find_pairs(f, p.A, 6, options), options, t.condition);
    }
}

int main(void)
{
    const test tests[] = {
        TEST(tiny_matrices_give_any_number_of_pairs, ALL_TYPES),
        TEST(most_or_all_of_a_spectrum_is_found, ALL_TYPES),
        TEST(each_end_of_each_kind_of_spectrum_is_found, ALL_TYPES),
        TEST(matrices_far_larger_than_the_basis_give_their_ends, ALL_TYPES),
        TEST(values_of_smallest_magnitude_are_found, ALL_TYPES),
        TEST(interior_values_of_a_hermitian_matrix_survive_restarts, ALL_TYPES),
        TEST(a_small_basis_restarts_to_the_same_values, ALL_TYPES),
        TEST(far_from_normal_matrices_give_their_ends, ALL_TYPES),
        TEST(a_start_vector_leads_to_the_same_values, ALL_TYPES),
        TEST(loose_and_tight_tolerances_are_met, ALL_TYPES),
        TEST(close_conjugate_pairs_converge_to_working_precision, REAL_TYPES),
        TEST(repeated_values_of_a_general_matrix_have_independent_vectors, ALL_TYPES),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

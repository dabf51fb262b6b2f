/* Small problems on which Krylov solvers are known to go wrong. Each must come out right from every seed. */
#include "support/answers.h"
#include "support/models.h"

enum { SEEDS = 10 };

typedef struct eigen_case {
    eigenproblem problem;
    ritz_which which;
    int64_t k;
    const double *values;
    ritz_block start;
    double unit; /* of the values. Default: 1 */
    int seeds;   /* Default: SEEDS */
} eigen_case;

/* The values are given to twelve decimals, and must match to nine where the type allows. */
static void expect_case(fixture *f, eigen_case c)
{
    const double unit = c.unit > 0 ? c.unit : 1, tolerance = fmax(1e-9 * unit, 64 * f->eps * c.problem.norm);
    for (int seed = 0; seed < seeds(c.seeds ? c.seeds : SEEDS); seed++) {
        label("n = %" PRId64 ", k = %" PRId64 ", unit %g, seed %d", c.problem.a.rows, c.k, unit, seed);
        const size_t mark = ownership_mark();
        const ritz_eigsolve_options options = {.which = c.which, .start = c.start, .seed = (uint64_t)seed};
        const eigenpairs e = find_pairs(f, c.problem.A, c.k, options);
        expect_converged_pairs(c.problem, e);
        for (int64_t j = 0; j < c.k; j++) EXPECT_AT_MOST(cabs(AT(e.values, j, 0) - unit * c.values[j]), tolerance);
        release_since(mark);
    }
}

static matrix unit_vector(ritz_type type, int64_t n, int64_t i)
{
    return columns_of(identity(type, n), i, 1);
}

/* The cases ask for 1e-10, which is out of reach in single precision. */
static ritz_linsolve_options linear_options(const fixture *f)
{
    return (ritz_linsolve_options){.rtol = fmax(1e-10, 1000 * f->eps), .max_iterations = 200};
}

static void s1_repeated_values_come_with_their_multiplicity(fixture *f)
{
    const double values[] = {0, 0.010956209263, 0.010956209263, 0.043704798532, 0.043704798532};
    expect_case(f, (eigen_case){sparse_problem(f, ring(f->type, 60, 2, 1)), RITZ_SMALLEST, 5, .values = values});
}

static void s2a_a_start_in_the_wrong_sector_still_finds_the_ground_state(fixture *f)
{
    expect_case(f, (eigen_case){sparse_problem(f, heisenberg_ring(f->type, 8)), RITZ_SMALLEST, 1,
                                (const double[]){-3.651093408937}, .start = upload(f, unit_vector(f->type, 256, 0))});
}

static void s2b_a_start_in_the_null_space_still_finds_the_largest_value(fixture *f)
{
    expect_case(f, (eigen_case){sparse_problem(f, ring(f->type, 60, 2, 1)), RITZ_LARGEST, 1, (const double[]){4},
                                .start = upload(f, filled(f->type, 60, 1, 1))});
}

static void s3_the_zero_operator_has_orthonormal_vectors(fixture *f)
{
    const double values[] = {0, 0};
    expect_case(f, (eigen_case){sparse_problem(f, no_entries(f->type, 40, 40)), RITZ_SMALLEST, 2, .values = values});
    expect_case(f, (eigen_case){dense_problem(f, filled(f->type, 40, 40, 0)), RITZ_SMALLEST, 2, .values = values});
}

static void s4_a_multiple_of_the_identity_gives_k_vectors_every_time(fixture *f)
{
    expect_case(f, (eigen_case){sparse_problem(f, multiple_of_identity(f->type, 120, 2.5)), RITZ_LARGEST, 4,
                                (const double[]){2.5, 2.5, 2.5, 2.5}, .seeds = 200});
}

static void s5_the_whole_spectrum_can_be_asked_for(fixture *f)
{
    double values[12];
    for (int64_t m = 1; m <= 12; m++) values[m - 1] = chain_eigenvalue(12, m);
    const eigenproblem p = sparse_problem(f, chain(f->type, 12));
    expect_case(f, (eigen_case){p, RITZ_SMALLEST, 11, .values = values});
    expect_case(f, (eigen_case){p, RITZ_SMALLEST, 12, .values = values});
    expect_case(
        f, (eigen_case){dense_problem(f, filled(f->type, 1, 1, 7)), RITZ_SMALLEST, 1, .values = (const double[]){7}});
}

static void s6_units_do_not_matter(fixture *f)
{
    static const double units[] = {1e-30, 1e-15, 1, 1e15, 1e30};
    const double values[] = {3.999032564584, 3.996131194267, 3.991298695938};
    for (int64_t i = 0; i < COUNT(units); i++) {
        const matrix a = converted(f->type, scaled(units[i], to_dense(chain(f->type, 100))));
        expect_case(
            f, (eigen_case){sparse_problem(f, to_sparse(a)), RITZ_LARGEST, 3, values, .unit = units[i], .seeds = 3});
    }
}

static void s7_a_krylov_space_that_closes_after_two_steps_is_left(fixture *f)
{
    const int64_t n = 150;
    const matrix u = filled(RITZ_F64, n, 1, 0), d = identity(RITZ_F64, n);
    for (int64_t i = 0; i < n; i++) {
        AT(u, i, 0) = (double)(i + 1);
        AT(d, i, i) = i < 90 ? 3 : -1;
    }
    const matrix q = combination(1, identity(RITZ_F64, n), -2 / pow(norm(u), 2), product(u, adjoint(u)));
    const matrix a = hermitian_part(converted(f->type, product(q, product(d, q))));
    const double values[] = {3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3};
    expect_case(f, (eigen_case){dense_problem(f, a), RITZ_LARGEST, 12, .values = values});
}

static void s8_pairs_of_a_complex_ring_are_orthogonal(fixture *f)
{
    const eigenproblem p = sparse_problem(f, ring(f->type, 48, 0, cexp(I * M_PI / 48)));
    const double values[] = {-1.995717846477, -1.995717846477, -1.961570560806, -1.961570560806};
    expect_case(f, (eigen_case){p, RITZ_SMALLEST, 4, .values = values});
}

static void s10_nan_from_the_operator_is_named_promptly(fixture *f)
{
    static const char *const solvers[] = {"Lanczos", "Krylov-Schur", "CG"};
    for (int i = 0; i < COUNT(solvers); i++) {
        label("%s", solvers[i]);
        probe p = {.inner = csr_operator(f, chain(f->type, 80)), .first_nan_call = 6};
        ritz_operator *A = probe_operator(f, &p);
        EXPECT_OK(ritz_operator_set_hermitian(A, i != 1));
        const ritz_report report = i < 2 ? find_pairs(f, A, 2, (ritz_eigsolve_options){0}).report
                                         : solve(f, ritz_cg, A, filled(f->type, 80, 1, 1), linear_options(f)).report;
        EXPECT_STATUS(report.status, RITZ_NOT_FINITE);
        EXPECT_AT_MOST(p.calls, 60);
        EXPECT(!p.saw_non_finite);
    }
}

static void s11a_a_zero_right_hand_side_gives_zero_from_any_guess(fixture *f)
{
    const sparse a = chain(f->type, 30);
    const matrix zero = filled(f->type, 30, 1, 0), ones = filled(f->type, 30, 1, 1);
    const solution s = solve_from(f, ritz_cg, csr_operator(f, a), zero, ones, linear_options(f));
    expect_solved(a, s);
    EXPECT_CLOSE(s.x, zero, 1e-12);
}

static void s11b_an_exact_first_step_divides_nothing_by_zero(fixture *f)
{
    const sparse a = multiple_of_identity(f->type, 30, 4);
    const solution s = solve(f, ritz_cg, csr_operator(f, a), unit_vector(f->type, 30, 2), linear_options(f));
    expect_solved(a, s);
    EXPECT_CLOSE(s.x, scaled(0.25, s.b), f->eps);
}

static void s12_a_system_without_a_solution_reports_its_true_residual(fixture *f)
{
    const sparse a = ring(f->type, 25, 2, 1);
    const solution s = solve(f, ritz_cg, csr_operator(f, a), unit_vector(f->type, 25, 0), linear_options(f));
    EXPECT(s.report.status != RITZ_OK);
    expect_honest_solution(a, s);
    EXPECT_AT_MOST(0.2 * (1 - 16 * f->eps), s.report.residual);
}

int main(void)
{
    const test tests[] = {
        TEST(s1_repeated_values_come_with_their_multiplicity, ALL_TYPES),
        TEST(s2a_a_start_in_the_wrong_sector_still_finds_the_ground_state, ALL_TYPES),
        TEST(s2b_a_start_in_the_null_space_still_finds_the_largest_value, ALL_TYPES),
        TEST(s3_the_zero_operator_has_orthonormal_vectors, ALL_TYPES),
        TEST(s4_a_multiple_of_the_identity_gives_k_vectors_every_time, ALL_TYPES),
        TEST(s5_the_whole_spectrum_can_be_asked_for, ALL_TYPES),
        TEST(s6_units_do_not_matter, ALL_TYPES),
        TEST(s7_a_krylov_space_that_closes_after_two_steps_is_left, ALL_TYPES),
        TEST(s8_pairs_of_a_complex_ring_are_orthogonal, COMPLEX_TYPES),
        TEST(s10_nan_from_the_operator_is_named_promptly, ALL_TYPES),
        TEST(s11a_a_zero_right_hand_side_gives_zero_from_any_guess, ALL_TYPES),
        TEST(s11b_an_exact_first_step_divides_nothing_by_zero, ALL_TYPES),
        TEST(s12_a_system_without_a_solution_reports_its_true_residual, ALL_TYPES),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

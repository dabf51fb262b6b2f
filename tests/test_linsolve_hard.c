/* Linear systems that try a method: the hard small cases, what is particular to each method, and random spectra. */
#include "support/systems.h"

#include <string.h>

static double tight(const fixture *f)
{
    return ritz_type_real(f->type) == RITZ_F64 ? 1e-10 : 1e-4;
}

static void nan_from_the_sixth_call_on_is_named_soon(fixture *f)
{
    for (const solver_kind *k = kinds; k < kinds + KINDS; k++) {
        label("%s", k->name);
        probe broken = {.inner = csr_operator(f, chain(f->type, 80)), .first_nan_call = 6};
        const solution s = solve(f, k->solve, probe_operator(f, &broken), filled(f->type, 80, 1, 1), k->options);
        EXPECT_STATUS(s.report.status, RITZ_NOT_FINITE);
        EXPECT_AT_MOST(broken.calls, 60);
    }
}

static void trivial_systems_divide_nothing_by_zero(fixture *f)
{
    for (const solver_kind *k = kinds; k < kinds + KINDS; k++) {
        for (int variant = 0; variant < 4; variant++) {
            label("%s, variant %d", k->name, variant);
            const sparse t = chain(f->type, 30), four = multiple_of_identity(f->type, 30, 4);
            ritz_linsolve_options options = k->options;
            options.rtol = tight(f);
            if (variant & 1) options.preconditioner = jacobi_of(csr_operator(f, four));
            options.mixed_precision = (variant & 2) && k != &kinds[LSMR];
            const matrix zero = filled(f->type, 30, 1, 0), e = unit_vector(f->type, 30, 2);
            const solution of_zero =
                solve_from(f, k->solve, csr_operator(f, t), zero, filled(f->type, 30, 1, 1), options);
            expect_solved(t, of_zero);
            EXPECT_CLOSE(of_zero.x, zero, 0);
            const solution of_unit = solve(f, k->solve, csr_operator(f, four), e, options);
            expect_solved(four, of_unit);
            EXPECT_CLOSE(of_unit.x, scaled(0.25, e), tight(f));
        }
    }
}

/* No x has a residual under 1 / sqrt(n), and the methods that minimise it should find one that is close. */
static void a_singular_system_without_a_solution_is_not_converged(fixture *f)
{
    const int64_t sizes[] = {25, 4, 61, 100};
    for (int64_t i = 0; i < COUNT(sizes); i++) {
        const int64_t n = sizes[i];
        const sparse a = ring(f->type, n, 2, 1);
        for (const solver_kind *k = kinds; k < kinds + LSMR; k++) {
            label("%s, n = %" PRId64, k->name, n);
            const ritz_linsolve_options options = {.rtol = tight(f), .max_iterations = 8 * n, .restart = n};
            const solution s = solve(f, k->solve, csr_operator(f, a), unit_vector(f->type, n, 0), options);
            EXPECT(s.report.status != RITZ_OK);
            expect_honest_solution(a, s);
            if (k != &kinds[CG]) EXPECT_AT_MOST(s.report.residual, 1);
            if (k == &kinds[CG] || k == &kinds[BICGSTAB]) continue;
            EXPECT_STATUS(s.report.status, RITZ_STAGNATED);
            EXPECT_AT_MOST(fabs(s.report.residual * sqrt((double)n) - 1), 0.01);
        }
    }
}

/* Here the null vector emerges slowly, and no single pivot is small. */
static void a_large_singular_system_ends_near_its_least_residual(fixture *f)
{
    const sparse a = grid(ritz_type_real(f->type), 16, 0);
    sparse floating = no_entries(a.type, a.rows, a.cols);
    for (const entry *e = a.entries; e < a.entries + a.count; e++) {
        if (e->row == e->col) continue;
        add_entry(&floating, e->row, e->col, -1);
        add_entry(&floating, e->row, e->row, 1);
    }
    const matrix b =
        converted(f->type, combination(1, random_matrix(f->type, a.rows, 1), 1, filled(f->type, a.rows, 1, 0.25)));
    const double least = cabs(AT(product(filled(f->type, 1, a.rows, 1.0 / 16), b), 0, 0)) / norm(b);
    for (int variant = 0; variant < 3; variant++) {
        label("variant %d", variant);
        const ritz_linsolve_options options = {.restart = variant == 2 ? a.rows : 0};
        const solution s = solve(f, variant ? ritz_gmres : ritz_minres, csr_operator(f, floating), b, options);
        EXPECT_STATUS(s.report.status, RITZ_STAGNATED);
        expect_honest_solution(floating, s);
        EXPECT_AT_MOST(s.report.residual, 1.01 * least);
        EXPECT_AT_MOST(s.report.iterations, 3 * a.rows);
    }
}

static void a_huge_solution_is_found_to_the_tolerance_of_b(fixture *f)
{
    sparse a = no_entries(f->type, 200, 200);
    add_entry(&a, 0, 0, 1e-7);
    for (int j = 0; j < 100; j++) add_entry(&a, 1 + j, 1 + j, 1 + j / 100.0);
    for (int j = 0; j < 99; j++) add_entry(&a, 101 + j, 101 + j, -1 - j / 100.0);
    for (const solver_kind *k = &kinds[MINRES]; k <= &kinds[GMRES]; k++) {
        label("%s", k->name);
        const ritz_linsolve_options options = {.rtol = 1e-6, .restart = 200};
        const solution s = solve(f, k->solve, csr_operator(f, a), filled(f->type, 200, 1, 1), options);
        expect_solved(a, s);
        EXPECT_AT_MOST(cabs(AT(s.x, 0, 0) / 1e7 - 1), 2e-5);
    }
}

static void a_skew_matrix_is_solved_or_its_breakdown_named(fixture *f)
{
    sparse a = no_entries(f->type, 20, 20);
    const matrix expected = filled(f->type, 20, 1, 0), b = unit_vector(f->type, 20, 0);
    for (int i = 0; i < 19; i++) {
        add_entry(&a, i, i + 1, 1);
        add_entry(&a, i + 1, i, -1);
        AT(expected, i + 1, 0) = i % 2 == 0;
    }
    const ritz_linsolve_options options = {.rtol = tight(f), .restart = 20};
    const solution s = solve(f, ritz_gmres, csr_operator(f, a), b, options);
    expect_solved(a, s);
    EXPECT_CLOSE(s.x, expected, 10 * tight(f));
    const solution t = solve(f, ritz_bicgstab, csr_operator(f, a), b, options);
    expect_honest_solution(a, t);
    if (ritz_type_real(f->type) == RITZ_F32 && t.report.status != RITZ_OK) return; /* it may also wander */
    if (t.report.status != RITZ_BREAKDOWN) EXPECT_CLOSE(t.x, expected, 10 * tight(f));
}

static void the_zero_operator_ends_at_once(fixture *f)
{
    const sparse a = no_entries(f->type, 30, 30);
    const ritz_status endings[KINDS] = {RITZ_INDEFINITE, RITZ_STAGNATED, RITZ_BREAKDOWN,
                                        RITZ_STAGNATED,  RITZ_STAGNATED, RITZ_OK};
    for (int i = 0; i < KINDS; i++) {
        label("%s", kinds[i].name);
        const solution s =
            solve(f, kinds[i].solve, csr_operator(f, a), random_matrix(f->type, 30, 2), kinds[i].options);
        EXPECT_STATUS(s.report.status, endings[i]);
        EXPECT(norm(s.x) == 0 && s.report.residual == 1 && s.report.iterations == 0);
    }
}

static void minres_solves_indefinite_systems_but_names_an_indefinite_preconditioner(fixture *f)
{
    const sparse a = grid(f->type, 8, -3.05);
    ritz_operator *A = csr_operator(f, a);
    const matrix b = random_matrix(f->type, a.rows, 2);
    ritz_linsolve_options options = {.preconditioner = csr_operator(f, grid(f->type, 8, 9)), .max_iterations = 3000};
    expect_solved(a, solve(f, ritz_minres, A, b, options));

    const sparse bad[] = {a, multiple_of_identity(f->type, a.rows, -1), no_entries(f->type, a.rows, a.rows)};
    for (int64_t i = 0; i < COUNT(bad); i++) {
        label("preconditioner %" PRId64, i);
        options.preconditioner = csr_operator(f, bad[i]);
        const solution s = solve(f, ritz_minres, A, b, options);
        EXPECT_STATUS(s.report.status, RITZ_INDEFINITE);
        EXPECT(strstr(ritz_message(f->ctx), "found the preconditioner not positive definite"));
        expect_honest_solution(a, s);
    }
}

/* On the cyclic shift, GMRES gains nothing until its last step. */
static void gmres_stagnates_if_its_cycle_is_too_short(fixture *f)
{
    sparse a = no_entries(f->type, 40, 40);
    for (int i = 0; i < 40; i++) add_entry(&a, (i + 1) % 40, i, 1);
    const matrix b = unit_vector(f->type, 40, 0);
    const solution cut = solve(f, ritz_gmres, csr_operator(f, a), b, (ritz_linsolve_options){0});
    EXPECT_STATUS(cut.report.status, RITZ_STAGNATED);
    EXPECT_EQUAL(cut.report.iterations, 30);
    const solution full = solve(f, ritz_gmres, csr_operator(f, a), b, (ritz_linsolve_options){.restart = INT64_MAX});
    expect_solved(a, full);
    EXPECT_EQUAL(full.report.iterations, 40);
}

/* Both minimise the same residual, and MINRES has no basis to lose the orthogonality of. */
static void gmres_loses_no_steps_to_a_single_pass_of_gram_schmidt(fixture *f)
{
    const double shifts[] = {0, 0.5, 2, 20};
    for (int64_t i = 0; i < COUNT(shifts); i++) {
        label("shift %g", shifts[i]);
        const sparse a = grid(f->type, 20, shifts[i]);
        const ritz_linsolve_options options = {.rtol = 500 * f->eps, .restart = 400};
        const solution s = solve(f, ritz_gmres, csr_operator(f, a), random_matrix(f->type, a.rows, 1), options);
        expect_solved(a, s);
        EXPECT_AT_MOST(s.report.iterations,
                       solve(f, ritz_minres, csr_operator(f, a), s.b, options).report.iterations + 2);
    }
}

static int solve_roughly(void *user, ritz_block in, ritz_block out, const ritz_apply_info *info)
{
    (void)info;
    return ritz_gmres(user, in, out, &(ritz_linsolve_options){.max_iterations = 5, .fixed_budget = true}, NULL);
}

static void flexible_gmres_takes_an_inner_solve_as_its_preconditioner(fixture *f)
{
    const sparse a = grid_for(&kinds[GMRES], f->type, 14, 0);
    ritz_operator *A = csr_operator(f, a), *M;
    const ritz_callback inner = {.apply = solve_roughly, .user = A, .type = f->type, .rows = a.rows};
    own_operator(ritz_operator_callback(f->ctx, &inner, &M), &M);
    const solution plain = solve(f, ritz_gmres, A, random_matrix(f->type, a.rows, 3), (ritz_linsolve_options){0});
    const solution s = solve(f, ritz_gmres, A, plain.b, (ritz_linsolve_options){.preconditioner = M, .flexible = true});
    expect_solved(a, s);
    EXPECT_EQUAL(s.report.restarts, 0);
    EXPECT_AT_MOST(3 * s.report.iterations, plain.report.iterations);
}

typedef enum spectrum { SPREAD, CLUSTERED, REPEATED, INDEFINITE, GRADED, SINGULAR, SPECTRA } spectrum;

static double eigenvalue_of(spectrum kind, int64_t i, double eps)
{
    switch (kind) {
    case SPREAD: return 6 + 5 * random_real();
    case CLUSTERED: return (double)(1 + 4 * (i % 3)) + 1e-5 * random_real();
    case REPEATED: return (double)(1 + i % 2);
    case INDEFINITE: return (i % 2 ? -1 : 1) * (2 + random_real());
    case GRADED: return pow(eps, 0.4 + 0.4 * random_real());
    default: return i % 5 ? 2 + random_real() : 0;
    }
}

static void random_systems_are_solved_or_say_why_not(fixture *f)
{
    for (int seed = 0; seed < seeds(10) * SPECTRA; seed++) {
        reseed(seed);
        const spectrum shape = (spectrum)(seed % SPECTRA);
        const int64_t n = seed < 2 * SPECTRA ? 1 + seed / SPECTRA : random_integer(3, 36);
        const double unit = pow(10, 8 * random_real());
        const matrix d = filled(f->type, n, n, 0);
        for (int64_t i = 0; i < n; i++) AT(d, i, i) = rounded(f->type, unit * eigenvalue_of(shape, i, f->eps));
        const matrix hermitian = hermitian_part(similar_to(d, 1)), general = similar_to(d, 4);
        const matrix b = random_matrix(f->type, n, 1 + seed % 5);
        for (const solver_kind *k = &kinds[MINRES]; k <= &kinds[GMRES]; k++) {
            label("%s, seed %d", k->name, seed);
            const matrix a = k->needs_hermitian ? hermitian : converted(f->type, general);
            const ritz_linsolve_options options = {.restart = n, .mixed_precision = seed / SPECTRA % 3 == 2};
            const solution s = solve(f, k->solve, dense_operator(f, a), b, options);
            expect_honest_solution(to_sparse(a), s);
            EXPECT_AT_MOST(s.report.residual, 1);
            if (shape < GRADED) EXPECT_OK(s.report.status);
        }
    }
}

int main(void)
{
    const test tests[] = {
        TEST(nan_from_the_sixth_call_on_is_named_soon, ALL_TYPES),
        TEST(trivial_systems_divide_nothing_by_zero, ALL_TYPES),
        TEST(a_singular_system_without_a_solution_is_not_converged, ALL_TYPES),
        TEST(a_large_singular_system_ends_near_its_least_residual, ALL_TYPES),
        TEST(a_huge_solution_is_found_to_the_tolerance_of_b, DOUBLE_TYPES),
        TEST(a_skew_matrix_is_solved_or_its_breakdown_named, ALL_TYPES),
        TEST(the_zero_operator_ends_at_once, ALL_TYPES),
        TEST(minres_solves_indefinite_systems_but_names_an_indefinite_preconditioner, ALL_TYPES),
        TEST(gmres_stagnates_if_its_cycle_is_too_short, ALL_TYPES),
        TEST(gmres_loses_no_steps_to_a_single_pass_of_gram_schmidt, ALL_TYPES),
        TEST(flexible_gmres_takes_an_inner_solve_as_its_preconditioner, ALL_TYPES),
        TEST(random_systems_are_solved_or_say_why_not, ALL_TYPES),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

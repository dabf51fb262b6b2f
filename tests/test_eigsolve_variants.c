/* ritz_eigsolve near a target, with a mass matrix, by blocks and by polynomials; its Schur forms and left vectors. */
#include "support/models.h"
#include "support/spectra.h"

static eigen_trial hermitian_trial(int seed, int64_t min_n, int64_t max_n)
{
    eigen_trial t = draw_trial(seed, min_n, max_n);
    t.hermitian = true;
    t.options.which = seed % 2 ? RITZ_LARGEST : RITZ_SMALLEST;
    return t;
}

static void values_near_a_target_are_found(fixture *f)
{
    for (int seed = 0; seed < seeds(40); seed++) {
        eigen_trial t = draw_trial(seed, 1, 120);
        const double unit = t.kind == GRADED ? 1e9 : 1;
        const bool off_axis = !t.hermitian && seed % 4 == 1;
        t.options.which = RITZ_NEAREST;
        t.options.target =
            (ritz_complex){seed % 3 ? 0.8 * unit * random_real() : 0, off_axis ? unit * random_real() : 0};
        run_trial(f, t);
    }
}

static void a_target_on_an_eigenvalue_is_harmless(fixture *f)
{
    const eigenproblem p = sparse_problem(f, ring(f->type, 60, 2, 1));
    for (int target = 0; target <= 4; target++) {
        label("target %d", target);
        const ritz_eigsolve_options o = {.which = RITZ_NEAREST, .target = {target, 0}};
        expect_wanted_pairs(p, find_pairs(f, p.A, 6, o), o, 1);
    }
}

/* Huge diagonal entries pin the ends of two equal chains, which leaves each value of the rest twice. */
static void penalties_do_not_blur_the_values_near_zero(fixture *f)
{
    const int64_t n = 40;
    const sparse one = chain(f->type, n + 2);
    sparse a = no_entries(f->type, 2 * one.rows, 2 * one.rows);
    for (int64_t first = 0; first < a.rows; first += one.rows) {
        for (const entry *e = one.entries; e < one.entries + one.count; e++)
            add_entry(&a, first + e->row, first + e->col, e->value);
        add_entry(&a, first, first, 1e30);
        add_entry(&a, first + n + 1, first + n + 1, 1e30);
    }
    const eigenpairs e = find_pairs(f, csr_operator(f, a), 6, (ritz_eigsolve_options){.which = RITZ_NEAREST});
    EXPECT_OK(e.report.status);
    for (int64_t j = 0; j < 6; j++)
        EXPECT_AT_MOST(cabs(AT(e.values, j, 0) - chain_eigenvalue(n, 1 + j / 2)), 100 * f->eps);
}

static void a_target_far_outside_the_spectrum_gives_its_end(fixture *f)
{
    const eigenproblem p = sparse_problem(f, chain(f->type, 60));
    const eigenpairs e = find_pairs(f, p.A, 3, (ritz_eigsolve_options){.which = RITZ_NEAREST, .target = {1e9, 0}});
    expect_wanted_pairs(p, e, (ritz_eigsolve_options){.which = RITZ_LARGEST}, 1);
}

static void a_callback_is_inverted_by_an_inner_solve(fixture *f)
{
    const sparse matrices[] = {grid(f->type, 7, 0), drifting_chain(f->type, 25)};
    for (int64_t i = 0; i < COUNT(matrices); i++) {
        label("matrix %" PRId64, i);
        const eigenproblem p = sparse_problem(f, matrices[i]);
        const ritz_eigsolve_options o = {.which = RITZ_NEAREST, .target = {2.07, 0}};
        expect_wanted_pairs(p, find_pairs(f, probe_operator(f, &(probe){.inner = p.A}), 3, o), o, 10);
    }
}

static void the_callers_inverse_is_used(fixture *f)
{
    const eigenproblem p = sparse_problem(f, chain(f->type, 100));
    probe watched = {0};
    own_operator(ritz_operator_inverse(shift_of(p.A, -1.5), &watched.inner), &watched.inner);
    const ritz_eigsolve_options o = {.which = RITZ_NEAREST, .target = {1.5, 0}, .inverse = probe_operator(f, &watched)};
    const eigenpairs e = find_pairs(f, p.A, 4, o);
    expect_wanted_pairs(p, e, o, 1);
    EXPECT_AT_MOST(e.report.iterations, watched.calls);
}

static void an_inner_solve_that_fails_says_so(fixture *f)
{
    const ritz_eigsolve_options o = {
        .which = RITZ_NEAREST, .target = {1.5, 0}, .inner = &(ritz_linsolve_options){.max_iterations = 2}};
    const eigenpairs e = find_pairs(f, csr_operator(f, chain(f->type, 100)), 2, o);
    EXPECT_STATUS(e.report.status, RITZ_ITERATION_LIMIT);
    EXPECT_EQUAL(e.count, 0);
}

/* With B = W'W and A = W'DW, the pair has the eigenvalues of D. */
static void run_generalised_trial(fixture *f, eigen_trial t, bool hide_entries)
{
    const matrix d = random_problem(RITZ_C128, t), stretch = filled(f->type, t.n, t.n, 0);
    const matrix plain = ritz_type_is_complex(f->type) ? d : hermitian_part(converted(RITZ_F64, d));
    for (int64_t i = 0; i < t.n; i++) AT(stretch, i, i) = 30 * pow(3, random_real());
    const matrix w = product(stretch, random_orthonormal(f->type, t.n, t.n));
    const matrix a = hermitian_part(converted(f->type, product(adjoint(w), product(plain, w))));
    const matrix b = hermitian_part(converted(f->type, product(adjoint(w), w)));
    probe mass = {.inner = dense_operator(f, b)};
    t.options.mass = hide_entries ? probe_operator(f, &mass) : mass.inner;

    const eigenpairs e = find_pairs(f, dense_operator(f, a), t.k, t.options);
    EXPECT_OK(e.report.status);
    EXPECT_EQUAL(e.count, t.k);
    const double norm_a = singular_values(a)[0], norm_b = singular_values(b)[0];
    double loosest = 0;
    for (int64_t j = 0; j < t.k; j++) {
        const matrix x = columns_of(e.vectors, j, 1);
        const number value = AT(e.values, j, 0);
        const double size = cabs(value) * norm_b, goal = fmax(e.rtol * size, 64 * f->eps * (norm_a + size));
        const double residual = norm(combination(1, product(a, x), -value, product(b, x))) / norm(x);
        EXPECT_AT_MOST(fabs(residual - e.residuals[j]), 8 * f->eps * (norm_a + size));
        EXPECT_AT_MOST(e.residuals[j], goal);
        loosest = fmax(loosest, goal);
    }
    EXPECT_CLOSE(product(adjoint(e.vectors), product(b, e.vectors)), identity(f->type, t.k), 1000 * f->eps);
    expect_wanted_values(e.values, eigenvalues(plain), t.n, t.options, 2 * sqrt((double)t.k) * loosest / 100);
}

static void generalised_problems_are_solved(fixture *f)
{
    static const ritz_which ends[] = {
        RITZ_SMALLEST, RITZ_LARGEST, RITZ_LARGEST_MAGNITUDE, RITZ_SMALLEST_MAGNITUDE, RITZ_NEAREST,
        RITZ_SMALLEST, RITZ_NEAREST};
    for (int seed = 0; seed < seeds(28); seed++) {
        const size_t mark = ownership_mark();
        eigen_trial t = hermitian_trial(seed, 1, 70);
        t.options.which = ends[seed % COUNT(ends)];
        t.options.target.re = t.options.which == RITZ_NEAREST ? random_real() : 0;
        label("family %d, n = %" PRId64 ", k = %" PRId64 ", which %d, seed %d", t.kind, t.n, t.k, t.options.which,
              seed);
        run_generalised_trial(f, t, seed % 14 == 1);
        release_since(mark);
    }
}

static void block_lanczos_finds_the_same_values(fixture *f)
{
    for (int seed = 0; seed < seeds(30); seed++) {
        eigen_trial t = hermitian_trial(seed, 1, 220);
        if (seed % 7 == 3) t.options.which = RITZ_LARGEST_MAGNITUDE;
        t.options.block_size = 2 + seed % 4;
        t.random_start = seed % 6 == 0;
        run_trial(f, t);
    }
}

static void block_lanczos_survives_a_space_that_closes(fixture *f)
{
    const double scales[] = {0, 1e-30, 2.5, 1e30};
    for (int64_t i = 0; i < COUNT(scales); i++) {
        label("scale %g", scales[i]);
        const eigenproblem p = sparse_problem(f, multiple_of_identity(f->type, 200, scales[i]));
        const ritz_eigsolve_options o = {.block_size = 3};
        expect_wanted_pairs(p, find_pairs(f, p.A, 7, o), o, 1);
    }
}

static void block_lanczos_applies_whole_blocks(fixture *f)
{
    const eigenproblem p = sparse_problem(f, heisenberg_ring(f->type, 8));
    probe watched = {.inner = p.A};
    const ritz_eigsolve_options o = {.block_size = 4};
    expect_wanted_pairs(p, find_pairs(f, probe_operator(f, &watched), 4, o), o, 1);
    EXPECT_AT_MOST(2.5 * (double)watched.calls, watched.columns);
}

static void a_chebyshev_polynomial_finds_the_same_values(fixture *f)
{
    for (int seed = 0; seed < seeds(30); seed++) {
        eigen_trial t = hermitian_trial(seed, 1, 150);
        t.options.chebyshev_degree = seed % 8 == 7 ? 250 : 3 + 5 * (seed % 8);
        t.options.block_size = seed % 9 == 0 ? 3 : 0;
        run_trial(f, t);
    }
}

static void a_chebyshev_polynomial_saves_steps(fixture *f)
{
    ritz_operator *A = csr_operator(f, grid(f->type, 50, 0));
    const eigenpairs plain = find_pairs(f, A, 3, (ritz_eigsolve_options){0});
    const eigenpairs filtered = find_pairs(f, A, 3, (ritz_eigsolve_options){.chebyshev_degree = 15});
    EXPECT_OK(filtered.report.status);
    EXPECT_CLOSE(filtered.values, plain.values, 1000 * f->eps);
    EXPECT_AT_MOST(4 * filtered.report.iterations, plain.report.iterations);
}

typedef struct full_answer {
    matrix a, values, right, left, q, r;
    double goal;
} full_answer;

static full_answer solve_in_full(fixture *f, eigen_trial t, bool left)
{
    label("family %d, n = %" PRId64 ", k = %" PRId64 ", which %d, seed %" PRIu64, t.kind, t.n, t.k, t.options.which,
          t.options.seed);
    const eigenproblem p = dense_problem(f, random_problem(f->type, t));
    const ritz_type complex_type = ritz_type_complex(f->type);
    const int64_t most = 2 * t.k;
    const matrix values = filled(RITZ_C128, t.k, 1, NAN), form = filled(RITZ_C128, most, most, NAN);
    ritz_eigenpairs pairs = {(ritz_complex *)values.entries, .vectors = new_block(f, complex_type, t.n, t.k)};
    if (left) {
        pairs.left_vectors = new_block(f, complex_type, t.n, t.k);
    } else {
        pairs.schur_vectors = new_block(f, f->type, t.n, most);
        pairs.schur_form = (ritz_complex *)form.entries;
    }
    EXPECT_OK(ritz_eigsolve(p.A, t.k, &pairs, &t.options, NULL));

    full_answer answer = {p.a, values, download(f, pairs.vectors), .goal = pow(f->eps, 2.0 / 3) * p.norm};
    if (left) answer.left = download(f, pairs.left_vectors);
    if (left) return answer;
    EXPECT(pairs.schur_count >= t.k && pairs.schur_count <= most);
    answer.q = columns_of(download(f, pairs.schur_vectors), 0, pairs.schur_count);
    answer.r = filled(RITZ_C128, pairs.schur_count, pairs.schur_count, 0);
    for (int64_t j = 0; j < answer.r.cols; j++)
        for (int64_t i = 0; i < answer.r.rows; i++) AT(answer.r, i, j) = AT(form, i, j);
    return answer;
}

static eigen_trial trial_with_targets(int seed)
{
    eigen_trial t = draw_trial(seed, 1, 90);
    if (seed % 6 == 1) t.options = (ritz_eigsolve_options){.which = RITZ_NEAREST, .target = {0.3, 0}};
    return t;
}

static void the_partial_schur_form_is_one(fixture *f)
{
    for (int seed = 0; seed < seeds(20); seed++) {
        const size_t mark = ownership_mark();
        const eigen_trial t = trial_with_targets(seed);
        const full_answer s = solve_in_full(f, t, false);
        EXPECT_CLOSE(product(s.a, s.q), product(s.q, s.r), 2 * s.goal);
        EXPECT_CLOSE(product(adjoint(s.q), s.q), identity(f->type, s.q.cols), 100 * f->eps);
        for (int64_t j = 0; j < s.r.cols; j++)
            for (int64_t i = j + (ritz_type_is_complex(f->type) ? 1 : 2); i < s.r.rows; i++) EXPECT(AT(s.r, i, j) == 0);
        expect_wanted_values(s.values, eigenvalues(s.r), s.r.rows, t.options, 10 * s.goal);
        release_since(mark);
    }
}

static void left_vectors_are_dual_to_the_right_ones(fixture *f)
{
    for (int seed = 0; seed < seeds(30); seed++) {
        const size_t mark = ownership_mark();
        const eigen_trial t = trial_with_targets(seed);
        const full_answer s = solve_in_full(f, t, true);
        EXPECT_CLOSE(product(adjoint(s.left), s.right), identity(f->type, t.k), 1e4 * f->eps);
        for (int64_t j = 0; j < t.k; j++) {
            const matrix y = columns_of(s.left, j, 1);
            const matrix r = combination(1, product(adjoint(s.a), y), -conj(AT(s.values, j, 0)), y);
            EXPECT_AT_MOST(norm(r), 10 * s.goal * norm(y) * norm(y));
        }
        release_since(mark);
    }
}

static void options_that_do_not_go_together_are_refused(fixture *f)
{
    ritz_operator *A = csr_operator(f, chain(f->type, 50)), *general = csr_operator(f, drifting_chain(f->type, 50));
    const ritz_eigsolve_options requests[] = {{.target = {1, 0}},
                                              {.which = RITZ_NEAREST, .target = {NAN, 0}},
                                              {.inverse = A},
                                              {.mass = general},
                                              {.mass = shift_of(A, -1)},
                                              {.mass = csr_operator(f, chain(f->type, 49))},
                                              {.mass = A, .block_size = 2},
                                              {.block_size = -1},
                                              {.block_size = 8, .basis_size = 12},
                                              {.which = RITZ_LARGEST_MAGNITUDE, .chebyshev_degree = 9}};
    for (int64_t i = 0; i < COUNT(requests); i++) {
        label("request %" PRId64, i);
        EXPECT_REFUSED(find_pairs(f, A, 2, requests[i]).report.status);
    }
    EXPECT_REFUSED(find_pairs(f, general, 2, (ritz_eigsolve_options){.mass = A}).report.status);
    EXPECT_REFUSED(find_pairs(f, general, 2, (ritz_eigsolve_options){.block_size = 2}).report.status);
}

static void a_bad_callback_ends_every_variant_cleanly(fixture *f)
{
    ritz_operator *A = csr_operator(f, chain(f->type, 200));
    const ritz_eigsolve_options variants[] = {{.block_size = 3},
                                              {.chebyshev_degree = 5},
                                              {.mass = shift_of(A, 3)},
                                              {.which = RITZ_NEAREST, .target = {-1, 0}}};
    for (int64_t i = 0; i < COUNT(variants); i++)
        for (int64_t call = 1; call < 40; call += 6) {
            label("variant %" PRId64 ", call %" PRId64, i, call);
            probe failing = {.inner = A, .first_failed_call = call}, spoilt = {.inner = A, .first_nan_call = call};
            ritz_operator *const operators[] = {probe_operator(f, &failing), probe_operator(f, &spoilt)};
            const size_t in_use = ritz_profile_read(f->ctx).memory_in_use;
            ritz_eigenpairs pairs = {.values = (ritz_complex[2]){{0, 0}}};
            EXPECT_STATUS(ritz_eigsolve(operators[0], 2, &pairs, &variants[i], NULL), RITZ_CALLBACK_FAILED);
            EXPECT_STATUS(ritz_eigsolve(operators[1], 2, &pairs, &variants[i], NULL), RITZ_NOT_FINITE);
            EXPECT_EQUAL(ritz_profile_read(f->ctx).memory_in_use, in_use);
        }
}

int main(void)
{
    const test tests[] = {
        TEST(values_near_a_target_are_found, ALL_TYPES),
        TEST(a_target_on_an_eigenvalue_is_harmless, ALL_TYPES),
        TEST(penalties_do_not_blur_the_values_near_zero, DOUBLE_TYPES),
        TEST(a_target_far_outside_the_spectrum_gives_its_end, ALL_TYPES),
        TEST(a_callback_is_inverted_by_an_inner_solve, ALL_TYPES),
        TEST(the_callers_inverse_is_used, ALL_TYPES),
        TEST(an_inner_solve_that_fails_says_so, ONE_TYPE),
        TEST(generalised_problems_are_solved, ALL_TYPES),
        TEST(block_lanczos_finds_the_same_values, ALL_TYPES),
        TEST(block_lanczos_survives_a_space_that_closes, ALL_TYPES),
        TEST(block_lanczos_applies_whole_blocks, ONE_TYPE),
        TEST(a_chebyshev_polynomial_finds_the_same_values, ALL_TYPES),
        TEST(a_chebyshev_polynomial_saves_steps, DOUBLE_TYPES),
        TEST(the_partial_schur_form_is_one, ALL_TYPES),
        TEST(left_vectors_are_dual_to_the_right_ones, ALL_TYPES),
        TEST(options_that_do_not_go_together_are_refused, ONE_TYPE),
        TEST(a_bad_callback_ends_every_variant_cleanly, ONE_TYPE),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

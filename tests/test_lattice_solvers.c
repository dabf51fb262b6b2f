/* CG fused with the stencils, reliable updates, and vectors in 16 bits. */
#include "support/answers.h"
#include "support/lattice.h"

static const ritz_dirac_parameters actions[] = {
    {.kappa = 0.13},
    {.kappa = 0.11, .csw = 1.3, .mu = -0.4},
    {RITZ_DOUBLET, .kappa = 0.11, .csw = 1.3, .mu = 0.4, .epsilon = 0.3},
    {.kappa = 0.13, .mu = 0.4},
    {RITZ_MOBIUS, .mass = 0.5, .m5 = -0.5, .b = 1.5, .c = 0.5, .ls = 3},
    {.kappa = 0.11, .csw = 1.3, .periodic_time = true},
};

/* They fold along four axes to none. In the last three, a parity or a slice ends inside a tile of 16-bit spinors. */
static const ritz_gauge_options lattices[] = {
    {.extents = {4, 4, 4, 4}}, {.extents = {4, 2, 4, 4}, 18}, {.extents = {4, 2, 2, 4}},
    {.extents = {6, 2, 4, 2}}, {.extents = {2, 6, 2, 2}, 18}, {.extents = {2, 2, 2, 10}},
};

static const ritz_linsolve_options in_half = {.rtol = 1e-10, .half_precision = true};

static ritz_dirac *dirac_of(fixture *f, int64_t i)
{
    return new_dirac(random_lattice(f, lattices[i], 1, 6), actions[i]);
}

static ritz_operator *normal_of(fixture *f, int64_t i)
{
    return dirac_operator(dirac_of(f, i), RITZ_DIRAC_NORMAL, RITZ_EVEN_SITES, f->type);
}

static matrix sources_for(const ritz_operator *A, int64_t cols)
{
    return random_matrix(ritz_operator_describe(A).type, ritz_operator_describe(A).rows, cols);
}

static double distance(matrix x, matrix from)
{
    return norm(combination(1, x, -1, from)) / norm(from);
}

static solution solved(fixture *f, linear_solver *solver, ritz_operator *A, matrix b, ritz_linsolve_options options)
{
    const solution s = solve(f, solver, A, b, options);
    EXPECT_OK(s.report.status);
    const matrix r = combination(1, applied(f, shift_of(A, options.shift.re), s.x, 0), -1, b);
    for (int64_t j = 0; j < b.cols; j++) EXPECT_AT_MOST(column_norm(r, j), 1.05 * s.rtol * column_norm(b, j));
    return s;
}

static solution after_steps(fixture *f, linear_solver *solver, ritz_operator *A, matrix b, int64_t steps, bool half)
{
    return solve(
        f, solver, A, b,
        (ritz_linsolve_options){.rtol = f->eps, .max_iterations = steps, .fixed_budget = true, .half_precision = half});
}

/* A sum has no factor to offer. */
static void fused_cg_takes_the_steps_of_plain_cg(fixture *f)
{
    for (int64_t i = 0; i < COUNT(actions); i++) {
        label("action %" PRId64, i);
        ritz_operator *A = dirac_operator(dirac_of(f, i), RITZ_DIRAC_NORMAL, (ritz_sites)(i % 3), f->type);
        const matrix b = sources_for(A, 3);
        const solution fused = after_steps(f, ritz_cg, A, b, 6, false);
        const solution plain = after_steps(f, ritz_cg, sum_of(0.5, A, 0.5, A), b, 6, false);
        EXPECT_AT_MOST(distance(fused.x, plain.x), 100 * f->eps);
        EXPECT_AT_MOST(fabs(fused.report.residual / plain.report.residual - 1), 1000 * f->eps);
    }
}

static ritz_profile profile_of(fixture *f, ritz_operator *A, matrix b, ritz_linsolve_options options, int64_t steps)
{
    options.max_iterations = steps;
    options.fixed_budget = true;
    EXPECT(ritz_cg_memory(A, b.type, b.cols, &options) < SIZE_MAX); /* which builds the relatives */
    ritz_profile_reset(f->ctx, false);
    EXPECT_EQUAL(solve(f, ritz_cg, A, b, options).report.iterations, steps);
    return ritz_profile_read(f->ctx);
}

/* Beside the seven, a chunk of iterations posts one record. */
static void a_fused_iteration_is_seven_launches(fixture *f)
{
    ritz_operator *A = normal_of(f, 0);
    const matrix b = sources_for(A, 5);
    for (int half = 0; half < 2; half++) {
        const ritz_linsolve_options options = {.rtol = f->eps, .half_precision = half};
        const ritz_profile brief = profile_of(f, A, b, options, 2), lengthy = profile_of(f, A, b, options, 7);
        EXPECT_AT_MOST(5 * 7, lengthy.launches - brief.launches);
        EXPECT_AT_MOST(lengthy.launches - brief.launches, 5 * 8);
        EXPECT_EQUAL(lengthy.allocations + lengthy.waits, brief.waits);
    }
}

static int go_on(void *user, const ritz_progress *progress)
{
    (void)user, (void)progress;
    return 0;
}

/* x is brought up to date at every other step, unless a monitor is to see it. */
static void steps_in_pairs_change_no_bit(fixture *f)
{
    ritz_operator *A = normal_of(f, 3);
    const matrix b = sources_for(A, 2);
    for (int64_t i = 0; i < b.rows; i++) AT(b, i, 1) = i == 0;
    for (int64_t steps = 1; steps < 40; steps += 7) {
        ritz_linsolve_options options = {.rtol = 1e-4, .max_iterations = steps, .monitor = go_on};
        const solution in_pairs = solve(f, ritz_cg, A, b, options);
        options.monitor_x = true;
        EXPECT(same_bits(solve(f, ritz_cg, A, b, options).x, in_pairs.x));
    }
}

static void sixteen_bits_round_to_about_five_digits(fixture *f)
{
    for (int64_t i = 0; i < COUNT(actions); i++) {
        label("action %" PRId64, i);
        ritz_operator *A = dirac_operator(dirac_of(f, i), RITZ_DIRAC_NORMAL, (ritz_sites)(i % 3), f->type);
        const matrix b = sources_for(A, 3);
        const double error =
            distance(after_steps(f, ritz_cg, A, b, 3, true).x, after_steps(f, ritz_cg, A, b, 3, false).x);
        EXPECT_AT_MOST(3e-6, error);
        EXPECT_AT_MOST(error, 1e-4);
    }
}

static void every_precision_takes_about_the_iterations_of_double(fixture *f)
{
    for (int64_t i = 0; i < 2 * COUNT(actions); i++) {
        label("case %" PRId64, i);
        const bool is_cg = i % 2;
        const ritz_dirac_form form = is_cg ? RITZ_DIRAC_NORMAL : i % 4 ? RITZ_DIRAC_SYMMETRIC : RITZ_DIRAC_MATRIX;
        ritz_operator *A = dirac_operator(dirac_of(f, i / 2), form, i ? RITZ_EVEN_SITES : RITZ_ALL_SITES, f->type);
        const matrix b = sources_for(A, 1);
        linear_solver *solver = is_cg ? ritz_cg : ritz_bicgstab;
        ritz_linsolve_options options = {.rtol = 1e-10, .shift = {i % 3 ? 0 : 0.1, 0}};
        const double in_double = (double)solved(f, solver, A, b, options).report.iterations;
        for (int half = 0; half < 2; half++) {
            options.mixed_precision = !half;
            options.half_precision = half;
            const ritz_report mixed = solved(f, solver, A, b, options).report;
            EXPECT_AT_MOST(mixed.iterations, 1.1 * in_double + 2);
            EXPECT_EQUAL(mixed.restarts, 0);
            if (is_cg) EXPECT_AT_MOST(mixed.applications - mixed.iterations, 4 + half); /* the true residuals */
        }
    }
}

/* A point source has spinors that are zero, and others that are tiny. */
static void sixteen_bits_take_any_source(fixture *f)
{
    ritz_operator *A = normal_of(f, 0);
    const double unit = f->type == RITZ_C128 ? 1e100 : 1e25;
    const matrix b = sources_for(A, 4);
    for (int64_t i = 0; i < b.rows; i++) {
        AT(b, i, 0) *= unit;
        AT(b, i, 1) /= unit;
        AT(b, i, 2) = i == 5;
        AT(b, i, 3) = 0;
    }
    ritz_linsolve_options options = {.half_precision = true};
    const solution rough = solved(f, ritz_cg, A, converted(b.type, b), options);
    options.rtol = 100 * f->eps;
    const solution from_rough = solve_from(f, ritz_cg, A, rough.b, rough.x, options);
    EXPECT_OK(from_rough.report.status);
    EXPECT(from_rough.report.iterations < solved(f, ritz_cg, A, rough.b, options).report.iterations);
    options.deflation = upload(f, sources_for(A, 2));
    (void)solved(f, ritz_cg, A, rough.b, options);
    AT(rough.b, 7, 1) = NAN;
    EXPECT_STATUS(solve(f, ritz_cg, A, rough.b, options).report.status, RITZ_NOT_FINITE);
}

/* The free field, whose condition number is 4e7. The last source has little part in the lowest modes. */
static solution solve_at_a_light_mass(fixture *f, ritz_linsolve_options options)
{
    reseed(1);
    const lattice l = random_lattice(f, lattices[2], 0, 1);
    ritz_dirac *D = new_dirac(l, (ritz_dirac_parameters){.kappa = 0.12499, .periodic_time = true});
    ritz_operator *A = dirac_operator(D, RITZ_DIRAC_NORMAL, RITZ_EVEN_SITES, f->type);
    const matrix b = sources_for(A, 3), last = applied(f, A, columns_of(b, 2, 1), 0);
    for (int64_t i = 0; i < b.rows; i++) AT(b, i, 2) = AT(last, i, 0);
    options.rtol = 1e-7;
    return solved(f, ritz_cg, A, b, options);
}

static void a_column_goes_on_in_single_precision_by_itself(fixture *f)
{
    const solution together = solve_at_a_light_mass(f, in_half);
    EXPECT(together.report.restarts > 0);
    switch_context(f, (ritz_context_options){.max_rhs = 1});
    const solution apart = solve_at_a_light_mass(f, in_half);
    EXPECT_EQUAL(apart.report.batches, 3);
    EXPECT(same_bits(apart.x, together.x));
}

/* Far beyond the critical kappa. In 16 bits, every true residual bears CG out, but it falls slowly. */
static void a_column_that_crawls_goes_on_in_single_precision(fixture *f)
{
    const lattice l = random_lattice(f, lattices[2], INFINITY, 1);
    ritz_dirac *D = new_dirac(l, (ritz_dirac_parameters){.kappa = 0.3, .periodic_time = true});
    ritz_operator *A = dirac_operator(D, RITZ_DIRAC_NORMAL, RITZ_EVEN_SITES, f->type);
    const ritz_linsolve_options options = {.rtol = 1e-7, .half_precision = true};
    EXPECT(solved(f, ritz_cg, A, sources_for(A, 1), options).report.restarts > 0);
}

static void a_solve_that_cannot_converge_says_so(fixture *f)
{
    ritz_operator *A = normal_of(f, 3);
    const matrix b = sources_for(A, 2);
    const solution too_tight = solve(f, ritz_cg, A, b, (ritz_linsolve_options){.rtol = 1e-19, .half_precision = true});
    EXPECT_STATUS(too_tight.report.status, RITZ_STAGNATED);
    EXPECT_AT_MOST(distance(applied(f, A, too_tight.x, 0), b), 100 * f->eps);
    const ritz_linsolve_options negative = {.shift = {-1, 0}, .half_precision = true};
    EXPECT_STATUS(solve(f, ritz_cg, A, b, negative).report.status, RITZ_INDEFINITE);
}

static void a_split_keeps_the_bits_and_the_memory_estimate(fixture *f)
{
    for (int variant = 0; variant < 4; variant++) {
        label("variant %d", variant);
        const ritz_linsolve_options options = {.method = variant < 3 ? RITZ_METHOD_CG : RITZ_METHOD_BICGSTAB,
                                               .rtol = 1e-5,
                                               .mixed_precision = variant == 1,
                                               .half_precision = variant > 1};
        switch_context(f, (ritz_context_options){0});
        ritz_operator *A = normal_of(f, 2 + variant);
        const matrix b = sources_for(A, 5);
        const size_t narrow = ritz_linsolve_memory(A, f->type, 2, &options), mark = ownership_mark();
        (void)upload(f, b), (void)upload(f, b);
        const size_t held = ritz_profile_read(f->ctx).memory_in_use;
        release_since(mark);
        ritz_profile_reset(f->ctx, false);
        const solution whole = solve(f, ritz_linsolve, A, b, options);
        EXPECT_OK(whole.report.status);
        EXPECT_AT_MOST(ritz_profile_read(f->ctx).peak_memory, held + ritz_linsolve_memory(A, f->type, 5, &options));
        EXPECT(same_bits(solve(f, ritz_linsolve, A, b, options).x, whole.x));

        switch_context(f, (ritz_context_options){.max_memory = held + narrow});
        const solution split = solve(f, ritz_linsolve, normal_of(f, 2 + variant), b, options);
        EXPECT(split.report.batches > 1);
        EXPECT(same_bits(split.x, whole.x));
    }
}

static void half_precision_is_refused_where_there_is_none(fixture *f)
{
    ritz_operator *A = normal_of(f, 3);
    const ritz_block b = upload(f, sources_for(A, 1)), x = new_block(f, b.type, b.rows, 1);
    EXPECT_REFUSED(ritz_cg(shift_of(A, 1), b, x, &in_half, NULL));
    ritz_dirac *D = new_dirac(random_lattice(f, lattices[2], 1, 1), (ritz_dirac_parameters){RITZ_STAGGERED, .mass = 1});
    ritz_operator *staggered = dirac_operator(D, RITZ_DIRAC_NORMAL, RITZ_EVEN_SITES, f->type);
    EXPECT_STATUS(solve(f, ritz_cg, staggered, sources_for(staggered, 1), in_half).report.status,
                  RITZ_INVALID_ARGUMENT);
    EXPECT_REFUSED(ritz_gmres(A, b, x, &in_half, NULL));
    EXPECT_REFUSED(ritz_block_cg(A, b, x, &in_half, NULL));
    EXPECT_REFUSED(ritz_multishift_cg(A, &(double){1}, 1, b, x, &in_half, NULL));
    EXPECT_REFUSED(ritz_cg(A, b, x, &(ritz_linsolve_options){.preconditioner = A, .half_precision = true}, NULL));
    EXPECT_EQUAL(ritz_cg_memory(shift_of(A, 1), b.type, 1, &in_half), SIZE_MAX);
    EXPECT_OK(ritz_cg(A, b, x, &in_half, NULL));
}

int main(void)
{
    const int in_double = 1 << RITZ_C128;
    const test tests[] = {
        TEST(fused_cg_takes_the_steps_of_plain_cg, COMPLEX_TYPES),
        TEST(a_fused_iteration_is_seven_launches, in_double),
        TEST(steps_in_pairs_change_no_bit, COMPLEX_TYPES),
        TEST(sixteen_bits_round_to_about_five_digits, COMPLEX_TYPES),
        TEST(every_precision_takes_about_the_iterations_of_double, in_double),
        TEST(sixteen_bits_take_any_source, COMPLEX_TYPES),
        TEST(a_column_goes_on_in_single_precision_by_itself, in_double),
        TEST(a_column_that_crawls_goes_on_in_single_precision, in_double),
        TEST(a_solve_that_cannot_converge_says_so, COMPLEX_TYPES),
        TEST(a_split_keeps_the_bits_and_the_memory_estimate, COMPLEX_TYPES),
        TEST(half_precision_is_refused_where_there_is_none, in_double),
    };
    return run_suite(EVERY_BUILD, tests, COUNT(tests));
}

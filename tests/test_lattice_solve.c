/* M x = b on all sites: every action, method and precision, the splitting of blocks, and every ending. */
#include "support/lattice_solves.h"

#include <string.h>

typedef struct problem {
    lattice l;
    ritz_dirac *D;
    ritz_operator *M;
    ritz_block b, x;
} problem;

static const ritz_gauge_options small = {.extents = {4, 2, 2, 4}};

static problem pose(fixture *f, ritz_gauge_options options, double disorder, ritz_dirac_parameters action, int64_t cols)
{
    problem p = {.l = random_lattice(f, options, disorder, 1)};
    p.D = new_dirac(p.l, action);
    p.M = dirac_operator(p.D, RITZ_DIRAC_MATRIX, RITZ_ALL_SITES, f->type);
    p.b = random_block(f, ritz_dirac_field(p.D, RITZ_ALL_SITES), cols, 2);
    p.x = random_block(f, ritz_dirac_field(p.D, RITZ_ALL_SITES), cols, 3);
    return p;
}

static void put_point_sources(problem p, int64_t x)
{
    EXPECT_OK(ritz_point_sources(ritz_dirac_field(p.D, RITZ_ALL_SITES), (int64_t[]){x, 0, 0, 0}, 0, 0, p.b));
}

/* However it ends, the report must tell the truth about the x that comes back. */
static ritz_report attempt(fixture *f, problem p, ritz_dirac_solve_options options)
{
    ritz_report report;
    const ritz_status status = ritz_dirac_solve(p.D, p.b, p.x, &options, &report);
    EXPECT_STATUS(report.status, status);
    if (!ritz_status_has_answer(status)) EXPECT_OK(status);
    const double residual = largest_residual(f, p.M, p.b, p.x);
    EXPECT_AT_MOST(fabs(report.residual - residual), 0.01 * residual + 4 * f->eps);
    return report;
}

static ritz_report solve(fixture *f, problem p, ritz_dirac_solve_options options)
{
    const ritz_report report = attempt(f, p, options);
    EXPECT_OK(report.status);
    EXPECT_EQUAL(report.converged, p.b.cols);
    EXPECT_AT_MOST(report.residual, options.rtol ? options.rtol : f->type == RITZ_C128 ? 1e-10 : 1e-5);
    return report;
}

static void every_method_solves_every_action(fixture *f)
{
    for (int action = 0; action < SAMPLE_ACTIONS; action++) {
        const problem p = pose(f, small, 0.3, sample_actions[action], 2);
        for (ritz_dirac_method method = RITZ_DIRAC_AUTO; method <= RITZ_DIRAC_GMRES; method++) {
            label("action %d by %s", action, ritz_dirac_method_name(method));
            solve(f, p, (ritz_dirac_solve_options){.method = method});
        }
    }
}

static void every_inner_precision_meets_the_same_tolerance(fixture *f)
{
    for (int action = 0; action < SAMPLE_ACTIONS; action++) {
        const problem p = pose(f, (ritz_gauge_options){.extents = {2, 6, 2, 2}}, 0.3, sample_actions[action], 2);
        for (ritz_inner_precision precision = RITZ_INNER_FULL;
             precision <= (action == STAGGERED || action == HISQ ? RITZ_INNER_SINGLE : RITZ_INNER_HALF); precision++) {
            label("action %d in precision %d", action, precision);
            solve(f, p, (ritz_dirac_solve_options){.inner_precision = precision});
        }
    }
}

static void the_laplacian_is_not_squared(fixture *f)
{
    const problem p = pose(f, small, 0.3, (ritz_dirac_parameters){RITZ_LAPLACIAN, .mass = 0.1, .spins = 4}, 2);
    const int64_t optimal = 1 + solve(f, p, (ritz_dirac_solve_options){.method = RITZ_DIRAC_GMRES}).iterations;
    EXPECT_AT_MOST(solve(f, p, (ritz_dirac_solve_options){0}).iterations, 1.2 * (double)optimal);
    ritz_dirac *D = new_dirac(random_lattice(f, small, 0, 1), (ritz_dirac_parameters){RITZ_LAPLACIAN, .mass = 0.5});
    const double lowest = 0.25 + 2 - 2 * cos(M_PI / 4);
    EXPECT_AT_MOST(fabs(lowest_modes(f, D, 1, (ritz_modes_options){0}).values[0].re - lowest), 100 * f->eps);
}

static void the_solution_satisfies_the_definition(fixture *f)
{
    const ritz_dirac_parameters action = sample_actions[TWISTED_CLOVER];
    const problem p = pose(f, (ritz_gauge_options){.extents = {2, 6, 2, 10}}, 0.5, action, 2);
    const ritz_field field = ritz_dirac_field(p.D, RITZ_ALL_SITES);
    const double rtol = solve(f, p, (ritz_dirac_solve_options){0}).residual + 10 * f->eps;
    const matrix b = fields_on_host(p.l, field, p.b), x = fields_on_host(p.l, field, p.x);
    const matrix Mx =
        combination(1, plain_wilson_site_term(p.l, action, x), -action.kappa, plain_wilson_hop(p.l, -1, x));
    EXPECT_AT_MOST(norm(combination(1, b, -1, Mx)), rtol * norm(b));
}

/* Near the critical kappa the normal equations converge long before M x = b does. */
static void cg_goes_on_until_the_true_residual_is_met(fixture *f)
{
    const problem p = pose(f, (ritz_gauge_options){.extents = {4, 4, 4, 4}}, 0.02,
                           (ritz_dirac_parameters){.kappa = 0.1249, .periodic_time = true}, 1);
    EXPECT(solve(f, p, (ritz_dirac_solve_options){.method = RITZ_DIRAC_CG, .rtol = 1e-2}).restarts > 0);
    solve(f, p, (ritz_dirac_solve_options){.method = RITZ_DIRAC_CG});
}

static void the_free_field_is_solved_from_a_point(fixture *f)
{
    for (int action = 0; action < SAMPLE_ACTIONS; action++) {
        label("action %d", action);
        const problem p = pose(f, small, 0, sample_actions[action], 3);
        put_point_sources(p, action % 2);
        solve(f, p, (ritz_dirac_solve_options){0});
    }
}

/* Beyond the critical kappa the spectrum surrounds the origin. */
static void cg_takes_over_where_bicgstab_is_lost(fixture *f)
{
    const problem p =
        pose(f, (ritz_gauge_options){.extents = {4, 4, 4, 4}}, 0.2, (ritz_dirac_parameters){.kappa = 0.22}, 1);
    const ritz_dirac_solve_options forced = {.method = RITZ_DIRAC_BICGSTAB, .max_iterations = 1000};
    EXPECT(attempt(f, p, forced).status != RITZ_OK);
    solve(f, p, (ritz_dirac_solve_options){.max_iterations = 1000});
}

static void staggered_quarks_may_be_massless(fixture *f)
{
    const double masses[] = {0, 1e-12, 1e-5, -1e-3};
    for (int64_t i = 0; i < COUNT(masses); i++) {
        label("mass %g", masses[i]);
        const problem p = pose(f, small, 0.1, (ritz_dirac_parameters){RITZ_STAGGERED, .mass = masses[i]}, 3);
        put_point_sources(p, 1);
        solve(f, p, (ritz_dirac_solve_options){0});
    }
}

/* A constant field is a zero mode of each. */
static void a_singular_operator_ends_soon_and_by_name(fixture *f)
{
    const ritz_dirac_parameters singular[] = {{.kappa = 0.125, .periodic_time = true},
                                              {RITZ_STAGGERED, .periodic_time = true}};
    for (int64_t i = 0; i < COUNT(singular); i++) {
        const problem p = pose(f, (ritz_gauge_options){.extents = {4, 4, 2, 4}}, 0, singular[i], 1);
        put_point_sources(p, 0);
        for (ritz_dirac_method method = RITZ_DIRAC_AUTO; method <= RITZ_DIRAC_GMRES; method++) {
            label("case %" PRId64 " by %s", i, ritz_dirac_method_name(method));
            const ritz_report report = attempt(f, p, (ritz_dirac_solve_options){.method = method});
            EXPECT(report.status == RITZ_STAGNATED || report.status == RITZ_BREAKDOWN ||
                   report.status == RITZ_INDEFINITE);
            EXPECT_AT_MOST(report.iterations, 1000);
            EXPECT_AT_MOST(report.residual, 1);
        }
    }
}

static void a_tolerance_below_rounding_stagnates(fixture *f)
{
    const ritz_report report =
        attempt(f, pose(f, small, 0.3, sample_actions[CLOVER], 2), (ritz_dirac_solve_options){.rtol = 1e-20});
    EXPECT_STATUS(report.status, RITZ_STAGNATED);
    EXPECT_AT_MOST(report.residual, 20 * f->eps);
    EXPECT_AT_MOST(report.iterations, 500);
}

static void columns_have_their_own_scales_and_reports(fixture *f)
{
    const problem p = pose(f, small, 0.3, sample_actions[TWISTED_CLOVER], 3);
    const double far = f->type == RITZ_C128 ? 1e140 : 1e20;
    const ritz_complex scales[] = {{1 / far, 0}, {0, 0}, {far, 0}}, zeros[3] = {0};
    EXPECT_OK(ritz_update(f->ctx, scales, p.b, zeros, p.b, NULL));
    ritz_column_report columns[3];
    const ritz_report report = solve(f, p, (ritz_dirac_solve_options){.columns = columns});
    EXPECT_EQUAL(column_norm(download(f, p.x), 1), 0);
    EXPECT_EQUAL(columns[1].iterations, 0);
    EXPECT_EQUAL(fmax(columns[0].residual, columns[2].residual), report.residual);
}

static void a_good_guess_saves_iterations(fixture *f)
{
    const problem p = pose(f, small, 0.3, sample_actions[DOUBLET], 2);
    const int64_t from_zero = solve(f, p, (ritz_dirac_solve_options){0}).iterations;
    EXPECT_EQUAL(solve(f, p, (ritz_dirac_solve_options){.initial_guess = true}).iterations, 0);
    solve(f, p, (ritz_dirac_solve_options){.rtol = 1e-3});
    EXPECT_AT_MOST(solve(f, p, (ritz_dirac_solve_options){.initial_guess = true}).iterations, 0.85 * (double)from_zero);
}

static int cancel_at_once(void *calls, const ritz_progress *progress)
{
    (void)progress;
    return ++*(int *)calls;
}

static void a_solve_can_be_cut_short(fixture *f)
{
    switch_context(f, (ritz_context_options){.max_rhs = 1});
    const problem p = pose(f, small, 0.3, (ritz_dirac_parameters){RITZ_STAGGERED, .mass = 0.01}, 2);
    const ritz_report limited = attempt(f, p, (ritz_dirac_solve_options){.max_iterations = 3});
    EXPECT_STATUS(limited.status, RITZ_ITERATION_LIMIT);
    EXPECT_EQUAL(limited.iterations, 3);

    int calls = 0;
    ritz_column_report columns[2];
    const ritz_dirac_solve_options watched = {.monitor = cancel_at_once, .monitor_user = &calls, .columns = columns};
    EXPECT_STATUS(attempt(f, p, watched).status, RITZ_CANCELLED);
    EXPECT(calls == 1 && columns[1].status == RITZ_CANCELLED && columns[1].iterations == 0);
}

/* The cap falls until nothing fits. */
static void a_block_too_large_for_memory_is_split(fixture *f)
{
    const ritz_gauge_options options = {.extents = {4, 4, 4, 4}};
    const size_t column = (size_t)256 * 12 * ritz_type_size(f->type), fields = (size_t)256 * 4 * 12 * 12;
    int64_t most_batches = 0;
    for (size_t spare = 64;; spare = spare * 2 / 3) {
        const size_t mark = ownership_mark();
        ritz_context *ctx = f->ctx;
        label("%zu columns to spare", spare);
        switch_context(f, (ritz_context_options){.max_memory = fields + (12 + spare) * column});
        ritz_gauge *U;
        ritz_dirac *D = new_dirac((lattice){.gauge = own_gauge(ritz_gauge_random(f->ctx, &options, 0.3, 1, &U), &U)},
                                  (ritz_dirac_parameters){.kappa = 0.05});
        const ritz_block b = random_block(f, ritz_dirac_field(D, RITZ_ALL_SITES), 6, 1), x = zeros_like(f, b);
        ritz_report report;
        if (ritz_dirac_solve(D, b, x, NULL, &report) != RITZ_OK) {
            EXPECT_STATUS(report.status, RITZ_OUT_OF_MEMORY);
            EXPECT_OK(ritz_randomize(f->ctx, 1, x));
            break;
        }
        ritz_operator *M = dirac_operator(D, RITZ_DIRAC_MATRIX, RITZ_ALL_SITES, f->type);
        for (int64_t j = 0; j < b.cols; j++)
            EXPECT_AT_MOST(largest_residual(f, M, ritz_columns(b, j, 1), ritz_columns(x, j, 1)), 1.1 * report.residual);
        EXPECT(most_batches ? report.batches >= most_batches : report.batches == 1);
        most_batches = report.batches;
        release_since(mark);
        f->ctx = ctx;
    }
    EXPECT_EQUAL(most_batches, 6);
}

static void expect_refusal(fixture *f, problem p, ritz_dirac_solve_options options, const char *cause)
{
    label("%s", cause);
    EXPECT_REFUSED(ritz_dirac_solve(p.D, p.b, p.x, &options, NULL));
    EXPECT(strstr(ritz_message(f->ctx), cause));
}

static void bad_arguments_are_refused_by_name(fixture *f)
{
    const problem p = pose(f, small, 0.3, sample_actions[WILSON], 2);
    expect_refusal(f, p, (ritz_dirac_solve_options){.rtol = -1}, "rtol");
    expect_refusal(f, p, (ritz_dirac_solve_options){.max_iterations = -1}, "max_iterations");
    expect_refusal(f, p, (ritz_dirac_solve_options){.method = RITZ_DIRAC_GMRES + 1}, "method");
    expect_refusal(f, p, (ritz_dirac_solve_options){.inner_precision = RITZ_INNER_HALF + 1}, "inner_precision");
    expect_refusal(f, p, (ritz_dirac_solve_options){.deflation = ritz_rows(p.b, 0, 5)}, "deflation has 5 rows");
    expect_refusal(f, p, (ritz_dirac_solve_options){.deflation = p.x}, "overlap");
    expect_refusal(f, p, (ritz_dirac_solve_options){.preconditioner = dense_operator(f, identity(f->type, 3))},
                   "the preconditioner has 3 rows");
    expect_refusal(f, p, (ritz_dirac_solve_options){.method = RITZ_DIRAC_CG, .preconditioner = p.M}, "not Hermitian");
    expect_refusal(f, (problem){.D = p.D, .b = p.b, .x = p.b}, (ritz_dirac_solve_options){0}, "overlap");
    expect_refusal(f, (problem){.D = p.D, .b = ritz_rows(p.b, 0, 7), .x = p.x}, (ritz_dirac_solve_options){0},
                   "b has 7 rows");
    expect_refusal(f, pose(f, small, 0.3, sample_actions[STAGGERED], 1),
                   (ritz_dirac_solve_options){.inner_precision = RITZ_INNER_HALF}, "16 bits");
    EXPECT_EQUAL(ritz_dirac_solve(NULL, p.b, p.x, NULL, NULL), RITZ_INVALID_ARGUMENT);
    EXPECT_OK(ritz_dirac_solve(p.D, ritz_columns(p.b, 0, 0), ritz_columns(p.x, 0, 0), NULL, NULL));

    const ritz_block spoilt = upload(f, filled(f->type, p.b.rows, 2, NAN));
    EXPECT_STATUS(ritz_dirac_solve(p.D, spoilt, p.x, NULL, NULL), RITZ_NOT_FINITE);
    EXPECT_STATUS(ritz_dirac_solve(p.D, p.b, spoilt, &(ritz_dirac_solve_options){.initial_guess = true}, NULL),
                  RITZ_NOT_FINITE);
    solve(f, p, (ritz_dirac_solve_options){0});
}

/* Links diag(z, 1/z, 1) along y, with z = i^x, have the field strength F_xy = diag(i, -i, 0) everywhere. The clover
 * term then has the eigenvalues 1 and 1 +- kappa csw. */
static void a_singular_clover_term_is_refused(fixture *f)
{
    lattice l = random_lattice(f, small, 0, 1);
    for (int64_t site = 0; site < l.volume; site++) {
        const number z = (number[]){1, I, -1, -I}[coordinate(l, site, 0)];
        l.links[4 * site + 1] = (su3){{{z, 0, 0}, {0, conj(z), 0}, {0, 0, 1}}};
    }
    ritz_gauge *U;
    l.gauge = own_gauge(ritz_gauge_import(f->ctx, &small, &(ritz_links){{l.links}, .type = RITZ_C128}, &U), &U);
    problem p = pose(f, small, 0, sample_actions[WILSON], 1);
    p.D = new_dirac(l, (ritz_dirac_parameters){.kappa = 0.125, .csw = 8});
    expect_refusal(f, p, (ritz_dirac_solve_options){0}, "the clover term is singular");

    p.D = new_dirac(l, (ritz_dirac_parameters){.kappa = 0.125, .csw = 8, .mu = 2});
    p.M = dirac_operator(p.D, RITZ_DIRAC_MATRIX, RITZ_ALL_SITES, f->type);
    solve(f, p, (ritz_dirac_solve_options){0});

    p = pose(f, small, 0.3, (ritz_dirac_parameters){RITZ_DOUBLET, .kappa = 0.125, .epsilon = 4}, 1);
    expect_refusal(f, p, (ritz_dirac_solve_options){0}, "the site term is singular");
}

int main(void)
{
    const test tests[] = {
        TEST(every_method_solves_every_action, COMPLEX_TYPES),
        TEST(every_inner_precision_meets_the_same_tolerance, COMPLEX_TYPES),
        TEST(the_laplacian_is_not_squared, COMPLEX_TYPES),
        TEST(the_solution_satisfies_the_definition, COMPLEX_TYPES),
        TEST(cg_goes_on_until_the_true_residual_is_met, 1 << RITZ_C128),
        TEST(the_free_field_is_solved_from_a_point, COMPLEX_TYPES),
        TEST(cg_takes_over_where_bicgstab_is_lost, 1 << RITZ_C128),
        TEST(staggered_quarks_may_be_massless, COMPLEX_TYPES),
        TEST(a_singular_operator_ends_soon_and_by_name, COMPLEX_TYPES),
        TEST(a_tolerance_below_rounding_stagnates, COMPLEX_TYPES),
        TEST(columns_have_their_own_scales_and_reports, COMPLEX_TYPES),
        TEST(a_good_guess_saves_iterations, COMPLEX_TYPES),
        TEST(a_solve_can_be_cut_short, COMPLEX_TYPES),
        TEST(a_block_too_large_for_memory_is_split, COMPLEX_TYPES),
        TEST(bad_arguments_are_refused_by_name, COMPLEX_TYPES),
        TEST(a_singular_clover_term_is_refused, COMPLEX_TYPES),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

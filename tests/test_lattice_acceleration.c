/* The library's solvers on Dirac operators, and what each saves at a light mass. */
#include "support/lattice_solves.h"

static const ritz_dirac_parameters light_staggered = {RITZ_STAGGERED, .mass = 0.002};
static const ritz_dirac_parameters light_wilson = {.kappa = 0.14, .periodic_time = true};

static ritz_dirac *dirac_on_rough_field(fixture *f, ritz_dirac_parameters p)
{
    const bool has_spin = p.action != RITZ_STAGGERED && p.action != RITZ_HISQ;
    return new_dirac(
        random_lattice(f, (ritz_gauge_options){.extents = {4, 4, has_spin ? 2 : 4, 4}}, has_spin ? 0.2 : 0.5, 1), p);
}

static int64_t iterations_for(fixture *f, ritz_dirac *D, int64_t cols, ritz_dirac_solve_options options)
{
    const ritz_block b = random_block(f, ritz_dirac_field(D, RITZ_ALL_SITES), cols, 2), x = zeros_like(f, b);
    ritz_report report;
    EXPECT_OK(ritz_dirac_solve(D, b, x, &options, &report));
    EXPECT_AT_MOST(largest_residual(f, dirac_operator(D, RITZ_DIRAC_MATRIX, RITZ_ALL_SITES, f->type), b, x), 1e-10);
    return report.iterations;
}

static void block_cg_saves_iterations(fixture *f)
{
    const ritz_dirac_parameters actions[] = {light_staggered, light_wilson};
    for (int64_t i = 0; i < COUNT(actions); i++) {
        ritz_dirac *D = dirac_on_rough_field(f, actions[i]);
        const int64_t plain = iterations_for(f, D, 1, (ritz_dirac_solve_options){.method = RITZ_DIRAC_CG});
        EXPECT_AT_MOST(iterations_for(f, D, 8, (ritz_dirac_solve_options){.method = RITZ_DIRAC_BLOCK_CG}),
                       0.6 * (double)plain);
    }
}

static void deflation_saves_iterations(fixture *f)
{
    const struct {
        ritz_dirac_parameters action;
        bool even_odd;
    } cases[] = {{light_staggered, false}, {light_wilson, true}};
    for (int64_t i = 0; i < COUNT(cases); i++) {
        ritz_dirac *D = dirac_on_rough_field(f, cases[i].action);
        const modes low = lowest_modes(f, D, 16, (ritz_modes_options){.even_odd = cases[i].even_odd});
        const int64_t plain = iterations_for(f, D, 2, (ritz_dirac_solve_options){.method = RITZ_DIRAC_CG});
        EXPECT_AT_MOST(iterations_for(f, D, 2, (ritz_dirac_solve_options){.deflation = low.vectors}),
                       0.75 * (double)plain);
    }
}

/* A user's preconditioner: a few steps of the Neumann series of A, on the whole block at once. */
typedef struct neumann {
    ritz_context *ctx;
    ritz_operator *A;
    ritz_block work;
    int64_t widest;
} neumann;

static int apply_neumann(void *user, ritz_block in, ritz_block out, const ritz_apply_info *info)
{
    (void)info;
    neumann *n = user;
    const ritz_complex plus[] = {{1, 0}, {1, 0}, {1, 0}}, minus[] = {{-1, 0}, {-1, 0}, {-1, 0}};
    const ritz_block product = ritz_columns(n->work, 0, in.cols);
    n->widest = in.cols > n->widest ? in.cols : n->widest;
    ritz_status status = ritz_copy(n->ctx, in, out);
    for (int step = 0; step < 4 && !status; step++) /* out += in - A out */
        status = ritz_apply(n->A, out, product) || ritz_update(n->ctx, minus, product, plus, out, NULL) ||
                 ritz_update(n->ctx, plus, in, plus, out, NULL);
    return (int)status;
}

static void a_users_block_preconditioner_saves_iterations(fixture *f)
{
    ritz_dirac *D = dirac_on_rough_field(f, (ritz_dirac_parameters){.kappa = 0.12, .csw = 0.5});
    for (ritz_sites sites = RITZ_ALL_SITES; sites <= RITZ_EVEN_SITES; sites++) {
        neumann *n = scratch(1, sizeof *n);
        *n = (neumann){f->ctx, dirac_operator(D, RITZ_DIRAC_MATRIX, sites, f->type),
                       random_block(f, ritz_dirac_field(D, sites), 3, 1), 0};
        const ritz_callback callback = {.apply = apply_neumann, .user = n, .type = f->type, .rows = n->work.rows};
        ritz_operator *P;
        own_operator(ritz_operator_callback(f->ctx, &callback, &P), &P);
        for (ritz_dirac_method method = RITZ_DIRAC_BICGSTAB; method <= RITZ_DIRAC_GMRES; method++) {
            label("sites %d by %s", sites, ritz_dirac_method_name(method));
            const int64_t plain = iterations_for(f, D, 3, (ritz_dirac_solve_options){.method = method});
            const ritz_dirac_solve_options options = {.method = method % RITZ_DIRAC_GMRES, .preconditioner = P};
            EXPECT_AT_MOST(iterations_for(f, D, 3, options), 0.7 * (double)plain);
        }
        EXPECT_EQUAL(n->widest, 3);
    }
}

static int fail_to_apply(void *user, ritz_block in, ritz_block out, const ritz_apply_info *info)
{
    (void)user, (void)in, (void)out, (void)info;
    return 1;
}

static void a_failing_preconditioner_ends_the_solve(fixture *f)
{
    ritz_dirac *D = dirac_on_rough_field(f, sample_actions[WILSON]);
    const ritz_block b = random_block(f, ritz_dirac_field(D, RITZ_ALL_SITES), 2, 1);
    ritz_operator *P;
    own_operator(
        ritz_operator_callback(f->ctx, &(ritz_callback){.apply = fail_to_apply, .type = f->type, .rows = b.rows}, &P),
        &P);
    EXPECT_STATUS(ritz_dirac_solve(D, b, zeros_like(f, b), &(ritz_dirac_solve_options){.preconditioner = P}, NULL),
                  RITZ_CALLBACK_FAILED);
    iterations_for(f, D, 2, (ritz_dirac_solve_options){0});
}

static void a_polynomial_preconditions_cg(fixture *f)
{
    ritz_dirac *D = dirac_on_rough_field(f, (ritz_dirac_parameters){RITZ_STAGGERED, .mass = 0.05});
    ritz_operator *P;
    own_operator(ritz_operator_chebyshev(dirac_operator(D, RITZ_DIRAC_NORMAL, RITZ_EVEN_SITES, f->type), 6, 0, 0, &P),
                 &P);
    const int64_t plain = iterations_for(f, D, 2, (ritz_dirac_solve_options){0});
    EXPECT_AT_MOST(iterations_for(f, D, 2, (ritz_dirac_solve_options){.method = RITZ_DIRAC_CG, .preconditioner = P}),
                   0.5 * (double)plain);
}

/* The spectrum has no outliers here. CG would find those again and again, the more often the coarser it rounds. */
static void mixed_precision_costs_few_iterations(fixture *f)
{
    ritz_dirac *D = dirac_on_rough_field(f, (ritz_dirac_parameters){.kappa = 0.14});
    ritz_dirac_solve_options options = {.method = RITZ_DIRAC_CG, .inner_precision = RITZ_INNER_FULL};
    const int64_t full = iterations_for(f, D, 2, options);
    options.inner_precision = RITZ_INNER_SINGLE;
    EXPECT_AT_MOST(iterations_for(f, D, 2, options), 1.3 * (double)full);
}

/* For a staggered action a shift of 4 (m^2 - m0^2) is another mass. */
static void multishift_cg_solves_for_several_masses(fixture *f)
{
    const lattice l = random_lattice(f, (ritz_gauge_options){.extents = {4, 2, 6, 4}}, 0.3, 1);
    const double masses[] = {0.1, 0.25, 0.6}, rtol = 1e3 * f->eps;
    ritz_operator *normal[COUNT(masses)];
    double shifts[COUNT(masses)];
    ritz_dirac *D = NULL;
    for (int64_t s = 0; s < COUNT(masses); s++) {
        D = new_dirac(l, (ritz_dirac_parameters){RITZ_HISQ, .mass = masses[s]});
        normal[s] = dirac_operator(D, RITZ_DIRAC_NORMAL, RITZ_EVEN_SITES, f->type);
        shifts[s] = 4 * (masses[s] * masses[s] - masses[0] * masses[0]);
    }
    const ritz_block b = random_block(f, ritz_dirac_field(D, RITZ_EVEN_SITES), 2, 1);
    const ritz_block x = new_block(f, f->type, b.rows, b.cols * COUNT(masses));
    EXPECT_OK(ritz_multishift_cg(normal[0], shifts, COUNT(masses), b, x, &(ritz_linsolve_options){.rtol = rtol}, NULL));
    for (int64_t j = 0; j < x.cols; j++)
        EXPECT_AT_MOST(largest_residual(f, normal[j % COUNT(masses)], ritz_columns(b, j / COUNT(masses), 1),
                                        ritz_columns(x, j, 1)),
                       1.1 * rtol);
}

static void multishift_cg_solves_the_poles_of_a_rational_function(fixture *f)
{
    ritz_dirac *D = dirac_on_rough_field(f, sample_actions[TWISTED_CLOVER]);
    ritz_operator *normal = dirac_operator(D, RITZ_DIRAC_NORMAL, RITZ_ODD_SITES, f->type);
    const double shifts[] = {1e-3, 0.1, 5}, rtol = 1e3 * f->eps;
    const ritz_block b = random_block(f, ritz_dirac_field(D, RITZ_ODD_SITES), 1, 1);
    const ritz_block x = new_block(f, f->type, b.rows, COUNT(shifts));
    EXPECT_OK(ritz_multishift_cg(normal, shifts, COUNT(shifts), b, x, &(ritz_linsolve_options){.rtol = rtol}, NULL));
    for (int64_t s = 0; s < COUNT(shifts); s++)
        EXPECT_AT_MOST(largest_residual(f, shift_of(normal, shifts[s]), b, ritz_columns(x, s, 1)), 1.1 * rtol);
}

int main(void)
{
    const test tests[] = {
        TEST(block_cg_saves_iterations, 1 << RITZ_C128),
        TEST(deflation_saves_iterations, 1 << RITZ_C128),
        TEST(a_users_block_preconditioner_saves_iterations, 1 << RITZ_C128),
        TEST(a_failing_preconditioner_ends_the_solve, 1 << RITZ_C128),
        TEST(a_polynomial_preconditions_cg, 1 << RITZ_C128),
        TEST(mixed_precision_costs_few_iterations, 1 << RITZ_C128),
        TEST(multishift_cg_solves_for_several_masses, COMPLEX_TYPES),
        TEST(multishift_cg_solves_the_poles_of_a_rational_function, COMPLEX_TYPES),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

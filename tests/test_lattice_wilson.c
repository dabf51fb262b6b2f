/* Wilson, clover, twisted mass and the doublet, against their definitions and their symmetries. */
#include "support/lattice.h"

static const ritz_dirac_parameters actions[] = {
    {.kappa = 0.13},
    {.kappa = 0.12, .csw = 1.3, .periodic_time = true},
    {.kappa = 0.13, .mu = 0.4},
    {.kappa = 0.12, .csw = 1.3, .mu = -0.4},
    {RITZ_DOUBLET, .kappa = 0.13, .mu = 0.4, .epsilon = 0.7},
    {RITZ_DOUBLET, .kappa = 0.12, .csw = 1.3, .mu = 0.4, .epsilon = 0.7},
};

/* They fold along four, three, two, one and no axes, and have tiles of 32, 16 and 8 sites. */
static const ritz_gauge_options lattices[] = {
    {.extents = {8, 4, 4, 4}}, {.extents = {4, 4, 6, 4}, 18},  {.extents = {4, 2, 10, 4}},
    {.extents = {6, 2, 4, 6}}, {.extents = {2, 6, 2, 10}, 18}, {.extents = {2, 2, 2, 2}},
};

static matrix plain_hop(lattice l, ritz_dirac_parameters p, matrix x)
{
    return plain_wilson_hop(l, p.periodic_time ? 1 : -1, x);
}

static void expect_definition(fixture *f, ritz_gauge_options options, ritz_dirac_parameters p)
{
    const size_t mark = ownership_mark();
    expect_forms_follow(f, random_lattice(f, options, 0.5, 1), p,
                        (plain_action){plain_hop, plain_wilson_site_term, p.kappa});
    release_since(mark);
}

static void every_action_follows_its_definition(fixture *f)
{
    for (int64_t i = 0; i < COUNT(actions); i++) {
        label("action %" PRId64, i);
        expect_definition(f, (ritz_gauge_options){.extents = {4, 4, 4, 4}, i % 2 ? 18 : 12}, actions[i]);
    }
}

static void any_even_extents_will_do(fixture *f)
{
    for (int64_t i = 0; i < COUNT(lattices); i++) {
        label("lattice %" PRId64, i);
        expect_definition(f, lattices[i], actions[COUNT(actions) - 1 - i]);
    }
}

/* Large enough to be swept in several slabs, by several threads. */
static void the_order_of_the_visits_misses_no_site(fixture *f)
{
    const lattice l = random_lattice(
        f, (ritz_gauge_options){.extents = {8, f->is_gpu ? 128 : 16, f->is_gpu ? 32 : 16, 4}}, INFINITY, 2);
    ritz_dirac *D = new_dirac(l, actions[0]);
    const ritz_field field = ritz_dirac_field(D, RITZ_ALL_SITES);
    const matrix x = random_fields(l, field, f->type, 1);
    ritz_operator *H = dirac_operator(D, RITZ_DIRAC_HOPPING, RITZ_ALL_SITES, f->type);
    EXPECT_CLOSE(applied_to_fields(f, l, H, field, RITZ_ALL_SITES, x), plain_wilson_hop(l, -1, x), 200 * f->eps);
    expect_columns_independent(f, H, 5);
}

static void every_action_is_gauge_covariant(fixture *f)
{
    for (int64_t i = 0; i < COUNT(actions); i++)
        expect_gauge_covariant(f, random_lattice(f, lattices[i], 0.5, 3), actions[i]);
}

static void the_adjoint_is_gamma5_m_gamma5_with_the_opposite_twist(fixture *f)
{
    for (int64_t i = 0; i < COUNT(actions); i++) {
        const lattice l = random_lattice(f, lattices[i], 0.5, 4);
        ritz_dirac_parameters opposite = actions[i];
        opposite.mu = -opposite.mu;
        ritz_dirac *D = new_dirac(l, actions[i]);
        const ritz_field field = ritz_dirac_field(D, RITZ_ALL_SITES);
        const matrix x = random_fields(l, field, f->type, 1), y = random_fields(l, field, f->type, 1),
                     g5 = gamma_matrix(4);
        ritz_operator *M = dirac_operator(D, RITZ_DIRAC_MATRIX, RITZ_ALL_SITES, f->type);
        ritz_operator *N = dirac_operator(new_dirac(l, opposite), RITZ_DIRAC_MATRIX, RITZ_ALL_SITES, f->type);
        const matrix Mx = applied_to_fields(f, l, M, field, RITZ_ALL_SITES, x);
        const matrix turned =
            times_spin_matrix(g5, applied_to_fields(f, l, N, field, RITZ_ALL_SITES, times_spin_matrix(g5, y)));
        EXPECT_CLOSE(product(adjoint(y), Mx), product(adjoint(turned), x), 100 * f->eps * norm(Mx));
    }
}

/* M e^(ipx) u = (1 - 2 kappa sum cos p + 2 i kappa sum gamma sin p) e^(ipx) u, with half-integer waves in time. */
static void a_plane_wave_in_the_free_field_gets_its_symbol(fixture *f)
{
    const lattice l = random_lattice(f, (ritz_gauge_options){.extents = {6, 4, 10, 8}}, 0, 0);
    const double waves[] = {1, 3, 2, 2.5}, kappa = actions[1].kappa;
    ritz_dirac *D = new_dirac(l, (ritz_dirac_parameters){.kappa = kappa, .csw = 1.3});
    const ritz_field field = ritz_dirac_field(D, RITZ_ALL_SITES);
    const matrix u = random_matrix(RITZ_C128, 12, 1), x = filled(RITZ_C128, 12 * l.volume, 1, 0);
    for (int64_t i = 0; i < x.rows; i++) x.entries[i] = u.entries[i % 12];
    matrix symbol = identity(RITZ_C128, 4);
    for (int axis = 0; axis < 4; axis++) {
        const double p = 2 * M_PI * waves[axis] / (double)l.extents[axis];
        for (int64_t i = 0; i < x.rows; i++) x.entries[i] *= cexp(I * p * (double)coordinate(l, i / 12, axis));
        symbol = combination(1, symbol, -2 * kappa,
                             combination(cos(p), identity(RITZ_C128, 4), -I * sin(p), gamma_matrix(axis)));
    }
    ritz_operator *M = dirac_operator(D, RITZ_DIRAC_MATRIX, RITZ_ALL_SITES, f->type);
    EXPECT_CLOSE(applied_to_fields(f, l, M, field, RITZ_ALL_SITES, x), times_spin_matrix(symbol, x), 100 * f->eps);
}

static void a_block_equals_its_columns_and_takes_one_launch_a_hop(fixture *f)
{
    for (int64_t i = 0; i < COUNT(actions); i++) {
        ritz_dirac *D = new_dirac(random_lattice(f, lattices[i], 0.5, 5), actions[i]);
        ritz_operator *A = dirac_operator(D, RITZ_DIRAC_NORMAL, RITZ_ODD_SITES, f->type);
        expect_columns_independent(f, A, 7 + i);
        EXPECT_EQUAL(launches_to_apply(f, A, 12), 4);
    }
}

/* CG and BiCGStab use the inner products of the epilogue, and the shift its addend. */
static void solvers_converge_through_the_fused_epilogue(fixture *f)
{
    for (int64_t i = 0; i < COUNT(actions); i++) {
        ritz_dirac *D = new_dirac(random_lattice(f, lattices[i], 0.5, 6), actions[i]);
        ritz_operator *A = dirac_operator(D, RITZ_DIRAC_NORMAL, i % 2 ? RITZ_ALL_SITES : RITZ_EVEN_SITES, f->type);
        const matrix b = random_matrix(f->type, ritz_operator_describe(A).rows, 3);
        const ritz_block x = new_block(f, f->type, b.rows, b.cols);
        const ritz_linsolve_options options = {.shift = {0.1, 0}, .mixed_precision = i % 3 == 0, .max_iterations = 200};
        EXPECT_OK((i < 3 ? ritz_cg : ritz_bicgstab)(A, upload(f, b), x, &options, NULL));
        EXPECT_AT_MOST(norm(combination(1, applied(f, shift_of(A, 0.1), download(f, x), 0), -1, b)),
                       1.1 * sqrt(f->eps) * norm(b));
    }
}

int main(void)
{
    const test tests[] = {
        TEST(every_action_follows_its_definition, COMPLEX_TYPES),
        TEST(any_even_extents_will_do, COMPLEX_TYPES),
        TEST(the_order_of_the_visits_misses_no_site, COMPLEX_TYPES),
        TEST(every_action_is_gauge_covariant, COMPLEX_TYPES),
        TEST(the_adjoint_is_gamma5_m_gamma5_with_the_opposite_twist, COMPLEX_TYPES),
        TEST(a_plane_wave_in_the_free_field_gets_its_symbol, COMPLEX_TYPES),
        TEST(a_block_equals_its_columns_and_takes_one_launch_a_hop, COMPLEX_TYPES),
        TEST(solvers_converge_through_the_fused_epilogue, COMPLEX_TYPES),
    };
    return run_suite(EVERY_BUILD, tests, COUNT(tests));
}

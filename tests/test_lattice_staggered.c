/* Plain staggered quarks and HISQ, against their definitions and their symmetries. */
#include "support/lattice_staggered.h"

#include <string.h>

static const ritz_dirac_parameters actions[] = {
    {RITZ_STAGGERED, .mass = 0.4},
    {RITZ_HISQ, .mass = 0.6, .naik = -0.2},
    {RITZ_STAGGERED, .mass = -0.7, .periodic_time = true},
    {RITZ_HISQ, .mass = 0.5, .periodic_time = true},
};

/* They fold along four, three, two, one and no axes. Three steps go round an extent of two more than once. */
static const ritz_gauge_options lattices[] = {
    {.extents = {4, 4, 4, 8}}, {.extents = {4, 4, 4, 2}, 18},  {.extents = {4, 2, 10, 4}},
    {.extents = {6, 2, 4, 6}}, {.extents = {2, 6, 2, 10}, 18}, {.extents = {2, 2, 2, 2}},
};

static matrix twice_the_mass(lattice l, ritz_dirac_parameters p, matrix x)
{
    (void)l;
    return scaled(2 * p.mass, x);
}

static void expect_definition(fixture *f, ritz_gauge_options options, ritz_dirac_parameters p)
{
    const size_t mark = ownership_mark();
    expect_forms_follow(f, random_lattice(f, options, 0.5, 1), p,
                        (plain_action){plain_staggered_hop, twice_the_mass, -1});
    release_since(mark);
}

static void both_actions_follow_their_definitions_on_any_even_extents(fixture *f)
{
    for (int64_t i = 0; i < 2 * COUNT(lattices); i++) {
        label("lattice %" PRId64 ", action %" PRId64, i / 2, i % 2);
        expect_definition(f, lattices[i / 2], actions[i % 2]);
    }
}

static void time_may_be_periodic(fixture *f)
{
    expect_definition(f, lattices[2], actions[2]);
    expect_definition(f, lattices[1], actions[3]);
}

/* Large enough to be swept in several slabs, by several threads. */
static void the_order_of_the_visits_misses_no_site(fixture *f)
{
    const lattice l = random_lattice(
        f, (ritz_gauge_options){.extents = {8, f->is_gpu ? 128 : 12, f->is_gpu ? 16 : 8, 4}}, INFINITY, 2);
    ritz_dirac *D = new_dirac(l, actions[0]);
    const ritz_field field = ritz_dirac_field(D, RITZ_ALL_SITES);
    const matrix x = random_fields(l, field, f->type, 1);
    ritz_operator *H = dirac_operator(D, RITZ_DIRAC_HOPPING, RITZ_ALL_SITES, f->type);
    EXPECT_CLOSE(applied_to_fields(f, l, H, field, RITZ_ALL_SITES, x), plain_staggered_hop(l, actions[0], x),
                 200 * f->eps);
    expect_columns_independent(f, H, f->is_gpu ? 29 : 5);
}

static void both_actions_are_gauge_covariant(fixture *f)
{
    for (int64_t i = 0; i < COUNT(actions); i++)
        expect_gauge_covariant(f, random_lattice(f, lattices[i], 0.5, 3), actions[i]);
}

static void the_massless_operator_is_anti_hermitian(fixture *f)
{
    for (int64_t i = 0; i < COUNT(lattices); i++) {
        const ritz_dirac_parameters p = {.action = actions[i % 2].action};
        ritz_dirac *D = new_dirac(random_lattice(f, lattices[i], INFINITY, 4), p);
        ritz_operator *M = dirac_operator(D, RITZ_DIRAC_MATRIX, RITZ_ALL_SITES, f->type);
        const matrix x = random_matrix(f->type, ritz_operator_describe(M).rows, 3), Mx = applied(f, M, x, 0);
        EXPECT_CLOSE(product(adjoint(x), Mx), scaled(-1, product(adjoint(Mx), x)), 100 * f->eps * norm(Mx));
    }
}

/* M'M e^(ipx) u = (4 m^2 + 4 sum s^2) e^(ipx) u, with half-integer waves in time. For plain quarks s is sin p, and for
 * HISQ (9 + epsilon) / 8 sin p - (1 + epsilon) / 24 sin 3p. */
static void a_plane_wave_in_the_free_field_gets_its_symbol(fixture *f)
{
    const lattice l = random_lattice(f, (ritz_gauge_options){.extents = {6, 4, 10, 8}}, 0, 0);
    const double waves[] = {1, 3, 2, 2.5};
    for (int64_t k = 0; k < 2; k++) {
        const ritz_dirac_parameters a = actions[k];
        const matrix u = random_matrix(RITZ_C128, 3, 1), x = filled(RITZ_C128, 3 * l.volume, 1, 0);
        for (int64_t i = 0; i < x.rows; i++) x.entries[i] = u.entries[i % 3];
        double symbol = 4 * a.mass * a.mass;
        for (int axis = 0; axis < 4; axis++) {
            const double p = 2 * M_PI * waves[axis] / (double)l.extents[axis];
            const double s = k ? (9 + a.naik) / 8 * sin(p) - (1 + a.naik) / 24 * sin(3 * p) : sin(p);
            for (int64_t i = 0; i < x.rows; i++) x.entries[i] *= cexp(I * p * (double)coordinate(l, i / 3, axis));
            symbol += 4 * s * s;
        }
        ritz_dirac *D = new_dirac(l, a);
        ritz_operator *N = dirac_operator(D, RITZ_DIRAC_NORMAL, RITZ_ALL_SITES, f->type);
        EXPECT_CLOSE(applied_to_fields(f, l, N, ritz_dirac_field(D, RITZ_ALL_SITES), RITZ_ALL_SITES, x),
                     scaled(symbol, x), 50 * f->eps * symbol);
    }
}

static void a_block_equals_its_columns_and_takes_one_launch_a_hop(fixture *f)
{
    for (int64_t i = 0; i < COUNT(lattices); i++) {
        ritz_dirac *D = new_dirac(random_lattice(f, lattices[i], 0.5, 5), actions[i % 4]);
        ritz_operator *A = dirac_operator(D, RITZ_DIRAC_NORMAL, RITZ_ODD_SITES, f->type);
        expect_columns_independent(f, A, 2 + 3 * i);
        EXPECT_EQUAL(launches_to_apply(f, A, 12), 2);
    }
}

/* CG and BiCGStab use the inner products of the epilogue, and the shift its addend. A zero column ends at once. */
static void solvers_converge_through_the_fused_epilogue(fixture *f)
{
    for (int64_t i = 0; i < COUNT(lattices); i++) {
        ritz_dirac *D = new_dirac(random_lattice(f, lattices[i], 0.5, 6), actions[i % 4]);
        ritz_operator *A = dirac_operator(D, RITZ_DIRAC_NORMAL, i % 2 ? RITZ_ALL_SITES : RITZ_EVEN_SITES, f->type);
        const matrix b = random_matrix(f->type, ritz_operator_describe(A).rows, 2 + i);
        memset(&AT(b, 0, i / 2), 0, (size_t)b.rows * sizeof(number));
        const ritz_block x = new_block(f, f->type, b.rows, b.cols);
        const ritz_linsolve_options options = {.shift = {0.1, 0}, .mixed_precision = i % 3 == 1, .max_iterations = 200};
        EXPECT_OK((i < 3 ? ritz_cg : ritz_bicgstab)(A, upload(f, b), x, &options, NULL));
        EXPECT_AT_MOST(norm(combination(1, applied(f, shift_of(A, 0.1), download(f, x), 0), -1, b)),
                       1.1 * sqrt(f->eps) * norm(b));
    }
}

static void mass_zero_is_refused_only_where_it_must_be_inverted(fixture *f)
{
    const lattice l = random_lattice(f, lattices[5], 0.5, 7);
    const ritz_dirac_parameters p = {.action = RITZ_HISQ};
    ritz_dirac *D = new_dirac(l, p);
    const ritz_field even = ritz_dirac_field(D, RITZ_EVEN_SITES);
    const matrix x = random_fields(l, even, f->type, 2);
    ritz_operator *A = dirac_operator(D, RITZ_DIRAC_NORMAL, RITZ_EVEN_SITES, f->type);
    EXPECT_CLOSE(applied_to_fields(f, l, A, even, RITZ_EVEN_SITES, x),
                 scaled(-1, plain_staggered_hop(l, p, plain_staggered_hop(l, p, x))), 1000 * f->eps);
    EXPECT_REFUSED(ritz_dirac_operator(D, RITZ_DIRAC_MATRIX, RITZ_EVEN_SITES, f->type, &A));
    EXPECT(strstr(ritz_message(f->ctx), "the mass is 0"));
}

/* With one row zero in every link, so it is in every path that starts forward; and in the rest with the column too. */
static void a_smeared_link_without_a_projection_is_refused(fixture *f)
{
    const lattice l = random_lattice(f, lattices[5], 0.5, 8);
    for (int64_t i = 0; i < 12 * l.volume; i++) l.links[i / 3].at[1][i % 3] = l.links[i / 3].at[i % 3][1] = 0;
    ritz_gauge *U;
    ritz_dirac *D;
    own_gauge(ritz_gauge_import(f->ctx, &lattices[5], &(ritz_links){{l.links}, .type = RITZ_C128}, &U), &U);
    EXPECT_REFUSED(ritz_dirac_create(U, &actions[1], &D));
    EXPECT(!D && strstr(ritz_message(f->ctx), "64 smeared links are singular"));
}

int main(void)
{
    const test tests[] = {
        TEST(both_actions_follow_their_definitions_on_any_even_extents, COMPLEX_TYPES),
        TEST(time_may_be_periodic, COMPLEX_TYPES),
        TEST(the_order_of_the_visits_misses_no_site, COMPLEX_TYPES),
        TEST(both_actions_are_gauge_covariant, COMPLEX_TYPES),
        TEST(the_massless_operator_is_anti_hermitian, COMPLEX_TYPES),
        TEST(a_plane_wave_in_the_free_field_gets_its_symbol, COMPLEX_TYPES),
        TEST(a_block_equals_its_columns_and_takes_one_launch_a_hop, COMPLEX_TYPES),
        TEST(solvers_converge_through_the_fused_epilogue, COMPLEX_TYPES),
        TEST(mass_zero_is_refused_only_where_it_must_be_inverted, COMPLEX_TYPES),
        TEST(a_smeared_link_without_a_projection_is_refused, ONE_TYPE),
    };
    return run_suite(EVERY_BUILD, tests, COUNT(tests));
}

/* The Möbius domain-wall action, against its definition and its symmetries. */
#include "support/lattice.h"

#include <string.h>

#define MOBIUS(slices, ...)                    \
    {                                          \
        RITZ_MOBIUS, .ls = slices, __VA_ARGS__ \
    }

static const ritz_dirac_parameters shamir = MOBIUS(4, .mass = 0.1, .m5 = -1.8, .b = 1),
                                   scaled_shamir = MOBIUS(5, .mass = 0.05, .m5 = -1.4, .b = 1.5, .c = 0.5);

static matrix chiral_part(int chirality, matrix x)
{
    return combination(0.5, x, 0.5 * chirality, times_spin_matrix(gamma_matrix(4), x));
}

/* Slice s gets slice s + way, times -m if that goes round. */
static matrix from_next_slice(lattice l, ritz_dirac_parameters p, int way, matrix x)
{
    const matrix y = filled(RITZ_C128, x.rows, x.cols, 0);
    const int64_t of_slice = 12 * l.volume;
    for (int64_t j = 0; j < x.cols; j++)
        for (int64_t i = 0; i < x.rows; i++) {
            const int64_t from = i + way * of_slice;
            AT(y, i, j) = (from < 0 || from >= x.rows ? -p.mass : 1) * AT(x, (from + x.rows) % x.rows, j);
        }
    return y;
}

static matrix plain_fifth_hop(lattice l, ritz_dirac_parameters p, matrix x)
{
    return combination(1, chiral_part(-1, from_next_slice(l, p, 1, x)), 1,
                       chiral_part(1, from_next_slice(l, p, -1, x)));
}

static double kappa_b(ritz_dirac_parameters p)
{
    return 0.5 / (p.b * (4 + p.m5) + 1);
}

static matrix plain_hop(lattice l, ritz_dirac_parameters p, matrix x)
{
    return plain_wilson_hop(l, p.periodic_time ? 1 : -1, combination(p.b, x, p.c, plain_fifth_hop(l, p, x)));
}

static matrix plain_site_term(lattice l, ritz_dirac_parameters p, matrix x)
{
    return combination(1, x, 2 * kappa_b(p) * (p.c * (4 + p.m5) - 1), plain_fifth_hop(l, p, x));
}

static void expect_definition(fixture *f, ritz_gauge_options options, ritz_dirac_parameters p)
{
    const size_t mark = ownership_mark();
    expect_forms_follow(f, random_lattice(f, options, 0.5, 1), p,
                        (plain_action){plain_hop, plain_site_term, kappa_b(p)});
    release_since(mark);
}

static void any_even_extents_will_do(fixture *f)
{
    const ritz_gauge_options lattices[] = {
        {.extents = {4, 4, 4, 4}}, {.extents = {4, 2, 6, 4}, 18}, {.extents = {2, 6, 2, 10}}};
    for (int64_t i = 0; i < COUNT(lattices); i++) {
        label("lattice %" PRId64, i);
        ritz_dirac_parameters p = scaled_shamir;
        p.ls = 3;
        expect_definition(f, lattices[i], p);
    }
}

static void any_parameters_will_do(fixture *f)
{
    const ritz_dirac_parameters actions[] = {
        shamir,
        scaled_shamir,
        MOBIUS(2, .mass = 1, .m5 = -1, .b = 1, .c = 1, .periodic_time = true),
        MOBIUS(12, .mass = 0, .m5 = -1.8, .b = 2),
        MOBIUS(7, .mass = 0.2, .m5 = -2, .b = 1.5, .c = 0.5),  /* kappa_c is infinite */
        MOBIUS(13, .mass = 0.5, .m5 = -1, .b = 0.2, .c = 1.4), /* kappa_b / kappa_c = 2 */
    };
    for (int64_t i = 0; i < COUNT(actions); i++) {
        label("action %" PRId64, i);
        expect_definition(f, (ritz_gauge_options){.extents = {4, 2, 2, 4}, i % 2 ? 18 : 12}, actions[i]);
    }
}

/* More than a GPU's shared memory holds, in double precision. */
static void the_most_slices_will_do(fixture *f)
{
    ritz_dirac_parameters p = scaled_shamir;
    p.ls = 64;
    expect_definition(f, (ritz_gauge_options){.extents = {2, 2, 2, 2}}, p);
    if (f->is_gpu) expect_definition(f, (ritz_gauge_options){.extents = {4, 4, 2, 4}}, p);
}

static void the_action_is_gauge_covariant(fixture *f)
{
    expect_gauge_covariant(f, random_lattice(f, (ritz_gauge_options){.extents = {4, 6, 2, 4}}, 0.5, 2), scaled_shamir);
}

static matrix applied_matrix(fixture *f, lattice l, ritz_dirac *D, matrix x)
{
    return applied_to_fields(f, l, dirac_operator(D, RITZ_DIRAC_MATRIX, RITZ_ALL_SITES, f->type),
                             ritz_dirac_field(D, RITZ_ALL_SITES), RITZ_ALL_SITES, x);
}

/* gamma_5 R x, where R reverses the slices. */
static matrix reflected(lattice l, matrix x)
{
    const matrix y = filled(RITZ_C128, x.rows, 1, 0);
    const int64_t of_slice = 12 * l.volume;
    for (int64_t i = 0; i < x.rows; i++)
        y.entries[i] = x.entries[x.rows - (i / of_slice + 1) * of_slice + i % of_slice];
    return times_spin_matrix(gamma_matrix(4), y);
}

/* gamma_5 R M is Hermitian if c = 0. Otherwise B' gamma_5 R M is, for B = b + c S. */
static void the_action_is_hermitian_under_gamma5_and_reflection(fixture *f)
{
    const lattice l = random_lattice(f, (ritz_gauge_options){.extents = {4, 2, 6, 4}}, 0.5, 3);
    for (int i = 0; i < 2; i++) {
        const ritz_dirac_parameters p = i ? scaled_shamir : shamir;
        ritz_dirac *D = new_dirac(l, p);
        const ritz_field field = ritz_dirac_field(D, RITZ_ALL_SITES);
        const matrix x = random_fields(l, field, f->type, 1), y = random_fields(l, field, f->type, 1);
        const matrix Bx = combination(p.b, x, p.c, plain_fifth_hop(l, p, x)), Mx = applied_matrix(f, l, D, x);
        const matrix By = combination(p.b, y, p.c, plain_fifth_hop(l, p, y)), My = applied_matrix(f, l, D, y);
        EXPECT_CLOSE(product(adjoint(By), reflected(l, Mx)), product(adjoint(reflected(l, My)), Bx),
                     100 * f->eps * norm(Mx));
    }
}

/* On a plane wave, D_w = 4 + m5 - sum cos p + i sum gamma sin p, and M = 2 kappa_b (b D_w + 1 + (c D_w - 1) S). */
static void a_plane_wave_in_the_free_field_gets_its_symbol(fixture *f)
{
    const lattice l = random_lattice(f, (ritz_gauge_options){.extents = {6, 4, 10, 4}}, 0, 0);
    const ritz_dirac_parameters a = scaled_shamir;
    const double waves[] = {1, 3, 2, 1.5};
    const matrix one = identity(RITZ_C128, 4), u = random_matrix(RITZ_C128, 12, a.ls);
    const matrix x = filled(RITZ_C128, 12 * l.volume * a.ls, 1, 0);
    for (int64_t i = 0; i < x.rows; i++) x.entries[i] = AT(u, i % 12, i / 12 / l.volume);
    matrix wilson = scaled(4 + a.m5, one);
    for (int axis = 0; axis < 4; axis++) {
        const double p = 2 * M_PI * waves[axis] / (double)l.extents[axis];
        for (int64_t i = 0; i < x.rows; i++)
            x.entries[i] *= cexp(I * p * (double)coordinate(l, i / 12 % l.volume, axis));
        wilson = combination(1, wilson, 1, combination(-cos(p), one, I * sin(p), gamma_matrix(axis)));
    }
    const matrix expected =
        combination(2 * kappa_b(a), times_spin_matrix(combination(a.b, wilson, 1, one), x), 2 * kappa_b(a),
                    times_spin_matrix(combination(a.c, wilson, -1, one), plain_fifth_hop(l, a, x)));
    EXPECT_CLOSE(applied_matrix(f, l, new_dirac(l, a), x), expected, 100 * f->eps);
}

/* The quark's propagator is (D_ov^-1 - 1) / (1 - m), with 2 D_ov = 1 + m + (1 - m) sign(|K|) K / |K|, where
 * K = (b + c) D_w / (2 + (b - c) D_w) and the sign of h is ((1 + h)^Ls - (1 - h)^Ls) / ((1 + h)^Ls + (1 - h)^Ls).
 * On a plane wave, the unit vector along sum gamma sin p, times i, is a square root of -1 like any other. */
static void the_free_propagator_is_that_of_the_overlap_operator(fixture *f)
{
    const lattice l = random_lattice(f, (ritz_gauge_options){.extents = {4, 2, 2, 6}}, 0, 0);
    const double p[] = {M_PI / 2, 0, 0, M_PI / 6}, sine = hypot(sin(p[0]), sin(p[3]));
    const matrix root = combination(I * sin(p[0]) / sine, gamma_matrix(0), I * sin(p[3]) / sine, gamma_matrix(3));
    const matrix u = random_matrix(RITZ_C128, 12, 1), eta = filled(RITZ_C128, 12 * l.volume, 1, 0);
    for (int64_t i = 0; i < eta.rows; i++)
        eta.entries[i] = u.entries[i % 12] *
                         cexp(I * (p[0] * (double)coordinate(l, i / 12, 0) + p[3] * (double)coordinate(l, i / 12, 3)));
    for (int i = 0; i < 2; i++) {
        const ritz_dirac_parameters a = i ? scaled_shamir : shamir;
        const number wilson = 2 + a.m5 - cos(p[0]) - cos(p[3]) + I * sine,
                     K = (a.b + a.c) * wilson / (2 + (a.b - a.c) * wilson);
        const double T = pow((1 - cabs(K)) / (1 + cabs(K)), (double)a.ls), sign = (1 - T) / (1 + T);
        const number G = (2 / (1 + a.mass + (1 - a.mass) * sign * K / cabs(K)) - 1) / (1 - a.mass);
        ritz_dirac *D = new_dirac(l, a);
        const ritz_field quark = ritz_quark_field(D);
        const ritz_block source = fields_on_device(f, l, quark, eta), q = new_block(f, f->type, source.rows, 1);
        EXPECT_OK(ritz_propagate(D, source, q, NULL, NULL));
        EXPECT_CLOSE(fields_on_host(l, quark, q), combination(creal(G), eta, cimag(G), times_spin_matrix(root, eta)),
                     f->type == RITZ_C64 ? 1e-4 : 1e-9);
    }
}

/* Four hops, and for c != 0 the first B, which a GPU fuses too in c64. */
static void a_block_equals_its_columns_and_takes_one_launch_a_hop(fixture *f)
{
    const lattice l = random_lattice(f, (ritz_gauge_options){.extents = {4, 4, 2, 4}}, 0.5, 4);
    for (int i = 0; i < 2; i++) {
        ritz_dirac *D = new_dirac(l, i ? scaled_shamir : shamir);
        ritz_operator *A = dirac_operator(D, RITZ_DIRAC_NORMAL, RITZ_ODD_SITES, f->type);
        expect_columns_independent(f, A, 13);
        expect_columns_independent(f, dirac_operator(D, RITZ_DIRAC_NORMAL, RITZ_ALL_SITES, f->type), 11);
        EXPECT_EQUAL(launches_to_apply(f, A, 12), 4 + (i && !(f->is_gpu && f->type == RITZ_C64)));
    }
}

static void solvers_converge_through_the_fused_epilogue(fixture *f)
{
    const lattice l = random_lattice(f, (ritz_gauge_options){.extents = {4, 4, 2, 4}}, 0.5, 5);
    for (int i = 0; i < 4; i++) {
        ritz_dirac *D = new_dirac(l, i ? scaled_shamir : shamir);
        ritz_operator *A = dirac_operator(D, RITZ_DIRAC_NORMAL, i == 1 ? RITZ_ALL_SITES : RITZ_EVEN_SITES, f->type);
        const matrix b = random_matrix(f->type, ritz_operator_describe(A).rows, 3);
        const ritz_block x = new_block(f, f->type, b.rows, b.cols);
        const ritz_linsolve_options options = {.shift = {0.1, 0}, .mixed_precision = i == 2, .max_iterations = 300};
        EXPECT_OK((i < 3 ? ritz_cg : ritz_bicgstab)(A, upload(f, b), x, &options, NULL));
        EXPECT_AT_MOST(norm(combination(1, applied(f, shift_of(A, 0.1), download(f, x), 0), -1, b)),
                       1.1 * sqrt(f->eps) * norm(b));
    }
}

static void bad_parameters_are_refused(fixture *f)
{
    const lattice l = random_lattice(f, (ritz_gauge_options){.extents = {2, 2, 2, 2}}, 0.5, 6);
    const struct {
        ritz_dirac_parameters p;
        const char *cause;
    } cases[] = {{MOBIUS(1, .b = 1), "from 2 to 64"},
                 {MOBIUS(65, .b = 1), "from 2 to 64"},
                 {MOBIUS(4, .m5 = -1.8), "b and c are not given"},
                 {MOBIUS(4, .m5 = 1.8, .b = 1), "has m5 = -1.8"},
                 {MOBIUS(4, .m5 = -5, .b = 1), "kappa_b is infinite"},
                 {MOBIUS(4, .b = 1, .kappa = 0.1), "has no kappa"}};
    ritz_dirac *D;
    for (int64_t i = 0; i < COUNT(cases); i++) {
        EXPECT_REFUSED(ritz_dirac_create(l.gauge, &cases[i].p, &D));
        EXPECT(!D && strstr(ritz_message(f->ctx), cases[i].cause));
    }
}

/* The first has a zero eigenvalue, and the inverse of the second has entries of 4^40. M needs no inverse. */
static void a_singular_block_is_refused_where_it_is_inverted(fixture *f)
{
    const lattice l = random_lattice(f, (ritz_gauge_options){.extents = {2, 2, 2, 2}}, 0.5, 7);
    const ritz_dirac_parameters actions[] = {MOBIUS(4, .mass = -16, .m5 = -3, .b = 1), MOBIUS(40, .m5 = -4.75, .b = 1)};
    for (int64_t i = 0; i < COUNT(actions); i++) {
        ritz_dirac *D = new_dirac(l, actions[i]);
        ritz_operator *A;
        EXPECT_REFUSED(ritz_dirac_operator(D, RITZ_DIRAC_MATRIX, RITZ_ODD_SITES, f->type, &A));
        EXPECT(strstr(ritz_message(f->ctx), "singular"));
        EXPECT(dirac_operator(D, RITZ_DIRAC_MATRIX, RITZ_ALL_SITES, f->type));
    }
}

int main(void)
{
    const test tests[] = {
        TEST(any_even_extents_will_do, COMPLEX_TYPES),
        TEST(any_parameters_will_do, COMPLEX_TYPES),
        TEST(the_most_slices_will_do, COMPLEX_TYPES),
        TEST(the_action_is_gauge_covariant, COMPLEX_TYPES),
        TEST(the_action_is_hermitian_under_gamma5_and_reflection, COMPLEX_TYPES),
        TEST(a_plane_wave_in_the_free_field_gets_its_symbol, COMPLEX_TYPES),
        TEST(the_free_propagator_is_that_of_the_overlap_operator, COMPLEX_TYPES),
        TEST(a_block_equals_its_columns_and_takes_one_launch_a_hop, COMPLEX_TYPES),
        TEST(solvers_converge_through_the_fused_epilogue, COMPLEX_TYPES),
        TEST(bad_parameters_are_refused, COMPLEX_TYPES),
        TEST(a_singular_block_is_refused_where_it_is_inverted, COMPLEX_TYPES),
    };
    return run_suite(EVERY_BUILD, tests, COUNT(tests));
}

/* Point sources, propagators, the pion and the lowest modes, against their definitions and the free field. The values
 * for real gauge fields are checked through the command line. */
#include "support/lattice_solves.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

/* They fold along time and not, and have tiles of 32 and of 8 sites. */
static const ritz_gauge_options lattices[] = {{.extents = {4, 2, 2, 4}}, {.extents = {2, 2, 2, 6}}};

static int64_t natural_site(lattice l, const int64_t *at)
{
    return at[0] + l.extents[0] * (at[1] + l.extents[1] * (at[2] + l.extents[2] * at[3]));
}

static matrix exported(ritz_field field, ritz_block x, ritz_gamma_basis basis)
{
    const matrix host = filled(RITZ_C128, x.rows, x.cols, NAN);
    EXPECT_OK(ritz_field_export(field, x, &(ritz_spinors){host.entries, RITZ_C128, .basis = basis}));
    return host;
}

static void a_point_source_is_one_component_at_one_site(fixture *f)
{
    const lattice l = random_lattice(f, (ritz_gauge_options){.extents = {4, 6, 2, 8}}, 0, 1);
    const int64_t sites[][4] = {{0, 0, 0, 0}, {3, 5, 1, 7}, {2, 3, 0, 4}};
    for (int i = 0; i < 6; i++) {
        const ritz_field field = {l.gauge, i < 3 ? 4 : 1, 2, RITZ_ALL_SITES};
        const int64_t per_site = (int64_t)3 * field.spins, first = 1;
        const ritz_block sources = random_block(f, field, 2 * per_site - first, 1);
        EXPECT_OK(ritz_point_sources(field, sites[i % 3], i % 3, first, sources));
        const matrix expected = filled(RITZ_C128, sources.rows, sources.cols, 0);
        for (int64_t c = first; c < 2 * per_site; c++)
            AT(expected, (c / per_site * l.volume + natural_site(l, sites[i % 3])) * per_site + c % per_site,
               c - first) = 1;
        EXPECT_CLOSE(exported(field, sources, i % 3), expected, 4 * f->eps);
    }
}

/* Of thousands of terms added one by one. */
static const double HOST_SUM_ERROR = 100 * DBL_EPSILON;

static matrix plain_pion(lattice l, ritz_field field, matrix G)
{
    const matrix pion = filled(RITZ_C128, field.slices * l.extents[3], 1, 0);
    for (int64_t j = 0; j < G.cols; j++)
        for (int64_t i = 0; i < G.rows; i++) AT(pion, i / (G.rows / pion.rows), 0) += AT(G, i, j) * conj(AT(G, i, j));
    return pion;
}

static void the_pion_sums_each_time_slice(fixture *f)
{
    const ritz_gauge_options shapes[] = {
        {.extents = {4, 4, 4, 8}}, {.extents = {6, 2, 4, 10}}, {.extents = {16, 16, 8, 2}}};
    for (int64_t i = 0; i < COUNT(shapes); i++) {
        const lattice l = random_lattice(f, shapes[i], 0, 1);
        const ritz_field field = {l.gauge, i == 2 ? 1 : 4, i ? 1 : 2, RITZ_ALL_SITES};
        const matrix G = random_fields(l, field, f->type, 3), expected = plain_pion(l, field, G);
        double *pion = scratch(expected.rows, sizeof *pion);
        pion[0] = NAN;
        EXPECT_OK(ritz_pion_correlator(field, fields_on_device(f, l, field, G), pion));
        EXPECT_CLOSE(unpacked(RITZ_F64, expected.rows, 1, pion), expected, (f->eps + HOST_SUM_ERROR) * norm(expected));
    }
}

typedef struct propagator {
    matrix G, pion;
    ritz_report report;
} propagator;

static propagator point_propagator(fixture *f, lattice l, ritz_dirac *D, const int64_t *site)
{
    const ritz_field field = ritz_quark_field(D);
    const int64_t length = field.slices * l.extents[3];
    propagator p = {.G = filled(RITZ_C128, ritz_field_rows(field), (int64_t)3 * field.spins, NAN)};
    ritz_propagator asked = {
        .single = f->type == RITZ_C64, .pion = scratch(length, sizeof(double)), .G = {p.G.entries, RITZ_C128}};
    memcpy(asked.site, site, sizeof asked.site);
    EXPECT_OK(ritz_point_propagator(D, &asked, NULL, &p.report));
    p.pion = unpacked(RITZ_F64, length, 1, asked.pion);
    return p;
}

static double accuracy(const fixture *f)
{
    return f->type == RITZ_C128 ? 1e-9 : 1e-4;
}

static void a_propagator_inverts_the_operator_of_the_mass_normalisation(fixture *f)
{
    for (int action = 0; action < MOBIUS; action++) {
        label("action %d", action);
        const ritz_dirac_parameters parameters = sample_actions[action];
        const lattice l = random_lattice(f, lattices[action % 2], 0.3, 1);
        ritz_dirac *D = new_dirac(l, parameters);
        const int64_t site[] = {1, 0, action % 2, 3};
        const propagator p = point_propagator(f, l, D, site);
        const ritz_field field = ritz_quark_field(D);
        const matrix expected = filled(RITZ_C128, p.G.rows, p.G.cols, 0);
        for (int64_t j = 0; j < p.G.cols; j++)
            AT(expected, natural_site(l, site) * p.G.cols + j, j) = field.spins == 4 ? 2 * parameters.kappa : 1;
        ritz_operator *M = dirac_operator(D, RITZ_DIRAC_MATRIX, RITZ_ALL_SITES, f->type);
        EXPECT_CLOSE(applied_to_fields(f, l, M, field, RITZ_ALL_SITES, p.G), expected, accuracy(f));
        EXPECT_CLOSE(p.pion, plain_pion(l, field, p.G), (10 * f->eps + HOST_SUM_ERROR) * norm(p.pion));
    }
}

static void any_sources_propagate_as_points_do(fixture *f)
{
    const int actions[] = {CLOVER, STAGGERED, MOBIUS};
    for (int64_t i = 0; i < COUNT(actions); i++) {
        const lattice l = random_lattice(f, lattices[1], 0.3, 1);
        ritz_dirac *D = new_dirac(l, sample_actions[actions[i]]);
        const int64_t site[] = {0, 1, 0, 2};
        const ritz_field field = ritz_quark_field(D);
        const ritz_block sources = random_block(f, field, 2, 1), G = zeros_like(f, sources);
        EXPECT_OK(ritz_point_sources(field, site, RITZ_DEGRAND_ROSSI, 1, sources));
        EXPECT_OK(ritz_propagate(D, sources, G, NULL, NULL));
        EXPECT_CLOSE(fields_on_host(l, field, G), columns_of(point_propagator(f, l, D, site).G, 1, 2), accuracy(f));
    }
}

/* a' G b = (gamma_5 G gamma_5 a)' b, which a wrong source or sink on the walls would break. */
static void the_mobius_propagator_is_gamma5_hermitian(fixture *f)
{
    const lattice l = random_lattice(f, lattices[0], 0.3, 1);
    ritz_dirac *D = new_dirac(l, sample_actions[MOBIUS]);
    const ritz_field field = ritz_quark_field(D);
    const matrix sources = random_fields(l, field, f->type, 3);
    const ritz_block b = fields_on_device(f, l, field, sources), G = zeros_like(f, b);
    EXPECT_OK(ritz_propagate(D, b, G, NULL, NULL));
    const matrix sandwich = product(adjoint(sources), times_spin_matrix(gamma_matrix(4), fields_on_host(l, field, G)));
    EXPECT(norm(sandwich) > 1);
    EXPECT_CLOSE(sandwich, adjoint(sandwich), accuracy(f) * norm(sandwich));
}

static void the_pion_is_gauge_invariant(fixture *f)
{
    const lattice l = random_lattice(f, lattices[1], 0.3, 1), after = randomly_transformed(f, l).after;
    const int64_t origin[4] = {0};
    for (int action = DOUBLET; action < SAMPLE_ACTIONS; action++) {
        const matrix pion = point_propagator(f, l, new_dirac(l, sample_actions[action]), origin).pion;
        EXPECT_CLOSE(point_propagator(f, after, new_dirac(after, sample_actions[action]), origin).pion, pion,
                     accuracy(f) * norm(pion));
    }
}

static void a_propagator_too_large_for_memory_is_split(fixture *f)
{
    const int actions[] = {WILSON, MOBIUS};
    const int64_t origin[4] = {0};
    for (int64_t i = 0; i < COUNT(actions); i++) {
        switch_context(f, (ritz_context_options){0});
        lattice l = random_lattice(f, lattices[0], 0.3, 1);
        const propagator whole = point_propagator(f, l, new_dirac(l, sample_actions[actions[i]]), origin);
        switch_context(f, (ritz_context_options){.max_memory = ritz_profile_read(f->ctx).peak_memory / 3});
        l = random_lattice(f, lattices[0], 0.3, 1);
        const propagator split = point_propagator(f, l, new_dirac(l, sample_actions[actions[i]]), origin);
        EXPECT(whole.report.batches == 1 && split.report.batches >= 3);
        EXPECT_CLOSE(split.G, whole.G, accuracy(f));
        EXPECT_CLOSE(split.pion, whole.pion, accuracy(f));
    }
}

/* The cap rises from too little for the gauge field, so that memory runs out at each step in turn. */
static void running_out_of_memory_leaks_nothing(fixture *f)
{
    ritz_status status = RITZ_OUT_OF_MEMORY;
    int failures = 0;
    for (size_t cap = 40000; status != RITZ_OK; cap += cap / 12) {
        switch_context(f, (ritz_context_options){.max_memory = cap});
        ritz_gauge *U;
        ritz_dirac *D = NULL;
        double pion[6];
        ritz_eigenpairs pairs = {.values = &(ritz_complex){0}};
        status = ritz_gauge_random(f->ctx, &lattices[1], 0.3, 1, &U);
        if (!status) status = ritz_dirac_create(U, &sample_actions[CLOVER], &D);
        if (!status) status = ritz_point_propagator(D, &(ritz_propagator){.pion = pion}, NULL, NULL);
        if (!status) status = ritz_dirac_modes(D, 1, &pairs, &(ritz_modes_options){.solver.rtol = 0.1}, NULL);
        failures += D && status;
        EXPECT(status == RITZ_OK || status == RITZ_OUT_OF_MEMORY);
        ritz_dirac_destroy(D);
        ritz_gauge_destroy(U);
        EXPECT_EQUAL(ritz_profile_read(f->ctx).memory_in_use, 0);
    }
    EXPECT(failures > 5);
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* One value for each momentum: (m + sum (1 - cos p))^2 + sum sin^2 p, or for staggered quarks 4 sum sin^2 p. */
static double *free_spectrum(lattice l, ritz_dirac_parameters p)
{
    double *values = scratch(l.volume, sizeof *values);
    for (int64_t n = 0; n < l.volume; n++) {
        double sines = 0, mass = p.kappa ? 1 / (2 * p.kappa) : 0;
        for (int axis = 0; axis < 4; axis++) {
            const double momentum = M_PI * (double)(2 * coordinate(l, n, axis) + (axis == 3)) / (double)l.extents[axis];
            sines += sin(momentum) * sin(momentum);
            mass -= cos(momentum);
        }
        values[n] = p.kappa ? mass * mass + sines : 4 * sines;
    }
    qsort(values, l.volume, sizeof *values, ascending);
    return values;
}

/* The lowest level has 24 copies for either action. */
static void free_modes_come_with_their_multiplicity(fixture *f)
{
    const lattice l = random_lattice(f, (ritz_gauge_options){.extents = {4, 2, 2, 6}}, 0, 1);
    const int actions[] = {WILSON, STAGGERED};
    for (int64_t i = 0; i < COUNT(actions); i++) {
        const double *expected = free_spectrum(l, sample_actions[actions[i]]), copies = i ? 1.5 : 12;
        const modes low = lowest_modes(f, new_dirac(l, sample_actions[actions[i]]), 27, (ritz_modes_options){0});
        for (int64_t j = 0; j < 27; j++)
            EXPECT_AT_MOST(fabs(low.values[j].re - expected[(int64_t)((double)j / copies)]), accuracy(f));
        const matrix V = download(f, low.vectors);
        EXPECT_CLOSE(product(adjoint(V), V), identity(RITZ_C128, 27), 1e3 * f->eps);
    }
}

/* -H H or D'D, as a dense matrix. */
static matrix squared(fixture *f, ritz_dirac *D, ritz_dirac_parameters p, ritz_field field)
{
    const matrix one = identity(f->type, ritz_field_rows(field));
    const matrix normal = applied(f, dirac_operator(D, RITZ_DIRAC_NORMAL, field.sites, f->type), one, 0);
    if (field.spins == 1) return combination(1, normal, -4 * p.mass * p.mass, one);
    return scaled(p.kappa ? pow(2 * p.kappa, -2) : pow(p.b * (4 + p.m5) + 1, 2), normal);
}

static void every_way_finds_the_lowest_modes(fixture *f)
{
    const struct {
        int action;
        ritz_modes_options options;
    } cases[] = {{CLOVER, {0}},
                 {DOUBLET, {.even_odd = true}},
                 {MOBIUS, {.even_odd = true, .solver.block_size = 1}},
                 {TWISTED_CLOVER, {.solver.block_size = 4}},
                 {HISQ, {.solver = {.block_size = 3, .chebyshev_degree = 7}}}};
    for (int64_t i = 0; i < COUNT(cases); i++) {
        label("case %" PRId64, i);
        const ritz_dirac_parameters p = sample_actions[cases[i].action];
        ritz_dirac *D = new_dirac(
            random_lattice(f, (ritz_gauge_options){.extents = {2, 2, 2, p.action == RITZ_HISQ ? 10 : 2}}, 0.5, 1), p);
        const matrix A = squared(f, D, p, ritz_modes_field(D, &cases[i].options));
        const double *descending = singular_values(A);
        const modes low = lowest_modes(f, D, 4, cases[i].options);
        const matrix V = download(f, low.vectors), AV = product(A, V);
        for (int64_t j = 0; j < V.cols; j++) {
            const double value = low.values[j].re, tolerance = accuracy(f) * value + 100 * f->eps * descending[0];
            EXPECT_AT_MOST(fabs(value - descending[A.rows - 1 - j]), tolerance);
            EXPECT_CLOSE(columns_of(AV, j, 1), scaled(value, columns_of(V, j, 1)), tolerance);
        }
    }
}

static void bad_requests_are_refused(fixture *f)
{
    ritz_dirac *D = new_dirac(random_lattice(f, lattices[0], 0.3, 1), sample_actions[WILSON]);
    const ritz_field field = ritz_quark_field(D), half = ritz_dirac_field(D, RITZ_EVEN_SITES);
    const ritz_block x = random_block(f, field, 2, 1);
    const int64_t origin[4] = {0};
    EXPECT_REFUSED(ritz_point_sources(field, origin, 0, 11, x));
    EXPECT_REFUSED(ritz_point_sources(field, origin, RITZ_CHIRAL + 1, 0, x));
    EXPECT_REFUSED(ritz_point_sources(field, NULL, 0, 0, x));
    EXPECT_REFUSED(ritz_point_sources(half, origin, 0, 0, random_block(f, half, 1, 1)));
    EXPECT_REFUSED(ritz_pion_correlator(field, x, NULL));
    EXPECT_REFUSED(ritz_propagate(D, x, x, NULL, NULL));
    EXPECT_REFUSED(ritz_propagate(D, x, zeros_like(f, x), &(ritz_dirac_solve_options){.initial_guess = true}, NULL));
    EXPECT_REFUSED(ritz_point_propagator(D, NULL, NULL, NULL));
    EXPECT_REFUSED(ritz_point_propagator(D, &(ritz_propagator){.G.data = scratch(1, 1)}, NULL, NULL));
    EXPECT_REFUSED(ritz_point_propagator(D, &(ritz_propagator){.site = {0, 2, 0, 0}}, NULL, NULL));
    EXPECT(strstr(ritz_message(f->ctx), "y = 2"));

    ritz_eigenpairs pairs = {.values = scratch(1, sizeof(ritz_complex))};
    EXPECT_REFUSED(ritz_dirac_modes(D, 0, &pairs, NULL, NULL));
    EXPECT_REFUSED(ritz_dirac_modes(D, 1, NULL, NULL, NULL));
    EXPECT_REFUSED(ritz_dirac_modes(D, 1, &pairs, &(ritz_modes_options){.solver.which = RITZ_LARGEST}, NULL));
}

int main(void)
{
    const test tests[] = {
        TEST(a_point_source_is_one_component_at_one_site, COMPLEX_TYPES),
        TEST(the_pion_sums_each_time_slice, COMPLEX_TYPES),
        TEST(a_propagator_inverts_the_operator_of_the_mass_normalisation, COMPLEX_TYPES),
        TEST(any_sources_propagate_as_points_do, COMPLEX_TYPES),
        TEST(the_mobius_propagator_is_gamma5_hermitian, COMPLEX_TYPES),
        TEST(the_pion_is_gauge_invariant, 1 << RITZ_C128),
        TEST(a_propagator_too_large_for_memory_is_split, COMPLEX_TYPES),
        TEST(running_out_of_memory_leaks_nothing, 1 << RITZ_C128),
        TEST(free_modes_come_with_their_multiplicity, 1 << RITZ_C128),
        TEST(every_way_finds_the_lowest_modes, COMPLEX_TYPES),
        TEST(bad_requests_are_refused, 1 << RITZ_C128),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

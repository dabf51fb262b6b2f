/* The Kähler-Dirac preconditioner, the covariant shift and the Laplacian. */
#include "support/lattice_staggered.h"

#include <string.h>

/* They fold along four, three, two, one and no axes. */
static const ritz_gauge_options lattices[] = {
    {.extents = {4, 4, 4, 8}}, {.extents = {4, 4, 4, 2}, 18},  {.extents = {4, 2, 10, 4}},
    {.extents = {6, 2, 4, 6}}, {.extents = {2, 6, 2, 10}, 18}, {.extents = {2, 2, 2, 2}},
};

static const ritz_dirac_parameters staggered[] = {
    {RITZ_STAGGERED, .mass = 0.3}, {RITZ_HISQ, .mass = 0.2, .naik = -0.2}, {RITZ_STAGGERED, .mass = 0}};

static const ritz_dirac_parameters laplacians[] = {
    {RITZ_LAPLACIAN, .spatial = true},
    {RITZ_LAPLACIAN, .mass = 0.5, .spins = 4},
    {RITZ_LAPLACIAN, .slices = 3, .periodic_time = true},
    {RITZ_LAPLACIAN, .mass = 1, .spatial = true, .spins = 4, .slices = 2},
};

static ritz_operator *kahler_dirac(ritz_dirac *D, ritz_type type)
{
    ritz_operator *A;
    return own_operator(ritz_kahler_dirac(D, type, &A), &A);
}

static ritz_operator *covariant_shift(ritz_field field, ritz_shift shift, ritz_type type)
{
    ritz_operator *A;
    return own_operator(ritz_covariant_shift(field, shift, type, &A), &A);
}

static ritz_operator *adjoint_of(ritz_operator *A)
{
    ritz_operator *B;
    return own_operator(ritz_operator_adjoint(A, &B), &B);
}

static void kahler_dirac_inverts_its_blocks(fixture *f)
{
    for (int64_t i = 0; i < COUNT(lattices); i++) {
        label("lattice %" PRId64, i);
        const ritz_dirac_parameters p = staggered[i % 3];
        const lattice l = random_lattice(f, lattices[i], p.mass == 0 ? 0.1 : 0.5, 1);
        ritz_dirac *D = new_dirac(l, p);
        const ritz_field field = ritz_dirac_field(D, RITZ_ALL_SITES);
        const matrix x = random_fields(l, field, f->type, 2), Hx = plain_hop_within_blocks(l, p, x);
        ritz_operator *A = kahler_dirac(D, f->type);
        EXPECT_CLOSE(applied_to_fields(f, l, A, field, RITZ_ALL_SITES, combination(2 * p.mass, x, 1, Hx)), x,
                     100 * f->eps);
        EXPECT_CLOSE(applied_to_fields(f, l, adjoint_of(A), field, RITZ_ALL_SITES, combination(2 * p.mass, x, -1, Hx)),
                     x, 100 * f->eps);
        expect_columns_independent(f, A, 2 + 3 * i);
    }
}

static int64_t bicgstab_iterations(fixture *f, ritz_operator *A, matrix b, ritz_linsolve_options options)
{
    const ritz_block x = new_block(f, f->type, b.rows, b.cols);
    ritz_report report;
    EXPECT_OK(ritz_bicgstab(A, upload(f, b), x, &options, &report));
    EXPECT_AT_MOST(norm(combination(1, applied(f, A, download(f, x), 0), -1, b)), 1.1 * sqrt(f->eps) * norm(b));
    return report.iterations;
}

/* On a smooth field: on a rough one its blocks are nearly singular. In mixed precision it runs on the twin. */
static void kahler_dirac_saves_iterations(fixture *f)
{
    const lattice l = random_lattice(f, (ritz_gauge_options){.extents = {4, 4, 8, 8}}, 0.1, 2);
    for (ritz_action action = RITZ_STAGGERED; action <= RITZ_HISQ; action++) {
        ritz_dirac *D = new_dirac(l, (ritz_dirac_parameters){action, .mass = 0.05});
        ritz_operator *M = dirac_operator(D, RITZ_DIRAC_MATRIX, RITZ_ALL_SITES, f->type);
        const matrix b = random_matrix(f->type, ritz_operator_describe(M).rows, 2);
        ritz_linsolve_options options = {.max_iterations = 2000, .mixed_precision = action == RITZ_HISQ};
        const int64_t without = bicgstab_iterations(f, M, b, options);
        options.preconditioner = kahler_dirac(D, f->type);
        EXPECT_AT_MOST(bicgstab_iterations(f, M, b, options), 0.8 * (double)without);
    }
}

static void kahler_dirac_refuses_other_actions_and_singular_blocks(fixture *f)
{
    const lattice l = random_lattice(f, lattices[1], 0.5, 3);
    ritz_operator *A;
    EXPECT_REFUSED(ritz_kahler_dirac(new_dirac(l, laplacians[0]), RITZ_C128, &A));
    EXPECT_REFUSED(ritz_kahler_dirac(new_dirac(l, staggered[0]), RITZ_F64, &A));

    ritz_gauge *U;
    memset(l.links, 0, 4 * sizeof *l.links); /* the origin has no link within its block */
    own_gauge(ritz_gauge_import(f->ctx, &lattices[1], &(ritz_links){{l.links}, .type = RITZ_C128}, &U), &U);
    EXPECT_REFUSED(ritz_kahler_dirac(new_dirac(lattice_of(U), staggered[2]), RITZ_C64, &A));
    EXPECT(!A && strstr(ritz_message(f->ctx), "1 blocks of 2^4 sites are singular"));
}

static void expect_shift(fixture *f, lattice l, ritz_field to, ritz_shift shift)
{
    const size_t mark = ownership_mark();
    const int way = shift.backward ? -1 : 1;
    const double boundary = shift.periodic_time ? 1 : -1;
    ritz_field from = to;
    from.sites = to.sites == RITZ_ALL_SITES ? to.sites : to.sites == RITZ_EVEN_SITES ? RITZ_ODD_SITES : RITZ_EVEN_SITES;
    ritz_operator *T = covariant_shift(to, shift, f->type);
    const matrix x = random_fields(l, from, f->type, 2), Tx = plain_shift(l, to.spins, shift.axis, way, boundary, x);
    EXPECT_CLOSE(applied_to_fields(f, l, T, from, to.sites, x), Tx, 20 * f->eps);
    EXPECT_CLOSE(applied_to_fields(f, l, adjoint_of(T), to, from.sites, Tx), x, 20 * f->eps);
    release_since(mark);
}

static void every_shift_follows_its_definition_and_its_adjoint_undoes_it(fixture *f)
{
    for (int i = 0; i < COUNT(lattices); i++) {
        const lattice l = random_lattice(f, lattices[i], 0.5, 4);
        for (int d = 0; d < 8; d++) {
            label("lattice %d, direction %d", i, d);
            const ritz_field field = {l.gauge, (i + d) % 2 ? 4 : 1, d % 3, (ritz_sites)((i + d) % 3)};
            expect_shift(f, l, field, (ritz_shift){d % 4, d >= 4, i % 3 == 2});
        }
        expect_columns_independent(f, covariant_shift((ritz_field){l.gauge, 4, 2, 0}, (ritz_shift){0}, f->type), 4);
    }
}

/* T + 2 is solved through the epilogue's addend and sums, and in mixed precision on the twin. */
static void a_shift_fuses_the_epilogue(fixture *f)
{
    const lattice l = random_lattice(f, lattices[3], 0.5, 5);
    ritz_operator *T = covariant_shift((ritz_field){l.gauge, 4, 2, RITZ_ALL_SITES}, (ritz_shift){.axis = 3}, f->type);
    const matrix b = random_matrix(f->type, ritz_operator_describe(T).rows, 2);
    const ritz_block x = new_block(f, f->type, b.rows, b.cols);
    const ritz_linsolve_options options = {.shift = {2, 0}, .mixed_precision = true, .max_iterations = 50};
    EXPECT_OK(ritz_bicgstab(T, upload(f, b), x, &options, NULL));
    const matrix found = download(f, x);
    EXPECT_AT_MOST(norm(combination(1, combination(1, applied(f, T, found, 0), 2, found), -1, b)),
                   1.1 * sqrt(f->eps) * norm(b));
}

static int dimensions_of(ritz_dirac_parameters p)
{
    return p.spatial ? 3 : 4;
}

static matrix sum_of_shifts(lattice l, ritz_dirac_parameters p, matrix x)
{
    matrix sum = filled(RITZ_C128, x.rows, x.cols, 0);
    for (int d = 0; d < 2 * dimensions_of(p); d++)
        sum = combination(1, sum, 1,
                          plain_shift(l, p.spins ? p.spins : 1, d / 2, d % 2 ? -1 : 1, p.periodic_time ? 1 : -1, x));
    return sum;
}

static matrix laplacian_diagonal(lattice l, ritz_dirac_parameters p, matrix x)
{
    (void)l;
    return scaled(2 * dimensions_of(p) + p.mass * p.mass, x);
}

static void the_laplacian_follows_its_definition_and_is_gauge_covariant(fixture *f)
{
    for (int64_t i = 0; i < COUNT(lattices); i++) {
        label("lattice %" PRId64, i);
        const size_t mark = ownership_mark();
        const lattice l = random_lattice(f, lattices[i], 0.5, 6);
        expect_forms_follow(f, l, laplacians[i % 4], (plain_action){sum_of_shifts, laplacian_diagonal, 1});
        expect_gauge_covariant(f, l, laplacians[i % 4]);
        release_since(mark);
    }
}

/* M e^(ipx) u = (m^2 + sum 4 sin^2 (p / 2)) e^(ipx) u, with half-integer waves in time. */
static void a_plane_wave_in_the_free_field_gets_the_laplacians_symbol(fixture *f)
{
    const lattice l = random_lattice(f, (ritz_gauge_options){.extents = {6, 4, 10, 4}}, 0, 0);
    const double waves[] = {1, 3, 2, 1.5};
    for (int64_t k = 0; k < 2; k++) {
        ritz_dirac *D = new_dirac(l, laplacians[k]);
        const ritz_field field = ritz_dirac_field(D, RITZ_ALL_SITES);
        const matrix u = random_matrix(RITZ_C128, (int64_t)3 * field.spins, 1),
                     x = filled(RITZ_C128, u.rows * l.volume, 1, 0);
        for (int64_t i = 0; i < x.rows; i++) x.entries[i] = u.entries[i % u.rows];
        double symbol = laplacians[k].mass * laplacians[k].mass;
        for (int axis = 0; axis < 4; axis++) {
            const double p = 2 * M_PI * waves[axis] / (double)l.extents[axis];
            for (int64_t i = 0; i < x.rows; i++) x.entries[i] *= cexp(I * p * (double)coordinate(l, i / u.rows, axis));
            if (axis < dimensions_of(laplacians[k])) symbol += 4 * sin(p / 2) * sin(p / 2);
        }
        ritz_operator *M = dirac_operator(D, RITZ_DIRAC_MATRIX, RITZ_ALL_SITES, f->type);
        EXPECT_CLOSE(applied_to_fields(f, l, M, field, RITZ_ALL_SITES, x), scaled(symbol, x), 200 * f->eps);
    }
}

static void cg_takes_the_laplacian_and_its_schur_complement_as_they_stand(fixture *f)
{
    for (int64_t i = 0; i < COUNT(laplacians); i++) {
        ritz_dirac *D = new_dirac(random_lattice(f, lattices[i + 1], 0.5, 7), laplacians[i]);
        ritz_operator *M = dirac_operator(D, RITZ_DIRAC_MATRIX, (ritz_sites)(i % 3), f->type);
        const matrix b = random_matrix(f->type, ritz_operator_describe(M).rows, 3);
        const ritz_block x = new_block(f, f->type, b.rows, b.cols);
        EXPECT(ritz_operator_describe(M).hermitian);
        EXPECT_OK(ritz_cg(M, upload(f, b), x, &(ritz_linsolve_options){.max_iterations = 100}, NULL));
        EXPECT_AT_MOST(norm(combination(1, applied(f, M, download(f, x), 0), -1, b)), 1.1 * sqrt(f->eps) * norm(b));
        expect_columns_independent(f, M, 5);
    }
}

static void bad_fields_and_axes_are_refused(fixture *f)
{
    ritz_gauge *U = random_lattice(f, lattices[5], 0.5, 8).gauge;
    ritz_operator *A;
    ritz_dirac *D;
    EXPECT_REFUSED(ritz_covariant_shift((ritz_field){U, .spins = 1}, (ritz_shift){.axis = 4}, RITZ_C128, &A));
    EXPECT_REFUSED(ritz_covariant_shift((ritz_field){U, .spins = 2}, (ritz_shift){0}, RITZ_C128, &A));
    EXPECT_REFUSED(ritz_covariant_shift((ritz_field){U, .spins = 1}, (ritz_shift){0}, RITZ_F32, &A));
    EXPECT_REFUSED(ritz_dirac_create(U, &(ritz_dirac_parameters){RITZ_LAPLACIAN, .spins = 3}, &D));
    EXPECT_REFUSED(ritz_dirac_create(U, &(ritz_dirac_parameters){RITZ_LAPLACIAN, .slices = -1}, &D));
    EXPECT_REFUSED(ritz_dirac_create(U, &(ritz_dirac_parameters){RITZ_STAGGERED, .spatial = true}, &D));
}

/* Smears, inverts, and makes a twin, until something fails. Frees all but the pool's idle pieces. */
static ritz_status set_up_everything(ritz_context *ctx)
{
    ritz_gauge *U = NULL;
    ritz_dirac *D = NULL;
    ritz_operator *A = NULL, *M = NULL;
    ritz_status status = ritz_gauge_random(ctx, &lattices[1], 0.5, 9, &U);
    if (!status) status = ritz_dirac_create(U, &staggered[1], &D);
    if (!status) status = ritz_dirac_operator(D, RITZ_DIRAC_MATRIX, RITZ_ALL_SITES, RITZ_C64, &M);
    if (!status) status = ritz_kahler_dirac(D, RITZ_C64, &A);
    ritz_gauge_destroy(U);
    ritz_dirac_destroy(D);
    ritz_operator_destroy(M);
    ritz_operator_destroy(A);
    return status;
}

static void running_out_of_memory_leaks_nothing(fixture *f)
{
    ritz_status status = RITZ_OUT_OF_MEMORY;
    for (size_t cap = 100000; status != RITZ_OK; cap += 35000) {
        switch_context(f, (ritz_context_options){.max_memory = cap});
        status = set_up_everything(f->ctx);
        EXPECT(status == RITZ_OUT_OF_MEMORY || (status == RITZ_OK && cap > 500000));
        EXPECT_EQUAL(ritz_profile_read(f->ctx).memory_in_use, 0);
    }
}

int main(void)
{
    const test tests[] = {
        TEST(kahler_dirac_inverts_its_blocks, COMPLEX_TYPES),
        TEST(kahler_dirac_saves_iterations, COMPLEX_TYPES),
        TEST(kahler_dirac_refuses_other_actions_and_singular_blocks, ONE_TYPE),
        TEST(every_shift_follows_its_definition_and_its_adjoint_undoes_it, COMPLEX_TYPES),
        TEST(a_shift_fuses_the_epilogue, COMPLEX_TYPES),
        TEST(the_laplacian_follows_its_definition_and_is_gauge_covariant, COMPLEX_TYPES),
        TEST(a_plane_wave_in_the_free_field_gets_the_laplacians_symbol, COMPLEX_TYPES),
        TEST(cg_takes_the_laplacian_and_its_schur_complement_as_they_stand, COMPLEX_TYPES),
        TEST(bad_fields_and_axes_are_refused, ONE_TYPE),
        TEST(running_out_of_memory_leaks_nothing, ONE_TYPE),
    };
    return run_suite(EVERY_BUILD, tests, COUNT(tests));
}

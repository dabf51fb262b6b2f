/* LOBPCG on hard cases and on random spectra, against LAPACK. */
#include "support/models.h"
#include "support/pencils.h"

#include <stdio.h>
#include <stdlib.h>

static pencil chain_pencil(fixture *f, int64_t n)
{
    return standard_pencil(f, to_dense(chain(f->type, n)));
}

static bool is_single(const fixture *f)
{
    return f->eps > 1e-10;
}

static void expect_lowest_of_chain(fixture *f, block_pairs e)
{
    static const double lowest[] = {0.001191718898, 0.004765455398, 0.010716950610, 0.019039112025};
    for (int j = 0; j < 4; j++) EXPECT_AT_MOST(fabs(e.values[j] - lowest[j]), is_single(f) ? 1e-6 : 1e-9);
}

/* S9a */
static void a_dependent_start_is_mended(fixture *f)
{
    const pencil p = chain_pencil(f, 90);
    for (int seed = 0; seed < seeds(12); seed++) {
        label("seed %d", seed);
        const matrix start = random_matrix(f->type, 90, 4);
        paste(columns_of(start, 0, 1), start, 0, 3);
        const ritz_lobpcg_options options = {.rtol = is_single(f) ? 0 : 1e-8, .max_iterations = 1000, .seed = seed};
        const block_pairs e = lobpcg_pairs_from(f, p, start, options);
        expect_extreme_block(p, e);
        expect_lowest_of_chain(f, e);
    }
}

/* S9b */
static void an_unreachable_tolerance_stagnates_at_good_values(fixture *f)
{
    const pencil p = chain_pencil(f, 90);
    for (int seed = 0; seed < seeds(12); seed++) {
        label("seed %d", seed);
        const ritz_lobpcg_options options = {.rtol = 1e-18, .max_iterations = 1000, .seed = seed};
        const block_pairs e =
            seed % 2 ? lobpcg_pairs(f, p, 4, options) : lobpcg_pairs_from(f, p, random_matrix(f->type, 90, 4), options);
        EXPECT_STATUS(e.report.status, RITZ_STAGNATED);
        EXPECT_EQUAL(e.report.converged, 0);
        EXPECT_AT_MOST(e.report.residual, 64 * f->eps * p.norm_a);
        expect_honest_block(p, e);
        expect_lowest_of_chain(f, e);
    }
}

/* S10, from each of the three operators and at each kind of call. */
static void nan_from_an_operator_is_named_and_reaches_no_other(fixture *f)
{
    const pencil plain = general_pencil(f, to_dense(chain(f->type, 80)), to_dense(ring(f->type, 80, 4, 1)));
    for (int variant = 0; variant < 18; variant++) {
        label("variant %d", variant);
        probe probes[] = {{.inner = plain.A}, {.inner = plain.B}, {.inner = jacobi_of(plain.A)}};
        for (int i = 0; i < 3; i++) probes[i].watchful = true;
        probes[variant % 3].first_nan_call = 1 + variant / 3;
        pencil p = plain;
        p.A = probe_operator(f, &probes[0]);
        p.B = variant == 15 ? NULL : probe_operator(f, &probes[1]);
        const block_pairs e =
            lobpcg_pairs(f, p, 2, (ritz_lobpcg_options){.preconditioner = probe_operator(f, &probes[2])});
        EXPECT_STATUS(e.report.status, RITZ_NOT_FINITE);
        for (int i = 0; i < 3; i++) EXPECT(probes[i].calls <= 20 && !probes[i].saw_non_finite);
    }
}

/* S1, S3, S4, S7 and S8 */
static void repeated_values_come_with_their_multiplicity(fixture *f)
{
    const matrix d = identity(f->type, 150);
    for (int64_t i = 0; i < 150; i++) AT(d, i, i) = i < 90 ? 3 : -1;
    const number flux = ritz_type_is_complex(f->type) ? cexp(I * M_PI / 48) : 1;
    const struct {
        matrix a;
        int64_t m;
        ritz_which which;
    } cases[] = {{to_dense(ring(f->type, 60, 2, 1)), 5, RITZ_SMALLEST},
                 {filled(f->type, 40, 40, 0), 2, RITZ_SMALLEST},
                 {to_dense(multiple_of_identity(f->type, 120, 2.5)), 4, RITZ_LARGEST},
                 {hermitian_part(converted(f->type, similar_to(d, 1))), 12, RITZ_LARGEST},
                 {to_dense(ring(f->type, 48, 0, flux)), 4, RITZ_SMALLEST}};
    for (int64_t i = 0; i < COUNT(cases); i++) {
        const pencil p = standard_pencil(f, cases[i].a);
        for (int seed = 0; seed < seeds(8); seed++) {
            label("case %" PRId64 ", seed %d", i, seed);
            expect_extreme_block(p,
                                 lobpcg_pairs(f, p, cases[i].m, (ritz_lobpcg_options){cases[i].which, .seed = seed}));
        }
    }
}

/* S5, and each side of the switch to a dense solve. */
static void any_share_of_the_spectrum_can_be_asked_for(fixture *f)
{
    for (int64_t n = 1; n <= 13; n++) {
        const pencil p = chain_pencil(f, n);
        for (int64_t m = 1; m <= n; m++) {
            label("%" PRId64 " of %" PRId64, m, n);
            const block_pairs e = lobpcg_pairs(f, p, m, (ritz_lobpcg_options){.seed = m});
            expect_extreme_block(p, e);
            if (n <= 3 * m) EXPECT_EQUAL(e.report.iterations, 1);
        }
    }
}

/* S6 */
static void units_do_not_matter(fixture *f)
{
    const matrix a = to_dense(chain(f->type, 100)), b = to_dense(ring(f->type, 100, 4, 1));
    for (int power = -30; power <= 30; power += 15) {
        label("1e%d", power);
        const matrix large = converted(f->type, scaled(pow(10, power), a));
        const pencil pencils[] = {standard_pencil(f, large),
                                  general_pencil(f, large, converted(f->type, scaled(pow(10, power / 2.0), b)))};
        for (int i = 0; i < 2; i++)
            expect_extreme_block(pencils[i],
                                 lobpcg_pairs(f, pencils[i], 3, (ritz_lobpcg_options){.which = RITZ_LARGEST}));
    }
}

/* S2. The chain's eigenvectors are sines, and those of even number are odd about its middle. */
static void a_symmetric_start_does_not_hide_lower_values(fixture *f)
{
    const int64_t n = 60, m = 3;
    const pencil p = chain_pencil(f, n);
    for (int seed = 0; seed < seeds(8); seed++) {
        label("seed %d", seed);
        const matrix start = filled(f->type, n, m, 0);
        for (int64_t j = 0; j < m; j++)
            for (int64_t i = 0; i < n / 2; i++) {
                const double sine = sin(M_PI * 2 * (j + 1 + seed % 2) * (i + 1) / (n + 1));
                AT(start, i, j) = rounded(f->type, sine + (seed & 2 ? 0.01 * random_real() : 0));
                AT(start, n - 1 - i, j) = -AT(start, i, j);
            }
        ritz_lobpcg_options options = {.wanted = seed & 4 ? 2 : 3, .atol = 1e-4, .seed = seed};
        expect_extreme_block(p, lobpcg_pairs_from(f, p, start, options));
    }

    const pencil spins = standard_pencil(f, to_dense(heisenberg_ring(f->type, 8)));
    const matrix all_up = filled(f->type, 256, 1, 0);
    AT(all_up, 0, 0) = 1;
    expect_extreme_block(spins, lobpcg_pairs_from(f, spins, all_up, (ritz_lobpcg_options){0}));
    EXPECT_EQUAL(lobpcg_pairs_from(f, spins, all_up, (ritz_lobpcg_options){.trust_start = true}).values[0], 2);
}

static double random_value(ritz_type type, int kind, int64_t i)
{
    switch (kind) {
    case 0: return random_real();
    case 1: return (double)random_integer(-2, 2);                                        /* repeated, and singular */
    case 2: return (double)random_integer(1, 4) + pow(10, -12 + 4 * random_real());      /* tight clusters */
    case 3: return i % 2 ? 0 : 1 + random_real();                                        /* half of them zero */
    case 4: return i ? random_real() : pow(ritz_type_epsilon(type), -0.25);              /* an outlier */
    case 5: return 1 + (double)random_integer(0, 3) * (i % 2 ? 1 : 0x1p-51 * (double)i); /* a few roundings apart */
    default: return copysign(pow(10, 3 * random_real()), random_real());                 /* badly scaled */
    }
}

static matrix with_spectrum(ritz_type type, int64_t n, int kind, double condition)
{
    const matrix d = identity(ritz_type_is_complex(type) ? RITZ_C128 : RITZ_F64, n);
    for (int64_t i = 0; i < n; i++)
        AT(d, i, i) = condition ? pow(condition, random_real() / 2) : random_value(type, kind, i);
    return hermitian_part(converted(type, similar_to(d, 1)));
}

static void random_problems_agree_with_lapack(fixture *f)
{
    for (int seed = 0; seed < 7 * seeds(24); seed++) {
        const size_t mark = ownership_mark();
        reseed(seed);
        const int kind = seed % 7;
        const int64_t n = random_integer(1, seed % 3 ? 70 : 12), m = random_integer(1, n < 10 ? n : 10);
        label("seed %d: %" PRId64 " of %" PRId64, seed, m, n);
        const matrix a = with_spectrum(f->type, n, kind, 0);
        pencil p =
            random_integer(0, 2) ? standard_pencil(f, a) : general_pencil(f, a, with_spectrum(f->type, n, 0, 100));
        p.resolution = kind == 2 ? 1e-8 : 0;
        const ritz_lobpcg_options options = {
            .which = (ritz_which)random_integer(0, 1), .wanted = random_integer(0, m), .seed = seed};
        const matrix start = random_matrix(f->type, n, m);
        paste(filled(f->type, n, 1, 0), start, 0, random_integer(0, m - 1));
        const block_pairs e =
            random_integer(0, 2) ? lobpcg_pairs(f, p, m, options) : lobpcg_pairs_from(f, p, start, options);
        /* Without a preconditioner, values crowded at one end of a wide spectrum may take too long. */
        if (e.report.status != RITZ_OK && (kind == 6 || kind == 4 || (kind == 2 && !is_single(f))))
            expect_honest_block(p, e);
        else
            expect_extreme_block(p, e);
        release_since(mark);
    }
}

/* Rounding feeds the other copies into P, where they threaten first the residuals and then the orthogonality. */
static void a_value_may_have_more_copies_than_the_block_has_columns(fixture *f)
{
    for (int seed = 0; seed < 2 * seeds(30); seed++) {
        label("seed %d", seed);
        const size_t mark = ownership_mark();
        const pencil p = standard_pencil(f, with_spectrum(f->type, 60, seed % 2 ? 1 : 3, 0));
        const matrix start = random_matrix(f->type, 60, 6);
        expect_extreme_block(p, lobpcg_pairs_from(f, p, start, (ritz_lobpcg_options){.seed = seed}));
        release_since(mark);
    }
}

/* Orders on each side of every switch between the small eigensolvers, in one dense solve and over iterations. */
static void wide_blocks_agree_with_lapack(fixture *f)
{
    const int64_t orders[] = {33, 100, 165, 230, 345};
    for (int64_t i = 0; i < (f->is_gpu ? COUNT(orders) : 3); i++) {
        label("order %" PRId64, orders[i]);
        const pencil p = standard_pencil(f, with_spectrum(f->type, orders[i], (int)(i + 1) % 3, 0));
        expect_extreme_block(p, lobpcg_pairs(f, p, orders[i] / 2, (ritz_lobpcg_options){0}));
    }
    const pencil p = standard_pencil(f, to_dense(grid(f->type, f->is_gpu ? 20 : 14, 0)));
    expect_extreme_block(p, lobpcg_pairs(f, p, f->is_gpu ? 120 : 40, (ritz_lobpcg_options){.wanted = 30}));
}

static matrix shared_matrix(fixture *f, const char *name)
{
    const char *folder = getenv("RITZ_SHARED");
    char path[4096];
    snprintf(path, sizeof path, "%s/data/matrices/%s", folder ? folder : "", name);
    ritz_matrix m;
    if (!folder || ritz_matrix_read(f->ctx, path, &m) == RITZ_IO_ERROR)
        skip_test("the application matrices are absent");
    EXPECT_OK(ritz_matrix_densify(f->ctx, &m));
    const matrix a = converted(f->type, unpacked(m.type, m.rows, m.cols, m.values));
    ritz_matrix_destroy(f->ctx, &m);
    return a;
}

static void the_lund_pair_gives_its_reference_values(fixture *f)
{
    static const double reference[2][3] = {{2.08236649516e+02, 5.74256137708e+02, 1.39912792194e+03},
                                           {2.20462363511e+06, 1.32852482381e+06, 6.57507917832e+05}};
    const pencil p = general_pencil(f, shared_matrix(f, "lund_a.mtx"), shared_matrix(f, "lund_b.mtx"));
    for (int seed = 0; seed < 2 * seeds(3); seed++) {
        label("seed %d", seed);
        const ritz_which which = seed % 2 ? RITZ_LARGEST : RITZ_SMALLEST;
        ritz_operator *M = seed & 2 ? NULL : jacobi_of(which == RITZ_SMALLEST ? p.A : p.B);
        const block_pairs e = lobpcg_pairs(
            f, p, 8,
            (ritz_lobpcg_options){which, .wanted = 3, .max_iterations = 50000, .preconditioner = M, .seed = seed});
        expect_extreme_block(p, e);
        for (int j = 0; j < 3; j++) EXPECT_AT_MOST(fabs(e.values[j] / reference[which][j] - 1), 1e-9);
    }
}

int main(void)
{
    const test tests[] = {
        TEST(a_dependent_start_is_mended, ALL_TYPES),
        TEST(an_unreachable_tolerance_stagnates_at_good_values, ALL_TYPES),
        TEST(nan_from_an_operator_is_named_and_reaches_no_other, ALL_TYPES),
        TEST(repeated_values_come_with_their_multiplicity, ALL_TYPES),
        TEST(any_share_of_the_spectrum_can_be_asked_for, ALL_TYPES),
        TEST(units_do_not_matter, ALL_TYPES),
        TEST(a_symmetric_start_does_not_hide_lower_values, ALL_TYPES),
        TEST(random_problems_agree_with_lapack, ALL_TYPES),
        TEST(a_value_may_have_more_copies_than_the_block_has_columns, ALL_TYPES),
        TEST(wide_blocks_agree_with_lapack, ALL_TYPES),
        TEST(the_lund_pair_gives_its_reference_values, DOUBLE_TYPES),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

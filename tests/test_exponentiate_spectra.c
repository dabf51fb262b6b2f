/* Exponentials against answers known otherwise: the hard cases, and random problems. */
#include "support/exponentials.h"
#include "support/models.h"

static matrix unit_vector(ritz_type type, int64_t n, int64_t i)
{
    const matrix e = filled(type, n, 1, 0);
    AT(e, i, 0) = 1;
    return e;
}

/* exp(-iHt) e_0 for hopping around a ring, until the front has come round. */
static matrix hopped(int64_t n, double t)
{
    static const number powers_of_i[] = {1, I, -1, -I};
    const matrix y = filled(RITZ_C128, n, 1, 0);
    for (int64_t j = 0; j < n; j++) {
        const int d = (int)(j < n - j ? j : n - j);
        AT(y, j, 0) = powers_of_i[d % 4] * (double)jnl(d, 2 * t);
    }
    return y;
}

static void s15_a_particle_hops_around_a_ring_for_a_long_time(fixture *f)
{
    ritz_operator *H = csr_operator(f, ring(f->type, 1024, 0, 1));
    const matrix v = unit_vector(f->type, 1024, 0);
    const evolution e = evolve(f, H, -200 * I, v, (ritz_exponentiate_options){0});
    expect_evolved(e, hopped(1024, 200), 200 * f->eps);
    EXPECT_AT_MOST(cabs(AT(e.y, 0, 0) + 0.03882518153078), e.rtol);
    EXPECT_AT_MOST(cabs(AT(e.y, 1, 0) + 0.009222058428586 * I), e.rtol);
    EXPECT_AT_MOST(fabs(norm(e.y) - 1), e.rtol);
    EXPECT(e.report.restarts > 0);
    EXPECT_AT_MOST(e.report.iterations, 2 * 400);

    const number times[] = {-199 * I, -199.5 * I, -200 * I};
    const evolution all = evolve_to(f, H, times, COUNT(times), v, (ritz_exponentiate_options){0});
    EXPECT_OK(all.report.status);
    EXPECT_EQUAL(all.report.iterations, e.report.iterations);
    for (int64_t i = 0; i < COUNT(times); i++)
        EXPECT_AT_MOST(relative_distance(columns_of(all.y, i, 1), hopped(1024, -cimag(times[i]))),
                       e.rtol + 200 * f->eps);
}

static void s10_nan_from_the_operator_is_named_at_once(fixture *f)
{
    const sparse matrices[] = {chain(f->type, 80), drifting_chain(f->type, 80)};
    for (int64_t i = 0; i < COUNT(matrices); i++) {
        probe p = {.inner = csr_operator(f, matrices[i]), .first_nan_call = 6, .watchful = true};
        const evolution e =
            evolve(f, probe_operator(f, &p), -50, filled(f->type, 80, 1, 1), (ritz_exponentiate_options){0});
        EXPECT_STATUS(e.report.status, RITZ_NOT_FINITE);
        EXPECT_AT_MOST(p.calls, 8);
        EXPECT(!p.saw_non_finite);
    }
}

static void a_tolerance_near_rounding_is_reached(fixture *f)
{
    const double rtol = f->eps < 1e-10 ? 1e-14 : 1e-6;
    const sparse matrices[] = {grid(f->type, 6, 0), drifting_chain(f->type, 36)};
    const number times[] = {-0.5 * I, -0.5, 0.3 - 0.4 * I};
    for (int64_t i = 0; i < COUNT(matrices) * COUNT(times); i++) {
        label("case %" PRId64, i);
        const matrix v = random_matrix(f->type, 36, 2);
        const evolution e = evolve(f, csr_operator(f, matrices[i % 2]), times[i / 2], v,
                                   (ritz_exponentiate_options){.rtol = rtol, .basis_size = 30});
        expect_evolved(e, dense_phi(0, times[i / 2], to_dense(matrices[i % 2]), v), 0);
    }
}

static void it_stops_at_about_the_first_basis_that_suffices(fixture *f)
{
    const sparse a = heisenberg_ring(f->type, 10);
    ritz_operator *H = csr_operator(f, a);
    const matrix v = random_matrix(f->type, a.rows, 1);
    const number times[] = {-0.01 * I, -I, -6 * I, -0.1, -2, 1 + I};
    for (int64_t i = 0; i < COUNT(times); i++) {
        label("time %" PRId64, i);
        const matrix exact = evolve(f, H, times[i], v, (ritz_exponentiate_options){.rtol = 1e-14}).y;
        const evolution e = evolve(f, H, times[i], v, (ritz_exponentiate_options){.rtol = 1e-9});
        expect_evolved(e, exact, 0);
        const ritz_exponentiate_options fewer = {.max_iterations = e.report.iterations - 3, .fixed_budget = true};
        EXPECT(relative_distance(evolve(f, H, times[i], v, fewer).y, exact) > 1e-9);
    }
}

static sparse diagonal_matrix(ritz_type type, int64_t n, const double *values)
{
    sparse a = no_entries(type, n, n);
    for (int64_t i = 0; i < n; i++) add_entry(&a, i, i, values[i]);
    return a;
}

static matrix diagonal_flow(sparse a, number t, matrix v)
{
    const matrix y = converted(RITZ_C128, v);
    for (int64_t i = 0; i < a.rows; i++)
        AT(y, i, 0) = (number)(AT(y, i, 0) * cexpl((long double complex)t * a.entries[i].value));
    return y;
}

/* After two steps the small solution is (cos t, i sin t), and an estimate from its end alone would be zero. */
static void a_zero_of_the_last_coefficient_is_no_convergence(fixture *f)
{
    const sparse a = ring(f->type, 40, 0, 1);
    const number t = -I * M_PI / sqrt(2);
    const matrix v = unit_vector(f->type, 40, 0);
    const evolution e = evolve(f, csr_operator(f, a), t, v, (ritz_exponentiate_options){.basis_size = 30});
    expect_evolved(e, dense_phi(0, t, to_dense(a), v), 0);
}

/* Every early Ritz value is so negative that the early answers, and their residuals at the end, are zero. */
static void a_stiff_decay_keeps_its_slow_modes(fixture *f)
{
    double rates[500];
    for (int64_t i = 0; i < COUNT(rates); i++) rates[i] = -1 - (double)(i * i) / (f->eps < 1e-10 ? 10 : 1000);
    const sparse a = diagonal_matrix(f->type, COUNT(rates), rates);
    const matrix v = filled(f->type, a.rows, 1, 1);
    for (int hermitian = 0; hermitian < 2; hermitian++) {
        ritz_operator *A = csr_operator(f, a);
        EXPECT_OK(ritz_operator_set_hermitian(A, hermitian));
        const evolution e = evolve(f, A, 2, v, (ritz_exponentiate_options){0});
        expect_evolved(e, diagonal_flow(a, 2, v), -rates[a.rows - 1] * f->eps);
        EXPECT_AT_MOST(e.report.iterations, -rates[a.rows - 1]); /* as many as keep Euler's method stable */
    }
}

static void a_faint_mode_that_outgrows_the_rest_is_found(fixture *f)
{
    double rates[100] = {30};
    for (int64_t i = 1; i < COUNT(rates); i++) rates[i] = -(double)(i % 3);
    const sparse a = diagonal_matrix(f->type, COUNT(rates), rates);
    for (int64_t modes = 1; modes <= 3; modes++) {
        label("%" PRId64 " strong modes", modes);
        const matrix v = filled(f->type, a.rows, 1, 0);
        for (int64_t i = 0; i <= modes; i++) AT(v, i, 0) = i ? 1 : 1e-10;
        const evolution e = evolve(f, csr_operator(f, a), 1, v, (ritz_exponentiate_options){.rtol = 1e-4});
        expect_evolved(e, diagonal_flow(a, 1, v), 0);
    }
}

/* Near zero by its series, and elsewhere by its recurrence. */
static number scalar_phi(int p, long double complex z)
{
    long double complex series = 0, term = 1, recurred = cexpl(z);
    for (int k = 1; k <= p; k++) {
        recurred = (recurred - term) / z;
        term /= k;
    }
    for (int k = 1; k < 100; k++) {
        series += term;
        term *= z / (p + k);
    }
    return (number)(cabsl(z) < p + 1 ? series : recurred);
}

/* They are tiny beside v, and beside the exponential where that grows. */
static void high_phi_functions_are_accurate_to_their_own_size(fixture *f)
{
    double rates[150];
    for (int64_t i = 0; i < COUNT(rates); i++) rates[i] = i ? random_real() : 2;
    const sparse a = diagonal_matrix(f->type, COUNT(rates), rates);
    const matrix v = filled(f->type, a.rows, 1, 1), expected = filled(RITZ_C128, a.rows, 1, 0);
    const number times[] = {0.02, -2, 40, -70, 300 * I};
    const int orders[] = {1, 3, RITZ_MAX_PHI};
    for (int64_t i = 0; i < COUNT(times) * COUNT(orders); i++) {
        const number t = times[i / COUNT(orders)];
        const int p = orders[i % COUNT(orders)];
        label("phi_%d at t = %g%+gi", p, creal(t), cimag(t));
        for (int64_t k = 0; k < a.rows; k++)
            AT(expected, k, 0) = scalar_phi(p, (long double complex)t * a.entries[k].value);
        expect_evolved(evolve(f, csr_operator(f, a), t, v, (ritz_exponentiate_options){.phi = p}), expected, 0);
    }
}

/* A pulse grows by a factor of millions as it is carried along, and then leaves. */
static void a_hump_is_crossed_or_named(fixture *f)
{
    sparse a = multiple_of_identity(f->type, 30, -1);
    for (int64_t i = 1; i < a.rows; i++) add_entry(&a, i, i - 1, 2);
    const matrix v = random_matrix(f->type, a.rows, 1);
    for (int t = 10; t <= 160; t *= 2) {
        const matrix exact = dense_phi(0, t, to_dense(a), v);
        for (int64_t basis = 16; basis <= 28; basis += 6) {
            label("t = %d, basis %" PRId64, t, basis);
            const evolution e =
                evolve(f, csr_operator(f, a), t, v, (ritz_exponentiate_options){.rtol = 1e-6, .basis_size = basis});
            if (t <= 20 || e.report.status != RITZ_STAGNATED) expect_evolved(e, exact, 0);
        }
    }
}

static void units_do_not_matter(fixture *f)
{
    const double units[] = {1e-30, 1e-15, 1e15, 1e30, 1e-100, 1e100};
    const sparse matrices[] = {chain(f->type, 100), drifting_chain(f->type, 100)};
    for (int64_t i = 0; i < COUNT(matrices); i++) {
        const matrix v = random_matrix(f->type, 100, 1);
        const evolution plain = evolve(f, csr_operator(f, matrices[i]), -3, v, (ritz_exponentiate_options){0});
        for (int64_t u = 0; u < (f->eps < 1e-10 ? 6 : 4); u++) {
            label("matrix %" PRId64 ", unit %g", i, units[u]);
            const double s = exp2(round(log2(units[u]))), size = f->eps < 1e-10 ? s * s * s : s;
            ritz_operator *A = csr_operator(f, to_sparse(converted(f->type, scaled(s, to_dense(matrices[i])))));
            const evolution e =
                evolve(f, A, -3 / s, converted(f->type, scaled(size, v)), (ritz_exponentiate_options){0});
            expect_evolved(e, scaled(size, plain.y), 50 * f->eps);
            EXPECT_EQUAL(e.report.iterations, plain.report.iterations);
        }
    }
}

static void growth_and_decay_may_span_the_whole_range(fixture *f)
{
    const bool is_double = f->eps < 1e-10;
    const double edge = is_double ? 0x1p900 : 0x1p100, t = log(edge);
    double rates[200];
    for (int64_t i = 0; i < COUNT(rates); i++) rates[i] = 2 + 1e-3 * (double)i;
    const sparse a = diagonal_matrix(f->type, COUNT(rates), rates);
    ritz_operator *A = csr_operator(f, a);
    const ritz_exponentiate_options options = {.basis_size = 16};
    for (int sign = -1; sign <= 1; sign += 2) {
        const matrix v = filled(f->type, a.rows, 1, pow(edge, -sign));
        expect_evolved(evolve(f, A, sign * 0.9 * t, v, options), diagonal_flow(a, sign * 0.9 * t, v), 4 * t * f->eps);
    }
    const matrix ones = filled(f->type, a.rows, 1, 1);
    EXPECT_STATUS(evolve(f, A, t, ones, options).report.status, RITZ_NOT_FINITE);
    const double long_times[] = {-t, -1e6, -1e30};
    for (int64_t i = 0; i < COUNT(long_times); i++) {
        label("t = %g", long_times[i]);
        const evolution e = evolve(f, A, long_times[i], ones, (ritz_exponentiate_options){0});
        EXPECT_OK(e.report.status);
        EXPECT_EQUAL(norm(e.y), 0);
        EXPECT_AT_MOST(e.report.iterations, 1000);
    }
}

static void a_time_too_long_for_the_precision_is_named(fixture *f)
{
    const matrix v = random_matrix(f->type, 12, 1);
    const evolution e =
        evolve(f, csr_operator(f, chain(f->type, 12)), 0.1 * I / f->eps, v, (ritz_exponentiate_options){0});
    EXPECT_STATUS(e.report.status, RITZ_STAGNATED);
    EXPECT(all_finite(e.y) && e.report.residual > 0.01);

    const evolution endless = evolve(f, csr_operator(f, chain(f->type, 500)), 1e12 * I, random_matrix(f->type, 500, 1),
                                     (ritz_exponentiate_options){0});
    EXPECT_STATUS(endless.report.status, RITZ_ITERATION_LIMIT);
    EXPECT_AT_MOST(endless.report.iterations, 1000);
}

/* Random problems */

typedef enum spectrum { SPREAD, CLUSTERED, REPEATED, SINGULAR, BADLY_SCALED, SPECTRUM_COUNT } spectrum;

static double random_value(spectrum kind, int64_t i)
{
    switch (kind) {
    case CLUSTERED: return (double)(i % 3 - 1) + 1e-6 * random_real();
    case REPEATED: return (double)(i % 4) / 3;
    case SINGULAR: return i % 2 ? random_real() : 0;
    case BADLY_SCALED: return -pow(10, 4 * random_real() - 4);
    default: return random_real();
    }
}

/* Its eigenvalues are at most about 1 in size. */
static matrix random_operator(ritz_type type, int64_t n, double condition)
{
    const spectrum kind = (spectrum)random_integer(0, SPECTRUM_COUNT - 1);
    const matrix d = filled(type, n, n, 0);
    for (int64_t i = 0; i < n; i++) AT(d, i, i) = random_value(kind, i);
    if (condition == 0) return hermitian_part(similar_to(d, 1));
    for (int64_t i = 0; kind == SPREAD && i + 1 < n; i += 2) {
        AT(d, i, i + 1) = random_real();
        AT(d, i + 1, i) = -AT(d, i, i + 1);
    }
    return similar_to(d, condition);
}

static void check_random_problem(fixture *f, int seed, int phi)
{
    static const double conditions[] = {0, 0, 1, 10, 1000};
    static const number directions[] = {1, -1, I, -I, 0.6 - 0.8 * I};
    reseed((uint64_t)seed);
    const int64_t n = seed < 4 ? seed + 1 : random_integer(5, 28);
    const double condition = conditions[random_integer(0, COUNT(conditions) - 1)];
    const matrix a = random_operator(f->type, n, condition), v = random_matrix(f->type, n, 2);
    const number t = directions[random_integer(0, COUNT(directions) - 1)] * pow(10, 0.2 + 1.5 * random_real());
    const ritz_exponentiate_options options = {
        .rtol = pow(f->eps, 0.55 + 0.3 * random_real()), .phi = phi, .basis_size = random_integer(6, 24)};
    label("seed %d: n = %" PRId64 ", condition %g, t = %g%+gi, rtol %g, basis %" PRId64, seed, n, condition, creal(t),
          cimag(t), options.rtol, options.basis_size);

    const evolution e = evolve(f, dense_operator(f, a), t, v, options);
    const matrix exact = dense_phi(phi, t, a, v);
    if (e.report.status == RITZ_STAGNATED) {
        EXPECT(condition > 10 && all_finite(e.y) && e.report.residual > options.rtol);
        return;
    }
    EXPECT_OK(e.report.status);
    for (int64_t j = 0; j < v.cols; j++) {
        EXPECT_AT_MOST(e.columns[j].residual, fmax(options.rtol, sqrt(f->eps)));
        EXPECT_AT_MOST(relative_distance(columns_of(e.y, j, 1), columns_of(exact, j, 1)),
                       fmax(options.rtol, 4 * e.columns[j].residual));
    }
}

static void random_exponentials_are_right_or_say_why_not(fixture *f)
{
    for (int seed = 0; seed < seeds(60); seed++) {
        const size_t mark = ownership_mark();
        check_random_problem(f, seed, 0);
        release_since(mark);
    }
}

static void random_phi_functions_are_right_or_say_why_not(fixture *f)
{
    for (int seed = 0; seed < seeds(30); seed++) {
        const size_t mark = ownership_mark();
        check_random_problem(f, seed, 1 + seed % 3);
        release_since(mark);
    }
}

int main(void)
{
    const test tests[] = {
        TEST(s15_a_particle_hops_around_a_ring_for_a_long_time, ALL_TYPES),
        TEST(s10_nan_from_the_operator_is_named_at_once, ALL_TYPES),
        TEST(a_tolerance_near_rounding_is_reached, ALL_TYPES),
        TEST(it_stops_at_about_the_first_basis_that_suffices, DOUBLE_TYPES),
        TEST(a_zero_of_the_last_coefficient_is_no_convergence, COMPLEX_TYPES),
        TEST(a_stiff_decay_keeps_its_slow_modes, REAL_TYPES),
        TEST(a_faint_mode_that_outgrows_the_rest_is_found, DOUBLE_TYPES),
        TEST(high_phi_functions_are_accurate_to_their_own_size, ALL_TYPES),
        TEST(a_hump_is_crossed_or_named, DOUBLE_TYPES),
        TEST(units_do_not_matter, ALL_TYPES),
        TEST(growth_and_decay_may_span_the_whole_range, ALL_TYPES),
        TEST(a_time_too_long_for_the_precision_is_named, COMPLEX_TYPES),
        TEST(random_exponentials_are_right_or_say_why_not, ALL_TYPES),
        TEST(random_phi_functions_are_right_or_say_why_not, ALL_TYPES),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

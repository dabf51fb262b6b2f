/* The Kohn-Sham Hamiltonian against free electrons, a dense matrix made from the definitions, and itself. */
#include "support/device.h"
#include "support/planewave.h"

#include <stdlib.h>
#include <string.h>

/* Made up, to have every l and a coupling. */
static const char gth_model[] = "Ce GTH\n2 1\n0.5 0\n4\n"
                                "0.6 2 3.0 -1.0\n2.0\n0.7 1 1.5\n0.8 1 -1.2\n0.9 1 0.8\n";
static const struct channel {
    int l, n;
    double radius;
} channels[] = {{0, 0, 0.6}, {0, 1, 0.6}, {1, 0, 0.7}, {2, 0, 0.8}, {3, 0, 0.9}};
static const double coupling[5][5] = {{3, -1}, {-1, 2}, {[2] = 1.5}, {[3] = -1.2}, {[4] = 0.8}};

static const double skew_cell[3][3] = {{5.1, 0.3, -0.4}, {0.9, 6.3, 0.2}, {-0.5, 1.1, 7.2}};
static const ritz_atom two_atoms[] = {{.position = {0.1, 0.2, -0.15}}, {.position = {0.55, 1.4, 0.3}}};
static const ritz_kpoint three_points[] = {{{0.13, -0.4, 0.27}, 1}, {{0, 0, 0}, 1}, {{1.5, 0.5, -2.25}, 1}};

typedef struct model {
    ritz_kohn_sham *H;
    ritz_kohn_sham_info info;
    ritz_kohn_sham_options options;
    int problems;
    int64_t points;
} model;

static void release_hamiltonian(void *H)
{
    ritz_kohn_sham_destroy(H);
}

/* Real types get the point k = 0, and complex ones three points, unless they ask to be complex at k = 0. */
static model model_of(fixture *f, int atoms, ritz_kohn_sham_options o)
{
    const ritz_crystal crystal = crystal_of(f, gth_model, skew_cell, atoms, two_atoms);
    o.single_precision = ritz_type_real(f->type) == RITZ_F32;
    if (ritz_type_is_complex(f->type) && !o.complex_orbitals) o.kpoint_count = 3, o.kpoints = three_points;
    model m = {.options = o};
    EXPECT_OK(ritz_kohn_sham_create(f->ctx, &crystal, &o, &m.H));
    m.info = ritz_kohn_sham_describe(own(m.H, release_hamiltonian));
    m.problems = m.info.spins * m.info.kpoint_count;
    m.points = (int64_t)m.info.grid[0] * m.info.grid[1] * m.info.grid[2];
    return m;
}

static ritz_operator *operator_of(model m, int problem)
{
    ritz_operator *A;
    return own_operator(ritz_kohn_sham_operator(m.H, problem, &A), &A);
}

static double *set_random_potential(model m)
{
    double *v = scratch(m.info.spins * m.points, sizeof *v);
    for (int64_t i = 0; i < m.info.spins * m.points; i++) v[i] = random_real();
    EXPECT_OK(ritz_kohn_sham_set_potential(m.H, v));
    return v;
}

static matrix random_orbitals(model m, int64_t bands)
{
    const matrix x = random_matrix(m.info.type, m.info.rows, m.problems * bands);
    for (int64_t j = 0; j < x.cols; j++)
        for (int64_t i = m.info.plane_waves[j / bands % m.info.kpoint_count]; i < x.rows; i++) AT(x, i, j) = 0;
    return x;
}

static double *lowest_bands(fixture *f, model m, int64_t bands)
{
    double *values = scratch(m.problems * bands, sizeof *values);
    const ritz_block orbitals = new_block(f, m.info.type, m.info.rows, m.problems * bands);
    EXPECT_OK(ritz_kohn_sham_solve(m.H, orbitals, values, NULL, NULL));
    return values;
}

/* The dense matrix */

typedef struct wave {
    int m[3];
    double q[3], length;
} wave;

static double dot(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* 2 pi / volume times this is a reciprocal vector. */
static double normal(int i, int d)
{
    const double *a = skew_cell[(i + 1) % 3], *b = skew_cell[(i + 2) % 3];
    return a[(d + 1) % 3] * b[(d + 2) % 3] - a[(d + 2) % 3] * b[(d + 1) % 3];
}

static double volume(void)
{
    return dot(skew_cell[0], (double[]){normal(0, 0), normal(0, 1), normal(0, 2)});
}

static int list_waves(model m, int k, wave *waves)
{
    int count = 0;
    for (int i = 0; i < 17 * 17 * 17; i++) {
        wave w = {.m = {i % 17 - 8, i / 17 % 17 - 8, i / 289 - 8}};
        for (int j = 0; j < 3; j++) {
            const double index = w.m[j] + (m.options.kpoints ? m.options.kpoints[k].k[j] : 0);
            for (int d = 0; d < 3; d++) w.q[d] += index * 2 * M_PI / volume() * normal(j, d);
        }
        w.length = sqrt(dot(w.q, w.q));
        if (w.length * w.length / 2 > m.options.cutoff) continue;
        EXPECT(count < m.info.plane_waves[k]);
        waves[count++] = w;
    }
    EXPECT_EQUAL(count, m.info.plane_waves[k]);
    return count;
}

static double radial(struct channel c, double q)
{
    const double u = q * q * c.radius * c.radius / 2;
    return 4 * pow(M_PI, 1.5) * pow(c.radius, c.l + 1.5) * pow(q, c.l) * (c.n ? 2 * (c.l + 1.5 - u) : 1) * exp(-u) /
           sqrt(tgamma(c.l + 2 * c.n + 1.5));
}

/* The sum over m is a Legendre polynomial. */
static double nonlocal_of_one_atom(const wave *a, const wave *b)
{
    const double c = a->length * b->length > 0 ? dot(a->q, b->q) / (a->length * b->length) : 0;
    const double legendre[] = {1, c, (3 * c * c - 1) / 2, c * (5 * c * c - 3) / 2};
    double sum = 0;
    for (int i = 0; i < 5; i++)
        for (int j = 0; j < 5; j++)
            if (coupling[i][j] != 0)
                sum += coupling[i][j] * radial(channels[i], a->length) * radial(channels[j], b->length) *
                       (2 * channels[i].l + 1) * legendre[channels[i].l];
    return sum / (4 * M_PI * volume());
}

/* The potential is the sum of 2 Re(size exp(i G.r)) over these, times 1 + spin. */
static const struct ripple {
    int m[3];
    double re, im;
} ripples[] = {{{1, 0, 0}, 0.1, 0.05}, {{0, 1, -1}, -0.2, 0.1}, {{1, -2, 3}, 0.07, -0.15}, {{0, 0, 1}, 0, 0.12}};

static void set_ripples(model m)
{
    const int *n = m.info.grid;
    double *v = scratch(m.info.spins * m.points, sizeof *v);
    for (int i = 0; i < m.info.spins * m.points; i++) {
        const int point[] = {i / n[2] / n[1] % n[0], i / n[2] % n[1], i % n[2]}, spin = i / (int)m.points;
        for (const struct ripple *r = ripples; r < ripples + COUNT(ripples); r++) {
            double angle = 0;
            for (int d = 0; d < 3; d++) angle += 2 * M_PI * r->m[d] * point[d] / n[d];
            v[i] += 2 * (1 + spin) * (r->re * cos(angle) - r->im * sin(angle));
        }
    }
    EXPECT_OK(ritz_kohn_sham_set_potential(m.H, v));
}

static number matrix_element(const wave *a, const wave *b, int spin)
{
    const int g[] = {a->m[0] - b->m[0], a->m[1] - b->m[1], a->m[2] - b->m[2]};
    number sum = a == b ? a->length * a->length / 2 : 0;
    for (const struct ripple *r = ripples; r < ripples + COUNT(ripples); r++)
        for (int sign = -1; sign <= 1; sign += 2)
            if (g[0] == sign * r->m[0] && g[1] == sign * r->m[1] && g[2] == sign * r->m[2])
                sum += (1 + spin) * (r->re + sign * r->im * I);
    const double of_one = nonlocal_of_one_atom(a, b);
    for (int atom = 0; atom < 2; atom++)
        sum += of_one * cexp(-2 * M_PI * I * dot((double[]){g[0], g[1], g[2]}, two_atoms[atom].position));
    return sum;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double *dense_spectrum(model m, int problem)
{
    wave *waves = scratch(m.info.rows, sizeof *waves);
    const int n = list_waves(m, problem % m.info.kpoint_count, waves);
    const matrix h = filled(RITZ_C128, n, n, 0);
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) AT(h, i, j) = matrix_element(waves + i, waves + j, problem / m.info.kpoint_count);
    const number *unordered = eigenvalues(h);
    double *values = scratch(n, sizeof *values);
    for (int i = 0; i < n; i++) values[i] = creal(unordered[i]);
    qsort(values, n, sizeof *values, ascending);
    return values;
}

/* Tests */

static void free_electrons_have_their_kinetic_energy(fixture *f)
{
    const model m = model_of(f, 0, (ritz_kohn_sham_options){.cutoff = 3});
    EXPECT_EQUAL(m.info.type, f->type);
    const double *values = lowest_bands(f, m, 5);
    for (int k = 0; k < m.problems; k++) {
        wave *waves = scratch(m.info.rows, sizeof *waves);
        double *exact = scratch(m.info.rows, sizeof *exact);
        const int n = list_waves(m, k, waves);
        for (int i = 0; i < n; i++) exact[i] = waves[i].length * waves[i].length / 2;
        qsort(exact, n, sizeof *exact, ascending);
        for (int j = 0; j < 5; j++) EXPECT_AT_MOST(fabs(values[5 * k + j] - exact[j]), 100 * f->eps);
    }
}

static void a_budget_spent_on_rounding_errors_leaves_orbitals_orthonormal(fixture *f)
{
    const model m = model_of(f, 0, (ritz_kohn_sham_options){.cutoff = 1.5, .complex_orbitals = true});
    set_random_potential(m);
    const ritz_block orbitals = new_block(f, m.info.type, m.info.rows, 3);
    ritz_lobpcg_options options = {.atol = 1e-20, .max_iterations = 40, .fixed_budget = true};
    for (int solve = 0; solve < 5; solve++, options.warm_start = true) {
        EXPECT_OK(ritz_kohn_sham_solve(m.H, orbitals, (double[3]){0}, &options, NULL));
        const matrix x = download(f, orbitals);
        EXPECT_CLOSE(product(adjoint(x), x), identity(m.info.type, 3), pow(f->eps, 2.0 / 3));
    }
}

/* The wider block is over a third of the basis. The tables of the projectors limit the accuracy. */
static void bands_are_those_of_the_dense_matrix(fixture *f)
{
    const model m = model_of(f, 2, (ritz_kohn_sham_options){.cutoff = 2, .spins = 2});
    set_ripples(m);
    const double *few = lowest_bands(f, m, 3), *many = lowest_bands(f, m, 20), tolerance = 1e-9 + 100 * f->eps;
    for (int p = 0; p < m.problems; p++) {
        label("problem %d", p);
        const double *exact = dense_spectrum(m, p);
        for (int j = 0; j < 3; j++) EXPECT_AT_MOST(fabs(few[3 * p + j] - exact[j]), tolerance);
        for (int j = 0; j < 20; j++) EXPECT_AT_MOST(fabs(many[20 * p + j] - exact[j]), tolerance);
    }
}

/* Between them they have every radix as a first and a later stage, and planes too large for shared memory. */
static void every_grid_gives_the_same_product(fixture *f)
{
    static const int grids[][3] = {{16, 18, 20}, {25, 27, 14}, {11, 12, 72}, {36, 10, 13}, {9, 77, 15}, {180, 192, 11}};
    const model first = model_of(f, 2, (ritz_kohn_sham_options){.cutoff = 2});
    set_ripples(first);
    const matrix x = random_orbitals(first, 3), expected = applied(f, operator_of(first, RITZ_ALL_PROBLEMS), x, 0);
    for (int64_t g = 0; g < COUNT(grids) - !f->is_gpu; g++) {
        label("grid %" PRId64, g);
        const model m =
            model_of(f, 2, (ritz_kohn_sham_options){.cutoff = 2, .grid = {grids[g][0], grids[g][1], grids[g][2]}});
        set_ripples(m);
        EXPECT_CLOSE(applied(f, operator_of(m, RITZ_ALL_PROBLEMS), x, 1), expected, 50 * f->eps);
    }
}

static void each_problem_is_hermitian_and_as_in_the_batch(fixture *f)
{
    const model m = model_of(f, 2, (ritz_kohn_sham_options){.cutoff = 6, .spins = 2});
    set_random_potential(m);
    const matrix x = random_orbitals(m, 3), all = applied(f, operator_of(m, RITZ_ALL_PROBLEMS), x, 3);
    for (int p = 0; p < m.problems; p++) {
        const matrix own_x = filled(f->type, m.info.plane_waves[p % m.info.kpoint_count], 3, 0);
        for (int64_t j = 0; j < 3; j++) memcpy(&AT(own_x, 0, j), &AT(x, 0, 3 * p + j), own_x.rows * sizeof(number));
        const matrix y = applied(f, operator_of(m, p), own_x, 0), padded = filled(f->type, x.rows, 3, 0);
        paste(y, padded, 0, 0);
        EXPECT_CLOSE(padded, columns_of(all, 3 * p, 3), 100 * f->eps);
        const matrix h = product(adjoint(own_x), y);
        EXPECT_CLOSE(h, adjoint(h), 10 * f->eps * norm(h));
    }
}

static void real_orbitals_have_the_bands_of_complex_ones(fixture *f)
{
    double *values[2];
    for (int as_complex = 0; as_complex < 2; as_complex++) {
        const model m = model_of(f, 2, (ritz_kohn_sham_options){.cutoff = 5, .complex_orbitals = as_complex});
        EXPECT_EQUAL(ritz_type_is_complex(m.info.type), as_complex);
        reseed(1);
        set_random_potential(m);
        values[as_complex] = lowest_bands(f, m, 5);
    }
    for (int j = 0; j < 5; j++) EXPECT_AT_MOST(fabs(values[0][j] - values[1][j]), 100 * f->eps);
}

static void a_real_hamiltonian_takes_complex_blocks(fixture *f)
{
    const model m = model_of(f, 2, (ritz_kohn_sham_options){.cutoff = 3, .spins = 2});
    set_random_potential(m);
    ritz_operator *A = operator_of(m, RITZ_ALL_PROBLEMS);
    const matrix re = random_orbitals(m, 3), im = random_orbitals(m, 3);
    EXPECT_CLOSE(applied(f, A, converted(ritz_type_complex(f->type), combination(1, re, I, im)), 1),
                 combination(1, applied(f, A, re, 0), I, applied(f, A, im, 0)), 50 * f->eps);
}

/* For any potential V, the integral of V rho is the sum of weight x' V x. */
static void the_density_is_what_a_potential_feels(fixture *f)
{
    const model m = model_of(f, 0, (ritz_kohn_sham_options){.cutoff = 6, .spins = 2});
    ritz_operator *A = operator_of(m, RITZ_ALL_PROBLEMS);
    const matrix x = random_orbitals(m, 5), without = applied(f, A, x, 0);
    const double *v = set_random_potential(m);
    const matrix felt = product(adjoint(x), combination(1, applied(f, A, x, 0), -1, without));
    double *weights = scratch(x.cols, sizeof *weights), *rho = scratch(2 * m.points, sizeof *rho);
    double charge = 0, energy = 0;
    for (int64_t j = 0; j < x.cols; j++) {
        weights[j] = j % 3 ? 1 + random_real() : 0;
        charge += weights[j] * pow(column_norm(x, j), 2);
        energy += weights[j] * creal(AT(felt, j, j));
    }
    EXPECT_OK(ritz_kohn_sham_density(m.H, upload(f, x), weights, rho));
    double total = 0, integral = 0;
    for (int64_t i = 0; i < 2 * m.points; i++) total += rho[i], integral += rho[i] * v[i];
    EXPECT_AT_MOST(fabs(total * volume() / (double)m.points - charge), 100 * f->eps * charge);
    EXPECT_AT_MOST(fabs(integral * volume() / (double)m.points - energy), 10 * f->eps * charge);
}

static void a_memory_cap_shortens_the_chunks_and_changes_no_bit(fixture *f)
{
    matrix products[2];
    size_t cap = 0;
    for (int capped = 0; capped < 2; capped++) {
        switch_context(f, (ritz_context_options){.max_memory = cap});
        const model m = model_of(f, 2, (ritz_kohn_sham_options){.cutoff = 3});
        reseed(1);
        set_random_potential(m);
        products[capped] = applied(f, operator_of(m, RITZ_ALL_PROBLEMS), random_orbitals(m, 64), 0);
        cap = ritz_profile_read(f->ctx).peak_memory - 16384;
    }
    EXPECT(same_bits(products[0], products[1]));
}

static ritz_status bands_and_density(fixture *f, ritz_crystal crystal, double *values, double *density)
{
    const ritz_kohn_sham_options o = {.cutoff = 1, .grid = {8, 8, 8}, .kpoint_count = 2, .kpoints = three_points};
    ritz_kohn_sham *H;
    ritz_block x = {0};
    ritz_status status = ritz_kohn_sham_create(f->ctx, &crystal, &o, &H);
    if (!status) status = ritz_block_create(f->ctx, RITZ_C128, ritz_kohn_sham_describe(H).rows, 2, &x);
    if (!status) status = ritz_kohn_sham_solve(H, x, values, NULL, NULL);
    if (!status) status = ritz_kohn_sham_density(H, x, (double[]){1, 1}, density);
    ritz_block_destroy(f->ctx, x);
    ritz_kohn_sham_destroy(H);
    return status;
}

static void too_little_memory_is_an_error_that_leaks_nothing(fixture *f)
{
    const ritz_crystal crystal = silicon_crystal(f);
    double values[2], *density = scratch(512, sizeof *density);
    ritz_status status = RITZ_OUT_OF_MEMORY;
    for (size_t cap = 1024; status != RITZ_OK; cap += f->is_gpu ? cap : cap / 16) {
        label("%zu bytes", cap);
        const size_t mark = ownership_mark();
        fixture capped = *f;
        switch_context(&capped, (ritz_context_options){.max_memory = cap});
        const size_t before = ritz_profile_read(capped.ctx).memory_in_use;
        status = bands_and_density(&capped, crystal, values, density);
        EXPECT(status == RITZ_OK || (status == RITZ_OUT_OF_MEMORY && cap < 1 << 24));
        EXPECT_EQUAL(ritz_profile_read(capped.ctx).memory_in_use, before);
        release_since(mark);
    }
}

static void threads_change_no_bit_of_a_product(fixture *f)
{
    matrix products[2];
    for (int i = 0; i < 2; i++) {
        switch_context(f, (ritz_context_options){.threads = 1 + 2 * i});
        const model m = model_of(f, 0, (ritz_kohn_sham_options){.cutoff = 12});
        reseed(1);
        set_random_potential(m);
        products[i] = applied(f, operator_of(m, RITZ_ALL_PROBLEMS), random_orbitals(m, 7), 0);
    }
    EXPECT(same_bits(products[0], products[1]));
}

static void launches_do_not_grow_with_bands_or_points(fixture *f)
{
    const model m = model_of(f, 2, (ritz_kohn_sham_options){.cutoff = 2});
    const ritz_block x = upload(f, random_orbitals(m, 6)), y = new_block(f, f->type, x.rows, x.cols);
    ritz_operator *A = operator_of(m, RITZ_ALL_PROBLEMS);
    ritz_profile_reset(f->ctx, false);
    EXPECT_OK(ritz_apply(A, x, y));
    const ritz_profile profile = ritz_profile_read(f->ctx);
    EXPECT_EQUAL(profile.launches, 6);
    EXPECT_EQUAL(profile.bytes_to_device + profile.bytes_to_host, 0);
}

static void an_operator_outlives_its_hamiltonian(fixture *f)
{
    const ritz_crystal crystal = silicon_crystal(f);
    const size_t before = ritz_profile_read(f->ctx).memory_in_use, mark = ownership_mark();
    ritz_kohn_sham *H;
    EXPECT_OK(ritz_kohn_sham_create(f->ctx, &crystal, &(ritz_kohn_sham_options){.cutoff = 2}, &H));
    ritz_operator *A = operator_of((model){.H = H}, 0);
    const matrix x = random_matrix(f->type, ritz_kohn_sham_describe(H).rows, 2), y = applied(f, A, x, 0);
    ritz_kohn_sham_destroy(H);
    EXPECT(same_bits(applied(f, A, x, 0), y));
    release_since(mark);
    EXPECT_EQUAL(ritz_profile_read(f->ctx).memory_in_use, before);
}

static void bad_input_is_refused(fixture *f)
{
    const ritz_crystal crystal = silicon_crystal(f);
    const ritz_kohn_sham_options bad[] = {{.cutoff = 0},
                                          {.cutoff = NAN},
                                          {.cutoff = 1e12},
                                          {.cutoff = 2, .spins = 3},
                                          {.cutoff = 2, .kpoint_count = 1},
                                          {.cutoff = 2, .kpoint_count = 1, .kpoints = &(ritz_kpoint){{NAN}, 1}},
                                          {.cutoff = 1e-3, .kpoint_count = 1, .kpoints = three_points},
                                          {.cutoff = 2, .grid = {4, 0, 0}},
                                          {.cutoff = 2, .grid = {0, 37, 0}}};
    for (int64_t i = 0; i < COUNT(bad); i++) {
        label("options %" PRId64, i);
        ritz_kohn_sham *H;
        EXPECT_REFUSED(ritz_kohn_sham_create(f->ctx, &crystal, &bad[i], &H));
        EXPECT(!H);
    }
    const model m = model_of(f, 2, (ritz_kohn_sham_options){.cutoff = 1, .spins = 2});
    const int64_t rows = m.info.rows;
    double *v = set_random_potential(m), *values = scratch(2 * rows + 2, sizeof *values);
    ritz_operator *A;
    EXPECT_REFUSED(ritz_kohn_sham_operator(m.H, 2, &A));
    EXPECT_REFUSED(ritz_kohn_sham_solve(m.H, new_block(f, f->type, rows, 3), values, NULL, NULL));
    EXPECT_REFUSED(ritz_kohn_sham_solve(m.H, new_block(f, f->type, rows + 1, 2), values, NULL, NULL));
    EXPECT_REFUSED(ritz_kohn_sham_solve(m.H, new_block(f, f->type, rows, 2 * rows + 2), values, NULL, NULL));
    EXPECT_REFUSED(ritz_kohn_sham_density(m.H, new_block(f, f->type, rows, 2), (double[]){1, NAN}, v));
    v[m.points] = INFINITY;
    EXPECT_REFUSED(ritz_kohn_sham_set_potential(m.H, v));
}

int main(void)
{
    const test tests[] = {TEST(free_electrons_have_their_kinetic_energy, ALL_TYPES),
                          TEST(bands_are_those_of_the_dense_matrix, ALL_TYPES),
                          TEST(a_budget_spent_on_rounding_errors_leaves_orbitals_orthonormal, ONE_TYPE),
                          TEST(every_grid_gives_the_same_product, ALL_TYPES),
                          TEST(each_problem_is_hermitian_and_as_in_the_batch, ALL_TYPES),
                          TEST(real_orbitals_have_the_bands_of_complex_ones, REAL_TYPES),
                          TEST(a_real_hamiltonian_takes_complex_blocks, REAL_TYPES),
                          TEST(the_density_is_what_a_potential_feels, ALL_TYPES),
                          TEST(a_memory_cap_shortens_the_chunks_and_changes_no_bit, DOUBLE_TYPES),
                          TEST(too_little_memory_is_an_error_that_leaks_nothing, ONE_TYPE),
                          TEST(threads_change_no_bit_of_a_product, DOUBLE_TYPES),
                          TEST(launches_do_not_grow_with_bands_or_points, DOUBLE_TYPES),
                          TEST(an_operator_outlives_its_hamiltonian, ONE_TYPE),
                          TEST(bad_input_is_refused, ONE_TYPE)};
    return run_suite(EVERY_BUILD, tests, COUNT(tests));
}

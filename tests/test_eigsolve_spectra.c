/* ritz_eigsolve against LAPACK, on random matrices with spectra of many kinds. */
#include "support/answers.h"
#include "support/models.h"

#include <stdlib.h>

typedef enum family { SPREAD, CLUSTERED, REPEATED, SINGULAR, GRADED, FAMILY_COUNT } family;

/* One random problem, and what is asked of it. */
typedef struct trial {
    bool hermitian;
    family kind;
    int64_t n, k;
    double condition; /* of the eigenvectors, unless Hermitian */
    bool random_start;
    ritz_eigsolve_options options;
} trial;

/* In the unit disc, and one time in four on the real axis. */
static number random_point(void)
{
    const double radius = sqrt(fabs(random_real())), angle = M_PI * random_real();
    return random_integer(0, 3) ? radius * cexp(I * angle) : radius * cos(angle);
}

static number random_eigenvalue(family kind, const number *centres, int64_t n)
{
    const number z = random_point();
    switch (kind) {
    case CLUSTERED: return centres[random_integer(0, n / 6)] + 1e-3 * z;
    case REPEATED: return centres[random_integer(0, n / 3)];
    case SINGULAR: return random_integer(0, 3) ? 1.1 + z : 0;
    case GRADED: return z * pow(10, 9 + 3 * random_real());
    default: return z;
    }
}

/* A real matrix gets its complex eigenvalues from 2 x 2 blocks. */
static matrix random_problem(ritz_type type, trial t)
{
    number *centres = scratch(t.n, sizeof *centres);
    for (int64_t i = 0; i < t.n; i++) centres[i] = random_point();

    const matrix d = filled(type, t.n, t.n, 0);
    for (int64_t i = 0; i < t.n; i++) {
        const number z = random_eigenvalue(t.kind, centres, t.n);
        AT(d, i, i) = t.hermitian || !ritz_type_is_complex(type) ? creal(z) : z;
        if (t.hermitian || AT(d, i, i) == z || i + 1 == t.n) continue;
        AT(d, i + 1, i + 1) = creal(z);
        AT(d, i + 1, i) = cimag(z);
        AT(d, i, i + 1) = -cimag(z);
        i++;
    }
    return t.hermitian ? hermitian_part(similar_to(d, 1)) : similar_to(d, t.condition);
}

/* Lowest for the value most wanted. It moves no more than z does, and makes ties of values that are equally wanted. */
static double rank_of(ritz_which which, number z)
{
    switch (which) {
    case RITZ_SMALLEST: return creal(z);
    case RITZ_LARGEST: return -creal(z);
    case RITZ_LARGEST_MAGNITUDE: return -cabs(z);
    case RITZ_SMALLEST_MAGNITUDE: return cabs(z);
    case RITZ_LARGEST_IMAGINARY: return -cimag(z);
    default: return cimag(z);
    }
}

static int rising(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Small residuals make the values eigenvalues, independent vectors make them different ones, and their ranks make them
 * the wanted ones in the wanted order. By Bauer and Fike (1960) a value errs by its residual times the condition. */
static void expect_wanted_pairs(eigenproblem p, eigenpairs e, ritz_which which, double condition)
{
    expect_converged_pairs(p, e);
    const int64_t n = p.a.rows;
    const number *spectrum = eigenvalues(p.a);
    double *ranks = scratch(n, sizeof *ranks), goal = 0;
    for (int64_t i = 0; i < n; i++) ranks[i] = rank_of(which, spectrum[i]);
    qsort(ranks, (size_t)n, sizeof *ranks, rising);

    for (int64_t j = 0; j < e.count; j++) goal = fmax(goal, residual_goal(p, e, j));
    const double tolerance = 2 * condition * sqrt((double)e.count) * goal;
    for (int64_t j = 0; j < e.count; j++)
        EXPECT_AT_MOST(fabs(rank_of(which, AT(e.values, j, 0)) - ranks[j]), tolerance);
    EXPECT_AT_MOST(0.01 / condition, singular_values(e.vectors)[e.count - 1]);
}

static ritz_report run_trial(fixture *f, trial t)
{
    label("%s, family %d, n = %" PRId64 ", k = %" PRId64 ", which %d, basis %" PRId64 ", rtol %g, seed %" PRIu64,
          t.hermitian ? "Hermitian" : "general", t.kind, t.n, t.k, t.options.which, t.options.basis_size,
          t.options.rtol, t.options.seed);
    const size_t mark = ownership_mark();
    const eigenproblem p = dense_problem(f, random_problem(f->type, t));
    EXPECT_OK(ritz_operator_set_hermitian(p.A, t.hermitian));
    if (t.random_start) t.options.start = upload(f, random_matrix(f->type, t.n, 1));
    const eigenpairs e = find_pairs(f, p.A, t.k, t.options);
    expect_wanted_pairs(p, e, t.options.which, t.hermitian ? 1 : t.condition);
    release_since(mark);
    return e.report;
}

/* Successive seeds take turns at being Hermitian, and go through the families and the ends of the spectrum. */
static trial draw_trial(int seed, int64_t min_n, int64_t max_n)
{
    static const ritz_which ends[] = {RITZ_SMALLEST, RITZ_LARGEST, RITZ_LARGEST_MAGNITUDE, RITZ_LARGEST_IMAGINARY,
                                      RITZ_SMALLEST_IMAGINARY};
    reseed((uint64_t)seed);
    const bool hermitian = seed % 2 == 0;
    trial t = {hermitian, (family)(seed % FAMILY_COUNT), random_integer(min_n, max_n), .condition = 3};
    t.k = random_integer(1, t.n < 6 ? t.n : 6);
    t.options.which = ends[(seed / 2 + seed / 10) % (hermitian ? 3 : 5)];
    t.options.seed = (uint64_t)seed;
    return t;
}

static void tiny_matrices_give_any_number_of_pairs(fixture *f)
{
    for (int seed = 0; seed < seeds(100); seed++) {
        trial t = draw_trial(seed, 1, 8);
        t.k = random_integer(1, t.n);
        run_trial(f, t);
    }
}

static void most_or_all_of_a_spectrum_is_found(fixture *f)
{
    for (int seed = 0; seed < seeds(20); seed++) {
        trial t = draw_trial(seed, 10, 60);
        t.k = seed % 3 ? random_integer(t.n / 2, t.n) : t.n;
        run_trial(f, t);
    }
}

static void each_end_of_each_kind_of_spectrum_is_found(fixture *f)
{
    for (int seed = 0; seed < seeds(50); seed++) run_trial(f, draw_trial(seed, 20, 100));
}

static void matrices_far_larger_than_the_basis_give_their_ends(fixture *f)
{
    for (int seed = 0; seed < seeds(3); seed++) run_trial(f, draw_trial(seed, 200, 300));
}

static void values_of_smallest_magnitude_are_found(fixture *f)
{
    for (int seed = 0; seed < seeds(10); seed++) {
        trial t = draw_trial(seed, 5, 80);
        t.options.which = RITZ_SMALLEST_MAGNITUDE;
        run_trial(f, t);
    }
}

static void interior_values_of_a_hermitian_matrix_survive_restarts(fixture *f)
{
    for (int seed = 0; seed < seeds(2); seed++) {
        const ritz_eigsolve_options options = {.which = RITZ_SMALLEST_MAGNITUDE, .seed = (uint64_t)seed};
        run_trial(f, (trial){.hermitian = true, .kind = SPREAD, .n = 130, .k = 3, .options = options});
    }
}

static void a_small_basis_restarts_to_the_same_values(fixture *f)
{
    int64_t restarts = 0;
    for (int seed = 0; seed < seeds(20); seed++) {
        trial t = draw_trial(seed, 50, 80);
        t.options.basis_size = 2 * t.k + (t.hermitian ? 8 : 16);
        restarts += run_trial(f, t).restarts;
    }
    EXPECT(restarts > 0);
}

static void far_from_normal_matrices_give_their_ends(fixture *f)
{
    for (int seed = 0; seed < seeds(10); seed++) {
        trial t = draw_trial(2 * seed + 1, 20, 80);
        t.condition = pow(f->eps, -0.25); /* 54 in single precision, 8192 in double */
        run_trial(f, t);
    }
}

static void a_start_vector_leads_to_the_same_values(fixture *f)
{
    for (int seed = 0; seed < seeds(10); seed++) {
        trial t = draw_trial(seed, 2, 90);
        t.random_start = true;
        run_trial(f, t);
    }
}

static void loose_and_tight_tolerances_are_met(fixture *f)
{
    for (int seed = 0; seed < seeds(20); seed++) {
        trial t = draw_trial(seed, 50, 100);
        t.options.rtol = seed % 4 < 2 ? 1e-3 : f->eps / 100;
        run_trial(f, t);
    }
}

/* Close 2 x 2 blocks of a real Schur form, each far from normal, are the hardest to take eigenvectors from. */
static void close_conjugate_pairs_converge_to_working_precision(fixture *f)
{
    for (int seed = 0; seed < seeds(40); seed++) {
        trial t = draw_trial(2 * seed + 1, 20, 60);
        t.kind = seed % 2 ? CLUSTERED : REPEATED;
        t.condition = seed % 4 < 2 ? 3 : pow(f->eps, -0.25);
        t.options.rtol = f->eps;
        run_trial(f, t);
    }
}

/* Three copies of one block. Their eigenvalues are equal to the bit, so rounding does little to tell them apart. */
static void repeated_values_of_a_general_matrix_have_independent_vectors(fixture *f)
{
    for (int seed = 0; seed < seeds(4); seed++) {
        label("seed %d", seed);
        const trial t = {.kind = SPREAD, .n = 30, .condition = 3};
        const matrix part = random_problem(f->type, t), a = filled(f->type, 3 * t.n, 3 * t.n, 0);
        for (int64_t i = 0; i < a.rows; i += t.n) paste(part, a, i, i);
        const eigenproblem p = sparse_problem(f, to_sparse(a));
        const ritz_eigsolve_options options = {.which = RITZ_LARGEST_MAGNITUDE, .seed = (uint64_t)seed};
        expect_wanted_pairs(p, find_pairs(f, p.A, 6, options), options.which, t.condition);
    }
}

int main(void)
{
    const test tests[] = {
        TEST(tiny_matrices_give_any_number_of_pairs, ALL_TYPES),
        TEST(most_or_all_of_a_spectrum_is_found, ALL_TYPES),
        TEST(each_end_of_each_kind_of_spectrum_is_found, ALL_TYPES),
        TEST(matrices_far_larger_than_the_basis_give_their_ends, ALL_TYPES),
        TEST(values_of_smallest_magnitude_are_found, ALL_TYPES),
        TEST(interior_values_of_a_hermitian_matrix_survive_restarts, ALL_TYPES),
        TEST(a_small_basis_restarts_to_the_same_values, ALL_TYPES),
        TEST(far_from_normal_matrices_give_their_ends, ALL_TYPES),
        TEST(a_start_vector_leads_to_the_same_values, ALL_TYPES),
        TEST(loose_and_tight_tolerances_are_met, ALL_TYPES),
        TEST(close_conjugate_pairs_converge_to_working_precision, REAL_TYPES),
        TEST(repeated_values_of_a_general_matrix_have_independent_vectors, ALL_TYPES),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

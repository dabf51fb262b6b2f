#include "support/spectra.h"

#include "support/models.h"

#include <stdlib.h>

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
matrix random_problem(ritz_type type, eigen_trial t)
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
static double rank_of(ritz_eigsolve_options o, number z)
{
    switch (o.which) {
    case RITZ_NEAREST: return cabs(z - from_ritz(o.target));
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

void expect_wanted_values(matrix values, const number *spectrum, int64_t n, ritz_eigsolve_options o, double tolerance)
{
    double *ranks = scratch(n, sizeof *ranks);
    for (int64_t i = 0; i < n; i++) ranks[i] = rank_of(o, spectrum[i]);
    qsort(ranks, (size_t)n, sizeof *ranks, rising);
    for (int64_t j = 0; j < values.rows; j++) EXPECT_AT_MOST(fabs(rank_of(o, AT(values, j, 0)) - ranks[j]), tolerance);
}

/* Small residuals make the values eigenvalues, independent vectors make them different ones, and their ranks make them
 * the wanted ones in the wanted order. By Bauer and Fike (1960) a value errs by its residual times the condition. */
void expect_wanted_pairs(eigenproblem p, eigenpairs e, ritz_eigsolve_options o, double condition)
{
    expect_converged_pairs(p, e);
    double goal = 0;
    for (int64_t j = 0; j < e.count; j++) goal = fmax(goal, residual_goal(p, e, j));
    expect_wanted_values(e.values, eigenvalues(p.a), p.a.rows, o, 2 * condition * sqrt((double)e.count) * goal);
    EXPECT_AT_MOST(0.01 / condition, singular_values(e.vectors)[e.count - 1]);
}

ritz_report run_trial(fixture *f, eigen_trial t)
{
    label("%s, family %d, n = %" PRId64 ", k = %" PRId64 ", which %d, basis %" PRId64 ", rtol %g, seed %" PRIu64,
          t.hermitian ? "Hermitian" : "general", t.kind, t.n, t.k, t.options.which, t.options.basis_size,
          t.options.rtol, t.options.seed);
    const size_t mark = ownership_mark();
    const eigenproblem p = dense_problem(f, random_problem(f->type, t));
    EXPECT_OK(ritz_operator_set_hermitian(p.A, t.hermitian));
    if (t.random_start) t.options.start = upload(f, random_matrix(f->type, t.n, 1));
    const eigenpairs e = find_pairs(f, p.A, t.k, t.options);
    expect_wanted_pairs(p, e, t.options, t.hermitian ? 1 : t.condition);
    release_since(mark);
    return e.report;
}

eigen_trial draw_trial(int seed, int64_t min_n, int64_t max_n)
{
    static const ritz_which ends[] = {RITZ_SMALLEST, RITZ_LARGEST, RITZ_LARGEST_MAGNITUDE, RITZ_LARGEST_IMAGINARY,
                                      RITZ_SMALLEST_IMAGINARY};
    reseed((uint64_t)seed);
    const bool hermitian = seed % 2 == 0;
    eigen_trial t = {hermitian, (family)(seed % FAMILY_COUNT), random_integer(min_n, max_n), .condition = 3};
    t.k = random_integer(1, t.n < 6 ? t.n : 6);
    t.options.which = ends[(seed / 2 + seed / 10) % (hermitian ? 3 : 5)];
    t.options.seed = (uint64_t)seed;
    return t;
}

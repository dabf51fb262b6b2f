/* Random eigenproblems with spectra of many kinds, and their answers by LAPACK. */
#ifndef SUPPORT_SPECTRA_H
#define SUPPORT_SPECTRA_H

#include "support/answers.h"

typedef enum family { SPREAD, CLUSTERED, REPEATED, SINGULAR, GRADED, FAMILY_COUNT } family;

/* One random problem, and what is asked of it. */
typedef struct eigen_trial {
    bool hermitian;
    family kind;
    int64_t n, k;
    double condition; /* of the eigenvectors, unless Hermitian */
    bool random_start;
    ritz_eigsolve_options options;
} eigen_trial;

matrix random_problem(ritz_type type, eigen_trial t);

/* Successive seeds take turns at being Hermitian, and go through the families and the ends of the spectrum. */
eigen_trial draw_trial(int seed, int64_t min_n, int64_t max_n);

/* The values have the ranks of the first of spectrum's n, in order. */
void expect_wanted_values(matrix values, const number *spectrum, int64_t n, ritz_eigsolve_options o, double tolerance);

void expect_wanted_pairs(eigenproblem p, eigenpairs e, ritz_eigsolve_options o, double condition);

/* Solves it, and expects the wanted pairs. */
ritz_report run_trial(fixture *f, eigen_trial t);

#endif

/* Which eigenvalues are wanted. */
#ifndef SOLVERS_EIGEN_RANKING_H
#define SOLVERS_EIGEN_RANKING_H

#include "linalg/small.h"

#include <ritz/eigsolve.h>

typedef struct ranking {
    ritz_which which;
    bool pairs;    /* the operator is real, so a complex value comes with its conjugate, the upper one first */
    bool inverted; /* the values are 1 / (lambda - sigma), and target is counted from sigma */
    double complex target;
} ranking;

/* Higher is better, and a change of the value changes it by no more. */
double score(ranking r, double complex value);

/* The better score of the value and the conjugate that comes with it. */
double pair_score(ranking r, double complex value);

/* The value, or the conjugate that comes with it if that scores better. */
double complex better_twin(ranking r, double complex value);

/* The point nearest to value that has this score. */
double complex on_border(ranking r, double level, double complex value);

/* Of a real spectrum. */
static inline bool has_one_side(ranking r)
{
    return r.which == RITZ_SMALLEST || r.which == RITZ_LARGEST;
}

static inline bool follows_its_conjugate(ranking r, double complex value)
{
    return r.pairs && cimag(value) < 0;
}

/* The indices of the values, the best first; equals keep their order. */
void rank_values(ranking r, const double complex *values, int64_t count, int64_t *order);

/* The k-th best score, or -infinity if there are fewer values. */
double kth_score(ranking r, const double complex *values, int64_t count, int64_t k);

/* Reorders a Schur form until at least count values lead it in the order of their pair scores, and returns how many do.
 * values receives all of them. */
int64_t sort_schur(ritz_context *ctx, ranking r, ritz_block t, ritz_block z, int64_t count, double complex *values);

#endif

/* The caller's problem, and how the operator that is iterated on stands to it. */
#ifndef SOLVERS_EIGEN_TRANSFORM_H
#define SOLVERS_EIGEN_TRANSFORM_H

#include "solvers/eigen/ranking.h"

typedef enum transform_kind {
    NO_TRANSFORM,
    SHIFT_INVERT, /* (A - sigma B)^-1 B */
    MASS_INVERSE, /* B^-1 A */
    CHEBYSHEV     /* T_degree((A - centre) / radius), with the wanted values beyond 1 */
} transform_kind;

enum { TRANSFORM_OPERATORS = 4 };

typedef struct transform {
    transform_kind kind;
    ritz_operator *A, *B; /* B may be NULL */
    bool hermitian;       /* so the eigenvalues are real */
    ranking rank;         /* of the caller's eigenvalues */
    double norm_A, norm_B;

    double complex sigma;
    double centre, radius; /* which is negative for the smallest values */
    int64_t degree;

    ritz_operator *made[TRANSFORM_OPERATORS];
    int made_count;
} transform;

/* Whether the values that are locked can dwarf all the rest. */
static inline bool has_wide_range(const transform *t)
{
    return t->kind == SHIFT_INVERT || t->kind == CHEBYSHEV;
}

struct krylov;

/* Sets the operator that kr iterates on, from kr->problem.kind and the options.  */
void open_transform(struct krylov *kr);
void close_transform(transform *t);

/* Unless the iterated operator is normal, an eigenvalue next to the pole spoils the solves for all the others, even
 * once it is locked. If the values found show that, this moves the pole aside and returns true. The target stays. */
bool move_pole(struct krylov *kr);

/* Keeps an operator that a public constructor made until the transform is closed, or takes on its failure. */
ritz_operator *adopt(struct krylov *kr, ritz_status status, ritz_operator *const *made);

/* A lower bound on |A|, mostly within a third. */
double estimate_norm(struct krylov *kr, const ritz_operator *A);

/* The two directions of the map from the caller's eigenvalues to the iterated operator's. */
double complex transformed(const transform *t, double complex answer);
double complex untransformed(const transform *t, double complex value);

/* From chebyshev.c: the polynomial. */
ritz_operator *new_chebyshev_filter(struct krylov *kr);

#endif

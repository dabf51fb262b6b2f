/* The methods for linear systems, for tests that hold for all of them. */
#ifndef SUPPORT_SYSTEMS_H
#define SUPPORT_SYSTEMS_H

#include "support/answers.h"
#include "support/models.h"

typedef struct solver_kind {
    const char *name;
    linear_solver *solve;
    ritz_linsolve_options options; /* that select it, in ritz_linsolve too */
    bool needs_hermitian;
    int products; /* in an iteration */
} solver_kind;

enum { CG, MINRES, BICGSTAB, GMRES, FGMRES, LSMR, KINDS };
extern const solver_kind kinds[KINDS];

/* A grid with eigenvalues in (shift, 8 + shift), and with a drift unless the method needs a Hermitian matrix. */
sparse grid_for(const solver_kind *kind, ritz_type type, int64_t side, double shift);

/* a + shift I */
sparse shifted_by(sparse a, number shift);

/* One column, which is 1 in this row. */
matrix unit_vector(ritz_type type, int64_t n, int64_t row);

#endif

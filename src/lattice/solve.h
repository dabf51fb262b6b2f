/* The solve of M x = b, for callers that make their right-hand sides a batch at a time. */
#ifndef LATTICE_SOLVE_H
#define LATTICE_SOLVE_H

#include "lattice/dirac.h"
#include "solvers/solver.h"

#include <ritz/propagator.h>

typedef struct dirac_solver {
    ritz_dirac *D;
    ritz_type type;
    ritz_dirac_solve_options o;     /* with its defaults, but for the method and the precision */
    ritz_sites sites;               /* that the iterations run on */
    ritz_operator *whole;           /* M */
    ritz_operator *matrix, *normal; /* on those sites; a Laplacian is its own normal form */

    /* In use. What is left to the library may change, if it makes no headway. */
    ritz_dirac_method method;
    ritz_inner_precision precision;

    bool cancelled;
    ritz_report outcome;
    ritz_column_report first_miss;
    int64_t first_missed;
} dirac_solver;

/* Within a call, which close_solver ends, whether or not the solver was opened. False once the call has failed. */
bool open_solver(dirac_solver *s, ritz_type type, const ritz_dirac_solve_options *options);
ritz_status close_solver(dirac_solver *s, ritz_report *report);

/* What the caller takes for each column of a batch. */
typedef struct batch_blocks {
    int64_t rows[4]; /* of each block, or zero */
} batch_blocks;

/* The columns in each of as few equal batches as the caps allow. If not even one fits, the pool will say so. */
int64_t columns_in_a_batch(const dirac_solver *s, int64_t cols, batch_blocks beside);

/* first is the number of the batch's first column, for the reports. */
void solve_columns(dirac_solver *s, ritz_block b, ritz_block x, int64_t first);

/* Checks that b and x are blocks of these fields, alike and apart. */
bool check_system(ritz_field field, const char *b_name, ritz_block *b, const char *x_name, ritz_block *x);

/* Between solve.c and corrections.c. */

static inline bool solves_normal_form(ritz_dirac_method method)
{
    return method == RITZ_DIRAC_CG || method == RITZ_DIRAC_BLOCK_CG;
}

static inline ritz_operator *iterated_form(const dirac_solver *s)
{
    return solves_normal_form(s->method) ? s->normal : s->matrix;
}

/* The method and the precision in use, as the solvers take them. */
ritz_linsolve_options inner_options(const dirac_solver *s);

/* Moves on to a safer method or precision. False if the caller has left none. */
bool fall_back(dirac_solver *s);

#endif

/* Solves from host data to host data, and checks of their answers that trust nothing the library reported.
 *
 * A solve gives back its blocks, so that the same solve again meets the same addresses, and with them its graphs. */
#ifndef SUPPORT_ANSWERS_H
#define SUPPORT_ANSWERS_H

#include "support/device.h"

/* Linear systems */

typedef ritz_status linear_solver(ritz_operator *A, ritz_block b, ritz_block x, const ritz_linsolve_options *options,
                                  ritz_report *report);

typedef struct solution {
    ritz_report report;
    ritz_column_report *columns;
    matrix b, x;
    double rtol; /* the one in force */
} solution;

/* Without a guess, x goes in full of NaN. */
solution solve(fixture *f, linear_solver *solver, ritz_operator *A, matrix b, ritz_linsolve_options options);
solution solve_from(fixture *f, linear_solver *solver, ritz_operator *A, matrix b, matrix guess,
                    ritz_linsolve_options options);

void expect_report_sums_up(ritz_report report, const ritz_column_report *columns, int64_t count);

/* However the solve ended: x is finite, each residual reported is the true one, each column called converged is, and
 * the report sums up the columns. */
void expect_honest_solution(sparse a, solution s);

/* The same, and every column converged. */
void expect_solved(sparse a, solution s);

/* Eigenproblems */

typedef struct eigenproblem {
    matrix a;
    ritz_operator *A;
    double norm; /* spectral */
} eigenproblem;

eigenproblem dense_problem(fixture *f, matrix a);
eigenproblem sparse_problem(fixture *f, sparse a);

typedef struct eigenpairs {
    ritz_report report;
    int64_t k, count;
    matrix values; /* one column */
    double *residuals;
    matrix vectors;
    double rtol; /* the one in force */
} eigenpairs;

eigenpairs find_pairs(fixture *f, ritz_operator *A, int64_t k, ritz_eigsolve_options options);
eigenpairs find_pairs_with_room(fixture *f, ritz_operator *A, int64_t k, int64_t room, ritz_eigsolve_options options);

/* The residual under which pair j counts as converged. */
double residual_goal(eigenproblem p, eigenpairs e, int64_t j);

/* However the solve ended: the vectors have unit length, each residual reported is the true one, and RITZ_OK is
 * deserved. */
void expect_honest_pairs(eigenproblem p, eigenpairs e);

/* The same, and k pairs converged, with real values and orthonormal vectors if the operator is Hermitian. */
void expect_converged_pairs(eigenproblem p, eigenpairs e);

/* Monitors */

typedef struct diary {
    int64_t cancel_at; /* if set, the call that cancels, counted from 1 */
    int64_t calls, last_iteration, last_count, largest_count;
    double last_residual; /* the largest of the last call */
    bool went_backwards;
} diary;

/* A ritz_monitor whose user is a diary. */
int keep_diary(void *user, const ritz_progress *progress);

#endif

/* The parts of ritz_eigsolve that follow its search. */
#ifndef SOLVERS_EIGEN_EIGSOLVE_H
#define SOLVERS_EIGEN_EIGSOLVE_H

#include "solvers/eigen/krylov.h"

/* See settle and deliver in krylov.h. The result is a ritz_eigenpairs. */
void settle_eigenpairs(krylov *kr);
double deliver_eigenpairs(krylov *kr);

/* left' A right on the host, for as many columns as are locked, with the columns of left after those as workspace. */
ritz_block project_operator(krylov *kr, const ritz_operator *A, ritz_block left, ritz_block right);

/* Fills in the left vectors that go with the delivered pairs. */
void find_left_vectors(krylov *kr, const ritz_eigenpairs *pairs);

#endif

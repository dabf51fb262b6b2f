/* Krylov sequences until no wanted value can be missing, then the check of the true residuals. */
#ifndef SOLVERS_EIGEN_SEARCH_H
#define SOLVERS_EIGEN_SEARCH_H

#include "solvers/eigen/converge.h"

/* Takes the workspace of a planned solve and runs it. How it ended becomes the call's status. */
void solve_planned(krylov *kr);

/* Makes the ending the call's status, with a message. */
void explain_ending(const krylov *kr, ritz_status ending);

/* From block_lanczos.c: a first sequence, on blocks. */
sequence_result converge_block(krylov *kr);

/* Fills the first columns of V from the caller's start, and refuses one that is zero or not finite. */
void copy_start(krylov *kr);

#endif

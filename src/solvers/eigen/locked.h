/* From the locked vectors to checked eigenpairs. */
#ifndef SOLVERS_EIGEN_LOCKED_H
#define SOLVERS_EIGEN_LOCKED_H

#include "solvers/eigen/krylov.h"

/* A Rayleigh-Ritz step on the locked vectors. It removes the coupling between those of different sequences, sorts them,
 * and drops those that are no longer among the k best. */
void settle(krylov *kr);

/* Writes the eigenpairs of the settled vectors to pairs, and their true residuals to kr->estimates too. Returns the
 * largest ratio of a residual to its tolerance. With a fixed budget the estimates stand in for the residuals. */
double deliver_pairs(krylov *kr, ritz_eigenpairs *pairs);

#endif

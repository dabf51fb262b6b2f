/* Ruling out eigenvalues that a sequence has not shown. */
#ifndef SOLVERS_EIGEN_HIDDEN_H
#define SOLVERS_EIGEN_HIDDEN_H

#include "solvers/eigen/krylov.h"

/* The Ritz values that a sequence's restarts have discarded. */
typedef struct discards {
    double complex *values;
    int64_t count, room;
} discards;

/* Notes the active values from the keep-th on. free_discards gives their memory back. */
void discard_values(const krylov *kr, discards *d, int64_t keep);
void free_discards(const krylov *kr, discards *d);

/* Logs of the factors by which the sequence falls short of ruling out, so negative once it has: a further copy of a
 * locked value that scores above kth; and any value that does, in a part of the spectrum that is slow to show itself.
 */
double excess_for_copies(const krylov *kr, const discards *d, double kth);
double excess_beyond(const krylov *kr, const discards *d, double kth);

#endif

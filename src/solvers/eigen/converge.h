/* One Krylov sequence, from its start vector until what it found is locked. */
#ifndef SOLVERS_EIGEN_CONVERGE_H
#define SOLVERS_EIGEN_CONVERGE_H

#include "solvers/eigen/krylov.h"

/* What can be better than the locked values and still be missing. */
typedef enum suspicion {
    ONLY_COPIES, /* of locked values: they came from random starts, which see every distinct value */
    ANYTHING
} suspicion;

typedef struct sequence_result {
    ritz_status ending;
    int64_t added;     /* to the locked vectors */
    double best_score; /* of the values that it saw */
    bool saw_everything;
    bool lost_orthogonality; /* so it added nothing, and must be run again */
} sequence_result;

/* Converges the Ritz pairs that rank among the k best, the locked ones counted; or, if there are none, goes on until
 * none can be hiding. If it is cut short, it locks them as they are. */
sequence_result converge(krylov *kr, suspicion suspect);

/* How many of the ranked values, which follow the locked ones in kr->values, are among the k best of all. */
int64_t count_wanted(const krylov *kr, int64_t locked, int64_t ranked);

#endif

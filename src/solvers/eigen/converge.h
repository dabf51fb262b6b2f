/* One Krylov sequence, from its start vector until what it found is locked. */
#ifndef SOLVERS_EIGEN_CONVERGE_H
#define SOLVERS_EIGEN_CONVERGE_H

#include "solvers/eigen/krylov.h"

/* What a sequence must rule out, of the values that would rank above the k-th. */
typedef enum suspicion {
    NOTHING,     /* its start is not random, so it could not */
    ONLY_COPIES, /* of locked values: an earlier sequence has seen every distinct one */
    ANYTHING
} suspicion;

typedef struct sequence_result {
    ritz_status ending;
    int64_t added;         /* to the locked vectors */
    double complex best;   /* of the values that it saw */
    bool saw_all_distinct; /* of those that rank above the k-th, and has locked one copy of each */
    bool saw_everything;   /* every copy too */
} sequence_result;

/* Converges the Ritz pairs that rank among the k best, the locked ones counted, and goes on until none that it suspects
 * can be hiding. If it is cut short, it locks them as they are. If it sets lost_orthogonality it has added nothing. */
sequence_result converge(krylov *kr, suspicion suspect);

/* How many of the ranked values, which follow the locked ones in kr->values, are among the k best of all. */
int64_t count_wanted(const krylov *kr, int64_t locked, int64_t ranked);

/* The rest is shared with the block sequence. */

/* The log of the factor by which the first count active pairs miss the tolerance for locking. */
double residual_excess(const krylov *kr, int64_t count);

typedef struct progress_marks {
    int64_t restarts, last_gain;
    double least_excess, best_scores;
} progress_marks;

static inline progress_marks no_progress(void)
{
    return (progress_marks){.least_excess = __builtin_inf(), .best_scores = -__builtin_inf()};
}

/* Tells the monitor of a test. True if the sequence is over, and how. */
bool has_ended(const krylov *kr, progress_marks *marks, int64_t watched, double excess, bool at_restart,
               ritz_status *ending);

/* Counts the leading active columns as locked. */
void lock_leading(krylov *kr, int64_t count);

#endif

/* The device's side of an exponential: a Krylov basis for each column of a batch, grown ahead of the host, which reads
 * their records and asks for combinations of them. */
#ifndef SOLVERS_EXPONENTIAL_BASIS_H
#define SOLVERS_EXPONENTIAL_BASIS_H

#include "linalg/small.h"
#include "runtime/feed.h"
#include "solvers/exponential/kernels/exponential.h"
#include "solvers/steps.h"

typedef struct krylov_bases {
    const ritz_operator *A;
    sequences sequence;
    int64_t capacity;
    double step_seconds; /* for one column, by the device's model */

    feed feed;
    int64_t chunk_steps, chunk_ends[2];
    int64_t queued, known; /* steps queued, and steps whose records have arrived; -1 before the start */
    char *records;         /* the host's copy, from step -1 on */
    int32_t *idle;         /* on the device */

    char *targets, *targets_on_device;
    int64_t target_count, target_room, target_bytes;
} krylov_bases;

/* For up to width columns and capacity steps, in the current scope. */
krylov_bases take_bases(const ritz_operator *A, ritz_type type, int64_t width, int64_t capacity);
size_t bases_memory(const ritz_operator *A, ritz_type type, int64_t width, int64_t capacity);

/* Starts a basis from each column of from, which may be real. idle is on the host, and flags the columns to leave out.
 */
void start_bases(krylov_bases *b, ritz_block from, const int32_t *idle);

/* Queues steps ahead, and waits for the next records. Steps past expected are queued only once all others are known,
 * and steps past limit never. */
void grow_bases(krylov_bases *b, int64_t expected, int64_t limit);

/* Spares the flagged columns the steps not yet queued, where that is worth a launch. */
void retire_bases(const krylov_bases *b, const int32_t *idle);

/* Queues the combinations asked for, and waits for the records still on their way. */
void close_bases(krylov_bases *b);

/* Step -1 holds the norm of the start as beta. */
static inline const krylov_step *step_of(const krylov_bases *b, int64_t p, int64_t j)
{
    const step_args *layout = &b->sequence.on_device;
    return (const krylov_step *)(b->records + ((j + 1) * layout->count + p) * layout->step_bytes);
}

/* Entry (i, j) of the projection of A on basis p, for i <= j + 1; and for i >= j - 1 if A is Hermitian. */
double complex projected_entry(const krylov_bases *b, int64_t p, int64_t i, int64_t j);

/* Of v_j' A v_j, which the projection of a Hermitian A leaves out. */
double imaginary_diagonal(const krylov_bases *b, int64_t p, int64_t j);

/* Asks for the combination that t describes, with coefficients c for the unit vectors of its basis. */
void combine_basis(krylov_bases *b, target t, const double complex *c);

/* Where a combination can wait to start the next basis. */
static inline ritz_block next_starts(const krylov_bases *b)
{
    return vectors_of_step(&b->sequence, b->capacity);
}

#endif

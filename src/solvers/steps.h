/* Lanczos and Arnoldi steps on independent sequences, all in the same launches, for every solver that keeps a basis.
 *
 * Vector j of sequence p is column j * count + p of V, so the vectors of one step are a block for the operator. Step j
 * makes vector j + 1 and leaves a record for each sequence; the records of consecutive steps lie together, ready to
 * post. A sequence whose flag in finished is set takes no more steps. A step sets it to j + 1 if it cannot extend the
 * basis; a solver's own kernel may set it to any positive number up to that of the next step. */
#ifndef SOLVERS_STEPS_H
#define SOLVERS_STEPS_H

#include "linalg/operator.h"
#include "linalg/products.h"
#include "solvers/kernels/steps.h"

typedef struct sequences {
    ritz_context *ctx;
    bool three_term; /* Lanczos, whose basis is orthogonal only to most_overlap; else Arnoldi, whose records hold H */
    ritz_block V;
    step_args on_device;
} sequences;

/* For up to capacity steps on V, which needs (capacity + 1) * count columns. In the current scope. */
sequences take_sequences(ritz_context *ctx, ritz_block V, int64_t count, int64_t capacity, bool three_term);
size_t sequences_memory(const ritz_context *ctx, ritz_type type, int64_t count, int64_t capacity, bool three_term);

/* Of one record. */
size_t step_bytes(ritz_type type, int64_t capacity, bool three_term);

/* Gives every sequence this state, and the flags in finished, or none if that is NULL. Vector 0 must be a unit. */
void reset_sequences(const sequences *s, krylov_state state, const int32_t *finished);

static inline ritz_block vectors_of_step(const sequences *s, int64_t j)
{
    return ritz_columns(s->V, j * s->on_device.count, s->on_device.count);
}

/* The first count vectors of each sequence. */
static inline bases bases_of(const sequences *s, int64_t count)
{
    const int64_t vectors = s->on_device.count;
    return (bases){
        .first = {s->V.data, vectors * s->V.stride}, .basis_step = s->V.stride, .vectors = vectors, .count = count};
}

/* On the device. */
static inline krylov_step *records_of_step(const sequences *s, int64_t j)
{
    return (krylov_step *)(s->on_device.records + j * s->on_device.count * s->on_device.step_bytes);
}

void queue_step(const sequences *s, const ritz_operator *A, int64_t j);

/* The second half of a step, for a solver that writes w to the vectors of step j + 1 itself. Lanczos also needs v_j' w
 * in dots. */
void queue_orthogonalisation(const sequences *s, int64_t j);

/* By the device's model, for one sequence with a basis of about this size. */
double step_seconds(const ritz_operator *A, ritz_type type, bool three_term, int64_t size);

#endif

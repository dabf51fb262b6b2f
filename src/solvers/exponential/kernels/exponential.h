/* The start of a basis, a Lanczos step in one pass, and the combinations of a basis.
 *
 * The start counts as step -1: its record holds |v| as beta. */
#ifndef SOLVERS_EXPONENTIAL_KERNELS_EXPONENTIAL_H
#define SOLVERS_EXPONENTIAL_KERNELS_EXPONENTIAL_H

#include "solvers/kernels/sequence.h"

typedef struct load_args {
    step_args step;
    view from;
    int64_t from_is_real;
    const int32_t *idle; /* or NULL: the sequences that sit this basis out */
} load_args;

typedef struct retire_args {
    int32_t *finished;
    uint64_t which; /* a bit for each flag */
} retire_args;

/* to = scale (V c), or to += that, for one sequence's basis V. The coefficients c follow it in memory. */
typedef struct __attribute__((aligned(16))) target {
    void *to;
    int64_t sequence, count;
    double scale;
    int64_t adds, unused;
} target;

enum { TARGET_WORDS_BY_VALUE = 256 };

typedef struct __attribute__((aligned(16))) assemble_args {
    view V;
    int64_t count, target_bytes;
    const char *targets; /* or NULL, if they are few enough to travel in words */
    int64_t unused;
    uint64_t words[TARGET_WORDS_BY_VALUE];
} assemble_args;

#ifdef RITZ_BUILD
#include "linalg/kernels/combination.h"

/* u_0 = v, and a fresh state */
RITZ_INLINE bool exponential_load(const load_args *a, int64_t p, span rows, tally *sums)
{
    if (a->idle && a->idle[p]) return true;
    scalar *u = column(basis_of(&a->step, p), 0);
    FOR_EACH(i, rows) {
        const pack v =
            a->from_is_real ? from_lanes(load_lanes(real_column(a->from, p) + i)) : load(column(a->from, p), i);
        store(u, i, v);
        add_norm(sums, v);
    }
    return true;
}

RITZ_INLINE void exponential_load_finish(const load_args *a, int64_t p, const double *sums)
{
    const double norm = norm_from(sums);
    const krylov_state fresh = {0, 0, 0, 0, 0, 1};
    a->step.states[p] = fresh;
    a->step.finished[p] = norm > 0 && is_finite(norm) ? 0 : -1;
    record(&a->step, p, -1)->beta = norm;
    record(&a->step, p, -1)->length = 1;
}
SUMMING_KERNEL(exponential_load, load_args, 1, NORM_SUMS);

RITZ_INLINE void clear(scalar *u, span rows)
{
    FOR_EACH(i, rows) store(u, i, zero());
}

/* u_(j+1) /= beta_j. After a stop, zeros keep the input of the operator calls already queued finite. */
RITZ_INLINE bool exponential_normalize(const step_args *a, int64_t p, span rows, tally *sums)
{
    (void)sums;
    scalar *u = column(basis_of(a, p), a->j + 1);
    if (a->finished[p]) {
        clear(u, rows);
        return true;
    }
    const divisor beta = divisor_of(record(a, p, a->j)->beta);
    FOR_EACH(i, rows) store(u, i, divide(load(u, i), beta));
    return true;
}
KERNEL(exponential_normalize, step_args, 1);

/* Dividing by beta would take a pass of its own, so the vectors are kept as u_j = length_(j-1) v_j. They are divided by
 * the estimate of |A| instead, which is known beforehand and keeps them in range. Step 0 has none, and is normalised.
 */
RITZ_INLINE double unit_of_step(const step_args *a, int64_t p)
{
    return a->j ? a->states[p].norm : 1;
}

RITZ_INLINE double alpha_of_step(const step_args *a, int64_t p)
{
    const double length = record(a, p, a->j - 1)->length;
    return a->dots[p].re / (length * length);
}

/* u_(j+1) = (A v_j - alpha v_j - beta v_(j-1)) / unit, from w = A u_j */
RITZ_INLINE bool exponential_lanczos(const step_args *a, int64_t p, span rows, tally *sums)
{
    const int64_t j = a->j, before = j ? j - 1 : 0;
    const double length = record(a, p, j - 1)->length;
    const real alpha = (real)alpha_of_step(a, p);
    const real beta = j ? (real)(record(a, p, j - 1)->beta * length / record(a, p, before - 1)->length) : 0;
    const divisor by = divisor_of(length * unit_of_step(a, p));
    const scalar *u = column(basis_of(a, p), j), *previous = column(basis_of(a, p), before);
    scalar *w = column(basis_of(a, p), j + 1);
    if (a->finished[p] || !is_finite(alpha)) {
        clear(w, rows);
        return !a->finished[p];
    }
    FOR_EACH(i, rows) {
        const pack next = divide(mad_real(-alpha, load(u, i), mad_real(-beta, load(previous, i), load(w, i))), by);
        store(w, i, next);
        add_square(sums, next);
    }
    return true;
}

RITZ_INLINE void exponential_lanczos_finish(const step_args *a, int64_t p, const double *sums)
{
    const double alpha = alpha_of_step(a, p), length = sqrt(sums[0]), beta = length * unit_of_step(a, p);
    const double beta_before = a->j ? record(a, p, a->j - 1)->beta : 0;
    const double product = sqrt(alpha * alpha + beta_before * beta_before + beta * beta);
    const double norm = fmax(a->states[p].norm, product);
    const step_outcome outcome = !is_finite(product)                                ? MET_NOT_FINITE
                                 : beta > fmax(VANISHED * EPSILON * norm, 0x1p-480) ? EXTENDED
                                                                                    : CANCELLED_OUT;
    krylov_step *step = record(a, p, a->j);
    step->alpha = alpha;
    step->overlap = a->dots[p].im / (record(a, p, a->j - 1)->length * record(a, p, a->j - 1)->length);
    step->beta = beta;
    step->length = a->j ? length : 1;
    step->outcome = outcome;
    a->states[p].norm = norm;
    if (outcome != EXTENDED) a->finished[p] = (int32_t)a->j + 1;
}
SUMMING_KERNEL(exponential_lanczos, step_args, 1, 1);

RITZ_INLINE bool exponential_retire(const retire_args *a, int64_t p, span rows, tally *sums)
{
    (void)sums;
    if (leads(rows) && a->which >> p & 1) a->finished[p] = -1;
    return true;
}
KERNEL(exponential_retire, retire_args, 1);

RITZ_INLINE bool exponential_assemble(const assemble_args *a, int64_t group, span rows, tally *sums)
{
    (void)sums;
    const char *place = (a->targets ? a->targets : (const char *)a->words) + group * a->target_bytes;
    target t;
    memcpy(&t, place, sizeof t);
    const view basis = {column(a->V, t.sequence), a->count * a->V.stride};
    const scalar *c = (const scalar *)(place + sizeof t);
    scalar *y = (scalar *)t.to;
    const int64_t first = ON_GPU || t.count < COLUMNS_PER_SWEEP ? t.count : COLUMNS_PER_SWEEP;
    FOR_EACH(i, rows)
        store(y, i, mad_real((real)t.scale, combination(basis, c, 0, first, i), t.adds ? load(y, i) : zero()));
    for (int64_t j = first; j < t.count; j += COLUMNS_PER_SWEEP) {
        const int64_t end = j + COLUMNS_PER_SWEEP < t.count ? j + COLUMNS_PER_SWEEP : t.count;
        FOR_EACH(i, rows) store(y, i, mad_real((real)t.scale, combination(basis, c, j, end, i), load(y, i)));
    }
    return true;
}
KERNEL(exponential_assemble, assemble_args, 1);

#endif
#endif

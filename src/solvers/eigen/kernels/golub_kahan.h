/* Half a step of the bidiagonalisation, for either side. It takes the place of lanczos_recur in
 * solvers/kernels/steps.h.
 */
#ifndef SOLVERS_EIGEN_KERNELS_GOLUB_KAHAN_H
#define SOLVERS_EIGEN_KERNELS_GOLUB_KAHAN_H

#include "solvers/kernels/sequence.h"

typedef struct bidiagonal_args {
    step_args step;
    const krylov_step *other; /* the other side's latest record, whose beta couples w to the vector before it */

} bidiagonal_args;

#ifdef RITZ_BUILD

/* w -= beta v_j */
RITZ_INLINE bool bidiagonal_recur(const bidiagonal_args *a, int64_t p, span rows, tally *sums)
{
    const step_args *s = &a->step;
    if (s->finished[p]) return false;
    const real beta = (real)a->other->beta;
    const scalar *v = column(s->V, s->j);
    scalar *w = column(s->V, s->j + 1);
    FOR_EACH(i, rows) {
        const pack next = mad_real(-beta, load(v, i), load(w, i));
        store(w, i, next);
        add_square(sums, next);
    }
    return true;
}

RITZ_INLINE void bidiagonal_recur_finish(const bidiagonal_args *a, int64_t p, const double *sums)
{
    const step_args *s = &a->step;
    s->states[p].norm = fmax(s->states[p].norm, sqrt(a->other->beta * a->other->beta + sums[0]));
    record(s, p, s->j)->length = sqrt(sums[0]);
    record(s, p, s->j)->projected = s->j + 1;
}
SUMMING_KERNEL(bidiagonal_recur, bidiagonal_args, 1, 1);

#endif
#endif

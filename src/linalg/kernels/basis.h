/* Products of one vector with a whole basis, a launch each. */
#ifndef LINALG_KERNELS_BASIS_H
#define LINALG_KERNELS_BASIS_H

#include "runtime/kernel.h"

/* c = basis' w */
typedef struct project_args {
    view basis;
    const void *w;
    void *c;
    void *total; /* or NULL: total += c */
    int64_t count;
    const int64_t *fewer;    /* or NULL: a lower count that an earlier kernel decided */
    const int32_t *finished; /* or NULL: do nothing if nonzero */
} project_args;

/* y = alpha basis c + beta y */
typedef struct combine_args {
    view basis;
    const void *c;
    void *y;
    int64_t count;
    double alpha, beta;
} combine_args;

/* c = the sum of count matrices that lie step scalars apart */
typedef struct add_slices_args {
    view slices, c;
    int64_t count, step;
} add_slices_args;

#ifdef RITZ_BUILD
#include "linalg/kernels/combination.h"

enum { PROJECT_WIDTH = 8 / PARTS };

RITZ_INLINE int64_t columns_to_project(const project_args *a)
{
    return a->finished && *a->finished ? 0 : a->fewer ? *a->fewer : a->count;
}

RITZ_INLINE bool basis_project(const project_args *a, int64_t group, span rows, tally *sums)
{
    const int64_t first = group * PROJECT_WIDTH, count = columns_to_project(a);
    if (first >= count) return false;
    const scalar *v[PROJECT_WIDTH]; /* a short group repeats its last column, which costs no memory traffic */
    UNROLL
    for (int u = 0; u < PROJECT_WIDTH; u++) v[u] = column(a->basis, first + u < count ? first + u : count - 1);
    FOR_EACH(i, rows) {
        const pack w = load((const scalar *)a->w, i);
        UNROLL
        for (int u = 0; u < PROJECT_WIDTH; u++) add_dot(&sums[u * PARTS], load(v[u], i), w);
    }
    return true;
}

RITZ_INLINE void basis_project_finish(const project_args *a, int64_t group, const double *sums)
{
    const int64_t first = group * PROJECT_WIDTH, count = columns_to_project(a);
    scalar *c = (scalar *)a->c + first;
    UNROLL
    for (int u = 0; u < PROJECT_WIDTH; u++) {
        if (u % TEAM != team_rank() || first + u >= count) continue;
        const ritz_complex dot = dot_from(&sums[u * PARTS]);
        c[u] = to_scalar(dot.re, dot.im);
        if (!a->total) continue;
        scalar *total = (scalar *)a->total + first + u;
        *total = to_scalar(from_scalar(*total).re + dot.re, from_scalar(*total).im + dot.im);
    }
}
TEAM_KERNEL(basis_project, project_args, PROJECT_WIDTH, 8);

RITZ_INLINE bool basis_combine(const combine_args *a, int64_t group, span rows, tally *sums)
{
    (void)group, (void)sums;
    const scalar *c = (const scalar *)a->c;
    scalar *y = (scalar *)a->y;
    const real alpha = (real)a->alpha, beta = (real)a->beta;
    const int64_t first = ON_GPU || a->count < COLUMNS_PER_SWEEP ? a->count : COLUMNS_PER_SWEEP;
    FOR_EACH(i, rows)
        store(y, i, mad_real(alpha, combination(a->basis, c, 0, first, i), beta ? scale(beta, load(y, i)) : zero()));
    for (int64_t j = first; j < a->count; j += COLUMNS_PER_SWEEP) {
        const int64_t end = j + COLUMNS_PER_SWEEP < a->count ? j + COLUMNS_PER_SWEEP : a->count;
        FOR_EACH(i, rows) store(y, i, mad_real(alpha, combination(a->basis, c, j, end, i), load(y, i)));
    }
    return true;
}
KERNEL(basis_combine, combine_args, 1);

/* With Kahan's compensation, so that many slices lose no more than one. */
RITZ_INLINE bool basis_add_slices(const add_slices_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    FOR_EACH(i, rows) {
        pack sum = zero(), lost = zero();
        for (int64_t s = 0; s < a->count; s++) {
            const pack term = add(load(column(a->slices, j) + s * a->step, i), lost), next = add(sum, term);
            lost = sub(term, sub(next, sum));
            sum = next;
        }
        store(column(a->c, j), i, sum);
    }
    return true;
}
KERNEL(basis_add_slices, add_slices_args, 1);

#endif
#endif

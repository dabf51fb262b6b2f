/* Products of single vectors with whole bases, a launch for all. Vector p goes with the basis that starts p *
 * basis_step scalars on: the same one for all, or one each. */
#ifndef LINALG_KERNELS_BASIS_H
#define LINALG_KERNELS_BASIS_H

#include "runtime/kernel.h"

typedef struct bases {
    view first;
    int64_t basis_step;
    int64_t vectors;
    int64_t count;        /* columns in each basis */
    const int64_t *fewer; /* or NULL: lower counts that an earlier kernel decided, fewer_step apart */
    int64_t fewer_step;
    const int32_t *finished; /* or NULL: vectors to leave alone */
} bases;

/* c = basis' w */
typedef struct project_args {
    bases of;
    view w, c;
    view total; /* or none: total += c */
} project_args;

/* y = alpha basis c + beta y */
typedef struct combine_args {
    bases of;
    view c, y;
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

RITZ_INLINE view basis_for(const bases *b, int64_t p)
{
    const view basis = {(scalar *)b->first.data + p * b->basis_step, b->first.stride};
    return basis;
}

RITZ_INLINE int64_t columns_for(const bases *b, int64_t p)
{
    const int64_t count = b->fewer ? b->fewer[p * b->fewer_step] : b->count;
    return b->finished && b->finished[p] ? 0 : count;
}

RITZ_INLINE bool basis_project(const project_args *a, int64_t group, span rows, tally *sums)
{
    const int64_t p = (uint32_t)group % (uint32_t)a->of.vectors, count = columns_for(&a->of, p);
    const int64_t first = (int64_t)((uint32_t)group / (uint32_t)a->of.vectors) * PROJECT_WIDTH;
    if (first >= count) return false;
    const scalar *v[PROJECT_WIDTH]; /* a short group repeats its last column, which costs no memory traffic */
    UNROLL
    for (int u = 0; u < PROJECT_WIDTH; u++)
        v[u] = column(basis_for(&a->of, p), first + u < count ? first + u : count - 1);
    FOR_EACH(i, rows) {
        const pack w = load(column(a->w, p), i);
        UNROLL
        for (int u = 0; u < PROJECT_WIDTH; u++) add_dot(&sums[u * PARTS], load(v[u], i), w);
    }
    return true;
}

RITZ_INLINE void basis_project_finish(const project_args *a, int64_t group, const double *sums)
{
    const int64_t p = (uint32_t)group % (uint32_t)a->of.vectors, count = columns_for(&a->of, p);
    const int64_t first = (int64_t)((uint32_t)group / (uint32_t)a->of.vectors) * PROJECT_WIDTH;
    UNROLL
    for (int u = 0; u < PROJECT_WIDTH; u++) {
        if (u % TEAM != team_rank() || first + u >= count) continue;
        const ritz_complex dot = dot_from(&sums[u * PARTS]);
        column(a->c, p)[first + u] = to_scalar(dot.re, dot.im);
        if (!a->total.data) continue;
        scalar *total = column(a->total, p) + first + u;
        *total = to_scalar(from_scalar(*total).re + dot.re, from_scalar(*total).im + dot.im);
    }
}
TEAM_KERNEL(basis_project, project_args, PROJECT_WIDTH, 8);

RITZ_INLINE bool basis_combine(const combine_args *a, int64_t p, span rows, tally *sums)
{
    (void)sums;
    if (a->of.finished && a->of.finished[p]) return false;
    const view basis = basis_for(&a->of, p);
    const scalar *c = column(a->c, p);
    scalar *y = column(a->y, p);
    const real alpha = (real)a->alpha, beta = (real)a->beta;
    const int64_t count = columns_for(&a->of, p),
                  first = ON_GPU || count < COLUMNS_PER_SWEEP ? count : COLUMNS_PER_SWEEP;
    FOR_EACH(i, rows)
        store(y, i, mad_real(alpha, combination(basis, c, 0, first, i), beta ? scale(beta, load(y, i)) : zero()));
    for (int64_t j = first; j < count; j += COLUMNS_PER_SWEEP) {
        const int64_t end = j + COLUMNS_PER_SWEEP < count ? j + COLUMNS_PER_SWEEP : count;
        FOR_EACH(i, rows) store(y, i, mad_real(alpha, combination(basis, c, j, end, i), load(y, i)));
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

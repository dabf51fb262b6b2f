/* The vector and scalar halves of a CG iteration. z is the preconditioned residual, or r itself. */
#ifndef SOLVERS_LINEAR_KERNELS_CG_H
#define SOLVERS_LINEAR_KERNELS_CG_H

#include "solvers/linear/kernels/vectors.h"

#include <ritz/block.h>

typedef struct cg_column {
    double rho;  /* r'z before the last descent */
    double step; /* the multiple of p that x has yet to gain */
    double owed; /* and that of the p before, after an odd step of a pair */
    int64_t is_odd;
} cg_column;

typedef struct cg_args {
    system_state state;
    cg_column *columns;
    ritz_complex *curvature, *rho; /* p'q and r'z, where the operators' epilogues leave them */
    view x, r, z, p, q;
    /* p itself; or, in pairs of steps, where the next p goes and the one before still is. x then waits for the odd
     * step, which saves a tenth of the turns' traffic and changes no bit. */
    view other_p;
    int64_t is_odd;
} cg_args;

/* For A = B'B, whose halves make the sums and the descent. */
typedef struct cg_terms_args {
    cg_args cg;
    double *steps; /* -alpha */
    view terms;
} cg_terms_args;

#ifdef RITZ_BUILD
#include "solvers/linear/kernels/numbers.h"

/* The direction with which the last pass ended. */
RITZ_INLINE const scalar *carried(const cg_args *a, int64_t j)
{
    return column(a->columns[j].is_odd ? a->other_p : a->p, j);
}

/* r'p, for a direction that is carried over. It takes the place of the curvature. */
RITZ_INLINE bool cg_overlap(const cg_args *a, int64_t j, span rows, tally *sums)
{
    if (a->state.finished[j] || a->state.columns[j].carry == 0) return false;
    const scalar *p = carried(a, j);
    FOR_EACH(i, rows) add_dot(sums, load(column(a->r, j), i), load(p, i));
    return true;
}

RITZ_INLINE void cg_overlap_finish(const cg_args *a, int64_t j, const double *sums)
{
    a->curvature[j] = dot_from(sums);
}
SUMMING_KERNEL(cg_overlap, cg_args, 1, PARTS);

/* p = z, or after a reliable update the turn that the pause put off. The old p is first made orthogonal to the true
 * residual, so that the next step is still an exact line search: Clark, Babich, Barros, Brower and Rebbi (2010). */
RITZ_INLINE bool cg_start(const cg_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    const bool preconditioned = a->z.data != a->r.data;
    const double rho = preconditioned ? a->rho[j].re : 1, carry = a->state.columns[j].carry;
    const bool usable = !a->state.finished[j] && is_finite(rho);
    const scalar *z = column(a->z, j);
    scalar *p = column(a->p, j);
    if (usable && carry != 0 && rho > 0) {
        const double beta = rho / (a->columns[j].rho * carry);
        const pack weight = spread_number(minus(number(1, 0), scaled(beta / rho, a->curvature[j])));
        const scalar *old_p = carried(a, j);
        FOR_EACH(i, rows) store(p, i, mad_real((real)beta, load(old_p, i), mul(weight, load(z, i))));
    } else {
        FOR_EACH(i, rows) store(p, i, usable ? load(z, i) : zero());
    }
    if (leads(rows) && !preconditioned) a->rho[j].re = 1;
    if (leads(rows)) a->columns[j].step = 0;
    return true;
}
KERNEL(cg_start, cg_args, 1);

RITZ_INLINE bool can_descend(double rho, double curvature)
{
    return rho > 0 && curvature > 0 && is_finite(rho) && is_finite(curvature) && is_finite((real)(rho / curvature));
}

RITZ_INLINE bool is_descending(const cg_args *a, int64_t j, span rows)
{
    if (!a->state.finished[j]) return true;
    if (leads(rows)) a->columns[j].step = a->columns[j].owed = 0; /* x took them in the turn after the stop */
    return false;
}

/* alpha = rho / p'q, r -= alpha q */
RITZ_INLINE bool cg_descend(const cg_args *a, int64_t j, span rows, tally *sums)
{
    const double rho = a->rho[j].re, curvature = a->curvature[j].re;
    if (!is_descending(a, j, rows)) return false;
    if (!can_descend(rho, curvature)) return true;

    const real alpha = (real)(rho / curvature);
    const scalar *q = column(a->q, j);
    scalar *r = column(a->r, j);
    FOR_EACH(i, rows) {
        const pack next = mad_real(-alpha, load(q, i), load(r, i));
        store(r, i, next);
        add_square(sums, next);
    }
    return true;
}

RITZ_INLINE void cg_descend_finish(const cg_args *a, int64_t j, const double *sums)
{
    const double rho = a->rho[j].re, curvature = a->curvature[j].re;
    cg_column next = {rho, 0, a->is_odd ? a->columns[j].step : 0, a->is_odd};
    /* If A is positive definite, the residual grows by at most the root of its condition number. */
    if (!can_descend(rho, curvature) || !(sqrt(sums[0]) < 1 / EPSILON)) {
        a->columns[j] = next;
        stop_column(&a->state, j, is_finite(rho) && is_finite(curvature) ? RITZ_INDEFINITE : RITZ_NOT_FINITE);
        return;
    }
    next.step = rho / curvature * a->state.columns[j].unit;
    count_step(&a->state, j, sqrt(sums[0]), rho / curvature);
    a->columns[j] = next;
    a->rho[j].re = sums[0]; /* a preconditioner replaces it */
}
SUMMING_KERNEL(cg_descend, cg_args, 1, 1);

/* On a GPU, the stencil that follows can fetch its links meanwhile. */
RITZ_INLINE void make_way(void)
{
#if ON_GPU
    let_successor_start();
#endif
}

#if LANES == 1 && PARTS == 2
RITZ_INLINE bool add_terms(const cg_terms_args *a, int64_t j, span rows, tally *sums)
{
    make_way();
    if (!is_descending(&a->cg, j, rows)) return false;
    FOR_EACH(i, rows) *sums += ((const double *)a->terms.data)[j * a->terms.stride + i];
    return true;
}

/* alpha = rho / |B p|^2 */
RITZ_INLINE bool cg_measure(const cg_terms_args *a, int64_t j, span rows, tally *sums)
{
    return add_terms(a, j, rows, sums);
}

RITZ_INLINE void cg_measure_finish(const cg_terms_args *a, int64_t j, const double *sums)
{
    const double rho = a->cg.rho[j].re;
    a->cg.curvature[j].re = sums[0];
    a->steps[j] = can_descend(rho, sums[0]) ? -rho / sums[0] : 0;
}
SUMMING_KERNEL(cg_measure, cg_terms_args, 1, 1);

/* The scalar half of a descent that the operator has made. */
RITZ_INLINE bool cg_descended(const cg_terms_args *a, int64_t j, span rows, tally *sums)
{
    return add_terms(a, j, rows, sums);
}

RITZ_INLINE void cg_descended_finish(const cg_terms_args *a, int64_t j, const double *sums)
{
    cg_descend_finish(&a->cg, j, sums);
}
SUMMING_KERNEL(cg_descended, cg_terms_args, 1, 1);
#endif

/* x += alpha p, beta = rho / the rho before, p = z + beta p. Updating x here saves reading p twice. */
RITZ_INLINE bool cg_turn(const cg_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    const cg_column c = a->columns[j];
    const real step = (real)c.step, beta = (real)(a->rho[j].re / c.rho);
    const scalar *z = column(a->z, j);
    scalar *x = column(a->x, j), *p = column(a->p, j);
    if (!a->state.finished[j] && is_finite(beta)) {
        FOR_EACH(i, rows) {
            const pack direction = load(p, i), next = mad_real(beta, direction, load(z, i));
            store_unrounded(x, i, mad_real(step, direction, load_unrounded(x, i)));
            store(p, i, next);
        }
    } else if (step != 0) {
        FOR_EACH(i, rows) store_unrounded(x, i, mad_real(step, load(p, i), load_unrounded(x, i)));
    }
    return true;
}
KERNEL(cg_turn, cg_args, 1);

#if PARTS == 2
/* The same, in pairs of steps. */
RITZ_INLINE bool cg_turn_in_pairs(const cg_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    make_way();
    const cg_column c = a->columns[j];
    const real step = (real)c.step, owed = (real)c.owed, beta = (real)(a->rho[j].re / c.rho);
    const bool turns = !a->state.finished[j] && is_finite(beta),
               moves = (a->is_odd || !turns) && (step != 0 || owed != 0);
    const scalar *z = column(a->z, j), *p = column(a->p, j);
    scalar *x = column(a->x, j), *other_p = column(a->other_p, j);
    if (turns && !moves) {
        FOR_EACH(i, rows) store(other_p, i, mad_real(beta, load(p, i), load(z, i)));
    } else if (turns) {
        FOR_EACH(i, rows) {
            const pack direction = load(p, i), next = mad_real(beta, direction, load(z, i));
            store_unrounded(x, i, mad_real(step, direction, mad_real(owed, load(other_p, i), load_unrounded(x, i))));
            store(other_p, i, next);
        }
    } else if (moves) {
        FOR_EACH(i, rows) {
            const pack paid = owed != 0 ? mad_real(owed, load(other_p, i), load_unrounded(x, i)) : load_unrounded(x, i);
            store_unrounded(x, i, step != 0 ? mad_real(step, load(p, i), paid) : paid);
        }
    }
    return true;
}
KERNEL(cg_turn_in_pairs, cg_args, 1);
#endif

#endif
#endif

/* Small square matrices in double precision, for a crew. Each function here is called by all of it. */
#ifndef SOLVERS_COUPLED_KERNELS_SQUARE_H
#define SOLVERS_COUPLED_KERNELS_SQUARE_H

#include "runtime/crew.h"
#include "solvers/coupled/kernels/tall.h"

/* The odd length keeps a column's entries in different banks of shared memory. */
typedef ritz_complex square_row[WIDEST + 1];

#if defined(RITZ_BUILD) && LANES == 1
#include "solvers/linear/kernels/numbers.h"

#define FOR_EACH_ENTRY(i, j, rows, cols) \
    BY_TEAMS(i, 0, rows)                 \
        IN_TEAM(j, 0, cols)

/* a b + c */
RITZ_INLINE ritz_complex times_plus(ritz_complex a, ritz_complex b, ritz_complex c)
{
    return plus(times(a, b), c);
}

/* g = the Hermitian matrix with this upper triangle, and zero outside the set. False if it is not finite. */
RITZ_INLINE bool load_hermitian(square_row *g, const ritz_complex *upper, int k, column_set set)
{
    bool finite = true;
    FOR_EACH_ENTRY(i, j, k, k) {
        const ritz_complex z = !holds(set, i) || !holds(set, j) ? number(0, 0)
                               : i <= j                         ? upper[i * WIDEST + j]
                                                                : conjugated(upper[j * WIDEST + i]);
        finite &= is_finite(z.re) && is_finite(z.im);
        g[i][j] = z;
    }
    return !crew_count(!finite);
}

/* Entry (i, j) of a b */
RITZ_INLINE ritz_complex product_entry(square_row *a, square_row *b, int k, int i, int j)
{
    ritz_complex sum = {0, 0};
    UNROLL_SOME
    for (int l = 0; l < k; l++) sum = times_plus(a[i][l], b[l][j], sum);
    return sum;
}

/* The end of row i has room for one more number. */
RITZ_INLINE double *spare(square_row *m, int i)
{
    return &m[i][WIDEST].re;
}

/* What to do about small pivots. */
typedef struct KERNEL_SYMBOL(pivoting) {
    double noise;      /* the relative error of the matrix's entries */
    double negligible; /* a column whose pivot is at most this is dropped */
    bool lifts;        /* a pivot that is lost in the noise is lifted to its level; otherwise its column is dropped */
} pivoting;

typedef struct KERNEL_SYMBOL(verdict) {
    column_set kept;
    bool is_weak;       /* a pivot lost more than a few bits to cancellation */
    bool is_indefinite; /* a pivot is further below zero than rounding could have put it */
} verdict;

/* Cholesky's factorisation with the inverse beside it, for the columns in the set: g becomes an upper triangular z with
 * g = z' z, and u its inverse. A dropped column has a zero row in z, and a zero row and column in u.
 *
 * Pivot j is v' g v for column v of u before its scaling, so errors in g move it by about noise times the sum of
 * |v_i|^2 g_ii. Measured against that, and not against g_jj, a pivot is safe whatever came before it. */
RITZ_INLINE verdict factor(square_row *g, square_row *u, int k, column_set set, pivoting rule)
{
    FOR_EACH_ENTRY(i, j, k, k) u[i][j] = number(i == j, 0);
    BY_CREW(j, 0, k) *spare(g, j) = fabs(g[j][j].re);
    crew_sync();

    verdict v = {0, false, false};
    for (int p = 0; p < k; p++) {
        if (!holds(set, p)) continue;
        double terms = 0;
        IN_TEAM(i, 0, p + 1) terms += squared(u[i][p]) * *spare(g, i);
        terms = team_sum(terms);
        const double found = g[p][p].re, pivot = fmax(found, rule.noise * terms), inverse = 1 / pivot;
        v.is_weak |= found < 0x1p-7 * terms;
        v.is_indefinite |= found < -sqrt(EPSILON) * terms;
        if (pivot <= rule.negligible || (pivot > found && !rule.lifts)) continue;
        v.kept |= (column_set)1 << p;
        if (crew_rank() == 0) *spare(u, p) = pivot;
        BY_TEAMS(i, 0, k) {
            ritz_complex *row = i <= p ? u[i] : g[i];
            const ritz_complex multiple = i <= p ? u[i][p] : conjugated(g[p][i]);
            IN_TEAM(j, i > p ? i : p + 1, k) row[j] = times_plus(multiple, scaled(-inverse, g[p][j]), row[j]);
        }
        crew_sync();
    }

    crew_sync();
    BY_CREW(j, 0, k) *spare(g, j) = holds(v.kept, j) ? 1 / sqrt(*spare(u, j)) : 0;
    crew_sync();
    FOR_EACH_ENTRY(i, j, k, k) {
        const bool in_factor = holds(v.kept, i) && i <= j;
        g[i][j] = in_factor ? scaled(*spare(g, i), i == j ? number(*spare(u, i), 0) : g[i][j]) : number(0, 0);
        u[i][j] = scaled(*spare(g, j), u[i][j]);
    }
    crew_sync();
    return v;
}

#endif
#endif

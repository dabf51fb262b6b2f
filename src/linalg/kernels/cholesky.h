/* The small step of Cholesky QR, in a form that cannot fail. From the Gram matrix S of some columns W it makes an upper
 * triangular T with T' S T = I, so that W T is orthonormal up to epsilon |T|^2. A column that would need more than a
 * given growth is dropped: its column of T is zero. The shift is that of Fukaya et al. (2020). */
#ifndef LINALG_KERNELS_CHOLESKY_H
#define LINALG_KERNELS_CHOLESKY_H

#include "linalg/kernels/batch.h"

typedef struct cholesky_args {
    views gram, removed; /* S = gram - removed; removed may be none */
    views t;
    int64_t order;
    int64_t above; /* rows above gram, which are zeroed if it is unfit, lest their NaN spread */
    double shift;  /* relative to the diagonal of gram. Without one, a column under unit length counts as cancelled */
    double growth; /* the limit on the squared norm of a column of T, in the same scale */
    int32_t *dead; /* set for each column that is now zero */
    int64_t dead_step;
    int64_t *findings; /* or NULL: gains the GRAM_ bits */
    int64_t findings_step;
    workroom room; /* order (order + 1) scalars */
} cholesky_args;

#if defined(RITZ_BUILD) && LANES == 1

/* What scales column j to unit length. Zero for a column that has no length to speak of. */
RITZ_INLINE real unit_of(const cholesky_args *a, int64_t p, int j)
{
    const double square = real_entry(a->gram, p, j, j), least = REAL_BYTES == 8 ? DBL_MIN : FLT_MIN;
    return !(square >= least) ? 0 : a->shift > 0 || square > 1 ? (real)(1 / sqrt(square)) : 1;
}

/* A projection carries over the error in the orthogonality of what it projects on, times the part that it removes. For
 * that error not to grow from call to call, the last pass must find little left to remove. */
RITZ_INLINE bool leans(const cholesky_args *a, int64_t p, int j)
{
    return a->shift == 0 && a->removed.first.data &&
           256 * real_entry(a->removed, p, j, j) > real_entry(a->gram, p, j, j);
}

/* m = the lower triangle of S, scaled and shifted. Returns what it found wrong. */
RITZ_INLINE int load_gram(const cholesky_args *a, int64_t p, scalar *m, real *units)
{
    const int n = (int)a->order;
    bool negative = false, finite = true;
    BY_CREW(j, 0, n) {
        units[j] = leans(a, p, j) ? 0 : unit_of(a, p, j);
        negative |= real_entry(a->gram, p, j, j) < 0;
    }
    negative = crew_count(negative);
    BY_TEAMS(j, 0, n) {
        IN_TEAM(i, 0, j) store(m, i + j * n, zero());
        IN_TEAM(i, j, n) {
            pack s = load(column_in(a->gram, p, j), i);
            if (a->removed.first.data) s = sub(s, load(column_in(a->removed, p, j), i));
            s = scale(units[i], scale(units[j], s));
            finite &= is_finite(squared(s));
            store(m, i + j * n, i == j ? from_lanes(real_part(s) + (real)a->shift) : s);
        }
    }
    return crew_count(!finite) ? GRAM_NOT_FINITE : negative ? GRAM_NEGATIVE : 0;
}

/* What column k is multiplied by, with an entry of its own, to clear that entry. A weak pivot is rounding error, and
 * clears nothing. */
RITZ_INLINE real pivot_factor(const scalar *m, int n, int k, real weak)
{
    const real pivot = real_part(load(m, k + k * n));
    return pivot >= weak ? -1 / pivot : 0;
}

/* Column operations that make S diagonal, applied to the identity as well: the upper triangle fills with T, less its
 * unit diagonal and its scaling, as the lower one empties. */
RITZ_INLINE void eliminate(scalar *m, int n, real weak)
{
    for (int k = 0; k + 1 < n; k++) {
        if (k + 1 + crew_rank() / TEAM < n) {
            const real inverse = pivot_factor(m, n, k, weak);
            IN_TEAM(i, 0, n) {
                const pack source = scale(inverse, i == k ? from_lanes(1) : load(m, i + k * n));
                BY_TEAMS(j, k + 1, i <= k ? n : i + 1)
                    store(m, i + j * n, mad(source, conjugate(load(m, j + k * n)), load(m, i + j * n)));
            }
        }
        crew_sync();
    }
}

/* The same in one step, if S is so nearly diagonal that the operations do not affect each other. */
RITZ_INLINE bool eliminate_at_once(scalar *m, int n, real weak)
{
    bool coupled = false;
    BY_TEAMS(k, 0, n)
        IN_TEAM(j, k + 1, n) coupled |= squared(load(m, j + k * n)) * n > EPSILON * weak;
    if (crew_count(coupled)) return false;
    BY_TEAMS(k, 0, n) {
        const real inverse = pivot_factor(m, n, k, weak);
        IN_TEAM(j, k + 1, n) store(m, k + j * n, scale(inverse, conjugate(load(m, j + k * n))));
    }
    crew_sync();
    return true;
}

RITZ_INLINE void batch_cholesky(const cholesky_args *a, int64_t p, void *room)
{
    const int n = (int)a->order;
    scalar *m = (scalar *)room;
    real *units = (real *)(m + n * n);
    const int faults = load_gram(a, p, m, units);
    const real weak = (real)(a->shift > 0 ? a->shift / 2 : 0.5 / a->growth);
    if (!eliminate_at_once(m, n, weak)) eliminate(m, n, weak);

    bool dropped = false;
    BY_TEAMS(j, 0, n) {
        const scalar *above = m + j * n;
        const double pivot = real_part(load(above, j)), size = fmax(a->shift > 0 ? fabs(pivot) : pivot, (double)weak);
        const double square = 1 + real_part(team_dot(above, above, j));
        const bool kept = !faults && units[j] > 0 && square / size <= a->growth;
        const real length = (real)(1 / sqrt(size));
        IN_TEAM(i, 0, n) {
            const pack t = i < j ? load(above, i) : from_lanes(1);
            store(column_in(a->t, p, j), i, kept && i <= j ? scale(units[i], scale(length, t)) : zero());
        }
        IN_TEAM(i, faults ? -(int)a->above : 0, 0) store(column_in(a->gram, p, j), i, zero());
        if (team_rank() == 0) a->dead[p * a->dead_step + j] = !kept;
        dropped |= !kept && real_entry(a->gram, p, j, j) > 0;
    }
    const int found = faults | (crew_count(dropped) ? GRAM_DROPPED : 0);
    if (a->findings && crew_rank() == 0) a->findings[p * a->findings_step] |= found;
}
CREW_KERNEL(batch_cholesky, cholesky_args);

#endif
#endif

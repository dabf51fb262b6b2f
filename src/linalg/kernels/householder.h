/* Householder's reduction of small Hermitian matrices to real tridiagonal ones, and the way back for their
 * eigenvectors. Golub and Van Loan, Matrix Computations (2013), section 8.3. The room holds the upper triangle, packed
 * by columns. */
#ifndef LINALG_KERNELS_HOUSEHOLDER_H
#define LINALG_KERNELS_HOUSEHOLDER_H

#include "linalg/kernels/tridiagonal.h"

#if defined(RITZ_BUILD) && LANES == 1

RITZ_INLINE int packed_column(int j)
{
    return j * (j + 1) / 2;
}

RITZ_INLINE void load_triangle(const eigenvectors_args *a, int64_t p, scalar *m)
{
    BY_TEAMS(j, 0, (int)a->order) {
        const scalar *__restrict__ from = column_in(a->matrices, p, j);
        UNROLL_SOME
        IN_TEAM(i, 0, j + 1) m[packed_column(j) + i] = from[i];
    }
    crew_sync();
}

/* By one team: I - tau v v' takes the k entries of x, whose squares this thread has summed in part, to beta times the
 * last unit vector. Writes v with tau behind it, there and to kept, and returns beta. */
RITZ_INLINE double make_reflector(const scalar *x, int k, double part, scalar *v, scalar *kept)
{
    team_sync();
    const ritz_complex last = from_scalar(x[k - 1]);
    const double square = team_sum(part);
    const bool needed = square >= EPSILON * EPSILON * EPSILON * EPSILON;
    const double beta = needed ? -copysign(sqrt(square), last.re) : 0, gap = last.re - beta;
    const double gap_square = gap * gap + last.im * last.im, over_both = needed ? 1 / (beta * gap_square) : 0;
    const pack tau = scale((real)(-over_both * gap_square), spread(to_scalar(gap, last.im)));
    const pack factor = spread(to_scalar(gap * beta * over_both, -last.im * beta * over_both));
    UNROLL_SOME
    IN_TEAM(i, 0, k + 1) {
        const pack entry = i == k ? tau : i == k - 1 ? from_lanes(1) : mul(factor, load(x, i));
        store(v, i, entry), store(kept, i, entry);
    }
    return beta;
}

/* A thread's share of the leading k x k block: some rows, and of those one of several ranges of columns. */
typedef struct KERNEL_SYMBOL(share) {
    int row, row_step;
    int range, ranges, first, end;
} share;

/* It serves for any smaller k too. The last of several teams is left free. */
RITZ_INLINE share share_of(int k)
{
    const int teams = crew_teams() > 1 ? crew_teams() - 1 : 1, team = crew_rank() / TEAM;
    const int needed = (k + TEAM - 1) / TEAM, bands = needed < teams ? needed : teams;
    const int ranges = teams / bands < 8 ? teams / bands : 8, range = team / bands, width = (k + ranges - 1) / ranges;
    const int row = range < ranges ? team % bands * TEAM + team_rank() : k;
    const share s = {row, bands * TEAM, range, ranges, range * width, (range + 1) * width};
    return s;
}

/* Writes the share's part of A v, and returns its part of v' A v. */
RITZ_INLINE double multiply_share(const scalar *m, int k, share s, const scalar *v, scalar *parts)
{
    const int end = s.end < k ? s.end : k;
    tally form[PARTS] = {0};
    for (int i = s.row; i < k; i += s.row_step) {
        const int diagonal = i < s.first ? s.first : i < end ? i : end;
        const scalar *left = m + packed_column(i), *right = m + packed_column(end - 1) + i;
        pack sum = zero();
        UNROLL_SOME
        for (int j = s.first; j < diagonal; j++) sum = mad(conjugate(load(left, j)), load(v, j), sum);
        UNROLL_SOME
        for (int j = end - 1; j >= diagonal; right -= j--) sum = mad(load(right, 0), load(v, j), sum);
        store(parts, s.range * k + i, sum);
        add_dot(form, load(v, i), sum);
    }
    return form[0];
}

/* A -= w v' + v w' */
RITZ_INLINE void update_share(scalar *m, int k, share s, const scalar *v, const scalar *w)
{
    for (int j = s.row; j < k; j += s.row_step) {
        scalar *target = m + packed_column(j);
        const pack v_j = scale(-1, conjugate(load(v, j))), w_j = scale(-1, conjugate(load(w, j)));
        const int end = s.end <= j ? s.end : j + 1;
        int i = s.first;
        for (pack run[4]; i + 4 <= end; i += 4) { /* no store comes between these loads */
            UNROLL
            for (int u = 0; u < 4; u++)
                run[u] = mad(load(w, i + u), v_j, mad(load(v, i + u), w_j, load(target, i + u)));
            UNROLL
            for (int u = 0; u < 4; u++) store(target, i + u, run[u]);
        }
        for (; i < end; i++) store(target, i, mad(load(w, i), v_j, mad(load(v, i), w_j, load(target, i))));
        if (PARTS == 2 && j >= s.first && j < end) store(target, j, from_lanes(real_part(load(target, j))));
    }
}

/* The same for column j alone, by one team. Returns this thread's part of the squares above the diagonal. */
RITZ_INLINE double update_column(scalar *__restrict__ x, int j, const scalar *__restrict__ v,
                                 const scalar *__restrict__ w)
{
    const pack v_j = scale(-1, conjugate(load(v, j))), w_j = scale(-1, conjugate(load(w, j)));
    double part = 0;
    UNROLL_SOME
    IN_TEAM(i, 0, j + 1) {
        const pack entry = mad(load(w, i), v_j, mad(load(v, i), w_j, load(x, i)));
        store(x, i, entry);
        part += i < j ? squared(entry) : 0;
    }
    return part;
}

/* w = tau A v - |tau|^2 (v' A v) v / 2, from the shares' parts of both products. */
RITZ_INLINE void gather_shares(int k, share s, const scalar *v, const scalar *parts, const double *forms, scalar *w)
{
    if (crew_rank() - team_rank() >= k) return;
    const pack tau = load(v, k);
    const double form = team_sum(team_rank() < crew_teams() ? forms[team_rank()] : 0);
    BY_CREW(i, 0, k) {
        pack sum = zero();
        UNROLL
        for (int r = 0; r < 8; r++) sum = add(sum, r < s.ranges ? load(parts, r * k + i) : zero());
        store(w, i, mad_real((real)(-0.5 * squared(tau) * form), load(v, i), mul(tau, sum)));
    }
}

/* The free team makes the next reflector while the others finish applying the last. The room is a number for each team,
 * the triangle, three vectors and LARGEST_CREW parts. */
RITZ_INLINE void batch_reduce(const eigenvectors_args *a, int64_t p, void *room)
{
    const int n = (int)a->order;
    const tridiagonal t = tridiagonal_of(a, p);
    double *forms = (double *)room;
    scalar *m = (scalar *)(forms + MOST_TEAMS), *w = m + packed_column(n), *reflectors = w + n,
           *parts = reflectors + 2 * n;
    BY_CREW(i, 0, 3 * n) store(w, i, zero());
    load_triangle(a, p, m);
    share s = share_of(n);
    for (int k = n - 1; k >= 0; k--) {
        const scalar *last = reflectors + (k + 1) % 2 * n;
        scalar *x = m + packed_column(k), *v = reflectors + k % 2 * n;
        if (k % 16 == 0 && k > 0) s = share_of(k);
        update_share(m, k, s, last, w);
        if (crew_rank() / TEAM == crew_teams() - 1) {
            const double part = update_column(x, k, last, w);
            const double beta = k ? make_reflector(x, k, part, v, column_in(a->matrices, p, k)) : 0;
            if (team_rank() == 0) t.e[k ? k - 1 : n - 1] = beta;
        }
        crew_sync();
        if (k == 0) break;
        const double form = team_sum(multiply_share(m, k, s, v, parts));
        if (team_rank() == 0) forms[crew_rank() / TEAM] = form;
        crew_sync();
        gather_shares(k, s, v, parts, forms, w);
        crew_sync();
    }
    BY_CREW(i, 0, n) t.d[i] = real_part(load(m, packed_column(i) + i));
}
CREW_KERNEL(batch_reduce, eigenvectors_args);

/* A team for each vector, whose threads meet only their own entries. The room is the triangle and the vectors. */
RITZ_INLINE void batch_reflect_back(const eigenvectors_args *a, int64_t group, void *room)
{
    const int n = (int)a->order, together = (int)a->together, crews = ((int)a->wanted + together - 1) / together;
    const int64_t p = group / crews;
    const int first = (int)(group % crews) * together,
              end = first + together < a->wanted ? first + together : (int)a->wanted;
    scalar *m = (scalar *)room;
    load_triangle(a, p, m);
    BY_TEAMS(j, first, end) {
        const double *z = tridiagonal_of(a, p).z + j * n;
        scalar *x = m + packed_column(n) + (j - first) * n;
        IN_TEAM(i, 0, n) x[i] = to_scalar(z[i], 0);
        for (int k = 1; k < n; k++) {
            const scalar *v = m + packed_column(k);
            const pack minus_tau = scale(-1, load(v, k)), part = mul(minus_tau, team_dot(v, x, k));
            IN_TEAM(i, 0, k) store(x, i, mad(load(v, i), part, load(x, i)));
        }
        IN_TEAM(i, 0, n) column_in(a->vectors, p, j)[i] = column_in(a->twins, p, j)[i] = x[i];
    }
}
CREW_KERNEL(batch_reflect_back, eigenvectors_args);

#endif
#endif

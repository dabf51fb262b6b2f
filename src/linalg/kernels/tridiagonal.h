/* The lowest eigenvectors of small real tridiagonal matrices T: multisection for the values, and inverse iteration on
 * all vectors at once. Parlett, The Symmetric Eigenvalue Problem (1998), chapters 3 and 4. It is in double precision
 * for every type. */
#ifndef LINALG_KERNELS_TRIDIAGONAL_H
#define LINALG_KERNELS_TRIDIAGONAL_H

#include "linalg/kernels/batch.h"

typedef struct eigenvectors_args {
    views matrices;       /* column k becomes reflector k, with its tau on the diagonal */
    views vectors, twins; /* both receive the vectors */
    int64_t order, wanted;
    int64_t together; /* vectors that one crew reflects back */
    double *numbers;  /* for each matrix, numbers_step apart: a tridiagonal, as below */
    int64_t numbers_step;
    workroom room;
} eigenvectors_args;

#if defined(RITZ_BUILD) && LANES == 1

typedef struct KERNEL_SYMBOL(tridiagonal) {
    double *d, *e; /* e[i] joins rows i and i + 1; the last is zero */
    double *values;
    double *z;       /* eigenvectors, order x wanted */
    double *factors; /* two for each entry of z */
} tridiagonal;

RITZ_INLINE tridiagonal tridiagonal_of(const eigenvectors_args *a, int64_t p)
{
    double *d = a->numbers + p * a->numbers_step, *z = d + 3 * a->order;
    const tridiagonal t = {d, d + a->order, d + 2 * a->order, z, z + a->order * a->wanted};
    return t;
}

/* Values */

/* Copies T to the room, scaled so that its eigenvalues lie in [-1, 1]. */
RITZ_INLINE void load_tridiagonal(tridiagonal t, int n, double *d, double *e)
{
    double bound = DBL_MIN;
    BY_CREW(i, 0, n) bound = fmax(bound, fabs(t.d[i]) + fabs(t.e[i]) + (i ? fabs(t.e[i - 1]) : 0));
    const double unit = 1 / crew_max(bound);
    BY_CREW(i, 0, n) d[i] = unit * t.d[i], e[i] = unit * t.e[i];
    crew_sync();
}

/* By the signs of the leading minors of T - x. Their recurrence needs no division, whose latency would set the pace.
 * Its terms grow threefold at most and, with e^2 kept from vanishing, seldom need rescaling and are never both zero. */
RITZ_INLINE int count_below(const double *d, const double *e_squared, int n, double x)
{
    double before = 1, minor = d[0] - x;
    int count = signbit(minor) != 0;
    for (int first = 1; first < n; first += 4) {
        UNROLL
        for (int u = 0; u < 4; u++) {
            if (first + u >= n) break;
            const double next = (d[first + u] - x) * minor - e_squared[first + u - 1] * before;
            count += !signbit(next) != !signbit(minor);
            before = minor, minor = next;
        }
        const double size = fabs(before) + fabs(minor), factor = size < 0x1p-100  ? 0x1p500
                                                                 : size > 0x1p500 ? 0x1p-500
                                                                                  : 1;
        before *= factor, minor *= factor;
    }
    return count;
}

/* A crew for each value, whose threads try a point each. The room is two vectors. */
RITZ_INLINE void batch_multisect(const eigenvectors_args *a, int64_t group, void *room)
{
    const int n = (int)a->order, j = (int)(group % a->wanted);
    const tridiagonal t = tridiagonal_of(a, group / a->wanted);
    double *d = (double *)room, *e = d + n, low = -1, width = 2;
    load_tridiagonal(t, n, d, e);
    BY_CREW(i, 0, n) e[i] = fmax(e[i] * e[i], 0x1p-120);
    crew_sync();
    while (width > DBL_EPSILON / 4) {
        width /= crew_size() + 1;
        low += width * crew_count(count_below(d, e, n, low + width * (crew_rank() + 1)) <= j);
    }
    if (crew_rank() == 0) t.values[j] = low;
}
CREW_KERNEL(batch_multisect, eigenvectors_args);

/* Vectors */

RITZ_INLINE void scramble(double *z, int n, uint32_t seed)
{
    for (int i = 0; i < n; i++) {
        uint32_t bits = (seed * 4099U + (uint32_t)i + 1) * 0x9e3779b1U;
        bits = (bits ^ bits >> 15) * 0x85ebca6bU;
        bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
        z[i] = (int32_t)(bits ^ bits >> 16) * 0x1p-31;
    }
}

/* z = (T - shift)^-1 z by elimination with row exchanges, in which a pivot that vanishes becomes rounding error. The
 * rows of the factor, divided by their pivots, go to u, step apart. Returns |z|^2. */
RITZ_INLINE double solve_shifted(const double *__restrict__ d, const double *__restrict__ e, int n, double shift,
                                 double *__restrict__ z, double *__restrict__ u, int64_t step)
{
    double lead = d[0] - shift, beside = e[0], rhs = z[0];
    for (int i = 0; i < n; i++) {
        const int next = i + 1 < n ? i + 1 : i; /* the last row has nothing below it, as its e is zero */
        if (fabs(lead) < DBL_EPSILON / 4) lead = copysign(DBL_EPSILON / 4, lead);
        const bool exchange = fabs(e[i]) > fabs(lead);
        const double diagonal = d[next] - shift, inverse = 1 / (exchange ? e[i] : lead), below = exchange ? lead : e[i];
        const double u1 = (exchange ? diagonal : beside) * inverse, u2 = exchange ? e[next] * inverse : 0;
        const double y = (exchange ? z[next] : rhs) * inverse;
        lead = (exchange ? beside : diagonal) - below * u1;
        beside = (exchange ? 0 : e[next]) - below * u2;
        rhs = (exchange ? rhs : z[next]) - below * y;
        z[i] = y, u[2 * i * step] = u1, u[(2 * i + 1) * step] = u2;
    }
    double after = 0, after_that = 0, square = 0;
    for (int top = n - 1; top >= 0; top -= 8) { /* with the loads of eight rows in flight */
        double u1[8], u2[8];
        UNROLL
        for (int r = 0; r < 8; r++) {
            const int i = top >= r ? top - r : 0;
            u1[r] = u[2 * i * step], u2[r] = u[(2 * i + 1) * step];
        }
        UNROLL
        for (int r = 0; r < 8; r++) {
            if (top < r) break;
            const double x = z[top - r] - u2[r] * after_that - u1[r] * after;
            z[top - r] = x, square += x * x;
            after_that = after, after = x;
        }
    }
    return square;
}

RITZ_INLINE double real_dot(const double *x, const double *y, int n)
{
    double sum = 0;
    IN_TEAM(i, 0, n) sum += x[i] * y[i];
    return team_sum(sum);
}

/* Modified Gram-Schmidt among the vectors of close values; the others overlap by under 1e-8 as they are. squares holds
 * the squared norms, and receives the fractions of those that were left. */
RITZ_INLINE void separate(double *z, int n, int stride, int m, const double *values, double *squares)
{
    const double reach = 0x1p-22;
    for (int k = 0; k + 1 < m; k++) {
        if (values[k + 1] - values[k] > reach) continue;
        const double *q = z + k * stride;
        if (k + 1 + crew_rank() / TEAM < m) {
            const double inverse = 1 / fmax(real_dot(q, q, n), DBL_MIN);
            BY_TEAMS(j, k + 1, m) {
                if (values[j] - values[k] > reach) break;
                const double part = real_dot(q, z + j * stride, n) * inverse;
                IN_TEAM(i, 0, n) z[i + j * stride] -= part * q[i];
            }
        }
        crew_sync();
    }
    BY_TEAMS(j, 0, m) {
        const double square = real_dot(z + j * stride, z + j * stride, n), unit = 1 / sqrt(fmax(square, DBL_MIN));
        IN_TEAM(i, 0, n) z[i + j * stride] *= unit;
        if (team_rank() == 0) squares[j] = square / squares[j];
    }
    crew_sync();
}

/* A shift sits a little under its value, so that it magnifies all of a cluster alike. Should it still fall on a
 * neighbour, Gram-Schmidt cancels and magnifies the rounding error; then it moves, and the step is repeated. The room
 * is two vectors, three numbers for each value, and z with an odd stride. */
RITZ_INLINE void batch_inverse_iterate(const eigenvectors_args *a, int64_t p, void *room)
{
    const int n = (int)a->order, m = (int)a->wanted, stride = n | 1, most_steps = 8;
    const tridiagonal t = tridiagonal_of(a, p);
    double *d = (double *)room, *e = d + n, *values = e + n, *offsets = values + m, *left = offsets + m, *z = left + m;
    BY_CREW(j, 0, m) values[j] = t.values[j], offsets[j] = 2 * DBL_EPSILON, left[j] = 0;
    load_tridiagonal(t, n, d, e);
    for (int step = 0; step < most_steps; step++) {
        BY_CREW(j, 0, m) {
            if (!(left[j] > 0)) scramble(z + j * stride, n, (uint32_t)(step * m + j));
            left[j] = solve_shifted(d, e, n, values[j] - offsets[j], z + j * stride, t.factors + j, m);
        }
        crew_sync();
        separate(z, n, stride, m, values, left);
        bool cancelled = !step;
        BY_CREW(j, 0, m) {
            if (step && !(left[j] > 0.1)) offsets[j] *= 1.7, cancelled = true;
        }
        if (!crew_count(cancelled)) break;
    }
    bool leaned = false;
    BY_CREW(j, 0, m) leaned |= left[j] < 0.9, left[j] = 1;
    if (crew_count(leaned)) separate(z, n, stride, m, values, left);
    BY_TEAMS(j, 0, m)
        IN_TEAM(i, 0, n) t.z[i + j * n] = z[i + j * stride];
}
CREW_KERNEL(batch_inverse_iterate, eigenvectors_args);

#endif
#endif

/* The non-local part, the sum of strength beta beta' over all projectors. Packs are single numbers. */
#ifndef PLANEWAVE_HAMILTONIAN_KERNELS_PROJECTORS_H
#define PLANEWAVE_HAMILTONIAN_KERNELS_PROJECTORS_H

#include "planewave/hamiltonian/kernels/sphere.h"
#include "planewave/kernels/radial.h"
#include "runtime/kernel.h"

/* The 2 l + 1 projectors of one atom that share a radial function. */
typedef struct shell {
    radial_table radial;
    double position[3];
    int64_t l, first;
} shell;

/* Group k shell_count + s is shell s at point k. */
typedef struct projector_args {
    const shell *shells;
    const sphere *spheres;
    view momenta; /* three columns of doubles for each k-point */
    view projectors;
    int64_t shell_count, projector_count;
    double factor;
} projector_args;

typedef struct strength_args {
    view overlaps;
    const double *strengths;
} strength_args;

/* out = i (k + G) in, along one direction */
typedef struct gradient_args {
    view momenta, in, out;
    int64_t kpoints, width, direction;
} gradient_args;

/* For each row, the sum over the columns of weight Re(conj(a) b). A group is a row, and its rows are the columns. */
typedef struct weigh_args {
    view a, b;
    const double *weights;
    double *totals;
} weigh_args;

#ifdef RITZ_BUILD
#include "runtime/element.h"

/* Real spherical harmonics of a unit vector, times sqrt(4 pi). */
RITZ_INLINE double harmonic(int l, int m, double x, double y, double z)
{
    switch (l * l + m) {
    case 0: return 1;
    case 1: return sqrt(3.0) * x;
    case 2: return sqrt(3.0) * y;
    case 3: return sqrt(3.0) * z;
    case 4: return sqrt(15.0) * x * y;
    case 5: return sqrt(15.0) * y * z;
    case 6: return sqrt(15.0) * z * x;
    case 7: return sqrt(15.0 / 4) * (x * x - y * y);
    case 8: return sqrt(5.0 / 4) * (3 * z * z - 1);
    case 9: return sqrt(35.0 / 8) * x * (x * x - 3 * y * y);
    case 10: return sqrt(35.0 / 8) * y * (3 * x * x - y * y);
    case 11: return sqrt(105.0) * x * y * z;
    case 12: return sqrt(105.0 / 4) * z * (x * x - y * y);
    case 13: return sqrt(21.0 / 8) * x * (5 * z * z - 1);
    case 14: return sqrt(21.0 / 8) * y * (5 * z * z - 1);
    default: return sqrt(7.0 / 4) * z * (5 * z * z - 3);
    }
}

RITZ_INLINE double momentum(view momenta, int64_t k, int64_t direction, int64_t i)
{
    return ((const double *)momenta.data)[(3 * k + direction) * momenta.stride + i];
}

/* beta = factor p(q) Y(q) (-i)^l exp(-i q.position), where the power of i makes it real in space. */
RITZ_INLINE bool projector_fill(const projector_args *a, int64_t group, span rows, tally *sums)
{
    (void)sums;
    const int64_t k = group / a->shell_count;
    const shell s = a->shells[group - k * a->shell_count];
    scalar *beta = column(a->projectors, k * a->projector_count + s.first);
    FOR_EACH(i, rows) {
        const double x = momentum(a->momenta, k, 0, i), y = momentum(a->momenta, k, 1, i);
        const double z = momentum(a->momenta, k, 2, i), q = sqrt(x * x + y * y + z * z), inverse = q > 0 ? 1 / q : 0;
        const double angle = x * s.position[0] + y * s.position[1] + z * s.position[2] + (double)s.l * M_PI_2;
        const double size = i < a->spheres[k].rows ? a->factor * radial_at(s.radial, q) : 0;
#if PARTS == 2
        const double re = size * cos(angle), im = -size * sin(angle);
#else
        const double re = i == 0 ? size * cos(angle) : M_SQRT2 * size * cos(i % 2 ? angle : angle + M_PI_2), im = 0;
#endif
        for (int m = 0; m <= 2 * s.l; m++) {
            const double angular = harmonic((int)s.l, m, x * inverse, y * inverse, z * inverse);
            beta[m * a->projectors.stride + i] = to_scalar(angular * re, angular * im);
        }
    }
    return true;
}
KERNEL(projector_fill, projector_args, 1);

RITZ_INLINE bool projector_strengthen(const strength_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    scalar *x = column(a->overlaps, j);
    FOR_EACH(i, rows) store(x, i, scale((real)a->strengths[i], load(x, i)));
    return true;
}
KERNEL(projector_strengthen, strength_args, 1);

RITZ_INLINE bool orbital_gradient(const gradient_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    const int64_t k = j / a->width % a->kpoints;
    const scalar *x = column(a->in, j);
    FOR_EACH(i, rows) {
        const real q = (real)momentum(a->momenta, k, a->direction, i);
#if PARTS == 2
        store(column(a->out, j), i, from_parts(-q * x[i].im, q * x[i].re));
#else
        store(column(a->out, j), i, i == 0 ? 0 : i % 2 ? -q * x[i + 1] : q * x[i - 1]);
#endif
    }
    return true;
}
KERNEL(orbital_gradient, gradient_args, 1);

RITZ_INLINE bool projector_weigh(const weigh_args *a, int64_t row, span columns, tally *sums)
{
    FOR_EACH(j, columns)
        add_dot(sums, load(column(a->a, j), row), scale((real)a->weights[j], load(column(a->b, j), row)));
    return true;
}

RITZ_INLINE void projector_weigh_finish(const weigh_args *a, int64_t row, const double *sums)
{
    a->totals[row] = sums[0];
}
SUMMING_KERNEL(projector_weigh, weigh_args, 1, PARTS);

#endif
#endif

/* What depends on the kinetic energy T of each plane wave alone. A group is a column. */
#ifndef PLANEWAVE_HAMILTONIAN_KERNELS_KINETIC_H
#define PLANEWAVE_HAMILTONIAN_KERNELS_KINETIC_H

#include "runtime/kernel.h"

typedef struct kinetic_args {
    view kinetic; /* a real column for each k-point */
    int64_t kpoints, width;
    view in, out;
    const int32_t *finished;
    double *means; /* x' T x for each column */
    double least;  /* the preconditioner raises a mean to this */
} kinetic_args;

#ifdef RITZ_BUILD
#include "runtime/element.h"

RITZ_INLINE const real *kinetic_of(const kinetic_args *a, int64_t j)
{
    return real_column(a->kinetic, (uint32_t)j / (uint32_t)a->width % (uint32_t)a->kpoints);
}

RITZ_INLINE bool kinetic_mean(const kinetic_args *a, int64_t j, span rows, tally *sums)
{
    if (a->finished && a->finished[j]) return false;
    const real *t = kinetic_of(a, j);
    FOR_EACH(i, rows) {
        const pack x = load(column(a->in, j), i);
        add_dot(sums, x, mad_lanes(load_lanes(t + i), x, zero()));
    }
    return true;
}

RITZ_INLINE void kinetic_mean_finish(const kinetic_args *a, int64_t j, const double *sums)
{
    a->means[j] = sums[0];
}
SUMMING_KERNEL(kinetic_mean, kinetic_args, 1, PARTS);

/* out = in p / (p + 16 x^4), with p = 27 + 18 x + 12 x^2 + 8 x^3 and x = T / mean. Teter, Payne and Allan (1989). */
RITZ_INLINE bool kinetic_precondition(const kinetic_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    if (a->finished && a->finished[j]) return false;
    const real *t = kinetic_of(a, j), inverse = (real)(1 / fmax(a->means[j], a->least));
    FOR_EACH(i, rows) {
        const lanes x = inverse * load_lanes(t + i), p = 27 + x * (18 + x * (12 + 8 * x));
        store(column(a->out, j), i, mad_lanes(p / (p + 16 * (x * x) * (x * x)), load(column(a->in, j), i), zero()));
    }
    return true;
}
KERNEL(kinetic_precondition, kinetic_args, 1);

/* out = in / (1 + (T / least)^2) */
RITZ_INLINE bool kinetic_damp(const kinetic_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    const real *t = kinetic_of(a, j), inverse = (real)(1 / a->least);
    FOR_EACH(i, rows) {
        const lanes x = inverse * load_lanes(t + i);
        store(column(a->out, j), i, mad_lanes(1 / (1 + x * x), load(column(a->in, j), i), zero()));
    }
    return true;
}
KERNEL(kinetic_damp, kinetic_args, 1);

#endif
#endif

/* A pseudopotential in reciprocal space, which is all that the rest of the module sees of it. Each table is the
 * transform 4 pi Int r^2 j_l(q r) f(r) dr. */
#ifndef PLANEWAVE_FORM_FACTORS_H
#define PLANEWAVE_FORM_FACTORS_H

#include "planewave/kernels/radial.h"
#include "runtime/context.h"

#include <ritz/crystal.h>

#include <math.h>

enum { MOST_CHANNELS = 16, HIGHEST_L = 3 };

/* A channel is one radial projector, which has 2 l + 1 values of m. */
typedef struct form_factors {
    double valence;
    double alpha;              /* Int (V(r) + Z / r) d^3r */
    radial_table smooth_local; /* of V(r) + Z erf(r) / r */
    radial_table core;         /* without a core correction, it has no values */
    radial_table density;      /* of the free atom, or a guess at it; the valence at q = 0 */
    int channels;
    int l[MOST_CHANNELS];
    radial_table projectors[MOST_CHANNELS];
    double coupling[MOST_CHANNELS][MOST_CHANNELS]; /* zero between different l */
} form_factors;

/* Tables on the host, in the current scope: the projectors up to one q, and the rest up to another. A limit of zero
 * leaves those out. */
form_factors tabulate(ritz_context *ctx, const ritz_pseudo *pseudo, double orbital_limit, double density_limit);

/* At q = 0 without the Coulomb term, which leaves alpha. */
static inline double local_factor(const form_factors *f, double q)
{
    return q > 0 ? radial_at(f->smooth_local, q) - 4 * M_PI * f->valence * exp(-q * q / 4) / (q * q) : f->alpha;
}

#endif

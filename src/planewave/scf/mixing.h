/* Anderson's mixing of densities, each a spectrum for each spin. */
#ifndef PLANEWAVE_SCF_MIXING_H
#define PLANEWAVE_SCF_MIXING_H

#include "planewave/scf/fields.h"

enum { LONGEST_HISTORY = 64 };

/* The model epsilon(G) = (G^2 + q^2) / (G^2 + q^2 / epsilon(0)). For a metal it is Kerker's. */
typedef struct dielectric {
    double q_squared, inverse_constant;
} dielectric;

typedef struct mixer {
    const fields *fields;
    int spins, depth;
    double share;
    dielectric model;

    int64_t steps;                         /* taken so far; zero forgets them */
    double complex *densities, *residuals; /* the last depth + 1, in a ring */
    double *overlaps;                      /* of those residuals */
} mixer;

/* In the current scope. */
mixer take_mixer(const fields *f, int spins, int depth, double share, dielectric model);

/* pw.x's estimate of the energy's error, from the output density less the input. */
double estimate_error(const mixer *m, const double complex *residual);

/* Replaces the input density with the next one. noise is the error that the residual would show if it were only that
 * of the eigensolver. */
void mix(mixer *m, double complex *density, const double complex *residual, double noise);

#endif

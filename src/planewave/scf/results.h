/* The energy and the forces of a step of self-consistency. */
#ifndef PLANEWAVE_SCF_RESULTS_H
#define PLANEWAVE_SCF_RESULTS_H

#include "planewave/scf/potential.h"

/* A step, from the input density scf->density to the orbitals in its potential, and to their density. */
typedef struct scf_step {
    screening input;
    double complex *output, *residual; /* for each spin; the residual is the output less the input */
    double error;
} scf_step;

/* Harris and Foulkes's energy, which needs only the input and the levels. */
double estimate_energy(const ritz_scf *scf, const scf_step *step);

/* Writes the energy and the magnetization of the orbitals to info, and forces[atom][3]. */
void measure_step(const ritz_scf *scf, const scf_step *step, ritz_scf_info *info, double *forces);

#endif

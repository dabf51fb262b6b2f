/* Sums of spherical fields centred on the atoms, and the forces that their motion causes. */
#ifndef PLANEWAVE_SCF_IONS_H
#define PLANEWAVE_SCF_IONS_H

#include "planewave/scf/fields.h"

/* A spectrum for each kind of field that an atom carries. */
typedef struct ionic_fields {
    double complex *local;   /* the potential, whose G = 0 is the remainder that pw.x counts eigenvalues from */
    double complex *core;    /* the density of the core correction */
    double complex *valence; /* the density of the free atom */
} ionic_fields;

/* Fills the spectra, and unless it is NULL, that of the magnetization which the atoms start with. */
void place_ions(const fields *f, const ritz_crystal *crystal, double longest, ionic_fields sums,
                double complex *magnetization);

/* Adds to forces[atom][3] those of the energy Int (local partners.local + core partners.core + ...) d^3r. */
void add_ionic_forces(const fields *f, const ritz_crystal *crystal, double longest, ionic_fields partners,
                      double *forces);

#endif

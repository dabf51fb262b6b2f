/* A self-consistent calculation, as its parts share it. */
#ifndef PLANEWAVE_SCF_STATE_H
#define PLANEWAVE_SCF_STATE_H

#include "planewave/occupations.h"
#include "planewave/scf/fields.h"
#include "planewave/scf/functional.h"

#include <ritz/scf.h>

/* Arrays of [spin][point][band], which live until they are let go. */
typedef struct levels {
    int bands;
    double *values, *occupations;
    double *weights; /* the occupations times their points' weights */
    fermi_sea sea;
} levels;

struct ritz_scf {
    /* The problem */
    ritz_context *ctx;
    ritz_crystal *crystal;
    ritz_scf_options options; /* with its defaults, and without what it pointed to */
    filling filling;
    functional *functional;
    symmetry *symmetry;
    ritz_kpoint *kpoints;
    int kpoint_count, spins;
    ritz_kohn_sham *H;
    fields fields;
    double complex *local, *core; /* the ions' potential, and the core's density */
    double ewald, *ewald_forces;

    /* Where it stands */
    double complex *density; /* the next input, for each spin */
    ritz_block orbitals;
    levels levels;   /* of the orbitals */
    int settled;     /* how many of each problem's orbitals the last solve had to converge; zero before the first */
    double residual; /* the largest among those */
    double goal;     /* for the residuals of the next solve */
    int64_t applications;

    /* What the last run found */
    ritz_scf_info info;
    levels reported;
    double *forces;
};

static inline int problem_count(const ritz_scf *scf)
{
    return scf->spins * scf->kpoint_count;
}

/* The length of the density's longest wave. */
static inline double density_limit(const ritz_scf *scf)
{
    return sqrt(2 * scf->options.density_cutoff);
}

static inline ritz_kohn_sham_options hamiltonian_options(const ritz_scf *scf, int count, const ritz_kpoint *kpoints)
{
    const int *grid = scf->fields.grid;
    return (ritz_kohn_sham_options){.cutoff = scf->options.cutoff,
                                    .grid = {grid[0], grid[1], grid[2]},
                                    .kpoint_count = count,
                                    .kpoints = kpoints,
                                    .spins = scf->spins,
                                    .single_precision = scf->options.single_precision};
}

#endif

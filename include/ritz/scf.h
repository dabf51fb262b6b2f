/* The self-consistent ground state of a crystal, and its bands. */
#ifndef RITZ_SCF_H
#define RITZ_SCF_H

#include <ritz/kohn_sham.h>

typedef struct ritz_scf ritz_scf;

typedef enum ritz_smearing {
    RITZ_NO_SMEARING = 0,
    RITZ_FERMI_DIRAC,
    RITZ_GAUSSIAN,
    RITZ_MARZARI_VANDERBILT,
    RITZ_METHFESSEL_PAXTON
} ritz_smearing;

typedef struct ritz_scf_options {
    double cutoff;         /* of the orbitals */
    double density_cutoff; /* default: four times that */
    int grid[3];           /* default: the smallest quick size that holds the density and suits the symmetry */

    /* One of pw.x's short names, such as "pz", "pw" and "pbe", or Libxc's names joined by '+'. Default: that of the
     * pseudopotentials */
    const char *functional;

    int kgrid[3];     /* Monkhorst-Pack, with k = 0 among its points; default 1 */
    bool kshift[3];   /* by half a step */
    int kpoint_count; /* if set, these points in place of a grid, each standing for its star */
    const ritz_kpoint *kpoints;
    bool no_symmetry; /* only k and -k are paired */

    int bands;     /* for each spin and point. Default: the occupied ones, and with smearing some more */
    double charge; /* electrons taken away, against a uniform background */
    ritz_smearing smearing;
    double width;
    bool spin_polarized;
    bool fixed_magnetization; /* at the value below */
    double magnetization;     /* electrons with spin up, less those with spin down */

    double tolerance;   /* on pw.x's estimate of the energy's error; default 1e-10 */
    int max_iterations; /* default 100 */
    double mixing;      /* the share of a step; default 0.8 */
    int history;        /* of Anderson's mixing; default 10 */
    bool single_precision;
    uint64_t seed;
    ritz_monitor *monitor; /* after each step, with the energy and its estimated error */
    void *monitor_user;
} ritz_scf_options;

/* The crystal and the options are copied. On failure *scf is NULL. */
RITZ_API ritz_status ritz_scf_create(ritz_context *ctx, const ritz_crystal *crystal, const ritz_scf_options *options,
                                     ritz_scf **scf);
RITZ_API void ritz_scf_destroy(ritz_scf *scf);

/* Iterates from the last state, or at first from the atoms' densities. However it ends, the last whole step is kept
 * and described, and another call goes on from it. report may be NULL. */
RITZ_API ritz_status ritz_scf_run(ritz_scf *scf, ritz_report *report);

typedef struct ritz_energy {
    double total; /* the sum of the rest, so with smearing the free energy */
    double kinetic, local, nonlocal, hartree, exchange_correlation, ewald;
    double remainder; /* the pseudopotentials' part at G = 0 */
    double entropy;   /* -TS */
} ritz_energy;

/* Its arrays live until the next run. Eigenvalues count from pw.x's zero. */
typedef struct ritz_scf_info {
    int grid[3];
    int spins, kpoint_count, bands, symmetries;
    const ritz_kpoint *kpoints; /* k = 0 first, if it is among them; the weights add up to one */
    const int64_t *plane_waves; /* at each */
    const char *functional;
    double electrons;

    int iterations; /* while this is zero, the rest is not set */
    bool converged;
    double error; /* estimated, of the energy */
    ritz_energy energy;
    double fermi_level[2]; /* of each spin; without smearing, the highest occupied level */
    double magnetization, absolute_magnetization;
    const double *eigenvalues, *occupations; /* [spin][point][band]; an occupation is up to 2 / spins */
    const double *forces;                    /* [atom][3], Cartesian, with their mean removed */
} ritz_scf_info;

RITZ_API ritz_scf_info ritz_scf_describe(const ritz_scf *scf);

/* A field (kohn_sham.h) for each spin. To set the density makes it the start of the next run. */
RITZ_API ritz_status ritz_scf_get_density(ritz_scf *scf, double *density);
RITZ_API ritz_status ritz_scf_set_density(ritz_scf *scf, const double *density);
RITZ_API ritz_status ritz_scf_get_potential(ritz_scf *scf, double *potential);

/* The lowest bands in the potential of the present density, at any points: values[spin][point][band]. */
RITZ_API ritz_status ritz_scf_bands(ritz_scf *scf, int kpoint_count, const ritz_kpoint *kpoints, int bands,
                                    double *values, ritz_report *report);

#endif

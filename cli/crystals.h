/* What ritz scf and ritz bands share: an input of pw.x, and its ground state. */
#ifndef CLI_CRYSTALS_H
#define CLI_CRYSTALS_H

#include "options.h"
#include "progress.h"

#include <ritz/planewave.h>

#define EV_PER_HARTREE 27.211386245988

typedef struct crystal_job {
    const char *path, *kgrid, *density, *spin_density;
    double tolerance;
    int64_t max_iterations;
    uint64_t seed;

    ritz_context *host; /* holds the input, which is read before the device is chosen */
    ritz_pw_input *input;
    ritz_scf_options options;
    ritz_scf *scf;
    progress_line line;
} crystal_job;

/* clang-format off */
#define CRYSTAL_OPTIONS(c)                                                                                             \
    {"density", 0, TEXT, &(c)->density, "FILE", .help = "save the density as a cube file"},                            \
    {"spin-density", 0, TEXT, &(c)->spin_density, "FILE", .help = "likewise that of spin up, less that of spin down"}, \
    {"kgrid", 0, TEXT, &(c)->kgrid, "N,N,N", .help = "this grid through k = 0, in place of K_POINTS"},                 \
    {"tol", 0, TOLERANCE, &(c)->tolerance, "X", .help = "the energy's error in Hartree, in place of conv_thr"},        \
    {"max-iterations", 0, COUNT, &(c)->max_iterations, "N", .help = "in place of electron_maxstep"},                   \
    {"seed", 0, SEED, &(c)->seed, "N", .help = "the seed of the first orbitals (default 0)"}
/* clang-format on */

/* Reads the input, and lays the command line over its options. */
bool load_crystal(job *j, crystal_job *c);

/* Another input, to be destroyed before the job is freed. NULL on failure. */
ritz_pw_input *read_pw_input(job *j, crystal_job *c, const char *path);

/* Refuses outputs that could not be written, or would replace an input or each other. They may be NULL. */
void check_crystal_outputs(job *j, const crystal_job *c, const char *first, const char *second);

/* Opens a device that suits this and so many more k-points, iterates, and saves the densities. False unless there is a
 * state to report. */
bool find_ground_state(job *j, crystal_job *c, int more_kpoints);

/* The first lines of a table, or the JSON for what was solved, with its energy and its Fermi level. */
void describe_ground_state(job *j, const crystal_job *c);

/* Rows of numbers. */
json_t *rows_json(const double *x, int64_t rows, int64_t columns);

void add_kpoints(job *j, const ritz_kpoint *kpoints, int count);

/* x[spin][point][band] goes under key, and its second spin under key_down. */
void add_by_spin(job *j, const char *key, const double *x, int spins, int points, int bands);

/* Also gives, unless areas is NULL, that of the face which each vector leaves. */
double cell_volume(const ritz_crystal *crystal, double areas[3]);

/* The Fermi level, or the higher of two; without smearing, the highest level that is occupied. */
double highest_level(const ritz_scf_info *state);

void free_crystal_job(crystal_job *c);

#endif

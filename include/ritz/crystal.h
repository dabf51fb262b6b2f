/* Pseudopotentials, and the crystals that are made of them. */
#ifndef RITZ_CRYSTAL_H
#define RITZ_CRYSTAL_H

#include <ritz/context.h>

typedef struct ritz_pseudo ritz_pseudo;

/* From GTH parameters in the layout of CP2K or of ABINIT, or norm-conserving UPF, in a file or a string. It lies on the
 * host, and serves any context while its own lives. On failure *pseudo is NULL. */
RITZ_API ritz_status ritz_pseudo_read(ritz_context *ctx, const char *path, ritz_pseudo **pseudo);
RITZ_API ritz_status ritz_pseudo_parse(ritz_context *ctx, const char *text, ritz_pseudo **pseudo);

/* What was made from it stays valid. NULL is allowed. */
RITZ_API void ritz_pseudo_destroy(ritz_pseudo *pseudo);

typedef struct ritz_pseudo_info {
    char element[4];
    int atomic_number;
    double valence;
    int projectors; /* for one atom, with all their m */
    bool core_correction;
    const char *functional; /* that it was made for, as ritz_scf_options takes it; NULL if the file does not say */
} ritz_pseudo_info;

RITZ_API ritz_pseudo_info ritz_pseudo_describe(const ritz_pseudo *pseudo);

typedef struct ritz_atom {
    int species;
    double position[3];   /* in units of the cell's vectors */
    double magnetization; /* to start from, as a share of the valence: from -1 to 1 */
} ritz_atom;

typedef struct ritz_crystal {
    double cell[3][3]; /* a lattice vector in each row */
    int atom_count, species_count;
    const ritz_atom *atoms;
    ritz_pseudo *const *species;
} ritz_crystal;

typedef struct ritz_kpoint {
    double k[3]; /* in units of the reciprocal vectors */
    double weight;
} ritz_kpoint;

#endif

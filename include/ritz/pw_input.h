/* The input files of Quantum ESPRESSO's pw.x. */
#ifndef RITZ_PW_INPUT_H
#define RITZ_PW_INPUT_H

#include <ritz/scf.h>

typedef struct ritz_corner {
    int point;      /* its place on the path */
    char label[32]; /* may be empty */
} ritz_corner;

typedef struct ritz_band_path {
    int kpoint_count, corner_count;
    const ritz_kpoint *kpoints;
    const double *distances; /* from the start to each point, in 1 / bohr; a jump adds nothing */
    const ritz_corner *corners;
} ritz_band_path;

/* All that it points to lives as long as it does, and it must be destroyed before its context. */
typedef struct ritz_pw_input {
    ritz_crystal crystal;
    ritz_scf_options options;
    const char *const *labels, *const *pseudo_paths; /* of each species */
    bool wants_stress;
    bool wants_bands;    /* calculation = 'bands': K_POINTS are then the path, and the options have none */
    ritz_band_path path; /* empty unless it wants bands, or K_POINTS are tpiba_b or crystal_b */
} ritz_pw_input;

/* Reads the pseudopotentials too. On failure *input is NULL. */
RITZ_API ritz_status ritz_pw_input_read(ritz_context *ctx, const char *path, ritz_pw_input **input);

/* NULL is allowed. */
RITZ_API void ritz_pw_input_destroy(ritz_pw_input *input);

/* Replaces the path by one of about this many evenly spaced points, through corners such as "L 0.5 0.5 0.5, G 0 0 0".
 * Their coordinates are in units of the reciprocal vectors, and may be left out for G and, where ibrav is 1 to 4, for
 * the other points that pw.x knows by letter. A '|' in place of a comma is a jump. */
RITZ_API ritz_status ritz_pw_input_set_path(ritz_pw_input *input, const char *corners, int points);

#endif

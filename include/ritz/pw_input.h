/* The input files of Quantum ESPRESSO's pw.x. */
#ifndef RITZ_PW_INPUT_H
#define RITZ_PW_INPUT_H

#include <ritz/scf.h>

typedef struct ritz_pw_input {
    ritz_crystal crystal;
    ritz_scf_options options;
} ritz_pw_input;

/* Reads the pseudopotentials too. On failure *input is NULL. */
RITZ_API ritz_status ritz_pw_input_read(ritz_context *ctx, const char *path, ritz_pw_input **input);
RITZ_API void ritz_pw_input_destroy(ritz_pw_input *input);

#endif

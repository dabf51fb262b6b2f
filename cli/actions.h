/* What the commands on a Dirac operator share: the action and its parameters, and the saving of fields. */
#ifndef CLI_ACTIONS_H
#define CLI_ACTIONS_H

#include "gauge_files.h"

typedef struct dirac_request {
    gauge_input input;
    int action; /* as the command line counts them */
    ritz_dirac_parameters p;
    const char *output;
    bool force;
    bool is_massless_if_staggered; /* set by the command */
} dirac_request;

/* Reads a command line with the options of an action, and up to 16 of the command's own. False if there is nothing more
 * to do. A parameter that is missing, or that the action does not have, is refused. */
bool read_dirac_options(job *j, int argc, const char **argv, const option *own, dirac_request *r);

/* Opens the device for about this many solves for each spin and colour, and reads the file. NULL on failure. */
ritz_dirac *load_dirac(job *j, dirac_request *r, int64_t solves);

/* Adds the lattice and the action to the JSON, or prints them. */
void describe_dirac(job *j, const dirac_request *r, const ritz_dirac *D);

/* array has its leading axes, and gains those of one field. Its values are allocated, and must be freed. */
ritz_spinors room_for_fields(job *j, ritz_field field, ritz_array *array);

#endif

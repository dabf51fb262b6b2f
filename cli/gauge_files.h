/* What the commands of the lattice share: a gauge file, and the rule that a saved field is not replaced. */
#ifndef CLI_GAUGE_FILES_H
#define CLI_GAUGE_FILES_H

#include "options.h"

#include <ritz/lattice.h>

typedef struct gauge_input {
    const char *path;
    const char *extents; /* as the option gave them, or NULL */
    int reals;
    ritz_gauge_file found;
} gauge_input;

/* The entry --extents, for a command's table. */
option extents_option(gauge_input *input);

/* NULL on failure. */
ritz_gauge *load_gauge(job *j, gauge_input *input);

/* As check_output, and refuses to replace a file unless forced. */
void check_field_output(job *j, const char *output, const char *input, bool force);

/* Describes a file, as a JSON object and as a line for a person. */
json_t *gauge_file_json(const ritz_gauge *U, const ritz_gauge_file *file);
void print_gauge_line(const char *path, const ritz_gauge *U, const ritz_gauge_file *file);

#endif

/* What every command prints at its end, as JSON or for a person. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "job.h"

/* JSON has no room for NaN or Inf, which become null, or for text that is not UTF-8, whose high bytes become \xNN. */
json_t *number_json(double x);
json_t *numbers_json(const double *x, int64_t count);
json_t *text_json(const char *text);

/* Adds to the job's JSON, and takes the value over. */
void add_result(job *j, const char *key, json_t *value);

/* "converged" for RITZ_OK, else the status's name. */
const char *ending_name(ritz_status status);

/* Adds a warning if a converged value is too small for its residual to vouch for its leading digits. */
void mind_rounding(job *j, double magnitude, double residual);

/* Prints the first line of a table: what the matrix is, and in which precision it was solved. */
void print_matrix_line(const char *path, const ritz_operator *A);

/* Says why "auto" chose the CPU, if it did. */
void add_gpu_unused(job *j);

/* What --profile asks for, from a command that runs no solver. */
void report_profile(job *j);

/* Prints the JSON object or the summary, and any message. Returns the exit status. */
int report_ending(job *j);

#endif

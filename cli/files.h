/* From files to operators and blocks, and back. */
#ifndef CLI_FILES_H
#define CLI_FILES_H

#include "job.h"

/* Refuses, before any work is done, an output that could not be written or that would replace an input. The output and
 * any of the inputs may be NULL. */
void check_output(job *j, const char *output, const char *const *inputs, int input_count);

/* Refuses two outputs that are the same file. Either may be NULL. */
void check_distinct_outputs(job *j, const char *first, const char *second);

/* A matrix in the job's precision; NULL on failure. */
ritz_operator *load_operator(job *j, const char *path);
ritz_operator *load_square_operator(job *j, const char *path);

/* Dense columns of this many rows, where a single row stands for one column. Unless cols is zero, there must be that
 * many. what names them in messages. */
ritz_matrix read_columns(job *j, const char *path, const char *what, int64_t rows, int64_t cols);

/* Moves the columns read from path to the device, as this type. */
ritz_block upload_columns(job *j, const char *path, ritz_matrix columns, ritz_type type);

/* The column that stands in where no file is given. */
ritz_block all_ones(job *j, ritz_type type, int64_t rows);

void save_block(job *j, const char *path, ritz_block x);

#endif

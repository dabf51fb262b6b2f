/* The whole of a file, in memory. */
#ifndef MATRIX_FILES_INPUT_H
#define MATRIX_FILES_INPUT_H

#include "runtime/context.h"

typedef struct input_file {
    const char *bytes; /* not terminated */
    size_t size;
    bool mapped;
} input_file;

/* Maps a file, or reads a pipe to its end. An empty one is refused. */
input_file open_input(ritz_context *ctx, const char *path);
void close_input(const input_file *in);

bool input_starts_with(const input_file *in, const char *prefix);
bool input_is_utf16(const input_file *in); /* by its byte order mark */

/* Fails, with the command that unpacks it, if the file is compressed. */
void refuse_compressed(ritz_context *ctx, const input_file *in);

#endif

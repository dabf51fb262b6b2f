/* A file that appears whole or not at all: it is written beside its target, then renamed. */
#ifndef MATRIX_FILES_OUTPUT_H
#define MATRIX_FILES_OUTPUT_H

#include "runtime/context.h"

#include <limits.h>
#include <stdio.h>

typedef struct output_file {
    FILE *stream;
    const char *path;
    char target[PATH_MAX]; /* the path with its symbolic links followed */
    char draft[PATH_MAX];  /* empty for a device or a pipe, which is written in place */
} output_file;

bool open_output(ritz_context *ctx, const char *path, output_file *out);

/* Puts the file in place, unless the call or any write to the stream has failed. */
void close_output(ritz_context *ctx, output_file *out);

#endif

/* The file formats. Readers return a matrix that lasts until the call ends; writers leave errors on the stream. */
#ifndef MATRIX_FILES_FORMATS_H
#define MATRIX_FILES_FORMATS_H

#include "matrix/files/host_matrix.h"
#include "matrix/files/input.h"

#include <stdio.h>

#define NPY_MAGIC "\x93NUMPY"

ritz_matrix read_market(ritz_context *ctx, const input_file *in);
ritz_matrix read_npy(ritz_context *ctx, const input_file *in);

void write_market(FILE *stream, const ritz_matrix *m);
void write_npy(FILE *stream, const ritz_matrix *dense);
void write_npy_array(FILE *stream, const ritz_array *array, bool fortran_order);

/* Puts the path before the message of a call that has failed, whether a format or the pool gave the cause. */
static inline void name_file_in_message(ritz_context *ctx, const char *path)
{
    const ritz_status status = ctx->status;
    ctx->status = RITZ_OK;
    if (status != RITZ_OK) fail(ctx, status, "%s: %s", path, ctx->message);
}

#endif

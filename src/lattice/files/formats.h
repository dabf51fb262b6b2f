/* What each format puts round the links. */
#ifndef LATTICE_FILES_FORMATS_H
#define LATTICE_FILES_FORMATS_H

#include "lattice/files/stored.h"
#include "matrix/files/input.h"

#include <stdio.h>

bool is_nersc(const input_file *in);
bool is_lime(const input_file *in);
bool is_milc(const input_file *in);

/* Each fills in the header, which comes with the caller's extents, and checks that the links are all there. */
void read_nersc(ritz_context *ctx, const input_file *in, gauge_header *h);
void read_lime(ritz_context *ctx, const input_file *in, gauge_header *h);
void read_milc(ritz_context *ctx, const input_file *in, gauge_header *h);

/* What comes before the links; and for LIME, whose checksum comes last, what follows them. */
void begin_nersc(FILE *stream, const gauge_header *h, const char *date);
void begin_lime(FILE *stream, const gauge_header *h, const char *date);
void begin_milc(FILE *stream, const gauge_header *h, const char *date);
void end_lime(FILE *stream, const gauge_header *h);

#endif

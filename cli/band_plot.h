/* A band structure as an SVG picture. */
#ifndef CLI_BAND_PLOT_H
#define CLI_BAND_PLOT_H

#include <ritz/pw_input.h>

#include <stdio.h>

typedef struct band_structure {
    const char *title;
    const ritz_band_path *path;
    int spins, bands;
    double *values; /* [spin][point][band] */
    double zero;    /* the level that energies are drawn from */
} band_structure;

static inline double band_at(const band_structure *b, int spin, int point, int band)
{
    return b->values[((int64_t)spin * b->path->kpoint_count + point) * b->bands + band];
}

/* Whether the path jumps to this point from the one before. */
static inline bool is_jump(const ritz_band_path *path, int point)
{
    return point > 0 && path->distances[point] == path->distances[point - 1];
}

void plot_bands(FILE *stream, const band_structure *b);

#endif

/* A pseudopotential as its file gives it, in Hartree and bohr. */
#ifndef PLANEWAVE_PSEUDO_PSEUDO_H
#define PLANEWAVE_PSEUDO_PSEUDO_H

#include "matrix/files/scanner.h"
#include "planewave/form_factors.h"

enum { GTH_COEFFICIENTS = 4, GTH_PROJECTORS = 3, MOST_MESH_POINTS = 100000, HEAVIEST_ELEMENT = 118 };

typedef struct gth_parameters {
    double local_radius, local[GTH_COEFFICIENTS];
    double radius[HIGHEST_L + 1];
    int order[MOST_CHANNELS];        /* of a channel among those of its l, from zero */
    double electrons[HIGHEST_L + 1]; /* of the free atom, in each l */
} gth_parameters;

/* The functions on the mesh. Those that GTH has in closed form stay zero. */
enum {
    RADII,
    SPACINGS,  /* dr / di */
    DENSITY,   /* 4 pi r^2 rho(r) */
    LOCAL,     /* V(r) */
    CORE,      /* rho(r) */
    PROJECTORS /* r p(r), of the first channel and then the others */
};

/* One piece of memory without pointers, so that a copy is a memcpy. */
struct ritz_pseudo {
    ritz_context *ctx;
    int atomic_number;
    double valence;
    bool core_correction;
    char functional[96];

    int channels, l[MOST_CHANNELS];
    double coupling[MOST_CHANNELS][MOST_CHANNELS];

    bool is_gth;
    gth_parameters gth;

    int points, projector_points; /* projectors end at the second */
    double samples[];
};

static inline double *samples_of(const ritz_pseudo *p, int function)
{
    return (double *)p->samples + (int64_t)function * p->points;
}

/* In the current scope, with the members of head, and samples that are zero. NULL once the call has failed. */
ritz_pseudo *new_pseudo(ritz_context *ctx, const ritz_pseudo *head);
ritz_pseudo *copy_pseudo(ritz_context *ctx, const ritz_pseudo *p);

/* Complains, and returns zero, unless the word is an element's symbol in any case. */
int atomic_number_of(scanner *s, word symbol);

/* Complains of a valence that the element cannot have. */
void check_valence(scanner *s, const ritz_pseudo *p);

/* A real number, but none so large that later sums could overflow. */
double scan_parameter(scanner *s, const char *what);

bool is_word(word w, const char *text); /* in any case */

/* The readers return NULL if they have complained, or the call has failed. */
ritz_pseudo *read_gth(ritz_context *ctx, scanner *s);
ritz_pseudo *read_upf(ritz_context *ctx, scanner *s);

/* The pseudopotential of these GTH parameters, with the density of its free atom on a mesh. */
ritz_pseudo *with_free_atom(ritz_context *ctx, const ritz_pseudo *head);

#endif

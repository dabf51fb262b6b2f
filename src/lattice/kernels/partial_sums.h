/* Adds up what a stencil left for each group of sites. */
#ifndef LATTICE_KERNELS_PARTIAL_SUMS_H
#define LATTICE_KERNELS_PARTIAL_SUMS_H

#include "runtime/kernel.h"

#include <ritz/block.h>

typedef struct partial_dots_args {
    view partials; /* a column for each column of the stencil */
    const int32_t *finished;
    ritz_complex *dots;
} partial_dots_args;

#ifdef RITZ_BUILD
#include "runtime/element.h"

RITZ_INLINE bool partial_dots(const partial_dots_args *a, int64_t j, span rows, tally *sums)
{
    if (a->finished && a->finished[j]) return false;
    FOR_EACH(i, rows) add_dot(sums, spread(to_scalar(1, 0)), load(column(a->partials, j), i));
    return true;
}

RITZ_INLINE void partial_dots_finish(const partial_dots_args *a, int64_t j, const double *sums)
{
    a->dots[j] = dot_from(sums);
}
SUMMING_KERNEL(partial_dots, partial_dots_args, 1, 2);

#endif
#endif

/* What the tests of Dirac solves share. */
#ifndef SUPPORT_LATTICE_SOLVES_H
#define SUPPORT_LATTICE_SOLVES_H

#include "support/lattice.h"

enum { WILSON, CLOVER, TWISTED_CLOVER, DOUBLET, STAGGERED, HISQ, MOBIUS, SAMPLE_ACTIONS };

/* All are well conditioned on any field. */
extern const ritz_dirac_parameters sample_actions[SAMPLE_ACTIONS];

/* Blocks on the device, of random numbers and of zeros. */
ritz_block random_block(fixture *f, ritz_field field, int64_t cols, uint64_t seed);
ritz_block zeros_like(fixture *f, ritz_block x);

/* The largest |b - A x| / |b| over the columns that are not zero, with the sums taken on the host. */
double largest_residual(fixture *f, ritz_operator *A, ritz_block b, ritz_block x);

typedef struct modes {
    ritz_complex *values;
    ritz_block vectors;
} modes;

modes lowest_modes(fixture *f, ritz_dirac *D, int64_t k, ritz_modes_options options);

#endif

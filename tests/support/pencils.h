/* Solves of A x = lambda B x by LOBPCG from host data to host data, and checks of their answers. */
#ifndef SUPPORT_PENCILS_H
#define SUPPORT_PENCILS_H

#include "support/device.h"

/* Without B, b is the identity. */
typedef struct pencil {
    matrix a, b;
    ritz_operator *A, *B;
    double *values; /* all of them, rising, by LAPACK */
    double norm_a, norm_b, condition_b;
    double resolution; /* or zero: values this close are too close to the tolerance to be ranked */
} pencil;

pencil standard_pencil(fixture *f, matrix a);
pencil general_pencil(fixture *f, matrix a, matrix b);

typedef struct block_pairs {
    ritz_lobpcg_options options;
    ritz_report report;
    double *values, *residuals;
    matrix x;
} block_pairs;

/* Both pass the pencil's B. Without a start, x goes in full of NaN. */
block_pairs lobpcg_pairs(fixture *f, pencil p, int64_t m, ritz_lobpcg_options options);
block_pairs lobpcg_pairs_from(fixture *f, pencil p, matrix start, ritz_lobpcg_options options);

/* However the solve ended: the vectors are B-orthonormal, the values are in order, each residual reported is the true
 * one, and RITZ_OK is deserved. */
void expect_honest_block(pencil p, block_pairs e);

/* The same, and the solve converged to the values at the wanted end, with their multiplicity. */
void expect_extreme_block(pencil p, block_pairs e);

#endif

/* What the lattice benchmarks share. Each ends the program if a call fails. */
#ifndef BENCH_LATTICE_SUPPORT_H
#define BENCH_LATTICE_SUPPORT_H

#include "../bench.h"

#include <ritz/lattice.h>

/* The action on a field that is uniform in the group, of L^3 x T sites. */
ritz_dirac *random_dirac(ritz_context *ctx, int64_t L, int64_t T, int reals, ritz_dirac_parameters p);

ritz_block random_block_for(ritz_context *ctx, const ritz_operator *A, int64_t cols, uint64_t seed);

/* The largest |b - A x| / |b|, with the columns taken one at a time. */
double worst_residual(ritz_context *ctx, ritz_operator *A, ritz_block all_b, ritz_block x);

/* One launch's work for each site and right-hand side, in the customary counts. Traffic is the least possible. */
typedef struct stencil_work {
    double flops;
    double field_reals;  /* read and written for each right-hand side */
    double shared_reals; /* links and site terms, read once for all */
    double sites;
} stencil_work;

/* Times A on a random block, checks it against its adjoint, and adds its rates and its share of the roofline, for which
 * the device's memory is measured in the same run. */
void measure_stencil(trial *t, ritz_operator *A, int64_t cols, stencil_work work);

#endif

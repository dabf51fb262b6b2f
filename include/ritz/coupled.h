/* Conjugate gradients for systems that share a Krylov space: many right-hand sides, or many shifts.
 *
 * A + shift I must be Hermitian positive definite. Tolerances, endings and reports are those of linsolve.h. */
#ifndef RITZ_COUPLED_H
#define RITZ_COUPLED_H

#include <ritz/linsolve.h>

enum { RITZ_BLOCK_CG_WIDTH = 32 };

/* Block CG: every column of x comes from the search space of all, so it takes fewer iterations than ritz_cg. Columns
 * may be dependent, or become so. They go in batches of at most RITZ_BLOCK_CG_WIDTH, and a batch stops as one. Another
 * split changes x, within the tolerance. */
RITZ_API ritz_status ritz_block_cg(ritz_operator *A, ritz_block b, ritz_block x, const ritz_linsolve_options *options,
                                   ritz_report *report);

/* Multi-shift CG: solves (A + shifts[s] I) x = b for count shifts, with the products of the smallest alone. The shifts
 * are on the host, in any order, and options->shift is added to each.
 *
 * Column j * count + s of x is for column j of b and shift s, and options->columns has room for a report on each. A
 * preconditioner and an initial guess are refused, since with either the shifts would share no Krylov space. */
RITZ_API ritz_status ritz_multishift_cg(ritz_operator *A, const double *shifts, int64_t count, ritz_block b,
                                        ritz_block x, const ritz_linsolve_options *options, ritz_report *report);

/* Upper bounds on the bytes of device memory that a solve takes, for cols columns of b in as few batches as can be. */
RITZ_API size_t ritz_block_cg_memory(const ritz_operator *A, ritz_type type, int64_t cols,
                                     const ritz_linsolve_options *options);
RITZ_API size_t ritz_multishift_cg_memory(const ritz_operator *A, int64_t count, ritz_type type, int64_t cols,
                                          const ritz_linsolve_options *options);

#endif

/* Solves with a Dirac operator, quark propagators and the lowest modes. docs/propagators.md has the conventions.
 *
 * Fields here lie on all sites unless stated. options and report may be NULL. */
#ifndef RITZ_PROPAGATOR_H
#define RITZ_PROPAGATOR_H

#include <ritz/dirac.h>
#include <ritz/eigsolve.h>

typedef enum ritz_dirac_method {
    /* BiCGStab for the Wilson action without a twist, and CG if that makes no headway; otherwise CG. With deflation
     * CG, and with a preconditioner GMRES. */
    RITZ_DIRAC_AUTO = 0,
    RITZ_DIRAC_CG,       /* on RITZ_DIRAC_NORMAL; but the Laplacian is taken as it stands */
    RITZ_DIRAC_BLOCK_CG, /* likewise */
    RITZ_DIRAC_BICGSTAB, /* on RITZ_DIRAC_MATRIX */
    RITZ_DIRAC_GMRES     /* likewise; flexible, so that the preconditioner may be an inner solve */
} ritz_dirac_method;

/* In which the iterations run. The answer has the precision of b, and meets the same tolerance. */
typedef enum ritz_inner_precision {
    RITZ_INNER_AUTO = 0, /* what is fastest and safe for the method, and that of b if it makes no headway */
    RITZ_INNER_FULL,     /* that of b */
    RITZ_INNER_SINGLE,
    RITZ_INNER_HALF /* single precision, stored in 16 bits; for the Wilson types and Möbius, by CG or BiCGStab */
} ritz_inner_precision;

typedef struct ritz_dirac_solve_options {
    double rtol;            /* converged when |b - Mx| <= rtol |b| on all sites. Default: 1e-10, or 1e-5 in c64 */
    int64_t max_iterations; /* for each column. Default: 100,000 */
    ritz_dirac_method method;
    ritz_inner_precision inner_precision;
    bool initial_guess; /* start from x, not from zero; ritz_dirac_solve only */
    /* An approximate inverse, and approximate eigenvectors, of the form that the method runs on; both of b's type. They
     * lie on the even sites, or on all, and then there is no even-odd preconditioning. */
    ritz_operator *preconditioner;
    ritz_block deflation;
    ritz_monitor *monitor; /* called every few iterations, with estimates for the columns being solved together */
    void *monitor_user;
    ritz_column_report *columns; /* NULL, or room for a report on each column */
} ritz_dirac_solve_options;

/* M x = b. Columns go in as few batches as the caps on memory and on right-hand sides allow. */
RITZ_API ritz_status ritz_dirac_solve(ritz_dirac *D, ritz_block b, ritz_block x,
                                      const ritz_dirac_solve_options *options, ritz_report *report);

/* "auto", "cg", "block-cg", "bicgstab" or "gmres"; "unknown" for anything else. */
RITZ_API const char *ritz_dirac_method_name(ritz_dirac_method method);

/* The fields of sources and propagators: those that D acts on, but for Möbius the four-dimensional quark. */
RITZ_API ritz_field ritz_quark_field(const ritz_dirac *D);

/* Column j of sources becomes 1 in component first + j at the site (x, y, z, t), and 0 elsewhere. Components are
 * counted as [slice][spin][colour]. */
RITZ_API ritz_status ritz_point_sources(ritz_field field, const int64_t site[4], ritz_gamma_basis basis, int64_t first,
                                        ritz_block sources);

/* G = D^-1 sources, for quark fields. D is M / 2 kappa for the Wilson types and Möbius, and M for the others.
 * The tolerance and the report are for the system M x = b behind it. */
RITZ_API ritz_status ritz_propagate(ritz_dirac *D, ritz_block sources, ritz_block G,
                                    const ritz_dirac_solve_options *options, ritz_report *report);

/* pion[slice * Lt + t], on the host, becomes the sum of |G|^2 over time slice t, spin, colour and the columns. */
RITZ_API ritz_status ritz_pion_correlator(ritz_field field, ritz_block G, double *pion);

/* What to compute, and where it goes. There are 3 sources for each spin; the doublet's are in the upper flavour. */
typedef struct ritz_propagator {
    int64_t site[4]; /* of the sources. Default: the origin */
    bool single;     /* solve in c64, not c128 */
    double *pion;    /* NULL, or room for ritz_pion_correlator of the quark field; t counts from slice 0 */
    /* Unless its data is NULL, it receives one quark field for each source. Its basis is that of the sources too. */
    ritz_spinors G;
} ritz_propagator;

/* The three calls above, for as many sources at a time as fit. */
RITZ_API ritz_status ritz_point_propagator(ritz_dirac *D, const ritz_propagator *propagator,
                                           const ritz_dirac_solve_options *options, ritz_report *report);

typedef struct ritz_modes_options {
    /* For the Wilson types and Möbius: those of the Schur complement on the even sites, which deflate its solves. */
    bool even_odd;
    bool single; /* in c64, not c128 */
    /* Its which must be the default. Without a block_size or a chebyshev_degree, both are chosen for speed. */
    ritz_eigsolve_options solver;
} ritz_modes_options;

/* The k lowest eigenpairs of D'D, with D as in ritz_propagate, repeated values with their multiplicity. For a staggered
 * action they are those of -H H on the even sites, whatever the mass, and for the Laplacian those of M. Only values,
 * residuals, vectors and count are used of pairs. */
RITZ_API ritz_status ritz_dirac_modes(ritz_dirac *D, int64_t k, ritz_eigenpairs *pairs,
                                      const ritz_modes_options *options, ritz_report *report);

/* The fields that those vectors are. */
RITZ_API ritz_field ritz_modes_field(const ritz_dirac *D, const ritz_modes_options *options);

#endif

/* Dirac operators M = A - kappa H, where A acts within a site and H hops between the two parities.
 * docs/lattice.md defines them. */
#ifndef RITZ_DIRAC_H
#define RITZ_DIRAC_H

#include <ritz/field.h>
#include <ritz/operator.h>

typedef enum ritz_action {
    RITZ_WILSON = 0, /* with csw and mu, also clover, twisted mass and twisted clover */
    RITZ_DOUBLET,    /* two flavours, split by epsilon */
    RITZ_STAGGERED,
    RITZ_HISQ,
    RITZ_MOBIUS,
    RITZ_LAPLACIAN /* M = mass^2 - Delta, which is Hermitian and has no negative eigenvalue */
} ritz_action;

/* A parameter that the action does not have must be zero. */
typedef struct ritz_dirac_parameters {
    ritz_action action;
    double kappa, csw, mu, epsilon; /* Wilson and the doublet */
    double mass;                    /* staggered, HISQ, Möbius and the Laplacian */
    double naik;                    /* HISQ: the correction epsilon of the three-step term */
    double m5, b, c;                /* Möbius; m5 is negative */
    int64_t ls;                     /* Möbius: the extent of the fifth dimension */
    bool periodic_time;             /* Default: antiperiodic */
    bool spatial;                   /* Laplacian: in three dimensions, not four */
    int spins, slices;              /* Laplacian: of its fields. Default: 1 */
} ritz_dirac_parameters;

/* An action on a gauge field, with what is computed once for all its operators: a clover term, or smeared links. */
typedef struct ritz_dirac ritz_dirac;

RITZ_API ritz_status ritz_dirac_create(ritz_gauge *U, const ritz_dirac_parameters *parameters, ritz_dirac **D);

/* Its operators keep it alive. NULL is allowed. */
RITZ_API void ritz_dirac_destroy(ritz_dirac *D);

/* The fields that it acts on. The gauge field in the description lives as long as D. */
RITZ_API ritz_field ritz_dirac_field(const ritz_dirac *D, ritz_sites sites);

typedef enum ritz_dirac_form {
    /* M on all sites. On one parity, the Schur complement A - kappa^2 H A^-1 H. */
    RITZ_DIRAC_MATRIX = 0,
    /* H, onto these sites from those of the other parity. */
    RITZ_DIRAC_HOPPING,
    /* A^-1 times the Schur complement, on one parity. */
    RITZ_DIRAC_SYMMETRIC,
    /* The Hermitian positive definite operator for CG: the adjoint of RITZ_DIRAC_MATRIX times that matrix. For a
     * staggered action on one parity it is that parity's block of M'M, 4 m^2 - H H. */
    RITZ_DIRAC_NORMAL
} ritz_dirac_form;

/* An ordinary operator of type c128 or c64, with an adjoint and a single-precision twin. A site term that must be
 * inverted, and is singular, is refused. */
RITZ_API ritz_status ritz_dirac_operator(ritz_dirac *D, ritz_dirac_form form, ritz_sites sites, ritz_type type,
                                         ritz_operator **A);

/* The Kähler-Dirac preconditioner of a staggered action, on all sites: the inverse of the mass and the one-step hops
 * within each block of 2^4 sites. It holds 288 reals for each site, and does not need D. A singular block is refused.
 */
RITZ_API ritz_status ritz_kahler_dirac(ritz_dirac *D, ritz_type type, ritz_operator **A);

/* U_mu(x) psi(x + mu), or backward U_mu(x - mu)' psi(x - mu). */
typedef struct ritz_shift {
    int axis; /* 0 to 3, for x, y, z and t */
    bool backward;
    bool periodic_time; /* Default: antiperiodic */
} ritz_shift;

/* That shift of every spin and slice, onto the sites of the field from those of the other parity. */
RITZ_API ritz_status ritz_covariant_shift(ritz_field field, ritz_shift shift, ritz_type type, ritz_operator **A);

/* Even-odd preconditioning by hand. The first gives, from b on all sites, the right-hand side of the Schur complement
 * on one parity. Once that parity of x holds the solution, the second fills in the other. */
RITZ_API ritz_status ritz_dirac_reduce(ritz_dirac *D, ritz_sites sites, ritz_block b, ritz_block reduced);
RITZ_API ritz_status ritz_dirac_complete(ritz_dirac *D, ritz_sites sites, ritz_block b, ritz_block x);

#endif

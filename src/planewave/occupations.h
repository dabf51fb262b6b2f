/* How the electrons fill the bands. */
#ifndef PLANEWAVE_OCCUPATIONS_H
#define PLANEWAVE_OCCUPATIONS_H

#include "runtime/context.h"

#include <ritz/scf.h>

typedef struct filling {
    int spins;
    int bands;       /* for each spin and point: those of the options, or the default */
    int least_bands; /* that hold the electrons */
    double electrons;
    bool fixed_magnetization; /* then each spin has its own electrons and Fermi level */
    double of_spin[2];
    ritz_smearing smearing;
    double width;
} filling;

/* Checks the options' bands, charge, smearing, width and spin against a checked crystal, and fails the call with the
 * cause. */
filling plan_filling(ritz_context *ctx, const ritz_crystal *crystal, const ritz_scf_options *options);

typedef struct fermi_sea {
    double level[2]; /* of each spin, and equal unless the magnetization is fixed; without smearing, the highest full */
    double entropy;  /* -TS */
} fermi_sea;

/* Both arrays are [spin][point][band], with eigenvalues ascending. An occupation is up to 2 / spins, and lacks the
 * point's weight. Methfessel and Paxton's may be slightly negative, and both theirs and cold ones slightly too large.
 */
fermi_sea occupy(const filling *f, int kpoint_count, const ritz_kpoint *kpoints, const double *eigenvalues,
                 double *occupations);

#endif

#include "support/planewave_scf.h"

#include <math.h>

static void release_scf(void *scf)
{
    ritz_scf_destroy(scf);
}

ritz_scf *new_scf(fixture *f, ritz_crystal crystal, ritz_scf_options options)
{
    ritz_scf *scf;
    EXPECT_OK(ritz_scf_create(f->ctx, &crystal, &options, &scf));
    return own(scf, release_scf);
}

ritz_scf_info ground_state(fixture *f, ritz_crystal crystal, ritz_scf_options options)
{
    ritz_scf *scf = new_scf(f, crystal, options);
    EXPECT_OK(ritz_scf_run(scf, NULL));
    const ritz_scf_info info = ritz_scf_describe(scf);
    EXPECT(info.converged);
    return info;
}

void expect_force_is_slope(fixture *f, ritz_crystal crystal, ritz_scf_options options)
{
    const double direction[3] = {0.3, -0.5, 0.8}, step = 1e-4;
    const int last = crystal.atom_count - 1;
    options.tolerance = 1e-13;
    const double *forces = ground_state(f, crystal, options).forces;

    /* The first atom moves against the last, so that the mean drops out. */
    double work = 0, energies[2];
    for (int i = 0; i < 3; i++)
        for (int x = 0; x < 3; x++) work += direction[i] * crystal.cell[i][x] * (forces[3 * last + x] - forces[x]);
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < 3; i++) {
            const double move = (side ? -2 : 1) * step * direction[i];
            atoms_of(crystal)[last].position[i] += move;
            atoms_of(crystal)[0].position[i] -= move;
        }
        energies[side] = ground_state(f, crystal, options).energy.total;
    }
    EXPECT_AT_MOST(0.01, fabs(work));
    EXPECT_AT_MOST(fabs((energies[1] - energies[0]) / (2 * step) - work), 1e-5);
}

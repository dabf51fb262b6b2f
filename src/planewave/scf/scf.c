/* A self-consistent calculation's life: its checks, its start, and what it shows of itself. */
#include "planewave/scf/ions.h"
#include "planewave/scf/mixing.h"
#include "planewave/scf/orbitals.h"
#include "planewave/scf/potential.h"
#include "solvers/solver.h"

#include <string.h>

/* For the residuals of a run's first orbitals. Localised states emerge last from a random start, and a first step that
 * misplaces them can lead to where no state is self-consistent. A density from the caller may be right already. */
static const double FIRST_GOAL = 4e-3;
static const double INFORMED_GOAL = 1e-3;

static bool is_positive(double x)
{
    return x > 0 && isfinite(x);
}

static bool complete_options(ritz_context *ctx, ritz_scf_options *o)
{
    if (o->density_cutoff == 0) o->density_cutoff = 4 * o->cutoff;
    if (o->tolerance == 0) o->tolerance = o->single_precision ? 1e-7 : 1e-10;
    if (o->max_iterations == 0) o->max_iterations = 100;
    if (o->mixing == 0) o->mixing = 0.8;
    if (o->history == 0) o->history = 10;
    return REQUIRE(ctx, is_positive(o->cutoff), "cutoff is %g, but must be positive and finite", o->cutoff) &&
           REQUIRE(ctx, o->density_cutoff >= 4 * o->cutoff && isfinite(o->density_cutoff),
                   "density_cutoff is %g, but must be finite and at least four times the cutoff, %g", o->density_cutoff,
                   o->cutoff) &&
           REQUIRE(ctx, is_positive(o->tolerance), "tolerance is %g, but must be positive and finite", o->tolerance) &&
           check_stopping(ctx, 0, o->max_iterations) &&
           REQUIRE(ctx, o->mixing > 0 && o->mixing <= 2, "mixing is %g, but must be above 0 and at most 2",
                   o->mixing) &&
           REQUIRE(ctx, o->history > 0 && o->history <= LONGEST_HISTORY, "history is %d, but must be from 1 to %d",
                   o->history, LONGEST_HISTORY);
}

static void *hold_array(ritz_context *ctx, int64_t count, size_t item_size)
{
    return pool_keep(ctx, pool_take(ctx, HOST_MEMORY, count, item_size));
}

static void pose(ritz_scf *scf, const ritz_crystal *crystal)
{
    ritz_context *ctx = scf->ctx;
    ritz_scf_options *o = &scf->options;
    scf->crystal = hold_crystal(ctx, crystal);
    if (!failed(ctx)) scf->filling = plan_filling(ctx, crystal, o);
    scf->spins = scf->filling.spins;
    if (!failed(ctx)) scf->functional = hold_functional(ctx, o->functional, crystal, scf->spins);
    int grid[3] = {0};
    if (!failed(ctx)) scf->symmetry = find_symmetry(ctx, crystal, o, density_limit(scf), grid);
    if (!failed(ctx)) scf->kpoints = pool_keep(ctx, choose_kpoints(ctx, scf->symmetry, o, &scf->kpoint_count));
    if (!failed(ctx)) scf->fields = hold_fields(ctx, cell_of(crystal), grid, density_limit(scf));
    o->functional = NULL, o->kpoints = NULL;
    if (failed(ctx)) return;

    const ritz_kohn_sham_options basis = hamiltonian_options(scf, scf->kpoint_count, scf->kpoints);
    if (succeeded(ctx, ritz_kohn_sham_create(ctx, crystal, &basis, &scf->H)))
        (void)REQUIRE(ctx, scf->filling.bands <= fewest_plane_waves(scf->H),
                      "there are %d bands, but a k-point has only %" PRId64 " plane waves: raise the cutoff",
                      scf->filling.bands, fewest_plane_waves(scf->H));
}

/* The atoms' densities, scaled to the charge. A fixed magnetization that theirs lack is spread as the charge is. */
static void start_density(ritz_scf *scf, const double complex *valence, const double complex *magnetization)
{
    const fields *f = &scf->fields;
    const filling *fill = &scf->filling;
    const double atoms = creal(valence[0]) * f->cell.volume, scale = fill->electrons / atoms;
    for (int64_t w = 0; w < f->waves; w++) scf->density[w] = scale * valence[w];
    if (!magnetization) return;

    const double own = scale * creal(magnetization[0]) * f->cell.volume;
    const double lacking = fill->fixed_magnetization ? (fill->of_spin[0] - fill->of_spin[1] - own) / atoms : 0;
    for (int64_t w = 0; w < f->waves; w++) {
        const double complex charge = scf->density[w], moment = scale * magnetization[w] + lacking * valence[w];
        scf->density[w] = (charge + moment) / 2;
        scf->density[f->waves + w] = (charge - moment) / 2;
    }
}

static void start(ritz_scf *scf)
{
    ritz_context *ctx = scf->ctx;
    const fields *f = &scf->fields;
    const int atoms = scf->crystal->atom_count;
    scf->local = hold_array(ctx, f->waves, sizeof *scf->local);
    scf->core = hold_array(ctx, f->waves, sizeof *scf->core);
    scf->density = hold_array(ctx, scf->spins * f->waves, sizeof *scf->density);
    scf->ewald_forces = hold_array(ctx, atoms, sizeof(double[3]));
    scf->forces = hold_array(ctx, atoms, sizeof(double[3]));
    double complex *valence = take_spectra(f, 1), *magnetization = scf->spins == 2 ? take_spectra(f, 1) : NULL;
    if (failed(ctx)) return;

    phase(ctx, "fields");
    memset(scf->ewald_forces, 0, atoms * sizeof(double[3]));
    scf->ewald = ewald(ctx, scf->crystal, scf->ewald_forces);
    place_ions(f, scf->crystal, density_limit(scf), (ionic_fields){scf->local, scf->core, valence}, magnetization);
    if (!failed(ctx)) start_density(scf, valence, magnetization);
    scf->goal = attainable(scf, FIRST_GOAL);
}

ritz_status ritz_scf_create(ritz_context *ctx, const ritz_crystal *crystal, const ritz_scf_options *options,
                            ritz_scf **result)
{
    if (result) *result = NULL;
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    begin_call(ctx, "scf_create");
    ritz_scf_options o = options ? *options : (ritz_scf_options){0};
    const bool fit = REQUIRE(ctx, result, "there is no room for the result") &&
                     REQUIRE(ctx, crystal, "there is no crystal") && complete_options(ctx, &o) &&
                     check_crystal(ctx, crystal) && REQUIRE(ctx, crystal->atom_count > 0, "the crystal has no atoms");
    ritz_scf *scf = fit ? hold_array(ctx, 1, sizeof *scf) : NULL;
    if (scf) {
        *scf = (ritz_scf){.ctx = ctx, .options = o};
        pose(scf, crystal);
        if (!failed(ctx)) start(scf);
        if (failed(ctx))
            ritz_scf_destroy(scf);
        else
            *result = scf;
    }
    return end_call(ctx);
}

void ritz_scf_destroy(ritz_scf *scf)
{
    if (!scf) return;
    ritz_context *ctx = scf->ctx;
    ritz_block_destroy(ctx, scf->orbitals);
    ritz_kohn_sham_destroy(scf->H);
    let_go_of_levels(ctx, &scf->levels);
    let_go_of_levels(ctx, &scf->reported);
    let_go_of_fields(&scf->fields);
    let_go_of_symmetry(ctx, scf->symmetry);
    let_go_of_functional(ctx, scf->functional);
    if (scf->crystal) let_go_of_crystal(ctx, scf->crystal);
    void *const arrays[] = {scf->kpoints, scf->local, scf->core, scf->density, scf->ewald_forces, scf->forces, scf};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) pool_give(ctx, arrays[i]);
}

ritz_scf_info ritz_scf_describe(const ritz_scf *scf)
{
    if (!scf) return (ritz_scf_info){0};
    ritz_scf_info info = scf->info;
    memcpy(info.grid, scf->fields.grid, sizeof info.grid);
    info.spins = scf->spins;
    info.kpoint_count = scf->kpoint_count;
    info.bands = scf->filling.bands;
    info.symmetries = count_operations(scf->symmetry);
    info.kpoints = scf->kpoints;
    info.plane_waves = ritz_kohn_sham_describe(scf->H).plane_waves;
    info.functional = functional_name(scf->functional);
    info.electrons = scf->filling.electrons;
    if (!info.iterations) return info;
    info.bands = scf->reported.bands;
    memcpy(info.fermi_level, scf->reported.sea.level, sizeof info.fermi_level);
    info.eigenvalues = scf->reported.values;
    info.occupations = scf->reported.occupations;
    info.forces = scf->forces;
    return info;
}

ritz_status ritz_scf_get_density(ritz_scf *scf, double *density)
{
    if (!scf) return RITZ_INVALID_ARGUMENT;
    const fields *f = &scf->fields;
    begin_call(scf->ctx, "scf_get_density");
    if (REQUIRE(scf->ctx, density, "there is no room for the density"))
        for (int s = 0; s < scf->spins; s++) to_values(f, scf->density + s * f->waves, density + s * f->points);
    return end_call(scf->ctx);
}

/* Mixing never changes the charge, so it must be right from the start. */
ritz_status ritz_scf_set_density(ritz_scf *scf, const double *density)
{
    if (!scf) return RITZ_INVALID_ARGUMENT;
    ritz_context *ctx = scf->ctx;
    const fields *f = &scf->fields;
    begin_call(ctx, "scf_set_density");
    double complex *spectra = REQUIRE(ctx, density, "there is no density") ? take_spectra(f, scf->spins) : NULL;
    double charge = 0;
    for (int s = 0; spectra && s < scf->spins; s++) {
        to_spectrum(f, density + s * f->points, scf->symmetry, spectra + s * f->waves);
        charge += creal(spectra[s * f->waves]) * f->cell.volume;
    }
    if (!isfinite(charge)) fail(ctx, RITZ_NOT_FINITE, "there is NaN or Inf in the density");
    if (spectra && REQUIRE(ctx, charge > 0, "the density holds %g electrons, but must be positive", charge)) {
        for (int64_t w = 0; w < scf->spins * f->waves; w++)
            scf->density[w] = scf->filling.electrons / charge * spectra[w];
        scf->goal = attainable(scf, INFORMED_GOAL);
    }
    return end_call(ctx);
}

ritz_status ritz_scf_get_potential(ritz_scf *scf, double *potential)
{
    if (!scf) return RITZ_INVALID_ARGUMENT;
    begin_call(scf->ctx, "scf_get_potential");
    if (REQUIRE(scf->ctx, potential, "there is no room for the potential")) {
        const screening s = screening_of(scf, scf->density);
        write_potential(scf, &s, potential);
    }
    return end_call(scf->ctx);
}

#include "planewave/scf/results.h"

#include "planewave/expectations.h"
#include "planewave/scf/ions.h"
#include "planewave/scf/orbitals.h"

#include <string.h>

double estimate_energy(const ritz_scf *scf, const scf_step *step)
{
    const fields *f = &scf->fields;
    const screening *in = &step->input;
    double energy = band_energy(scf, &scf->levels) - in->hartree + in->exchange_correlation_energy + scf->ewald;
    for (int s = 0; s < scf->spins; s++)
        energy -= integrate_product(f, scf->density + s * f->waves, in->exchange_correlation + s * f->waves);
    return energy;
}

static double complex mean_of_spins(const ritz_scf *scf, const double complex *spectra, int64_t wave)
{
    return (spectra[wave] + spectra[(scf->spins - 1) * scf->fields.waves + wave]) / 2;
}

/* Short of convergence the energy is not stationary in the density: a change of that costs the output's potential less
 * the input's. The density is taken to move with the atoms as theirs would. Chan, Bohnen and Ho (1993). */
static void add_local_forces(const ritz_scf *scf, const screening *in, const screening *out, double *forces)
{
    const fields *f = &scf->fields;
    const ionic_fields partners = {.local = out->charge, .core = take_spectra(f, 1), .valence = take_spectra(f, 1)};
    if (failed(scf->ctx)) return;
#pragma omp parallel for num_threads(threads_for(f))
    for (int64_t w = 0; w < f->waves; w++) {
        partners.core[w] = mean_of_spins(scf, out->exchange_correlation, w);
        partners.valence[w] = partners.core[w] - mean_of_spins(scf, in->exchange_correlation, w) +
                              coulomb_kernel(f, w) * (out->charge[w] - in->charge[w]);
    }
    add_ionic_forces(f, scf->crystal, density_limit(scf), partners, forces);
}

/* Only the grid can tell where the crystal lies. */
static void remove_mean(int atoms, double *forces)
{
    double sum[3] = {0};
    for (int i = 0; i < 3 * atoms; i++) sum[i % 3] += forces[i];
    for (int i = 0; i < 3 * atoms; i++) forces[i] -= sum[i % 3] / atoms;
}

static void measure_magnetization(const ritz_scf *scf, const double complex *density, ritz_scf_info *info)
{
    const fields *f = &scf->fields;
    double complex *spectrum = take_spectra(f, 1);
    double *values = take_values(f, 1), sum = 0;
    if (failed(scf->ctx)) return;
    for (int64_t w = 0; w < f->waves; w++) spectrum[w] = density[w] - density[f->waves + w];
    to_values(f, spectrum, values);
    for (int64_t i = 0; i < f->points; i++) sum += fabs(values[i]);
    info->magnetization = creal(spectrum[0]) * f->cell.volume;
    info->absolute_magnetization = sum * f->cell.volume / f->points;
}

/* The energy is Kohn and Sham's of the orbitals, which is stationary also against the errors of the eigensolver. */
void measure_step(const ritz_scf *scf, const scf_step *step, ritz_scf_info *info, double *forces)
{
    const fields *f = &scf->fields;
    if (failed(scf->ctx)) return;
    memcpy(forces, scf->ewald_forces, scf->crystal->atom_count * sizeof(double[3]));
    const orbital_energies own = weigh_orbitals(scf->H, scf->orbitals, scf->levels.weights, forces);
    phase(scf->ctx, "fields");
    const screening out = screening_of(scf, step->output);
    add_local_forces(scf, &step->input, &out, forces);
    if (scf->spins == 2) measure_magnetization(scf, step->output, info);
    if (failed(scf->ctx)) return;
    symmetrize_forces(scf->ctx, scf->symmetry, forces);
    remove_mean(scf->crystal->atom_count, forces);

    ritz_energy e = {.kinetic = own.kinetic,
                     .nonlocal = own.nonlocal,
                     .hartree = out.hartree,
                     .exchange_correlation = out.exchange_correlation_energy,
                     .ewald = scf->ewald,
                     .remainder = f->cell.volume * real_product(scf->local[0], out.charge[0]),
                     .entropy = scf->levels.sea.entropy};
    e.local = integrate_product(f, scf->local, out.charge) - e.remainder;
    e.total = e.kinetic + e.local + e.nonlocal + e.hartree + e.exchange_correlation + e.ewald + e.remainder + e.entropy;
    info->energy = e;
}

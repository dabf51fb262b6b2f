#include "planewave/scf/potential.h"

#include "planewave/scf/exchange_correlation.h"

screening screening_of(const ritz_scf *scf, const double complex *density)
{
    const fields *f = &scf->fields;
    screening s = {.charge = take_spectra(f, 1), .exchange_correlation = take_spectra(f, scf->spins)};
    if (failed(scf->ctx)) return s;
#pragma omp parallel for num_threads(threads_for(f))
    for (int64_t w = 0; w < f->waves; w++) s.charge[w] = density[w] + (scf->spins == 2 ? density[f->waves + w] : 0);
    s.hartree = hartree_energy(f, s.charge);
    s.exchange_correlation_energy =
        exchange_correlation(f, scf->functional, scf->spins, density, scf->core, s.exchange_correlation);
    return s;
}

void write_potential(const ritz_scf *scf, const screening *s, double *potential)
{
    const fields *f = &scf->fields;
    double complex *v = take_spectra(f, 1);
    for (int spin = 0; spin < scf->spins && !failed(scf->ctx); spin++) {
#pragma omp parallel for num_threads(threads_for(f))
        for (int64_t w = 0; w < f->waves; w++)
            v[w] = scf->local[w] + coulomb_kernel(f, w) * s->charge[w] + s->exchange_correlation[spin * f->waves + w];
        to_values(f, v, potential + spin * f->points);
    }
}

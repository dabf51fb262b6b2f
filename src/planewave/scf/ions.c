/* exp(-i G.tau) is a product of one phase for each axis, so a row of waves costs an atom one product a wave. */
#include "planewave/scf/ions.h"

#include "planewave/form_factors.h"

#include <string.h>

/* exp(-2 pi i m x) for the atoms of one species, as [atom][m + grid / 2] for each axis. */
typedef struct phases {
    int count;
    int *atoms;
    double complex *along[3];
} phases;

static phases phases_of(const fields *f, const ritz_crystal *crystal, int species)
{
    phases p = {.atoms = pool_take(f->ctx, HOST_MEMORY, crystal->atom_count, sizeof *p.atoms)};
    for (int a = 0; a < crystal->atom_count && p.atoms; a++)
        if (crystal->atoms[a].species == species) p.atoms[p.count++] = a;
    for (int axis = 0; axis < 3; axis++) {
        const int n = f->grid[axis], middle = n / 2;
        p.along[axis] = pool_take(f->ctx, HOST_MEMORY, (int64_t)p.count * n, sizeof(double complex));
        for (int64_t a = 0; a < p.count && !failed(f->ctx); a++) {
            const double x = remainder(crystal->atoms[p.atoms[a]].position[axis], 1);
            for (int i = 0; i < n; i++) p.along[axis][a * n + i] = cexp(CMPLX(0, -2 * M_PI * (i - middle) * x));
        }
    }
    return p;
}

/* The phases of an atom along one axis, from the start of a row on. */
static const double complex *phases_from(const fields *f, const phases *p, int64_t atom, const wave_row *row, int axis)
{
    return p->along[axis] + atom * f->grid[axis] + row->m[axis] + f->grid[axis] / 2;
}

/* C's own product guards against infinities, which keeps a loop from being vectorised. */
static inline double complex times(double complex a, double complex b)
{
    return CMPLX(creal(a) * creal(b) - cimag(a) * cimag(b), creal(a) * cimag(b) + cimag(a) * creal(b));
}

static double complex row_phase(const fields *f, const phases *p, int64_t atom, const wave_row *row)
{
    return times(*phases_from(f, p, atom, row, 0), *phases_from(f, p, atom, row, 1));
}

/* S(G) / volume along a row, where each atom may count as its magnetization. */
static void structure_factor(const fields *f, const ritz_crystal *crystal, const phases *p, const wave_row *row,
                             bool magnetic, double complex *restrict S)
{
    memset(S, 0, row->count * sizeof *S);
    for (int a = 0; a < p->count; a++) {
        const double weight = (magnetic ? crystal->atoms[p->atoms[a]].magnetization : 1) / f->cell.volume;
        const double complex common = weight * row_phase(f, p, a, row), *along = phases_from(f, p, a, row, 2);
        for (int i = 0; i < row->count; i++) S[i] += times(common, along[i]);
    }
}

typedef struct factors {
    double local, core, valence;
} factors;

static factors factors_at(const form_factors *tables, double square)
{
    const double q = sqrt(square);
    return (factors){local_factor(tables, q), tables->core.values ? radial_at(tables->core, q) : 0,
                     radial_at(tables->density, q)};
}

static void place_species(const fields *f, const ritz_crystal *crystal, int species, double longest, ionic_fields sums,
                          double complex *magnetization)
{
    const form_factors tables = tabulate(f->ctx, crystal->species[species], 0, longest);
    const phases p = phases_of(f, crystal, species);
    double complex *S = take_spectra(f, 2);
    if (failed(f->ctx)) return;
    double complex *magnetic_S = S + f->waves;
#pragma omp parallel for num_threads(threads_for(f)) schedule(dynamic, 16)
    for (int64_t r = 0; r < f->row_count; r++) {
        const wave_row *row = &f->rows[r];
        structure_factor(f, crystal, &p, row, false, S + row->first);
        if (magnetization) structure_factor(f, crystal, &p, row, true, magnetic_S + row->first);
        for (int64_t w = row->first; w < row->first + row->count; w++) {
            const factors at = factors_at(&tables, f->squares[w]);
            sums.local[w] += at.local * S[w];
            sums.core[w] += at.core * S[w];
            sums.valence[w] += at.valence * S[w];
            if (magnetization) magnetization[w] += at.valence * magnetic_S[w];
        }
    }
}

void place_ions(const fields *f, const ritz_crystal *crystal, double longest, ionic_fields sums,
                double complex *magnetization)
{
    double complex *const spectra[] = {sums.local, sums.core, sums.valence, magnetization};
    for (int i = 0; i < 4; i++)
        if (spectra[i]) memset(spectra[i], 0, f->waves * sizeof(double complex));
    for (int species = 0; species < crystal->species_count; species++) {
        const pool_mark scope = pool_open_scope(f->ctx);
        place_species(f, crystal, species, longest, sums, magnetization);
        pool_close_scope(f->ctx, scope);
    }
}

/* An atom has the energy Re Sum u(G) exp(-i G.tau), and so feels the force -Im Sum G u(G) exp(-i G.tau). */
static void add_force(const fields *f, const phases *p, int atom, const double complex *u, double force[3])
{
    double reduced[3] = {0}, cartesian[3];
    for (const wave_row *row = f->rows; row < f->rows + f->row_count; row++) {
        const double complex *along = phases_from(f, p, atom, row, 2), common = row_phase(f, p, atom, row);
        double complex sum = 0, moment = 0;
        for (int i = 0; i < row->count; i++) {
            const double complex term = times(u[row->first + i], along[i]);
            sum += term;
            moment += i * term;
        }
        for (int axis = 0; axis < 3; axis++) reduced[axis] += row->m[axis] * cimag(times(common, sum));
        reduced[2] += cimag(times(common, moment));
    }
    combine_rows(f->cell.b, reduced, cartesian);
    for (int axis = 0; axis < 3; axis++) force[axis] -= cartesian[axis];
}

static void push_species(const fields *f, const ritz_crystal *crystal, int species, double longest,
                         ionic_fields partners, double *forces)
{
    const form_factors tables = tabulate(f->ctx, crystal->species[species], 0, longest);
    const phases p = phases_of(f, crystal, species);
    double complex *u = take_spectra(f, 1);
    if (failed(f->ctx)) return;
#pragma omp parallel num_threads(threads_for(f))
    {
#pragma omp for
        for (int64_t w = 0; w < f->waves; w++) {
            const factors at = factors_at(&tables, f->squares[w]);
            u[w] = f->copies[w] *
                   conj(at.local * partners.local[w] + at.core * partners.core[w] + at.valence * partners.valence[w]);
        }
#pragma omp for
        for (int a = 0; a < p.count; a++) add_force(f, &p, a, u, forces + 3 * p.atoms[a]);
    }
}

void add_ionic_forces(const fields *f, const ritz_crystal *crystal, double longest, ionic_fields partners,
                      double *forces)
{
    for (int species = 0; species < crystal->species_count; species++) {
        const pool_mark scope = pool_open_scope(f->ctx);
        push_species(f, crystal, species, longest, partners, forces);
        pool_close_scope(f->ctx, scope);
    }
}

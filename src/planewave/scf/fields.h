/* Real periodic fields on the host, as values on the grid (kohn_sham.h) and as spectra.
 *
 * A spectrum holds the f_G of f(r) = Sum f_G exp(i G.r) for the waves within a sphere. Those with m3 < 0 follow from
 * their opposites and are left out. G = 0 comes first. No result depends on the number of threads. */
#ifndef PLANEWAVE_SCF_FIELDS_H
#define PLANEWAVE_SCF_FIELDS_H

#include "planewave/cell.h"
#include "planewave/symmetry.h"

#include <complex.h>
#include <math.h>

/* The count waves from G = m on, along the third axis. */
typedef struct wave_row {
    int m[3], count;
    int64_t first, in_box; /* its place in a spectrum, and in the transform of the whole grid */
} wave_row;

typedef struct fields {
    ritz_context *ctx;
    cell cell;
    int grid[3];
    int64_t points, waves, row_count;
    wave_row *rows;
    double *squares; /* |G|^2 */
    double *copies;  /* 2 for a wave that stands for its opposite too, and otherwise 1 */

    double complex *box;
    struct fftw_plan_s *planes[2], *lines[2]; /* to spectra, and back */
} fields;

/* For every G up to longest, which the grid must hold. They live until they are let go, as they must be even if the
 * call has failed. */
fields hold_fields(ritz_context *ctx, cell c, const int grid[3], double longest);
void let_go_of_fields(const fields *f);

/* Room for count of them, in the current scope. */
double *take_values(const fields *f, int count);
double complex *take_spectra(const fields *f, int count);

/* With a symmetry, the field is averaged over it. */
void to_spectrum(const fields *f, const double *values, const symmetry *s, double complex *spectrum);
void to_values(const fields *f, const double complex *spectrum, double *values);

/* out = addend + scale d in / d x, along a Cartesian axis. addend may be NULL or out. */
void differentiate(const fields *f, int axis, double scale, const double complex *in, const double complex *addend,
                   double complex *out);

/* Int a b d^3r */
double integrate_product(const fields *f, const double complex *a, const double complex *b);

/* 1/2 Int Int n(r) n(r') / |r - r'|, against a uniform background. */
double hartree_energy(const fields *f, const double complex *density);

static inline double coulomb_kernel(const fields *f, int64_t wave)
{
    return wave ? 4 * M_PI / f->squares[wave] : 0;
}

/* Re(conj(a) b) */
static inline double real_product(double complex a, double complex b)
{
    return creal(a) * creal(b) + cimag(a) * cimag(b);
}

/* Sums are made in parts, which are then added in order. Part p starts at part_start(n, p). */
enum { PARTS = 64 };

static inline int64_t part_start(int64_t n, int part)
{
    return n * part / PARTS;
}

static inline double add_parts(const double parts[PARTS])
{
    double sum = 0;
    for (int p = 0; p < PARTS; p++) sum += parts[p];
    return sum;
}

/* Waking threads costs more than a loop over a small field does. */
static inline int threads_for(const fields *f)
{
    return (int)min64(f->ctx->device.threads, ceil_div(f->points, 2048));
}

#endif

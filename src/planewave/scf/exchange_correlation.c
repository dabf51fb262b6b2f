/* v = de/d rho - div de/d(grad rho), with derivatives taken in the spectrum. That is exactly the derivative of the sum
 * over the grid, so forces agree with the energy. */
#include "planewave/scf/exchange_correlation.h"

/* Where the density is thinner than this, its gradient is mostly the ringing of the cutoff. pw.x drops it there too. */
static const double THINNEST_WITH_GRADIENT = 1e-6;

/* For each spin, a density and perhaps its gradient, which the energy's derivatives by them then replace. */
typedef struct arguments {
    int spins, axes;
    int64_t points;
    double *values;
} arguments;

static double *rho(const arguments *a, int spin)
{
    return a->values + spin * (1 + a->axes) * a->points;
}

static double *gradient(const arguments *a, int spin, int axis)
{
    return rho(a, spin) + (1 + axis) * a->points;
}

static double total_at(const arguments *a, const samples *in, int i)
{
    return a->spins == 2 ? in->rho[2 * i] + in->rho[2 * i + 1] : in->rho[i];
}

/* A mixed or truncated density may dip below zero, where it counts as none. */
static void gather(const arguments *a, int64_t first, samples *in)
{
    const int pairs = 2 * a->spins - 1;
    for (int i = 0; i < in->count; i++) {
        for (int s = 0; s < a->spins; s++)
            in->rho[a->spins * i + s] = rho(a, s)[first + i] > 0 ? rho(a, s)[first + i] : 0;
        const int axes = total_at(a, in, i) > THINNEST_WITH_GRADIENT ? a->axes : 0;
        for (int k = 0; k < pairs; k++) {
            double sigma = 0;
            for (int x = 0; x < axes; x++)
                sigma += gradient(a, k / 2, x)[first + i] * gradient(a, (k + 1) / 2, x)[first + i];
            in->sigma[pairs * i + k] = sigma;
        }
    }
}

static double scatter(const arguments *a, int64_t first, const samples *in, const responses *out)
{
    double energy = 0;
    for (int i = 0; i < in->count; i++) {
        const double total = total_at(a, in, i), *by_sigma = out->by_sigma + (2 * a->spins - 1) * i;
        energy += total * out->energy[i];
        for (int s = 0; s < a->spins; s++) rho(a, s)[first + i] = out->by_rho[a->spins * i + s];
        for (int x = 0; x < a->axes; x++) {
            const double own[2] = {gradient(a, 0, x)[first + i], gradient(a, a->spins - 1, x)[first + i]};
            for (int s = 0; s < a->spins; s++) {
                const double flux = 2 * by_sigma[2 * s] * own[s] + (a->spins == 2 ? by_sigma[1] * own[1 - s] : 0);
                gradient(a, s, x)[first + i] = total > THINNEST_WITH_GRADIENT ? flux : 0;
            }
        }
    }
    return energy;
}

static double evaluate_on_grid(const fields *f, const functional *xc, const arguments *a)
{
    double parts[PARTS];
#pragma omp parallel for num_threads(threads_for(f)) schedule(dynamic)
    for (int p = 0; p < PARTS; p++) {
        const int64_t end = part_start(f->points, p + 1);
        samples in;
        responses out;
        parts[p] = 0;
        for (int64_t first = part_start(f->points, p); first < end; first += MOST_SAMPLES) {
            in.count = (int)min64(MOST_SAMPLES, end - first);
            gather(a, first, &in);
            evaluate_functional(xc, &in, &out);
            parts[p] += scatter(a, first, &in, &out);
        }
    }
    return add_parts(parts) * f->cell.volume / f->points;
}

static double in_own_scope(const fields *f, const functional *xc, int spins, const double complex *density,
                           const double complex *core, double complex *potential)
{
    arguments a = {.spins = spins, .axes = needs_gradient(xc) ? 3 : 0, .points = f->points};
    a.values = take_values(f, spins * (1 + a.axes));
    double complex *spectrum = take_spectra(f, 1);
    if (failed(f->ctx)) return 0;

    for (int s = 0; s < spins; s++) {
        double complex *with_core = potential + s * f->waves;
        const double share = 1.0 / spins;
#pragma omp parallel for num_threads(threads_for(f))
        for (int64_t w = 0; w < f->waves; w++) with_core[w] = density[s * f->waves + w] + share * core[w];
        to_values(f, with_core, rho(&a, s));
        for (int x = 0; x < a.axes; x++) {
            differentiate(f, x, 1, with_core, NULL, spectrum);
            to_values(f, spectrum, gradient(&a, s, x));
        }
    }
    const double energy = evaluate_on_grid(f, xc, &a);
    for (int s = 0; s < spins; s++) {
        double complex *v = potential + s * f->waves;
        to_spectrum(f, rho(&a, s), NULL, v);
        for (int x = 0; x < a.axes; x++) {
            to_spectrum(f, gradient(&a, s, x), NULL, spectrum);
            differentiate(f, x, -1, spectrum, v, v);
        }
    }
    return energy;
}

double exchange_correlation(const fields *f, const functional *xc, int spins, const double complex *density,
                            const double complex *core, double complex *potential)
{
    const pool_mark scope = pool_open_scope(f->ctx);
    const double energy = in_own_scope(f, xc, spins, density, core, potential);
    pool_close_scope(f->ctx, scope);
    return energy;
}

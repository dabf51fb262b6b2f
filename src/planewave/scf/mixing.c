/* The next density is the combination of earlier ones whose residual is least, moved along that residual as the
 * dielectric model screens it. Anderson (1965), Pulay (1980), Kerker (1981). */
#include "planewave/scf/mixing.h"

#include "linalg/small.h"

#include <string.h>

/* Relative to the largest, the least eigenvalue of the scaled overlaps whose direction is more than noise. */
static const double LEAST_INDEPENDENCE = 1e-10;

mixer take_mixer(const fields *f, int spins, int depth, double share, dielectric model)
{
    mixer m = {.fields = f, .spins = spins, .depth = depth, .share = share, .model = model};
    m.densities = take_spectra(f, (depth + 1) * spins);
    m.residuals = take_spectra(f, (depth + 1) * spins);
    m.overlaps = pool_take(f->ctx, HOST_MEMORY, (depth + 1) * (depth + 1), sizeof *m.overlaps);
    return m;
}

/* The Hartree energy for the charge. The magnetization has no long range, and counts as charge does at |G| = 2 pi. */
static double overlap_in_part(const mixer *m, const double complex *a, const double complex *b, int part)
{
    const fields *f = m->fields;
    const int64_t n = f->waves;
    double sum = 0;
    for (int64_t w = part_start(n, part); w < part_start(n, part + 1); w++) {
        const double complex a_down = m->spins == 2 ? a[n + w] : 0, b_down = m->spins == 2 ? b[n + w] : 0;
        const double magnetic = m->spins == 2 ? M_1_PI * real_product(a[w] - a_down, b[w] - b_down) : 0;
        sum += f->copies[w] * (coulomb_kernel(f, w) * real_product(a[w] + a_down, b[w] + b_down) + magnetic);
    }
    return f->cell.volume / 2 * sum;
}

static void overlaps_with(const mixer *m, const double complex *residual, const double complex *others, int count,
                          double *overlaps)
{
    double parts[LONGEST_HISTORY + 1][PARTS];
#pragma omp parallel for num_threads(threads_for(m->fields))
    for (int p = 0; p < PARTS; p++)
        for (int i = 0; i < count; i++)
            parts[i][p] = overlap_in_part(m, residual, others + i * m->spins * m->fields->waves, p);
    for (int i = 0; i < count; i++) overlaps[i] = add_parts(parts[i]);
}

double estimate_error(const mixer *m, const double complex *residual)
{
    double error;
    overlaps_with(m, residual, residual, 1, &error);
    return error;
}

/* Minimises |Sum c_i r_i| with Sum c_i = 1, which makes c proportional to the inverse of the overlaps times ones. The
 * residuals span many orders of magnitude, so they are scaled to unit length first. */
static void choose_weights(const mixer *m, int count, double *weights)
{
    ritz_context *ctx = m->fields->ctx;
    const int ring = m->depth + 1;
    const ritz_block V = take_small(ctx, RITZ_F64, count, count);
    if (failed(ctx)) return;
    double scales[LONGEST_HISTORY + 1], values[LONGEST_HISTORY + 1], total = 0;
    for (int i = 0; i < count; i++) scales[i] = 1 / sqrt(fmax(m->overlaps[i * ring + i], 1e-200));
    for (int i = 0; i < count; i++)
        for (int j = 0; j < count; j++)
            set_entry(V, i, j, i == j ? 1 : scales[i] * m->overlaps[i * ring + j] * scales[j]);
    hermitian_eigenpairs(ctx, V, values);
    if (failed(ctx)) return;

    for (int k = 0; k < count; k++) {
        double along = 0;
        for (int i = 0; i < count; i++) along += scales[i] * creal(entry(V, i, k));
        along /= fabs(values[k]) + LEAST_INDEPENDENCE * values[count - 1];
        for (int i = 0; i < count; i++) weights[i] += along * scales[i] * creal(entry(V, i, k));
    }
    for (int i = 0; i < count; i++) total += weights[i];
    for (int i = 0; i < count; i++) weights[i] /= total;
}

/* Only the charge is screened, and none is added. */
static void combine(const mixer *m, int count, const double *weights, double complex *density)
{
    const fields *f = m->fields;
    const dielectric model = m->model;
#pragma omp parallel for num_threads(threads_for(f))
    for (int64_t w = 0; w < f->waves; w++) {
        double complex start[2] = {0}, residual[2] = {0};
        for (int s = 0; s < m->spins; s++)
            for (int64_t i = 0, at = s * f->waves + w; i < count; i++, at += m->spins * f->waves) {
                start[s] += weights[i] * m->densities[at];
                residual[s] += weights[i] * m->residuals[at];
            }
        const double screened =
            w ? (1 - model.inverse_constant) * model.q_squared / (f->squares[w] + model.q_squared) : 1;
        const double complex held_back = screened / m->spins * (residual[0] + residual[1]);
        for (int s = 0; s < m->spins; s++) density[s * f->waves + w] = start[s] + m->share * (residual[s] - held_back);
    }
}

/* Without the noise on the diagonal, an old and rough residual would pass for exact, and mislead every later step. */
void mix(mixer *m, double complex *density, const double complex *residual, double noise)
{
    ritz_context *ctx = m->fields->ctx;
    const int ring = m->depth + 1, newest = (int)(m->steps++ % ring), count = (int)min64(m->steps, ring);
    const int64_t size = m->spins * m->fields->waves;
    memcpy(m->densities + newest * size, density, size * sizeof *density);
    memcpy(m->residuals + newest * size, residual, size * sizeof *residual);
    overlaps_with(m, residual, m->residuals, count, m->overlaps + newest * ring);
    for (int i = 0; i < count; i++) m->overlaps[i * ring + newest] = m->overlaps[newest * ring + i];
    m->overlaps[newest * ring + newest] += noise;

    const pool_mark scope = pool_open_scope(ctx);
    double weights[LONGEST_HISTORY + 1] = {0};
    choose_weights(m, count, weights);
    pool_close_scope(ctx, scope);
    if (!failed(ctx)) combine(m, count, weights, density);
}

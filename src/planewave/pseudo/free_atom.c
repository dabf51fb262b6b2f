/* The valence density of a free atom, which GTH parameters lack and self-consistency starts from. It is solved for
 * roughly: spherical, in a few Gaussians, with Slater's X-alpha for exchange and correlation. */
#include "linalg/small.h"
#include "planewave/pseudo/pseudo.h"

#include <lapacke.h>
#include <string.h>

enum { POINTS = 241, BASIS = 8, STEPS = 12 };
static const double spacing = 0.04, widest_exponent = 0.05, x_alpha = 0.75, mixing = 0.4;

/* The radial problem of one l, for u(r) = r R(r). */
typedef struct shell {
    double u[BASIS][POINTS];
    double overlap[BASIS][BASIS], bare[BASIS][BASIS]; /* the second is the kinetic and non-local energy */
} shell;

static double integral(const double *f, const double *g)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < POINTS; i++) sum += f[i] * g[i];
    return spacing * sum;
}

static double local_potential(const ritz_pseudo *p, double r)
{
    const double *c = p->gth.local, x = r / p->gth.local_radius, t = x * x;
    return -p->valence * erf(x * M_SQRT1_2) / r + exp(-t / 2) * (c[0] + t * (c[1] + t * (c[2] + t * c[3])));
}

/* r^power exp(-exponent r^2), of unit norm. */
static void sample_gaussian(int power, double exponent, double *u)
{
    const double norm = sqrt(2 * pow(2 * exponent, power + 0.5) / tgamma(power + 0.5));
    for (int i = 0; i < POINTS; i++) {
        const double r = i * spacing;
        u[i] = exponent * r * r < 40 ? norm * exp(-exponent * r * r) : 0;
        for (int k = 0; k < power; k++) u[i] *= r;
    }
}

static void prepare_shell(const ritz_pseudo *p, int l, shell *s)
{
    const double narrowest_exponent = fmax(1 / (p->gth.local_radius * p->gth.local_radius), 2);
    double exponent[BASIS], projection[MOST_CHANNELS][BASIS] = {{0}}, projector[POINTS];
    for (int a = 0; a < BASIS; a++) {
        exponent[a] = widest_exponent * pow(narrowest_exponent / widest_exponent, a / (BASIS - 1.0));
        sample_gaussian(l + 1, exponent[a], s->u[a]);
    }
    for (int i = 0; i < p->channels; i++) {
        if (p->l[i] != l) continue;
        sample_gaussian(l + 2 * p->gth.order[i] + 1, 0.5 / (p->gth.radius[l] * p->gth.radius[l]), projector);
        for (int a = 0; a < BASIS; a++) projection[i][a] = integral(projector, s->u[a]);
    }
    for (int a = 0; a < BASIS; a++)
        for (int b = 0; b < BASIS; b++) {
            const double product = exponent[a] * exponent[b], sum = exponent[a] + exponent[b];
            s->overlap[a][b] = pow(2 * sqrt(product) / sum, l + 1.5);
            s->bare[a][b] = (2 * l + 3) * product / sum * s->overlap[a][b];
            for (int i = 0; i < p->channels; i++)
                for (int j = 0; j < p->channels; j++)
                    s->bare[a][b] += projection[i][a] * p->coupling[i][j] * projection[j][b];
        }
}

/* Adds 4 pi r^2 rho of the electrons in the lowest states. */
static void fill_shell(const shell *s, int l, double electrons, const double *potential, double *density)
{
    double h[BASIS][BASIS], overlap[BASIS][BASIS], levels[BASIS], work[3 * BASIS], u[POINTS];
    memcpy(overlap, s->overlap, sizeof overlap);
    for (int a = 0; a < BASIS; a++) {
        for (int i = 0; i < POINTS; i++) u[i] = potential[i] * s->u[a][i];
        for (int b = 0; b <= a; b++) h[a][b] = h[b][a] = s->bare[a][b] + integral(u, s->u[b]);
    }
    if (LAPACKE_dsygv_work(LAPACK_COL_MAJOR, 1, 'V', 'U', BASIS, *h, BASIS, *overlap, BASIS, levels, work, 3 * BASIS))
        return;
    const int room = 4 * l + 2;
    for (int n = 0; n < BASIS && n * room < electrons; n++) {
        const double occupation = fmin(room, electrons - n * room);
        memset(u, 0, sizeof u);
        for (int a = 0; a < BASIS; a++)
            for (int i = 0; i < POINTS; i++) u[i] += h[n][a] * s->u[a][i];
        for (int i = 0; i < POINTS; i++) density[i] += occupation * u[i] * u[i];
    }
}

/* Adds the potential of Hartree, and that of exchange. */
static void screen(const double *density, double *potential)
{
    double inside = 0, outside = 0;
    for (int i = 1; i < POINTS; i++) outside += density[i] / i;
    for (int i = 1; i < POINTS; i++) {
        const double r = i * spacing, rho = density[i] / (4 * M_PI * r * r);
        potential[i] += inside / r + outside - 1.5 * x_alpha * cbrt(3 / M_PI * rho);
        inside += spacing * density[i];
        outside -= density[i] / i;
    }
}

ritz_pseudo *with_free_atom(ritz_context *ctx, const ritz_pseudo *head)
{
    ritz_pseudo sized = *head;
    sized.points = POINTS;
    ritz_pseudo *p = new_pseudo(ctx, &sized);
    shell *shells = pool_take(ctx, HOST_MEMORY, HIGHEST_L + 1, sizeof *shells);
    if (failed(ctx)) return NULL;

    double *density = samples_of(p, DENSITY), ionic[POINTS], potential[POINTS];
    sample_gaussian(1, 0.25, density);
    for (int i = 0; i < POINTS; i++) {
        samples_of(p, RADII)[i] = i * spacing;
        samples_of(p, SPACINGS)[i] = spacing;
        ionic[i] = i > 0 ? local_potential(p, i * spacing) : 0;
        density[i] *= p->valence * density[i];
    }
    for (int l = 0; l <= HIGHEST_L; l++)
        if (p->gth.electrons[l] > 0) prepare_shell(p, l, &shells[l]);
    const blas_frame threads = begin_lapack(ctx, BASIS);
    for (int step = 0; step < STEPS; step++) {
        double found[POINTS] = {0};
        memcpy(potential, ionic, sizeof potential);
        screen(density, potential);
        for (int l = 0; l <= HIGHEST_L; l++)
            if (p->gth.electrons[l] > 0) fill_shell(&shells[l], l, p->gth.electrons[l], potential, found);
        for (int i = 0; i < POINTS; i++) density[i] += mixing * (found[i] - density[i]);
    }
    end_lapack(ctx, threads, "sygv", 0);
    return p;
}

/* Ewald's sum: erfc(eta r) / r of the ions' repulsion is summed over the lattice, and the rest over its reciprocal. */
#include "planewave/cell.h"
#include "planewave/lattice_walk.h"
#include "planewave/pseudo/pseudo.h"

#include <complex.h>

/* Both sums end where their terms have fallen by exp(-decay^2). */
static const double decay = 6;

static double charge_of(const ritz_crystal *crystal, int atom)
{
    return crystal->species[crystal->atoms[atom].species]->valence;
}

static double near_part(const ritz_crystal *crystal, const cell *c, double eta, double *forces)
{
    const double range = decay / eta;
    const ball near = ball_in_lattice(c->b, range);
    double energy = 0;
    for (int a = 0; a < crystal->atom_count; a++)
        for (int b = 0; b <= a; b++) {
            double x[3], r[3], potential = 0, field[3] = {0};
            separation(crystal->atoms[a].position, crystal->atoms[b].position, x);
            for (lattice_walk w = walk_around(near, x); step_walk(&w);) {
                combine_rows(c->a, w.point, r);
                const double square = dot3(r, r);
                if (square == 0 || square > range * range) continue;
                const double d = sqrt(square), screened = erfc(eta * d) / d;
                const double push = (screened + M_2_SQRTPI * eta * exp(-eta * eta * square)) / square;
                potential += screened;
                for (int j = 0; j < 3; j++) field[j] += push * r[j];
            }
            const double charges = charge_of(crystal, a) * charge_of(crystal, b);
            energy += (a == b ? 0.5 : 1) * charges * potential;
            for (int j = 0; forces && a != b && j < 3; j++) {
                forces[3 * a + j] += charges * field[j];
                forces[3 * b + j] -= charges * field[j];
            }
        }
    return energy;
}

/* exp(2 pi i n x) for the atoms' coordinates x along an axis, as [n][atom] with n from -last to last. */
static const double complex *phases_along(ritz_context *ctx, const ritz_crystal *crystal, int axis, int64_t last)
{
    const int64_t atoms = crystal->atom_count;
    double complex *phases = pool_take(ctx, HOST_MEMORY, (2 * last + 1) * atoms, sizeof *phases);
    if (!phases) return NULL;
    phases += last * atoms;
    for (int64_t n = -last; n <= last; n++)
        for (int a = 0; a < atoms; a++)
            phases[n * atoms + a] = cexp(2 * M_PI * I * n * crystal->atoms[a].position[axis]);
    return phases;
}

static double far_part(ritz_context *ctx, const ritz_crystal *crystal, const cell *c, double eta, double *forces)
{
    const int64_t atoms = crystal->atom_count;
    const double range = 2 * eta * decay;
    lattice_walk w = walk_around(ball_in_lattice(c->a, range), (double[3]){0});
    const double complex *phases[3];
    for (int i = 0; i < 3; i++) phases[i] = phases_along(ctx, crystal, i, w.last[i]);
    double complex *terms = pool_take(ctx, HOST_MEMORY, atoms, sizeof *terms);
    if (failed(ctx)) return 0;

    /* The walk meets one of each G and -G before it comes to zero. */
    double energy = 0, g[3];
    while (step_walk(&w) && (w.n[0] || w.n[1] || w.n[2])) {
        combine_rows(c->b, w.point, g);
        const double square = dot3(g, g);
        if (square > range * range) continue;
        const double weight = 4 * M_PI / c->volume * exp(-square / (4 * eta * eta)) / square;
        double complex structure = 0;
        for (int a = 0; a < atoms; a++) {
            terms[a] = charge_of(crystal, a) * phases[0][w.n[0] * atoms + a] * phases[1][w.n[1] * atoms + a] *
                       phases[2][w.n[2] * atoms + a];
            structure += terms[a];
        }
        energy += weight * creal(structure * conj(structure));
        for (int a = 0; forces && a < atoms; a++) {
            const double push = 2 * weight * cimag(terms[a] * conj(structure));
            for (int j = 0; j < 3; j++) forces[3 * a + j] += push * g[j];
        }
    }
    return energy;
}

double ewald(ritz_context *ctx, const ritz_crystal *crystal, double *forces)
{
    if (failed(ctx) || crystal->atom_count == 0) return 0;
    const cell c = cell_of(crystal);
    double total = 0, squares = 0;
    for (int a = 0; a < crystal->atom_count; a++) {
        total += charge_of(crystal, a);
        squares += charge_of(crystal, a) * charge_of(crystal, a);
    }
    /* With a factor sqrt(pi) the sums would be equally long, but a near term costs more. */
    const double eta = 2.5 * pow(crystal->atom_count / (c.volume * c.volume), 1.0 / 6);
    const pool_mark scope = pool_open_scope(ctx);
    const double energy = near_part(crystal, &c, eta, forces) + far_part(ctx, crystal, &c, eta, forces);
    pool_close_scope(ctx, scope);
    return energy - eta / sqrt(M_PI) * squares - M_PI * total * total / (2 * c.volume * eta * eta);
}

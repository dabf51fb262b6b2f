#include "planewave/occupations.h"

#include <math.h>

enum { MOST_BANDS = 1000000 };

/* A count of electrons this near to a whole number is one. */
static const double nearly = 1e-8;

static bool is_whole(double x)
{
    return fabs(x - rint(x)) <= nearly;
}

static bool check_smearing(ritz_context *ctx, const ritz_scf_options *o)
{
    if (o->smearing == RITZ_NO_SMEARING)
        return REQUIRE(ctx, o->width == 0, "the width %g is given without a kind of smearing", o->width);
    return REQUIRE(ctx, (unsigned)o->smearing <= RITZ_METHFESSEL_PAXTON, "there is no smearing %d", (int)o->smearing) &&
           REQUIRE(ctx, o->width >= 1e-9 && o->width <= 1e3,
                   "smearing needs a positive width, from 1e-9 to 1e3 Hartree, but has %g", o->width);
}

static bool check_electrons(ritz_context *ctx, const filling *f, const ritz_scf_options *o)
{
    if (!REQUIRE(ctx, f->electrons > nearly && f->electrons <= MOST_BANDS, "with a charge of %g there are %g electrons",
                 o->charge, f->electrons) ||
        !REQUIRE(ctx, o->spin_polarized || !o->fixed_magnetization, "a fixed magnetization needs spin polarization") ||
        !REQUIRE(ctx, f->of_spin[0] >= -nearly && f->of_spin[1] >= -nearly,
                 "%g electrons cannot have a magnetization of %g", f->electrons, o->magnetization))
        return false;
    if (f->smearing != RITZ_NO_SMEARING) return true;
    if (f->spins == 1)
        return REQUIRE(ctx, is_whole(f->of_spin[0]),
                       "the number of electrons, %.10g, is %s, so that a band is partly filled: use smearing%s",
                       f->electrons, is_whole(f->electrons) ? "odd" : "not whole",
                       is_whole(f->electrons) ? ", or spin with a fixed magnetization" : "");
    return REQUIRE(ctx, f->fixed_magnetization, "spin polarization needs smearing, or a fixed magnetization") &&
           REQUIRE(ctx, is_whole(f->of_spin[0]) && is_whole(f->of_spin[1]),
                   "%.10g electrons have spin up and %.10g spin down, but without smearing both must be whole numbers",
                   f->of_spin[0], f->of_spin[1]);
}

filling plan_filling(ritz_context *ctx, const ritz_crystal *crystal, const ritz_scf_options *options)
{
    filling f = {.spins = options->spin_polarized ? 2 : 1,
                 .electrons = -options->charge,
                 .fixed_magnetization = options->fixed_magnetization,
                 .smearing = options->smearing,
                 .width = options->width};
    if (!check_smearing(ctx, options)) return f;
    double starting_moment = 0;
    for (int a = 0; a < crystal->atom_count; a++) {
        const double valence = ritz_pseudo_describe(crystal->species[crystal->atoms[a].species]).valence;
        f.electrons += valence;
        if (f.spins == 2 && !f.fixed_magnetization) starting_moment += valence * crystal->atoms[a].magnetization;
    }
    const double moment = f.fixed_magnetization ? options->magnetization : 0;
    f.of_spin[0] = (f.electrons + moment) / 2;
    f.of_spin[1] = (f.electrons - moment) / 2;
    if (!check_electrons(ctx, &f, options)) return f;

    const double majority = fmax(f.of_spin[0], f.of_spin[1]);
    f.bands = f.least_bands = (int)ceil(majority - nearly);
    /* As in pw.x, but for the room that a magnet is given. */
    if (f.smearing) f.bands = (int)fmax(round(1.2 * (majority + fabs(starting_moment) / 2)), round(majority) + 4);
    if (options->bands) f.bands = options->bands;

    /* With every band full there would be no Fermi level. */
    const int needed = f.smearing ? (int)floor(majority + nearly) + 1 : f.least_bands;
    (void)REQUIRE(ctx, f.bands >= needed, "too few bands: there are %d, but %.10g electrons need at least %d%s",
                  f.bands, f.electrons, needed, f.smearing ? " with smearing" : "");
    (void)REQUIRE(ctx, f.bands <= MOST_BANDS, "there are %d bands, but can be at most %d", f.bands, MOST_BANDS);
    return f;
}

/* Beyond this many widths, a state is full or empty to rounding. */
static double reach_of(ritz_smearing kind)
{
    return kind == RITZ_FERMI_DIRAC ? 42 : 7.5;
}

/* The share of a state that is filled, x widths above the Fermi level. */
static double share(ritz_smearing kind, double x)
{
    if (fabs(x) > reach_of(kind)) return x < 0;
    const double y = x + M_SQRT1_2;
    switch (kind) {
    case RITZ_FERMI_DIRAC: return 1 / (1 + exp(x));
    case RITZ_MARZARI_VANDERBILT: return erfc(y) / 2 + exp(-y * y) / sqrt(2 * M_PI);
    case RITZ_METHFESSEL_PAXTON: return erfc(x) / 2 - x * exp(-x * x) / (2 * sqrt(M_PI));
    default: return erfc(x) / 2;
    }
}

static double entropy(ritz_smearing kind, double x)
{
    if (fabs(x) > reach_of(kind)) return 0;
    const double y = x + M_SQRT1_2;
    switch (kind) {
    case RITZ_FERMI_DIRAC: return log1p(exp(-fabs(x))) + fabs(x) / (1 + exp(fabs(x)));
    case RITZ_MARZARI_VANDERBILT: return y * exp(-y * y) / sqrt(2 * M_PI);
    case RITZ_METHFESSEL_PAXTON: return (1 - 2 * x * x) * exp(-x * x) / (4 * sqrt(M_PI));
    default: return exp(-x * x) / (2 * sqrt(M_PI));
    }
}

/* The states that share a Fermi level: those of one spin, or of both. */
typedef struct reservoir {
    int64_t states;
    int kpoint_count, bands;
    const ritz_kpoint *kpoints;
    const double *eigenvalues;
    double capacity; /* of a state */
    double electrons;
    ritz_smearing smearing;
    double width;
} reservoir;

static double weight_of(const reservoir *r, int64_t state)
{
    return r->capacity * r->kpoints[state / r->bands % r->kpoint_count].weight;
}

/* The electrons below a level, less those that there are. Zero if that is lost in rounding. */
static double excess(const reservoir *r, double level)
{
    double count = 0;
    for (int64_t first = 0; first < r->states; first += r->bands) {
        double filled = 0;
        for (int n = 0; n < r->bands; n++) filled += share(r->smearing, (r->eigenvalues[first + n] - level) / r->width);
        count += weight_of(r, first) * filled;
    }
    return fabs(count - r->electrons) > 1e-13 * r->electrons ? count - r->electrons : 0;
}

/* Between a level that holds too few electrons and one that holds too many, whichever is higher. */
static double bisect(const reservoir *r, double too_few, double too_many)
{
    for (;;) {
        const double middle = (too_few + too_many) / 2, surplus = excess(r, middle);
        if (surplus == 0 || middle == too_few || middle == too_many || !isfinite(middle)) return middle;
        *(surplus < 0 ? &too_few : &too_many) = middle;
    }
}

static double only_root(const reservoir *r)
{
    double lowest = INFINITY, highest = -INFINITY;
    for (int64_t first = 0; first < r->states; first += r->bands) {
        lowest = fmin(lowest, r->eigenvalues[first]);
        highest = fmax(highest, r->eigenvalues[first + r->bands - 1]);
    }
    const double margin = reach_of(r->smearing) * r->width;
    return bisect(r, lowest - margin, highest + margin);
}

/* Where the count is not monotonic it has false roots at the edges of a gap. The true one is that next to the
 * Gaussian's, which may itself do. */
static double nearest_root(const reservoir *r)
{
    reservoir gaussian = *r;
    gaussian.smearing = RITZ_GAUSSIAN;
    const double start = only_root(&gaussian), surplus = excess(r, start);
    if (fabs(surplus) <= 1e-11 * r->electrons) return start;
    for (int step = 0; step < 200; step++)
        for (int side = -1; side <= 1; side += 2) {
            const double level = start + side * r->width / 16 * pow(1.25, step);
            if (excess(r, level) * surplus <= 0) return surplus < 0 ? bisect(r, start, level) : bisect(r, level, start);
        }
    return start;
}

/* Returns the level, and adds to -TS. */
static double fill_smeared(const reservoir *r, double *occupations, double *minus_ts)
{
    const bool monotonic = r->smearing == RITZ_FERMI_DIRAC || r->smearing == RITZ_GAUSSIAN;
    const double level = monotonic ? only_root(r) : nearest_root(r);
    for (int64_t i = 0; i < r->states; i++) {
        const double x = (r->eigenvalues[i] - level) / r->width;
        occupations[i] = r->capacity * share(r->smearing, x);
        *minus_ts -= r->width * weight_of(r, i) * entropy(r->smearing, x);
    }
    return level;
}

/* Returns the highest level that is filled. */
static double fill_lowest(const reservoir *r, double *occupations)
{
    const int64_t full = llrint(r->electrons / r->capacity);
    double level = -INFINITY;
    for (int64_t i = 0; i < r->states; i++) {
        occupations[i] = i % r->bands < full ? r->capacity : 0;
        if (occupations[i] > 0) level = fmax(level, r->eigenvalues[i]);
    }
    return level;
}

fermi_sea occupy(const filling *f, int kpoint_count, const ritz_kpoint *kpoints, const double *eigenvalues,
                 double *occupations)
{
    const int reservoirs = f->fixed_magnetization ? 2 : 1;
    const int64_t states = (int64_t)f->spins / reservoirs * kpoint_count * f->bands;
    fermi_sea sea = {{-INFINITY, -INFINITY}, 0};
    for (int s = 0; s < reservoirs; s++) {
        const reservoir r = {.states = states,
                             .kpoint_count = kpoint_count,
                             .bands = f->bands,
                             .kpoints = kpoints,
                             .eigenvalues = eigenvalues + s * states,
                             .capacity = 2.0 / f->spins,
                             .electrons = f->fixed_magnetization ? f->of_spin[s] : f->electrons,
                             .smearing = f->smearing,
                             .width = f->width};
        sea.level[s] = f->smearing && r.electrons > nearly ? fill_smeared(&r, occupations + s * states, &sea.entropy)
                                                           : fill_lowest(&r, occupations + s * states);
    }
    /* A spin without a reservoir of its own, or without electrons, takes the other's level. */
    for (int s = 0; s < 2; s++)
        if (isinf(sea.level[s])) sea.level[s] = sea.level[1 - s];
    return sea;
}

#include "planewave/scf/orbitals.h"

#include "linalg/columnwise.h"
#include "solvers/solver.h"

#include <stdlib.h>
#include <string.h>

/* Leaving out a band with this occupation changes the energy by that times the smearing's width. */
static const double NEGLIGIBLE_OCCUPATION = 1e-7;

enum { MOST_INNER_ITERATIONS = 40, MOST_SEARCH_ITERATIONS = 500 };

/* Bands above the highest wanted one speed it up, but cost as much as any other. */
static int spare_bands(int wanted)
{
    return 1 + wanted / 32;
}

/* A long solve gains more from them, above all where the edge of the block splits a cluster. */
int width_from_cold(int wanted)
{
    return wanted + 2 * spare_bands(wanted);
}

int64_t fewest_plane_waves(const ritz_kohn_sham *H)
{
    const ritz_kohn_sham_info info = ritz_kohn_sham_describe(H);
    int64_t fewest = info.rows;
    for (int k = 0; k < info.kpoint_count; k++) fewest = min64(fewest, info.plane_waves[k]);
    return fewest;
}

double attainable(const ritz_scf *scf, double goal)
{
    return fmax(goal, 8 * ritz_type_epsilon(ritz_kohn_sham_describe(scf->H).type) * (scf->options.cutoff + 10));
}

/* Levels */

static levels hold_levels(const ritz_scf *scf, int bands)
{
    const int64_t count = (int64_t)problem_count(scf) * bands;
    double *arrays = pool_keep(scf->ctx, pool_take(scf->ctx, HOST_MEMORY, 3 * count, sizeof *arrays));
    if (!arrays) return (levels){0};
    memset(arrays, 0, 3 * count * sizeof *arrays);
    return (levels){.bands = bands, .values = arrays, .occupations = arrays + count, .weights = arrays + 2 * count};
}

void let_go_of_levels(ritz_context *ctx, const levels *l)
{
    pool_give(ctx, l->values);
}

/* Copies the first count values of each problem, to its band first and on. */
static void copy_values(const ritz_scf *scf, const levels *from, int count, const levels *to, int first)
{
    for (int64_t p = 0; p < problem_count(scf); p++)
        memcpy(to->values + p * to->bands + first, from->values + p * from->bands, count * sizeof(double));
}

static void fill_levels(const ritz_scf *scf, levels *l)
{
    filling f = scf->filling;
    f.bands = l->bands;
    l->sea = occupy(&f, scf->kpoint_count, scf->kpoints, l->values, l->occupations);
    for (int64_t i = 0; i < (int64_t)problem_count(scf) * l->bands; i++)
        l->weights[i] = scf->kpoints[i / l->bands % scf->kpoint_count].weight * l->occupations[i];
}

/* The number of bands up to the last that is somewhere fuller than this. */
static int occupied_bands(const ritz_scf *scf, const levels *l, double least)
{
    int64_t count = max64(1, scf->filling.least_bands);
    for (int64_t i = 0; i < (int64_t)problem_count(scf) * l->bands; i++)
        if (fabs(l->occupations[i]) > least) count = max64(count, i % l->bands + 1);
    return (int)count;
}

double band_energy(const ritz_scf *scf, const levels *l)
{
    double sum = l->sea.entropy;
    for (int64_t i = 0; i < (int64_t)problem_count(scf) * l->bands; i++) sum += l->weights[i] * l->values[i];
    return sum;
}

/* Blocks, with a group of columns for each problem */

static ritz_block create_orbitals(const ritz_scf *scf, int bands)
{
    const ritz_kohn_sham_info info = ritz_kohn_sham_describe(scf->H);
    ritz_block x = {0};
    if (!failed(scf->ctx))
        succeeded(scf->ctx, ritz_block_create(scf->ctx, info.type, info.rows, (int64_t)problem_count(scf) * bands, &x));
    return x;
}

/* Some bands of each problem, as one long column for each. */
static ritz_block bands_of(const ritz_scf *scf, ritz_block x, int first, int count)
{
    const int64_t height = x.rows * (x.cols / problem_count(scf));
    return ritz_rows((ritz_block){x.data, height, problem_count(scf), height, x.type}, first * x.rows, count * x.rows);
}

static void copy_bands(const ritz_scf *scf, ritz_block from, int count, ritz_block to, int first)
{
    if (!failed(scf->ctx) && count) copy(scf->ctx, bands_of(scf, from, 0, count), bands_of(scf, to, first, count));
}

/* Keeps the first orbitals and their occupations. The rest are zero, which makes the solver start them at random. */
static void resize_orbitals(ritz_scf *scf, int kept, int bands)
{
    ritz_context *ctx = scf->ctx;
    const ritz_block x = create_orbitals(scf, bands);
    const levels l = hold_levels(scf, bands), old = scf->levels;
    copy_bands(scf, scf->orbitals, kept, x, 0);
    const bool done = l.values && !failed(ctx);
    for (int64_t p = 0; done && kept && p < problem_count(scf); p++)
        memcpy(l.occupations + p * bands, old.occupations + p * old.bands, kept * sizeof(double));
    ritz_block_destroy(ctx, done ? scf->orbitals : x);
    let_go_of_levels(ctx, done ? &old : &l);
    if (done) scf->orbitals = x, scf->levels = l;
}

/* Settling */

static int with_spares(const ritz_scf *scf, int wanted)
{
    return (int)min64(wanted + spare_bands(wanted), fewest_plane_waves(scf->H));
}

static void solve(ritz_scf *scf, int wanted)
{
    const ritz_lobpcg_options options = {.wanted = wanted,
                                         .atol = scf->goal,
                                         .max_iterations = MOST_INNER_ITERATIONS,
                                         .warm_start = scf->settled > 0,
                                         .seed = scf->options.seed + (uint64_t)scf->applications,
                                         .fixed_budget = true};
    ritz_report report;
    if (failed(scf->ctx) ||
        !succeeded(scf->ctx, ritz_kohn_sham_solve(scf->H, scf->orbitals, scf->levels.values, &options, &report)))
        return;
    scf->settled = wanted;
    scf->residual = report.residual;
    scf->applications += report.applications;
    fill_levels(scf, &scf->levels);
}

/* An orbital's error enters the density times its occupation, so one that is emptier than the goal need not meet it. */
static int bands_to_settle(const ritz_scf *scf)
{
    return occupied_bands(scf, &scf->levels, fmax(scf->goal, NEGLIGIBLE_OCCUPATION));
}

static bool is_enough(const ritz_scf *scf)
{
    const int bands = scf->levels.bands;
    return !scf->filling.smearing || occupied_bands(scf, &scf->levels, NEGLIGIBLE_OCCUPATION) < bands;
}

void settle_orbitals(ritz_scf *scf)
{
    if (!scf->settled) {
        const int least = (int)max64(1, scf->filling.least_bands);
        const int guess = (int)min64(scf->filling.smearing ? least + 2 + least / 8 : least, fewest_plane_waves(scf->H));
        resize_orbitals(scf, 0, with_spares(scf, guess));
        solve(scf, guess);
    } else {
        solve(scf, bands_to_settle(scf));
    }
    while (!failed(scf->ctx) && !(is_enough(scf) && bands_to_settle(scf) <= scf->settled)) {
        const int bands = scf->levels.bands, wanted = bands_to_settle(scf);
        if (!is_enough(scf) && REQUIRE(scf->ctx, bands < fewest_plane_waves(scf->H),
                                       "the smearing occupies all %d bands that the cutoff allows: narrow it, or raise "
                                       "the cutoff",
                                       bands))
            resize_orbitals(scf, bands, with_spares(scf, bands + 1 + bands / 8));
        solve(scf, wanted);
    }
}

void find_density(const ritz_scf *scf, double complex *density)
{
    const fields *f = &scf->fields;
    const pool_mark scope = pool_open_scope(scf->ctx);
    double *values = take_values(f, scf->spins);
    if (values && succeeded(scf->ctx, ritz_kohn_sham_density(scf->H, scf->orbitals, scf->levels.weights, values))) {
        phase(scf->ctx, "fields");
        for (int s = 0; s < scf->spins; s++)
            to_spectrum(f, values + s * f->points, scf->symmetry, density + s * f->waves);
    }
    pool_close_scope(scf->ctx, scope);
}

/* Confirming */

/* The lowest bands orthogonal to the settled ones, whose own errors set a floor to the residuals. Returns whether they
 * converged. */
static bool search(ritz_scf *scf, ritz_block x, const levels *found, int wanted, double goal)
{
    const ritz_lobpcg_options options = {.wanted = wanted,
                                         .atol = fmax(attainable(scf, goal), 2 * sqrt(scf->settled) * scf->residual),
                                         .max_iterations = MOST_SEARCH_ITERATIONS,
                                         .constraints = create_orbitals(scf, scf->settled),
                                         .seed = scf->options.seed + (uint64_t)scf->applications};
    copy_bands(scf, scf->orbitals, scf->settled, options.constraints, 0);
    ritz_report report = {0};
    if (!failed(scf->ctx)) ritz_kohn_sham_solve(scf->H, x, found->values, &options, &report);
    if (!ritz_status_has_answer(report.status)) succeeded(scf->ctx, report.status);
    scf->applications += report.applications;
    ritz_block_destroy(scf->ctx, options.constraints);
    return report.status == RITZ_OK;
}

static int ascending(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* The lowest of the settled and the found, together. */
static void report_levels(ritz_scf *scf, const levels *found, int bands)
{
    const levels all = hold_levels(scf, scf->settled + found->bands), lowest = hold_levels(scf, bands);
    if (found->values && all.values && lowest.values) {
        copy_values(scf, &scf->levels, scf->settled, &all, 0);
        copy_values(scf, found, found->bands, &all, scf->settled);
        for (int64_t p = 0; p < problem_count(scf); p++)
            qsort(all.values + p * all.bands, all.bands, sizeof(double), ascending);
        copy_values(scf, &all, bands, &lowest, 0);
        let_go_of_levels(scf->ctx, &scf->reported);
        scf->reported = lowest;
        fill_levels(scf, &scf->reported);
    } else {
        let_go_of_levels(scf->ctx, &lowest);
    }
    let_go_of_levels(scf->ctx, &all);
}

band_check confirm_bands(ritz_scf *scf)
{
    ritz_context *ctx = scf->ctx;
    const int settled = scf->settled;
    const int bands = (int)max64(scf->filling.bands, occupied_bands(scf, &scf->levels, NEGLIGIBLE_OCCUPATION));
    const int wanted = (int)max64(1, bands - settled),
              extra = (int)min64(width_from_cold(wanted), fewest_plane_waves(scf->H) - settled);
    const ritz_block x = extra ? create_orbitals(scf, extra) : (ritz_block){0};
    const levels found = hold_levels(scf, extra);
    const bool converged =
        !extra || search(scf, x, &found, wanted, bands > settled ? EIGENVALUE_GOAL : 10 * EIGENVALUE_GOAL);
    report_levels(scf, &found, bands);

    const double gain = failed(ctx) ? 0 : band_energy(scf, &scf->levels) - band_energy(scf, &scf->reported);
    const bool missed = gain > fmax(scf->options.tolerance, NEGLIGIBLE_OCCUPATION);
    if (missed) {
        resize_orbitals(scf, settled, settled + extra);
        copy_bands(scf, x, extra, scf->orbitals, settled);
    }
    ritz_block_destroy(ctx, x);
    let_go_of_levels(ctx, &found);
    return missed ? BAND_MISSED : converged ? BANDS_CONFIRMED : BANDS_UNCONVERGED;
}

/* ritz_scf_run: the loop of self-consistency. */
#include "planewave/scf/mixing.h"
#include "planewave/scf/orbitals.h"
#include "planewave/scf/results.h"
#include "solvers/solver.h"

#include <string.h>

/* Errors in the energy are measured here against N r^2, for N electrons in orbitals with residuals r. The eigensolver's
 * own is usually under a hundredth of that, and more across a small gap. Each share is that of an r in the root of the
 * last error over N. */
static const double AIMED_SHARE = 0.08; /* for the next solve, whose error should be smaller */
static const double TRUSTED_SHARE = 3;  /* beyond which the error may be only the eigensolver's, or hidden by it */
static const double FIRST_SHARE = 0.3;  /* the same in a first step, whose density may be right already */

/* The eigensolver's error as the mixer assumes it, in N r^2. */
static const double NOISE = 0.03;

/* The mixer's model has this share of Thomas and Fermi's q^2. It errs towards too little screening, since a cell may
 * be partly empty. */
static const double SCREENING_SHARE = 0.5;
static const double INSULATOR_CONSTANT = 5;

enum { MOST_SOLVES = 5 };

static double residual_for(const ritz_scf *scf, double share, double error)
{
    return attainable(scf, share * sqrt(fmax(error, scf->options.tolerance) / scf->filling.electrons));
}

static bool meets_tolerance(const ritz_scf *scf, double error)
{
    return error <= scf->options.tolerance && scf->residual <= residual_for(scf, TRUSTED_SHARE, error);
}

static dielectric dielectric_of(const ritz_scf *scf)
{
    const double fermi_wave = cbrt(3 * M_PI * M_PI * scf->filling.electrons / scf->fields.cell.volume);
    return (dielectric){SCREENING_SHARE * 4 * fermi_wave / M_PI, scf->filling.smearing ? 0 : 1 / INSULATOR_CONSTANT};
}

/* Its spectra lie in the current scope. */
static scf_step take_step(ritz_scf *scf, const mixer *m)
{
    ritz_context *ctx = scf->ctx;
    const fields *f = &scf->fields;
    phase(ctx, "fields");
    scf_step step = {.input = screening_of(scf, scf->density),
                     .output = take_spectra(f, scf->spins),
                     .residual = take_spectra(f, scf->spins)};
    double *potential = take_values(f, scf->spins);
    write_potential(scf, &step.input, potential);
    if (!failed(ctx)) succeeded(ctx, ritz_kohn_sham_set_potential(scf->H, potential));

    for (int solves = 0; solves < MOST_SOLVES; solves++) {
        settle_orbitals(scf);
        find_density(scf, step.output);
        if (failed(ctx)) break;
#pragma omp parallel for num_threads(threads_for(f))
        for (int64_t w = 0; w < scf->spins * f->waves; w++) step.residual[w] = step.output[w] - scf->density[w];
        step.error = estimate_error(m, step.residual);
        if (!isfinite(step.error)) fail(ctx, RITZ_NOT_FINITE, "the density became NaN or Inf");
        scf->goal = fmin(scf->goal, residual_for(scf, AIMED_SHARE, step.error));
        if (scf->residual <= residual_for(scf, m->steps ? TRUSTED_SHARE : FIRST_SHARE, step.error)) break;
    }
    return step;
}

static bool is_cancelled(const ritz_scf *scf, const scf_step *step, int iteration)
{
    if (!scf->options.monitor) return false;
    const double energy = estimate_energy(scf, step);
    const ritz_progress progress = {.iteration = iteration, .count = 1, .residuals = &step->error, .values = &energy};
    return scf->options.monitor(scf->options.monitor_user, &progress) != 0;
}

/* Makes this the step that is described, unless the call fails. */
static band_check publish(ritz_scf *scf, const scf_step *step, int iteration)
{
    ritz_scf_info info = scf->info;
    double *forces = pool_take(scf->ctx, HOST_MEMORY, scf->crystal->atom_count, sizeof(double[3]));
    measure_step(scf, step, &info, forces);
    const band_check bands = failed(scf->ctx) ? BANDS_UNCONVERGED : confirm_bands(scf);
    if (failed(scf->ctx)) return bands;
    memcpy(scf->forces, forces, scf->crystal->atom_count * sizeof(double[3]));
    info.iterations = iteration;
    info.error = step->error;
    info.converged = bands == BANDS_CONFIRMED && meets_tolerance(scf, step->error);
    scf->info = info;
    return bands;
}

static void stop_short(const ritz_scf *scf, ritz_status ending, band_check bands)
{
    fail(scf->ctx, ending, "%s after %d steps, with an estimated error of %.3g against a tolerance of %.3g%s",
         ending == RITZ_CANCELLED ? "was cancelled" : "did not converge", scf->info.iterations, scf->info.error,
         scf->options.tolerance,
         bands == BAND_MISSED         ? ", and a band that had been missed"
         : bands == BANDS_UNCONVERGED ? ", and empty bands that did not converge"
                                      : "");
}

/* Returns true if the run is to go on. */
static bool iterate(ritz_scf *scf, mixer *m, int iteration, bool is_last)
{
    ritz_context *ctx = scf->ctx;
    const scf_step step = take_step(scf, m);
    if (failed(ctx)) return false;
    const bool cancelled = is_cancelled(scf, &step, iteration), met = meets_tolerance(scf, step.error);
    const band_check bands = met || cancelled || is_last ? publish(scf, &step, iteration) : BANDS_CONFIRMED;
    if (failed(ctx)) return false;

    /* A residual that lacks a band would lead away from the ground state, and so would those before it. */
    phase(ctx, "fields");
    if (bands == BAND_MISSED)
        m->steps = 0;
    else
        mix(m, scf->density, step.residual, NOISE * scf->filling.electrons * scf->residual * scf->residual);

    if (met && bands == BANDS_CONFIRMED) return false;
    if (cancelled || is_last)
        stop_short(scf, cancelled ? RITZ_CANCELLED : RITZ_ITERATION_LIMIT, bands);
    else if (bands == BANDS_UNCONVERGED)
        stop_short(scf, RITZ_STAGNATED, bands);
    return !failed(ctx);
}

ritz_status ritz_scf_run(ritz_scf *scf, ritz_report *report)
{
    if (!scf) return end_solve(NULL, (ritz_report){0}, report);
    ritz_context *ctx = scf->ctx;
    begin_call(ctx, "scf");
    const ritz_scf_options *o = &scf->options;
    const int64_t applications_before = scf->applications, iterations_before = scf->info.iterations;
    mixer m = take_mixer(&scf->fields, scf->spins, o->history, o->mixing, dielectric_of(scf));

    int steps = 0;
    for (bool goes_on = !failed(ctx); goes_on;) {
        const pool_mark scope = pool_open_scope(ctx);
        steps++;
        goes_on = iterate(scf, &m, (int)(iterations_before + steps), steps == o->max_iterations);
        pool_close_scope(ctx, scope);
    }
    const ritz_report outcome = {.iterations = steps,
                                 .applications = scf->applications - applications_before,
                                 .converged = scf->info.converged,
                                 .residual = scf->info.error};
    return end_solve(ctx, outcome, report);
}

/* ritz_scf_bands: eigenvalues at any points, as many points at once as memory allows. */
#include "linalg/block.h"
#include "planewave/scf/orbitals.h"
#include "solvers/solver.h"

#include <string.h>

/* More points at once only make the quick wait for the slow, and spill a CPU's cache. */
enum { MOST_POINTS_ON_GPU = 256, MOST_POINTS_A_THREAD = 4 };

typedef struct request {
    ritz_scf *scf;
    int count, bands;
    const ritz_kpoint *kpoints;
    const double *potential;
    double *values;
} request;

static void solve_points(const request *r, ritz_kohn_sham *H, int first, ritz_report *report)
{
    const ritz_scf *scf = r->scf;
    ritz_context *ctx = scf->ctx;
    const ritz_kohn_sham_info info = ritz_kohn_sham_describe(H);
    const int64_t fewest = fewest_plane_waves(H), problems = info.spins * info.kpoint_count;
    if (!REQUIRE(ctx, r->bands <= fewest, "there are %d bands, but a k-point has only %" PRId64 " plane waves",
                 r->bands, fewest))
        return;
    const int64_t width = min64(width_from_cold(r->bands), fewest);
    const ritz_block x = take_block(ctx, info.type, info.rows, problems * width);
    double *values = pool_take(ctx, HOST_MEMORY, problems * width, sizeof *values);
    if (failed(ctx) || !succeeded(ctx, ritz_kohn_sham_set_potential(H, r->potential))) return;

    const ritz_lobpcg_options options = {
        .wanted = r->bands, .atol = attainable(scf, EIGENVALUE_GOAL / 2), .seed = scf->options.seed};
    succeeded(ctx, ritz_kohn_sham_solve(H, x, values, &options, report));
    for (int64_t p = 0; p < problems && ritz_status_has_answer(ctx->status); p++) {
        const int64_t place = p / info.kpoint_count * r->count + first + p % info.kpoint_count;
        memcpy(r->values + place * r->bands, values + p * width, r->bands * sizeof *values);
    }
}

/* A call of its own, so that the one around it outlives a lack of memory. */
static ritz_status solve_batch(const request *r, int first, int count, ritz_report *report)
{
    ritz_context *ctx = r->scf->ctx;
    begin_call(ctx, NULL);
    const ritz_kohn_sham_options options = hamiltonian_options(r->scf, count, r->kpoints + first);
    ritz_kohn_sham *H = NULL;
    if (succeeded(ctx, ritz_kohn_sham_create(ctx, r->scf->crystal, &options, &H))) solve_points(r, H, first, report);
    ritz_kohn_sham_destroy(H);
    return end_call(ctx);
}

static ritz_report solve_in_batches(const request *r)
{
    ritz_context *ctx = r->scf->ctx;
    ritz_report all = {0};
    int most = ctx->device.is_gpu ? MOST_POINTS_ON_GPU : MOST_POINTS_A_THREAD * ctx->device.threads;
    for (int first = 0; first < r->count;) {
        const int count = (int)min64(most, r->count - first);
        ritz_report own = {0};
        const ritz_status status = solve_batch(r, first, count, &own);
        if (status == RITZ_OUT_OF_MEMORY && count > 1) {
            most = count / 2;
            continue;
        }
        if (!ritz_status_has_answer(status)) {
            succeeded(ctx, status);
            return all;
        }
        if (status != RITZ_OK) all.status = status;
        all.iterations = max64(all.iterations, own.iterations);
        all.applications += own.applications;
        all.converged += own.converged;
        all.residual = fmax(all.residual, own.residual);
        all.batches++;
        first += count;
    }
    if (all.status != RITZ_OK)
        fail(ctx, all.status, "only %" PRId64 " eigenvalues converged, with residuals up to %.3g", all.converged,
             all.residual);
    return all;
}

ritz_status ritz_scf_bands(ritz_scf *scf, int kpoint_count, const ritz_kpoint *kpoints, int bands, double *values,
                           ritz_report *report)
{
    if (!scf) return end_solve(NULL, (ritz_report){0}, report);
    ritz_context *ctx = scf->ctx;
    begin_call(ctx, "scf_bands");
    const bool fit = REQUIRE(ctx, kpoint_count > 0 && kpoints, "there are no k-points") &&
                     REQUIRE(ctx, bands > 0, "bands is %d, but must be positive", bands) &&
                     REQUIRE(ctx, values, "there is no room for the values");
    double *potential = fit ? take_values(&scf->fields, scf->spins) : NULL;
    ritz_report outcome = {0};
    if (potential && succeeded(ctx, ritz_scf_get_potential(scf, potential)))
        outcome = solve_in_batches(&(request){scf, kpoint_count, bands, kpoints, potential, values});
    return end_solve(ctx, outcome, report);
}

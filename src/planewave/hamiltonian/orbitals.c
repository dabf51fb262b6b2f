/* Finding the lowest orbitals, and their energies. */
#include "planewave/hamiltonian/hamiltonian.h"

#include "linalg/columnwise.h"
#include "planewave/expectations.h"
#include "planewave/hamiltonian/kernels/kinetic.h"
#include "solvers/solver.h"

#include <math.h>

static kinetic_args kinetic_args_for(const ritz_kohn_sham *H, ritz_block in, ritz_block out)
{
    return (kinetic_args){.kinetic = view_of(H->kinetic),
                          .kpoints = H->info.kpoint_count,
                          .width = in.cols / all_problems(H).count,
                          .in = view_of(in),
                          .out = view_of(out)};
}

static extent over_orbitals(ritz_block x)
{
    return over_batch(in_groups(x, 1));
}

/* A kinetic energy that is low for these bands, but not zero: a quarter of the highest, if they were free. */
static double low_energy(const ritz_kohn_sham *H, int64_t bands)
{
    return pow(6 * M_PI * M_PI * (double)bands / H->cell.volume, 2.0 / 3) / 8;
}

typedef struct preconditioner {
    const ritz_kohn_sham *H;
    double *means;
    double least;
} preconditioner;

static int precondition(void *user, ritz_block x, const double *values, ritz_block r, ritz_block out,
                        const ritz_apply_info *info)
{
    (void)values;
    const preconditioner *M = user;
    kinetic_args args = kinetic_args_for(M->H, x, out);
    args.finished = info->finished;
    args.means = M->means;
    args.least = M->least;
    RUN(M->H->ctx, kinetic_mean, over_orbitals(x), &args);
    args.in = view_of(r);
    RUN(M->H->ctx, kinetic_precondition, over_orbitals(r), &args);
    return 0;
}

/* Random, but mostly within the plane waves that free electrons would fill. */
static void start_cold(const ritz_kohn_sham *H, ritz_block orbitals, uint64_t seed, double energy)
{
    kinetic_args args = kinetic_args_for(H, orbitals, orbitals);
    args.least = energy;
    phase(H->ctx, "vector updates");
    randomize(H->ctx, seed, UINT32_MAX, orbitals);
    RUN(H->ctx, kinetic_damp, over_orbitals(orbitals), &args);
}

static void solve(const ritz_kohn_sham *H, ritz_block orbitals, double *values, ritz_lobpcg_options o,
                  ritz_report *report)
{
    ritz_context *ctx = H->ctx;
    const int64_t count = all_problems(H).count, bands = orbitals.cols / count;
    ritz_lobpcg_problem *problems = pool_take(ctx, HOST_MEMORY, count, sizeof *problems);
    for (int64_t p = 0; p < count && !failed(ctx); p++) {
        const int64_t k = p % H->info.kpoint_count, rows = H->info.plane_waves[k];
        problems[p] = (ritz_lobpcg_problem){.rows = rows};
        (void)REQUIRE(ctx, bands <= rows,
                      "%" PRId64 " bands are more than the %" PRId64 " plane waves at k-point %" PRId64
                      "; raise the cutoff",
                      bands, rows, k);
    }
    /* LOBPCG may add a column for its search. */
    preconditioner M = {H, pool_take(ctx, DEVICE_MEMORY, count * (bands + 1), sizeof *M.means),
                        low_energy(H, bands + o.constraints.cols / count)};
    const bool lowest = o.which != RITZ_LARGEST;
    if (lowest && !o.preconditioner && !o.precondition) o.precondition = precondition, o.precondition_user = &M;
    if (lowest && !o.warm_start) {
        start_cold(H, orbitals, o.seed, M.least);
        o.warm_start = o.trust_start = true;
    }
    if (!failed(ctx)) succeeded(ctx, ritz_lobpcg_batch(H->whole, count, problems, orbitals, values, NULL, &o, report));
}

ritz_status ritz_kohn_sham_solve(ritz_kohn_sham *H, ritz_block orbitals, double *values,
                                 const ritz_lobpcg_options *options, ritz_report *report)
{
    ritz_report outcome = {0};
    if (!H) return end_solve(NULL, outcome, report);
    begin_call(H->ctx, "kohn_sham_solve");
    if (check_orbitals(H, &orbitals) && REQUIRE(H->ctx, values, "there is no room for the values"))
        solve(H, orbitals, values, options ? *options : (ritz_lobpcg_options){0}, &outcome);
    return end_solve(H->ctx, outcome, report);
}

orbital_energies weigh_orbitals(ritz_kohn_sham *H, ritz_block orbitals, const double *weights, double *forces)
{
    ritz_context *ctx = H->ctx;
    orbital_energies energies = {0};
    if (failed(ctx) || !check_orbitals(H, &orbitals)) return energies;
    const pool_mark scope = pool_open_scope(ctx);
    const size_t bytes = (size_t)orbitals.cols * sizeof(double);
    double *means = pool_take(ctx, HOST_MEMORY, 1, bytes);
    kinetic_args args = kinetic_args_for(H, orbitals, orbitals);
    args.means = pool_take(ctx, DEVICE_MEMORY, 1, bytes);
    RUN(ctx, kinetic_mean, over_orbitals(orbitals), &args);
    download_runs(ctx, means, bytes, args.means, bytes, bytes, 1);
    for (int64_t j = 0; j < orbitals.cols && !failed(ctx); j++) energies.kinetic += weights[j] * means[j];
    energies.nonlocal = weigh_nonlocal(H, orbitals, weights, forces);
    pool_close_scope(ctx, scope);
    return energies;
}

/* The non-local part of the pseudopotentials, in the form of Kleinman and Bylander (1982). */
#include "planewave/hamiltonian/hamiltonian.h"

#include "planewave/form_factors.h"
#include "planewave/hamiltonian/kernels/projectors.h"

#include <lapacke.h>

/* A species' channels, mixed so that their coupling is diagonal. The tables are on the device. */
typedef struct uncoupled {
    int count, projectors;
    int l[MOST_CHANNELS];
    double strengths[MOST_CHANNELS];
    radial_table radial[MOST_CHANNELS];
} uncoupled;

static radial_table mixture(ritz_context *ctx, const form_factors *f, const int *channels, const double *parts, int n)
{
    radial_table table = f->projectors[channels[0]];
    double *values = pool_take(ctx, HOST_MEMORY, table.count, sizeof *values);
    for (int64_t i = 0; values && i < table.count; i++) {
        values[i] = 0;
        for (int c = 0; c < n; c++) values[i] += parts[c] * f->projectors[channels[c]].values[i];
    }
    table.values = device_copy(ctx, values, table.count, sizeof *values);
    return table;
}

static uncoupled uncouple(ritz_context *ctx, const form_factors *f)
{
    uncoupled u = {0};
    for (int l = 0; l <= HIGHEST_L && !failed(ctx); l++) {
        int channels[MOST_CHANNELS], n = 0;
        double h[MOST_CHANNELS][MOST_CHANNELS], strengths[MOST_CHANNELS];
        for (int c = 0; c < f->channels; c++)
            if (f->l[c] == l) channels[n++] = c;
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) h[i][j] = f->coupling[channels[i]][channels[j]];
        if (n && LAPACKE_dsyev(LAPACK_COL_MAJOR, 'V', 'L', n, *h, MOST_CHANNELS, strengths))
            fail(ctx, RITZ_LAPACK_FAILED, "the coupling of the projectors with l = %d has no eigenvectors", l);
        for (int i = 0; i < n && !failed(ctx); i++) {
            if (strengths[i] == 0) continue;
            u.l[u.count] = l;
            u.strengths[u.count] = strengths[i];
            u.radial[u.count++] = mixture(ctx, f, channels, h[i], n);
            u.projectors += 2 * l + 1;
        }
    }
    return u;
}

static extent one_at_a_time(ritz_type type, int64_t rows, int64_t columns)
{
    return (extent){.format = ritz_type_name(type), .rows = rows, .columns = columns, .one_lane = true};
}

static void fill_projectors(ritz_kohn_sham *H, const shell *shells, int64_t shell_count)
{
    const int64_t kpoints = H->info.kpoint_count;
    H->projectors = take_own_block(H, H->info.type, H->info.rows, kpoints * H->projector_count);
    const projector_args args = {.shells = device_copy(H->ctx, shells, shell_count, sizeof *shells),
                                 .spheres = H->plan.spheres,
                                 .momenta = view_of(H->momenta),
                                 .projectors = view_of(H->projectors),
                                 .shell_count = shell_count,
                                 .projector_count = H->projector_count,
                                 .factor = 1 / sqrt(4 * M_PI * H->cell.volume)};
    extent entries = one_at_a_time(H->info.type, H->info.rows, kpoints * shell_count);
    entries.depth = 50;
    RUN(H->ctx, projector_fill, entries, &args);
}

void build_projectors(ritz_kohn_sham *H, const ritz_crystal *crystal)
{
    ritz_context *ctx = H->ctx;
    uncoupled *species = pool_take(ctx, HOST_MEMORY, crystal->species_count, sizeof *species);
    for (int s = 0; s < crystal->species_count && !failed(ctx); s++) {
        const form_factors f = tabulate(ctx, crystal->species[s], sqrt(2 * H->cutoff), 0);
        species[s] = uncouple(ctx, &f);
    }
    for (int a = 0; a < crystal->atom_count && !failed(ctx); a++)
        H->projector_count += species[crystal->atoms[a].species].projectors;
    if (!H->projector_count) return;

    shell *shells = pool_take(ctx, HOST_MEMORY, H->projector_count, sizeof *shells);
    double *strengths = own(H->whole, pool_take(ctx, HOST_MEMORY, H->projector_count, sizeof *strengths));
    int *atoms = own(H->whole, pool_take(ctx, HOST_MEMORY, H->projector_count, sizeof *atoms));
    if (failed(ctx)) return;
    int64_t shell_count = 0, p = 0;
    for (int a = 0; a < crystal->atom_count; a++) {
        const uncoupled *u = &species[crystal->atoms[a].species];
        const double *x = crystal->atoms[a].position, near[] = {fmod(x[0], 1), fmod(x[1], 1), fmod(x[2], 1)};
        for (int c = 0; c < u->count; c++) {
            shells[shell_count] = (shell){.radial = u->radial[c], .l = u->l[c], .first = p};
            combine_rows(H->cell.a, near, shells[shell_count++].position);
            for (int m = 0; m <= 2 * u->l[c]; m++, p++) strengths[p] = u->strengths[c], atoms[p] = a;
        }
    }
    H->host_strengths = strengths;
    H->atoms = atoms;
    H->strengths = own(H->whole, device_copy(ctx, strengths, p, sizeof *strengths));
    fill_projectors(H, shells, shell_count);
}

/* The problems of one spin make a batch of products. */
typedef struct spin_batch {
    batch projectors, x, overlaps;
} spin_batch;

static int64_t spins_in(const ritz_kohn_sham *H, problem_range problems)
{
    return ceil_div(problems.count, H->info.kpoint_count);
}

static spin_batch batch_of(const ritz_kohn_sham *H, problem_range problems, int64_t i, ritz_block x,
                           ritz_block overlaps)
{
    const int64_t spins = spins_in(H, problems), kpoints = problems.count / spins, cols = x.cols / spins;
    const int64_t first = problems.first % H->info.kpoint_count * H->projector_count;
    const ritz_block projectors =
        ritz_rows(ritz_columns(H->projectors, first, kpoints * H->projector_count), 0, x.rows);
    return (spin_batch){in_groups(projectors, kpoints), in_groups(ritz_columns(x, i * cols, cols), kpoints),
                        in_groups(ritz_columns(overlaps, i * cols, cols), kpoints)};
}

/* beta' x, in the current scope */
static ritz_block overlaps_with(const ritz_kohn_sham *H, problem_range problems, ritz_block x)
{
    const ritz_block overlaps = take_block(H->ctx, x.type, H->projector_count, x.cols);
    for (int64_t i = 0; i < spins_in(H, problems) && !failed(H->ctx); i++) {
        const spin_batch b = batch_of(H, problems, i, x, overlaps);
        batch_inner_products(H->ctx, b.projectors, b.x, b.overlaps);
    }
    return overlaps;
}

void add_nonlocal(const ritz_kohn_sham *H, problem_range problems, ritz_block in, ritz_block out)
{
    if (!H->projector_count) return;
    const ritz_block overlaps = overlaps_with(H, problems, in);
    RUN(H->ctx, projector_strengthen, one_at_a_time(in.type, overlaps.rows, overlaps.cols),
        &(strength_args){view_of(overlaps), H->strengths});
    for (int64_t i = 0; i < spins_in(H, problems) && !failed(H->ctx); i++) {
        const spin_batch b = batch_of(H, problems, i, out, overlaps);
        batch_multiply(H->ctx, 1, b.projectors, b.overlaps, 1, b.x);
    }
}

size_t nonlocal_memory(const ritz_kohn_sham *H, int64_t cols)
{
    return block_memory(H->ctx, H->info.type, H->projector_count, cols);
}

/* Moving an atom changes beta' x by beta' grad x, so its force is -2 strength Re(conj(beta' x) beta' grad x). */
double weigh_nonlocal(const ritz_kohn_sham *H, ritz_block orbitals, const double *weights, double *forces)
{
    ritz_context *ctx = H->ctx;
    const int64_t n = H->projector_count, directions = forces ? 3 : 0;
    if (!n) return 0;
    const problem_range problems = all_problems(H);
    const ritz_block overlaps = overlaps_with(H, problems, orbitals);
    const ritz_block gradient = take_block(ctx, orbitals.type, orbitals.rows, forces ? orbitals.cols : 0);
    const ritz_block totals = take_block(ctx, RITZ_F64, n, 1 + directions);
    double *sums = pool_take(ctx, HOST_MEMORY, n * totals.cols, sizeof *sums);
    const extent by_projector = one_at_a_time(orbitals.type, orbitals.cols, n);
    weigh_args args = {view_of(overlaps), view_of(overlaps), device_copy(ctx, weights, orbitals.cols, sizeof *weights),
                       totals.data};
    RUN(ctx, projector_weigh, by_projector, &args);
    for (int64_t d = 0; d < directions && !failed(ctx); d++) {
        RUN(ctx, orbital_gradient, one_at_a_time(orbitals.type, orbitals.rows, orbitals.cols),
            &(gradient_args){view_of(H->momenta), view_of(orbitals), view_of(gradient), H->info.kpoint_count,
                             orbitals.cols / problems.count, d});
        args.b = view_of(overlaps_with(H, problems, gradient));
        args.totals = column_of(totals, 1 + d).data;
        RUN(ctx, projector_weigh, by_projector, &args);
    }
    download_block(ctx, totals, (ritz_block){sums, n, totals.cols, n, RITZ_F64});

    double energy = 0;
    for (int64_t p = 0; p < n && !failed(ctx); p++) {
        energy += H->host_strengths[p] * sums[p];
        for (int64_t d = 0; d < directions; d++)
            forces[3 * (int64_t)H->atoms[p] + d] -= 2 * H->host_strengths[p] * sums[(1 + d) * n + p];
    }
    return energy;
}

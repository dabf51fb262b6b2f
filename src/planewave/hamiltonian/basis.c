/* The plane waves of each k-point, stick by stick, and where the transforms find them. */
#include "planewave/hamiltonian/hamiltonian.h"

#include "linalg/convert.h"

#include <math.h>
#include <string.h>

/* The cheapest first. Lengths end as products of few large ones. */
static int next_radix(int n)
{
    static const int quick[] = {9, 8, 6, 5, 4, 3, 2};
    for (size_t i = 0; i < sizeof quick / sizeof *quick; i++)
        if (n % quick[i] == 0 && (n != 2 * quick[i] || n < 12)) return quick[i];
    int prime = 7;
    while (n % prime) prime++;
    return prime;
}

static fourier_axis plan_axis(const ritz_kohn_sham *H, int n)
{
    ritz_context *ctx = H->ctx;
    fourier_axis axis = {.n = n};
    if (!REQUIRE(ctx, n <= LONGEST_AXIS, "the grid has %d points along an axis, and can have %d", n, LONGEST_AXIS))
        return axis;
    for (int rest = n; rest > 1;) {
        const int radix = next_radix(rest);
        if (!REQUIRE(ctx, radix <= LARGEST_RADIX,
                     "the grid size %d has the prime factor %d, and can have none above %d", n, radix, LARGEST_RADIX))
            return axis;
        axis.radices |= (uint64_t)radix << 8 * axis.stages++;
        rest /= radix;
    }

    ritz_complex *roots = pool_take(ctx, HOST_MEMORY, n, sizeof *roots);
    for (int j = 0; roots && j < n; j++) roots[j] = (ritz_complex){cos(2 * M_PI * j / n), sin(2 * M_PI * j / n)};
    const ritz_block rounded = take_own_block(H, ritz_type_complex(H->info.type), n, 1);
    convert(ctx, (ritz_block){device_copy(ctx, roots, n, sizeof *roots), n, 1, n, RITZ_C128}, rounded);
    axis.roots = rounded.data;
    return axis;
}

/* Where a frequency lies in a line: its digits in the stages' radices, reversed. */
static int32_t place_of(const fourier_axis *axis, int frequency)
{
    int part = (int)axis->n, rest = (frequency % part + part) % part, place = 0;
    for (int64_t s = axis->stages - 1; s >= 0; s--) {
        const int radix = RADIX_OF(axis, s);
        part /= radix;
        place += rest % radix * part;
        rest /= radix;
    }
    return place;
}

/* A sphere in the making. Without tables it is only counted. */
typedef struct census {
    const ritz_kohn_sham *H;
    int64_t waves, rows, sticks, sheets;
    int32_t *first_waves, *spots, *mirrors, *stick_spots, *sheet_spots;
    double *momenta, *kinetic;
} census;

static void add_sheet(census *c, int m1)
{
    if (c->sheet_spots) c->sheet_spots[c->sheets] = place_of(&c->H->plan.axes[0], m1);
    c->sheets++;
}

static int32_t spot_in_slab(const fourier_plan *plan, int m1, int m2)
{
    return place_of(&plan->axes[0], m1) * (int32_t)plan->sheet_pitch + place_of(&plan->axes[1], m2);
}

/* The stick through zero is its own mirror image, so the one after it stands for none. */
static void add_stick(census *c, int m1, int m2)
{
    const fourier_plan *plan = &c->H->plan;
    if (c->stick_spots) {
        if (c->sticks % plan->bundle == 0) c->first_waves[c->sticks / plan->bundle] = (int32_t)c->waves;
        c->stick_spots[c->sticks] = spot_in_slab(plan, m1, m2);
        if (plan->paired)
            c->stick_spots[c->sticks + 1] =
                c->sticks ? spot_in_slab(plan, -m1, -m2) : (int32_t)(plan->axes[0].n * plan->sheet_pitch);
    }
    c->sticks += 1 + plan->paired;
}

static int32_t spot_in_bundle(const ritz_kohn_sham *H, int64_t stick, int m3)
{
    const int64_t line = stick % H->plan.bundle / H->lanes;
    return (int32_t)((line * H->plan.stick_pitch + place_of(&H->plan.axes[2], m3)) * 2 * H->lanes + stick % H->lanes);
}

static void add_wave(census *c, int m3, const double q[3], double kinetic)
{
    const ritz_kohn_sham *H = c->H;
    const int64_t stick = c->sticks - 1 - H->plan.paired, rows = H->plan.paired && c->waves ? 2 : 1;
    if (c->spots) {
        c->spots[c->waves] = spot_in_bundle(H, stick, m3);
        if (H->plan.paired) c->mirrors[c->waves] = spot_in_bundle(H, stick ? stick + 1 : 0, -m3);
        for (int64_t row = c->rows; row < c->rows + rows; row++) {
            c->kinetic[row] = kinetic;
            for (int d = 0; d < 3; d++) c->momenta[d * H->info.rows + row] = q[d];
        }
    }
    c->waves++;
    c->rows += rows;
}

/* Of real orbitals, only the G whose first nonzero index is positive. A k-point moves to the nearest copy to zero. */
static void walk_sphere(census *c, const ritz_kpoint *point)
{
    const ritz_kohn_sham *H = c->H;
    const bool half = H->plan.paired;
    double k[3];
    int low[3], high[3];
    for (int d = 0; d < 3; d++) {
        const double *a = H->cell.a[d], reach = sqrt(2 * H->cutoff) * hypot(hypot(a[0], a[1]), a[2]) / (2 * M_PI);
        k[d] = remainder(point->k[d], 1);
        low[d] = (int)floor(-reach - k[d]), high[d] = (int)ceil(reach - k[d]);
    }
    for (int m1 = half ? 0 : low[0]; m1 <= high[0]; m1++) {
        const int64_t sticks_before = c->sticks;
        for (int m2 = half && !m1 ? 0 : low[1]; m2 <= high[1]; m2++) {
            const int64_t waves_before = c->waves;
            for (int m3 = half && !m1 && !m2 ? 0 : low[2]; m3 <= high[2]; m3++) {
                double q[3];
                combine_rows(H->cell.b, (double[]){k[0] + m1, k[1] + m2, k[2] + m3}, q);
                const double kinetic = (q[0] * q[0] + q[1] * q[1] + q[2] * q[2]) / 2;
                if (kinetic > H->cutoff) continue;
                if (c->waves == waves_before) add_stick(c, m1, m2);
                add_wave(c, m3, q, kinetic);
            }
        }
        if (c->sticks > sticks_before) add_sheet(c, m1);
        if (c->sticks > sticks_before && half && m1) add_sheet(c, -m1);
    }
    if (c->first_waves) c->first_waves[ceil_div(c->sticks, H->plan.bundle)] = (int32_t)c->waves;
}

static void count_plane_waves(ritz_kohn_sham *H, const ritz_kpoint *kpoints)
{
    int64_t *counts = own(H->whole, pool_take(H->ctx, HOST_MEMORY, H->info.kpoint_count, sizeof *counts));
    H->info.plane_waves = counts;
    for (int k = 0; k < H->info.kpoint_count && !failed(H->ctx); k++) {
        census c = {.H = H};
        walk_sphere(&c, &kpoints[k]);
        (void)REQUIRE(H->ctx, c.rows > 0, "k-point %d has no plane wave under the cutoff of %g", k, H->cutoff);
        if (pool_cost(H->ctx, DEVICE_MEMORY, c.rows * H->info.kpoint_count, sizeof(double[3])) > pool_room(H->ctx))
            fail(H->ctx, RITZ_OUT_OF_MEMORY, "the memory cannot even list %" PRId64 " plane waves at %d k-points",
                 c.rows, H->info.kpoint_count);
        counts[k] = c.rows;
        H->info.rows = max64(H->info.rows, c.rows);
        H->plan.most_sticks = max64(H->plan.most_sticks, ceil_div(c.sticks, H->plan.bundle) * H->plan.bundle);
    }
}

static void list_plane_waves(ritz_kohn_sham *H, const ritz_kpoint *kpoints)
{
    ritz_context *ctx = H->ctx;
    const int64_t count = H->info.kpoint_count, rows = H->info.rows, sticks = H->plan.most_sticks;
    /* A k-point's tables follow each other. Spots and mirrors take half the rows each, or spots take all. */
    const int64_t spots = sticks / H->plan.bundle + 1, mirrors = spots + (rows + 1) / 2;
    const int64_t stick_spots = spots + rows + 1, sheet_spots = stick_spots + sticks;
    const int64_t length = sheet_spots + H->info.grid[0];
    int32_t *kept = own(H->whole, pool_take(ctx, DEVICE_MEMORY, count * length, sizeof *kept));
    H->momenta = take_own_block(H, RITZ_F64, rows, 3 * count);
    H->kinetic = take_own_block(H, ritz_type_real(H->info.type), rows, count);
    int32_t *tables = pool_take_zeros(ctx, count * length, sizeof *tables);
    double *momenta = pool_take_zeros(ctx, 3 * count * rows, sizeof *momenta);
    double *kinetic = pool_take_zeros(ctx, count * rows, sizeof *kinetic);
    sphere *spheres = pool_take(ctx, HOST_MEMORY, count, sizeof *spheres);
    if (failed(ctx)) return;

    for (int64_t k = 0; k < count; k++) {
        int32_t *here = tables + k * length, *there = kept + k * length;
        census c = {.H = H,
                    .first_waves = here,
                    .spots = here + spots,
                    .mirrors = here + mirrors,
                    .stick_spots = here + stick_spots,
                    .sheet_spots = here + sheet_spots,
                    .momenta = momenta + 3 * k * rows,
                    .kinetic = kinetic + k * rows};
        walk_sphere(&c, &kpoints[k]);
        spheres[k] = (sphere){c.rows,
                              c.sticks,
                              c.sheets,
                              there,
                              there + spots,
                              there + mirrors,
                              there + stick_spots,
                              there + sheet_spots};
    }
    upload(ctx, kept, tables, (size_t)(count * length) * sizeof *tables);
    H->plan.spheres = own(H->whole, device_copy(ctx, spheres, count, sizeof *spheres));
    upload_block(ctx, (ritz_block){momenta, rows, 3 * count, rows, RITZ_F64}, H->momenta);
    convert(ctx, (ritz_block){device_copy(ctx, kinetic, count * rows, sizeof *kinetic), rows, count, rows, RITZ_F64},
            H->kinetic);
}

void lay_out_plane_waves(ritz_kohn_sham *H, const ritz_kpoint *kpoints)
{
    const device *d = &H->ctx->device;
    const int *grid = H->info.grid;
    H->lanes = max64(1, d->lanes_bytes / (int64_t)ritz_type_size(ritz_type_real(H->info.type)));
    const int64_t slabs = ceil_div(grid[2], H->lanes);
    H->plan = (fourier_plan){.kpoints = H->info.kpoint_count,
                             .paired = !ritz_type_is_complex(H->info.type),
                             .bundle = d->is_gpu ? 32 : 16,
                             .slabs = slabs,
                             .stick_pitch = slabs * H->lanes | 1,
                             .sheet_pitch = grid[1] | 1};
    for (int i = 0; i < 3; i++) H->plan.axes[i] = plan_axis(H, grid[i]);
    if (REQUIRE(H->ctx, (int64_t)grid[0] * grid[1] * slabs * H->lanes <= INT32_MAX,
                "the grid of %d x %d x %d has 2^31 points or more", grid[0], grid[1], grid[2]))
        count_plane_waves(H, kpoints);
    if (!failed(H->ctx)) list_plane_waves(H, kpoints);
}

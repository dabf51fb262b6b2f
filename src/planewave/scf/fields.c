/* A transform is one for each plane of the grid and one across the planes, so that threads need no plans of their own.
 */
#include "planewave/scf/fields.h"

#include <fftw3.h>
#include <string.h>

enum { TO_SPECTRUM, TO_VALUES };

static int64_t line_length(const fields *f)
{
    return f->grid[2] / 2 + 1;
}

static int64_t plane_size(const fields *f)
{
    return f->grid[1] * line_length(f);
}

static void wave_vector(const fields *f, const int m[3], int along, double G[3])
{
    combine_rows(f->cell.b, (double[]){m[0], m[1], m[2] + along}, G);
}

static double square_of(const fields *f, const int m[3], int along)
{
    double G[3];
    wave_vector(f, m, along, G);
    return G[0] * G[0] + G[1] * G[1] + G[2] * G[2];
}

static void list_rows(fields *f, double longest)
{
    const int *n = f->grid;
    for (int i = 0; i < n[0]; i++)
        for (int j = 0; j < n[1]; j++) {
            wave_row row = {.m = {2 * i < n[0] ? i : i - n[0], 2 * j < n[1] ? j : j - n[1], 0}, .first = f->waves};
            if (2 * i == n[0] || 2 * j == n[1]) continue;
            while (2 * row.m[2] < n[2] && square_of(f, row.m, 0) > longest * longest) row.m[2]++;
            while (2 * (row.m[2] + row.count) < n[2] && square_of(f, row.m, row.count) <= longest * longest)
                row.count++;
            row.in_box = i * plane_size(f) + j * line_length(f) + row.m[2];
            if (row.count) f->rows[f->row_count++] = row;
            f->waves += row.count;
        }
}

static void measure_waves(const fields *f)
{
#pragma omp parallel for num_threads(threads_for(f))
    for (int64_t r = 0; r < f->row_count; r++) {
        const wave_row row = f->rows[r];
        for (int i = 0; i < row.count; i++) {
            f->squares[row.first + i] = square_of(f, row.m, i);
            f->copies[row.first + i] = row.m[2] + i > 0 ? 2 : 1;
        }
    }
}

/* Estimated plans depend on no clock, so every run rounds alike. */
static void plan_transforms(fields *f)
{
    const int *n = f->grid, lines = (int)line_length(f), stride = (int)plane_size(f);
    fftw_make_planner_thread_safe();
    f->planes[TO_SPECTRUM] = fftw_plan_dft_r2c_2d(n[1], n[2], (double *)f->box, f->box, FFTW_ESTIMATE);
    f->planes[TO_VALUES] = fftw_plan_dft_c2r_2d(n[1], n[2], f->box, (double *)f->box, FFTW_ESTIMATE);
    for (int way = TO_SPECTRUM; way <= TO_VALUES; way++) {
        f->lines[way] = fftw_plan_many_dft(1, n, lines, f->box, NULL, stride, 1, f->box, NULL, stride, 1,
                                           way == TO_SPECTRUM ? FFTW_FORWARD : FFTW_BACKWARD, FFTW_ESTIMATE);
        (void)REQUIRE(f->ctx, f->planes[way] && f->lines[way], "FFTW has no plan for %d x %d x %d points", n[0], n[1],
                      n[2]);
    }
}

fields hold_fields(ritz_context *ctx, cell c, const int grid[3], double longest)
{
    fields f = {.ctx = ctx, .cell = c, .grid = {grid[0], grid[1], grid[2]}};
    f.points = (int64_t)grid[0] * grid[1] * grid[2];
    f.box = pool_keep(ctx, pool_take(ctx, HOST_MEMORY, grid[0] * plane_size(&f), sizeof *f.box));
    f.rows = pool_keep(ctx, pool_take(ctx, HOST_MEMORY, (int64_t)grid[0] * grid[1], sizeof *f.rows));
    if (failed(ctx)) return f;
    list_rows(&f, longest);
    f.squares = pool_keep(ctx, pool_take(ctx, HOST_MEMORY, f.waves, sizeof *f.squares));
    f.copies = pool_keep(ctx, pool_take(ctx, HOST_MEMORY, f.waves, sizeof *f.copies));
    if (failed(ctx)) return f;
    measure_waves(&f);
    plan_transforms(&f);
    return f;
}

void let_go_of_fields(const fields *f)
{
    if (!f->ctx) return;
    for (int way = TO_SPECTRUM; way <= TO_VALUES; way++) {
        if (f->planes[way]) fftw_destroy_plan(f->planes[way]);
        if (f->lines[way]) fftw_destroy_plan(f->lines[way]);
    }
    pool_give(f->ctx, f->box);
    pool_give(f->ctx, f->rows);
    pool_give(f->ctx, f->squares);
    pool_give(f->ctx, f->copies);
}

double *take_values(const fields *f, int count)
{
    return pool_take(f->ctx, HOST_MEMORY, count * f->points, sizeof(double));
}

double complex *take_spectra(const fields *f, int count)
{
    return pool_take(f->ctx, HOST_MEMORY, count * f->waves, sizeof(double complex));
}

/* For all threads of a team. */
static void transform_across_planes(const fields *f, int way)
{
#pragma omp for
    for (int j = 0; j < f->grid[1]; j++)
        fftw_execute_dft(f->lines[way], f->box + j * line_length(f), f->box + j * line_length(f));
}

void to_spectrum(const fields *f, const double *values, const symmetry *s, double complex *spectrum)
{
    const int *n = f->grid;
#pragma omp parallel num_threads(threads_for(f))
    {
#pragma omp for
        for (int64_t i = 0; i < n[0]; i++) {
            double complex *plane = f->box + i * plane_size(f);
            for (int j = 0; j < n[1]; j++)
                memcpy(plane + j * line_length(f), values + (i * n[1] + j) * n[2], n[2] * sizeof *values);
            fftw_execute_dft_r2c(f->planes[TO_SPECTRUM], (double *)plane, plane);
        }
        transform_across_planes(f, TO_SPECTRUM);
    }
    if (s) symmetrize_spectrum(s, (double *)f->box);
    const double scale = 1.0 / f->points;
#pragma omp parallel for num_threads(threads_for(f))
    for (int64_t r = 0; r < f->row_count; r++) {
        const wave_row row = f->rows[r];
        for (int i = 0; i < row.count; i++) spectrum[row.first + i] = scale * f->box[row.in_box + i];
    }
}

void to_values(const fields *f, const double complex *spectrum, double *values)
{
    const int *n = f->grid;
#pragma omp parallel num_threads(threads_for(f))
    {
#pragma omp for
        for (int i = 0; i < n[0]; i++) memset(f->box + i * plane_size(f), 0, plane_size(f) * sizeof *f->box);
#pragma omp for
        for (int64_t r = 0; r < f->row_count; r++)
            memcpy(f->box + f->rows[r].in_box, spectrum + f->rows[r].first, f->rows[r].count * sizeof *spectrum);
        transform_across_planes(f, TO_VALUES);
#pragma omp for
        for (int64_t i = 0; i < n[0]; i++) {
            double complex *plane = f->box + i * plane_size(f);
            fftw_execute_dft_c2r(f->planes[TO_VALUES], plane, (double *)plane);
            for (int j = 0; j < n[1]; j++)
                memcpy(values + (i * n[1] + j) * n[2], plane + j * line_length(f), n[2] * sizeof *values);
        }
    }
}

void differentiate(const fields *f, int axis, double scale, const double complex *in, const double complex *addend,
                   double complex *out)
{
#pragma omp parallel for num_threads(threads_for(f))
    for (int64_t r = 0; r < f->row_count; r++) {
        const wave_row row = f->rows[r];
        double G[3];
        wave_vector(f, row.m, 0, G);
        for (int64_t i = 0, w = row.first; i < row.count; i++, w++) {
            const double factor = scale * (G[axis] + i * f->cell.b[2][axis]);
            out[w] = (addend ? addend[w] : 0) + factor * CMPLX(-cimag(in[w]), creal(in[w]));
        }
    }
}

static double sum_products(const fields *f, const double complex *a, const double complex *b, bool coulomb)
{
    double parts[PARTS];
#pragma omp parallel for num_threads(threads_for(f))
    for (int p = 0; p < PARTS; p++) {
        double sum = 0;
        for (int64_t w = part_start(f->waves, p); w < part_start(f->waves, p + 1); w++)
            sum += f->copies[w] * (coulomb ? coulomb_kernel(f, w) : 1) * real_product(a[w], b[w]);
        parts[p] = sum;
    }
    return f->cell.volume * add_parts(parts);
}

double integrate_product(const fields *f, const double complex *a, const double complex *b)
{
    return sum_products(f, a, b, false);
}

double hartree_energy(const fields *f, const double complex *density)
{
    return sum_products(f, density, density, true) / 2;
}

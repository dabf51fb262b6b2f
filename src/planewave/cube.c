#include "matrix/files/formats.h"
#include "matrix/files/output.h"
#include "planewave/cell.h"

#include <ritz/cube.h>

#include <locale.h>

enum { VALUES_A_LINE = 6 };

static void write_header(FILE *stream, const ritz_crystal *crystal, const int grid[3])
{
    fprintf(stream, "Ritz %s, in atomic units\nOUTER LOOP: X, MIDDLE LOOP: Y, INNER LOOP: Z\n", ritz_version());
    fprintf(stream, "%5d %11.6f %11.6f %11.6f\n", crystal->atom_count, 0.0, 0.0, 0.0);
    for (int i = 0; i < 3; i++) {
        const double *a = crystal->cell[i];
        fprintf(stream, "%5d %11.8f %11.8f %11.8f\n", grid[i], a[0] / grid[i], a[1] / grid[i], a[2] / grid[i]);
    }
    for (const ritz_atom *atom = crystal->atoms; atom < crystal->atoms + crystal->atom_count; atom++) {
        const ritz_pseudo_info species = ritz_pseudo_describe(crystal->species[atom->species]);
        double x[3];
        combine_rows(crystal->cell, atom->position, x);
        fprintf(stream, "%5d %11.6f %11.6f %11.6f %11.6f\n", species.atomic_number, species.valence, x[0], x[1], x[2]);
    }
}

static void write_values(FILE *stream, const int grid[3], const double *field)
{
    for (int64_t row = 0; row < (int64_t)grid[0] * grid[1]; row++)
        for (int i = 1; i <= grid[2]; i++)
            fprintf(stream, " %12.5E%s", *field++, i % VALUES_A_LINE == 0 || i == grid[2] ? "\n" : "");
}

ritz_status ritz_cube_write(ritz_context *ctx, const char *path, const ritz_crystal *crystal, const int grid[3],
                            const double *field)
{
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    begin_call(ctx, NULL);
    if (!REQUIRE(ctx, path && crystal && grid && field, "cube_write: an argument is NULL")) return end_call(ctx);
    output_file out;
    if (REQUIRE(ctx, grid[0] > 0 && grid[1] > 0 && grid[2] > 0, "the grid is empty") && check_crystal(ctx, crystal) &&
        open_output(ctx, path, &out)) {
        const locale_t c_locale = newlocale(LC_ALL_MASK, "C", NULL), callers = uselocale(c_locale);
        write_header(out.stream, crystal, grid);
        write_values(out.stream, grid, field);
        freelocale(uselocale(callers));
        close_output(ctx, &out);
    }
    name_file_in_message(ctx, path);
    return end_call(ctx);
}

/* ritz bands: the bands of a crystal along a path, as a table and a plot. */
#include "band_plot.h"
#include "commands.h"
#include "crystals.h"
#include "files.h"
#include "report.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_POINTS = 100, EMPTY_BANDS = 4 };

static const double default_kgrid_spacing = 0.15; /* in 1 / bohr */

typedef struct request {
    crystal_job crystal;
    const char *corners, *path_file, *table, *plot;
    int64_t points, bands;
    ritz_pw_input *path_input;
} request;

static bool read_request(job *j, int argc, const char **argv, request *r)
{
    const option options[] = {
        {"path", 0, TEXT, &r->corners, "CORNERS", .help = "such as 'L 0.5 0.5 0.5, G 0 0 0', or 'L,G,X|K,G'"},
        {"points", 0, COUNT, &r->points, "N", .help = "about how many points --path has (default 100)"},
        {"path-from", 0, TEXT, &r->path_file, "FILE", .help = "take the path and nbnd from this input of pw.x"},
        {"bands", 'k', COUNT, &r->bands, "N", .help = "how many bands (default: nbnd, or four beyond the occupied)"},
        {"output", 'o', TEXT, &r->table, "FILE", .help = "save the table, and do not print it"},
        {"plot", 0, TEXT, &r->plot, "FILE", .help = "save a plot, as SVG"},
        CRYSTAL_OPTIONS(&r->crystal),
        {0}};
    if (!read_computing_options(j, argc, argv, options, &r->crystal.path)) return false;
    const char *extension = r->table ? strrchr(r->table, '.') : NULL;
    if (extension && strcmp(extension, ".svg") == 0) refuse(j, "-o saves the table; use --plot for %s", r->table);
    if (r->corners && r->path_file) refuse(j, "give either --path or --path-from, not both");
    if (r->points && !r->corners) refuse(j, "--points is for --path; K_POINTS count their own");
    return alive(j);
}

static int clamped(int64_t count)
{
    return count < INT_MAX ? (int)count : INT_MAX;
}

static bool have_same_cell(const ritz_crystal *one, const ritz_crystal *other)
{
    for (int i = 0; i < 3; i++)
        for (int axis = 0; axis < 3; axis++)
            if (fabs(one->cell[i][axis] - other->cell[i][axis]) > 1e-4) return false;
    return true;
}

/* The input that holds the path, or NULL. */
static const ritz_pw_input *find_path(job *j, request *r)
{
    crystal_job *c = &r->crystal;
    if (r->path_file) r->path_input = read_pw_input(j, c, r->path_file);
    ritz_pw_input *source = r->path_file ? r->path_input : c->input;
    if (!source) return NULL;
    if (r->corners && ritz_pw_input_set_path(source, r->corners, r->points ? clamped(r->points) : DEFAULT_POINTS))
        refuse(j, "--%s", ritz_message(c->host));
    if (!source->path.kpoint_count)
        refuse(j, "%s has no path; give --path or --path-from, or K_POINTS crystal_b or tpiba_b",
               r->path_file ? r->path_file : c->path);
    if (!have_same_cell(&source->crystal, &c->input->crystal))
        refuse(j, "%s has another cell than %s", r->path_file, c->path);
    return alive(j) ? source : NULL;
}

/* A file whose K_POINTS are a path says nothing of the points for the density. */
static void choose_kgrid(crystal_job *c)
{
    double areas[3];
    const double volume = cell_volume(&c->input->crystal, areas);
    c->options.kpoint_count = 0;
    c->options.kpoints = NULL;
    for (int i = 0; i < 3; i++) c->options.kgrid[i] = (int)ceil(2 * M_PI * areas[i] / volume / default_kgrid_spacing);
}

static void write_table(FILE *stream, const band_structure *b)
{
    const ritz_band_path *path = b->path;
    fprintf(stream, "# Distance in 1/bohr, k in units of the reciprocal vectors, and %d bands in Hartree%s\n", b->bands,
            b->spins == 2 ? " for spin up, then for spin down" : "");
    fprintf(stream, "# Fermi level %.8f\n", b->zero);
    const ritz_corner *corner = path->corners, *end = corner + path->corner_count;
    for (int p = 0; p < path->kpoint_count; p++) {
        const double *k = path->kpoints[p].k;
        fprintf(stream, "%s%9.6f %10.6f %9.6f %9.6f ", is_jump(path, p) ? "\n" : "", path->distances[p], k[0], k[1],
                k[2]);
        for (int spin = 0; spin < b->spins; spin++)
            for (int n = 0; n < b->bands; n++) fprintf(stream, " %11.8f", band_at(b, spin, p, n));
        for (; corner < end && corner->point == p; corner++)
            if (*corner->label) fprintf(stream, "  # %s", corner->label);
        fputc('\n', stream);
    }
}

static void save(job *j, const char *path, void (*write)(FILE *, const band_structure *), const band_structure *b)
{
    if (!path || !alive(j)) return;
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (stream) write(stream, b);
    const bool is_cut = !stream || ferror(stream);
    if ((stream && fclose(stream) != 0) || is_cut) end_job(j, RITZ_OUT_OF_MEMORY, "out of memory on the host");
    if (alive(j)) check(j, ritz_text_write(j->ctx, path, text));
    free(text);
}

/* Without smearing, how many bands of this spin the electrons fill. */
static int filled_bands(const crystal_job *c, const ritz_scf_info *state, int spin)
{
    return (int)lround((state->electrons + (spin ? -1 : 1) * c->options.magnetization) / 2);
}

/* Returns the gap along the path, or NaN where there is none to know. An insulator's highest level often lies on the
 * path and not on the grid, so the zero moves up to it. */
static double find_band_edges(band_structure *b, const crystal_job *c, const ritz_scf_info *state)
{
    if (c->options.smearing) return NAN;
    double top = -INFINITY, bottom = INFINITY;
    for (int spin = 0; spin < b->spins; spin++) {
        const int filled = filled_bands(c, state, spin);
        for (int p = 0; p < b->path->kpoint_count; p++) {
            if (filled > 0 && filled <= b->bands) top = fmax(top, band_at(b, spin, p, filled - 1));
            if (filled < b->bands) bottom = fmin(bottom, band_at(b, spin, p, filled));
        }
    }
    b->zero = fmax(b->zero, top);
    const int most = filled_bands(c, state, c->options.magnetization < 0);
    return most < b->bands ? fmax(0, bottom - top) : NAN;
}

static void add_bands(job *j, const band_structure *b, double gap)
{
    const ritz_band_path *path = b->path;
    json_t *corners = json_array();
    for (const ritz_corner *corner = path->corners; corner < path->corners + path->corner_count; corner++)
        json_array_append_new(corners, json_pack("{si so}", "point", corner->point, "label", text_json(corner->label)));
    add_result(j, "fermi_level", number_json(b->zero));
    if (!isnan(gap)) add_result(j, "gap", number_json(gap));
    add_result(j, "corners", corners);
    add_kpoints(j, path->kpoints, path->kpoint_count);
    add_result(j, "distances", numbers_json(path->distances, path->kpoint_count));
    add_by_spin(j, "eigenvalues", b->values, b->spins, path->kpoint_count, b->bands);
}

static void report_bands(job *j, const request *r, band_structure *b, const ritz_scf_info *state)
{
    const double gap = find_band_edges(b, &r->crystal, state);
    save(j, r->table, write_table, b);
    save(j, r->plot, plot_bands, b);
    describe_ground_state(j, &r->crystal);
    if (j->json) {
        add_bands(j, b, gap);
        return;
    }
    putchar('\n');
    if (r->table)
        printf("%d bands at %d points along the path\n", b->bands, b->path->kpoint_count);
    else
        write_table(stdout, b);
    if (!isnan(gap)) printf("\ngap along the path: %.6f Ha, %.4f eV\n", gap, gap * EV_PER_HARTREE);
}

/* A stretch at a time, so that the progress line can follow. Each is long enough to fill the device. */
static void solve_along_path(job *j, crystal_job *c, const band_structure *b)
{
    const ritz_device_info device = ritz_context_info(j->ctx);
    const int total = b->path->kpoint_count, stretch = device.is_gpu ? 256 : 8 * device.threads;
    double *values = allocate(j, (int64_t)b->spins * stretch * b->bands, sizeof *values);
    c->line.step = "k-point";
    c->line.measure = "residual";
    for (int first = 0; first < total && alive(j); first += stretch) {
        const int count = total - first < stretch ? total - first : stretch;
        const int64_t levels = (int64_t)count * b->bands;
        ritz_report report = {0};
        end_solver(j, c->path, ritz_scf_bands(c->scf, count, b->path->kpoints + first, b->bands, values, &report));
        for (int spin = 0; values && spin < b->spins; spin++)
            memcpy(b->values + ((int64_t)spin * total + first) * b->bands, values + spin * levels,
                   levels * sizeof *values);
        j->report.applications += report.applications;
        const ritz_progress progress = {.iteration = first + count, .count = 1, .residuals = &report.residual};
        if (c->line.monitor) c->line.monitor(&c->line, &progress);
    }
    erase_progress(&c->line);
    j->report.status = j->status;
    free(values);
}

static void answer(job *j, request *r, const ritz_pw_input *source)
{
    const ritz_scf_info state = ritz_scf_describe(r->crystal.scf);
    const char *name = r->crystal.path, *slash = strrchr(name, '/');
    band_structure b = {slash ? slash + 1 : name, &source->path, state.spins, .zero = highest_level(&state)};
    const int occupied = (int)ceil((state.electrons + fabs(state.magnetization)) / 2 - 1e-6);
    b.bands = r->bands ? clamped(r->bands) : source->options.bands ? source->options.bands : occupied + EMPTY_BANDS;
    if (b.bands > state.plane_waves[0])
        refuse(j, "%s: %d bands are more than its %" PRId64 " plane waves", name, b.bands, state.plane_waves[0]);
    b.values = allocate(j, (int64_t)b.spins * b.path->kpoint_count * b.bands, sizeof *b.values);
    if (b.values) solve_along_path(j, &r->crystal, &b);
    j->solved = b.values && alive(j);
    if (j->solved) report_bands(j, r, &b, &state);
    free(b.values);
}

static void find_bands(job *j, request *r)
{
    crystal_job *c = &r->crystal;
    if (c->input->path.kpoint_count && !c->kgrid) choose_kgrid(c);
    if (c->input->wants_bands && !c->options.smearing) c->options.bands = 0; /* empty ones add nothing to a density */
    const ritz_pw_input *source = find_path(j, r);
    check_crystal_outputs(j, c, r->table, r->plot);
    const char *const outputs[] = {r->table, r->plot, c->density, c->spin_density};
    for (size_t i = 0; i < sizeof outputs / sizeof *outputs; i++) check_output(j, outputs[i], &r->path_file, 1);
    if (source && find_ground_state(j, c, source->path.kpoint_count / 4)) answer(j, r, source);
}

void run_bands(job *j, int argc, const char **argv)
{
    request r = {0};
    if (read_request(j, argc, argv, &r) && load_crystal(j, &r.crystal)) find_bands(j, &r);
    ritz_pw_input_destroy(r.path_input);
    free_crystal_job(&r.crystal);
}

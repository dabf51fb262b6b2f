#include "crystals.h"

#include "files.h"
#include "report.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_KGRID = 1000 };

static bool parse_kgrid(const char *text, int kgrid[3])
{
    char *rest;
    for (int axis = 0; axis < 3; axis++, text = rest + 1) {
        const long size = strtol(text, &rest, 10);
        if (!isdigit((unsigned char)*text) || size < 1 || size > LONGEST_KGRID) return false;
        if (axis < 2 ? *rest != ',' && *rest != 'x' : *rest) return false;
        kgrid[axis] = (int)size;
    }
    return true;
}

ritz_pw_input *read_pw_input(job *j, crystal_job *c, const char *path)
{
    ritz_pw_input *input = NULL;
    ritz_status status = c->host ? RITZ_OK : ritz_context_create(&(ritz_context_options){.device = "cpu"}, &c->host);
    if (status == RITZ_OK) status = ritz_pw_input_read(c->host, path, &input);
    if (status != RITZ_OK) end_job(j, status, "%s", ritz_message(c->host));
    return input;
}

bool load_crystal(job *j, crystal_job *c)
{
    c->input = read_pw_input(j, c, c->path);
    if (!c->input) return false;
    ritz_scf_options *o = &c->options;
    *o = c->input->options;
    o->single_precision = j->precision == RITZ_F32;
    o->seed = c->seed;
    if (c->tolerance) o->tolerance = c->tolerance;
    if (c->max_iterations) o->max_iterations = c->max_iterations < INT_MAX ? (int)c->max_iterations : INT_MAX;
    if (c->kgrid) {
        o->kpoint_count = o->kshift[0] = o->kshift[1] = o->kshift[2] = 0;
        o->kpoints = NULL;
        if (!parse_kgrid(c->kgrid, o->kgrid))
            refuse(j, "--kgrid must be three whole numbers up to %d, such as 4,4,4, not '%s'", LONGEST_KGRID, c->kgrid);
    }
    if (c->spin_density && !o->spin_polarized) refuse(j, "%s: --spin-density needs nspin = 2", c->path);
    return alive(j);
}

void check_crystal_outputs(job *j, const crystal_job *c, const char *first, const char *second)
{
    const char *const outputs[] = {c->density, c->spin_density, first, second};
    for (size_t i = 0; i < sizeof outputs / sizeof *outputs; i++) {
        check_output(j, outputs[i], &c->path, 1);
        check_output(j, outputs[i], c->input->pseudo_paths, c->input->crystal.species_count);
        for (size_t other = 0; other < i; other++) check_distinct_outputs(j, outputs[other], outputs[i]);
    }
}

double cell_volume(const ritz_crystal *crystal, double areas[3])
{
    double volume = 0;
    for (int i = 0; i < 3; i++) {
        const double *u = crystal->cell[(i + 1) % 3], *v = crystal->cell[(i + 2) % 3], *w = crystal->cell[i];
        const double normal[3] = {u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]};
        volume = fabs(normal[0] * w[0] + normal[1] * w[1] + normal[2] * w[2]);
        if (areas) areas[i] = hypot(hypot(normal[0], normal[1]), normal[2]);
    }
    return volume;
}

/* A byte of orbitals counts as four, so that a GPU starts for what takes one core over a second. Symmetry is not yet
 * known, so a grid of k-points counts as if there were a middling amount. */
static size_t weigh(const crystal_job *c, int more_kpoints)
{
    const ritz_crystal *crystal = &c->input->crystal;
    const ritz_scf_options *o = &c->options;
    double electrons = 0, on_grid = o->no_symmetry ? 1 / 2.0 : 1 / 12.0;
    for (int a = 0; a < crystal->atom_count; a++)
        electrons += ritz_pseudo_describe(crystal->species[crystal->atoms[a].species]).valence;
    for (int i = 0; i < 3; i++) on_grid *= o->kgrid[i];
    const double points = fmax(1, fmax(on_grid, o->kpoint_count)) + more_kpoints;
    const double plane_waves = cell_volume(crystal, NULL) * pow(2 * o->cutoff, 1.5) / (6 * M_PI * M_PI);
    const double orbitals = (1 + o->spin_polarized) * points * fmax(o->bands, electrons / 2 + 3);
    return (size_t)fmin(1 + 4 * sizeof(ritz_complex) * plane_waves * orbitals, 0x1p60);
}

static void save_densities(job *j, const crystal_job *c)
{
    if (!c->density && !c->spin_density) return;
    const ritz_scf_info state = ritz_scf_describe(c->scf);
    const int64_t size = (int64_t)state.grid[0] * state.grid[1] * state.grid[2];
    double *total = allocate(j, 2 * size, sizeof *total);
    if (!total) return;
    double *excess = total + size;
    check(j, ritz_scf_get_density(c->scf, total));
    for (int64_t i = 0; i < size; i++) {
        const double up = total[i], down = excess[i];
        total[i] = up + down;
        excess[i] = up - down;
    }
    if (c->density && alive(j)) check(j, ritz_cube_write(j->ctx, c->density, &c->input->crystal, state.grid, total));
    if (c->spin_density && alive(j))
        check(j, ritz_cube_write(j->ctx, c->spin_density, &c->input->crystal, state.grid, excess));
    free(total);
}

bool find_ground_state(job *j, crystal_job *c, int more_kpoints)
{
    open_device_for(j, weigh(c, more_kpoints));
    if (!alive(j)) return false;
    c->line = start_progress();
    c->line.step = "step";
    c->line.measure = "error of the energy";
    c->options.monitor = c->line.monitor;
    c->options.monitor_user = &c->line;
    begin_solver(j);
    const ritz_status status = ritz_scf_create(j->ctx, &c->input->crystal, &c->options, &c->scf);
    end_solver(j, c->path, status == RITZ_OK ? ritz_scf_run(c->scf, &j->report) : status);
    erase_progress(&c->line);
    if (j->solved) save_densities(j, c);
    return j->solved;
}

json_t *rows_json(const double *x, int64_t rows, int64_t columns)
{
    json_t *all = json_array();
    for (int64_t i = 0; i < rows; i++) json_array_append_new(all, numbers_json(x + i * columns, columns));
    return all;
}

void add_kpoints(job *j, const ritz_kpoint *kpoints, int count)
{
    json_t *all = json_array();
    for (int k = 0; k < count; k++) json_array_append_new(all, numbers_json(kpoints[k].k, 3));
    add_result(j, "kpoints", all);
}

void add_by_spin(job *j, const char *key, const double *x, int spins, int points, int bands)
{
    for (int spin = 0; spin < spins; spin++) {
        char name[64];
        snprintf(name, sizeof name, "%s%s", key, spin ? "_down" : "");
        add_result(j, name, rows_json(x + (int64_t)spin * points * bands, points, bands));
    }
}

double highest_level(const ritz_scf_info *state)
{
    return fmax(state->fermi_level[0], state->fermi_level[state->spins - 1]);
}

static void add_ground_state(job *j, const crystal_job *c, const ritz_scf_info *state)
{
    const int *kgrid = c->options.kgrid;
    add_result(j, "energy", number_json(state->energy.total));
    add_result(j, "energy_error", number_json(state->error));
    add_result(j, "fermi_level", number_json(highest_level(state)));
    if (c->options.fixed_magnetization) add_result(j, "fermi_levels", numbers_json(state->fermi_level, 2));
    if (state->spins == 2) {
        add_result(j, "magnetization", number_json(state->magnetization));
        add_result(j, "absolute_magnetization", number_json(state->absolute_magnetization));
    }
    add_result(j, "electrons", number_json(state->electrons));
    add_result(j, "spins", json_integer(state->spins));
    add_result(j, "functional", text_json(state->functional));
    add_result(j, "cutoff", number_json(c->options.cutoff));
    add_result(j, "grid", json_pack("[iii]", state->grid[0], state->grid[1], state->grid[2]));
    if (kgrid[0]) add_result(j, "kgrid", json_pack("[iii]", kgrid[0], kgrid[1], kgrid[2]));
    add_result(j, "symmetries", json_integer(state->symmetries));
    add_result(j, "cell", rows_json((const double *)c->input->crystal.cell, 3, 3));
}

static const char *plural(double count)
{
    return count == 1 ? "" : "s";
}

static void print_ground_state(const crystal_job *c, const ritz_scf_info *state)
{
    const int atoms = c->input->crystal.atom_count, *kgrid = c->options.kgrid;
    printf("%s: %d atom%s, %g electron%s, %s%s, cutoff %g Ha, grid %d x %d x %d\n", c->path, atoms, plural(atoms),
           state->electrons, plural(state->electrons), state->spins == 2 ? "two spins, " : "", state->functional,
           c->options.cutoff, state->grid[0], state->grid[1], state->grid[2]);
    printf("%d band%s at %d k-point%s", state->bands, plural(state->bands), state->kpoint_count,
           plural(state->kpoint_count));
    if (kgrid[0]) printf(" of %d x %d x %d", kgrid[0], kgrid[1], kgrid[2]);
    printf(", %d symmetr%s\n", state->symmetries, state->symmetries == 1 ? "y" : "ies");
}

void describe_ground_state(job *j, const crystal_job *c)
{
    const ritz_scf_info state = ritz_scf_describe(c->scf);
    if (j->json)
        add_ground_state(j, c, &state);
    else
        print_ground_state(c, &state);
}

void free_crystal_job(crystal_job *c)
{
    ritz_scf_destroy(c->scf);
    ritz_pw_input_destroy(c->input);
    ritz_context_destroy(c->host);
}

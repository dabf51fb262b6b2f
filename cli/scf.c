/* ritz scf: the ground state of a crystal. */
#include "commands.h"
#include "crystals.h"
#include "report.h"

#include <math.h>
#include <stdio.h>

enum { TERMS = 8, LEVELS_A_LINE = 8 };

typedef struct terms {
    struct {
        const char *key, *name;
        double value;
    } at[TERMS];
} terms;

static terms terms_of(const ritz_energy *e)
{
    return (terms){{{"kinetic", "kinetic", e->kinetic},
                    {"local", "local", e->local},
                    {"nonlocal", "non-local", e->nonlocal},
                    {"hartree", "Hartree", e->hartree},
                    {"exchange_correlation", "exchange-correlation", e->exchange_correlation},
                    {"ewald", "Ewald", e->ewald},
                    {"remainder", "remainder at G = 0", e->remainder},
                    {"entropy", "smearing, -TS", e->entropy}}};
}

/* Infinite if every band is occupied. */
static double lowest_empty_level(const ritz_scf_info *state)
{
    double lowest = INFINITY;
    for (int64_t i = 0; i < (int64_t)state->spins * state->kpoint_count * state->bands; i++)
        if (state->occupations[i] == 0) lowest = fmin(lowest, state->eigenvalues[i]);
    return lowest;
}

static void add_atoms(job *j, const ritz_pw_input *input)
{
    const ritz_crystal *crystal = &input->crystal;
    json_t *labels = json_array(), *positions = json_array();
    for (const ritz_atom *atom = crystal->atoms; atom < crystal->atoms + crystal->atom_count; atom++) {
        double x[3] = {0};
        for (int i = 0; i < 3; i++)
            for (int axis = 0; axis < 3; axis++) x[axis] += atom->position[i] * crystal->cell[i][axis];
        json_array_append_new(labels, text_json(input->labels[atom->species]));
        json_array_append_new(positions, numbers_json(x, 3));
    }
    add_result(j, "atoms", labels);
    add_result(j, "positions", positions);
}

static void add_state(job *j, const crystal_job *c, const ritz_scf_info *state)
{
    const terms t = terms_of(&state->energy);
    json_t *by_term = json_object(), *weights = json_array(), *plane_waves = json_array();
    for (int i = 0; i < TERMS; i++) json_object_set_new(by_term, t.at[i].key, number_json(t.at[i].value));
    for (int k = 0; k < state->kpoint_count; k++) {
        json_array_append_new(weights, number_json(state->kpoints[k].weight));
        json_array_append_new(plane_waves, json_integer(state->plane_waves[k]));
    }
    add_result(j, "energy_terms", by_term);
    add_atoms(j, c->input);
    add_result(j, "forces", rows_json(state->forces, c->input->crystal.atom_count, 3));
    add_kpoints(j, state->kpoints, state->kpoint_count);
    add_result(j, "weights", weights);
    add_result(j, "plane_waves", plane_waves);
    add_by_spin(j, "eigenvalues", state->eigenvalues, state->spins, state->kpoint_count, state->bands);
    add_by_spin(j, "occupations", state->occupations, state->spins, state->kpoint_count, state->bands);
    if (!c->options.smearing && isfinite(lowest_empty_level(state)))
        add_result(j, "lowest_empty_level", number_json(lowest_empty_level(state)));
}

static void print_level(const char *name, double level)
{
    printf("%-24s %16.8f Ha  %16.4f eV\n", name, level, level * EV_PER_HARTREE);
}

static void print_energies(const crystal_job *c, const ritz_scf_info *state)
{
    const terms t = terms_of(&state->energy);
    const bool smeared = c->options.smearing;
    putchar('\n');
    for (int i = 0; i < TERMS - !smeared; i++) printf("  %-22s %16.8f\n", t.at[i].name, t.at[i].value);
    printf("%-24s %16.8f Ha  %16.8f Ry\n", smeared ? "free energy" : "total energy", state->energy.total,
           2 * state->energy.total);
    printf("%-24s %16.1e Ha\n\n", "estimated error", state->error);
    if (smeared && c->options.fixed_magnetization) {
        print_level("Fermi level, spin up", state->fermi_level[0]);
        print_level("Fermi level, spin down", state->fermi_level[1]);
    } else {
        print_level(smeared ? "Fermi level" : "highest occupied level", highest_level(state));
    }
    if (!smeared && isfinite(lowest_empty_level(state))) print_level("lowest empty level", lowest_empty_level(state));
    if (state->spins == 2)
        printf("%-24s %16.4f, absolute %.4f\n", "magnetization", state->magnetization, state->absolute_magnetization);
}

static void print_first_levels(const ritz_scf_info *state)
{
    const double *k = state->kpoints[0].k;
    for (int spin = 0; spin < state->spins; spin++) {
        const double *levels = state->eigenvalues + (int64_t)spin * state->kpoint_count * state->bands;
        printf("\neigenvalues at k = (%g, %g, %g)%s, in Ha", k[0], k[1], k[2],
               state->spins == 1 ? ""
               : spin            ? ", spin down"
                                 : ", spin up");
        for (int n = 0; n < state->bands; n++) printf("%s %10.6f", n % LEVELS_A_LINE ? "" : "\n", levels[n]);
        putchar('\n');
    }
}

/* So that rounding errors do not print as -0.00000000. */
static double tidy(double force)
{
    return fabs(force) < 5e-9 ? 0 : force;
}

static void print_forces(const ritz_pw_input *input, const double *forces)
{
    puts("\nforces, in Ha/bohr");
    for (int a = 0; a < input->crystal.atom_count; a++, forces += 3)
        printf("%5d  %-6s %13.8f %13.8f %13.8f\n", a + 1, input->labels[input->crystal.atoms[a].species],
               tidy(forces[0]), tidy(forces[1]), tidy(forces[2]));
}

/* Where pw.x would answer otherwise. */
static void add_warning(job *j, const crystal_job *c, const ritz_scf_info *state)
{
    const int nbnd = c->options.bands;
    const char *stress = c->input->wants_stress ? "tstress is set, but Ritz computes no stress" : "";
    if (nbnd && state->bands > nbnd)
        add_result(j, "warning",
                   json_sprintf("the smearing occupies %d bands, and pw.x would leave out those beyond nbnd = %d%s%s",
                                state->bands, nbnd, *stress ? "; " : "", stress));
    else if (*stress)
        add_result(j, "warning", json_string(stress));
}

static void report_state(job *j, const crystal_job *c)
{
    const ritz_scf_info state = ritz_scf_describe(c->scf);
    describe_ground_state(j, c);
    add_warning(j, c, &state);
    if (j->json) {
        add_state(j, c, &state);
        return;
    }
    print_energies(c, &state);
    print_first_levels(&state);
    print_forces(c->input, state.forces);
}

void run_scf(job *j, int argc, const char **argv)
{
    crystal_job c = {0};
    const option options[] = {CRYSTAL_OPTIONS(&c), {"output", 'o', TEXT, .value = &c.density}, {0}};
    if (read_computing_options(j, argc, argv, options, &c.path) && load_crystal(j, &c)) {
        if (c.input->wants_bands && !c.kgrid)
            refuse(j, "%s: calculation = 'bands' has no k-points for a density; use 'ritz bands', or give --kgrid",
                   c.path);
        check_crystal_outputs(j, &c, NULL, NULL);
        if (find_ground_state(j, &c, 0)) report_state(j, &c);
    }
    free_crystal_job(&c);
}

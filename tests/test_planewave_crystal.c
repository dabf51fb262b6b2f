/* Cells, Ewald's sum, symmetry, k-points and occupations. Energies in Rydberg are those of pw.x 6.7, with ecutwfc = 8,
 * input_dft = 'pw' and its own choice of grid and bands. */
#include "support/planewave_scf.h"

#include <math.h>
#include <string.h>

static const double RYDBERG = 0.5, ELECTRON_VOLT = 1 / 27.211386245988;

static ritz_scf_info planned(fixture *f, ritz_crystal crystal, ritz_scf_options options)
{
    if (options.cutoff == 0) options.cutoff = 4;
    return ritz_scf_describe(new_scf(f, crystal, options));
}

static ritz_scf_info solved(fixture *f, ritz_crystal crystal, ritz_scf_options options)
{
    if (options.cutoff == 0) options.cutoff = 4;
    options.functional = "pw";
    return ground_state(f, crystal, options);
}

static void expect_refused(fixture *f, ritz_crystal crystal, ritz_scf_options options, const char *cause)
{
    ritz_scf *scf;
    options.cutoff = 4;
    expect_message(f, ritz_scf_create(f->ctx, &crystal, &options, &scf), cause);
    EXPECT(!scf);
}

/* Cells */

static double ewald_energy(fixture *f, ritz_crystal crystal)
{
    ritz_scf *scf = new_scf(
        f, crystal, (ritz_scf_options){.cutoff = 2, .smearing = RITZ_GAUSSIAN, .width = 0.01, .max_iterations = 1});
    EXPECT(ritz_status_has_answer(ritz_scf_run(scf, NULL)));
    return ritz_scf_describe(scf).energy.ewald;
}

static void ewald_energies_are_the_published_ones(fixture *f)
{
    EXPECT_AT_MOST(fabs(ewald_energy(f, hydrogen_atom(f, 9)) + 2.837297479480620 / (2 * 9)), 1e-13); /* Madelung's */
    const double c = 5.131570667152971, dftk = -8.39789357839024;
    const ritz_atom atoms[] = {{.position = {0.125, 0.125, 0.125}}, {.position = {-0.125, -0.125, -0.125}}};
    const ritz_crystal silicon =
        crystal_of(f, gth_silicon, (const double[3][3]){{0, c, c}, {c, 0, c}, {c, c, 0}}, 2, atoms);
    EXPECT_AT_MOST(fabs(ewald_energy(f, silicon) - dftk), 1e-9);
    EXPECT_AT_MOST(fabs(ewald_energy(f, supercell_of(silicon, 1, 2, 1)) - 2 * dftk), 2e-9);

    /* The same crystal in a skew, left-handed cell, with an atom outside it. */
    const double skew[3][3] = {{c, 0, c}, {0, c, c}, {3 * c, c, 2 * c}};
    EXPECT_AT_MOST(
        fabs(ewald_energy(f, crystal_of(f, gth_silicon, skew, 2, (ritz_atom[2]){[1].position = {-0.25, 7.25, 0.25}})) -
             dftk),
        1e-9);
}

static void bad_crystals_are_refused_with_the_cause(fixture *f)
{
    const ritz_scf_options plain = {0};
    ritz_crystal c = cubic_silicon(f);
    atoms_of(c)[6] = (ritz_atom){.position = {1.001, -0.5, 2.5}};
    expect_refused(f, c, plain, "atoms 2 and 7 overlap");
    atoms_of(c)[6].position[1] = NAN;
    expect_refused(f, c, plain, "position of atom 7");
    atoms_of(c)[6] = (ritz_atom){.species = 1};
    expect_refused(f, c, plain, "atom 7 is of species 1");
    atoms_of(c)[6] = (ritz_atom){.magnetization = 2};
    expect_refused(f, c, plain, "magnetization of atom 7");

    c = silicon_crystal(f);
    expect_refused(f, c, (ritz_scf_options){.grid = {16, 8, 16}}, "8 points along axis 2");
    expect_refused(f, c, (ritz_scf_options){.grid = {9000, 9000, 9000}}, "more than 2^31");
    for (int j = 0; j < 3; j++) c.cell[2][j] = c.cell[0][j] - 2 * c.cell[1][j];
    expect_refused(f, c, plain, "cell is singular");
    c.cell[2][0] += 0.01;
    expect_refused(f, c, plain, "nearly singular");
    c.cell[2][0] = INFINITY;
    expect_refused(f, c, plain, "lattice vector 3");
}

/* Symmetry and k-points */

/* The structure of tellurium, which has a screw axis and no inversion. */
static ritz_crystal helix(fixture *f)
{
    const double cell[3][3] = {{7, 0, 0}, {-3.5, 3.5 * sqrt(3), 0}, {0, 0, 8}};
    const ritz_atom atoms[] = {
        {.position = {0.26, 0, 1.0 / 3}}, {.position = {0, 0.26, 2.0 / 3}}, {.position = {-0.26, -0.26, 0}}};
    return crystal_of(f, gth_silicon, cell, 3, atoms);
}

static ritz_crystal close_packed(fixture *f, double third, double height)
{
    const double cell[3][3] = {{6, 0, 0}, {-3, 5.196152, 0}, {0, 0, height}};
    const ritz_atom atoms[] = {{.position = {third, 1 - third, 0.25}}, {.position = {1 - third, third, 0.75}}};
    return crystal_of(f, gth_silicon, cell, 2, atoms);
}

static void operations_and_points_are_counted_rightly(fixture *f)
{
    const ritz_crystal silicon = silicon_crystal(f), antiferromagnet = silicon_crystal(f);
    atoms_of(antiferromagnet)[0].magnetization = 0.5;
    atoms_of(antiferromagnet)[1].magnetization = -0.5;
    const struct {
        ritz_crystal crystal;
        ritz_scf_options options;
        int operations, points, grid;
    } cases[] = {
        {silicon, {.kgrid = {4, 4, 4}}, 48, 8, 16},
        {silicon, {.kgrid = {4, 4, 4}, .kshift = {true, true, true}}, 48, 10, 16},
        {silicon, {.kgrid = {4, 4, 4}, .no_symmetry = true}, 1, 36, 15},
        {silicon, {.kgrid = {4, 4, 4}, .grid = {15, 15, 15}}, 24, 8, 15}, /* which cannot be moved by a quarter */
        {silicon, {.grid = {16, 16, 20}}, 4, 1, 20},
        {antiferromagnet, {.spin_polarized = true, .fixed_magnetization = true}, 24, 1, 15},
        {antiferromagnet, {.spin_polarized = false}, 48, 1, 16},
        {aluminium_crystal(f), {.kgrid = {8, 8, 8}, .smearing = RITZ_GAUSSIAN, .width = 0.01}, 48, 29, 9},
        {cubic_silicon(f), {.grid = {20, 20, 20}}, 192, 1, 20},
        {supercell_of(cubic_silicon(f), 2, 2, 2), {.cutoff = 1, .grid = {24, 24, 24}}, 1536, 1, 24},
        {close_packed(f, 0.333333, 9.8), {.cutoff = 4}, 24, 1, 18},
        {close_packed(f, 0.33333, 9.8), {.cutoff = 4}, 8, 1, 18}, /* as in pw.x */
        {close_packed(f, 0.3333, 98), {.cutoff = 1}, 8, 1, 90},
        {helix(f), {.kgrid = {3, 3, 2}}, 6, 6, 15}};
    for (int i = 0; i < COUNT(cases); i++) {
        label("case %d", i);
        const ritz_scf_info info = planned(f, cases[i].crystal, cases[i].options);
        EXPECT_EQUAL(info.symmetries, cases[i].operations);
        EXPECT_EQUAL(info.kpoint_count, cases[i].points);
        EXPECT_EQUAL(info.grid[2], cases[i].grid);
        double total = 0;
        for (int k = 0; k < info.kpoint_count; k++) total += info.kpoints[k].weight;
        EXPECT_AT_MOST(fabs(total - 1), 1e-14);
        for (int x = 0; !cases[i].options.kshift[0] && x < 3; x++) EXPECT_EQUAL(info.kpoints[0].k[x], 0);
    }
}

/* The sphere grazes the ninth planes between their points. */
static void the_grid_holds_only_planes_with_a_wave_as_in_pw_x(fixture *f)
{
    const double cell[3][3] = {{10, 0, 0}, {-5, 8.660254, 0}, {0, 0, 8}};
    const ritz_crystal c = crystal_of(f, gth_silicon, cell, 1, (ritz_atom[1]){{0}});
    EXPECT_EQUAL(planned(f, c, (ritz_scf_options){0}).grid[0], 18);
    EXPECT_EQUAL(planned(f, c, (ritz_scf_options){.grid = {17, 17, 15}}).symmetries, 24);
    expect_refused(f, c, (ritz_scf_options){.grid = {16, 16, 15}}, "at least 17");
}

static void a_list_is_merged_and_starts_at_zero(fixture *f)
{
    const ritz_kpoint list[] = {{{0.5, 0, 0}, 1}, {{0.25, 0, 0}, 0}, {{0, 0, 0}, 2}, {{1, -0.5, 0}, 5}};
    const ritz_scf_info info = planned(f, silicon_crystal(f), (ritz_scf_options){.kpoint_count = 4, .kpoints = list});
    const ritz_kpoint expected[] = {{{0, 0, 0}, 0.25}, {{0.5, 0, 0}, 0.75}, {{0.25, 0, 0}, 0}};
    EXPECT_EQUAL(info.kpoint_count, 3);
    for (int k = 0; k < 3; k++)
        EXPECT(info.kpoints[k].k[0] == expected[k].k[0] && info.kpoints[k].weight == expected[k].weight);
}

static void points_stand_for_their_stars_as_in_pw_x(fixture *f)
{
    const ritz_crystal silicon = silicon_crystal(f);
    ritz_scf_info info = solved(f, silicon, (ritz_scf_options){.kgrid = {2, 2, 2}, .kshift = {true, true, true}});
    EXPECT_AT_MOST(fabs(info.energy.total + 15.67826519 * RYDBERG), 1e-7);
    info = solved(f, silicon, (ritz_scf_options){.kgrid = {3, 2, 1}, .kshift = {false, true, false}});
    EXPECT_AT_MOST(fabs(info.energy.total + 15.51780009 * RYDBERG), 1e-7);

    atoms_of(silicon)[1].position[0] = 0.27;
    const ritz_kpoint list[] = {{{0.25, 0.25, 0.25}, 1}, {{0.25, 0.25, 0.75}, 3}};
    info = solved(f, silicon, (ritz_scf_options){.kpoint_count = 2, .kpoints = list});
    EXPECT_EQUAL(info.kpoint_count, 10);
    EXPECT_AT_MOST(fabs(info.energy.total + 15.67556352 * RYDBERG), 1e-7);
    EXPECT_AT_MOST(fabs(info.forces[0] + 0.00369883 * RYDBERG), 1e-5);
    EXPECT_AT_MOST(fabs(info.forces[1] - 0.02636179 * RYDBERG), 1e-5);
}

static void screws_and_pure_translations_change_nothing(fixture *f)
{
    const ritz_crystal bent = silicon_crystal(f);
    atoms_of(bent)[1].position[0] = 0.27;
    const struct {
        ritz_crystal crystal;
        ritz_scf_options options;
        int operations;
    } cases[] = {{helix(f),
                  {.cutoff = 2, .grid = {12, 12, 12}, .kgrid = {2, 2, 1}, .smearing = RITZ_GAUSSIAN, .width = 0.05},
                  6},
                 {supercell_of(bent, 2, 1, 1), {.cutoff = 2, .grid = {20, 10, 10}}, 4}};
    for (int i = 0; i < COUNT(cases); i++) {
        label("case %d", i);
        ritz_scf_options options = cases[i].options;
        const ritz_scf_info with = solved(f, cases[i].crystal, options);
        options.no_symmetry = true;
        const ritz_scf_info without = solved(f, cases[i].crystal, options);
        EXPECT_EQUAL(with.symmetries, cases[i].operations);
        EXPECT_AT_MOST(fabs(with.energy.total - without.energy.total), 1e-8);
        EXPECT_AT_MOST(1e-3, hypot(with.forces[0], with.forces[1]));
        for (int j = 0; j < 3 * cases[i].crystal.atom_count; j++)
            EXPECT_AT_MOST(fabs(with.forces[j] - without.forces[j]), 1e-5);
    }
}

static void bad_points_are_refused_with_the_cause(fixture *f)
{
    const ritz_crystal c = silicon_crystal(f);
    expect_refused(f, c, (ritz_scf_options){.kgrid = {2, -2, 2}}, "-2 points along axis 2");
    expect_refused(f, c, (ritz_scf_options){.kgrid = {2000, 2000, 2000}}, "more than");
    expect_refused(f, c, (ritz_scf_options){.kpoint_count = 1}, "NULL");
    expect_refused(f, c, (ritz_scf_options){.kpoint_count = 1, .kpoints = &(ritz_kpoint){{0, NAN, 0}, 1}}, "k-point 1");
    expect_refused(f, c, (ritz_scf_options){.kpoint_count = 1, .kpoints = &(ritz_kpoint){{0}, -1}}, "weight -1");
    expect_refused(f, c, (ritz_scf_options){.kpoint_count = 1, .kpoints = &(ritz_kpoint){{0}, 0}}, "add up to 0");
}

/* Occupations */

static double electrons_of_spin(ritz_scf_info info, int spin)
{
    const int states = info.kpoint_count * info.bands;
    double sum = 0;
    for (int i = 0; i < states; i++) sum += info.kpoints[i / info.bands].weight * info.occupations[spin * states + i];
    return sum;
}

static void every_smearing_matches_pw_x(fixture *f)
{
    const struct {
        ritz_smearing smearing;
        double energy, entropy, level;
    } cases[] = {{RITZ_FERMI_DIRAC, -4.19350540, -0.07417585, 7.9045},
                 {RITZ_GAUSSIAN, -4.15897772, -0.01509645, 7.7253},
                 {RITZ_MARZARI_VANDERBILT, -4.14913333, -0.00271342, 7.6819},
                 {RITZ_METHFESSEL_PAXTON, -4.15082851, -0.00303381, 7.5811}};
    for (int i = 0; i < COUNT(cases); i++) {
        label("case %d", i);
        const ritz_scf_info info = solved(
            f, aluminium_crystal(f),
            (ritz_scf_options){.kgrid = {4, 4, 4}, .bands = 6, .smearing = cases[i].smearing, .width = 0.06 * RYDBERG});
        EXPECT_AT_MOST(fabs(info.energy.total - cases[i].energy * RYDBERG), 1e-7);
        EXPECT_AT_MOST(fabs(info.energy.entropy - cases[i].entropy * RYDBERG), 1e-6);
        EXPECT_AT_MOST(fabs(info.fermi_level[0] - cases[i].level * ELECTRON_VOLT), 1e-5);
        EXPECT_AT_MOST(fabs(electrons_of_spin(info, 0) - 3), 1e-10);
    }
}

static void a_smeared_insulator_has_its_level_well_inside_the_gap(fixture *f)
{
    const ritz_crystal molecule = hydrogen_molecule(f, 5, 1.4);
    const ritz_scf_info sharp = solved(f, molecule, (ritz_scf_options){.bands = 2});
    EXPECT(sharp.fermi_level[0] == sharp.eigenvalues[0] && sharp.occupations[0] == 2 && sharp.occupations[1] == 0);
    for (ritz_smearing kind = RITZ_GAUSSIAN; kind <= RITZ_METHFESSEL_PAXTON; kind++) {
        const ritz_scf_info info = solved(f, molecule, (ritz_scf_options){.smearing = kind, .width = 0.01});
        EXPECT_EQUAL(info.bands, 5);
        EXPECT_AT_MOST(info.eigenvalues[0] + 0.04, info.fermi_level[0]);
        EXPECT_AT_MOST(info.fermi_level[0], info.eigenvalues[1] - 0.04);
        EXPECT_AT_MOST(fabs(info.energy.total - sharp.energy.total), 1e-8);
    }
}

static void a_fixed_magnetization_gives_each_spin_its_electrons(fixture *f)
{
    ritz_scf_options options = {.spin_polarized = true, .fixed_magnetization = true, .magnetization = -1};
    ritz_scf_info info = solved(f, hydrogen_atom(f, 5), options);
    EXPECT(info.bands == 1 && electrons_of_spin(info, 0) == 0 && electrons_of_spin(info, 1) == 1);
    EXPECT(info.fermi_level[0] == info.eigenvalues[1] && info.fermi_level[1] == info.eigenvalues[1]);

    options.magnetization = 0.4;
    options.smearing = RITZ_MARZARI_VANDERBILT;
    options.width = 0.02;
    info = solved(f, hydrogen_atom(f, 5), options);
    EXPECT_AT_MOST(fabs(electrons_of_spin(info, 0) - 0.7) + fabs(electrons_of_spin(info, 1) - 0.3), 1e-10);
}

static void bad_fillings_are_refused_with_the_cause(fixture *f)
{
    const ritz_crystal c = silicon_crystal(f);
    expect_refused(f, aluminium_crystal(f), (ritz_scf_options){0}, "3, is odd");
    expect_refused(f, c, (ritz_scf_options){.charge = 0.5}, "7.5, is not whole");
    expect_refused(f, c, (ritz_scf_options){.charge = 8}, "0 electrons");
    expect_refused(f, c, (ritz_scf_options){.bands = 3}, "too few bands: there are 3, but 8 electrons need at least 4");
    expect_refused(f, c, (ritz_scf_options){.bands = 4, .smearing = RITZ_GAUSSIAN, .width = 0.01}, "5 with smearing");
    expect_refused(f, c, (ritz_scf_options){.smearing = RITZ_GAUSSIAN}, "positive width");
    expect_refused(f, c, (ritz_scf_options){.width = 0.01}, "without a kind of smearing");
    expect_refused(f, c, (ritz_scf_options){.spin_polarized = true}, "needs smearing, or a fixed magnetization");
    expect_refused(f, c, (ritz_scf_options){.fixed_magnetization = true}, "needs spin polarization");
    ritz_scf_options magnet = {.spin_polarized = true, .fixed_magnetization = true, .magnetization = 1};
    expect_refused(f, c, magnet, "4.5 electrons have spin up");
    magnet.magnetization = 10;
    expect_refused(f, c, magnet, "cannot have a magnetization of 10");
}

int main(void)
{
    const test tests[] = {TEST(ewald_energies_are_the_published_ones, ONE_TYPE),
                          TEST(bad_crystals_are_refused_with_the_cause, ONE_TYPE),
                          TEST(operations_and_points_are_counted_rightly, ONE_TYPE),
                          TEST(the_grid_holds_only_planes_with_a_wave_as_in_pw_x, ONE_TYPE),
                          TEST(a_list_is_merged_and_starts_at_zero, ONE_TYPE),
                          TEST(points_stand_for_their_stars_as_in_pw_x, ONE_TYPE),
                          TEST(screws_and_pure_translations_change_nothing, ONE_TYPE),
                          TEST(bad_points_are_refused_with_the_cause, ONE_TYPE),
                          TEST(every_smearing_matches_pw_x, ONE_TYPE),
                          TEST(a_smeared_insulator_has_its_level_well_inside_the_gap, ONE_TYPE),
                          TEST(a_fixed_magnetization_gives_each_spin_its_electrons, ONE_TYPE),
                          TEST(bad_fillings_are_refused_with_the_cause, ONE_TYPE)};
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

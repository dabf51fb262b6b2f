/* Self-consistency, at cutoffs far too low for physics. */
#include "support/planewave_scf.h"

#include <math.h>
#include <string.h>

static const double HARTREE_IN_EV = 27.211386245988;

static const ritz_scf_options coarse = {.cutoff = 3, .functional = "pw"};

static ritz_crystal bent_silicon(fixture *f)
{
    const ritz_crystal crystal = silicon_crystal(f);
    atoms_of(crystal)[1] = (ritz_atom){.position = {0.27, 0.24, 0.22}};
    return crystal;
}

static int64_t points_of(ritz_scf_info info)
{
    return (int64_t)info.grid[0] * info.grid[1] * info.grid[2];
}

static void expect_close(const double *a, const double *b, int64_t count, double tolerance)
{
    for (int64_t i = 0; i < count; i++) EXPECT_AT_MOST(fabs(a[i] - b[i]), tolerance);
}

/* The one-lane build adds nothing to tests of the host's work but time. */
static void skip_on_one_lane(const fixture *f)
{
    if (strcmp(ritz_context_info(f->ctx).kernels, "reference") == 0) skip_test("the vector build covers it");
}

/* Against pw.x 6.7 */

/*  &system ibrav = 0, nat = 1, ntyp = 1, ecutwfc = 50, nr1 = 24, nr2 = 24, nr3 = 24, input_dft = 'pbe', nbnd = 10,
 *    nspin = 2, starting_magnetization(1) = 0.4, occupations = 'smearing', smearing = 'mv', degauss = 0.04 /
 *  &electrons conv_thr = 1d-12 /
 *  K_POINTS automatic
 *  3 3 3 0 0 0 */
static void ferromagnetic_iron_matches_pw_x(fixture *f)
{
    skip_on_one_lane(f);
    const double h = 2.71, cell[3][3] = {{-h, h, h}, {h, -h, h}, {h, h, -h}};
    const ritz_scf_info info = ground_state(f, crystal_of(f, gth_iron, cell, 1, &(ritz_atom){.magnetization = 0.4}),
                                            (ritz_scf_options){.cutoff = 25,
                                                               .grid = {24, 24, 24},
                                                               .functional = "PBE",
                                                               .kgrid = {3, 3, 3},
                                                               .bands = 10,
                                                               .spin_polarized = true,
                                                               .smearing = RITZ_MARZARI_VANDERBILT,
                                                               .width = 0.02,
                                                               .tolerance = 1e-12});
    EXPECT_AT_MOST(fabs(info.energy.total - -38.82720432 / 2), 1e-6);
    EXPECT_AT_MOST(fabs(info.fermi_level[0] - 15.2986 / HARTREE_IN_EV), 1e-5);
    EXPECT_AT_MOST(fabs(info.magnetization - 3.02), 0.005);
    EXPECT_AT_MOST(fabs(info.absolute_magnetization - 3.49), 0.005);
    const double at_gamma[2][6] = {{4.6704, 11.0278, 11.0278, 11.0278, 13.3544, 13.3544},
                                   {4.6015, 16.7598, 16.7598, 16.7598, 20.9324, 20.9324}};
    for (int s = 0; s < 2; s++)
        for (int n = 0; n < 6; n++)
            EXPECT_AT_MOST(
                fabs(info.eigenvalues[s * info.kpoint_count * info.bands + n] - at_gamma[s][n] / HARTREE_IN_EV), 1e-5);
}

/*  &system ibrav = 0, nat = 2, ntyp = 1, ecutwfc = 12, nr1 = 24, nr2 = 24, nr3 = 24, input_dft = 'pbe', nbnd = 5,
 *    nspin = 2, tot_magnetization = 2 /
 *  &electrons conv_thr = 1d-12 /
 *  K_POINTS gamma */
static void a_triplet_of_silicon_matches_pw_x(fixture *f)
{
    const double cell[3][3] = {{8, 0, 0}, {0, 8, 0}, {0, 0, 9}};
    const ritz_atom atoms[] = {{0}, {.position = {0, 0, 0.47}}};
    const ritz_scf_info info = ground_state(f, crystal_of(f, gth_silicon, cell, 2, atoms),
                                            (ritz_scf_options){.cutoff = 6,
                                                               .grid = {24, 24, 24},
                                                               .functional = "pbe",
                                                               .spin_polarized = true,
                                                               .fixed_magnetization = true,
                                                               .magnetization = 2});
    EXPECT_AT_MOST(fabs(info.energy.total - -15.48803212 / 2), 2e-6);
    EXPECT_AT_MOST(fabs(info.forces[5] - 0.06375425 / 2), 1e-5);
    EXPECT_AT_MOST(fabs(info.magnetization - 2), 1e-10);
}

/* Identities */

static void forces_are_the_slope_of_the_energy(fixture *f)
{
    skip_on_one_lane(f);
    label("an insulator");
    expect_force_is_slope(f, bent_silicon(f), coarse);

    label("a magnetic metal in a GGA");
    const ritz_crystal magnet = bent_silicon(f);
    expect_force_is_slope(f, magnet,
                          (ritz_scf_options){.cutoff = 3,
                                             .functional = "pbe",
                                             .kpoint_count = 1,
                                             .kpoints = &(ritz_kpoint){{0.25, 0.1, 0}, 1},
                                             .no_symmetry = true,
                                             .smearing = RITZ_GAUSSIAN,
                                             .width = 0.03,
                                             .spin_polarized = true,
                                             .fixed_magnetization = true,
                                             .magnetization = 1.5});
}

static void symmetry_changes_nothing(fixture *f)
{
    skip_on_one_lane(f);
    const ritz_crystal crystal = silicon_crystal(f);
    atoms_of(crystal)[1] = (ritz_atom){.position = {0.23, 0.23, 0.23}};
    ritz_scf_options o = {.cutoff = 3, .grid = {12, 12, 12}, .kgrid = {2, 2, 2}, .tolerance = 1e-13};
    const ritz_scf_info with = ground_state(f, crystal, o);
    o.no_symmetry = true;
    const ritz_scf_info without = ground_state(f, crystal, o);
    EXPECT(with.symmetries > 1 && without.symmetries == 1 && with.kpoint_count < without.kpoint_count);
    EXPECT_AT_MOST(fabs(with.energy.total - without.energy.total), 1e-10);
    EXPECT_AT_MOST(0.01, fabs(with.forces[0]));
    expect_close(with.forces, without.forces, 6, 1e-6);
}

static void a_supercell_folds_the_k_points(fixture *f)
{
    ritz_scf_options o = {.cutoff = 3, .grid = {12, 12, 12}, .kgrid = {2, 1, 1}, .no_symmetry = true};
    const double one = ground_state(f, bent_silicon(f), o).energy.total;
    o.grid[0] = 24, o.kgrid[0] = 1;
    EXPECT_AT_MOST(fabs(ground_state(f, supercell_of(bent_silicon(f), 2, 1, 1), o).energy.total - 2 * one), 1e-8);
}

/* pw.x's PBE differs from Libxc's only in the last digits of a constant. */
static void both_names_of_pbe_agree_with_and_without_spin(fixture *f)
{
    skip_on_one_lane(f);
    double energies[3][2];
    for (int kind = 0; kind < 3; kind++)
        for (int name = 0; name < 2; name++) {
            const ritz_scf_options o = {.cutoff = 3,
                                        .functional = name ? "GGA_X_PBE + gga_c_pbe" : "SLA PW PBX PBC",
                                        .kgrid = {1, 1, 1},
                                        .smearing = RITZ_GAUSSIAN,
                                        .width = 0.02,
                                        .spin_polarized = kind > 0,
                                        .fixed_magnetization = kind > 0,
                                        .magnetization = kind == 2 ? 1 : 0};
            energies[kind][name] = ground_state(f, aluminium_crystal(f), o).energy.total;
        }
    expect_close(energies[0], energies[1], 2, 1e-9);
    for (int kind = 0; kind < 3; kind++) {
        EXPECT_AT_MOST(fabs(energies[kind][0] - energies[kind][1]), 5e-7);
        EXPECT_AT_MOST(5e-8, fabs(energies[kind][0] - energies[kind][1]));
    }
}

/* Only the first has tables. The densities span many octaves, and the jump of Perdew and Zunger's correlation. */
static void equal_spins_have_the_potential_of_none(fixture *f)
{
    const char *const names[] = {"pz", "vwn", "pbesol", "blyp"};
    const ritz_crystal crystal = hydrogen_molecule(f, 8, 1);
    for (int64_t i = 0; i < COUNT(names); i++) {
        label("%s", names[i]);
        enum { POINTS = 15 * 15 * 15 };
        double *density = scratch(2 * POINTS, sizeof *density), *potentials = scratch(3 * POINTS, sizeof *potentials);
        for (int j = 0; j < 2 * POINTS; j++) density[j] = 1.001 + cos(2 * M_PI * (j % 15) / 15);
        for (int spins = 1; spins <= 2; spins++) {
            const ritz_scf_options o = {.cutoff = 3,
                                        .grid = {15, 15, 15},
                                        .functional = names[i],
                                        .charge = -80,
                                        .no_symmetry = true,
                                        .spin_polarized = spins == 2,
                                        .fixed_magnetization = spins == 2};
            ritz_scf *scf = new_scf(f, crystal, o);
            EXPECT_OK(ritz_scf_set_density(scf, density));
            EXPECT_OK(ritz_scf_get_potential(scf, potentials + (spins - 1) * POINTS));
        }
        expect_close(potentials, potentials + POINTS, 2 * POINTS, 1e-11);
    }
}

static void single_precision_comes_close(fixture *f)
{
    ritz_scf_options o = coarse;
    const ritz_scf_info exact = ground_state(f, bent_silicon(f), o);
    o.single_precision = true;
    const ritz_scf_info rough = ground_state(f, bent_silicon(f), o);
    EXPECT_AT_MOST(fabs(rough.energy.total - exact.energy.total), 2e-5);
    expect_close(rough.forces, exact.forces, 6, 5e-4);
}

static void threads_change_no_bit_of_the_potential(fixture *f)
{
    double *potentials[2];
    int64_t points = 0;
    for (int i = 0; i < 2; i++) {
        switch_context(f, (ritz_context_options){.threads = 1 + 2 * i});
        ritz_scf *scf = new_scf(f, bent_silicon(f), (ritz_scf_options){.cutoff = 10, .functional = "pbe"});
        points = points_of(ritz_scf_describe(scf));
        potentials[i] = scratch(points, sizeof(double));
        EXPECT_OK(ritz_scf_get_potential(scf, potentials[i]));
    }
    expect_close(potentials[0], potentials[1], points, 0);
}

/* Converged means checked */

static void a_hot_metal_gets_the_bands_that_it_needs(fixture *f)
{
    ritz_scf_options o = {.cutoff = 5, .bands = 3, .smearing = RITZ_FERMI_DIRAC, .width = 0.08};
    const ritz_scf_info few = ground_state(f, aluminium_crystal(f), o);
    o.bands = 45;
    const ritz_scf_info many = ground_state(f, aluminium_crystal(f), o);
    EXPECT(few.bands > 10 && many.bands == 45);
    EXPECT_AT_MOST(many.occupations[few.bands], 1e-7);
    EXPECT_AT_MOST(fabs(few.energy.total - many.energy.total), 1e-7);

    o.bands = 0, o.width = 3;
    EXPECT_REFUSED(ritz_scf_run(new_scf(f, aluminium_crystal(f), o), NULL));
    EXPECT(strstr(ritz_message(f->ctx), "occupies all"));
}

/* The second run starts from orbitals that have converged in another potential. */
static void a_new_density_leads_back_to_the_ground_state(fixture *f)
{
    ritz_scf *scf = new_scf(f, bent_silicon(f), coarse);
    EXPECT_OK(ritz_scf_run(scf, NULL));
    const ritz_scf_info first = ritz_scf_describe(scf);
    double *density = scratch(points_of(first), sizeof *density), *flat = scratch(points_of(first), sizeof *flat),
           sum = 0;
    EXPECT_OK(ritz_scf_get_density(scf, density));
    for (int64_t i = 0; i < points_of(first); i++) sum += density[i], flat[i] = 1;
    EXPECT_AT_MOST(fabs(sum / points_of(first) * pow(10.26, 3) / 4 - 8), 1e-10);
    EXPECT_OK(ritz_scf_set_density(scf, flat));
    EXPECT_OK(ritz_scf_run(scf, NULL));
    EXPECT_AT_MOST(fabs(ritz_scf_describe(scf).energy.total - first.energy.total), 1e-9);

    ritz_scf *informed = new_scf(f, bent_silicon(f), coarse);
    EXPECT_OK(ritz_scf_set_density(informed, density));
    EXPECT_OK(ritz_scf_run(informed, NULL));
    EXPECT_AT_MOST(ritz_scf_describe(informed).iterations, first.iterations - 2);
    flat[3] = NAN;
    EXPECT_STATUS(ritz_scf_set_density(scf, flat), RITZ_NOT_FINITE);
}

/* Of three distant protons, a wave of charge favours two for a while, and then the third. The orbitals on the two
 * remain eigenvectors, and from about every other start too little of them reaches the third for LOBPCG to notice. */
static bool misses_a_band_and_finds_it(fixture *f, uint64_t seed)
{
    const double cell[3][3] = {{72, 0, 0}, {0, 3, 0}, {0, 0, 3}}, waves[] = {0.002, 0.002, 0.002, 0.002, -0.002};
    const ritz_atom atoms[] = {{0}, {.position = {1.0 / 3, 0, 0}}, {.position = {2.0 / 3, 0, 0}}};
    const ritz_scf_options o = {.cutoff = 3, .charge = 1, .no_symmetry = true, .max_iterations = 1, .seed = seed};
    ritz_scf *scf = new_scf(f, crystal_of(f, gth_hydrogen, cell, 3, atoms), o);
    const ritz_scf_info info = ritz_scf_describe(scf);
    const int64_t points = points_of(info), plane = points / info.grid[0];
    double *density = scratch(points, sizeof *density), lowest = 0;
    for (int64_t w = 0; w < COUNT(waves); w++) {
        for (int64_t i = 0; i < points; i++)
            density[i] = 1 + waves[w] * cos(2 * M_PI * (double)(i - i % plane) / points);
        EXPECT_OK(ritz_scf_set_density(scf, density));
        if (waves[w] < 0) EXPECT_OK(ritz_scf_bands(scf, 1, info.kpoints, 1, &lowest, NULL));
        EXPECT_STATUS(ritz_scf_run(scf, NULL), RITZ_ITERATION_LIMIT);
    }
    EXPECT_AT_MOST(fabs(ritz_scf_describe(scf).eigenvalues[0] - lowest), 1e-3);
    return strstr(ritz_message(f->ctx), "missed");
}

static void a_band_that_the_orbitals_missed_is_found(fixture *f)
{
    for (uint64_t seed = 0; !misses_a_band_and_finds_it(f, 1000 * seed); seed++) EXPECT_AT_MOST(seed, 30);
}

static void the_error_bounds_the_energy_at_any_tolerance(fixture *f)
{
    skip_on_one_lane(f);
    ritz_scf_options o = coarse;
    o.tolerance = 1e-14;
    const ritz_scf_info exact = ground_state(f, bent_silicon(f), o);
    for (int digits = 3; digits <= 9; digits += 2) {
        label("1e-%d", digits);
        o.tolerance = pow(10, -digits);
        const ritz_scf_info info = ground_state(f, bent_silicon(f), o);
        EXPECT_AT_MOST(exact.energy.total, info.energy.total + 1e-13);
        EXPECT_AT_MOST(info.energy.total, exact.energy.total + 3 * o.tolerance);
    }
}

static int stop_at_the_third(void *last_energy, const ritz_progress *progress)
{
    *(double *)last_energy = progress->values[0];
    return progress->iteration == 3;
}

static void a_run_cut_short_says_so_and_goes_on(fixture *f)
{
    const double energy = ground_state(f, bent_silicon(f), coarse).energy.total;
    double told = 0;
    ritz_scf_options o = coarse;
    o.monitor = stop_at_the_third, o.monitor_user = &told;
    ritz_scf *scf = new_scf(f, bent_silicon(f), o);
    ritz_report report;
    EXPECT_STATUS(ritz_scf_run(scf, &report), RITZ_CANCELLED);
    const ritz_scf_info info = ritz_scf_describe(scf);
    EXPECT(report.iterations == 3 && info.iterations == 3 && !info.converged && info.error > 1e-10 && info.forces);
    EXPECT_AT_MOST(fabs(info.energy.total - energy), 0.01);
    EXPECT_OK(ritz_scf_run(scf, &report));
    EXPECT_EQUAL(ritz_scf_describe(scf).iterations, 3 + report.iterations);
    EXPECT_AT_MOST(fabs(ritz_scf_describe(scf).energy.total - energy), 1e-9);
    EXPECT_AT_MOST(fabs(told - energy), 1e-9);

    o = coarse, o.max_iterations = 2;
    scf = new_scf(f, bent_silicon(f), o);
    EXPECT_STATUS(ritz_scf_run(scf, &report), RITZ_ITERATION_LIMIT);
    EXPECT(report.iterations == 2 && !report.converged && !ritz_scf_describe(scf).converged);
}

static void bands_repeat_the_eigenvalues_in_any_memory(fixture *f)
{
    const ritz_scf_options o = {.cutoff = 3, .kgrid = {2, 2, 1}, .bands = 7, .no_symmetry = true, .tolerance = 1e-13};
    enum { POINTS = 4, VALUES = POINTS * 7 };
    ritz_scf *scf = new_scf(f, bent_silicon(f), o);
    EXPECT_OK(ritz_scf_run(scf, NULL));
    const ritz_scf_info info = ritz_scf_describe(scf);
    double values[VALUES], *density = scratch(points_of(info), sizeof *density);
    ritz_report report;
    EXPECT_EQUAL(info.kpoint_count, POINTS);
    EXPECT_OK(ritz_scf_bands(scf, POINTS, info.kpoints, 7, values, &report));
    expect_close(values, info.eigenvalues, VALUES, 3e-6);
    EXPECT_REFUSED(ritz_scf_bands(scf, POINTS, info.kpoints, 10000, values, NULL));
    EXPECT_OK(ritz_scf_get_density(scf, density));

    /* Just too little memory for the points at once. */
    size_t cap = 0;
    for (int batches = 1; batches <= 2; batches++) {
        switch_context(f, (ritz_context_options){.max_memory = cap});
        scf = new_scf(f, bent_silicon(f), o);
        EXPECT_OK(ritz_scf_set_density(scf, density));
        EXPECT_OK(ritz_scf_bands(scf, POINTS, info.kpoints, 7, values, &report));
        EXPECT_AT_MOST(batches, report.batches);
        expect_close(values, info.eigenvalues, VALUES, 3e-6);
        cap = ritz_profile_read(f->ctx).peak_memory / 10 * 7;
    }
}

static void bad_options_are_refused_with_the_cause(fixture *f)
{
    const struct {
        ritz_scf_options options;
        const char *cause;
    } cases[] = {
        {{.cutoff = 0}, "cutoff"},
        {{.cutoff = NAN}, "cutoff"},
        {{.cutoff = 3, .density_cutoff = 6}, "four times"},
        {{.cutoff = 3, .tolerance = -1}, "tolerance"},
        {{.cutoff = 3, .mixing = 3}, "mixing"},
        {{.cutoff = 3, .history = 1000}, "history"},
        {{.cutoff = 3, .max_iterations = -1}, "max_iterations"},
        {{.cutoff = 3, .bands = 500}, "plane waves"},
        {{.cutoff = 3, .functional = "HSE"}, "hybrid"},
        {{.cutoff = 3, .functional = "hyb_gga_xc_b3lyp"}, "hybrid"},
        {{.cutoff = 3, .functional = "mgga_x_scan+mgga_c_scan"}, "meta-GGA"},
        {{.cutoff = 3, .functional = "vdW-DF2"}, "non-local"},
        {{.cutoff = 3, .functional = "gga_xc_vv10"}, "non-local"},
        {{.cutoff = 3, .functional = "lda_k_tf"}, "kinetic"},
        {{.cutoff = 3, .functional = "gga_x_lb"}, "without an energy"},
        {{.cutoff = 3, .functional = "lda_x+nonsense"}, "unknown"},
        {{.cutoff = 3, .functional = " "}, "unknown"},
    };
    const ritz_crystal crystal = silicon_crystal(f);
    for (int64_t i = 0; i < COUNT(cases); i++) {
        label("case %" PRId64, i);
        ritz_scf *scf;
        EXPECT_REFUSED(ritz_scf_create(f->ctx, &crystal, &cases[i].options, &scf));
        EXPECT(!scf && strstr(ritz_message(f->ctx), cases[i].cause));
    }
}

static void memory_may_run_out_anywhere(fixture *f)
{
    const ritz_crystal crystal = bent_silicon(f);
    ritz_status status = RITZ_OUT_OF_MEMORY;
    for (size_t cap = 4096; status == RITZ_OUT_OF_MEMORY; cap += cap / (f->is_gpu ? 1 : 4)) {
        const size_t mark = ownership_mark();
        ritz_context *outer = f->ctx;
        switch_context(f, (ritz_context_options){.max_memory = cap});
        ritz_scf *scf;
        status = ritz_scf_create(f->ctx, &crystal, &coarse, &scf);
        if (status == RITZ_OK) status = ritz_scf_run(scf, NULL);
        ritz_scf_destroy(scf);
        release_since(mark);
        f->ctx = outer;
    }
    EXPECT_OK(status);
}

int main(void)
{
    const test tests[] = {
        TEST(ferromagnetic_iron_matches_pw_x, ONE_TYPE),
        TEST(a_triplet_of_silicon_matches_pw_x, ONE_TYPE),
        TEST(forces_are_the_slope_of_the_energy, ONE_TYPE),
        TEST(symmetry_changes_nothing, ONE_TYPE),
        TEST(a_supercell_folds_the_k_points, ONE_TYPE),
        TEST(both_names_of_pbe_agree_with_and_without_spin, ONE_TYPE),
        TEST(equal_spins_have_the_potential_of_none, ONE_TYPE),
        TEST(single_precision_comes_close, ONE_TYPE),
        TEST(threads_change_no_bit_of_the_potential, ONE_TYPE),
        TEST(a_hot_metal_gets_the_bands_that_it_needs, ONE_TYPE),
        TEST(a_new_density_leads_back_to_the_ground_state, ONE_TYPE),
        TEST(a_band_that_the_orbitals_missed_is_found, ONE_TYPE),
        TEST(the_error_bounds_the_energy_at_any_tolerance, ONE_TYPE),
        TEST(a_run_cut_short_says_so_and_goes_on, ONE_TYPE),
        TEST(bands_repeat_the_eigenvalues_in_any_memory, ONE_TYPE),
        TEST(bad_options_are_refused_with_the_cause, ONE_TYPE),
        TEST(memory_may_run_out_anywhere, ONE_TYPE),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

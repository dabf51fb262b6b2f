/* The crystals of RITZ_SHARED against pw.x, and silicon against the values that DFTK publishes. A CPU runs only the
 * quickest, unless RITZ_TEST_LARGE is set. */
#include "support/planewave_scf.h"

#include <ritz/pw_input.h>

#include <jansson.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void skip_unless_large(const fixture *f)
{
    const bool one_lane = strcmp(ritz_context_info(f->ctx).kernels, "reference") == 0;
    if (!f->is_gpu && (one_lane || !getenv("RITZ_TEST_LARGE"))) skip_test("it takes a GPU or RITZ_TEST_LARGE");
}

static const char *shared_path(const char *folder, const char *name, const char *ending)
{
    const char *shared = getenv("RITZ_SHARED");
    char *path = scratch(PATH_MAX, 1);
    snprintf(path, PATH_MAX, "%s/data/%s/%s%s", shared ? shared : "../shared", folder, name, ending);
    if (access(path, R_OK) != 0) skip_test("the crystals are not in RITZ_SHARED");
    return path;
}

static void release_json(void *json)
{
    json_decref(json);
}

static void release_input(void *input)
{
    ritz_pw_input_destroy(input);
}

static ritz_pw_input *shared_input(fixture *f, const char *name)
{
    ritz_pw_input *input;
    EXPECT_OK(ritz_pw_input_read(f->ctx, shared_path("crystals", name, ".in"), &input));
    return own(input, release_input);
}

static void expect_near(const char *what, double value, const json_t *expected, double tolerance)
{
    label("%s", what);
    EXPECT(json_is_number(expected));
    EXPECT_AT_MOST(fabs(value - json_number_value(expected)), tolerance);
}

static ritz_energy expect_as_pw_x(fixture *f, const char *name)
{
    const json_t *all = own(json_load_file(shared_path("crystals", "reference", ".json"), 0, NULL), release_json);
    const json_t *known = json_object_get(json_object_get(all, "cases"), name);
    const ritz_pw_input *input = shared_input(f, name);
    const ritz_scf_info info = ground_state(f, input->crystal, input->options);
    const int atoms = input->crystal.atom_count;

    expect_near("energy", info.energy.total, json_object_get(known, "total_energy"),
                atoms * (strstr(name, "upf") ? 2e-6 : 1e-6));
    expect_near("points", info.kpoint_count, json_object_get(known, "irreducible_kpoints"), 0);
    if (input->options.smearing)
        expect_near("Fermi level", info.fermi_level[0], json_object_get(known, "fermi_level"), 1e-5);
    for (int n = 0; n < input->options.bands; n++)
        expect_near("eigenvalue", info.eigenvalues[n], json_array_get(json_object_get(known, "gamma_eigenvalues"), n),
                    1e-5);
    for (int i = 0; i < 3 * atoms; i++)
        expect_near("force", info.forces[i],
                    json_array_get(json_array_get(json_object_get(known, "forces"), i / 3), i % 3), 1e-5);
    return info.energy;
}

/* Kinetic, local, non-local, Hartree, exchange-correlation, Ewald, remainder and -TS, by a direct evaluation. */
static void expect_terms(ritz_energy e, const double expected[8], double tolerance)
{
    const double terms[] = {e.kinetic, e.local,     e.nonlocal, e.hartree, e.exchange_correlation,
                            e.ewald,   e.remainder, e.entropy};
    for (int i = 0; i < 8; i++) {
        label("term %d", i);
        EXPECT_AT_MOST(fabs(terms[i] - expected[i]), tolerance);
    }
}

static void si2_lda_gth(fixture *f)
{
    if (strcmp(ritz_context_info(f->ctx).kernels, "reference") == 0) skip_unless_large(f);
    expect_terms(expect_as_pw_x(f, __func__),
                 (double[]){3.177343, -2.144149, 1.579185, 0.558848, -2.403353, -8.400465, -0.294893, 0}, 3e-6);
}

static void si2_pbe_upf(fixture *f)
{
    skip_unless_large(f);
    expect_as_pw_x(f, __func__);
}

static void si8_pbe_gth(fixture *f)
{
    skip_unless_large(f);
    expect_terms(expect_as_pw_x(f, __func__),
                 (double[]){13.352825, -8.993815, 6.219156, 2.540489, -9.821549, -33.586680, -0.840325, 0}, 3e-6);
}

static void si8_pbe_upf(fixture *f)
{
    skip_unless_large(f);
    expect_terms(expect_as_pw_x(f, __func__),
                 (double[]){13.099153, -9.757260, 4.549302, 2.542340, -12.531517, -33.586680, 2.214530, 0}, 5e-6);
}

static void al_lda_gth(fixture *f)
{
    skip_unless_large(f);
    expect_terms(expect_as_pw_x(f, __func__),
                 (double[]){0.892036, 0.368259, 0.388474, 0.004446, -0.806327, -2.714721, -0.228795, -0.003639}, 3e-6);
}

static void al_pbe_upf(fixture *f)
{
    skip_unless_large(f);
    expect_as_pw_x(f, __func__);
}

static void si64_lda_gth(fixture *f)
{
    skip_unless_large(f);
    expect_as_pw_x(f, __func__);
}

static void forces_with_a_core_correction_are_the_slope_of_the_energy(fixture *f)
{
    ritz_crystal crystal = silicon_crystal(f);
    crystal.species = shared_input(f, "si2_pbe_upf")->crystal.species;
    EXPECT(ritz_pseudo_describe(crystal.species[0]).core_correction);
    atoms_of(crystal)[1] = (ritz_atom){.position = {0.27, 0.24, 0.22}};
    expect_force_is_slope(f, crystal, (ritz_scf_options){.cutoff = 4});
}

/* DFTK counts eigenvalues without the remainder. */
static void expect_as_dftk(fixture *f, const char *pseudo, const char *functional, double energy, const double gamma[8])
{
    const double c = 5.131570667152971, cell[3][3] = {{0, c, c}, {c, 0, c}, {c, c, 0}};
    const ritz_atom atoms[] = {{.position = {0.125, 0.125, 0.125}}, {.position = {-0.125, -0.125, -0.125}}};
    const ritz_scf_options o = {.cutoff = 25,
                                .grid = {36, 36, 36},
                                .functional = functional,
                                .kgrid = {3, 3, 3},
                                .bands = 8,
                                .tolerance = 1e-12};
    const ritz_scf_info info = ground_state(f, crystal_of(f, pseudo, cell, 2, atoms), o);
    label("%s", functional);
    EXPECT_AT_MOST(fabs(info.energy.total - energy), 1e-5);
    for (int n = 0; n < 8; n++) EXPECT_AT_MOST(fabs(info.eigenvalues[n] - info.energy.remainder / 8 - gamma[n]), 1e-5);
}

static void silicon_matches_dftk(fixture *f)
{
    skip_unless_large(f);
    static const char for_pbe[] = "Si GTH-PBE-q4\n2 2\n0.44 1 -6.26928833\n2\n"
                                  "0.43563383 2 8.95174150 -2.70627082\n3.49378060\n0.49794218 1 2.43127673\n";
    expect_as_dftk(
        f, gth_silicon, "lda_x+lda_c_vwn", -7.911817522631,
        (double[]){-0.17856647, 0.26188254, 0.26188254, 0.26188254, 0.35407037, 0.35407037, 0.35407037, 0.37687116});
    expect_as_dftk(
        f, for_pbe, "gga_x_pbe+gga_c_pbe", -7.854477356672,
        (double[]){-0.18121026, 0.25884055, 0.25884055, 0.25884055, 0.35169235, 0.35169235, 0.35169235, 0.38060640});
}

int main(void)
{
    const test tests[] = {
        TEST(si2_lda_gth, ONE_TYPE),          TEST(si2_pbe_upf, ONE_TYPE),
        TEST(si8_pbe_gth, ONE_TYPE),          TEST(si8_pbe_upf, ONE_TYPE),
        TEST(al_lda_gth, ONE_TYPE),           TEST(al_pbe_upf, ONE_TYPE),
        TEST(si64_lda_gth, ONE_TYPE),         TEST(forces_with_a_core_correction_are_the_slope_of_the_energy, ONE_TYPE),
        TEST(silicon_matches_dftk, ONE_TYPE),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

/* The reader of pw.x's input. */
#include "support/harness.h"

#include <ritz/planewave.h>

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SILICON \
    "Si\n2 2\n0.44 1 -7.33610297\n2\n0.42273813 2 5.90692831 -1.26189397\n3.25819622\n0.48427842 1 2.72701346\n"
#define SPECIES "ATOMIC_SPECIES\nSi 28.086 Si.gth\n"
#define ONE_ATOM SPECIES "ATOMIC_POSITIONS crystal\nSi 0 0 0\n"
#define SYSTEM(more) "&system ibrav=2, celldm(1)=10, nat=1, ntyp=1, ecutwfc=12\n" more " /\n"
#define EXPECT_CLOSE(a, b) EXPECT_AT_MOST(fabs((a) - (b)), 1e-9)

static const double angstrom = 1 / 0.529177210903;
static char folder[] = "/tmp/ritz-pw-input-XXXXXX", input_path[64], pseudo_path[64];

static bool save(const char *path, const char *text)
{
    unlink(path); /* to write over a file makes some file systems wait for the disk */
    FILE *stream = fopen(path, "w");
    if (stream) fputs(text, stream);
    return stream && fclose(stream) == 0;
}

static void destroy_input(void *input)
{
    ritz_pw_input_destroy(input);
}

static ritz_status try_text(fixture *f, const char *text, ritz_pw_input **input)
{
    label("%s", text);
    EXPECT(save(input_path, text));
    const ritz_status status = ritz_pw_input_read(f->ctx, input_path, input);
    own(*input, destroy_input);
    return status;
}

__attribute__((format(printf, 2, 3))) static ritz_pw_input *input_of(fixture *f, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    ritz_pw_input *input;
    EXPECT_OK(try_text(f, text, &input));
    return input;
}

static void expect_vector(const double *found, double x, double y, double z)
{
    EXPECT_CLOSE(found[0], x);
    EXPECT_CLOSE(found[1], y);
    EXPECT_CLOSE(found[2], z);
}

static void defaults_are_those_of_pw_x(fixture *f)
{
    const ritz_pw_input *input = input_of(f, SYSTEM("degauss=0.1") ONE_ATOM);
    const ritz_scf_options *o = &input->options;
    EXPECT_EQUAL(o->cutoff, 6);
    EXPECT_EQUAL(o->tolerance, 5e-7);
    EXPECT(!o->smearing && !o->width && !o->spin_polarized && !o->functional && !o->kpoint_count && !o->kgrid[0]);
    EXPECT(strcmp(input->labels[0], "Si") == 0 && strcmp(input->pseudo_paths[0], pseudo_path) == 0);
}

static void namelists_have_fortrans_syntax(fixture *f)
{
    const ritz_pw_input *input = input_of(
        f, "\xef\xbb\xbf A title\r\n&CONTROL Title = 'it''s / ! & =', Pseudo_Dir=\"./\" tstress = T,\r\n/\r\n"
           "# a comment\r\n\r\n\t&System IBRAV = 8, celldm = 1.D1, , 1.5 celldm( 2 )=+.12e1 ! b/a\r\n"
           "nat=1,ntyp=1,ecutwfc=\r\n 3d1, ecutrho = 150, nosym=.TRUE., input_dft=' PBE ', nbnd=7, nr1=30\r\n"
           "occupations='Smearing', smearing='M-V', degauss=0.02, nspin=2, starting_magnetization(1:2)=2*0.5,\r\n"
           "tot_charge=-1, tot_magnetization=3, lda_plus_u=.false., Hubbard_U(1)=0.0, vdw_corr='none'\r\n&end\r\n"
           "&electrons conv_thr=1.0d-8, mixing_beta=.3, mixing_ndim=5, electron_maxstep=9/\r\n&ions\r\n/\r\n"
           "k_points (Automatic)\r\n 2, 3, 4 1 0 1 ! shifted\r\n" ONE_ATOM);
    const ritz_scf_options *o = &input->options;
    expect_vector(input->crystal.cell[1], 0, 12, 0);
    expect_vector(input->crystal.cell[2], 0, 0, 15);
    EXPECT(o->cutoff == 15 && o->density_cutoff == 75 && o->no_symmetry && o->bands == 7 && o->grid[0] == 30);
    EXPECT(strcmp(o->functional, "PBE") == 0 && o->smearing == RITZ_MARZARI_VANDERBILT && o->width == 0.01);
    EXPECT(o->spin_polarized && o->fixed_magnetization && o->magnetization == 3 && o->charge == -1);
    EXPECT(o->tolerance == 5e-9 && o->mixing == 0.3 && o->history == 5 && o->max_iterations == 9);
    EXPECT(o->kgrid[0] == 2 && o->kgrid[2] == 4 && o->kshift[0] && !o->kshift[1] && input->wants_stress);
    EXPECT_EQUAL(input->crystal.atoms[0].magnetization, 0.5);
}

static void lattices_are_those_that_pw_x_prints(fixture *f)
{
    /* In units of a, for b = 1.2 a, c = 1.5 a and the cosines 0.1, 0.2 and 0.3. */
    static const struct {
        int ibrav;
        double a[3][3];
    } printed[] = {
        {1, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}},
        {2, {{-0.5, 0, 0.5}, {0, 0.5, 0.5}, {-0.5, 0.5, 0}}},
        {3, {{0.5, 0.5, 0.5}, {-0.5, 0.5, 0.5}, {-0.5, -0.5, 0.5}}},
        {-3, {{-0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0.5, 0.5, -0.5}}},
        {4, {{1, 0, 0}, {-0.5, 0.866025, 0}, {0, 0, 1.5}}},
        {5, {{0.67082, -0.387298, 0.632456}, {0, 0.774597, 0.632456}, {-0.67082, -0.387298, 0.632456}}},
        {-5, {{-0.267307, 0.681376, 0.681376}, {0.681376, -0.267307, 0.681376}, {0.681376, 0.681376, -0.267307}}},
        {6, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1.5}}},
        {7, {{0.5, -0.5, 0.75}, {0.5, 0.5, 0.75}, {-0.5, -0.5, 0.75}}},
        {8, {{1, 0, 0}, {0, 1.2, 0}, {0, 0, 1.5}}},
        {9, {{0.5, 0.6, 0}, {-0.5, 0.6, 0}, {0, 0, 1.5}}},
        {-9, {{0.5, -0.6, 0}, {0.5, 0.6, 0}, {0, 0, 1.5}}},
        {91, {{1, 0, 0}, {0, 0.6, -0.75}, {0, 0.6, 0.75}}},
        {10, {{0.5, 0, 0.75}, {0.5, 0.6, 0}, {0, 0.6, 0.75}}},
        {11, {{0.5, 0.6, 0.75}, {-0.5, 0.6, 0.75}, {-0.5, -0.6, 0.75}}},
        {12, {{1, 0, 0}, {0.12, 1.193985, 0}, {0, 0, 1.5}}},
        {-12, {{1, 0, 0}, {0, 1.2, 0}, {0.3, 0, 1.469694}}},
        {13, {{0.5, 0, -0.75}, {0.12, 1.193985, 0}, {0.5, 0, 0.75}}},
        {-13, {{0.5, 0.6, 0}, {-0.5, 0.6, 0}, {0.3, 0, 1.469694}}},
        {14, {{1, 0, 0}, {0.36, 1.144727, 0}, {0.3, 0.062897, 1.468347}}}};
    for (int l = 0; l < COUNT(printed); l++) {
        const int ibrav = printed[l].ibrav;
        const char *const forms[] = {"celldm=10, 1.2, 1.5, 0.1, 0.2, 0.3",
                                     ibrav == 14 ? "A=5, B=6, C=7.5, cosBC=0.1, cosAC=0.2, cosAB=0.3"
                                                 : "A=5, B=6, C=7.5, cosAB=0.1, cosAC=0.2"};
        for (int form = 0; form < 2; form++) {
            const ritz_pw_input *input =
                input_of(f, "&system ibrav=%d, %s, nat=1, ntyp=1, ecutwfc=9 /\n" ONE_ATOM, ibrav, forms[form]);
            for (int i = 0; i < 3; i++)
                for (int j = 0; j < 3; j++)
                    EXPECT_AT_MOST(fabs(input->crystal.cell[i][j] / (form ? 5 * angstrom : 10) - printed[l].a[i][j]),
                                   1e-6);
        }
    }
}

static void every_unit_gives_the_same_crystal(fixture *f)
{
    const char *const cells[][3] = {{"", "bohr", "1"},
                                    {"", "", "1"},
                                    {"", "{angstrom}", "0.529177210903"},
                                    {"celldm(1)=5", "alat", "0.2"},
                                    {"celldm(1)=5", "", "0.2"}};
    for (int c = 0; c < COUNT(cells); c++) {
        const char *u = cells[c][2], *alat = *cells[c][0] ? "1 1.6 -0.4" : "0.5 0.8 -0.2";
        const char *const positions[][2] = {{"crystal", "0.3 2/3 -(1/2)^3 0 0 1"},
                                            {"(bohr)", "5 8 -2"},
                                            {"Angstrom", "5*0.529177210903 8*0.529177210903 -2*0.529177210903"},
                                            {"alat", alat},
                                            {"", alat}};
        for (int p = 0; p < COUNT(positions); p++) {
            const ritz_pw_input *input =
                input_of(f,
                         "&system ibrav=0, nat=1, ntyp=1, ecutwfc=9 %s /\n" SPECIES "ATOMIC_POSITIONS %s\nSi %s\n"
                         "CELL_PARAMETERS %s\n10*%s 0 0\n3*%s 12*%s 0\n\n0 0 16*%s",
                         cells[c][0], positions[p][0], positions[p][1], cells[c][1], u, u, u, u);
            expect_vector(input->crystal.cell[1], 3, 12, 0);
            expect_vector(input->crystal.atoms[0].position, 0.3, 2.0 / 3, -0.125);
        }
    }
}

static void lists_of_kpoints_are_reduced(fixture *f)
{
    const ritz_pw_input *input = input_of(f, SYSTEM("") ONE_ATOM "K_POINTS\n2\n0.25 0.25 0.25 1\n0.25 0.25 0.75 3\n");
    EXPECT(input->options.kpoint_count == 2 && input->options.kpoints[1].weight == 3 && !input->path.kpoint_count);
    expect_vector(input->options.kpoints[1].k, 0.25, 0.5, 0);

    input = input_of(f, SYSTEM("") ONE_ATOM "K_POINTS crystal_c\n3\n0 0 0.1 1\n0.5 0 0.1 2\n0 0.5 0.1 3\n");
    EXPECT_EQUAL(input->options.kpoint_count, 6);
    expect_vector(input->options.kpoints[4].k, 0.5, 0.25, 0.1);
}

static void paths_have_corners_and_jumps(fixture *f)
{
    ritz_pw_input *input = input_of(f, "&control calculation='bands' /\n" SYSTEM("") ONE_ATOM
                                    "K_POINTS tpiba_b\n4\ngG 4\n0 1 0 0 ! X\nL 2\n0 0 0 20 # Gamma point\n");
    const ritz_band_path *path = &input->path;
    EXPECT(input->wants_bands && !input->options.kpoint_count && path->kpoint_count == 8 && path->corner_count == 4);
    expect_vector(path->kpoints[2].k, 0, 0.25, 0.25);
    EXPECT_CLOSE(path->distances[4], 2 * M_PI / 10);
    EXPECT_EQUAL(path->distances[5], path->distances[4]);
    EXPECT_CLOSE(path->distances[7], (1 + sqrt(0.75)) * 2 * M_PI / 10);
    const char *const labels[] = {"Γ", "X", "L", "Γ"};
    for (int i = 0; i < 4; i++) EXPECT(strcmp(path->corners[i].label, labels[i]) == 0);

    EXPECT_OK(ritz_pw_input_set_path(input, "G, X | Y 1/2 0 1/2, 0 0 0", 21));
    EXPECT(path->kpoint_count == 22 && path->corners[2].point == 11 && !*path->corners[3].label);
    const char *const faulty[] = {"", "G", "G,,X", "G X", "G,Q", "G|X", "G, 0 0 x", "G, A 0 0 0 1"};
    for (int i = 0; i < COUNT(faulty); i++) EXPECT_REFUSED(ritz_pw_input_set_path(input, faulty[i], 21));
    EXPECT_EQUAL(path->kpoint_count, 22);
}

static void faults_are_named_with_their_line(fixture *f)
{
    static const char *const cases[][2] = {
        {SYSTEM("ecutwfx=1") ONE_ATOM, "line 2: the keyword 'ecutwfx' is unknown"},
        {SYSTEM("conv_thr=1") ONE_ATOM, "line 2: 'conv_thr' belongs in &electrons"},
        {SYSTEM("noncolin=.true.") ONE_ATOM, "line 2: noncolin = .true. is not supported"},
        {SYSTEM("Hubbard_U(1)=4") ONE_ATOM, "line 2: Hubbard_U = 4 is not supported"},
        {SYSTEM("vdw_corr='d3'") ONE_ATOM, "line 2: vdw_corr = 'd3' is not supported"},
        {SYSTEM("occupations='tetrahedra'") ONE_ATOM, "line 2: occupations = 'tetrahedra' is not"},
        {SYSTEM("occupations=smearing") ONE_ATOM, "line 2: 'occupations' must be a string in quotes"},
        {SYSTEM("occupations='smearing'") ONE_ATOM, "line 2: occupations = 'smearing' needs a positive degauss"},
        {SYSTEM("smearing='cold") ONE_ATOM, "line 2: this string has no closing quote"},
        {SYSTEM("input_dft='hse'") ONE_ATOM, "line 2: input_dft: the functional 'hse' is a hybrid"},
        {SYSTEM("nspin=2") ONE_ATOM, "line 2: nspin = 2 needs"},
        {SYSTEM("nspin=2, starting_magnetization(2)=0.5") ONE_ATOM, "with an index up to ntyp"},
        {SYSTEM("nbnd=4.5") ONE_ATOM, "line 2: 'nbnd' must be a whole number"},
        {SYSTEM("nbnd=4 5") ONE_ATOM, "line 2: 'nbnd' has one value too many"},
        {SYSTEM("nbnd 4") ONE_ATOM, "line 2: expected a keyword with '='"},
        {SYSTEM("degauss=nan") ONE_ATOM, "line 2: 'degauss' must be a number"},
        {SYSTEM("celldm(1)=10,26") ONE_ATOM, "line 2: '10,26' has a decimal comma"},
        {SYSTEM("celldm(7)=1") ONE_ATOM, "line 2: the index must be"},
        {SYSTEM("A=5") ONE_ATOM, "line 2: give either celldm or A"},
        {SYSTEM("ibrav=4") ONE_ATOM, "line 2: ibrav = 4 needs a positive celldm(3)"},
        {SYSTEM("ibrav=15") ONE_ATOM, "line 2: pw.x has no lattice"},
        {SYSTEM("ibrav=5, celldm(4)=-0.7") ONE_ATOM, "line 2: no cell with ibrav = 5"},
        {SYSTEM("ibrav=0") ONE_ATOM, "CELL_PARAMETERS is missing"},
        {SYSTEM("nat=2") ONE_ATOM, "line 5: ATOMIC_POSITIONS ends before"},
        {SYSTEM("nat=2000000000") ONE_ATOM, "line 2: nat must be from 1 to"},
        {SYSTEM("") ONE_ATOM "Si 0.25 0.25 0.25", "line 7: 'Si' is no card"},
        {SYSTEM("") ONE_ATOM "HUBBARD (ortho-atomic)", "line 7: the card HUBBARD is not supported"},
        {SYSTEM("") ONE_ATOM "K_POINTS automatic\n4 4 4", "line 8: a shift of the grid is missing"},
        {SYSTEM("") ONE_ATOM "K_POINTS tpiba_b\n3\nG 90000\nX 90000\nL 1", "line 7: the path has more than"},
        {SYSTEM("") SPECIES "ATOMIC_POSITIONS\nGe 0 0 0", "line 6: 'Ge' is not in ATOMIC_SPECIES"},
        {SYSTEM("") SPECIES "ATOMIC_POSITIONS\nSi 1/0 0 0", "line 6: a coordinate must be a number"},
        {SYSTEM("") SPECIES "ATOMIC_POSITIONS\nSi 0,5 0,0 0,0", "line 6: '0,5' has a decimal comma"},
        {SYSTEM("") "ATOMIC_SPECIES\nSi 28 absent.upf\n", "absent.upf: cannot read"},
        {SYSTEM("") SYSTEM(""), "line 3: &system appears twice"},
        {"&control calculation='vc-relax' /\n" SYSTEM("") ONE_ATOM, "line 1: calculation = 'vc-relax' is not"},
        {"&system nat=1", "line 1: &system has no closing '/'"},
        {"&system nat=1\n" ONE_ATOM, "line 2: expected a keyword with '=', or the '/' that ends &system"},
        {SILICON, "no input of pw.x"}};
    for (int i = 0; i < COUNT(cases); i++) {
        ritz_pw_input *input;
        EXPECT_STATUS(try_text(f, cases[i][0], &input), RITZ_BAD_FILE);
        label("%s, in place of %s", ritz_message(f->ctx), cases[i][1]);
        EXPECT(!input && strstr(ritz_message(f->ctx), cases[i][1]) && strstr(ritz_message(f->ctx), input_path));
    }
}

static void a_file_cut_anywhere_is_refused(fixture *f)
{
    const char whole[] = "&control title='a' /\n" SYSTEM("celldm(2:3)=2*1.") SPECIES "ATOMIC_POSITIONS\nSi (1/2) 0 0";
    for (size_t length = 1; length + 1 < sizeof whole; length += 3) {
        char text[sizeof whole] = "";
        ritz_pw_input *input;
        memcpy(text, whole, length);
        EXPECT_STATUS(try_text(f, text, &input), RITZ_BAD_FILE);
    }
}

int main(void)
{
    if (!mkdtemp(folder)) return EXIT_FAILURE;
    snprintf(input_path, sizeof input_path, "%s/pw.in", folder);
    snprintf(pseudo_path, sizeof pseudo_path, "%s/Si.gth", folder);
    if (!save(pseudo_path, SILICON)) return EXIT_FAILURE;
    unsetenv("ESPRESSO_PSEUDO");
    const test tests[] = {
        TEST(defaults_are_those_of_pw_x, ONE_TYPE),          TEST(namelists_have_fortrans_syntax, ONE_TYPE),
        TEST(lattices_are_those_that_pw_x_prints, ONE_TYPE), TEST(every_unit_gives_the_same_crystal, ONE_TYPE),
        TEST(lists_of_kpoints_are_reduced, ONE_TYPE),        TEST(paths_have_corners_and_jumps, ONE_TYPE),
        TEST(faults_are_named_with_their_line, ONE_TYPE),    TEST(a_file_cut_anywhere_is_refused, ONE_TYPE)};
    const int status = run_suite(EVERY_BACK_END, tests, COUNT(tests));
    unlink(input_path);
    unlink(pseudo_path);
    rmdir(folder);
    return status;
}

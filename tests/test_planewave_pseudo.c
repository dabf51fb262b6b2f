/* Pseudopotentials: the two layouts of GTH, UPF files that are written here from GTH's formulas in real space, and bad
 * files. */
#include "support/planewave_scf.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Silicon, with made-up terms to reach every formula. */
static const char cp2k_model[] = "Si GTH-PADE-q4\n2 2\n"
                                 "0.44 4 -7.3 0.2 -0.03 0.002\n4\n"
                                 "0.42 3 5.9 -1.3 0.2\n3.3 -0.1\n0.4\n"
                                 "0.48 2 2.7 -0.2\n0.3\n"
                                 "0.55 1 -0.4\n"
                                 "0.6 1 0.3\n";
static const char abinit_model[] = "Goedecker pseudopotential for Si\n"
                                   "14 4 070301 zatom,zion,pspdat\n10 1 3 0 2001 0 pspcod,pspxc,lmax,lloc,mmax,r2well\n"
                                   "0.44 4 -7.3 0.2 -0.03 2D-3 rloc nloc c1 c2 c3 c4\n4 nnonloc\n"
                                   "0.42 3 5.9 -1.3 0.2 rs ns hs11 hs12 hs13\n3.3 -0.1\n0.4\n"
                                   "0.48 2 2.7 -0.2\n0.3\n0.01 0.02 kp11 kp12\n0.03\n"
                                   "0.55 1 -0.4\n0.04\n"
                                   "0.6 1 0.3\n0\n";

enum { CHANNELS = 7 };
static const struct {
    int l, n;
    double radius;
} channels[CHANNELS] = {{0, 0, 0.42}, {0, 1, 0.42}, {0, 2, 0.42}, {1, 0, 0.48},
                        {1, 1, 0.48}, {2, 0, 0.55}, {3, 0, 0.6}};
static const double coupling[CHANNELS][CHANNELS] = {{5.9, -1.3, 0.2},  {-1.3, 3.3, -0.1}, {0.2, -0.1, 0.4},
                                                    {[3] = 2.7, -0.2}, {[3] = -0.2, 0.3}, {[5] = -0.4},
                                                    {[6] = 0.3}};

/* Writing UPF */

typedef struct upf_style {
    int version, points;
    bool logarithmic, core;
} upf_style;

static const upf_style linear = {2, 401, false, false}, logarithmic = {2, 300, true, false},
                       old = {1, 300, true, false};

enum { RADII = CHANNELS, SPACINGS, LOCAL, CORE, DENSITY }; /* the numbers before these are projectors */

/* In Rydberg. */
static double sample(upf_style style, int function, int i)
{
    const double step = 12.0 / (style.points - 1), r = style.logarithmic ? exp(i * step - 9.5) : i * step;
    const double x = r / 0.44, t = x * x, screened = r > 0 ? erf(x / M_SQRT2) / r : M_2_SQRTPI / (0.44 * M_SQRT2);
    switch (function) {
    case RADII: return r;
    case SPACINGS: return style.logarithmic ? r * step : step;
    case LOCAL: return 2 * (-4 * screened + exp(-t / 2) * (-7.3 + t * (0.2 + t * (-0.03 + t * 0.002))));
    case CORE: return 0.05 * exp(-r * r);
    case DENSITY: return r * r * exp(-r * r / 4);
    default: break;
    }
    const double power = channels[function].l + 2 * channels[function].n + 1, y = r / channels[function].radius;
    return pow(y, power) * exp(-y * y / 2) * sqrt(2 / (channels[function].radius * tgamma(power + 0.5)));
}

static void write_array(FILE *out, upf_style style, const char *name, const char *rest_of_tag, int function)
{
    fprintf(out, "<%s%s\n", name, rest_of_tag);
    for (int i = 0; i < style.points; i++) fprintf(out, " %.11E%s", sample(style, function, i), i % 4 == 3 ? "\n" : "");
    fprintf(out, "\n</%s>\n", name);
}

static void write_header(FILE *out, upf_style style)
{
    fputs("<PP_INFO>\n&input title='a < b' /\n<PP_HEADER is_paw=\"T\">\n</PP_INFO>\n", out);
    if (style.version == 1)
        fprintf(
            out,
            "<PP_HEADER>\n 0 Version\n Si Element\n NC Norm - Conserving\n %c Core Correction\n"
            " SLA  PZ   NOGX NOGC   PZ   Exchange-Correlation\n 4.0 Z valence\n 0.0 Total energy\n 0.0 0.0 Cutoffs\n"
            " 3 Max l\n %d Points\n 0 %d Wavefunctions, Projectors\n</PP_HEADER>\n",
            style.core ? 'T' : 'F', style.points, CHANNELS);
    else
        fprintf(out,
                "<PP_HEADER author=\"A & B <a@b>\" comment='z_valence=\"9\"'\nelement=\" Si\" pseudo_type=\"NC\"\n"
                "is_ultrasoft=\"F\" is_paw=\"false\" has_so=\".false.\" core_correction=\"%s\" functional=\"PZ\"\n"
                "z_valence = \" 4.0\" mesh_size=\"%d\" number_of_proj=\"%d\"/>\n",
                style.core ? ".TRUE." : "F", style.points, CHANNELS);
}

static void write_projectors(FILE *out, upf_style style)
{
    for (int i = 0; i < CHANNELS; i++) {
        char name[24] = "PP_BETA", rest[80];
        if (style.version == 1) {
            snprintf(rest, sizeof rest, ">\n%d %d Beta L\n%d", i + 1, channels[i].l, style.points);
        } else {
            snprintf(name, sizeof name, "PP_BETA.%d", i + 1);
            snprintf(rest, sizeof rest, " angular_momentum=\"%d\" cutoff_radius_index=\"%d\">", channels[i].l,
                     style.points);
        }
        write_array(out, style, name, rest, i);
    }
    fputs("<PP_DIJ>\n", out);
    if (style.version == 1) fprintf(out, "%d Number of nonzero Dij\n", CHANNELS * (CHANNELS + 1) / 2);
    for (int i = 0; i < CHANNELS; i++)
        for (int j = style.version == 1 ? i : 0; j < CHANNELS; j++) {
            if (style.version == 1) fprintf(out, "%d %d ", i + 1, j + 1);
            fprintf(out, "%g\n", 2 * coupling[i][j]);
        }
    fputs("</PP_DIJ>\n", out);
}

static char *upf_model(upf_style style)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (style.version == 2) fputs("<UPF version=\"2.0.1\">\n", out);
    write_header(out, style);
    write_array(out, style, "PP_R", ">", RADII);
    write_array(out, style, "PP_RAB", " type=\"real\">", SPACINGS);
    if (style.core) write_array(out, style, "PP_NLCC", ">", CORE);
    write_array(out, style, "PP_LOCAL", ">", LOCAL);
    write_projectors(out, style);
    write_array(out, style, "PP_RHOATOM", ">", DENSITY);
    fclose(out);
    return own(text, free);
}

/* With its first occurrence of one text replaced by another. */
static char *edited(const char *text, const char *from, const char *to)
{
    const char *place = strstr(text, from);
    EXPECT(place);
    char *result;
    EXPECT(asprintf(&result, "%.*s%s%s", (int)(place - text), text, to, place + strlen(from)) >= 0);
    return own(result, free);
}

/* Good files */

static ritz_crystal bent_crystal(fixture *f, const char *pseudo)
{
    const ritz_crystal silicon = silicon_crystal(f);
    return crystal_of(f, pseudo, silicon.cell, 2, (ritz_atom[2]){[1].position = {0.27, 0.24, 0.22}});
}

static const ritz_scf_options coarse = {.cutoff = 2.5, .tolerance = 1e-12};

static ritz_scf_info solved(fixture *f, const char *pseudo)
{
    return ground_state(f, bent_crystal(f, pseudo), coarse);
}

static void expect_alike(ritz_scf_info a, ritz_scf_info b, double tolerance)
{
    EXPECT_AT_MOST(fabs(a.energy.total - b.energy.total), tolerance);
    EXPECT_AT_MOST(fabs(a.energy.remainder - b.energy.remainder), tolerance);
    for (int i = 0; i < 6; i++) EXPECT_AT_MOST(fabs(a.forces[i] - b.forces[i]), 100 * tolerance);
}

static void every_format_gives_the_same_ground_state(fixture *f)
{
    const ritz_scf_info exact = solved(f, cp2k_model);
    const char *const others[] = {abinit_model, upf_model(linear), upf_model(logarithmic), upf_model(old)};
    for (int i = 0; i < COUNT(others); i++) {
        label("format %d", i);
        const ritz_pseudo_info info = ritz_pseudo_describe(parse_pseudo(f, others[i]));
        EXPECT(strcmp(info.element, "Si") == 0 && info.atomic_number == 14 && info.valence == 4);
        EXPECT(info.projectors == 21 && !info.core_correction);
        expect_alike(solved(f, others[i]), exact, 2e-7);
    }
}

static void a_core_correction_enters_the_energy_and_its_slope(fixture *f)
{
    const char *text = upf_model((upf_style){2, 401, false, true});
    EXPECT(ritz_pseudo_describe(parse_pseudo(f, text)).core_correction);
    const ritz_scf_info with = solved(f, text);
    EXPECT_AT_MOST(with.energy.exchange_correlation, solved(f, cp2k_model).energy.exchange_correlation - 0.1);
    expect_alike(solved(f, upf_model((upf_style){1, 300, true, true})), with, 2e-7);
    expect_force_is_slope(f, bent_crystal(f, text), coarse);
}

static void files_are_read_as_people_save_them(fixture *f)
{
    const char *saved = "\xef\xbb\xbf# From the CP2K collection\r\n\r\n  si gth-pade-q4 GTH-LDA-q4\r\n\t2\t2 0\r\n"
                        "0.44 1 -7.33610297D0 # local\r\n2\r\n\r\n0.42273813 2 5.90692831 -1.26189397\r\n"
                        "3.25819622\r\n0.48427842 1 +2.72701346\r\n#";
    expect_alike(solved(f, saved), solved(f, gth_silicon), 0);
    parse_pseudo(f, edited(upf_model(linear), "<PP_RHOATOM>\n 0.00000000000E+00", "<pp_rhoatom >1.5-120"));
}

static void the_functional_is_that_of_the_file(fixture *f)
{
    const struct {
        const char *text, *functional;
    } cases[] = {{cp2k_model, "pz"},
                 {edited(cp2k_model, "PADE", "PBE"), "pbe"},
                 {edited(cp2k_model, "GTH-PADE-q4", ""), NULL},
                 {edited(abinit_model, "10 1 ", "10 11 "), "pbe"},
                 {edited(abinit_model, "10 1 ", "10 -1007 "), "lda_x+lda_c_vwn"},
                 {edited(upf_model(linear), "\"PZ\"", "\" SLA  PW   PBX  PBC \""), "sla pw pbx pbc"}};
    for (int i = 0; i < COUNT(cases); i++) {
        const char *found = ritz_pseudo_describe(parse_pseudo(f, cases[i].text)).functional;
        label("case %d gave %s", i, found ? found : "none");
        EXPECT(cases[i].functional ? found && strcmp(found, cases[i].functional) == 0 : !found);
    }
}

/* Were the start a poor one, the first step would move the density far. */
static void the_free_atom_is_a_close_start(fixture *f)
{
    const ritz_crystal atom = crystal_of(f, gth_silicon, hydrogen_atom(f, 11).cell, 1, &(ritz_atom){0});
    ritz_scf *scf = new_scf(
        f, atom, (ritz_scf_options){.cutoff = 4, .smearing = RITZ_GAUSSIAN, .width = 0.01, .max_iterations = 1});
    EXPECT_STATUS(ritz_scf_run(scf, NULL), RITZ_ITERATION_LIMIT);
    EXPECT_AT_MOST(ritz_scf_describe(scf).error, 0.01);
}

static void published_files_have_the_remainder_of_pw_x(fixture *f)
{
    const struct {
        const char *name;
        double mean_potential;
    } files[] = {{"Si-dojo-pbe.upf", 0.06920405}, {"Si-q4-pbe.cp2k", -0.02626016}, {"Si-q4-lda.gth", -0.03686160}};
    const char *shared = getenv("RITZ_SHARED");
    for (int i = 0; i < COUNT(files); i++) {
        char path[4096];
        snprintf(path, sizeof path, "%s/data/pseudo/%s", shared ? shared : "../shared", files[i].name);
        if (access(path, R_OK) != 0) skip_test("the published pseudopotentials are not in RITZ_SHARED");
        ritz_pseudo *pseudo;
        EXPECT_OK(ritz_pseudo_read(f->ctx, path, &pseudo));
        ritz_crystal crystal = silicon_crystal(f);
        crystal.species = &pseudo;
        ritz_scf *scf = new_scf(f, crystal, (ritz_scf_options){.cutoff = 2, .max_iterations = 1});
        ritz_pseudo_destroy(pseudo); /* what was made from it stays valid */
        EXPECT_STATUS(ritz_scf_run(scf, NULL), RITZ_ITERATION_LIMIT);
        EXPECT_AT_MOST(fabs(ritz_scf_describe(scf).energy.remainder / 8 - files[i].mean_potential), 1e-8);
    }
}

/* Bad files */

static void expect_unread(fixture *f, const char *text, const char *cause)
{
    ritz_pseudo *pseudo;
    expect_message(f, ritz_pseudo_parse(f->ctx, text, &pseudo), cause);
    EXPECT(!pseudo);
}

static void bad_files_are_refused_with_the_cause(fixture *f)
{
    const char *upf = upf_model(linear), *old_upf = upf_model(old);
    const char *const cases[][4] = {
        {upf, "is_ultrasoft=\"F\"", "is_ultrasoft=\"T\"", "line 8: ultrasoft"},
        {upf, "\"NC\"", "\"USPP\"", "ultrasoft"},
        {upf, "is_paw=\"false\"", "is_paw=\"true\"", "PAW"},
        {upf, "has_so=\".false.\"", "has_so=\".true.\"", "spin-orbit"},
        {upf, "has_so=\".false.\"", "has_so=\"maybe\"", "'maybe'"},
        {upf, "core_correction=\"F\"", "core_correction=\"T\"", "<PP_NLCC> is missing"},
        {upf, "z_valence = ", "valence=", "z_valence is missing"},
        {upf, "mesh_size=\"401\"", "mesh_size=\"402\"", "ends after 401 of its 402"},
        {upf, "mesh_size=\"401\"", "mesh_size=\"400\"", "goes on after"},
        {upf, "mesh_size=\"401\"", "mesh_size=\"4000000000\"", "mesh_size is 4000000000"},
        {upf, "number_of_proj=\"7\"", "number_of_proj=\"8\"", "<PP_BETA.8> is missing"},
        {upf, "angular_momentum=\"3\"", "angular_momentum=\"4\"", "from 0 to 3"},
        {upf, "3.00000000000E-02", "NaN", "line 11: the value 'NaN' is not finite"},
        {upf, "3.00000000000E-02", "7.0", "do not ascend"},
        {upf, "\n-2.6\n", "\n2.6\n", "not symmetric"},
        {old_upf, " NC ", " US ", "ultrasoft"},
        {old_upf, "<PP_DIJ>", "<PP_ADDINFO></PP_ADDINFO><PP_DIJ>", "spin-orbit"},
        {old_upf, "\n7 7 ", "\n7 8 ", "the column is 8"},
        {cp2k_model, "Si", "Qq", "line 1: 'Qq' is not the symbol of an element"},
        {cp2k_model, "2 2\n", "20 2\n", "valence of 22"},
        {cp2k_model, "0.44 4", "0.44 3", "line 3: unexpected '0.002'"},
        {cp2k_model, "0.44 4", "-0.44 4", "radius"},
        {cp2k_model, "0.42 3", "0.42 4", "at most 3"},
        {cp2k_model, "3.3 -0.1", "3,3 -0.1", "line 6: a non-local coefficient '3,3' is not a number"},
        {cp2k_model, "3.3 -0.1", "3.3e200 -0.1", "absurdly large"},
        {cp2k_model, "\n4\n", "\n4 SOC\n", "spin-orbit"},
        {cp2k_model, "\n4\n", "\nNLCC 1\n0.3 1 20.0\n4\n", "core correction"},
        {cp2k_model, "0.6 1 0.3\n", "0.6 1 0.3\nH GTH-PADE-q1\n", "one potential"},
        {abinit_model, "10 1 ", "8 1 ", "pspcod is 8"},
        {abinit_model, "14 4 ", "140 4 ", "atomic number 140"}};
    for (int i = 0; i < COUNT(cases); i++) expect_unread(f, edited(cases[i][0], cases[i][1], cases[i][2]), cases[i][3]);
    expect_unread(f, "", "neither UPF nor");
    expect_unread(f, "\xff\xfeS", "UTF-16");
    expect_unread(f, "H\r1\r0.2 0\r0\r", "CR alone");
    expect_unread(f, "<html></html>", "<PP_HEADER> is missing");
    ritz_pseudo *pseudo;
    expect_message(f, ritz_pseudo_read(f->ctx, "no/such.upf", &pseudo), "no/such.upf: cannot read");
    EXPECT_REFUSED(ritz_pseudo_parse(f->ctx, NULL, &pseudo));
}

/* A cut within the very last number cannot show. */
static void a_file_cut_short_is_refused(fixture *f)
{
    const char *const texts[] = {cp2k_model, abinit_model, upf_model((upf_style){2, 5, true, true}),
                                 upf_model((upf_style){1, 5, true, true})};
    for (int i = 0; i < COUNT(texts); i++) {
        parse_pseudo(f, texts[i]);
        for (size_t length = 0; length + strlen("0.3\n") <= strlen(texts[i]); length++) {
            const size_t mark = ownership_mark();
            expect_unread(f, own(strndup(texts[i], length), free), "line ");
            release_since(mark);
        }
    }
}

int main(void)
{
    const test tests[] = {TEST(every_format_gives_the_same_ground_state, ONE_TYPE),
                          TEST(a_core_correction_enters_the_energy_and_its_slope, ONE_TYPE),
                          TEST(files_are_read_as_people_save_them, ONE_TYPE),
                          TEST(the_functional_is_that_of_the_file, ONE_TYPE),
                          TEST(the_free_atom_is_a_close_start, ONE_TYPE),
                          TEST(published_files_have_the_remainder_of_pw_x, ONE_TYPE),
                          TEST(bad_files_are_refused_with_the_cause, ONE_TYPE),
                          TEST(a_file_cut_short_is_refused, ONE_TYPE)};
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}

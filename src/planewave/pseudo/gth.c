/* The parameters of Goedecker, Teter and Hutter, as CP2K and ABINIT lay them out. The two differ in their heads, and
 * in that ABINIT's has spin-orbit coefficients and may label its lines. */
#include "planewave/pseudo/pseudo.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xc.h>

enum { ABINIT_GTH_CODE = 10 };

static void skip_comments(scanner *s)
{
    for (skip_space(s); s->at < s->end && (*s->at == '#' || *s->at == '!'); skip_space(s)) skip_line(s);
}

static void next_line(scanner *s)
{
    skip_line(s);
    skip_comments(s);
}

static word peek(scanner s)
{
    return scan_word(&s);
}

static bool at_number(const scanner *s)
{
    const word w = peek(*s);
    return w.length > 0 && (isdigit((unsigned char)*w.text) || *w.text == '-' || *w.text == '+' || *w.text == '.');
}

/* A label may follow, but no further number. */
static void finish_line(scanner *s, const char *after)
{
    if (at_number(s)) expect_line_end(s, after);
    next_line(s);
}

static int scan_count(scanner *s, const char *what, int most)
{
    const int64_t count = scan_whole_number(s, what);
    if (count > most) complain(s, RITZ_BAD_FILE, "%s is %" PRId64 ", but can be at most %d", what, count, most);
    return count > most ? 0 : (int)count;
}

static void check_radius(scanner *s, double radius)
{
    if (radius < 0.01 || radius > 10) complain(s, RITZ_BAD_FILE, "the radius %g is not from 0.01 to 10 bohr", radius);
}

/* A name such as GTH-PBE-q4. Like pw.x, this takes the Pade form for the LDA of Perdew and Zunger. */
static void take_functional_from_name(ritz_pseudo *p, word name)
{
    const size_t prefix = strlen("GTH-");
    if (name.length <= prefix || !is_word((word){name.text, prefix}, "GTH-")) return;
    word middle = {name.text + prefix, 0};
    while (prefix + middle.length < name.length && isalnum((unsigned char)middle.text[middle.length])) middle.length++;
    if (is_word(middle, "PADE") || is_word(middle, "LDA")) middle = (word){"pz", 2};
    for (size_t i = 0; i < middle.length && i + 1 < sizeof p->functional; i++)
        p->functional[i] = (char)tolower((unsigned char)middle.text[i]);
}

/* A negative code is two of Libxc's numbers, of three digits each. */
static void take_functional_from_code(ritz_pseudo *p, double code)
{
    static const struct {
        int code;
        const char *name;
    } known[] = {{1, "pz"},   {2, "pz"},     {7, "pw"},     {11, "pbe"},      {14, "revpbe"},    {18, "blyp"},
                 {-20, "pz"}, {-1009, "pz"}, {-1012, "pw"}, {-101130, "pbe"}, {-106131, "blyp"}, {-116133, "pbesol"}};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (code == known[i].code) snprintf(p->functional, sizeof p->functional, "%s", known[i].name);
    if (p->functional[0] || code >= 0 || code <= -1e6) return;
    char *first = xc_functional_get_name((int)-code / 1000), *second = xc_functional_get_name((int)-code % 1000);
    if (second) snprintf(p->functional, sizeof p->functional, "%s%s%s", first ? first : "", first ? "+" : "", second);
    free(first);
    free(second);
}

static void read_cp2k_head(scanner *s, ritz_pseudo *p)
{
    p->atomic_number = atomic_number_of(s, scan_word(s));
    take_functional_from_name(p, scan_word(s));
    next_line(s);
    for (int l = 0; l == 0 || (l <= HIGHEST_L && at_number(s)); l++) {
        p->gth.electrons[l] = scan_real_number(s, "the number of electrons");
        if (p->gth.electrons[l] < 0) complain(s, RITZ_BAD_FILE, "the number of electrons is negative");
        p->valence += p->gth.electrons[l];
    }
    check_valence(s, p);
    finish_line(s, "the electrons of the s, p, d and f shells");
}

/* Fills the shells in Madelung's order, and takes for the valence those that are outermost. */
static void guess_electrons(ritz_pseudo *p)
{
    enum { SHELLS = 7 };
    double held[SHELLS + 1][HIGHEST_L + 1] = {{0}}, left = fmax(p->atomic_number, p->valence);
    for (int sum = 1; sum <= SHELLS + 1; sum++)
        for (int l = (sum - 1) / 2; l >= 0; l--)
            if (sum - l <= SHELLS) left -= held[sum - l][l] = fmin(left, 4 * l + 2);
    left = p->valence;
    for (int n = SHELLS; n > 0; n--)
        for (int l = HIGHEST_L; l >= 0; l--) {
            const double taken = fmin(left, held[n][l]);
            p->gth.electrons[l] += taken;
            left -= taken;
        }
}

static void read_abinit_head(scanner *s, ritz_pseudo *p)
{
    next_line(s);
    const double z = scan_real_number(s, "the atomic number");
    if (z >= 1 && z <= HEAVIEST_ELEMENT)
        p->atomic_number = (int)z;
    else
        complain(s, RITZ_BAD_FILE, "no element has the atomic number %g", z);
    p->valence = scan_real_number(s, "the valence");
    check_valence(s, p);
    guess_electrons(p);
    next_line(s);
    const int64_t format = scan_whole_number(s, "pspcod");
    if (format != ABINIT_GTH_CODE)
        complain(s, RITZ_BAD_FILE, "pspcod is %" PRId64 ", but of ABINIT's formats only GTH with pspcod 10 is read",
                 format);
    take_functional_from_code(p, scan_real_number(s, "pspxc"));
    next_line(s);
}

static void read_local_part(scanner *s, gth_parameters *g)
{
    g->local_radius = scan_real_number(s, "the local radius");
    check_radius(s, g->local_radius);
    const int count = scan_count(s, "the number of local coefficients", GTH_COEFFICIENTS);
    for (int i = 0; i < count; i++) g->local[i] = scan_parameter(s, "a local coefficient");
    finish_line(s, "the local coefficients");
}

static void read_triangle(scanner *s, int size, const char *what, double h[GTH_PROJECTORS][GTH_PROJECTORS])
{
    for (int i = 0; i < size; i++) {
        for (int j = i; j < size; j++) h[i][j] = h[j][i] = scan_parameter(s, what);
        finish_line(s, "a row of coefficients");
    }
}

static void read_projectors(scanner *s, ritz_pseudo *p, int l, bool has_spin_orbit)
{
    double h[GTH_PROJECTORS][GTH_PROJECTORS];
    p->gth.radius[l] = scan_real_number(s, "the radius of a projector");
    const int count = scan_count(s, "the number of projectors", GTH_PROJECTORS), first = p->channels;
    if (count > 0)
        check_radius(s, p->gth.radius[l]);
    else
        next_line(s);
    read_triangle(s, count, "a non-local coefficient", h);
    for (int i = 0; i < count; i++) {
        p->l[first + i] = l;
        p->gth.order[first + i] = i;
        for (int j = 0; j < count; j++) p->coupling[first + i][first + j] = h[i][j];
    }
    p->channels += count;
    /* h is the average over j = l +- 1/2 already, so that the scalar potential is whole without these. */
    if (has_spin_orbit) read_triangle(s, count, "a spin-orbit coefficient", h);
}

/* The third line starts with a whole number in ABINIT's layout, and with a radius in CP2K's. */
static bool is_abinit_layout(scanner s)
{
    next_line(&s);
    next_line(&s);
    scan_whole_number(&s, "pspcod");
    return s.status == RITZ_OK;
}

ritz_pseudo *read_gth(ritz_context *ctx, scanner *s)
{
    ritz_pseudo p = {.is_gth = true};
    skip_comments(s);
    scanner second_line = *s;
    next_line(&second_line);
    if (!at_number(&second_line)) complain(s, RITZ_BAD_FILE, "this is neither UPF nor the whole of a GTH potential");

    const bool abinit = is_abinit_layout(*s);
    (abinit ? read_abinit_head : read_cp2k_head)(s, &p);
    read_local_part(s, &p.gth);
    if (is_word(peek(*s), "NLCC")) complain(s, RITZ_BAD_FILE, "a core correction is read from UPF, but not from GTH");
    const int momenta = scan_count(s, "the number of angular momenta", HIGHEST_L + 1);
    if (is_word(peek(*s), "SOC")) complain(s, RITZ_BAD_FILE, "spin-orbit pseudopotentials are not supported");
    finish_line(s, "the number of angular momenta");
    for (int l = 0; l < momenta; l++) read_projectors(s, &p, l, abinit && l > 0);
    if (abinit ? at_number(s) : s->at < s->end)
        complain(s, RITZ_BAD_FILE, "%s follows the last projector; a file holds one potential",
                 quote_word(peek(*s)).text);
    return s->status == RITZ_OK ? with_free_atom(ctx, &p) : NULL;
}

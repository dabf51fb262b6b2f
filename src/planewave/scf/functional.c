#include "planewave/scf/functional.h"

#include "planewave/scf/density_table.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <xc.h>

enum { MOST_TERMS = 6, LONGEST_NAME = 200 };

typedef struct recipe {
    int terms[MOST_TERMS]; /* Libxc's numbers, up to the first zero */
    double beta;           /* if set, the first term is a local correlation that gets PBE's gradient correction */
} recipe;

struct functional {
    char name[LONGEST_NAME + 1];
    int spins, term_count;
    double beta;
    xc_func_type terms[MOST_TERMS];
    density_table *tables[MOST_TERMS]; /* of the local terms, without spin */
};

/* Names */

#define PBE_BETA 0.06672455060314922

/* pw.x builds PBE's correlation on that of Perdew and Wang as published, and Libxc on one with more digits. They differ
 * by 1e-7 Hartree an electron. Each short name is followed by the long ones that pseudopotential files use. */
static const struct {
    const char *names;
    recipe recipe;
} known[] = {
    {" pz lda sla+pz sla+pz+nogx+nogc ", {{XC_LDA_C_PZ, XC_LDA_X}, 0}},
    {" pw sla+pw sla+pw+nogx+nogc ", {{XC_LDA_C_PW, XC_LDA_X}, 0}},
    {" vwn sla+vwn sla+vwn+nogx+nogc ", {{XC_LDA_C_VWN, XC_LDA_X}, 0}},
    {" pbe sla+pw+pbx+pbc sla+pw+pbe+pbe ", {{XC_LDA_C_PW, XC_GGA_X_PBE}, PBE_BETA}},
    {" pbesol sla+pw+psx+psc ", {{XC_LDA_C_PW, XC_GGA_X_PBE_SOL}, 0.046}},
    {" revpbe sla+pw+revx+pbc ", {{XC_LDA_C_PW, XC_GGA_X_PBE_R}, PBE_BETA}},
    {" rpbe sla+pw+hhnx+pbc ", {{XC_LDA_C_PW, XC_GGA_X_RPBE}, PBE_BETA}},
    {" wc sla+pw+wcx+pbc ", {{XC_LDA_C_PW, XC_GGA_X_WC}, PBE_BETA}},
    {" pw91 sla+pw+ggx+ggc ", {{XC_GGA_C_PW91, XC_GGA_X_PW91}, 0}},
    {" blyp sla+lyp+b88+blyp ", {{XC_GGA_C_LYP, XC_GGA_X_B88}, 0}},
    {" bp sla+pz+b88+p86 ", {{XC_GGA_C_P86, XC_GGA_X_B88}, 0}},
};

static const char *const HYBRID = "a hybrid", *const META_GGA = "a meta-GGA", *const NONLOCAL = "non-local";

static bool is_among(const char *word, const char *words)
{
    char spaced[LONGEST_NAME + 3];
    snprintf(spaced, sizeof spaced, " %s ", word);
    return strstr(words, spaced);
}

/* In lower case, with one '+' between its words. */
static void tidy_name(const char *name, char *tidy)
{
    size_t length = 0;
    for (bool parted = false; *name; name++) {
        if (strchr("+-, \t\r\n", *name)) {
            parted = length > 0;
            continue;
        }
        if (parted) tidy[length++] = '+';
        tidy[length++] = (char)tolower((unsigned char)*name);
        parted = false;
    }
    tidy[length] = 0;
}

static const char *objection_to_word(const char *word)
{
    if (is_among(word, " hf pbe0 hse hse06 b3lyp x3lyp gaupbe gau scan0 b86bpbex bhandhlyp ")) return HYBRID;
    if (is_among(word, " scan rscan r2scan tpss m06l tb09 meta ")) return META_GGA;
    return is_among(word, " vdw vdw1 vdw2 rvv10 vv10 beef ") ? NONLOCAL : NULL;
}

static const char *objection_to_term(const xc_func_type *term)
{
    const int family = term->info->family, flags = term->info->flags;
    if (family == XC_FAMILY_MGGA) return META_GGA;
    if (family != XC_FAMILY_LDA && family != XC_FAMILY_GGA) return HYBRID;
    if (flags & XC_FLAGS_VV10) return NONLOCAL;
    if (term->info->kind == XC_KINETIC) return "a kinetic energy";
    if (!(flags & XC_FLAGS_3D)) return "for fewer than three dimensions";
    return flags & XC_FLAGS_HAVE_EXC && flags & XC_FLAGS_HAVE_VXC ? NULL : "a potential without an energy";
}

static bool allow(ritz_context *ctx, const char *name, const char *objection)
{
    return REQUIRE(ctx, !objection, "the functional '%s' is %s, but only LDAs and GGAs are supported", name, objection);
}

static recipe recipe_of(ritz_context *ctx, const char *name)
{
    recipe r = {0};
    if (!REQUIRE(ctx, strlen(name) <= LONGEST_NAME, "the functional's name has over %d characters", LONGEST_NAME))
        return r;
    char tidy[LONGEST_NAME + 1], *rest = NULL;
    tidy_name(name, tidy);
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (is_among(tidy, known[i].names)) return known[i].recipe;

    int count = 0;
    bool all_known = true;
    for (char *word = strtok_r(tidy, "+", &rest); word; word = strtok_r(NULL, "+", &rest)) {
        if (!allow(ctx, name, objection_to_word(word)) ||
            !REQUIRE(ctx, count < MOST_TERMS, "the functional '%s' has over %d terms", name, MOST_TERMS))
            return r;
        r.terms[count] = xc_functional_get_number(word);
        all_known &= r.terms[count++] > 0;
    }
    (void)REQUIRE(ctx, count > 0 && all_known,
                  "the functional '%s' is unknown: give pz, pw, vwn, pbe, pbesol, revpbe, rpbe, wc, pw91, blyp, bp, or "
                  "Libxc's names joined by '+'",
                  name);
    return r;
}

static bool are_alike(recipe a, recipe b)
{
    return memcmp(a.terms, b.terms, sizeof a.terms) == 0 && a.beta == b.beta;
}

static const char *name_from_pseudopotentials(ritz_context *ctx, const ritz_crystal *crystal)
{
    const char *name = NULL;
    for (int i = 0; i < crystal->species_count; i++) {
        const char *own = ritz_pseudo_describe(crystal->species[i]).functional;
        if (!name) name = own;
        if (own)
            (void)REQUIRE(ctx, are_alike(recipe_of(ctx, own), recipe_of(ctx, name)),
                          "the pseudopotentials were made for different functionals, '%s' and '%s': choose one", name,
                          own);
    }
    return REQUIRE(ctx, name, "no pseudopotential names its functional: choose one") ? name : NULL;
}

functional *hold_functional(ritz_context *ctx, const char *name, const ritz_crystal *crystal, int spins)
{
    if (!name) name = name_from_pseudopotentials(ctx, crystal);
    if (!name) return NULL;
    const recipe r = recipe_of(ctx, name);
    functional *xc = pool_keep(ctx, pool_take(ctx, HOST_MEMORY, 1, sizeof *xc));
    if (!xc) return NULL;
    *xc = (functional){.spins = spins, .beta = r.beta};
    snprintf(xc->name, sizeof xc->name, "%s", name);
    for (int i = 0; i < MOST_TERMS && r.terms[i]; i++)
        if (REQUIRE(ctx, xc_func_init(&xc->terms[i], r.terms[i], spins) == 0, "Libxc lacks a part of '%s'", name))
            allow(ctx, name, objection_to_term(&xc->terms[xc->term_count++]));
    for (int i = 0; i < xc->term_count && spins == 1; i++) {
        if (xc->terms[i].info->family != XC_FAMILY_LDA) continue;
        xc->tables[i] = pool_keep(ctx, pool_take(ctx, HOST_MEMORY, 1, sizeof(density_table)));
        if (xc->tables[i]) fill_density_table(xc->tables[i], &xc->terms[i]);
    }
    if (!failed(ctx)) return xc;
    let_go_of_functional(ctx, xc);
    return NULL;
}

void let_go_of_functional(ritz_context *ctx, functional *xc)
{
    for (int i = 0; xc && i < xc->term_count; i++) {
        xc_func_end(&xc->terms[i]);
        pool_give(ctx, xc->tables[i]);
    }
    pool_give(ctx, xc);
}

const char *functional_name(const functional *xc)
{
    return xc->name;
}

bool needs_gradient(const functional *xc)
{
    bool any = false;
    for (int i = 0; i < xc->term_count; i++) any |= xc->terms[i].info->family == XC_FAMILY_GGA;
    return any;
}

/* Values */

/* Adds H to the local correlation at point i. Perdew, Burke and Ernzerhof (1996), equations 7 and 8, with u = t^2. */
static void correct_for_gradient(const functional *xc, const samples *in, int i, responses *out)
{
    const bool polarized = xc->spins == 2;
    const double *rho = in->rho + xc->spins * i, *sigma = in->sigma + (2 * xc->spins - 1) * i;
    const double n = polarized ? rho[0] + rho[1] : rho[0], local = out->energy[i];
    const double slope = polarized ? sigma[0] + 2 * sigma[1] + sigma[2] : sigma[0];
    if (slope <= 0 || local >= 0) return;

    const double most_zeta = 1 - 1e-6; /* phi has no derivative at 1 */
    const double zeta = polarized ? fmax(-most_zeta, fmin((rho[0] - rho[1]) / n, most_zeta)) : 0;
    const double up = polarized ? cbrt(1 + zeta) : 1, down = polarized ? cbrt(1 - zeta) : 1;
    const double phi = (up * up + down * down) / 2, phi_by_zeta = (down - up) / (3 * up * down);

    const double gamma = (1 - M_LN2) / (M_PI * M_PI), g = gamma * phi * phi * phi, b = xc->beta / gamma;
    const double u_by_slope = M_PI / (16 * phi * phi * cbrt(3 * M_PI * M_PI * n) * n * n), u = u_by_slope * slope;
    const double growth = expm1(-local / g), A = b / growth, x = A * u, inverse = 1 / (1 + x + x * x);
    const double Q = (1 + x) * inverse, Q_by_x = -x * (2 + x) * inverse * inverse, Y = 1 + b * u * Q;

    const double H = g * log(Y), by_u = g * b * (Q + x * Q_by_x) / Y, by_local = x * x * Q_by_x * (growth + 1) / Y;
    const double by_zeta = (3 * H - 2 * u * by_u - 3 * local * by_local) / phi * phi_by_zeta;
    out->energy[i] += H;
    for (int s = 0; s < xc->spins; s++) {
        double *v = &out->by_rho[xc->spins * i + s];
        *v += H - 7.0 / 3 * u * by_u + by_local * (*v - local) + by_zeta * (1 - 2 * s - zeta);
    }
    for (int k = 0; k < 2 * xc->spins - 1; k++)
        out->by_sigma[(2 * xc->spins - 1) * i + k] += (k == 1 ? 2 : 1) * n * by_u * u_by_slope;
}

static void look_up_term(const density_table *table, const xc_func_type *term, const samples *in, responses *out)
{
    for (int i = 0; i < in->count; i++) {
        local_pair found;
        if (look_up_density(table, in->rho[i], &found))
            out->energy[i] = found[0], out->by_rho[i] = found[1];
        else
            xc_lda_exc_vxc(term, 1, &in->rho[i], &out->energy[i], &out->by_rho[i]);
    }
}

void evaluate_functional(const functional *xc, const samples *in, responses *out)
{
    const int count = in->count, pairs = 2 * xc->spins - 1;
    memset(out, 0, sizeof *out);
    for (const xc_func_type *term = xc->terms; term < xc->terms + xc->term_count; term++) {
        responses own;
        if (term->info->family == XC_FAMILY_GGA) {
            xc_gga_exc_vxc(term, count, in->rho, in->sigma, own.energy, own.by_rho, own.by_sigma);
            for (int i = 0; i < pairs * count; i++) out->by_sigma[i] += own.by_sigma[i];
        } else if (xc->spins == 1) {
            look_up_term(xc->tables[term - xc->terms], term, in, &own);
        } else {
            xc_lda_exc_vxc(term, count, in->rho, own.energy, own.by_rho);
        }
        for (int i = 0; i < count; i++) out->energy[i] += own.energy[i];
        for (int i = 0; i < xc->spins * count; i++) out->by_rho[i] += own.by_rho[i];
        if (term == xc->terms && xc->beta > 0)
            for (int i = 0; i < count; i++) correct_for_gradient(xc, in, i, out);
    }
}

/* The links of HISQ: Follana et al. (2007), with the fat7 paths of Orginos, Toussaint and Sugar (1999) and the term of
 * Lepage (1999).
 *
 * Let S_nu put links along mu into the two staples that leave along nu. With nu, rho and sigma across mu and distinct,
 * the 79 paths of fat7 nest by Horner's rule,
 *
 *     w1 U + sum S_nu (w3 U + sum S_rho (w5 U + w7 S_sigma U)),
 *
 * which takes twelve S for each link. For unitary links, Lepage's two paths along nu are S_nu S_nu U - 2 U. */
#include "lattice/smearing.h"

#include "lattice/kernels/smearing.h"
#include "runtime/feed.h"

typedef struct path_weights {
    double one, three, five, seven, lepage;
} path_weights;

static void add_staples(const ritz_gauge *lattice, link_field U, int mu, link_slot to, weighted_links first,
                        const weighted_links middles[ACROSS])
{
    RUN(lattice->ctx, staples, over_sites(RITZ_C128, lattice->g.sites, 2, 1000),
        &(staples_args){lattice->g, U, mu, to, first, {middles[0], middles[1], middles[2]}});
}

/* The scratch field's first three slots take the innermost sums, and its last each of the next in turn. */
static void fatten_axis(const ritz_gauge *lattice, link_field U, int mu, path_weights w, link_field scratch,
                        link_field fat)
{
    const link_slot thin = {U, mu}, outer = {scratch, ACROSS}, result = {fat, mu};
    for (int sigma = 0; sigma < ACROSS; sigma++) {
        weighted_links middles[ACROSS] = {0};
        middles[sigma] = (weighted_links){thin, w.seven};
        add_staples(lattice, U, mu, (link_slot){scratch, sigma}, (weighted_links){thin, w.five}, middles);
    }
    for (int nu = 0; nu < ACROSS; nu++) {
        weighted_links middles[ACROSS], last[ACROSS] = {0};
        for (int rho = 0; rho < ACROSS; rho++)
            middles[rho] =
                rho == nu ? (weighted_links){thin, w.lepage} : (weighted_links){{scratch, ACROSS - nu - rho}, 1};
        add_staples(lattice, U, mu, outer, (weighted_links){thin, w.three}, middles);
        last[nu] = (weighted_links){outer, 1};
        add_staples(lattice, U, mu, result,
                    nu ? (weighted_links){result, 1} : (weighted_links){thin, w.one - 2 * ACROSS * w.lepage}, last);
    }
}

static void fatten(const ritz_gauge *lattice, link_field U, path_weights w, link_field scratch, link_field fat)
{
    for (int mu = 0; mu < AXES; mu++) fatten_axis(lattice, U, mu, w, scratch, fat);
}

static void project_on_unitary(const ritz_gauge *lattice, link_field V)
{
    ritz_context *ctx = lattice->ctx;
    double counts[LINK_GROUPS] = {0}, singular = 0, *on_device = pool_take(ctx, DEVICE_MEMORY, 1, sizeof counts);
    RUN(ctx, unitarize, over_sites(RITZ_C128, lattice->g.sites, LINK_GROUPS, 500),
        &(unitarize_args){lattice->g, V, on_device});
    fetch(ctx, counts, on_device, sizeof counts);
    for (int group = 0; group < LINK_GROUPS; group++) singular += counts[group];
    (void)REQUIRE(ctx, singular == 0, "%.0f smeared links are singular, so they have no projection on U(3)", singular);
}

/* The field of three-step links is scratch until they are written. */
void smear_for_hisq(const ritz_gauge *U, double epsilon, link_field fat, link_field naik)
{
    ritz_context *ctx = U->ctx;
    const pool_mark scope = pool_open_scope(ctx);
    const link_field W = take_links(ctx, &U->g, RITZ_C128, COLOURS);
    fatten(U, U->links, (path_weights){1. / 8, 1. / 16, 1. / 64, 1. / 384, 0}, naik, W);
    project_on_unitary(U, W);
    fatten(U, W, (path_weights){1 + epsilon / 8, 1. / 16, 1. / 64, 1. / 384, -1. / 8}, naik, fat);
    RUN(ctx, three_steps, over_sites(RITZ_C128, U->g.sites, LINK_GROUPS, 200),
        &(three_steps_args){U->g, W, naik, -(1 + epsilon) / 24});
    pool_close_scope(ctx, scope);
}

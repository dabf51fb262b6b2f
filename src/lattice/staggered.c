/* Staggered quarks, M = 2m + H: Kogut and Susskind (1975); and with smeared links and three-step hops, HISQ: Follana et
 * al. (2007). H is anti-Hermitian. The phases are MILC's, and stay out of the links. */
#include "lattice/staggered.h"

#include "lattice/smearing.h"

#include <math.h>

enum { FAT, NAIK, SMEARED_FIELDS };

typedef struct staggered_state {
    link_field smeared[2][SMEARED_FIELDS]; /* in double, and in single precision once that is needed */
} staggered_state;

static bool is_hisq(const ritz_dirac *D)
{
    return D->p.action == RITZ_HISQ;
}

/* Stencils read links before they wait for the kernel before them. */
static void keep_links(ritz_dirac *D, link_field *kept, link_field fat, link_field naik)
{
    wait_for_device(D->ctx);
    kept[FAT] = (link_field){dirac_own(D, fat.data), COLOURS};
    kept[NAIK] = (link_field){dirac_own(D, naik.data), COLOURS};
}

static void create(ritz_dirac *D)
{
    staggered_state *s = D->state;
    D->kappa = -1;
    D->keeps_parities = true;
    D->diagonal = 2 * D->p.mass;
    D->reals_in_a_step = 2 * AXES * 6 * (double)(is_hisq(D) ? SMEARED_FIELDS * COLOURS : D->U->links.rows);
    if (!is_hisq(D)) return;
    const link_field fat = take_links(D->ctx, &D->U->g, RITZ_C128, COLOURS),
                     naik = take_links(D->ctx, &D->U->g, RITZ_C128, COLOURS);
    smear_for_hisq(D->U, D->p.naik, fat, naik);
    keep_links(D, s->smeared[0], fat, naik);
}

static void round_to_single(ritz_dirac *D)
{
    staggered_state *s = D->state;
    if (s->smeared[1][FAT].data || !host_may_act(D->ctx)) return;
    const link_field fat = copy_of_links(D->ctx, &D->U->g, s->smeared[0][FAT], RITZ_C64, COLOURS),
                     naik = copy_of_links(D->ctx, &D->U->g, s->smeared[0][NAIK], RITZ_C64, COLOURS);
    keep_links(D, s->smeared[1], fat, naik);
}

static void prepare(ritz_dirac *D, ritz_type type, int inverted)
{
    if (!REQUIRE(D->ctx, inverted == NO_PARITY || fabs(D->diagonal) >= 0x1p-60,
                 "the site term is singular, because the mass is %g", D->p.mass))
        return;
    if (!is_hisq(D))
        prepare_links(D->U, type);
    else if (type == RITZ_C64)
        round_to_single(D);
}

/* eta_t = 1, and in space eta is -1 to the sum of t and the coordinates before the axis. */
static uint32_t phases_of(int axis)
{
    return axis == TIME ? 0 : 1U << TIME | ((1U << axis) - 1);
}

hop_list staggered_hops(const ritz_dirac *D, ritz_type type)
{
    const link_field *smeared = ((const staggered_state *)D->state)->smeared[type == RITZ_C64];
    hop_list hops = {.links = {is_hisq(D) ? smeared[FAT] : links_in(D->U, type), smeared[NAIK]}};
    const uint32_t boundary = negations_in_time(D->p.periodic_time);
    for (int axis = 0; axis < AXES; axis++)
        for (int field = FAT; field <= (is_hisq(D) ? NAIK : FAT); field++)
            for (int way = 1; way >= -1; way -= 2)
                add_hop(&hops, &D->U->g, field, axis, field == NAIK ? 3 * way : way,
                        phases_of(axis) | boundary | (way < 0 ? ALWAYS : 0));
    return hops;
}

static void step(const ritz_dirac *D, const dirac_step *s)
{
    const hop_list hops = staggered_hops(D, s->to.out.type);
    dirac_step plain = *s;
    if (s->dagger) plain.hop_weight = -s->hop_weight;
    run_hops_of_action(D, &hops, plain);
}

const action staggered_action = {
    .spins = 1, .state_size = sizeof(staggered_state), .create = create, .prepare = prepare, .step = step};

/* Wilson, clover, twisted mass and the doublet: A = C + i a gamma_5 tau_3 - b tau_1, with a = 2 kappa mu and
 * b = 2 kappa epsilon. Its inverse is (C - i a gamma_5 tau_3 + b tau_1) (C^2 + a^2 - b^2)^-1, and
 * M' = gamma_5 M gamma_5 with -a. */
#include "lattice/wilson.h"

#include "lattice/kernels/clover.h"
#include "linalg/convert.h"
#include "runtime/feed.h"

#include <float.h>
#include <math.h>

enum { BLOCK_FIELDS = 4 };

typedef struct wilson_state {
    double a, b;
    void *C[2], *N[2];  /* in double and in single precision, each made when it is first needed */
    double singular[2]; /* blocks, on each parity */
} wilson_state;

static bool is_twisted(const wilson_state *w)
{
    return w->a != 0 || w->b != 0;
}

static ritz_block blocks_at(const ritz_dirac *D, ritz_type type, void *data)
{
    const int64_t rows = BLOCK_FIELDS * D->U->g.sites * HERMITIAN_BLOCK;
    return (ritz_block){data ? data : pool_take(D->ctx, DEVICE_MEMORY, rows, ritz_type_size(type)), rows, 1, rows,
                        type};
}

static void create(ritz_dirac *D)
{
    const ritz_dirac_parameters *p = &D->p;
    wilson_state *w = D->state;
    if (!REQUIRE(D->ctx, p->kappa != 0, "kappa is zero, or not given")) return;
    D->kappa = p->kappa;
    D->slices = p->action == RITZ_DOUBLET ? 2 : 1;
    D->reals_in_a_step = DIRECTIONS * 6 * (double)D->U->links.rows + (p->csw != 0 ? 4 * HERMITIAN_BLOCK : 0);
    w->a = 2 * p->kappa * p->mu;
    w->b = 2 * p->kappa * p->epsilon;
    if (p->csw == 0) return;
    void *C = blocks_at(D, RITZ_C128, NULL).data;
    RUN(D->ctx, clover_term, over_sites(RITZ_C128, D->U->g.sites, 2, 5000),
        &(clover_term_args){D->U->g, D->U->links, p->kappa * p->csw, C});
    w->C[0] = dirac_own(D, C);
}

static void invert_clover(ritz_dirac *D)
{
    ritz_context *ctx = D->ctx;
    wilson_state *w = D->state;
    double singular[BLOCK_FIELDS] = {0}, *on_device = pool_take(ctx, DEVICE_MEMORY, 1, sizeof singular);
    void *N = blocks_at(D, RITZ_C128, NULL).data;
    RUN(ctx, clover_inverse, over_sites(RITZ_C128, D->U->g.sites, BLOCK_FIELDS, 1000),
        &(clover_inverse_args){D->U->g, w->C[0], N, is_twisted(w), w->a * w->a - w->b * w->b, on_device});
    fetch(ctx, singular, on_device, sizeof singular);
    w->singular[EVEN] = singular[0] + singular[1];
    w->singular[ODD] = singular[2] + singular[3];
    w->N[0] = dirac_own(D, N);
}

static void check_inverse(ritz_dirac *D, int inverted)
{
    ritz_context *ctx = D->ctx;
    const wilson_state *w = D->state;
    if (!w->C[0]) {
        (void)REQUIRE(ctx, fabs(1 + w->a * w->a - w->b * w->b) > 256 * DBL_EPSILON * (1 + w->b * w->b),
                      "the site term is singular, because (2 kappa epsilon)^2 = 1 + (2 kappa mu)^2");
        return;
    }
    if (!w->N[0] && host_may_act(ctx)) invert_clover(D);
    const double singular = (inverted != ODD ? w->singular[EVEN] : 0) + (inverted != EVEN ? w->singular[ODD] : 0);
    (void)REQUIRE(ctx, singular == 0,
                  "the clover term is singular: %.0f of its blocks have no inverse at kappa csw = %g", singular,
                  D->p.kappa * D->p.csw);
}

static void round_to_single(ritz_dirac *D, void **blocks)
{
    if (!blocks[0] || blocks[1] || !host_may_act(D->ctx)) return;
    const ritz_block single = blocks_at(D, RITZ_C64, NULL);
    convert(D->ctx, blocks_at(D, RITZ_C128, blocks[0]), single);
    blocks[1] = dirac_own(D, single.data);
}

static void prepare(ritz_dirac *D, ritz_type type, int inverted)
{
    wilson_state *w = D->state;
    prepare_links(D->U, type);
    if (inverted != NO_PARITY) check_inverse(D, inverted);
    if (type == RITZ_C128) return;
    round_to_single(D, w->C);
    if (inverted != NO_PARITY) round_to_single(D, w->N);
}

static site_term term_for(const wilson_state *w, site_factor factor, bool dagger, ritz_type type)
{
    const void *C = w->C[type == RITZ_C64], *N = w->N[type == RITZ_C64];
    const double a = dagger ? -w->a : w->a, b = w->b, determinant = 1 + a * a - b * b;
    if (factor == ONE) return (site_term){.diagonal = 1};
    if (factor == SITE_TERM) return (site_term){C, NULL, 1, a, -b};
    if (!C) return (site_term){NULL, NULL, 1 / determinant, -a / determinant, b / determinant};
    return (site_term){is_twisted(w) ? C : NULL, N, 1, -a, b};
}

void run_wilson_stencil(const ritz_dirac *D, const dirac_step *s, site_term on_hop, site_term on_site)
{
    static const char *const kernels[2][2] = {{"wilson", "wilson_on_two_rows"}, {"doublet", "doublet_on_two_rows"}};
    const ritz_type type = s->to.out.type;
    const link_field U = links_in(D->U, type);
    const int flavours = D->p.action == RITZ_DOUBLET ? 2 : 1;
    const stencil shape = {.kernel = kernels[flavours - 1][D->ctx->device.is_gpu && U.rows == 2],
                           .g = &D->U->g,
                           .slices = D->slices,
                           .items = D->slices / flavours,
                           .links = DIRECTIONS,
                           .link_rows = (int)U.rows,
                           .registers = WILSON_REGISTERS(type == RITZ_C128 ? 8 : 4, flavours),
                           .site_bytes = D->slices * (int64_t)ritz_type_size(type) * SPINOR,
                           .has_site_fields = on_hop.C || on_hop.N || on_site.C || on_site.N};
    wilson_args args = {.U = U,
                        .boundary = boundary_of(D),
                        .turn = s->dagger ? HALF_SPINOR : 0,
                        .in = view_of_field(&shape, &s->to, s->in),
                        .x = view_of_field(&shape, &s->to, s->x),
                        .hop_weight = s->hop_weight,
                        .site_weight = s->site_weight,
                        .on_hop = on_hop,
                        .on_site = on_site};
    RUN_STENCIL(D->ctx, &shape, &s->to, &args);
}

static void step(const ritz_dirac *D, const dirac_step *s)
{
    const ritz_type type = s->to.out.type;
    run_wilson_stencil(D, s, term_for(D->state, s->on_hop, s->dagger, type),
                       term_for(D->state, s->on_site, s->dagger, type));
}

const action wilson_action = {.spins = SPINS,
                              .state_size = sizeof(wilson_state),
                              .create = create,
                              .prepare = prepare,
                              .step = step,
                              .has_fixed16 = true};

/* Möbius domain-wall fermions: Brower, Neff and Orginos, arXiv:1206.5214. M = A - kappa_b H B, where H is Wilson's hop,
 * A = 1 + r S, B = b + c S, and r = kappa_b / kappa_c.
 *
 * A factor that follows a hop is fused with it, and so in the adjoint all are. One that precedes a hop acts on all
 * eight neighbours, so the step before applies it instead. The first B has no such step, and mostly takes a pass of its
 * own. */
#include "lattice/mobius.h"

#include "lattice/kernels/mobius_pairs.h"
#include "lattice/kernels/walls.h"
#include "linalg/operator.h"

#include <float.h>
#include <math.h>

enum { WARP = SITES_IN_A_GPU_SUM, MOST_PAIRS = 6 };

typedef struct mobius_state {
    double r;
} mobius_state;

static double ratio_of_kappas(const ritz_dirac *D)
{
    return ((const mobius_state *)D->state)->r;
}

static stencil shape_for(const ritz_dirac *D, ritz_type type, int link_rows)
{
    return (stencil){.kernel = D->ctx->device.is_gpu && link_rows == 2 ? "mobius_on_two_rows" : "mobius",
                     .g = &D->U->g,
                     .slices = D->slices,
                     .links = DIRECTIONS,
                     .link_rows = link_rows,
                     .registers = MOBIUS_REGISTERS(type == RITZ_C128 ? 8 : 4),
                     .site_bytes = D->slices * (int64_t)ritz_type_size(type) * SPINOR,
                     .items_meet = true};
}

/* In the same room for all sites of a column, rounded up to whole warps. */
static int64_t spare_stack_blocks(const ritz_dirac *D, const stencil *shape, ritz_type type)
{
    const device *d = &D->ctx->device;
    if (!d->is_gpu || WARP * (staged_bytes(shape, type) + shape->site_bytes) <= (int64_t)d->shared_bytes) return 0;
    return ceil_div(ceil_div(D->U->g.sites, WARP) * WARP, D->U->g.sites);
}

static void create(ritz_dirac *D)
{
    const ritz_dirac_parameters *p = &D->p;
    const double diagonal = 4 + p->m5;
    if (!REQUIRE(D->ctx, p->ls >= 2 && p->ls <= MOST_WALL_SLICES, "ls is %" PRId64 ", but must be from 2 to %d", p->ls,
                 MOST_WALL_SLICES) ||
        !REQUIRE(D->ctx, p->m5 <= 0, "m5 is negative, as in QUDA: a wall of height %g has m5 = %g", p->m5, -p->m5) ||
        !REQUIRE(D->ctx, p->b != 0 || p->c != 0, "b and c are not given; Shamir's action has b = 1 and c = 0") ||
        !REQUIRE(D->ctx, fabs(p->b * diagonal + 1) > 256 * DBL_EPSILON, "kappa_b is infinite, because b (4 + m5) = -1"))
        return;
    D->kappa = 0.5 / (p->b * diagonal + 1);
    D->slices = (int)p->ls;
    D->reals_in_a_step = DIRECTIONS * 6 * (double)D->U->links.rows;
    ((mobius_state *)D->state)->r = 2 * D->kappa * (p->c * diagonal - 1);
    const stencil largest = shape_for(D, RITZ_C128, COLOURS);
    D->step_blocks = (p->c != 0) + (int)spare_stack_blocks(D, &largest, RITZ_C128);
}

/* S^Ls = -m, so on each chirality det A = 1 + m (-r)^Ls. */
static void prepare(ritz_dirac *D, ritz_type type, int inverted)
{
    prepare_links(D->U, type);
    if (inverted == NO_PARITY) return;
    const double power = pow(-ratio_of_kappas(D), D->slices), determinant = 1 + D->p.mass * power;
    const double growth = fmin(fabs(power), 1 / fabs(D->p.mass));
    (void)REQUIRE(D->ctx,
                  isfinite(power) && fabs(determinant) > 16 * D->slices * DBL_EPSILON * fmax(1, growth) &&
                      growth < 1 / DBL_EPSILON,
                  "the fifth-dimension block 1 + r S is singular at r = kappa_b / kappa_c = %g and mass = %g",
                  ratio_of_kappas(D), D->p.mass);
}

static band band_of(const ritz_dirac *D, bool dagger, double same, double shifted)
{
    return (band){same, shifted, -D->p.mass, dagger ? -1 : 1};
}

/* N / (1 + r S). If the recurrence would grow on its way round, it is run backwards, in terms of S^-1. */
static quotient quotient_of(band N, double r, int slices)
{
    if (fabs(r) > 1 && fabs(N.wrap * pow(r, slices)) > 1) {
        N = (band){N.shifted / r, N.same / r, 1 / N.wrap, -N.way};
        r = 1 / r;
    }
    return (quotient){N, -r, N.wrap / (1 - N.wrap * pow(-r, slices))};
}

/* Threads that share out the slices of a site, as evenly as may be. They meet a whole warp at a time. Where the stacks
 * leave room for few blocks, larger teams keep a multiprocessor full. */
static int team_for(const ritz_dirac *D, const stencil *shape, ritz_type type, bool only_hops)
{
    const device *d = &D->ctx->device;
    if (!d->is_gpu || D->U->g.sites % WARP) return 1;
    const int64_t blocks = (int64_t)d->shared_bytes / (WARP * (staged_bytes(shape, type) + shape->shared_bytes));
    const int64_t filling = REGISTERS_IN_A_MULTIPROCESSOR / shape->registers / WARP / max64(1, blocks);
    const int64_t most = max64(filling, only_hops && type == RITZ_C64 ? 2 : SPINS);
    return (int)ceil_div(D->slices, ceil_div(D->slices, most));
}

/* Pairs pay while a team takes them all at once, and so finds in L1 the slices that they have in common. */
static bool goes_by_pairs(const ritz_dirac *D, const stencil_output *to)
{
    return D->ctx->device.is_gpu && to->out.type == RITZ_C64 && !to->is_fixed16 && links_in(D->U, RITZ_C64).rows == 2 &&
           D->slices <= PAIR * MOST_PAIRS && fabs(D->p.c) <= fabs(D->p.b);
}

static void run_mobius_stencil(const ritz_dirac *D, const dirac_step *s, mobius_args args)
{
    const ritz_block out = s->to.out;
    const pool_mark scope = pool_open_scope(D->ctx);
    args.U = links_in(D->U, out.type);
    stencil shape = shape_for(D, out.type, (int)args.U.rows);
    const int64_t spare = args.has_Q ? spare_stack_blocks(D, &shape, out.type) : 0;
    const int64_t rows = D->U->g.sites * (s->to.parity == BOTH_PARITIES ? 2 : 1) * D->slices * SPINOR;
    if (spare)
        args.spare_stacks = take_block(D->ctx, out.type, spare * rows, out.cols).data;
    else if (args.has_Q)
        shape.shared_bytes = shape.site_bytes;
    shape.items = team_for(D, &shape, out.type, s->in.data && !args.has_Q);
    if (args.before_hop.shifted != 0) {
        shape.kernel = "mobius_pairs";
        shape.registers = PAIR_REGISTERS;
        shape.items = (int)ceil_div(D->slices, PAIR);
    }
    args.boundary = boundary_of(D);
    args.turn = s->dagger ? HALF_SPINOR : 0;
    args.slices = D->slices;
    args.in = view_of_field(&shape, &s->to, s->in);
    args.x = view_of_field(&shape, &s->to, s->x);
    RUN_STENCIL(D->ctx, &shape, &s->to, &args);
    pool_close_scope(D->ctx, scope);
}

/* The step, with weight H (1 + shift S) for its hop. Its Q gathers all that follows: A^-1, the B' of an adjoint, and
 * the B of the next step. */
static void fused_step(const ritz_dirac *D, const dirac_step *s, double weight, double shift)
{
    const double r = ratio_of_kappas(D);
    const bool inverts = (s->in.data ? s->on_hop : s->on_site) == INVERSE_TERM;
    const bool has_B = D->p.c != 0 && (s->dagger ? s->in.data != NULL : s->hands_on);
    const band numerator = band_of(D, s->dagger, has_B ? D->p.b : 1, has_B ? D->p.c : 0);
    const bool has_Q = has_B || inverts;
    run_mobius_stencil(D, s,
                       (mobius_args){.hop_weight = weight * s->hop_weight,
                                     .before_hop = band_of(D, false, 1, shift),
                                     .on_site = band_of(D, s->dagger, s->site_weight,
                                                        s->on_site == SITE_TERM ? s->site_weight * r : 0),
                                     .Q = quotient_of(numerator, inverts ? r : 0, D->slices),
                                     .has_Q = has_Q,
                                     .x_follows_Q = has_Q && s->in.data && s->x.data && s->on_site != INVERSE_TERM});
}

static ritz_block times_B(const ritz_dirac *D, const dirac_step *s)
{
    const int parity = s->to.parity == BOTH_PARITIES ? BOTH_PARITIES : !s->to.parity;
    const stencil_output to = on_the_way(D->ctx, &s->to, parity);
    run_mobius_stencil(D, &(dirac_step){.x = s->in, .to = to},
                       (mobius_args){.on_site = band_of(D, false, D->p.b, D->p.c)});
    return to.out;
}

static void step(const ritz_dirac *D, const dirac_step *given)
{
    const pool_mark scope = pool_open_scope(D->ctx);
    dirac_step s = *given;
    const double b = D->p.b, c = D->p.c;
    const bool lacks_B = c != 0 && s.in.data && !s.dagger && !s.takes_over;
    if (lacks_B && goes_by_pairs(D, &s.to)) {
        fused_step(D, &s, b, c / b);
    } else {
        if (lacks_B) s.in = times_B(D, &s);
        fused_step(D, &s, c == 0 ? b : 1, 0);
    }
    pool_close_scope(D->ctx, scope);
}

const action mobius_action = {.spins = SPINS,
                              .state_size = sizeof(mobius_state),
                              .create = create,
                              .prepare = prepare,
                              .step = step,
                              .has_fixed16 = true};

static void move_chiralities(const ritz_dirac *D, ritz_block from, ritz_block to, move_chiralities_args args)
{
    args.g = D->U->g;
    args.from = view_of(from);
    args.to = view_of(to);
    RUN(D->ctx, move_chiralities, over_sites(to.type, to.rows / SPINOR, to.cols, SPINOR), &args);
}

/* 2 kappa_b (1 - c D_w) = -r + kappa_b c H */
void source_on_walls(const ritz_dirac *D, ritz_block eta, ritz_block source)
{
    const double r = ratio_of_kappas(D), c = D->p.c;
    const pool_mark scope = pool_open_scope(D->ctx);
    const ritz_block walls = c == 0 ? source : take_block(D->ctx, source.type, source.rows, source.cols);
    move_chiralities(
        D, eta, walls,
        (move_chiralities_args){
            .from_slices = 1, .to_slices = D->slices, .to_slice = {0, D->slices - 1}, .weight = c == 0 ? -r : 1});
    const dirac_step s = {.in = walls, .x = walls, .to = {BOTH_PARITIES, source, .then = plainly(NULL)}};
    if (c != 0) run_mobius_stencil(D, &s, (mobius_args){.hop_weight = D->kappa * c, .on_site = {.same = -r}});
    pool_close_scope(D->ctx, scope);
}

void quark_from_walls(const ritz_dirac *D, ritz_block psi, ritz_block q)
{
    move_chiralities(D, psi, q,
                     (move_chiralities_args){
                         .from_slices = D->slices, .to_slices = 1, .from_slice = {D->slices - 1, 0}, .weight = 1});
}

/* An action's life, and the two ends of even-odd preconditioning. */
#include "lattice/dirac.h"

#include "linalg/operator.h"

#include <math.h>
#include <string.h>

enum {
    WILSON_TYPES = 1 << RITZ_WILSON | 1 << RITZ_DOUBLET,
    WITH_MASS = 1 << RITZ_STAGGERED | 1 << RITZ_HISQ | 1 << RITZ_MOBIUS | 1 << RITZ_LAPLACIAN
};

static const struct {
    const char *name;
    const action *action;
} actions[] = {
    [RITZ_WILSON] = {"Wilson", &wilson_action}, [RITZ_DOUBLET] = {"doublet", &wilson_action},
    [RITZ_MOBIUS] = {"Möbius", &mobius_action}, [RITZ_STAGGERED] = {"staggered", &staggered_action},
    [RITZ_HISQ] = {"HISQ", &staggered_action},  [RITZ_LAPLACIAN] = {"Laplacian", &laplacian_action},
};

static bool check_parameters(ritz_context *ctx, const ritz_dirac_parameters *p)
{
    if (!REQUIRE(ctx, p, "the parameters are NULL") ||
        !REQUIRE(ctx, (unsigned)p->action < sizeof actions / sizeof *actions && actions[p->action].action,
                 "the action has the unknown value %d", (int)p->action))
        return false;
    const struct {
        const char *name;
        double value;
        int actions;
    } numbers[] = {{"kappa", p->kappa, WILSON_TYPES},
                   {"csw", p->csw, WILSON_TYPES},
                   {"mu", p->mu, WILSON_TYPES},
                   {"epsilon", p->epsilon, 1 << RITZ_DOUBLET},
                   {"mass", p->mass, WITH_MASS},
                   {"naik", p->naik, 1 << RITZ_HISQ},
                   {"m5", p->m5, 1 << RITZ_MOBIUS},
                   {"b", p->b, 1 << RITZ_MOBIUS},
                   {"c", p->c, 1 << RITZ_MOBIUS},
                   {"ls", (double)p->ls, 1 << RITZ_MOBIUS},
                   {"spatial", p->spatial, 1 << RITZ_LAPLACIAN},
                   {"spins", p->spins, 1 << RITZ_LAPLACIAN},
                   {"slices", p->slices, 1 << RITZ_LAPLACIAN}};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        (void)(REQUIRE(ctx, fabs(numbers[i].value) <= 1e6, "%s is %g, but must be within 1e6 of zero", numbers[i].name,
                       numbers[i].value) &&
               REQUIRE(ctx, numbers[i].value == 0 || numbers[i].actions >> p->action & 1, "the %s action has no %s",
                       actions[p->action].name, numbers[i].name));
    return !failed(ctx);
}

void *dirac_own(ritz_dirac *D, void *memory)
{
    if (failed(D->ctx)) return NULL;
    return D->owned[D->owned_count++] = pool_keep(D->ctx, memory);
}

static ritz_dirac *new_dirac(ritz_gauge *U, const ritz_dirac_parameters *p)
{
    ritz_context *ctx = U->ctx;
    const action *a = actions[p->action].action;
    ritz_dirac *D = pool_take(ctx, HOST_MEMORY, 1, sizeof *D);
    void *state = pool_take(ctx, HOST_MEMORY, 1, a->state_size);
    if (failed(ctx)) return NULL;
    *D = (ritz_dirac){.ctx = ctx, .U = hold_gauge(U), .p = *p, .action = a, .slices = 1, .references = 1};
    D->state = dirac_own(pool_keep(ctx, D), memset(state, 0, a->state_size));
    a->create(D);
    return D;
}

ritz_status ritz_dirac_create(ritz_gauge *U, const ritz_dirac_parameters *parameters, ritz_dirac **result)
{
    if (result) *result = NULL;
    if (!U) return RITZ_INVALID_ARGUMENT;
    ritz_context *ctx = U->ctx;
    begin_call(ctx, "dirac_create");
    phase(ctx, "set-up");
    if (REQUIRE(ctx, result, "the result is NULL") && check_parameters(ctx, parameters) && host_may_act(ctx)) {
        ritz_dirac *D = new_dirac(U, parameters);
        if (failed(ctx))
            let_go_of_dirac(D);
        else
            *result = D;
    }
    return end_call(ctx);
}

ritz_dirac *hold_dirac(ritz_dirac *D)
{
    D->references++;
    return D;
}

void let_go_of_dirac(ritz_dirac *D)
{
    if (!D || --D->references) return;
    for (int i = 0; i < D->owned_count; i++) pool_give(D->ctx, D->owned[i]);
    let_go_of_gauge(D->U);
    pool_give(D->ctx, D);
}

void ritz_dirac_destroy(ritz_dirac *D)
{
    if (!D) return;
    ritz_context *ctx = D->ctx;
    begin_call(ctx, "dirac_destroy");
    let_go_of_dirac(D);
    end_call(ctx);
}

ritz_field ritz_dirac_field(const ritz_dirac *D, ritz_sites sites)
{
    return D ? (ritz_field){D->U, D->action->spins, D->slices, sites} : (ritz_field){0};
}

/* b + kappa H A^-1 b, from the other parity */
void reduce_to_parity(const ritz_dirac *D, int parity, ritz_block b, ritz_block reduced)
{
    const pool_mark scope = pool_open_scope(D->ctx);
    const ritz_block t = take_block(D->ctx, b.type, reduced.rows, b.cols);
    D->action->step(D, &(dirac_step){.site_weight = 1,
                                     .on_site = INVERSE_TERM,
                                     .x = half_of(b, !parity),
                                     .to = {!parity, t, .then = plainly(NULL)},
                                     .hands_on = true});
    D->action->step(D, &(dirac_step){.hop_weight = D->kappa,
                                     .in = t,
                                     .site_weight = 1,
                                     .x = half_of(b, parity),
                                     .to = {parity, reduced, .then = plainly(NULL)},
                                     .takes_over = true});
    pool_close_scope(D->ctx, scope);
}

/* A^-1 (b + kappa H x), on the other parity */
void complete_from_parity(const ritz_dirac *D, int parity, ritz_block b, ritz_block x)
{
    D->action->step(D, &(dirac_step){.hop_weight = D->kappa,
                                     .on_hop = INVERSE_TERM,
                                     .in = half_of(x, parity),
                                     .site_weight = 1,
                                     .on_site = INVERSE_TERM,
                                     .x = half_of(b, !parity),
                                     .to = {!parity, half_of(x, !parity), .then = plainly(NULL)}});
}

static bool begin_even_odd(ritz_dirac *D, ritz_sites sites, ritz_block *b, const char *name, ritz_sites of_other,
                           ritz_block *other)
{
    ritz_context *ctx = D->ctx;
    ritz_field whole = ritz_dirac_field(D, RITZ_ALL_SITES), part = ritz_dirac_field(D, of_other);
    phase(ctx, "operator");
    if (REQUIRE(ctx, sites == RITZ_EVEN_SITES || sites == RITZ_ODD_SITES, "sites must be the even or the odd ones") &&
        check_field(&whole, "b", b) && check_field(&part, name, other) &&
        check_shape(ctx, name, *other, b->type, other->rows, b->cols) && check_apart(ctx, "the two blocks", *b, *other))
        D->action->prepare(D, b->type, !parity_of_sites(sites));
    return !failed(ctx);
}

ritz_status ritz_dirac_reduce(ritz_dirac *D, ritz_sites sites, ritz_block b, ritz_block reduced)
{
    if (!D) return RITZ_INVALID_ARGUMENT;
    begin_call(D->ctx, "dirac_reduce");
    if (begin_even_odd(D, sites, &b, "reduced", sites, &reduced))
        reduce_to_parity(D, parity_of_sites(sites), b, reduced);
    return end_call(D->ctx);
}

ritz_status ritz_dirac_complete(ritz_dirac *D, ritz_sites sites, ritz_block b, ritz_block x)
{
    if (!D) return RITZ_INVALID_ARGUMENT;
    begin_call(D->ctx, "dirac_complete");
    if (begin_even_odd(D, sites, &b, "x", RITZ_ALL_SITES, &x)) complete_from_parity(D, parity_of_sites(sites), b, x);
    return end_call(D->ctx);
}

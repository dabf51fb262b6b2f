/* The operators of an action, each a few of its steps. The caller's epilogue rides on the last. */
#include "lattice/dirac.h"
#include "linalg/operator.h"

typedef struct dirac_form {
    ritz_dirac *D;
    ritz_dirac_form form;
    int parity;
    bool dagger, is_fixed16;
} dirac_form;

static int other_parity(int parity)
{
    return parity == BOTH_PARITIES ? parity : !parity;
}

/* A step on the way, into a new block like its input, which the next step takes over. */
static ritz_block step_aside(const dirac_form *f, dirac_step s, int parity, const stencil_output *in_the_end)
{
    s.to = on_the_way(f->D->ctx, in_the_end, parity);
    s.hands_on = true;
    f->D->action->step(f->D, &s);
    return s.to.out;
}

/* A - kappa H, or on one parity A - kappa^2 H A^-1 H. */
static void apply_matrix(const dirac_form *f, bool dagger, ritz_block in, stencil_output to)
{
    const ritz_dirac *D = f->D;
    const pool_mark scope = pool_open_scope(D->ctx);
    dirac_step last = {dagger, -D->kappa, 1, ONE, SITE_TERM, in, in, to, .takes_over = f->parity != BOTH_PARITIES};
    if (f->parity != BOTH_PARITIES) {
        last.in =
            step_aside(f, (dirac_step){dagger, .hop_weight = 1, .on_hop = INVERSE_TERM, .in = in}, !f->parity, &to);
        last.hop_weight *= D->kappa;
    }
    D->action->step(D, &last);
    pool_close_scope(D->ctx, scope);
}

/* 1 - kappa^2 A^-1 H A^-1 H, in whose adjoint the outer inverse comes first. */
static void apply_symmetric(const dirac_form *f, ritz_block in, stencil_output to)
{
    const ritz_dirac *D = f->D;
    const dirac_step outer_inverse = {true, .site_weight = 1, .on_site = INVERSE_TERM, .x = in};
    const ritz_block first = f->dagger ? step_aside(f, outer_inverse, f->parity, &to) : in;
    const ritz_block t = step_aside(
        f, (dirac_step){f->dagger, .hop_weight = 1, .on_hop = INVERSE_TERM, .in = first, .takes_over = f->dagger},
        !f->parity, &to);
    D->action->step(D, &(dirac_step){f->dagger, -D->kappa * D->kappa, 1, f->dagger ? ONE : INVERSE_TERM, ONE, t, in, to,
                                     .takes_over = true});
}

static void apply_normal(const dirac_form *f, ritz_block in, stencil_output to)
{
    const ritz_dirac *D = f->D;
    if (D->keeps_parities) {
        const ritz_block t = step_aside(f, (dirac_step){.hop_weight = 1, .in = in}, other_parity(f->parity), &to);
        D->action->step(D,
                        &(dirac_step){false, -1, D->diagonal * D->diagonal, ONE, ONE, t, in, to, .takes_over = true});
        return;
    }
    if (to.half) {
        apply_matrix(f, to.half->steps != NULL, in, to);
        return;
    }
    const stencil_output halfway = on_the_way(D->ctx, &to, f->parity);
    apply_matrix(f, false, in, halfway);
    apply_matrix(f, true, halfway.out, to);
}

static void apply_form(const dirac_form *f, ritz_block in, stencil_output to)
{
    switch (f->form) {
    case RITZ_DIRAC_MATRIX: apply_matrix(f, f->dagger, in, to); break;
    case RITZ_DIRAC_SYMMETRIC: apply_symmetric(f, in, to); break;
    case RITZ_DIRAC_NORMAL: apply_normal(f, in, to); break;
    case RITZ_DIRAC_HOPPING:
        to.parity = f->dagger ? other_parity(f->parity) : f->parity;
        f->D->action->step(f->D, &(dirac_step){f->dagger, .hop_weight = 1, .in = in, .to = to});
    }
}

static int steps_in(const dirac_form *f)
{
    const int in_matrix = f->parity == BOTH_PARITIES ? 1 : 2;
    switch (f->form) {
    case RITZ_DIRAC_HOPPING: return 1;
    case RITZ_DIRAC_MATRIX: return in_matrix;
    case RITZ_DIRAC_SYMMETRIC: return 2 + f->dagger;
    default: return f->D->keeps_parities ? 2 : 2 * in_matrix;
    }
}

static size_t form_memory(const ritz_operator *A, ritz_type type, int64_t cols)
{
    const dirac_form *f = A->state;
    const int64_t blocks = min64(steps_in(f) - 1, 2) + f->D->step_blocks;
    return bytes_mad((size_t)blocks, block_memory(A->ctx, type, A->rows, cols),
                     stencil_memory(A->ctx, &f->D->U->g, cols * f->D->slices * max64(1, f->D->p.spins)));
}

/* Columns whose workspace would not fit go in turns. */
static void apply_in_turns(const ritz_operator *A, ritz_block in, ritz_block out, const epilogue *then,
                           half_product *half)
{
    const dirac_form *f = A->state;
    int64_t width = min64(in.cols, INT32_MAX / MOST_SLICES);
    while (width > 1 && form_memory(A, in.type, width) > pool_room(A->ctx)) width = ceil_div(width, 2);
    for (int64_t first = 0; first < in.cols; first += width) {
        const int64_t count = min64(width, in.cols - first);
        const pool_mark scope = pool_open_scope(A->ctx);
        const ritz_block part = ritz_columns(in, first, count);
        half_product rest = half ? half_product_from(half, first) : (half_product){0};
        apply_form(f, part,
                   (stencil_output){f->parity, ritz_columns(out, first, count), epilogue_from(then, first, in.type),
                                    part, half ? &rest : NULL, f->is_fixed16});
        if (half) half->count = rest.count;
        pool_close_scope(A->ctx, scope);
    }
}

static void apply_dirac(const ritz_operator *A, ritz_block in, ritz_block out, const epilogue *then)
{
    apply_in_turns(A, in, out, then, NULL);
}

static void apply_half(const ritz_operator *A, ritz_block in, ritz_block out, half_product *half)
{
    const epilogue then = {{1, 0}, {1, 0}, half->steps ? view_of(out) : (view){0}, .finished = half->finished};
    apply_in_turns(A, in, out, &then, half);
}

static int parities_inverted(const dirac_form *f)
{
    if (f->form == RITZ_DIRAC_SYMMETRIC) return BOTH_PARITIES;
    const bool has_none = f->parity == BOTH_PARITIES || f->form == RITZ_DIRAC_HOPPING ||
                          (f->form == RITZ_DIRAC_NORMAL && f->D->keeps_parities);
    return has_none ? NO_PARITY : !f->parity;
}

static bool is_hermitian(const dirac_form *f)
{
    if (f->form == RITZ_DIRAC_NORMAL) return true;
    if (f->parity == BOTH_PARITIES) return f->D->is_hermitian;
    return f->form != RITZ_DIRAC_HOPPING && (f->D->is_hermitian || f->D->keeps_parities);
}

static ritz_operator *new_form(dirac_form f, ritz_type type);

static ritz_operator *form_relative(const ritz_operator *A, relation kind)
{
    dirac_form f = *(const dirac_form *)A->state;
    f.dagger ^= kind == ADJOINT;
    f.is_fixed16 = kind == COMPACT;
    return new_form(f, relative_type(A, kind));
}

static void release_form(ritz_operator *A)
{
    let_go_of_dirac(((dirac_form *)A->state)->D);
}

static const operator_methods methods = {.apply = apply_dirac,
                                         .apply_half = apply_half,
                                         .memory = form_memory,
                                         .relative = form_relative,
                                         .release = release_form,
                                         .fuses_epilogue = true};

static ritz_operator *new_form(dirac_form f, ritz_type type)
{
    ritz_dirac *D = f.D;
    D->action->prepare(D, type, parities_inverted(&f));
    const int64_t sites = D->U->g.sites * (f.parity == BOTH_PARITIES ? 2 : 1);
    const int64_t rows =
        f.is_fixed16 ? fixed16_rows(sites * D->slices) : sites * D->slices * D->action->spins * COLOURS;
    const double scalars =
        steps_in(&f) * ((double)sites * D->reals_in_a_step / 2 + 2.5 * (double)rows) - 2 * (double)rows;
    ritz_operator *A = new_operator(D->ctx,
                                    (ritz_operator){.methods = &methods,
                                                    .type = type,
                                                    .rows = rows,
                                                    .cols = rows,
                                                    .hermitian = is_hermitian(&f),
                                                    .capturable = true,
                                                    .bytes = scalars * (double)ritz_type_size(type),
                                                    .launches = steps_in(&f) * (1 + D->step_blocks) + 1},
                                    sizeof f);
    if (!A) return NULL;
    if (f.form == RITZ_DIRAC_NORMAL && !D->keeps_parities)
        A->most_terms = D->slices * groups_in(D->ctx, &D->U->g, f.parity);
    if (D->action->has_fixed16 && sites * D->slices <= UINT32_MAX) /* its kernels number spinors in 32 bits */
        A->storage = fixed16_storage(D->ctx, &D->U->g, sites * D->slices);
    hold_dirac(D);
    *(dirac_form *)A->state = f;
    return A;
}

ritz_operator *new_dirac_operator(ritz_dirac *D, ritz_dirac_form form, ritz_sites sites, ritz_type type)
{
    ritz_context *ctx = D->ctx;
    if (!REQUIRE(ctx, (unsigned)form <= RITZ_DIRAC_NORMAL, "the form has the unknown value %d", (int)form) ||
        !check_sites(ctx, sites) || !check_complex(ctx, "the type", type) ||
        !REQUIRE(ctx, form != RITZ_DIRAC_SYMMETRIC || sites != RITZ_ALL_SITES, "the symmetric form lies on one parity"))
        return NULL;
    return new_form((dirac_form){D, form, .parity = parity_of_sites(sites)}, type);
}

ritz_status ritz_dirac_operator(ritz_dirac *D, ritz_dirac_form form, ritz_sites sites, ritz_type type,
                                ritz_operator **result)
{
    if (!D) return refuse_operator(result);
    const bool fit = begin_operator(D->ctx, "dirac_operator", result);
    return end_operator(D->ctx, fit ? new_dirac_operator(D, form, sites, type) : NULL, result);
}

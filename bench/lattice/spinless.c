/* The stencils without spin, on 32^4. Each is one launch: Kähler-Dirac on all sites, and the others onto one parity.
 * The shift moves four spins. Smeared links have 18 reals, and the others 12 unless the name says so. */
#include "support.h"

typedef enum spinless_kind { HOPPING, KAHLER_DIRAC, SHIFT } spinless_kind;

typedef struct spinless_stencil {
    spinless_kind kind;
    ritz_dirac_parameters action;
    int hops, link_reals;
} spinless_stencil;

typedef struct spinless_case {
    const spinless_stencil *stencil;
    ritz_type type;
    int64_t columns;
} spinless_case;

enum { EXTENT = 32, COLOUR_VECTOR = 6, PRODUCT_FLOPS = 66 };

static ritz_status make_operator(ritz_dirac *D, const spinless_case *c, ritz_operator **A)
{
    switch (c->stencil->kind) {
    case KAHLER_DIRAC: return ritz_kahler_dirac(D, c->type, A);
    case SHIFT: return ritz_covariant_shift(ritz_dirac_field(D, RITZ_EVEN_SITES), (ritz_shift){.axis = 3}, c->type, A);
    default: return ritz_dirac_operator(D, RITZ_DIRAC_HOPPING, RITZ_EVEN_SITES, c->type, A);
    }
}

static void run_spinless(trial *t, const void *parameters)
{
    const spinless_case *c = parameters;
    const spinless_stencil *s = c->stencil;
    ritz_dirac *D = random_dirac(t->ctx, EXTENT, EXTENT, s->link_reals, s->action);
    ritz_operator *A;
    require(t->ctx, make_operator(D, c, &A));
    const double spins = ritz_dirac_field(D, RITZ_ALL_SITES).spins;
    measure_stencil(t, A, c->columns,
                    (stencil_work){spins * (s->hops * PRODUCT_FLOPS + (s->hops - 1) * COLOUR_VECTOR),
                                   spins * 2 * COLOUR_VECTOR, s->hops * s->link_reals,
                                   (double)ritz_operator_describe(A).rows / 3 / spins});
    ritz_operator_destroy(A);
    ritz_dirac_destroy(D);
}

static const spinless_stencil staggered = {HOPPING, {.action = RITZ_STAGGERED}, 8, 12},
                              staggered_18 = {HOPPING, {.action = RITZ_STAGGERED}, 8, 18},
                              hisq = {HOPPING, {.action = RITZ_HISQ}, 16, 18},
                              kahler_dirac = {KAHLER_DIRAC, {RITZ_STAGGERED, .mass = 0.5}, 16, 18},
                              shift = {SHIFT, {RITZ_LAPLACIAN, .spins = 4}, 1, 12},
                              laplacian = {HOPPING, {RITZ_LAPLACIAN, .spatial = true}, 6, 12};

/* clang-format off */
#define CASES(name, stencil)                                                       \
    {name "/32-c64-1", run_spinless, &(spinless_case){&(stencil), RITZ_C64, 1}},   \
    {name "/32-c64-12", run_spinless, &(spinless_case){&(stencil), RITZ_C64, 12}}, \
    {name "/32-c128-1", run_spinless, &(spinless_case){&(stencil), RITZ_C128, 1}}, \
    {name "/32-c128-12", run_spinless, &(spinless_case){&(stencil), RITZ_C128, 12}}
/* clang-format on */

const bench_case spinless_cases[] = {
    CASES("staggered", staggered),
    CASES("staggered-18", staggered_18),
    CASES("hisq", hisq),
    CASES("kahler-dirac", kahler_dirac),
    CASES("shift", shift),
    CASES("laplacian", laplacian),
    {0},
};

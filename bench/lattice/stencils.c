/* Wilson-type stencils on one parity of L^4, with 12-real links. wilson/ is the hopping term. The others are Schur
 * complements: two launches, one with the inverse site term and one with the site term. */
#include "support.h"

typedef struct stencil_case {
    int64_t extent;
    ritz_type type;
    int64_t columns;
    ritz_dirac_parameters action;
} stencil_case;

enum { HOP_FLOPS = 1320, BLOCK_FLOPS = 552, AXPY_FLOPS = 48, SPINOR = 24, LINKS = 8 * 12, BLOCKS = 72 };

static stencil_work work_of(const stencil_case *c, bool is_schur)
{
    const double flavours = c->action.action == RITZ_DOUBLET ? 2 : 1, L = (double)c->extent, sites = L * L * L * L / 2;
    if (!is_schur) return (stencil_work){HOP_FLOPS, 2 * SPINOR, LINKS, sites};
    /* With a twist, the inverse of a clover term is two Hermitian factors. */
    const double twists = c->action.mu != 0 ? 2 * flavours : 0, blocks = c->action.csw == 0 ? 0 : twists > 0 ? 3 : 2;
    return (stencil_work){flavours * (2 * HOP_FLOPS + blocks * BLOCK_FLOPS + (twists + 1) * AXPY_FLOPS),
                          flavours * 5 * SPINOR, 2 * LINKS + blocks * BLOCKS, sites};
}

static void run_form(trial *t, const stencil_case *c, ritz_dirac_form form)
{
    ritz_dirac *D = random_dirac(t->ctx, c->extent, c->extent, 12, c->action);
    ritz_operator *A;
    require(t->ctx, ritz_dirac_operator(D, form, RITZ_EVEN_SITES, c->type, &A));
    measure_stencil(t, A, c->columns, work_of(c, form == RITZ_DIRAC_MATRIX));
    ritz_operator_destroy(A);
    ritz_dirac_destroy(D);
}

static void run_hop(trial *t, const void *parameters)
{
    run_form(t, parameters, RITZ_DIRAC_HOPPING);
}

static void run_schur(trial *t, const void *parameters)
{
    run_form(t, parameters, RITZ_DIRAC_MATRIX);
}

#define HOP(L, name, type, n)                                   \
    {                                                           \
        "wilson/" #L "-" #name "-" #n, run_hop, &(stencil_case) \
        {                                                       \
            L, type, n,                                         \
            {                                                   \
                .kappa = 0.12                                   \
            }                                                   \
        }                                                       \
    }
#define SCHUR(name, ...)                                                                  \
    {name "/32-c64-1", run_schur, &(stencil_case){32, RITZ_C64, 1, {__VA_ARGS__}}},       \
        {name "/32-c64-12", run_schur, &(stencil_case){32, RITZ_C64, 12, {__VA_ARGS__}}}, \
        {name "/32-c128-1", run_schur, &(stencil_case){32, RITZ_C128, 1, {__VA_ARGS__}}}, \
    {                                                                                     \
        name "/32-c128-12", run_schur, &(stencil_case)                                    \
        {                                                                                 \
            32, RITZ_C128, 12,                                                            \
            {                                                                             \
                __VA_ARGS__                                                               \
            }                                                                             \
        }                                                                                 \
    }

const bench_case stencil_cases[] = {
    HOP(8, c64, RITZ_C64, 1),
    HOP(16, c64, RITZ_C64, 1),
    HOP(16, c64, RITZ_C64, 12),
    HOP(20, c64, RITZ_C64, 12),
    HOP(24, c64, RITZ_C64, 12),
    HOP(30, c64, RITZ_C64, 12),
    HOP(32, c64, RITZ_C64, 1),
    HOP(32, c64, RITZ_C64, 12),
    HOP(32, c128, RITZ_C128, 1),
    HOP(32, c128, RITZ_C128, 12),
    SCHUR("clover", .kappa = 0.12, .csw = 1),
    SCHUR("twisted-mass", .kappa = 0.12, .mu = 0.1),
    SCHUR("twisted-clover", .kappa = 0.12, .csw = 1, .mu = 0.1),
    SCHUR("doublet", .action = RITZ_DOUBLET, .kappa = 0.12, .mu = 0.1, .epsilon = 0.05),
    {0},
};

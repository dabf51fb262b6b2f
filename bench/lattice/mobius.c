/* Domain-wall stencils on one parity of 24^3 x 32, with 12-real links: the hopping term H (b + c S), and the Schur
 * complement. The roofline counts only the hops, as if all work in the fifth dimension were fused with them. */
#include "support.h"

typedef struct wall_case {
    double c;
    ritz_dirac_form form;
    int64_t slices;
    ritz_type type;
    int64_t columns;
} wall_case;

enum { EXTENT = 24, TIME_EXTENT = 32, HOP_FLOPS = 1320, AXPY_FLOPS = 48, SPINOR = 24, LINKS = 8 * 12 };

/* Each of b + c S, A and A^-1 counts as one axpy, and so does their sum with the hop. */
static stencil_work work_of(const wall_case *w)
{
    const double slices = (double)w->slices, sites = 0.5 * EXTENT * EXTENT * EXTENT * TIME_EXTENT;
    const double hop = HOP_FLOPS + (w->c != 0 ? AXPY_FLOPS : 0);
    if (w->form == RITZ_DIRAC_HOPPING) return (stencil_work){slices * hop, slices * 2 * SPINOR, LINKS, sites};
    return (stencil_work){slices * (2 * hop + 3 * AXPY_FLOPS), slices * 5 * SPINOR, 2 * LINKS, sites};
}

static void run_walls(trial *t, const void *parameters)
{
    const wall_case *w = parameters;
    const ritz_dirac_parameters p = {RITZ_MOBIUS, .mass = 0.01, .m5 = -1.8, .b = 1 + w->c, .c = w->c, .ls = w->slices};
    ritz_dirac *D = random_dirac(t->ctx, EXTENT, TIME_EXTENT, 12, p);
    ritz_operator *A;
    require(t->ctx, ritz_dirac_operator(D, w->form, RITZ_EVEN_SITES, w->type, &A));
    measure_stencil(t, A, w->columns, work_of(w));
    ritz_operator_destroy(A);
    ritz_dirac_destroy(D);
}

/* clang-format off */
#define WALLS(name, c, form, Ls, format, type, n) \
    {name "/24x" #Ls "-" #format "-" #n, run_walls, &(wall_case){c, form, Ls, type, n}}
#define FAMILY(name, c, form) \
    WALLS(name, c, form, 8, c64, RITZ_C64, 1), WALLS(name, c, form, 8, c64, RITZ_C64, 12), \
    WALLS(name, c, form, 12, c64, RITZ_C64, 1), WALLS(name, c, form, 12, c64, RITZ_C64, 12), \
    WALLS(name, c, form, 8, c128, RITZ_C128, 1), WALLS(name, c, form, 8, c128, RITZ_C128, 12)
/* clang-format on */

const bench_case mobius_cases[] = {
    FAMILY("shamir-hop", 0, RITZ_DIRAC_HOPPING),
    FAMILY("shamir", 0, RITZ_DIRAC_MATRIX),
    FAMILY("mobius-hop", 0.5, RITZ_DIRAC_HOPPING),
    FAMILY("mobius", 0.5, RITZ_DIRAC_MATRIX),
    {0},
};

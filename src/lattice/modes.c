/* The lowest modes of a Dirac operator. */
#include "lattice/quark.h"
#include "solvers/solver.h"

#include <ritz/propagator.h>

enum { CHEBYSHEV_DEGREE = 61, BLOCK_SIZE = 4 };

ritz_field ritz_modes_field(const ritz_dirac *D, const ritz_modes_options *options)
{
    const bool on_even_sites = (D && D->keeps_parities) || (options && options->even_odd);
    return ritz_dirac_field(D, on_even_sites ? RITZ_EVEN_SITES : RITZ_ALL_SITES);
}

/* D'D, or for a staggered action H H' = -H H, which a shift of the normal form would give only to the rounding error of
 * the mass term. NULL once the call has failed. */
static ritz_operator *squared_operator(ritz_dirac *D, ritz_sites sites, ritz_type type)
{
    if (D->is_hermitian) return new_dirac_operator(D, RITZ_DIRAC_MATRIX, sites, type);
    ritz_operator *A = new_dirac_operator(D, D->keeps_parities ? RITZ_DIRAC_HOPPING : RITZ_DIRAC_NORMAL, sites, type);
    ritz_operator *adjoint = A && D->keeps_parities ? hold(adjoint_of(A)) : NULL, *squared = NULL;
    const double unit = mass_normalisation(D);
    if (!failed(D->ctx))
        succeeded(D->ctx, adjoint ? ritz_operator_product(A, adjoint, &squared)
                                  : ritz_operator_scale(A, (ritz_complex){unit * unit, 0}, &squared));
    let_go(adjoint);
    let_go(A);
    return squared;
}

/* The polynomial spares most of the orthogonalisation, and a block shares the links. */
static void accelerate(ritz_eigsolve_options *o, int64_t k)
{
    if (o->block_size || o->chebyshev_degree) return;
    o->chebyshev_degree = CHEBYSHEV_DEGREE;
    if (k >= BLOCK_SIZE && !o->basis_size) o->block_size = BLOCK_SIZE;
}

static ritz_report find_modes(ritz_dirac *D, int64_t k, ritz_eigenpairs *pairs, ritz_modes_options o)
{
    ritz_report outcome = {0};
    phase(D->ctx, "set-up");
    ritz_operator *A = squared_operator(D, ritz_modes_field(D, &o).sites, o.single ? RITZ_C64 : RITZ_C128);
    accelerate(&o.solver, k);
    if (A) succeeded(D->ctx, ritz_eigsolve(A, k, pairs, &o.solver, &outcome));
    let_go(A);
    return outcome;
}

ritz_status ritz_dirac_modes(ritz_dirac *D, int64_t k, ritz_eigenpairs *pairs, const ritz_modes_options *options,
                             ritz_report *report)
{
    if (pairs) pairs->count = 0;
    if (!D) return end_solve(NULL, (ritz_report){0}, report);
    begin_call(D->ctx, "dirac_modes");
    const ritz_modes_options o = options ? *options : (ritz_modes_options){0};
    ritz_report outcome = {0};
    if (REQUIRE(D->ctx, o.solver.which == RITZ_SMALLEST && !o.solver.mass,
                "the modes are the lowest, so which and mass must be left as they are"))
        outcome = find_modes(D, k, pairs, o);
    return end_solve(D->ctx, outcome, report);
}

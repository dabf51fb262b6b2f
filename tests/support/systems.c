#include "support/systems.h"

const solver_kind kinds[KINDS] = {
    [CG] = {"cg", ritz_cg, {.method = RITZ_METHOD_CG}, true, 1},
    [MINRES] = {"minres", ritz_minres, {.method = RITZ_METHOD_MINRES}, true, 1},
    [BICGSTAB] = {"bicgstab", ritz_bicgstab, {.method = RITZ_METHOD_BICGSTAB}, false, 2},
    [GMRES] = {"gmres", ritz_gmres, {.method = RITZ_METHOD_GMRES, .restart = 13}, false, 1},
    [FGMRES] = {"fgmres", ritz_gmres, {.method = RITZ_METHOD_GMRES, .flexible = true}, false, 1},
    [LSMR] = {"lsmr", ritz_lsmr, {.method = RITZ_METHOD_LSMR}, false, 2}};

sparse grid_for(const solver_kind *kind, ritz_type type, int64_t side, double shift)
{
    const sparse a = grid(type, side, shift);
    for (entry *e = a.entries; !kind->needs_hermitian && e < a.entries + a.count; e++)
        if (e->row != e->col) e->value = rounded(type, e->value * (e->row < e->col ? 0.75 : 1.25));
    return a;
}

sparse shifted_by(sparse a, number shift)
{
    sparse sum = no_entries(a.type, a.rows, a.cols);
    for (const entry *e = a.entries; e < a.entries + a.count; e++) add_entry(&sum, e->row, e->col, e->value);
    for (int64_t i = 0; i < a.rows; i++) add_entry(&sum, i, i, shift);
    return sum;
}

matrix unit_vector(ritz_type type, int64_t n, int64_t row)
{
    const matrix e = filled(type, n, 1, 0);
    AT(e, row, 0) = 1;
    return e;
}

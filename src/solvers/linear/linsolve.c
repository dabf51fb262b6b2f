/* The choice of a method for a linear system. */
#include "solvers/linear/systems.h"

const char *ritz_linsolve_method_name(ritz_linsolve_method method)
{
    static const char *const names[] = {"auto", "cg", "minres", "bicgstab", "gmres", "lsmr"};
    return (unsigned)method <= RITZ_METHOD_LSMR ? names[method] : "unknown";
}

ritz_linsolve_method ritz_linsolve_choice(const ritz_operator *A, const ritz_linsolve_options *options)
{
    (void)A, (void)options;
    return RITZ_METHOD_CG;
}

ritz_status ritz_linsolve(ritz_operator *A, ritz_block b, ritz_block x, const ritz_linsolve_options *options,
                          ritz_report *report)
{
    return solve_system(&cg_method, A, b, x, options, report);
}

size_t ritz_linsolve_memory(const ritz_operator *A, ritz_type type, int64_t cols, const ritz_linsolve_options *options)
{
    return system_memory(&cg_method, A, type, cols, options);
}

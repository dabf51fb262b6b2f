/* The choice of a method for a linear system. */
#include "solvers/linear/systems.h"

static const system_method *const methods[] = {[RITZ_METHOD_CG] = &cg_method,
                                               [RITZ_METHOD_MINRES] = &minres_method,
                                               [RITZ_METHOD_BICGSTAB] = &bicgstab_method,
                                               [RITZ_METHOD_GMRES] = &gmres_method,
                                               [RITZ_METHOD_LSMR] = &lsmr_method};

static const system_method *method_of(ritz_linsolve_method method)
{
    return (unsigned)method <= RITZ_METHOD_LSMR ? methods[method] : NULL;
}

const char *ritz_linsolve_method_name(ritz_linsolve_method method)
{
    return method == RITZ_METHOD_AUTO ? "auto" : method_of(method) ? method_of(method)->name : "unknown";
}

ritz_linsolve_method ritz_linsolve_choice(const ritz_operator *A, const ritz_linsolve_options *options)
{
    const ritz_linsolve_options o = options ? *options : (ritz_linsolve_options){0};
    if (o.method != RITZ_METHOD_AUTO || !A) return o.method;
    if (A->rows != A->cols || o.damping != 0) return RITZ_METHOD_LSMR;
    if (!A->hermitian || o.shift.im != 0 || o.flexible || (o.preconditioner && !o.preconditioner->hermitian))
        return RITZ_METHOD_GMRES;
    return o.positive_definite ? RITZ_METHOD_CG : RITZ_METHOD_MINRES;
}

ritz_status ritz_linsolve(ritz_operator *A, ritz_block b, ritz_block x, const ritz_linsolve_options *options,
                          ritz_report *report)
{
    const ritz_linsolve_method choice = ritz_linsolve_choice(A, options);
    if (!A || method_of(choice)) return solve_system(method_of(choice), A, b, x, options, report);
    begin_call(A->ctx, "linsolve");
    fail(A->ctx, RITZ_INVALID_ARGUMENT, "method is %d, which names none", (int)choice);
    return end_solve(A->ctx, (ritz_report){0}, report);
}

size_t ritz_linsolve_memory(const ritz_operator *A, ritz_type type, int64_t cols, const ritz_linsolve_options *options)
{
    const system_method *method = method_of(ritz_linsolve_choice(A, options));
    return method ? system_memory(method, A, type, cols, options) : 0;
}

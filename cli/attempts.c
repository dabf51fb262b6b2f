#include "attempts.h"

/* Scalars in the basis of one column, and in those of all. A system of up to 2048 rows is never restarted. */
enum { BASIS_SIZE = 1 << 22, ALL_BASES_SIZE = 1 << 27, SHORTEST_RESTART = 30 };

bool is_least_squares(const situation *s)
{
    return s->method == LSMR || (s->method == AUTO && (s->a.rows != s->a.cols || s->options.damping > 0));
}

/* Nothing cheaper than CG itself tells whether a Hermitian matrix is definite. */
attempt first_attempt(const situation *s)
{
    const method automatic = is_least_squares(s) ? LSMR : s->a.hermitian ? CG : GMRES;
    return (attempt){s->method == AUTO ? automatic : s->method, s->has_preconditioner};
}

bool next_attempt(const situation *s, ritz_status status, attempt *a)
{
    const bool may_switch = s->method == AUTO && needs_hermitian(a->method);
    const bool may_drop = a->preconditioned && s->preconditioner == JACOBI_IF_IT_SUITS;
    const bool is_too_slow = status == RITZ_ITERATION_LIMIT && !s->options.max_iterations;
    const bool affords_full_gmres = s->a.rows <= BASIS_SIZE / s->a.rows;
    if (status == RITZ_INDEFINITE && may_switch && a->method == CG)
        a->method = MINRES;
    else if (status == RITZ_INDEFINITE && may_drop && a->method == MINRES)
        a->preconditioned = false;
    else if (may_switch && (status == RITZ_INDEFINITE || (is_too_slow && affords_full_gmres)))
        a->method = GMRES;
    else
        return false;
    return true;
}

int64_t default_restart(const job *j, const ritz_operator *A, ritz_block b, ritz_linsolve_options options)
{
    const int64_t size = b.cols * BASIS_SIZE < ALL_BASES_SIZE ? BASIS_SIZE : ALL_BASES_SIZE / b.cols;
    options.restart = size / b.rows < SHORTEST_RESTART ? SHORTEST_RESTART : size / b.rows;
    if (options.restart > b.rows) options.restart = b.rows;
    for (; options.restart >= 2 * (int64_t)SHORTEST_RESTART; options.restart /= 2) {
        const size_t needed = ritz_linsolve_memory(A, b.type, 1, &options);
        if (needed <= ritz_context_info(j->ctx).max_memory - ritz_profile_read(j->ctx).memory_in_use) break;
    }
    return options.restart;
}

/* Rules that all solvers follow. */
#ifndef SOLVERS_SOLVER_H
#define SOLVERS_SOLVER_H

#include "linalg/operator.h"

#include <ritz/linsolve.h>

/* A callback may cost anything, and the steps queued past a stop would all call it. */
static inline int64_t longest_chunk(const ritz_operator *A)
{
    return !A->capturable ? 1 : A->calls_back ? 4 : 10;
}

static inline bool monitors_each_iteration(const ritz_linsolve_options *o)
{
    return o->monitor && (!o->sampled_monitor || o->monitor_x);
}

static inline bool check_stopping(ritz_context *ctx, double rtol, int64_t max_iterations)
{
    return REQUIRE(ctx, rtol >= 0 && rtol <= 0x1p1023, "rtol is %g, but must be positive and finite", rtol) &&
           REQUIRE(ctx, max_iterations >= 0, "max_iterations is %" PRId64 ", but must be positive", max_iterations);
}

/* Takes on the failure of a public call made inside this one. */
static inline bool succeeded(ritz_context *ctx, ritz_status status)
{
    if (status != RITZ_OK) fail(ctx, status, "%s", ctx->message);
    return status == RITZ_OK;
}

static inline ritz_status end_solve(ritz_context *ctx, ritz_report outcome, ritz_report *report)
{
    outcome.status = ctx ? end_call(ctx) : RITZ_INVALID_ARGUMENT;
    if (!ritz_status_has_answer(outcome.status)) {
        outcome.converged = 0;
        outcome.residual = __builtin_nan("");
    }
    if (report) *report = outcome;
    return outcome.status;
}

#endif

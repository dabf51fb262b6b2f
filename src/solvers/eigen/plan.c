#include "solvers/eigen/plan.h"

#include <math.h>

enum { SPARE_COLUMNS = 4, MOST_TO_SPAN_BY_LANCZOS = 4096, MOST_TO_SPAN = 2048 };

bool check_request(ritz_context *ctx, int64_t k, int64_t n, const ritz_eigsolve_options *o)
{
    return REQUIRE(ctx, k >= 1 && k <= n, "k is %" PRId64 ", but must be from 1 to %" PRId64, k, n) &&
           REQUIRE(ctx, k <= INT32_MAX / 16, "k is %" PRId64 ", more than any memory holds", k) &&
           REQUIRE(ctx, o->basis_size >= 0, "basis_size is %" PRId64 ", but must be positive", o->basis_size) &&
           check_stopping(ctx, o->rtol, o->max_iterations);
}

/* The final check needs columns too: for the products, and for eigenvectors that are not the locked vectors. */
void set_capacity(krylov *kr, int64_t capacity)
{
    const int64_t for_check = (locks_eigenvectors(kr) ? 2 : kr->problem.B ? 4 : 3) * kr->needed;
    kr->capacity = min64(capacity, kr->V.rows);
    kr->V.cols = max64(kr->capacity + max64(kr->o.block_size, 1), for_check);
    kr->U.cols = kr->U.rows ? kr->V.cols + 1 : 0;
}

int64_t least_capacity(const krylov *kr)
{
    return min64(kr->V.rows, kr->needed + max64(SPARE_COLUMNS, 2 * kr->o.block_size));
}

/* The default basis shrinks to fit the cap, or a third of the device. Neither depends on what other programs hold, so
 * the same call still gives the same bits. */
static void choose_capacity(krylov *kr)
{
    const int64_t k = kr->needed, usual = kr->method == &lanczos ? max64(80, 2 * k + 40) : max64(40, 2 * k + 24);
    set_capacity(kr, kr->o.basis_size ? kr->o.basis_size : max64(usual, 2 * k + 16 * kr->o.block_size));
    if (kr->o.basis_size) return;
    const size_t room = pool_room(kr->ctx), share = kr->ctx->device.memory / 3;
    while (kr->capacity > least_capacity(kr) &&
           krylov_memory(kr) > (kr->capacity > 2 * k + 16 && share < room ? share : room))
        set_capacity(kr, max64(least_capacity(kr), kr->capacity - 1 - kr->capacity / 16));
}

void finish_plan(krylov *kr)
{
    if (kr->o.rtol == 0) kr->o.rtol = pow(epsilon_of(kr), 2.0 / 3);
    if (kr->o.max_iterations == 0)
        kr->o.max_iterations = max64(100000, 10 * min64(kr->V.rows, INT32_MAX) + 100 * kr->k);
    choose_capacity(kr);
    if (kr->capacity + kr->o.block_size > kr->V.rows) { /* no room for a last block, and no need of one */
        kr->o.block_size = 0;
        kr->o.start.cols = min64(kr->o.start.cols, 1);
    }
}

bool check_capacity(const krylov *kr)
{
    return REQUIRE(kr->ctx, kr->capacity >= least_capacity(kr),
                   "basis_size is %" PRId64 ", but must be at least %" PRId64, kr->capacity, least_capacity(kr));
}

void span_everything(krylov *kr)
{
    kr->o.block_size = 0;
    kr->o.start = (ritz_block){0};

    set_capacity(kr, kr->V.rows);
}

int64_t steps_before_spanning(const krylov *kr)
{
    const int64_t n = kr->V.rows, limit = kr->o.max_iterations, patience = 10 * min64(n, INT32_MAX) + 1000;
    if (kr->o.basis_size || kr->o.fixed_budget || kr->capacity == n || limit < patience + 2 * n ||
        n > (kr->method == &lanczos ? MOST_TO_SPAN_BY_LANCZOS : MOST_TO_SPAN))
        return limit;
    krylov spanning = *kr;
    span_everything(&spanning);
    const size_t bytes = krylov_memory(&spanning);
    return bytes <= pool_room(kr->ctx) && bytes <= kr->ctx->device.memory / 3 ? patience : limit;
}

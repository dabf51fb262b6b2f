/* Adjoints and single-precision twins. Each kind of operator makes its own; this file keeps them. */
#include "linalg/convert.h"
#include "linalg/operator.h"

#include <string.h>

ritz_type relative_type(const ritz_operator *A, relation kind)
{
    return kind == ADJOINT ? A->type : single_type(A->type);
}

bool has_relative(const ritz_operator *A, relation kind)
{
    if (A->relatives[kind] || (kind == ADJOINT && A->hermitian)) return true;
    if (!A->methods->relative || A->lacks[kind]) return false;
    if (kind == COMPACT) return A->storage.kernels.format != NULL;
    if (kind == TWIN && (single_type(A->type) == A->type || !suits_single(A->size))) return false;
    for (int64_t i = 0; i < A->part_count; i++)
        if (!has_relative(A->parts[i], kind)) return false;
    return true;
}

static void make_relative(ritz_operator *A, relation kind)
{
    static const char *const refusals[] = {
        [ADJOINT] = "the operator has no adjoint: a callback needs apply_adjoint, or to be Hermitian",
        [TWIN] = "the operator has no twin in single precision: it must be in double precision, with entries between "
                 "1e-18 and 1e18, and a callback needs apply_single",
        [COMPACT] = "the operator has no storage in 16 bits: half_precision needs a Wilson-type or Mobius Dirac "
                    "operator, and not a combination"};
    ritz_context *ctx = A->ctx;
    if (!REQUIRE(ctx, has_relative(A, kind), "%s", refusals[kind]) || !host_may_act(ctx)) return;
    const pool_mark scope = pool_open_scope(ctx);
    ritz_operator *relative = A->methods->relative(A, kind);
    pool_close_scope(ctx, scope);
    if (failed(ctx)) {
        let_go(relative);
        return;
    }
    relative->origin = A;
    relative->hermitian = A->hermitian;
    if (kind == ADJOINT) relative->relatives[ADJOINT] = A;
    A->relatives[kind] = relative;
}

const ritz_operator *relative_of(const ritz_operator *A, relation kind)
{
    if (!A || failed(A->ctx)) return NULL;
    if (kind == ADJOINT && A->hermitian) return A;
    if (!A->relatives[kind]) make_relative((ritz_operator *)A, kind);
    if (kind != ADJOINT && A->relatives[kind]) A->relatives[kind]->hermitian = A->hermitian; /* the user may set it */
    return A->relatives[kind];
}

ritz_operator **relatives_of_parts(const ritz_operator *A, relation kind)
{
    ritz_operator **parts = pool_take(A->ctx, HOST_MEMORY, A->part_count, sizeof(ritz_operator *));
    for (int64_t i = 0; parts && i < A->part_count; i++) parts[i] = (ritz_operator *)relative_of(A->parts[i], kind);
    return failed(A->ctx) ? NULL : parts;
}

ritz_operator *new_relative(const ritz_operator *A, relation kind, size_t state_size)
{
    ritz_operator *relative = new_operator(A->ctx,
                                           (ritz_operator){.methods = A->methods,
                                                           .type = relative_type(A, kind),
                                                           .rows = kind == ADJOINT ? A->cols : A->rows,
                                                           .cols = kind == ADJOINT ? A->rows : A->cols,
                                                           .capturable = A->capturable,
                                                           .calls_back = A->calls_back,
                                                           .bytes = A->bytes,
                                                           .launches = A->launches,
                                                           .size = A->size,
                                                           .lacks = {A->lacks[ADJOINT], A->lacks[TWIN]}},
                                           state_size);
    if (relative) memcpy(relative->state, A->state, state_size);
    return relative;
}

ritz_status ritz_operator_adjoint(ritz_operator *A, ritz_operator **result)
{
    if (!A) return refuse_operator(result);
    const bool fit = begin_operator(A->ctx, "operator_adjoint", result);
    return end_operator(A->ctx, fit ? hold(adjoint_of(A)) : NULL, result);
}

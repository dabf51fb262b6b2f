/* The user's function as an operator. */
#include "linalg/operator.h"

typedef struct callback_state {
    ritz_apply_function *apply, *of_relative[RELATIONS];
    void *user;
    uint64_t *identity; /* stands for the work that it queues, in the key of a graph; shared with its relatives */
} callback_state;

/* The pool is part of the key because the function may call Ritz, whose workspace the graph would then hold on to. */
static bool note_callback(const ritz_operator *A, ritz_block in, ritz_block out, const epilogue *then)
{
    if (!recording(A->ctx)) return false;
    const struct {
        const ritz_operator *A;
        uint64_t identity, pool;
        view in, out;
        int64_t cols;
        const int32_t *finished;
    } key = {A,
             *((const callback_state *)A->state)->identity,
             pool_fingerprint(A->ctx),
             view_of(in),
             view_of(out),
             in.cols,
             then->finished};
    return note_for_replay(A->ctx, &key, sizeof key);
}

static void apply_callback(const ritz_operator *A, ritz_block in, ritz_block out, const epilogue *then)
{
    ritz_context *ctx = A->ctx;
    const callback_state *s = A->state;
    if (note_callback(A, in, out, then)) return;

    ctx->message[0] = '\0';
    const int result = s->apply(s->user, in, out, &(ritz_apply_info){ctx->device.stream, then->finished});
    if (result)
        fail(ctx, RITZ_CALLBACK_FAILED, "the callback returned %d%s%s", result, *ctx->message ? ", after " : "",
             ctx->message);
}

/* There is no function for the adjoint in single precision. */
static ritz_operator *callback_relative(const ritz_operator *A, relation kind)
{
    ritz_operator *relative = new_relative(A, kind, sizeof(callback_state));
    if (!relative) return NULL;
    callback_state *s = relative->state;
    s->apply = s->of_relative[kind];
    relative->lacks[ADJOINT] = relative->lacks[TWIN] = true;
    return relative;
}

static const operator_methods methods = {.apply = apply_callback, .relative = callback_relative};

static ritz_operator *new_callback(ritz_context *ctx, const ritz_callback *c, int64_t cols)
{
    ritz_operator *A = new_operator(ctx,
                                    (ritz_operator){.methods = &methods,
                                                    .type = c->type,
                                                    .rows = c->rows,
                                                    .cols = cols,
                                                    .hermitian = c->hermitian,
                                                    .capturable = c->capturable,
                                                    .calls_back = true,
                                                    .launches = 2,
                                                    .lacks = {!c->apply_adjoint, !c->apply_single}},
                                    sizeof(callback_state));
    uint64_t *identity = pool_take(ctx, HOST_MEMORY, 1, sizeof *identity);
    if (failed(ctx)) return A;
    *identity = ++ctx->last_identity;
    *(callback_state *)A->state =
        (callback_state){c->apply, {c->apply_adjoint, c->apply_single}, c->user, own(A, identity)};
    return A;
}

ritz_status ritz_operator_callback(ritz_context *ctx, const ritz_callback *callback, ritz_operator **result)
{
    if (!ctx) return refuse_operator(result);
    ritz_operator *A = NULL;
    if (begin_operator(ctx, "operator_callback", result) &&
        REQUIRE(ctx, callback && callback->apply, "there is no function to call")) {
        const int64_t rows = callback->rows, cols = callback->cols ? callback->cols : rows;
        if (REQUIRE(ctx, !callback->hermitian || rows == cols, "a Hermitian operator cannot be %" PRId64 " x %" PRId64,
                    rows, cols))
            A = new_callback(ctx, callback, cols);
    }
    return end_operator(ctx, A, result);
}

void ritz_operator_changed(ritz_operator *A)
{
    if (!A || !A->calls_back) return;
    if (A->methods == &methods) *((callback_state *)A->state)->identity = ++A->ctx->last_identity;
    for (int64_t i = 0; i < A->part_count; i++) ritz_operator_changed(A->parts[i]);
}

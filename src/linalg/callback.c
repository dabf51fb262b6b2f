/* The user's function as an operator. */
#include "linalg/operator.h"

typedef struct callback_state {
    ritz_apply_function *apply;
    void *user;
    uint64_t identity; /* stands for the work that it queues, in the key of a graph */
} callback_state;

/* The pool is part of the key because the function may call Ritz, whose workspace the graph would then hold on to. */
static bool note_callback(const ritz_operator *A, ritz_block in, ritz_block out, const epilogue *then)
{
    if (!recording(A->ctx)) return false;
    const struct {
        uint64_t identity, pool;
        view in, out;
        int64_t cols;
        const int32_t *finished;
    } key = {((const callback_state *)A->state)->identity,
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

static const operator_methods methods = {.apply = apply_callback};

ritz_status ritz_operator_callback(ritz_context *ctx, const ritz_callback *callback, ritz_operator **result)
{
    if (!ctx) return refuse_operator(result);
    ritz_operator *A = NULL;
    if (begin_operator(ctx, "operator_callback", result) &&
        REQUIRE(ctx, callback && callback->apply, "there is no function to call")) {
        const int64_t rows = callback->rows, cols = callback->cols ? callback->cols : rows;
        if (REQUIRE(ctx, !callback->hermitian || rows == cols, "a Hermitian operator cannot be %" PRId64 " x %" PRId64,
                    rows, cols))
            A = new_operator(ctx,
                             (ritz_operator){.methods = &methods,
                                             .type = callback->type,
                                             .rows = rows,
                                             .cols = cols,
                                             .hermitian = callback->hermitian,
                                             .capturable = callback->capturable,
                                             .calls_back = true,
                                             .launches = 2},
                             sizeof(callback_state));
        if (A) *(callback_state *)A->state = (callback_state){callback->apply, callback->user, ++ctx->last_identity};
    }
    return end_operator(ctx, A, result);
}

void ritz_operator_changed(ritz_operator *A)
{
    if (!A || !A->calls_back) return;
    if (A->methods == &methods) ((callback_state *)A->state)->identity = ++A->ctx->last_identity;
    for (int64_t i = 0; i < A->part_count; i++) ritz_operator_changed(A->parts[i]);
}

/* The context, and the frame of every public call.
 *
 * Between begin_call and end_call the first failure sticks to the context and later operations do nothing, so code in
 * between needs a check only where the host itself touches a result. */
#ifndef RUNTIME_CONTEXT_H
#define RUNTIME_CONTEXT_H

#include "runtime/backend.h"
#include "runtime/launch.h"
#include "runtime/pool.h"
#include "runtime/profile.h"
#include "runtime/replay.h"

#include <inttypes.h>

/* Calls nest when a callback calls Ritz. */
enum { MAX_CALL_DEPTH = 32 };

typedef struct call {
    const char *name;
    pool_mark scope;
    const char *phase;
    ritz_status status_before; /* of the call around it, which keeps its own failure and is spared this one's */
} call;

struct ritz_context {
    device device;
    pool pool;
    kernel_cache kernels;
    graph_cache graphs;
    ritz_profile profile;
    stopwatch stopwatch;
    int64_t max_rhs; /* INT64_MAX if there is no cap */

    ritz_status status;
    ritz_status unusable; /* why the context could not be made */
    int depth;
    call calls[MAX_CALL_DEPTH + 1]; /* calls[depth] is running; calls[0] stands for none */
    uint64_t last_identity;
    char message[1024], gpu_unused[512];
};

/* name prefixes the call's messages; it is NULL where they start with a file's name instead. */
void begin_call(ritz_context *ctx, const char *name);

/* Returns the call's scratch memory to the pool, and its status to the caller. */
ritz_status end_call(ritz_context *ctx);

/* Records the status and its message, unless the call has failed already. */
__attribute__((format(printf, 3, 4))) void fail(ritz_context *ctx, ritz_status status, const char *format, ...);

static inline bool failed(const ritz_context *ctx)
{
    return ctx->status != RITZ_OK;
}

static inline call *current_call(ritz_context *ctx)
{
    return &ctx->calls[ctx->depth < MAX_CALL_DEPTH ? ctx->depth : MAX_CALL_DEPTH];
}

/* Fails with RITZ_INVALID_ARGUMENT unless the condition holds. True if it holds and nothing has failed. */
#define REQUIRE(ctx, condition, ...) \
    (!failed(ctx) && ((condition) || (fail(ctx, RITZ_INVALID_ARGUMENT, __VA_ARGS__), false)))

/* Fails with RITZ_DEVICE_FAULT if a back end reported one. */
void check_device(ritz_context *ctx, fault cause);

static inline int64_t min64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t ceil_div(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

#endif

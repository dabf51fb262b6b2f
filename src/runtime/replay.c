#include "runtime/context.h"

#include <stdlib.h>
#include <string.h>

/* A node costs 5 us to build and saves 2.4 us a run, so two runs without a graph have lost about its price. */
enum { SIGHTINGS_BEFORE_CAPTURE = 2 };

bool recording(const ritz_context *ctx)
{
    return ctx->graphs.mode != LAUNCHING;
}

bool host_may_act(ritz_context *ctx)
{
    return REQUIRE(ctx, !recording(ctx), "a callback declared capturable may not wait or copy through the host");
}

bool note_for_replay(ritz_context *ctx, const void *bytes, size_t size)
{
    graph_cache *g = &ctx->graphs;
    if (g->mode != KEYING) return false;
    if (g->key_size + size > g->key_capacity) {
        char *larger = realloc(g->key, 2 * (g->key_size + size));
        if (!larger) {
            fail(ctx, RITZ_OUT_OF_MEMORY, "out of memory on the host");
            return true;
        }
        g->key = larger;
        g->key_capacity = 2 * (g->key_size + size);
    }
    memcpy(g->key + g->key_size, bytes, size);
    g->key_size += size;
    return true;
}

static void forget(ritz_context *ctx, struct kept_graph *entry)
{
    if (entry->graph) ctx->device.ops->drop_graph(&ctx->device, entry->graph);
    free(entry->key);
    *entry = (struct kept_graph){0};
}

/* The entry for the key just made. A new one takes that key's buffer, and the place of the longest unseen. */
static struct kept_graph *entry_for_key(ritz_context *ctx)
{
    graph_cache *g = &ctx->graphs;
    struct kept_graph *oldest = g->entries;
    for (struct kept_graph *e = g->entries; e < g->entries + KEPT_GRAPHS; e++) {
        if (e->key_size == g->key_size && memcmp(e->key, g->key, g->key_size) == 0) return e;
        if (e->last_seen < oldest->last_seen) oldest = e;
    }
    forget(ctx, oldest);
    oldest->key = g->key;
    oldest->key_size = g->key_size;
    g->key = NULL;
    g->key_capacity = 0;
    return oldest;
}

static void capture(ritz_context *ctx, struct kept_graph *entry, queue_function *work, const void *data)
{
    device *d = &ctx->device;
    check_device(ctx, d->ops->begin_capture(d));
    if (failed(ctx)) return;
    const int64_t launches_before = ctx->profile.launches;
    ctx->graphs.mode = CAPTURING;
    work(ctx, data);
    ctx->graphs.mode = LAUNCHING;
    entry->launches = ctx->profile.launches - launches_before;
    ctx->profile.launches = launches_before;

    const fault cause = d->ops->end_capture(d, &entry->graph);
    if (cause) {
        ctx->status = ctx->status == RITZ_DEVICE_FAULT ? RITZ_OK : ctx->status; /* a symptom of this cause */
        fail(ctx, RITZ_CALLBACK_FAILED, "a callback declared capturable could not be recorded: %s", cause);
    }
    if (failed(ctx)) forget(ctx, entry);
}

void replay(ritz_context *ctx, queue_function *work, const void *data)
{
    device *d = &ctx->device;
    graph_cache *g = &ctx->graphs;
    if (!d->ops->replay || ctx->stopwatch.on || recording(ctx)) {
        work(ctx, data);
        return;
    }

    g->mode = KEYING;
    g->key_size = 0;
    work(ctx, data);
    g->mode = LAUNCHING;
    if (failed(ctx) || !g->key_size) return;

    struct kept_graph *entry = entry_for_key(ctx);
    entry->last_seen = ++g->clock;
    if (entry->sightings++ < SIGHTINGS_BEFORE_CAPTURE) {
        work(ctx, data);
        return;
    }
    if (!entry->graph) capture(ctx, entry, work, data);
    if (failed(ctx)) return;
    ctx->profile.launches += entry->launches;
    ctx->profile.graph_replays++;
    check_device(ctx, d->ops->replay(d, entry->graph));
}

void drop_graphs(ritz_context *ctx)
{
    for (int i = 0; i < KEPT_GRAPHS; i++) forget(ctx, &ctx->graphs.entries[i]);
    free(ctx->graphs.key);
    ctx->graphs = (graph_cache){0};
}

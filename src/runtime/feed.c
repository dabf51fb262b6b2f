#include "runtime/feed.h"

#include "runtime/context.h"

#include <math.h>
#include <string.h>

static int64_t mailbox_bytes(size_t record_bytes)
{
    return (int64_t)(sizeof(mailbox) + record_bytes);
}

feed open_feed(ritz_context *ctx, size_t record_bytes)
{
    feed f = {0};
    for (int i = 0; i < 2; i++) f.boxes[i] = pool_take(ctx, MAPPED_MEMORY, mailbox_bytes(record_bytes), 1);
    return f;
}

size_t feed_memory(const ritz_context *ctx, size_t record_bytes)
{
    return 2 * pool_cost(ctx, MAPPED_MEMORY, mailbox_bytes(record_bytes), 1);
}

bool feed_has_room(const ritz_context *ctx, const feed *f)
{
    return !failed(ctx) && f->queued - f->read < ctx->device.chunks_ahead;
}

typedef struct addressed_chunk {
    chunk c;
    mailbox *box;
} addressed_chunk;

static void queue_chunk(ritz_context *ctx, const void *data)
{
    const addressed_chunk *a = data;
    if (a->c.work) a->c.work(ctx, a->c.data);
    post(ctx, a->box, a->c.record, a->c.record_bytes);
}

void feed_queue(ritz_context *ctx, feed *f, chunk c)
{
    if (!host_may_act(ctx)) return;
    const addressed_chunk a = {c, f->boxes[f->queued++ % 2]};
    a.box->full = 0;
    ctx->profile.bytes_to_host += (int64_t)c.record_bytes;
    if (c.replayable)
        replay(ctx, queue_chunk, &a);
    else
        queue_chunk(ctx, &a);
}

const void *feed_read(ritz_context *ctx, feed *f)
{
    if (failed(ctx)) return NULL;
    const mailbox *box = f->boxes[f->read++ % 2];
    if (feed_is_empty(f) && ctx->device.chunks_ahead > 1) ctx->profile.waits++;
    check_device(ctx, ctx->device.ops->await(&ctx->device, box));
    return failed(ctx) ? NULL : box->words;
}

/* A chunk costs two launches of its own, and one and a half chunks are wasted after a stop. */
int64_t chunk_length(const ritz_context *ctx, double iteration_seconds, int64_t most)
{
    if (ctx->device.chunks_ahead == 1) return 1;
    const double typical_solve = 100;
    const double best = sqrt(typical_solve * 2 * ctx->device.launch_seconds / (1.5 * iteration_seconds));
    return max64(1, min64(most, (int64_t)best));
}

enum { LARGEST_FETCH = 64 << 10 };

static mailbox *take_fetch_box(ritz_context *ctx)
{
    return pool_take(ctx, MAPPED_MEMORY, mailbox_bytes(LARGEST_FETCH), 1);
}

void prepare_fetch(ritz_context *ctx)
{
    if (ctx->device.is_gpu) pool_give(ctx, take_fetch_box(ctx));
}

void fetch(ritz_context *ctx, void *host, const void *record, size_t bytes)
{
    if (bytes > LARGEST_FETCH || !ctx->device.is_gpu) {
        download_runs(ctx, host, bytes, record, bytes, bytes, 1);
        return;
    }
    const pool_mark scope = pool_open_scope(ctx);
    feed f = {.boxes = {take_fetch_box(ctx)}};
    feed_queue(ctx, &f, (chunk){.record = record, .record_bytes = bytes});
    const void *arrived = feed_read(ctx, &f);
    if (arrived) memcpy(host, arrived, bytes);
    pool_close_scope(ctx, scope);
}

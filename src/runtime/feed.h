/* Running ahead of the device.
 *
 * A solver queues its iterations in chunks, each of which ends by posting a record to the host. The record of chunk
 * i - 2 is read before chunk i is queued, so the device always has work, and what gets queued depends on data alone. */
#ifndef RUNTIME_FEED_H
#define RUNTIME_FEED_H

#include "runtime/replay.h"

typedef struct feed {
    mailbox *boxes[2];
    int64_t queued, read;
} feed;

typedef struct chunk {
    queue_function *work; /* or NULL */
    const void *data;
    bool replayable;
    const void *record; /* on the device */
    size_t record_bytes;
} chunk;

/* For records of up to this size, in the current scope. */
feed open_feed(ritz_context *ctx, size_t record_bytes);
size_t feed_memory(const ritz_context *ctx, size_t record_bytes);

bool feed_has_room(const ritz_context *ctx, const feed *f);
void feed_queue(ritz_context *ctx, feed *f, chunk c);

static inline bool feed_is_empty(const feed *f)
{
    return f->read == f->queued;
}

/* The oldest unread record, valid until the next chunk is queued; NULL once the call has failed. */
const void *feed_read(ritz_context *ctx, feed *f);

/* Forgets the unread records. Only after a wait: until they have arrived, their mailboxes must not be used again. */
static inline void feed_reset(feed *f)
{
    f->queued = f->read = 0;
}

/* How many iterations of this length to queue in a chunk, up to most. */
int64_t chunk_length(const ritz_context *ctx, double iteration_seconds, int64_t most);

/* Reads a record now, at half the cost of a download if it is small. Records are whole 8-byte words. */
void fetch(ritz_context *ctx, void *host, const void *record, size_t bytes);

/* Leaves the mailbox of fetch in the pool, so that not even the first allocates. */
void prepare_fetch(ritz_context *ctx);

#endif

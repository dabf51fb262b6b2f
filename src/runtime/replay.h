/* Replaying launches as a graph.
 *
 * A stretch of work is first walked through without launching, and the bytes of its launches are its key: every
 * address, shape and by-value operand. So a kept graph can never be stale, and no solver has to name what its graph
 * depends on. */
#ifndef RUNTIME_REPLAY_H
#define RUNTIME_REPLAY_H

#include "runtime/backend.h"

enum { KEPT_GRAPHS = 128 };

typedef struct graph_cache {
    enum { LAUNCHING, KEYING, CAPTURING } mode;
    char *key;
    size_t key_size, key_capacity;
    uint64_t clock;
    struct kept_graph {
        char *key;
        size_t key_size;
        uint64_t last_seen;
        int64_t sightings, launches;
        void *graph;
    } entries[KEPT_GRAPHS];
} graph_cache;

/* It may be called more than once for one run, so it must do nothing but queue work. */
typedef void queue_function(ritz_context *ctx, const void *data);

/* Runs the work, from a graph if it has come up often enough to repay one. */
void replay(ritz_context *ctx, queue_function *work, const void *data);

/* While a key is being made, adds the bytes to it and returns true: the work must then not be queued. */
bool note_for_replay(ritz_context *ctx, const void *bytes, size_t size);

bool recording(const ritz_context *ctx);

/* False once the call has failed, and fails it while a graph is being recorded, which can hold no wait or transfer. */
bool host_may_act(ritz_context *ctx);

void drop_graphs(ritz_context *ctx);

#endif

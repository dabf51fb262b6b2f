/* All of a context's memory. Freed pieces stay for reuse, which is safe without a wait because there is one stream.
 * The same requests get the same addresses, so the graphs of one solve serve the next. */
#ifndef RUNTIME_POOL_H
#define RUNTIME_POOL_H

#include "runtime/backend.h"

typedef uint64_t pool_mark;

/* The two ledgers. On the CPU all memory is the device's. */
enum { ON_DEVICE, ON_HOST };

typedef struct pool {
    struct piece *pieces;
    size_t count, capacity;
    size_t kept;     /* these come first, so that a request never searches them */
    pool_mark clock; /* counts requests */
    uint64_t freed;  /* pieces returned to the system */
    size_t cap, idle_cap, host_cap;
    size_t in_use[2], idle[2]; /* bytes that count against cap, and against host_cap */
} pool;

/* Uninitialised room for count items, until the scope or the call ends. NULL once the call has failed, also for a
 * count that is negative or too large. */
void *pool_take(ritz_context *ctx, memory_kind kind, int64_t count, size_t item_size);

/* The same on the host, filled with zeros. */
void *pool_take_zeros(ritz_context *ctx, int64_t count, size_t item_size);

/* Lets a piece outlive its scope, until pool_give. NULL is allowed in both. */
void *pool_keep(ritz_context *ctx, void *memory);
void pool_give(ritz_context *ctx, void *memory);

/* Scopes nest: closing one gives back what was taken, and not kept, since it opened. */
pool_mark pool_open_scope(const ritz_context *ctx);
void pool_close_scope(ritz_context *ctx, pool_mark scope);

/* What a request counts against the cap; SIZE_MAX where that overflows. */
size_t pool_cost(const ritz_context *ctx, memory_kind kind, int64_t count, size_t item_size);

/* Bytes of device memory left under the cap. */
size_t pool_room(const ritz_context *ctx);

/* Changes whenever another request could get another address. */
uint64_t pool_fingerprint(const ritz_context *ctx);

/* Frees idle pieces, the longest unused first, until each memory has at most this many idle bytes. */
void pool_trim(ritz_context *ctx, size_t idle_bytes);
void pool_destroy(ritz_context *ctx);

/* a b + c, or SIZE_MAX where that overflows. */
size_t bytes_mad(size_t a, size_t b, size_t c);

#endif

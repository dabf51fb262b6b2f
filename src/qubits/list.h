/* Arrays that grow, in the pool's host memory. They outlive the call, until pool_give. */
#ifndef QUBITS_LIST_H
#define QUBITS_LIST_H

#include "runtime/context.h"

#include <string.h>

#define LIST(type)           \
    struct {                 \
        type *at;            \
        int64_t count, room; \
    }

/* Makes room for more items. False once the call has failed. */
#define RESERVE(ctx, list, more) \
    ((list).at = with_room(ctx, (list).at, sizeof *(list).at, (list).count, &(list).room, more), !failed(ctx))

/* Does nothing once the call has failed. The item must not change the list. */
#define PUSH(ctx, list, ...) (RESERVE(ctx, list, 1) ? (void)((list).at[(list).count++] = (__VA_ARGS__)) : (void)0)

static inline void *with_room(ritz_context *ctx, void *items, size_t size, int64_t count, int64_t *room, int64_t more)
{
    if (count + more <= *room) return items;
    const int64_t wanted = max64(count + more, max64(2 * *room, 16));
    void *larger = pool_keep(ctx, pool_take(ctx, HOST_MEMORY, wanted, size));
    if (!larger) return items;
    if (items) memcpy(larger, items, count * size);
    pool_give(ctx, items);
    *room = wanted;
    return larger;
}

#endif

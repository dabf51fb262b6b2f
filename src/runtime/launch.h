/* The one way to queue work on the device. Everything is counted here, and does nothing once the call has failed. */
#ifndef RUNTIME_LAUNCH_H
#define RUNTIME_LAUNCH_H

#include "runtime/backend.h"

/* What a kernel runs over. */
typedef struct extent {
    const char *format; /* how the vectors are stored: a scalar type's name, which picks the compiled kernel */
    int64_t rows, columns;
    int64_t depth;              /* about how many scalars it reads for each row of a column, if many more than a few */
    int64_t most_parts;         /* if set, a cap on the cut of the rows, on which the bits of sums then depend */
    int64_t parts;              /* if set, the cut itself, which in_turn lets a GPU make finer than it would */
    bool uncut;                 /* the columns are work enough, so that no thread need share a column's rows */
    bool in_turn;               /* a group needs the whole cache, so it runs alone rather than beside the others */
    bool one_lane;              /* on the CPU too, a pack is one number */
    int64_t crew, shared_bytes; /* for a kernel of crew.h: threads for each column, and their shared memory */
} extent;

enum { KERNEL_CACHE_SIZE = 1024 };

typedef struct kernel_cache {
    struct found_kernel {
        const char *name, *format;
        bool has_one_lane;
        const kernel *code, *one_lane;
    } entries[KERNEL_CACHE_SIZE];
} kernel_cache;

/* RUN(ctx, cg_descend, extent, &args) */
#define RUN(ctx, name, where, ...) run_kernel(ctx, #name, where, __VA_ARGS__, sizeof *(__VA_ARGS__))
void run_kernel(ritz_context *ctx, const char *name, extent where, const void *args, size_t args_size);

void run_product(ritz_context *ctx, const matrix_product *product);

/* Never while a graph is being recorded. */
void run_eigenproblems(ritz_context *ctx, const eigenproblems *problems);

/* Queues the copy of a record into an empty mailbox. Records are whole 8-byte words. */
void post(ritz_context *ctx, mailbox *box, const void *record, size_t bytes);

/* Copies of count runs of bytes. The host's memory is free for reuse, or filled, on return. */
void upload_runs(ritz_context *ctx, void *to, size_t to_pitch, const void *host, size_t host_pitch, size_t bytes,
                 size_t count);
void download_runs(ritz_context *ctx, void *host, size_t host_pitch, const void *from, size_t from_pitch, size_t bytes,
                   size_t count);

static inline void upload(ritz_context *ctx, void *to, const void *host, size_t bytes)
{
    upload_runs(ctx, to, bytes, host, bytes, bytes, 1);
}

void wait_for_device(ritz_context *ctx);

/* A copy on the device of a host array, in the current scope. */
void *device_copy(ritz_context *ctx, const void *host, int64_t count, size_t item_size);

#endif

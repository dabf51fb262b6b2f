#include "runtime/context.h"

#include <dlfcn.h>
#include <stdio.h>

static const kernel *find_symbol(ritz_context *ctx, const char *name, const char *build, const char *format)
{
    char symbol[160];
    snprintf(symbol, sizeof symbol, "ritz_kernel_%s_%s_%s", name, build, format);
    const kernel *code = dlsym(ctx->device.library, symbol);
    if (!code) fail(ctx, RITZ_DEVICE_FAULT, "this build of Ritz lacks the kernel %s", symbol);
    return code;
}

/* Names are string literals, so their addresses key the cache. */
static const struct found_kernel *find_kernel(ritz_context *ctx, const char *name, const char *format,
                                              bool has_one_lane)
{
    const uint64_t hash = ((uintptr_t)name * 8191 + (uintptr_t)format) * 0x9e3779b97f4a7c15U;
    struct found_kernel *entry = &ctx->kernels.entries[(hash >> 32) % KERNEL_CACHE_SIZE];
    if (entry->name == name && entry->format == format && entry->has_one_lane == has_one_lane) return entry;

    const kernel *code =
        find_symbol(ctx, name, has_one_lane && !ctx->device.is_gpu ? "reference" : ctx->device.build, format);
    const kernel *one_lane = code && code->lanes > 1 ? find_symbol(ctx, name, "reference", format) : code;
    if (!code || !one_lane) return NULL;
    *entry = (struct found_kernel){name, format, has_one_lane, code, one_lane};
    return entry;
}

void run_kernel(ritz_context *ctx, const char *name, extent where, const void *args, size_t args_size)
{
    const struct found_kernel *found =
        failed(ctx) || !where.columns ? NULL : find_kernel(ctx, name, where.format, where.one_lane || where.crew > 0);
    if (!found) return;
    if (found->code->args_size != args_size) {
        fail(ctx, RITZ_DEVICE_FAULT, "the kernel %s was compiled for other arguments", name);
        return;
    }

    device *d = &ctx->device;
    const int64_t parts = where.uncut ? 1 : where.parts ? where.parts : d->ops->parts(d, where.rows);
    const launch l = {.code = found->code,
                      .one_lane = found->one_lane,
                      .rows = where.rows,
                      .groups = ceil_div(where.columns, found->code->width),
                      .parts = where.most_parts ? min64(parts, where.most_parts) : parts,
                      .work = where.rows * where.columns * max64(where.depth, 3),
                      .uncut = where.uncut,
                      .in_turn = where.in_turn,
                      .crew = where.crew,
                      .shared_bytes = where.shared_bytes};
    if (note_for_replay(ctx, &l, sizeof l)) {
        note_for_replay(ctx, args, args_size);
        return;
    }
    ctx->profile.launches++;
    check_device(ctx, d->ops->launch(d, &l, args));
}

void run_product(ritz_context *ctx, const matrix_product *product)
{
    if (failed(ctx) || !product->m || !product->n || !product->count) return;
    if (note_for_replay(ctx, product, sizeof *product)) return;
    ctx->profile.launches++;
    check_device(ctx, ctx->device.ops->multiply(&ctx->device, product));
}

void run_eigenproblems(ritz_context *ctx, const eigenproblems *problems)
{
    if (!host_may_act(ctx)) return;
    ctx->profile.launches++;
    check_device(ctx, ctx->device.ops->diagonalize(&ctx->device, problems));
}

void post(ritz_context *ctx, mailbox *box, const void *record, size_t bytes)
{
    const uintptr_t key[] = {(uintptr_t)box, (uintptr_t)record, bytes};
    if (failed(ctx) || note_for_replay(ctx, key, sizeof key)) return;
    ctx->profile.launches++;
    check_device(ctx, ctx->device.ops->post(&ctx->device, box, record, bytes / sizeof(uint64_t)));
}

void wait_for_device(ritz_context *ctx)
{
    if (!host_may_act(ctx)) return;
    ctx->profile.waits++;
    check_device(ctx, ctx->device.ops->synchronize(&ctx->device));
}

/* CUDA returns from a copy out of ordinary host memory once it has read it. From pinned or device memory it returns at
 * once, so the caller's memory is safe only after a wait. */
void upload_runs(ritz_context *ctx, void *to, size_t to_pitch, const void *host, size_t host_pitch, size_t bytes,
                 size_t count)
{
    if (!bytes || !count || !host_may_act(ctx)) return;
    device *d = &ctx->device;
    ctx->profile.bytes_to_device += (int64_t)(bytes * count);
    check_device(ctx, d->ops->copy(d, to, to_pitch, host, host_pitch, bytes, count));
    if (d->is_gpu && d->ops->can_address(d, host)) wait_for_device(ctx);
}

void download_runs(ritz_context *ctx, void *host, size_t host_pitch, const void *from, size_t from_pitch, size_t bytes,
                   size_t count)
{
    if (!bytes || !count || !host_may_act(ctx)) return;
    ctx->profile.bytes_to_host += (int64_t)(bytes * count);
    check_device(ctx, ctx->device.ops->copy(&ctx->device, host, host_pitch, from, from_pitch, bytes, count));
    wait_for_device(ctx);
}

void *device_copy(ritz_context *ctx, const void *host, int64_t count, size_t item_size)
{
    void *copy = pool_take(ctx, DEVICE_MEMORY, count, item_size);
    upload(ctx, copy, host, (size_t)count * item_size);
    return copy;
}

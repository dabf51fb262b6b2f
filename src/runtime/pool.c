#include "runtime/context.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(memory, bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(memory, bytes) ((void)0)
#endif

typedef struct piece {
    void *memory;
    size_t bytes;
    pool_mark taken;
    memory_kind kind;
    bool in_use;
} piece;

static int ledger_of(const ritz_context *ctx, memory_kind kind)
{
    return kind == DEVICE_MEMORY || !ctx->device.is_gpu ? ON_DEVICE : ON_HOST;
}

size_t bytes_mad(size_t a, size_t b, size_t c)
{
    size_t result = 0;
    return __builtin_mul_overflow(a, b, &result) || __builtin_add_overflow(result, c, &result) ? SIZE_MAX : result;
}

/* Sizes come in sixteen steps an octave, so that a piece serves again for a request that is nearly the same. */
static size_t rounded_size(int64_t count, size_t item_size)
{
    const size_t bytes = count < 0 ? SIZE_MAX : bytes_mad((size_t)count, item_size, 0);
    if (bytes > SIZE_MAX / 2) return SIZE_MAX;
    size_t step = 256;
    while (step * 32 <= bytes && step < (size_t)2 << 20) step *= 2;
    return bytes ? (bytes + step - 1) / step * step : step;
}

size_t pool_cost(const ritz_context *ctx, memory_kind kind, int64_t count, size_t item_size)
{
    return ledger_of(ctx, kind) == ON_DEVICE ? rounded_size(count, item_size) : 0;
}

size_t pool_room(const ritz_context *ctx)
{
    return ctx->pool.cap - ctx->pool.in_use[ON_DEVICE];
}

static void release(ritz_context *ctx, const piece *p)
{
    ASAN_UNPOISON_MEMORY_REGION(p->memory, p->bytes);
    ctx->device.ops->release(&ctx->device, p->kind, p->memory);
}

/* A piece that could never stay goes first, or it would push out all the small ones before its own turn came. */
static piece *next_to_go(ritz_context *ctx, int ledger, size_t idle_bytes)
{
    piece *oldest = NULL;
    for (piece *p = ctx->pool.pieces + ctx->pool.kept; p < ctx->pool.pieces + ctx->pool.count; p++) {
        if (p->in_use || ledger_of(ctx, p->kind) != ledger) continue;
        if (p->bytes > idle_bytes) return p;
        if (!oldest || p->taken < oldest->taken) oldest = p;
    }
    return oldest;
}

static void trim_ledger(ritz_context *ctx, int ledger, size_t idle_bytes)
{
    pool *all = &ctx->pool;
    while (all->idle[ledger] > idle_bytes) {
        piece *p = next_to_go(ctx, ledger, idle_bytes);
        release(ctx, p);
        all->idle[ledger] -= p->bytes;
        all->freed++;
        *p = all->pieces[--all->count];
    }
}

void pool_trim(ritz_context *ctx, size_t idle_bytes)
{
    trim_ledger(ctx, ON_DEVICE, idle_bytes);
    trim_ledger(ctx, ON_HOST, idle_bytes < ctx->pool.host_cap / 16 ? idle_bytes : ctx->pool.host_cap / 16);
}

static bool make_entry(pool *all)
{
    if (all->count < all->capacity) return true;
    piece *more = realloc(all->pieces, (2 * all->capacity + 32) * sizeof *more);
    if (!more) return false;
    all->pieces = more;
    all->capacity = 2 * all->capacity + 32;
    return true;
}

typedef struct size_text {
    char text[24];
} size_text;

static size_text in_words(size_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_text words;
    double number = (double)bytes;
    int unit = 0;
    for (; number >= 1024; unit++) number /= 1024;
    snprintf(words.text, sizeof words.text, "%s%.4g %s", bytes == SIZE_MAX ? "over " : "", number, units[unit]);
    return words;
}

static piece *new_piece(ritz_context *ctx, memory_kind kind, size_t bytes)
{
    pool *all = &ctx->pool;
    device *d = &ctx->device;
    const int ledger = ledger_of(ctx, kind);
    const size_t cap = ledger == ON_DEVICE ? all->cap : all->host_cap, room = cap - all->in_use[ledger];
    const char *where = ledger == ON_DEVICE ? d->name : "the host";
    if (bytes > room) {
        const bool capped = ledger == ON_DEVICE && cap < d->memory;
        fail(ctx, RITZ_OUT_OF_MEMORY, "out of memory on %s: %s more is needed, with %s in use and %s %s", where,
             in_words(bytes).text, in_words(all->in_use[ledger]).text, capped ? "a cap of" : "a total of",
             in_words(cap).text);
        return NULL;
    }

    trim_ledger(ctx, ledger, room - bytes);
    void *memory = make_entry(all) ? d->ops->allocate(d, kind, bytes) : NULL;
    if (!memory && all->idle[ledger]) {
        trim_ledger(ctx, ledger, 0);
        memory = d->ops->allocate(d, kind, bytes);
    }
    if (!memory) {
        fail(ctx, RITZ_OUT_OF_MEMORY, "out of memory on %s: the system refused %s", where, in_words(bytes).text);
        return NULL;
    }
    ctx->profile.allocations++;
    all->idle[ledger] += bytes;
    all->pieces[all->count] = (piece){.memory = memory, .bytes = bytes, .kind = kind};
    return &all->pieces[all->count++];
}

static piece *idle_piece(pool *all, memory_kind kind, size_t bytes)
{
    for (size_t i = all->kept; i < all->count; i++) {
        piece *p = &all->pieces[i];
        if (!p->in_use && p->kind == kind && p->bytes == bytes) return p;
    }
    return NULL;
}

void *pool_take(ritz_context *ctx, memory_kind kind, int64_t count, size_t item_size)
{
    if (failed(ctx)) return NULL;
    pool *all = &ctx->pool;
    size_t bytes = rounded_size(count, item_size);
    if (bytes != SIZE_MAX && ledger_of(ctx, kind) == ON_DEVICE && bytes > pool_room(ctx) && count && item_size)
        bytes = (size_t)count * item_size; /* rounding alone must not cause a refusal */
    piece *p = idle_piece(all, kind, bytes);
    if (!p) p = new_piece(ctx, kind, bytes);
    if (!p) return NULL;

    p->in_use = true;
    p->taken = ++all->clock;
    all->idle[ledger_of(ctx, kind)] -= bytes;
    all->in_use[ledger_of(ctx, kind)] += bytes;
    if (all->in_use[ON_DEVICE] > ctx->profile.peak_memory) ctx->profile.peak_memory = all->in_use[ON_DEVICE];
    ASAN_POISON_MEMORY_REGION(p->memory, bytes);
    ASAN_UNPOISON_MEMORY_REGION(p->memory, (size_t)count * item_size);
    return p->memory;
}

void *pool_take_zeros(ritz_context *ctx, int64_t count, size_t item_size)
{
    void *memory = pool_take(ctx, HOST_MEMORY, count, item_size);
    return memory ? memset(memory, 0, (size_t)count * item_size) : NULL;
}

static piece *piece_in_use(pool *all, const void *memory)
{
    for (size_t i = all->count; memory && i-- > 0;)
        if (all->pieces[i].memory == memory && all->pieces[i].in_use) return &all->pieces[i];
    return NULL;
}

static piece *move_piece(piece *p, piece *place)
{
    const piece displaced = *place;
    *place = *p;
    *p = displaced;
    return place;
}

static void make_idle(ritz_context *ctx, piece *p)
{
    ASAN_POISON_MEMORY_REGION(p->memory, p->bytes);
    p->in_use = false;
    ctx->pool.in_use[ledger_of(ctx, p->kind)] -= p->bytes;
    ctx->pool.idle[ledger_of(ctx, p->kind)] += p->bytes;
}

void *pool_keep(ritz_context *ctx, void *memory)
{
    pool *all = &ctx->pool;
    piece *p = piece_in_use(all, memory);
    if (p && p >= all->pieces + all->kept) move_piece(p, &all->pieces[all->kept++]);
    return memory;
}

void pool_give(ritz_context *ctx, void *memory)
{
    pool *all = &ctx->pool;
    piece *p = piece_in_use(all, memory);
    if (p) make_idle(ctx, p < all->pieces + all->kept ? move_piece(p, &all->pieces[--all->kept]) : p);
}

pool_mark pool_open_scope(const ritz_context *ctx)
{
    return ctx->pool.clock;
}

void pool_close_scope(ritz_context *ctx, pool_mark scope)
{
    for (size_t i = ctx->pool.kept; ctx->pool.clock > scope && i < ctx->pool.count; i++) {
        piece *p = &ctx->pool.pieces[i];
        if (p->in_use && p->taken > scope) make_idle(ctx, p);
    }
}

uint64_t pool_fingerprint(const ritz_context *ctx)
{
    uint64_t print = ctx->pool.freed;
    for (size_t i = ctx->pool.kept; i < ctx->pool.count; i++) {
        if (ctx->pool.pieces[i].in_use) continue;
        print = (print ^ (uintptr_t)ctx->pool.pieces[i].memory) * 0x9e3779b97f4a7c15U;
        print ^= print >> 32;
    }
    return print;
}

void pool_destroy(ritz_context *ctx)
{
    for (size_t i = 0; i < ctx->pool.count; i++) release(ctx, &ctx->pool.pieces[i]);
    free(ctx->pool.pieces);
}

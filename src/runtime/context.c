#include "runtime/context.h"

#include "runtime/cpu/cpu.h"
#include "runtime/device.h"

#include <ctype.h>
#include <math.h>
#include <omp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_THREADS = 4096 };

void fail(ritz_context *ctx, ritz_status status, const char *format, ...)
{
    if (failed(ctx)) return;
    ctx->status = status;

    /* The arguments may quote the last message. */
    char cause[sizeof ctx->message - 64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    const char *name = current_call(ctx)->name;
    if (name && strncmp(cause, name, strlen(name)) == 0 && cause[strlen(name)] == ':')
        name = NULL; /* it called itself */
    snprintf(ctx->message, sizeof ctx->message, "%.60s%s%s", name ? name : "", name ? ": " : "", cause);
}

void check_device(ritz_context *ctx, fault cause)
{
    if (cause) fail(ctx, RITZ_DEVICE_FAULT, "%s: %s", ctx->device.name, cause);
}

void begin_call(ritz_context *ctx, const char *name)
{
    const char *outer_phase = current_call(ctx)->phase;
    if (ctx->depth++ < MAX_CALL_DEPTH)
        *current_call(ctx) =
            (call){.name = name, .scope = pool_open_scope(ctx), .phase = outer_phase, .status_before = ctx->status};
    if (ctx->unusable) {
        ctx->status = ctx->unusable;
    } else if (ctx->depth == 1) {
        ctx->device.ops->enter(&ctx->device);
        start_stopwatch(ctx);
    }
    (void)REQUIRE(ctx, ctx->depth < MAX_CALL_DEPTH, "callbacks nest more than %d calls deep", MAX_CALL_DEPTH - 1);
}

ritz_status end_call(ritz_context *ctx)
{
    device *d = &ctx->device;
    if (!ctx->unusable && ctx->depth <= MAX_CALL_DEPTH) {
        phase(ctx, ctx->calls[ctx->depth - 1].phase);
        /* Work still queued may write to the caller's blocks, or to mailboxes that are about to be reused. */
        if (failed(ctx) && !recording(ctx)) d->ops->synchronize(d);
        pool_close_scope(ctx, current_call(ctx)->scope);
    }
    if (!ctx->unusable && ctx->depth == 1) {
        stop_stopwatch(ctx);
        pool_trim(ctx, ctx->pool.idle_cap);
        d->ops->leave(d);
    }
    const ritz_status status = ctx->status;
    ctx->status = ctx->depth > 1 ? current_call(ctx)->status_before : RITZ_OK;
    ctx->depth--;
    return status;
}

/* Digits are read by hand because strtod follows the locale. */
bool ritz_parse_bytes(const char *text, size_t *bytes)
{
    if (!text) return false;
    double number = 0, divisor = 1;
    text += strspn(text, " \t");
    for (; isdigit((unsigned char)*text); text++) number = 10 * number + (*text - '0');
    if (*text == '.')
        for (text++; isdigit((unsigned char)*text); text++) {
            number = 10 * number + (*text - '0');
            divisor *= 10;
        }
    text += strspn(text, " \t");

    static const char units[] = "KMGT";
    const char *unit = *text ? strchr(units, toupper((unsigned char)*text)) : NULL;
    if (unit) {
        number = ldexp(number, 10 * (int)(unit - units + 1));
        text += strncasecmp(text + 1, "iB", 2) == 0 ? 2 : 1;
    }
    if (toupper((unsigned char)*text) == 'B') text++;
    number /= divisor;
    if (text[strspn(text, " \t\r\n")] || !(number >= 1 && number < 0x1p63)) return false;
    *bytes = (size_t)number;
    return true;
}

static size_t requested_cap(ritz_context *ctx, const ritz_context_options *options)
{
    const char *text = getenv("RITZ_MAX_MEMORY");
    size_t cap = options->max_memory;
    if (!cap && text && *text)
        (void)REQUIRE(ctx, ritz_parse_bytes(text, &cap), "RITZ_MAX_MEMORY is \"%s\", not a size such as 512M", text);
    return cap ? cap : SIZE_MAX;
}

static int64_t requested_max_rhs(ritz_context *ctx, const ritz_context_options *options)
{
    const char *text = getenv("RITZ_MAX_RHS");
    int64_t cap = options->max_rhs;
    if (REQUIRE(ctx, cap >= 0, "max_rhs is %" PRId64 ", but must be positive", cap) && !cap && text && *text) {
        char *end;
        cap = strtoll(text, &end, 10);
        (void)REQUIRE(ctx, cap > 0 && !end[strspn(end, " \t\r\n")],
                      "RITZ_MAX_RHS is \"%s\", not a positive whole number", text);
    }
    return cap > 0 ? cap : INT64_MAX;
}

static bool check_threads(ritz_context *ctx, int threads)
{
    return REQUIRE(ctx, threads > 0 && threads <= MAX_THREADS, "threads is %d, but must be from 1 to %d", threads,
                   MAX_THREADS);
}

ritz_status ritz_context_create(const ritz_context_options *options, ritz_context **result)
{
    if (!result) return RITZ_INVALID_ARGUMENT;
    ritz_context *ctx = *result = calloc(1, sizeof *ctx);
    if (!ctx) return RITZ_OUT_OF_MEMORY;
    const ritz_context_options o = options ? *options : (ritz_context_options){0};

    const size_t cap = requested_cap(ctx, &o);
    ctx->max_rhs = requested_max_rhs(ctx, &o);
    ctx->device.threads = o.threads ? o.threads : omp_get_max_threads();
    if (check_threads(ctx, ctx->device.threads)) open_device(ctx, &o);
    ctx->pool.cap = cap < ctx->device.memory ? cap : ctx->device.memory;
    ctx->pool.idle_cap = o.max_idle_memory ? o.max_idle_memory : ctx->device.memory / 16;
    ctx->pool.host_cap = host_memory_size();
    return ctx->unusable = ctx->status;
}

void ritz_context_destroy(ritz_context *ctx)
{
    if (!ctx) return;
    device *d = &ctx->device;
    if (d->ops) {
        d->ops->enter(d);
        d->ops->synchronize(d);
        drop_graphs(ctx);
        pool_destroy(ctx);
        d->ops->close(d);
    }
    free(ctx);
}

const char *ritz_message(const ritz_context *ctx)
{
    return ctx ? ctx->message : "there is no context";
}

ritz_status ritz_context_set_stream(ritz_context *ctx, void *stream)
{
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    begin_call(ctx, "context_set_stream");
    device *d = &ctx->device;
    if (REQUIRE(ctx, d->is_gpu || !stream, "a CUDA stream was given, but the device is the CPU") && d->is_gpu &&
        ctx->depth == 1) {
        stop_stopwatch(ctx); /* its marks lie on the old stream */
        check_device(ctx, d->ops->move_to_stream(d, stream));
        start_stopwatch(ctx);
    }
    return end_call(ctx);
}

ritz_status ritz_context_set_threads(ritz_context *ctx, int threads)
{
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    begin_call(ctx, "context_set_threads");
    if (check_threads(ctx, threads)) ctx->device.threads = threads;
    return end_call(ctx);
}

ritz_status ritz_synchronize(ritz_context *ctx)
{
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    begin_call(ctx, "synchronize");
    wait_for_device(ctx);
    return end_call(ctx);
}

ritz_status ritz_trim(ritz_context *ctx)
{
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    begin_call(ctx, "trim");
    if (host_may_act(ctx)) {
        drop_graphs(ctx);
        pool_trim(ctx, 0);
    }
    return end_call(ctx);
}

ritz_device_info ritz_context_info(const ritz_context *ctx)
{
    if (!ctx) return (ritz_device_info){.device = "", .hardware = "", .kernels = "", .blas = "", .gpu_unused = ""};
    const device *d = &ctx->device;
    return (ritz_device_info){.is_gpu = d->is_gpu,
                              .device = d->name,
                              .hardware = d->hardware,
                              .kernels = d->kernels,
                              .blas = host_blas_name(),
                              .gpu_unused = ctx->gpu_unused,
                              .threads = d->threads,
                              .memory = d->memory,
                              .max_memory = ctx->pool.cap,
                              .stream = d->stream,
                              .max_rhs = ctx->max_rhs};
}

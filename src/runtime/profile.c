#include "runtime/context.h"

#include <math.h>
#include <omp.h>
#include <string.h>

static ritz_phase *phase_named(ritz_profile *p, const char *name)
{
    for (int i = 0; i < p->phase_count; i++)
        if (strcmp(p->phases[i].name, name) == 0) return &p->phases[i];
    if (p->phase_count == RITZ_MAX_PHASES) return NULL;
    p->phases[p->phase_count].name = name;
    return &p->phases[p->phase_count++];
}

static void start_marks(ritz_context *ctx)
{
    ctx->device.ops->mark(&ctx->device, 0);
    ctx->stopwatch.marks = 1;
}

static void read_marks(ritz_context *ctx)
{
    device *d = &ctx->device;
    const stopwatch *s = &ctx->stopwatch;
    check_device(ctx, d->ops->synchronize(d));
    for (int mark = 1; mark < s->marks; mark++) {
        ritz_phase *p = s->phases[mark] ? phase_named(&ctx->profile, s->phases[mark]) : NULL;
        if (p) p->seconds += d->ops->seconds_before(d, mark);
    }
}

static void time_switch(ritz_context *ctx, const char *ended, const char *begun)
{
    stopwatch *s = &ctx->stopwatch;
    s->phases[s->marks] = ended;
    ctx->device.ops->mark(&ctx->device, s->marks++);
    if (s->marks == CLOCK_MARKS) {
        read_marks(ctx);
        start_marks(ctx);
    }
    ritz_phase *p = begun ? phase_named(&ctx->profile, begun) : NULL;
    if (p) p->calls++;
}

void phase(ritz_context *ctx, const char *name)
{
    const char *ended = current_call(ctx)->phase;
    if (ctx->unusable || recording(ctx) || name == ended || (name && ended && strcmp(name, ended) == 0)) return;
    current_call(ctx)->phase = name;
    if (ended) ctx->device.ops->range(NULL);
    if (name) ctx->device.ops->range(name);
    if (ctx->stopwatch.on) time_switch(ctx, ended, name);
}

void start_stopwatch(ritz_context *ctx)
{
    if (!ctx->stopwatch.on) return;
    ctx->stopwatch.started = omp_get_wtime();
    start_marks(ctx);
}

void stop_stopwatch(ritz_context *ctx)
{
    if (!ctx->stopwatch.on) return;
    read_marks(ctx);
    ctx->profile.seconds += omp_get_wtime() - ctx->stopwatch.started;
}

void ritz_profile_reset(ritz_context *ctx, bool timing)
{
    if (!ctx) return;
    ctx->profile = (ritz_profile){.peak_memory = ctx->pool.in_use[ON_DEVICE]};
    if (ctx->depth == 0) ctx->stopwatch.on = timing; /* a running call keeps the setting that it began with */
}

ritz_profile ritz_profile_read(const ritz_context *ctx)
{
    if (!ctx) return (ritz_profile){0};
    ritz_profile p = ctx->profile;
    p.memory_in_use = ctx->pool.in_use[ON_DEVICE];
    p.memory_idle = ctx->pool.idle[ON_DEVICE];
    p.unaccounted_seconds = p.seconds;
    for (int i = 0; i < p.phase_count; i++)
        p.unaccounted_seconds = fmax(0, p.unaccounted_seconds - p.phases[i].seconds);
    return p;
}

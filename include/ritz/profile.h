/* Where a context's time and memory went, since it was made or last reset. */
#ifndef RITZ_PROFILE_H
#define RITZ_PROFILE_H

#include <ritz/context.h>

enum { RITZ_MAX_PHASES = 32 };

typedef struct ritz_phase {
    const char *name;
    int64_t calls;
    double seconds; /* on the device's clock, without the phases inside it */
} ritz_phase;

typedef struct ritz_profile {
    /* Always counted, on every back end. */
    int64_t launches;      /* kernels and BLAS calls, whether launched alone or in a graph */
    int64_t graph_replays; /* launches of a kept graph */
    int64_t waits;         /* times that the host waited with nothing more queued */
    int64_t allocations;   /* requests that the pool could not serve from idle memory */
    int64_t bytes_to_device, bytes_to_host;
    size_t memory_in_use, memory_idle, peak_memory; /* bytes of device memory; the peak is of memory in use */

    /* Measured while timing is on. */
    double seconds;             /* inside calls to Ritz */
    double unaccounted_seconds; /* the part of it in no phase */
    int phase_count;
    ritz_phase phases[RITZ_MAX_PHASES];
} ritz_profile;

/* Zeroes the profile and turns timing on or off. Timing changes no result, but replays no graphs and ends each call
 * with a wait, so small GPU problems run slower under it. */
RITZ_API void ritz_profile_reset(ritz_context *ctx, bool timing);

RITZ_API ritz_profile ritz_profile_read(const ritz_context *ctx);

#endif

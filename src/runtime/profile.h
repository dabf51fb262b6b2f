/* Timing by phase, on the device's own clock. */
#ifndef RUNTIME_PROFILE_H
#define RUNTIME_PROFILE_H

#include "runtime/backend.h"

#include <ritz/profile.h>

typedef struct stopwatch {
    bool on;
    double started;
    int marks;
    const char *phases[CLOCK_MARKS]; /* what ran up to each mark */
} stopwatch;

/* What is queued from here on belongs to this phase, until the next one or the end of the call. name is a literal. */
void phase(ritz_context *ctx, const char *name);

/* Around each outermost call. */
void start_stopwatch(ritz_context *ctx);
void stop_stopwatch(ritz_context *ctx);

#endif

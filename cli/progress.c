#include "progress.h"

#include "job.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

static const double quiet_seconds = 0.5, seconds_between_prints = 0.1;

static int print_progress(void *user, const ritz_progress *progress)
{
    progress_line *line = user;
    const double now = clock_seconds();
    if (now < line->next_print) return 0;
    double worst = 0;
    for (int64_t i = 0; i < progress->count; i++) worst = fmax(worst, progress->residuals[i]);
    fprintf(stderr, ERASE_LINE "%s %" PRId64 ", %s %.2e, %.1f s", line->step, progress->iteration, line->measure, worst,
            now - line->started);
    line->next_print = now + seconds_between_prints;
    line->shown = true;
    return 0;
}

progress_line start_progress(void)
{
    const double now = clock_seconds();
    return (progress_line){
        isatty(STDERR_FILENO) ? print_progress : NULL, now, now + quiet_seconds, false, "iteration", "residual"};
}

void erase_progress(const progress_line *line)
{
    if (line->shown) fputs(ERASE_LINE, stderr);
}

/* A line on the terminal that follows a long solve. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <ritz/solver.h>

typedef struct progress_line {
    ritz_monitor *monitor; /* takes this struct as its user; NULL off a terminal, so that the solver runs unwatched */
    double started, next_print;
    bool shown;
    const char *step, *measure; /* what iterations and residuals are called */
} progress_line;

progress_line start_progress(void);
void erase_progress(const progress_line *line);

#endif

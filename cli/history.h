/* The residuals of a linear solve, iteration by iteration, for a CSV file. */
#ifndef CLI_HISTORY_H
#define CLI_HISTORY_H

#include "job.h"
#include "progress.h"

typedef struct history {
    progress_line *line; /* which is told too */
    ritz_column_report *columns;
    int64_t first_column; /* of the batch under way */
    struct history_row *rows;
    size_t count, capacity;
    bool out_of_memory;
} history;

/* Forgets the rows of an earlier solve. columns are the reports that the solver will fill. */
void restart_history(history *h, ritz_column_report *columns, int64_t count);

/* A ritz_monitor whose user is a history. */
int keep_history(void *user, const ritz_progress *progress);

/* The file appears whole or not at all. */
void save_history(job *j, const char *path, const history *h);

#endif

#include "history.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct history_row {
    int64_t iteration, column;
    double residual;
};

enum { UNREPORTED = -1 };

void restart_history(history *h, ritz_column_report *columns, int64_t count)
{
    h->columns = columns;
    h->first_column = 0;
    h->count = 0;
    for (int64_t i = 0; i < count; i++) columns[i].iterations = UNREPORTED;
}

static bool make_room(history *h, size_t count)
{
    if (count <= h->capacity) return true;
    struct history_row *rows = reallocarray(h->rows, 2 * count, sizeof *rows);
    h->out_of_memory |= !rows;
    if (!rows) return false;
    h->rows = rows;
    h->capacity = 2 * count;
    return true;
}

int keep_history(void *user, const ritz_progress *progress)
{
    history *h = user;
    while (h->columns[h->first_column].iterations != UNREPORTED) h->first_column++;
    if (!h->out_of_memory && make_room(h, h->count + (size_t)progress->count))
        for (int64_t i = 0; i < progress->count; i++)
            h->rows[h->count++] =
                (struct history_row){progress->iteration, h->first_column + i, progress->residuals[i]};
    return h->line->monitor ? h->line->monitor(h->line, progress) : 0;
}

/* A column that has ended leaves no more rows. */
static bool write_rows(FILE *stream, const history *h)
{
    fputs("iteration,column,residual\n", stream);
    for (size_t i = 0; i < h->count; i++) {
        const struct history_row row = h->rows[i];
        if (row.iteration <= h->columns[row.column].iterations)
            fprintf(stream, "%" PRId64 ",%" PRId64 ",%.17g\n", row.iteration, row.column, row.residual);
    }
    return fflush(stream) == 0 && !ferror(stream);
}

static bool write_file(const char *path, const char *mode, const history *h)
{
    FILE *stream = fopen(path, mode);
    if (!stream) return false;
    const bool written = write_rows(stream, h);
    return fclose(stream) == 0 && written;
}

static bool replace_file(const char *path, const history *h)
{
    char target[PATH_MAX], draft[PATH_MAX + 32];
    if (!realpath(path, target)) snprintf(target, sizeof target, "%s", path);
    snprintf(draft, sizeof draft, "%s.%ld.part", target, (long)getpid());
    if (write_file(draft, "wx", h) && rename(draft, target) == 0) return true;
    const int cause = errno;
    if (cause != EEXIST) unlink(draft);
    errno = cause;
    return false;
}

static bool is_standard_output(const struct stat *file)
{
    struct stat out;
    return fstat(STDOUT_FILENO, &out) == 0 && out.st_dev == file->st_dev && out.st_ino == file->st_ino;
}

void save_history(job *j, const char *path, const history *h)
{
    if (h->out_of_memory) end_job(j, RITZ_OUT_OF_MEMORY, "%s: out of memory on the host", path);
    if (!alive(j)) return;
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    const bool saved = exists && is_standard_output(&old) ? write_rows(stdout, h)
                       : exists && !S_ISREG(old.st_mode)  ? write_file(path, "w", h)
                                                          : replace_file(path, h);
    if (!saved) end_job(j, RITZ_IO_ERROR, "%s: cannot write: %s", path, strerror(errno));
}

#include "matrix/files/output.h"

#include <errno.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

static void fail_to_write(ritz_context *ctx)
{
    fail(ctx, RITZ_IO_ERROR, "cannot write: %s", strerror(errno));
}

/* Moves path to name, taken from the directory that path lies in. */
static bool move_beside(char path[PATH_MAX], const char *name)
{
    const char *slash = strrchr(path, '/');
    const int kept = slash && name[0] != '/' ? (int)(slash + 1 - path) : 0;
    if (snprintf(path + kept, PATH_MAX - kept, "%s", name) < PATH_MAX - kept) return true;
    errno = ENAMETOOLONG;
    return false;
}

/* Unlike realpath, this also follows a link to a file that is yet to be made. */
static bool follow_links(char path[PATH_MAX])
{
    char link[PATH_MAX];
    for (ssize_t length; (length = readlink(path, link, sizeof link - 1)) > 0;) {
        link[length] = '\0';
        if (!move_beside(path, link)) return false;
    }
    return true;
}

static FILE *open_draft(output_file *out)
{
    uint64_t unique;
    char name[32];
    if (!move_beside(out->target, out->path) || !follow_links(out->target)) return NULL;
    if (getentropy(&unique, sizeof unique) != 0) return NULL;
    snprintf(name, sizeof name, ".ritz-%016" PRIx64, unique);
    memcpy(out->draft, out->target, sizeof out->draft);
    return move_beside(out->draft, name) ? fopen(out->draft, "wxe") : NULL;
}

/* A rename would ignore the old file's permissions, both as a protection and as a setting. */
static FILE *open_replacement(output_file *out, const struct stat *old)
{
    FILE *stream = access(out->path, W_OK) == 0 ? open_draft(out) : NULL;
    if (stream) fchmod(fileno(stream), old->st_mode & ACCESSPERMS);
    return stream;
}

static bool is_open_as(int descriptor, const struct stat *file)
{
    struct stat opened;
    return fstat(descriptor, &opened) == 0 && opened.st_dev == file->st_dev && opened.st_ino == file->st_ino;
}

static FILE *open_stream(output_file *out)
{
    struct stat old;
    if (stat(out->path, &old) != 0) return errno == ENOENT ? open_draft(out) : NULL;
    /* /dev/stdout can lead to a plain file, and replacing that would cut off the rest of the program's output. */
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (is_open_as(descriptor, &old)) return fdopen(dup(descriptor), "w");
    return S_ISREG(old.st_mode) ? open_replacement(out, &old) : fopen(out->path, "we");
}

bool open_output(ritz_context *ctx, const char *path, output_file *out)
{
    *out = (output_file){.path = path};
    out->stream = open_stream(out);
    if (!out->stream) fail_to_write(ctx);
    return out->stream != NULL;
}

void close_output(ritz_context *ctx, output_file *out)
{
    const bool drafted = out->draft[0] != '\0';
    if (ferror(out->stream) || fflush(out->stream) != 0 || (drafted && fsync(fileno(out->stream)) != 0))
        fail_to_write(ctx);
    if (fclose(out->stream) != 0) fail_to_write(ctx);
    if (drafted && !failed(ctx) && rename(out->draft, out->target) != 0) fail_to_write(ctx);
    if (drafted && failed(ctx)) unlink(out->draft);
}

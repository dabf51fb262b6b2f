#include "files.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool names_same_file(const char *path, const struct stat *file)
{
    struct stat other;
    return path && stat(path, &other) == 0 && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

static bool can_create_beside(const char *path)
{
    char copy[PATH_MAX];
    if (!realpath(path, copy)) snprintf(copy, sizeof copy, "%s", path);
    return access(dirname(copy), W_OK | X_OK) == 0;
}

/* Sets errno where it returns false. A plain file is replaced by a new one, so its directory counts too. */
static bool can_write(const char *path)
{
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (exists ? S_ISDIR(old.st_mode) : path[strlen(path) - 1] == '/') {
        errno = EISDIR;
        return false;
    }
    if (!exists) return errno == ENOENT && can_create_beside(path);
    return access(path, W_OK) == 0 && (!S_ISREG(old.st_mode) || can_create_beside(path));
}

void check_output(job *j, const char *output, const char *const *inputs, int input_count)
{
    if (!output || !alive(j)) return;
    struct stat old;
    if (stat(output, &old) == 0)
        for (int i = 0; i < input_count; i++)
            if (names_same_file(inputs[i], &old))
                refuse(j, "%s: the output would replace the input %s", output, inputs[i]);
    if (!can_write(output)) end_job(j, RITZ_IO_ERROR, "%s: cannot write: %s", output, strerror(errno));
}

/* The path with its folder resolved, and its last part too if that exists. */
static void resolve(const char *path, char *resolved, size_t size)
{
    char folder[PATH_MAX], name[PATH_MAX], real[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    snprintf(name, sizeof name, "%s", path);
    if (realpath(path, real))
        snprintf(resolved, size, "%s", real);
    else
        snprintf(resolved, size, "%s/%s", realpath(dirname(folder), real) ? real : "", basename(name));
}

void check_distinct_outputs(job *j, const char *first, const char *second)
{
    if (!first || !second || !alive(j)) return;
    char one[2 * PATH_MAX], other[2 * PATH_MAX];
    resolve(first, one, sizeof one);
    resolve(second, other, sizeof other);
    if (strcmp(one, other) == 0) refuse(j, "%s: two outputs would go to this one file", first);
}

static ritz_operator *load(job *j, const char *path, bool square)
{
    ritz_matrix m;
    if (!alive(j) || !check(j, ritz_matrix_read(j->ctx, path, &m))) return NULL;
    if (square && m.rows != m.cols)
        refuse(j, "%s: the matrix must be square, not %" PRId64 " x %" PRId64, path, m.rows, m.cols);
    ritz_operator *A = NULL;
    if (alive(j) && check_about(j, path, ritz_matrix_convert(j->ctx, &m, job_type(j, ritz_type_is_complex(m.type)))))
        check_about(j, path, ritz_operator_matrix(j->ctx, &m, &A));
    ritz_matrix_destroy(j->ctx, &m);
    return A;
}

ritz_operator *load_operator(job *j, const char *path)
{
    return load(j, path, false);
}

ritz_operator *load_square_operator(job *j, const char *path)
{
    return load(j, path, true);
}

ritz_matrix read_columns(job *j, const char *path, const char *what, int64_t rows, int64_t cols)
{
    ritz_matrix m = {0};
    if (!alive(j) || !check(j, ritz_matrix_read(j->ctx, path, &m))) return m;
    const bool lies_as_row = m.rows == 1 && m.cols == rows;
    const int64_t found_rows = lies_as_row ? rows : m.rows, found_cols = lies_as_row ? 1 : m.cols;
    if (found_rows != rows)
        refuse(j, "%s: %s is %" PRId64 " x %" PRId64 ", but the matrix has %" PRId64 " rows", path, what, m.rows,
               m.cols, rows);
    if (cols && found_cols != cols)
        refuse(j, "%s: %s is %" PRId64 " x %" PRId64 ", but must be %" PRId64 " x %" PRId64, path, what, m.rows, m.cols,
               rows, cols);
    if (!alive(j) || !check_about(j, path, ritz_matrix_densify(j->ctx, &m))) return m;
    m.rows = found_rows;
    m.cols = found_cols;
    return m;
}

ritz_block upload_columns(job *j, const char *path, ritz_matrix columns, ritz_type type)
{
    if (alive(j)) check_about(j, path, ritz_matrix_convert(j->ctx, &columns, type));
    const ritz_block x = create_block(j, type, columns.rows, columns.cols);
    if (alive(j)) check(j, ritz_upload(j->ctx, columns.values, x));
    ritz_matrix_destroy(j->ctx, &columns);
    return x;
}

ritz_block all_ones(job *j, ritz_type type, int64_t rows)
{
    const ritz_block b = create_block(j, type, rows, 1);
    char *host = allocate(j, rows, ritz_type_size(type));
    for (int64_t i = 0; host && i < rows; i++) {
        void *real_part = host + i * ritz_type_size(type);
        if (ritz_type_real(type) == RITZ_F32)
            *(float *)real_part = 1;
        else
            *(double *)real_part = 1;
    }
    if (alive(j)) check(j, ritz_upload(j->ctx, host, b));
    free(host);
    return b;
}

void save_block(job *j, const char *path, ritz_block x)
{
    const ritz_matrix m = {x.type, x.rows, x.cols, .values = allocate(j, x.rows * x.cols, ritz_type_size(x.type))};
    if (alive(j) && check(j, ritz_download(j->ctx, x, m.values))) check(j, ritz_matrix_write(j->ctx, path, &m));
    free(m.values);
}

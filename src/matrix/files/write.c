/* Tells a file's format from its name. */
#include "matrix/files/formats.h"
#include "matrix/files/output.h"

#include <string.h>
#include <strings.h>

static bool names_npy(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && strcasecmp(extension, ".npy") == 0;
}

static void write_file(ritz_context *ctx, const char *path, const ritz_matrix *matrix)
{
    const bool npy = names_npy(path);
    const ritz_matrix m = npy && matrix->row_start ? dense_copy(ctx, matrix) : *matrix;
    output_file out;
    if (failed(ctx) || !open_output(ctx, path, &out)) return;
    (npy ? write_npy : write_market)(out.stream, &m);
    close_output(ctx, &out);
}

ritz_status ritz_matrix_write(ritz_context *ctx, const char *path, const ritz_matrix *matrix)
{
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    begin_call(ctx, NULL);
    if (REQUIRE(ctx, path, "write: the path is NULL")) {
        if (check_host_matrix(ctx, matrix)) write_file(ctx, path, matrix);
        name_file_in_message(ctx, path);
    }
    return end_call(ctx);
}

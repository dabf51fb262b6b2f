/* Tells a file's format from its name. */
#include "linalg/block.h"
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

static bool check_array(ritz_context *ctx, const ritz_array *array)
{
    if (!REQUIRE(ctx, array && array->values, "the array is NULL") || !check_type(ctx, "the array", array->type) ||
        !REQUIRE(ctx, array->axes >= 0 && array->axes <= RITZ_MAX_AXES, "an array has up to %d axes, not %d",
                 RITZ_MAX_AXES, array->axes))
        return false;
    size_t bytes = ritz_type_size(array->type);
    for (int axis = 0; axis < array->axes; axis++) bytes = bytes_mad(bytes, (size_t)max64(array->shape[axis], 0), 0);
    return REQUIRE(ctx, bytes > 0 && bytes < SIZE_MAX, "the array is empty, or larger than any memory");
}

ritz_status ritz_array_write(ritz_context *ctx, const char *path, const ritz_array *array)
{
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    begin_call(ctx, NULL);
    if (REQUIRE(ctx, path, "write: the path is NULL")) {
        output_file out;
        if (check_array(ctx, array) && open_output(ctx, path, &out)) {
            write_npy_array(out.stream, array, false);
            close_output(ctx, &out);
        }
        name_file_in_message(ctx, path);
    }
    return end_call(ctx);
}

ritz_status ritz_text_write(ritz_context *ctx, const char *path, const char *text)
{
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    begin_call(ctx, NULL);
    if (REQUIRE(ctx, path && text, "write: the path or the text is NULL")) {
        output_file out;
        if (open_output(ctx, path, &out)) {
            fputs(text, out.stream);
            close_output(ctx, &out);
        }
        name_file_in_message(ctx, path);
    }
    return end_call(ctx);
}

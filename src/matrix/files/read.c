/* Tells a file's format from its first bytes. */
#include "matrix/files/formats.h"

static ritz_matrix read_any_format(ritz_context *ctx, const input_file *in)
{
    if (input_starts_with(in, "PK\x03\x04"))
        fail(ctx, RITZ_BAD_FILE,
             "the file is a zip or .npz archive; unpack it with unzip, or save a sparse matrix with scipy.io.mmwrite");
    if (input_is_utf16(in))
        fail(ctx, RITZ_BAD_FILE, "the file is UTF-16 text; convert it with iconv -f UTF-16 -t UTF-8");
    refuse_compressed(ctx, in);
    if (failed(ctx)) return (ritz_matrix){0};
    return input_starts_with(in, NPY_MAGIC) ? read_npy(ctx, in) : read_market(ctx, in);
}

static ritz_matrix read_file(ritz_context *ctx, const char *path)
{
    const input_file in = open_input(ctx, path);
    const ritz_matrix m = failed(ctx) ? (ritz_matrix){0} : read_any_format(ctx, &in);
    close_input(&in);
    name_file_in_message(ctx, path);
    return failed(ctx) ? (ritz_matrix){0} : keep_matrix(ctx, m);
}

ritz_status ritz_matrix_read(ritz_context *ctx, const char *path, ritz_matrix *matrix)
{
    if (matrix) *matrix = (ritz_matrix){0};
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    begin_call(ctx, NULL);
    if (REQUIRE(ctx, path && matrix, "read: the path or the matrix is NULL")) *matrix = read_file(ctx, path);
    return end_call(ctx);
}

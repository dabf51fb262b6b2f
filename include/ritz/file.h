/* Matrices on the host, and their files: Matrix Market and NumPy's .npy. */
#ifndef RITZ_FILE_H
#define RITZ_FILE_H

#include <ritz/operator.h>

/* Dense and packed column-major if row_start is NULL; otherwise compressed sparse rows, counted from zero. */
typedef struct ritz_matrix {
    ritz_type type;
    int64_t rows, cols;
    void *values;
    int64_t *row_start, *columns;
} ritz_matrix;

/* Reads a file of either format, told apart by content, as f64 or c128. Symmetry is expanded, and repeated entries add
 * up. A one-dimensional array is one column. An empty matrix is refused, and so is a symmetric one that gives an entry
 * in both triangles. The context owns the arrays until ritz_matrix_destroy. */
RITZ_API ritz_status ritz_matrix_read(ritz_context *ctx, const char *path, ritz_matrix *matrix);

/* Writes any matrix, as a dense two-dimensional .npy if the path ends so, and as Matrix Market otherwise, with digits
 * enough to read back the same bits. The file appears whole or not at all. */
RITZ_API ritz_status ritz_matrix_write(ritz_context *ctx, const char *path, const ritz_matrix *matrix);

/* A host array with up to RITZ_MAX_AXES axes, of which the last varies fastest. */
enum { RITZ_MAX_AXES = 10 };

typedef struct ritz_array {
    const void *values;
    ritz_type type;
    int axes;
    int64_t shape[RITZ_MAX_AXES];
} ritz_array;

/* As .npy, whatever the path ends with. The file appears whole or not at all. */
RITZ_API ritz_status ritz_array_write(ritz_context *ctx, const char *path, const ritz_array *array);

/* A text of the caller's, such as a table or a plot. The file appears whole or not at all. */
RITZ_API ritz_status ritz_text_write(ritz_context *ctx, const char *path, const char *text);

/* These two change, in place, a matrix that was read. Converting refuses to drop an imaginary part, to overflow, or to
 * underflow in every entry. */
RITZ_API ritz_status ritz_matrix_convert(ritz_context *ctx, ritz_matrix *matrix, ritz_type type);
RITZ_API ritz_status ritz_matrix_densify(ritz_context *ctx, ritz_matrix *matrix);

/* Frees a matrix that was read, and zeroes it. */
RITZ_API void ritz_matrix_destroy(ritz_context *ctx, ritz_matrix *matrix);

/* A dense or a sparse operator, as the matrix is. */
RITZ_API ritz_status ritz_operator_matrix(ritz_context *ctx, const ritz_matrix *matrix, ritz_operator **A);

#endif

/* Blocks of column vectors in a context's memory, and whole-block operations on them.
 *
 * Operations are queued on the context's stream. Those that return numbers to the host wait for them. Blocks of one
 * call have one type unless stated, and an output must not overlap an input. */
#ifndef RITZ_BLOCK_H
#define RITZ_BLOCK_H

#include <ritz/context.h>

/* Complex types are interleaved (re, im) pairs: c64 of floats, c128 of doubles. */
typedef enum ritz_type { RITZ_F64 = 0, RITZ_C128 = 1, RITZ_F32 = 2, RITZ_C64 = 3 } ritz_type;

/* A number on the host, whatever the blocks' type. It has the layout of C's double complex. */
typedef struct ritz_complex {
    double re, im;
} ritz_complex;

/* A column-major view that owns nothing: entry (i, j) is scalar i + j * stride from data. The memory is Ritz's or the
 * caller's, on the context's device. A stride of zero means rows. */
typedef struct ritz_block {
    void *data;
    int64_t rows, cols, stride;
    ritz_type type;
} ritz_block;

RITZ_API size_t ritz_type_size(ritz_type type);
RITZ_API const char *ritz_type_name(ritz_type type); /* "f64", "c128", "f32" or "c64" */
RITZ_API double ritz_type_epsilon(ritz_type type);
RITZ_API bool ritz_type_is_complex(ritz_type type);
RITZ_API ritz_type ritz_type_complex(ritz_type type); /* the complex type of the same precision */
RITZ_API ritz_type ritz_type_real(ritz_type type);    /* the real type of the same precision */

/* Views of count columns, or count rows, from first on. The range is not checked. */
RITZ_API ritz_block ritz_columns(ritz_block x, int64_t first, int64_t count);
RITZ_API ritz_block ritz_rows(ritz_block x, int64_t first, int64_t count);

/* A block of zeros from the context's pool, with stride equal to rows. Free it with the view that this returned. */
RITZ_API ritz_status ritz_block_create(ritz_context *ctx, ritz_type type, int64_t rows, int64_t cols, ritz_block *x);
RITZ_API void ritz_block_destroy(ritz_context *ctx, ritz_block x);

/* Copies from or to a packed column-major host array of x's type and shape. The array is free for reuse on return. */
RITZ_API ritz_status ritz_upload(ritz_context *ctx, const void *host, ritz_block x);
RITZ_API ritz_status ritz_download(ritz_context *ctx, ritz_block x, void *host);

/* y = x */
RITZ_API ritz_status ritz_copy(ritz_context *ctx, ritz_block x, ritz_block y);

/* Copies count columns, one under another, into the column y, with a launch for every 64 of them. */
RITZ_API ritz_status ritz_concatenate(ritz_context *ctx, const ritz_block *parts, int64_t count, ritz_block y);

/* Fills x with parts uniform in (-1, 1). An entry depends only on the seed, its row and its column. */
RITZ_API ritz_status ritz_randomize(ritz_context *ctx, uint64_t seed, ritz_block x);

/* norms[j] = |x_j|, without overflow or underflow. */
RITZ_API ritz_status ritz_norms(ritz_context *ctx, ritz_block x, double *norms);

/* dots[j] = x_j' y_j, where ' is the conjugate transpose. */
RITZ_API ritz_status ritz_dots(ritz_context *ctx, ritz_block x, ritz_block y, ritz_complex *dots);

/* y_j = alpha[j] x_j + beta[j] y_j, and in the same pass norms[j] = |y_j| unless norms is NULL. x may be y itself.
 * Where beta[j] is zero, y_j is not read. Up to 64 columns and without norms, it may run in a capturable callback. */
RITZ_API ritz_status ritz_update(ritz_context *ctx, const ritz_complex *alpha, ritz_block x, const ritz_complex *beta,
                                 ritz_block y, double *norms);

/* c = x' y for tall x and y; c is x.cols by y.cols, on the device. */
RITZ_API ritz_status ritz_inner_products(ritz_context *ctx, ritz_block x, ritz_block y, ritz_block c);

/* y = alpha x c + beta y for tall x and y; c is x.cols by y.cols, on the device. If beta is zero, y is not read. */
RITZ_API ritz_status ritz_multiply(ritz_context *ctx, double alpha, ritz_block x, ritz_block c, double beta,
                                   ritz_block y);

/* x -= q (q' x) for orthonormal q, twice, which leaves x orthogonal to q up to rounding. Unless c.data is NULL, c
 * (q.cols by x.cols) receives the coefficients removed. */
RITZ_API ritz_status ritz_orthogonalize(ritz_context *ctx, ritz_block q, ritz_block x, ritz_block c);

#endif

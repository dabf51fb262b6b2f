/* Batches: equally spaced matrices of one shape on the device, for which each operation is one launch. */
#ifndef LINALG_BATCH_H
#define LINALG_BATCH_H

#include "linalg/block.h"
#include "linalg/kernels/batch.h"

typedef struct batch {
    ritz_block first;
    int64_t count, step;
} batch;

static inline views views_of(batch b)
{
    return (views){view_of(b.first), b.step};
}

static inline batch batch_columns(batch b, int64_t first, int64_t count)
{
    return (batch){ritz_columns(b.first, first, count), b.count, b.step};
}

static inline batch batch_rows(batch b, int64_t first, int64_t count)
{
    return (batch){ritz_rows(b.first, first, count), b.count, b.step};
}

static inline batch batch_corner(batch b, int64_t rows, int64_t cols)
{
    return batch_rows(batch_columns(b, 0, cols), 0, rows);
}

/* A block as count equal groups of columns. */
static inline batch in_groups(ritz_block x, int64_t count)
{
    return (batch){ritz_columns(x, 0, x.cols / count), count, x.cols / count * x.stride};
}

/* Every entry of a batch, for RUN. Group p * cols + j is column j of matrix p. The more columns there are, the more
 * rows a thread takes, which makes their sums cheaper. */
static inline extent over_batch(batch b)
{
    extent entries = over(ritz_columns(b.first, 0, b.count * b.first.cols));
    entries.most_parts = ceil_div(2048, max64(entries.columns, 1));
    return entries;
}

/* Uninitialised workspace whose matrices are stacked on top of each other; and what that counts against the cap. */
batch take_stack(ritz_context *ctx, ritz_type type, int64_t rows, int64_t cols, int64_t count);
size_t stack_memory(const ritz_context *ctx, ritz_type type, int64_t rows, int64_t cols, int64_t count);

/* Columns of a stack as one block, whose column j * count + p is column j of matrix p. */
static inline ritz_block unstacked(batch b)
{
    return (ritz_block){b.first.data, b.first.rows, b.first.cols * b.count, b.step, b.first.type};
}

/* y = x, for columns of stacks */
void copy_stacked(ritz_context *ctx, batch x, batch y);

/* y = alpha x c + beta y */
void batch_multiply(ritz_context *ctx, double alpha, batch x, batch c, double beta, batch y);

/* c = x' y */
void batch_inner_products(ritz_context *ctx, batch x, batch y, batch c);

/* The same for tall stacks, whose rows are cut into slices so that there is work for the whole device. The slices'
 * products go to partial, a stack with a matrix for each. Their number must divide the rows: pad those with zeros to
 * sliced_rows. */
void sliced_inner_products(ritz_context *ctx, batch x, batch y, batch c, batch partial);
void sliced_multiply(ritz_context *ctx, batch x, batch c, batch y, int64_t slices); /* y = x c */
int64_t slices_for(const ritz_context *ctx, int64_t rows, int64_t cols, int64_t count);
int64_t sliced_rows(int64_t rows, int64_t slices);

/* A crew for each of count small problems, of about threads threads, which does about work operations. It gets its room
 * in shared memory if that fits, and otherwise from spill. */
workroom room_in(const ritz_context *ctx, void *spill, size_t bytes);
extent over_crews(ritz_type type, int64_t count, int64_t threads, int64_t work, workroom room);

/* The bytes of spill that one room takes. */
static inline size_t room_bytes(size_t bytes)
{
    return (bytes + 63) / 64 * 64;
}

#endif

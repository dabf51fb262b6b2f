#include "linalg/batch.h"

#include "linalg/kernels/columnwise.h"
#include "linalg/kernels/slices.h"

batch take_stack(ritz_context *ctx, ritz_type type, int64_t rows, int64_t cols, int64_t count)
{
    if (count == 1) {
        const ritz_block x = take_block(ctx, type, rows, cols);
        return (batch){x, 1, x.stride};
    }
    void *data = pool_take(ctx, DEVICE_MEMORY, cols * count, (size_t)rows * ritz_type_size(type));
    return (batch){{data, rows, cols, rows * count, type}, count, rows};
}

size_t stack_memory(const ritz_context *ctx, ritz_type type, int64_t rows, int64_t cols, int64_t count)
{
    if (count == 1) return block_memory(ctx, type, rows, cols);
    return pool_cost(ctx, DEVICE_MEMORY, cols * count, (size_t)rows * ritz_type_size(type));
}

void copy_stacked(ritz_context *ctx, batch x, batch y)
{
    RUN(ctx, block_copy, over_batch(y), &(copy_args){view_of(unstacked(x)), view_of(unstacked(y))});
}

static void product(ritz_context *ctx, char transpose, double alpha, batch a, batch b, double beta, batch c)
{
    run_product(ctx, &(matrix_product){.type = c.first.type,
                                       .transpose = transpose,
                                       .m = c.first.rows,
                                       .n = c.first.cols,
                                       .k = b.first.rows,
                                       .alpha = alpha,
                                       .beta = beta,
                                       .a = view_of(a.first),
                                       .b = view_of(b.first),
                                       .c = view_of(c.first),
                                       .count = c.count,
                                       .a_step = a.step,
                                       .b_step = b.step,
                                       .c_step = c.step});
}

void batch_multiply(ritz_context *ctx, double alpha, batch x, batch c, double beta, batch y)
{
    product(ctx, 'N', alpha, x, c, beta, y);
}

void batch_inner_products(ritz_context *ctx, batch x, batch y, batch c)
{
    product(ctx, 'C', 1, x, y, 0, c);
}

int64_t slices_for(const ritz_context *ctx, int64_t rows, int64_t cols, int64_t count)
{
    const int64_t least_rows = max64(ctx->device.is_gpu ? 128 : 512, 8 * cols);
    return max64(1, min64(rows / least_rows, 256 / count));
}

int64_t sliced_rows(int64_t rows, int64_t slices)
{
    return ceil_div(rows, 8 * slices) * 8 * slices;
}

static batch sliced(batch x, int64_t slices)
{
    const int64_t height = x.first.rows / slices;
    return (batch){ritz_rows(x.first, 0, height), x.count * slices, height};
}

/* A GPU shares out one product well enough, and the matrices of a batch are slices already. */
void sliced_multiply(ritz_context *ctx, batch x, batch c, batch y, int64_t slices)
{
    if (ctx->device.is_gpu || y.count > 1)
        batch_multiply(ctx, 1, x, c, 0, y);
    else
        batch_multiply(ctx, 1, sliced(x, slices), (batch){c.first, slices, 0}, 0, sliced(y, slices));
}

void sliced_inner_products(ritz_context *ctx, batch x, batch y, batch c, batch partial)
{
    const int64_t slices = partial.count / c.count;
    if (slices <= 1) {
        batch_inner_products(ctx, x, y, c);
        return;
    }
    batch_inner_products(ctx, sliced(x, slices), sliced(y, slices), batch_corner(partial, c.first.rows, c.first.cols));
    extent entries = over_batch(c);
    entries.depth = slices;
    RUN(ctx, batch_sum_slices, entries, &(sum_slices_args){views_of(partial), views_of(c), c.first.cols, slices});
}

workroom room_in(const ritz_context *ctx, void *spill, size_t bytes)
{
    return (workroom){room_bytes(bytes) <= ctx->device.shared_bytes ? NULL : spill, (int64_t)room_bytes(bytes)};
}

extent over_crews(ritz_type type, int64_t count, int64_t threads, int64_t work, workroom room)
{
    return (extent){.format = ritz_type_name(type),
                    .rows = 1,
                    .columns = count,
                    .depth = work,
                    .crew = min64(LARGEST_CREW, ceil_div(threads, 32) * 32),
                    .shared_bytes = room.spill ? 0 : room.bytes};
}

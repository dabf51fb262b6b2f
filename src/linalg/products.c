#include "linalg/products.h"

#include "linalg/columnwise.h"
#include "linalg/kernels/after_product.h"

/* BLAS shares out the entries of a product, and x' y has too few. So the rows are cut into slices, whose products are
 * one batch, and a kernel adds them. The slices' products take at most an eighth of the room of x. */
static int64_t slice_count(const ritz_context *ctx, int64_t rows, int64_t cols)
{
    const int64_t most = min64(256, ctx->device.ops->parts(&ctx->device, rows));
    return max64(1, min64(most, rows / (8 * max64(cols, 1))));
}

static void sliced_products(ritz_context *ctx, ritz_block x, ritz_block y, ritz_block c, bool gram)
{
    matrix_product p = {.type = x.type,
                        .transpose = 'C',
                        .gram = gram,
                        .m = c.rows,
                        .n = c.cols,
                        .k = x.rows,
                        .alpha = 1,
                        .a = view_of(x),
                        .b = view_of(y),
                        .c = view_of(c),
                        .count = 1};
    const int64_t wanted = slice_count(ctx, x.rows, max64(x.cols, y.cols));
    if (wanted == 1) {
        run_product(ctx, &p);
        return;
    }

    const pool_mark scope = pool_open_scope(ctx);
    const int64_t height = ceil_div(x.rows, 32 * wanted) * 32, count = ceil_div(x.rows, height);
    const ritz_block slices = take_block(ctx, c.type, c.rows, count * c.cols);
    p.c = view_of(slices);
    p.k = p.a_step = p.b_step = height;
    p.c_step = c.cols * slices.stride;
    p.count = x.rows / height;
    run_product(ctx, &p);

    const int64_t done = p.count * height;
    p.k = x.rows - done;
    p.a = view_of(ritz_rows(x, done, p.k));
    p.b = view_of(ritz_rows(y, done, p.k));
    p.c = view_of(ritz_columns(slices, p.count * c.cols, c.cols));
    p.count = count - p.count;
    run_product(ctx, &p);
    RUN(ctx, basis_add_slices, over_deep(c, count), &(add_slices_args){view_of(slices), view_of(c), count, p.c_step});
    pool_close_scope(ctx, scope);
}

void project_each(ritz_context *ctx, bases of, ritz_block w, view c, view total)
{
    const int64_t widest_group = 8;
    extent groups = over(w);
    groups.columns = of.vectors * ceil_div(of.count, widest_group) * widest_group;
    RUN(ctx, basis_project, groups, &(project_args){of, view_of(w), c, total});
}

void combine_each(ritz_context *ctx, double alpha, bases of, view c, double beta, ritz_block y)
{
    RUN(ctx, basis_combine, over_deep(y, of.count), &(combine_args){of, c, view_of(y), alpha, beta});
}

static bases one_basis(ritz_block x)
{
    return (bases){.first = view_of(x), .vectors = 1, .count = x.cols};
}

void inner_products(ritz_context *ctx, ritz_block x, ritz_block y, ritz_block c)
{
    if (!x.rows)
        fill(ctx, 0, c);
    else if (y.cols == 1)
        project_each(ctx, one_basis(x), y, view_of(c), (view){0});
    else
        sliced_products(ctx, x, y, c, false);
}

void gram_matrix(ritz_context *ctx, ritz_block x, ritz_block c)
{
    sliced_products(ctx, x, x, c, true);
}

void multiply(ritz_context *ctx, double alpha, ritz_block x, ritz_block c, double beta, ritz_block y)
{
    if (y.cols == 1)
        combine_each(ctx, alpha, one_basis(x), view_of(c), beta, y);
    else
        run_product(ctx, &(matrix_product){.type = y.type,
                                           .transpose = 'N',
                                           .m = y.rows,
                                           .n = y.cols,
                                           .k = x.cols,
                                           .alpha = alpha,
                                           .beta = beta,
                                           .a = view_of(x),
                                           .b = view_of(c),
                                           .c = view_of(y),
                                           .count = 1});
}

static int64_t panel_rows(const ritz_context *ctx, ritz_type type, int64_t rows, int64_t cols)
{
    const int64_t fitting = (int64_t)(ctx->device.cache_bytes / ritz_type_size(type)) / max64(cols, 1);
    return min64(rows, max64(1, fitting / 1024) * 1024);
}

/* A row of y depends only on that row of x, so a panel of rows is all the workspace needed. */
void rotate(ritz_context *ctx, ritz_block x, ritz_block c, ritz_block y)
{
    const pool_mark scope = pool_open_scope(ctx);
    const ritz_block panel = take_block(ctx, y.type, panel_rows(ctx, y.type, y.rows, y.cols), y.cols);
    for (int64_t row = 0; row < y.rows && !failed(ctx); row += panel.rows) {
        const int64_t height = min64(panel.rows, y.rows - row);
        multiply(ctx, 1, ritz_rows(x, row, height), c, 0, ritz_rows(panel, 0, height));
        copy(ctx, ritz_rows(panel, 0, height), ritz_rows(y, row, height));
    }
    pool_close_scope(ctx, scope);
}

/* One pass leaves a part along q of epsilon times what it removed; after a second that is negligible. Giraud, Langou
 * and Rozloznik (2005). */
void orthogonalize(ritz_context *ctx, ritz_block q, ritz_block x, ritz_block c)
{
    if (!q.cols) return;
    const pool_mark scope = pool_open_scope(ctx);
    const ritz_block last = take_block(ctx, x.type, q.cols, x.cols), first = c.data ? c : last;
    inner_products(ctx, q, x, first);
    multiply(ctx, -1, q, first, 1, x);
    inner_products(ctx, q, x, last);
    multiply(ctx, -1, q, last, 1, x);
    if (c.data) {
        const epilogue add_to_c = {.scale = {1, 0}, .weight = {1, 0}, .addend = view_of(c)};
        RUN(ctx, epilogue_update, over(c), &(epilogue_args){.product = view_of(last), .out = view_of(c), add_to_c});
    }
    pool_close_scope(ctx, scope);
}

size_t products_memory(const ritz_context *ctx, ritz_type type, int64_t rows, int64_t cols)
{
    const int64_t cached = (int64_t)(ctx->device.cache_bytes / ritz_type_size(type));
    const int64_t panel = min64(rows, max64(1024, ceil_div(cached, cols))), slices = min64(256 * cols, rows / 8) + cols;
    const int64_t height = max64(panel, slices);
    return pool_cost(ctx, DEVICE_MEMORY, cols, (size_t)(height + height / 8) * ritz_type_size(type)); /* with padding */
}

/* The three public products all relate tall x and y through c, which is x.cols by y.cols. */
static bool begin_product(ritz_context *ctx, const char *name, const char *x_name, ritz_block *x, const char *y_name,
                          ritz_block *y, ritz_block *c)
{
    begin_call(ctx, name);
    phase(ctx, "block products");
    return check_block(ctx, x_name, x) && check_block(ctx, y_name, y) &&
           check_shape(ctx, y_name, *y, x->type, x->rows, y->cols) &&
           (!c || (check_block(ctx, "c", c) && check_shape(ctx, "c", *c, x->type, x->cols, y->cols) &&
                   check_apart(ctx, "c and the tall blocks", *c, *y)));
}

ritz_status ritz_inner_products(ritz_context *ctx, ritz_block x, ritz_block y, ritz_block c)
{
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    if (begin_product(ctx, "inner_products", "x", &x, "y", &y, &c) && check_apart(ctx, "x and c", x, c))
        inner_products(ctx, x, y, c);
    return end_call(ctx);
}

ritz_status ritz_multiply(ritz_context *ctx, double alpha, ritz_block x, ritz_block c, double beta, ritz_block y)
{
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    if (begin_product(ctx, "multiply", "x", &x, "y", &y, &c) && check_apart(ctx, "x and y", x, y))
        multiply(ctx, alpha, x, c, beta, y);
    return end_call(ctx);
}

ritz_status ritz_orthogonalize(ritz_context *ctx, ritz_block q, ritz_block x, ritz_block c)
{
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    if (begin_product(ctx, "orthogonalize", "q", &q, "x", &x, c.data ? &c : NULL) &&
        check_apart(ctx, "q and x", q, x) && (!c.data || check_apart(ctx, "q and c", q, c)))
        orthogonalize(ctx, q, x, c);
    return end_call(ctx);
}

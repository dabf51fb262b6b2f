#include "linalg/columnwise.h"

#include "linalg/kernels/after_product.h"
#include "linalg/kernels/columnwise.h"
#include "runtime/feed.h"

#include <string.h>

void fill(ritz_context *ctx, double value, ritz_block x)
{
    RUN(ctx, block_fill, over(x), &(fill_args){view_of(x), value});
}

void copy(ritz_context *ctx, ritz_block x, ritz_block y)
{
    if (x.type == y.type)
        RUN(ctx, block_copy, over(y), &(copy_args){view_of(x), view_of(y)});
    else
        merge_parts(ctx, x, (ritz_block){0}, y);
}

void split_parts(ritz_context *ctx, ritz_block whole, ritz_block re, ritz_block im)
{
    RUN(ctx, block_split, over(whole), &(parts_args){view_of(whole), view_of(re), view_of(im)});
}

void merge_parts(ritz_context *ctx, ritz_block re, ritz_block im, ritz_block whole)
{
    RUN(ctx, block_merge, over(whole), &(parts_args){view_of(whole), view_of(re), view_of(im)});
}

void randomize(ritz_context *ctx, uint64_t seed, uint64_t draw, ritz_block x)
{
    RUN(ctx, block_random, over_deep(x, 16), &(random_args){view_of(x), seed, draw});
}

void column_norms(ritz_context *ctx, ritz_block x, double *norms)
{
    RUN(ctx, block_norm, over(x), &(norm_args){view_of(x), norms});
}

void normalize(ritz_context *ctx, ritz_block x, double *norms)
{
    column_norms(ctx, x, norms);
    RUN(ctx, block_divide, over(x), &(norm_args){view_of(x), norms});
}

static bool begin_columnwise(ritz_context *ctx, const char *name, ritz_block *x)
{
    begin_call(ctx, name);
    phase(ctx, "vector updates");
    return check_block(ctx, "x", x);
}

static bool check_alike(ritz_context *ctx, ritz_block x, ritz_block *y)
{
    return check_block(ctx, "y", y) && check_shape(ctx, "y", *y, x.type, x.rows, x.cols);
}

ritz_status ritz_copy(ritz_context *ctx, ritz_block x, ritz_block y)
{
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    if (begin_columnwise(ctx, "copy", &x) && check_alike(ctx, x, &y) && check_apart(ctx, "x and y", x, y))
        copy(ctx, x, y);
    return end_call(ctx);
}

static bool check_parts(ritz_context *ctx, const ritz_block *parts, int64_t count, ritz_block y)
{
    int64_t rows = 0;
    for (int64_t i = 0; i < count; i++) {
        ritz_block part = parts[i];
        if (!check_block(ctx, "a part", &part) || !check_shape(ctx, "a part", part, y.type, part.rows, 1) ||
            !check_apart(ctx, "a part and y", part, y))
            return false;
        rows += part.rows;
    }
    return check_shape(ctx, "y", y, y.type, rows, 1);
}

static void concatenate(ritz_context *ctx, const ritz_block *parts, int64_t count, ritz_block y)
{
    for (int64_t first = 0, row = 0; first < count; first += COLUMNS_BY_VALUE) {
        concatenate_args args = {0};
        ritz_block longest = {.cols = min64(COLUMNS_BY_VALUE, count - first), .type = y.type};
        for (int64_t j = 0; j < longest.cols; j++) {
            const ritz_block part = parts[first + j];
            args.pieces[j] = (struct piece_to_copy){part.data, ritz_rows(y, row, part.rows).data, part.rows};
            longest.rows = max64(longest.rows, part.rows);
            row += part.rows;
        }
        RUN(ctx, block_concatenate, over(longest), &args);
    }
}

ritz_status ritz_concatenate(ritz_context *ctx, const ritz_block *parts, int64_t count, ritz_block y)
{
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    begin_call(ctx, "concatenate");
    phase(ctx, "vector updates");
    if (REQUIRE(ctx, parts && count > 0, "there are no parts") && check_block(ctx, "y", &y) &&
        check_parts(ctx, parts, count, y))
        concatenate(ctx, parts, count, y);
    return end_call(ctx);
}

ritz_status ritz_randomize(ritz_context *ctx, uint64_t seed, ritz_block x)
{
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    if (begin_columnwise(ctx, "randomize", &x)) randomize(ctx, seed, 0, x);
    return end_call(ctx);
}

ritz_status ritz_norms(ritz_context *ctx, ritz_block x, double *norms)
{
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    if (begin_columnwise(ctx, "norms", &x) && REQUIRE(ctx, norms, "norms is NULL")) {
        double *on_device = pool_take(ctx, DEVICE_MEMORY, x.cols, sizeof *norms);
        column_norms(ctx, x, on_device);
        fetch(ctx, norms, on_device, (size_t)x.cols * sizeof *norms);
    }
    return end_call(ctx);
}

ritz_status ritz_dots(ritz_context *ctx, ritz_block x, ritz_block y, ritz_complex *dots)
{
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    if (begin_columnwise(ctx, "dots", &x) && check_alike(ctx, x, &y) && REQUIRE(ctx, dots, "dots is NULL")) {
        ritz_complex *on_device = pool_take(ctx, DEVICE_MEMORY, x.cols, sizeof *dots);
        RUN(ctx, epilogue_dot, over(x), &(epilogue_args){.in = view_of(x), .out = view_of(y), .then.dots = on_device});
        fetch(ctx, dots, on_device, (size_t)x.cols * sizeof *dots);
    }
    return end_call(ctx);
}

static bool check_coefficients(ritz_context *ctx, const char *name, const ritz_complex *c, ritz_block x)
{
    if (!REQUIRE(ctx, c, "%s is NULL", name)) return false;
    for (int64_t j = 0; j < x.cols && !ritz_type_is_complex(x.type); j++)
        if (!REQUIRE(ctx, c[j].im == 0, "%s[%" PRId64 "] is complex, but the blocks are real", name, j)) return false;
    return true;
}

ritz_status ritz_update(ritz_context *ctx, const ritz_complex *alpha, ritz_block x, const ritz_complex *beta,
                        ritz_block y, double *norms)
{
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    if (begin_columnwise(ctx, "update", &x) && check_alike(ctx, x, &y) &&
        ((x.data == y.data && x.stride == y.stride) || check_apart(ctx, "x and y", x, y)) &&
        check_coefficients(ctx, "alpha", alpha, x) && check_coefficients(ctx, "beta", beta, x)) {
        update_args args = {.x = view_of(x), .y = view_of(y)};
        if (x.cols <= COLUMNS_BY_VALUE) {
            memcpy(args.few_alpha, alpha, (size_t)x.cols * sizeof *alpha);
            memcpy(args.few_beta, beta, (size_t)x.cols * sizeof *beta);
        } else {
            args.alpha = device_copy(ctx, alpha, x.cols, sizeof *alpha);
            args.beta = device_copy(ctx, beta, x.cols, sizeof *beta);
        }
        if (norms) {
            args.norms = pool_take(ctx, DEVICE_MEMORY, x.cols, sizeof *norms);
            RUN(ctx, block_update_norm, over(x), &args);
            fetch(ctx, norms, args.norms, (size_t)x.cols * sizeof *norms);
        } else {
            RUN(ctx, block_update, over(x), &args);
        }
    }
    return end_call(ctx);
}

#include "linalg/block.h"

#include "linalg/columnwise.h"

#include <float.h>

static bool is_single(ritz_type type)
{
    return type == RITZ_F32 || type == RITZ_C64;
}

bool ritz_type_is_complex(ritz_type type)
{
    return type == RITZ_C64 || type == RITZ_C128;
}

size_t ritz_type_size(ritz_type type)
{
    return (is_single(type) ? sizeof(float) : sizeof(double)) * (ritz_type_is_complex(type) ? 2 : 1);
}

const char *ritz_type_name(ritz_type type)
{
    static const char *const names[] = {
        [RITZ_F64] = "f64", [RITZ_C128] = "c128", [RITZ_F32] = "f32", [RITZ_C64] = "c64"};
    return (unsigned)type <= RITZ_C64 ? names[type] : "unknown";
}

double ritz_type_epsilon(ritz_type type)
{
    return is_single(type) ? FLT_EPSILON : DBL_EPSILON;
}

ritz_type ritz_type_complex(ritz_type type)
{
    return is_single(type) ? RITZ_C64 : RITZ_C128;
}

ritz_type ritz_type_real(ritz_type type)
{
    return is_single(type) ? RITZ_F32 : RITZ_F64;
}

static ritz_block moved(ritz_block x, int64_t row, int64_t col)
{
    if (!x.stride) x.stride = x.rows;
    if (x.data) x.data = (char *)x.data + (row + col * x.stride) * (int64_t)ritz_type_size(x.type);
    return x;
}

ritz_block ritz_columns(ritz_block x, int64_t first, int64_t count)
{
    x = moved(x, 0, first);
    x.cols = count;
    return x;
}

ritz_block ritz_rows(ritz_block x, int64_t first, int64_t count)
{
    x = moved(x, first, 0);
    x.rows = count;
    return x;
}

/* Columns start on 256 bytes, but not a multiple of 1024 apart, which would send them all to the same cache sets. */
static size_t padded_column_bytes(ritz_type type, int64_t rows, int64_t cols)
{
    const size_t bytes = bytes_mad((size_t)max64(rows, 1), ritz_type_size(type), 0);
    if (cols <= 1 || bytes < 4096 || bytes > SIZE_MAX / 2) return bytes;
    const size_t aligned = (bytes + 255) / 256 * 256;
    return aligned % 1024 ? aligned : aligned + 256;
}

ritz_block take_block(ritz_context *ctx, ritz_type type, int64_t rows, int64_t cols)
{
    const size_t bytes = padded_column_bytes(type, rows, cols);
    return (ritz_block){pool_take(ctx, DEVICE_MEMORY, cols, bytes), rows, cols, (int64_t)(bytes / ritz_type_size(type)),
                        type};
}

size_t block_memory(const ritz_context *ctx, ritz_type type, int64_t rows, int64_t cols)
{
    return pool_cost(ctx, DEVICE_MEMORY, cols, padded_column_bytes(type, rows, cols));
}

bool check_type(ritz_context *ctx, const char *name, ritz_type type)
{
    return REQUIRE(ctx, (unsigned)type <= RITZ_C64, "%s has the unknown type %d", name, (int)type);
}

static bool is_empty(ritz_block x)
{
    return !x.rows || !x.cols;
}

/* From the first entry to past the last. */
static size_t bytes_spanned(ritz_block x)
{
    if (is_empty(x)) return 0;
    return bytes_mad(bytes_mad((size_t)x.cols - 1, (size_t)x.stride, (size_t)x.rows), ritz_type_size(x.type), 0);
}

bool check_layout(ritz_context *ctx, const char *name, ritz_block *x)
{
    if (!x->stride) x->stride = max64(x->rows, 1);
    return check_type(ctx, name, x->type) &&
           REQUIRE(ctx, x->rows >= 0 && x->cols >= 0, "%s is %" PRId64 " x %" PRId64, name, x->rows, x->cols) &&
           REQUIRE(ctx, x->stride >= x->rows, "%s has %" PRId64 " rows, but a stride of %" PRId64, name, x->rows,
                   x->stride) &&
           REQUIRE(ctx, bytes_spanned(*x) < (size_t)1 << 56, "%s is larger than any memory", name) &&
           REQUIRE(ctx, x->data || is_empty(*x), "%s has no data", name);
}

bool check_block(ritz_context *ctx, const char *name, ritz_block *x)
{
    device *d = &ctx->device;
    const size_t alignment = ritz_type_size(d->is_gpu ? x->type : ritz_type_real(x->type));
    return check_layout(ctx, name, x) &&
           REQUIRE(ctx, (uintptr_t)x->data % alignment == 0, "%s is not aligned to %zu bytes", name, alignment) &&
           REQUIRE(ctx, is_empty(*x) || d->ops->can_address(d, x->data), "%s is not in the memory of %s", name,
                   d->name);
}

bool check_shape(ritz_context *ctx, const char *name, ritz_block x, ritz_type type, int64_t rows, int64_t cols)
{
    return REQUIRE(ctx, x.type == type, "%s is %s, but must be %s", name, ritz_type_name(x.type),
                   ritz_type_name(type)) &&
           REQUIRE(ctx, x.rows == rows && x.cols == cols,
                   "%s is %" PRId64 " x %" PRId64 ", but must be %" PRId64 " x %" PRId64, name, x.rows, x.cols, rows,
                   cols);
}

/* Blocks whose spans cross can still be apart, as two ranges of the rows of one array are. */
static bool overlap(ritz_block x, ritz_block y)
{
    const ritz_block low = (uintptr_t)x.data <= (uintptr_t)y.data ? x : y, high = low.data == x.data ? y : x;
    const size_t size = ritz_type_size(low.type), distance = (uintptr_t)high.data - (uintptr_t)low.data;
    if (is_empty(high) || distance >= bytes_spanned(low)) return false;
    if (low.type != high.type || (low.stride != high.stride && high.cols > 1)) return true;
    const size_t pitch = (size_t)low.stride * size, offset = distance % pitch;
    return offset < (size_t)low.rows * size || offset + (size_t)high.rows * size > pitch;
}

bool check_apart(ritz_context *ctx, const char *names, ritz_block x, ritz_block y)
{
    return REQUIRE(ctx, !overlap(x, y), "%s overlap", names);
}

void upload_block(ritz_context *ctx, ritz_block host, ritz_block x)
{
    const size_t size = ritz_type_size(x.type);
    upload_runs(ctx, x.data, (size_t)x.stride * size, host.data, (size_t)host.stride * size, (size_t)x.rows * size,
                (size_t)x.cols);
}

void download_block(ritz_context *ctx, ritz_block x, ritz_block host)
{
    const size_t size = ritz_type_size(x.type);
    download_runs(ctx, host.data, (size_t)host.stride * size, x.data, (size_t)x.stride * size, (size_t)x.rows * size,
                  (size_t)x.cols);
}

ritz_status ritz_block_create(ritz_context *ctx, ritz_type type, int64_t rows, int64_t cols, ritz_block *x)
{
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    begin_call(ctx, "block_create");
    ritz_block made = {.rows = rows, .cols = cols, .stride = rows, .type = type};
    if (REQUIRE(ctx, x, "the result is NULL") && check_type(ctx, "the block", type) &&
        REQUIRE(ctx, rows >= 0 && cols >= 0, "a block cannot be %" PRId64 " x %" PRId64, rows, cols)) {
        made.data = pool_take(ctx, DEVICE_MEMORY, cols, bytes_mad((size_t)rows, ritz_type_size(type), 0));
        if (rows) fill(ctx, 0, made);
    }
    if (!failed(ctx)) pool_keep(ctx, made.data);
    if (x) *x = failed(ctx) ? (ritz_block){0} : made;
    return end_call(ctx);
}

void ritz_block_destroy(ritz_context *ctx, ritz_block x)
{
    if (!ctx) return;
    begin_call(ctx, "block_destroy");
    pool_give(ctx, x.data);
    end_call(ctx);
}

static ritz_status transfer(ritz_context *ctx, const char *name, ritz_block x, void *host, bool to_device)
{
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    begin_call(ctx, name);
    phase(ctx, "transfers");
    ritz_block packed = {host, x.rows, x.cols, 0, x.type};
    if (check_block(ctx, "x", &x) && check_layout(ctx, "the host array", &packed)) {
        if (to_device)
            upload_block(ctx, packed, x);
        else
            download_block(ctx, x, packed);
    }
    return end_call(ctx);
}

ritz_status ritz_upload(ritz_context *ctx, const void *host, ritz_block x)
{
    return transfer(ctx, "upload", x, (void *)host, true);
}

ritz_status ritz_download(ritz_context *ctx, ritz_block x, void *host)
{
    return transfer(ctx, "download", x, host, false);
}

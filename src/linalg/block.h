/* Blocks inside the library, where a stride is always set and arguments have been checked. */
#ifndef LINALG_BLOCK_H
#define LINALG_BLOCK_H

#include "runtime/context.h"

static inline view view_of(ritz_block x)
{
    return (view){x.data, x.stride};
}

static inline ritz_block column_of(ritz_block x, int64_t j)
{
    return ritz_columns(x, j, 1);
}

/* Every entry of x, for RUN. */
static inline extent over(ritz_block x)
{
    return (extent){.format = ritz_type_name(x.type), .rows = x.rows, .columns = x.cols};
}

/* The same, for a kernel that reads about depth scalars an entry. */
static inline extent over_deep(ritz_block x, int64_t depth)
{
    return (extent){.format = ritz_type_name(x.type), .rows = x.rows, .columns = x.cols, .depth = depth};
}

static inline bool same_precision(ritz_type a, ritz_type b)
{
    return ritz_type_real(a) == ritz_type_real(b);
}

/* Uninitialised workspace in the current scope, with aligned columns; and what that counts against the cap. */
ritz_block take_block(ritz_context *ctx, ritz_type type, int64_t rows, int64_t cols);
size_t block_memory(const ritz_context *ctx, ritz_type type, int64_t rows, int64_t cols);

/* These fail the call, naming the argument, and return false if it is unfit or the call has failed already. */
bool check_type(ritz_context *ctx, const char *name, ritz_type type);
bool check_layout(ritz_context *ctx, const char *name, ritz_block *x); /* sets a default stride; x may be anywhere */
bool check_block(ritz_context *ctx, const char *name, ritz_block *x);  /* and x must be on the device */
bool check_shape(ritz_context *ctx, const char *name, ritz_block x, ritz_type type, int64_t rows, int64_t cols);
bool check_apart(ritz_context *ctx, const char *names, ritz_block x, ritz_block y);

/* Between blocks of one type and shape, of which one is on the host. */
void upload_block(ritz_context *ctx, ritz_block host, ritz_block x);
void download_block(ritz_context *ctx, ritz_block x, ritz_block host);

#endif

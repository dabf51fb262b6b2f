#include "linalg/convert.h"

#include "linalg/columnwise.h"
#include "linalg/kernels/convert.h"

/* A complex column as twice as many reals. */
static ritz_block as_reals(ritz_block x)
{
    const int64_t parts = ritz_type_is_complex(x.type) ? 2 : 1;
    return (ritz_block){x.data, parts * x.rows, x.cols, parts * x.stride, ritz_type_real(x.type)};
}

void convert(ritz_context *ctx, ritz_block x, ritz_block y)
{
    if (same_precision(x.type, y.type))
        copy(ctx, x, y);
    else
        RUN(ctx, block_convert, over(as_reals(y)), &(convert_args){view_of(as_reals(x)), view_of(as_reals(y))});
}

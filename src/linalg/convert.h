/* Between the precisions. */
#ifndef LINALG_CONVERT_H
#define LINALG_CONVERT_H

#include "linalg/block.h"

static inline ritz_type single_type(ritz_type type)
{
    return ritz_type_is_complex(type) ? RITZ_C64 : RITZ_F32;
}

/* y = x, for blocks of one shape and any precisions that are both real or both complex. It rounds to nearest and does
 * not scale, so x must be within the range of y's type. */
void convert(ritz_context *ctx, ritz_block x, ritz_block y);

#endif

/* What a caller wants done with a product A x while it is still in registers:
 *
 *     out = scale (A in) + weight addend,    dots = in' out.
 *
 * An operator that fuses this calls conclude in its last pass. after_product.h serves the others. */
#ifndef LINALG_KERNELS_EPILOGUE_H
#define LINALG_KERNELS_EPILOGUE_H

#include "runtime/kernel.h"

#include <ritz/block.h>

typedef struct epilogue {
    ritz_complex scale, weight;
    view addend;             /* or none; it may be in or out itself */
    ritz_complex *dots;      /* or NULL; on the device */
    const int32_t *finished; /* or NULL; a column whose flag is nonzero may be skipped */
} epilogue;

#ifdef RITZ_BUILD
#include "runtime/element.h"

RITZ_INLINE bool is_finished(const epilogue *e, int64_t j)
{
    return e->finished && e->finished[j];
}

/* Stores rows i.. of column j of the result, and returns them. */
RITZ_INLINE pack conclude(const epilogue *e, view out, int64_t j, int64_t i, pack product)
{
    pack result = mul(spread_number(e->scale), product);
    if (e->addend.data) result = mad(spread_number(e->weight), load(column(e->addend, j), i), result);
    store(column(out, j), i, result);
    return result;
}
#endif

#endif

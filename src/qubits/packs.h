/* How the rows of a state fall into the packs of a kernel. */
#ifndef QUBITS_PACKS_H
#define QUBITS_PACKS_H

#include "linalg/block.h"
#include "qubits/bits.h"

/* The bits of a row that pick a lane. */
static inline uint64_t lane_mask(const ritz_context *ctx, ritz_type type)
{
    return (uint64_t)max64(1, ctx->device.lanes_bytes / (int64_t)ritz_type_size(ritz_type_real(type))) - 1;
}

/* For a kernel whose step i is at the row deposit(i, bits). Its packs are single numbers unless those fill a vector. */
static inline extent over_rows_in(const ritz_context *ctx, ritz_block x, uint64_t bits)
{
    return (extent){.format = ritz_type_name(x.type),
                    .rows = (int64_t)bit(count_bits(bits)),
                    .columns = x.cols,
                    .one_lane = (lane_mask(ctx, x.type) & ~bits) != 0};
}

#endif

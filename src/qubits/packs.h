/* Launches over those rows of a state that some bits make up. */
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

/* The bits to visit for a kernel that sees to these qubits itself: the others, and those of a pack's lanes. */
static inline uint64_t packs_beside(const ritz_context *ctx, ritz_block x, uint64_t qubits)
{
    const uint64_t all = (uint64_t)x.rows - 1, lanes = lane_mask(ctx, x.type);
    return (all & ~qubits) | (lanes <= all ? lanes : 0);
}

/* For a kernel without vector builds, which takes so many steps in each column of x. */
static inline extent one_by_one(ritz_block x, int64_t steps)
{
    return (extent){.format = ritz_type_name(x.type), .rows = steps, .columns = x.cols, .one_lane = true};
}

/* x with this row added to every index, for a kernel that visits only rows without its bits. */
static inline ritz_block from_row(ritz_block x, uint64_t row)
{
    return ritz_rows(x, (int64_t)row, x.rows);
}

static inline uint64_t lowest_of(uint64_t mask, int count)
{
    return deposit(low_bits(count), mask);
}

#endif

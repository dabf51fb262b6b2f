#include "qubits/tiles.h"

enum {
    WARP_BITS = 5,
    GPU_TILE_BITS = 12,
    GPU_RUN_BYTES = 128, /* a line of L2, and all banks of shared memory */
    CPU_TILE_BYTES = 256 << 10,
    CPU_SMALLEST_SHARE = 64 << 10,
    CPU_RUN_BYTES = 1024,
    CACHE_WAY_BYTES = 4096
};

static int bits_for(int64_t count)
{
    int bits = 0;
    while (bit(bits) < (uint64_t)count) bits++;
    return bits;
}

static int clamped(int x, int low, int high)
{
    return x < low ? low : x > high ? high : x;
}

/* A state of a few tiles gets smaller ones, so that more multiprocessors have work. */
static tile_shape gpu_shape(const device *d, int64_t size, int state_bits, int turn_bits)
{
    const int shared_out = clamped(state_bits - 7, GPU_TILE_BITS - 1, GPU_TILE_BITS);
    tile_shape s = {.bits = state_bits > GPU_TILE_BITS ? shared_out : state_bits, .workers = d->threads};
    s.run_bits = s.bank_bits = bits_for(GPU_RUN_BYTES / size);
    if (d->is_gpu) {
        s.bits = clamped(s.bits, WARP_BITS + turn_bits, GPU_TILE_BITS);
        s.crew_bits = s.bits - turn_bits;
        s.workers = (int64_t)d->multiprocessors * 2 << (GPU_TILE_BITS - s.bits);
    }
    return s;
}

static tile_shape cpu_shape(const device *d, int64_t size, int64_t lanes, int state_bits, int turn_bits)
{
    const int shared_out = clamped(state_bits - bits_for(d->threads), bits_for(CPU_SMALLEST_SHARE / size),
                                   bits_for(CPU_TILE_BYTES / size));
    return (tile_shape){.bits = clamped(shared_out, 0, state_bits),
                        .lane_bits = state_bits >= bits_for(lanes) + turn_bits ? bits_for(lanes) : 0,
                        .run_bits = bits_for(CPU_RUN_BYTES / size),
                        .bank_bits = bits_for(CACHE_WAY_BYTES / (size * lanes)),
                        .workers = d->threads};
}

tile_shape shape_tiles(const ritz_context *ctx, ritz_type type, int state_bits, int turn_bits)
{
    const device *d = &ctx->device;
    const int64_t size = (int64_t)ritz_type_size(type);
    const int64_t lanes = d->lanes_bytes / (int64_t)ritz_type_size(ritz_type_real(type));
    tile_shape s = lanes ? cpu_shape(d, size, lanes, state_bits, turn_bits) : gpu_shape(d, size, state_bits, turn_bits);
    s.run_bits = clamped(s.run_bits, 0, s.bits >= state_bits ? s.bits : s.bits - turn_bits);
    return s;
}

uint64_t slot_of(const tile_shape *shape, uint64_t position)
{
    uint64_t slot = position >> shape->lane_bits;
    for (uint64_t high = slot; shape->bank_bits && (high >>= shape->bank_bits);)
        slot ^= high & low_bits(shape->bank_bits);
    return slot;
}

tiling tile_state(const tile_shape *shape, int state_bits, const uint64_t *directions, uint64_t pivots)
{
    const uint64_t outside = low_bits(state_bits) & ~pivots;
    tiling t = {.rows = (int64_t)bit(state_bits),
                .tiles = (int64_t)bit(count_bits(outside)),
                .crew_bits = shape->crew_bits,
                .turns = (int64_t)bit(shape->bits - shape->lane_bits - shape->crew_bits),
                .outside = outside};
    t.parts = min64(t.tiles, shape->workers);
    t.base_step = deposit((uint64_t)t.parts, outside);
    reorder_tile(&t, shape, directions, NULL);
    return t;
}

void reorder_tile(tiling *t, const tile_shape *shape, const uint64_t *directions, const uint8_t *order)
{
    for (int j = 0; j < shape->bits - shape->lane_bits; j++) {
        const place carried = j > shape->crew_bits ? t->moves[j - 1] : (place){0};
        const int position = order ? order[j] : shape->lane_bits + j;
        t->moves[j].row = carried.row ^ directions[position];
        t->moves[j].slot = carried.slot ^ slot_of(shape, bit(position));
    }
}

extent over_tiles(const ritz_context *ctx, const tile_shape *shape, ritz_block x, int64_t crews, workroom room,
                  int64_t depth)
{
    const bool is_gpu = ctx->device.is_gpu;
    return (extent){.format = ritz_type_name(x.type),
                    .rows = 1,
                    .columns = crews,
                    .depth = x.rows * x.cols / crews * depth,
                    .uncut = true,
                    .one_lane = !shape->lane_bits,
                    .crew = is_gpu ? (int64_t)bit(shape->crew_bits) : 0,
                    .shared_bytes = is_gpu ? room.bytes : 0};
}

#include "qubits/slabs.h"

#include "qubits/kernels/slabs.h"
#include "qubits/packs.h"
#include "qubits/register.h"

enum {
    LEAST_HEIGHT = 256, /* rows that repay reading a matrix which no cache holds */
    LINE_BITS = 3
};

route make_route(ritz_context *ctx, const stop *moves, int bits)
{
    const int table_bits = (int)ceil_div(bits, ROUTE_TABLES);
    const int64_t length = (int64_t)bit(table_bits);
    stop *tables = pool_take(ctx, HOST_MEMORY, ROUTE_TABLES * length, sizeof *tables);
    for (int t = 0; tables && t < ROUTE_TABLES; t++) {
        stop *table = tables + t * length;
        table[0] = (stop){0};
        for (int64_t i = 1; i < length; i++) {
            const int j = t * table_bits + lowest_bit((uint64_t)i);
            const stop before = table[i & (i - 1)], move = j < bits ? moves[j] : (stop){0};
            table[i] = (stop){before.row + move.row, before.slot + move.slot};
        }
    }
    return (route){device_copy(ctx, tables, ROUTE_TABLES * length, sizeof *tables), table_bits};
}

/* The first steps cover a cache line of the state, and the next complete one of the slab. */
static route route_through_slab(ritz_context *ctx, const int *targets, int count, uint64_t others, int64_t stride)
{
    int64_t slots[MOST_BITS] = {0};
    uint64_t inside = others;
    FOR_BITS(j, others) slots[j] = (int64_t)extract(bit((int)j), others);
    for (int t = 0; t < count; t++) {
        slots[targets[t]] = stride << t;
        inside |= bit(targets[t]);
    }

    const uint64_t first = lowest_of(inside, LINE_BITS), next = lowest_of(others, LINE_BITS) & ~first;
    const uint64_t order[] = {first, next, inside & ~first & ~next};
    stop moves[MOST_BITS];
    int bits = 0;
    for (int i = 0; i < 3; i++)
        FOR_BITS(j, order[i]) moves[bits++] = (stop){(int64_t)bit((int)j), slots[j]};
    return make_route(ctx, moves, bits);
}

/* The slab shares the cache with a product, and yields to a cap on memory. */
static int64_t rows_in_slab(const ritz_context *ctx, ritz_type type, int64_t width)
{
    const int64_t row_bytes = width * (int64_t)ritz_type_size(type);
    const int64_t wanted = max64(LEAST_HEIGHT, (int64_t)ctx->device.cache_bytes / 2 / row_bytes);
    return max64(1, min64(wanted, (int64_t)(pool_room(ctx) / 4) / row_bytes));
}

slabs cut_slabs(ritz_context *ctx, ritz_block state, const int *targets, int count, uint64_t skipped, ritz_type type)
{
    uint64_t others = (uint64_t)(state.rows - 1) & ~skipped;
    for (int t = 0; t < count; t++) others &= ~bit(targets[t]);

    const int64_t width = (int64_t)bit(count), rows = rows_in_slab(ctx, type, width);
    slabs s = {.state = state, .height = (int64_t)bit(count_bits(others)), .count = 1};
    for (; s.height > rows; s.height /= 2) s.count *= 2;
    s.members = min64(state.cols, rows / s.height);
    s.outside = others & ~deposit((uint64_t)s.height - 1, others);
    s.room = take_block(ctx, type, s.members * s.height, width);
    s.way = route_through_slab(ctx, targets, count, others & ~s.outside, s.room.stride);
    return s;
}

static int64_t members_from(const slabs *s, int64_t member)
{
    return min64(s->members, s->state.cols - member);
}

static extent over_slab(const slabs *s, int64_t member)
{
    return one_by_one(ritz_columns(s->state, member, members_from(s, member)), s->height * s->room.cols);
}

static slab_args slab_arguments(const slabs *s, int64_t member, int64_t index, ritz_block slab)
{
    return (slab_args){.state = view_of(from_row(column_of(s->state, member), deposit((uint64_t)index, s->outside))),
                       .slab = {slab.data, s->height},
                       .way = s->way,
                       .widened = slab.type != s->state.type};
}

ritz_block gather_slab(ritz_context *ctx, const slabs *s, int64_t member, int64_t index)
{
    const slab_args args = slab_arguments(s, member, index, s->room);
    RUN(ctx, slab_gather, over_slab(s, member), &args);
    return ritz_rows(s->room, 0, members_from(s, member) * s->height);
}

void scatter_slab(ritz_context *ctx, const slabs *s, int64_t member, int64_t index, ritz_block slab)
{
    const slab_args args = slab_arguments(s, member, index, slab);
    RUN(ctx, slab_scatter, over_slab(s, member), &args);
}

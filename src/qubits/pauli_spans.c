/* Greedily: the next direction is the residue, modulo the span so far, that the most groups share. */
#include "qubits/pauli_spans.h"

#include <string.h>

/* A span is chosen from a window of the groups, so that planning never takes much more than this many steps. */
enum { PLANNING_STEPS = 1 << 25, LEAST_WINDOW = 64 };

typedef struct residue_count {
    uint64_t residue;
    int64_t groups;
} residue_count;

uint64_t residue_of(const flip_span *span, uint64_t flips)
{
    const uint64_t *direction = span->directions;
    FOR_BITS(pivot, span->pivots) flips ^= *direction++ & -(flips >> pivot & 1);
    return flips;
}

static uint64_t without_pivot_of(uint64_t direction, uint64_t flips)
{
    return flips ^ (direction & -(flips >> highest_bit(direction) & 1));
}

static void extend(flip_span *span, uint64_t residue)
{
    int j = count_bits(span->pivots);
    for (; j > 0 && span->directions[j - 1] > residue; j--)
        span->directions[j] = without_pivot_of(residue, span->directions[j - 1]);
    span->directions[j] = residue;
    span->pivots |= bit(highest_bit(residue));
}

static int table_bits(int64_t count)
{
    return highest_bit(count | 1) + 2;
}

/* Of equals the least, which keeps a tile close together. Zero if all are. */
static uint64_t commonest_residue(const span_finder *f, int64_t count)
{
    const int bits = table_bits(count);
    residue_count best = {0};
    memset(f->counts, 0, sizeof *f->counts << bits);
    for (int64_t i = 0; i < count; i++) {
        const uint64_t residue = f->residues[i];
        if (!residue) continue;
        uint64_t at = scrambled(residue) >> (64 - bits);
        while (f->counts[at].groups && f->counts[at].residue != residue) at = (at + 1) & low_bits(bits);
        const residue_count c = f->counts[at] = (residue_count){residue, f->counts[at].groups + 1};
        if (c.groups > best.groups || (c.groups == best.groups && residue < best.residue)) best = c;
    }
    return best.residue;
}

static int64_t move_held_to_front(const span_finder *f, int32_t *order, int64_t count)
{
    int64_t rest = count;
    for (int64_t i = count - 1; i >= 0; i--) {
        if (f->residues[i])
            order[--rest] = order[i];
        else
            f->held[i + count - rest] = order[i];
    }
    memcpy(order, f->held + count - rest, rest * sizeof *order);
    return rest;
}

span_finder take_span_finder(ritz_context *ctx, const uint64_t *flips, int64_t count)
{
    const int64_t window = min64(count, max64(LEAST_WINDOW, PLANNING_STEPS / max64(count, 1)));
    return (span_finder){.flips = flips,
                         .window = window,
                         .residues = pool_take(ctx, HOST_MEMORY, window, sizeof(uint64_t)),
                         .counts = pool_take(ctx, HOST_MEMORY, (int64_t)bit(table_bits(window)), sizeof(residue_count)),
                         .held = pool_take(ctx, HOST_MEMORY, window, sizeof(int32_t))};
}

int64_t find_span(const span_finder *finder, const tile_shape *shape, int32_t *order, int64_t count, flip_span *span)
{
    count = min64(count, finder->window);
    *span = (flip_span){0};
    for (int j = 0; j < shape->run_bits; j++) extend(span, bit(j));
    for (int64_t i = 0; i < count; i++) finder->residues[i] = finder->flips[order[i]] & ~span->pivots;

    for (int j = shape->run_bits; j < shape->bits; j++) {
        const uint64_t wanted = commonest_residue(finder, count);
        const uint64_t direction = wanted ? wanted : bit(lowest_bit(~span->pivots));
        extend(span, direction);
        for (int64_t i = 0; i < count; i++) finder->residues[i] = without_pivot_of(direction, finder->residues[i]);
    }
    return move_held_to_front(finder, order, count);
}

/* The instructions that change a hand linearly. Of two cells that mix, the live one lacks the lowest target. */
#ifndef QUBITS_KERNELS_GATES_H
#define QUBITS_KERNELS_GATES_H

#include "qubits/kernels/hand.h"

RITZ_INLINE const scalar *numbers_of(const instruction *op)
{
    return (const scalar *)(op + 1);
}

RITZ_INLINE pack times_i(pack x)
{
    return from_parts(-x.im, x.re);
}

/* Each group is the cells that differ from its first in the targets, and is mixed by the matrix m of order 2 or 4. */
RITZ_INLINE void mix_groups(hand *h, const unsigned *firsts, int groups, unsigned targets, int order, const pack *m,
                            bool is_real, reach r)
{
    const unsigned low = targets & -targets, partners[4] = {0, low, targets ^ low, targets};
    pack x[2][4], rest[2][4];
    UNROLL
    for (int g = 0; g < groups; g++) {
        UNROLL
        for (int c = 0; c < order; c++) x[g][c] = cell(h, firsts[g] | partners[c]);
    }
    UNROLL
    for (int n = 0; n < order * groups; n++) {
        const int i = n / groups, g = n % groups;
        pack sum = is_real ? zero() : mad_lanes(m[i * order + i].im, times_i(x[g][i]), zero());
        UNROLL
        for (int c = 0; c < order; c++)
            if (c != i)
                sum = is_real ? mad_lanes(m[i * order + c].re, x[g][c], sum) : mad(m[i * order + c], x[g][c], sum);
        rest[g][i] = settled(sum);
    }
    UNROLL
    for (int n = 0; n < order * groups; n++) {
        const int i = n / groups, g = n % groups;
        set_cell(h, firsts[g] | partners[i], within(r, mad_lanes(m[i * order + i].re, x[g][i], rest[g][i]), x[g][i]));
    }
}

RITZ_INLINE void spread_entries(const scalar *given, int count, pack *m)
{
    UNROLL
    for (int e = 0; e < count; e++) m[e] = spread(given[e]);
}

RITZ_INLINE void mix_pairs(hand *h, uint64_t live, unsigned target, const scalar *given, bool is_real, reach r)
{
    pack m[4];
    spread_entries(given, 4, m);
    FOR_CELLS(k, live) {
        const unsigned first = k;
        mix_groups(h, &first, 1, target, 2, m, is_real, r);
    }
}

/* The registers cannot keep such a matrix, so it is read again for each group, or for each two that differ in twin. */
RITZ_INLINE void mix_quads(hand *h, uint64_t live, unsigned targets, unsigned twin, const scalar *given, bool is_real,
                           reach r)
{
    FOR_CELLS(k, live) {
        const unsigned firsts[2] = {(unsigned)k, (unsigned)k | twin};
        pack m[16];
        spread_entries(given, 16, m);
        mix_groups(h, firsts, twin ? 2 : 1, targets, 4, m, is_real, r);
    }
}

/* Reading the matrix for one group would take a GPU as long as the arithmetic. All cells are live, but if the
 * compiler knew that it would keep the matrix, and spill the hand. */
RITZ_INLINE void mix_all_quads(hand *h, const instruction *op, unsigned targets, bool is_real)
{
    const unsigned twin = ON_GPU ? ~targets & (targets + 1) : 0;
    mix_quads(h, live_without(h, op, targets | twin), targets, twin, numbers_of(op), is_real, all_lanes());
}

RITZ_INLINE void multiplex_by_cell(hand *h, const instruction *op, unsigned targets, bool mixes_high)
{
    const unsigned low = targets & -targets, target = mixes_high ? targets ^ low : low;
    const uint64_t even = all_without(h, op, targets);
    mix_pairs(h, even, target, numbers_of(op), false, all_lanes());
    mix_pairs(h, even << (targets ^ target), target, numbers_of(op) + 4, false, all_lanes());
}

RITZ_INLINE void multiplex_by_index(hand *h, const instruction *op, unsigned target)
{
    const int own = 4 * parity_of(h->index & op->parity);
    const lane_set even = lanes_meeting(op->parity, 0);
    pack m[4];
    UNROLL
    for (int e = 0; e < 4; e++) m[e] = choose(even, spread(numbers_of(op)[own + e]), spread(numbers_of(op)[4 + e]));
    FOR_CELLS(k, all_without(h, op, target)) {
        const unsigned first = k;
        mix_groups(h, &first, 1, target, 2, m, false, all_lanes());
    }
}

/* A matrix of order 8 or 16. Its results go through the tile, so that the rows can be a loop. */
RITZ_INLINE void mix_wide(hand *h, const instruction *op, unsigned targets, int order)
{
    const uint64_t partners = cells_without(h, ~targets);
    const reach r = reach_of(op);
    FOR_CELLS(k, live_without(h, op, targets)) {
        pack x[16];
        int count = 0;
        FOR_CELLS(c, partners) x[count++] = cell(h, k | c);
        const scalar *row = numbers_of(op);
        UNROLL_NONE
        for (unsigned i = 0, partner = 0; i < (unsigned)order;
             i++, row += order, partner = (partner - targets) & targets) {
            pack sums[2] = {zero(), zero()};
            UNROLL
            for (int c = 0; c < order; c++) sums[c % 2] = mad(spread(row[c]), x[c], sums[c % 2]);
            tile_entry *home = home_of(h, k | partner);
            to_tile(home, within(r, add(sums[0], sums[1]), from_tile(home)));
        }
        FOR_CELLS(c, partners) pick_up(h, k | c);
    }
}

RITZ_INLINE void exchange(hand *h, const instruction *op, unsigned targets)
{
    const reach r = reach_of(op);
    FOR_CELLS(k, live_without(h, op, targets & -targets)) {
        const pack a = settled(cell(h, k)), b = cell(h, k ^ targets);
        set_cell(h, k, within(r, b, a));
        set_cell(h, k ^ targets, within(r, a, b));
    }
}

/* cos - i sin P mixes a pair by (c, -s; s, c) or by (c, -i s; -i s, c), where s has the sign of P's Z part. */
RITZ_INLINE void turn(hand *h, const instruction *op, unsigned targets, bool is_real)
{
    const reach r = reach_of(op);
    const real cosine = numbers_of(op)->re;
    const lanes sine = signed_by(h, op->parity, numbers_of(op)->im);
    const uint64_t odd = op->odd;
    FOR_CELLS(k, live_without(h, op, targets & -targets)) {
        const lanes s = negated_in(odd, k, sine);
        const pack a = cell(h, k), b = cell(h, k ^ targets);
        const pack to_a = settled(mad_lanes(-s, is_real ? b : times_i(b), zero()));
        const pack to_b = settled(mad_lanes(is_real ? s : -s, is_real ? a : times_i(a), zero()));
        set_cell(h, k, within(r, mad_real(cosine, a, to_a), a));
        set_cell(h, k ^ targets, within(r, mad_real(cosine, b, to_b), b));
    }
}

RITZ_INLINE void rephase(hand *h, unsigned k, lanes re, lanes im)
{
    const pack x = cell(h, k), across = settled(mad_lanes(im, times_i(x), zero()));
    set_cell(h, k, mad_lanes(re, x, across));
}

RITZ_INLINE void twist(hand *h, const instruction *op, unsigned targets)
{
    const lanes re = spread_lanes(numbers_of(op)->re), im = signed_by(h, op->parity, numbers_of(op)->im);
    FOR_CELLS(k, all_cells(h)) rephase(h, k, re, count_bits(k & targets) == 1 ? -im : im);
}

/* Diagonal gates that treat the cells alike share one product with them. */
RITZ_INLINE void apply_phases(hand *h, const instruction *op)
{
    pack factor = from_lanes(spread_lanes(1));
    bool any = false;
    const phase_term *term = (const phase_term *)(op + 1);
    for (uint32_t left = op->extra; left; left--, term = (const phase_term *)((const char *)(term + 1) + 16)) {
        if (!hand_meets(h, term->mask, term->value)) continue;
        const scalar number = *(const scalar *)(term + 1);
        const pack phase = from_parts(spread_lanes(number.re), signed_by(h, term->parity, number.im));
        factor = choose(lanes_meeting(term->mask, term->value), mul(phase, factor), factor);
        any = true;
    }
    if (!any) return;
    const uint64_t odd = op->odd;
    FOR_CELLS(k, op->live) rephase(h, k, factor.re, negated_in(odd, k, factor.im));
}

#if LANES > 1
/* A qubit that picks a lane can be a target only after it has traded places with one that picks a cell. */
RITZ_INLINE void swap_lane_bit(hand *h, const instruction *op, unsigned target, int lane_bit)
{
    const lane_set own = lane_indices(), is_high = (own & lane_bit) != 0;
    const lane_set low = own + (is_high & (LANES - lane_bit)), high = low + lane_bit;
    FOR_CELLS(k, op->live) {
        const pack a = cell(h, k), b = cell(h, k | target);
        set_cell(h, k, from_parts(pick_lanes(a.re, b.re, low), pick_lanes(a.im, b.im, low)));
        set_cell(h, k | target, from_parts(pick_lanes(a.re, b.re, high), pick_lanes(a.im, b.im, high)));
    }
}

/* Few processors shuffle quickly by indices that are not constants. */
RITZ_INLINE void swap_lanes(hand *h, const instruction *op, unsigned target)
{
    UNROLL
    for (uint32_t j = 0; j < 4; j++)
        if (1 << j < LANES && j == op->extra) swap_lane_bit(h, op, target, 1 << j);
}
#endif

#endif

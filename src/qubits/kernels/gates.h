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

RITZ_INLINE pack mad_entry(scalar m, bool is_real, pack x, pack sum)
{
    return is_real ? mad_real(m.re, x, sum) : mad(spread(m), x, sum);
}

/* A matrix of order 2 or 4. */
RITZ_INLINE void mix(hand *h, const instruction *op, uint64_t live, unsigned targets, int order, bool is_real)
{
    const unsigned low = targets & -targets, partners[4] = {0, low, targets ^ low, targets};
    const reach r = reach_of(op);
    const scalar *given = numbers_of(op), held[4] = {given[0], given[1], given[2], given[3]};
    FOR_CELLS(k, live) {
        pack x[4];
        UNROLL
        for (int c = 0; c < order; c++) x[c] = cell(h, k | partners[c]);
        const scalar *m = order == 2 ? held : given;
        pack rest[4];
        UNROLL
        for (int i = 0; i < order; i++) {
            rest[i] = is_real ? zero() : scale(m[i * order + i].im, times_i(x[i]));
            UNROLL
            for (int c = 0; c < order; c++)
                if (c != i) rest[i] = mad_entry(m[i * order + c], is_real, x[c], rest[i]);
            rest[i] = settled(rest[i]);
        }
        UNROLL
        for (int i = 0; i < order; i++)
            set_cell(h, k | partners[i], within(r, mad_real(m[i * order + i].re, x[i], rest[i]), x[i]));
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
    FOR_CELLS(k, op->live) {
        const pack x = cell(h, k), across = settled(mad_lanes(negated_in(odd, k, factor.im), times_i(x), zero()));
        set_cell(h, k, mad_lanes(factor.re, x, across));
    }
}

#if LANES > 1
/* A qubit that picks a lane can be a target only after it has traded places with one that picks a cell. */
RITZ_INLINE void swap_lane_bit(hand *h, const instruction *op, int lane_bit)
{
    const lane_set own = lane_indices(), is_high = (own & lane_bit) != 0;
    const lane_set low = own + (is_high & (LANES - lane_bit)), high = low + lane_bit;
    const unsigned target = op->targets;
    FOR_CELLS(k, op->live) {
        const pack a = cell(h, k), b = cell(h, k | target);
        set_cell(h, k, from_parts(pick_lanes(a.re, b.re, low), pick_lanes(a.im, b.im, low)));
        set_cell(h, k | target, from_parts(pick_lanes(a.re, b.re, high), pick_lanes(a.im, b.im, high)));
    }
}

/* Few processors shuffle quickly by indices that are not constants. */
RITZ_INLINE void swap_lanes(hand *h, const instruction *op)
{
    UNROLL
    for (uint32_t j = 0; j < 4; j++)
        if (1 << j < LANES && j == op->extra) swap_lane_bit(h, op, 1 << j);
}
#endif

#endif

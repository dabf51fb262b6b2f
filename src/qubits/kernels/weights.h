/* The instructions that sum over a state, and the collapse that follows from its weights. */
#ifndef QUBITS_KERNELS_WEIGHTS_H
#define QUBITS_KERNELS_WEIGHTS_H

#include "qubits/kernels/hand.h"

#include <Random123/philox.h>

/* What these instructions know of the register in hand. */
typedef struct ledger {
    double *sums;          /* each has a part for each team */
    const double *weights; /* from an earlier pass */
    verdict *verdict;
    int64_t member;
} ledger;

/* Every thread of a team must come here. */
RITZ_INLINE void add_to_sum(const ledger *l, uint32_t number, tally own)
{
    const double total = team_sum(fold(own));
    if (team_rank() == 0) l->sums[number * crew_teams() + crew_rank() / TEAM] += total;
}

RITZ_INLINE double total_of(const ledger *l, uint32_t number)
{
    double total = 0;
    for (int team = 0; team < crew_teams(); team++) total += l->sums[number * crew_teams() + team];
    return total;
}

RITZ_INLINE void weigh(const hand *h, const instruction *op, const ledger *l)
{
    const uint64_t inside = hand_meets(h, op->mask, op->value) ? op->live : 0;
    const lane_set lanes_inside = lanes_meeting(op->mask, op->value);
    tally in = {0}, out = {0};
    FOR_CELLS(k, inside) {
        add_square(&in, choose(lanes_inside, cell(h, k), zero()));
        if (LANES > 1) add_square(&out, choose(lanes_inside, zero(), cell(h, k)));
    }
    FOR_CELLS(k, all_cells(h) & ~inside) add_square(&out, cell(h, k));
    add_to_sum(l, op->extra, in);
    add_to_sum(l, op->extra + 1, out);
}

/* In (0, 1) */
RITZ_INLINE double uniform_for(const question *asked, int64_t member)
{
    const philox4x32_key_t key = {{(uint32_t)asked->seed, (uint32_t)(asked->seed >> 32)}};
    const philox4x32_ctr_t counter = {
        {(uint32_t)asked->draw, (uint32_t)(asked->draw >> 32), (uint32_t)member, (uint32_t)(member >> 32)}};
    const philox4x32_ctr_t bits = philox4x32_R(7, counter, key);
    return ((double)((uint64_t)bits.v[0] << 20 | bits.v[1] >> 12) + 0.5) * 0x1p-52;
}

RITZ_INLINE void note_failure(verdict *v, const question *asked)
{
    if (v->failed_call) return;
    v->failed_call = asked->call;
    v->qubits = asked->draw ? 0 : asked->qubits;
    v->outcome = asked->outcome;
}

/* Keeps the inside of the condition, or the side that a draw picks. Every hand decides alike, and the first records. */
RITZ_INLINE void collapse(hand *h, const instruction *op, const ledger *l)
{
    const question *asked = (const question *)(op + 1);
    const double in = op->extra ? total_of(l, op->extra - 1) : l->weights[0];
    const double out = op->extra ? total_of(l, op->extra) : l->weights[1];
    const bool keeps_inside = !asked->draw || uniform_for(asked, l->member) * (in + out) < in;
    const double kept = keeps_inside ? in : out;
    if (!(kept > asked->least * (in + out))) {
        if (h->index == 0) note_failure(l->verdict, asked);
        return;
    }
    if (asked->draw && h->index == 0)
        l->verdict->measured = (l->verdict->measured & ~asked->qubits) | (keeps_inside ? 0 : asked->qubits);

    const real factor = (real)(1 / sqrt(kept));
    const lanes outer = spread_lanes(keeps_inside ? 0 : factor);
    const lanes inner =
        choose_lanes(lanes_meeting(op->mask, op->value), spread_lanes(keeps_inside ? factor : 0), outer);
    const uint64_t inside = hand_meets(h, op->mask, op->value) ? op->live : 0;
    FOR_CELLS(k, all_cells(h)) set_cell(h, k, mad_lanes(inside & bit(k) ? inner : outer, cell(h, k), zero()));
}

/* Half the expectation of a Pauli string where the condition holds, from the pairs that turn would mix. */
RITZ_INLINE void slope(const hand *h, const instruction *op, const ledger *l, unsigned targets, bool is_real)
{
    const uint64_t odd = op->odd;
    lanes sum = spread_lanes(0);
    FOR_CELLS(k, live_without(h, op, targets & -targets)) {
        const pack a = cell(h, k), b = cell(h, k ^ targets);
        const lanes term = is_real ? a.re * b.re + a.im * b.im : a.re * b.im - a.im * b.re;
        sum += negated_in(odd, k, term);
    }
    const lanes sign = signed_by(h, op->parity, hand_meets(h, op->mask, op->value));
    tally own = {0};
    add_product(&own, sum, choose_lanes(lanes_meeting(op->mask, op->value), sign, spread_lanes(0)), 1);
    add_to_sum(l, op->extra, own);
}

#endif

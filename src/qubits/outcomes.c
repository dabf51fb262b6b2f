#include "qubits/outcomes.h"

#include <ritz/readout.h>

#include <math.h>

enum {
    SHOTS_AT_ONCE = 1 << 22,
    SHOTS_FOR_A_BINOMIAL = 8, /* cost as much */
    TIES = 64,                /* outcomes beyond the last one wanted, which may equal it to rounding */
    MOST_MERGED_WORDS = 1 << 26
};

static int words_in(const outcomes *o)
{
    return words_for(o->counts.width);
}

static size_t bytes_of_keys(const outcomes *o)
{
    return sizeof(uint64_t) * (1 + state_qubits(o->circuit)) * words_in(o);
}

outcomes new_outcomes(ritz_context *ctx, const ritz_circuit *circuit, int64_t top)
{
    outcomes o = {ctx, circuit, top, .of_qubits = circuit->info.measurements == 0};
    o.probabilities = o.counts = (tally){.ctx = ctx, .width = o.of_qubits ? circuit->declared : circuit->info.bits};
    o.newest.keys = pool_take(ctx, HOST_MEMORY, 1, bytes_of_keys(&o));
    o.pending.keys = pool_take(ctx, HOST_MEMORY, 1, bytes_of_keys(&o));
    o.key = pool_take(ctx, HOST_MEMORY, words_in(&o), sizeof *o.key);
    return o;
}

void empty_outcomes(outcomes *o)
{
    empty_tally(&o->probabilities);
    empty_tally(&o->counts);
    pool_give(o->ctx, o->sums);
    o->sums = NULL;
    o->overflowed = false;
}

/* From basis states to outcomes */

static void find_spelling(outcomes *o, const walk *w)
{
    const ritz_circuit *c = o->circuit;
    if (o->of_qubits)
        FOR_BITS(j, c->used & ~w->here.stale) w->here.bits[c->labels[j]] = HELD + j;
    memset(o->newest.keys, 0, bytes_of_keys(o));
    o->newest.holders = 0;
    for (int b = 0; b < o->counts.width; b++) {
        const int value = w->here.bits[b];
        const uint64_t holder = value < HELD ? 0 : in_state(w, bit(value - HELD));
        if (value) o->newest.keys[(holder ? 1 + lowest_bit(holder) : 0) * words_in(o) + b / 64] |= bit(b % 64);
        o->newest.holders |= holder;
    }
}

static void add_outcome(const outcomes *o, tally *t, spelling how, uint64_t ones, double weight)
{
    if (weight == 0) return;
    for (int i = 0, words = words_in(o); i < words; i++) {
        o->key[i] = how.keys[i];
        FOR_BITS(j, ones) o->key[i] |= how.keys[(1 + j) * words + i];
    }
    add_to_tally(t, o->key, weight);
}

static int64_t states_of(spelling how)
{
    return (int64_t)bit(count_bits(how.holders));
}

static double *fetch_probabilities(const outcomes *o, const walk *w)
{
    double *p = pool_take(o->ctx, HOST_MEMORY, states_of(o->newest), sizeof *p);
    return p && adopt(o->ctx, ritz_qubits_probabilities(w->here.state, o->newest.holders, p)) ? p : NULL;
}

/* Probabilities */

/* Rounding error enters a state vector's probabilities squared, but adds up over the gates. */
static double noise_in(const walk *w)
{
    return w->here.state->density ? w->negligible : w->negligible * sqrt(w->negligible);
}

static void add_likeliest(outcomes *o, const walk *w)
{
    const int64_t all = states_of(o->newest), count = min64(all, min64(all, o->top) + (w->share.forks ? 0 : TIES));
    uint64_t *states = pool_take(o->ctx, HOST_MEMORY, count, sizeof *states);
    double *p = pool_take(o->ctx, HOST_MEMORY, count, sizeof *p);
    if (!p || !adopt(o->ctx, ritz_qubits_likeliest(w->here.state, o->newest.holders, count, states, p))) return;
    for (int64_t i = 0; i < count && p[i] > noise_in(w); i++)
        add_outcome(o, &o->probabilities, o->newest, states[i], w->share.weight * p[i]);
}

void complete_outcomes(outcomes *o)
{
    const uint64_t holders = o->pending.holders;
    uint64_t ones = 0;
    for (int64_t i = 0; o->sums && i < states_of(o->pending); i++, ones = (ones - holders) & holders)
        add_outcome(o, &o->probabilities, o->pending, ones, o->sums[i]);
    pool_give(o->ctx, o->sums);
    o->sums = NULL;
}

static void add_all_states(outcomes *o, const walk *w)
{
    const int64_t count = states_of(o->newest);
    if (o->sums && memcmp(o->pending.keys, o->newest.keys, bytes_of_keys(o)) != 0) complete_outcomes(o);
    o->overflowed = max64(count, o->probabilities.weights.count) > MOST_MERGED_WORDS / words_in(o);
    double *p = o->overflowed ? NULL : fetch_probabilities(o, w);
    if (!p) return;

    const double noise = noise_in(w);
    for (int64_t i = 0; i < count; i++) p[i] = p[i] > noise ? w->share.weight * p[i] : 0;
    if (o->sums) {
        for (int64_t i = 0; i < count; i++) o->sums[i] += p[i];
    } else {
        o->sums = pool_keep(o->ctx, p);
        o->pending.holders = o->newest.holders;
        memcpy(o->pending.keys, o->newest.keys, bytes_of_keys(o));
    }
}

/* Shots */

static void draw_each_shot(outcomes *o, walk *w)
{
    uint64_t *states = pool_take(o->ctx, HOST_MEMORY, min64(w->share.shots, SHOTS_AT_ONCE), sizeof *states);
    for (int64_t left = w->share.shots; left > 0 && !failed(o->ctx); left -= SHOTS_AT_ONCE) {
        const int64_t count = min64(left, SHOTS_AT_ONCE);
        const uint64_t seed = draw_bits(&w->random);
        if (!adopt(o->ctx, ritz_qubits_sample(w->here.state, o->newest.holders, count, seed, states))) return;
        for (int64_t i = 0; i < count; i++) add_outcome(o, &o->counts, o->newest, states[i], 1);
    }
}

/* A multinomial draw: each state, from the last, takes its binomial share of the shots that are left. */
static void draw_each_count(outcomes *o, walk *w)
{
    double *up_to = fetch_probabilities(o, w), total = 0;
    if (!up_to) return;
    for (int64_t i = 0; i < states_of(o->newest); i++) up_to[i] = total += fmax(up_to[i], 0);
    for (int64_t i = states_of(o->newest) - 1, left = w->share.shots; left > 0; i--) {
        const int64_t count = i ? draw_binomial(&w->random, left, 1 - up_to[i - 1] / up_to[i]) : left;
        add_outcome(o, &o->counts, o->newest, deposit(i, o->newest.holders), count);
        left -= count;
    }
}

void add_branch(outcomes *o, walk *w)
{
    const pool_mark scope = pool_open_scope(o->ctx);
    const int64_t shots = w->share.shots;
    find_spelling(o, w);
    if (!o->newest.holders) {
        if (w->pursuit == EVERY_BRANCH) add_outcome(o, &o->probabilities, o->newest, 0, w->share.weight);
        add_outcome(o, &o->counts, o->newest, 0, shots);
    } else {
        if (w->pursuit == EVERY_BRANCH) (w->share.merges ? add_all_states : add_likeliest)(o, w);
        if (shots) (shots / SHOTS_FOR_A_BINOMIAL < states_of(o->newest) ? draw_each_shot : draw_each_count)(o, w);
    }
    pool_close_scope(o->ctx, scope);
}

/* A circuit's outcomes, summed over its branches. */
#include "qubits/branches.h"
#include "qubits/tally.h"

#include <ritz/readout.h>

#include <math.h>

enum {
    DEFAULT_TOP = 16,
    MOST_SHOTS = 1000000000,
    SHOTS_AT_ONCE = 1 << 22,
    TIES = 64,               /* outcomes beyond the last one wanted, which may equal it to rounding */
    MERGED_BITS = 26,        /* branches that merge may list 2^26 words of outcomes */
    PROBES = 12,             /* random branches that must all be too deep, for a refusal without a count */
    MOST_DENSITY_QUBITS = 14 /* in a density matrix that only stands in for branches */
};

typedef struct sum {
    ritz_context *ctx;
    const ritz_circuit *circuit;
    const double *parameters;
    ritz_distribution_options options;
    ritz_distribution *result;
    tally probabilities, counts;
    uint64_t *keys; /* an outcome, the branch's settled bits, and the bits that each qubit of the state holds */
    bool saw_hidden, too_many_outcomes;
} sum;

/* The end of a branch */

static uint64_t *key_number(const sum *s, int k)
{
    return s->keys + (int64_t)k * words_for(s->result->width);
}

/* Returns the qubits of the state that hold bits. */
static uint64_t find_holders(const sum *s, const walk *w)
{
    const ritz_circuit *c = s->circuit;
    if (s->result->of_qubits)
        FOR_BITS(j, c->used & ~w->here.stale) w->here.bits[c->labels[j]] = HELD + j;
    memset(s->keys, 0, (key_number(s, 2 + state_qubits(c)) - s->keys) * sizeof *s->keys);
    uint64_t holders = 0;
    for (int b = 0; b < s->result->width; b++) {
        const int value = w->here.bits[b];
        const uint64_t holder = value < HELD ? 0 : in_state(w, bit(value - HELD));
        if (value) key_number(s, holder ? 2 + lowest_bit(holder) : 1)[b / 64] |= bit(b % 64);
        holders |= holder;
    }
    return holders;
}

static void add_outcome(const sum *s, tally *t, uint64_t ones, double weight)
{
    for (int word = 0; word < words_for(t->width); word++) {
        s->keys[word] = key_number(s, 1)[word];
        FOR_BITS(j, ones) s->keys[word] |= key_number(s, 2 + j)[word];
    }
    add_to_tally(t, s->keys, weight);
}

/* Rounding error enters a state vector's probabilities squared, but adds up over the gates. */
static void add_probability(sum *s, const walk *w, uint64_t ones, double p)
{
    if (p > (w->here.state->density ? w->negligible : w->negligible * sqrt(w->negligible)))
        add_outcome(s, &s->probabilities, ones, w->share.weight * p);
}

static void add_likeliest(sum *s, const walk *w, uint64_t holders)
{
    const int64_t all = bit(count_bits(holders));
    const int64_t count = min64(all, min64(all, s->options.top) + (w->share.forks ? 0 : TIES));
    uint64_t *outcomes = pool_take(s->ctx, HOST_MEMORY, count, sizeof *outcomes);
    double *p = pool_take(s->ctx, HOST_MEMORY, count, sizeof *p);
    if (p && adopt(s->ctx, ritz_qubits_likeliest(w->here.state, holders, count, outcomes, p)))
        for (int64_t i = 0; i < count; i++) add_probability(s, w, outcomes[i], p[i]);
}

static void add_all_outcomes(sum *s, const walk *w, uint64_t holders)
{
    const int64_t count = bit(count_bits(holders)), most = (int64_t)bit(MERGED_BITS) / words_for(s->result->width);
    s->too_many_outcomes = count > most || s->probabilities.weights.count > most;
    double *p = s->too_many_outcomes ? NULL : pool_take(s->ctx, HOST_MEMORY, count, sizeof *p);
    if (!p || !adopt(s->ctx, ritz_qubits_probabilities(w->here.state, holders, p))) return;
    uint64_t ones = 0;
    for (int64_t i = 0; i < count; i++, ones = (ones - holders) & holders) add_probability(s, w, ones, p[i]);
}

static void add_shots(sum *s, walk *w, uint64_t holders)
{
    uint64_t *outcomes = pool_take(s->ctx, HOST_MEMORY, min64(w->share.shots, SHOTS_AT_ONCE), sizeof *outcomes);
    for (int64_t left = w->share.shots; left > 0 && !failed(s->ctx); left -= SHOTS_AT_ONCE) {
        const int64_t count = min64(left, SHOTS_AT_ONCE);
        if (!adopt(s->ctx, ritz_qubits_sample(w->here.state, holders, count, draw_bits(w), outcomes))) return;
        for (int64_t i = 0; i < count; i++) add_outcome(s, &s->counts, outcomes[i], 1);
    }
}

static void add_branch(sum *s, walk *w)
{
    const pool_mark scope = pool_open_scope(s->ctx);
    const uint64_t holders = find_holders(s, w);
    const bool exact = w->pursuit == EVERY_BRANCH;
    if (!holders) {
        if (exact) add_outcome(s, &s->probabilities, 0, w->share.weight);
        if (w->share.shots) add_outcome(s, &s->counts, 0, w->share.shots);
    } else {
        if (exact) (w->share.merges ? add_all_outcomes : add_likeliest)(s, w, holders);
        if (w->share.shots) add_shots(s, w, holders);
    }
    pool_close_scope(s->ctx, scope);
}

/* All branches */

/* False if a limit stops it. */
static bool add_branches(sum *s, walk *w, pursuit which)
{
    empty_tally(&s->probabilities);
    empty_tally(&s->counts);
    s->result->branches = 0;
    s->too_many_outcomes = false;
    w->draws = 0;
    start_walk(w, which, s->options.shots);
    do {
        const bool finished = finish_branch(w);
        s->saw_hidden |= w->share.hidden > 0;
        if (!finished || (++s->result->branches > s->options.max_branches && which == EVERY_BRANCH)) return false;
        add_branch(s, w);
    } while (!s->too_many_outcomes && next_branch(w));
    return !s->too_many_outcomes;
}

/* With b branches, a fair coin leads to one of them in more than d forks with a chance of at most b / 2^(d + 1). So a
 * few tries tell a tree that is too large from one that is only deep in places. */
static bool has_shallow_branch(walk *w)
{
    for (int i = 0; i < PROBES; i++) {
        start_walk(w, ONE_BRANCH, 0);
        if (finish_branch(w)) return true;
    }
    return false;
}

static bool add_every_branch(sum *s, walk *w)
{
    w->most_forks = (int64_t)ceil(log2((double)s->options.max_branches));
    if (add_branches(s, w, EVERY_BRANCH)) return true;
    if (w->share.forks <= w->most_forks || !has_shallow_branch(w)) return false;
    w->most_forks = INT64_MAX;
    return add_branches(s, w, EVERY_BRANCH);
}

static int64_t default_branches(int state_bits)
{
    return bit(min64(18, max64(6, 32 - state_bits)));
}

static bool attempt(sum *s, pursuit which, bool density, int64_t most_hidden)
{
    const ritz_qubits_options options = {.single_precision = s->options.single_precision, .density = density};
    const pool_mark scope = pool_open_scope(s->ctx);
    walk w = {s->ctx, s->circuit, s->parameters, .seed = s->options.seed};
    w.most_forks = INT64_MAX;
    w.most_hidden = most_hidden;
    open_walk(&w, &options);
    const bool done = which == EVERY_BRANCH ? add_every_branch(s, &w) : add_branches(s, &w, which);
    close_walk(&w);
    pool_close_scope(s->ctx, scope);
    s->result->density = density;
    return done && !failed(s->ctx);
}

/* A density matrix of n qubits costs as much as n forks. */
static bool add_exactly(sum *s)
{
    const int qubits = state_qubits(s->circuit);
    const bool noisy = s->circuit->info.channels, by_default = !s->options.max_branches;
    const bool density_fits = qubits <= MOST_DENSITY_QUBITS && pool_room(s->ctx) / 32 > bit(2 * qubits);
    if (by_default) s->options.max_branches = default_branches(qubits);
    if (!noisy && attempt(s, EVERY_BRANCH, false, density_fits ? qubits : INT64_MAX)) return true;
    if (!noisy && !(density_fits && s->saw_hidden)) return false;
    if (by_default) s->options.max_branches = default_branches(2 * qubits);
    return attempt(s, EVERY_BRANCH, true, INT64_MAX);
}

static void refuse_exact_sum(const sum *s)
{
    const char *advice = "too many to sum exactly; draw shots instead";
    if (s->too_many_outcomes)
        fail(s->ctx, RITZ_INVALID_ARGUMENT, "the branches of the circuit's measurements have outcomes that are %s",
             advice);
    else
        fail(s->ctx, RITZ_INVALID_ARGUMENT, "the circuit's measurements and resets make over %" PRId64 " branches, %s",
             s->options.max_branches, advice);
}

/* The result */

/* To 44 bits, so that a half which has been through some gates still prints as a half. */
static double rounded(double p)
{
    int exponent;
    const double fraction = frexp(p, &exponent);
    return ldexp(rint(ldexp(fraction, 44)), exponent - 44);
}

static void write_lists(sum *s)
{
    ritz_distribution *r = s->result;
    tally *p = &s->probabilities;
    r->likeliest = r->exact ? min64(s->options.top, p->weights.count) : 0;
    level_ties(p, r->likeliest, s->options.single_precision ? 2e-6 : 1e-12);
    list_heaviest(p, r->likeliest, &r->outcomes, &r->probabilities);
    for (int64_t i = 0; r->outcomes && i < r->likeliest; i++) r->probabilities[i] = rounded(r->probabilities[i]);

    double *counts;
    r->drawn = s->counts.weights.count;
    list_heaviest(&s->counts, r->drawn, &r->drawn_outcomes, &counts);
    r->counts = pool_keep(s->ctx, pool_take(s->ctx, HOST_MEMORY, r->drawn, sizeof *r->counts));
    for (int64_t i = 0; r->counts && i < r->drawn; i++) r->counts[i] = (int64_t)counts[i];
    pool_give(s->ctx, counts);
}

static void find_distribution(sum *s)
{
    const ritz_circuit *c = s->circuit;
    ritz_distribution *r = s->result;
    r->of_qubits = c->info.measurements == 0;
    r->width = r->of_qubits ? c->declared : c->info.bits;
    s->probabilities = s->counts = (tally){.ctx = s->ctx, .width = r->width};
    s->keys = pool_take(s->ctx, HOST_MEMORY, 2 + state_qubits(c), words_for(r->width) * sizeof *s->keys);
    s->parameters = extend_parameters(s->ctx, c, s->parameters, 1);
    if (!s->options.top) s->options.top = DEFAULT_TOP;

    r->exact = s->options.top > 0 && add_exactly(s);
    if (!r->exact && s->options.shots) attempt(s, BRANCHES_WITH_SHOTS, c->info.channels, INT64_MAX);
    if (!r->exact && !s->options.shots) refuse_exact_sum(s);
    write_lists(s);
    empty_tally(&s->probabilities);
    empty_tally(&s->counts);
}

static bool check_options(ritz_context *ctx, const ritz_distribution_options *o)
{
    return REQUIRE(ctx, o->shots >= 0 && o->shots <= MOST_SHOTS, "shots is %" PRId64 ", but must be from 0 to %d",
                   o->shots, MOST_SHOTS) &&
           REQUIRE(ctx, o->top >= 0 || o->shots, "top is negative and there are no shots, so nothing is asked for") &&
           REQUIRE(ctx, o->max_branches >= 0, "max_branches is %" PRId64 ", but must be positive", o->max_branches);
}

ritz_status ritz_circuit_distribution(ritz_context *ctx, const ritz_circuit *circuit, const double *parameters,
                                      const ritz_distribution_options *options, ritz_distribution *result)
{
    if (result) *result = (ritz_distribution){0};
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    begin_call(ctx, "circuit_distribution");
    sum s = {ctx, circuit, parameters, options ? *options : (ritz_distribution_options){0}, .result = result};
    if (REQUIRE(ctx, result, "the place for the result is NULL") && check_complete(ctx, circuit) &&
        check_parameters(ctx, circuit, parameters, 1) && check_options(ctx, &s.options))
        find_distribution(&s);
    if (failed(ctx)) ritz_distribution_free(ctx, result);
    return end_call(ctx);
}

void ritz_distribution_free(ritz_context *ctx, ritz_distribution *result)
{
    if (!ctx || !result) return;
    pool_give(ctx, result->outcomes);
    pool_give(ctx, result->probabilities);
    pool_give(ctx, result->drawn_outcomes);
    pool_give(ctx, result->counts);
    *result = (ritz_distribution){0};
}

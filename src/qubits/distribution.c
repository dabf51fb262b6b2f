/* A circuit's outcomes: which branches to sum, on what kind of state, and when to give up. */
#include "qubits/outcomes.h"

#include <math.h>

enum {
    DEFAULT_TOP = 16,
    MOST_SHOTS = 1000000000,
    PROBES = 12,              /* random branches, whose depths may refuse a tree without a count */
    MOST_EXCESS = 48,         /* of their forks, in all */
    MOST_DENSITY_QUBITS = 14, /* in a density matrix that only stands in for branches */
    MOST_TRIAL_QUBITS = 10    /* in one that is cheap enough to try with ever more spares */
};

typedef struct sum {
    ritz_context *ctx;
    const ritz_circuit *circuit;
    const double *parameters;
    ritz_distribution_options options;
    ritz_distribution *result;
    outcomes found;
    int64_t most_branches;
    bool saw_hidden, saw_fleeting;
} sum;

/* The state of an attempt, and its limits. Zero means none, or the default. */
typedef struct setting {
    bool density, bars_fleeting;
    int spares;
    int64_t most_hidden, most_branches;
} setting;

/* A way through the branches. False if a limit stops it. */
typedef bool method(sum *s, walk *w);

static void tell_monitor(const sum *s, double rest)
{
    const ritz_progress progress = {.iteration = s->result->branches, .count = 1, .residuals = &rest};
    if (s->options.monitor && !failed(s->ctx) && s->options.monitor(s->options.monitor_user, &progress) != 0)
        fail(s->ctx, RITZ_CANCELLED, "the monitor cancelled the sum");
}

static bool add_branches(sum *s, walk *w, pursuit which, int64_t shots, int64_t most)
{
    double rest = 1;
    s->result->branches = 0;
    start_walk(w, which, shots);
    do {
        const bool finished = finish_branch(w);
        s->saw_hidden |= w->share.hidden > 0;
        s->saw_fleeting |= w->share.fleeting > 0;
        if (!finished || ++s->result->branches > most) return false;
        if (w->share.weight >= w->cutoff) add_branch(&s->found, w);
        rest -= which == EVERY_BRANCH ? w->share.weight : (double)w->share.shots / (double)shots;
        tell_monitor(s, fmax(rest, 0));
    } while (!s->found.overflowed && next_branch(w));
    complete_outcomes(&s->found);
    return !s->found.overflowed;
}

static bool add_shots_alone(sum *s, walk *w)
{
    return add_branches(s, w, BRANCHES_WITH_SHOTS, s->options.shots, INT64_MAX);
}

/* With b branches, a fair coin leads to one of them in d + k forks or more with a chance of at most b / 2^(d + k). So a
 * few tries tell a tree that is too large from one that is only deep in places: for b <= 2^d, all of them pass d with a
 * chance of 2^-PROBES, and their k add up to MOST_EXCESS with one below 10^-6. */
static bool may_be_small(walk *w)
{
    const int64_t depth = w->most_forks;
    int64_t shallow = 0, excess = 0;
    for (int i = 0; i < PROBES && excess < MOST_EXCESS; i++) {
        w->most_forks = depth + MOST_EXCESS - excess;
        start_walk(w, ONE_BRANCH, 0);
        shallow += finish_branch(w) && w->share.forks <= depth;
        excess += max64(0, w->share.forks - depth);
    }
    return shallow && excess < MOST_EXCESS;
}

static bool add_every_branch(sum *s, walk *w)
{
    w->most_forks = (int64_t)ceil(log2((double)s->most_branches));
    if (add_branches(s, w, EVERY_BRANCH, s->options.shots, s->most_branches)) return true;
    if (w->share.forks <= w->most_forks || !may_be_small(w)) return false;
    w->most_forks = INT64_MAX;
    empty_outcomes(&s->found);
    return add_branches(s, w, EVERY_BRANCH, s->options.shots, s->most_branches);
}

/* Where no branches merge, one that weighs less than the last outcome wanted cannot hold any of those. So iterative
 * phase estimation needs few of its 2^n. The cutoff falls until that is proved, or a flat tree uses up the budget. */
static bool add_heavy_branches(sum *s, walk *w)
{
    int64_t budget = s->options.max_branches ? s->options.max_branches : max64(64, s->most_branches / 16);
    for (w->cutoff = 0.125;; budget -= s->result->branches) {
        empty_outcomes(&s->found);
        if (!add_branches(s, w, EVERY_BRANCH, 0, budget)) return false;
        const double last_wanted = weight_ranked(&s->found.probabilities, s->options.top);
        if (w->heaviest_dropped <= last_wanted) break;
        w->cutoff = fmax(last_wanted, w->heaviest_dropped / 4);
    }
    w->cutoff = 0;
    return !s->options.shots || add_shots_alone(s, w);
}

static uint64_t above(uint64_t qubits)
{
    uint64_t higher = bit(MOST_BITS) - 1;
    while (higher & qubits) higher &= higher - 1;
    return higher;
}

static bool attempt(sum *s, method *add, setting how)
{
    const ritz_qubits_options options = {.single_precision = s->options.single_precision, .density = how.density};
    const int state_bits = (state_qubits(s->circuit) + how.spares) << how.density;
    const pool_mark scope = pool_open_scope(s->ctx);
    walk w = {s->ctx,
              s->circuit,
              s->parameters,
              .random.seed = s->options.seed,
              .spares = deposit(bit(how.spares) - 1, above(s->circuit->used)),
              .most_forks = INT64_MAX,
              .most_hidden = how.most_hidden ? how.most_hidden : INT64_MAX,
              .most_fleeting = how.bars_fleeting ? 0 : INT64_MAX};
    s->most_branches = s->options.max_branches;
    if (!s->most_branches) s->most_branches = bit(min64(18, max64(6, 32 - state_bits)));
    if (how.most_branches) s->most_branches = min64(s->most_branches, how.most_branches);
    s->result->density = how.density;
    empty_outcomes(&s->found);
    open_walk(&w, &options);
    const bool done = add(s, &w);
    close_walk(&w);
    pool_close_scope(s->ctx, scope);
    return done && !failed(s->ctx);
}

static bool density_fits(const sum *s, int qubits, int most)
{
    return qubits <= most && pool_room(s->ctx) / 32 > bit(2 * qubits);
}

/* A density matrix of n qubits costs as much as n forks, and a spare as much as two more. */
static int forks_worth(const sum *s, int spares)
{
    return state_qubits(s->circuit) + 2 * spares;
}

static bool has_many_fleeting_forks(sum *s, walk *w)
{
    w->most_fleeting = forks_worth(s, 1);
    start_walk(w, ONE_BRANCH, 0);
    return !finish_branch(w);
}

/* Rounds of feedback reuse their bits. A density matrix with a spare qubit for each bit that is waiting for its
 * condition runs any number of them without a fork. For shots alone, it must cost less than a branch for each. */
static bool add_without_fleeting_forks(sum *s)
{
    const ritz_circuit_info info = s->circuit->info;
    const int qubits = state_qubits(s->circuit);
    if (qubits > MOST_TRIAL_QUBITS || info.measurements + info.resets <= forks_worth(s, 1)) return false;
    s->saw_fleeting = attempt(s, has_many_fleeting_forks, (setting){.density = info.channels});
    for (int spares = 0; s->saw_fleeting && density_fits(s, qubits + spares, MOST_TRIAL_QUBITS); spares++) {
        const int64_t most = s->options.top > 0 ? INT64_MAX : s->options.shots >> forks_worth(s, spares);
        const setting how = {.density = true, .bars_fleeting = true, .spares = spares, .most_branches = most};
        s->saw_fleeting = false;
        if (most && attempt(s, add_every_branch, how)) return true;
    }
    return false;
}

static bool add_exactly(sum *s)
{
    const bool noisy = s->circuit->info.channels;
    const bool fits = density_fits(s, state_qubits(s->circuit), MOST_DENSITY_QUBITS);
    if (!noisy && attempt(s, add_every_branch, (setting){.most_hidden = fits ? forks_worth(s, 0) : 0})) return true;
    const setting how = {.density = noisy || (fits && s->saw_hidden)};
    if (how.density && attempt(s, add_every_branch, how)) return true;
    return !s->found.overflowed && attempt(s, add_heavy_branches, how);
}

static void refuse_exact_sum(const sum *s)
{
    const char *advice = "too many to sum exactly; draw shots instead";
    if (s->found.overflowed)
        fail(s->ctx, RITZ_INVALID_ARGUMENT, "the branches of the circuit's measurements have outcomes that are %s",
             advice);
    else
        fail(s->ctx, RITZ_INVALID_ARGUMENT, "the circuit's measurements and resets make over %" PRId64 " branches, %s",
             s->most_branches, advice);
}

/* The result */

/* To 14 digits, so that a half which has been through some gates still prints as a half. */
static double rounded(double p)
{
    const double scale = pow(10, 14 - ceil(log10(p)));
    return rint(p * scale) / scale;
}

static void write_lists(sum *s)
{
    ritz_distribution *r = s->result;
    tally *p = &s->found.probabilities;
    r->of_qubits = s->found.of_qubits;
    r->width = p->width;
    r->likeliest = r->exact ? min64(s->options.top, p->weights.count) : 0;
    level_ties(p, r->likeliest, s->options.single_precision ? 2e-6 : 1e-12);
    list_heaviest(p, r->likeliest, &r->outcomes, &r->probabilities);
    for (int64_t i = 0; r->outcomes && i < r->likeliest; i++) r->probabilities[i] = rounded(r->probabilities[i]);

    double *counts;
    r->drawn = s->found.counts.weights.count;
    list_heaviest(&s->found.counts, r->drawn, &r->drawn_outcomes, &counts);
    r->counts = pool_keep(s->ctx, pool_take(s->ctx, HOST_MEMORY, r->drawn, sizeof *r->counts));
    for (int64_t i = 0; r->counts && i < r->drawn; i++) r->counts[i] = (int64_t)counts[i];
    pool_give(s->ctx, counts);
}

static void find_distribution(sum *s)
{
    ritz_distribution *r = s->result;
    if (!s->options.top) s->options.top = DEFAULT_TOP;
    s->parameters = extend_parameters(s->ctx, s->circuit, s->parameters, 1);
    s->found = new_outcomes(s->ctx, s->circuit, max64(1, s->options.top));

    const bool summed = add_without_fleeting_forks(s) || (s->options.top > 0 && add_exactly(s));
    r->exact = summed && s->options.top > 0;
    if (!summed && s->options.shots) attempt(s, add_shots_alone, (setting){.density = s->circuit->info.channels});
    if (!summed && !s->options.shots) refuse_exact_sum(s);
    write_lists(s);
    empty_outcomes(&s->found);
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

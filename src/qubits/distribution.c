/* A circuit's outcomes: which branches to sum, on what kind of state, and when to give up. */
#include "qubits/outcomes.h"

#include <math.h>

enum {
    DEFAULT_TOP = 16,
    MOST_SHOTS = 1000000000,
    PROBES = 12,             /* random branches that must all be too deep, for a refusal without a count */
    MOST_DENSITY_QUBITS = 14 /* in a density matrix that only stands in for branches */
};

typedef struct sum {
    ritz_context *ctx;
    const ritz_circuit *circuit;
    const double *parameters;
    ritz_distribution_options options;
    ritz_distribution *result;
    outcomes found;
    int64_t most_branches;
    bool saw_hidden;
} sum;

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
    w->most_forks = (int64_t)ceil(log2((double)s->most_branches));
    if (add_branches(s, w, EVERY_BRANCH, s->options.shots, s->most_branches)) return true;
    if (w->share.forks <= w->most_forks || !has_shallow_branch(w)) return false;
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

static bool attempt(sum *s, method *add, bool density, int64_t most_hidden)
{
    const ritz_qubits_options options = {.single_precision = s->options.single_precision, .density = density};
    const int state_bits = state_qubits(s->circuit) << density;
    const pool_mark scope = pool_open_scope(s->ctx);
    walk w = {s->ctx,
              s->circuit,
              s->parameters,
              .random.seed = s->options.seed,
              .most_forks = INT64_MAX,
              .most_hidden = most_hidden};
    s->most_branches = s->options.max_branches;
    if (!s->most_branches) s->most_branches = bit(min64(18, max64(6, 32 - state_bits)));
    s->result->density = density;
    empty_outcomes(&s->found);
    open_walk(&w, &options);
    const bool done = add(s, &w);
    close_walk(&w);
    pool_close_scope(s->ctx, scope);
    return done && !failed(s->ctx);
}

/* A density matrix of n qubits costs as much as n forks. */
static bool add_exactly(sum *s)
{
    const int qubits = state_qubits(s->circuit);
    const bool noisy = s->circuit->info.channels;
    const bool density_fits = qubits <= MOST_DENSITY_QUBITS && pool_room(s->ctx) / 32 > bit(2 * qubits);
    if (!noisy && attempt(s, add_every_branch, false, density_fits ? qubits : INT64_MAX)) return true;
    const bool density = noisy || (density_fits && s->saw_hidden);
    if (density && attempt(s, add_every_branch, true, INT64_MAX)) return true;
    return !s->found.overflowed && attempt(s, add_heavy_branches, density, INT64_MAX);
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
    s->found = new_outcomes(s->ctx, s->circuit, s->options.top);

    r->exact = s->options.top > 0 && add_exactly(s);
    if (!r->exact && s->options.shots) attempt(s, add_shots_alone, s->circuit->info.channels, INT64_MAX);
    if (!r->exact && !s->options.shots) refuse_exact_sum(s);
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

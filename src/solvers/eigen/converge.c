#include "solvers/eigen/converge.h"

#include <float.h>
#include <math.h>

/* A search ends when a missed eigenvector would have to have this little of its expected share in the random start.
 * That is also about the chance of missing it. */
static const double unlucky_share = 1e-9;

enum { PATIENCE = 100 }; /* restarts without a gain, beyond those that it took to make the last one */

typedef struct sequence {
    krylov *kr;
    int64_t wanted;
    double tolerance;
    double excess; /* log of the factor by which the test is missed */

    /* Where a missed eigenvalue could lie, and there the log of the polynomial that restarts have applied. */
    int64_t suspect_count;
    double complex *suspects;
    double *log_filters;

    int64_t tested_at, next_test;
    int64_t restarts, last_gain;
    double least_excess, best_scores;
} sequence;

int64_t count_wanted(const krylov *kr, int64_t locked, int64_t ranked)
{
    const double complex *values = kr->values;
    int64_t i = locked;
    for (; i < locked + ranked; i++) {
        if (follows_its_conjugate(kr->rank, values[i])) continue;
        /* A locked value keeps its place against one that is better only within the tolerance. */
        const double own = pair_score(kr->rank, values[i]), tie = tolerance_for(kr, values[i]);
        int64_t ahead = 0;
        for (int64_t j = 0; j < i; j++) ahead += score(kr->rank, values[j]) >= own - tie;
        if (ahead >= kr->k) break;
    }
    return i - locked;
}

/* For Hermitian A the polynomial grows away from the Ritz values, so its size at the locked values bounds it on all
 * that is better. For other operators nothing does, and a search for anything must converge a pair. */
static void list_suspects(sequence *s, suspicion suspect)
{
    const krylov *kr = s->kr;
    s->suspects = take_small(kr->ctx, RITZ_C128, kr->locked, 2).data;
    s->log_filters = take_small(kr->ctx, RITZ_F64, kr->locked, 2).data;
    if (failed(kr->ctx) || (suspect == ANYTHING && !kr->A->hermitian)) return;
    const double kth = kth_score(kr->rank, kr->values, kr->locked, kr->k);
    for (int64_t i = 0; i < kr->locked && isfinite(kth); i++) {
        const double complex value = kr->values[i];
        if (suspect == ONLY_COPIES && score(kr->rank, value) <= kth + tolerance_for(kr, value)) continue;
        s->suspects[s->suspect_count++] = value;
        if (kr->A->hermitian && score(kr->rank, -value) == score(kr->rank, value))
            s->suspects[s->suspect_count++] = -value;
    }
}

static double log_distances(const double complex *roots, int64_t count, double complex point)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++) sum += log(cabs(point - roots[i]));
    return sum;
}

/* The next vector is v = p(A) v_0, where p has the Ritz values, present and discarded, as its roots and the product of
 * the betas as its divisor. For a unit left eigenvector y with eigenvalue mu, |p(mu) y'v_0| = |y'v| <= 1. So a large
 * p(mu) shows that the start held next to nothing of y, which for a random start means that there is no y. */
static double search_excess(const sequence *s)
{
    const krylov *kr = s->kr;
    double least = s->suspect_count ? INFINITY : -INFINITY;
    for (int64_t i = 0; i < s->suspect_count; i++)
        least =
            fmin(least, s->log_filters[i] + log_distances(kr->values + kr->locked, active_count(kr), s->suspects[i]));
    return log(sqrt((double)kr->V.rows) / unlucky_share) - (least - kr->log_betas);
}

/* One tolerance serves all, the least, so that no locked vector's error shows in the residual of a later one. The
 * margin covers the sums of up to k residuals that eigenvectors are made of. */
static double locking_tolerance(const krylov *kr, int64_t count)
{
    double least = INFINITY;
    for (int64_t i = 0; i < kr->locked + count; i++) least = fmin(least, tolerance_for(kr, kr->values[i]));
    const double margin = kr->A->hermitian || kr->k == 1 ? 0.8 : 0.25;
    return fmax(least * margin / sqrt((double)kr->k), fmax(2 * DBL_EPSILON * kr->norm, DBL_MIN));
}

static int64_t ranked_for_test(const krylov *kr)
{
    return kr->needed + (kr->A->hermitian && kr->rank.which == RITZ_LARGEST_MAGNITUDE);
}

static void test(sequence *s, int64_t count)
{
    krylov *kr = s->kr;
    phase(kr->ctx, "small dense");
    kr->rival = -INFINITY;
    kr->method->analyse(kr, count);
    if (failed(kr->ctx)) return;

    s->wanted = count_wanted(kr, kr->locked, kr->ranked);
    if (kr->beta != 0 && s->wanted > kr->capacity - kr->locked - 3 && kr->capacity < kr->V.rows) {
        s->wanted = max64(1, kr->capacity - kr->locked - 3); /* the next sequence finds the rest */
        s->wanted += s->wanted < kr->ranked && follows_its_conjugate(kr->rank, kr->values[kr->locked + s->wanted]);
    }
    const int64_t watched = max64(s->wanted, 1);
    double worst = DBL_MIN;
    for (int64_t i = 0; i < watched; i++) worst = fmax(worst, kr->estimates[kr->locked + i]);
    s->tolerance = locking_tolerance(kr, watched);
    s->excess = log(worst) - log(s->tolerance);
    if (kr->rival > kth_score(kr->rank, kr->values, kr->locked + watched, min64(kr->k, kr->locked + watched)))
        s->excess = fmax(s->excess, 1);
    if (!s->wanted && kr->beta != 0) s->excess = fmin(s->excess, search_excess(s));
}

/* Testing every g steps of a run of n costs n / g tests and overshoots by g / 2 steps; this g minimises the two. Once
 * the trend of the last two tests points to an earlier step, that is tested. Convergence speeds up, so a little early.
 */
static void schedule_test(sequence *s, double excess_before)
{
    const krylov *kr = s->kr;
    const int64_t now = kr->outcome.iterations;
    const double unknown_callback = kr->A->calls_back ? 20e-6 : 0;
    const double test_in_steps =
        kr->method->analysis_seconds(kr, kr->needed) / (seconds_per_step(kr) + unknown_callback);
    double gap = sqrt(2 * test_in_steps * (double)max64(now, 8));
    if (s->excess < excess_before && isfinite(excess_before))
        gap = fmin(gap, 0.9 * s->excess * (double)(now - s->tested_at) / (excess_before - s->excess));
    s->tested_at = now;
    s->next_test = now + (int64_t)fmax(1, fmin(gap, 1e6));
}

/* Hermitian Ritz values improve steadily even while their residuals rise. */
static bool has_stagnated(sequence *s)
{
    const krylov *kr = s->kr;
    double scores = 0;
    for (int64_t i = 0; i < max64(s->wanted, 1); i++) scores += score(kr->rank, kr->values[kr->locked + i]);
    if (s->excess < s->least_excess - 0.01) {
        s->least_excess = s->excess;
        s->last_gain = s->restarts;
    }
    if (kr->A->hermitian && scores > s->best_scores + RESIDUAL_FLOOR * epsilon_of(kr) * kr->norm) {
        s->best_scores = scores;
        s->last_gain = s->restarts;
    }
    return s->restarts > 2 * s->last_gain + PATIENCE;
}

/* The wanted vectors and a share of the rest. The share varies, which keeps the discarded values from falling on the
 * same points restart after restart. */
static int64_t vectors_to_keep(const sequence *s)
{
    static const double shares[] = {0.3, 0.5, 0.2, 0.4};
    const krylov *kr = s->kr;
    const int64_t room = kr->capacity - kr->locked, least = max64(s->wanted, 1) + 1;
    const int64_t keep = least + (int64_t)(shares[s->restarts % 4] * (double)(room - least));
    return min64(active_count(kr), max64(1, min64(keep, room - 1 - kr->rank.pairs)));
}

static bool restart(sequence *s)
{
    krylov *kr = s->kr;
    int64_t keep = vectors_to_keep(s);
    if (keep > kr->ranked) kr->method->analyse(kr, keep);
    if (failed(kr->ctx)) return true;
    keep += keep < active_count(kr) && follows_its_conjugate(kr->rank, kr->values[kr->locked + keep]);
    for (int64_t i = 0; i < s->suspect_count; i++)
        s->log_filters[i] += log_distances(kr->values + kr->locked + keep, active_count(kr) - keep, s->suspects[i]);

    const bool sound = kr->method->compress(kr, keep, true);
    kr->size = kr->locked + keep;
    kr->outcome.restarts++;
    s->restarts++;
    return sound;
}

static bool monitor_cancels(const sequence *s)
{
    const krylov *kr = s->kr;
    const ritz_progress progress = {kr->outcome.iterations, max64(s->wanted, 1), kr->estimates + kr->locked};
    return kr->o.monitor && kr->o.monitor(kr->o.monitor_user, &progress) != 0;
}

/* True if the sequence is over, and how. */
static bool has_ended(sequence *s, bool at_restart, ritz_status *ending)
{
    const krylov *kr = s->kr;
    const bool cancelled = monitor_cancels(s);
    if (s->excess <= 0 || kr->beta == 0)
        *ending = RITZ_OK;
    else if (kr->outcome.iterations >= kr->o.max_iterations)
        *ending = RITZ_ITERATION_LIMIT;
    else if (at_restart && has_stagnated(s))
        *ending = RITZ_STAGNATED;
    else if (!cancelled)
        return false;
    if (cancelled) *ending = RITZ_CANCELLED;
    return true;
}

static sequence_result lock(const sequence *s, ritz_status ending)
{
    krylov *kr = s->kr;
    const bool sound = !s->wanted || kr->method->compress(kr, s->wanted, false);
    if (!sound && ending == RITZ_OK) return (sequence_result){.lost_orthogonality = true};
    const sequence_result result = {.ending = ending,
                                    .added = s->wanted,
                                    .best_score = pair_score(kr->rank, kr->values[kr->locked]),
                                    .saw_everything = kr->size == kr->V.rows};
    for (int64_t i = 0; i < s->wanted; i++) kr->locked_error = fmax(kr->locked_error, kr->estimates[kr->locked + i]);
    kr->locked_error = fmax(kr->locked_error, RESIDUAL_FLOOR * epsilon_of(kr) * kr->norm);
    kr->locked += s->wanted;
    return result;
}

sequence_result converge(krylov *kr, suspicion suspect)
{
    ritz_context *ctx = kr->ctx;
    const pool_mark whole = pool_open_scope(ctx);
    sequence s = {.kr = kr, .excess = INFINITY, .least_excess = INFINITY, .best_scores = -INFINITY};
    s.next_test = kr->outcome.iterations + max64(1, kr->k - kr->locked);
    list_suspects(&s, suspect);
    resume_steps(kr);

    sequence_result result = {0};
    for (bool over = false; !over && !failed(ctx);) {
        const bool can_go_on = advance(kr);
        if (failed(ctx) || (can_go_on && kr->outcome.iterations < s.next_test)) continue;

        const pool_mark scope = pool_open_scope(ctx);
        const double excess_before = s.excess;
        test(&s, can_go_on ? ranked_for_test(kr) : max64(ranked_for_test(kr), vectors_to_keep(&s)));
        ritz_status ending = RITZ_OK;
        over = failed(ctx) || has_ended(&s, !can_go_on, &ending);
        schedule_test(&s, excess_before);
        if (over || !can_go_on) pause_steps(kr);
        if (over && !failed(ctx)) {
            result = lock(&s, ending);
        } else if (!can_go_on && !failed(ctx)) {
            over = result.lost_orthogonality = !restart(&s);
            resume_steps(kr);
        }
        pool_close_scope(ctx, scope);
    }
    pool_close_scope(ctx, whole);
    return result;
}

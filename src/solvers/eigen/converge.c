#include "solvers/eigen/converge.h"

#include "solvers/eigen/hidden.h"

#include <float.h>
#include <math.h>

enum {
    PATIENCE = 100,   /* restarts without a gain, beyond those that it took to make the last one */
    WIDEST_RANGE = 32 /* of the transformed values that one sequence locks, since the largest sets its rounding */
};

typedef struct sequence {
    krylov *kr;
    suspicion suspect;
    int64_t wanted;
    bool leaves_some; /* more are wanted than it can take */
    double excess;    /* log of the factor by which the test is missed */
    discards discarded;
    int64_t tested_at, next_test;
    progress_marks marks;
} sequence;

int64_t count_wanted(const krylov *kr, int64_t locked, int64_t ranked)
{
    const double complex *values = kr->values;
    int64_t i = locked;
    for (; i < locked + ranked; i++) {
        if (follows_its_conjugate(kr->rank, values[i])) continue;
        /* A locked value keeps its place against one that is better only within the tolerance. */
        const double own = pair_score(kr->rank, values[i]), tie = tie_for(kr, values[i]);
        int64_t ahead = 0;
        for (int64_t j = 0; j < i; j++) ahead += score(kr->rank, values[j]) >= own - tie;
        if (ahead >= kr->k) break;
    }
    return i - locked;
}

/* One tolerance serves all, the least, so that no locked vector's error shows in the residual of a later one. The
 * margin covers the sums of up to k residuals that eigenvectors are made of. */
double residual_excess(const krylov *kr, int64_t count)
{
    double worst = DBL_MIN, least = INFINITY;
    for (int64_t i = 0; i < kr->locked + count; i++) least = fmin(least, tolerance_for(kr, kr->values[i]));
    for (int64_t i = 0; i < count; i++) worst = fmax(worst, kr->estimates[kr->locked + i]);
    const double margin = kr->problem.kind == NO_TRANSFORM && (kr->problem.hermitian || kr->k == 1) ? 0.8 : 0.25;
    return log(worst) - log(fmax(least * margin / sqrt((double)kr->k), fmax(2 * DBL_EPSILON * kr->norm, DBL_MIN)));
}

/* As many of the wanted as leave room to restart, and as rounding allows. The next sequence finds the rest. */
static int64_t most_to_lock(const krylov *kr, int64_t wanted)
{
    const double complex *values = kr->values + kr->locked;
    int64_t count = wanted;
    if (kr->beta != 0 && kr->capacity < kr->V.rows) count = min64(count, max64(1, kr->capacity - kr->locked - 3));
    while (has_wide_range(&kr->problem) && count > 1 && WIDEST_RANGE * cabs(values[count - 1]) < cabs(values[0]))
        count--;
    return count + (count < wanted && follows_its_conjugate(kr->rank, values[count]));
}

/* Where the wanted values lie on one side of a real spectrum, those that have converged rule out any beyond them. */
static double hidden_excess(const sequence *s)
{
    const krylov *kr = s->kr;
    if (s->suspect == NOTHING || s->leaves_some || kr->beta == 0 || kr->o.fixed_budget) return -INFINITY;
    const double kth = kth_score(kr->rank, kr->values, kr->locked + s->wanted, kr->k);
    if (!isfinite(kth)) return -INFINITY;
    const bool anything = s->suspect == ANYTHING && !(s->wanted && kr->problem.hermitian && has_one_side(kr->rank));
    return fmax(s->wanted ? -INFINITY : excess_for_copies(kr, &s->discarded, kth),
                anything ? excess_beyond(kr, &s->discarded, kth) : -INFINITY);
}

/* A few unwanted pairs too, because those that have converged are not held against the search. */
static int64_t ranked_for_test(const krylov *kr)
{
    return kr->needed + (kr->problem.hermitian && has_one_side(kr->rank) ? 0 : 4);
}

static void test(sequence *s, int64_t count)
{
    krylov *kr = s->kr;
    phase(kr->ctx, "small dense");
    kr->method->analyse(kr, count);
    if (failed(kr->ctx)) return;
    const int64_t wanted = count_wanted(kr, kr->locked, kr->ranked);
    s->wanted = most_to_lock(kr, wanted);
    s->leaves_some = s->wanted < wanted;
    s->excess = s->wanted ? residual_excess(kr, s->wanted) : -INFINITY;
    if (s->excess <= 0) s->excess = fmax(s->excess, hidden_excess(s));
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

/* Real Ritz values improve steadily even while their residuals rise. */
static bool has_stagnated(const krylov *kr, progress_marks *m, int64_t watched, double excess)
{
    double scores = 0;
    for (int64_t i = 0; i < watched; i++) scores += score(kr->rank, kr->values[kr->locked + i]);
    if (excess < m->least_excess - 0.01) {
        m->least_excess = excess;
        m->last_gain = m->restarts;
    }
    if (kr->problem.hermitian && scores > m->best_scores + RESIDUAL_FLOOR * epsilon_of(kr) * kr->norm) {
        m->best_scores = scores;
        m->last_gain = m->restarts;
    }
    return m->restarts++ > 2 * m->last_gain + PATIENCE;
}

/* The wanted vectors and a share of the rest. The share varies, which keeps the discarded values from falling on the
 * same points restart after restart. */
static int64_t vectors_to_keep(const sequence *s)
{
    static const double shares[] = {0.3, 0.5, 0.2, 0.4};
    const krylov *kr = s->kr;
    const int64_t room = cycle_after_restart(kr) - kr->locked, least = max64(s->wanted, 1) + 1;
    const int64_t keep = least + (int64_t)(shares[s->marks.restarts % 4] * (double)(room - least));
    return min64(active_count(kr), max64(1, min64(keep, room - 1 - kr->rank.pairs)));
}

static void restart(sequence *s)
{
    krylov *kr = s->kr;
    int64_t keep = vectors_to_keep(s);
    if (keep > kr->ranked) kr->method->analyse(kr, keep);
    if (failed(kr->ctx)) return;
    keep += keep < active_count(kr) && follows_its_conjugate(kr->rank, kr->values[kr->locked + keep]);
    if (kr->locked || !kr->problem.hermitian || !has_one_side(kr->rank)) discard_values(kr, &s->discarded, keep);

    kr->lost_orthogonality = !kr->method->compress(kr, keep, true);
    kr->size = kr->locked + keep;
    kr->cycle = cycle_after_restart(kr);
    kr->outcome.restarts++;
    resume_steps(kr);
}

bool has_ended(const krylov *kr, progress_marks *marks, int64_t watched, double excess, bool at_restart,
               ritz_status *ending)
{
    const ritz_progress progress = {
        .iteration = kr->outcome.iterations, .count = watched, .residuals = kr->estimates + kr->locked};
    if (kr->o.monitor && kr->o.monitor(kr->o.monitor_user, &progress) != 0)
        *ending = RITZ_CANCELLED;
    else if (excess <= 0)
        *ending = RITZ_OK;
    else if (kr->outcome.iterations >= kr->o.max_iterations)
        *ending = RITZ_ITERATION_LIMIT;
    else if (at_restart && has_stagnated(kr, marks, watched, excess))
        *ending = RITZ_STAGNATED;
    else
        return false;
    return true;
}

void lock_leading(krylov *kr, int64_t count)
{
    for (int64_t i = 0; i < count; i++) kr->locked_error = fmax(kr->locked_error, kr->estimates[kr->locked + i]);
    kr->locked_error = fmax(kr->locked_error, RESIDUAL_FLOOR * epsilon_of(kr) * kr->norm);
    kr->locked += count;
}

static sequence_result lock(const sequence *s, ritz_status ending)
{
    krylov *kr = s->kr;
    const bool sound = !s->wanted || kr->method->compress(kr, s->wanted, false);
    kr->lost_orthogonality = !sound && ending == RITZ_OK;
    if (kr->lost_orthogonality) return (sequence_result){0};
    const sequence_result result = {.ending = ending,
                                    .added = s->wanted,
                                    .best = kr->values[kr->locked],
                                    .saw_all_distinct = s->suspect != NOTHING && !s->leaves_some,
                                    .saw_everything = kr->size == kr->V.rows && !s->leaves_some};
    lock_leading(kr, s->wanted);
    return result;
}

sequence_result converge(krylov *kr, suspicion suspect)
{
    ritz_context *ctx = kr->ctx;
    sequence s = {.kr = kr, .suspect = suspect, .excess = INFINITY, .marks = no_progress()};
    s.next_test = kr->outcome.iterations + max64(1, kr->k - kr->locked);
    resume_steps(kr);

    sequence_result result = {0};
    for (bool over = false; !over && !failed(ctx) && !kr->lost_orthogonality;) {
        const bool can_go_on = advance(kr);

        if (failed(ctx) || (can_go_on && kr->outcome.iterations < s.next_test)) continue;

        const pool_mark scope = pool_open_scope(ctx);
        const double excess_before = s.excess;
        test(&s, can_go_on ? ranked_for_test(kr) : max64(ranked_for_test(kr), vectors_to_keep(&s)));
        ritz_status ending = RITZ_OK;
        over = failed(ctx) || has_ended(kr, &s.marks, max64(s.wanted, 1), s.excess, !can_go_on, &ending);
        schedule_test(&s, excess_before);
        if (over || !can_go_on) pause_steps(kr);
        if (over && !failed(ctx))
            result = lock(&s, ending);
        else if (!can_go_on && !failed(ctx))
            restart(&s);
        pool_close_scope(ctx, scope);
    }
    free_discards(kr, &s.discarded);
    return result;
}

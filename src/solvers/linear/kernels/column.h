/* The state of one right-hand side, and the rules by which it stops, restarts and ends.
 *
 * A solve is a series of passes, each of which starts from the true residual. A method iterates on the correction, from
 * that residual scaled to unit length, so none of its sums can overflow or underflow on account of the units of b. What
 * happens to a column depends on its own numbers alone, so its bits do not depend on the columns beside it. */
#ifndef SOLVERS_LINEAR_KERNELS_COLUMN_H
#define SOLVERS_LINEAR_KERNELS_COLUMN_H

#include "runtime/kernel.h"

#include <ritz/status.h>

typedef enum column_stage {
    ITERATING,
    PAUSED,   /* until it has a true residual to go on from; a status other than RITZ_OK names the trouble it met */
    STOPPED,  /* by the method, and waiting for its check */
    DEFERRED, /* 16 bits proved too coarse; it goes on in single precision when the others are done */
    SETTLED
} column_stage;

typedef enum deflation_stage { NOT_DEFLATED, JUST_DEFLATED, DEFLATION_HARMS } deflation_stage;

typedef struct system_column {
    double b_norm, r_norm; /* the true residual when it was last checked */
    double estimate, goal; /* of the residual, as fractions of r_norm */
    double pause;          /* the estimate at which to pause: update_at times the largest of this pass */
    double update_at;
    double drift_rate, travel, shortest; /* see puts_off_update */
    int64_t iterations, max_iterations;
    int64_t pass_began, deadline; /* in iterations */
    int32_t stage, status;
    double unit;   /* multiplies the method's corrections on their way into its x */
    double carry;  /* takes the last pass's vectors to this pass's scale; zero if the method must start afresh */
    double best;   /* the least r_norm so far */
    double a_norm; /* a lower bound on the norm of the operator that the method sees */
    double a_inverse_norm; /* and on that of its pseudoinverse, from LSMR */
    int64_t restarts;
    int64_t spared;   /* iterations that it took on the other columns' products */
    int32_t setbacks; /* passes that did not go as the recurrence promised */
    int16_t reverts;  /* to the best x, at the end */
    int16_t deflation;
} system_column;

typedef struct system_state {
    system_column *columns;
    int32_t *finished; /* the same as stage != ITERATING, as operators take it */
} system_state;

typedef struct check_rules {
    double rtol, update_at, drift_rate;
    int64_t rows, max_iterations, is_first, cancelled, fixed_budget, keeps_best, mixed, is_compact, carries_direction;
} check_rules;

#ifdef RITZ_BUILD
#include "runtime/element.h"

RITZ_INLINE void halt_column(const system_state *s, int64_t j, column_stage stage, ritz_status status)
{
    s->columns[j].status = status;
    s->columns[j].stage = stage;
    s->finished[j] = 1;
}

RITZ_INLINE void stop_column(const system_state *s, int64_t j, ritz_status status)
{
    halt_column(s, j, STOPPED, status);
}

/* For trouble that a fresh start may cure. The column ends with this status if it does not. */
RITZ_INLINE void restart_column(const system_state *s, int64_t j, ritz_status status)
{
    halt_column(s, j, PAUSED, status);
}

RITZ_INLINE bool sits_out(const system_column *c)
{
    return c->stage >= DEFERRED;
}

/* Rounding takes the recurrence away from the true residual by about epsilon |A| times the way that x has travelled:
 * van der Vorst and Ye (2000). The shortest step stands for 1 / |A|. An update is put off while that is small, but only
 * while its cost would show. A residual that rises has met a small eigenvalue, whose convergence even a small update
 * would set back. */
RITZ_INLINE bool puts_off_update(system_column *c, double estimate, double length)
{
    const int64_t dwarfs_an_update = 40;
    const bool is_early = c->iterations + 1 - c->pass_began < dwarfs_an_update;
    c->drift_rate *= estimate <= c->estimate;
    c->shortest = fmin(c->shortest, length);
    c->travel += length * c->estimate;
    return is_early & (c->drift_rate > 0) & (estimate * c->shortest > c->drift_rate * c->travel);
}

/* A method's last word on an iteration, in which x gained this multiple of a vector like the residual. The pause is for
 * a reliable update: Sleijpen and van der Vorst (1996). A GPU waits for its loads, so they come first and together. */
RITZ_INLINE void count_step(const system_state *s, int64_t j, double estimate, double length)
{
    system_column *c = &s->columns[j];
    const int64_t iterations = c->iterations + 1, most = c->max_iterations, deadline = c->deadline;
    const double goal = c->goal, pause = c->pause, update_at = c->update_at;
    const bool waits = puts_off_update(c, estimate, length);
    c->iterations = iterations;
    c->estimate = estimate;
    c->pause = fmax(pause, update_at * estimate);
    if (estimate <= goal)
        stop_column(s, j, RITZ_OK);
    else if (iterations >= most)
        stop_column(s, j, RITZ_ITERATION_LIMIT);
    else if (estimate <= pause && !waits)
        halt_column(s, j, PAUSED, RITZ_OK);
    else if (iterations >= deadline)
        restart_column(s, j, RITZ_STAGNATED);
}

/* For a method that never puts off an update. */
RITZ_INLINE void count_iteration(const system_state *s, int64_t j, double estimate)
{
    count_step(s, j, estimate, 0);
}

/* After a setback, aim lower. */
RITZ_INLINE double aim(const system_column *c, double rtol)
{
    return c->setbacks ? 0.25 * rtol : rtol;
}

/* Whether the true residual, as a fraction of the one before, bears out the recurrence. */
RITZ_INLINE bool confirms(const system_column *c, double ratio)
{
    return ratio <= 2 * c->estimate;
}

/* What a check found. */
typedef struct finding {
    double b_norm; /* at the first check */
    double r_norm;
    double ratio; /* of what the method minimises, to its value at the check before */
    bool converged;
} finding;

RITZ_INLINE bool is_setback(const system_column *c, finding f)
{
    if (c->deflation == JUST_DEFLATED) return false; /* which only a column on course is */
    return c->stage == STOPPED || c->status != RITZ_OK || (c->stage == PAUSED && !confirms(c, f.ratio));
}

/* A whole cycle of a restarted method may gain very little and still get there. */
RITZ_INLINE bool has_gained(finding f)
{
    return f.ratio <= 1 - 1e-6;
}

/* The first setback is forgiven. */
RITZ_INLINE bool has_stalled(const system_column *c, finding f)
{
    if (is_setback(c, f)) return c->setbacks > 0 && f.ratio > 0.9;
    return c->stage == ITERATING && c->deflation != JUST_DEFLATED && !has_gained(f);
}

/* How the column ends; false if it should go on. */
RITZ_INLINE bool has_ended(const check_rules *rules, system_column *c, finding f)
{
    if (!is_finite(f.r_norm) || !is_finite(c->b_norm))
        c->status = RITZ_NOT_FINITE;
    else if (c->status != RITZ_NOT_FINITE && f.converged)
        c->status = RITZ_OK;
    else if (c->stage == STOPPED && c->status != RITZ_OK && !(rules->is_compact && c->status == RITZ_INDEFINITE))
        return true;
    else if (rules->cancelled)
        c->status = RITZ_CANCELLED;
    else if (c->iterations >= c->max_iterations)
        c->status = RITZ_ITERATION_LIMIT;
    else if (!rules->is_first && has_stalled(c, f))
        c->status = c->status == RITZ_BREAKDOWN ? RITZ_BREAKDOWN : RITZ_STAGNATED;
    else
        return false;
    return true;
}

/* In 16 bits a method may crawl though every check bears it out, so it must halve its best residual by this iteration.
 * One whose error falls at every step loses more by a restart, and gets longer. After as many steps as there are rows,
 * it is rounding that holds any of them up. */
RITZ_INLINE int64_t next_deadline(const check_rules *rules, const system_column *c, double r_norm)
{
    const int64_t patience = rules->keeps_best ? 200 : 2000;
    if (!rules->is_compact) return INT64_MAX;
    if (!rules->is_first && r_norm > 0.5 * c->best) return c->deadline;
    const int64_t deadline = c->iterations + (c->iterations / 2 > patience ? c->iterations / 2 : patience);
    return deadline < rules->rows ? deadline : rules->rows;
}

/* The first setback in 16 bits is the last, and is not held against single precision. */
RITZ_INLINE void begin_pass(const check_rules *rules, system_column *c, finding f)
{
    const bool setback = is_setback(c, f);
    c->carry = rules->carries_direction && c->stage == PAUSED && !setback ? c->r_norm / f.r_norm : 0;
    c->setbacks += setback && !rules->is_compact && c->setbacks < INT32_MAX;
    c->restarts += !rules->is_first && c->carry == 0;
    /* Below epsilon the recurrence says nothing about the true residual. */
    c->goal = fmax(aim(c, rules->rtol) * (c->b_norm / f.r_norm), EPSILON);
    c->pause = c->update_at = rules->update_at;
    c->drift_rate = rules->is_first ? rules->drift_rate : setback ? 0 : c->drift_rate;
    c->travel = 0;
    if (rules->is_first) c->shortest = DBL_MAX;
    c->pass_began = c->iterations;
    c->deadline = setback ? INT64_MAX : next_deadline(rules, c, f.r_norm);
    c->unit = rules->mixed ? 1 : f.r_norm;
    c->best = fmin(c->best, f.r_norm);
    if (c->deflation == JUST_DEFLATED)
        c->deflation = rules->keeps_best && !has_gained(f) ? DEFLATION_HARMS : NOT_DEFLATED;
    c->status = RITZ_OK;
    c->stage = rules->is_compact && setback ? DEFERRED : ITERATING;
}

/* A pass that stagnated may have bought a trifling gain with a huge step along a null vector. */
RITZ_INLINE bool is_worse_than_best(const system_column *c, double r_norm)
{
    if (c->status == RITZ_OK || c->status == RITZ_NOT_FINITE) return false;
    return r_norm > (c->status == RITZ_STAGNATED && c->setbacks ? 0.9 : 1) * c->best;
}

RITZ_INLINE bool is_checked(const system_state *s, const check_rules *rules, int64_t j)
{
    return rules->is_first || !sits_out(&s->columns[j]);
}

/* Settles the column or starts its next pass. With a fixed budget, the method's word stands. */
RITZ_INLINE void judge_column(const system_state *s, const check_rules *rules, int64_t j, finding f)
{
    system_column *c = &s->columns[j];
    if (rules->is_first) {
        memset(c, 0, sizeof *c);
        c->b_norm = f.b_norm;
        c->best = f.r_norm;
        c->max_iterations = rules->max_iterations;
    } else if (rules->fixed_budget && c->stage == STOPPED) {
        c->stage = SETTLED;
        return;
    }
    const bool ended = has_ended(rules, c, f);
    if (ended) {
        c->stage = SETTLED;
        c->reverts = rules->keeps_best && is_worse_than_best(c, f.r_norm);
    } else {
        begin_pass(rules, c, f);
    }
    c->r_norm = c->reverts ? c->best : f.r_norm;
    c->estimate = 1;
    s->finished[j] = sits_out(c);
}

#endif
#endif

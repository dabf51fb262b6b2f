/* exp(s d A) v = |v| V exp(s d H) e_1, on a Krylov basis: Saad (1992), Hochbruck and Lubich (1997). A full basis that
 * falls short carries v as far as it can, with its share of the error, and the next one starts from there.
 *
 * A phi-function is integrated alongside, from the same bases:
 *
 *     phi_p(T d A) v = the integral over s < T of (1 - s / T)^(p-1) / (p-1)! exp(s d A) v / T.
 *
 * Unlike the recurrence of Niesen and Wright (2012) this multiplies no result by A, so stiffness costs it no digits. */
#include "solvers/exponential/course.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Unless the flow is unitary, an early error can outgrow the result. Three more digits cost a substep a few steps. */
static const double SUBSTEP_MARGIN = 1e-3;

/* Of a survey, for each sample and each entry of H: a model, like the device's. */
static const double SURVEY_SECONDS = 25e-9;

static bool is_unitary(const navigator *n)
{
    return n->bases.A->hermitian && creal(n->ray.direction) == 0;
}

static bool is_single(const navigator *n)
{
    return ritz_type_real(n->bases.sequence.V.type) == RITZ_F32;
}

static double ray_length(const navigator *n)
{
    return n->ray.stops[n->ray.count - 1].s;
}

/* v_norm exp(log_growth), in two factors where one would leave the range. */
static double magnitude(const course *c, double log_growth)
{
    return fabs(log_growth) < 700 ? c->v_norm * exp(log_growth) : exp(log(c->v_norm) + log_growth);
}

/* An integral of an oscillation is smaller than its errors add up to, by up to the number of periods. */
static double aim_of(const navigator *n, const course *c)
{
    const double turning = n->bases.A->hermitian ? fabs(cimag(n->ray.direction)) : 1;
    return c->phi ? c->aim / (4 + turning * c->norm * ray_length(n)) : c->aim;
}

static survey_terms terms_of(const navigator *n, const course *c)
{
    return (survey_terms){.hermitian = n->bases.A->hermitian,
                          .norm = c->norm,
                          .epsilon = ritz_type_epsilon(n->bases.sequence.V.type),
                          .length = ray_length(n) - c->s,
                          .rate = aim_of(n, c) / ray_length(n) * (is_unitary(n) ? 1 : SUBSTEP_MARGIN)};
}

/* The error that the last substep may commit. */
static double allowance(const navigator *n, const course *c)
{
    const survey_terms terms = terms_of(n, c);
    return fmax(fmax(aim_of(n, c) - c->carried.truncation, terms.rate * terms.length),
                negligible_error(&terms, terms.length));
}

/* Forecasts */

/* How the error falls at step m of a recurrence whose beta is constant: x_m is then a Bessel function I_m(2 beta s d),
 * and this is the ratio of two neighbours. For Arnoldi, the direction in which it falls fastest. */
static double fall_of_error(const navigator *n, const course *c, double beta, int64_t m)
{
    const double x = fmin(2 * beta * (ray_length(n) - c->s), 1e100), order = (double)m;
    if (is_unitary(n)) return x < order ? x / (order + sqrt(order * order - x * x)) : 1;
    const double complex z = n->bases.A->hermitian ? x * n->ray.direction : x;
    return x / (cimag(z) ? cabs(order + csqrt(order * order + z * z)) : order + sqrt(order * order + x * x));
}

int64_t expected_size(const navigator *n, const course *c, int64_t p)
{
    const int64_t furthest = min64(n->bases.capacity, c->size + 2 * n->bases.chunk_steps);
    if (!c->size) return max64(2, n->bases.chunk_steps);
    const double goal = allowance(n, c);
    const double beta = step_of(&n->bases, p, c->size - 1)->beta;
    double forecast = c->forecast;
    int64_t m = c->size;
    while (m < furthest && (m == c->size || forecast > goal)) forecast *= fall_of_error(n, c, beta, ++m);
    return m;
}

/* The forecast costs nothing, and is good while the basis is large for the time. Before that, a flow that decays can
 * converge with its slowest modes, which only a survey shows. One step tells nothing of how an error would grow. */
static bool is_worth_a_survey(const navigator *n, const course *c, double beta)
{
    const double left = ray_length(n) - c->s;
    if (c->size == 1 && !is_unitary(n)) return false;
    if (c->forecast <= (c->surveyed ? 1 : 3) * allowance(n, c)) return true;
    if (is_unitary(n) || 4 * beta * left < (double)c->size || (c->substeps && left > 4 * c->last_substep)) return false;
    return c->size >= c->next_test;
}

/* The small problem */

/* H, after a chain of phi rows that feed e_1 with a polynomial in s / T: Sidje (1998). */
static void load_flow(navigator *n, const course *c, int64_t p, int phi, double T)
{
    flow *f = &n->flow;
    f->direction = n->ray.direction;
    f->order = phi + c->size;
    f->chain = phi;
    f->band = n->bases.A->hermitian ? 1 : f->order;
    for (int64_t j = 0; j < f->order; j++)
        for (int64_t i = max64(0, j - f->band); i < min64(j + 2, f->order); i++) {
            const double chain = i > j && j < phi ? 1 / T : 0;
            set_flow_entry(f, i, j, i < phi || j < phi ? chain : projected_entry(&n->bases, p, i - phi, j - phi));
        }
    prepare_flow(f);
}

static void survey_basis(navigator *n, course *c, int64_t p, double beta, bool invariant, double give_up)
{
    survey_terms terms = terms_of(n, c);
    terms.beta = beta;
    terms.invariant = invariant;
    terms.give_up = give_up;
    phase(n->flow.ctx, "small problems");
    load_flow(n, c, p, 0, 0);
    survey_flow(&n->survey, &n->flow, terms);
    c->forecast = last_sample(&n->survey).error.truncation;
}

/* An error of an earlier substep grows with the lead of this one. */
static error_estimate error_at(const course *c, sample at)
{
    const double factor = fmin(exp(at.lead), DBL_MAX);
    return (error_estimate){c->carried.truncation * factor + at.error.truncation,
                            c->carried.rounding * factor + at.error.rounding};
}

/* Results */

/* A hurried result has no meaning beyond being finite. */
static void write_result(navigator *n, const course *c, int64_t p, stop to, double log_norm, const double complex *x)
{
    const double largest = is_single(n) ? FLT_MAX : DBL_MAX, scale = magnitude(c, c->log_growth + log_norm);
    if (!(scale <= largest) && c->status == RITZ_OK)
        fail(n->flow.ctx, RITZ_NOT_FINITE, "column %" PRId64 " overflows: at |t| = %g its norm is about 10^%.4g",
             n->first_column + p, to.s, log10(c->v_norm) + (double)(c->log_growth + log_norm) / M_LN10);
    const target t = {column_of(to.y, p).data, p, c->size, scale <= largest ? scale : sqrt(largest),
                      .adds = c->phi && c->substeps};
    combine_basis(&n->bases, t, x);
}

static void note_error(const navigator *n, course *c, sample at)
{
    const error_estimate e = error_at(c, at);
    const double log_bound = at.log_norm + log1p(fmin(e.truncation + e.rounding, DBL_MAX));
    const bool underflows = magnitude(c, c->log_growth + log_bound) < (is_single(n) ? FLT_TRUE_MIN : DBL_TRUE_MIN);
    if (underflows && c->status == RITZ_OK) return;
    c->worst = (error_estimate){fmax(c->worst.truncation, e.truncation), fmax(c->worst.rounding, e.rounding)};
}

static void start_cursor(navigator *n)
{
    memset(n->cursor.x, 0, (size_t)n->flow.order * sizeof *n->cursor.x);
    n->cursor = (point){.x = n->cursor.x};
    n->cursor.x[0] = 1;
}

static const double complex *solution_at(navigator *n, double s)
{
    follow_survey(&n->survey, &n->flow, &n->cursor, s);
    point_coefficients(&n->flow, n->cursor, 1, n->coefficients);
    return n->coefficients;
}

static void write_exponentials(navigator *n, course *c, int64_t p, double length)
{
    for (int64_t i = c->next_stop; i < n->ray.count && n->ray.stops[i].s - c->s <= length; i++) {
        const double s = n->ray.stops[i].s - c->s;
        const double complex *x = solution_at(n, s);
        sample at = sample_at(&n->survey, s);
        at.log_norm = n->cursor.log_norm;
        note_error(n, c, at);
        write_result(n, c, p, n->ray.stops[i], at.log_norm, x);
    }
}

/* About the logarithm of the integral of (1 - s / T)^(phi-1) / (phi-1)! |x(s)| / T over a stride: the peak of the
 * integrand times its width. */
static double log_mass(const course *c, double T, sample from, sample to)
{
    const double power = c->phi - 1, h = to.s - from.s, left = T - c->s - from.s;
    const double rate = (to.log_norm - from.log_norm) / h,
                 rest = rate > 0 ? fmin(left, fmax(left - h, power / rate)) : left;
    const double fall = power ? power / rest : 0, sharpness = fmax(fabs(rate - fall), 0.4 * fall / sqrt(power + 1));
    double weight = fmin(h, 1 / sharpness) / T;
    for (int k = 1; k < c->phi; k++) weight *= rest / T / k;
    return log(weight) + from.log_norm + rate * (left - rest);
}

static void integrate_errors(const navigator *n, const course *c, double T, double length, integral *sum)
{
    const survey *v = &n->survey;
    for (int64_t i = 0; i < v->count && v->samples[i].s < length; i++) {
        const sample to = sample_at(v, i + 1 < v->count ? fmin(v->samples[i + 1].s, length) : length);
        const double mass = magnitude(c, c->log_growth + log_mass(c, T, v->samples[i], to));
        if (!(mass > 0)) continue;
        const error_estimate e = error_at(c, to);
        *sum = (integral){sum->mass + mass,
                          {sum->error.truncation + mass * e.truncation, sum->error.rounding + mass * e.rounding}};
    }
}

/* The chain turns by d at each of its rows, which its start and a last factor make up for. */
static void add_to_phi(navigator *n, const course *c, int64_t p, int64_t i, double length)
{
    const double T = n->ray.stops[i].s, s = fmin(length, T - c->s);
    integrate_errors(n, c, T, s, &c->integrals[i]);
    load_flow(n, c, p, c->phi, T);
    start_cursor(n);
    double complex back = conj(n->ray.direction);
    for (int k = 1; k < c->phi; k++) {
        n->cursor.x[k] = n->cursor.x[k - 1] * n->ray.direction * ((T - c->s - s) / T / k);
        back *= conj(n->ray.direction);
    }
    start_point(&n->flow, &n->cursor);
    move_point(&n->flow, &n->cursor, s);
    const double log_norm = point_coefficients(&n->flow, n->cursor, back, n->coefficients);
    write_result(n, c, p, n->ray.stops[i], log_norm, n->coefficients);
}

/* Writes the results that lie within length, and the start of the next basis if the way is longer. */
static void take_substep(navigator *n, course *c, int64_t p, double length)
{
    c->arrived = length >= ray_length(n) - c->s;
    if (!c->arrived) length = (c->s + length) - c->s; /* so that the substeps add up exactly */
    start_cursor(n);
    if (!c->phi) write_exponentials(n, c, p, length);
    if (!c->arrived)
        combine_basis(&n->bases, (target){column_of(next_starts(&n->bases), p).data, p, c->size, .scale = 1},
                      solution_at(n, length));
    const double log_norm = n->cursor.log_norm;
    for (int64_t i = c->next_stop; c->phi && i < n->ray.count; i++) add_to_phi(n, c, p, i, length);
    const sample end = sample_at(&n->survey, length);
    c->committed.truncation += end.error.truncation;
    c->committed.rounding += end.error.rounding;
    c->substeps++;
    if (c->arrived) return;

    while (n->ray.stops[c->next_stop].s - c->s <= length) c->next_stop++;
    c->carried = error_at(c, end);
    c->s += length;
    c->last_substep = length;
    c->log_growth += log_norm;
}

/* Steps */

bool begin_substep(navigator *n, course *c, int64_t p)
{
    const double norm = step_of(&n->bases, p, -1)->beta;
    c->size = 0;
    c->next_test = 3;
    c->surveyed = false;
    c->forecast = 1;
    if (!isfinite(norm))
        fail(n->flow.ctx, RITZ_NOT_FINITE, "column %" PRId64 " of v holds NaN or Inf", n->first_column + p);
    if (c->substeps)
        c->log_growth += log(norm);
    else
        c->v_norm = norm;
    if (norm > 0) return !failed(n->flow.ctx);

    for (int64_t i = c->next_stop; i < n->ray.count; i++) write_result(n, c, p, n->ray.stops[i], 0, NULL);
    c->arrived = true;
    return false;
}

static double length_of_product(const krylov_bases *b, int64_t p, int64_t j, double beta)
{
    double sum = beta * beta;
    for (int64_t i = b->A->hermitian ? max64(0, j - 1) : 0; i <= j; i++) {
        const double complex h = projected_entry(b, p, i, j);
        sum += creal(h) * creal(h) + cimag(h) * cimag(h);
    }
    return sqrt(sum);
}

/* A unitary flow keeps its pace, so a way that is far too long shows after one substep. */
static bool is_out_of_steps(const navigator *n, const course *c)
{
    return c->steps >= n->max_steps ||
           (is_unitary(n) && c->substeps && c->size == n->bases.capacity &&
            (ray_length(n) - c->s) / c->last_substep * (double)c->size > 1e3 * fmax((double)n->max_steps, 1e6));
}

/* A beta that drops suddenly leaves out a vector that is small, but of which H knows nothing: it may grow faster than
 * all the rest. Counting the beta before it keeps the basis going until that vector has been seen. */
static double cautious_beta(const navigator *n, const course *c, int64_t p, double beta)
{
    return is_unitary(n) || c->size == 1 ? beta : fmax(beta, step_of(&n->bases, p, c->size - 2)->beta);
}

/* An error falls by a decade or two a step, and the reach of a basis grows as the square of its size. Nor should
 * surveys take longer than half the steps between them. */
static int64_t steps_to_next_survey(const navigator *n, const course *c, double allowed)
{
    const double size = (double)c->size, entries = size * (n->bases.A->hermitian ? 3 : size);
    const double needed = c->surveyed ? log10(c->forecast / allowed) / 2
                                      : 2 + size * (sqrt(n->survey.terms.length / last_sample(&n->survey).s) - 1);
    const double affordable = 2 * SURVEY_SECONDS * entries * (double)n->survey.count / n->bases.step_seconds;
    return 1 + (int64_t)fmin(fmax(needed, affordable), size / 2);
}

/* Surveys a basis that could go on. Returns the length of its substep, or zero if it should. A repeat takes other
 * substeps, so that it makes other errors. */
static double judge_basis(navigator *n, course *c, int64_t p, double beta)
{
    const bool full = c->size == n->bases.capacity;
    const double allowed = allowance(n, c), left = ray_length(n) - c->s;
    survey_basis(n, c, p, cautious_beta(n, c, p, beta), false, full ? allowed : 1e4 * allowed);
    c->surveyed = last_sample(&n->survey).s == left;
    if (c->surveyed && c->forecast <= allowed) return left;
    if (full) return longest_substep(&n->survey) * (1 - 0.05 * c->repeats);
    c->next_test = c->size + steps_to_next_survey(n, c, allowed);
    return 0;
}

/* No residual would show a false promise, such as a factor of -i left inside the operator. What is left out must be too
 * large for rounding, both beside A and over the whole time. */
static bool check_hermitian(const navigator *n, const course *c, int64_t p)
{
    const ritz_operator *A = n->bases.A;
    const double left_out = A->hermitian ? fabs(imaginary_diagonal(&n->bases, p, c->size - 1)) : 0;
    return REQUIRE(A->ctx, !(left_out > row_asymmetry(A->type) * fmax(c->norm, 1 / ray_length(n))),
                   "A is declared Hermitian, but v'Av has the imaginary part %.3g for a unit v", left_out);
}

bool absorb_step(navigator *n, course *c, int64_t p)
{
    const krylov_step *step = step_of(&n->bases, p, c->size++);
    c->steps++;
    if (step->outcome == MET_NOT_FINITE) {
        fail(n->flow.ctx, RITZ_NOT_FINITE,
             "at step %" PRId64 " of column %" PRId64 " the operator gave a value that is not finite, or beyond 1e150",
             c->steps, n->first_column + p);
        return false;
    }
    const bool invariant = step->outcome == CANCELLED_OUT || c->size == n->bases.A->rows;
    const double beta = isnan(step->beta) ? 0 : step->beta; /* NaN where a projection removed all of w */
    c->norm = fmax(c->norm, length_of_product(&n->bases, p, c->size - 1, beta));
    if (!check_hermitian(n, c, p)) return false;
    c->forecast *= fall_of_error(n, c, beta, c->size);

    double length = 0;
    if (invariant || n->cancelled || is_out_of_steps(n, c)) {
        survey_basis(n, c, p, beta, invariant, INFINITY);
        length = ray_length(n) - c->s;
        if (!invariant && !(sample_at(&n->survey, length).error.truncation <= allowance(n, c)))
            c->status = n->cancelled ? RITZ_CANCELLED : RITZ_ITERATION_LIMIT;
    } else if (c->size == n->bases.capacity || is_worth_a_survey(n, c, beta)) {
        length = judge_basis(n, c, p, beta);
    }
    if (failed(n->flow.ctx)) return false;
    if (length == 0 && c->size < n->bases.capacity) return true;
    take_substep(n, c, p, length);
    return false;
}

/* With x(s) = exp(s d H) e_1, the approximation misses its differential equation by beta x_m(s) v_(m+1), so
 *
 *     |error(s)| <= beta * the integral over r < s of |exp((s - r) d A)| |x_m(r)|.
 *
 * Jawecki, Auzinger and Koch (2020). Saad's (1992) estimates take x_m at the end alone, where it may have a zero or
 * have decayed, or integrate it with its sign. Here its modulus is integrated, and the growth of exp(r d A) is taken
 * from H: that of the fastest mode if H is Hermitian, and otherwise that of a second vector, which follows a hump too.
 * Rounding is a defect of epsilon |A|, and grows alike. */
#include "solvers/exponential/survey.h"

#include <float.h>
#include <math.h>

enum { MOST_SAMPLES = 640 };

survey take_survey(ritz_context *ctx, int64_t most)
{
    survey v = {.samples = pool_take(ctx, HOST_MEMORY, MOST_SAMPLES, sizeof(sample))};
    v.walkers[0] = take_point(ctx, most);
    v.walkers[1] = take_point(ctx, most);
    v.kept = take_point(ctx, most);
    return v;
}

size_t survey_memory(const ritz_context *ctx, int64_t most)
{
    return pool_cost(ctx, HOST_MEMORY, MOST_SAMPLES, sizeof(sample)) +
           3 * pool_cost(ctx, HOST_MEMORY, most, sizeof(double complex));
}

double negligible_error(const survey_terms *terms, double s)
{
    return terms->epsilon * (0.5 + terms->norm * s / 16);
}

static bool keeps_to_rate(const survey *v, sample at)
{
    return at.error.truncation <= fmax(v->terms.rate * at.s, negligible_error(&v->terms, at.s));
}

static double between(double low, double high, double fraction)
{
    return fraction < 1 ? low + fraction * (high - low) : high;
}

/* The first sample at s or beyond, but not sample 0; the last if there is none. */
static const sample *sample_after(const survey *v, double s)
{
    int64_t low = 0, high = v->count - 1;
    while (high - low > 1) *(v->samples[(low + high) / 2].s < s ? &low : &high) = (low + high) / 2;
    return v->samples + high;
}

static sample interpolated(const sample *after, double s)
{
    const sample *before = after - 1;
    const double fraction = (s - before->s) / (after->s - before->s);
    return (sample){
        s, between(before->log_norm, after->log_norm, fraction), between(before->lead, after->lead, fraction),
        .error = {after->error.truncation, between(before->error.rounding, after->error.rounding, fraction)}};
}

/* Between samples the defect, and with it the error, is taken to rise as a power of s. From zero that power is m - 1 at
 * first and then drops, so half of it is a safe one. */
static double power_of_rise(double from_s, double from, double to_s, double to, double from_zero)
{
    return !(to > from) ? 0 : from > 0 && from_s > 0 ? log(to / from) / log(to_s / from_s) : from_zero;
}

sample sample_at(const survey *v, double s)
{
    const sample *after = sample_after(v, s), *before = after - 1;
    if (s > after->s) return (sample){s, after->log_norm, after->lead, .error = {INFINITY, INFINITY}};
    sample at = interpolated(after, s);
    if (s < after->s && isfinite(at.error.truncation))
        at.error.truncation *= pow(s / after->s, power_of_rise(before->s, before->error.truncation, after->s,
                                                               after->error.truncation, v->first_power + 1));
    return at;
}

/* How much more than the solution an error that arose at source has grown by the last sample. */
static double amplification(const survey *v, double source)
{
    const sample now = last_sample(v), then = interpolated(sample_after(v, source), source);
    const sample since = interpolated(sample_after(v, now.s - source), now.s - source);
    return exp(fmax(0, since.log_norm + since.lead + then.log_norm - now.log_norm));
}

/* From the steps, from the flow on the host, and from what an invariant subspace was taken not to leak. */
static double rounding_defect(const survey_terms *terms)
{
    return 0.5 * (terms->epsilon + DBL_EPSILON) * terms->norm + (terms->invariant ? terms->beta : 0);
}

/* Of the defects up to the last sample. It never falls, so it holds for the times before it too. */
static error_estimate accumulated_error(const survey *v)
{
    const sample *now = v->samples + v->count - 1, *before = now - 1;
    const double noise = rounding_defect(&v->terms);
    if (v->terms.hermitian) {
        const double gain = fmax(0, now->lead - before->lead), h = now->s - before->s;
        return (error_estimate){before->error.truncation * exp(gain) +
                                    now->defect * exp(gain * (now->s - now->source) / h),
                                before->error.rounding * exp(gain) + noise * h};
    }
    error_estimate sum = {0, v->samples[0].error.rounding * exp(now->lead)};
    for (const sample *at = v->samples + 1; at <= now; at++) {
        const double factor = amplification(v, at->source);
        if (at->defect > 0) sum.truncation += factor * at->defect;
        sum.rounding += factor * noise * (at->s - at[-1].s);
    }
    sum.truncation = fmax(sum.truncation, before->error.truncation);
    return sum;
}

static void start_survey(survey *v, const flow *f)
{
    for (int64_t i = 0; i < f->order; i++) {
        v->walkers[0].x[i] = i == 0;
        v->walkers[1].x[i] = v->terms.hermitian ? 1 : cos((double)(i * i)); /* of no pattern that H could share */
    }
    start_point(f, &v->walkers[0]);
    start_point(f, &v->walkers[1]);
    v->walkers[1].log_norm = 0;
    copy_point(f, v->walkers[0], &v->kept);
    v->first_power = 0.5 * (double)(f->order - 1);
    v->samples[0] = (sample){.error.rounding = 2 * v->terms.epsilon};
    v->count = 1;
}

void survey_flow(survey *v, flow *f, survey_terms terms)
{
    v->terms = terms;
    start_survey(v, f);
    const point *solution = v->walkers;
    const double rate = terms.hermitian ? fastest_rate(f, 0.01 / terms.length) : 0;
    double last_before = f->order == 1;
    walk w = begin_walk(f, 0, terms.length);
    while (v->count < MOST_SAMPLES && take_stride(f, &w, v->walkers, terms.hermitian ? 1 : 2)) {
        const double s = solution->s, s_before = last_sample(v).s, last = cabs(solution->x[f->order - 1]);
        const double power = power_of_rise(s_before, last_before, s, last, v->first_power);
        const double width = fmin(s - s_before, s / (power + 1));
        const double log_error_norm = terms.hermitian ? rate * s : v->walkers[1].log_norm;
        sample *now = &v->samples[v->count++];
        *now = (sample){s, solution->log_norm, fmax(0, log_error_norm - solution->log_norm), .source = s - width / 2,
                        .defect = terms.invariant ? 0 : terms.beta * fmax(last, last_before) * width};
        now->error = accumulated_error(v);
        if (isnan(now->error.truncation)) now->error.truncation = INFINITY;
        last_before = last;
        if (keeps_to_rate(v, *now)) copy_point(f, *solution, &v->kept);
        if (now->error.truncation > terms.give_up) break;
    }
    end_walk(f, &w);
}

double longest_substep(const survey *v)
{
    const double reached = v->kept.s;
    if (reached == last_sample(v).s) return reached;
    double more = sample_after(v, nextafter(reached, INFINITY))->s - reached;
    while (more > 0.01 * reached && !keeps_to_rate(v, sample_at(v, reached + more))) more *= 0.8;
    return more > 0.01 * reached ? reached + more : reached;
}

void follow_survey(const survey *v, flow *f, point *p, double s)
{
    const point visited = v->walkers[0].s <= s ? v->walkers[0] : v->kept;
    if (p->s < visited.s && visited.s <= s) copy_point(f, visited, p);
    move_point(f, p, s);
}

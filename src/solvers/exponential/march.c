/* Errors can grow after the substep that made them, by a factor that is known only at the end. A column whose estimate
 * then misses goes the way again, with a lower aim.
 *
 * If A is not Hermitian, the product of the substeps' factors can overstate that growth by any amount, and no basis
 * shows by how much. The distance between two passes does, and takes the estimate's place. */
#include "solvers/exponential/march.h"

#include "linalg/columnwise.h"

#include <math.h>

enum { MOST_REPEATS = 3 };

static int64_t integral_count(march_shape shape)
{
    return shape.phi ? shape.width * shape.stops : 0;
}

march take_march(const ritz_operator *A, march_shape shape, ritz_exponentiate_options options)
{
    ritz_context *ctx = A->ctx;
    const int64_t order = shape.capacity + shape.phi;
    march m = {.ctx = ctx, .o = options, .n = {.max_steps = options.max_iterations}};
    m.n.bases = take_bases(A, shape.type, shape.width, shape.capacity);
    if (shape.in_place) m.spare = take_block(ctx, shape.type, A->rows, shape.width);
    if (!A->hermitian) m.earlier = take_block(ctx, shape.type, A->rows, shape.width);
    m.n.flow = take_flow(ctx, order);
    m.n.survey = take_survey(ctx, shape.capacity);
    m.n.cursor = take_point(ctx, order);
    m.n.coefficients = take_point(ctx, order).x;
    m.courses = pool_take(ctx, HOST_MEMORY, shape.width, sizeof *m.courses);
    m.integrals = pool_take(ctx, HOST_MEMORY, integral_count(shape), sizeof *m.integrals);
    m.idle = pool_take(ctx, HOST_MEMORY, shape.width, sizeof *m.idle);
    m.numbers = pool_take(ctx, HOST_MEMORY, shape.width, sizeof *m.numbers);
    m.norms_on_device = pool_take(ctx, DEVICE_MEMORY, shape.width, sizeof *m.norms_on_device);
    return m;
}

size_t march_memory(const ritz_operator *A, march_shape shape)
{
    const ritz_context *ctx = A->ctx;
    const size_t small = flow_memory(ctx, shape.capacity + shape.phi, 2) + survey_memory(ctx, shape.capacity) +
                         pool_cost(ctx, HOST_MEMORY, shape.width, sizeof(course)) +
                         pool_cost(ctx, HOST_MEMORY, integral_count(shape), sizeof(integral)) +
                         3 * pool_cost(ctx, DEVICE_MEMORY, shape.width, sizeof(double));
    const size_t blocks = (size_t)shape.in_place + !A->hermitian;
    return bytes_mad(blocks, block_memory(ctx, shape.type, A->rows, shape.width),
                     bytes_mad(1, bases_memory(A, shape.type, shape.width, shape.capacity), small));
}

void measure_columns(march *m, ritz_block x)
{
    phase(m->ctx, "vector updates");
    column_norms(m->ctx, x, m->norms_on_device);
    fetch(m->ctx, m->numbers, m->norms_on_device, (size_t)x.cols * sizeof *m->numbers);
}

/* Before results overwrite a column that may have to start again. */
static void save_input(march *m)
{
    if (!m->spare.data || m->v.data == m->spare.data) return;
    const ritz_block spare = ritz_columns(m->spare, 0, m->v.cols);
    phase(m->ctx, "vector updates");
    copy(m->ctx, m->v, spare);
    m->v = spare;
}

static void tell_monitor(march *m)
{
    for (int64_t p = 0; p < m->v.cols; p++) {
        const course *c = &m->courses[p];
        m->numbers[p] = c->arrived   ? c->worst.truncation + c->worst.rounding
                        : m->idle[p] ? 1
                                     : fmin(1, c->carried.truncation + c->forecast);
    }
    const ritz_progress progress = {.iteration = ++m->steps_told, .count = m->v.cols, .residuals = m->numbers};
    m->n.cancelled = m->o.monitor(m->o.monitor_user, &progress) != 0;
}

/* Hands step j to each column that wants it, and returns how many want another. */
static int64_t absorb_steps(march *m, int64_t j)
{
    int64_t wanting = 0;
    for (int64_t p = 0; p < m->v.cols && !failed(m->ctx); p++) {
        if (m->idle[p]) continue;
        m->idle[p] = j < 0 ? !begin_substep(&m->n, &m->courses[p], p) : !absorb_step(&m->n, &m->courses[p], p);
        wanting += !m->idle[p];
        if (m->idle[p] && !m->courses[p].arrived) save_input(m);
    }
    if (j >= 0 && m->o.monitor && !m->n.cancelled && !failed(m->ctx)) tell_monitor(m);
    return failed(m->ctx) ? 0 : wanting;
}

/* Columns that are still on their way have all taken the same number of steps. */
static void queue_and_read(march *m)
{
    int64_t expected = 1, limit = m->n.bases.capacity;
    for (int64_t p = 0; p < m->v.cols; p++) {
        const course *c = &m->courses[p];
        if (m->idle[p]) continue;
        expected = max64(expected, expected_size(&m->n, c, p));
        limit = c->size + min64(limit - c->size, m->n.max_steps - c->steps);
    }
    grow_bases(&m->n.bases, m->n.cancelled ? 1 : expected, limit);
}

/* One basis for each column that has not arrived. False if there is none. */
static bool take_substeps(march *m, ritz_block from)
{
    int64_t wanting = 0;
    for (int64_t p = 0; p < m->v.cols; p++) {
        m->courses[p].size = 0;
        m->idle[p] = m->courses[p].arrived;
        wanting += !m->idle[p];
    }
    if (!wanting || failed(m->ctx)) return false;

    start_bases(&m->n.bases, from, m->idle);
    for (int64_t j = -1; wanting && !failed(m->ctx);) {
        const int64_t before = wanting;
        queue_and_read(m);
        while (wanting && j < m->n.bases.known) wanting = absorb_steps(m, j++);
        if (wanting && wanting < before) retire_bases(&m->n.bases, m->idle);
    }
    close_bases(&m->n.bases);
    return true;
}

static void start_course(march *m, int64_t p, double aim, int repeats)
{
    course *c = &m->courses[p];
    *c = (course){.phi = m->phi_rises ? (int)(m->n.first_column + p) : m->o.phi, .aim = aim, .repeats = repeats};
    if (!c->phi) return;
    c->integrals = m->integrals + p * m->n.ray.count;
    for (int64_t i = 0; i < m->n.ray.count; i++) c->integrals[i] = (integral){0};
    save_input(m);
}

/* The parts of a phi-function can cancel, so only its norm tells how large its errors are beside it. */
static void weigh_integrals(march *m, int64_t i)
{
    const ritz_block y = m->n.ray.stops[i].y;
    measure_columns(m, y);
    for (int64_t p = 0; p < y.cols && !failed(m->ctx); p++) {
        course *c = &m->courses[p];
        if (!c->phi || !c->substeps || c->integrals[i].mass == 0) continue;
        const integral sum = c->integrals[i];
        const double norm = m->numbers[p];
        if (!isfinite(norm))
            fail(m->ctx, RITZ_NOT_FINITE, "column %" PRId64 " overflows at |t| = %g", m->n.first_column + p,
                 m->n.ray.stops[i].s);
        c->worst.truncation = fmax(c->worst.truncation, sum.error.truncation / norm);
        c->worst.rounding =
            fmax(c->worst.rounding, sum.error.rounding / sum.mass + ritz_type_epsilon(y.type) * (sum.mass / norm));
    }
}

static double total(error_estimate e)
{
    return e.truncation + e.rounding;
}

/* The distance is mostly the error of the earlier pass. Twice that allows for passes of equal error. */
static void compare_passes(march *m, ritz_block y, int repeats)
{
    const ritz_block difference = ritz_columns(m->earlier, 0, y.cols);
    run_epilogue(m->ctx, y, y, difference, &(epilogue){.scale = {1, 0}, .weight = {-1, 0}, view_of(difference)});
    measure_columns(m, difference);
    for (int64_t p = 0; p < y.cols; p++) m->courses[p].distance = m->numbers[p];
    measure_columns(m, y);
    for (int64_t p = 0; p < y.cols && !failed(m->ctx); p++) {
        course *c = &m->courses[p];
        const double error = fmax(2 * c->distance / m->numbers[p], total(c->committed));
        if (c->repeats != repeats || c->status != RITZ_OK || (c->substeps == 1 && !(error < total(c->worst)))) continue;
        const double rounding = c->worst.truncation > c->worst.rounding ? c->committed.rounding : error;
        c->worst = (error_estimate){error > rounding ? error - rounding : 0, rounding};
    }
}

static bool needs_repeat(const march *m, const course *c)
{
    if (m->o.fixed_budget || c->status != RITZ_OK || c->repeats == MOST_REPEATS || total(c->worst) <= m->o.rtol)
        return false;
    const bool in_doubt = m->earlier.data && c->substeps > 1 && total(c->worst) > 16 * c->committed.rounding;
    return in_doubt || c->worst.truncation > c->worst.rounding;
}

/* An estimate in doubt is no guide to the aim. */
static double lower_aim(const march *m, const course *c)
{
    const bool in_doubt = m->earlier.data && c->substeps > 1 && !c->repeats;
    return c->aim * 0.01 * (in_doubt ? 1 : m->o.rtol / total(c->worst));
}

static void report_course(const march *m, const course *c, ritz_column_report *r)
{
    const double tolerated = fmax(m->o.rtol, fmin(2 * c->worst.rounding, sqrt(ritz_type_epsilon(m->v.type))));
    r->residual = fmax(r->residual, total(c->worst));
    if (r->status == RITZ_OK) r->status = c->status;
    if (r->status == RITZ_OK && !(total(c->worst) <= tolerated)) r->status = RITZ_STAGNATED;
}

/* Reports the columns of this pass, or starts them again. True if any starts again. */
static bool conclude_pass(march *m, int repeats, ritz_column_report *reports, int64_t *substeps)
{
    bool again = false;
    for (int64_t p = 0; p < m->v.cols; p++) {
        const course *c = &m->courses[p];
        if (c->repeats != repeats) continue;
        reports[p].iterations += c->steps;
        substeps[p] += c->substeps;
        if (needs_repeat(m, c))
            start_course(m, p, lower_aim(m, c), repeats + 1);
        else
            report_course(m, c, &reports[p]);
        again |= !c->arrived;
    }
    return again && !failed(m->ctx);
}

void march_along(march *m, ray along, ritz_block v, ritz_column_report *reports, int64_t *substeps)
{
    const ritz_block furthest = along.stops[along.count - 1].y;
    m->n.ray = along;
    m->v = v;
    for (int64_t p = 0; p < v.cols; p++) start_course(m, p, m->o.rtol / 2, 0);
    for (int repeats = 0;; repeats++) {
        for (ritz_block from = m->v; take_substeps(m, from);) from = next_starts(&m->n.bases);
        for (int64_t i = 0; (m->o.phi || m->phi_rises) && i < along.count; i++) weigh_integrals(m, i);
        if (repeats && m->earlier.data) compare_passes(m, furthest, repeats);
        if (!conclude_pass(m, repeats, reports, substeps)) return;
        if (m->earlier.data) copy(m->ctx, furthest, ritz_columns(m->earlier, 0, v.cols));
    }
}

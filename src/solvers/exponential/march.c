#include "solvers/exponential/march.h"

#include "linalg/columnwise.h"

#include <math.h>

enum { MOST_REPEATS = 2 };

static int64_t integral_count(march_shape shape)
{
    return shape.phi ? shape.width * shape.stops : 0;
}

march take_march(const ritz_operator *A, march_shape shape, ritz_exponentiate_options options)
{
    ritz_context *ctx = A->ctx;
    const int64_t order = shape.capacity + shape.phi;
    march m = {.ctx = ctx, .o = options, .n = {.rtol = options.rtol, .max_steps = options.max_iterations}};
    m.n.bases = take_bases(A, shape.type, shape.width, shape.capacity);
    if (shape.in_place) m.spare = take_block(ctx, shape.type, A->rows, shape.width);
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
    const size_t spare = shape.in_place ? block_memory(ctx, shape.type, A->rows, shape.width) : 0;
    return bytes_mad(1, bases_memory(A, shape.type, shape.width, shape.capacity), bytes_mad(1, spare, small));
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
    const ritz_progress progress = {++m->steps_told, m->v.cols, m->numbers};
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

static void start_course(march *m, int64_t p, double aim, bool may_repeat)
{
    course *c = &m->courses[p];
    *c = (course){.phi = m->phi_rises ? (int)(m->n.first_column + p) : m->o.phi, .aim = aim, .may_repeat = may_repeat};
    if (!c->phi) return;
    c->integrals = m->integrals + p * m->n.ray.count;
    for (int64_t i = 0; i < m->n.ray.count; i++) c->integrals[i] = (integral){0};
    if (may_repeat) save_input(m);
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

static void report_course(const march *m, const course *c, ritz_column_report *r)
{
    const double error = c->worst.truncation + c->worst.rounding;
    const double tolerated = fmax(m->o.rtol, fmin(2 * c->worst.rounding, sqrt(ritz_type_epsilon(m->v.type))));
    r->residual = fmax(r->residual, error);
    if (r->status == RITZ_OK)
        r->status = c->status != RITZ_OK ? c->status : error <= tolerated ? RITZ_OK : RITZ_STAGNATED;
}

void march_along(march *m, ray along, ritz_block v, ritz_column_report *reports, int64_t *substeps)
{
    m->n.ray = along;
    m->v = v;
    for (int64_t p = 0; p < v.cols; p++) start_course(m, p, m->o.rtol / 2, !m->o.fixed_budget);
    for (int repeats = 1; take_substeps(m, m->v); repeats++) {
        while (take_substeps(m, next_starts(&m->n.bases))) {
        }
        for (int64_t i = 0; (m->o.phi || m->phi_rises) && i < along.count; i++) weigh_integrals(m, i);
        for (int64_t p = 0; p < v.cols; p++) {
            course *c = &m->courses[p];
            reports[p].iterations += c->steps;
            substeps[p] += c->substeps;
            c->steps = c->substeps = 0;
            if (needs_repeat(&m->n, c))
                start_course(m, p, c->aim * (0.01 * m->o.rtol / c->worst.truncation), repeats < MOST_REPEATS);
        }
    }
    for (int64_t p = 0; p < v.cols; p++) report_course(m, &m->courses[p], &reports[p]);
}

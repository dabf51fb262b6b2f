/* The locally optimal block preconditioned conjugate gradient method. Knyazev (2001), with the orthonormal basis of
 * Hetmaniuk and Lehoucq (2006), and P built on coefficients as by Duersch, Shao, Yang and Gu (2018).
 *
 * Locking is soft: a converged column has no W or P, but stays in the Rayleigh-Ritz step. So its error sets no floor to
 * the others' residuals, and it makes way if a better value turns up. */
#include "solvers/lobpcg/iteration.h"

#include "linalg/columnwise.h"
#include "solvers/lobpcg/kernels/rayleigh_ritz.h"
#include "solvers/lobpcg/kernels/residuals.h"

#include <string.h>

typedef struct step {
    const lobpcg *s;
    int64_t width; /* of W, and of the next P */
    effort expected;
    bool refreshes, implicit;
} step;

static residual_args residuals_of(const lobpcg *s, const basis *b)
{
    return (residual_args){s->state, views_of(b->Y), views_of(b->AY), views_of(b->BY), views_of(s->H)};
}

static void measure(const lobpcg *s, const basis *b)
{
    const residual_args args = residuals_of(s, b);
    phase(s->ctx, "vector updates");
    RUN(s->ctx, lobpcg_measure, over_batch(batch_columns(b->Y, 0, s->m)), &args);
}

static void call_preconditioner(const lobpcg *s, ritz_block x, ritz_block r, ritz_block out)
{
    ritz_context *ctx = s->ctx;
    phase(ctx, "preconditioner");
    if (s->o.preconditioner) {
        apply(s->o.preconditioner, r, out, plainly(s->finished));
    } else if (!failed(ctx)) {
        const ritz_apply_info info = {ctx->device.stream, s->finished};
        const int result = s->o.precondition(s->o.precondition_user, x, s->numbers, r, out, &info);
        if (result) fail(ctx, RITZ_CALLBACK_FAILED, "the preconditioner returned %d", result);
    }
    phase(ctx, "vector updates");
}

static bool is_preconditioned(const lobpcg *s)
{
    return s->o.preconditioner || s->o.precondition;
}

/* W = M (A X - B X theta), for the active columns */
static void precondition_residuals(const lobpcg *s, const basis *b, range W)
{
    const batch r = is_preconditioned(s) ? staging(s, b, 0, W.width) : part(b->Y, W);
    const batch x = s->o.precondition ? staging(s, b, 2, W.width) : (batch){0};
    const batch out = s->count > 1 ? staging(s, b, 1, W.width) : part(b->Y, W);
    phase(s->ctx, "vector updates");
    RUN(s->ctx, lobpcg_gather, over_batch(r),
        &(gather_args){residuals_of(s, b), views_of(r), views_of(x), s->numbers, s->finished, W.width, W.first});
    if (!is_preconditioned(s)) return;
    call_preconditioner(s, for_operator(s, x), for_operator(s, r), for_operator(s, out));
    move_columns(s, out, part(b->Y, W), W.first);
    mend_columns(s, part(b->Y, W), W.first, (batch){0}, BAD_PRECONDITIONER);
}

/* Z = the coefficients of the next [X P], and H = Z' H Z */
static batch rayleigh_ritz(const lobpcg *s, int64_t order, int64_t directions)
{
    ritz_context *ctx = s->ctx;
    const int64_t kept = s->m + directions;
    const batch Z = batch_corner(s->Z, order, kept), HZ = batch_corner(s->HZ, order, kept);
    rayleigh_ritz_args args = {.state = s->state,
                               .h = views_of(s->H),
                               .e = views_of(eigensolver_input(&s->eigensolver, order)),
                               .z = views_of(Z),
                               .order = order,
                               .directions = directions};
    const extent crews = over_crews(s->type, s->count, 32 * order, order * order, args.room);
    phase(ctx, "small problems");
    RUN(ctx, lobpcg_pose, crews, &args);
    args.e = views_of(lowest_eigenvectors(ctx, &s->eigensolver, order, s->m, &args.failures));
    RUN(ctx, lobpcg_direct, crews, &args);
    orthonormalize_directions(s, order, directions);
    batch_multiply(ctx, 1, batch_corner(s->H, order, order), Z, 0, HZ);
    batch_inner_products(ctx, Z, HZ, batch_corner(s->H, kept, kept));
    return Z;
}

/* Each product goes where the one before it came from. */
static basis rotated(const lobpcg *s, basis b, int64_t directions)
{
    return s->o.B ? (basis){b.spare, b.Y, b.AY, b.BY, directions} : (basis){b.spare, b.Y, b.spare, b.AY, directions};
}

static void rotate(const lobpcg *s, batch from, batch Z, batch to)
{
    sliced_multiply(s->ctx, batch_columns(from, 0, Z.first.rows), Z, batch_columns(to, 0, Z.first.cols), s->slices);
}

/* Appends the fresh columns, which are X or W, moves to the Ritz vectors, and locks those that have converged. */
static void descend(const lobpcg *s, range fresh, bool implicit, effort expected, bool refreshed)
{
    const int64_t directions = fresh.first ? fresh.width : 0;
    const basis *b = &s->basis, next = rotated(s, *b, directions);
    if (implicit)
        append_implicitly(s, b, fresh);
    else
        append(s, b, fresh, expected);
    const batch Z = rayleigh_ritz(s, fresh.first + fresh.width, directions);
    if (implicit) make_explicit(s, fresh, Z);
    phase(s->ctx, "block products");
    rotate(s, b->Y, Z, next.Y);
    rotate(s, b->AY, Z, next.AY);
    if (s->o.B) rotate(s, b->BY, Z, next.BY);
    measure(s, &next);
    const extent problems = {.format = ritz_type_name(s->type), .rows = 1, .columns = s->count};
    RUN(s->ctx, lobpcg_select, problems, &(select_args){s->state, directions > 0, refreshed});
}

static void queue_step(ritz_context *ctx, const void *data)
{
    (void)ctx;
    const step *next = data;
    const lobpcg *s = next->s;
    const basis *b = &s->basis;
    const range X = {0, s->m}, P = {s->m, b->directions}, W = {s->m + b->directions, next->width};
    if (next->refreshes) {
        append(s, b, X, NEARLY_ORTHONORMAL);
        append(s, b, P, NEARLY_ORTHONORMAL);
    }
    precondition_residuals(s, b, W);
    descend(s, W, next->implicit, next->expected, next->refreshes);
}

static bool is_capturable(const lobpcg *s, int64_t order)
{
    const ritz_operator *B = s->o.B, *M = s->o.preconditioner;
    return s->A->capturable && (!B || B->capturable) && (!M || M->capturable) && !s->o.precondition &&
           eigensolver_is_capturable(s->ctx, s->type, order);
}

static void queue_start(ritz_context *ctx, const void *data)
{
    (void)ctx;
    const lobpcg *s = data;
    const range X = {0, s->m};
    mend_columns(s, part(s->basis.Y, X), 0, part(s->basis.spare, X), BAD_INPUT);
    const effort expected = s->m > s->most_active || s->restarts ? ILL_CONDITIONED : WELL_CONDITIONED;
    descend(s, X, may_append_implicitly(s) && !s->restarts, expected, true);
}

void start_from_x(lobpcg *s, uint64_t draw)
{
    phase(s->ctx, "vector updates");
    randomize(s->ctx, s->o.seed, draw, unstacked(batch_columns(s->basis.spare, 0, s->m)));
    if (is_capturable(s, s->m))
        replay(s->ctx, queue_start, s);
    else
        queue_start(s->ctx, s);
    s->basis = rotated(s, s->basis, 0);
}

void measure_anew(const lobpcg *s)
{
    append(s, &s->basis, (range){0, s->m}, NEARLY_ORTHONORMAL);
    measure(s, &s->basis);
}

/* What the host makes of the last record. */
typedef struct outlook {
    int64_t width; /* the most active columns of any problem; zero once all have stopped */
    int64_t left;  /* iterations until the last of them is spent */
    int64_t iteration;
    bool dropped, near_noise;
    bool far; /* from the goals, so that a step queued ahead is unlikely to be wasted */
} outlook;

static outlook outlook_of(const lobpcg *s, bool after_start)
{
    outlook ahead = {0};
    for (const lobpcg_problem *p = s->problems; p < s->problems + s->count; p++) {
        if (p->stage == BROKEN) return (outlook){0};
        ahead.iteration = max64(ahead.iteration, p->iterations);
        if (p->stage != RUNNING || p->complete) continue;
        ahead.width = max64(ahead.width, after_start ? p->width : p->active);
        ahead.left = max64(ahead.left, p->max_iterations - p->iterations);
        ahead.dropped |= p->dropped != 0;
        ahead.near_noise |= p->near_noise != 0;
        ahead.far |= !after_start && (!s->o.monitor || s->o.sampled_monitor) && p->excess > 1e4;
    }
    return ahead;
}

static void tell_monitor(lobpcg *s, int64_t iteration)
{
    for (int64_t p = 0; p < s->count; p++)
        for (int64_t j = 0; j < s->given; j++) {
            const lobpcg_pair pair = j < s->problems[p].given ? s->pairs[p * s->m + j] : (lobpcg_pair){0};
            s->residuals[p * s->given + j] = pair.residual;
            s->values[p * s->given + j] = pair.value;
        }
    const ritz_progress progress = {
        .iteration = iteration, .count = s->count * s->given, .residuals = s->residuals, .values = s->values};
    s->cancelled = s->o.monitor(s->o.monitor_user, &progress) != 0;
}

/* Plain residuals are orthogonal to X and P already, by the Galerkin condition. */
static effort usual_effort(const lobpcg *s)
{
    return is_preconditioned(s) || s->o.B ? WELL_CONDITIONED : NEARLY_ORTHOGONAL_TO_THE_REST;
}

/* The host chooses only the width of W and the effort. Both may be out of date: a problem with more active columns
 * than that takes the first, and one with fewer leaves the rest zero. */
void iterate_until_stopped(lobpcg *s)
{
    ritz_context *ctx = s->ctx;
    const size_t bytes = s->o.monitor ? record_bytes(s) : problems_bytes(s);
    feed *records = &s->records;
    step next = {.s = s, .expected = usual_effort(s), .implicit = may_append_implicitly(s)};
    outlook ahead = outlook_of(s, true);
    if (!ahead.width) feed_queue(ctx, records, (chunk){.record = s->state.problems, .record_bytes = bytes});
    for (int64_t steps = 0; !failed(ctx);) {
        const int64_t unread = records->queued - records->read;
        if (ahead.left > unread && !s->cancelled && feed_has_room(ctx, records) && (!unread || ahead.far)) {
            next.width = ahead.width;
            next.refreshes = ++steps % REFRESH_INTERVAL == 0;
            if (next.refreshes) next.expected = usual_effort(s);
            const bool replayable = is_capturable(s, s->m + s->basis.directions + next.width);
            feed_queue(ctx, records, (chunk){queue_step, &next, replayable, s->state.problems, bytes});
            s->basis = rotated(s, s->basis, next.width);
            continue;
        }
        const void *record = unread ? feed_read(ctx, records) : NULL;
        if (!record) break;
        memcpy(s->problems, record, bytes);
        ahead = outlook_of(s, false);
        if (ahead.dropped && !next.implicit && next.expected < ILL_CONDITIONED) next.expected++;
        /* Such a residual leans on X, and an implicit step would multiply the error that it came from. */
        if (ahead.dropped || ahead.near_noise) next.implicit = false;
        if (s->o.monitor && ahead.iteration) tell_monitor(s, ahead.iteration);
    }
    feed_reset(records);
}

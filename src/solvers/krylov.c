#include "solvers/krylov.h"

#include "linalg/columnwise.h"
#include "linalg/kernels/basis.h"
#include "linalg/products.h"

#include <math.h>

enum { LONGEST_CHUNK = 4 };

static size_t step_bytes_of(const krylov *kr)
{
    const size_t h_bytes = kr->method == &arnoldi ? (size_t)kr->capacity * ritz_type_size(kr->V.type) : 0;
    return sizeof(krylov_step) + (h_bytes + 15) / 16 * 16;
}

void take_krylov(krylov *kr)
{
    ritz_context *ctx = kr->ctx;
    const int64_t m = kr->capacity;
    kr->V = take_block(ctx, kr->V.type, kr->V.rows, kr->V.cols);
    kr->step_bytes = step_bytes_of(kr);
    kr->device_state = pool_take(ctx, DEVICE_MEMORY, m + 1, kr->step_bytes);
    kr->g = pool_take(ctx, DEVICE_MEMORY, m, ritz_type_size(kr->V.type));
    kr->last_norm = pool_take(ctx, DEVICE_MEMORY, 1, sizeof *kr->last_norm);
    kr->values = pool_take(ctx, HOST_MEMORY, m, sizeof *kr->values);
    kr->estimates = pool_take(ctx, HOST_MEMORY, m, sizeof *kr->estimates);
    kr->state = pool_take(ctx, HOST_MEMORY, m + 1, sizeof(krylov_step));
    if (kr->method == &arnoldi) kr->H = take_small(ctx, kr->V.type, m + 1, m);
    kr->records = open_feed(ctx, LONGEST_CHUNK * kr->step_bytes);

    if (failed(ctx)) return;

    _Static_assert(sizeof(krylov_state) <= sizeof(krylov_step), "the state takes the room of one step");
    kr->steps = (krylov_step *)(kr->state + 1);
    kr->chunk_steps = chunk_length(ctx, step_seconds(kr), min64(LONGEST_CHUNK, longest_chunk(kr->A)));
}

size_t krylov_memory(const krylov *kr)
{
    const ritz_context *ctx = kr->ctx;
    const ritz_block V = kr->V;
    const int64_t m = kr->capacity + 1;
    if (m > INT32_MAX / 4) return SIZE_MAX;
    const size_t squares = ctx->device.is_gpu ? 2 : 10, vectors = 16; /* small ones, alive at once */
    const size_t small = bytes_mad(squares, small_memory(ctx, V.type, m, m),
                                   vectors * small_memory(ctx, RITZ_C128, m, 2) +
                                       2 * pool_cost(ctx, DEVICE_MEMORY, m, step_bytes_of(kr)) +
                                       feed_memory(ctx, LONGEST_CHUNK * step_bytes_of(kr)));
    const size_t parts[] = {block_memory(ctx, V.type, V.rows, V.cols), products_memory(ctx, V.type, V.rows, m),
                            apply_memory(kr->A, V.type, kr->needed, false)};
    size_t bytes = small;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) bytes = bytes_mad(1, parts[i], bytes);
    return bytes;
}

double step_seconds(const krylov *kr)
{
    const bool is_lanczos = kr->method == &lanczos;
    return iteration_seconds(kr->A, kr->V.type, is_lanczos ? 3 : 4, is_lanczos ? 6 : (double)kr->capacity);
}

void orthonormalize_column(krylov *kr, int64_t j)
{
    phase(kr->ctx, "orthogonalisation");
    orthogonalize(kr->ctx, ritz_columns(kr->V, 0, j), column_of(kr->V, j), (ritz_block){0});
    normalize(kr->ctx, column_of(kr->V, j), kr->last_norm);
}

void start_from_column(krylov *kr)
{
    orthonormalize_column(kr, kr->locked);
    kr->size = kr->locked;
    kr->log_betas = 0;
    if (failed(kr->ctx)) return;
    for (int64_t i = 0; i < kr->locked; i++) kr->steps[i] = (krylov_step){.alpha = creal(kr->values[i])};
    if (kr->H.data) small_clear(ritz_columns(kr->H, kr->locked, kr->capacity - kr->locked));
}

void start_at_random(krylov *kr)
{
    phase(kr->ctx, "vector updates");
    randomize(kr->ctx, kr->o.seed, ++kr->draws, column_of(kr->V, kr->locked));
    start_from_column(kr);
}

void resume_steps(krylov *kr)
{
    if (failed(kr->ctx)) return;
    const double epsilon = epsilon_of(kr);
    const int64_t known = kr->method == &lanczos ? kr->size : 0;
    *kr->state = (krylov_state){.norm = kr->norm,
                                .locked_error = kr->locked_error,
                                .most_overlap = kr->always_project ? 0 : sqrt(epsilon) / 4,
                                .locked = kr->locked};
    for (int64_t i = 0; i < known; i++)
        kr->steps[i] =
            (krylov_step){.alpha = kr->steps[i].alpha, .beta = kr->steps[i].beta, .omega = {epsilon, epsilon}};
    upload(kr->ctx, kr->device_state, kr->state, sizeof *kr->state + (size_t)known * sizeof *kr->steps);
    kr->queued = kr->size;
}

void pause_steps(krylov *kr)
{
    while (!feed_is_empty(&kr->records) && feed_read(kr->ctx, &kr->records)) {
    }
    feed_reset(&kr->records);
}

static krylov_step *device_step(const krylov *kr, int64_t j)
{
    return (krylov_step *)((char *)(kr->device_state + 1) + (size_t)j * kr->step_bytes);
}

typedef struct step_range {
    const krylov *kr;
    int64_t first, end;
} step_range;

static void queue_steps(ritz_context *ctx, const void *data)
{
    const step_range *range = data;
    const krylov *kr = range->kr;
    for (int64_t j = range->first; j < range->end; j++) {
        const krylov_args step = {view_of(kr->V), j, kr->device_state, device_step(kr, j), kr->g};
        const ritz_block w = column_of(kr->V, j + 1);
        kr->method->queue_step(kr, &step);
        RUN(ctx, basis_project, over(ritz_columns(kr->V, 0, j + 1)),
            &(project_args){step.basis, w.data, kr->g, kr->method == &arnoldi ? step.step + 1 : NULL, j + 1,
                            &step.step->projected, &kr->device_state->finished});
        RUN(ctx, krylov_extend, over_deep(w, kr->method == &arnoldi ? j : 0), &step);
    }
}

/* Chunks end on multiples of their length, so the same ones recur from restart to restart and from solve to solve. */
static int64_t end_of_chunk(const krylov *kr, int64_t first, int64_t limit)
{
    return min64(limit, (first / kr->chunk_steps + 1) * kr->chunk_steps);
}

/* What is left of w is mostly the rounding error of the projections, so it gets two more, and a norm that is safe. */
static double mend_next_vector(krylov *kr, int64_t j)
{
    double beta = 0;
    pause_steps(kr);
    orthonormalize_column(kr, j);
    fetch(kr->ctx, &beta, kr->last_norm, sizeof beta);
    return beta > VANISHED * epsilon_of(kr) * kr->norm ? beta : 0;
}

/* False if the run stopped at this step. */
static bool absorb(krylov *kr, const krylov_step *step)
{
    kr->outcome.iterations++;
    kr->outcome.applications++;
    if (step->outcome == MET_NOT_FINITE) {
        fail(kr->ctx, RITZ_NOT_FINITE,
             "at step %" PRId64 " the operator gave a value that is not finite, or beyond 1e150",
             kr->outcome.iterations);
        return false;
    }
    const int64_t j = kr->size;
    const bool extended = step->outcome == EXTENDED;
    const double rest = kr->method->absorb(kr, step);
    kr->norm = fmax(kr->norm, rest);
    kr->size++;
    kr->beta = kr->size == kr->V.rows ? 0 : extended ? step->beta : mend_next_vector(kr, kr->size);
    kr->norm = fmax(kr->norm, hypot(rest, kr->beta));
    kr->log_betas += log(kr->beta);
    kr->steps[j].beta = kr->beta;
    if (kr->H.data) set_entry(kr->H, j + 1, j, kr->beta);
    return extended;
}

bool advance(krylov *kr)
{
    ritz_context *ctx = kr->ctx;
    const int64_t budget = kr->o.max_iterations - kr->outcome.iterations;
    const int64_t limit = kr->size + min64(kr->capacity - kr->size, max64(budget, 1));
    while (kr->queued < limit && feed_has_room(ctx, &kr->records)) {
        const step_range next = {kr, kr->queued, end_of_chunk(kr, kr->queued, limit)};
        feed_queue(ctx, &kr->records,
                   (chunk){queue_steps, &next, kr->A->capturable, device_step(kr, next.first),
                           (size_t)(next.end - next.first) * kr->step_bytes});
        kr->queued = next.end;
    }

    const char *record = feed_read(ctx, &kr->records);
    if (!record) return false;
    for (const int64_t end = end_of_chunk(kr, kr->size, limit); kr->size < end; record += kr->step_bytes)
        if (!absorb(kr, (const krylov_step *)record)) return false;
    return kr->size < limit;
}

void recombine(krylov *kr, int64_t source, ritz_block s, int64_t first)
{
    phase(kr->ctx, "block products");
    const ritz_block on_device = small_to_device(kr->ctx, s, kr->V.type);
    rotate(kr->ctx, ritz_columns(kr->V, source, s.rows), on_device, ritz_columns(kr->V, first, s.cols));
    pool_give(kr->ctx, on_device.data);
}

#include "solvers/eigen/krylov.h"

#include "linalg/columnwise.h"

#include <math.h>

enum { LONGEST_CHUNK = 4 };

static bool is_lanczos(const krylov *kr)
{
    return kr->method == &lanczos;
}

static int64_t sides_of(const krylov *kr)
{
    return kr->U.rows ? 2 : 1;
}

static size_t step_bytes_of(const krylov *kr)
{
    return (size_t)sides_of(kr) * step_bytes(kr->V.type, kr->capacity, is_lanczos(kr));
}

/* Two sides are taken as two sequences of one, so that a step's records lie together, and then told apart. */
static void take_sides(krylov *kr)
{
    kr->sequence = take_sequences(kr->ctx, kr->V, sides_of(kr), kr->capacity, is_lanczos(kr));
    if (sides_of(kr) == 1 || failed(kr->ctx)) return;
    kr->U = take_block(kr->ctx, kr->U.type, kr->U.rows, kr->U.cols);
    fill(kr->ctx, 0, column_of(kr->U, 0));
    kr->sequence.on_device.count = 1;
    kr->sequence.on_device.step_bytes *= 2;
    kr->left_sequence = kr->sequence;
    kr->left_sequence.V = kr->U;
    step_args *left = &kr->left_sequence.on_device;
    left->V = view_of(kr->U);
    left->records += left->step_bytes / 2;
    left->states++;
    left->finished++;
}

void take_krylov(krylov *kr)
{
    ritz_context *ctx = kr->ctx;
    const int64_t m = kr->capacity;
    kr->V = take_block(ctx, kr->V.type, kr->V.rows, kr->V.cols);
    take_sides(kr);
    kr->last_norm = pool_take(ctx, DEVICE_MEMORY, 1, sizeof *kr->last_norm);
    kr->values = pool_take(ctx, HOST_MEMORY, m, sizeof *kr->values);
    kr->answers = kr->problem.kind == NO_TRANSFORM ? kr->values : pool_take(ctx, HOST_MEMORY, m, sizeof *kr->answers);
    kr->estimates = pool_take(ctx, HOST_MEMORY, m, sizeof *kr->estimates);
    kr->steps = pool_take(ctx, HOST_MEMORY, m, sizeof *kr->steps);
    if (!is_lanczos(kr)) kr->H = take_small(ctx, kr->V.type, m + 1, m);
    kr->records = open_feed(ctx, LONGEST_CHUNK * step_bytes_of(kr));
    kr->chunk_steps = chunk_length(ctx, seconds_per_step(kr), min64(LONGEST_CHUNK, longest_chunk(kr->A)));
}

size_t krylov_memory(const krylov *kr)
{
    const ritz_context *ctx = kr->ctx;
    const ritz_block V = kr->V;
    const int64_t m = kr->capacity + 1, width = max64(kr->needed, kr->o.block_size),
                  longest = max64(V.rows, kr->U.rows);
    if (m > INT32_MAX / 4) return SIZE_MAX;
    const size_t squares = ctx->device.is_gpu ? 2 : 10, vectors = 16; /* small ones, alive at once */
    const bool has_temporary = kr->problem.kind != NO_TRANSFORM || kr->o.block_size > 1;
    const size_t parts[] = {
        block_memory(ctx, V.type, V.rows, V.cols),
        block_memory(ctx, V.type, kr->U.rows, kr->U.cols),
        has_temporary ? bytes_mad(2, block_memory(ctx, V.type, V.rows, max64(kr->o.block_size, 2)), 0) : 0,
        products_memory(ctx, V.type, longest, m),
        apply_memory(kr->A, V.type, width, true),
        bytes_mad(squares, small_memory(ctx, V.type, m, m), vectors * small_memory(ctx, RITZ_C128, m, 2)),
        pool_cost(ctx, HOST_MEMORY, m, sizeof(krylov_step)),
        sequences_memory(ctx, V.type, sides_of(kr), m, is_lanczos(kr)),
        feed_memory(ctx, LONGEST_CHUNK * step_bytes_of(kr))};
    size_t bytes = 0;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) bytes = bytes_mad(1, parts[i], bytes);
    return bytes;
}

double seconds_per_step(const krylov *kr)
{
    return (double)sides_of(kr) * step_seconds(kr->A, kr->V.type, is_lanczos(kr), kr->capacity / 3 / sides_of(kr));
}

int64_t products_per_step(const krylov *kr)
{
    return kr->problem.kind == CHEBYSHEV ? kr->problem.degree : sides_of(kr);
}

void apply_counted(krylov *kr, const ritz_operator *A, ritz_block x, ritz_block out)
{
    phase(kr->ctx, "operator");
    apply(A, x, out, plainly(NULL));
    kr->outcome.applications += x.cols;
}

void refuse_not_finite(ritz_context *ctx)
{
    fail(ctx, RITZ_NOT_FINITE, "the operator gave a value that is not finite");
}

void orthonormalize_column(krylov *kr, ritz_block basis, int64_t j)
{
    phase(kr->ctx, "orthogonalisation");
    orthogonalize(kr->ctx, ritz_columns(basis, 0, j), column_of(basis, j), (ritz_block){0});
    normalize(kr->ctx, column_of(basis, j), kr->last_norm);
}

void randomize_columns(krylov *kr, ritz_block x)
{
    phase(kr->ctx, "vector updates");
    randomize(kr->ctx, kr->o.seed, ++kr->draws, x);
}

/* A Lanczos restart costs about 2.6 m flops for each row and step. On a CPU that outweighs the steps of a cheap
 * operator long before the basis is full, and a shorter cycle converges hardly slower. */
int64_t cycle_after_restart(const krylov *kr)
{
    const ritz_block V = kr->V;
    if (!is_lanczos(kr) || kr->ctx->device.is_gpu || kr->o.basis_size || kr->A->calls_back || V.rows < 8192)
        return kr->capacity;
    const double step_bytes_per_row = kr->A->bytes / (double)V.rows + 8 * (double)ritz_type_size(V.type);
    const double flops_per_byte = ritz_type_is_complex(V.type) ? 0.25 : 1;
    return min64(kr->capacity,
                 max64((int64_t)(step_bytes_per_row * flops_per_byte / 2.6), kr->locked + 2 * kr->k + 24));
}

void start_from_column(krylov *kr)
{
    orthonormalize_column(kr, kr->V, kr->locked);
    kr->size = kr->locked;
    kr->cycle = kr->locked || kr->k > 1 ? cycle_after_restart(kr) : kr->capacity; /* one pair may need no restart */
    kr->log_betas = 0;
    kr->sequences++;
    if (has_wide_range(&kr->problem)) kr->norm = 0;
    if (failed(kr->ctx)) return;
    for (int64_t i = 0; i < kr->locked; i++) kr->steps[i] = (krylov_step){.alpha = creal(kr->values[i])};
    if (kr->H.data) small_clear(ritz_columns(kr->H, kr->locked, kr->capacity - kr->locked));
}

void resume_steps(krylov *kr)
{
    if (failed(kr->ctx)) return;
    const double epsilon = epsilon_of(kr);
    const int64_t known = kr->method == &lanczos ? kr->size : 0;
    const krylov_state state = {.reproject_below = 1,
                                .norm = kr->norm,
                                .locked_error = kr->locked_error,
                                .most_overlap = kr->always_project ? 0 : sqrt(epsilon) / 4,
                                .locked = kr->locked};
    for (int64_t i = 0; i < known; i++)
        kr->steps[i] =
            (krylov_step){.alpha = kr->steps[i].alpha, .beta = kr->steps[i].beta, .omega = {epsilon, epsilon}};
    reset_sequences(&kr->sequence, state, NULL);
    if (kr->U.data) reset_sequences(&kr->left_sequence, state, NULL);
    upload(kr->ctx, records_of_step(&kr->sequence, 0), kr->steps, (size_t)known * sizeof *kr->steps);
    kr->queued = kr->resumed_at = kr->size;
}

void pause_steps(krylov *kr)
{
    while (!feed_is_empty(&kr->records) && feed_read(kr->ctx, &kr->records)) {
    }
    feed_reset(&kr->records);
}

void queue_plain_step(const krylov *kr, int64_t j)
{
    queue_step(&kr->sequence, kr->A, j);
}

typedef struct step_range {
    const krylov *kr;
    int64_t first, end;
} step_range;

static void queue_steps(ritz_context *ctx, const void *data)
{
    const step_range *range = data;
    (void)ctx;
    for (int64_t j = range->first; j < range->end; j++) range->kr->method->queue_step(range->kr, j);
}

/* Chunks end on multiples of their length, so the same ones recur from restart to restart and from solve to solve. */
static int64_t end_of_chunk(const krylov *kr, int64_t first, int64_t limit)
{
    return min64(limit, (first / kr->chunk_steps + 1) * kr->chunk_steps);
}

/* What is left of w is mostly the rounding error of the projections, so it gets two more, and a norm that is safe. */
double mend_column(krylov *kr, ritz_block basis, int64_t j)
{
    double norm = 0;
    pause_steps(kr);
    orthonormalize_column(kr, basis, j);
    fetch(kr->ctx, &norm, kr->last_norm, sizeof norm);
    if (!isfinite(norm)) refuse_not_finite(kr->ctx);
    return norm > VANISHED * epsilon_of(kr) * kr->norm ? norm : 0;
}

bool end_step(krylov *kr, const krylov_step *step, double rest)
{
    kr->outcome.iterations++;
    kr->outcome.applications += products_per_step(kr);
    if (step->outcome == MET_NOT_FINITE) {
        fail(kr->ctx, RITZ_NOT_FINITE,
             "at step %" PRId64 " the operator gave a value that is not finite, or beyond 1e150",
             kr->outcome.iterations);
        return false;
    }
    const bool extended = step->outcome == EXTENDED;
    kr->norm = fmax(kr->norm, rest);
    kr->size++;
    kr->beta = kr->size == kr->V.rows ? 0 : extended ? step->beta : mend_column(kr, kr->V, kr->size);
    kr->norm = fmax(kr->norm, hypot(rest, kr->beta));
    kr->log_betas += log(kr->beta);
    return extended;
}

bool advance(krylov *kr)
{
    ritz_context *ctx = kr->ctx;
    const int64_t budget = kr->o.max_iterations - kr->outcome.iterations;
    const int64_t limit = kr->size + min64(kr->cycle - kr->size, max64(budget, 1));
    while (kr->queued < limit && feed_has_room(ctx, &kr->records)) {
        const step_range next = {kr, kr->queued, end_of_chunk(kr, kr->queued, limit)};
        feed_queue(ctx, &kr->records,
                   (chunk){queue_steps, &next, kr->A->capturable && (!kr->adjoint || kr->adjoint->capturable),
                           records_of_step(&kr->sequence, next.first),
                           (size_t)(next.end - next.first) * step_bytes_of(kr)});
        kr->queued = next.end;
    }

    const char *record = feed_read(ctx, &kr->records);
    if (!record) return false;
    for (const int64_t end = end_of_chunk(kr, kr->size, limit); kr->size < end; record += step_bytes_of(kr))
        if (!kr->method->absorb(kr, (const krylov_step *)record)) return false;
    return kr->size < limit;
}

void recombine(krylov *kr, ritz_block basis, int64_t source, ritz_block s, int64_t first)
{
    phase(kr->ctx, "block products");
    const ritz_block on_device = small_to_device(kr->ctx, s, kr->V.type);
    rotate(kr->ctx, ritz_columns(basis, source, s.rows), on_device, ritz_columns(basis, first, s.cols));
    pool_give(kr->ctx, on_device.data);
}

/* A function of a Hermitian operator needs the three-term recurrence alone: the loss of orthogonality can delay it, but
 * costs no accuracy. Druskin, Greenbaum and Knizhnerman (1998). Partial reorthogonalisation would cost some, as its
 * corrections are not part of the projection. */
#include "solvers/exponential/basis.h"

#include "solvers/solver.h"

#include <string.h>

enum {
    LONGEST_CHUNK = 6,
    FEWEST_TARGETS = 16,
    FULL_LAUNCH = 1 << 16 /* entries: a launch on fewer takes as long */
};

/* A basis that can fill the space is kept orthogonal, which makes it exact for any time. */
static bool is_three_term(const ritz_operator *A, int64_t capacity)
{
    return A->hermitian && capacity < A->rows;
}

static int64_t target_bytes(ritz_type type, int64_t capacity)
{
    return (int64_t)sizeof(target) + ceil_div(capacity * (int64_t)ritz_type_size(type), 16) * 16;
}

static int64_t target_room(int64_t width)
{
    return max64(2 * width, FEWEST_TARGETS);
}

krylov_bases take_bases(const ritz_operator *A, ritz_type type, int64_t width, int64_t capacity)
{
    ritz_context *ctx = A->ctx;
    const bool three_term = is_three_term(A, capacity);
    krylov_bases b = {.A = A,
                      .capacity = capacity,
                      .step_seconds = three_term ? iteration_seconds(A, type, 1, 4) : step_seconds(A, type, false, 8),
                      .target_room = target_room(width),
                      .target_bytes = target_bytes(type, capacity)};
    const ritz_block V = take_block(ctx, type, A->rows, (capacity + 1) * width);
    b.sequence = take_sequences(ctx, V, width, capacity + 1, three_term);
    const size_t step_bytes_of_all = (size_t)(width * b.sequence.on_device.step_bytes);
    if (!failed(ctx)) b.sequence.on_device.records += step_bytes_of_all; /* room for step -1 */
    b.records = pool_take(ctx, HOST_MEMORY, capacity + 1, step_bytes_of_all);
    b.feed = open_feed(ctx, (LONGEST_CHUNK + 1) * step_bytes_of_all);
    b.chunk_steps = chunk_length(ctx, b.step_seconds, min64(LONGEST_CHUNK, longest_chunk(A)));
    b.idle = pool_take(ctx, DEVICE_MEMORY, width, sizeof *b.idle);
    b.targets = pool_take(ctx, HOST_MEMORY, b.target_room, (size_t)b.target_bytes);
    b.targets_on_device = pool_take(ctx, DEVICE_MEMORY, b.target_room, (size_t)b.target_bytes);
    return b;
}

size_t bases_memory(const ritz_operator *A, ritz_type type, int64_t width, int64_t capacity)
{
    const ritz_context *ctx = A->ctx;
    const bool three_term = is_three_term(A, capacity);
    const size_t step_bytes_of_all = (size_t)width * step_bytes(type, capacity + 1, three_term);
    const size_t small = sequences_memory(ctx, type, width, capacity + 1, three_term) +
                         pool_cost(ctx, HOST_MEMORY, capacity + 1, step_bytes_of_all) +
                         feed_memory(ctx, (LONGEST_CHUNK + 1) * step_bytes_of_all) +
                         pool_cost(ctx, DEVICE_MEMORY, width, sizeof(int32_t)) +
                         2 * pool_cost(ctx, DEVICE_MEMORY, target_room(width), (size_t)target_bytes(type, capacity));
    return bytes_mad(1, block_memory(ctx, type, A->rows, (capacity + 1) * width),
                     bytes_mad(1, apply_memory(A, type, width, false), small));
}

/* This launch alone sees the caller's block, so it stays out of the graphs, which then serve any v. */
void start_bases(krylov_bases *b, ritz_block from, const int32_t *idle)
{
    ritz_context *ctx = b->A->ctx;
    bool any_idle = false;
    for (int64_t p = 0; p < from.cols; p++) any_idle |= idle[p];
    phase(ctx, "vector updates");
    if (any_idle) upload(ctx, b->idle, idle, (size_t)from.cols * sizeof *idle);
    b->sequence.on_device.count = from.cols;
    b->queued = b->known = -1;
    const ritz_block start = vectors_of_step(&b->sequence, 0);
    RUN(ctx, exponential_load, over(start),
        &(load_args){b->sequence.on_device, view_of(from), from.type != start.type, any_idle ? b->idle : NULL});
}

static void queue_lanczos_step(const krylov_bases *b, const step_args *step)
{
    ritz_context *ctx = b->A->ctx;
    const ritz_block w = vectors_of_step(&b->sequence, step->j + 1);
    phase(ctx, "operator");
    apply(b->A, vectors_of_step(&b->sequence, step->j), w,
          (epilogue){.scale = {1, 0}, .dots = step->dots, .finished = step->finished}); /* w = A u_j, u_j'w */
    phase(ctx, "orthogonalisation");
    RUN(ctx, exponential_lanczos, over_deep(w, 4), step);
    if (step->j == 0) RUN(ctx, exponential_normalize, over(w), step);
}

typedef struct step_range {
    const krylov_bases *b;
    int64_t first, end;
} step_range;

static void queue_steps(ritz_context *ctx, const void *data)
{
    const step_range *range = data;
    const sequences *s = &range->b->sequence;
    step_args step = s->on_device;
    for (step.j = range->first; step.j < range->end; step.j++) {
        if (step.j < 0)
            RUN(ctx, exponential_normalize, over(vectors_of_step(s, 0)), &step);
        else if (s->three_term)
            queue_lanczos_step(range->b, &step);
        else
            queue_step(s, range->b->A, step.j);
    }
}

static size_t bytes_of_steps(const krylov_bases *b, int64_t steps)
{
    return (size_t)(steps * b->sequence.on_device.count * b->sequence.on_device.step_bytes);
}

/* Chunks end on multiples of their length where they can, so the same ones recur from call to call. The first two are
 * queued before anything is known, and are half as long. */
static void queue_chunk_up_to(krylov_bases *b, int64_t limit)
{
    const int64_t end = b->queued < 0 ? ceil_div(b->chunk_steps, 2) : (b->queued / b->chunk_steps + 1) * b->chunk_steps;
    const step_range next = {b, b->queued, min64(limit, end)};
    b->chunk_ends[b->feed.queued % 2] = b->queued = next.end;
    feed_queue(b->A->ctx, &b->feed,
               (chunk){queue_steps, &next, b->A->capturable, records_of_step(&b->sequence, next.first),
                       bytes_of_steps(b, next.end - next.first)});
}

void grow_bases(krylov_bases *b, int64_t expected, int64_t limit)
{
    ritz_context *ctx = b->A->ctx;
    const int64_t wanted = min64(limit, max64(expected, b->known + 1));
    while (b->queued < wanted && feed_has_room(ctx, &b->feed)) queue_chunk_up_to(b, wanted);
    const int64_t end = b->chunk_ends[b->feed.read % 2];
    const char *arrived = feed_read(ctx, &b->feed);
    if (!arrived) return;
    memcpy(b->records + bytes_of_steps(b, b->known + 1), arrived, bytes_of_steps(b, end - b->known));
    b->known = end;
}

void retire_bases(const krylov_bases *b, const int32_t *idle)
{
    ritz_context *ctx = b->A->ctx;
    const step_args *s = &b->sequence.on_device;
    const bool columns_come_free = ctx->device.is_gpu && !b->A->calls_back && b->A->rows * s->count < FULL_LAUNCH;
    if (columns_come_free) return;
    for (int64_t first = 0; first < s->count; first += 64) {
        const extent flags = {ritz_type_name(b->sequence.V.type), .rows = 1, .columns = min64(64, s->count - first)};
        retire_args args = {.finished = s->finished + first};
        for (int64_t p = 0; p < flags.columns; p++) args.which |= (uint64_t)(idle[first + p] != 0) << p;
        if (args.which) RUN(ctx, exponential_retire, flags, &args);
    }
}

double complex projected_entry(const krylov_bases *b, int64_t p, int64_t i, int64_t j)
{
    if (i > j || (i < j && b->A->hermitian)) return step_of(b, p, min64(i, j))->beta;
    if (b->sequence.three_term) return step_of(b, p, j)->alpha;
    const ritz_block h = {.data = (void *)(step_of(b, p, j) + 1), .type = b->sequence.V.type};
    return b->A->hermitian ? creal(entry(h, i, 0)) : entry(h, i, 0);
}

double imaginary_diagonal(const krylov_bases *b, int64_t p, int64_t j)
{
    if (b->sequence.three_term) return step_of(b, p, j)->overlap;
    return cimag(entry((ritz_block){.data = (void *)(step_of(b, p, j) + 1), .type = b->sequence.V.type}, j, 0));
}

static void assemble_targets(krylov_bases *b)
{
    ritz_context *ctx = b->A->ctx;
    const size_t bytes = (size_t)(b->target_count * b->target_bytes);
    assemble_args args = {view_of(b->sequence.V), b->sequence.on_device.count, .target_bytes = b->target_bytes};
    phase(ctx, "block products");
    if (bytes > sizeof args.words) {
        upload(ctx, b->targets_on_device, b->targets, bytes);
        args.targets = b->targets_on_device;
    } else if (bytes) {
        memcpy(args.words, b->targets, bytes);
    }
    RUN(ctx, exponential_assemble, over_deep(ritz_columns(b->sequence.V, 0, b->target_count), b->known), &args);
    b->target_count = 0;
}

void combine_basis(krylov_bases *b, target t, const double complex *c)
{
    if (b->target_count == b->target_room) assemble_targets(b);
    target *place = (target *)(b->targets + b->target_count++ * b->target_bytes);
    *place = t;
    const ritz_block coefficients = {.data = place + 1, .type = b->sequence.V.type};
    for (int64_t j = 0; j < t.count; j++)
        set_entry(coefficients, j, 0, b->sequence.three_term ? c[j] / step_of(b, t.sequence, j - 1)->length : c[j]);
}

void close_bases(krylov_bases *b)
{
    assemble_targets(b);
    while (!feed_is_empty(&b->feed) && feed_read(b->A->ctx, &b->feed)) {
    }
    feed_reset(&b->feed);
}

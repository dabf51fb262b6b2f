/* On the GPU a matrix whose triangle fits shared memory goes to kernels of our own, and a larger one to cuSOLVER. The
 * CPU has LAPACK, but its reference build runs the GPU's kernels on the smaller orders, so that they are tested. */
#include "linalg/eigenvectors.h"

#include "linalg/kernels/householder.h"

static size_t reduction_room(ritz_type type, int64_t n)
{
    return room_bytes((size_t)(n * (n + 1) / 2 + 3 * n + LARGEST_CREW) * ritz_type_size(type) +
                      MOST_TEAMS * sizeof(double));
}

static size_t iteration_room(int64_t n, int64_t m)
{
    return room_bytes((size_t)(2 * n + 3 * m + (n | 1) * m) * sizeof(double));
}

static int64_t numbers_of(int64_t n, int64_t m)
{
    return 3 * n + 3 * n * m;
}

/* The largest order, up to this one, that our own kernels take. */
static int64_t own_order(const ritz_context *ctx, ritz_type type, int64_t order)
{
    const device *d = &ctx->device;
    const size_t room = d->is_gpu ? d->shared_bytes : d->lanes_bytes ? 0 : (size_t)96 << 10;
    int64_t n = room ? min64(order, LARGEST_CREW / 2) : 0;
    while (n > 0 && reduction_room(type, n) > room) n--;
    return n;
}

bool eigensolver_is_capturable(const ritz_context *ctx, ritz_type type, int64_t order)
{
    return own_order(ctx, type, order) == order;
}

/* As many vectors as take the place of the reduction's own. */
static int64_t reflected_together(int64_t n)
{
    return min64(8, 3 + LARGEST_CREW / max64(n, 1));
}

/* For one matrix, enough for any of the four kernels. */
static int64_t spill_bytes(ritz_type type, int64_t n, int64_t m)
{
    const size_t for_each_vector = (size_t)m * room_bytes(2 * (size_t)n * sizeof(double));
    return max64((int64_t)reduction_room(type, n) * ceil_div(m, reflected_together(n)),
                 max64((int64_t)iteration_room(n, m), (int64_t)for_each_vector));
}

static eigenproblems sized(ritz_context *ctx, eigenproblems e)
{
    e.workspace_bytes = 0;
    if (!failed(ctx) && !eigensolver_is_capturable(ctx, e.type, e.order))
        check_device(ctx, ctx->device.ops->size_workspace(&ctx->device, &e));
    return e;
}

eigensolver take_eigensolver(ritz_context *ctx, ritz_type type, int64_t order, int64_t wanted, int64_t count)
{
    const int64_t n = own_order(ctx, type, order), m = min64(n, wanted);
    eigensolver s = {.library = {.type = type, .order = order, .count = count}};
    s.library.matrices = pool_take(ctx, DEVICE_MEMORY, count, (size_t)(order * order) * ritz_type_size(type));
    s.library.values = pool_take(ctx, DEVICE_MEMORY, count, (size_t)order * sizeof(double));
    s.library.failures = pool_take(ctx, DEVICE_MEMORY, count, sizeof(int32_t));
    s.library = sized(ctx, s.library);
    s.library.workspace = pool_take(ctx, DEVICE_MEMORY, (int64_t)s.library.workspace_bytes, 1);
    s.vectors = take_stack(ctx, type, n, 2 * m, count);
    s.numbers = pool_take(ctx, DEVICE_MEMORY, count, (size_t)numbers_of(n, m) * sizeof(double));
    s.spill = pool_take(ctx, DEVICE_MEMORY, count, (size_t)spill_bytes(type, n, m));
    return s;
}

size_t eigensolver_memory(ritz_context *ctx, ritz_type type, int64_t order, int64_t wanted, int64_t count)
{
    const int64_t n = own_order(ctx, type, order), m = min64(n, wanted);
    const eigenproblems e = sized(ctx, (eigenproblems){.type = type, .order = order, .count = count});
    const size_t for_each[] = {(size_t)(order * order) * ritz_type_size(type), (size_t)order * sizeof(double),
                               sizeof(int32_t), (size_t)numbers_of(n, m) * sizeof(double),
                               (size_t)spill_bytes(type, n, m)};
    size_t bytes =
        stack_memory(ctx, type, n, 2 * m, count) + pool_cost(ctx, DEVICE_MEMORY, (int64_t)e.workspace_bytes, 1);
    for (size_t i = 0; i < sizeof for_each / sizeof *for_each; i++)
        bytes = bytes_mad(1, pool_cost(ctx, DEVICE_MEMORY, count, for_each[i]), bytes);
    return bytes;
}

batch eigensolver_input(const eigensolver *s, int64_t order)
{
    return (batch){{s->library.matrices, order, order, order, s->library.type}, s->library.count, order * order};
}

static void run_own_kernels(ritz_context *ctx, const eigensolver *s, int64_t n, int64_t m)
{
    const ritz_type type = s->library.type;
    const int64_t count = s->library.count;
    const batch input = eigensolver_input(s, n), overlaps = batch_corner(input, m, m);
    const batch vectors = batch_corner(s->vectors, n, m), twins = batch_rows(batch_columns(s->vectors, m, m), 0, n);
    eigenvectors_args a = {.matrices = views_of(input),
                           .vectors = views_of(vectors),
                           .twins = views_of(twins),
                           .order = n,
                           .wanted = m,
                           .together = reflected_together(n),
                           .numbers = s->numbers,
                           .numbers_step = numbers_of(n, m)};

    const int64_t teams = (n > 64 ? 8 : 4) * ceil_div(n, 32) + 1; /* several for each 32 rows, and a free one */
    a.room = room_in(ctx, s->spill, reduction_room(type, n));
    RUN(ctx, batch_reduce, over_crews(type, count, 32 * teams, n * n * n, a.room), &a);
    a.room = room_in(ctx, s->spill, 2 * (size_t)n * sizeof(double));
    RUN(ctx, batch_multisect, over_crews(type, count * m, 128, 64 * n, a.room), &a);
    a.room = room_in(ctx, s->spill, iteration_room(n, m));
    RUN(ctx, batch_inverse_iterate, over_crews(type, count, 32 * m, n * m * m, a.room), &a);
    a.room = room_in(ctx, s->spill, reduction_room(type, n));
    RUN(ctx, batch_reflect_back,
        over_crews(type, count * ceil_div(m, a.together), max64(256, 4 * n), 8 * n * n, a.room), &a);

    /* V (3 - V'V) / 2, a step of Newton and Schulz, squares what overlaps are left. */
    batch_inner_products(ctx, twins, twins, overlaps);
    batch_multiply(ctx, -0.5, twins, overlaps, 1.5, vectors);
}

/* cuSOLVER picks its method by the order, so a smaller one might ask for more workspace than the largest did. */
static void run_library(ritz_context *ctx, const eigensolver *s, int64_t order)
{
    const pool_mark scope = pool_open_scope(ctx);
    eigenproblems e = s->library;
    e.order = order;
    e = sized(ctx, e);
    if (e.workspace_bytes > s->library.workspace_bytes)
        e.workspace = pool_take(ctx, DEVICE_MEMORY, (int64_t)e.workspace_bytes, 1);
    run_eigenproblems(ctx, &e);
    pool_close_scope(ctx, scope);
}

batch lowest_eigenvectors(ritz_context *ctx, const eigensolver *s, int64_t order, int64_t wanted,
                          const int32_t **failures)
{
    const bool own = eigensolver_is_capturable(ctx, s->library.type, order);
    if (own)
        run_own_kernels(ctx, s, order, wanted);
    else
        run_library(ctx, s, order);
    *failures = own ? NULL : s->library.failures;
    return batch_corner(own ? s->vectors : eigensolver_input(s, order), order, wanted);
}

#include "solvers/steps.h"

size_t step_bytes(ritz_type type, int64_t capacity, bool three_term)
{
    const size_t h_bytes = three_term ? 0 : (size_t)capacity * ritz_type_size(type);
    return sizeof(krylov_step) + (h_bytes + 15) / 16 * 16;
}

sequences take_sequences(ritz_context *ctx, ritz_block V, int64_t count, int64_t capacity, bool three_term)
{
    step_args a = {.V = view_of(V), .count = count, .step_bytes = (int64_t)step_bytes(V.type, capacity, three_term)};
    a.records = pool_take(ctx, DEVICE_MEMORY, count * capacity, (size_t)a.step_bytes);
    a.g = (view){pool_take(ctx, DEVICE_MEMORY, count * capacity, ritz_type_size(V.type)), capacity};
    a.dots = pool_take(ctx, DEVICE_MEMORY, count, sizeof *a.dots);
    a.states = pool_take(ctx, DEVICE_MEMORY, count, sizeof *a.states);
    a.finished = pool_take(ctx, DEVICE_MEMORY, count, sizeof *a.finished);
    return (sequences){ctx, three_term, V, a};
}

size_t sequences_memory(const ritz_context *ctx, ritz_type type, int64_t count, int64_t capacity, bool three_term)
{
    return bytes_mad(1, pool_cost(ctx, DEVICE_MEMORY, count * capacity, step_bytes(type, capacity, three_term)),
                     pool_cost(ctx, DEVICE_MEMORY, count * capacity, ritz_type_size(type)) +
                         3 * pool_cost(ctx, DEVICE_MEMORY, count, sizeof(krylov_state)));
}

void reset_sequences(const sequences *s, krylov_state state, const int32_t *finished)
{
    const extent each = {.format = ritz_type_name(s->V.type), .rows = 1, .columns = s->on_device.count};
    RUN(s->ctx, krylov_reset, each, &(reset_args){s->on_device.states, s->on_device.finished, state, finished});
}

void queue_step(const sequences *s, const ritz_operator *A, int64_t j)
{
    epilogue then = plainly(s->on_device.finished);
    if (s->three_term) then.dots = s->on_device.dots;
    phase(s->ctx, "operator");
    apply(A, vectors_of_step(s, j), vectors_of_step(s, j + 1), then);
    queue_orthogonalisation(s, j);
}

void queue_orthogonalisation(const sequences *s, int64_t j)
{
    ritz_context *ctx = s->ctx;
    if (failed(ctx)) return;
    const ritz_block w = vectors_of_step(s, j + 1);
    step_args step = s->on_device;
    step.j = j;
    bases basis = bases_of(s, j + 1);
    basis.finished = step.finished;
    view h = {0};

    phase(ctx, "orthogonalisation");
    if (s->three_term) {
        RUN(ctx, lanczos_recur, over_deep(w, 4), &step); /* w -= alpha v_j + beta v_(j-1) */
    } else {
        h = (view){records_of_step(s, j) + 1, step.step_bytes / (int64_t)ritz_type_size(w.type)};
        project_each(ctx, basis, w, h, (view){0});              /* h = V'w */
        RUN(ctx, arnoldi_subtract, over_deep(w, j + 3), &step); /* w -= V h */
    }
    basis.fewer = &records_of_step(s, j)->projected;
    basis.fewer_step = step.step_bytes / (int64_t)sizeof *basis.fewer;
    project_each(ctx, basis, w, step.g, h);                              /* g = V'w, h += g */
    RUN(ctx, krylov_extend, over_deep(w, s->three_term ? 0 : j), &step); /* v_(j+1) = (w - V g) / beta */
}

double step_seconds(const ritz_operator *A, ritz_type type, bool three_term, int64_t size)
{
    return iteration_seconds(A, type, three_term ? 3 : 4, three_term ? 6 : 3 * (double)size + 6);
}

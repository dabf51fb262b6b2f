#include "linalg/operator.h"

#include "linalg/columnwise.h"
#include "linalg/kernels/after_product.h"

#include <math.h>
#include <string.h>

bool begin_operator(ritz_context *ctx, const char *name, ritz_operator **result)
{
    begin_call(ctx, name);
    phase(ctx, "set-up");
    return REQUIRE(ctx, result, "the result is NULL");
}

void *own(ritz_operator *A, void *memory)
{
    if (memory) A->owned[A->owned_count++] = pool_keep(A->ctx, memory);
    return memory;
}

static ritz_operator *head_of_family(ritz_operator *A)
{
    while (A->origin) A = A->origin;
    return A;
}

ritz_operator *hold(const ritz_operator *A)
{
    if (A) head_of_family((ritz_operator *)A)->references++;
    return (ritz_operator *)A;
}

ritz_operator *new_operator(ritz_context *ctx, ritz_operator description, size_t state_size)
{
    (void)(check_type(ctx, "the operator", description.type) &&
           REQUIRE(ctx, description.rows > 0 && description.cols > 0, "an operator cannot be %" PRId64 " x %" PRId64,
                   description.rows, description.cols));
    ritz_operator *A = pool_take(ctx, HOST_MEMORY, 1, sizeof *A);
    void *state = pool_take(ctx, HOST_MEMORY, 1, state_size);
    ritz_operator **parts =
        description.parts ? pool_take(ctx, HOST_MEMORY, description.part_count, sizeof(ritz_operator *)) : NULL;
    if (failed(ctx)) return NULL;

    *A = description;
    A->ctx = ctx;
    A->references = 1;
    if (A->size == 0) A->size = 1;
    A->state = memset(own(A, state), 0, state_size);
    A->parts = own(A, parts);
    for (int64_t i = 0; parts && i < A->part_count; i++) parts[i] = hold(description.parts[i]);
    return pool_keep(ctx, A);
}

static void dispose(ritz_operator *A)
{
    for (int kind = 0; kind < RELATIONS; kind++)
        if (A->relatives[kind] && A->relatives[kind] != A->origin) dispose(A->relatives[kind]);
    if (A->methods->release) A->methods->release(A);
    for (int64_t i = A->part_count - 1; i >= 0; i--) let_go(A->parts[i]);
    for (int i = 0; i < A->owned_count; i++) pool_give(A->ctx, A->owned[i]);
    pool_give(A->ctx, A);
}

void let_go(ritz_operator *A)
{
    if (A && !--head_of_family(A)->references) dispose(head_of_family(A));
}

ritz_status end_operator(ritz_context *ctx, ritz_operator *A, ritz_operator **result)
{
    if (failed(ctx)) let_go(A);
    if (result) *result = failed(ctx) ? NULL : A;
    return end_call(ctx);
}

void ritz_operator_destroy(ritz_operator *A)
{
    if (!A) return;
    ritz_context *ctx = A->ctx;
    begin_call(ctx, "operator_destroy");
    let_go(A);
    end_call(ctx);
}

ritz_operator combination_of(ritz_context *ctx, const operator_methods *methods, ritz_operator *const *parts,
                             int64_t count)
{
    ritz_operator whole = {.methods = methods,
                           .type = parts[0]->type,
                           .hermitian = true,
                           .capturable = true,
                           .parts = (ritz_operator **)parts,
                           .part_count = count};
    for (int64_t i = 0; i < count; i++) {
        const ritz_operator *part = parts[i];
        if (!REQUIRE(ctx, part, "operator %" PRId64 " is NULL", i) ||
            !REQUIRE(ctx, part->ctx == ctx, "the operators belong to different contexts") ||
            !REQUIRE(ctx, same_precision(part->type, whole.type), "one operator is %s and another %s",
                     ritz_type_name(whole.type), ritz_type_name(part->type)) ||
            !REQUIRE(ctx, part->depth < MAX_OPERATOR_DEPTH, "operators nest more than %d deep", MAX_OPERATOR_DEPTH))
            break;
        if (ritz_type_is_complex(part->type)) whole.type = part->type;
        whole.hermitian &= part->hermitian;
        whole.capturable &= part->capturable;
        whole.calls_back |= part->calls_back;
        whole.bytes += part->bytes;
        whole.size = fmax(whole.size, part->size);
        whole.launches += part->launches;
        whole.depth = part->depth < whole.depth ? whole.depth : part->depth + 1;
    }
    return whole;
}

void run_epilogue(ritz_context *ctx, ritz_block in, ritz_block product, ritz_block out, const epilogue *then)
{
    const epilogue_args args = {view_of(in), view_of(product), view_of(out), *then};
    if (product.data != out.data || then->addend.data || then->scale.re != 1 || then->scale.im != 0)
        RUN(ctx, epilogue_update, over(out), &args);
    if (then->dots) RUN(ctx, epilogue_dot, over(out), &args);
}

static bool goes_by_parts(const ritz_operator *A, ritz_type type)
{
    return type != A->type && !A->methods->takes_complex;
}

/* A (x + i y) = A x + i A y, with x and y side by side so that A is read once. */
static void apply_by_parts(const ritz_operator *A, ritz_block in, ritz_block out)
{
    const int64_t k = in.cols;
    const ritz_block x = take_block(A->ctx, A->type, in.rows, 2 * k), y = take_block(A->ctx, A->type, out.rows, 2 * k);
    split_parts(A->ctx, in, ritz_columns(x, 0, k), ritz_columns(x, k, k));
    apply(A, x, y, plainly(NULL));
    merge_parts(A->ctx, ritz_columns(y, 0, k), ritz_columns(y, k, k), out);
}

void apply(const ritz_operator *A, ritz_block in, ritz_block out, epilogue then)
{
    ritz_context *ctx = A->ctx;
    if (failed(ctx) || !in.cols) return;
    const pool_mark scope = pool_open_scope(ctx);
    if (A->methods->fuses_epilogue && !goes_by_parts(A, in.type)) {
        A->methods->apply(A, in, out, &then);
    } else {
        const ritz_block product = then.addend.data == out.data ? take_block(ctx, out.type, out.rows, out.cols) : out;
        const epilogue nothing = plainly(then.finished);
        if (goes_by_parts(A, in.type))
            apply_by_parts(A, in, product);
        else if (!failed(ctx))
            A->methods->apply(A, in, product, &nothing);
        run_epilogue(ctx, in, product, out, &then);
    }
    pool_close_scope(ctx, scope);
}

size_t apply_memory(const ritz_operator *A, ritz_type type, int64_t cols, bool adds_to_out)
{
    const bool by_parts = goes_by_parts(A, type);
    size_t bytes = 0;
    if (adds_to_out && (by_parts || !A->methods->fuses_epilogue)) bytes = block_memory(A->ctx, type, A->rows, cols);
    if (by_parts) {
        type = A->type;
        cols *= 2;
        bytes = bytes_mad(2, block_memory(A->ctx, type, max64(A->rows, A->cols), cols), bytes);
    }
    return bytes_mad(1, A->methods->memory ? A->methods->memory(A, type, cols) : 0, bytes);
}

size_t parts_memory(const ritz_operator *A, ritz_type type, int64_t cols)
{
    size_t most = 0;
    for (int64_t i = 0; i < A->part_count; i++) {
        const size_t bytes = apply_memory(A->parts[i], type, cols, true);
        if (bytes > most) most = bytes;
    }
    return most;
}

void write_diagonal(const ritz_operator *A, ritz_block d)
{
    ritz_context *ctx = A->ctx;
    if (!REQUIRE(ctx, A->methods->diagonal && A->rows == A->cols,
                 "the diagonal of a callback, a product or a rectangular part is unknown"))
        return;
    const pool_mark scope = pool_open_scope(ctx);
    const ritz_block own_type = d.type == A->type ? d : take_block(ctx, A->type, d.rows, 1);
    if (!failed(ctx)) A->methods->diagonal(A, own_type);
    if (d.type != A->type) copy(ctx, own_type, d);
    pool_close_scope(ctx, scope);
}

double iteration_seconds(const ritz_operator *A, ritz_type type, int64_t launches, double passes)
{
    const device *d = &A->ctx->device;
    const double vectors = (passes + 2) * (double)A->rows * (double)ritz_type_size(type);
    return (double)(A->launches + launches) * d->launch_seconds + (A->bytes + vectors) / d->bytes_per_second;
}

bool check_square(const ritz_operator *A)
{
    return REQUIRE(A->ctx, A->rows == A->cols, "A is %" PRId64 " x %" PRId64 ", not square", A->rows, A->cols);
}

bool check_operand(const ritz_operator *A, const char *name, ritz_block *x, int64_t rows)
{
    ritz_context *ctx = A->ctx;
    return check_block(ctx, name, x) &&
           REQUIRE(ctx, x->type == A->type || x->type == ritz_type_complex(A->type), "%s is %s, but A is %s", name,
                   ritz_type_name(x->type), ritz_type_name(A->type)) &&
           REQUIRE(ctx, x->rows == rows, "%s has %" PRId64 " rows, but A is %" PRId64 " x %" PRId64, name, x->rows,
                   A->rows, A->cols);
}

ritz_status ritz_apply(ritz_operator *A, ritz_block in, ritz_block out)
{
    if (!A) return RITZ_INVALID_ARGUMENT;
    ritz_context *ctx = A->ctx;
    begin_call(ctx, "apply");
    if (ctx->depth == 1) phase(ctx, "operator"); /* inside a callback, it is part of what that stands for */
    if (check_operand(A, "in", &in, A->cols) && check_operand(A, "out", &out, A->rows) &&
        check_shape(ctx, "out", out, in.type, A->rows, in.cols) && check_apart(ctx, "in and out", in, out))
        apply(A, in, out, plainly(NULL));
    return end_call(ctx);
}

ritz_operator_info ritz_operator_describe(const ritz_operator *A)
{
    return A ? (ritz_operator_info){A->type, A->rows, A->cols, A->hermitian} : (ritz_operator_info){0};
}

ritz_status ritz_operator_set_hermitian(ritz_operator *A, bool hermitian)
{
    if (!A) return RITZ_INVALID_ARGUMENT;
    begin_call(A->ctx, "operator_set_hermitian");
    if (!hermitian || check_square(A)) A->hermitian = hermitian;
    return end_call(A->ctx);
}

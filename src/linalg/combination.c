/* Shifts, sums and products of operators. Their scalars ride on the parts' epilogues, so they add no pass of their own.
 */
#include "linalg/columnwise.h"
#include "linalg/entries.h"

#include <math.h>

/* alpha parts[0] + beta parts[1]; without a second part, beta multiplies the identity. */
typedef struct weights {
    ritz_complex alpha, beta;
} weights;

static ritz_complex times(ritz_complex a, ritz_complex b)
{
    return (ritz_complex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/* Then A need not be square. */
static bool is_scaling(const ritz_operator *A)
{
    const weights *w = A->state;
    return A->part_count == 1 && w->beta.re == 0 && w->beta.im == 0;
}

static void apply_sum(const ritz_operator *A, ritz_block in, ritz_block out, const epilogue *then)
{
    const weights *w = A->state;
    epilogue first = *then, last = *then;
    first.scale = times(then->scale, w->beta);
    first.dots = NULL;
    last.scale = times(then->scale, w->alpha);
    last.weight = (ritz_complex){1, 0};
    last.addend = view_of(out);

    if (A->part_count == 2) {
        apply(A->parts[1], in, out, first);
    } else if (is_scaling(A)) {
        last.weight = then->weight;
        last.addend = then->addend;
    } else if (then->addend.data) {
        run_epilogue(A->ctx, in, in, out, &first);
    } else {
        last.weight = first.scale;
        last.addend = view_of(in);
    }
    apply(A->parts[0], in, out, last);
}

static void sum_diagonal(const ritz_operator *A, ritz_block d)
{
    const weights *w = A->state;
    const ritz_block other = take_block(A->ctx, d.type, d.rows, 1);
    write_diagonal(A->parts[0], d);
    if (A->part_count == 2)
        write_diagonal(A->parts[1], other);
    else
        fill(A->ctx, 1, other);
    run_epilogue(A->ctx, d, d, d, &(epilogue){.scale = w->alpha, .weight = w->beta, .addend = view_of(other)});
}

static void sum_entries(const ritz_operator *A, entry_sink sink)
{
    const weights *w = A->state;
    const entry_sink second = scaled_sink(sink, CMPLX(w->beta.re, w->beta.im));
    list_entries(A->parts[0], scaled_sink(sink, CMPLX(w->alpha.re, w->alpha.im)));
    if (A->part_count == 2)
        list_entries(A->parts[1], second);
    else if (!is_scaling(A))
        for (int64_t i = 0; i < A->rows && !failed(A->ctx); i++) put_entry(&second, i, i, 1);
}

static ritz_operator *new_sum(ritz_context *ctx, weights w, ritz_operator *const *parts, int64_t count);

static ritz_operator *sum_relative(const ritz_operator *A, relation kind)
{
    weights w = *(const weights *)A->state;
    if (kind == ADJOINT) w = (weights){{w.alpha.re, -w.alpha.im}, {w.beta.re, -w.beta.im}};
    ritz_operator **parts = relatives_of_parts(A, kind);
    return parts ? new_sum(A->ctx, w, parts, A->part_count) : NULL;
}

static const operator_methods sum_methods = {.apply = apply_sum,
                                             .diagonal = sum_diagonal,
                                             .memory = parts_memory,
                                             .entries = sum_entries,
                                             .relative = sum_relative,
                                             .fuses_epilogue = true,
                                             .takes_complex = true};

static ritz_operator *new_sum(ritz_context *ctx, weights w, ritz_operator *const *parts, int64_t count)
{
    ritz_operator sum = combination_of(ctx, &sum_methods, parts, count);
    sum.rows = parts[0]->rows;
    sum.cols = parts[0]->cols;
    sum.size = fmax(hypot(w.alpha.re, w.alpha.im) * parts[0]->size,
                    hypot(w.beta.re, w.beta.im) * (count == 2 ? parts[1]->size : 1));
    if (w.alpha.im != 0 || w.beta.im != 0) {
        sum.type = ritz_type_complex(sum.type);
        sum.hermitian = false;
    }
    if (!isfinite(w.alpha.re) || !isfinite(w.alpha.im) || !isfinite(w.beta.re) || !isfinite(w.beta.im))
        fail(ctx, RITZ_NOT_FINITE, "a coefficient is NaN or Inf");
    ritz_operator *A = new_operator(ctx, sum, sizeof w);
    if (A) *(weights *)A->state = w;
    return A;
}

ritz_status ritz_operator_shift(ritz_operator *A, ritz_complex sigma, ritz_operator **result)
{
    if (!A) return refuse_operator(result);
    ritz_context *ctx = A->ctx;
    ritz_operator *shifted = NULL;
    if (begin_operator(ctx, "operator_shift", result) && check_square(A))
        shifted = new_sum(ctx, (weights){{1, 0}, sigma}, &A, 1);
    return end_operator(ctx, shifted, result);
}

ritz_status ritz_operator_scale(ritz_operator *A, ritz_complex alpha, ritz_operator **result)
{
    if (!A) return refuse_operator(result);
    ritz_context *ctx = A->ctx;
    ritz_operator *scaled = NULL;
    if (begin_operator(ctx, "operator_scale", result)) scaled = new_sum(ctx, (weights){alpha, {0, 0}}, &A, 1);
    return end_operator(ctx, scaled, result);
}

ritz_status ritz_operator_sum(ritz_complex alpha, ritz_operator *A, ritz_complex beta, ritz_operator *B,
                              ritz_operator **result)
{
    if (!A) return refuse_operator(result);
    ritz_context *ctx = A->ctx;
    ritz_operator *sum = NULL, *const parts[] = {A, B};
    if (begin_operator(ctx, "operator_sum", result) && REQUIRE(ctx, B, "B is NULL") &&
        REQUIRE(ctx, A->rows == B->rows && A->cols == B->cols,
                "A is %" PRId64 " x %" PRId64 ", but B is %" PRId64 " x %" PRId64, A->rows, A->cols, B->rows, B->cols))
        sum = new_sum(ctx, (weights){alpha, beta}, parts, 2);
    return end_operator(ctx, sum, result);
}

static void apply_product(const ritz_operator *A, ritz_block in, ritz_block out, const epilogue *then)
{
    const ritz_block between = take_block(A->ctx, in.type, A->parts[1]->rows, in.cols);
    /* A callback gets finite input even in finished columns, so then none may be left unwritten. */
    apply(A->parts[1], in, between, plainly(A->parts[0]->calls_back ? NULL : then->finished));
    epilogue update = *then, dot = plainly(then->finished);
    update.dots = NULL; /* the last part would take them with its own input */
    dot.dots = then->dots;
    apply(A->parts[0], between, out, update);
    run_epilogue(A->ctx, in, out, out, &dot);
}

static size_t product_memory(const ritz_operator *A, ritz_type type, int64_t cols)
{
    return bytes_mad(1, block_memory(A->ctx, type, A->parts[1]->rows, cols), parts_memory(A, type, cols));
}

static ritz_operator *new_product(ritz_context *ctx, ritz_operator *A, ritz_operator *B);

static ritz_operator *product_relative(const ritz_operator *A, relation kind)
{
    ritz_operator **parts = relatives_of_parts(A, kind);
    const int left = kind == ADJOINT; /* (A B)' = B' A' */
    return parts ? new_product(A->ctx, parts[left], parts[1 - left]) : NULL;
}

static const operator_methods product_methods = {.apply = apply_product,
                                                 .memory = product_memory,
                                                 .relative = product_relative,
                                                 .fuses_epilogue = true,
                                                 .takes_complex = true};

static ritz_operator *new_product(ritz_context *ctx, ritz_operator *A, ritz_operator *B)
{
    ritz_operator *const parts[] = {A, B};
    ritz_operator product = combination_of(ctx, &product_methods, parts, 2);
    product.rows = A->rows;
    product.cols = B->cols;
    product.size = A->size * B->size;
    product.hermitian = A->hermitian ? A == B : A->relatives[ADJOINT] == B;
    return new_operator(ctx, product, 0);
}

ritz_status ritz_operator_product(ritz_operator *A, ritz_operator *B, ritz_operator **result)
{
    if (!A) return refuse_operator(result);
    ritz_context *ctx = A->ctx;
    ritz_operator *product = NULL;
    if (begin_operator(ctx, "operator_product", result) && REQUIRE(ctx, B, "B is NULL") &&
        REQUIRE(ctx, A->cols == B->rows, "A has %" PRId64 " columns, but B has %" PRId64 " rows", A->cols, B->rows))
        product = new_product(ctx, A, B);
    return end_operator(ctx, product, result);
}

/* Any operators along a diagonal, each applied to its own rows. */
#include "linalg/entries.h"
#include "matrix/dense.h"

#include <ritz/matrix.h>

static void apply_parts(const ritz_operator *A, ritz_block in, ritz_block out, const epilogue *then)
{
    for (int64_t i = 0, row = 0, col = 0; i < A->part_count; i++) {
        const ritz_operator *part = A->parts[i];
        apply(part, ritz_rows(in, col, part->cols), ritz_rows(out, row, part->rows), *then);
        row += part->rows;
        col += part->cols;
    }
}

static void diagonal_of_parts(const ritz_operator *A, ritz_block d)
{
    for (int64_t i = 0, row = 0; i < A->part_count; row += A->parts[i++]->rows)
        write_diagonal(A->parts[i], ritz_rows(d, row, A->parts[i]->rows));
}

static void entries_of_parts(const ritz_operator *A, entry_sink sink)
{
    for (int64_t i = 0; i < A->part_count; i++) {
        list_entries(A->parts[i], sink);
        sink.row += A->parts[i]->rows;
        sink.col += A->parts[i]->cols;
    }
}

static ritz_operator *new_block_diagonal(ritz_context *ctx, ritz_operator *const *parts, int64_t count);

static ritz_operator *block_diagonal_relative(const ritz_operator *A, relation kind)
{
    ritz_operator **parts = relatives_of_parts(A, kind);
    return parts ? new_block_diagonal(A->ctx, parts, A->part_count) : NULL;
}

static const operator_methods methods = {.apply = apply_parts,
                                         .diagonal = diagonal_of_parts,
                                         .memory = parts_memory,
                                         .entries = entries_of_parts,
                                         .relative = block_diagonal_relative,
                                         .takes_complex = true};

static const operator_methods joined_methods = {.apply = apply_dense,
                                                .diagonal = diagonal_of_parts,
                                                .entries = entries_of_parts,
                                                .relative = block_diagonal_relative};

static ritz_operator *new_block_diagonal(ritz_context *ctx, ritz_operator *const *parts, int64_t count)
{
    ritz_operator whole = combination_of(ctx, &methods, parts, count);
    bool all_dense = true;
    for (int64_t i = 0; i < count && !failed(ctx); i++) {
        if (!REQUIRE(ctx, parts[i]->rows <= INT64_MAX - whole.rows && parts[i]->cols <= INT64_MAX - whole.cols,
                     "the parts have more than 2^63 rows or columns"))
            break;
        whole.rows += parts[i]->rows;
        whole.cols += parts[i]->cols;
        all_dense &= is_dense(parts[i]) && parts[i]->type == whole.type;
    }
    if (all_dense) whole.methods = &joined_methods;
    return all_dense ? join_dense(ctx, whole) : new_operator(ctx, whole, 0);
}

ritz_status ritz_operator_block_diagonal(ritz_operator *const *parts, int64_t count, ritz_operator **result)
{
    if (!parts || count < 1 || !parts[0]) return refuse_operator(result);
    ritz_context *ctx = parts[0]->ctx;
    ritz_operator *A = NULL;
    if (begin_operator(ctx, "operator_block_diagonal", result)) A = new_block_diagonal(ctx, parts, count);
    return end_operator(ctx, A, result);
}

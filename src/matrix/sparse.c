/* Sparse matrices.
 *
 * A thread takes a row, so a long row would hold up its whole slice. Such a row keeps only its head there. Its tail is
 * cut into pieces, which form a level of their own, sorted by length, and the head's thread adds their sums. Where
 * those are too many for one thread, further levels add them up first. No atomics are needed, so the order is fixed. */
#include "matrix/sparse.h"

#include "linalg/columnwise.h"
#include "matrix/slices.h"

#include <stdlib.h>

enum {
    PIECE = 32,
    SORTING_WINDOW = 2048, /* pieces stay this near their neighbours, which read the same part of x */
    MOST_LEVELS = 14       /* PIECE^13 is more than any row */
};

typedef struct sparse_state {
    sparse_level levels[MOST_LEVELS]; /* each feeds the next; the last writes the result */
    int level_count;
    bool scattered; /* its gathers miss the cache, and cost more than reading the matrix */
    ritz_block diagonal;
} sparse_state;

static void run_level(const ritz_operator *A, ritz_type type, const sparse_args *args)
{
    const int64_t depth = (int64_t)(A->bytes / (double)A->rows) / 8 + 2;
    const extent rows = {.format = ritz_type_name(type),
                         .rows = args->level.rows,
                         .columns = args->v.columns,
                         .depth = depth,
                         .in_turn = args->v.woven.data != NULL};
    if (args->v.columns == 1 && args->v.then.dots)
        RUN(A->ctx, sparse_narrow_dot, rows, args);
    else if (args->v.columns == 1)
        RUN(A->ctx, sparse_narrow, rows, args);
    else if (args->v.then.dots)
        RUN(A->ctx, sparse_wide_dot, rows, args);
    else
        RUN(A->ctx, sparse_wide, rows, args);
}

sparse_operands operands_of(ritz_context *ctx, bool scattered, ritz_block in, ritz_block out, const epilogue *then)
{
    sparse_operands v = {.in = view_of(in), .out = view_of(out), .columns = in.cols, .then = *then};
    if (scattered && in.cols > 1) {
        v.woven = view_of(take_block(ctx, in.type, WIDE_GROUP * in.rows, ceil_div(in.cols, WIDE_GROUP)));
        RUN(ctx, sparse_weave, over(in), &v);
    }
    return v;
}

size_t operands_memory(const ritz_operator *A, bool scattered, ritz_type type, int64_t cols)
{
    return scattered && cols > 1 ? block_memory(A->ctx, type, WIDE_GROUP * A->cols, ceil_div(cols, WIDE_GROUP)) : 0;
}

static void apply_sparse(const ritz_operator *A, ritz_block in, ritz_block out, const epilogue *then)
{
    const sparse_state *s = A->state;
    sparse_args args = {.v = operands_of(A->ctx, s->scattered, in, out, then)};
    for (int i = 0; i < s->level_count; i++) {
        const bool last = i == s->level_count - 1;
        args.level = s->levels[i];
        if (i) args.v.carried = args.v.out;
        args.v.out = view_of(last ? out : take_block(A->ctx, in.type, args.level.rows, in.cols));
        args.v.then = last ? *then : plainly(then->finished);
        run_level(A, in.type, &args);
    }
}

static size_t sparse_memory(const ritz_operator *A, ritz_type type, int64_t cols)
{
    const sparse_state *s = A->state;
    size_t bytes = operands_memory(A, s->scattered, type, cols);
    for (int i = 0; i < s->level_count - 1; i++)
        bytes = bytes_mad(1, block_memory(A->ctx, type, s->levels[i].rows, cols), bytes);
    return bytes;
}

static void sparse_diagonal(const ritz_operator *A, ritz_block d)
{
    copy(A->ctx, ((const sparse_state *)A->state)->diagonal, d);
}

/* For each row of the first level, the row of A that its sum is carried to. */
static const int64_t *rows_of_pieces(const ritz_operator *A)
{
    ritz_context *ctx = A->ctx;
    const sparse_state *s = A->state;
    const int64_t *above = NULL, count = s->levels[0].rows;
    for (const sparse_level *level = &s->levels[s->level_count - 1]; level > s->levels; level--) {
        const int64_t *start = host_view(ctx, level->carry_start, level->rows + 1, sizeof *start);
        int64_t *below = take_indices(ctx, level[-1].rows);
        for (int64_t i = 0; below && i < level->rows; i++)
            for (int64_t p = start[i]; p < start[i + 1]; p++) below[p] = above ? above[i] : i;
        above = below;
    }
    const int64_t *target = host_view(ctx, s->levels[0].target, count, sizeof *target);
    int64_t *rows = take_indices(ctx, count);
    for (int64_t i = 0; rows && above && i < count; i++) rows[i] = above[target[i]];
    return rows;
}

static void sparse_entries(const ritz_operator *A, entry_sink sink)
{
    const sparse_state *s = A->state;
    unpack_slices(A, &s->levels[s->level_count - 1], NULL, sink);
    if (s->level_count > 1) unpack_slices(A, &s->levels[0], rows_of_pieces(A), sink);
}

static ritz_operator *sparse_relative(const ritz_operator *A, relation kind)
{
    const sparse_rows m = entries_of(A);
    return sparse_from_rows(A->ctx, kind == ADJOINT ? adjoint_rows(A->ctx, m) : m, relative_type(A, kind));
}

static const operator_methods methods = {.apply = apply_sparse,
                                         .diagonal = sparse_diagonal,
                                         .memory = sparse_memory,
                                         .entries = sparse_entries,
                                         .relative = sparse_relative,
                                         .fuses_epilogue = true,
                                         .takes_complex = true};

/* The length at which to cut the rows of a slice: not at all if they are about even, else where a quarter are longer.
 */
static int64_t head_length(const run *rows, int64_t count)
{
    int64_t longest = 0;
    uint8_t with_length[LONGEST_RUN + 1] = {0};
    for (int64_t i = 0; i < count; i++) {
        longest = max64(longest, rows[i].length);
        with_length[min64(rows[i].length, LONGEST_RUN)]++;
    }
    int64_t cut = min64(longest, LONGEST_RUN);
    for (int64_t longer = with_length[cut]; cut > 0 && longer <= count / 4; longer += with_length[cut]) cut--;
    return longest <= min64(2 * cut + 8, LONGEST_RUN) ? longest : min64(cut, PIECE);
}

/* Fills in the heads, and where each row's pieces start. */
static void cut_rows(const ritz_csr *m, int64_t height, run *heads, int64_t *first_piece)
{
    first_piece[0] = 0;
    for (int64_t first = 0; first < m->rows; first += height) {
        const int64_t end = min64(first + height, m->rows);
        for (int64_t row = first; row < end; row++)
            heads[row] = (run){csr_row_start(m, row), csr_row_start(m, row + 1) - csr_row_start(m, row)};
        const int64_t cut = head_length(heads + first, end - first);
        for (int64_t row = first; row < end; row++) {
            first_piece[row + 1] = first_piece[row] + ceil_div(max64(heads[row].length - cut, 0), PIECE);
            heads[row].length = min64(heads[row].length, cut);
        }
    }
}

/* A counting sort, the longest first. */
static void sort_pieces(const run *pieces, int64_t first, int64_t end, run *sorted, int64_t *origin)
{
    int64_t place[PIECE + 1] = {first};
    for (int64_t p = first; p < end; p++) place[PIECE + 1 - pieces[p].length]++;
    for (int i = 0; i < PIECE; i++) place[i + 1] += place[i];
    for (int64_t p = first; p < end; p++) {
        const int64_t to = place[PIECE - pieces[p].length]++;
        sorted[to] = pieces[p];
        origin[to] = p;
    }
}

static sparse_level pack_tails(ritz_operator *A, const ritz_csr *m, value_kind kind, const run *heads, int64_t count)
{
    ritz_context *ctx = A->ctx;
    run *pieces = pool_take(ctx, HOST_MEMORY, count, 2 * sizeof *pieces);
    int64_t *origin = pool_take(ctx, HOST_MEMORY, count, sizeof *origin);
    if (failed(ctx)) return (sparse_level){0};
    for (int64_t row = 0, p = 0; row < m->rows; row++)
        for (int64_t at = heads[row].start + heads[row].length, end = csr_row_start(m, row + 1); at < end; at += PIECE)
            pieces[p++] = (run){at, min64(PIECE, end - at)};
    for (int64_t p = 0; p < count; p += SORTING_WINDOW)
        sort_pieces(pieces, p, min64(p + SORTING_WINDOW, count), pieces + count, origin);

    sparse_level level = pack_slices(A, m, kind, pieces + count, count);
    level.target = own(A, device_copy(ctx, origin, count, sizeof *origin));
    return level;
}

static bool has_long_carry(const int64_t *start, int64_t rows)
{
    for (int64_t row = 0; row < rows; row++)
        if (start[row + 1] - start[row] > 2 * (int64_t)PIECE) return true;
    return false;
}

/* A level that adds each row's carried sums PIECE at a time. Updates start to count the new, fewer sums. */
static sparse_level fold_carries(ritz_operator *A, int64_t *start)
{
    int64_t *folded = pool_take(A->ctx, HOST_MEMORY, start[A->rows] + 1, sizeof *folded), count = 0;
    if (!folded) return (sparse_level){0};
    for (int64_t row = 0; row < A->rows; row++) {
        const int64_t first = start[row];
        start[row] = count;
        for (int64_t p = first; p < start[row + 1]; p += PIECE) folded[count++] = p;
    }
    folded[count] = start[A->rows];
    start[A->rows] = count;
    return (sparse_level){.rows = count, .carry_start = own(A, device_copy(A->ctx, folded, count + 1, sizeof *folded))};
}

static void build_levels(ritz_operator *A, const ritz_csr *m, value_kind kind)
{
    ritz_context *ctx = A->ctx;
    sparse_state *s = A->state;
    run *heads = pool_take(ctx, HOST_MEMORY, m->rows, sizeof *heads);
    int64_t *carry_start = pool_take(ctx, HOST_MEMORY, m->rows + 1, sizeof *carry_start);
    if (failed(ctx)) return;
    cut_rows(m, slice_height(ctx), heads, carry_start);

    const bool has_tails = carry_start[m->rows] > 0;
    if (has_tails) s->levels[s->level_count++] = pack_tails(A, m, kind, heads, carry_start[m->rows]);
    while (has_tails && !failed(ctx) && has_long_carry(carry_start, m->rows))
        s->levels[s->level_count++] = fold_carries(A, carry_start);
    sparse_level *last = &s->levels[s->level_count++];
    *last = pack_slices(A, m, kind, heads, m->rows);
    if (has_tails) last->carry_start = own(A, device_copy(ctx, carry_start, m->rows + 1, sizeof *carry_start));
    A->launches = s->level_count;
}

static void keep_diagonal(ritz_operator *A, const ritz_csr *m)
{
    const pool_mark scope = pool_open_scope(A->ctx);
    const ritz_block d = take_small(A->ctx, m->type, m->rows, 1);
    if (failed(A->ctx)) return;
#pragma omp parallel for num_threads(A->ctx->device.threads) if (m->rows > 10000)
    for (int64_t row = 0; row < m->rows; row++)
        for (int64_t at = csr_row_start(m, row), end = csr_row_start(m, row + 1); at < end; at++)
            if (csr_column(m, at) == row) set_entry(d, row, 0, entry(d, row, 0) + csr_value(m, at));
    own(A, (((sparse_state *)A->state)->diagonal = small_to_device(A->ctx, d, m->type)).data);
    pool_close_scope(A->ctx, scope);
}

/* Whether, in a sample of rows, an entry mostly lies far from the same entry of the row before, and weaving repays. */
static bool is_scattered(const ritz_csr *m)
{
    const int64_t samples = 4096, step = max64(1, m->rows / samples) | 1;
    int64_t seen = 0, scattered = 0;
    for (int64_t row = 1; row < m->rows; row += step) {
        const int64_t before = csr_row_start(m, row - 1), start = csr_row_start(m, row);
        const int64_t shared = min64(PIECE, min64(start - before, csr_row_start(m, row + 1) - start));
        for (int64_t k = 0; k < shared; k++, seen++)
            scattered += llabs(csr_column(m, start + k) - csr_column(m, before + k)) > FAR_COLUMNS;
    }
    return 2 * scattered > seen && repays_weaving(m->cols, csr_row_start(m, m->rows));
}

ritz_operator *new_sparse(ritz_context *ctx, const ritz_csr *m)
{
    ritz_operator *A = new_operator(
        ctx,
        (ritz_operator){.methods = &methods, .type = m->type, .rows = m->rows, .cols = m->cols, .capturable = true},
        sizeof(sparse_state));
    if (!A) return NULL;
    const csr_summary summary = inspect_csr(ctx, m);
    if (failed(ctx)) return A;
    A->hermitian = summary.hermitian;
    A->lacks[TWIN] = summary.has_tiny_row;
    if (summary.largest > 0) A->size = summary.largest;
    ((sparse_state *)A->state)->scattered = is_scattered(m);
    if (m->rows == m->cols) keep_diagonal(A, m);
    build_levels(A, m, summary.kind);
    return A;
}

ritz_operator *sparse_from_rows(ritz_context *ctx, sparse_rows m, ritz_type type)
{
    if (failed(ctx)) return NULL;
    ritz_block values = m.values;
    if (type != values.type) {
        values = (ritz_block){pool_take(ctx, HOST_MEMORY, m.start[m.rows], ritz_type_size(type)), m.start[m.rows], 1,
                              .type = type};
        if (values.data) small_copy(m.values, values);
    }
    return new_sparse(ctx, &(ritz_csr){type, m.rows, m.cols, m.start, m.column, values.data, false});
}

ritz_status ritz_operator_csr(ritz_context *ctx, const ritz_csr *entries, ritz_operator **result)
{
    if (!ctx) return refuse_operator(result);
    const bool fit = begin_operator(ctx, "operator_csr", result) && REQUIRE(ctx, entries, "the matrix is NULL");
    return end_operator(ctx, fit ? new_sparse(ctx, entries) : NULL, result);
}

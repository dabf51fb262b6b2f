/* Entries are listed twice, to count and then to place them, as the rows of the adjoint. Transposing that sorts each
 * row in linear time, and brings repeats together. */
#include "linalg/entries.h"

#include <math.h>
#include <string.h>

typedef struct collector {
    int64_t count;
    int64_t *next;       /* or NULL; for each column, how many entries it has, and then where the next one goes */
    sparse_rows adjoint; /* empty while counting */
} collector;

void put_entry(const entry_sink *sink, int64_t i, int64_t j, double complex a)
{
    collector *c = sink->collector;
    if (a == 0 || sink->factor == 0) return;
    c->count++;
    const int64_t at = c->next ? c->next[sink->col + j]++ : 0;
    if (!c->adjoint.column) return;
    c->adjoint.column[at] = sink->row + i;
    set_entry(c->adjoint.values, at, 0, conj(sink->factor * a));
}

void list_entries(const ritz_operator *A, entry_sink sink)
{
    const pool_mark scope = pool_open_scope(A->ctx);
    if (!failed(A->ctx)) A->methods->entries(A, sink);
    pool_close_scope(A->ctx, scope);
}

bool knows_entries(const ritz_operator *A)
{
    for (int64_t i = 0; i < A->part_count; i++)
        if (!knows_entries(A->parts[i])) return false;
    return A->methods->entries;
}

bool check_entries(const ritz_operator *A)
{
    return REQUIRE(A->ctx, knows_entries(A),
                   "the entries of A are unknown: it must be a matrix, or a shift, sum or block diagonal of matrices");
}

int64_t count_entries(const ritz_operator *A)
{
    collector c = {0};
    list_entries(A, (entry_sink){.collector = &c, .factor = 1});
    return c.count;
}

int64_t *take_indices(ritz_context *ctx, int64_t count)
{
    int64_t *indices = pool_take(ctx, HOST_MEMORY, count, sizeof *indices);
    return indices ? memset(indices, 0, (size_t)count * sizeof *indices) : NULL;
}

sparse_rows take_rows(ritz_context *ctx, ritz_type type, int64_t rows, int64_t cols, int64_t count)
{
    const ritz_type in_double = ritz_type_is_complex(type) ? RITZ_C128 : RITZ_F64;
    sparse_rows m = {rows, cols, take_indices(ctx, rows + 1), NULL, {NULL, count, 1, count, in_double}};
    m.column = pool_take(ctx, HOST_MEMORY, count, sizeof *m.column);
    m.values.data = pool_take(ctx, HOST_MEMORY, count, ritz_type_size(in_double));
    return failed(ctx) ? (sparse_rows){0} : m;
}

void give_rows(ritz_context *ctx, sparse_rows m)
{
    pool_give(ctx, m.start);
    pool_give(ctx, m.column);
    pool_give(ctx, m.values.data);
}

const void *host_view(ritz_context *ctx, const void *memory, int64_t count, size_t item_size)
{
    if (!ctx->device.is_gpu) return memory;
    void *copy = pool_take(ctx, HOST_MEMORY, count, item_size);
    const size_t bytes = (size_t)count * item_size;
    download_runs(ctx, copy, bytes, memory, bytes, bytes, 1);
    return copy;
}

/* starts[i] is the sum of the lengths before i. They may be the same array. */
static void accumulate(const int64_t *lengths, int64_t count, int64_t *starts)
{
    for (int64_t i = 0, sum = 0; i < count; i++) {
        const int64_t length = lengths[i];
        starts[i] = sum;
        sum += length;
    }
}

sparse_rows adjoint_rows(ritz_context *ctx, sparse_rows m)
{
    if (!m.start) return (sparse_rows){0};
    const sparse_rows t = take_rows(ctx, m.values.type, m.cols, m.rows, m.start[m.rows]);
    if (!t.start) return t;
    int64_t *next = t.start + 1; /* once a row is full, its next place is the start of the following one */
    for (int64_t at = 0; at < m.start[m.rows]; at++) next[m.column[at]]++;
    accumulate(next, t.rows, next);
    for (int64_t i = 0; i < m.rows; i++)
        for (int64_t at = m.start[i]; at < m.start[i + 1]; at++) {
            const int64_t to = next[m.column[at]]++;
            t.column[to] = i;
            set_entry(t.values, to, 0, conj(value_at(&m, at)));
        }
    return t;
}

static void add_repeats(ritz_context *ctx, const sparse_rows *m)
{
    for (int64_t i = 0, at = 0, kept = 0; i < m->rows; m->start[++i] = kept)
        while (at < m->start[i + 1]) {
            const int64_t j = m->column[at];
            double complex sum = 0;
            for (; at < m->start[i + 1] && m->column[at] == j; at++) sum += value_at(m, at);
            if (!isfinite(creal(sum)) || !isfinite(cimag(sum)))
                fail(ctx, RITZ_NOT_FINITE, "the entry in row %" PRId64 ", column %" PRId64 " overflows", i, j);
            m->column[kept] = j;
            set_entry(m->values, kept++, 0, sum);
        }
}

sparse_rows entries_of(const ritz_operator *A)
{
    ritz_context *ctx = A->ctx;
    if (!check_entries(A)) return (sparse_rows){0};
    int64_t *lengths = take_indices(ctx, A->cols);
    collector c = {.next = lengths};
    const entry_sink sink = {.collector = &c, .factor = 1};
    list_entries(A, sink);
    c.adjoint = take_rows(ctx, A->type, A->cols, A->rows, c.count);
    if (!lengths || !c.adjoint.start) return (sparse_rows){0};

    c.next = c.adjoint.start + 1;
    accumulate(lengths, A->cols, c.next);
    pool_give(ctx, lengths);
    list_entries(A, sink);
    const sparse_rows m = adjoint_rows(ctx, c.adjoint);
    give_rows(ctx, c.adjoint);
    if (m.start) add_repeats(ctx, &m);
    return failed(ctx) ? (sparse_rows){0} : m;
}

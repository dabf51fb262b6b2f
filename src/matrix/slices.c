#include "matrix/slices.h"

#include <string.h>

enum {
    MOST_DIAGONALS = 255,
    SLICES_PER_TASK = 64 /* within which a slice shares its offsets with the one before, if they are the same */
};

typedef struct packing {
    const ritz_csr *m;
    const run *runs;
    int64_t rows, height;
    ritz_block values;
    void *indices;
    size_t index_size;
} packing;

typedef struct band {
    int count;
    int64_t offsets[MOST_DIAGONALS]; /* column minus row, ascending */
} band;

typedef struct slice_plan {
    int64_t values, indices;
    int width;
    bool banded, shares_offsets;
} slice_plan;

static int64_t end_of_slice(const packing *p, int64_t s)
{
    return min64((s + 1) * p->height, p->rows);
}

/* The place of the first offset that is not below this one. Rows are mostly sorted, so the search starts from a hint.
 */
static int place_in(const band *b, int64_t offset, int hint)
{
    int place = hint > 0 && b->offsets[hint - 1] >= offset ? 0 : hint;
    while (place < b->count && b->offsets[place] < offset) place++;
    return place;
}

/* False if slice s has more diagonals than most, one that leaves the matrix, or an entry given twice. */
static bool find_band(const packing *p, int64_t s, int most, band *b)
{
    const int64_t first = s * p->height, end = end_of_slice(p, s);
    int64_t last_row[MOST_DIAGONALS];
    b->count = 0;
    for (int64_t row = first; row < end; row++) {
        int place = 0;
        for (int64_t k = 0; k < p->runs[row].length; k++) {
            const int64_t offset = csr_column(p->m, p->runs[row].start + k) - row;
            place = place_in(b, offset, place);
            if (place == b->count || b->offsets[place] != offset) {
                if (b->count == most || first + offset < 0 || end + offset > p->m->cols) return false;
                const size_t later = (size_t)(b->count++ - place) * sizeof(int64_t);
                memmove(b->offsets + place + 1, b->offsets + place, later);
                memmove(last_row + place + 1, last_row + place, later);
                b->offsets[place] = offset;
            } else if (last_row[place] == row) {
                return false;
            }
            last_row[place] = row;
        }
    }
    return true;
}

static void plan_slices(const packing *p, int64_t first, int64_t end, slice_plan *plans)
{
    const size_t value_size = ritz_type_size(p->values.type);
    band previous = {0}, b;
    for (int64_t s = first; s < end; s++) {
        int64_t longest = 0;
        for (int64_t row = s * p->height; row < end_of_slice(p, s); row++)
            longest = max64(longest, p->runs[row].length);

        /* Not having to gather is worth a quarter more bytes. */
        const int64_t affordable = longest * (int64_t)(value_size + p->index_size) * 5 / (int64_t)(4 * value_size);
        plans[s] = (slice_plan){.width = (int)longest};
        if (!find_band(p, s, (int)min64(affordable, MOST_DIAGONALS), &b)) {
            previous.count = -1;
            continue;
        }
        const size_t bytes = (size_t)b.count * sizeof *b.offsets;
        const bool same = s > first && b.count == previous.count && memcmp(b.offsets, previous.offsets, bytes) == 0;
        plans[s] = (slice_plan){.width = b.count, .banded = true, .shares_offsets = same};
        previous.count = b.count;
        memcpy(previous.offsets, b.offsets, bytes);
    }
}

static void set_index(const packing *p, int64_t at, int64_t index)
{
    if (p->index_size == sizeof(int32_t))
        ((int32_t *)p->indices)[at] = (int32_t)index;
    else
        ((int64_t *)p->indices)[at] = index;
}

static void fill_banded(const packing *p, int64_t s, slice_plan plan)
{
    band b;
    find_band(p, s, plan.width, &b);
    for (int k = 0; k < b.count && !plan.shares_offsets; k++) set_index(p, plan.indices + k, b.offsets[k]);
    for (int64_t lane = 0, row = s * p->height; row < end_of_slice(p, s); lane++, row++) {
        int place = 0;
        for (int64_t at = p->runs[row].start; at < p->runs[row].start + p->runs[row].length; at++) {
            place = place_in(&b, csr_column(p->m, at) - row, place);
            set_entry(p->values, plan.values + place * p->height + lane, 0, csr_value(p->m, at));
        }
    }
}

/* A short row is padded with zeros that point at its last column, which is in cache by then. */
static void fill_gathered(const packing *p, int64_t s, slice_plan plan)
{
    for (int64_t lane = 0, row = s * p->height; lane < p->height; lane++, row++) {
        const run r = row < p->rows ? p->runs[row] : (run){0};
        int64_t col = 0;
        for (int64_t k = 0; k < plan.width; k++) {
            if (k < r.length) {
                col = csr_column(p->m, r.start + k);
                set_entry(p->values, plan.values + k * p->height + lane, 0, csr_value(p->m, r.start + k));
            }
            set_index(p, plan.indices + k * p->height + lane, col);
        }
    }
}

static slice fill_slice(const packing *p, int64_t s, slice_plan plan)
{
    small_clear(ritz_rows(p->values, plan.values, plan.width * p->height));
    (plan.banded ? fill_banded : fill_gathered)(p, s, plan);
    return (slice){plan.values, (uint64_t)plan.indices << 9 | (uint64_t)plan.width << 1 | plan.banded};
}

/* Sets where each slice's values and indices start, and returns where they end. Columns start on whole rows of a slice,
 * so that a warp reads them in one transaction. */
static slice_plan lay_out(slice_plan *plans, int64_t count, int64_t height)
{
    slice_plan end = {0};
    for (slice_plan *plan = plans; plan < plans + count; plan++) {
        if (!plan->banded) end.indices = ceil_div(end.indices, height) * height;
        plan->values = end.values;
        plan->indices = plan->shares_offsets ? plan[-1].indices : end.indices;
        end.values += plan->width * height;
        if (!plan->shares_offsets) end.indices += plan->banded ? plan->width : plan->width * height;
    }
    return end;
}

/* An array that A will own, and where the host writes it: the same place on the CPU. */
typedef struct staged {
    void *device, *host;
    size_t bytes;
} staged;

static staged stage(ritz_operator *A, int64_t count, size_t size)
{
    void *on_device = own(A, pool_take(A->ctx, DEVICE_MEMORY, count, size));
    A->bytes += (double)count * (double)size;
    return (staged){on_device, A->ctx->device.is_gpu ? pool_take(A->ctx, HOST_MEMORY, count, size) : on_device,
                    (size_t)count * size};
}

static void *deliver(ritz_context *ctx, staged array)
{
    if (array.host != array.device) upload(ctx, array.device, array.host, array.bytes);
    return array.device;
}

static ritz_type stored_type(ritz_type type, int64_t kind)
{
    return kind == FLOAT_VALUES ? RITZ_F32 : kind == REAL_VALUES ? ritz_type_real(type) : type;
}

sparse_level pack_slices(ritz_operator *A, const ritz_csr *m, value_kind kind, const run *runs, int64_t rows)
{
    ritz_context *ctx = A->ctx;
    const pool_mark scope = pool_open_scope(ctx);
    const ritz_type value_type = stored_type(m->type, kind);
    const bool wide = max64(rows, m->cols) > INT32_MAX;
    packing p = {.m = m,
                 .runs = runs,
                 .rows = rows,
                 .height = slice_height(ctx),
                 .values = {.cols = 1, .type = value_type},
                 .index_size = wide ? sizeof(int64_t) : sizeof(int32_t)};
    const int64_t count = ceil_div(rows, p.height);
    slice_plan *plans = pool_take(ctx, HOST_MEMORY, count, sizeof *plans);
    if (failed(ctx)) return (sparse_level){0};

#pragma omp parallel for schedule(dynamic) num_threads(ctx->device.threads) if (count > 4 * SLICES_PER_TASK)
    for (int64_t s = 0; s < count; s += SLICES_PER_TASK) plan_slices(&p, s, min64(s + SLICES_PER_TASK, count), plans);
    const slice_plan end = lay_out(plans, count, p.height);

    const staged slices = stage(A, count, sizeof(slice)), values = stage(A, end.values, ritz_type_size(value_type));
    const staged indices = stage(A, end.indices, p.index_size);
    if (failed(ctx)) return (sparse_level){0};
    p.values.data = values.host;
    p.indices = indices.host;
#pragma omp parallel for schedule(static) num_threads(ctx->device.threads) if (count > 4 * SLICES_PER_TASK)
    for (int64_t s = 0; s < count; s++) ((slice *)slices.host)[s] = fill_slice(&p, s, plans[s]);

    const sparse_level level = {.rows = rows,
                                .slices = deliver(ctx, slices),
                                .values = deliver(ctx, values),
                                .indices = deliver(ctx, indices),
                                .kind = kind,
                                .wide_indices = wide};
    pool_close_scope(ctx, scope);
    return level;
}

static slice_plan plan_of(slice s)
{
    return (slice_plan){s.values, (int64_t)(s.shape >> 9), .width = (int)(s.shape >> 1 & 255), .banded = s.shape & 1};
}

void unpack_slices(const ritz_operator *A, const sparse_level *level, const int64_t *row_of, entry_sink sink)
{
    ritz_context *ctx = A->ctx;
    const int64_t height = slice_height(ctx), count = ceil_div(level->rows, height);
    const slice *slices = host_view(ctx, level->slices, count, sizeof *slices);
    if (failed(ctx)) return;
    const slice_plan last = plan_of(slices[count - 1]);
    const ritz_type type = stored_type(A->type, level->kind);
    const ritz_csr stored = {
        .type = type,
        .columns = host_view(ctx, level->indices, last.indices + last.width * (last.banded ? 1 : height),
                             level->wide_indices ? sizeof(int64_t) : sizeof(int32_t)),
        .values = host_view(ctx, level->values, last.values + last.width * height, ritz_type_size(type)),
        .int32_indices = !level->wide_indices};

    for (int64_t i = 0; i < level->rows && !failed(ctx); i++) {
        const slice_plan plan = plan_of(slices[i / height]);
        for (int64_t k = 0, at = i % height; k < plan.width; k++, at += height) {
            const int64_t j =
                plan.banded ? i + csr_column(&stored, plan.indices + k) : csr_column(&stored, plan.indices + at);
            put_entry(&sink, row_of ? row_of[i] : i, j, csr_value(&stored, plan.values + at));
        }
    }
}

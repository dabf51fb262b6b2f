/* x = P' (I + D^-1 U)^-1 (I + D^-1 L)^-1 D^-1 P b.
 *
 * Rows of one colour do not depend on each other, so their share of a triangular solve is a product with a rectangular
 * panel, y_c -= panel y, which reads only the rows before or after them. Each panel is an ordinary sparse operator. */
#include "matrix/substitution.h"

#include "linalg/convert.h"
#include "matrix/kernels/reorder.h"
#include "matrix/sparse.h"

#include <math.h>

/* Where a panel lies in the whole matrix. */
typedef struct panel_corner {
    int64_t row, col;
} panel_corner;

typedef struct substitution {
    const int32_t *place;
    ritz_block scales;           /* D^-1, in the caller's order */
    const panel_corner *corners; /* of the parts, which are the panels in their turn */
    bool adjoint;                /* then the parts are the panels' adjoints, and everything runs backwards */
} substitution;

static void substitute(const ritz_operator *M, ritz_block in, ritz_block out, const epilogue *then)
{
    ritz_context *ctx = M->ctx;
    const substitution *s = M->state;
    const ritz_block y = take_block(ctx, in.type, in.rows, in.cols);
    reorder_args first = {view_of(in), view_of(y), view_of(out), s->place, .then = *then}, last = first;
    (s->adjoint ? &last : &first)->scales = view_of(s->scales);

    RUN(ctx, reorder_in, over(y), &first);
    for (int64_t turn = 0; turn < M->part_count; turn++) {
        const int64_t k = s->adjoint ? M->part_count - 1 - turn : turn;
        const ritz_operator *panel = M->parts[k];
        const panel_corner at = s->adjoint ? (panel_corner){s->corners[k].col, s->corners[k].row} : s->corners[k];
        const ritz_block own_rows = ritz_rows(y, at.row, panel->rows);
        apply(panel, ritz_rows(y, at.col, panel->cols), own_rows,
              (epilogue){.scale = {-1, 0}, .weight = {1, 0}, .addend = view_of(own_rows), .finished = then->finished});
    }
    if (then->dots)
        RUN(ctx, reorder_out_dot, over(y), &last);
    else
        RUN(ctx, reorder_out, over(y), &last);
}

static size_t substitution_memory(const ritz_operator *M, ritz_type type, int64_t cols)
{
    return bytes_mad(1, block_memory(M->ctx, type, M->rows, cols), parts_memory(M, type, cols));
}

static ritz_operator *substitution_relative(const ritz_operator *M, relation kind);

static const operator_methods methods = {
    .apply = substitute, .memory = substitution_memory, .relative = substitution_relative, .fuses_epilogue = true};

static ritz_operator *from_panels(ritz_context *ctx, ritz_type type, int64_t n, ritz_operator *const *panels,
                                  int64_t count)
{
    if (failed(ctx)) return NULL;
    ritz_operator whole =
        count ? combination_of(ctx, &methods, panels, count) : (ritz_operator){.methods = &methods, .capturable = true};
    whole.type = type;
    whole.rows = whole.cols = n;
    whole.launches += 2;
    whole.bytes += (double)n * (double)(8 * ritz_type_size(type));
    return new_operator(ctx, whole, sizeof(substitution));
}

static ritz_operator *substitution_relative(const ritz_operator *M, relation kind)
{
    ritz_context *ctx = M->ctx;
    ritz_operator *relative =
        from_panels(ctx, relative_type(M, kind), M->rows, relatives_of_parts(M, kind), M->part_count);
    if (!relative) return NULL;
    relative->size = M->size;
    relative->lacks[TWIN] = M->lacks[TWIN];
    const substitution *original = M->state;
    substitution *s = relative->state;
    *s = *original;
    s->adjoint ^= kind == ADJOINT;
    if (kind == TWIN) {
        s->scales = take_block(ctx, relative->type, M->rows, 1);
        own(relative, s->scales.data);
        convert(ctx, original->scales, s->scales);
    }
    return relative;
}

/* D^-1 m from one corner up to the other; or NULL if that is empty. */
static ritz_operator *new_panel(const ritz_operator *A, const triangles *t, const sparse_rows *m, panel_corner from,
                                panel_corner to)
{
    ritz_context *ctx = A->ctx;
    const pool_mark scope = pool_open_scope(ctx);
    const int64_t rows = to.row - from.row;
    const sparse_rows panel = take_rows(ctx, A->type, rows, to.col - from.col, m->start[to.row] - m->start[from.row]);
    int64_t count = 0;
    for (int64_t i = from.row; i < to.row && !failed(ctx); panel.start[++i - from.row] = count)
        for (int64_t at = m->start[i]; at < m->start[i + 1]; at++) {
            if (m->column[at] < from.col || m->column[at] >= to.col) continue;
            panel.column[count] = m->column[at] - from.col;
            set_entry(panel.values, count++, 0, entry(t->inverse_pivots, i, 0) * value_at(m, at));
        }
    ritz_operator *made = count ? sparse_from_rows(ctx, panel, A->type) : NULL;
    pool_close_scope(ctx, scope);
    return made;
}

/* Those of L from the first colour down, then those of U from the last up. Returns how many there are. */
static int64_t cut_panels(const ritz_operator *A, const triangles *t, ritz_operator **panels, panel_corner *corners)
{
    const int64_t colours = t->colours.count;
    int64_t count = 0;
    for (int64_t turn = 0; turn < 2 * colours && !failed(A->ctx); turn++) {
        const bool down = turn < colours;
        const int64_t *start = t->colours.start + (down ? turn : 2 * colours - 1 - turn);
        const panel_corner from = {start[0], down ? 0 : start[1]}, to = {start[1], down ? start[0] : A->rows};
        corners[count] = from;
        panels[count] = new_panel(A, t, down ? &t->lower : &t->upper, from, to);
        count += panels[count] != NULL;
    }
    return count;
}

static void keep_order_and_scales(ritz_operator *M, const triangles *t)
{
    ritz_context *ctx = M->ctx;
    int32_t *place = pool_take(ctx, HOST_MEMORY, M->rows, sizeof *place);
    const ritz_block scales = take_small(ctx, M->type, M->rows, 1);
    if (failed(ctx)) return;
    M->size = 0;
    for (int64_t i = 0; i < M->rows; i++) {
        place[i] = (int32_t)t->colours.place[i];
        set_entry(scales, i, 0, entry(t->inverse_pivots, place[i], 0));
        const double size = cabs(entry(scales, i, 0));
        M->size = fmax(M->size, size);
        M->lacks[TWIN] |= !suits_single(size);
    }
    substitution *s = M->state;
    s->place = own(M, device_copy(ctx, place, M->rows, sizeof *place));
    s->scales = small_to_device(ctx, scales, M->type);
    own(M, s->scales.data);
}

ritz_operator *new_substitution(const ritz_operator *A, const triangles *t)
{
    ritz_context *ctx = A->ctx;
    ritz_operator **panels = pool_take(ctx, HOST_MEMORY, 2 * t->colours.count, sizeof(ritz_operator *));
    panel_corner *corners = pool_take(ctx, HOST_MEMORY, 2 * t->colours.count, sizeof *corners);
    if (failed(ctx)) return NULL;
    const int64_t count = cut_panels(A, t, panels, corners);
    ritz_operator *M = from_panels(ctx, A->type, A->rows, panels, count);
    for (int64_t k = 0; k < count; k++) let_go(panels[k]);
    if (!M) return NULL;
    M->hermitian = A->hermitian;
    ((substitution *)M->state)->corners = own(M, corners);
    keep_order_and_scales(M, t);
    return M;
}

/* Products of narrow blocks, of which only some columns count: Gram matrices, and updates in place.
 *
 * BLAS could skip no column, update no block in place, sit out no launch, and would add floats in single precision. */
#ifndef SOLVERS_COUPLED_KERNELS_TALL_H
#define SOLVERS_COUPLED_KERNELS_TALL_H

#include "runtime/kernel.h"

#include <ritz/block.h>

/* Small matrices lie by rows, WIDEST entries apart. A Gram matrix is summed in square tiles. */
enum { WIDEST = 32, REAL_TILE = 4, COMPLEX_TILE = 2 };

/* On a GPU's tensor cores. */
enum { THREADS_FOR_A_ROW = 4 };

/* Bit j stands for column j. */
typedef uint32_t column_set;

/* The upper triangle of c[m] = x' y[m], where a group is one tile of one of them. */
typedef struct gram_args {
    const column_set *columns;
    view x, y[2];
    ritz_complex *c[2];
    int64_t tiles; /* in a triangle */
} gram_args;

#ifdef RITZ_BUILD
#include "runtime/element.h"

enum {
    TILE = PARTS == 1 ? REAL_TILE : COMPLEX_TILE,
    PANEL = 8 / PARTS,             /* columns of a result that stay in registers */
    BATCH = ON_GPU ? 4 / PARTS : 1 /* a GPU does not look ahead, so it is handed its loads in batches */
};

RITZ_INLINE bool holds(column_set set, int j)
{
    return set >> j & 1;
}

RITZ_INLINE column_set columns_before(int j)
{
    return (column_set)(((uint64_t)1 << j) - 1);
}

/* Where a tile starts, and which of its rows and columns count. */
typedef struct KERNEL_SYMBOL(tile) {
    int matrix, row, col;
    column_set rows, cols;
} tile;

RITZ_INLINE tile tile_of(const gram_args *a, int64_t group)
{
    const int matrix = group >= a->tiles;
    int row = (int)(group - matrix * a->tiles), col = 0;
    while (row > col) row -= ++col;
    const tile t = {matrix, row * TILE, col * TILE, *a->columns >> row * TILE & columns_before(TILE),
                    *a->columns >> col * TILE & columns_before(TILE)};
    return t;
}

RITZ_INLINE bool tall_gram(const gram_args *a, int64_t group, span rows, tally *sums)
{
    const tile t = tile_of(a, group);
    if (!t.rows || !t.cols) return false;
    const view y = a->y[t.matrix];
    FOR_EACH(i, rows) {
        pack left[TILE];
        UNROLL
        for (int u = 0; u < TILE; u++) left[u] = holds(t.rows, u) ? load(column(a->x, t.row + u), i) : zero();
        UNROLL
        for (int v = 0; v < TILE; v++) {
            const pack right = holds(t.cols, v) ? load(column(y, t.col + v), i) : zero();
            UNROLL
            for (int u = 0; u < TILE; u++) add_dot(&sums[(u * TILE + v) * PARTS], left[u], right);
        }
    }
    return true;
}

RITZ_INLINE void tall_gram_finish(const gram_args *a, int64_t group, const double *sums)
{
    const tile t = tile_of(a, group);
    UNROLL
    for (int e = 0; e < TILE * TILE; e++)
        if (holds(t.rows, e / TILE) && holds(t.cols, e % TILE))
            a->c[t.matrix][(t.row + e / TILE) * WIDEST + t.col + e % TILE] = dot_from(&sums[e * PARTS]);
}
SUMMING_KERNEL(tall_gram, gram_args, 1, TILE *TILE *PARTS);

typedef enum shape { FULL, UPPER, LOWER } shape;

/* x c, for the columns of x in the set and a small c of this shape. */
typedef struct KERNEL_SYMBOL(term) {
    view x;
    column_set set;
    const scalar *c;
    shape of_c;
} term;

/* The set's columns of y become the sum of two terms, or gain it. The second's x may be y if its c is triangular. */
typedef struct KERNEL_SYMBOL(update) {
    view y;
    column_set set;
    bool gains;
    term terms[2];
} update;

/* The columns of x that matter to some columns of x c. */
RITZ_INLINE column_set feeding(const term *t, int first, int count)
{
    return t->of_c == UPPER   ? t->set & columns_before(first + count)
           : t->of_c == LOWER ? t->set & ~columns_before(first)
                              : t->set;
}

/* Aligned for the GPU's widest loads. */
typedef struct __attribute__((aligned(ON_GPU ? 16 : REAL_BYTES))) KERNEL_SYMBOL(panel_row) {
    scalar of[PANEL];
} panel_row;

/* A processor follows only a few streams by itself, and an update reads dozens. */
RITZ_INLINE pack load_ahead(const scalar *v, int64_t i)
{
#if LANES > 1
    __builtin_prefetch(v + i + 256 / sizeof(scalar));
#endif
    return load(v, i);
}

/* y += rows i.. of the term, for the panel of columns from first on. */
RITZ_INLINE void add_panel(pack *y, const term *t, int first, int64_t i)
{
    const scalar *x = column(t->x, 0), *c = t->c + first;
    for (column_set set = feeding(t, first, PANEL); set;
         set >>= BATCH, x += BATCH * t->x.stride, c += (int64_t)BATCH * WIDEST) {
        if (!(set & columns_before(BATCH))) continue;
        pack entries[BATCH];
        UNROLL
        for (int u = 0; u < BATCH; u++) entries[u] = holds(set, u) ? load_ahead(x + u * t->x.stride, i) : zero();
        UNROLL
        for (int u = 0; u < BATCH; u++) {
            const panel_row *row = (const panel_row *)(c + (holds(set, u) ? u * WIDEST : 0));
            UNROLL
            for (int p = 0; p < PANEL; p++) y[p] = mad(spread(row->of[p]), entries[u], y[p]);
        }
    }
}

/* In the order in which no panel needs a column that an earlier one has replaced. */
RITZ_INLINE void update_by_panels(const update *u, int panels, int64_t i)
{
    for (int turn = 0; turn < panels; turn++) {
        const int first = PANEL * (u->terms[1].of_c == UPPER ? panels - 1 - turn : turn);
        const column_set set = u->set >> first & columns_before(PANEL);
        if (!set) continue;
        pack y[PANEL];
        UNROLL
        for (int p = 0; p < PANEL; p++)
            y[p] = u->gains && holds(set, p) ? load_ahead(column(u->y, first + p), i) : zero();
        add_panel(y, &u->terms[0], first, i);
        add_panel(y, &u->terms[1], first, i);
        UNROLL
        for (int p = 0; p < PANEL; p++)
            if (holds(set, p)) store(column(u->y, first + p), i, y[p]);
    }
}

/* The GPUs whose tensor cores are fast in double precision. */
#if ON_GPU && (__CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000)
#include "solvers/coupled/kernels/tensor.cuh"
#endif

/* One update after another on each row of n x k blocks, by warps if the launch has the threads for that. */
RITZ_INLINE void run_updates(const update *updates, int count, int64_t n, int k, bool by_warps, span rows)
{
#ifdef SOLVERS_COUPLED_KERNELS_TENSOR_CUH
    if (by_warps) return update_on_tensor_cores(updates, count, n, rows);
#endif
    if (by_warps) rows.end = n;
    FOR_EACH(i, rows) {
        UNROLL
        for (int u = 0; u < count; u++) update_by_panels(&updates[u], (k + PANEL - 1) / PANEL, i);
    }
}

#endif
#endif

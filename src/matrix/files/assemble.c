#include "matrix/files/assemble.h"

#include <stdlib.h>
#include <string.h>

static ritz_complex mirror_image(symmetry kind, ritz_complex z)
{
    if (kind == SKEW_SYMMETRIC) return (ritz_complex){-z.re, -z.im};
    return (ritz_complex){z.re, kind == HERMITIAN ? -z.im : z.im};
}

static ritz_matrix unfold_triangle(ritz_context *ctx, const entry_list *list)
{
    const int64_t n = list->rows;
    const ritz_matrix m = take_dense_matrix(ctx, list->values.type, n, n);
    for (int64_t j = 0, k = 0; j < n && !failed(ctx); j++) {
        const bool lists_diagonal = list->symmetry != SKEW_SYMMETRIC;
        set_value(&m, j + j * n, lists_diagonal ? get_value(&list->values, k++) : (ritz_complex){0, 0});
        for (int64_t i = j + 1; i < n; i++) {
            const ritz_complex z = get_value(&list->values, k++);
            set_value(&m, i + j * n, z);
            set_value(&m, j + i * n, mirror_image(list->symmetry, z));
        }
    }
    return m;
}

/* A counting sort into rows. row_start[i + 1] first counts row i, then marks its next free place, and so ends where the
 * next row starts. */
static void clear_counts(const ritz_matrix *m)
{
    memset(m->row_start, 0, (m->rows + 1) * sizeof *m->row_start);
}

static void turn_counts_into_places(const ritz_matrix *m)
{
    for (int64_t i = 0, place = 0; i < m->rows; i++) {
        const int64_t count = m->row_start[i + 1];
        m->row_start[i + 1] = place;
        place += count;
    }
}

static inline void append(const ritz_matrix *m, int64_t row, int64_t column, ritz_complex z)
{
    const int64_t place = m->row_start[row + 1]++;
    m->columns[place] = column;
    set_value(m, place, z);
}

static bool has_mirror_image(const entry_list *list, int64_t k)
{
    return list->symmetry != GENERAL && list->row[k] != list->column[k];
}

static void sort_by_column(const entry_list *list, const ritz_matrix *transpose)
{
    clear_counts(transpose);
    for (int64_t k = 0; k < list->count; k++) {
        transpose->row_start[list->column[k] + 1]++;
        if (has_mirror_image(list, k)) transpose->row_start[list->row[k] + 1]++;
    }
    turn_counts_into_places(transpose);
    for (int64_t k = 0; k < list->count; k++) {
        const ritz_complex z = get_value(&list->values, k);
        append(transpose, list->column[k], list->row[k], z);
        if (has_mirror_image(list, k))
            append(transpose, list->row[k], list->column[k], mirror_image(list->symmetry, z));
    }
}

static void sort_by_row(const ritz_matrix *transpose, const ritz_matrix *m)
{
    clear_counts(m);
    for (int64_t k = 0; k < stored_values(transpose); k++) m->row_start[transpose->columns[k] + 1]++;
    turn_counts_into_places(m);
    for (int64_t j = 0; j < transpose->rows; j++)
        for (int64_t k = transpose->row_start[j]; k < transpose->row_start[j + 1]; k++)
            append(m, transpose->columns[k], j, get_value(transpose, k));
}

static void add_up_repeats(const ritz_matrix *m)
{
    for (int64_t i = 0, k = 0, kept = 0; i < m->rows; i++) {
        for (; k < m->row_start[i + 1]; k++) {
            if (kept > m->row_start[i] && m->columns[kept - 1] == m->columns[k]) {
                add_value(m, kept - 1, get_value(m, k));
            } else {
                m->columns[kept] = m->columns[k];
                set_value(m, kept++, get_value(m, k));
            }
        }
        m->row_start[i + 1] = kept;
    }
}

/* Both sorts are stable, so the second leaves each row in the order of its columns. */
static ritz_matrix compress_rows(ritz_context *ctx, const entry_list *list)
{
    int64_t entries = list->count;
    for (int64_t k = 0; k < list->count; k++) entries += has_mirror_image(list, k);
    const ritz_matrix m = take_sparse_matrix(ctx, list->values.type, list->rows, list->cols, entries);
    const ritz_matrix transpose = take_sparse_matrix(ctx, m.type, m.cols, m.rows, entries);
    if (failed(ctx)) return m;
    sort_by_column(list, &transpose);
    sort_by_row(&transpose, &m);
    add_up_repeats(&m);
    return m;
}

ritz_matrix assemble_matrix(ritz_context *ctx, const entry_list *list)
{
    if (list->row) return compress_rows(ctx, list);
    if (list->symmetry != GENERAL) return unfold_triangle(ctx, list);
    return (ritz_matrix){list->values.type, list->rows, list->cols, list->values.values, NULL, NULL};
}

static bool is_own_mirror_image(const entry_list *list, int64_t k)
{
    const ritz_complex z = get_value(&list->values, k), image = mirror_image(list->symmetry, z);
    return z.re == image.re && z.im == image.im;
}

int64_t find_impossible_diagonal(const entry_list *list)
{
    if (list->row) {
        for (int64_t k = 0; k < list->count; k++)
            if (list->row[k] == list->column[k] && !is_own_mirror_image(list, k)) return k;
    } else if (list->symmetry == HERMITIAN) {
        for (int64_t k = 0, height = list->rows; height > 0; k += height--)
            if (!is_own_mirror_image(list, k)) return k;
    }
    return -1;
}

static bool uses_both_triangles(const entry_list *list)
{
    bool lower = false, upper = false;
    for (int64_t k = 0; k < list->count; k++) {
        lower |= list->row[k] > list->column[k];
        upper |= list->row[k] < list->column[k];
    }
    return lower && upper;
}

static int compare_indices(const void *a, const void *b)
{
    const int64_t i = *(const int64_t *)a, j = *(const int64_t *)b;
    return (i > j) - (i < j);
}

static bool holds_entry(const ritz_matrix *m, int64_t row, int64_t column)
{
    const int64_t first = m->row_start[row], count = m->row_start[row + 1] - first;
    return bsearch(&column, m->columns + first, count, sizeof column, compare_indices) != NULL;
}

int64_t find_mirrored_entry(ritz_context *ctx, const entry_list *list)
{
    if (!list->row || list->symmetry == GENERAL || !uses_both_triangles(list)) return -1;
    entry_list as_listed = *list;
    as_listed.symmetry = GENERAL;
    const pool_mark scope = pool_open_scope(ctx);
    const ritz_matrix listed = compress_rows(ctx, &as_listed);
    int64_t found = -1;
    for (int64_t k = 0; k < list->count && found < 0 && !failed(ctx); k++)
        if (has_mirror_image(list, k) && holds_entry(&listed, list->column[k], list->row[k])) found = k;
    pool_close_scope(ctx, scope);
    return found;
}

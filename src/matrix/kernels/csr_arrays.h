/* Compressed sparse rows as kernels read them. */
#ifndef MATRIX_KERNELS_CSR_ARRAYS_H
#define MATRIX_KERNELS_CSR_ARRAYS_H

#include "runtime/kernel.h"

/* The entries are cut into tiles, whatever their rows. A long row holds at least one whole tile. */
enum { TILE = 256, LONG_ROW = 2 * TILE };

/* Gathers this far apart do not help each other in the cache. */
enum { FAR_COLUMNS = 1024 };

typedef struct csr_arrays {
    int64_t rows, cols, count;
    const void *row_start, *columns, *values;
    int64_t wide; /* the indices have 64 bits */
} csr_arrays;

#ifdef RITZ_BUILD
#include "runtime/element.h"

/* For a kernel that takes its span one item at a time, not in packs. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): i is a name */
#define FOR_EACH_ITEM(i, items) for (int64_t i = (items).first; i < (items).end; i += ON_GPU ? (items).step : 1)

RITZ_INLINE int64_t read_index(const void *indices, bool wide, int64_t at)
{
    return wide ? ((const int64_t *)indices)[at] : ((const int32_t *)indices)[at];
}

RITZ_INLINE int64_t start_of(const csr_arrays *m, int64_t row)
{
    return read_index(m->row_start, m->wide, row);
}

RITZ_INLINE int64_t column_at(const csr_arrays *m, int64_t at)
{
    return read_index(m->columns, m->wide, at);
}

/* The place of the first of count ascending indices that exceeds value, which is known not to lie before low. The steps
 * double and then halve, so a place near low is found at once. */
RITZ_INLINE int64_t first_above(const void *indices, bool wide, int64_t count, int64_t low, int64_t value)
{
    int64_t high = low;
    for (int64_t step = 1; high < count && read_index(indices, wide, high) <= value; step *= 2) {
        low = high + 1;
        high = high + step < count ? high + step : count;
    }
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (read_index(indices, wide, middle) <= value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The row of an entry, searched from an earlier row on. */
RITZ_INLINE int64_t row_of(const csr_arrays *m, int64_t earlier, int64_t at)
{
    return first_above(m->row_start, m->wide, m->rows, earlier + 1, at) - 1;
}

#endif
#endif

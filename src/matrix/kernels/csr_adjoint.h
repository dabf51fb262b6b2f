/* A stable radix sort of entries by their columns. A thread takes a chunk of entries in order, with counters of its
 * own, so no atomics are needed and the result is always the same. */
#ifndef MATRIX_KERNELS_CSR_ADJOINT_H
#define MATRIX_KERNELS_CSR_ADJOINT_H

#include "matrix/kernels/csr_arrays.h"

enum { SCAN_RUN = 16 };

typedef struct triplets {
    void *rows, *columns, *values;
} triplets;

/* One pass, for one digit of the columns. The indices that it writes, and its counters, are wide or not together. */
typedef struct sort_args {
    csr_arrays m;
    triplets from, to; /* without from, the pass reads m, and conjugates */
    void *places;      /* for each digit, for each chunk: how many entries it has, and then where the next one goes */
    int64_t wide, chunk_length, chunks, shift, digits;
} sort_args;

/* Runs of counters, and one total for each. */
typedef struct scan_args {
    void *counters, *totals;
    int64_t wide, count;
} scan_args;

/* Where each key starts among count sorted ones. */
typedef struct starts_args {
    const void *keys;
    void *starts;
    int64_t wide, count;
} starts_args;

#ifdef RITZ_BUILD

RITZ_INLINE void write_index(void *indices, bool wide, int64_t at, int64_t index)
{
    if (wide)
        ((int64_t *)indices)[at] = index;
    else
        ((int32_t *)indices)[at] = (int32_t)index;
}

RITZ_INLINE int64_t key_at(const sort_args *a, int64_t at)
{
    return a->from.columns ? read_index(a->from.columns, a->wide, at) : column_at(&a->m, at);
}

/* Returns the counter's value from before. */
RITZ_INLINE int64_t count_key(const sort_args *a, int64_t chunk, int64_t key)
{
    const int64_t counter = (key >> a->shift & (a->digits - 1)) * a->chunks + chunk;
    const int64_t before = read_index(a->places, a->wide, counter);
    write_index(a->places, a->wide, counter, before + 1);
    return before;
}

RITZ_INLINE int64_t end_of_chunk(const sort_args *a, int64_t chunk)
{
    return chunk + 1 < a->chunks ? (chunk + 1) * a->chunk_length : a->m.count;
}

RITZ_INLINE bool sort_move(const sort_args *a, int64_t group, span chunks, tally *sums)
{
    (void)group, (void)sums;
    const scalar *values = (const scalar *)(a->from.values ? a->from.values : a->m.values);
    int64_t row = 0;
    FOR_EACH_ITEM(chunk, chunks) {
        for (int64_t at = chunk * a->chunk_length, end = end_of_chunk(a, chunk); at < end; at++) {
            const int64_t key = key_at(a, at);
            const ritz_complex z = from_scalar(values[at]);
            row = a->from.rows ? read_index(a->from.rows, a->wide, at) : row_of(&a->m, row, at);
            const int64_t place = count_key(a, chunk, key);
            write_index(a->to.rows, a->wide, place, row);
            write_index(a->to.columns, a->wide, place, key);
            ((scalar *)a->to.values)[place] = to_scalar(z.re, a->from.values ? z.im : -z.im);
        }
    }
    return true;
}
KERNEL(sort_move, sort_args, 1);

/* The others touch only indices, so one format serves. */
#ifdef RITZ_FORMAT_F64

RITZ_INLINE bool sort_count(const sort_args *a, int64_t group, span chunks, tally *sums)
{
    (void)group, (void)sums;
    FOR_EACH_ITEM(chunk, chunks) {
        for (int64_t digit = 0; digit < a->digits; digit++)
            write_index(a->places, a->wide, digit * a->chunks + chunk, 0);
        for (int64_t at = chunk * a->chunk_length, end = end_of_chunk(a, chunk); at < end; at++)
            count_key(a, chunk, key_at(a, at));
    }
    return true;
}
KERNEL(sort_count, sort_args, 1);

RITZ_INLINE bool scan_total(const scan_args *a, int64_t group, span runs, tally *sums)
{
    (void)group, (void)sums;
    FOR_EACH_ITEM(r, runs) {
        int64_t total = 0;
        for (int64_t at = r * SCAN_RUN; at < (r + 1) * SCAN_RUN && at < a->count; at++)
            total += read_index(a->counters, a->wide, at);
        write_index(a->totals, a->wide, r, total);
    }
    return true;
}
KERNEL(scan_total, scan_args, 1);

/* Replaces each counter with the sum of those before it, once that has been done to the totals. */
RITZ_INLINE bool scan_spread(const scan_args *a, int64_t group, span runs, tally *sums)
{
    (void)group, (void)sums;
    FOR_EACH_ITEM(r, runs) {
        int64_t sum = r ? read_index(a->totals, a->wide, r) : 0;
        for (int64_t at = r * SCAN_RUN; at < (r + 1) * SCAN_RUN && at < a->count; at++) {
            const int64_t counter = read_index(a->counters, a->wide, at);
            write_index(a->counters, a->wide, at, sum);
            sum += counter;
        }
    }
    return true;
}
KERNEL(scan_spread, scan_args, 1);

RITZ_INLINE bool sort_starts(const starts_args *a, int64_t group, span keys, tally *sums)
{
    (void)group, (void)sums;
    int64_t start = 0;
    FOR_EACH_ITEM(key, keys) {
        start = first_above(a->keys, a->wide, a->count, start, key - 1);
        write_index(a->starts, a->wide, key, start);
    }
    return true;
}
KERNEL(sort_starts, starts_args, 1);

#endif
#endif
#endif

/* Sums along compressed sparse rows, read where they lie.
 *
 * On a GPU a squad of neighbouring threads shares a row, so that they read neighbouring entries, and the whole team
 * helps with a row that would hold its squad up. On the CPU both are one thread. The whole tiles of long rows are
 * summed by a launch before, which spreads them over the device. No atomics are needed, so the order is fixed. */
#ifndef MATRIX_KERNELS_CSR_PRODUCT_H
#define MATRIX_KERNELS_CSR_PRODUCT_H

#include "matrix/kernels/csr_arrays.h"
#include "matrix/kernels/operands.h"

enum { GPU_TEAM_BITS = 5 };

/* What an entry adds to its row's sum. Only a product has an input. */
typedef enum row_term { PRODUCT_TERMS, DIAGONAL_TERMS, MAGNITUDE_TERMS } row_term;

/* Launches run over whole teams of threads: a squad for each row, or a team for each tile. */
typedef struct csr_args {
    csr_arrays m;
    const int64_t *tile_rows; /* the long row that holds each tile, or -1; NULL if no row is long */
    int64_t squad_bits;       /* a squad has 2^squad_bits threads */
    int64_t squad_limit;      /* rows from this length on go to the team; at most LONG_ROW */
    int64_t real_values, term;
    sparse_operands v;
} csr_args;

#ifdef RITZ_BUILD

/* Whatever the loops are compiled for. */
typedef struct KERNEL_SYMBOL(csr_variant) {
    int count; /* columns */
    bool wide, real_values;
    int64_t term;
} csr_variant;

RITZ_INLINE scalar value_at(const csr_arrays *m, csr_variant v, int64_t at)
{
    return v.real_values ? to_scalar(((const real *)m->values)[at], 0) : ((const scalar *)m->values)[at];
}

/* Left to itself, GCC fuses the sums of some loops and not of others, and a column's bits would depend on its company.
 */
RITZ_INLINE real multiply_add(real a, real b, real c)
{
#if ON_GPU || defined(FP_FAST_FMA)
    return REAL_BYTES == 8 ? (real)fma(a, b, c) : fmaf((float)a, (float)b, (float)c);
#else
    return a * b + c;
#endif
}

RITZ_INLINE void add_term(csr_variant v, scalar a, scalar x, scalar *y)
{
    if (v.term == MAGNITUDE_TERMS) {
        *y = to_scalar(from_scalar(*y).re + fabs(from_scalar(a).re) + fabs(from_scalar(a).im), 0);
        return;
    }
#if PARTS == 1
    *y = multiply_add(a, x, *y);
#else
    y->re = multiply_add(a.re, x.re, v.real_values ? y->re : multiply_add(-a.im, x.im, y->re));
    y->im = multiply_add(a.re, x.im, v.real_values ? y->im : multiply_add(a.im, x.re, y->im));
#endif
}

RITZ_INLINE woven_row operands_at(csr_variant v, const inputs *in, int64_t row, int64_t col)
{
    if (v.count > 1 && in->woven) return in->woven[col];
    woven_row x;
    UNROLL
    for (int c = 0; c < v.count; c++) x.of[c] = v.term == PRODUCT_TERMS ? in->x[c][col] : to_scalar(col == row, 0);
    return x;
}

/* This thread's share, as one of 2^bits, of fewer than LONG_ROW entries from first on. */
RITZ_INLINE void add_entries(const csr_arrays *m, csr_variant v, const inputs *in, int64_t row, int64_t first,
                             int length, int bits, scalar *y)
{
    const int batch = v.count == 1 ? LOADS_IN_FLIGHT : ON_GPU && sizeof(scalar) <= 8 ? 2 : 1, step = 1 << bits;
    for (int k = team_rank() & (step - 1); k < length; k += batch * step) {
        scalar a[LOADS_IN_FLIGHT];
        woven_row x[LOADS_IN_FLIGHT];
        UNROLL
        for (int u = 0; u < batch; u++) {
            const int64_t at = first + (k + u * step < length ? k + u * step : k); /* a repeat costs no branch */
            a[u] = value_at(m, v, at);
            x[u] = operands_at(v, in, row, read_index(m->columns, v.wide, at));
        }
        UNROLL
        for (int u = 0; u < batch; u++) {
            UNROLL
            for (int c = 0; c < v.count; c++)
                if (k + u * step < length) add_term(v, a[u], x[u].of[c], &y[c]);
        }
    }
}

enum { TEAM_BITS = ON_GPU ? GPU_TEAM_BITS : 0 };

/* Leaves the totals of each 2^bits threads in all of them. The whole team must call it. */
RITZ_INLINE void sum_over_squads(int count, int bits, scalar *y)
{
    real *parts = (real *)y;
    for (int distance = 1; distance < 1 << bits; distance *= 2) {
        UNROLL
        for (int p = 0; p < count * PARTS; p++) parts[p] += team_exchange(parts[p], distance);
    }
}

RITZ_INLINE void clear_sums(int count, scalar *y)
{
    UNROLL
    for (int c = 0; c < count; c++) y[c] = to_scalar(0, 0);
}

/* This thread's share, as one of the team, of the sums of tiles [first, end). */
RITZ_INLINE scalar sum_of_tiles(const scalar *carried, int64_t first, int64_t end)
{
    ritz_complex sum = {0, 0};
    for (int64_t t = first + team_rank(); t < end; t += TEAM) {
        sum.re += from_scalar(carried[t]).re;
        sum.im += from_scalar(carried[t]).im;
    }
    return to_scalar(sum.re, sum.im);
}

/* A row is the entries before its tiles, those tiles, and the entries after them. Only a long row has any tiles. */
RITZ_INLINE void sum_by_team(const csr_args *a, csr_variant v, const inputs *in, int64_t group, int64_t row, scalar *y)
{
    const int64_t start = start_of(&a->m, row), end = start_of(&a->m, row + 1);
    const bool is_long = end - start >= LONG_ROW;
    const int64_t tiles_start = is_long ? (start + TILE - 1) / TILE * TILE : end;
    const int64_t tiles_end = is_long ? end / TILE * TILE : end;
    UNROLL
    for (int c = 0; c < v.count; c++) {
        const int64_t j = group * v.count + c;
        y[c] = is_long && j < a->v.columns ? sum_of_tiles(column(a->v.carried, j), tiles_start / TILE, tiles_end / TILE)
                                           : to_scalar(0, 0);
    }
    add_entries(&a->m, v, in, row, start, (int)(tiles_start - start), TEAM_BITS, y);
    add_entries(&a->m, v, in, row, tiles_end, (int)(end - tiles_end), TEAM_BITS, y);
    sum_over_squads(v.count, TEAM_BITS, y);
}

typedef struct KERNEL_SYMBOL(row_range) {
    int64_t start, end;
} row_range;

/* Threads past the last row get an empty one. */
RITZ_INLINE row_range range_of(const csr_arrays *m, bool wide, int64_t row)
{
    const bool exists = !ON_GPU || row < m->rows;
    const row_range r = {exists ? read_index(m->row_start, wide, row) : 0,
                         exists ? read_index(m->row_start, wide, row + 1) : 0};
    return r;
}

/* Leaves the sums of a row in the first thread of its squad. */
RITZ_INLINE void sum_row(const csr_args *a, csr_variant v, const inputs *in, int64_t group, int64_t thread, row_range r,
                         scalar *y)
{
    const int bits = ON_GPU ? (int)a->squad_bits : 0;
    const bool needs_team = r.end - r.start >= a->squad_limit;
    clear_sums(v.count, y);
    add_entries(&a->m, v, in, thread >> bits, r.start, needs_team ? 0 : (int)(r.end - r.start), bits, y);
    sum_over_squads(v.count, bits, y);

    for (uint32_t asking = team_votes(needs_team && thread >> bits << bits == thread); asking; asking &= asking - 1) {
        const int asker = first_voter(asking);
        scalar total[WIDE_GROUP];
        sum_by_team(a, v, in, group, (thread - team_rank() + asker) >> bits, total);
        UNROLL
        for (int c = 0; c < v.count; c++) y[c] = team_rank() == asker ? total[c] : y[c];
    }
}

/* The CPU sums many rows before it reads them back as packs, which would stall on stores that have just been made. */
enum { ROWS_AT_ONCE = ON_GPU ? 1 : 64 };

RITZ_INLINE void conclude_rows(const csr_args *a, int count, const inputs *in, int64_t group, const bool *live,
                               int64_t i, const scalar *products, tally *sums)
{
    pack input[WIDE_GROUP]; /* loaded before the first store, which could alias them */
    UNROLL
    for (int c = 0; c < count; c++) input[c] = sums ? load(in->x[c], i) : zero();
    UNROLL
    for (int c = 0; c < count; c++) {
        if (!live[c]) continue;
        const pack result =
            conclude(&a->v.then, a->v.out, group * count + c, i, load(products, (int64_t)c * ROWS_AT_ONCE));
        if (sums) add_dot(&sums[c * PARTS], input[c], result);
    }
}

RITZ_INLINE void sum_rows(const csr_args *a, csr_variant v, int64_t group, const bool *live, span threads, tally *sums)
{
    const int bits = ON_GPU ? (int)a->squad_bits : 0;
    const inputs in = inputs_of(&a->v, v.count, group);

    /* All a row's loads wait for its range, so a GPU thread with registers to spare asks for the next one early. */
    const bool ahead = ON_GPU && v.count == 1;
    row_range next = {0, 0};
    if (ahead) next = range_of(&a->m, v.wide, threads.first >> bits);
    for (int64_t t = threads.first; t < threads.end; t += ON_GPU ? threads.step : ROWS_AT_ONCE) {
        const int64_t i = t >> bits, rows = ON_GPU || t + ROWS_AT_ONCE < threads.end ? ROWS_AT_ONCE : threads.end - t;
        scalar products[WIDE_GROUP * ROWS_AT_ONCE];
        for (int64_t l = 0; l < rows; l++) {
            const row_range r = ahead ? next : range_of(&a->m, v.wide, i + l);
            if (ahead) next = range_of(&a->m, v.wide, (t + threads.step) >> bits);
            scalar y[WIDE_GROUP];
            sum_row(a, v, &in, group, t + l, r, y);
            UNROLL
            for (int c = 0; c < v.count; c++) products[(int64_t)c * ROWS_AT_ONCE + l] = y[c];
        }
        if (ON_GPU && (i << bits != t || i >= a->m.rows)) continue;
        for (int64_t l = 0; l < rows; l += LANES)
            conclude_rows(a, v.count, &in, group, live, i + l, products + l, sums);
    }
}

RITZ_INLINE void sum_tiles(const csr_args *a, csr_variant v, int64_t group, span threads)
{
    const inputs in = inputs_of(&a->v, v.count, group);
    FOR_EACH_ITEM(t, threads) {
        const int64_t tile = t >> TEAM_BITS, row = a->tile_rows[tile];
        if (row < 0) continue;
        scalar y[WIDE_GROUP];
        clear_sums(v.count, y);
        add_entries(&a->m, v, &in, row, tile * TILE, TILE, TEAM_BITS, y);
        sum_over_squads(v.count, TEAM_BITS, y);
        UNROLL
        for (int c = 0; c < v.count; c++)
            if (team_rank() == 0 && group * v.count + c < a->v.columns)
                column(a->v.carried, group * v.count + c)[tile] = y[c];
    }
}

RITZ_INLINE bool sum_group(const csr_args *a, csr_variant v, bool tiles, int64_t group, span threads, tally *sums)
{
    bool live[WIDE_GROUP];
    if (!find_live(&a->v, v.count, group, live)) return false;
    if (tiles)
        sum_tiles(a, v, group, threads);
    else
        sum_rows(a, v, group, live, threads, sums);
    return true;
}

RITZ_INLINE csr_variant csr_variant_of(int count, bool wide, bool real_values, int64_t term)
{
    const csr_variant v = {count, wide, real_values, term};
    return v;
}

/* Picks, once for all rows, a loop compiled for the arrays' types. */
RITZ_INLINE bool csr_multiply(const csr_args *a, int count, bool tiles, int64_t group, span threads, tally *sums)
{
    if (PARTS == 2 && a->real_values)
        return sum_group(a, csr_variant_of(count, a->m.wide, true, PRODUCT_TERMS), tiles, group, threads, sums);
    if (a->m.wide) return sum_group(a, csr_variant_of(count, true, false, PRODUCT_TERMS), tiles, group, threads, sums);
    return sum_group(a, csr_variant_of(count, false, false, PRODUCT_TERMS), tiles, group, threads, sums);
}

RITZ_INLINE bool csr_narrow_tiles(const csr_args *a, int64_t group, span threads, tally *sums)
{
    return csr_multiply(a, 1, true, group, threads, sums);
}
KERNEL(csr_narrow_tiles, csr_args, 1);

RITZ_INLINE bool csr_wide_tiles(const csr_args *a, int64_t group, span threads, tally *sums)
{
    return csr_multiply(a, WIDE_GROUP, true, group, threads, sums);
}
KERNEL(csr_wide_tiles, csr_args, WIDE_GROUP);

RITZ_INLINE bool csr_narrow(const csr_args *a, int64_t group, span threads, tally *sums)
{
    (void)sums;
    return csr_multiply(a, 1, false, group, threads, NULL);
}
KERNEL(csr_narrow, csr_args, 1);

RITZ_INLINE bool csr_wide(const csr_args *a, int64_t group, span threads, tally *sums)
{
    (void)sums;
    return csr_multiply(a, WIDE_GROUP, false, group, threads, NULL);
}
KERNEL(csr_wide, csr_args, WIDE_GROUP);

RITZ_INLINE bool csr_narrow_dot(const csr_args *a, int64_t group, span threads, tally *sums)
{
    return csr_multiply(a, 1, false, group, threads, sums);
}

RITZ_INLINE void csr_narrow_dot_finish(const csr_args *a, int64_t group, const double *sums)
{
    deliver_dots(&a->v, 1, group, sums);
}
SUMMING_KERNEL(csr_narrow_dot, csr_args, 1, PARTS);

RITZ_INLINE bool csr_wide_dot(const csr_args *a, int64_t group, span threads, tally *sums)
{
    return csr_multiply(a, WIDE_GROUP, false, group, threads, sums);
}

RITZ_INLINE void csr_wide_dot_finish(const csr_args *a, int64_t group, const double *sums)
{
    deliver_dots(&a->v, WIDE_GROUP, group, sums);
}
SUMMING_KERNEL(csr_wide_dot, csr_args, WIDE_GROUP, WIDE_GROUP *PARTS);

/* The terms that have no input. */
RITZ_INLINE csr_variant variant_for_terms(const csr_args *a)
{
    return csr_variant_of(1, a->m.wide, false, a->term == DIAGONAL_TERMS ? DIAGONAL_TERMS : MAGNITUDE_TERMS);
}

RITZ_INLINE bool csr_terms_tiles(const csr_args *a, int64_t group, span threads, tally *sums)
{
    return sum_group(a, variant_for_terms(a), true, group, threads, sums);
}
KERNEL(csr_terms_tiles, csr_args, 1);

RITZ_INLINE bool csr_terms(const csr_args *a, int64_t group, span threads, tally *sums)
{
    (void)sums;
    return sum_group(a, variant_for_terms(a), false, group, threads, NULL);
}
KERNEL(csr_terms, csr_args, 1);

#endif
#endif

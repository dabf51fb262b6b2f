/* Kernels that treat each column on its own. As in every kernel header, the host sees only the arguments. */
#ifndef LINALG_KERNELS_COLUMNWISE_H
#define LINALG_KERNELS_COLUMNWISE_H

#include "runtime/kernel.h"

#include <ritz/block.h>

typedef struct copy_args {
    view x, y;
} copy_args;

typedef struct fill_args {
    view x;
    double value;
} fill_args;

typedef struct random_args {
    view x;
    uint64_t seed, draw;
} random_args;

typedef struct norm_args {
    view x;
    double *norms;
} norm_args;

enum { COLUMNS_BY_VALUE = 64 };

typedef struct update_args {
    view x, y;
    double *norms;
    const ritz_complex *alpha, *beta; /* or NULL, for the following */
    ritz_complex few_alpha[COLUMNS_BY_VALUE], few_beta[COLUMNS_BY_VALUE];
} update_args;

typedef struct concatenate_args {
    struct piece_to_copy {
        const void *from;
        void *to;
        int64_t rows;
    } pieces[COLUMNS_BY_VALUE];
} concatenate_args;

typedef struct parts_args {
    view whole, re, im; /* without im, the imaginary parts are zero */
} parts_args;

#ifdef RITZ_BUILD
#include "runtime/element.h"

#include <Random123/philox.h>

RITZ_INLINE bool block_copy(const copy_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    FOR_EACH(i, rows) store(column(a->y, j), i, load(column(a->x, j), i));
    return true;
}
KERNEL(block_copy, copy_args, 1);

/* The launch covers the longest piece, so another may end inside a pack. */
RITZ_INLINE bool block_concatenate(const concatenate_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    const scalar *from = (const scalar *)a->pieces[j].from;
    scalar *to = (scalar *)a->pieces[j].to;
    const int64_t end = a->pieces[j].rows;
    if (rows.end > end) rows.end = end;
    FOR_EACH(i, rows) {
        if (i + LANES <= end)
            store(to, i, load(from, i));
        else
            for (int64_t last = i; last < end; last++) to[last] = from[last];
    }
    return true;
}
KERNEL(block_concatenate, concatenate_args, 1);

RITZ_INLINE bool block_fill(const fill_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    FOR_EACH(i, rows) store(column(a->x, j), i, spread(to_scalar(a->value, 0)));
    return true;
}
KERNEL(block_fill, fill_args, 1);

/* The middle of one of 2^32 equal steps of (-1, 1), or of 2^24 for floats, so never 0 or an end. */
RITZ_INLINE double uniform_from(uint32_t bits)
{
    return REAL_BYTES == 8 ? (bits + 0.5) * 0x1p-31 - 1 : ((bits >> 8) + 0.5) * 0x1p-23 - 1;
}

/* Philox, by Salmon, Moraes, Dror and Shaw (2011). One counter gives the four reals of 4 / PARTS rows. */
RITZ_INLINE bool block_random(const random_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    const int64_t rows_per_counter = 4 / PARTS;
    const philox4x32_key_t key = {{(uint32_t)a->seed, (uint32_t)(a->seed >> 32)}};
    philox4x32_ctr_t bits = {{0}};
    FOR_EACH(i, rows) {
        for (int l = 0; l < LANES; l++) {
            const uint64_t n = (uint64_t)(i + l) / rows_per_counter, word = (uint64_t)(i + l) % rows_per_counter;
            const philox4x32_ctr_t counter = {{(uint32_t)n, (uint32_t)(n >> 32), (uint32_t)j, (uint32_t)a->draw}};
            if (l == 0 || word == 0) bits = philox4x32_R(7, counter, key);
            column(a->x, j)[i + l] = to_scalar(uniform_from(bits.v[word]), uniform_from(bits.v[word | 2]));
        }
    }
    return true;
}
KERNEL(block_random, random_args, 1);

RITZ_INLINE bool block_norm(const norm_args *a, int64_t j, span rows, tally *sums)
{
    const scalar *x = column(a->x, j);
    FOR_EACH(i, rows) add_norm(sums, load(x, i));
    return true;
}

RITZ_INLINE void block_norm_finish(const norm_args *a, int64_t j, const double *sums)
{
    a->norms[j] = norm_from(sums);
}
SUMMING_KERNEL(block_norm, norm_args, 1, NORM_SUMS);

/* x_j /= norms[j], where that is not zero */
RITZ_INLINE bool block_divide(const norm_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    scalar *x = column(a->x, j);
    const divisor norm = divisor_of(a->norms[j] > 0 ? a->norms[j] : 1);
    FOR_EACH(i, rows) store(x, i, divide(load(x, i), norm));
    return true;
}
KERNEL(block_divide, norm_args, 1);

RITZ_INLINE void update_column(const update_args *a, int64_t j, span rows, tally *sums)
{
    const scalar *x = column(a->x, j);
    scalar *y = column(a->y, j);
    const ritz_complex of_x = a->alpha ? a->alpha[j] : a->few_alpha[j], of_y = a->beta ? a->beta[j] : a->few_beta[j];
    const pack alpha = spread_number(of_x), beta = spread_number(of_y);
    const bool reads_y = of_y.re != 0 || of_y.im != 0;
    FOR_EACH(i, rows) {
        const pack result = mad(alpha, load(x, i), reads_y ? mul(beta, load(y, i)) : zero());
        store(y, i, result);
        if (sums) add_norm(sums, result);
    }
}

RITZ_INLINE bool block_update(const update_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    update_column(a, j, rows, NULL);
    return true;
}
KERNEL(block_update, update_args, 1);

RITZ_INLINE bool block_update_norm(const update_args *a, int64_t j, span rows, tally *sums)
{
    update_column(a, j, rows, sums);
    return true;
}

RITZ_INLINE void block_update_norm_finish(const update_args *a, int64_t j, const double *sums)
{
    a->norms[j] = norm_from(sums);
}
SUMMING_KERNEL(block_update_norm, update_args, 1, NORM_SUMS);

#if PARTS == 2
RITZ_INLINE bool block_split(const parts_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    FOR_EACH(i, rows) {
        const pack z = load(column(a->whole, j), i);
        store_lanes(real_column(a->re, j) + i, z.re);
        store_lanes(real_column(a->im, j) + i, z.im);
    }
    return true;
}
KERNEL(block_split, parts_args, 1);

RITZ_INLINE bool block_merge(const parts_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    FOR_EACH(i, rows) {
        const lanes im = a->im.data ? load_lanes(real_column(a->im, j) + i) : spread_lanes(0);
        store(column(a->whole, j), i, from_parts(load_lanes(real_column(a->re, j) + i), im));
    }
    return true;
}
KERNEL(block_merge, parts_args, 1);
#endif

#endif
#endif

/* What must be known of compressed sparse rows before a product, found where they lie. Each kernel relies on the checks
 * of those above it. */
#ifndef MATRIX_KERNELS_CSR_SURVEY_H
#define MATRIX_KERNELS_CSR_SURVEY_H

#include "matrix/kernels/csr_arrays.h"

enum { MIRROR_RUN = 16 }; /* entries that a thread sums in plain arithmetic */

typedef struct csr_findings {
    int64_t malformed, count, has_long_row;
    double norm; /* Frobenius, with repeats taken apart */
    int64_t has_extreme_row, scattered;
    double asymmetry, row_asymmetry; /* |A - A'| / norm; and |A - A'| with each entry divided by the size of its row */
} csr_findings;

typedef struct survey_args {
    csr_arrays m;
    csr_findings *found;
    int64_t *tile_rows;
    const void *row_sizes; /* scalars: each row's sum of magnitudes */
    double *row_units;     /* their inverses, kept finite and above zero */
} survey_args;

#ifdef __CUDACC__
#define ON_EITHER_SIDE static __device__ inline
#else
#define ON_EITHER_SIDE static inline
#endif

/* The mixing step of SplitMix64. */
ON_EITHER_SIDE uint64_t scramble(uint64_t z)
{
    z *= 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return z;
}

/* Random bits that an entry shares with its mirror. */
ON_EITHER_SIDE uint64_t bits_of_pair(int64_t i, int64_t j)
{
    return scramble((uint64_t)(i < j ? i : j) * 0xd1342543de82ef95U + (uint64_t)(i < j ? j : i));
}

#ifdef RITZ_BUILD

RITZ_INLINE void add_number(tally *sum, double x)
{
    const tally in_first_lane = {x};
    *sum += in_first_lane;
}

RITZ_INLINE bool csr_check_starts(const survey_args *a, int64_t group, span rows, tally *sums)
{
    (void)group;
    bool falls = false, is_long = false;
    FOR_EACH_ITEM(i, rows) {
        const int64_t start = start_of(&a->m, i), end = start_of(&a->m, i + 1);
        falls |= end < start;
        is_long |= (uint64_t)end - (uint64_t)start >= LONG_ROW;
    }
    add_number(&sums[0], falls);
    add_number(&sums[1], is_long);
    return true;
}

RITZ_INLINE void csr_check_starts_finish(const survey_args *a, int64_t group, const double *sums)
{
    (void)group;
    a->found->malformed = sums[0] > 0 || start_of(&a->m, 0) != 0;
    a->found->count = start_of(&a->m, a->m.rows);
    a->found->has_long_row = sums[1] > 0;
}
SUMMING_KERNEL(csr_check_starts, survey_args, 1, 2);

RITZ_INLINE bool csr_check_entries(const survey_args *a, int64_t group, span entries, tally *sums)
{
    (void)group;
    bool outside = false;
    FOR_EACH(at, entries) {
        add_norm(sums, load((const scalar *)a->m.values, at));
        UNROLL
        for (int l = 0; l < LANES; l++) outside |= (uint64_t)column_at(&a->m, at + l) >= (uint64_t)a->m.cols;
    }
    add_number(&sums[NORM_SUMS], outside);
    return true;
}

/* The last sum of a norm is finite if the numbers are. */
RITZ_INLINE void csr_check_entries_finish(const survey_args *a, int64_t group, const double *sums)
{
    (void)group;
    a->found->malformed = sums[NORM_SUMS] > 0 || !is_finite(sums[NORM_SUMS - 1]);
    a->found->norm = fmin(norm_from(sums), DBL_MAX);
}
SUMMING_KERNEL(csr_check_entries, survey_args, 1, NORM_SUMS + 1);

RITZ_INLINE bool csr_find_tiles(const survey_args *a, int64_t group, span tiles, tally *sums)
{
    (void)group, (void)sums;
    int64_t row = 0;
    FOR_EACH_ITEM(t, tiles) {
        row = row_of(&a->m, row, t * TILE);
        const int64_t end = start_of(&a->m, row + 1);
        a->tile_rows[t] = end - start_of(&a->m, row) >= LONG_ROW && end >= (t + 1) * TILE ? row : -1;
    }
    return true;
}
KERNEL(csr_find_tiles, survey_args, 1);

RITZ_INLINE bool lie_far_apart(const csr_arrays *m, int64_t at, int64_t other)
{
    return (uint64_t)(column_at(m, at) - column_at(m, other) + FAR_COLUMNS) > 2 * (uint64_t)FAR_COLUMNS;
}

/* Inverts the sizes, looks for any beyond the range of suits_single, and compares the two ends of each row with those
 * of the next. */
RITZ_INLINE bool csr_survey_rows(const survey_args *a, int64_t group, span rows, tally *sums)
{
    (void)group;
    const double norm = fmax(a->found->norm, DBL_MIN);
    int64_t extreme = 0, far_over_near = 0;
    FOR_EACH_ITEM(i, rows) {
        const double size = from_scalar(((const scalar *)a->row_sizes)[i]).re;
        a->row_units[i] = 1 / (size < DBL_MIN ? DBL_MIN : size < norm ? size : norm);
        extreme += size != 0 && !(size >= 0x1p-60 && size <= 0x1p60);
        if (i % 7 || i + 1 == a->m.rows) continue;
        const int64_t start = start_of(&a->m, i), next = start_of(&a->m, i + 1), end = start_of(&a->m, i + 2);
        if (start < next && next < end)
            far_over_near += lie_far_apart(&a->m, start, next) + lie_far_apart(&a->m, next - 1, end - 1) - 1;
    }
    add_number(&sums[0], (double)extreme);
    add_number(&sums[1], (double)far_over_near);
    return true;
}

RITZ_INLINE void csr_survey_rows_finish(const survey_args *a, int64_t group, const double *sums)
{
    (void)group;
    a->found->has_extreme_row = sums[0] > 0;
    a->found->scattered = sums[1] > 0;
}
SUMMING_KERNEL(csr_survey_rows, survey_args, 1, 2);

/* Give each pair {i, j} a random weight g. The sum of g Re a_ij, taken with the sign of j - i, and of another weight
 * times Im a_ij, vanishes if A is Hermitian; otherwise its mean square is a known multiple of |A - A'|^2. It is linear
 * in the entries, so their order and repeats do not matter, and no entry has to find its mirror. */
enum { PROBES = 4 };

/* Of either sign, and between 1/2 and 1 in size, so their mean square is 7/12. */
RITZ_INLINE void draw_weights(uint64_t bits, double *weights)
{
    int16_t parts[PROBES];
    memcpy(parts, &bits, sizeof parts);
    for (int p = 0; p < PROBES; p++) weights[p] = 0x1p-16 * parts[p] + copysign(0.5, (double)parts[p]);
}

RITZ_INLINE void add_mirror_terms(const survey_args *a, double unit, int64_t row, int64_t at, double *whole,
                                  double *by_rows)
{
    const int64_t col = column_at(&a->m, at);
    const ritz_complex z = from_scalar(((const scalar *)a->m.values)[at]);
    double re = z.re * (double)((col > row) - (col < row)), of_re[PROBES], of_im[PROBES];
    draw_weights(bits_of_pair(row, col), of_re);
    draw_weights(scramble(bits_of_pair(row, col)), of_im);

    /* The entry counts against the smaller of the two rows. One that dwarfs it could drown other terms in rounding. */
    const double row_unit = a->row_units[row] > a->row_units[col] ? a->row_units[row] : a->row_units[col];
    if ((fabs(re) + fabs(z.im)) * row_unit > 0x1p20) re = INFINITY;
    for (int p = 0; p < PROBES; p++) {
        const double term = PARTS == 2 ? re * of_re[p] + z.im * of_im[p] : re * of_re[p];
        whole[p] += unit * term;
        by_rows[p] += row_unit * term;
    }
}

/* A team takes MIRROR_RUN entries for each of its threads, side by side. The sums for the whole matrix must be good to
 * a few epsilon, so they are split into multiples of 2^-30, which add exactly, and the small rest. */
RITZ_INLINE bool csr_asymmetry(const survey_args *a, int64_t group, span threads, tally *sums)
{
    (void)group;
    const double unit = 1 / fmax(a->found->norm, DBL_MIN);
    double by_rows[PROBES] = {0};
    int64_t row = 0;
    FOR_EACH_ITEM(t, threads) {
        double whole[PROBES] = {0};
        int64_t at = (t - team_rank()) * MIRROR_RUN + team_rank();
        for (int k = 0; k < MIRROR_RUN && at < a->m.count; k++, at += TEAM) {
            row = row_of(&a->m, row, at);
            add_mirror_terms(a, unit, row, at, whole, by_rows);
        }
        UNROLL
        for (int p = 0; p < PROBES; p++) {
            const double coarse = (whole[p] + 0x1.8p22) - 0x1.8p22;
            add_number(&sums[p], coarse);
            add_number(&sums[PROBES + p], whole[p] - coarse);
        }
    }
    UNROLL
    for (int p = 0; p < PROBES; p++) add_number(&sums[2 * PROBES + p], by_rows[p]);
    return true;
}

RITZ_INLINE void csr_asymmetry_finish(const survey_args *a, int64_t group, const double *sums)
{
    (void)group;
    double whole = 0, by_rows = 0;
    UNROLL
    for (int p = 0; p < PROBES; p++) {
        whole += (sums[p] + sums[PROBES + p]) * (sums[p] + sums[PROBES + p]);
        by_rows += sums[2 * PROBES + p] * sums[2 * PROBES + p];
    }
    const double share = PROBES * 7.0 / 24; /* of |A - A'|^2, which counts each pair twice */
    a->found->asymmetry = sqrt(whole / share);
    a->found->row_asymmetry = sqrt(by_rows / share);
}
SUMMING_KERNEL(csr_asymmetry, survey_args, 1, 3 * PROBES);

#endif
#endif

/* Making, copying and examining links. A group is one parity and axis, and a row one site. */
#ifndef LATTICE_KERNELS_GAUGE_H
#define LATTICE_KERNELS_GAUGE_H

#include "lattice/kernels/paths.h"
#include "lattice/kernels/theirs.h"

enum { LINK_GROUPS = 2 * AXES };

typedef struct random_links_args {
    geometry g;
    link_field U;
    double disorder;
    uint64_t seed;
} random_links_args;

/* From links in double precision. */
typedef struct copy_links_args {
    geometry g;
    link_field from, to;
} copy_links_args;

/* How many links are not finite, and how many change by more than each bound if their third row is rebuilt. */
enum { NOT_FINITE_LINKS, OFF_IN_DOUBLE, OFF_IN_SINGLE, FAR_OFF, LINK_COUNTS };

typedef struct survey_links_args {
    geometry g;
    link_field U;
    double *counts; /* LINK_COUNTS for each group */
} survey_links_args;

/* Steps are in the caller's scalars. */
typedef struct exchange_links_args {
    geometry g;
    link_field U;
    void *theirs[AXES];
    int64_t site_step, row_step, column_step;
    int64_t is_single, even_odd, antiperiodic, exports;
} exchange_links_args;

#ifdef RITZ_BUILD
#include <Random123/philox.h>

RITZ_INLINE bool copy_links(const copy_links_args *a, int64_t group, span rows, tally *sums)
{
    (void)sums;
    const int entries = (int)a->from.rows * COLOURS;
    FOR_EACH(site, rows) {
        const double *from = (const double *)a->from.data +
                             2 * (group * a->g.sites * entries + offset_of(&a->g, (uint32_t)site, entries));
        colour_matrix u;
        FOR_EACH_COLOUR_PAIR(i, j)
            if (i < 2 || a->from.rows == COLOURS) {
                const double *entry = from + (int64_t)2 * (COLOURS * i + j) * tile_of(&a->g);
                u.at[i][j] = spread(to_scalar(entry[0], entry[1]));
            }
        if (a->from.rows != COLOURS) rebuild_third_row(&u);
        store_link(&a->g, a->to, (int)group / AXES, (uint32_t)site, (int)group % AXES, &u);
    }
    return true;
}
KERNEL(copy_links, copy_links_args, 1);

#if REAL_BYTES == 8

/* Both parts are normal, by Box and Muller. */
RITZ_INLINE pack normal_number(uint64_t seed, uint32_t natural, int axis, int entry)
{
    const philox4x32_key_t key = {{(uint32_t)seed, (uint32_t)(seed >> 32)}};
    const philox4x32_ctr_t counter = {{natural, (uint32_t)axis, (uint32_t)entry, 0}},
                           bits = philox4x32_R(7, counter, key);
    const double radius = sqrt(-2 * log((bits.v[0] + 0.5) * 0x1p-32)), angle = 2 * M_PI * 0x1p-32 * bits.v[1];
    return from_parts(radius * cos(angle), radius * sin(angle));
}

RITZ_INLINE pack row_product(const pack *a, const pack *b)
{
    return mad(conjugate(a[2]), b[2], mad(conjugate(a[1]), b[1], mul(conjugate(a[0]), b[0])));
}

/* Gram-Schmidt on the first two rows; twice, in case they are nearly parallel. */
RITZ_INLINE void make_special_unitary(colour_matrix *u)
{
    UNROLL
    for (int pass = 0; pass < 3; pass++) {
        pack *row = u->at[pass > 0];
        const pack overlap = pass ? scale(-1, row_product(u->at[0], row)) : zero();
        UNROLL
        for (int c = 0; c < COLOURS; c++) row[c] = mad(overlap, u->at[0][c], row[c]);
        const real inverse_norm = 1 / sqrt(row_product(row, row).re);
        UNROLL
        for (int c = 0; c < COLOURS; c++) row[c] = scale(inverse_norm, row[c]);
    }
    rebuild_third_row(u);
}

RITZ_INLINE bool random_links(const random_links_args *a, int64_t group, span rows, tally *sums)
{
    (void)sums;
    const int parity = (int)group / AXES, axis = (int)group % AXES;
    const real noise = fmin(a->disorder, 1.0);
    FOR_EACH(site, rows) {
        const uint32_t natural = natural_of(&a->g, place_of(&a->g, parity, (uint32_t)site));
        colour_matrix u = times_identity(1 / fmax(a->disorder, 1.0));
        FOR_EACH_COLOUR_PAIR(i, j)
            if (i < 2 && noise > 0)
                u.at[i][j] = mad_real(noise, normal_number(a->seed, natural, axis, COLOURS * i + j), u.at[i][j]);
        make_special_unitary(&u);
        store_link(&a->g, a->U, parity, (uint32_t)site, axis, &u);
    }
    return true;
}
KERNEL(random_links, random_links_args, 1);

RITZ_INLINE bool survey_links(const survey_links_args *a, int64_t group, span rows, tally *sums)
{
    FOR_EACH(site, rows) {
        const colour_matrix u = load_link(&a->g, a->U, (int)group / AXES, (uint32_t)site, (int)group % AXES);
        colour_matrix change = u;
        rebuild_third_row(&change);
        add_matrix(&change, -1, &u);
        const double distance = sqrt(row_product(change.at[2], change.at[2]).re);
        sums[NOT_FINITE_LINKS] += !is_finite(distance);
        sums[OFF_IN_DOUBLE] += distance > 16 * DBL_EPSILON;
        sums[OFF_IN_SINGLE] += distance > 16 * FLT_EPSILON;
        sums[FAR_OFF] += distance > 1e-4;
    }
    return true;
}

RITZ_INLINE void survey_links_finish(const survey_links_args *a, int64_t group, const double *sums)
{
    for (int k = 0; k < LINK_COUNTS; k++) a->counts[group * LINK_COUNTS + k] = sums[k];
}
SUMMING_KERNEL(survey_links, survey_links_args, 1, LINK_COUNTS);

RITZ_INLINE bool exchange_links(const exchange_links_args *a, int64_t group, span rows, tally *sums)
{
    (void)sums;
    const geometry *g = &a->g;
    const int parity = (int)group / AXES, axis = (int)group % AXES;
    FOR_EACH(site, rows) {
        const place p = place_of(g, parity, (uint32_t)site);
        const int64_t natural = natural_of(g, p), theirs = a->even_odd ? parity * g->sites + natural / 2 : natural;
        const real sign = a->antiperiodic && axis == TIME && goes_round(g, p, TIME, 1) ? -1 : 1;
        colour_matrix u = a->exports ? load_link(g, a->U, parity, (uint32_t)site, axis) : times_identity(0);
        FOR_EACH_COLOUR_PAIR(i, j) {
            const int64_t at = theirs * a->site_step + i * a->row_step + j * a->column_step;
            if (a->exports)
                store_theirs(a->theirs[axis], a->is_single, at, scale(sign, u.at[i][j]));
            else
                u.at[i][j] = scale(sign, load_theirs(a->theirs[axis], a->is_single, at));
        }
        if (!a->exports) store_link(g, a->U, parity, (uint32_t)site, axis, &u);
    }
    return true;
}
KERNEL(exchange_links, exchange_links_args, 1);

#endif
#endif
#endif

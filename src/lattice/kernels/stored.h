/* Links to and from the bytes of a file, [site][direction][row][column][re, im]. A row is one site of a slab. */
#ifndef LATTICE_KERNELS_STORED_H
#define LATTICE_KERNELS_STORED_H

#include "lattice/kernels/paths.h"

typedef struct transcribe_links_args {
    geometry g;
    link_field U;
    void *slab;
    const uint32_t *site_list; /* the natural number of each site of the file; NULL if they are in that order */
    int64_t first_site;        /* of the slab, in the file */
    int64_t rows, is_single, is_swapped, writes;
} transcribe_links_args;

#ifdef RITZ_BUILD

RITZ_INLINE uint32_t swapped_word(uint32_t w)
{
    return w << 24 | (w & 0xff00) << 8 | (w >> 8 & 0xff00) | w >> 24;
}

RITZ_INLINE uint64_t swapped_pair(uint64_t w)
{
    return (uint64_t)swapped_word((uint32_t)w) << 32 | swapped_word((uint32_t)(w >> 32));
}

RITZ_INLINE double load_stored(const transcribe_links_args *a, int64_t i)
{
    if (a->is_single) {
        const uint32_t stored = ((const uint32_t *)a->slab)[i], bits = a->is_swapped ? swapped_word(stored) : stored;
        float x;
        memcpy(&x, &bits, sizeof x);
        return x;
    }
    const uint64_t stored = ((const uint64_t *)a->slab)[i], bits = a->is_swapped ? swapped_pair(stored) : stored;
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

RITZ_INLINE void store_stored(const transcribe_links_args *a, int64_t i, double x)
{
    if (a->is_single) {
        const float rounded = (float)x;
        uint32_t bits;
        memcpy(&bits, &rounded, sizeof bits);
        ((uint32_t *)a->slab)[i] = a->is_swapped ? swapped_word(bits) : bits;
    } else {
        uint64_t bits;
        memcpy(&bits, &x, sizeof bits);
        ((uint64_t *)a->slab)[i] = a->is_swapped ? swapped_pair(bits) : bits;
    }
}

RITZ_INLINE void transcribe_link(const transcribe_links_args *a, place p, int axis, int64_t first_real)
{
    const uint32_t site = site_of(&a->g, p);
    colour_matrix u = a->writes ? load_link(&a->g, a->U, parity_of(p), site, axis) : times_identity(0);
    FOR_EACH_COLOUR_PAIR(i, j) {
        const int64_t at = first_real + (int64_t)2 * (COLOURS * i + j);
        if (i < a->rows && a->writes) {
            store_stored(a, at, u.at[i][j].re);
            store_stored(a, at + 1, u.at[i][j].im);
        } else if (i < a->rows) {
            u.at[i][j] = from_parts(load_stored(a, at), load_stored(a, at + 1));
        }
    }
    if (a->writes) return;
    if (a->rows != COLOURS) rebuild_third_row(&u);
    store_link(&a->g, a->U, parity_of(p), site, axis, &u);
}

RITZ_INLINE bool transcribe_links(const transcribe_links_args *a, int64_t group, span rows, tally *sums)
{
    (void)group, (void)sums;
    FOR_EACH(row, rows) {
        const int64_t in_file = a->first_site + row;
        const place p = place_of_natural(&a->g, a->site_list ? a->site_list[in_file] : (uint32_t)in_file);
        UNROLL_NONE
        for (int axis = 0; axis < AXES; axis++)
            transcribe_link(a, p, axis, (row * AXES + axis) * a->rows * COLOURS * 2);
    }
    return true;
}
KERNEL(transcribe_links, transcribe_links_args, 1);

#endif
#endif

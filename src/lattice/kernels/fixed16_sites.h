/* site_storage.h, for spinors in 16 bits. */
#ifndef LATTICE_KERNELS_FIXED16_SITES_H
#define LATTICE_KERNELS_FIXED16_SITES_H

enum { MOST_COMPONENTS = FIXED16_COMPONENTS };

/* A parity or a slice may begin inside a tile, so their steps count spinors. */
typedef struct site_field {
    char *column;
    uint32_t first;
} site_field;

RITZ_INLINE site_field field_at(field_view f, int parity, item which)
{
    const site_field field = {f.data + which.column * f.column_step,
                              which.slice * (uint32_t)f.slice_step + parity * (uint32_t)f.parity_step};
    return field;
}

/* As look_ahead does for other fields. */
RITZ_INLINE fixed_spinors looking_ahead(fixed_spinors s)
{
#if LANES > 1
    UNROLL
    for (int at = WORDS_IN_A_TILE; at < 2 * WORDS_IN_A_TILE; at += FIXED16_TILE) __builtin_prefetch(s.first + at);
#endif
    return s;
}

RITZ_INLINE void read_site(const geometry *g, site_field field, uint32_t site, int components, int turn, pack *to)
{
    (void)g, (void)components;
    read_fixed(looking_ahead(spinors_at(field.column, field.first + site)), turn, to);
}

RITZ_INLINE void write_site(const geometry *g, site_field field, uint32_t site, int components, int turn,
                            const pack *from)
{
    (void)g, (void)components;
    write_fixed(looking_ahead(spinors_at(field.column, field.first + site)), turn, from);
}

#if LANES > 1
static __attribute__((noinline)) fixed_spinors gather_spinors(site_field field, const neighbours *n, uint32_t *tile)
{
    for (uint32_t l = 0; l < LANES; l++) {
        const uint32_t site = n->are_scattered ? n->of_lane[l] : (n->site + l) ^ n->exchange;
        const uint32_t *from = spinors_at(field.column, field.first + site).first;
        UNROLL
        for (int at = 0; at < WORDS_IN_A_TILE; at += FIXED16_TILE) memcpy(tile + at + l, from + at, sizeof *tile);
    }
    return spinors_at(tile, 0);
}
#endif

RITZ_INLINE lanes read_neighbours(const geometry *g, site_field field, const neighbours *n, int components, int turn,
                                  int first, int end, pack *to)
{
    (void)g, (void)components;
    fixed_spinors from = spinors_at(field.column, field.first + n->site);
#if LANES > 1
    uint32_t tile[WORDS_IN_A_TILE];
    if (are_far(n)) looking_ahead(from);
    if (n->exchange || n->are_scattered) from = gather_spinors(field, n, tile);
#endif
    return read_biased(from, turn, first, end, to);
}

#endif

/* How a stencil reads and writes the components of a site. Part of stencil.h.
 *
 * A turn of half the components exchanges the two halves on the way, at no cost. For a spinor that is gamma_5. */
#ifndef LATTICE_KERNELS_SITE_STORAGE_H
#define LATTICE_KERNELS_SITE_STORAGE_H

enum { MOST_COMPONENTS = 12 };

#define BIAS 0 /* that read_neighbours leaves in every real number */

typedef char *site_field;

RITZ_INLINE site_field field_at(field_view f, int parity, item which)
{
    return f.data + which.column * f.column_step + which.slice * f.slice_step + parity * f.parity_step;
}

/* From the first component of a site to another. Each half has one address, and its components follow at fixed steps.
 */
#define COMPONENT(first, c, components, turn, stride)          \
    (2 * (c) < (components)                                    \
         ? advanced(first, (turn) * (stride)) + (c) * (stride) \
         : advanced(first, ((components) / 2 - (turn)) * (stride)) + ((c) - (components) / 2) * (stride))

RITZ_INLINE void look_ahead_of(const geometry *g, const char *field, uint32_t site, int components, int turn, int first,
                               int end)
{
    const scalar *at = (const scalar *)field + offset_of(g, site, components);
    UNROLL
    for (int c = first; c < end; c++) look_ahead(g, COMPONENT(at, c, components, turn, tile_of(g)), components);
}

RITZ_INLINE void read_site(const geometry *g, const char *field, uint32_t site, int components, int turn, pack *to)
{
    const scalar *from = advanced(field, offset_of(g, site, components));
    look_ahead_of(g, field, site, components, turn, 0, components);
    UNROLL
    for (int c = 0; c < components; c++) to[c] = load(COMPONENT(from, c, components, turn, tile_of(g)), 0);
}

RITZ_INLINE void write_site(const geometry *g, char *field, uint32_t site, int components, int turn, const pack *from)
{
    scalar *to = advanced(field, offset_of(g, site, components));
    look_ahead_of(g, field, site, components, turn, 0, components);
    UNROLL
    for (int c = 0; c < components; c++) store_result(COMPONENT(to, c, components, turn, tile_of(g)), from[c]);
}

/* Components [first, end) of the neighbours, in a field that this launch does not write. Returns a factor that they
 * still lack, which is cheaper to apply after a projection. */
RITZ_INLINE lanes read_neighbours(const geometry *g, const char *field, const neighbours *n, int components, int turn,
                                  int first, int end, pack *to)
{
    scalar room[MOST_COMPONENTS * LANES];
    int stride;
    if (are_far(n)) look_ahead_of(g, field, n->site, components, turn, first, end);
    const scalar *from = in_lane_order(g, (const scalar *)field, n, components, room, &stride);
    UNROLL
    for (int c = first; c < end; c++) to[c] = load_constant(COMPONENT(from, c, components, turn, stride));
    return spread_lanes(1);
}

#endif

/* The CPU's half of stencil.h. Links are unpacked once, into lanes, for all the items. */
#ifndef LATTICE_KERNELS_STENCIL_CPU_H
#define LATTICE_KERNELS_STENCIL_CPU_H

/* In a folded lattice they are a pack, whose lanes are exchanged in pairs if the step crosses a fold. Where the lattice
 * has too few folds to fill a pack, they are scattered. */
typedef struct neighbours {
    uint32_t site, exchange;
    bool are_scattered;
    bool are_far; /* so that the packs just visited have not brought them into the cache */
    uint32_t of_lane[LANES];
} neighbours;

RITZ_INLINE bool fills_packs(const geometry *g)
{
    return 1 << g->image_bits >= LANES;
}

RITZ_INLINE place place_of_lane(const geometry *g, const visit *v, int l)
{
    if (!fills_packs(g)) return place_of(g, v->parity, v->site + l);
    place p = v->p;
    p.image |= l;
    return p;
}

static __attribute__((noinline, unused)) void scatter(const geometry *g, const visit *v, int axis, int distance,
                                                      neighbours *n)
{
    for (int l = 0; l < LANES; l++) n->of_lane[l] = site_of(g, reached(g, place_of_lane(g, v, l), axis, distance));
    for (int l = 0; l < LANES; l++) n->are_scattered |= n->of_lane[l] != ((n->site + l) ^ n->exchange);
}

RITZ_INLINE neighbours find_neighbours(const geometry *g, const visit *v, int axis, int distance)
{
    const uint32_t first = site_of(g, reached(g, v->p, axis, distance)), exchange = first % LANES;
    neighbours n = {
        .site = first - exchange, .exchange = exchange, .are_far = axis > 1 || axis * distance > 0 || !distance};
    if (!fills_packs(g)) scatter(g, v, axis, distance, &n);
    return n;
}

/* A number for each lane's site, such as a staggered phase. */
#define FOR_EACH_LANE(g, v, p, value)               \
    __extension__({                                 \
        real of_lane[LANES];                        \
        for (int l = 0; l < LANES; l++) {           \
            const place p = place_of_lane(g, v, l); \
            of_lane[l] = (real)(value);             \
        }                                           \
        load_lanes(of_lane);                        \
    })

RITZ_INLINE lanes boundary_signs(const geometry *g, const visit *v, int axis, int distance, real boundary)
{
    const int32_t end = v->p.at[axis] + distance;
    if (fills_packs(g) && end >= 0 && end < g->extent[axis]) return spread_lanes(1);
    return FOR_EACH_LANE(g, v, p, sign_of_path(g, p, axis, distance, boundary));
}

/* Processors do not foresee a stencil's many streams, so an access asks for the same components of the next tile. That
 * more than doubles the speed from memory. */
RITZ_INLINE void look_ahead(const geometry *g, const scalar *component, int components)
{
    const char *later = (const char *)(component + (ptrdiff_t)components * tile_of(g));
    UNROLL
    for (size_t line = 0; LANES > 1 && line < LANES * sizeof(scalar); line += 64) __builtin_prefetch(later + line);
}

RITZ_INLINE bool are_far(const neighbours *n)
{
    return n->are_far;
}

RITZ_INLINE scalar *advanced(const void *from, uint32_t scalars)
{
    return (scalar *)from + scalars;
}

/* With a constant exchange, this compiles to shuffles. */
RITZ_INLINE void exchange_lanes(const scalar *restrict from, int stride, int components, int exchange,
                                scalar *restrict to)
{
    for (int c = 0; c < components; c++, from += stride, to += LANES) {
        UNROLL
        for (int l = 0; l < LANES; l++) {
            to[l].re = from[(l ^ exchange) % LANES].re;
            to[l].im = from[(l ^ exchange) % LANES].im;
        }
    }
}

static __attribute__((noinline, unused)) void gather(const geometry *g, const scalar *field, const neighbours *n,
                                                     int components, scalar *room)
{
    const scalar *from = field + offset_of(g, n->site, components);
    const int stride = tile_of(g);
    switch (n->are_scattered ? 0 : n->exchange) {
    case 1: exchange_lanes(from, stride, components, 1, room); return;
    case 2: exchange_lanes(from, stride, components, 2, room); return;
    case 4: exchange_lanes(from, stride, components, 4, room); return;
    case 8: exchange_lanes(from, stride, components, 8, room); return;
    default:
        for (int l = 0; l < LANES; l++) {
            from = field + offset_of(g, n->of_lane[l], components);
            for (int c = 0; c < components; c++) room[c * LANES + l] = from[(ptrdiff_t)c * stride];
        }
    }
}

/* The neighbours' first component, where it lies or else copied to the room, and the distance to the next. */
RITZ_INLINE const scalar *in_lane_order(const geometry *g, const scalar *field, const neighbours *n, int components,
                                        scalar *room, int *stride)
{
    if (LANES == 1 || (!n->exchange && !n->are_scattered)) {
        *stride = tile_of(g);
        return field + offset_of(g, n->site, components);
    }
    gather(g, field, n, components, room);
    *stride = LANES;
    return room;
}

RITZ_INLINE pack load_constant(const scalar *from)
{
    return load(from, 0);
}

RITZ_INLINE void store_result(scalar *to, pack z)
{
    store(to, 0, z);
}

typedef colour_matrix *link_room;

static __attribute__((noinline, unused)) void stage_link(link_room room, int slot, const geometry *g, link_field U,
                                                         int parity, int axis, const neighbours *n)
{
    scalar gathered[COLOURS * COLOURS * LANES];
    int stride;
    const scalar *from = in_lane_order(g, links_along(g, U, parity, axis), n, (int)U.rows * COLOURS, gathered, &stride);
    const scalar *in_field = links_along(g, U, parity, axis) + offset_of(g, n->site, (int)U.rows * COLOURS);
    for (int e = 0; e < U.rows * COLOURS; e++)
        look_ahead(g, in_field + (ptrdiff_t)e * tile_of(g), (int)U.rows * COLOURS);
    colour_matrix *u = &room[slot];
    UNROLL
    for (int e = 0; e < COLOURS * COLOURS; e++)
        if (e < 2 * COLOURS || U.rows == COLOURS) u->at[e / COLOURS][e % COLOURS] = load(from, (int64_t)e * stride);
    if (U.rows != COLOURS) rebuild_third_row(u);
}

RITZ_INLINE colour_matrix staged_link(link_room room, int slot)
{
    return room[slot];
}

RITZ_INLINE item item_at(const sweep *s, int32_t i)
{
    return (item){i / s->slices, i % s->slices};
}

RITZ_INLINE void add_to_partials(const sweep *s, item which, int64_t group, bool is_first, const lanes *sums)
{
    for (int k = 0; k < s->sum_count; k++) {
        tally total = {0};
        add_product(&total, sums[k], spread_lanes(1), 1);
        partial_at(s, which, group)[k] = (is_first ? 0 : partial_at(s, which, group)[k]) + fold(total);
    }
}

/* The rows of a launch count each parity's sites in whole groups, so a group has one parity and one thread. */
typedef struct batch_of_packs {
    int parity, count;
    uint32_t first;
    int64_t group;
} batch_of_packs;

/* A single item goes a pack at a time, while its links are in L1. Several take turns on as many packs as L2 holds links
 * for, so that each is read in long runs. */
#define MOST_PACKS(slots) (SITES_IN_A_CPU_SUM / LANES / (REAL_BYTES / 4) / ((slots) > 8 ? 2 : 1))

RITZ_INLINE batch_of_packs batch_at(const sweep *s, int64_t row, int most)
{
    const int64_t of_parity = s->groups * SITES_IN_A_CPU_SUM / (s->parity == BOTH_PARITIES ? 2 : 1);
    const bool is_second = row >= of_parity;
    const int64_t first = row - is_second * of_parity, left = (s->g.sites - first) / LANES;
    return (batch_of_packs){s->parity == BOTH_PARITIES ? is_second : s->parity, (int)(left < most ? left : most),
                            (uint32_t)first, row / SITES_IN_A_CPU_SUM};
}

#define STENCIL_KERNEL(name, stencil, slots, rows_of_links, registers)                             \
    RITZ_INLINE bool name(const stencil##_args *a, int64_t unused, span rows, tally *none)         \
    {                                                                                              \
        (void)unused, (void)none;                                                                  \
        const sweep *s = &a->over;                                                                 \
        const int32_t items = s->columns * s->slices, packs = items > 1 ? MOST_PACKS(slots) : 1;   \
        colour_matrix rooms[MOST_PACKS(slots)][slots];                                             \
        stencil##_state states[MOST_PACKS(slots)];                                                 \
        for (int64_t row = rows.first; row < rows.end; row += (int64_t)packs * LANES) {            \
            const batch_of_packs b = batch_at(s, row, packs);                                      \
            for (int k = 0; k < b.count; k++) {                                                    \
                const visit v = visit_at(s, b.parity, b.first + k * LANES);                        \
                stencil##_prepare(a, &v, &states[k], rooms[k]);                                    \
            }                                                                                      \
            for (int32_t i = 0; i < items; i++) {                                                  \
                const item which = item_at(s, i);                                                  \
                for (int k = 0; k < b.count && !(s->finished && s->finished[which.column]); k++) { \
                    lanes sums[2] = {spread_lanes(0), spread_lanes(0)};                            \
                    stencil##_apply(a, &states[k], rooms[k], which, sums);                         \
                    add_to_partials(s, which, b.group, row % SITES_IN_A_CPU_SUM + k == 0, sums);   \
                }                                                                                  \
            }                                                                                      \
        }                                                                                          \
        return true;                                                                               \
    }                                                                                              \
    KERNEL(name, stencil##_args, 1)

#endif

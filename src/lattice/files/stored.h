/* Links as every format stores them, [site][direction][row][column][re, im], and their checksums. */
#ifndef LATTICE_FILES_STORED_H
#define LATTICE_FILES_STORED_H

#include "lattice/gauge.h"
#include "matrix/files/scanner.h"

#include <ritz/gauge_file.h>

/* What a file says of its links. */
typedef struct gauge_header {
    ritz_gauge_file file;
    int64_t extents[AXES];
    double plaquette, link_trace; /* NaN if it does not say */
    const char *links;            /* in a file that is being read */
    const uint32_t *site_list;    /* the natural number of each site; NULL if they are in that order */
} gauge_header;

static inline int64_t volume_of(const gauge_header *h)
{
    return h->extents[0] * h->extents[1] * h->extents[2] * h->extents[3];
}

static inline size_t site_bytes(const gauge_header *h)
{
    return (size_t)AXES * h->file.storage.rows * COLOURS * 2 * h->file.storage.bits / 8;
}

static inline size_t links_bytes(const gauge_header *h)
{
    return volume_of(h) * site_bytes(h);
}

/* An unsigned number of up to eight bytes, at any address. */
uint64_t number_at(const char *bytes, int size, bool little_endian);
void put_big_endian(char *bytes, int size, uint64_t number);

/* False unless the text is a hexadecimal number of 32 bits. */
bool parse_checksum(word text, uint32_t *checksum);

/* Whether the row of a link that is stored here has length one. */
bool is_unit_row(const gauge_header *h, const char *bytes);

/* Fails unless the links take exactly this many bytes. */
bool check_links_bytes(ritz_context *ctx, const gauge_header *h, size_t bytes);

/* What a pass over stored links has found so far. The two sites are the first of their kind, or INT64_MAX. */
typedef struct links_scan {
    uint32_t checksum[2];
    int64_t not_finite;
    int64_t not_unitary; /* looked for only where there is no checksum */
} links_scan;

static inline links_scan new_scan(void)
{
    return (links_scan){.not_finite = INT64_MAX, .not_unitary = INT64_MAX};
}

void scan_sites(const ritz_context *ctx, const gauge_header *h, const char *bytes, int64_t first, int64_t count,
                links_scan *scan);

/* Links pass between the host and the device in slabs of at most this many sites. */
int64_t slab_sites(const gauge_header *h);

/* From h->links into U. */
void load_links(const ritz_gauge *U, const gauge_header *h);

/* From U, through a slab on the device, to bytes on the host. */
void store_sites(const ritz_gauge *U, const gauge_header *h, int64_t first, int64_t count, void *slab, char *bytes);

#endif

#include "lattice/files/stored.h"

#include "lattice/kernels/stored.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { SLAB_SITES = 1 << 14, SITES_FOR_THREADS = 1 << 10, MOST_SITE_WORDS = AXES * COLOURS * COLOURS * 4 };

static bool is_swapped(const gauge_header *h)
{
    return h->file.little_endian != (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
}

uint64_t number_at(const char *bytes, int size, bool little_endian)
{
    uint64_t number = 0;
    for (int i = 0; i < size; i++) number = number << 8 | (unsigned char)bytes[little_endian ? size - 1 - i : i];
    return number;
}

void put_big_endian(char *bytes, int size, uint64_t number)
{
    for (int i = size - 1; i >= 0; i--, number >>= 8) bytes[i] = (char)(number & 0xff);
}

bool parse_checksum(word text, uint32_t *checksum)
{
    char digits[32] = "", *rest;
    if (text.length == 0 || text.length >= sizeof digits) return false;
    memcpy(digits, text.text, text.length);
    const uint64_t number = strtoull(digits, &rest, 16);
    *checksum = (uint32_t)number;
    return rest == digits + text.length && number <= UINT32_MAX;
}

static double real_at(const gauge_header *h, const char *bytes, int64_t i)
{
    const int size = h->file.storage.bits / 8;
    const uint64_t bits = number_at(bytes + i * size, size, h->file.little_endian);
    const union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)bits};
    const union {
        uint64_t bits;
        double value;
    } wide = {bits};
    return size == 4 ? narrow.value : wide.value;
}

bool is_unit_row(const gauge_header *h, const char *bytes)
{
    double square = 0;
    for (int i = 0; i < 2 * COLOURS; i++) square += real_at(h, bytes, i) * real_at(h, bytes, i);
    return fabs(square - 1) < 1e-3;
}

bool check_links_bytes(ritz_context *ctx, const gauge_header *h, size_t bytes)
{
    const int64_t *L = h->extents;
    if (bytes != links_bytes(h))
        fail(ctx, RITZ_BAD_FILE,
             "the file is too %s: it has %zu bytes of links, but a lattice of %" PRId64 " x %" PRId64 " x %" PRId64
             " x %" PRId64 ", with %d rows a link in %d bits, takes %zu",
             bytes < links_bytes(h) ? "short" : "long", bytes, L[0], L[1], L[2], L[3], h->file.storage.rows,
             h->file.storage.bits, links_bytes(h));
    return !failed(ctx);
}

static uint32_t rotated(uint32_t bits, uint32_t places)
{
    return bits << places | bits >> (-places & 31);
}

/* The shares of one site in the checksums: NERSC adds its words, MILC turns each word by its place in the file, and
 * SciDAC turns the CRC of the site. */
typedef struct site_sums {
    uint32_t sum, turned29, turned31;
    bool is_finite;
} site_sums;

static site_sums sum_site(const gauge_header *h, const char *bytes, int64_t site)
{
    const int count = (int)site_bytes(h) / 4, step = h->file.storage.bits / 32;
    uint32_t words[MOST_SITE_WORDS], overflows = 0;
    memcpy(words, bytes, site_bytes(h));
    if (is_swapped(h))
        for (int k = 0; k < count; k++) words[k] = __builtin_bswap32(words[k]);

    const uint32_t exponent = step == 1 ? 0x7f800000 : 0x7ff00000;
    for (int k = h->file.little_endian ? step - 1 : 0; k < count; k += step)
        overflows |= (words[k] & exponent) == exponent;
    site_sums s = {.is_finite = !overflows};

    if (h->file.storage.format == RITZ_GAUGE_NERSC) {
        for (int k = 0; k < count; k++) s.sum += words[k];
    } else if (h->file.storage.format == RITZ_GAUGE_MILC) {
        uint32_t a = site * count % 29, b = site * count % 31;
        for (int k = 0; k < count; k++, a = a == 28 ? 0 : a + 1, b = b == 30 ? 0 : b + 1) {
            s.turned29 ^= rotated(words[k], a);
            s.turned31 ^= rotated(words[k], b);
        }
    } else {
        const uint32_t crc = crc32(0, (const Bytef *)bytes, site_bytes(h));
        s.turned29 = rotated(crc, site % 29);
        s.turned31 = rotated(crc, site % 31);
    }
    return s;
}

static bool holds_links(const gauge_header *h, const char *site)
{
    const size_t row_bytes = site_bytes(h) / AXES / h->file.storage.rows;
    for (size_t at = 0; at < site_bytes(h); at += row_bytes)
        if (!is_unit_row(h, site + at)) return false;
    return true;
}

void scan_sites(const ritz_context *ctx, const gauge_header *h, const char *bytes, int64_t first, int64_t count,
                links_scan *scan)
{
    uint32_t sum = 0, turned29 = 0, turned31 = 0;
    int64_t not_finite = scan->not_finite, not_unitary = scan->not_unitary;
#pragma omp parallel for num_threads(ctx->device.threads) if (count > SITES_FOR_THREADS) \
    reduction(+ : sum) reduction(^ : turned29, turned31) reduction(min : not_finite, not_unitary)
    for (int64_t site = first; site < first + count; site++) {
        const char *stored = bytes + (site - first) * site_bytes(h);
        const site_sums s = sum_site(h, stored, site);
        sum += s.sum;
        turned29 ^= s.turned29;
        turned31 ^= s.turned31;
        if (!s.is_finite) not_finite = min64(not_finite, site);
        if (!h->file.checksums && !holds_links(h, stored)) not_unitary = min64(not_unitary, site);
    }
    *scan = (links_scan){{(scan->checksum[0] + sum) ^ turned29, scan->checksum[1] ^ turned31}, not_finite, not_unitary};
}

int64_t slab_sites(const gauge_header *h)
{
    return min64(volume_of(h), SLAB_SITES);
}

static transcribe_links_args transcription(const ritz_gauge *U, const gauge_header *h, void *slab)
{
    return (transcribe_links_args){.g = U->g,
                                   .U = U->links,
                                   .slab = slab,
                                   .rows = h->file.storage.rows,
                                   .is_single = h->file.storage.bits == 32,
                                   .is_swapped = is_swapped(h)};
}

static void transcribe(ritz_context *ctx, transcribe_links_args *args, int64_t first, int64_t count)
{
    args->first_site = first;
    RUN(ctx, transcribe_links, over_sites(RITZ_C128, count, 1, 72), args);
}

void load_links(const ritz_gauge *U, const gauge_header *h)
{
    ritz_context *ctx = U->ctx;
    const pool_mark scope = pool_open_scope(ctx);
    transcribe_links_args args = transcription(U, h, pool_take(ctx, DEVICE_MEMORY, slab_sites(h), site_bytes(h)));
    if (h->site_list) args.site_list = device_copy(ctx, h->site_list, volume_of(h), sizeof *h->site_list);
    for (int64_t first = 0; first < volume_of(h) && !failed(ctx); first += slab_sites(h)) {
        const int64_t count = min64(slab_sites(h), volume_of(h) - first);
        upload(ctx, args.slab, h->links + first * site_bytes(h), count * site_bytes(h));
        transcribe(ctx, &args, first, count);
    }
    pool_close_scope(ctx, scope);
}

void store_sites(const ritz_gauge *U, const gauge_header *h, int64_t first, int64_t count, void *slab, char *bytes)
{
    const size_t size = count * site_bytes(h);
    transcribe_links_args args = transcription(U, h, slab);
    args.writes = true;
    transcribe(U->ctx, &args, first, count);
    if (bytes != slab) download_runs(U->ctx, bytes, size, slab, size, size, 1);
}

/* Writes a gauge file slab by slab, from start to end, so that it may be a pipe. */
#include "lattice/files/formats.h"
#include "matrix/files/formats.h"
#include "matrix/files/output.h"

#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <time.h>

static const struct {
    const char *name;
    void (*begin)(FILE *stream, const gauge_header *h, const char *date);
    void (*end)(FILE *stream, const gauge_header *h); /* NULL if the checksum comes before the links */
} formats[] = {[RITZ_GAUGE_NERSC] = {"nersc", begin_nersc, NULL},
               [RITZ_GAUGE_ILDG] = {"ildg", begin_lime, end_lime},
               [RITZ_GAUGE_SCIDAC] = {"scidac", begin_lime, end_lime},
               [RITZ_GAUGE_MILC] = {"milc", begin_milc, NULL}};

const char *ritz_gauge_format_name(ritz_gauge_format format)
{
    return (unsigned)format <= RITZ_GAUGE_MILC ? formats[format].name : NULL;
}

static ritz_gauge_format format_named_by(const char *path)
{
    const char *dot = strrchr(path, '.');
    for (ritz_gauge_format f = RITZ_GAUGE_NERSC; dot && f <= RITZ_GAUGE_MILC; f++)
        if (strcasecmp(dot + 1, formats[f].name) == 0) return f;
    return RITZ_GAUGE_ILDG;
}

static bool check_two_rows_suffice(const ritz_gauge *U)
{
    double links_that_are[LINK_COUNTS] = {0};
    survey_gauge(U, links_that_are);
    return REQUIRE(U->ctx, links_that_are[FAR_OFF] == 0, "%.0f links are not in SU(3), so two rows cannot hold them",
                   links_that_are[FAR_OFF]);
}

/* Fills in the defaults. */
static bool check_storage(const ritz_gauge *U, const char *path, ritz_gauge_storage *s)
{
    ritz_context *ctx = U->ctx;
    if (!s->format) s->format = format_named_by(path);
    if (!s->bits) s->bits = s->format == RITZ_GAUGE_MILC ? 32 : 64;
    if (!s->rows) s->rows = COLOURS;
    return REQUIRE(ctx, ritz_gauge_format_name(s->format), "the format has the unknown value %d", (int)s->format) &&
           REQUIRE(ctx, s->bits == 32 || s->bits == 64, "a real has 32 or 64 bits, not %d", s->bits) &&
           REQUIRE(ctx, s->bits == 32 || s->format != RITZ_GAUGE_MILC, "a MILC file has only 32 bits") &&
           REQUIRE(ctx, s->rows == 2 || s->rows == COLOURS, "a link has 2 or 3 rows, not %d", s->rows) &&
           REQUIRE(ctx, s->rows == COLOURS || s->format == RITZ_GAUGE_NERSC, "only a NERSC file can have two rows") &&
           (s->rows == COLOURS || check_two_rows_suffice(U));
}

/* One pass over the links, which sets the checksum if it is asked to, and writes them if it has a stream. */
static void pass_over_links(const ritz_gauge *U, gauge_header *h, bool sums, FILE *stream)
{
    ritz_context *ctx = U->ctx;
    const pool_mark scope = pool_open_scope(ctx);
    char *slab = pool_take(ctx, DEVICE_MEMORY, slab_sites(h), site_bytes(h));
    char *bytes = ctx->device.is_gpu ? pool_take(ctx, MAPPED_MEMORY, slab_sites(h), site_bytes(h)) : slab;
    links_scan scan = new_scan();
    for (int64_t first = 0; first < volume_of(h) && !(stream && ferror(stream)); first += slab_sites(h)) {
        const int64_t count = min64(slab_sites(h), volume_of(h) - first);
        store_sites(U, h, first, count, slab, bytes);
        if (failed(ctx)) break;
        if (sums) scan_sites(ctx, h, bytes, first, count, &scan);
        /* The disk starts on this slab while the next is made. */
        if (stream && fwrite(bytes, site_bytes(h), count, stream) == (size_t)count)
            sync_file_range(fileno(stream), 0, 0, SYNC_FILE_RANGE_WRITE);
    }
    if (sums) memcpy(h->file.checksum, scan.checksum, sizeof scan.checksum);
    if (scan.not_finite != INT64_MAX) fail(ctx, RITZ_NOT_FINITE, "a link is too large for 32 bits");
    pool_close_scope(ctx, scope);
}

static void write_field(const ritz_gauge *U, gauge_header *h, FILE *stream)
{
    const ritz_gauge_format format = h->file.storage.format;
    char date[32];
    strftime(date, sizeof date, "%Y-%m-%d %H:%M:%S UTC", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    memcpy(h->extents, ritz_gauge_describe(U).extents, sizeof h->extents);
    h->file.checksums = format == RITZ_GAUGE_NERSC ? 1 : 2;
    if (format == RITZ_GAUGE_NERSC) {
        const ritz_plaquette means = plaquette_of(U);
        h->plaquette = means.plaquette;
        h->link_trace = means.link_trace;
    }
    const bool checksum_comes_last = formats[format].end;
    if (!checksum_comes_last) pass_over_links(U, h, true, NULL);
    if (failed(U->ctx)) return;
    formats[format].begin(stream, h, date);
    pass_over_links(U, h, checksum_comes_last, stream);
    if (checksum_comes_last && !failed(U->ctx)) formats[format].end(stream, h);
}

ritz_status ritz_gauge_write(const ritz_gauge *U, const char *path, const ritz_gauge_storage *storage,
                             ritz_gauge_file *written)
{
    if (written) *written = (ritz_gauge_file){0};
    if (!U) return RITZ_INVALID_ARGUMENT;
    ritz_context *ctx = U->ctx;
    gauge_header h = {.file.storage = storage ? *storage : (ritz_gauge_storage){0}};
    begin_call(ctx, NULL);
    phase(ctx, "transfers");
    if (REQUIRE(ctx, path, "gauge_write: the path is NULL")) {
        output_file out;
        if (check_storage(U, path, &h.file.storage) && open_output(ctx, path, &out)) {
            write_field(U, &h, out.stream);
            close_output(ctx, &out);
        }
        name_file_in_message(ctx, path);
    }
    if (written && !failed(ctx)) *written = h.file;
    return end_call(ctx);
}

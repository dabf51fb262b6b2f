/* Tells a gauge file's format from its first bytes, and checks all of it before any memory is taken for the field. */
#include "lattice/files/formats.h"
#include "matrix/files/formats.h"

#include <math.h>
#include <string.h>

static void read_header(ritz_context *ctx, const input_file *in, gauge_header *h)
{
    if (!failed(ctx)) refuse_compressed(ctx, in);
    if (failed(ctx)) return;
    if (is_lime(in))
        read_lime(ctx, in, h);
    else if (is_milc(in))
        read_milc(ctx, in, h);
    else if (is_nersc(in))
        read_nersc(ctx, in, h);
    else
        fail(ctx, RITZ_BAD_FILE, "this is not a NERSC, ILDG, SciDAC or MILC gauge file: it starts with %s",
             quote_word((word){in->bytes, min64((int64_t)in->size, 16)}).text);
}

static void fail_at_site(ritz_context *ctx, ritz_status status, const gauge_header *h, int64_t site, const char *cause)
{
    const int64_t *L = h->extents, n = h->site_list ? h->site_list[site] : site;
    fail(ctx, status, "a link of the site (%" PRId64 ", %" PRId64 ", %" PRId64 ", %" PRId64 ") %s", n % L[0],
         n / L[0] % L[1], n / L[0] / L[1] % L[2], n / L[0] / L[1] / L[2], cause);
}

static void verify_links(ritz_context *ctx, const gauge_header *h)
{
    links_scan scan = new_scan();
    scan_sites(ctx, h, h->links, 0, volume_of(h), &scan);
    for (int i = 0; i < h->file.checksums; i++)
        if (scan.checksum[i] != h->file.checksum[i])
            fail(ctx, RITZ_BAD_FILE,
                 "the checksum is wrong: the file states %08" PRIx32 ", but its links give %08" PRIx32,
                 h->file.checksum[i], scan.checksum[i]);
    if (scan.not_finite != INT64_MAX) fail_at_site(ctx, RITZ_NOT_FINITE, h, scan.not_finite, "holds NaN or Inf");
    if (scan.not_unitary != INT64_MAX)
        fail_at_site(ctx, RITZ_BAD_FILE, h, scan.not_unitary,
                     "is not unitary, and the file has no checksum to vouch for it");
}

/* The tolerances are Grid's. A wrong plaquette under a right checksum means that the extents are mixed up. */
static void verify_traces(const ritz_gauge *U, const gauge_header *h)
{
    if (isnan(h->plaquette) && isnan(h->link_trace)) return;
    const ritz_plaquette found = plaquette_of(U);
    if (fabs(found.plaquette - h->plaquette) > 1e-5)
        fail(U->ctx, RITZ_BAD_FILE, "the plaquette is wrong: the file states %.10g, but its links give %.10g",
             h->plaquette, found.plaquette);
    if (fabs(found.link_trace - h->link_trace) > 1e-6)
        fail(U->ctx, RITZ_BAD_FILE, "the link trace is wrong: the file states %.10g, but its links give %.10g",
             h->link_trace, found.link_trace);
}

static bool has_extents(const ritz_gauge_options *o)
{
    return o->extents[0] || o->extents[1] || o->extents[2] || o->extents[3];
}

static ritz_gauge *read_field(ritz_context *ctx, const input_file *in, ritz_gauge_options options, gauge_header *h)
{
    if (has_extents(&options)) check_extents(ctx, RITZ_INVALID_ARGUMENT, options.extents);
    memcpy(h->extents, options.extents, sizeof h->extents);
    read_header(ctx, in, h);
    const int64_t *L = h->extents;
    if (!REQUIRE(ctx, !has_extents(&options) || memcmp(L, options.extents, sizeof h->extents) == 0,
                 "the lattice is %" PRId64 " x %" PRId64 " x %" PRId64 " x %" PRId64
                 ", which is not what was asked for",
                 L[0], L[1], L[2], L[3]))
        return NULL;
    verify_links(ctx, h);
    memcpy(options.extents, h->extents, sizeof h->extents);
    ritz_gauge *U = new_gauge(ctx, &options);
    if (!U) return NULL;
    load_links(U, h);
    verify_traces(U, h);
    return U;
}

ritz_status ritz_gauge_read(ritz_context *ctx, const char *path, const ritz_gauge_options *options, ritz_gauge **result,
                            ritz_gauge_file *found)
{
    if (found) *found = (ritz_gauge_file){0};
    if (!ctx) return refuse_gauge(result);
    const ritz_gauge_options chosen = options ? *options : (ritz_gauge_options){0};
    gauge_header h = {.plaquette = NAN, .link_trace = NAN};
    ritz_gauge *U = NULL;
    begin_call(ctx, NULL);
    phase(ctx, "transfers");
    if (REQUIRE(ctx, path && result, "gauge_read: the path or the result is NULL")) {
        const input_file in = open_input(ctx, path);
        U = read_field(ctx, &in, chosen, &h);
        close_input(&in);
        name_file_in_message(ctx, path);
    }
    const ritz_status status = end_gauge(ctx, U, chosen.reals, result);
    if (found && status == RITZ_OK) *found = h.file;
    return status;
}

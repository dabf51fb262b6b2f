/* MILC's own format, versions 5 to 7: a header in the writer's byte order, perhaps a list of sites, two checksums, and
 * full links in 32 bits. */
#include "lattice/files/formats.h"

#include <string.h>

enum { MAGIC = 20103, MAGIC_OF_VERSION_1 = 59354, MAGIC_OF_1996 = 53546 };
enum { WORD = 4, EXTENTS_AT = 4, DATE_AT = 20, ORDER_AT = 84, HEADER_BYTES = 88, CHECKSUM_BYTES = 8 };

static bool has_magic(const input_file *in, bool little_endian)
{
    const uint64_t first = in->size < WORD ? 0 : number_at(in->bytes, WORD, little_endian);
    return first == MAGIC || first == MAGIC_OF_VERSION_1 || first == MAGIC_OF_1996;
}

bool is_milc(const input_file *in)
{
    return has_magic(in, false) || has_magic(in, true);
}

static uint32_t word_at(const gauge_header *h, const char *words, int64_t i)
{
    return (uint32_t)number_at(words + WORD * i, WORD, h->file.little_endian);
}

/* No checksum covers the list, and a site that it left out would stay unwritten. */
static const uint32_t *read_site_list(ritz_context *ctx, const gauge_header *h, const char *words)
{
    const int64_t volume = volume_of(h);
    uint32_t *list = pool_take(ctx, HOST_MEMORY, volume, sizeof *list);
    bool *is_listed = pool_take(ctx, HOST_MEMORY, volume, sizeof *is_listed);
    if (failed(ctx)) return NULL;
    memset(is_listed, 0, volume * sizeof *is_listed);
    for (int64_t i = 0; i < volume; i++) {
        list[i] = word_at(h, words, i);
        if (list[i] >= volume || is_listed[list[i]]) {
            fail(ctx, RITZ_BAD_FILE, "the list of sites has %" PRIu32 "%s", list[i],
                 list[i] < volume ? " twice" : ", which is beyond the lattice");
            return NULL;
        }
        is_listed[list[i]] = true;
    }
    return list;
}

void read_milc(ritz_context *ctx, const input_file *in, gauge_header *h)
{
    h->file = (ritz_gauge_file){{RITZ_GAUGE_MILC, 32, COLOURS}, .little_endian = has_magic(in, true), .checksums = 2};
    if (word_at(h, in->bytes, 0) != MAGIC)
        fail(ctx, RITZ_BAD_FILE, "this is a MILC file from before version 5; read it with MILC and save it again");
    if (in->size < HEADER_BYTES + CHECKSUM_BYTES) fail(ctx, RITZ_BAD_FILE, "the file is too short for a MILC header");
    if (failed(ctx)) return;
    for (int axis = 0; axis < AXES; axis++) h->extents[axis] = (int32_t)word_at(h, in->bytes + EXTENTS_AT, axis);
    if (!check_extents(ctx, RITZ_BAD_FILE, h->extents)) return;

    const bool has_list = word_at(h, in->bytes + ORDER_AT, 0) != 0;
    const size_t start = HEADER_BYTES + (has_list ? WORD * volume_of(h) : 0) + CHECKSUM_BYTES;
    if (!check_links_bytes(ctx, h, in->size > start ? in->size - start : 0)) return;
    h->links = in->bytes + start;
    for (int i = 0; i < 2; i++) h->file.checksum[i] = word_at(h, h->links - CHECKSUM_BYTES, i);
    if (has_list) h->site_list = read_site_list(ctx, h, in->bytes + HEADER_BYTES);
}

void begin_milc(FILE *stream, const gauge_header *h, const char *date)
{
    char header[HEADER_BYTES + CHECKSUM_BYTES] = {0};
    put_big_endian(header, WORD, MAGIC);
    for (int64_t axis = 0; axis < AXES; axis++)
        put_big_endian(header + EXTENTS_AT + WORD * axis, WORD, h->extents[axis]);
    snprintf(header + DATE_AT, ORDER_AT - DATE_AT, "%s", date);
    for (int64_t i = 0; i < 2; i++) put_big_endian(header + HEADER_BYTES + WORD * i, WORD, h->file.checksum[i]);
    fwrite(header, sizeof header, 1, stream);
}

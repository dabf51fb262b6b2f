/* ILDG and SciDAC files, which are LIME containers: records of a big-endian header and a payload padded to 8 bytes. */
#include "lattice/files/formats.h"
#include "lattice/files/xml.h"

#include <stdarg.h>
#include <string.h>
#include <strings.h>

#define MAGIC "\x45\x67\x89\xab"
#define PROLOGUE "<?xml version=\"1.0\" encoding=\"UTF-8\"?>"

enum { VERSION_AT = 4, FLAGS_AT = 6, LENGTH_AT = 8, TYPE_AT = 16, HEADER_BYTES = 144, ALIGNMENT = 8 };
enum { BEGINS_MESSAGE = 0x8000, ENDS_MESSAGE = 0x4000 };

typedef enum record { FILE_XML, RECORD_XML, ILDG_FORMAT, ILDG_DATA, SCIDAC_DATA, CHECKSUM, RECORDS } record;

static const char *const record_types[RECORDS] = {
    "scidac-private-file-xml", "scidac-private-record-xml", "ildg-format",
    "ildg-binary-data",        "scidac-binary-data",        "scidac-checksum"};

bool is_lime(const input_file *in)
{
    return input_starts_with(in, MAGIC);
}

/* The payload of the record that starts here. */
static word payload_at(ritz_context *ctx, const input_file *in, size_t at)
{
    const char *header = in->bytes + at;
    if (in->size - at < HEADER_BYTES) {
        fail(ctx, RITZ_BAD_FILE, "the file is too short: it ends in the header of the record at byte %zu", at);
    } else if (memcmp(header, MAGIC, strlen(MAGIC)) != 0) {
        fail(ctx, RITZ_BAD_FILE, "the file is damaged: no LIME record starts at byte %zu", at);
    } else {
        const word payload = {header + HEADER_BYTES, number_at(header + LENGTH_AT, 8, false)};
        const word type = {header + TYPE_AT, strnlen(header + TYPE_AT, HEADER_BYTES - TYPE_AT)};
        if (payload.length <= in->size - at - HEADER_BYTES) return payload;
        fail(ctx, RITZ_BAD_FILE, "the file is too short: it has %zu of the %zu bytes of the record %s",
             in->size - at - HEADER_BYTES, payload.length, quote_word(type).text);
    }
    return (word){0};
}

static void collect_records(ritz_context *ctx, const input_file *in, word *records)
{
    for (size_t at = 0; at < in->size;) {
        const word payload = payload_at(ctx, in, at);
        if (failed(ctx)) return;
        for (int r = 0; r < RECORDS; r++) {
            if (strncmp(in->bytes + at + TYPE_AT, record_types[r], HEADER_BYTES - TYPE_AT) != 0) continue;
            if ((r == ILDG_DATA || r == SCIDAC_DATA) && (records[ILDG_DATA].text || records[SCIDAC_DATA].text))
                fail(ctx, RITZ_BAD_FILE, "the file holds several fields, as a propagator does, not one gauge field");
            records[r] = payload;
        }
        at += HEADER_BYTES + (payload.length + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    }
}

static word as_word(const xml_value *value)
{
    return (word){value->text, strlen(value->text)};
}

/* Reads count whole numbers from an element, if it is there. */
static bool read_numbers(ritz_context *ctx, word xml, const char *name, int count, int64_t *numbers)
{
    const xml_value value = xml_value_of(xml, name);
    if (!value.text[0]) return false;
    scanner s = {.at = value.text, .end = value.text + strlen(value.text)};
    for (int i = 0; i < count; i++) numbers[i] = scan_whole_number(&s, "a number");
    expect_line_end(&s, count == 1 ? "one number" : "four numbers");
    if (s.status != RITZ_OK) fail(ctx, RITZ_BAD_FILE, "in <%s>, %s", name, s.complaint);
    return true;
}

static bool read_extents(ritz_context *ctx, const word *records, int64_t *extents)
{
    static const char *const names[AXES] = {"lx", "ly", "lz", "lt"};
    int64_t ildg[AXES];
    int found = 0;
    for (int axis = 0; axis < AXES; axis++)
        found += read_numbers(ctx, records[ILDG_FORMAT], names[axis], 1, ildg + axis);
    const bool has_dims = read_numbers(ctx, records[FILE_XML], "dims", AXES, extents);
    if (found == AXES && has_dims && memcmp(ildg, extents, sizeof ildg) != 0)
        fail(ctx, RITZ_BAD_FILE, "the ILDG and SciDAC records disagree about the extents");
    if (found == AXES) memcpy(extents, ildg, sizeof ildg);
    if (found < AXES && !has_dims && !extents[0])
        fail(ctx, RITZ_BAD_FILE, "no record gives the extents of the lattice, so they must be given with the file");
    return check_extents(ctx, RITZ_BAD_FILE, extents);
}

/* A SciDAC record of four colour matrices a site is the same as an ILDG one. */
static void check_is_gauge_field(ritz_context *ctx, const word *records)
{
    const xml_value field = xml_value_of(records[ILDG_FORMAT], "field");
    const xml_value type = xml_value_of(records[RECORD_XML], "datatype");
    if (field.text[0] && strcasecmp(field.text, "su3gauge") != 0)
        fail(ctx, RITZ_BAD_FILE, "the file holds a field of the kind %s, not su3gauge",
             quote_word(as_word(&field)).text);
    if (strcasestr(type.text, "fermion") || strcasestr(type.text, "propagator") || strcasestr(type.text, "vector"))
        fail(ctx, RITZ_BAD_FILE, "the file holds a %s, not a gauge field", quote_word(as_word(&type)).text);
}

/* Where no record gives the precision, the size of the links does. */
static void read_storage(ritz_context *ctx, const word *records, size_t bytes, gauge_header *h)
{
    int64_t rows = COLOURS, bits;
    read_numbers(ctx, records[ILDG_FORMAT], "rows", 1, &rows);
    if (!read_numbers(ctx, records[ILDG_FORMAT], "precision", 1, &bits)) {
        const char letter = xml_value_of(records[RECORD_XML], "precision").text[0];
        const size_t in_single = volume_of(h) * AXES * COLOURS * COLOURS * 2 * sizeof(float);
        bits = letter == 'F' || (letter != 'D' && bytes <= in_single) ? 32 : 64;
    }
    if (bits != 32 && bits != 64) fail(ctx, RITZ_BAD_FILE, "the precision is %" PRId64 ", but must be 32 or 64", bits);
    if (rows != 2 && rows != COLOURS) fail(ctx, RITZ_BAD_FILE, "a link has %" PRId64 " rows, but needs 2 or 3", rows);
    h->file.storage =
        (ritz_gauge_storage){records[ILDG_DATA].text ? RITZ_GAUGE_ILDG : RITZ_GAUGE_SCIDAC, (int)bits, (int)rows};
}

static void read_checksum(ritz_context *ctx, word xml, ritz_gauge_file *file)
{
    file->checksums = xml.text ? 2 : 0;
    for (int i = 0; i < file->checksums; i++) {
        const xml_value sum = xml_value_of(xml, i ? "sumb" : "suma");
        if (!parse_checksum(as_word(&sum), &file->checksum[i]))
            fail(ctx, RITZ_BAD_FILE, "the checksum record is damaged: it has no hexadecimal <sum%c>", 'a' + i);
    }
}

void read_lime(ritz_context *ctx, const input_file *in, gauge_header *h)
{
    word records[RECORDS] = {0};
    collect_records(ctx, in, records);
    const word links = records[records[ILDG_DATA].text ? ILDG_DATA : SCIDAC_DATA];
    if (!links.text) fail(ctx, RITZ_BAD_FILE, "the file has no record ildg-binary-data or scidac-binary-data");
    check_is_gauge_field(ctx, records);
    if (!read_extents(ctx, records, h->extents)) return;
    read_storage(ctx, records, links.length, h);
    read_checksum(ctx, records[CHECKSUM], &h->file);
    if (!failed(ctx) && check_links_bytes(ctx, h, links.length)) h->links = links.text;
}

static void put_header(FILE *stream, const char *type, int flags, size_t length)
{
    char header[HEADER_BYTES] = MAGIC;
    put_big_endian(header + VERSION_AT, 2, 1);
    put_big_endian(header + FLAGS_AT, 2, flags);
    put_big_endian(header + LENGTH_AT, 8, length);
    snprintf(header + TYPE_AT, HEADER_BYTES - TYPE_AT, "%s", type);
    fwrite(header, sizeof header, 1, stream);
}

__attribute__((format(printf, 4, 5))) static void put_text(FILE *stream, const char *type, int flags,
                                                           const char *format, ...)
{
    char text[1024] = {0};
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    put_header(stream, type, flags, length);
    fwrite(text, ALIGNMENT, ceil_div(length, ALIGNMENT), stream);
}

/* QIO, through which Chroma and MILC read, expects these records in this order. */
void begin_lime(FILE *stream, const gauge_header *h, const char *date)
{
    const int L[] = {(int)h->extents[0], (int)h->extents[1], (int)h->extents[2], (int)h->extents[3]};
    const int bits = h->file.storage.bits, letter = bits == 32 ? 'F' : 'D';
    const bool is_ildg = h->file.storage.format == RITZ_GAUGE_ILDG;
    put_text(stream, record_types[FILE_XML], BEGINS_MESSAGE,
             PROLOGUE "<scidacFile><version>1.1</version><spacetime>4</spacetime><dims>%d %d %d %d </dims>"
                      "<volfmt>0</volfmt></scidacFile>",
             L[0], L[1], L[2], L[3]);
    put_text(stream, "scidac-file-xml", ENDS_MESSAGE, PROLOGUE "<title>A gauge field written by Ritz</title>");
    put_text(stream, record_types[RECORD_XML], BEGINS_MESSAGE,
             PROLOGUE "<scidacRecord><version>1.1</version><date>%s</date><recordtype>0</recordtype>"
                      "<datatype>QDP_%c3_ColorMatrix</datatype><precision>%c</precision><colors>3</colors>"
                      "<spins>1</spins><typesize>%zu</typesize><datacount>4</datacount></scidacRecord>",
             date, letter, letter, site_bytes(h) / AXES);
    put_text(stream, "scidac-record-xml", 0, PROLOGUE "<info>SU(3) links</info>");
    if (is_ildg) {
        put_text(stream, record_types[ILDG_FORMAT], 0,
                 PROLOGUE "<ildgFormat xmlns=\"http://www.lqcd.org/ildg\" "
                          "xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\" "
                          "xsi:schemaLocation=\"http://www.lqcd.org/ildg http://www.lqcd.org/ildg/filefmt.xsd\">"
                          "<version>1.0</version><field>su3gauge</field><precision>%d</precision>"
                          "<lx>%d</lx><ly>%d</ly><lz>%d</lz><lt>%d</lt></ildgFormat>",
                 bits, L[0], L[1], L[2], L[3]);
        put_text(stream, "ildg-data-lfn", 0, "lfn://");
    }
    put_header(stream, record_types[is_ildg ? ILDG_DATA : SCIDAC_DATA], 0, links_bytes(h));
}

void end_lime(FILE *stream, const gauge_header *h)
{
    put_text(stream, record_types[CHECKSUM], ENDS_MESSAGE,
             PROLOGUE "<scidacChecksum><version>1.0</version><suma>%08" PRIx32 "</suma><sumb>%08" PRIx32
                      "</sumb></scidacChecksum>",
             h->file.checksum[0], h->file.checksum[1]);
}

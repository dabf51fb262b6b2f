/* The NERSC archive format: lines of KEY = value from BEGIN_HEADER to END_HEADER, and then the links. */
#include "lattice/files/formats.h"
#include "matrix/files/scanner.h"

#include <string.h>
#include <strings.h>

enum { LONGEST_HEADER = 1 << 20, LONGEST_GAP = 256 };

typedef enum key { DATATYPE = AXES, FLOATING_POINT, CHECKSUM, PLAQUETTE, LINK_TRACE, KEYS } key;

static const char *const key_names[KEYS] = {"DIMENSION_1",    "DIMENSION_2", "DIMENSION_3", "DIMENSION_4", "DATATYPE",
                                            "FLOATING_POINT", "CHECKSUM",    "PLAQUETTE",   "LINK_TRACE"};

typedef struct nersc_text {
    scanner s;
    word values[KEYS]; /* empty where the header has none */
} nersc_text;

static word trimmed(const char *first, const char *end)
{
    while (first < end && is_space(*first)) first++;
    while (first < end && is_space(end[-1])) end--;
    return (word){first, end - first};
}

static bool says(word w, const char *text)
{
    return w.length == strlen(text) && strncasecmp(w.text, text, w.length) == 0;
}

/* The next line that is not blank. It may end in LF, CR LF or CR. */
static word next_line(scanner *s)
{
    skip_space(s);
    const char *first = s->at;
    while (s->at < s->end && *s->at != '\n' && *s->at != '\r') s->at++;
    return trimmed(first, s->at);
}

static scanner scan_header(const input_file *in)
{
    return (scanner){.at = in->bytes + (input_starts_with(in, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0),
                     .end = in->bytes + min64((int64_t)in->size, LONGEST_HEADER)};
}

bool is_nersc(const input_file *in)
{
    scanner s = scan_header(in);
    return says(next_line(&s), "BEGIN_HEADER");
}

static void note_value(nersc_text *t, word line)
{
    const char *equals = memchr(line.text, '=', line.length);
    for (int k = 0; equals && k < KEYS; k++) {
        if (!says(trimmed(line.text, equals), key_names[k])) continue;
        const word value = trimmed(equals + 1, line.text + line.length), old = t->values[k];
        if (old.length && (old.length != value.length || strncasecmp(old.text, value.text, old.length) != 0))
            complain(&t->s, RITZ_BAD_FILE, "%s is both %s and %s", key_names[k], quote_word(old).text,
                     quote_word(value).text);
        t->values[k] = value;
    }
}

/* Leaves the scanner just after END_HEADER. */
static void collect_values(nersc_text *t)
{
    const size_t length = strlen("END_HEADER");
    for (word line = next_line(&t->s); line.length; line = next_line(&t->s)) {
        if (line.length >= length && says((word){line.text, length}, "END_HEADER")) {
            t->s.at = line.text + length;
            return;
        }
        note_value(t, line);
    }
    complain(&t->s, RITZ_BAD_FILE, "END_HEADER is missing");
}

/* Points the scanner at a key's value. False if there is none. */
static bool turn_to(nersc_text *t, int k)
{
    if (!t->values[k].length) return false;
    t->s.at = t->values[k].text;
    t->s.end = t->s.at + t->values[k].length;
    return true;
}

static void parse_numbers(nersc_text *t, gauge_header *h)
{
    for (int axis = 0; axis < AXES; axis++) {
        if (!turn_to(t, axis)) complain(&t->s, RITZ_BAD_FILE, "%s is missing", key_names[axis]);
        h->extents[axis] = scan_whole_number(&t->s, key_names[axis]);
        expect_line_end(&t->s, key_names[axis]);
    }
    if (turn_to(t, PLAQUETTE)) h->plaquette = scan_real_number(&t->s, key_names[PLAQUETTE]);
    if (turn_to(t, LINK_TRACE)) h->link_trace = scan_real_number(&t->s, key_names[LINK_TRACE]);
    h->file.checksums = turn_to(t, CHECKSUM);
    if (h->file.checksums && !parse_checksum(t->values[CHECKSUM], &h->file.checksum[0]))
        complain(&t->s, RITZ_BAD_FILE, "CHECKSUM %s is not a hexadecimal number of 32 bits",
                 quote_word(t->values[CHECKSUM]).text);
}

/* Returns whether the byte order is stated. A bare IEEE32 is big-endian for MILC and Chroma, but not for Grid; and the
 * oldest files, which are in 32 bits, do not have the key. */
static bool parse_storage(nersc_text *t, ritz_gauge_file *file)
{
    const word type = t->values[DATATYPE], reals = t->values[FLOATING_POINT];
    file->storage.rows = says(type, "4D_SU3_GAUGE") ? 2 : 3;
    if (file->storage.rows == 3 && !says(type, "4D_SU3_GAUGE_3x3"))
        complain(&t->s, RITZ_BAD_FILE, "DATATYPE is %s, but must be 4D_SU3_GAUGE or 4D_SU3_GAUGE_3x3",
                 type.length ? quote_word(type).text : "missing");

    static const char *const spellings[] = {"",          "IEEE32",       "IEEE64",      "IEEE32BIG",
                                            "IEEE64BIG", "IEEE32LITTLE", "IEEE64LITTLE"};
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        if (reals.length ? !says(reals, spellings[i]) : i > 0) continue;
        file->storage.bits = strstr(spellings[i], "64") ? 64 : 32;
        file->little_endian = strstr(spellings[i], "LITTLE");
        return file->little_endian || strstr(spellings[i], "BIG");
    }
    complain(&t->s, RITZ_BAD_FILE, "FLOATING_POINT is %s, but must be IEEE32 or IEEE64, followed by BIG or LITTLE",
             quote_word(reals).text);
    return false;
}

/* Whether links lie here, with nothing but white space after them. */
static bool try_links_at(gauge_header *h, const char *links, const char *end, bool order_is_stated)
{
    if (trimmed(links + links_bytes(h), end).length) return false;
    h->links = links;
    if (!order_is_stated && !is_unit_row(h, links)) {
        h->file.little_endian = true;
        h->file.little_endian = is_unit_row(h, links);
    }
    return is_unit_row(h, links);
}

/* They start after the line of END_HEADER. But an editor may have changed the white space there or at the very end,
 * and a link's own bytes can look like white space. */
static void find_links(ritz_context *ctx, word rest, bool order_is_stated, gauge_header *h)
{
    const size_t line_end = rest.length > 1 && memcmp(rest.text, "\r\n", 2) == 0 ? 2 : rest.length > 0;
    const int64_t widest_gap = min64((int64_t)rest.length - (int64_t)links_bytes(h), LONGEST_GAP);
    for (int64_t gap = 0; gap <= widest_gap && (gap == 0 || is_space(rest.text[gap - 1])); gap++)
        if (try_links_at(h, rest.text + gap, rest.text + rest.length, order_is_stated)) return;
    h->links = rest.text + line_end;
    check_links_bytes(ctx, h, rest.length - line_end);
}

void read_nersc(ritz_context *ctx, const input_file *in, gauge_header *h)
{
    nersc_text t = {.s = scan_header(in)};
    collect_values(&t);
    const word rest = {t.s.at, in->bytes + in->size - t.s.at};
    t.s.c_locale = newlocale(LC_ALL_MASK, "C", NULL);
    parse_numbers(&t, h);
    freelocale(t.s.c_locale);
    h->file.storage.format = RITZ_GAUGE_NERSC;
    const bool order_is_stated = parse_storage(&t, &h->file);
    if (t.s.status != RITZ_OK) fail(ctx, RITZ_BAD_FILE, "in the NERSC header, %s", t.s.complaint);
    if (check_extents(ctx, RITZ_BAD_FILE, h->extents)) find_links(ctx, rest, order_is_stated, h);
}

/* Grid needs the sequence number, and every reader the spaces round the equals sign. */
void begin_nersc(FILE *stream, const gauge_header *h, const char *date)
{
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", NULL), callers_locale = uselocale(c_locale);
    fprintf(stream, "BEGIN_HEADER\nHDR_VERSION = 1.0\nDATATYPE = 4D_SU3_GAUGE%s\nSTORAGE_FORMAT = 1.0\n",
            h->file.storage.rows == COLOURS ? "_3x3" : "");
    for (int axis = 0; axis < AXES; axis++) fprintf(stream, "DIMENSION_%d = %" PRId64 "\n", axis + 1, h->extents[axis]);
    fprintf(stream, "LINK_TRACE = %.15g\nPLAQUETTE = %.15g\n", h->link_trace, h->plaquette);
    for (int axis = 0; axis < AXES; axis++) fprintf(stream, "BOUNDARY_%d = PERIODIC\n", axis + 1);
    fprintf(stream,
            "CHECKSUM = %08" PRIx32 "\nENSEMBLE_ID = unknown\nSEQUENCE_NUMBER = 0\nCREATOR = Ritz\nCREATION_DATE = %s\n"
            "FLOATING_POINT = IEEE%dBIG\nEND_HEADER\n",
            h->file.checksum[0], date, h->file.storage.bits);
    uselocale(callers_locale);
    freelocale(c_locale);
}

/* NumPy's .npy, read: a magic string, a version, the length of a header, the header as a Python dict, and the data. */
#include "matrix/files/formats.h"
#include "matrix/files/scanner.h"

#include <string.h>

/* Rows are read in bands, so that a C-ordered array turns into columns within the cache. */
enum { BAND_ROWS = 64 };

typedef struct npy_type {
    char code[4]; /* its letter is the kind: bool, integer, unsigned, float or complex */
    int size;
} npy_type;

static const npy_type npy_types[] = {{"b1", 1}, {"i1", 1}, {"i2", 2}, {"i4", 4}, {"i8", 8}, {"u1", 1},  {"u2", 2},
                                     {"u4", 4}, {"u8", 8}, {"f4", 4}, {"f8", 8}, {"c8", 8}, {"c16", 16}};

typedef struct npy_array {
    npy_type type;
    bool big_endian, fortran_order;
    int64_t rows, cols;
    const char *data;
} npy_array;

typedef union float_bits {
    uint32_t bits;
    float number;
} float_bits;

typedef union double_bits {
    uint64_t bits;
    double number;
} double_bits;

static uint64_t load_bits(const char *bytes, int size, bool big_endian)
{
    uint64_t bits = 0;
    for (int i = 0; i < size; i++) bits = bits << 8 | (unsigned char)bytes[big_endian ? i : size - 1 - i];
    return bits;
}

static double load_float(const char *bytes, int size, bool big_endian)
{
    const uint64_t bits = load_bits(bytes, size, big_endian);
    return size == 4 ? (float_bits){.bits = (uint32_t)bits}.number : (double_bits){.bits = bits}.number;
}

static double load_integer(const char *bytes, int size, bool big_endian, char kind)
{
    const uint64_t bits = load_bits(bytes, size, big_endian), sign = UINT64_C(1) << (8 * size - 1);
    if (kind == 'b') return bits != 0;
    return kind == 'u' ? (double)bits : (double)(int64_t)((bits ^ sign) - sign);
}

static ritz_complex load_entry(const npy_array *a, int64_t i, int64_t j)
{
    const int size = a->type.size, half = size / 2;
    const char *bytes = a->data + size * (a->fortran_order ? i + j * a->rows : i * a->cols + j);
    switch (a->type.code[0]) {
    case 'c':
        return (ritz_complex){load_float(bytes, half, a->big_endian), load_float(bytes + half, half, a->big_endian)};
    case 'f': return (ritz_complex){load_float(bytes, size, a->big_endian), 0};
    default: return (ritz_complex){load_integer(bytes, size, a->big_endian, a->type.code[0]), 0};
    }
}

static bool accept(scanner *s, const char *token)
{
    skip_space(s);
    const size_t length = strlen(token);
    const bool found = s->status == RITZ_OK && length <= (size_t)(s->end - s->at) && memcmp(s->at, token, length) == 0;
    if (found) s->at += length;
    return found;
}

static void expect(scanner *s, const char *token)
{
    if (!accept(s, token))
        complain(s, RITZ_BAD_FILE, "the header has %s where it needs %s",
                 quote_word((word){s->at, s->end - s->at}).text, token);
}

/* Steps to the next item of a dict or a tuple, in which a last comma is optional. False once it has closed. */
static bool next_item(scanner *s, int items_so_far, const char *closer)
{
    if (items_so_far == 0 || accept(s, ",")) return !accept(s, closer) && s->status == RITZ_OK;
    expect(s, closer);
    return false;
}

static word scan_string(scanner *s)
{
    const char *quote = accept(s, "\"") ? "\"" : "'";
    if (*quote == '\'') expect(s, quote);
    const char *first = s->at;
    while (s->at < s->end && *s->at != *quote) s->at++;
    const word text = {first, s->at - first};
    expect(s, quote);
    return text;
}

static bool equals(word w, const char *text)
{
    return w.length == strlen(text) && memcmp(w.text, text, w.length) == 0;
}

static void scan_type(scanner *s, npy_array *a)
{
    if (accept(s, "[")) complain(s, RITZ_BAD_FILE, "the array holds records, not numbers");
    const word descr = scan_string(s);
    const char order = descr.length > 0 ? descr.text[0] : 'x';
    const bool native = order == '=' || order == '|';
    a->big_endian = native ? __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ : order == '>';
    for (size_t t = 0; t < sizeof npy_types / sizeof *npy_types && (native || order == '<' || order == '>'); t++)
        if (equals((word){descr.text + 1, descr.length - 1}, npy_types[t].code)) a->type = npy_types[t];
    if (a->type.size == 0)
        complain(s, RITZ_BAD_FILE, "cannot read the type %s; save the array with astype(float) or astype(complex)",
                 quote_word(descr).text);
}

static void scan_order(scanner *s, npy_array *a)
{
    a->fortran_order = accept(s, "True");
    if (!a->fortran_order) expect(s, "False");
}

static int64_t scan_dimension(scanner *s)
{
    const char *end = s->end, *last = s->at;
    while (last < end && *last != ',' && *last != ')' && *last != 'L') last++;
    s->end = last;
    const int64_t length = scan_whole_number(s, "the dimension");
    expect_line_end(s, "the dimension");
    s->end = end;
    accept(s, "L"); /* Python 2's long integers */
    return length;
}

static void scan_shape(scanner *s, npy_array *a)
{
    int dimensions = 0;
    a->cols = 1;
    expect(s, "(");
    for (; next_item(s, dimensions, ")"); dimensions++) *(dimensions == 0 ? &a->rows : &a->cols) = scan_dimension(s);
    if (dimensions < 1 || dimensions > 2)
        complain(s, RITZ_BAD_FILE, "the array has %d dimensions, but a matrix needs one or two", dimensions);
    if (a->rows == 0 || a->cols == 0) complain(s, RITZ_BAD_FILE, "the array has no rows or no columns");
}

static void scan_header(scanner *s, npy_array *a)
{
    static const struct {
        const char *name;
        void (*scan)(scanner *s, npy_array *a);
    } keys[] = {{"descr", scan_type}, {"fortran_order", scan_order}, {"shape", scan_shape}};
    enum { KEYS = sizeof keys / sizeof *keys };
    bool seen[KEYS] = {false};

    expect(s, "{");
    for (int items = 0; next_item(s, items, "}"); items++) {
        const word name = scan_string(s);
        expect(s, ":");
        int k = 0;
        while (k < KEYS && (seen[k] || !equals(name, keys[k].name))) k++;
        if (k == KEYS) {
            complain(s, RITZ_BAD_FILE, "the header has the unexpected key %s", quote_word(name).text);
            return;
        }
        seen[k] = true;
        keys[k].scan(s, a);
    }
    for (int k = 0; k < KEYS; k++)
        if (!seen[k]) complain(s, RITZ_BAD_FILE, "the header lacks '%s'", keys[k].name);
}

/* Takes count bytes of the preamble or the header; NULL if the file has fewer. */
static const char *take_bytes(scanner *s, uint64_t count)
{
    if (count > (uint64_t)(s->end - s->at)) complain(s, RITZ_BAD_FILE, "the file ends inside its header");
    if (s->status != RITZ_OK) return NULL;
    s->at += count;
    return s->at - count;
}

/* Narrows the scanner from all that follows the magic string to the header alone. */
static void find_header(scanner *s)
{
    const unsigned char *version = (const unsigned char *)take_bytes(s, 2);
    if (version && (version[0] < 1 || version[0] > 3))
        complain(s, RITZ_BAD_FILE, "cannot read version %d.%d of .npy, only 1 to 3", version[0], version[1]);
    const int length_size = version && version[0] == 1 ? 2 : 4;
    const char *length = take_bytes(s, length_size);
    const char *header = length ? take_bytes(s, load_bits(length, length_size, false)) : NULL;
    if (!header) return;
    s->end = s->at;
    s->at = header;
}

static void check_data_size(scanner *s, const npy_array *a, size_t bytes)
{
    const size_t needed = bytes_mad(a->cols, bytes_mad(a->rows, a->type.size, 0), 0);
    if (bytes < needed)
        complain(s, RITZ_BAD_FILE,
                 "the header promises %" PRId64 " x %" PRId64
                 " entries of %d bytes, but the file ends after %zu bytes of data",
                 a->rows, a->cols, a->type.size, bytes);
    if (bytes > needed) complain(s, RITZ_BAD_FILE, "%zu more bytes follow the end of the array", bytes - needed);
}

static npy_array describe_array(ritz_context *ctx, const input_file *in)
{
    scanner s = {.at = in->bytes + strlen(NPY_MAGIC), .end = in->bytes + in->size};
    find_header(&s);
    npy_array a = {.data = s.end};
    scan_header(&s, &a);
    check_data_size(&s, &a, in->bytes + in->size - a.data);
    if (s.status != RITZ_OK) fail(ctx, s.status, "%s", s.complaint);
    return a;
}

static void load_entries(const npy_array *a, const ritz_matrix *m, int threads)
{
    const int64_t band = a->fortran_order ? ceil_div(a->rows, threads) : BAND_ROWS;
#pragma omp parallel for num_threads(threads) if (stored_values(m) > 1 << 16)
    for (int64_t top = 0; top < a->rows; top += band)
        for (int64_t j = 0; j < a->cols; j++)
            for (int64_t i = top; i < min64(top + band, a->rows); i++)
                set_value(m, i + j * a->rows, load_entry(a, i, j));
}

ritz_matrix read_npy(ritz_context *ctx, const input_file *in)
{
    const npy_array a = describe_array(ctx, in);
    if (failed(ctx)) return (ritz_matrix){0};
    const ritz_matrix m = take_dense_matrix(ctx, a.type.code[0] == 'c' ? RITZ_C128 : RITZ_F64, a.rows, a.cols);
    if (failed(ctx)) return m;
    load_entries(&a, &m, ctx->device.threads);
    const entry_position at = first_not_finite(&m);
    if (at.row) fail(ctx, RITZ_NOT_FINITE, ENTRY_AT " is not finite", at.row, at.column);
    return m;
}

/* Matrix Market, read. Boisvert, Pozo and Remington, NISTIR 5935 (1996).
 *
 * The text after the header is cut into pieces at line ends. One pass counts the entries of each piece, which tests the
 * header's claim before any memory is taken, and tells each piece where its entries go in the second pass. */
#include "matrix/files/assemble.h"
#include "matrix/files/formats.h"
#include "matrix/files/scanner.h"

#include <math.h>
#include <string.h>

enum { MOST_PIECES = 64, SMALLEST_PIECE = 1 << 18 };

typedef enum layout { COORDINATE, ARRAY } layout;
typedef enum field { REAL, DOUBLE, INTEGER, COMPLEX, PATTERN } field;

static const char *const objects[] = {"matrix", NULL};
static const char *const layouts[] = {"coordinate", "array", NULL};
static const char *const fields[] = {"real", "double", "integer", "complex", "pattern", NULL};
static const char *const symmetries[] = {"general", "symmetric", "skew-symmetric", "hermitian", NULL};

typedef struct market_file {
    const input_file *in;
    scanner text; /* after the header, it stays at the end of the size line */
    layout layout;
    field field;
    entry_list list;
    int piece_count, threads;
    scanner pieces[MOST_PIECES];
    int64_t first_entry[MOST_PIECES + 1];
} market_file;

static int64_t line_number(const input_file *in, const char *at)
{
    int64_t line = 1;
    for (const char *c = in->bytes; c < at; c++) line += *c == '\n';
    return line;
}

static void report(ritz_context *ctx, const market_file *f, const scanner *s)
{
    if (s->status == RITZ_OK || failed(ctx)) return;
    fail(ctx, s->status, "line %" PRId64 ": %s", line_number(f->in, s->complained_at), s->complaint);
}

static bool spells(const scanner *s, word w, const char *name)
{
    return w.length == strlen(name) && strncasecmp_l(w.text, name, w.length, s->c_locale) == 0;
}

static int scan_keyword(scanner *s, const char *const *names, const char *choices)
{
    const word w = scan_word(s);
    for (int i = 0; names[i]; i++)
        if (spells(s, w, names[i])) return i;
    complain(s, RITZ_BAD_FILE, "the banner has %s where it needs %s", w.length ? quote_word(w).text : "nothing",
             choices);
    return 0;
}

static void scan_banner(market_file *f)
{
    scanner *s = &f->text;
    skip_space(s);
    const word first = scan_word(s);
    if (!spells(s, first, "%%MatrixMarket") && !spells(s, first, "%MatrixMarket"))
        complain(s, RITZ_BAD_FILE, "neither .npy nor Matrix Market: it starts with %s, not with %%%%MatrixMarket",
                 quote_word(first).text);
    scan_keyword(s, objects, "matrix");
    f->layout = scan_keyword(s, layouts, "coordinate or array");
    f->field = scan_keyword(s, fields, "real, double, integer, complex or pattern");
    f->list.symmetry = scan_keyword(s, symmetries, "general, symmetric, skew-symmetric or hermitian");
    if (s->at < s->end && *s->at == '\r' && !memchr(s->at, '\n', s->end - s->at))
        complain(s, RITZ_BAD_FILE, "lines end with CR alone; convert them with tr '\\r' '\\n'");
    expect_line_end(s, "the banner");
    if (f->layout == ARRAY && f->field == PATTERN)
        complain(s, RITZ_BAD_FILE, "a pattern needs the coordinate format, not array");
}

static int64_t entries_of_array(scanner *s, const entry_list *list)
{
    int64_t all;
    if (__builtin_mul_overflow(list->rows, list->cols, &all))
        complain(s, RITZ_BAD_FILE, "no file can hold an array of %" PRId64 " x %" PRId64, list->rows, list->cols);
    if (list->symmetry == GENERAL || s->status != RITZ_OK) return all;
    return (all - list->rows) / 2 + (list->symmetry == SKEW_SYMMETRIC ? 0 : list->rows);
}

static void scan_size(market_file *f)
{
    scanner *s = &f->text;
    entry_list *list = &f->list;
    if (!find_data_line(s)) complain(s, RITZ_BAD_FILE, "the file ends before the size of the matrix");
    list->rows = scan_whole_number(s, "the number of rows");
    list->cols = scan_whole_number(s, "the number of columns");
    list->count = f->layout == ARRAY ? entries_of_array(s, list) : scan_whole_number(s, "the number of entries");
    expect_line_end(s, "the size");
    if (list->rows == 0 || list->cols == 0) complain(s, RITZ_BAD_FILE, "the matrix has no rows or no columns");
    if (list->symmetry != GENERAL && list->rows != list->cols)
        complain(s, RITZ_BAD_FILE, "a %s matrix must be square, not %" PRId64 " x %" PRId64, symmetries[list->symmetry],
                 list->rows, list->cols);
}

static void cut_into_pieces(const ritz_context *ctx, market_file *f)
{
    const int64_t bytes = f->text.end - f->text.at;
    f->piece_count = (int)min64(MOST_PIECES, 1 + bytes / SMALLEST_PIECE);
    f->threads = (int)min64(ctx->device.threads, f->piece_count);
    scanner cut = f->text;
    for (int p = 0; p < f->piece_count; p++) {
        f->pieces[p] = cut;
        cut.at = f->text.at + bytes * (p + 1) / f->piece_count;
        skip_line(&cut);
        f->pieces[p].end = cut.at;
    }
}

static int64_t count_data_lines(scanner s)
{
    int64_t lines = 0;
    for (; find_data_line(&s); skip_line(&s)) lines++;
    return lines;
}

static scanner at_entry(const market_file *f, int64_t k)
{
    scanner s = f->text;
    for (; find_data_line(&s) && k > 0; k--) skip_line(&s);
    return s;
}

static void count_entries(ritz_context *ctx, market_file *f)
{
#pragma omp parallel for schedule(dynamic) num_threads(f->threads)
    for (int p = 0; p < f->piece_count; p++) f->first_entry[p + 1] = count_data_lines(f->pieces[p]);
    for (int p = 0; p < f->piece_count; p++) f->first_entry[p + 1] += f->first_entry[p];

    const int64_t found = f->first_entry[f->piece_count], promised = f->list.count;
    if (found == promised) return;
    scanner s = found > promised ? at_entry(f, promised) : f->text;
    if (found > promised)
        complain(&s, RITZ_BAD_FILE, "more entries than the %" PRId64 " that the header promises", promised);
    else
        complain(&s, RITZ_BAD_FILE,
                 "the header promises %" PRId64 " entries, one a line, but the file ends after %" PRId64, promised,
                 found);
    report(ctx, f, &s);
}

static int64_t scan_index(scanner *s, const char *what, int64_t limit)
{
    const int64_t index = scan_whole_number(s, what);
    if (index < 1 || index > limit)
        complain(s, RITZ_BAD_FILE, "%s %" PRId64 " is outside 1 to %" PRId64, what, index, limit);
    return index - 1;
}

static ritz_complex scan_value(scanner *s, field kind)
{
    if (kind == PATTERN) return (ritz_complex){1, 0};
    const double re = scan_real_number(s, "the value");
    if (kind == INTEGER && re != trunc(re))
        complain(s, RITZ_BAD_FILE, "the value has a fraction, but the banner says integer");
    return (ritz_complex){re, kind == COMPLEX ? scan_real_number(s, "the imaginary part") : 0};
}

static scanner scan_piece(const market_file *f, int p)
{
    const entry_list *list = &f->list;
    scanner s = f->pieces[p];
    for (int64_t k = f->first_entry[p]; k < f->first_entry[p + 1] && s.status == RITZ_OK; k++) {
        find_data_line(&s);
        if (f->layout == COORDINATE) {
            list->row[k] = scan_index(&s, "the row", list->rows);
            list->column[k] = scan_index(&s, "the column", list->cols);
        }
        set_value(&list->values, k, scan_value(&s, f->field));
        expect_line_end(&s, f->field == PATTERN ? "the column of a pattern entry" : "the value");
    }
    return s;
}

static void scan_entries(ritz_context *ctx, market_file *f)
{
    entry_list *list = &f->list;
    list->values = take_dense_matrix(ctx, f->field == COMPLEX ? RITZ_C128 : RITZ_F64, list->count, 1);
    if (f->layout == COORDINATE) {
        list->row = pool_take(ctx, HOST_MEMORY, list->count, sizeof *list->row);
        list->column = pool_take(ctx, HOST_MEMORY, list->count, sizeof *list->column);
    }
    if (failed(ctx)) return;
#pragma omp parallel for schedule(dynamic) num_threads(f->threads)
    for (int p = 0; p < f->piece_count; p++) f->pieces[p] = scan_piece(f, p);
    for (int p = 0; p < f->piece_count; p++) report(ctx, f, &f->pieces[p]);
}

static void check_diagonal(ritz_context *ctx, const market_file *f)
{
    const int64_t k = find_impossible_diagonal(&f->list);
    if (k < 0) return;
    scanner s = at_entry(f, k);
    complain(&s, RITZ_BAD_FILE, "the diagonal of a %s matrix must be %s", symmetries[f->list.symmetry],
             f->list.symmetry == HERMITIAN ? "real" : "zero");
    report(ctx, f, &s);
}

static void check_triangles(ritz_context *ctx, const market_file *f)
{
    const int64_t k = find_mirrored_entry(ctx, &f->list);
    if (k < 0) return;
    scanner s = at_entry(f, k);
    complain(&s, RITZ_BAD_FILE,
             ENTRY_AT
             " is also given in the other triangle; keep one of the two, or change %s to general in the banner",
             f->list.row[k] + 1, f->list.column[k] + 1, symmetries[f->list.symmetry]);
    report(ctx, f, &s);
}

static void check_sums(ritz_context *ctx, const ritz_matrix *m)
{
    const entry_position at = first_not_finite(m);
    if (at.row)
        fail(ctx, RITZ_NOT_FINITE, ENTRY_AT " is repeated, and its sum is too large for double precision", at.row,
             at.column);
}

static ritz_matrix scan_matrix(ritz_context *ctx, market_file *f)
{
    scan_banner(f);
    scan_size(f);
    report(ctx, f, &f->text);
    cut_into_pieces(ctx, f);
    if (!failed(ctx)) count_entries(ctx, f);
    if (!failed(ctx)) scan_entries(ctx, f);
    if (!failed(ctx)) check_diagonal(ctx, f);
    if (!failed(ctx)) check_triangles(ctx, f);
    if (failed(ctx)) return (ritz_matrix){0};
    const ritz_matrix m = assemble_matrix(ctx, &f->list);
    if (!failed(ctx)) check_sums(ctx, &m);
    return m;
}

ritz_matrix read_market(ritz_context *ctx, const input_file *in)
{
    market_file f = {.in = in, .text = {.at = in->bytes, .end = in->bytes + in->size}};
    if (input_starts_with(in, BYTE_ORDER_MARK)) f.text.at += strlen(BYTE_ORDER_MARK);
    f.text.c_locale = newlocale(LC_ALL_MASK, "C", NULL);
    const ritz_matrix m = scan_matrix(ctx, &f);
    freelocale(f.text.c_locale);
    return m;
}

/* From text to tokens, one ahead. What cannot be read becomes a stray token, so that faults are told in their order. */
#include "qubits/qasm/reader.h"

#include <math.h>
#include <stdlib.h>

enum { LONGEST_NUMBER = 1100 };

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_ascii_letter(char c)
{
    return ((c | ' ') >= 'a' && (c | ' ') <= 'z') || c == '_';
}

static bool starts_with(const reader *r, const char *at, const char *prefix)
{
    return (size_t)(r->end - at) >= strlen(prefix) && memcmp(at, prefix, strlen(prefix)) == 0;
}

/* The bytes of a letter, or zero. Any UTF-8 beyond ASCII is one, but for the blocks of spaces, dashes and signs. */
static int letter_at(const reader *r, const char *at)
{
    const unsigned char lead = *at;
    if (lead < 0x80) return is_ascii_letter(*at);
    const int length = lead < 0xc2 || lead > 0xf4 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    if (length == 0 || length > r->end - at) return 0;
    uint32_t c = lead & 0x7f >> length;
    for (int i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80) return 0;
        c = c << 6 | (at[i] & 0x3f);
    }
    const bool is_valid = c >= (length == 4 ? 0x10000 : length == 3 ? 0x800 : 0) && c <= 0x10ffff && c >> 11 != 0x1b;
    const bool is_sign = (c < 0xc0 && c != 0xb5) || c >> 7 == 0x40 || c >> 8 == 0x22 || c == 0xfeff;
    return is_valid && !is_sign ? length : 0;
}

static const char *end_of_name(const reader *r, const char *at)
{
    for (int length; at < r->end && (length = is_digit(*at) ? 1 : letter_at(r, at));) at += length;
    return at;
}

static const char *end_of_digits(const reader *r, const char *at)
{
    while (at < r->end && (is_digit(*at) || *at == '_')) at++;
    return at;
}

static const char *end_of_number(const reader *r, const char *at)
{
    if (*at == '0' && r->end - at > 2 && at[1] && strchr("bBoxX", at[1])) return end_of_name(r, at);
    at = end_of_digits(r, at);
    if (at < r->end && *at == '.') at = end_of_digits(r, at + 1);
    if (r->end - at < 2 || (*at | ' ') != 'e') return at;
    const char *exponent = at + 1 + (at[1] == '+' || at[1] == '-');
    return exponent < r->end && is_digit(*exponent) ? end_of_digits(r, exponent) : at;
}

static const char *end_of_line(const reader *r, const char *at)
{
    while (at < r->end && *at != '\n' && *at != '\r') at++;
    return at;
}

static bool ends_line(const reader *r, const char *at)
{
    return *at == '\n' || (*at == '\r' && !starts_with(r, at, "\r\n"));
}

static const char *skip_blanks(const reader *r, const char *at, int *line)
{
    while (at < r->end) {
        if (is_space(*at)) {
            *line += ends_line(r, at++);
        } else if (starts_with(r, at, "//")) {
            at = end_of_line(r, at);
        } else if (starts_with(r, at, "/*")) {
            const char *close = memmem(at + 2, r->end - at - 2, "*/", 2);
            if (!close) break;
            while (at < close + 2) *line += ends_line(r, at++);
        } else if (starts_with(r, at, "\xc2\xa0")) { /* the space of text that was copied from a web page */
            at += 2;
        } else {
            break;
        }
    }
    return at;
}

static int kind_of_pair(char first, char second)
{
    switch (first) {
    case '-': return second == '>' ? ARROW : 0;
    case '=': return second == '=' ? EQUAL : 0;
    case '!': return second == '=' ? UNEQUAL : 0;
    case '<': return second == '=' ? AT_MOST : second == '<' ? SHIFT_LEFT : 0;
    case '>': return second == '=' ? AT_LEAST : second == '>' ? SHIFT_RIGHT : 0;
    case '&': return second == '&' ? BOTH : 0;
    case '|': return second == '|' ? EITHER : 0;
    case '*': return second == '*' ? POWER : 0;
    case '+': return second == '+' ? JOIN : 0;
    case '/': return second == '*' ? STRAY : 0;
    default: return 0;
    }
}

/* Returns the token's end. */
static const char *classify(const reader *r, const char *at, int *kind)
{
    const char second = at + 1 < r->end ? at[1] : '\0';
    if (letter_at(r, at)) return *kind = NAME, end_of_name(r, at);
    if (is_digit(*at) || (*at == '.' && is_digit(second))) return *kind = NUMBER, end_of_number(r, at);
    if (*at == '$' && is_digit(second)) return *kind = PHYSICAL_QUBIT, end_of_digits(r, at + 1);
    if ((*kind = kind_of_pair(*at, second))) return at + 2;

    const char *end = at + 1;
    if (*at == '"' || *at == '\'') {
        while (end < r->end && *end != *at && *end != '\n') end++;
        if (end < r->end && *end == *at) return *kind = STRING, end + 1;
        return *kind = STRAY, end;
    }
    *kind = *at > ' ' && *at <= '~' ? *at : STRAY;
    while (*kind == STRAY && end < r->end && (*end & 0xc0) == 0x80) end++;
    return end;
}

static void scan_from(reader *r, const char *at)
{
    token *t = &r->at.next;
    const char *end = at = skip_blanks(r, at, &t->line);
    t->kind = END_OF_TEXT;
    if (at < r->end) end = classify(r, at, &t->kind);
    t->text = (word){at, end - at};
    t->name = t->kind == NAME ? find_name(r, t->text) : 0;
    if (failed(r->ctx)) t->kind = END_OF_TEXT;
}

void start_text(reader *r, const char *text, size_t size)
{
    r->end = text + size;
    r->at = (cursor){.next.line = 1, .line = 1};
    scan_from(r, text + (starts_with(r, text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0));
}

token take(reader *r)
{
    const token t = r->at.next;
    r->at.line = t.line;
    scan_from(r, t.text.text + t.text.length);
    return t;
}

bool accept(reader *r, int kind)
{
    if (!sees(r, kind)) return false;
    take(r);
    return true;
}

bool accept_word(reader *r, const char *text)
{
    return spells(r->at.next.text, text) && accept(r, NAME);
}

bool expect(reader *r, int kind, const char *what)
{
    return accept(r, kind) || refuse_token(r, what);
}

int expect_name(reader *r, const char *what)
{
    const int n = r->at.next.name;
    expect(r, NAME, what);
    return n;
}

token peek_beyond(reader *r)
{
    const cursor here = r->at;
    take(r);
    const token beyond = r->at.next;
    if (!failed(r->ctx)) r->at = here;
    return beyond;
}

void skip_rest_of_line(reader *r)
{
    scan_from(r, end_of_line(r, r->at.next.text.text));
}

double number_in(reader *r, token t)
{
    char text[LONGEST_NUMBER + 1], *rest;
    if (!INSIST(r, t.text.length <= LONGEST_NUMBER, "the number %s is too long", quote_word(t.text).text)) return 0;
    size_t length = 0, digits = 0;
    double whole = 0;
    for (const char *c = t.text.text + (t.kind == PHYSICAL_QUBIT); c < t.text.text + t.text.length; c++) {
        if (*c != '_') text[length++] = *c;
        if (is_digit(*c) && ++digits <= 15) whole = 10 * whole + (*c - '0');
    }
    if (digits == length && digits <= 15) return whole;

    text[length] = '\0';
    const int base = (text[1] | ' ') == 'b' ? 2 : text[1] == 'o' ? 8 : 0;
    const double x = base ? (double)strtoull(text + 2, &rest, base) : strtod_l(text, &rest, r->c_locale);
    return INSIST(r, !*rest, "%s is not a number", quote_word(t.text).text) &&
                   INSIST(r, isfinite(x), "the number %s is too large", quote_word(t.text).text)
               ? x
               : 0;
}

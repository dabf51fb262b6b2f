#include "matrix/files/scanner.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Room for any double written out in full. */
enum { LONGEST_NUMBER = 1100 };

quotation quote_word(word w)
{
    quotation q = {"'"};
    size_t used = 1, i = 0;
    for (; i < w.length && used + sizeof "\\xff...'" <= sizeof q.text; i++) {
        const unsigned char c = w.text[i];
        used += snprintf(q.text + used, sizeof q.text - used, c >= ' ' && c <= '~' ? "%c" : "\\x%02x", c);
    }
    snprintf(q.text + used, sizeof q.text - used, "%s'", i < w.length ? "..." : "");
    return q;
}

void complain(scanner *s, ritz_status status, const char *format, ...)
{
    if (s->status != RITZ_OK) return;
    s->status = status;
    s->complained_at = s->at;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(s->complaint, sizeof s->complaint, format, arguments);
    va_end(arguments);
}

void skip_space(scanner *s)
{
    while (s->at < s->end && is_space(*s->at)) s->at++;
}

void skip_line(scanner *s)
{
    const char *newline = memchr(s->at, '\n', s->end - s->at);
    s->at = newline ? newline + 1 : s->end;
}

bool find_data_line(scanner *s)
{
    for (skip_space(s); s->at < s->end && *s->at == '%'; skip_space(s)) skip_line(s);
    return s->at < s->end;
}

word scan_word(scanner *s)
{
    const char *first = s->at;
    while (first < s->end && *first != '\n' && is_space(*first)) first++;
    const char *last = first;
    while (last < s->end && !is_space(*last)) last++;
    s->at = last;
    return (word){first, last - first};
}

static int complain_of_word(scanner *s, word w, const char *what, const char *problem)
{
    if (w.length == 0)
        complain(s, RITZ_BAD_FILE, "%s is missing", what);
    else
        complain(s, RITZ_BAD_FILE, "%s %s %s", what, quote_word(w).text, problem);
    return 0;
}

int64_t scan_whole_number(scanner *s, const char *what)
{
    const word w = scan_word(s);
    int64_t number = 0;
    size_t i = 0;
    for (; i < w.length && w.text[i] >= '0' && w.text[i] <= '9'; i++) {
        if (number >= INT64_C(100000000000000000)) return complain_of_word(s, w, what, "is too large");
        number = 10 * number + (w.text[i] - '0');
    }
    return i > 0 && i == w.length ? number : complain_of_word(s, w, what, "must be written in digits alone");
}

/* strtod, which needs a terminated copy, and is taught here that Fortran writes 1e3 as 1D3. */
static bool parse_real(word w, locale_t c_locale, double *number)
{
    char text[LONGEST_NUMBER + 1], *rest;
    if (w.length == 0 || w.length > LONGEST_NUMBER) return false;
    memcpy(text, w.text, w.length);
    text[w.length] = '\0';
    *number = strtod_l(text, &rest, c_locale);
    if (*rest == 'D' || *rest == 'd') {
        *rest = 'e';
        *number = strtod_l(text, &rest, c_locale);
    }
    return rest == text + w.length;
}

double scan_real_number(scanner *s, const char *what)
{
    const word w = scan_word(s);
    double number;
    errno = 0;
    if (!parse_real(w, s->c_locale, &number)) return complain_of_word(s, w, what, "is not a number");
    if (isfinite(number)) return number;
    const char *problem = errno == ERANGE ? "is too large for double precision" : "is not finite";
    complain(s, RITZ_NOT_FINITE, "%s %s %s", what, quote_word(w).text, problem);
    return 0;
}

void expect_line_end(scanner *s, const char *after)
{
    const word extra = scan_word(s);
    if (extra.length > 0) complain(s, RITZ_BAD_FILE, "unexpected %s after %s", quote_word(extra).text, after);
}

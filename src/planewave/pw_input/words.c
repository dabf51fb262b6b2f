/* Words, numbers and formulas, and how the reader refuses them. */
#include "planewave/pw_input/reader.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

bool refuse_at(reader *r, const char *place, const char *format, ...)
{
    if (failed(r->ctx)) return false;
    char cause[sizeof r->ctx->message], where[32] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (place && r->path) {
        int line = 1;
        for (const char *c = r->text; c < place; c++) line += *c == '\n';
        snprintf(where, sizeof where, "line %d: ", line);
    }
    fail(r->ctx, r->path ? RITZ_BAD_FILE : RITZ_INVALID_ARGUMENT, "%s%s", where, cause);
    return false;
}

/* strcasecmp would follow the locale, and in Turkish IBRAV is not ibrav. */
static char lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static bool matches(word w, const char *name, size_t length)
{
    for (size_t i = 0; i < length && i < w.length; i++)
        if (lower(w.text[i]) != lower(name[i])) return false;
    return length == w.length;
}

bool reads_as(word w, const char *name)
{
    return matches(w, name, strlen(name));
}

bool is_among(word w, const char *list)
{
    while (*list) {
        const size_t length = strcspn(list, " ");
        if (matches(w, list, length)) return true;
        list += length + (list[length] == ' ');
    }
    return false;
}

word whole_text(const char *text)
{
    return (word){text, strlen(text)};
}

word take_until(reader *r, const char *stops)
{
    const word w = {r->at, strcspn(r->at, stops)};
    r->at += w.length;
    return w;
}

void pass_over(reader *r, const char *characters)
{
    r->at += strspn(r->at, characters);
}

bool find_content(reader *r)
{
    for (pass_over(r, " \n"); *r->at == '!' || *r->at == '#'; pass_over(r, " \n")) take_until(r, "\n");
    return *r->at && !failed(r->ctx);
}

char *copy_of(reader *r, word w)
{
    char *copy = pool_take(r->ctx, HOST_MEMORY, w.length + 1, 1);
    if (!copy) return NULL;
    memcpy(copy, w.text, w.length);
    copy[w.length] = '\0';
    return copy;
}

void refuse_decimal_comma(reader *r, const char *place)
{
    const char *digits = place + (*place == '-' || *place == '+'), *comma = digits + strspn(digits, DIGITS);
    if (*comma != ',' || comma == digits || place[-1] == ',') return;
    const char *end = comma + 1 + strspn(comma + 1, DIGITS);
    if (end > comma + 1 && strchr(" \n", *end))
        refuse_at(r, place, "%s has a decimal comma; write a point, or a space between two numbers",
                  quote_word((word){place, end - place}).text);
}

/* A formula that is being read. A fault makes its value NaN. */
typedef struct formula {
    const char *at, *end;
    locale_t c_locale;
    int nesting;
} formula;

static bool accept(formula *f, const char *characters)
{
    const bool found = f->at < f->end && strchr(characters, *f->at);
    f->at += found;
    return found;
}

/* Fortran writes 1e3 also as 1d3. */
static double literal(formula *f)
{
    const char *start = f->at;
    char text[128], *rest;
    accept(f, "+-");
    while (accept(f, DIGITS ".")) continue;
    const size_t mantissa = f->at - start;
    if (accept(f, "eEdD")) {
        accept(f, "+-");
        while (accept(f, DIGITS)) continue;
    }
    const size_t length = f->at - start;
    if (length == 0 || length >= sizeof text) return NAN;
    memcpy(text, start, length);
    text[mantissa] = 'e';
    text[length] = '\0';
    const double value = strtod_l(text, &rest, f->c_locale);
    return *rest ? NAN : value;
}

static double sum(formula *f);

static double factor(formula *f)
{
    if (++f->nesting > MOST_NESTING) return NAN;
    double value;
    if (accept(f, "-")) {
        value = -factor(f);
    } else if (accept(f, "(")) {
        value = sum(f);
        if (!accept(f, ")")) value = NAN;
    } else {
        value = literal(f);
    }
    if (!isnan(value) && accept(f, "^")) {
        const double exponent = factor(f);
        value = isnan(exponent) ? NAN : pow(value, exponent);
    }
    f->nesting--;
    return value;
}

static double product(formula *f)
{
    double value = factor(f);
    while (accept(f, "*/")) value = f->at[-1] == '*' ? value * factor(f) : value / factor(f);
    return value;
}

static double sum(formula *f)
{
    double value = product(f);
    while (accept(f, "+-")) value = f->at[-1] == '+' ? value + product(f) : value - product(f);
    return value;
}

static double value_of(reader *r, word w, const char *what, double (*read)(formula *))
{
    if (!INSIST_AT(r, w.text, w.length > 0, "%s is missing", what)) return 0;
    formula f = {w.text, w.text + w.length, r->c_locale, 0};
    const double value = read(&f);
    if (f.at == f.end && isfinite(value)) return value;
    return refuse_at(r, w.text, "%s must be a number, not %s", what, quote_word(w).text);
}

double real_of(reader *r, word w, const char *what)
{
    return value_of(r, w, what, literal);
}

double formula_of(reader *r, word w, const char *what)
{
    return value_of(r, w, what, sum);
}

int integer_of(reader *r, word w, const char *what, int least, int most)
{
    const double value = real_of(r, w, what);
    if (value == floor(value) && value >= least && value <= most) return (int)value;
    return refuse_at(r, w.text, "%s must be a whole number from %d to %d, not %s", what, least, most,
                     quote_word(w).text);
}

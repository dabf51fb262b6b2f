/* Fortran's namelists: &name, then keyword = values, and a closing slash. */
#include "planewave/pw_input/reader.h"

#include <limits.h>
#include <string.h>

#define VALUE_ENDS " \n,/!#&$"
#define NAME_ENDS VALUE_ENDS "=('\""

enum { MOST_NAMELISTS = 7 };

typedef struct assignment {
    word name;
    keyword key;
    int next, end; /* the elements that values may still go to */
} assignment;

/* A quote that is doubled stands for itself. */
static word take_string(reader *r)
{
    const char *start = r->at, stops[] = {*start, '\n', '\0'};
    do {
        r->at++;
        take_until(r, stops);
        if (!INSIST_AT(r, start, *r->at == *start, "this string has no closing quote")) break;
    } while (*++r->at == *start);
    return (word){start, r->at - start};
}

static bool is_quote(char c)
{
    return c == '\'' || c == '"';
}

static const char *string_of(reader *r, word w, const char *what)
{
    if (!INSIST_AT(r, w.text, is_quote(*w.text), "%s must be a string in quotes, not %s", what, quote_word(w).text))
        return NULL;
    char *text = copy_of(r, w), *end = text;
    if (!text) return NULL;
    for (size_t i = 1; i + 1 < w.length; i += 1 + (w.text[i] == *w.text)) *end++ = w.text[i];
    while (end > text && end[-1] == ' ') end--;
    *end = '\0';
    return text + strspn(text, " ");
}

static bool logical_of(reader *r, word w, const char *what)
{
    if (is_among(w, ".true. .true .t. .t true t")) return true;
    if (is_among(w, ".false. .false .f. .f false f")) return false;
    return refuse_at(r, w.text, "%s must be .true. or .false., not %s", what, quote_word(w).text);
}

static setting setting_of(reader *r, const assignment *a, word w)
{
    const quotation name = quote_word(a->name);
    setting s = {.at = w.text};
    switch (a->key.type) {
    case INTEGER: s.number = integer_of(r, w, name.text, -INT_MAX, INT_MAX); break;
    case REAL: s.number = real_of(r, w, name.text); break;
    case LOGICAL: s.number = logical_of(r, w, name.text); break;
    case STRING: s.text = string_of(r, w, name.text); break;
    case IGNORED: break;
    }
    return s;
}

/* An empty value leaves its elements as they are. */
static void assign(reader *r, assignment *a, word value, int copies)
{
    const setting s = value.length ? setting_of(r, a, value) : (setting){0};
    if (!a->key.settings) {
        if (s.number != 0 || (s.text && !reads_as(whole_text(s.text), "none")))
            refuse_at(r, value.text, "%.*s = %.*s is not supported", (int)a->name.length, a->name.text,
                      (int)min64(value.length, 64), value.text);
        return;
    }
    if (!INSIST_AT(r, value.text, !s.at || copies <= a->end - a->next, "%s has one value too many, %s",
                   quote_word(a->name).text, quote_word(value).text))
        return;
    for (; copies > 0 && a->next < a->end; copies--, a->next++)
        if (s.at) a->key.settings[a->next] = s;
}

/* 3*0.5 is three values. */
static void read_value(reader *r, assignment *a)
{
    int copies = 1;
    if (r->at[strspn(r->at, "0123456789")] == '*') {
        copies = integer_of(r, take_until(r, "*"), "the count before '*'", 1, INT_MAX);
        r->at++;
    }
    refuse_decimal_comma(r, r->at);
    assign(r, a, is_quote(*r->at) ? take_string(r) : take_until(r, VALUE_ENDS), copies);
}

static bool at_keyword(const reader *r)
{
    const char *c = r->at + strcspn(r->at, NAME_ENDS);
    c += strspn(c, " ");
    return *c == '=' || *c == '(';
}

static bool at_end_of_values(reader *r)
{
    return !find_content(r) || strchr("/&$", *r->at) || at_keyword(r);
}

static int read_index(reader *r, const assignment *a, int omitted)
{
    pass_over(r, " ");
    const word index = take_until(r, " :,)\n");
    pass_over(r, " ");
    return index.length ? integer_of(r, index, "the index", 1, a->key.length) : omitted;
}

/* (i) or (i:j). As in gfortran, further values after an element go to the elements that follow it. */
static void read_subscript(reader *r, assignment *a)
{
    r->at++;
    if (!a->key.settings) {
        take_until(r, ")\n");
    } else if (INSIST_AT(r, r->at, a->key.length > 1, "%s takes no index", quote_word(a->name).text)) {
        a->next = read_index(r, a, 1) - 1;
        if (*r->at == ':') {
            r->at++;
            a->end = read_index(r, a, a->end);
        }
    }
    if (INSIST_AT(r, r->at, *r->at == ')', "expected ')' after the index of %s", quote_word(a->name).text)) r->at++;
    pass_over(r, " ");
}

static void read_assignment(reader *r, word namelist)
{
    if (!at_keyword(r)) {
        const word found = take_until(r, " \n");
        refuse_at(r, found.text, "expected a keyword with '=', or the '/' that ends &%.*s, but found %s",
                  (int)namelist.length, namelist.text, quote_word(found).text);
        return;
    }
    assignment a = {.name = take_until(r, NAME_ENDS)};
    a.key = find_keyword(r, namelist, a.name);
    a.end = a.key.length;
    pass_over(r, " ");
    if (*r->at == '(') read_subscript(r, &a);
    if (!INSIST_AT(r, r->at, *r->at == '=', "expected '=' after %s", quote_word(a.name).text)) return;
    r->at++;
    for (bool first = true; !at_end_of_values(r); first = false) {
        /* Only a logical starts with a letter, so a later word is a keyword that lacks its '=', or a card. */
        if (!first && !strchr("0123456789+-.,'\"", *r->at) && !strchr(VALUE_ENDS, r->at[1])) return;
        read_value(r, &a);
        if (find_content(r) && *r->at == ',') r->at++;
    }
}

static void read_body(reader *r, word namelist)
{
    pass_over(r, " ,");
    while (find_content(r) && !strchr("/&$", *r->at)) read_assignment(r, namelist);
    if (*r->at == '/') {
        take_until(r, "\n");
        return;
    }
    if (!is_among(take_until(r, " \n!"), "&end $end $"))
        refuse_at(r, namelist.text, "&%.*s has no closing '/'", (int)namelist.length, namelist.text);
}

static bool at_namelist(reader *r)
{
    return find_content(r) && (*r->at == '&' || *r->at == '$');
}

void read_namelists(reader *r)
{
    const char *seen[MOST_NAMELISTS];
    int count = 0;
    while (find_content(r) && !at_namelist(r)) take_until(r, "\n"); /* pw.x passes over a title too */
    while (at_namelist(r)) {
        r->at++;
        const word name = take_until(r, VALUE_ENDS);
        check_namelist(r, name);
        for (int i = 0; i < count; i++)
            if (reads_as(name, seen[i])) refuse_at(r, name.text, "&%s appears twice", seen[i]);
        if (failed(r->ctx)) return;
        seen[count++] = copy_of(r, name);
        read_body(r, name);
    }
    if (count == 0) refuse_at(r, NULL, "this is no input of pw.x, for it has no namelist such as &system");
}

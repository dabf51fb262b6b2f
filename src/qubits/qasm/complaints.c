/* How the reader refuses a text: for a fault, or for passing a limit. */
#include "qubits/qasm/reader.h"

#include <stdarg.h>
#include <stdio.h>

bool refuse(reader *r, const char *format, ...)
{
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    fail(r->ctx, RITZ_BAD_FILE, "line %d: %s", r->at.line, cause);
    r->at.next.kind = END_OF_TEXT;
    return false;
}

const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

/* A name is good UTF-8, and is cut between its letters. */
quotation quoted(const reader *r, int n)
{
    quotation q;
    const word w = r->names.at[n].text;
    size_t length = min64(w.length, sizeof q.text - sizeof "'...'");
    while (length < w.length && (w.text[length] & 0xc0) == 0x80) length--;
    snprintf(q.text, sizeof q.text, "'%.*s%s'", (int)length, w.text, length < w.length ? "..." : "");
    return q;
}

/* What is missing at the end of a line, such as a semicolon, is that line's fault. */
bool refuse_token(reader *r, const char *wanted)
{
    const token t = r->at.next;
    if (t.kind == END_OF_TEXT) return refuse(r, "expected %s, but the text ends", wanted);
    if (t.kind == STRAY || !strstr(wanted, "';'")) r->at.line = t.line;
    if (spells(t.text, "/*")) return refuse(r, "this comment has no end");
    return refuse(r, "expected %s, but found %s", wanted,
                  (t.kind == NAME ? quoted(r, t.name) : quote_word(t.text)).text);
}

bool refuse_name(reader *r, int n, const char *wanted)
{
    static const char *const kinds[] = {[UNDECLARED] = "not declared",
                                        [QUBITS] = "quantum",
                                        [BITS] = "made of classical bits",
                                        [VALUE] = "a number",
                                        [VARIABLE] = "a classical variable",
                                        [GATE_PARAMETER] = "a parameter",
                                        [GATE_QUBIT] = "a qubit"};
    return refuse(r, "expected %s, but %s is %s", wanted, quoted(r, n).text, kinds[r->names.at[n].means.kind]);
}

bool descend(reader *r)
{
    if (!INSIST(r, r->nesting < MOST_NESTING, "brackets, blocks or gates nest more than %d deep", MOST_NESTING))
        return false;
    r->nesting++;
    return true;
}

void ascend(reader *r)
{
    r->nesting--;
}

bool can_afford(reader *r, double work, int n)
{
    return INSIST(r, work <= (double)r->work_left, "%s%s expands past the limit of %d steps", n < 0 ? "" : "gate ",
                  n < 0 ? "the program" : quoted(r, n).text, MOST_EXPANSION);
}

bool spend(reader *r, int64_t work)
{
    r->work_left -= work;
    return can_afford(r, 0, -1);
}

/* Pauli strings and sums from text: OpenFermion's "0.5 [X0 Z2] +", and QuEST's "0.5 ZIX". */
#include "matrix/files/formats.h"
#include "matrix/files/scanner.h"
#include "qubits/pauli_sum.h"

#include <math.h>
#include <string.h>

/* Transformations of fermions leave imaginary parts of about epsilon times the largest coefficient. */
static const double NEGLIGIBLE_IMAGINARY = 1e-12;

typedef struct sum_text {
    scanner s;
    int qubits; /* in each of QuEST's lines */
    ritz_pauli_term *terms;
    int64_t count;
    double largest_real, largest_imaginary;
    const char *imaginary_at;
} sum_text;

static bool is_among(char c, const char *set)
{
    return c && strchr(set, c);
}

/* Moves along the line to its next character. A newline stands for any end of a line, and for that of the text. */
static char peek(scanner *s)
{
    for (; s->at < s->end && !is_among(*s->at, "\r\n"); s->at++)
        if (!is_space(*s->at)) return *s->at;
    return '\n';
}

static bool accept(scanner *s, const char *set)
{
    const bool found = is_among(peek(s), set);
    s->at += found;
    return found;
}

static void complain_of_next(scanner *s, const char *expected)
{
    scanner ahead = *s;
    const word w = scan_word(&ahead);
    complain(s, RITZ_BAD_FILE, "expected %s, but found %s", expected,
             w.length ? quote_word(w).text : "the end of the line");
}

static void put_letter(ritz_pauli *string, int qubit, char letter)
{
    if (is_among(letter, "XxYy12")) string->x |= bit(qubit);
    if (is_among(letter, "YyZz23")) string->z |= bit(qubit);
}

static int scan_qubit(scanner *s)
{
    const char *first = s->at;
    int64_t qubit = 0;
    for (; s->at < s->end && is_among(*s->at, "0123456789"); s->at++)
        qubit = min64(10 * qubit + (*s->at - '0'), MOST_PAULI_QUBITS);
    if (s->at == first)
        complain(s, RITZ_BAD_FILE, "the letter %c must be followed by the number of its qubit", first[-1]);
    if (qubit < MOST_PAULI_QUBITS) return (int)qubit;
    complain(s, RITZ_BAD_FILE, "qubit %s is past the last, %d", quote_word((word){first, s->at - first}).text,
             MOST_PAULI_QUBITS - 1);
    return 0;
}

/* X0 Z1 Y3 */
static ritz_pauli scan_factors(scanner *s)
{
    ritz_pauli string = {0};
    for (uint64_t seen = 0; s->status == RITZ_OK && accept(s, "IXYZixyz");) {
        const char letter = s->at[-1];
        const int qubit = scan_qubit(s);
        if (seen & bit(qubit)) complain(s, RITZ_BAD_FILE, "qubit %d is repeated", qubit);
        seen |= bit(qubit);
        put_letter(&string, qubit, letter);
    }
    return string;
}

static double scan_sign(scanner *s)
{
    return accept(s, "+-") && s->at[-1] == '-' ? -1 : 1;
}

/* The real or the imaginary part of a coefficient, such as 1e-3j. True if it is the imaginary one. */
static bool scan_part(scanner *s, double sign, ritz_complex *z)
{
    peek(s);
    scanner number = *s;
    while (s->at < s->end && !is_space(*s->at) && !is_among(*s->at, "()[]") &&
           (!is_among(*s->at, "+-") || (s->at > number.at && is_among(s->at[-1], "eE"))))
        s->at++;
    const bool imaginary = s->at > number.at + 1 && is_among(s->at[-1], "ijIJ");
    number.end = s->at - imaginary;
    *(imaginary ? &z->im : &z->re) = sign * scan_real_number(&number, "the coefficient");
    if (number.status != RITZ_OK) complain(s, number.status, "%s", number.complaint);
    return imaginary;
}

/* a, bj or a + bj, in parentheses or not. Only a sign may stand before OpenFermion's bracket. */
static ritz_complex scan_complex(scanner *s)
{
    const double sign = scan_sign(s);
    if (peek(s) == '[') return (ritz_complex){sign, 0};
    const bool enclosed = accept(s, "(");
    ritz_complex z = {0};
    if (!scan_part(s, enclosed ? sign * scan_sign(s) : sign, &z) && is_among(peek(s), "+-") &&
        !scan_part(s, enclosed ? sign * scan_sign(s) : scan_sign(s), &z))
        complain(s, RITZ_BAD_FILE, "the second part of the coefficient must end in j or i");
    if (enclosed && !accept(s, ")")) complain_of_next(s, "')'");
    return z;
}

static double scan_coefficient(sum_text *t)
{
    const ritz_complex z = scan_complex(&t->s);
    t->largest_real = fmax(t->largest_real, fabs(z.re));
    if (fabs(z.im) > t->largest_imaginary) {
        t->largest_imaginary = fabs(z.im);
        t->imaginary_at = t->s.at;
    }
    return z.re;
}

static void scan_openfermion_term(sum_text *t)
{
    scanner *s = &t->s;
    const double coefficient = scan_coefficient(t);
    if (!accept(s, "[")) {
        complain_of_next(s, "a string in brackets");
        return;
    }
    t->terms[t->count++] = (ritz_pauli_term){coefficient, scan_factors(s)};
    if (!accept(s, "]")) complain_of_next(s, "a factor such as X0, or ']'");
    if (!is_among(peek(s), "+-\n")) complain_of_next(s, "'+'");
    if (!accept(s, "+")) return;
    scanner ahead = *s;
    skip_space(&ahead);
    if (ahead.at == ahead.end) complain(s, RITZ_BAD_FILE, "no term follows the '+', so the text is cut short");
}

/* The rightmost letter is qubit 0. QuEST 3 wrote digits apart and counted from the left, so those are ambiguous. */
static void scan_quest_term(sum_text *t)
{
    scanner *s = &t->s;
    ritz_pauli_term term = {.coefficient = scan_coefficient(t)};
    int letters = 0;
    for (const char *last = NULL; letters <= MOST_PAULI_QUBITS && accept(s, "IXYZixyz0123"); letters++, last = s->at) {
        if (last && s->at > last + 1 && is_among(s->at[-1], "0123"))
            complain(s, RITZ_BAD_FILE,
                     "digits that stand apart put qubit 0 first in QuEST 3 and last in QuEST 4; "
                     "write the letters IXYZ, with qubit 0 last");
        term.string = (ritz_pauli){term.string.x << 1, term.string.z << 1};
        put_letter(&term.string, 0, s->at[-1]);
    }
    if (letters > MOST_PAULI_QUBITS)
        complain(s, RITZ_BAD_FILE, "the string has more than %d letters", MOST_PAULI_QUBITS);
    if (!letters || peek(s) != '\n') complain_of_next(s, "a letter of IXYZ");
    if (t->count && letters != t->qubits)
        complain(s, RITZ_BAD_FILE, "the string has %d letters, but those before it have %d", letters, t->qubits);
    t->qubits = letters;
    t->terms[t->count++] = term;
}

static void skip_prefix(scanner *s, const char *prefix)
{
    if ((size_t)(s->end - s->at) >= strlen(prefix) && memcmp(s->at, prefix, strlen(prefix)) == 0)
        s->at += strlen(prefix);
    skip_space(s);
}

static void scan_terms(sum_text *t, bool has_brackets)
{
    scanner *s = &t->s;
    skip_prefix(s, BYTE_ORDER_MARK);
    skip_prefix(s, "QubitOperator:");
    if (s->at == s->end) complain(s, RITZ_BAD_FILE, "there is no term");
    for (; s->status == RITZ_OK && s->at < s->end; skip_space(s))
        has_brackets ? scan_openfermion_term(t) : scan_quest_term(t);
    if (t->largest_imaginary <= NEGLIGIBLE_IMAGINARY * t->largest_real) return;
    s->at = t->imaginary_at;
    complain(s, RITZ_BAD_FILE, "the coefficient has an imaginary part of size %.3g, so the sum is not Hermitian",
             t->largest_imaginary);
}

static int64_t occurrences(char c, const char *from, const char *to)
{
    int64_t count = 0;
    for (; from < to; from++) count += *from == c;
    return count;
}

/* Lines end in LF, CRLF or CR. */
static int64_t line_at(const char *text, const char *at)
{
    int64_t line = 1;
    for (const char *c = text; c < at; c++) line += *c == '\r' || (*c == '\n' && (c == text || c[-1] != '\r'));
    return line;
}

static ritz_pauli_sum *scan_sum(ritz_context *ctx, const char *text, size_t size)
{
    if (failed(ctx)) return NULL;
    const int64_t brackets = occurrences('[', text, text + size);
    const int64_t most_terms = brackets ? brackets : line_at(text, text + size);
    sum_text t = {{.at = text, .end = text + size}, .terms = pool_take(ctx, HOST_MEMORY, most_terms, sizeof *t.terms)};
    if (!t.terms) return NULL;
    t.s.c_locale = newlocale(LC_ALL_MASK, "C", NULL);
    scan_terms(&t, brackets > 0);
    freelocale(t.s.c_locale);
    if (t.s.status != RITZ_OK)
        fail(ctx, t.s.status, "line %" PRId64 ": %s", line_at(text, t.s.complained_at), t.s.complaint);
    return new_pauli_sum(ctx, t.qubits, t.terms, t.count);
}

static ritz_pauli_sum *read_file(ritz_context *ctx, const char *path)
{
    const input_file in = open_input(ctx, path);
    if (!failed(ctx)) refuse_compressed(ctx, &in);
    ritz_pauli_sum *sum = scan_sum(ctx, in.bytes, in.size);
    close_input(&in);
    name_file_in_message(ctx, path);
    return sum;
}

ritz_status ritz_pauli_sum_read(ritz_context *ctx, const char *path, ritz_pauli_sum **sum)
{
    if (sum) *sum = NULL;
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    begin_call(ctx, NULL);
    const bool fit = REQUIRE(ctx, path && sum, "pauli_sum_read: the path or the result is NULL");
    return end_pauli_sum(ctx, fit ? read_file(ctx, path) : NULL, sum);
}

ritz_status ritz_pauli_sum_parse(ritz_context *ctx, const char *text, ritz_pauli_sum **sum)
{
    if (sum) *sum = NULL;
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    begin_call(ctx, "pauli_sum_parse");
    const bool fit = REQUIRE(ctx, text && sum, "the text or the result is NULL");
    return end_pauli_sum(ctx, fit ? scan_sum(ctx, text, strlen(text)) : NULL, sum);
}

ritz_status ritz_pauli_parse(ritz_context *ctx, const char *text, ritz_pauli *string)
{
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    begin_call(ctx, "pauli_parse");
    if (!REQUIRE(ctx, text && string, "the text or the result is NULL")) return end_call(ctx);
    scanner s = {.at = text, .end = text + strlen(text)};
    skip_space(&s);
    const ritz_pauli found = scan_factors(&s);
    skip_space(&s);
    if (s.at < s.end) complain_of_next(&s, "a factor such as X0");
    if (REQUIRE(ctx, s.status == RITZ_OK, "%s", s.complaint)) *string = found;
    return end_call(ctx);
}

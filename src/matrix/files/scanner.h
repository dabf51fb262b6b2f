/* Words and numbers from lines of text. A scanner keeps its own first complaint, so that several can run at once. */
#ifndef MATRIX_FILES_SCANNER_H
#define MATRIX_FILES_SCANNER_H

#include <ritz/status.h>

#include <locale.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct scanner {
    const char *at, *end;
    locale_t c_locale;
    ritz_status status;
    const char *complained_at;
    char complaint[256];
} scanner;

typedef struct word {
    const char *text;
    size_t length;
} word;

/* The start of a word in quotes, with unprintable bytes spelled out. */
typedef struct quotation {
    char text[64];
} quotation;

quotation quote_word(word w);

__attribute__((format(printf, 3, 4))) void complain(scanner *s, ritz_status status, const char *format, ...);

static inline bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

void skip_space(scanner *s);
void skip_line(scanner *s);

/* Moves past blank lines and % comments. False at the end of the text. */
bool find_data_line(scanner *s);

/* The next word of this line; empty at its end. */
word scan_word(scanner *s);

/* These complain, naming what was expected, and return zero if the next word is something else. A whole number is
 * under 10^18, so that sums of a few do not overflow; a real one is finite. */
int64_t scan_whole_number(scanner *s, const char *what);
double scan_real_number(scanner *s, const char *what);

/* Complains if another word follows on this line. */
void expect_line_end(scanner *s, const char *after);

#endif

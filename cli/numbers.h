/* Complex numbers as people type them. */
#ifndef CLI_NUMBERS_H
#define CLI_NUMBERS_H

#include <ritz/ritz.h>

/* Reads a finite number such as 2, -0.5, -i, 1j or 0.1-2i from the start of text. Returns what follows it, or NULL. */
const char *read_complex(const char *text, ritz_complex *z);

#endif

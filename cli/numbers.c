#include "numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One signed term, which goes to the real or the imaginary part. A bare i has the coefficient 1. */
static const char *read_term(const char *text, double *value, bool *imaginary)
{
    char *end;
    *value = strtod(text, &end);
    const bool bare = end == text;
    const char *rest = bare ? text + (*text == '+' || *text == '-') : end;
    if (bare) *value = *text == '-' ? -1 : 1;
    *imaginary = *rest && strchr("iIjJ", *rest);
    return isfinite(*value) && (*imaginary || !bare) ? rest + *imaginary : NULL;
}

const char *read_complex(const char *text, ritz_complex *z)
{
    double value;
    bool imaginary;
    const char *rest = read_term(text + strspn(text, " "), &value, &imaginary);
    *z = imaginary ? (ritz_complex){0, value} : (ritz_complex){value, 0};
    if (!rest || imaginary || (*rest != '+' && *rest != '-')) return rest;
    rest = read_term(rest, &z->im, &imaginary);
    return imaginary ? rest : NULL;
}

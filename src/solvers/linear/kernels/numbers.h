/* Complex arithmetic in double precision, for the scalar steps of kernels. */
#ifndef SOLVERS_LINEAR_KERNELS_NUMBERS_H
#define SOLVERS_LINEAR_KERNELS_NUMBERS_H

#include "runtime/element.h"

/* For a real type it drops the imaginary part, and with it the arithmetic on that. */
RITZ_INLINE ritz_complex number(double re, double im)
{
    const ritz_complex z = {re, PARTS == 2 ? im : 0};
    return z;
}

RITZ_INLINE ritz_complex conjugated(ritz_complex z)
{
    return number(z.re, -z.im);
}

RITZ_INLINE ritz_complex plus(ritz_complex a, ritz_complex b)
{
    return number(a.re + b.re, a.im + b.im);
}

RITZ_INLINE ritz_complex minus(ritz_complex a, ritz_complex b)
{
    return number(a.re - b.re, a.im - b.im);
}

RITZ_INLINE ritz_complex scaled(double a, ritz_complex z)
{
    return number(a * z.re, a * z.im);
}

RITZ_INLINE ritz_complex times(ritz_complex a, ritz_complex b)
{
    return PARTS == 2 ? number(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re) : number(a.re * b.re, 0);
}

RITZ_INLINE double squared(ritz_complex z)
{
    return PARTS == 2 ? z.re * z.re + z.im * z.im : z.re * z.re;
}

RITZ_INLINE double magnitude(ritz_complex z)
{
    return PARTS == 2 ? sqrt(squared(z)) : fabs(z.re);
}

RITZ_INLINE ritz_complex quotient(ritz_complex a, ritz_complex b)
{
    return PARTS == 2 ? times(a, scaled(1 / squared(b), conjugated(b))) : number(a.re / b.re, 0);
}

RITZ_INLINE scalar as_scalar(ritz_complex z)
{
    return to_scalar(z.re, z.im);
}

RITZ_INLINE double hypotenuse(double a, double b)
{
    return sqrt(a * a + b * b);
}

#endif

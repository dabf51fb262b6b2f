/* A caller's complex numbers, in either precision and aligned only for their parts, one at a time. */
#ifndef LATTICE_KERNELS_THEIRS_H
#define LATTICE_KERNELS_THEIRS_H

#ifdef RITZ_BUILD
#include "runtime/element.h"

RITZ_INLINE pack load_theirs(const void *array, bool is_single, int64_t i)
{
    const float *floats = (const float *)array;
    const double *doubles = (const double *)array;
    return spread(is_single ? to_scalar(floats[2 * i], floats[2 * i + 1])
                            : to_scalar(doubles[2 * i], doubles[2 * i + 1]));
}

RITZ_INLINE void store_theirs(void *array, bool is_single, int64_t i, pack z)
{
    if (is_single) {
        ((float *)array)[2 * i] = (float)z.re;
        ((float *)array)[2 * i + 1] = (float)z.im;
    } else {
        ((double *)array)[2 * i] = z.re;
        ((double *)array)[2 * i + 1] = z.im;
    }
}

#endif
#endif

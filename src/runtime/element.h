/* Element mathematics, written once for every scalar type and every target.
 *
 * A scalar is one number in memory. A pack is LANES numbers in registers: vector lanes on the CPU, one number on the
 * GPU, and {re, im} of those when complex. A kernel is a function
 *
 *     RITZ_INLINE bool name(const name_args *a, int64_t group, span rows, tally *sums)
 *
 * that visits its share of the rows with FOR_EACH, for one group of columns, and adds to its sums. It returns false,
 * in every share alike, if the group sits this launch out. The back end cuts the rows, adds the shares' sums in a fixed
 * order, and calls name_finish(a, group, totals) once. Until then a kernel must not change what its other shares read.
 */
#ifndef RUNTIME_ELEMENT_H
#define RUNTIME_ELEMENT_H

#include "runtime/kernel.h"

#include <ritz/block.h>

#include <float.h>
#include <math.h>
#include <string.h>

#if defined(RITZ_FORMAT_F32) || defined(RITZ_FORMAT_C64)
typedef float real;
#define REAL_BYTES 4
#define EPSILON ((double)FLT_EPSILON)
#else
typedef double real;
#define REAL_BYTES 8
#define EPSILON DBL_EPSILON
#endif

#if defined(RITZ_FORMAT_C64) || defined(RITZ_FORMAT_C128)
#define PARTS 2 /* reals in a scalar, and sums in an inner product */
#else
#define PARTS 1
#endif

#ifdef __CUDACC__
#define RITZ_INLINE static __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define UNROLL_NONE _Pragma("unroll 1")
#define ON_GPU 1
#else
#define RITZ_INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 32")
#define UNROLL_NONE _Pragma("GCC unroll 1")
#define ON_GPU 0
#endif

typedef struct span {
    int64_t first, end, step;
} span;

#define FOR_EACH(i, rows) for (int64_t i = (rows).first; i < (rows).end; i += (rows).step) /* NOLINT: i is a name */

/* True in the share that holds row 0, which may write what no share reads. */
RITZ_INLINE bool leads(span rows)
{
    return rows.first == 0;
}

#define KERNEL_SYMBOL(name) KERNEL_SYMBOL_FOR(name, RITZ_BUILD, RITZ_FORMAT)
#define KERNEL_SYMBOL_FOR(name, build, format) KERNEL_SYMBOL_PASTED(name, build, format)
#define KERNEL_SYMBOL_PASTED(name, build, format) ritz_kernel_##name##_##build##_##format

RITZ_INLINE void no_finish(const void *args, int64_t group, const double *sums)
{
    (void)args, (void)group, (void)sums;
}

/* Export a kernel whose groups are width columns wide: one without sums; one whose finish step runs on one thread; and
 * one whose finish step runs on a TEAM of threads, for scalar work that is too long for one. */
#define KERNEL(name, args_type, width) DEFINE_KERNEL(name, args_type, 0, width, no_finish, false)
#define SUMMING_KERNEL(name, args_type, width, sums) DEFINE_KERNEL(name, args_type, sums, width, name##_finish, false)
#define TEAM_KERNEL(name, args_type, width, sums) DEFINE_KERNEL(name, args_type, sums, width, name##_finish, true)

#ifdef __CUDACC__
#include "runtime/cuda/lanes.cuh"
#else
#include "runtime/cpu/lanes.h"
#endif

#if PARTS == 1
#include "runtime/real_pack.h"
#else
#include "runtime/complex_pack.h"
#endif

/* Kernels reach a vector only through column, load and store, so another storage format needs only those three. */
RITZ_INLINE scalar *column(view block, int64_t j)
{
    return (scalar *)block.data + j * block.stride;
}

RITZ_INLINE real *real_column(view block, int64_t j)
{
    return (real *)block.data + j * block.stride;
}

RITZ_INLINE pack zero(void)
{
    return from_lanes(spread_lanes(0));
}

RITZ_INLINE pack spread_number(ritz_complex z)
{
    return spread(to_scalar(z.re, z.im));
}

/* c + a x */
RITZ_INLINE pack mad_real(real a, pack x, pack c)
{
    return mad_lanes(spread_lanes(a), x, c);
}

RITZ_INLINE bool is_finite(double x)
{
    return fabs(x) <= DBL_MAX;
}

/* The PARTS sums of add_dot, as a number. */
RITZ_INLINE ritz_complex dot_from(const double *sums)
{
    const ritz_complex z = {sums[0], PARTS == 2 ? sums[PARTS - 1] : 0};
    return z;
}

RITZ_INLINE void add_square(tally *sum, pack x)
{
    add_scaled_square(sum, x, 1);
}

/* A norm safe from overflow and underflow takes three sums, of which one is always in range: Blue (1978). The squares
 * of floats fit a double as they are. */
enum { NORM_SUMS = REAL_BYTES == 8 ? 3 : 1 };

RITZ_INLINE void add_norm(tally *sums, pack x)
{
    add_square(sums, x);
#if REAL_BYTES == 8
    add_scaled_square(sums + 1, x, 0x1p600);
    add_scaled_square(sums + 2, x, 0x1p-600);
#endif
}

RITZ_INLINE double norm_from(const double *sums)
{
#if REAL_BYTES == 8
    if (sums[0] < 0x1p-800) return sqrt(sums[1]) * 0x1p-600;
    if (sums[0] > DBL_MAX) return sqrt(sums[2]) * 0x1p600;
#endif
    return sqrt(sums[0]);
}

/* Division by a positive number takes two factors, because its inverse can overflow. */
typedef struct KERNEL_SYMBOL(divisor) {
    real power_of_two, rest;
} divisor;

RITZ_INLINE divisor divisor_of(double norm)
{
    const double power_of_two = norm < 0x1p-60 ? 0x1p60 : norm > 0x1p60 ? 0x1p-60 : 1;
    const divisor d = {(real)power_of_two, (real)(1 / (power_of_two * norm))};
    return d;
}

RITZ_INLINE pack divide(pack x, divisor d)
{
    return scale(d.rest, scale(d.power_of_two, x));
}

#endif

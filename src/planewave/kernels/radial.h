/* A smooth function of q >= 0, from a table. For the host and for kernels. */
#ifndef PLANEWAVE_KERNELS_RADIAL_H
#define PLANEWAVE_KERNELS_RADIAL_H

#include <stdint.h>

#ifdef __CUDACC__
#define RADIAL_INLINE static __device__ __forceinline__
#else
#define RADIAL_INLINE static inline
#endif

enum { RADIAL_POINTS = 6, RADIAL_MARGIN = 2 };

/* Entry i is the value at (i - RADIAL_MARGIN) step. */
typedef struct radial_table {
    const double *values;
    int64_t count;
    double step;
} radial_table;

/* Lagrange's polynomial through the six nearest points. */
RADIAL_INLINE double radial_at(radial_table table, double q)
{
    const double place = q / table.step;
    const int64_t first = (int64_t)place;
    const double x = place - (double)first, *y = table.values + first;
    const double outer = (x + 2) * (x - 3), middle = (x + 1) * (x - 2), inner = x * (x - 1);
    return middle * inner * ((x + 2) * y[5] - (x - 3) * y[0]) / 120 +
           outer * inner * ((x - 2) * y[1] - (x + 1) * y[4]) / 24 + outer * middle * (x * y[3] - (x - 1) * y[2]) / 12;
}

#endif

/* Small dense matrices: blocks on the host, real or complex as the solve is, but always in double precision. */
#ifndef LINALG_SMALL_H
#define LINALG_SMALL_H

#include "linalg/block.h"
#include "runtime/cpu/cpu.h"

#include <complex.h>

/* Zeros, in the current scope, of the double-precision type that goes with type; and what they count against the cap.
 */
ritz_block take_small(ritz_context *ctx, ritz_type type, int64_t rows, int64_t cols);
size_t small_memory(const ritz_context *ctx, ritz_type type, int64_t rows, int64_t cols);

/* Uninitialised room on the device for a small matrix of this very type. */
ritz_block take_small_on_device(ritz_context *ctx, ritz_type type, int64_t rows, int64_t cols);

static inline ritz_block corner(ritz_block m, int64_t first, int64_t rows, int64_t cols)
{
    return ritz_rows(ritz_columns(m, first, cols), first, rows);
}

/* These two work on host blocks of every type. A real block drops the imaginary part. */
static inline double complex entry(ritz_block m, int64_t i, int64_t j)
{
    const int64_t at = i + j * m.stride;
    switch (m.type) {
    case RITZ_F64: return ((const double *)m.data)[at];
    case RITZ_C128: return ((const double complex *)m.data)[at];
    case RITZ_F32: return ((const float *)m.data)[at];
    default: return ((const float complex *)m.data)[at];
    }
}

static inline void set_entry(ritz_block m, int64_t i, int64_t j, double complex z)
{
    const int64_t at = i + j * m.stride;
    switch (m.type) {
    case RITZ_F64: ((double *)m.data)[at] = creal(z); break;
    case RITZ_C128: ((double complex *)m.data)[at] = z; break;
    case RITZ_F32: ((float *)m.data)[at] = (float)creal(z); break;
    default: ((float complex *)m.data)[at] = (float complex)z;
    }
}

/* y = x, between host blocks of any types. */
void small_copy(ritz_block x, ritz_block y);
void small_clear(ritz_block m);
bool small_is_finite(ritz_block m);

/* A copy in the current scope, on the device with the given type, or on the host. */
ritz_block small_to_device(ritz_context *ctx, ritz_block m, ritz_type type);
ritz_block small_from_device(ritz_context *ctx, ritz_block m);

/* a b, in the current scope. */
ritz_block small_product(ritz_context *ctx, ritz_block a, ritz_block b);

/* LAPACK is given lower triangles, because OpenBLAS 0.3.21 reads past the end of a complex upper one. */
void mirror_upper_triangle(ritz_block m);

/* Eigenvalues, ascending, of a Hermitian matrix, given by its upper triangle, which its eigenvectors replace. */
void hermitian_eigenpairs(ritz_context *ctx, ritz_block m, double *values);

/* The eigenpairs from first on, in ascending order, of a real symmetric tridiagonal matrix: as many as vectors has
 * columns. values needs room for all. Destroys diagonal and beside. */
void tridiagonal_eigenpairs(ritz_context *ctx, double *diagonal, double *beside, int64_t first, double *values,
                            ritz_block vectors);

/* Replaces a real symmetric m, given by its upper triangle, with an orthogonal q for which q' m q is tridiagonal. The
 * last basis vector stays as it is. */
void tridiagonalize(ritz_context *ctx, ritz_block m, double *diagonal, double *beside);

/* Around calls to LAPACK on a matrix of this order. Waking threads costs more than a small problem does. */
blas_frame begin_lapack(const ritz_context *ctx, int64_t order);
void end_lapack(ritz_context *ctx, blas_frame threads, const char *routine, int info);

#endif

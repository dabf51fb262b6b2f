/* Hermitian eigenproblems by LAPACK's divide and conquer, whose vectors are the most nearly orthogonal. A batch is
 * shared among the threads. */
#include "runtime/cpu/cpu.h"

#include <lapacke.h>

/* Under this order, waking OpenBLAS's threads costs more than they save. */
enum { THREADED_ORDER = 256 };

fault cpu_size_workspace(device *d, eigenproblems *e)
{
    (void)d;
    e->workspace_bytes = 0; /* LAPACKE finds its own */
    return NULL;
}

static int diagonalize_one(const eigenproblems *e, int64_t i)
{
    const int n = (int)e->order;
    void *a = (char *)e->matrices + (size_t)(i * n * n) * ritz_type_size(e->type);
    void *values = (char *)e->values + (size_t)(i * n) * ritz_type_size(ritz_type_real(e->type));
    switch (e->type) {
    case RITZ_F32: return LAPACKE_ssyevd(LAPACK_COL_MAJOR, 'V', 'L', n, a, n, values);
    case RITZ_F64: return LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', n, a, n, values);
    case RITZ_C64: return LAPACKE_cheevd(LAPACK_COL_MAJOR, 'V', 'L', n, a, n, values);
    default: return LAPACKE_zheevd(LAPACK_COL_MAJOR, 'V', 'L', n, a, n, values);
    }
}

fault cpu_diagonalize(device *d, const eigenproblems *e)
{
    const blas_frame frame = begin_blas(e->count > 1 || e->order >= THREADED_ORDER ? d->threads : 1, e->count);
    if (e->count == 1) {
        e->failures[0] = diagonalize_one(e, 0);
    } else {
#pragma omp parallel for schedule(dynamic)
        for (int64_t i = 0; i < e->count; i++) e->failures[i] = diagonalize_one(e, i);
    }
    end_blas(frame);
    return NULL;
}
